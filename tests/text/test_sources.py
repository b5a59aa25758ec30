"""Text gives the same corpus wherever it comes from, and however it was saved."""

import gzip
import io
import os
import re
import sys
import textwrap
import threading
import unicodedata

import numpy as np
import pytest
from files import PACKINGS, SAVINGS, documents, put, tarred, zipped
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex import EigenlexError, EigenlexWarning
from eigenlex.formats.files import limits, streams
from eigenlex.text.reading.blocks import by_line
from eigenlex.text.reading.plain_text import unwrapped

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")

TEXT = "The café opened.\nDon’t be naïve, Zoë!\n"
CLEAN = ["the café opened", "don't be naïve zoë"]
PARAGRAPH = "It was late, and the rain had not stopped. Nobody in the house would say why. " * 5


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_however_it_was_saved(tmp_path, saving, form):
    content = SAVINGS[saving](unicodedata.normalize(form, TEXT))
    assert documents(put(tmp_path / "a.txt", content)) == CLEAN


@pytest.mark.parametrize("packing", PACKINGS)
def test_packing_is_told_by_content(tmp_path, packing):
    assert documents(put(tmp_path / "a.txt", PACKINGS[packing](TEXT.encode("utf-16")))) == CLEAN


@pytest.mark.parametrize("packing", PACKINGS)
def test_an_archive_cut_anywhere_is_named(tmp_path, packing):
    whole = PACKINGS[packing](" ".join(map(str, range(3000))).encode())
    for size in {*range(12, len(whole), len(whole) // 12), len(whole) - 1, len(whole) - 5}:
        with pytest.raises(EigenlexError, match=r"cut\.data.*cut short or damaged"):
            documents(put(tmp_path / "cut.data", whole[:size]))


def test_a_tar_cut_between_members_is_named(tmp_path):
    whole = tarred({"1": b"a b", "2": b"c d"})
    with pytest.raises(EigenlexError, match="cut short"):
        documents(put(tmp_path / "cut.tar", whole[:1024]))


def test_a_folder_is_read_in_order_without_what_is_not_text(tmp_path, toy):
    put(tmp_path / "b" / "2 [draft].txt", "c d")
    put(tmp_path / "a.txt", "a b".encode("utf-16"))
    put(tmp_path / "c.zip", zipped({"z.txt": "g h", "y.txt": "e f"}))
    put(tmp_path / "empty.txt", "")
    put(tmp_path / ".DS_Store", "hidden words")
    put(tmp_path / "cover.png", b"\x89PNG\r\n\x1a\n\0\0")
    put(tmp_path / "_SUCCESS", "done")
    toy.save(tmp_path / "model")
    with pytest.warns(EigenlexWarning, match=r"not text: .*cover\.png"):
        assert documents(tmp_path) == ["a b", "c d", "e f", "g h"]
    assert documents(str(tmp_path / "**" / "*.txt")) == ["a b", "c d"]
    assert documents(str(tmp_path / "b" / "2 [draft].txt")) == ["c d"]
    with pytest.raises(EigenlexError, match="office document"):
        documents(put(tmp_path / "a.pptx", zipped({"[Content_Types].xml": "<Types/>"})))


def test_files_unpacked_side_by_side_keep_their_order(tmp_path):
    rng = np.random.default_rng(0)
    texts = [" ".join(map(str, rng.integers(9999, size=40_000))) for _ in range(3)]
    for k, text in enumerate(texts):
        put(tmp_path / f"{k}.gz", gzip.compress(text.encode(), 1))
    with eigenlex.using(threads=2):
        assert documents(tmp_path) == texts


@pytest.mark.parametrize("packing", [None, "gz", "zip"])
def test_standard_input(monkeypatch, packing):
    content = TEXT.encode() if packing is None else PACKINGS[packing](TEXT.encode())
    inlet, outlet = os.pipe()
    os.write(outlet, content)
    os.close(outlet)
    with open(inlet, encoding="utf-8") as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert documents("-") == CLEAN


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_loses_nothing_to_being_recognised(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(TEXT.encode(),), daemon=True).start()
    assert eigenlex.count(pipe, min_count=1).origin.tokens == 7


@pytest.mark.parametrize(
    "source",
    [
        TEXT.splitlines,
        lambda: io.StringIO(TEXT),
        lambda: np.array(TEXT.splitlines()),
        lambda: ["The café\nopened.", None, float("nan"), "", TEXT.splitlines()[1]],
        lambda: (document.split() for document in CLEAN),
    ],
)
def test_documents_in_memory(source):
    assert documents(source()) == CLEAN


@pytest.mark.parametrize("form", [list, np.array, lambda rows: np.array(rows, float), "jsonl"])
def test_whole_numbers_are_tokens(tmp_path, form):
    rows = [[3, 17], [17, 5]]
    source = put(tmp_path / "a.jsonl", "[3, 17]\n[17, 5]") if form == "jsonl" else form(rows)
    assert documents(source) == ["3 17", "17 5"]


def test_tokens_in_memory_are_kept_as_they_are():
    assert documents([["New_York", "'s"], ("C++", "3.5")]) == ["New_York 's", "C++ 3.5"]


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        ({"a": "b c"}, "Cannot read a dict"),
        (5, "Cannot read 5"),
        (["a b", 5], "Document 2 is 5"),
        ([["a", 0.5]], "Document 1 is"),
        (["novles/emma.txt"], "does not exist"),
        ("Once upon\na time", "list of strings"),
        ([], "no words"),
    ],
)
def test_what_is_neither_paths_nor_documents_is_refused(source, phrase):
    with pytest.raises(EigenlexError, match=phrase):
        documents(source)


def test_another_encoding_has_to_be_named(tmp_path):
    text = "plain line\n" * 9 + "Le garçon a mangé “une crêpe” à côté de l’église."
    path = put(tmp_path / "old.txt", text.encode("cp1252"))
    with pytest.raises(EigenlexError, match=r"old\.txt, line 10: the byte 0x.*encoding=.cp1252"):
        documents(path)
    assert documents(path, encoding="cp1252") == documents(text.split("\n"))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_its_mark_is_recognised(tmp_path, encoding):
    path = put(tmp_path / "a.txt", TEXT.encode(encoding))
    with pytest.raises(EigenlexError, match=f"encoding=.{encoding}"):
        documents(path)
    assert documents(path, encoding=encoding) == CLEAN


def test_a_folder_of_mixed_encodings(tmp_path):
    for name in ("cp1252", "utf-8", "utf-16"):
        put(tmp_path / name, (" " * 70_000 + TEXT).encode(name))
    assert documents(tmp_path, encoding="cp1252") == CLEAN * 3


@pytest.mark.parametrize("stray", [b"\xff", b"\0"])
def test_stray_bytes_stop_the_run_unless_passed_over(tmp_path, stray):
    put(tmp_path / "a.txt", b"one two\r\nthree " + stray + b" four")
    with pytest.raises(EigenlexError, match=r"a\.txt, line 2.*errors=.replace"):
        documents(tmp_path)
    with pytest.warns(EigenlexWarning, match="passed over"):
        assert documents(tmp_path, errors="replace") == ["one two", "three four"]


def test_a_document_is_a_line_a_paragraph_or_a_file(tmp_path):
    path = put(tmp_path / "a.txt", "a b\r\nc\r\n \r\nd\r\n")
    assert documents(path, documents="line") == ["a b", "c", "d"]
    assert documents(path, documents="paragraph") == ["a b c", "d"]
    assert documents([path, path], documents="file") == ["a b c d"] * 2


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("width", [50, 72, 100])
def test_wrapped_prose_keeps_its_contexts(tmp_path, width, end):
    wrapped = "\n\n".join([textwrap.fill(PARAGRAPH, width)] * 3).replace("\n", end)
    with pytest.warns(EigenlexWarning, match="each paragraph"):
        assert documents(put(tmp_path / "novel.txt", wrapped)) == documents([PARAGRAPH] * 3)


def test_wrapped_prose_without_paragraphs_gets_a_warning(tmp_path):
    with pytest.warns(EigenlexWarning, match='documents="file"'):
        documents(put(tmp_path / "novel.txt", textwrap.fill(PARAGRAPH * 3, 70)))


def test_sentences_on_their_own_lines_are_not_taken_for_wrapped(tmp_path):
    lines = "It was late, and the rain had still not stopped by then.\n" * 20
    assert len(documents(put(tmp_path / "a.txt", lines))) == 20


@given(
    parts=st.lists(st.sampled_from(["a", "bé", " ", "\t", "\n", "\n", "\n\n"]), max_size=30),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    size=st.integers(1, 9),
)
def test_paragraphs_do_not_depend_on_where_blocks_end(parts, end, size):
    data = "".join(parts).replace("\n", end).encode()
    pieces = (data[k : k + size] for k in range(0, len(data), size))
    blocks = unwrapped(by_line(streams.Stream("a", data, pieces)), "paragraph")
    found = b"".join(block.data for block in blocks)
    expected = [part.split() for part in re.split(r"\n[ \t]*\n", "".join(parts)) if part.split()]
    assert [line.split() for line in found.decode().split("\n") if line.split()] == expected


@pytest.mark.parametrize("packing", PACKINGS)
def test_an_archive_that_unpacks_without_end_is_refused(tmp_path, monkeypatch, packing):
    monkeypatch.setattr(limits, "FREE_TEXT_BYTES", 1 << 18)
    path = put(tmp_path / "bomb", PACKINGS[packing](b"a " * 1_000_000))
    with pytest.raises(EigenlexError, match="over 500 times its size"):
        documents(path)


def test_packing_may_nest_only_so_deep(tmp_path):
    data = b"a b"
    for _ in range(limits.MAX_NESTING):
        data = gzip.compress(data)
    assert documents(put(tmp_path / "a", data)) == ["a b"]
    with pytest.raises(EigenlexError, match="layers deep"):
        documents(put(tmp_path / "a", gzip.compress(data)))


def test_endless_words_are_left_out_or_refused(tmp_path, monkeypatch):
    path = put(tmp_path / "a.txt", "a b " + "x" * 5000 + " q" + "\u0301\u0316" * 50_000)
    with pytest.warns(EigenlexWarning, match="2 words of over 1,000 characters"):
        assert eigenlex.read(path, min_count=1).vocabulary.words == ["a", "b"]
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 1 << 16)
    monkeypatch.setattr(streams, "PIECE_BYTES", 1 << 12)
    with pytest.raises(EigenlexError, match="without a space"):
        eigenlex.read(path)

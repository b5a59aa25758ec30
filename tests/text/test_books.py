"""A folder of books needs no flag, and their publisher's boilerplate is left out."""

import os
import re
import textwrap
from pathlib import Path

import pytest
from files import SAVINGS, documents, put, tarred, zipped
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex import EigenlexError
from eigenlex.formats.files import streams
from eigenlex.text.reading import plain_text
from eigenlex.text.reading.blocks import by_line
from eigenlex.text.reading.plain_text import _flattened

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")

SENTENCES = "It was late, and the rain had not stopped. Nobody in the house would say why. " * 4
STORY = "\n\n".join([textwrap.fill(SENTENCES, 70)] * 3 + ["Gutenberg printed it."])
WORDS = documents([STORY, ""])[0]
TERMS = "You may copy this Project Gutenberg work.\nIt has no warranty.\n\n" * 40
SMALL_PRINT = (
    f"***START**THE SMALL PRINT!**FOR PUBLIC DOMAIN ETEXTS**START***\n{TERMS}"
    "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*\n"
)
TOP = "The Project Gutenberg EBook of Rain\n\nTitle: Rain\n\n"
NOTICE = "<<THIS ELECTRONIC VERSION IS\nPROVIDED BY PROJECT GUTENBERG WITH PERMISSION.>>"
BOOKS = {
    "today": f"{TOP}*** START OF THE PROJECT GUTENBERG EBOOK RAIN ***\n{STORY}\n"
    f"*** END OF THE PROJECT GUTENBERG EBOOK RAIN ***\n{TERMS}Subscribe now.\n",
    "typed loosely": f"{TOP}***  Start of the Project Gutenberg eBook Rain ***\n{STORY}\n"
    f"***  End of the Project Gutenberg eBook Rain ***\n{TERMS}",
    "with credits": f"{TOP}***START OF THIS PROJECT GUTENBERG EBOOK THE\nRAIN***\n\n\n"
    f"Produced by Jo and the Online\nProofreading Team\n\n{STORY}\n\n"
    f"End of Project Gutenberg's Rain\n\n***END OF THIS PROJECT GUTENBERG EBOOK RAIN***\n{TERMS}",
    "small print first": f"Read this.\n{TOP}{TERMS}{SMALL_PRINT}\n"
    f"This etext was typed by Jo.\n\n{STORY}\n\nEnd of Project Gutenberg Etext of Rain\n",
    "small print last": f"{TOP}*** START OF THE PROJECT GUTENBERG EBOOK, RAIN ***\n\n{STORY}\n\n"
    f"*** END OF THE PROJECT GUTENBERG EBOOK, RAIN ***\n\n{TERMS}{SMALL_PRINT}",
    "with notices": f"{TOP}{SMALL_PRINT}\n" + STORY.replace("\n\n", f"\n\n{NOTICE}\n\n"),
}


@pytest.mark.parametrize("saving", ["plain", "crlf", "cr", "utf-16"])
@pytest.mark.parametrize("style", BOOKS)
def test_the_licence_is_left_out_and_counted(tmp_path, style, saving):
    path = put(tmp_path / "a.txt", SAVINGS[saving](BOOKS[style]))
    assert documents(path, documents="file") == [WORDS]
    [lines] = eigenlex.read(path, min_count=1, documents="line").origin.account.left_out[:1]
    assert "Gutenberg's boilerplate" in str(lines) and lines.count > 120
    assert "warranty" in documents(path, documents="file", markup="keep")[0]


@pytest.mark.parametrize("piece", [700, 1 << 22])
def test_books_in_one_file_or_in_memory_lose_their_licences(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(streams, "PIECE_BYTES", piece)
    monkeypatch.setattr(plain_text, "_MAX_HELD", 40_000)
    story = f"{textwrap.fill(SENTENCES, 70)}\n\n" * 60
    books = [book.replace(STORY, story) for book in [*BOOKS.values()][:5]] * 3
    words = documents([story, ""]) * len(books)
    assert documents(books) == words
    assert documents(put(tmp_path / "a.txt", "".join(books)), documents="file") == [" ".join(words)]


def test_a_text_about_the_publisher_loses_nothing(tmp_path):
    text = "Project Gutenberg is a library.\n\nThe end of Project Gutenberg is not near."
    assert len(" ".join(documents(put(tmp_path / "a.txt", text))).split()) == 13


def test_a_bad_byte_in_a_book_has_its_own_line(tmp_path):
    book = BOOKS["today"].encode().replace(b"printed", b"\xff")
    put(tmp_path / "a.txt", book), put(tmp_path / "b.txt", STORY)
    line = book[: book.index(b"\xff")].count(b"\n") + 1
    with pytest.raises(EigenlexError, match=rf"a\.txt, line {line}:"):
        documents(tmp_path)


def test_real_books_leave_none_of_the_licence():
    folder = Path(os.environ.get("EIGENLEX_DATA", "../shared/data"), "books")
    if not folder.is_dir():
        pytest.skip("needs the books in EIGENLEX_DATA")
    corpus = eigenlex.read(folder)
    assert [str(entry) for entry in corpus.origin.account.read] == [
        "256 files as plain text: 256 files"
    ]
    assert not {"pglaf", "pgdp", "ebooks", "merchantability"} & {*corpus.vocabulary}


@pytest.mark.parametrize("form", ["folder", "listed", "zip", "tar"])
def test_texts_of_any_layout_are_one_document_each(tmp_path, form):
    texts = {
        "long lines.txt": f"{SENTENCES}\n" * 2,
        "novel.txt": STORY,
        "poem.txt": "Rain falls\nAll day\n\nAnd night\nToo\n",
        "typed.txt": f"{SENTENCES}\n\n" * 2,
    }
    files = {name: text.encode() for name, text in texts.items()}
    paths = [put(tmp_path / "all" / name, data) for name, data in files.items()]
    packed = put(tmp_path / "books", (zipped if form == "zip" else tarred)(files))
    source = {"folder": tmp_path / "all", "listed": paths}.get(form, packed)
    assert documents(source) == documents([*texts.values()])


def test_many_short_letters_are_one_document_each(tmp_path):
    for k in range(12):
        put(tmp_path / f"{k}.txt", f"Dear Jo\n{SENTENCES}\nYours\n")
    assert len(documents(tmp_path)) == 12


@pytest.mark.parametrize("shards", [2, 12])
def test_lists_of_posts_stay_lines_beside_a_note(tmp_path, shards):
    put(tmp_path / "README.txt", STORY)
    for k in range(shards):
        put(tmp_path / f"{k}.txt", "so this is a post\n" * 300)
    [read] = eigenlex.read(tmp_path).origin.account.read
    assert read.unit == "line"


@pytest.mark.parametrize("titles", [30, 200])
@pytest.mark.parametrize("case", [str.title, str.lower])
def test_titles_with_two_blank_lines_are_rows(tmp_path, titles, case):
    lines = [case(f"war, trade and the state in the year {k}: a new survey") for k in range(titles)]
    lines[9] = lines[20] = ""
    assert len(eigenlex.read(put(tmp_path / "a.txt", "\n".join(lines))).documents) == titles


@given(
    parts=st.lists(st.sampled_from(["a", "é" * 40, "-", "\u00ad", " ", "\n", "\r\n", "\r"])),
    unit=st.sampled_from(["paragraph", "file"]),
)
def test_the_compiled_unwrapping_equals_the_reference(parts, unit):
    data = "".join(parts).encode()
    found = [*_flattened(by_line(streams.Stream("a", data, iter([data]))), unit)]
    lines = b"\n".join(line.strip() for line in data.splitlines()).strip()
    paragraphs = re.split(rb"\n\n+", lines) if unit == "paragraph" else [lines]
    text = b"".join(block.data for block, _ in found)
    assert [*map(bytes.split, text.splitlines())] == [*map(bytes.split, paragraphs)]
    hyphens = re.findall(rb"((?<=[^-\n])-|\xc2\xad)\n(?=.)", lines)
    assert [block.data[span][:-1] for block, spans in found for span in spans] == hyphens

"""Other tools' vectors load, and whatever we write we can read."""

import csv
import gzip
import json
import os
import pickle
import sys
import types
import warnings

import ml_dtypes
import numpy as np
import pytest
from files import PACKINGS, SAVINGS, from_gensim, put, workbook, zipped
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import eigenlex
from eigenlex import EigenlexError, EigenlexWarning
from eigenlex.formats.exporting import VECTOR_FORMATS

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")

WORDS, ROWS = ["the", "café", "1990"], [[0.5, -1, 0], [2, 0.25, 1e-3], [3, 4, 5]]
GLOVE = "the 0.5 -1 0\ncafé 2 .25 1E-3\n1990 3 4 5\n"


def holds(path, words=WORDS, rows=ROWS):
    model = eigenlex.load(path)
    assert model.vocabulary.words == words
    np.testing.assert_array_equal(model.vectors, np.array(rows, np.float32))


def binary(words=WORDS, rows=ROWS, end=b"\n"):
    entries = (
        w.encode() + b" " + np.array(r, "<f4").tobytes() for w, r in zip(words, rows, strict=True)
    )
    return f"{len(words)} {len(rows[0])}\n".encode() + b"".join(entry + end for entry in entries)


def embedding(words, rows):
    return eigenlex.Embedding(eigenlex.Vocabulary(words), np.array(rows, np.float32))


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "3 3\n" + GLOVE.replace("\n", " \n"),
        "3\t3\n" + GLOVE.replace(" ", "\t"),
        GLOVE.replace(" ", "  "),
        "word,d1,d2,d3\n" + GLOVE.replace(" ", ","),
        ",0,1,2\n" + GLOVE.replace(" ", ","),
        '"V1" "V2" "V3"\n"the" 0.5 -1 0\n"café" 2 .25 1E-3\n"1990" 3 4 5\n',
        '"V1"\t"V2"\t"V3"\n"the"\t0.5\t-1\t0\n"café"\t2\t.25\t1E-3\n"1990"\t3\t4\t5\n',
        '"word" "x" "y" "z"\n"1" "the" 0.5 -1 0\n"2" "café" 2 .25 1E-3\n"3" "1990" 3 4 5\n',
        "V1 V2 V3\n" + GLOVE,
        "WORD;D1;D2;D3\n" + GLOVE.replace(" ", ";").replace(".", ","),
    ],
)
def test_however_it_was_saved(tmp_path, content, saving):
    holds(put(tmp_path / "vectors", SAVINGS[saving](content)))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("token,0,1,2", "{word},{numbers}"),
        ("Label,1,2,3", "{word},{numbers}"),
        (",word,d1,d2,d3", "{k},{word},{numbers}"),
        ("x,y,z,term", "{numbers},{word}"),
        ("id,word,count,V1,V2,V3", "{k},{word},9{k},{numbers}"),
        ("", "{k},{word},{numbers}"),
    ],
)
def test_the_columns_are_found(tmp_path, header, row, separator):
    rows = [
        row.format(k=k, word=word, numbers=",".join(map(str, ROWS[k])))
        for k, word in enumerate(WORDS)
    ]
    holds(put(tmp_path / "vectors", "\n".join([header, *rows]).replace(",", separator)))


def test_a_workbook(tmp_path):
    rows = [["word", 0, 1, 2], *([word, *row] for word, row in zip(WORDS, ROWS, strict=True))]
    holds(put(tmp_path / "v.xlsx", workbook({"Vectors": rows})))


@pytest.mark.parametrize("header", [",0,1", "word,d1,d2"])
def test_another_tools_words_stay_as_spelt(tmp_path, header):
    path = put(tmp_path / "v.csv", f"{header}\nthe,1,1\n',1,0\n'',0,1\n\\n,2,2\n")
    holds(path, ["the", "'", "''", "\\n"], [[1, 1], [1, 0], [0, 1], [2, 2]])


@pytest.mark.parametrize("separator", "\t ,")
@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("meta.tsv", "a\nb\n"),
        ("labels.txt", "word\na\nb\n"),
        ("metadata.tsv", "n\tword\n5\ta\n4\tb"),
    ],
)
def test_numbers_alone_are_joined_to_their_labels_or_refused(tmp_path, name, labels, separator):
    path = put(tmp_path / "vecs.tsv", "0.1 0.2 0.3\n-4e-1 0.5 0.6\n".replace(" ", separator))
    with pytest.raises(EigenlexError, match="numbers but no words"):
        eigenlex.load(path)
    put(tmp_path / name, labels)
    holds(path, ["a", "b"], [[0.1, 0.2, 0.3], [-0.4, 0.5, 0.6]])
    put(tmp_path / name, "a\nb\nc\n")
    with pytest.raises(EigenlexError, match="3 labels for 2 vectors"):
        eigenlex.load(path)


def test_a_row_of_zeros_is_a_missing_word(tmp_path):
    words, rows = ["a", "b", "c", "d", "gone"], [[1, 0], [1, 1], [0, 1], [-1, 1], [0, 0]]
    embedding(words, rows).export(tmp_path / "v.txt")
    pairs = [("a", "gone", 9), ("a", "b", 3), ("a", "c", 2), ("a", "d", 1)]
    for model in (eigenlex.load(tmp_path / "v.txt"), eigenlex.Embedding(words, rows)):
        assert "gone" not in model
        assert eigenlex.evaluate(model, pairs).spearman == pytest.approx(1)
        assert [match.word for match in model.neighbors("a")] == ["b", "c", "d"]
        with pytest.raises(eigenlex.UnknownWordError, match="zeros"):
            model.similarity("a", "gone")


def test_a_row_that_counts_the_columns_is_a_header_or_is_named(tmp_path):
    holds(put(tmp_path / "v", "token 0 1 2\nking 0.5 1 2\n"), ["king"], [[0.5, 1, 2]])
    with pytest.warns(EigenlexWarning, match="'Wort' is read as a word"):
        assert len(eigenlex.load(put(tmp_path / "v", "Wort,0,1,2\nking,0.5,1,2\n"))) == 2


def test_ids_are_words(tmp_path):
    holds(put(tmp_path / "items.tsv", "101\t0.5\t1\n7\t2\t3\n"), ["101", "7"], [[0.5, 1], [2, 3]])


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("content", [GLOVE.encode(), binary(), binary(end=b"")])
def test_packing_is_told_by_content(tmp_path, packing, content):
    holds(put(tmp_path / "vectors.txt", PACKINGS[packing](content)))


def test_a_title_is_passed_over_with_a_warning(tmp_path):
    with pytest.warns(EigenlexWarning, match="title"):
        holds(put(tmp_path / "vectors", "Vectors of May 2024\n" + GLOVE))


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (b"", "not a model or a vector file"),
        ("Call me Ishmael.\nSome years ago", "use `eigenlex train`"),
        ("a\tb\t1\nb\ta\t1\n", "not a model or a vector file"),
        (GLOVE + "long 1 2 3 4\n", "line 4: expected a word and 3 numbers"),
        (GLOVE + "odd 1 x 3\n", "line 4"),
        ("odd 1 2 n/a\n" + GLOVE, "line 1"),
        (GLOVE + "odd 1 nan 3\n", "entry 4: 'odd' has a number that is not finite"),
        (GLOVE + "odd 1 1e99 3\n", "not finite"),
        (GLOVE + "x" * 1001 + " 1 2 3\n", "over 1,000 characters"),
        (binary()[:-5], "states 3 words, but it holds 2 and a part"),
        (binary() + b"more " + bytes(12), "states 3 words, but it holds 4"),
        ("99999999 99999\na 1 2\n", "line 2"),
        (b"999999999999 300\na \0\0\0\0", "the limits are"),
        (b"1 999999999999\na \0\0\0\0", "the limits are"),
        (pickle.dumps({"a": 1}), "a pickle"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (zipped({"50d.txt": GLOVE, "100d.txt": GLOVE}), "several files"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_named(tmp_path, content, phrase):
    with pytest.raises(EigenlexError, match=f"bad.*{phrase}"):
        eigenlex.load(put(tmp_path / "bad", content))


def test_a_limit_reads_no_further(tmp_path):
    for content in ("3 3\n" + GLOVE[:-4], binary()[:-5]):
        model = eigenlex.Embedding.load_word2vec_format(put(tmp_path / "cut", content), limit=2)
        assert model.index_to_key == WORDS[:2]


awkward = st.sampled_from(
    [*"=+-@'\"\\,;# \t\n\r\xa0\x85\x1c\ufeff", "1", "2.5", "nan", "word", "é"]
)
any_word = st.lists(awkward, max_size=3).map("".join) | st.text(max_size=4)
numbers = st.floats(width=32, allow_nan=False, allow_infinity=False) | st.integers(0, 3)


@pytest.mark.parametrize("format", VECTOR_FORMATS)
@given(words=st.lists(any_word, min_size=1, max_size=4, unique=True), data=st.data())
def test_what_is_written_is_read_back_or_was_refused(tmp_path_factory, format, words, data):
    rows = data.draw(arrays("f4", (len(words), data.draw(st.integers(1, 3))), elements=numbers))
    path = tmp_path_factory.getbasetemp() / f"any-{format}"
    try:
        embedding(words, rows).export(path, format, overwrite=True)
    except EigenlexError:
        blanks = "" if format in {"projector", "csv", "numpy"} else " \t\n\r\v\f"
        assert any(set(word) & {"\0", "\ufeff", *blanks} or (blanks and not word) for word in words)
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*taken for a header")
        holds(path, words, rows)


@pytest.mark.parametrize("word", [",", ";", "a,", ",1,"])
@pytest.mark.parametrize("number", [0, -0.00025, 1e30])
def test_a_word_that_ends_in_a_separator_is_no_table(tmp_path, word, number):
    embedding([word], np.float32([[number]])).export(tmp_path / "out", "glove")
    holds(tmp_path / "out", [word], [[number]])


def test_one_number_after_a_separator_and_a_blank(tmp_path):
    holds(put(tmp_path / "glove", ", 0.5\n"), [","], [[0.5]])
    holds(put(tmp_path / "table", "a, 0.5\nb, 2\n"), ["a", "b"], [[0.5], [2]])


@pytest.mark.parametrize("format", ["csv", "projector"])
def test_words_stay_text_in_a_spreadsheet(tmp_path, format):
    words = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", '"=a"', "a\tb", "a\nb", "a,b", "a;=b"]
    embedding(words, np.ones((len(words), 2))).export(tmp_path / "out", format)
    path = tmp_path / "out" if format == "csv" else tmp_path / "out" / "metadata.tsv"
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="," if format == "csv" else "\t"))[format == "csv" :]
    assert [len(row) for row in rows] == [3 if format == "csv" else 1] * len(words)
    assert not any(row[0].lstrip().startswith(tuple("=+-@")) for row in rows)


@pytest.mark.parametrize(
    ("name", "start"),
    [("v.txt", b"3 3\nthe 0.5 "), ("v.BIN", b"3 3\nthe \0"), ("v.csv", b"word,"), ("v.npz", b"PK")],
)
def test_the_command_takes_the_format_from_the_name(cli, tmp_path, name, start):
    assert cli("export", put(tmp_path / "in", GLOVE), tmp_path / name).status == 0
    assert (tmp_path / name).read_bytes().startswith(start)
    holds(tmp_path / name)
    cli("export", tmp_path / "in", tmp_path / name).refused("--overwrite")


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])
def test_an_export_is_compressed_as_its_name_says(cli, tmp_path, suffix):
    models = pytest.importorskip("gensim.models")
    cli("export", put(tmp_path / "in", GLOVE), out := tmp_path / f"v.bin.{suffix}")
    assert models.KeyedVectors.load_word2vec_format(out, binary=True).index_to_key == WORDS


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["--format", "tsv"], "--format csv"),
        (["--format", "w2v"], "one of word2vec"),
        (["--format", "model", "--blank", "_"], "no --blank"),
        (["--encoding", "cp1252"], "another tool's file"),
        (["--dim", 99], "dim must be"),
    ],
)
def test_no_flag_of_export_is_ignored(cli, toy, tmp_path, flags, phrase):
    toy.save(tmp_path / "model")
    cli("export", tmp_path / "model", tmp_path / "out", *flags).refused(phrase)
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux exchanges folders")
def test_a_folder_is_old_or_new_at_every_moment(tmp_path):
    old, new = embedding(["a", "b"], np.eye(2)), embedding(["c", "d"], 2 * np.eye(2))
    old.export(folder := tmp_path / "board", "projector")
    put(folder / "notes", "mine")
    seen = set()

    def look(*_):
        seen.add(tuple(sorted(path.read_bytes() for path in folder.iterdir())))

    sys.setprofile(look)
    try:
        new.export(folder, "projector", overwrite=True)
    finally:
        sys.setprofile(None)
    assert seen == {
        (b"1\t0\n0\t1\n", b"a\nb\n", b"mine"),
        (b"2\t0\n0\t2\n", b"c\nd\n", b"mine"),
    }
    assert list(tmp_path.iterdir()) == [folder]


def test_a_folder_that_cannot_be_exchanged_keeps_what_else_it_holds(tmp_path):
    put(tmp_path / "board" / "runs" / "notes", "mine")
    for words in (["a", "b"], ["c", "d"]):
        embedding(words, np.eye(2)).export(tmp_path / "board", "projector", overwrite=True)
    holds(tmp_path / "board", ["c", "d"], np.eye(2))
    assert (tmp_path / "board" / "runs" / "notes").read_text() == "mine"


def test_an_archive_of_objects_is_not_unpickled(tmp_path):
    np.savez(tmp_path / "v.npz", words=np.array(WORDS, object), vectors=ROWS)
    with pytest.raises(EigenlexError, match="allow_pickle"):
        eigenlex.load(tmp_path / "v.npz")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {}),
        ("IT.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {}),
        ("crime-and-punishment.vec", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("high_precision.kv.bin", {"binary": True}),
        ("high_precision.kv.txt", {}),
        ("lee_fasttext.vec", {}),
        ("pang_lee_polarity_fasttext.vec", {"encoding": "latin-1"}),
        ("poincare_vectors.bin", {"binary": True}),
        ("test_glove.txt", {"no_header": True}),
        ("toy-model.vec", {}),
        ("word2vec_pre_kv_c", {}),
    ],
)
def test_gensims_files_give_gensims_vectors(name, options):
    path = from_gensim(name)
    theirs = pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format(path, **options)
    ours = eigenlex.Embedding.load_word2vec_format(path, encoding=options.get("encoding"))
    assert ours.index_to_key == theirs.index_to_key
    np.testing.assert_array_equal(ours.vectors, theirs.vectors)


def test_glove(data):
    path = data / "vectors" / "glove.6B.50d.top30000.txt.gz"
    rows = [
        line.split(" ") for line in gzip.decompress(path.read_bytes()).decode().split("\n")[:-1]
    ]
    holds(path, [row[0] for row in rows], [row[1:] for row in rows])


TABLE = np.arange(12, dtype=np.float32).reshape(6, 2)
TOKENS = {
    "vocab.txt": "[PAD]\nking\n##s\n[unused1]\ncafé\n##ing\n",
    "vocab.json": {"s": 2, "Ġking": 1, "ĠcafÃ©": 4, "king": 0, "ĠÃ": 3, "<|endoftext|>": 5},
    "tokenizer.json": {
        "model": {"vocab": [[token, 0] for token in ("<s>", "▁king", "s", "▁", "▁café", "ing")]}
    },
}


def hub_model(folder, tensors, tokens="vocab.txt"):
    content = TOKENS[tokens]
    put(folder / tokens, content if isinstance(content, str) else json.dumps(content))
    pytest.importorskip("safetensors.numpy").save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.mark.parametrize("tokens", TOKENS)
@pytest.mark.parametrize(
    "name",
    [
        "transformer.wte.weight",
        "embeddings.word_embeddings.weight",
        "text_model.embeddings.token_embedding.weight",
    ],
)
def test_a_hugging_face_model_gives_its_whole_words(tmp_path, tokens, name):
    hub_model(tmp_path, {"wpe.weight": -TABLE, name: TABLE.astype(np.float16)}, tokens)
    holds(tmp_path, ["king", "café"], TABLE[[1, 4]])
    holds(tmp_path / "model.safetensors", ["king", "café"], TABLE[[1, 4]])


def in_bytes(text):
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(256) if byte not in printable]
    return "".join(chr(b if b in printable else 0x100 + others.index(b)) for b in text.encode())


@pytest.mark.parametrize(
    ("pieces", "step"),
    [
        (["ing", "▁café", "国王", "▁北京", "北京", "，"], {"replacement": "▁"}),
        (map(in_bytes, ["ing", " café", "国王", " 北京", "北京", "，"]), {"type": "ByteLevel"}),
        (map(in_bytes, ["ing", "café</w>", "国王", "北京</w>", "北京", "\0"]), None),
    ],
)
def test_words_of_scripts_without_spaces_are_kept(tmp_path, pieces, step):
    vocab = {piece: row for row, piece in enumerate(pieces)}
    hub_model(tmp_path, {"wte.weight": TABLE})
    put(tmp_path / "tokenizer.json", json.dumps({"model": {"vocab": vocab}, "decoder": step}))
    holds(tmp_path, ["café", "国王", "北京"], TABLE[1:4])


def test_added_tokens_are_words(tmp_path):
    added = [{"id": 2, "content": "covid"}, {"id": 3, "content": "END", "special": True}]
    content = {"model": {"vocab": {"Ġking": 0, "s": 1}}, "added_tokens": added}
    hub_model(tmp_path, {"wte.weight": TABLE})
    put(tmp_path / "tokenizer.json", json.dumps(content))
    holds(tmp_path, ["king", "covid"], TABLE[[0, 2]])
    (tmp_path / "tokenizer.json").unlink()
    put(tmp_path / "vocab.txt", "king\n")
    put(tmp_path / "added_tokens.json", '{"new york": 1, "late": 6}')
    with pytest.warns(EigenlexWarning, match="no rows for 1 added tokens"):
        holds(tmp_path, ["king", "new york"], TABLE[:2])


def test_a_compressed_model(tmp_path):
    data = (hub_model(tmp_path, {"wte.weight": TABLE}) / "model.safetensors").read_bytes()
    holds(put(tmp_path / "model.gz", gzip.compress(data)), ["king", "café"], TABLE[[1, 4]])


def test_weights_that_cannot_be_read_are_named(tmp_path):
    hub_model(tmp_path, {"wte.weight": TABLE.astype(ml_dtypes.float8_e4m3fn)})
    with pytest.raises(EigenlexError, match="quantized as F8_E4M3"):
        eigenlex.load(tmp_path)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    put(tmp_path / "config.json", "{}")
    with pytest.raises(EigenlexError, match="may be pickles"):
        eigenlex.load(tmp_path)


@pytest.mark.parametrize(
    ("kind", "status", "phrase"),
    [
        ("GatedRepoError", 401, "is gated.*HF_TOKEN"),
        ("RepositoryNotFoundError", 401, "no such model"),
        ("HfHubHTTPError", 403, "your token"),
    ],
)
def test_a_refusal_by_the_hub_is_named(monkeypatch, kind, status, phrase):
    errors = pytest.importorskip("huggingface_hub.errors")

    def download(name, file):
        response = types.SimpleNamespace(status_code=status, headers={}, request=None)
        raise getattr(errors, kind)("refused", response=response)

    hub = types.SimpleNamespace(try_to_load_from_cache=lambda *_: None, hf_hub_download=download)
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    with pytest.raises(EigenlexError, match=phrase):
        eigenlex.load("hf:someone/model")


def test_model2vecs_mapping_and_weights_are_applied(tmp_path):
    extras = {"mapping": np.array([0, 2, 0, 0, 1, 0]), "weights": np.arange(6.0)}
    hub_model(tmp_path, {"embeddings": TABLE[:3], **extras})
    holds(tmp_path, ["king", "café"], [TABLE[2], 4 * TABLE[1]])


def test_bfloat16(tmp_path):
    hub_model(tmp_path, {"wte.weight": TABLE.astype(ml_dtypes.bfloat16)})
    holds(tmp_path, ["king", "café"], TABLE[[1, 4]])


def test_a_model_that_is_not_whole_is_named(tmp_path):
    with pytest.raises(EigenlexError, match="does not fit its tokenizer"):
        eigenlex.load(hub_model(tmp_path, {"wte.weight": TABLE[:3]}))
    file = hub_model(tmp_path, {"wte.weight": TABLE}) / "model.safetensors"
    with pytest.raises(EigenlexError, match="damaged"):
        eigenlex.load(put(file, file.read_bytes()[:-1]))
    (tmp_path / "vocab.txt").unlink()
    with pytest.raises(EigenlexError, match=r"tokenizer\.json"):
        eigenlex.load(file)


def test_only_what_is_meant_as_a_hub_name_reaches_the_hub(tmp_path, monkeypatch):
    errors = pytest.importorskip("huggingface_hub.errors")
    folder, asked = hub_model(tmp_path / "hub", {"wte.weight": TABLE}), set()

    def download(name, file):
        asked.add(name)
        if name == "nobody/nothing":
            raise errors.LocalEntryNotFoundError("no connection")
        if not (folder / file).exists():
            raise errors.EntryNotFoundError("no such file")
        return os.fspath(folder / file)

    hub = types.SimpleNamespace(try_to_load_from_cache=lambda *_: None, hf_hub_download=download)
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    monkeypatch.chdir(tmp_path)
    for name in ("distilbert/distilgpt2", "hf:someone/model"):
        holds(name, ["king", "café"], TABLE[[1, 4]])
    with pytest.raises(EigenlexError, match=r"does not exist.*hf:modles/mine"):
        eigenlex.load("modles/mine")
    with pytest.raises(EigenlexError, match=r"Cannot get nobody/nothing.*no connection"):
        eigenlex.load("hf:nobody/nothing")
    assert asked == {"distilbert/distilgpt2", "someone/model", "nobody/nothing"}

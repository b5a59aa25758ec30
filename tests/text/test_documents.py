"""Documents keep their numbers and their fields, and everything that is read is accounted for."""

import json
import shutil
import warnings

import numpy as np
import pytest
import references
from files import SAVINGS, documents, dump, put, workbook, zipped
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex import EigenlexError, EigenlexWarning
from eigenlex.engine.training_data import corpus_of
from eigenlex.formats.files import streams
from eigenlex.text.corpus import IDS
from eigenlex.text.reading.documents import read_documents
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizing import numbering
from eigenlex.text.tokenizing.read import keep, read_corpus, recover

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")

ROWS = [
    {"year": 1990, "party": "Whig", "text": "One, two."},
    {"year": 1995, "party": "Tory, Old", "text": ""},
    {"year": None, "party": "Whig", "text": "Three four"},
    {"year": 2001, "party": "Tory, Old", "text": "five six"},
]
CSV = (
    'year,party,text\n1990,Whig,"One, two."\n1995,"Tory, Old",\n,Whig,Three four\n'
    '2001,"Tory, Old",five six\n'
)


def read(source, **settings):
    return eigenlex.read(source, min_count=1, **settings)


@pytest.fixture(params=["csv", "jsonl", "parquet", "xlsx", "dicts", "pandas", "arrow"])
def table(request, tmp_path):
    form, path = request.param, tmp_path / f"a.{request.param}"
    if form in {"csv", "jsonl"}:
        return put(path, CSV if form == "csv" else "\n".join(map(json.dumps, ROWS)))
    if form == "xlsx":
        pytest.importorskip("python_calamine")
        cells = [[value or "" for value in row.values()] for row in ROWS]
        return put(path, workbook({"Sheet": [list(ROWS[0]), *cells]}))
    if form in {"dicts", "pandas"}:
        return ROWS if form == "dicts" else pytest.importorskip("pandas").DataFrame(ROWS)
    arrow = pytest.importorskip("pyarrow").Table.from_pylist(ROWS)
    pytest.importorskip("pyarrow.parquet").write_table(arrow, path)
    return arrow if form == "arrow" else path


@pytest.fixture
def folder(tmp_path):
    put(tmp_path / "texts" / "old" / "Ann.txt", "a b\nc d\n")
    put(tmp_path / "texts" / "old" / "Bo.txt", "")
    put(tmp_path / "texts" / "new" / "Zoë.txt", "e f")
    return tmp_path / "texts"


def test_fields_are_kept_and_an_empty_document_keeps_its_number(table):
    found = read(table).documents
    assert found.numbers.tolist() == [0, 2, 3]
    assert "text" not in found.names
    party, year = found.field("Party"), found.field("year")
    assert [party.values[code] for code in party.codes] == [row["party"] for row in ROWS]
    np.testing.assert_array_equal(year.numeric()[year.codes], [1990, 1995, np.nan, 2001])
    again = list(read_documents(table, Reading()))
    assert [document.text for document in again] == [row["text"] for row in ROWS]
    assert [document.fields for document in again] == list(map(found.row, range(4)))


def test_where_keeps_the_same_documents_of_any_table(table):
    assert documents(table, where="party=whig") == ["one two", "three four"]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("party=Tory, Old", ["five six"]),
        (["year=1990", "year=2001.0"], ["one two", "five six"]),
        (["year>=1990", "party=Whig"], ["one two"]),
        (["year > 1990", "year<2001-06-30"], ["five six"]),
        ("year!=1990", ["three four", "five six"]),
        ("year=", ["three four"]),
        ({"party": "Whig", "year": [1990, 2001]}, ["one two"]),
    ],
)
def test_where(tmp_path, where, kept):
    assert documents(put(tmp_path / "a.csv", CSV), where=where) == kept


@pytest.mark.parametrize(
    ("where", "phrase"),
    [
        ("prty=Whig", "no field 'prty'. The fields are 'year', 'party', 'text', 'file'"),
        (["party=Whig", "party=Wig"], "'Wig' as its 'party'. The values are 'Tory, Old', 'Whig'"),
        (["party=Whig", "year=2001"], "No document has 'party=Whig' and 'year=2001'"),
        ("party>3", "'party' has no order, as 'Whig' is not a number"),
        ("year>then", "needs a number or a date after >"),
        ("party", "a field, a sign and a value"),
    ],
)
def test_a_bad_condition_names_what_exists(tmp_path, where, phrase):
    with pytest.raises(EigenlexError, match=phrase):
        read(put(tmp_path / "a.csv", CSV), where=where)


def test_spellings_of_one_value_are_one_group():
    names = ["Zoë A", "1990", "ZOE\u0308\xa0A", "1990.0", "Zoe A"]
    field = read([{"by": name, "text": "a b c d e"} for name in names]).documents.field("by")
    assert (field.values, field.codes.tolist()) == (("Zoë A", "1990", "Zoe A"), [0, 1, 0, 1, 2])


def test_only_the_named_fields_are_held_even_if_they_come_late():
    rows = [{"a": 1, "text": "x y"}] * 300 + [{"a": 2, "late": "yes", "text": "z"}]
    found = read_corpus(rows, Reading(min_count=1), fields=["late"]).documents
    assert found.names == ("late",)
    assert found.field("late").codes.tolist() == [0] * 300 + [1]
    with pytest.raises(EigenlexError, match=r"no field 'b'. The fields are 'a', 'text'"):
        read_corpus(rows, Reading(min_count=1), fields=["b"])


def test_a_field_too_large_to_hold_is_named(monkeypatch):
    monkeypatch.setattr(numbering, "MAX_FIELD_BYTES", 1000)
    with pytest.warns(EigenlexWarning, match="'id' is not kept"):
        found = read([{"id": k, "kind": 1, "text": "x y"} for k in range(50)]).documents
    assert found.names == ("kind",)


@given(
    files=st.lists(
        st.lists(st.sampled_from(["a", "é", " ", "!", "—", "\n", "\n", "\r", "\r\n"]), max_size=12),
        max_size=3,
    ),
    settings=st.sampled_from(
        [{}, {"documents": "paragraph"}, {"documents": "file"}, {"tokenizer": "whitespace"}]
    ),
    phrases=st.sampled_from([None, ["x y"]]),
    size=st.sampled_from([1, 3, 1 << 20]),
)
def test_each_span_is_the_document_of_its_number(tmp_path_factory, files, settings, phrases, size):
    texts = [*map("".join, files), "x y z"]
    paths = [put(tmp_path_factory.getbasetemp() / f"span{k}", t) for k, t in enumerate(texts)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "PIECE_BYTES", size)
        patch.setattr(streams, "HEAD_BYTES", 1)
        corpus = read(paths, phrase_list=phrases, **{"documents": "line", **settings})
        again = list(read_documents(paths, corpus.origin.reading))
    split, words = corpus.vocabulary.tokenizer.split, corpus.vocabulary.words
    edges = zip(corpus.documents.numbers, corpus.breaks[:-1], corpus.breaks[1:], strict=True)
    spans = {number: [words[k] for k in corpus.ids[a + 1 : b]] for number, a, b in edges}
    assert [spans.get(k, []) for k in range(len(corpus.documents))] == [
        split(document.text) for document in again
    ]
    assert [corpus.documents.files[d.number] for d in again] == [d.file for d in again]
    if "documents" not in settings:
        assert [d.text for d in again] == [line for t in texts for line in t.splitlines() or [""]]


def test_an_empty_cell_of_a_lone_column_keeps_its_number(tmp_path):
    found = read(put(tmp_path / "a.csv", 'text\na b\n""\n\nc d\n')).documents
    assert (len(found), found.numbers.tolist()) == (4, [0, 3])


def test_files_and_folders_are_fields(folder):
    found = read(folder).documents
    assert found.field("file").values == ("new/Zoë.txt", "old/Ann.txt", "old/Bo.txt")
    assert found.field("folder").codes.tolist() == [0, 1, 1, 1]
    assert found.cut.all() and not read(folder, documents="file").documents.cut.any()
    assert documents([folder / "old", folder / "new"], where="folder=new") == ["e f"]
    with pytest.raises(EigenlexError, match=r"'file', 'folder'. Give files more with `metadata`"):
        found.field("year")


def test_the_titles_of_a_dump_are_fields(tmp_path):
    corpus = read(put(tmp_path / "a.xml", dump([(0, "one two"), (1, "talk"), (0, "three")])))
    assert corpus.documents.field("title").codes.tolist() == [0, 0]
    assert str(corpus.origin.account.left_out[0]) == "1 page outside the articles"


@pytest.mark.parametrize("saving", ["plain", "utf-16"])
@pytest.mark.parametrize(
    "names",
    [
        ("Ann.txt", "Bo.txt", "Zoë.txt"),
        ("ann", "bo", "Zoe\u0308"),
        ("old/Ann.txt", "./old/Bo.txt", "texts/new/Zoë.txt"),
        ("C:\\my\\old\\Ann.txt", "C:\\my\\old\\Bo.txt", "C:\\my\\new\\Zoë.txt"),
    ],
)
def test_metadata_is_joined_by_any_usual_form_of_name(folder, names, saving):
    text = "year;source\n1990;{}\n1995;{}\n2001;{}\n".format(*names)
    metadata = put(folder / "about.csv", SAVINGS[saving](text))
    year = read(folder, metadata=metadata).documents.field("year")
    assert [year[k] for k in range(4)] == ["2001", "1990", "1990", "1995"]
    assert documents(folder, metadata=metadata, where="year<2000") == ["a b", "c d"]


def test_metadata_that_is_not_named_as_such_draws_a_warning(folder):
    put(folder / "about.csv", "file,author\nAnn.txt,Ann Lee\n")
    with pytest.warns(EigenlexWarning, match=r"about\.csv: this is read as text.*`metadata`"):
        read(folder)


def test_metadata_in_a_workbook_for_an_archive(tmp_path):
    pytest.importorskip("python_calamine")
    metadata = put(tmp_path / "m.xlsx", workbook({"S": [["n", "file"], [1, "a.txt"], [2, "b"]]}))
    archive = put(tmp_path / "t.zip", zipped({"in/a.txt": "a b", "in/b.txt": "c d"}))
    assert documents(archive, metadata=metadata, where="n=2") == ["c d"]


def test_rows_and_files_that_do_not_meet_are_named(folder, tmp_path):
    metadata = put(tmp_path / "m.csv", "file,n\nold/Ann.txt,1\nnew/Bo.txt,2\nZoë.txt,3\nCy.txt,4\n")
    with pytest.warns(EigenlexWarning) as caught:
        assert read(folder, metadata=metadata).documents.row(3)["n"] == ""
    lacking, extra = (str(warning.message) for warning in caught)
    assert lacking.endswith("'old/Bo.txt'.") and extra.endswith("'new/Bo.txt', 'Cy.txt'.")


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("name,n\nx,1\n", "No column of .* names the files, such as 'new/Zoë.txt'"),
        ("file,n\nAnn.txt,1\nAnn.txt,2\n", "line 3: a second row for 'Ann.txt'"),
        ("Ann.txt,1\nBo.txt,2\n", "has no header"),
    ],
)
def test_bad_metadata_is_refused(folder, tmp_path, content, phrase):
    with pytest.raises(EigenlexError, match=phrase):
        read(folder, metadata=put(tmp_path / "m.csv", content))


def test_a_model_finds_its_chosen_documents_again(topical_text, tmp_path):
    put(tmp_path / "texts" / "a.txt", topical_text.read_text()[:20_000])
    put(tmp_path / "texts" / "b.txt", "other words")
    metadata = put(tmp_path / "texts" / "m.csv", "file,keep\na.txt,yes\nb.txt,no\n")
    settings = {"metadata": metadata, "where": "keep=yes", "preset": "plain", "dim": 2}
    eigenlex.train(tmp_path / "texts", **settings).save(tmp_path / "model")
    model = eigenlex.load(tmp_path / "model")
    assert corpus_of(model).origin == model.provenance.origin
    shutil.move(tmp_path / "texts", tmp_path / "moved")
    assert corpus_of(model, tmp_path / "moved").documents.files.values == ("a.txt",)
    (tmp_path / "moved" / "m.csv").unlink()
    with pytest.raises(EigenlexError, match=r"m\.csv, is gone"):
        corpus_of(model, tmp_path / "moved")


def test_a_corpus_kept_on_the_disk_keeps_its_documents(tmp_path):
    corpus = read(put(tmp_path / "a.csv", CSV))
    corpus.ids.tofile(tmp_path / IDS)
    keep(corpus, corpus.documents, tmp_path)
    again = recover(tmp_path)
    assert again.origin == corpus.origin
    assert references.documents_of(again) == references.documents_of(corpus)
    assert again.documents.numbers.tolist() == [0, 2, 3]
    assert again.documents.to_frame().equals(corpus.documents.to_frame())


def test_the_summary_and_info_account_for_everything(cli, folder, tmp_path):
    warnings.simplefilter("default", EigenlexWarning)
    put(folder / "a.csv", "Posts of May\n" + CSV)
    put(folder / "cover.png", b"\x89PNG\0")
    flags = ["--min-count", 1, "--max-words", 5, "--where", "year!=2001", "--where", "folder!=new"]
    expected = [
        "1 file as CSV, text from 'text': 3 rows",
        "2 files as plain text: 3 lines",
        "1 document by --where",
        "1 file by --where",
        "1 file without text (cover.png)",
        "1 line above a table",
        "2 documents without a word",
        "3 tokens outside the vocabulary",
    ]
    counted = cli("count", folder, "-o", tmp_path / "counts", *flags).out
    trained = cli("train", folder, "-o", tmp_path / "model", "--preset", "plain", *flags).out
    for out in (counted, trained, cli("info", tmp_path / "model").out):
        assert [line for line in expected if line not in out] == []
    assert cli("info", tmp_path / "counts", "--json").json["read"][0]["columns"] == ["text"]
    with pytest.warns(EigenlexWarning, match="same text"):
        merged = eigenlex.merge([tmp_path / "counts"] * 2).origin.account
    assert [entry.files for entry in merged.read] == [2, 4]

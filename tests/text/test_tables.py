"""The text of tables and records is found, and nothing else is taken for it."""

import csv
import io
import json

import pytest
from files import PACKINGS, SAVINGS, documents, put
from hypothesis import given
from hypothesis import strategies as st

from eigenlex import EigenlexError, EigenlexWarning
from eigenlex.formats.files import streams
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizing.read import read_corpus

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")

POSTS = ['She said, "hello; you"', "Two\nlines | here", "Café au lait"]
CLEAN = ["she said hello you", "two lines here", "café au lait"]
RECORDS = [{"id": k, "user": f"u{k}", "text": post} for k, post in enumerate(POSTS)]


def table(header=("id", "user", "text"), separator=",", posts=POSTS, **options):
    out = io.StringIO()
    rows = [[k, f"u{k}", post] for k, post in enumerate(posts)]
    writer = csv.writer(out, delimiter=separator, lineterminator="\n", **options)
    writer.writerows([header, *rows] if header else rows)
    return out.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("saving", SAVINGS)
def test_however_it_was_saved(tmp_path, separator, saving):
    content = SAVINGS[saving](table(separator=separator))
    assert documents(put(tmp_path / "posts.csv", content)) == CLEAN


@pytest.mark.parametrize("name", ["posts.csv", "POSTS.CSV", "posts.txt", "posts"])
@pytest.mark.parametrize(
    "content",
    [
        table(("ID", "User", " Text ")),
        table(("id", "user", "Body"), quoting=csv.QUOTE_ALL),
        "Posts of May\n\n" + table(),
        "Posts of May,,\n,,\n" + table() + ",,\n",
        "Exported by us, in May\n" + table(separator=";"),
        "sep=;\n" + table(separator=";"),
    ],
)
def test_headers_and_titles(tmp_path, name, content):
    assert documents(put(tmp_path / name, content)) == CLEAN


@pytest.mark.parametrize("header", [None, ("Nr", "Wer", "Beitrag")])
@pytest.mark.parametrize("title", ["", "Beiträge im Mai\n"])
def test_without_a_usual_name_the_column_of_words_is_taken(tmp_path, header, title):
    assert documents(put(tmp_path / "a.csv", title + table(header))) == CLEAN


@pytest.mark.parametrize("header", ["", "id,kind,caption\n"])
def test_a_row_with_a_usual_name_in_it_is_not_the_header(tmp_path, header):
    path = put(tmp_path / "a.csv", header + "1,text,my new bike\n2,photo,at the lake\n")
    assert documents(path) == ["my new bike", "at the lake"]


def test_an_unclear_column_is_asked_for(tmp_path):
    path = put(tmp_path / "a.csv", "id,question,answer\n1,who is it,it is me\n2,why so,just so\n")
    with pytest.raises(EigenlexError, match=r"`text_column`.*'question', 'answer'"):
        documents(path)
    assert documents(path, text_column="Answer") == ["it is me", "just so"]
    assert documents(path, text_column=2) == ["who is it", "why so"]
    assert documents(path, text_column="question,answer")[1] == "why so just so"
    with pytest.raises(EigenlexError, match="no column 'reply'"):
        documents(path, text_column="reply")


def test_a_guess_that_leaves_words_out_is_told(tmp_path):
    path = put(tmp_path / "a.csv", "who,said\nJo March,one two three four five six seven\n")
    with pytest.warns(EigenlexWarning, match="taken from 'said' alone"):
        assert documents(path) == ["one two three four five six seven"]


def test_one_column_keeps_its_commas_and_bare_tsv_its_quotes(tmp_path):
    assert documents(put(tmp_path / "a.csv", "text\nwell, yes\nno\n")) == ["well yes", "no"]
    bare = 'id\ttext\n1\t"Well, he said\n2\tno" more\n'
    assert documents(put(tmp_path / "a.tsv", bare)) == ["well he said", "no more"]


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ('id,text\n1,a b\n2,"never closed\n3,c d\n', "line 3: the row's quotes"),
        ("id,text\n1,a b\n2,well, yes\n", "line 3: 3 cells"),
        (b"id,text\n1,a b\n2,caf\xe9 noir\n", "line 3: the byte 0xE9"),
    ],
)
def test_a_broken_row_is_named(tmp_path, content, phrase):
    with pytest.raises(EigenlexError, match=phrase):
        documents(put(tmp_path / "a.csv", content))


def test_the_format_can_be_forced(tmp_path):
    path = put(tmp_path / "a.csv", "id,text\n1,a b\n")
    assert documents(path, input_format="text") == ["id text", "1 a b"]


cells = st.lists(st.sampled_from([*',;|\t\n" ', "word", "é", "text"]), max_size=8).map("".join)


@given(posts=st.lists(cells, min_size=1, max_size=6), separator=st.sampled_from(",;\t|"))
def test_any_table_gives_its_column(tmp_path_factory, posts, separator):
    posts = [*posts, "a b"]
    path = put(tmp_path_factory.getbasetemp() / "any.csv", table(separator=separator, posts=posts))
    assert documents(path) == documents(["", *posts])


@given(posts=st.lists(cells | st.text(max_size=9), max_size=6), whole=st.booleans())
def test_any_records_give_their_field(tmp_path_factory, posts, whole):
    records = [{"id": 1, "text": post} for post in [*posts, "a b " * 30]]
    lines = [json.dumps(r, ensure_ascii=False) for r in ([records] if whole else records)]
    path = put(tmp_path_factory.getbasetemp() / "any.json", "\n".join(lines))
    assert documents(path) == documents(["", *posts, "a b " * 30])


@pytest.mark.parametrize("saving", ["plain", "crlf", "cr", "utf-16", "empty rows"])
@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, RECORDS)),
        "\n".join(json.dumps({"meta": {"n": 1}, "post": {"Text": p}}) for p in POSTS),
        "\n".join(json.dumps(post.split()) for post in POSTS),
        "\n".join(map(json.dumps, POSTS)),
        json.dumps(RECORDS, indent=2),
        json.dumps({"count": 3, "data": RECORDS}, indent=2),
        json.dumps(POSTS),
    ],
)
def test_records(tmp_path, content, saving):
    assert documents(put(tmp_path / "a.json", SAVINGS[saving](content))) == CLEAN


def test_records_are_told_by_content_and_gaps_are_told(tmp_path):
    path = put(tmp_path / "dump", '{"text": "a b"}\n{"text": null}\n{"id": 3}\n')
    with pytest.warns(EigenlexWarning, match="lack the text field"):
        assert documents(path) == ["a b"]


@pytest.mark.parametrize("line", ['{"text": "c d', "[" * 100_000])
def test_a_broken_record_is_named(tmp_path, line):
    with pytest.raises(EigenlexError, match=r"a\.jsonl, line 2: this is not JSON"):
        documents(put(tmp_path / "a.jsonl", '{"text": "a b"}\n' + line))


def test_parquet(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    path = tmp_path / "posts"
    parquet.write_table(arrow.Table.from_pylist([*RECORDS, {"id": 3}]), path, row_group_size=2)
    assert documents(path) == CLEAN
    assert documents(path, text_column="USER") == ["u0", "u1", "u2"]
    assert documents(put(tmp_path / "packed", PACKINGS["zip"](path.read_bytes()))) == CLEAN
    with pytest.raises(EigenlexError, match="cut short or damaged"):
        documents(put(tmp_path / "cut", path.read_bytes()[:-20]))


@pytest.mark.parametrize("rows", [3, 6000])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_the_header_of_a_joined_export_is_empty(tmp_path, monkeypatch, rows, mark, quoting):
    monkeypatch.setattr(streams, "PIECE_BYTES", 1 << 12)
    export = mark + table(posts=["text", *["a few words"] * (rows - 1)], quoting=quoting)
    path = put(tmp_path / "posts.csv", 2 * export)
    corpus = read_corpus(path, Reading(min_count=1), fields=["user"])
    assert len(corpus.documents) == 2 * rows + 1
    assert corpus.documents.field("user")[rows] == ""
    assert corpus.vocabulary.counts[corpus.vocabulary.index("text")] == 2
    assert str(corpus.origin.account.left_out[0]).startswith("1 row repeating the header")

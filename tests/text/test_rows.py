"""One row in, one document out, from tables as programs export them."""

import csv
import datetime
import io
import json
import random
import warnings
import zipfile
from contextlib import nullcontext

import numpy as np
import pytest
from files import documents, put, workbook, zipped

import eigenlex
from eigenlex import EigenlexError, EigenlexWarning
from eigenlex.formats.files import streams, tables
from eigenlex.formats.files.streams import Stream
from eigenlex.formats.files.tables import Cutter
from eigenlex.text.reading.documents import read_documents
from eigenlex.text.settings import Reading

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")

CELLS = [
    "",
    "",
    " ",
    "war",
    "army and navy",
    "war, army",
    'a "war"',
    "war\narmy",
    "a\r\n\r\né",
    "NA",
]


def texts(source, **settings):
    return [document.text for document in read_documents(source, Reading(**settings))]


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(streams, "PIECE_BYTES", 200)
    monkeypatch.setattr(streams, "HEAD_BYTES", 300)
    monkeypatch.setattr(tables, "HEAD_BYTES", 300)
    monkeypatch.setattr(tables, "_SAMPLE_ROWS", 5)


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "vectors.txt"
    return eigenlex.load(put(path, "3 3\nwar 1 0 0\narmy 0 1 0\nnavy 0 0 1\n"))


@pytest.mark.parametrize("seed", range(12))
def test_there_are_as_many_documents_as_pandas_has_rows(tmp_path, small_pieces, vectors, seed):
    warnings.simplefilter("ignore", EigenlexWarning)
    pandas, rng = pytest.importorskip("pandas"), random.Random(seed)
    names = ["title", "text", "note"][rng.randint(0, 1) : rng.randint(2, 3)]
    rows = [rng.choices(CELLS, k=len(names)) for _ in range(rng.randint(0, 80))]
    frame = pandas.DataFrame([*rows, ["war"] * len(names)], columns=names)
    separator, end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"])
    written = frame.to_csv(index=False, sep=separator, lineterminator=end)
    path = put(
        tmp_path / "a.csv", written.replace(f'{end}""{end}', end * 2) if seed % 2 else written
    )
    again = pandas.read_csv(
        path, sep=separator, skip_blank_lines=len(names) > 1, keep_default_na=False
    )
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_json(tmp_path / "a.json", orient=rng.choice(["columns", "split", "table", "records"]))
    put(tmp_path / "a.xlsx", workbook({"S": [names, *frame.to_numpy().tolist()]}))
    sources = [*tmp_path.iterdir(), frame, frame["text"], frame.to_dict("records")]
    for source in sources:
        column = again["text"]
        assert [text.split() for text in texts(source)] == [text.split() for text in column]
        filled = eigenlex.encode(vectors, source).any(axis=1)
        assert filled.tolist() == column.str.contains("war|army").tolist()


@pytest.mark.parametrize(
    "content",
    [
        "title,text\na,war\n,\nb,army\n",
        "text\nwar\n\narmy\n",
        "Title\nwar\n\narmy\n",
        "title,text\n\na,war\n,\n\nb,army\n\n",
    ],
)
def test_an_empty_row_keeps_its_place(tmp_path, vectors, content):
    rows = eigenlex.encode(vectors, put(tmp_path / "a.csv", content))
    np.testing.assert_array_equal(rows.any(axis=1), [True, False, True])


@pytest.mark.kernel
@pytest.mark.parametrize("seed", range(30))
def test_rows_in_bulk_are_those_of_the_csv_module(small_pieces, seed):
    rng, out = random.Random(seed), io.StringIO()
    width, end = rng.randint(1, 4), rng.choice(["\n", "\r\n"])
    for _ in range(200):
        csv.writer(out, lineterminator=end).writerow(rng.choices(CELLS, k=width))
        out.write(
            rng.choices(["", end, f'5" nail{end}', f'a, "b,c"{end}', "cr\r"], [150, *[1] * 4])[0]
        )
    data, size = out.getvalue().encode(), rng.randint(60, 400)
    cutter = Cutter(Stream("a", b"", (data[k : k + size] for k in range(0, len(data), size))), ",")
    found, lines, in_bulk = [], {}, 0
    for line, cells in cutter.rows():
        lines[len(found)] = line
        found.append(cells)
        for batch in (
            cutter.columns(width, {*range(width)}, lambda _: False) if cutter.fresh else ()
        ):
            columns = [batch[k].decode().split("\n")[:-1] for k in range(width)]
            found += zip(*columns, strict=True)
            in_bulk += len(columns[0])
    reader = csv.reader(io.StringIO(out.getvalue(), newline=""), skipinitialspace=True)
    expected, starts = [], [1]
    for cells in reader:
        expected.append(cells)
        starts.append(reader.line_num + 1)

    def plain(rows):
        return [[cell.split() for cell in cells or [""]] for cells in rows]

    assert plain(found) == plain(expected) and in_bulk > 50
    assert lines == {row: starts[row] for row in lines}


@pytest.mark.parametrize(
    ("row", "phrase"),
    [(b"2,a,b", "3 cells"), (b'2,"a"b', "the row's quotes"), (b"2,caf\xe9 x", "the byte 0xE9")],
)
def test_a_broken_row_among_many_is_named(tmp_path, small_pieces, row, phrase):
    good = b'1,"a\nb"\n' * 100
    with pytest.raises(EigenlexError, match=f"line 202: {phrase}"):
        texts(put(tmp_path / "a.csv", b"id,text\n" + good + row + b"\n" + good))


@pytest.mark.parametrize(("german", "import_ids"), [(False, True), (False, False), (True, True)])
def test_the_headers_of_qualtrics_are_no_respondents(tmp_path, german, import_ids):
    labels = ["Startdatum", "Beantwortungs-ID"] if german else ["Start Date", "Response ID"]
    rows = [
        ["StartDate", "ResponseId", "Q1"],
        [*labels, "What do you think of it? " * 9],
        *[[f'{{"ImportId":"{name}"}}' for name in ("startDate", "_recordId", "QID1")]] * import_ids,
        ["2020-01-02 08:00", "R_1", "I like it very much"],
        ["2020-01-03 08:00", "R_2", "I do not like it"],
    ]
    csv.writer(out := io.StringIO()).writerows(rows)
    path = put(tmp_path / "a.csv", out.getvalue())
    assert texts(path) == ["I like it very much", "I do not like it"]
    assert texts(path, text_column="Q1", where=["StartDate>2020-01-02"]) == ["I do not like it"]


@pytest.mark.parametrize(
    "content",
    [
        "Answer\nit is all very well\nbut it will not do\n",
        "Timestamp,What do you think of it?\n"
        "1/2/2020,it is all very well\n1/3/2020,but it will not do",
    ],
)
def test_a_header_of_any_names_is_no_document(tmp_path, content):
    assert texts(put(tmp_path / "a.csv", content)) == ["it is all very well", "but it will not do"]


@pytest.mark.parametrize("before", [0, 100])
@pytest.mark.parametrize("separator", "|\t")
def test_a_speech_may_open_with_a_quote(tmp_path, small_pieces, separator, before):
    said = [*["so it is"] * before, '"We the people" it says', '"Never', "no more", *["aye"] * 99]
    rows = [("speech_id", "speech"), *enumerate(said)]
    path = put(tmp_path / "a.txt", "".join(f"{key}{separator}{text}\n" for key, text in rows))
    with pytest.warns(EigenlexWarning, match="read as text") if before else nullcontext():
        assert texts(path) == said


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (r"b'we can\xe2\x80\x99t\nstop'", "we can’t stop"),
        ('b"it\'s"', "it's"),
        (r"one\nthe other\r\n\tand \"so\"", 'one the other   and "so"'),
        (r"one\\nthe caf\u00e9 \ud83d\ude00 can\xe2\x80\x99t", "one the café 😀 can’t"),
        (r"it costs $5\nthe rest $6", "it costs $5 the rest $6"),
        *(
            (same, same)
            for same in (r"$\nu$ mass", r"\rho \alpha", r"C:\new\table", "b'day is 'x'")
        ),
    ],
)
def test_cells_in_a_programs_notation(tmp_path, cell, text):
    csv.writer(out := io.StringIO()).writerows([["id", "text"], [1, "b"], [2, cell], [3, "z"]])
    assert texts(put(tmp_path / "a.csv", out.getvalue())) == ["b", text, "z"]
    assert texts([{"text": cell}]) == [text]


def test_twitters_archive(tmp_path):
    tweets = [
        {
            "tweet": {
                "source": '<a href="x" rel="nofollow">Twitter for iPhone</a>',
                "entities": {"hashtags": [{"text": "tag"}]},
                "created_at": f"Wed Oct 10 20:19:24 +0000 {year}",
                "full_text": f"in {year}",
            }
        }
        for year in (2018, 2019)
    ]
    path = put(tmp_path / "tweets.js", "window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2))
    assert texts(path, text_column="full_text", where=["tweet.created_at>2018"]) == ["in 2019"]
    with pytest.warns(EigenlexWarning, match="'tweet.full_text' alone"):
        assert texts(path) == ["in 2018", "in 2019"]


def test_json_with_a_list_for_each_column(tmp_path):
    path = put(tmp_path / "a.json", json.dumps({"year": [1, 2], "text": ["a b", "c d"]}))
    assert texts(path, where=["year=2"]) == ["c d"]


@pytest.mark.parametrize(("suffix", "kind"), [("dta", "Stata"), ("sav", "SPSS")])
def test_stata_and_spss_with_their_labels(tmp_path, suffix, kind):
    library, pandas = pytest.importorskip("pyreadstat"), pytest.importorskip("pandas")
    days = [datetime.date(1829, 1, 2), datetime.date(2020, 5, 6), None]
    frame = pandas.DataFrame(
        {"party": [1, 2, None], "day": days, "text": ["café au lait", "", "a b"]}
    )
    path, labels = tmp_path / f"a.{suffix}", {"party": {1: "Whig", 2: "Tory"}}
    getattr(library, f"write_{suffix}")(frame, path, variable_value_labels=labels)
    corpus = eigenlex.read(path, min_count=1)
    assert corpus.origin.account.read[0].kind == kind
    assert corpus.documents.field("party").values == ("Whig", "Tory", "")
    assert corpus.documents.field("day").values == ("1829-01-02", "2020-05-06", "")
    assert texts(path) == ["café au lait", "", "a b"]
    with pytest.raises(EigenlexError, match="cannot be read"):
        texts(put(tmp_path / "cut", path.read_bytes()[:300]))


@pytest.mark.parametrize("stray", ['t="inlineStr"><is><t> </t></is></c>', 's="0"/>'])
def test_a_stray_cell_far_from_the_table(tmp_path, stray):
    book = zipfile.ZipFile(io.BytesIO(workbook({"S": [["id", "text"], [1, "a b"]]})))
    row = f'<row r="1000000"><c r="CL1000000" {stray}</row></sheetData>'.encode()
    members = {name: book.read(name).replace(b"</sheetData>", row) for name in book.namelist()}
    path = put(tmp_path / "a.xlsx", zipped(members))
    if stray.endswith("/>"):  # A cell that has only a style takes no room.
        assert documents(path) == ["a b"]
    else:
        with pytest.raises(EigenlexError, match="1,000,000 rows by 90 columns"):
            documents(path)

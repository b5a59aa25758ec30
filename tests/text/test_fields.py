"""A field has one type, which conditions and breaks follow, and metadata joins on any column."""

import datetime
import json
import random
from contextlib import nullcontext

import numpy as np
import pytest
from files import documents, put, workbook

import eigenlex
from eigenlex import EigenlexError, EigenlexWarning
from eigenlex.formats.files import streams
from eigenlex.text.documents import GROUPING
from eigenlex.text.field_types import Scale
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizing import numbering
from eigenlex.text.tokenizing.read import read_corpus

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")

DAYS = [
    datetime.datetime(1929, 1, 2),
    datetime.datetime(1930, 1, 1),
    datetime.datetime(1931, 3, 25),
]
EPOCH = datetime.datetime(1970, 1, 1)
FORMATS = [
    *("%Y-%m-%d", "%Y%m%d", "%Y%m%d%H%M%S", "%Y.%m.%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y"),
    *("%m/%d/%Y", "%m-%d-%Y", "%B %d, %Y", "%d %b %Y", "%d-%b-%Y", "%A, %d %B %Y", "%d%b%Y"),
    *("%Y-%m-%dT%H:%M:%S.000Z", "%m/%d/%Y %I:%M %p", "%a %b %d %H:%M:%S +0000 %Y"),
]
NOTATIONS = {form: lambda day, form=form: day.strftime(form) for form in FORMATS} | {
    "seconds": lambda day: int((day - EPOCH).total_seconds()),
    "milliseconds": lambda day: int((day - EPOCH).total_seconds()) * 1000,
    "Excel's days": lambda day: (day - datetime.datetime(1899, 12, 30)).days,
}


def table(folder, values, name="date", separator=","):
    rows = [f'"{value}"{separator}row {k}' for k, value in enumerate(values)]
    return put(folder / "a.csv", "\n".join([f"{name}{separator}text", *rows]))


def kept(path, where, **settings):
    return [int(text.split()[1]) for text in documents(path, where=where, **settings)]


def field(source, name, **settings):
    return eigenlex.read(source, min_count=1, **settings).documents.field(name)


@pytest.mark.parametrize("notation", NOTATIONS)
def test_a_date_is_a_date_however_it_is_written(tmp_path, notation):
    path = table(tmp_path, [*map(NOTATIONS[notation], DAYS), "NA"])
    assert kept(path, "date>=1930-01-01") == [1, 2]
    assert kept(path, "date<=1930") == [0, 1]
    assert kept(path, "date=1929-01-02") == [0]
    date = field(path, "date")
    assert date.type == "date" and date.span("1930") == (1930, 1931)
    assert list(map(date.show, date.numeric()[:3])) == ["1929-01-02", "1930-01-01", "1931-03-25"]


@pytest.mark.parametrize("notation", ["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M:%S", "seconds"])
def test_many_times_are_read_as_the_standard_library_wrote_them(notation):
    rng = random.Random(0)
    times = [EPOCH + datetime.timedelta(seconds=rng.randint(-(10**9), 10**9)) for _ in range(300)]
    spell = NOTATIONS.get(notation, lambda time: time.strftime(notation))
    scale = Scale.of("created", [str(spell(time)) for time in times])
    assert scale.type == "time"
    assert [datetime.datetime.fromisoformat(scale.show(n)) for n in scale.numbers()] == times


@pytest.mark.parametrize(
    ("name", "values", "where", "rows"),
    [
        ("date", ["2020-03-11 08:00", "2020-03-11 20:00"], ">=2020-03-11 12:00", [1]),
        ("date", ["2020-03-11 08:00", "2020-03-12 00:00"], "=2020-03-11", [0]),
        ("date", ["2020-03-11 08:00", "2020-03-12 00:00"], ">2020-03-11", [1]),
        ("date", ["2020-03-11 08:00", "2020-04-01 00:00"], "!=2020-03", [1]),
        ("date", ["2020-03-11T06:00-05:00", "2020-03-11T08:00-05:00"], ">2020-03-11T12:00Z", [1]),
        ("date", ["1921-09-22", "1922-01-01"], "<=1921", [0]),
        ("date", ["1921", "1921-09", "1922-01-01", "n.d."], "<1922", [0, 1]),
        ("date", ["02.01.1829", "01.02.1829"], "<1829-02", [0]),
        ("date", ["01/02/1829", "01/02/1830"], "<1830", [0]),
        ("date", ["2020Q1", "2020Q3"], ">=2020-04-01", [1]),
        ("x", [1577836799, 1577836800], ">=2020", [1]),
        ("x", [1577836799, 1577836800], ">=1577836800", [1]),
        ("hour", ["8:00", "8:30 pm"], ">12:00", [1]),
        ("year", [1929, 1930, "N/A"], ">=1930-01-01", [1]),
        ("year", [-50, 200], "<0", [0]),
        ("likes", ["1,200", "950", "80"], ">=1000", [0]),
        ("price", ["$1,200.50", "$9", "NULL"], "<100", [1]),
        ("rating", ["4,5", "3", "#N/A"], ">3.5", [0]),
        ("rating", ["4,5", "3"], "=4.5", [0]),
        ("score", ["1.250", "4.125"], "<2", [0]),
        ("id", [2**60, 2**60 + 1], f"={2**60}", [0]),
        ("id", ["7", "A7"], "=7", [0]),
    ],
)
def test_a_bound_is_read_in_its_fields_type(tmp_path, name, values, where, rows):
    assert kept(table(tmp_path, values, name), name + where) == rows


@pytest.mark.parametrize(
    ("name", "values", "where", "phrase"),
    [
        ("likes", [950, 35000], ">=1930-01-01", "'likes', which is a number"),
        ("user_id", [1577836799, 1577836800], ">=1930-01-01", "which is a number"),
        ("date", ["1929-01-02"], ">=3.5", "'date', which is a date"),
        ("date", ["1929-01-02"], ">=01/02/1929", "Write it as 1990"),
        ("date", ["01/02/1829", "03/04/1829"], "<1829-02", "'01/02/1829' may be with the day"),
        ("date", ["13/02/1829", "02/13/1829"], "<1830", "has no order"),
        ("date", ["1/15/29"], "<1930", "with the century"),
        ("date", ["1929-01-02", "soon"], "<1930", "'soon' is not a number or a date"),
        ("likes", ["1.200", "950"], ">=900", "'1.200' may be with decimals or with thousands"),
        ("likes", ["1.234", "2.345"], "<=2000", "ambiguous"),
    ],
)
def test_what_cannot_be_compared_is_refused(tmp_path, name, values, where, phrase):
    with pytest.raises(EigenlexError, match=phrase):
        kept(table(tmp_path, values, name, ";"), name + where)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("candidate_votes", ["12000", "35000"], "number"),
        ("response_time", ["12000", "35000"], "number"),
        ("userId", ["1577836799", "1577836800"], "number"),
        ("PubDate", ["12000", "35000"], "date"),
        ("given", ["-1293667200000", "0", "86400000"], "date"),
        ("season", ["2019-20", "2020-21"], "category"),
        ("year", ["", "n/a"], "category"),
    ],
)
def test_what_only_looks_like_a_date(name, values, kind):
    assert Scale.of(name, values).type == kind


def test_one_value_settles_how_the_others_are_meant(tmp_path, monkeypatch):
    assert kept(table(tmp_path, ["1.200", "950", "2,5"], "likes", ";"), "likes>=900") == [0, 1]
    monkeypatch.setattr(streams, "PIECE_BYTES", 1000)
    monkeypatch.setattr(streams, "HEAD_BYTES", 1000)
    days = ["01/02/2020", "02/01/2020"] * 300
    path = table(tmp_path, [*days, "13/01/2020", *days])
    assert kept(path, "date>=2020-02") == [*range(0, 600, 2), *range(601, 1201, 2)]


def test_excel_dates_before_1900(tmp_path):
    days = [datetime.date(1829, 1, 2), "1850-06-01", datetime.date(1929, 1, 2)]
    rows = [[day, datetime.time(8), f"row {k}"] for k, day in enumerate(days)]
    path = put(tmp_path / "a.xlsx", workbook({"S": [["date", "hour", "text"], [], *rows]}))
    assert field(path, "date").values == ("", "1829-01-02", "1850-06-01", "1929-01-02")
    assert field(path, "hour").values == ("", "08:00:00")


def test_missing_values_are_one_empty_value_but_stay_words(tmp_path):
    marks = ["NA", "N/A", "NaN", "NULL", "#N/A", "#n/a", "0000-00-00", ""]
    path = table(tmp_path, ["Whig", *marks, "Nan"], "party")
    party = field(path, "party")
    assert (party.type, party.values) == ("category", ("Whig", "", "Nan"))
    assert kept(path, "party=") == [*range(1, 9)]
    year = field(table(tmp_path, [1990, *marks], "year"), "year")
    np.testing.assert_array_equal(year.numeric(), [1990, np.nan])
    assert documents(put(tmp_path / "b.csv", "id,text\n1,NA\n2,null\n")) == ["na", "null"]


def test_the_account_names_the_types(tmp_path):
    path = put(tmp_path / "a.csv", "date,party,n,text\n19290102,Whig,1,a b\n19300102,Tory,2,c d\n")
    corpus = read_corpus(path, Reading(min_count=1, where=["date<1930"]), fields=["party"])
    (entry,) = corpus.origin.account.read
    assert str(entry).endswith("1 row, 'date' as a date, 'party' as a category")


def test_grouping_keeps_the_fields_that_repeat_and_those_named(monkeypatch):
    monkeypatch.setattr(numbering, "_UNIQUE_AFTER", 20)
    rows = [{"id": k, "time": k, "user": k // 2, "text": "x y"} for k in range(50)]
    found = read_corpus(rows, Reading(min_count=1), fields=["time", GROUPING]).documents
    assert found.names == ("time", "user")


@pytest.mark.parametrize("seed", range(5))
def test_each_document_keeps_its_own_value(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(streams, "PIECE_BYTES", 1000)
    monkeypatch.setattr(streams, "HEAD_BYTES", 1000)
    monkeypatch.setattr(numbering, "_WAITING_BYTES", 300)
    rng, pool = random.Random(seed), ["", "a", " a", "a b", "Zoë, é", "a_long_name_" * 3, "7"]
    values = rng.choices(pool, k=900)
    put(tmp_path / "0.txt", "no field")
    table(tmp_path, values, "who")
    put(tmp_path / "b.jsonl", "\n".join(json.dumps({"who": v, "text": "x y z"}) for v in values))
    who = field(tmp_path, "who")
    assert [who.values[code] for code in who.codes] == ["", *map(str.strip, values * 2)]


def test_partitioned_folders_give_fields(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = {"year": [2020, 2021, None], "city": ["São Paulo"] * 3, "text": ["a b", "c d", "e f"]}
    parquet.write_to_dataset(arrow.table(rows), tmp_path / "set", partition_cols=["year", "city"])
    assert field(tmp_path / "set", "year").values == ("2020", "2021", "")
    assert documents(tmp_path / "set", where=["year>2020", "city=São Paulo"]) == ["c d"]


@pytest.mark.parametrize("form", ["bars", "no header", "json", "memory"])
def test_metadata_joins_on_the_shared_column(tmp_path, form):
    about = put(tmp_path / "about.txt", "file|Speech_ID|party\na.txt|13|R\na.txt|11|D\nb|12.0|R\n")
    records = [{"speech_id": 11 + k, "speech": f"row {k}"} for k in range(3)]
    contents = {
        "bars": 'speech_id|speech\n11|"Row 0, he said\n12|row 1\n13|row 2\n',
        "no header": "".join(f"{11 + k}\trow {k} of a few words\n" for k in range(3)),
        "json": json.dumps(records),
    }
    name = "11.json" if form == "json" else "a.txt"
    source = put(tmp_path / name, contents[form]) if form in contents else records
    with (
        pytest.warns(EigenlexWarning, match="as a table") if form == "no header" else nullcontext()
    ):
        assert field(source, "party", metadata=about).codes.tolist() == [0, 1, 1]
        assert kept(source, "party=R", metadata=about) == [1, 2]


def test_metadata_joins_on_several_columns_and_names_what_it_lacks(tmp_path):
    path = put(tmp_path / "a.csv", "who,term,text\nJo,1,row 0\nJo,2,row 1\nAl,1,row 2\nCy,1,row 3")
    about = put(tmp_path / "m.csv", "who,term,party\nJo,1,D\nJo,2,R\nAl,1,R\n")
    with pytest.warns(EigenlexWarning, match="no row for the 'who', 'term' of some documents"):
        assert kept(path, "party=R", metadata=about) == [1, 2]


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("who,party\nJo,D\nJo,R\n", "line 3: a second row for 'Jo'"),
        ("id,who,party\n1,Al,D\n2,Jo,R\n", "lead to different rows"),
        ("name,party\nJo,D\n", "No column of .* shares its name and values"),
    ],
)
def test_a_join_that_is_not_clear_is_refused(tmp_path, content, phrase):
    path = put(tmp_path / "a.csv", "id,who,text\n1,Jo,a b\n2,Al,c d\n")
    with pytest.raises(EigenlexError, match=phrase):
        documents(path, metadata=put(tmp_path / "m.csv", content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_metadata_follows_the_encoding(tmp_path, encoding):
    path = put(tmp_path / "a.txt", "café noir".encode("cp1252"))
    about = put(tmp_path / "m.csv", "file,author\na.txt,Zoë\n".encode(encoding))
    assert field(path, "author", metadata=about, encoding="cp1252").values == ("Zoë",)

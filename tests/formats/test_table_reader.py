"""The one table reader: separators, headers, quotes and workbooks."""

import csv
import datetime
from contextlib import contextmanager

import pytest
from files import PACKINGS, SAVINGS, put, workbook, zipped

from eigenlex import EigenlexError, EigenlexWarning
from eigenlex.formats.files.decoding import as_utf8
from eigenlex.formats.files.streams import HEAD_BYTES, NotTextError, open_stream, open_streams
from eigenlex.formats.files.tables import find_column, read_table

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")


@contextmanager
def open_table(path):
    with open_stream(path) as stream:
        yield read_table(as_utf8(stream))


def read(path):
    with open_table(path) as table:
        return [table.names, *(cells for _, cells in table.whole_rows())]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("separator", ",;\t|")
def test_however_it_was_saved(tmp_path, separator, saving):
    content = 'Letters\nfile,year\n"é,b",1990\nc,1991\n'.replace(",", separator)
    found = read(put(tmp_path / "a", SAVINGS[saving](content)))
    assert found == [["file", "year"], [f"é{separator}b", "1990"], ["c", "1991"]]


def test_columns_are_found_by_name():
    names = ["ID", " Full Text", "id"]
    assert [find_column(names, n) for n in ("full_text", "id", "Id", "x")] == [1, 2, 0, None]


def test_r_leaves_its_first_column_unnamed(tmp_path):
    found = read(put(tmp_path / "a", '"file"\t"year"\n"1"\t"a"\t1990\n"2"\t"b"\t1991\n'))
    assert found[:2] == [["", "file", "year"], ["1", "a", "1990"]]


@pytest.mark.parametrize("before", [0, HEAD_BYTES // 4])
def test_a_quote_in_bare_tsv_swallows_no_rows(tmp_path, before):
    rows = [["id", "text"], *[["0", "a b"]] * before]
    rows += [["1", '"The king rules'], ["2", "the land"], ["3", 'with hands"'], ["4", "the dog"]]
    with pytest.warns(EigenlexWarning, match=f"as text from line {before + 2} on"):
        assert read(put(tmp_path / "a.tsv", "\n".join(map("\t".join, rows)))) == rows


def test_a_late_quote_that_never_closes_is_text(tmp_path):
    content = "id\ttext\n" + "0\ta b\n" * HEAD_BYTES + '1\t"Well, he said\n2\tno\n'
    with pytest.warns(EigenlexWarning, match="read as text"):
        assert read(put(tmp_path / "a.tsv", content))[-2:] == [["1", '"Well, he said'], ["2", "no"]]


@pytest.mark.parametrize("text", ["two\nlines", "a\n\tindented", "a\n\nb", "a\tb"])
def test_quoted_tsv_keeps_its_cells(tmp_path, text):
    assert read(put(tmp_path / "a.tsv", f'id\ttext\tn\n1\t"{text}"\t2\n'))[1] == ["1", text, "2"]
    assert read(put(tmp_path / "a.tsv", f'id\ttext\n1\t"{text}"\n'))[1] == ["1", text]


def test_a_long_cell_leaves_the_limit_of_csv_alone(tmp_path):
    before = csv.field_size_limit(1000)
    try:
        assert len(read(put(tmp_path / "a.csv", "id,text\n1," + "a" * 200_000))[1][1]) == 200_000
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(before)


@pytest.mark.parametrize("packing", [None, "gz", "zip"])
def test_a_workbook(tmp_path, packing):
    rows = [["Survey"], [], ["id", "day", "text"], [1, datetime.date(2024, 5, 1), 'a "b"\n2\tc\td']]
    book = workbook({"Empty": [], "Answers": [*rows, [2.5, None, "é"]]})
    with open_table(put(tmp_path / "a.xlsx", PACKINGS.get(packing, bytes)(book))) as table:
        assert table.names == rows[2]
        assert list(table.rows) == [(4, ["1", "2024-05-01", rows[3][2]]), (5, ["2.5", "", "é"])]
        assert table.place(4).endswith("/Answers, row 4")


def test_other_sheets_are_named_and_a_broken_workbook_is_refused(tmp_path):
    book = workbook({"One": [["a", "b"], [1, 2]], "Two": [["c"]]})
    with pytest.warns(EigenlexWarning, match="first sheet.*One"):
        assert read(put(tmp_path / "a.xlsx", book)) == [["a", "b"], ["1", "2"]]
    broken = zipped({"[Content_Types].xml": "", "xl/workbook.xml": "<"})
    with pytest.raises(EigenlexError, match="cannot be read as a workbook"):
        read(put(tmp_path / "a.xlsx", broken))


def test_an_archive_goes_on_after_an_office_document(tmp_path):
    members = {"a.docx": zipped({"[Content_Types].xml": ""}), "b.txt": "text"}
    streams = open_streams(put(tmp_path / "a.zip", zipped(members)))
    with pytest.raises(NotTextError, match="office document"):
        as_utf8(next(streams))
    assert [stream.head for stream in streams] == [b"text"]

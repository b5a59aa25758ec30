"""The table of `--metadata`: fields for files by their names, or for rows by a shared column."""

import filecmp
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path, PurePosixPath

from eigenlex.errors import EigenlexError
from eigenlex.formats.files import decoding, streams
from eigenlex.formats.files.tables import column_key, find_column, listed, read_table
from eigenlex.text.documents import Values, value_key
from eigenlex.text.reading.content import Batch, Request, from_column, to_column

_FILE_COLUMNS = {"file", "filename", "file_name", "path", "filepath", "file_path", "doc_id"}
_NUMBERED_TABLE = re.compile(r"\d\.(?:[ctp]sv|json|parquet|xls)")
_TWICE = -2
_NO_ROW = "{{}} has no row for the {} of some documents, whose fields are empty."
Join = list[tuple[str, str]]
"""Columns of the documents, each with the column of the table that it has to equal."""


class Metadata:
    """A table with a row for each file, or else for each value of a column of the documents.

    Its column of files is the one that names most of the `files`, whose paths start in `folder`. A
    row may name a file by any end of its path, with or without the suffix, in any case. The
    `columns` end in an empty row, for what the table lacks.
    """

    def __init__(self, request: Request, folder: str, files: Sequence[str]) -> None:
        reading, self._folder = request.reading, folder
        self._path = Path(reading.metadata or "")
        with streams.open_stream(self._path) as packed:
            stream = decoding.as_utf8(packed, reading.encoding, reading.errors, lambda *_: None)
            table = read_table(stream, names_files)
            rows = [row for row in table.whole_rows() if any(row[1])]
        if table.header is None:
            raise EigenlexError(f"{self._path} has no header. Name the fields in its first row.")
        columns = zip_longest(table.names, *(cells for _, cells in rows), [], fillvalue="")
        self.columns = {n.strip(): [*map(str.strip, cells)] for n, *cells in columns if n.strip()}
        self.separator, self._lines = "" if stream.sheet else table.separator, [r[0] for r in rows]
        known = {spelling for file in files for spelling in self._spellings(file)}
        keys = {name: _keys(cells, known) for name, cells in self.columns.items()}
        self._key = max(keys, key=lambda n: (len(known.intersection(keys[n])), names_files([n])))
        self._files = self._index(keys[self._key])
        # The id 1 among many is that of a row, and does not name the table `1.csv`.
        if 2 * len(files) < len(rows) and all(_NUMBERED_TABLE.search(file) for file in files):
            self._files = {key: row for key, row in self._files.items() if not key.isdigit()}
        self._indexes: dict[tuple[str, ...], dict[str, int]] = {}
        self._used, self._lacking, self._joined = set[int](), set[str](), set[str]()
        self._warn = partial(request.notes.add, file=str(self._path))

    def fields_of(self, file: str) -> Mapping[str, str]:
        """Return a file's row, or nothing if it has not just one."""
        if (row := self._row(file)) < 0:
            return {}
        self._used.add(row)
        return {name: cells[row] for name, cells in self.columns.items()}

    def absorb(self, other: "Metadata") -> None:
        """Take in what a copy was asked."""
        self._used |= other._used
        self._lacking |= other._lacking
        self._joined |= other._joined

    def finish(self) -> None:
        """Name the files without a row and the rows without a file; refuse if none match."""
        if self._lacking and not (self._used or self._joined):
            example = f", such as {min(self._lacking)!r}" if any(self._lacking) else ""
            raise EigenlexError(
                f"No column of {self._path} names the files{example}, or shares its name and values"
                f" with a column beside the text. It has {listed(list(self.columns))}; add one."
            )
        if files := sorted(self._lacking):
            message = f"{len(files):,} of the files, whose fields are empty: {listed(files)}"
            self._warn(f"{{}} has no row for {message}.")
        unused = [row for row in self._files.values() if row >= 0 and row not in self._used]
        if not self._joined and (names := [self.columns[self._key][row] for row in unused]):
            self._warn(f"{{}}: no file was found for {len(names):,} of its rows: {listed(names)}.")

    def joined(self, batches: Iterable[Batch], file: str) -> Iterator[Batch]:
        """Give the documents of a file that has no row of its own the fields of their rows."""
        join, lacking = Join(), 0
        for block, columns in batches:
            fields = {name: from_column(column) for name, column in columns.items()}
            join = join or self._find_join(fields)
            rows = self._rows(join, fields) if join else [-1] * block.count_ends()
            if (row := min(rows, default=-1)) <= _TWICE:
                raise self._second_row(row, [name for _, name in join])
            lacking += rows.count(-1)
            own = set(map(column_key, fields))
            more = {n: cells for n, cells in self.columns.items() if column_key(n) not in own}
            yield block, {**columns, **{n: to_column(c[k] for k in rows) for n, c in more.items()}}
        if not join:
            self.lack(file)
            return
        self._joined.add(file)
        if lacking:
            self._warn(_NO_ROW.format(listed([name for _, name in join])))

    def _find_join(self, fields: Values) -> Join:
        """Return the shared column that gives one row to each document, or else all together."""
        names = list(self.columns)
        pairs = [(n, names[k]) for n in fields if (k := find_column(names, n)) is not None]
        if all(map(str.isdigit, fields)):  # A table without a header.
            pairs = [(own, name) for own in fields for name in names]
        rows = {pair: self._rows([pair], fields) for pair in pairs}
        found = {pair: len(rows[pair]) - rows[pair].count(-1) for pair in pairs}
        pairs = [pair for pair in pairs if found[pair]]
        keys = sorted((pair for pair in pairs if min(rows[pair]) > _TWICE), key=found.__getitem__)
        for other in keys[:-1]:
            both = zip(rows[other], rows[keys[-1]], strict=True)
            if any(a != b and min(a, b) >= 0 for a, b in both):
                raise EigenlexError(
                    f"{self._path} shares {other[1]!r} and {keys[-1][1]!r} with the text, and they"
                    " lead to different rows. Rename the one that does not join the two."
                )
        return keys[-1:] or pairs

    def _rows(self, join: Join, fields: Values) -> list[int]:
        """Return each document's row, as `_index` has it, or -1."""

        def keys(columns: list[Sequence[str]]) -> Iterator[str]:
            return map("\n".join, zip(*(map(value_key, cells) for cells in columns), strict=True))

        if (names := tuple(name for _, name in join)) not in self._indexes:
            self._indexes[names] = self._index(keys([self.columns[name] for name in names]))
        index = self._indexes[names]
        return [index.get(key, -1) for key in keys([fields[own] for own, _ in join])]

    def _index(self, keys: Iterable[str]) -> dict[str, int]:
        """Return the row of each key. If a later one differs, it counts down from `_TWICE`."""
        index: dict[str, int] = {}
        for row, key in enumerate(keys):
            first = index.setdefault(key, row)
            if 0 <= first < row and any(c[first] != c[row] for c in self.columns.values()):
                index[key] = _TWICE - row
        index.pop("", None)
        return index

    def _row(self, file: str) -> int:
        return next((self._files[key] for key in self._spellings(file) if key in self._files), -1)

    def lack(self, file: str) -> None:
        """Note that nothing joins a file to the table; or refuse it for having two rows."""
        if (row := self._row(file)) <= _TWICE:
            raise self._second_row(row, [self._key])
        self._lacking.add(file)

    def _second_row(self, row: int, names: list[str]) -> EigenlexError:
        value = listed([self.columns[name][_TWICE - row] for name in names])
        return EigenlexError(
            f"{self._path}, line {self._lines[_TWICE - row]}: a second row for {value}. Keep one"
            f" row for each {listed(names)}, and tell files of one name by their folders."
        )

    def _spellings(self, file: str) -> Iterator[str]:
        """Yield the names that a row may give to a file, the fullest first."""
        suffixes = PurePosixPath(_key(file)).suffixes
        for name in _endings(_key(f"{self._folder}/{file}")):
            yield name
            yield from (name.removesuffix("".join(suffixes[-count:])) for count in (1, 2))


def is_metadata(file: Path, metadata: str) -> bool:
    """Say whether a file among the text is the table itself, or a copy of it."""
    same_name = file.name == os.path.basename(metadata) and os.path.isfile(metadata)
    return same_name and filecmp.cmp(file, metadata, shallow=False)


def names_files(header: list[str]) -> bool:
    """Say whether a header has a usual name for a column of files."""
    return not _FILE_COLUMNS.isdisjoint(map(column_key, header))


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.replace("\\", "/").casefold()).removeprefix("./")


def _endings(key: str) -> Iterator[str]:
    parts = key.split("/")
    return ("/".join(parts[k:]) for k in range(len(parts)))


def _keys(names: list[str], known: set[str]) -> list[str]:
    """Spell a column as files are. If it names none, its paths may be those of another machine."""
    keys = list(map(_key, names))
    if not known.isdisjoint(keys) or not any("/" in key for key in keys):
        return keys
    return [next((end for end in _endings(key) if end in known), key) for key in keys]

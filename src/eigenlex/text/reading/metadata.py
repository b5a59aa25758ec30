"""The table of `--metadata`: fields for files, joined by the files' names."""

import filecmp
import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.tables import column_key, listed, open_table
from eigenlex.text.reading.content import Fields
from eigenlex.text.reading.file_warnings import Notes

_FILE_COLUMNS = {"file", "filename", "file_name", "path", "filepath", "file_path", "doc_id"}


class Metadata:
    """A table with a row for each file. Its column of names is the one that names most files.

    A row may name a file by any end of its path, with or without the suffix, in any case.

    Args:
        path: The table.
        folder: The folder that holds all the files.
        files: Their paths below it, as far as they are known before any archive is opened.
    """

    def __init__(self, path: Path, folder: str, files: Sequence[str]) -> None:
        self._path, self._folder = path, folder
        self._used, self._asked, self._lacking = set[str](), set[str](), set[str]()
        with open_table(path, names_files) as table:
            padding = [""] * len(table.names)
            rows = {line: [*map(str.strip, cells), *padding] for line, cells in table.whole_rows()}
        if table.header is None:
            raise EigenlexError(f"{path} has no header. Name the fields in its first row.")
        self._names = [name.strip() for name in table.names]
        known = {spelling for file in files for spelling in self._spellings(file)}
        columns = [_keys([row[k] for row in rows.values()], known) for k in range(len(padding))]
        fits = [
            (len(known.intersection(keys)), names_files([name]))
            for keys, name in zip(columns, self._names, strict=True)
        ]
        place = fits.index(max(fits))
        self._rows: dict[str, tuple[str, Fields]] = {}
        for key, (line, cells) in zip(columns[place], rows.items(), strict=True):
            fields = {name: cell for name, cell in zip(self._names, cells, strict=False) if name}
            if key and self._rows.setdefault(key, (cells[place], fields))[1] != fields:
                raise EigenlexError(
                    f"{table.place(line)}: a second row for {cells[place]!r}. Keep one row for each"
                    " file, and name the folder too where two files share a name."
                )

    def fields_of(self, file: str) -> Fields:
        """Return a file's row, or empty fields if it has none."""
        self._asked.add(file)
        for key in self._spellings(file):
            if key in self._rows:
                self._used.add(key)
                return self._rows[key][1]
        self._lacking.add(file)
        return dict.fromkeys(filter(None, self._names), "")

    def ignore(self, file: str) -> None:
        """Expect no row for a file that holds no text."""
        self._lacking.discard(file)

    def absorb(self, other: "Metadata") -> None:
        """Take in what a copy was asked."""
        self._used |= other._used
        self._asked |= other._asked
        self._lacking |= other._lacking

    def finish(self, notes: Notes) -> None:
        """Name the files without a row and the rows without a file; refuse if none match."""
        if self._asked and not self._used:
            raise EigenlexError(
                f"No column of {self._path} names the files, such as {min(self._asked)!r}. It has"
                f" {listed(self._names)}; add one with the files' names."
            )
        if files := sorted(self._lacking):
            message = f"{len(files):,} of the files, whose fields are empty: {listed(files)}"
            notes.add(f"{{}} has no row for {message}.", str(self._path))
        if rows := [name for key, (name, _) in self._rows.items() if key not in self._used]:
            message = f"no file was found for {len(rows):,} of its rows: {listed(rows)}"
            notes.add(f"{{}}: {message}.", str(self._path))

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
    if not known.isdisjoint(keys):
        return keys
    return [next((end for end in _endings(key) if end in known), key) for key in keys]

"""The bytes inside a file, with compression and archives recognised by content and undone."""

import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import Any, cast

from eigenlex.errors import EigenlexError, as_written, warn
from eigenlex.formats.files import limits
from eigenlex.formats.files.workbooks import STATISTICS, read_sheets
from eigenlex.formats.storage.manifest import is_stored

PIECE_BYTES = 1 << 22
HEAD_BYTES = 1 << 16
STANDARD_INPUT = Path("-")

_PACKING = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<zip>PK\x03\x04|PK\x05\x06)"
    rb"|(?P<tar>.{257}ustar(?:\0| {2}\0))",
    re.DOTALL,
)
_PACKED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst", ".zstd"}
_HIDDEN = re.compile(r"\.|~\$|(?:__MACOSX|_SUCCESS|(?:_common)?_metadata)$|_(?:committed|started)_")
_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml", "META-INF/container.xml"}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin"}
_OFFICE = "{} is an office document or an e-book. Save it as text or as CSV."
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Stream:
    """One file's bytes, whose `pieces` can be read once, and start with the `head`."""

    name: str
    head: bytes
    pieces: Iterator[bytes]
    member: bool = False  # Of an archive, whose name its own follows.
    progress: Callable[[], float] = float  # The share of the file on the disk that is read.
    sheet: bool = False  # Of a workbook. It is written out as quoted TSV.
    unreadable: str | None = None  # Why an office document or an e-book is no plain text.
    path: Path | None = None  # Where these very bytes are, if they were not packed.

    @cached_property
    def suffix(self) -> str:
        """The name's ending, as by `packed_suffix`."""
        return packed_suffix(self.name)

    def holding(self, text: Iterator[bytes]) -> "Stream":
        """Return the same file with other bytes, such as the text inside its markup."""
        head, pieces = peeked(text)
        return replace(self, head=head, pieces=pieces, unreadable=None)

    def whole(self) -> bytes:
        """Return all the bytes, for a format that cannot be parsed in pieces."""
        pieces, size = [], 0
        for piece in self.pieces:
            pieces.append(piece)
            if (size := size + len(piece)) > limits.MAX_WHOLE_BYTES:
                raise EigenlexError(
                    f"{self.name} is over {limits.MAX_WHOLE_BYTES >> 20} MB, the limit for a file"
                    " that is parsed whole. Split it; or, if it is JSON, save it as JSON Lines."
                )
        return b"".join(pieces)


def stream_name(path: Path) -> str:
    """Return what messages call a path."""
    return "standard input" if str(path) == "-" else str(path)


def packed_suffix(name: str) -> str:
    """Return a name's ending, in lower case, without that of its compression."""
    stem, suffix = os.path.splitext(name.lower())
    return packed_suffix(stem) if suffix in _PACKED_SUFFIXES else suffix


def peeked(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return the first bytes, and all the pieces again."""
    first = b""
    while len(first) < HEAD_BYTES and (piece := next(pieces, None)) is not None:
        first += piece
    return first[:HEAD_BYTES], chain([first], pieces)


def files_under(folder: Path) -> list[Path]:
    """Return a folder's files at any depth, in order, without hidden ones and stored models."""
    files, seen = [], set()

    def refuse(error: OSError) -> None:
        raise EigenlexError(f"Cannot read {error.filename}: {error.strerror}. Check the folder.")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen or is_stored(Path(parent)):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        base = Path(parent)
        files += [base / name for name in names if not _is_hidden(name)]
    kept = (path for path in files if path.is_file() or not path.exists())
    return sorted(kept, key=lambda path: path.parts)  # Windows' own order ignores case.


def is_packed(path: Path) -> bool:
    """Say whether a path is a compressed file or an archive."""
    if not path.is_file():
        return False
    with reading_errors(str(path)), path.open("rb") as file:
        return _PACKING.match(file.read(512)) is not None


def open_streams(
    path: Path, free: int = limits.FREE_BYTES, *, name: str = ""
) -> Generator[Stream, None, None]:
    """Yield a file's content, or that of each member or sheet. Read each before the next.

    The first `free` bytes are not held to the limit on expansion.
    `name` stands for the path in messages.
    """
    name = name or stream_name(path)
    with ExitStack() as files, reading_errors(name):
        raw: Any = sys.stdin.buffer if str(path) == "-" else files.enter_context(path.open("rb"))
        if not raw.seekable() and _PACKING.match(raw.peek(512)):
            pipe, raw = raw, files.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, raw)
            raw.seek(0)
        yield from _Unpacker(path, raw, free).streams(raw, name, 0, member=False)


@contextmanager
def open_stream(path: Path) -> Iterator[Stream]:
    """Open a file, an archive that holds just one, or the first sheet of a workbook."""
    if path.is_file() and len(names := _zip_names(path)) > 1:
        raise _several(path, names)
    with closing(open_streams(path)) as streams:
        if (stream := next(streams, None)) is None:
            raise EigenlexError(f"{path} is an empty archive. Check the file.")
        if stream.unreadable:
            raise UnreadableError(stream.unreadable)
        yield stream
        other = next(streams, None)
        if other and other.sheet and stream.sheet:
            warn(f"Only the first sheet is read, {stream.name}. Move another first to read it.")
        elif other:
            raise _several(path, [stream.name, other.name])


class _Unpacker:
    """Undoes the layers of one file, and holds each to the limit on expansion."""

    def __init__(self, path: Path, raw: Any, free: int) -> None:
        self._raw, self._free, self._unpacked = raw, free, Counter[int]()
        self._path = None if path == STANDARD_INPUT else path
        self._size = self._reached = 0
        if raw.seekable():
            start, self._size = raw.tell(), raw.seek(0, os.SEEK_END)
            raw.seek(start)

    def streams(self, file: Any, name: str, depth: int, *, member: bool) -> Iterator[Stream]:
        packing = _PACKING.match(start := file.peek(512))
        old_excel = start.startswith(_OLD_OFFICE) and packed_suffix(name) == ".xls"
        if old_excel or STATISTICS.match(start):
            with self._seekable(file, name, depth) as book:
                yield from self._office(book, name, workbook=True, member=member)
        elif packing is None:
            head, pieces = peeked(self._pieces(file, name, depth))
            path = None if depth else self._path
            yield Stream(name, head, pieces, member, self._progress, path=path)
        elif depth >= limits.MAX_NESTING:
            raise EigenlexError(
                f"{name} is packed more than {limits.MAX_NESTING} layers deep. Unpack it first."
            )
        elif packing.lastgroup == "zip":
            yield from self._zipped(file, name, depth, member=member)
        elif packing.lastgroup == "tar":
            for inner, content in _tar_members(lambda size: self._read(file, size, name, depth)):
                yield from self.streams(content, f"{name}/{inner}", depth + 1, member=True)
            for _ in self._pieces(file, name, depth):  # The compression's checksum comes last.
                pass
        else:
            from xopen import xopen

            with xopen(file, "rb", threads=0, format=cast(Any, packing.lastgroup)) as content:
                yield from self.streams(content, name, depth + 1, member=member)

    def _progress(self) -> float:
        return min(self._raw.tell() / self._size, 1.0) if self._size else 0.0

    def _pieces(self, file: Any, name: str, depth: int) -> Iterator[bytes]:
        with reading_errors(name):
            while piece := self._read(file, PIECE_BYTES, name, depth):
                yield piece

    def _read(self, file: Any, size: int, name: str, depth: int) -> bytes:
        piece: bytes = file.read(size)
        if depth and self._size:
            self._unpacked[depth] += len(piece)
            self._reached = max(self._reached, self._raw.tell())
            limits.check_expansion(self._reached, self._unpacked[depth], name, self._free)
        return piece

    @contextmanager
    def _seekable(self, file: Any, name: str, depth: int) -> Iterator[Any]:
        """Put a file on the disk, for a format that is not read from start to end."""
        if file is self._raw:
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(self._pieces(file, name, depth))
            yield copy

    def _zipped(self, file: Any, name: str, depth: int, *, member: bool) -> Iterator[Stream]:
        import zipfile

        with self._seekable(file, name, depth) as source, zipfile.ZipFile(source) as archive:
            if (parts := set(archive.namelist())) & _OFFICE_PARTS:
                workbook = bool(parts & _WORKBOOK_PARTS) or packed_suffix(name) == ".ods"
                is_word = any(part.startswith("word/document") for part in parts)
                if workbook or is_word:
                    size = sum(entry.file_size for entry in archive.infolist())
                    limits.check_expansion(self._size, size, name, self._free)
                source.seek(0)
                if is_word:
                    whole = peeked(self._pieces(source, name, 0))
                    yield Stream(name, *whole, member, unreadable=_OFFICE.format(name))
                else:
                    yield from self._office(source, name, workbook=workbook, member=member)
                return
            for entry in _zip_members(archive):
                with archive.open(entry) as content:
                    inner = f"{name}/{entry.filename}"
                    yield from self.streams(content, inner, depth + 1, member=True)

    def _office(self, file: Any, name: str, *, workbook: bool, member: bool) -> Iterator[Stream]:
        sheets, problem = [], _OFFICE.format(name)
        if workbook:
            file.seek(0)
            try:
                sheets, problem = read_sheets(file, name), f"{name} is empty. Check the file."
            except EigenlexError as error:
                problem = as_written(error)
        for title, pieces in sheets:
            yield Stream(f"{name}/{title}", *peeked(pieces), member, self._progress, sheet=True)
        if not sheets:
            yield Stream(name, b"", iter([b""]), member, self._progress, unreadable=problem)


class NotTextError(EigenlexError):
    """A file that is no kind of text, which a folder may hold among those that are."""


class UnreadableError(NotTextError):
    """A document whose text cannot be had, for a reason that the user may be able to remove."""


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    """Turn whatever a library raises on a file into an error that names the file."""
    try:
        yield
    except (EigenlexError, MemoryError):
        raise
    except Exception as error:  # Each decompressor has error types of its own.
        missing = isinstance(error, FileNotFoundError) and error.filename == name
        if missing and not os.path.lexists(name):
            raise EigenlexError(f"{name} does not exist. Check the path.") from None
        if isinstance(error, OSError) and error.strerror:
            raise EigenlexError(f"Cannot read {name}: {error.strerror}. Check the file.") from error
        raise EigenlexError(
            f"Cannot read {name}: it is cut short or damaged ({error}). Get a whole copy."
        ) from error


def _zip_names(path: Path) -> list[str]:
    import zipfile

    with reading_errors(str(path)), path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return []
        archive = zipfile.ZipFile(file)
    is_office = _OFFICE_PARTS & set(archive.namelist())
    return [] if is_office else [entry.filename for entry in _zip_members(archive)]


def _several(path: Path, names: list[str]) -> EigenlexError:
    shown = ", ".join(names[:5]) + (", ..." if names[5:] else "")
    return EigenlexError(f"{path} holds several files ({shown}). Unpack it and pass one.")


def _is_hidden(name: str) -> bool:
    """Say whether a file, or a folder above it, is one that systems and editors leave behind."""
    return any(_HIDDEN.match(part) for part in name.split("/") if part not in {".", ".."})


def _zip_members(archive: Any) -> list[Any]:
    """Return a zip's files in the order of a folder's, without hidden ones."""
    files = (e for e in archive.infolist() if not e.is_dir() and not _is_hidden(e.filename))
    return sorted(files, key=lambda entry: PurePosixPath(entry.filename))


def _tar_members(read: Callable[[int], bytes]) -> Iterator[tuple[str, Any]]:
    """Yield the name and the content of a tar's files as they come, without hidden ones."""
    import tarfile

    source: Any = SimpleNamespace(read=read)
    with tarfile.open(fileobj=source, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and not _is_hidden(entry.name):
                yield entry.name, archive.extractfile(entry)
        # `tarfile` takes a missing header for the end, which is really marked by an empty one.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("it ends early")

"""The members of zip and tar archives, and the zips that are really office documents."""

from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml", "META-INF/container.xml"}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin"}


def is_hidden(name: str) -> bool:
    """Say whether a file, or a folder above it, is one that systems and editors leave behind."""
    parts = (part for part in name.split("/") if part not in {".", ".."})
    return any(part.startswith((".", "~$")) or part == "__MACOSX" for part in parts)


def is_office(archive: "ZipFile") -> bool:
    """Say whether a zip is an office document or an e-book."""
    return not _OFFICE_PARTS.isdisjoint(archive.namelist())


def is_excel(archive: "ZipFile") -> bool:
    """Say whether a zip is a workbook of Excel."""
    return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


def zip_members(archive: "ZipFile") -> list["ZipInfo"]:
    """Return a zip's files in the order of a folder's, without hidden ones."""
    files = (e for e in archive.infolist() if not e.is_dir() and not is_hidden(e.filename))
    return sorted(files, key=lambda entry: PurePosixPath(entry.filename))


def tar_members(read: Callable[[int], bytes]) -> Iterator[tuple[str, Any]]:
    """Yield the name and the content of a tar's files as they come, without hidden ones."""
    import tarfile

    source: Any = SimpleNamespace(read=read)
    with tarfile.open(fileobj=source, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and not is_hidden(entry.name):
                yield entry.name, archive.extractfile(entry)
        # `tarfile` takes a missing header for the end, which is really marked by an empty one.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("it ends early")

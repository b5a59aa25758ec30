"""Writing a stored folder so that the last good one survives any failure.

Parts go to the disk under new names, then the manifest is swapped in with one rename, then the
files that it no longer lists are deleted. Renaming a folder over another would not be atomic.
"""

import filecmp
import json
import os
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from eigenlex._version import __version__
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import StrPath, flush, refuse_existing, replacing, writing_to
from eigenlex.formats.storage.manifest import (
    FORMATS,
    MANIFEST,
    PART_NAME,
    is_stored,
    read_manifest,
    sealed,
)

_LOCK = ".lock"
_HEADER_BYTES = 128


class ArrayPart:
    """A `.npy` file that grows along its first axis, so that it never has to be in memory."""

    def __init__(self, file: BinaryIO, dtype: DTypeLike, row_shape: tuple[int, ...]) -> None:
        self.file = file
        self.dtype = np.dtype(dtype).newbyteorder("<")
        self.shape = [0, *row_shape]
        self.checksum = 0
        file.seek(_HEADER_BYTES)

    def append(self, rows: Array) -> None:
        """Add rows at the end."""
        data = np.ascontiguousarray(rows, self.dtype).reshape(-1).view(np.uint8).data
        self.file.write(data)
        self.checksum = zlib.crc32(data, self.checksum)
        self.shape[0] += len(rows)

    def finish(self) -> dict[str, Any]:
        """Write the header, now that the shape is known, and describe the part."""
        fields = {"descr": self.dtype.str, "fortran_order": False, "shape": tuple(self.shape)}
        header = repr(fields).ljust(_HEADER_BYTES - 11) + "\n"
        self.file.seek(0)
        self.file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode())
        return {
            "dtype": self.dtype.str,
            "shape": self.shape,
            "offset": _HEADER_BYTES,
            "crc32": self.checksum,
        }


class Draft:
    """The parts of a folder that is being written."""

    def __init__(self, folder: Path, files: ExitStack) -> None:
        self.folder = folder
        self.parts: dict[str, dict[str, Any]] = {}
        self._files = files
        self._growing: dict[str, ArrayPart] = {}

    def json(self, name: str, value: object) -> None:
        """Add a JSON part."""
        data = json.dumps(value).encode()
        file = self._open(name)
        file.write(data)
        self._publish(name, "json", file, {"crc32": zlib.crc32(data)})

    def array(self, name: str, array: Array) -> None:
        """Add an array part."""
        self.growing(name, array.dtype, array.shape[1:]).append(array)

    def growing(self, name: str, dtype: DTypeLike, row_shape: tuple[int, ...] = ()) -> ArrayPart:
        """Add an array part that is filled piece by piece."""
        self._growing[name] = ArrayPart(self._open(name), dtype, row_shape)
        return self._growing[name]

    def finish(self) -> None:
        """Close the arrays and give them their names."""
        for name, part in self._growing.items():
            self._publish(name, "npy", part.file, part.finish())

    def _open(self, name: str) -> BinaryIO:
        return self._files.enter_context((self.folder / f".{name}.partial").open("wb"))

    def _publish(self, name: str, suffix: str, file: BinaryIO, entry: dict[str, Any]) -> None:
        flush(file)
        file.close()
        path = self.folder / f"{name}.{entry['crc32']:08x}.{suffix}"
        try:
            Path(file.name).replace(path)
        except PermissionError:  # Windows keeps a mapped file, which will do if it is the same.
            if not (path.is_file() and filecmp.cmp(file.name, path, shallow=False)):
                raise
        self.parts[name] = {"file": path.name, "bytes": path.stat().st_size, **entry}


def check_output(path: StrPath, *, overwrite: bool) -> None:
    """Refuse an output that may not be written. Call it before long work, to fail early."""
    folder = Path(path)
    if folder.exists() and not is_stored(folder):
        if not folder.is_dir() or not all(map(_is_ours, folder.iterdir())):
            raise EigenlexError(
                f"{folder} exists and is not a model or counts, so even --overwrite will not"
                " replace it. Choose another output."
            )
    elif (folder / MANIFEST).exists():
        refuse_existing(folder, overwrite=overwrite)
    parent = next(parent for parent in folder.absolute().parents if parent.exists())
    if not parent.is_dir():
        raise EigenlexError(f"Cannot write {folder}: {parent} is a file. Choose another output.")
    if not os.access(folder if folder.exists() else parent, os.W_OK):
        raise EigenlexError(f"Cannot write {folder}: it is not permitted. Choose another output.")


@contextmanager
def creating(
    path: StrPath, kind: str, fields: Mapping[str, object], *, overwrite: bool
) -> Iterator[Draft]:
    """Write a folder of one kind; it takes effect only if the block ends well."""
    from filelock import FileLock

    folder = Path(path)
    with writing_to(folder):
        check_output(folder, overwrite=overwrite)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            check_output(folder, overwrite=overwrite)
            try:
                with ExitStack() as files:
                    draft = Draft(folder, files)
                    yield draft
                    draft.finish()
                head = {"eigenlex": __version__, "kind": kind, "format": FORMATS[kind]}
                _flush_names(folder)
                with replacing(folder / MANIFEST) as file:
                    manifest = sealed({**head, **fields, "parts": draft.parts})
                    file.write(json.dumps(manifest).encode())
                _flush_names(folder)
            finally:
                _sweep(folder)


def _flush_names(folder: Path) -> None:
    """Push a folder's renames to the disk, where the system has a way to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _is_ours(entry: Path) -> bool:
    """Say whether a file is one that a run may be writing at this moment."""
    named = entry.name == MANIFEST and is_stored(entry.parent)
    return named or _is_scratch(entry) or PART_NAME.fullmatch(entry.name) is not None


def _is_scratch(entry: Path) -> bool:
    return entry.name == _LOCK or (entry.name.startswith(".") and entry.suffix == ".partial")


def _sweep(folder: Path) -> None:
    """Delete drafts, and parts that the manifest does not list."""
    listed: set[str] | None = set()
    if (folder / MANIFEST).exists():
        try:
            listed = {entry["file"] for entry in read_manifest(folder)["parts"].values()}
        except EigenlexError:
            listed = None  # Unreadable, so any part may still be needed.
    for entry in folder.iterdir():
        stale = listed is not None and PART_NAME.fullmatch(entry.name) and entry.name not in listed
        if stale or (_is_scratch(entry) and entry.name != _LOCK):
            with suppress(OSError):  # Windows keeps a mapped file; a later write removes it.
                entry.unlink()

"""A stored folder: written so that the last good one survives any failure, and checked when opened.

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
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from eigenlex._version import __version__
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage import manifest as manifests
from eigenlex.formats.storage.atomic import StrPath, flush, refuse_existing, replacing, writing_to
from eigenlex.formats.storage.manifest import MANIFEST, PART_NAME, damaged, is_stored, read_manifest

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
        layout = {"dtype": self.dtype.str, "shape": self.shape, "offset": _HEADER_BYTES}
        return {**layout, "crc32": self.checksum}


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
                head = {"eigenlex": __version__, "kind": kind, "format": manifests.FORMATS[kind]}
                _flush_names(folder)
                with replacing(folder / MANIFEST) as file:
                    manifest = manifests.sealed({**head, **fields, "parts": draft.parts})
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


@dataclass(frozen=True)
class Stored:
    """An opened folder."""

    folder: Path
    manifest: dict[str, Any]

    def __contains__(self, name: str) -> bool:
        return name in self.manifest["parts"]

    def json(self, name: str) -> Any:
        """Return a JSON part."""
        return json.loads(self._checked(name, 0).read_bytes())

    def array(self, name: str, *, verify: bool = True) -> Array:
        """Return an array part as a read-only memory map; `verify` reads its checksum too."""
        entry = self.manifest["parts"][name]
        path = self._checked(name, entry["offset"], verify=verify)
        try:
            mapped = np.load(path, mmap_mode="r", allow_pickle=False)
        except (OSError, MemoryError):
            raise
        except Exception as error:  # NumPy's header parser lets many types through.
            raise damaged(self.folder, f"{path.name} has a broken header") from error
        array: Array = np.asarray(mapped)
        self.require(
            [array.dtype.str, list(array.shape)] == [entry["dtype"], entry["shape"]]
            and array.flags.c_contiguous
            and mapped.offset == entry["offset"],
            f"{path.name} does not have the recorded type and shape",
        )
        return array

    def require(self, condition: object, detail: str) -> None:
        """Call the folder damaged unless the condition holds."""
        if not condition:
            raise damaged(self.folder, detail)

    def _checked(self, name: str, offset: int, *, verify: bool = True) -> Path:
        entry = self.manifest["parts"][name]
        path: Path = self.folder / entry["file"]
        self.require(path.is_file(), f"{path.name} is missing")
        size, recorded = path.stat().st_size, entry["bytes"]
        self.require(size == recorded, f"{path.name} has {size:,} bytes, not {recorded:,}")
        self.require(0 <= offset <= size, f"{path.name} does not start where it is said to")
        if verify:
            checksum = 0
            with path.open("rb") as file:
                file.seek(offset)
                while piece := file.read(1 << 20):
                    checksum = zlib.crc32(piece, checksum)
            self.require(checksum == entry["crc32"], f"{path.name} fails its checksum")
        return path


@contextmanager
def opening(path: StrPath, kind: str) -> Iterator[Stored]:
    """Open a folder of one kind. Anything malformed met inside the block counts as damage."""
    folder = Path(path)
    manifest = read_manifest(folder)
    if manifest["kind"] != kind:
        advice = {
            "counts": f"counts, not vectors. Make vectors with `eigenlex train {folder} -o MODEL`",
            "embedding": "a model, not counts. Pass the text, or what `eigenlex count` wrote",
        }
        raise EigenlexError(f"{folder} holds {advice[manifest['kind']]}.")
    try:
        yield Stored(folder, manifests.migrated(manifest))
    except (ValueError, LookupError, TypeError, EOFError, AttributeError, OSError) as error:
        if read_manifest(folder)["parts"] != manifest["parts"]:
            raise EigenlexError(
                f"{folder} was replaced by another run while it was being opened. Open it again."
            ) from error
        is_ours = isinstance(error, EigenlexError)
        if isinstance(error, OSError) or (is_ours and str(folder) in str(error)):
            raise
        detail = f"its contents do not fit together ({error!r})"
        raise damaged(folder, str(error).rstrip(".") if is_ours else detail) from error

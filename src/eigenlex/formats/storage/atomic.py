"""Single files that appear whole or not at all."""

import glob
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.manifest import MANIFEST, PART_NAME, is_stored

StrPath = str | os.PathLike[str]
_INPUTS: ContextVar[tuple[Path, ...]] = ContextVar("inputs", default=())


@contextmanager
def protecting(inputs: Iterable[Path]) -> Iterator[None]:
    """Let nothing in a block replace these files, folders or patterns, whatever it is told."""
    token = _INPUTS.set(tuple(inputs))
    try:
        yield
    finally:
        _INPUTS.reset(token)


def refuse_existing(path: Path, *, overwrite: bool) -> None:
    """Refuse to replace an input, or anything else unless that was asked for."""
    if not path.exists() or _is_device(path):
        return
    if source := next((given for given in _INPUTS.get() if _reads(given, path)), None):
        raise EigenlexError(
            f"{path} is read as input ({source}), so it is not replaced. Choose another output."
        )
    if not overwrite:
        raise EigenlexError(f"{path} already exists. Pass --overwrite=True to replace it.")


def _reads(given: Path, path: Path) -> bool:
    """Say whether an input takes in a path, under any of its names."""
    source = "/dev/stdin" if str(given) == "-" else str(given)
    real = path.resolve()
    sources = [source] if os.path.exists(source) else glob.iglob(source, recursive=True)
    for found in filter(Path.exists, map(Path, sources)):
        if found.samefile(path):
            return True
        if is_stored(found):  # Other files may lie beside its parts.
            is_part = real.name == MANIFEST or PART_NAME.fullmatch(real.name)
            if is_part and found.samefile(real.parent):
                return True
        elif path.is_file() and found.resolve() in real.parents and not is_stored(real.parent):
            return True
    return False


def check_folder(folder: Path, names: list[str], *, overwrite: bool) -> None:
    """Refuse an output folder that is a file, or that holds one of the files to be written."""
    if folder.exists() and not folder.is_dir():
        raise EigenlexError(f"{folder} is a file, and the output is a folder. Choose another name.")
    for name in names:
        refuse_existing(folder / name, overwrite=overwrite)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a failure of the file system into an error that names the output."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise EigenlexError(
            f"Cannot write {path}: {error.strerror or error}. Make room or choose another place;"
            " what was there before is unchanged."
        ) from error


def flush(file: BinaryIO) -> None:
    """Push a file's bytes to the disk."""
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def replacing(path: StrPath, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends well.

    A link is followed, and a pipe or a device, such as `/dev/stdout`, is written to directly.
    """
    path = Path(path)
    with writing_to(path):
        if path.is_dir():
            raise EigenlexError(f"{path} is a folder. Give the name of a file to write.")
        refuse_existing(path, overwrite=overwrite)
        if _is_device(path):
            with path.open("wb") as device:
                yield device
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        with _draft(target) as (draft, file):
            yield file
            flush(file)
            refuse_existing(path, overwrite=overwrite)  # Another run may have finished first.
            with suppress(OSError):
                shutil.copymode(target, draft)
            if sys.platform == "win32":
                file.close()
            draft.replace(target)


def write_together(folder: Path, files: Mapping[str, Iterable[bytes]], *, overwrite: bool) -> None:
    """Write files that only make sense together, so that no old one is ever beside a new one.

    The whole folder is exchanged for a draft. Where that cannot be, the old files go first.
    """
    check_folder(folder, list(files), overwrite=overwrite)
    real = folder.resolve()
    with writing_to(folder):
        real.mkdir(parents=True, exist_ok=True)
        others = [entry for entry in real.iterdir() if entry.name not in files]
        whole = os.access(real.parent, os.W_OK) and not (real.is_mount() or real.samefile("."))
        with TemporaryDirectory(".partial", ".eigenlex-", real.parent if whole else real) as name:
            draft = Path(name)
            for part, pieces in files.items():
                with (draft / part).open("wb") as file:
                    file.writelines(pieces)
                    flush(file)
            if whole and _exchanged(draft, real, others):
                return
            for part in files:
                (real / part).unlink(missing_ok=True)
            for part in files:
                (draft / part).replace(real / part)


def _exchanged(draft: Path, folder: Path, others: list[Path]) -> bool:
    """Swap two folders in one step, keeping the `others` of one, if the system can: Linux can."""
    import ctypes

    with suppress(OSError, AttributeError, TypeError, NotImplementedError):
        swap, here, exchange = ctypes.CDLL(None).renameat2, -100, 2
        shutil.copymode(folder, draft)
        for entry in others:
            os.link(entry, draft / entry.name, follow_symlinks=False)
        return not swap(here, bytes(draft), here, bytes(folder), exchange)
    return False


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@contextmanager
def _draft(target: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Open a locked draft beside `target`, after clearing those that killed runs left of it."""
    stem = f".eigenlex-{zlib.crc32(os.fsencode(target.name)):08x}"
    for left in target.parent.glob(f"{stem}-*.partial"):
        with suppress(OSError):
            with left.open("r+b") as file:
                _lock(file, wait=False)
                if sys.platform != "win32":
                    left.unlink()
            left.unlink(missing_ok=True)  # Windows refuses this while a run has it open.
    while True:
        draft = target.with_name(f"{stem}-{os.urandom(4).hex()}.partial")
        try:
            with draft.open("wb") as file:
                with suppress(OSError):  # Some network disks have no locks.
                    _lock(file, wait=True)
                if draft.exists():  # Or else another run cleared it before it was locked.
                    yield draft, file
                    return
        finally:
            draft.unlink(missing_ok=True)


def _lock(file: BinaryIO, *, wait: bool) -> None:
    """Lock a file until it is closed or its process dies."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))

"""The folders for work that does not fit in memory."""

import atexit
import gc
import hashlib
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from eigenlex._version import __version__
from eigenlex.errors import EigenlexError, warn
from eigenlex.runtime.resources import current, format_size

Holder = TypeVar("Holder")
StrPath = str | os.PathLike[str]


def job_folder(kind: str, job: str | None) -> Path | None:
    """Return where the work that `job` describes is kept for a rerun, if it can be kept."""
    workdir = current().workdir
    if workdir is None or job is None:
        return None
    digest = hashlib.sha256(f"{__version__} {job}".encode(errors="replace")).hexdigest()
    return Path(workdir).absolute() / f"{kind}-{digest[:16]}"


class Workspace:
    """A folder for one job.

    A `lasting` one outlives a failed run, so that the next can resume. Any other is temporary,
    and goes when it is closed or when the last thing that holds it does.
    """

    def __init__(self, lasting: Path | None = None) -> None:
        workdir = current().workdir
        made = workdir if workdir is not None and not os.path.exists(workdir) else None
        try:
            if workdir is not None:
                (lasting or Path(workdir)).mkdir(parents=True, exist_ok=True)
            self.path = lasting or Path(tempfile.mkdtemp(prefix="eigenlex-", dir=workdir))
        except OSError as error:
            raise EigenlexError(
                f"Cannot make a folder in {_root()}: {error.strerror}. Pass another --workdir."
            ) from error
        self.path = self.path.absolute()
        self._remove = None if lasting else weakref.finalize(self, _remove, self.path, made)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_error: object) -> None:
        if self._remove is not None:
            self._remove()

    def held_by(self, holder: Holder) -> Holder:
        """Keep the folder for as long as `holder` lives, and return that."""
        weakref.finalize(holder, id, self)
        return holder


def require_disk(needed: float, done: Path | None = None) -> None:
    """Refuse work that the disk cannot hold; what is already in the folder `done` counts."""
    place = next(folder for folder in (_root(), *_root().parents) if folder.exists())
    free = shutil.disk_usage(place).free
    for file in done.rglob("*") if done else ():
        with suppress(OSError):
            free += file.stat().st_size
    if free < needed:
        raise EigenlexError(
            f"This corpus needs about {format_size(needed)} of disk for its shards, and {place}"
            f" has {format_size(free)} free. Make room, or pass another --workdir."
        )


@contextmanager
def held_alone(folder: Path) -> Iterator[None]:
    """Make other runs with the same work folder wait until the block ends.

    The folder is removed if the block ends well or leaves nothing in it.
    """
    from filelock import FileLock, Timeout

    lock, done = FileLock(folder / ".lock"), False
    made = None if folder.parent.exists() else folder.parent
    with suppress(OSError):  # A run that needs no disk needs no folder either.
        try:
            lock.acquire(timeout=0)
        except Timeout:
            warn(f"Another run is working in {folder}. This one waits for it.")
            while not lock.is_locked:
                with suppress(FileNotFoundError):  # The last holder has just removed the folder.
                    lock.acquire()
    try:
        yield
        done = True
    finally:
        work = [entry for entry in folder.glob("*") if entry.name != ".lock"]
        if work and not done:
            warn(f"Finished work is kept in {folder}. Run again to go on from it, or delete it.")
        for entry in work if done else ():
            _remove(entry)
        with suppress(OSError):  # While it is held, so that nobody takes a lock that is to go.
            (folder / ".lock").unlink()
        lock.release()
        _remove_empty(folder, made)


def _remove(folder: Path, parent: StrPath | None = None) -> None:
    """Delete a folder, and the parent that was made for it unless that holds other work."""
    shutil.rmtree(folder, ignore_errors=True)
    if sys.platform == "win32" and folder.exists():
        atexit.register(_remove_mapped, folder, parent)
    _remove_empty(parent)


def _remove_mapped(folder: Path, parent: StrPath | None) -> None:
    """Close the maps of a folder's files as the process ends: Windows deletes no mapped file."""
    for held in gc.get_objects():
        if type(held) is np.memmap and held.filename and folder in Path(held.filename).parents:
            held._mmap.close()  # type: ignore[attr-defined]
    shutil.rmtree(folder, ignore_errors=True)
    _remove_empty(parent, folder.parent if folder.parent.name.endswith(".work") else None)


def _remove_empty(*folders: StrPath | None) -> None:
    for folder in filter(None, folders):
        with suppress(OSError):
            os.rmdir(folder)


def _root() -> Path:
    return Path(current().workdir or tempfile.gettempdir()).absolute()

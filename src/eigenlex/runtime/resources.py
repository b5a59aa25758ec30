"""What the current work may use, and the refusal of too little memory. No result depends on it.

The sizes here and in the stages' plans are measured, with some room to spare;
`benchmarks/scale.py` checks the promise.
"""

import functools
import inspect
import math
import mmap
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_choice, require_whole

Function = TypeVar("Function")
PROCESS = 260_000_000
"""Python, NumPy and the compiler."""
THREAD = 50_000_000
"""The blocks that one thread has in hand."""

_UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_SHARE = 0.75
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
Listener = Callable[[str, float | None], None]
"""Receives the running stage's name and the share of it that is done, if that is known."""
WORD = 300
"""A word of the vocabulary, with its entries in the arrays that run over words."""
FEWER_WORDS = "keep fewer words with --max-words or --min-count"


def described_by(*groups: type) -> Callable[[Function], Function]:
    """Add the attributes of some typed dictionaries to a docstring, as keyword arguments."""
    texts = (inspect.cleandoc(g.__doc__ or "").partition("Attributes:\n")[2] for g in groups)
    entries = "\n".join(dict.fromkeys(e for text in texts for e in re.split(r"\n(?=    \w)", text)))

    def describe(function: Function) -> Function:
        function.__doc__ = f"{inspect.getdoc(function)}\n\nKeyword Args:\n{entries}"
        return function

    return describe


def parse_size(size: int | str) -> int:
    """Return the bytes in a size such as `4G`, `500MB` or `1.5GiB`; G is a thousand million."""
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([KMGT]?)(I?)B?", str(size).strip().upper())
    if match is None:
        raise EigenlexError(f"memory must be a size such as 4G or 800M; got {size!r}.")
    number, unit, binary = match.groups()
    scale = 1024 ** list(_UNITS).index(unit) if binary else _UNITS[unit]
    return int(float(number) * scale)


def format_size(size: float) -> str:
    """Write a size as `parse_size` reads it, rounded up."""
    if size < 1e6:
        return f"{size:.0f}B"
    return f"{math.ceil(size / 1e6)}M" if size < 1e9 else f"{math.ceil(size / 1e8) / 10:g}G"


@functools.cache
def default_budget() -> int:
    """Return three quarters of the machine's memory, or of its container's if that is less."""
    import psutil

    return int(_SHARE * min([psutil.virtual_memory().total, *container_limits()]))


def container_limits(root: Path = Path("/")) -> list[int]:
    """Return the limits of this process's Linux control group and of those above it."""
    groups, limits = [Path()], []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            own = Path(line.split(":", 2)[-1].lstrip("/"))
            groups += [own, *own.parents]
    for group in dict.fromkeys(groups):
        for name in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # No such group, or "max".
                limits.append(int((root / "sys/fs/cgroup" / name).read_text()))
    return limits


def release_memory() -> None:
    """Hand freed memory back to the system; glibc would keep it, and it would count against us."""
    _glibc("malloc_trim", 0)


def reuse_memory(*, ample: bool = False) -> None:
    """Let all threads reuse the blocks that any has freed, but for the largest.

    Fresh pages are slow, above all in a virtual machine. Dask starts workers with a setting under
    which every array takes them. What is kept for reuse would count against a budget not `ample`.
    """
    _glibc("mallopt", _M_ARENA_MAX, 1)
    _glibc("mallopt", _M_MMAP_THRESHOLD, 1 << 25)
    _glibc("mallopt", _M_TRIM_THRESHOLD, 1 << (30 if ample else 26))


def _glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError, OSError):  # Another C library.
            getattr(ctypes.CDLL(None), function)(*arguments)


def mapped_file(array: Array) -> tuple[str, int] | None:
    """Return the file and the offset of an array that is the whole of a memory map."""
    mapped = array if isinstance(array, np.memmap) else array.base
    if not (isinstance(mapped, np.memmap) and isinstance(mapped.base, mmap.mmap)):
        return None
    whole = all(getattr(mapped, k) == getattr(array, k) for k in ("shape", "strides", "dtype"))
    named = isinstance(mapped.filename, str | Path)
    return (str(mapped.filename), mapped.offset) if whole and named else None


class MachineSettings(TypedDict, total=False):
    """What a run may use.

    Attributes:
        threads: How many threads to use (default: every core; past two, one for each 250 MB of
            memory at most). The result is the same.
        memory: The most memory to take, such as `4G`; the rest goes through the disk.
        device: `cpu` (default), or `cuda` for an NVIDIA GPU.
        scheduler: The address of a Dask scheduler, to spread the work over its cluster.
        workdir: Where work that does not fit in memory is kept, so that a rerun can resume it.
            The command keeps it beside its output.
    """

    threads: int | None
    memory: str | int | None
    device: Literal["cpu", "cuda"] | None
    scheduler: str | None
    workdir: Path | str | None


class ResourceSettings(MachineSettings, total=False):
    """What a run may use, and who hears of its progress.

    Attributes:
        progress: Called with the running stage's name, and the share of it that is done or None.
    """

    progress: Listener | None


def _available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Resources:
    """The `ResourceSettings` in force."""

    threads: int = field(default_factory=_available_cores)
    memory: int | str | None = None
    device: str = "cpu"
    scheduler: str | None = None
    workdir: str | os.PathLike[str] | None = None
    progress: Listener | None = None

    def __post_init__(self) -> None:
        require_whole("--threads", self.threads, 1, 1024)
        require_choice("--device", self.device, ("cpu", "cuda"))
        if self.memory is not None:
            parse_size(self.memory)
        if self.threads > 2:
            affordable = max(2, self.budget // (5 * THREAD))
            object.__setattr__(self, "threads", min(self.threads, affordable))

    @property
    def budget(self) -> int:
        """The memory in bytes; by default, most of what the machine or container has."""
        return default_budget() if self.memory is None else parse_size(self.memory)


_CURRENT: ContextVar[Resources] = ContextVar("resources")


def current() -> Resources:
    """Return the resources in force: by default, every core and no listener."""
    return _CURRENT.get(None) or Resources()


def take_resources(settings: dict[str, Any]) -> dict[str, Any]:
    """Move the keywords that name resources out of `settings`."""
    return {f.name: settings.pop(f.name) for f in fields(Resources) if f.name in settings}


@described_by(MachineSettings, ResourceSettings)
@contextmanager
def using(**resources: Unpack[ResourceSettings]) -> Iterator[None]:
    """Set resources for the calls inside the block. None keeps what is in force."""
    given: Any = {name: value for name, value in resources.items() if value is not None}
    token = _CURRENT.set(replace(current(), **given))
    try:
        yield
    finally:
        _CURRENT.reset(token)


def spare_memory(words: int = 0) -> int:
    """Return what is left of the budget beside the process, its threads and a vocabulary."""
    resources = current()
    return resources.budget - PROCESS - THREAD * resources.threads - WORD * words


def require_memory(size: int, purpose: str, *, words: int = 0, fix: str = "") -> None:
    """Refuse a budget without `size` bytes to spare. `fix` is a way out other than more memory."""
    budget = current().budget
    needed = budget - spare_memory(words) + size
    if needed > budget:
        raise EigenlexError(
            f"{purpose} needs about {format_size(needed)} of memory, and the budget is"
            f" {format_size(budget)}. Raise --memory{fix and ', or '}{fix}."
        )

"""Sizes in bytes, and how much memory this process may have."""

import functools
import math
import mmap
import re
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError

PROCESS = 260_000_000
"""Python, NumPy and the compiler."""
THREAD = 50_000_000
"""The blocks that one thread has in hand."""

_UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_SHARE = 0.75
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -3, -4, -8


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


def reuse_memory() -> None:
    """Let glibc reuse freed blocks, as far as it would come to by itself.

    Dask starts workers with a setting under which every array is fresh pages from the system.
    """
    _glibc("mallopt", _M_MMAP_THRESHOLD, 1 << 25)
    _glibc("mallopt", _M_TRIM_THRESHOLD, 1 << 26)


def keep_memory() -> None:
    """Make glibc keep all arrays on one heap, so that each stage reuses the pages of the last.

    Fresh pages are slow, above all in a virtual machine. But the heap's gaps would count against a
    tight budget.
    """
    _glibc("mallopt", _M_MMAP_MAX, 0)
    _glibc("mallopt", _M_ARENA_MAX, 1)
    _glibc("mallopt", _M_TRIM_THRESHOLD, 1 << 30)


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

"""What the current work may use. No result depends on it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from eigenlex.errors import require_choice, require_whole
from eigenlex.runtime.docstrings import described_by
from eigenlex.runtime.memory import THREAD, default_budget, parse_size

Listener = Callable[[str, float | None], None]
"""Receives the running stage's name and the share of it that is done, if that is known."""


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

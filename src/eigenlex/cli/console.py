"""Long work: its resources, its clock, and its progress on standard error."""

import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from eigenlex.runtime.device import device_module
from eigenlex.runtime.memory import default_budget, keep_memory, reuse_memory
from eigenlex.runtime.progress import stopwatch
from eigenlex.runtime.resources import Listener, using
from eigenlex.runtime.workspace import held_alone

_AMPLE_BYTES = 4_000_000_000


def timing(seconds: dict[str, float]) -> str:
    """Format the time of a run by stage."""
    stages = ", ".join(f"{name} {spent:.1f}" for name, spent in seconds.items() if name != "total")
    return f"{seconds['total']:.1f} s: {stages}"


@contextmanager
def working(output: Path | None = None, **resources: Any) -> Iterator[dict[str, float]]:
    """Run long work with a progress bar on a terminal; collect its seconds by stage and in all.

    Shards of the work for an `output` are kept in a folder named for it until the work succeeds.
    """
    start = time.perf_counter()
    reuse_memory()
    if "memory" not in resources and default_budget() >= _AMPLE_BYTES:
        keep_memory()
    with ExitStack() as stack:
        if output is not None:
            output = output.absolute()
            name = f".{output.name}.{zlib.crc32(os.fsencode(output)):08x}.work"
            resources["workdir"] = Path(resources.get("workdir", output.parent)).absolute() / name
            stack.enter_context(held_alone(resources["workdir"]))
        with _bar() as listener, using(progress=listener, **resources), stopwatch() as seconds:
            device_module()  # An absent GPU is an error, whatever the verb would do on it.
            yield seconds
    seconds["total"] = time.perf_counter() - start


@contextmanager
def _bar() -> Iterator[Listener | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description:<10}", markup=False), BarColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=1.001)  # Never finished, so the clock runs on.
        yield lambda name, share: bar.update(task, description=name, completed=share or 0)

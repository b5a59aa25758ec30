"""What the command shows: results on standard output, progress on standard error."""

import csv
import json
import os
import sys
import time
import unicodedata
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.cells import guarded
from eigenlex.runtime.device import device_module
from eigenlex.runtime.memory import default_budget, keep_memory, reuse_memory
from eigenlex.runtime.progress import stopwatch
from eigenlex.runtime.resources import Listener, using
from eigenlex.runtime.workspace import held_alone

_ROOMY_BYTES = 4_000_000_000


def say(text: str = "") -> None:
    """Print a line of the result. Control characters in a word are shown, never obeyed."""
    sys.stdout.write(_printable(text) + "\n")


def _printable(text: str) -> str:
    shown = (ascii(c)[1:-1] if unicodedata.category(c) == "Cc" and c != "\n" else c for c in text)
    return "".join(shown)


def say_json(value: object) -> None:
    """Print the result as JSON; dataclasses become objects."""
    sys.stdout.write(json.dumps(value, indent=2, default=asdict, allow_nan=False) + "\n")


def say_csv(rows: Iterable[Mapping[str, object]], columns: Sequence[str] = ()) -> None:
    """Print the result as CSV. A spreadsheet runs no word as a formula; None is an empty cell.

    The header is `columns`, so that an empty result has one, and then any other key of a row.
    """
    table = list(rows)
    header = list(dict.fromkeys([*columns, *(key for row in table for key in row)]))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows([_cell(row.get(key)) for key in header] for row in table)


def _cell(value: object) -> object:
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return guarded(_printable(value)) if isinstance(value, str) and value else value


def one_format(as_json: bool, as_csv: bool) -> None:
    """Refuse to print one result in two formats."""
    if as_json and as_csv:
        raise EigenlexError("Pass --json or --csv, not both.")


def say_table(rows: Iterable[Sequence[str]], left: Collection[int] = (0,)) -> None:
    """Print rows in columns: those numbered in `left` flush left, the others flush right."""
    from rich.cells import cell_len

    table = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    flush = {k % len(widths) for k in left} if widths else set()
    for row in table:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (row[k] + gap if k in flush else gap + row[k] for k, gap in enumerate(gaps))
        say("  ".join(cells).rstrip())


def percent(share: float | None) -> str:
    """Format a share, or a dash where it is undefined."""
    return "-" if share is None else f"{share:.1%}"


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
    if "memory" not in resources and default_budget() >= _ROOMY_BYTES:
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

"""Wall time, CPU time and peak memory of a whole process (Linux and macOS)."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

DATA = Path(os.environ.get("EIGENLEX_DATA", Path(__file__).parents[2] / "shared" / "data"))
WORK = Path(os.environ.get("EIGENLEX_BENCH", Path(__file__).parent / "work"))
EIGENLEX = (sys.executable, "-m", "eigenlex")
SMALLEST = "EIGENLEX_SMALLEST" in os.environ

Size = TypeVar("Size")


def sized(usual: Size, smallest: Size) -> Size:
    """Return the usual size of something, or the smallest when `smallest.py` runs the script."""
    return smallest if SMALLEST else usual


@dataclass(frozen=True)
class Cost:
    """What one process took, and what it printed."""

    wall: float
    cpu: float
    peak_gb: float
    output: str = ""


def measure(command: Sequence[object], env: Mapping[str, str] | None = None) -> Cost:
    """Run a command to its end; a failure stops the benchmark."""
    # An installed package has its bytecode, so a checkout may keep its own too.
    settings = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **(env or {})}
    # Linux charges a child with its parent's peak memory, so a small process stands between.
    watcher = [sys.executable, __file__, *map(str, command)]
    done = subprocess.run(watcher, stdout=subprocess.PIPE, env=settings, check=True)
    return Cost(**json.loads(done.stdout))


def _watch(words: list[str]) -> Cost:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(process.returncode)
        output.seek(0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Cost(wall, usage.ru_utime + usage.ru_stime, peak / 1e9, output.read())


def median_run(command: Sequence[object], runs: int = 3) -> Cost:
    """Run a command several times and keep the run of median wall time."""
    runs = sized(runs, 1)
    return sorted((measure(command) for _ in range(runs)), key=lambda cost: cost.wall)[runs // 2]


if __name__ == "__main__":
    print(json.dumps(asdict(_watch(sys.argv[1:]))))

"""Each stage of `train` against the least time that this hardware allows for its work.

These rates are measured on one core: copying memory, adding into a table in the first cache, and
multiplying square matrices, of float32 and of 16-bit integers. A stage's limit is its bytes,
increments and operations at those rates. Spelling and the stretch are searches with no fixed work,
so they get no limit.
"""

import json
import time
from collections.abc import Callable

import numba
import numpy as np
from compare import train_command
from corpora import raw_text
from measure import WORK, median_run, sized
from threadpoolctl import threadpool_limits

import eigenlex
from eigenlex.engine.fitting.refine import MAX_WORDS
from eigenlex.engine.solvers import WIDTH
from eigenlex.model.counts import Table, row_blocks
from eigenlex.model.target import NEAR_CORE
from eigenlex.runtime.products import RoundedColumns, RoundedRows

THREADS = 2


def rate(work: Callable[[], object], amount: float) -> float:
    """Return the best amount a second in five runs."""
    seconds = []
    for _ in range(sized(5, 1)):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return amount / min(seconds)


@numba.njit
def _increment(table: np.ndarray, cells: np.ndarray, rounds: int) -> None:
    for _ in range(rounds):
        for cell in cells:
            table[cell] += 1


def hardware() -> dict[str, float]:
    """Return the rates."""
    source, copy = np.ones(1 << 28, np.uint8), np.ones(1 << 28, np.uint8)
    table, square = np.zeros(4096, np.uint32), np.ones((2048, 2048), np.float32)
    cells = np.random.default_rng(0).permutation(4096).astype(np.uint16)
    left, right = RoundedRows.of(square), RoundedColumns.of(square)
    with threadpool_limits(1):
        return {
            "bytes": rate(lambda: np.copyto(copy, source), 2 * len(source)),
            "increments": rate(lambda: _increment(table, cells, 20_000), 20_000 * len(cells)),
            "operations": rate(lambda: square @ square, 2 * len(square) ** 3),
            "16-bit operations": rate(lambda: left.times(right), 2 * len(square) ** 3),
        }


def entries(table: Table, start: int, stop: int | None = None) -> int:
    """Return the cells that are not zero in a range of rows."""
    return sum(len(table.take(ids).values) for ids in row_blocks(table, start, stop))


def work_by_stage(passes: int, steps: int) -> dict[str, dict[str, float]]:
    """Return the work that each stage cannot avoid."""
    text = raw_text("full")
    counts = eigenlex.count(text)
    seen, tokens, core = counts.vocabulary.counts, counts.origin.tokens, counts.contexts
    window, refined = counts.counting.window, min(core, MAX_WORDS)
    tail = 250 * entries(counts.wide, core) + 50 * entries(counts.near, min(core, NEAR_CORE))
    orthogonal = 2 * core * (WIDTH * passes) ** 2
    return {
        "read": {"bytes": 2 * text.stat().st_size + 4 * tokens, "increments": tokens},
        "index": {"bytes": 14 * tokens, "increments": 2 * tokens},
        "count": {"increments": window * seen[:core].sum(), "bytes": 12 * core**2},
        "target": {"bytes": 8 * core**2},
        "solve": {
            "increments": 4 * seen[:NEAR_CORE].sum(),
            "16-bit operations": 2 * WIDTH * passes * core**2,
            "operations": orthogonal
            + 2 * WIDTH * 12 * entries(counts.near, 0, min(core, NEAR_CORE)),
        },
        # A step multiplies out half of the symmetric square, and all its errors into the vectors.
        "refine": {"16-bit operations": steps * 3 * 250 * refined**2},
        "project": {"increments": 2 * window * seen[core:].sum(), "operations": 2 * tail},
    }


def main() -> None:
    """Print the rates, and each stage's share of its limit."""
    result = json.loads(median_run(train_command("full", "default", THREADS)).output)
    rates, steps = hardware(), eigenlex.load(WORK / "full-default").provenance.fitting.refine
    print("One core, each second:", ", ".join(f"{v / 1e9:.1f} G {k}" for k, v in rates.items()))
    print("| Stage | Work | Limit, s | Measured, s | Share |\n|---|---|---:|---:|---:|")
    for name, work in work_by_stage(result["passes"], steps).items():
        limit = sum(amount / rates[kind] for kind, amount in work.items()) / THREADS
        listed = ", ".join(f"{amount / 1e9:.2f} G {kind}" for kind, amount in work.items())
        if spent := result["seconds"].get(name):
            print(f"| {name} | {listed} | {limit:.2f} | {spent:.2f} | {limit / spent:.0%} |")


if __name__ == "__main__":
    main()

"""The GPU against the processor, and our solver against a full `eigh` on the same GPU."""

import time
from collections.abc import Callable
from typing import Any

import cupy
from corpora import raw_text
from scores import all_scores, print_table, questions

import eigenlex
from eigenlex.engine.targets.standard import make_target
from eigenlex.model.settings import PRESETS
from eigenlex.runtime.threads import stopwatch

PLAIN = PRESETS["plain"].fitting


def timed(work: Callable[[], Any], runs: int = 3) -> tuple[float, Any]:
    """Return the median seconds of some work, and its result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        cupy.cuda.Device().synchronize()
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[runs // 2], result


def compare_training() -> None:
    """Print the time and the scores of the default on each device."""
    rows = {}
    for device in ("cpu", "cuda"):
        with eigenlex.using(device=device):
            eigenlex.train(raw_text("quick"))
            with stopwatch() as stages:
                seconds, model = timed(lambda: eigenlex.train(raw_text("full")))
            print(device, {name: round(spent / 3, 2) for name, spent in stages.items()})
            search, _ = timed(lambda model=model: eigenlex.evaluate(model, questions("Google")))
            rows[device] = {"train s": seconds, "Google, all s": search, **all_scores(model)}
    print_table(rows)


def solve(corpus: eigenlex.Corpus, words: int, *, against_eigh: bool) -> None:
    """Print the time of the top 300 eigenpairs of a core."""
    counts = eigenlex.count(corpus, preset="plain", contexts=words)
    seconds, target = timed(lambda: make_target(counts, PLAIN, cupy), runs=1)
    print(f"A core of {target.size:,} words: counted and transformed in {seconds:.2f} s")
    if against_eigh:
        weights = cupy.asarray(target.weights, target.dtype)
        matrix = target.held * weights * weights[:, None]
        cupy.linalg.eigh(matrix[:2000, :2000])
        full, (exact, _) = timed(lambda: cupy.linalg.eigh(matrix), runs=1)
        print(f"  eigh, in float32: {full:.2f} s")
    for tolerance in (PLAIN.tolerance, 1e-3):
        seconds, found = timed(lambda t=tolerance: eigenlex.decompose(target, 300, tolerance=t))
        print(f"  tolerance {tolerance}: {seconds:.2f} s, {found.passes} passes")
        if against_eigh:
            error = abs(found.eigenvalues / exact.get()[::-1][:300] - 1).max()
            print(f"    {full / seconds:.0f} times sooner; eigenvalues within {error:.2%}")


def main() -> None:
    """Print every comparison."""
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
    compare_training()
    corpus = eigenlex.read(raw_text("full"))
    print(corpus)
    with eigenlex.using(device="cuda"):
        solve(corpus, 25_000, against_eigh=True)
        solve(corpus, 100_000, against_eigh=False)


if __name__ == "__main__":
    main()

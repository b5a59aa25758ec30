"""Run each benchmark at its smallest size, on made-up data, to show that it still works.

python benchmarks/smallest.py [SCRIPT ...]

The figures mean nothing. A script that is not in `RUNS` is run once with no arguments, and chooses
its smallest sizes with `measure.sized`. The scripts share this process, to import Numba once.
"""

import os
import runpy
import sys
import tempfile
import time
import traceback
import warnings
from importlib.util import find_spec
from pathlib import Path

from made_up import write_data, write_language_model

HERE = Path(__file__).resolve().parent
NOT_BENCHMARKS = {"corpora", "made_up", "measure", "peers", "scores", "smallest"}
NEEDS = {"gpu": "cupy", "layers": "transformers", "search": "bm25s", "small_texts": "bm25s"}
RUNS = {
    "compare": [""],  # First, since the next three read what it leaves.
    "chart": ["--output chart.png"],
    "evaluator": [""],
    "encode": ["full-default full.txt"],
    "bootstrap": ["--resamples 5"],
    "comparison": [
        *(f"{part} --draws 1" for part in ("chance", "planted")),
        "ratings",
        "cost",
    ],
    "german": ["--peers"],
    "intervals": ["--corpora 1 --presets default"],
    "layers": ["language-model"],
    "phrases": ["full.txt"],
    "release": [f"--old {HERE.parent} --cases addresses posts --runs 1"],
    "scale": ["tokens workers --times 2"],
    "sources": ["full.txt"],
    "theory": ["spectrum sample"],
}
"""The arguments of each run of a script. Paths are in the work folder."""


def passes(name: str, arguments: str) -> bool:
    """Run a script as the main program, and print how it went."""
    print(f"\n== {name}.py {arguments}", flush=True)
    sys.argv[1:], start = arguments.split(), time.perf_counter()
    try:
        runpy.run_path(str(HERE / f"{name}.py"), run_name="__main__")
    except (Exception, SystemExit):
        traceback.print_exc()
        return False
    print(f"== took {time.perf_counter() - start:.1f} s", flush=True)
    return True


def run_all(names: list[str], work: Path) -> list[str]:
    """Return the scripts that fail."""
    os.environ.update(EIGENLEX_SMALLEST="1", EIGENLEX_BENCH=str(work), PYTHONWARNINGS="ignore")
    os.environ["EIGENLEX_DATA"] = str(work / "data")
    from corpora import raw_text  # Only now, since it reads those variables.

    write_data(work / "data")
    raw_text("full")
    failed = []
    for name in names:
        if name in NEEDS and not find_spec(NEEDS[name]):
            print(f"\n== {name}.py is skipped: it needs {NEEDS[name]}")
            continue
        if name == "layers":
            write_language_model(work / "language-model")
        failed += [name for arguments in RUNS.get(name, [""]) if not passes(name, arguments)]
    return failed


def main() -> None:
    """Run the scripts that are named, or all."""
    others = sorted({path.stem for path in HERE.glob("*.py")} - NOT_BENCHMARKS - set(RUNS))
    names = [Path(name).stem for name in sys.argv[1:]] or [*RUNS, *others]
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        failed = run_all(names, Path(work))
        os.chdir(HERE)
    if failed:
        raise SystemExit(f"These benchmarks failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()

"""Time `train` and `compare` here and at another commit, in turns, so that both meet the same load.

Every time is that of a whole process, from raw text to its result. With `--cold`, what the
first run takes beyond the others is compiling.
"""

import argparse
import compileall
import csv
import json
import lzma
import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from corpora import raw_text
from measure import DATA, EIGENLEX, SMALLEST, WORK, Cost, measure, sized

ROOT = Path(__file__).parents[1]
FOLDER = WORK / "release"
MODEL = FOLDER / "model"


@dataclass(frozen=True)
class Contender:
    """The package in a `source` folder."""

    name: str
    source: Path

    @property
    def cache(self) -> Path:
        """Where its compiled code is."""
        return FOLDER / f"{self.name}-cache"

    def run(self, arguments: list[object]) -> Cost:
        """Run the command once."""
        shutil.rmtree(MODEL, ignore_errors=True)
        settings = {"PYTHONPATH": str(self.source), "PYTHONWARNINGS": "ignore"}
        if not SMALLEST:
            settings["NUMBA_CACHE_DIR"] = str(self.cache)
        return measure([*EIGENLEX, *arguments], settings)


def source_of(old: str) -> Path:
    """Return the folder that holds the package, given a checkout or a commit."""
    if Path(old, "src", "eigenlex").is_dir():
        return Path(old, "src").absolute()
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", "--format=zip", old, "src"])
    (FOLDER / "old.zip").write_bytes(archive)
    shutil.rmtree(FOLDER / "old", ignore_errors=True)
    shutil.unpack_archive(FOLDER / "old.zip", FOLDER / "old")
    return FOLDER / "old" / "src"


def addresses() -> Path:
    """Return the State of the Union addresses, uncompressed."""
    path = FOLDER / "sotu.csv"
    path.write_bytes(lzma.decompress((DATA / "groups" / "sotu.csv.xz").read_bytes()))
    return path


def books() -> Path:
    """Return a folder of five copies of the books."""
    if not (folder := FOLDER / "books").exists():
        with tarfile.open(DATA / "books" / "books.tar.xz") as archive:
            archive.extractall(folder / "0", filter="data")
        for copy in "1234":
            shutil.copytree(folder / "0", folder / copy)
    return folder


def posts() -> Path:
    """Return a table of a million posts with four fields, cut from the Wikipedia sample."""
    if not (path := FOLDER / "posts.csv").exists():
        rng, count = np.random.default_rng(0), sized(1_000_000, 1000)
        with raw_text("full").open(encoding="utf-8") as text:
            words = text.read(200 * count).split()
        ends = rng.integers(5, 30, count).cumsum().tolist()
        days = np.datetime64("2020-01-01") + rng.integers(1500, size=count)
        users = rng.integers(50_000, size=count)
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["id", "date", "user", "party", "text"])
            for k, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
                post = " ".join(words[start:end])
                rows.writerow([k, days[k], f"user{users[k]}", "AB"[users[k] % 2], post])
    return path


CASES = {
    "enwiki": lambda: ["train", raw_text("full"), "-o", MODEL],
    "books": lambda: ["train", books(), "-o", MODEL],
    "posts": lambda: ["train", posts(), "-o", MODEL],
    "addresses": lambda: ["train", addresses(), "-o", MODEL],
    "compare": lambda: ["compare", addresses(), "--by", "party", "--cluster", "president"],
}


def race(contenders: list[Contender], arguments: list[object], runs: int, *, cold: bool) -> None:
    """Print a row for each contender's run of median wall time, against the first contender's."""
    for one in contenders if cold else ():
        shutil.rmtree(one.cache, ignore_errors=True)
    first = [one.run(arguments) for one in contenders]
    rounds = [[one.run(arguments) for one in contenders] for _ in range(runs)]
    turns = [sorted(costs, key=lambda cost: cost.wall) for costs in zip(*rounds, strict=True)]
    print("| Code | Seconds | Range | Speed | CPU s | Peak GB | First run, s more | Stages, s |")
    print("|---|---:|---:|---:|---:|---:|---:|---|")
    for one, start, costs in zip(contenders, first, turns, strict=True):
        cost = costs[runs // 2]
        seconds = json.loads(cost.output).get("seconds", {})
        stages = ", ".join(f"{name} {s:.2f}" for name, s in seconds.items() if name != "total")
        print(
            f"| {one.name} | {cost.wall:.2f} | {costs[0].wall:.2f} to {costs[-1].wall:.2f}"
            f" | {turns[0][runs // 2].wall / cost.wall:.2f} | {cost.cpu:.1f}"
            f" | {max(c.peak_gb for c in costs):.2f} | {start.wall - cost.wall:.1f} | {stages} |",
            flush=True,
        )


def main() -> None:
    """Print a table for each corpus."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", required=True, help="a commit, or the folder of a checkout")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--cold", action="store_true", help="compile anew for each case")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    old, new = Contender("old", source_of(options.old)), Contender("new", ROOT / "src")
    for source in (old.source, new.source):  # An installed package has its bytecode.
        compileall.compile_dir(source, quiet=1)
    for name in options.cases:
        print(f"\n{name}, against {options.old}\n")
        arguments = [*CASES[name](), "--json", "--threads", options.threads]
        race([old, new], arguments, options.runs, cold=options.cold)


if __name__ == "__main__":
    main()

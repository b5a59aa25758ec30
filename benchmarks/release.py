"""Time `train` here and at another commit, in turns, so that both meet the same load.

Every time is that of a whole process, from raw text to a saved model. Compiling is what a run with
an empty cache takes beyond the others.
"""

import argparse
import compileall
import json
import lzma
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from corpora import raw_text
from measure import DATA, EIGENLEX, SMALLEST, WORK, Cost, measure

import eigenlex

ROOT = Path(__file__).parents[1]
FOLDER = WORK / "release"
AGREEMENT_WORDS, AGREEMENT_GAP = 10_000, 0.01


@dataclass(frozen=True)
class Contender:
    """The package in a `source` folder."""

    name: str
    source: Path

    @property
    def model(self) -> Path:
        """Where its last model is."""
        return FOLDER / f"{self.name}-model"

    def train(self, text: Path, threads: int, *, cold: bool = False) -> Cost:
        """Train once; if `cold`, with nothing compiled."""
        cache = FOLDER / f"{self.name}-cache"
        for stale in (self.model, cache) if cold else (self.model,):
            shutil.rmtree(stale, ignore_errors=True)
        flags = ["-o", self.model, "--json", "--threads", threads]
        settings = {"PYTHONPATH": str(self.source), "PYTHONWARNINGS": "ignore"}
        if not SMALLEST:
            settings["NUMBA_CACHE_DIR"] = str(cache)
        return measure([*EIGENLEX, "train", text, *flags], settings)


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


def race(contenders: list[Contender], text: Path, runs: int, threads: int) -> None:
    """Print a row for each contender's run of median wall time, against the first contender's."""
    first = [one.train(text, threads, cold=True) for one in contenders]
    rounds = [[one.train(text, threads) for one in contenders] for _ in range(runs)]
    turns = [sorted(costs, key=lambda cost: cost.wall) for costs in zip(*rounds, strict=True)]
    print("| Code | Seconds | Range | Speed | CPU s | Peak GB | Compiling, s | Stages, s |")
    print("|---|---:|---:|---:|---:|---:|---:|---|")
    for one, cold, costs in zip(contenders, first, turns, strict=True):
        cost, seconds = costs[runs // 2], json.loads(costs[runs // 2].output)["seconds"]
        stages = ", ".join(f"{name} {s:.2f}" for name, s in seconds.items() if name != "total")
        print(
            f"| {one.name} | {cost.wall:.2f} | {costs[0].wall:.2f} to {costs[-1].wall:.2f}"
            f" | {turns[0][runs // 2].wall / cost.wall:.2f} | {cost.cpu:.1f}"
            f" | {max(c.peak_gb for c in costs):.2f} | {cold.wall - cost.wall:.1f} | {stages} |"
        )


def agreement(old: Path, new: Path) -> float:
    """Return the share of cosines among the first words that are close. A lost word has none."""
    before, after = eigenlex.Embedding.load(old), eigenlex.Embedding.load(new)
    words = before.vocabulary.words[:AGREEMENT_WORDS]
    kept = [word for word in words if word in after]
    a, b = (model.vectors[[model.vocabulary.ids[w] for w in kept]] for model in (before, after))
    close = sum(
        np.count_nonzero(np.abs(a[k : k + 500] @ a.T - b[k : k + 500] @ b.T) <= AGREEMENT_GAP)
        for k in range(0, len(kept), 500)
    )
    return close / len(words) ** 2


def main() -> None:
    """Print a table for each corpus."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", required=True, help="a commit, or the folder of a checkout")
    texts = {"enwiki": lambda: raw_text("full"), "addresses": addresses}
    parser.add_argument("--corpora", nargs="+", choices=texts, default=list(texts))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    old, new = Contender("old", source_of(options.old)), Contender("new", ROOT / "src")
    for source in (old.source, new.source):  # An installed package has its bytecode.
        compileall.compile_dir(source, quiet=1)
    for name in options.corpora:
        print(f"\n{name}, against {options.old}\n")
        race([old, new], texts[name](), options.runs, options.threads)
        print(
            f"\n{agreement(old.model, new.model):.2%} of the cosines among the first"
            f" {AGREEMENT_WORDS:,} words are within {AGREEMENT_GAP} of the old ones."
        )


if __name__ == "__main__":
    main()

"""Time and score eigenlex and its peers, one after the other, on the same tokens and threads.

Our time is the whole `train` process, from raw text to a saved model. A peer's is its whole
process too, but it is handed finished tokens. Peers run for up to an hour, during which other
work can stretch their wall time, so a peer is charged only its CPU time over the threads: the least
wall time it could have had.
"""

import argparse
import hashlib
import json
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from corpora import raw_text, tokens
from measure import EIGENLEX, WORK, Cost, measure, median_run, sized
from peers import PEERS
from scores import all_scores, print_table

import eigenlex

PRESETS = sized(("default", "plain"), ("default",))


def train_command(size: str, preset: str, threads: int) -> list[object]:
    """Return the command that we time."""
    output = ["-o", WORK / f"{size}-{preset}", "--overwrite", "--json"]
    return [*EIGENLEX, "train", raw_text(size), *output, "--preset", preset, "--threads", threads]


def run_peer(
    name: str, text: Path, threads: int, *, reuse: bool
) -> tuple[Cost, eigenlex.Embedding]:
    """Train a peer, or with `reuse` take its last run on the same tokens and threads."""
    folder = WORK / f"{text.stem}-{name}"
    record = folder / "cost.json"
    with text.open("rb") as file:
        key = {"tokens": hashlib.file_digest(file, "sha256").hexdigest(), "threads": threads}
    if not (reuse and record.exists() and key.items() <= json.loads(record.read_text()).items()):
        script = Path(__file__).with_name("peers.py")
        cost = measure([sys.executable, script, name, text, folder, "--threads", threads])
        record.write_text(json.dumps({**key, "cost": asdict(cost)}))
    words = json.loads((folder / "words.json").read_text())
    vectors = eigenlex.Embedding(words, np.load(folder / "vectors.npy"))
    cost = Cost(**json.loads(record.read_text())["cost"])
    return replace(cost, wall=min(cost.wall, cost.cpu / threads)), vectors


def row(cost: Cost, model: eigenlex.Embedding) -> dict[str, float]:
    """Return one line of the table."""
    return {"seconds": cost.wall, "CPU s": cost.cpu, "peak GB": cost.peak_gb, **all_scores(model)}


def main() -> None:
    """Print the comparison, and keep it as JSON for `chart.py`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one eighth of the text")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=sized(PEERS, ["cbow"]))
    parser.add_argument("--reuse", action="store_true", help="do not train a peer a second time")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    size = "quick" if args.quick else "full"

    with tempfile.TemporaryDirectory() as empty:
        uncompiled = sized({"NUMBA_CACHE_DIR": empty}, {})
        cold = measure(train_command(size, "default", args.threads), uncompiled)
    measure(train_command(size, "default", args.threads))
    single = median_run(train_command(size, "default", 1))
    ours = {p: median_run(train_command(size, p, args.threads)) for p in PRESETS}
    text = tokens(size)
    peers = {name: run_peer(name, text, args.threads, reuse=args.reuse) for name in args.peers}

    rows = {f"eigenlex {p}": row(ours[p], eigenlex.load(WORK / f"{size}-{p}")) for p in ours}
    rows |= {name: row(*result) for name, result in peers.items()}
    (WORK / f"{size}-comparison.json").write_text(json.dumps(rows, indent=1))
    print_table(rows)
    warm = ours["default"]
    stages = json.loads(warm.output)["seconds"]
    print("\nBy stage:", ", ".join(f"{name} {seconds:.2f}" for name, seconds in stages.items()))
    print(f"Cold, with nothing compiled: {cold.wall:.1f} s")
    print(f"On one thread: {single.wall:.1f} s, {single.wall / warm.wall:.2f} times as long")
    for name, (cost, _) in peers.items():
        ratios = (f"{cost.wall / own.wall:.0f} times as long as {p}" for p, own in ours.items())
        print(f"{name} takes at least", ", ".join(ratios))


if __name__ == "__main__":
    main()

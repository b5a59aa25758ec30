"""Cost against tokens, vocabulary, dimension, memory and workers, for the manual.

    python benchmarks/scale.py [CASE ...] [--size quick] [--times 10]

With no case it runs them all. It fails if a run passes its budget or two results differ.
"""

import argparse
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from corpora import PARTS, raw_text
from measure import DATA, EIGENLEX, WORK, Cost, measure, sized

import eigenlex
from eigenlex.runtime.resources import parse_size

OUTPUT = WORK / "scale-output"
BUDGET = "2G"
RUNS = sized(3, 1)
BILLION_BUDGET, BILLION_COPIES = "4G", 25


def growing_text(size: str, times: int) -> Path:
    """Write the sample `times` over, respelling rare words so that new ones keep coming.

    Distinct words follow Heaps' law, with the exponent that the sample has between its first
    quarter and its whole. A word's chance of a new spelling is inverse to its count. The text is
    synthetic: its frequent words keep their neighbours, so it has fewer distinct pairs of words
    than as much real text.
    """
    path = WORK / f"{size}-growing-{times}.txt"
    if path.exists():
        return path
    corpus, rng = eigenlex.read(raw_text(size), min_count=1), np.random.default_rng(0)
    words, chances = np.array(corpus.vocabulary.words, object), 1 / corpus.vocabulary.counts
    exponent = np.log(len(words) / len(np.unique(corpus.ids[: len(corpus.ids) // 4]))) / np.log(4)
    documents = [part[1:] for part in np.split(corpus.ids, corpus.breaks) if len(part) > 1]
    with path.with_suffix(".partial").open("w", encoding="utf-8") as file:
        for copy in range(times):
            new = len(words) * ((copy + 1) ** exponent - copy**exponent) if copy else 0
            spelt = words.copy()
            spelt[rng.random(len(words)) < chances * new / chances.sum()] += f"q{copy}"
            file.writelines(" ".join(spelt[ids].tolist()) + "\n" for ids in documents)
    print(f"Heaps' exponent {exponent:.2f}, from {len(words):,} distinct words")
    return path.with_suffix(".partial").replace(path)


@contextmanager
def watching_disk() -> Iterator[list[int]]:
    """Sample the bytes in the run's work folder."""
    sizes, over = [0], threading.Event()

    def watch() -> None:
        while not over.wait(0.5):
            try:
                files = (f for work in WORK.glob(f".{OUTPUT.name}.*") for f in work.rglob("*"))
                sizes.append(sum(file.stat().st_size for file in files))
            except OSError:
                continue

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield sizes
    finally:
        over.set()


def run(label: str, verb: str, texts: Sequence[Path], *flags: object) -> tuple[Cost, Any]:
    """Print one run's cost; return it, and the checksums of what it wrote."""
    with watching_disk() as disk:
        cost = measure([*EIGENLEX, verb, *texts, "-o", OUTPUT, "--overwrite", "--json", *flags])
    facts, parts = json.loads(cost.output), json.loads((OUTPUT / "manifest.json").read_text())
    shutil.rmtree(OUTPUT)
    stages = ", ".join(f"{k} {v:.1f}" for k, v in facts["seconds"].items() if k != "total")
    print(
        f"{label:<26}{facts['tokens'] / 1e6:6.0f} M tokens{facts['words']:9,} words"
        f"{cost.wall:7.1f} s{cost.cpu:7.1f} CPU s{cost.peak_gb:6.2f} GB"
        f"{max(disk) / 1e9:5.1f} GB of disk  ({stages})",
        flush=True,
    )
    if "--memory" in flags:
        require(cost.peak_gb * 1e9 <= parse_size(flags[flags.index("--memory") + 1]), "over budget")
    return cost, parts["parts"]


def require(condition: bool, failure: str) -> None:
    """Stop the benchmark on a broken promise."""
    if not condition:
        raise SystemExit(f"FAILED: {failure}")


def tokens(size: str, times: int) -> None:
    """Train on the sample, on copies of it, and on as much text with a growing vocabulary."""
    text, flags = raw_text(size), ("--memory", BUDGET)
    base = sorted(run("once", "train", [text], *flags)[0].wall for _ in range(RUNS))[RUNS // 2]
    for label, texts in (("copies", [text] * times), ("growing", [growing_text(size, times)])):
        print(f"  {run(label, 'train', texts, *flags)[0].wall / base:.1f} times as long")


def billion(size: str, _times: int) -> None:
    """Train on the sample, and on a billion synthetic tokens with a growing vocabulary."""
    flags = ("--memory", BILLION_BUDGET)
    base = sorted(run("once", "train", [raw_text(size)], *flags)[0].wall for _ in range(RUNS))[
        RUNS // 2
    ]
    cost = run("synthetic, growing", "train", [growing_text(size, BILLION_COPIES)], *flags)[0]
    print(f"  {cost.wall / base:.1f} times as long")


def shape(size: str, _times: int) -> None:
    """Train in memory with other vocabularies and dimensions."""
    run("defaults", "train", [raw_text(size)])
    for flags in ("--max-words 30000", "--min-count 1", "--dim 100", "--dim 600"):
        run(flags, "train", [raw_text(size)], *flags.split())


def memory(size: str, _times: int) -> None:
    """Run with the least budget that is not refused, and compare with the default budget."""
    for verb in ("count", "train"):
        command = [*EIGENLEX, verb, raw_text(size), "-o", OUTPUT, "--overwrite", "--memory"]
        least = "1M"
        while needed := re.search(r"needs about (\S+) of memory", _errors([*command, least])):
            least = needed[1]
        tight = run(f"{verb} --memory {least}", verb, [raw_text(size)], "--memory", least)[1]
        require(tight == run(verb, verb, [raw_text(size)])[1], "the budget changed the result")


def _errors(command: Sequence[object]) -> str:
    return subprocess.run([*map(str, command)], capture_output=True, text=True, check=False).stderr


def on_cluster(count: int, verb: str, texts: Sequence[Path], *, kill: bool = False) -> Any:
    """Run on so many workers of one thread; with `kill`, kill one while it writes a shard."""
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    quiet = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": 50}
    before = set(os.environ)
    with LocalCluster(None, count, 1, **local, **quiet) as cluster, Client(cluster) as client:
        for name in set(os.environ) - before:  # Dask's settings for workers, not for the command.
            del os.environ[name]
        pids = set(client.run(os.getpid).values())
        if kill:
            threading.Thread(target=_kill_midway, args=(min(pids),), daemon=True).start()
        label = f"{verb}, workers: {count}" + ", one killed" * kill
        flags = ("--memory", BUDGET, "--scheduler", cluster.scheduler_address)
        idle = sum(client.run(time.process_time).values())
        result = run(label, verb, texts, *flags)
        if not kill:
            own, others = result[0].cpu, sum(client.run(time.process_time).values()) - idle
            print(f"  the workers took {others:.1f} CPU s, the command {own / (own + others):.1%}")
        require(kill == (pids != set(client.run(os.getpid).values())), "not the planned deaths")
        peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss).values()
    peak = max(peaks) * (1 if sys.platform == "darwin" else 1024)
    print(f"  the largest worker took {peak / 1e9:.2f} GB")
    require(peak <= parse_size(BUDGET), "a worker was over budget")
    return result


def _kill_midway(pid: int) -> None:
    while not any(WORK.glob(f".{OUTPUT.name}.*/counts-*/*/.*.partial")):
        time.sleep(0.2)
    time.sleep(1)
    os.kill(pid, signal.SIGKILL)


def workers(size: str, times: int) -> None:
    """Train on one worker and on two."""
    one, two = (on_cluster(count, "train", [growing_text(size, times)]) for count in (1, 2))
    print(f"  two workers are {one[0].wall / two[0].wall:.2f} times as fast")
    require(one[1] == two[1], "the number of workers changed the vectors")


def books(_size: str, times: int) -> None:
    """Train on a folder of copies of the books, 16 million tokens each, on two workers."""
    folder = WORK / f"books-{times}"
    if not folder.exists():
        with tarfile.open(DATA / "books" / "books.tar.xz") as archive:
            archive.extractall(folder / "0", filter="data")
        for copy in range(1, times):
            shutil.copytree(folder / "0", folder / str(copy), copy_function=os.link)
    on_cluster(2, "train", [folder])


def killed(size: str, times: int) -> None:
    """Count on one thread, and on two workers of which one is killed."""
    texts = [growing_text(size, times)]
    alone = run("count, one thread", "count", texts, "--threads", 1)[1]
    require(alone == on_cluster(2, "count", texts, kill=True)[1], "the cluster's counts differ")


CASES = {case.__name__: case for case in (tokens, billion, shape, memory, workers, books, killed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--size", choices=PARTS, default="full")
    parser.add_argument("--times", type=int, default=10)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    for name in arguments.cases or CASES:
        CASES[name](arguments.size, arguments.times)

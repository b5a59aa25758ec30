"""What the theory's verbs cost: `python benchmarks/theory.py [spectrum sample demo model text]`."""

import json
import sys
from collections.abc import Callable

import numpy as np
from corpora import raw_text
from measure import DATA, EIGENLEX, WORK, Cost, measure, median_run, sized

OUT = WORK / "theory"


def strengths(low: float, high: float, count: int) -> tuple[str, str]:
    """Return the flag for evenly spaced strengths."""
    return "--strengths", ",".join(f"{s:.4f}" for s in np.linspace(low, high, count))


def show(name: str, cost: Cost, note: str = "") -> None:
    """Print a line of the results."""
    print(f"{name:<26}{cost.wall:7.1f} s{cost.cpu:7.1f} CPU s{cost.peak_gb:6.2f} GB  {note}")


def spectrum() -> None:
    """Time the top 1,000 eigenvalues of M among 2^40."""
    flags = (*strengths(0.2, 0.8, 40), "--target", "ratio", "--top", 1000, "--json")
    show("spectrum, d = 40", median_run([*EIGENLEX, "spectrum", *flags]))


def sample() -> None:
    """Sample 20 million pairs at d = 8, train on them, and score the result."""
    text, model = OUT / "sample", OUT / "sample-model"
    flags = (
        *strengths(0.3, 0.5, 8),
        "--pairs",
        sized(20_000_000, 50_000),
        "-o",
        text,
        "--overwrite",
    )
    show("simulate, 20 M pairs", measure([*EIGENLEX, "simulate", *flags]))
    flags = ("--preset", "paper", "--dim", 8, "-o", model, "--overwrite")
    cost = measure([*EIGENLEX, "train", text / "corpus.txt", *flags])
    evaluate = (*EIGENLEX, "evaluate", model, text / "questions.txt", "--json", "--rule")
    scores = {rule: json.loads(measure([*evaluate, rule]).output) for rule in ("paper", "add")}
    notes = (f"{rule} {score['accuracy']:.1%}" for rule, score in scores.items())
    show("train on them", cost, ", ".join(notes))


def demo() -> None:
    """Time the demo, with the kernels compiled."""
    show("demo", median_run([*EIGENLEX, "demo", "-o", OUT / "demo", "--overwrite"]))


def model() -> None:
    """Time `reproduce` without a corpus."""
    _reproduce("model")


def text() -> None:
    """Time the whole of `reproduce`, on the Wikipedia sample."""
    questions = DATA / "analogy" / "questions-words.txt"
    cost = _reproduce("text", "--corpus", raw_text("full"), "--questions", questions)
    if (path := WORK / "full-skip-gram" / "cost.json").exists():
        peer = json.loads(path.read_text())
        least = peer["cost"]["cpu"] / peer["threads"]  # Its wall time, were it never to wait.
        print(f"That is {cost.wall / least:.0%} of the time of one skip-gram run.")


def _reproduce(name: str, *flags: object) -> Cost:
    cost = measure([*EIGENLEX, "reproduce", "-o", OUT / name, "--overwrite", "--json", *flags])
    (OUT / f"{name}.json").write_text(cost.output)
    verdicts = (f"{claim['id']} {claim['holds']}" for claim in json.loads(cost.output)["claims"])
    show(f"reproduce, {name}", cost, ", ".join(verdicts))
    return cost


if __name__ == "__main__":
    parts: dict[str, Callable[[], None]] = {
        part.__name__: part for part in (spectrum, sample, demo, model, text)
    }
    if unknown := set(sys.argv[1:]) - set(parts):
        raise SystemExit(f"No part is called {unknown.pop()}. The parts are {', '.join(parts)}.")
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()

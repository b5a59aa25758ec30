"""Error bars on real text, against texts that really are independent.

python benchmarks/stability.py [--corpora english german books] [--resampled 0 1] [--keep]

Each corpus is dealt into eight parts. One is resampled at a time, and the other seven are new text
of its size and kind. Deviations and coverage are for the words that all parts have.
"""

import argparse
import tarfile
import warnings
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from corpora import raw_text
from measure import DATA, WORK, sized
from scores import print_table, questions

import eigenlex
from eigenlex.analysis.word_sets.weat import Weat
from eigenlex.arrays import Array, unit_rows
from eigenlex.model.search.resamples import reach

PARTS, SAMPLE, TESTS = sized(8, 3), sized(300, 20), sized(60, 3)
BANDS = (0, 300, 1000, 3000, 10_000, 10**6)
"""Ranks of frequency, among the words that all parts have."""
TITLES = ("deviation", "coverage", "WEAT", "neighbours", "analogies")
Table = dict[str, dict[str, float]]


def part_models(name: str, resampled: list[int], *, keep: bool) -> Iterator[eigenlex.Embedding]:
    """Yield the default model of each part; with `keep`, those of an earlier run are reused."""
    if name == "books":
        if not (WORK / name).exists():
            with tarfile.open(DATA / "books" / "books.tar.xz") as archive:
                archive.extractall(WORK / name, filter="data")
        texts = sorted((WORK / name).rglob("*.txt"))
    else:
        texts = raw_text("full" if name == "english" else name).read_text("utf-8").split("\n")
    for k in range(PARTS):
        path = WORK / f"{name}-part-{k}"
        if not (keep and path.exists()):
            count = sized(25, 5) if k in resampled else None
            eigenlex.train(texts[k::PARTS], bootstrap=count).save(path, overwrite=True)
        yield eigenlex.load(path)


class Probes:
    """Words from each band of frequency, with pairs, axes and association tests made of them."""

    def __init__(self, models: list[eigenlex.Embedding]) -> None:
        rng = np.random.default_rng(0)
        shared = [w for w in models[0].vocabulary if all(w in m.vocabulary.ids for m in models)]
        uses = sum(m.vocabulary.counts[[m.vocabulary.ids[w] for w in shared]] for m in models)
        order = np.argsort(-uses, kind="stable")
        drawn = [rng.permutation(order[low:high])[:SAMPLE] for low, high in pairwise(BANDS)]
        self.words = [shared[i] for band in drawn for i in band]
        edges = np.cumsum([0, *map(len, drawn)])
        self.bands = [np.arange(*ends) for ends in pairwise(edges) if ends[1] - ends[0] > 8]
        near = sum(unit_rows(m[self.words]) @ unit_rows(m[self.words]).T for m in models)
        self.nearest = [band[np.argsort(-near[np.ix_(band, band)])] for band in self.bands]
        close = np.concatenate([ranks[:, :2] for ranks in self.nearest[:3]])
        self.axes = close[rng.integers(len(close), size=(30, 5))]
        sets = np.concatenate([ranks[:, :8] for ranks in self.nearest[:4]])
        tests = sets[rng.integers(len(sets), size=(100 * TESTS, 4))]
        self.tests = [test for test in tests if len(np.unique(test)) == test.size][:TESTS]

    def small(self, model: eigenlex.Embedding) -> tuple[Array, Array]:
        """Return the words' unit vectors as queries see them, and as `axis` does."""
        ids = [model.vocabulary.ids[word] for word in self.words]
        rows = model.vectors[ids]
        return unit_rows(rows), unit_rows(model._stretch.undo(rows) if model._stretch else rows)

    def statistics(self, model: eigenlex.Embedding) -> dict[tuple[str, int], Array]:
        """Return each kind of statistic in each band."""
        rows, measured = self.small(model)
        axes = unit_rows(
            unit_rows(np.diff(measured[self.axes], axis=2).reshape(-1, rows.shape[1]))
            .reshape(*self.axes.shape[:2], -1)
            .sum(axis=1)
        )
        found = {}
        for k, (band, nearest) in enumerate(zip(self.bands, self.nearest, strict=True)):
            others = np.column_stack([np.roll(band, step) for step in (1, 2, 3)])
            found["random pairs", k] = np.einsum("id,ijd->ij", rows[band], rows[others])
            found["close pairs", k] = np.einsum("id,ijd->ij", rows[band], rows[nearest[:, 1:4]])
            found["positions", k] = measured[band] @ axes.T
        return found

    def effects(self, model: eigenlex.Embedding) -> list[Weat]:
        """Return the result of `weat` for each test."""
        model, words = model.unstretched(), np.array(self.words, object)
        return [eigenlex.weat(model, *words[test].tolist()) for test in self.tests]


def held(values: Array, k: int, halves: Array) -> float:
    """Return how often part k's interval holds the others' mean, allowing for that mean's error."""
    others = np.delete(values, k, axis=0)
    errors = np.abs(values[k] - others.mean(axis=0)) / np.sqrt(1 + 1 / len(others))
    return 100 * float(np.mean(errors <= halves))


def spreads(models: list[eigenlex.Embedding], resampled: list[int]) -> tuple[Table, ...]:
    """Return the resamples' deviation in percent of that over new text, and the coverage."""
    probes, ratios, coverage = Probes(models), Table(), Table()
    parts = list(map(probes.statistics, models))
    again = {k: list(map(probes.statistics, models[k].resampled())) for k in resampled}
    for kind, band in parts[0]:
        values = np.array([part[kind, band] for part in parts])
        own = {k: np.std([one[kind, band] for one in again[k]], axis=0, ddof=1) for k in again}
        ratio = np.sqrt(np.mean(np.square([*own.values()])) / values.var(axis=0, ddof=1).mean())
        ratios.setdefault(kind, {})[f"from {BANDS[band]:,}"] = 100 * ratio
        covered = [held(values, k, reach(models[k].resamples) * own[k]) for k in own]
        coverage.setdefault(kind, {})[f"from {BANDS[band]:,}"] = np.mean(covered)
    tests = list(map(probes.effects, models))
    effects = np.array([[test.effect for test in part] for part in tests])
    halves = {k: [max(t.high - t.effect, t.effect - t.low) for t in tests[k]] for k in resampled}
    covered = np.mean([held(effects, k, np.array(halves[k])) for k in halves])
    return ratios, coverage, {"effect": {"coverage": covered}}


def neighbors(models: list[eigenlex.Embedding], resampled: list[int]) -> Table:
    """Set the stability of neighbours against their share in the top ten on new text."""
    words = [w for w in models[0].vocabulary if all(w in m.vocabulary.ids for m in models)]
    words, stays = words[:: -(-len(words) // SAMPLE)], []
    tens = [{w: dict(m.neighbors(w, intervals=False)) for w in words} for m in models]
    for k in resampled:
        for word in words:
            new = [ten[word] for ten in tens[:k] + tens[k + 1 :]]
            found = models[k].neighbors(word)
            stays += [(m.stability, np.mean([m.word in ten for ten in new])) for m in found]
    return by_fifths(stays)


def answers(models: list[eigenlex.Embedding], resampled: list[int]) -> Table:
    """Set the stability of answers to Google's analogies against their share of firsts."""
    asked = [(q.a, q.b, q.c) for family in questions("Google") for q in family.questions]
    asked, stays = [q for q in asked if all(w in m for w in q for m in models)], []
    for words in asked[:: -(-len(asked) // SAMPLE)]:
        firsts = [m.analogy(*words, top=1, intervals=False)[0].word for m in models]
        for k in resampled:
            new, found = firsts[:k] + firsts[k + 1 :], models[k].analogy(*words, top=3)
            stays += [(m.stability, new.count(m.word) / len(new)) for m in found]
    return by_fifths(stays)


def by_fifths(stays: list[tuple[float, float]]) -> Table:
    """Return, for each fifth of the range of `stability`, its mean and the share on new text."""
    said, seen = np.array(stays).T
    fifths = np.minimum(5 * said, 4).astype(int)
    return {
        name: {f"from {20 * k}%": 100 * values[fifths == k].mean() for k in np.unique(fifths)}
        for name, values in (("stability", said), ("on new text", seen))
    }


def main() -> None:
    """Print the tables for each corpus, in percent."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--corpora", nargs="+", default=sized(["english", "german", "books"], ["english"])
    )
    parser.add_argument("--resampled", nargs="+", type=int, default=sized([0, 1], [0]))
    parser.add_argument("--keep", action="store_true", help="reuse the models of an earlier run")
    args = parser.parse_args()
    warnings.simplefilter("ignore", eigenlex.EigenlexWarning)
    for name in args.corpora:
        models = list(part_models(name, args.resampled, keep=args.keep))
        tables = [*spreads(models, args.resampled), neighbors(models, args.resampled)]
        tables += [answers(models, args.resampled)] if name == "english" else []
        for title, table in zip(TITLES, tables, strict=False):
            print(f"\n{name}: {title}")
            print_table(table)


if __name__ == "__main__":
    main()

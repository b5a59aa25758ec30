"""How often the 95% intervals hold, over corpora sampled from known languages.

python benchmarks/intervals.py [--corpora 40] [--presets default plain paper]

An interval is for the mean cosine over corpora of one size. It is also set against the limit: the
cosine that the same settings give on text with (almost) no sampling noise.
"""

import argparse
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from measure import sized
from scores import print_table

import eigenlex
from eigenlex.arrays import Array, unit_rows
from eigenlex.model.search.resamples import reach
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.base import as_corpus

RESAMPLES = sized(25, 5)
FIRST_SEED = 100
PAIRS = AttributeModel([0.8, 0.7, 0.6, 0.5, 0.4, 0.3])
TOPICS = AttributeModel(np.linspace(0.7, 0.35, 8))


def exact_pairs() -> eigenlex.Corpus:
    """Return four million two-word documents, each pair as often as its probability says."""
    times = np.rint(PAIRS.counts(sized(2e6, 1e5)).to_scipy().toarray()).astype(int)
    cells = np.repeat(np.arange(times.size), times.ravel())
    return as_corpus(PAIRS.vocabulary.words, [np.column_stack(np.divmod(cells, PAIRS.size))])


def topical(documents: int, *, seed: int) -> eigenlex.Corpus:
    """Return documents of 20 to 180 words, each drawn around one hidden word.

    Words follow Zipf's law, and those of one document depend on each other, as in real text.
    """
    odds = TOPICS.counts().to_scipy().toarray()
    odds /= 10 + np.random.default_rng(0).permutation(TOPICS.size)
    edges = np.cumsum(odds / odds.sum(axis=1, keepdims=True), axis=1)[:, :-1]
    rng, words = np.random.default_rng(seed), np.array(TOPICS.vocabulary.words, object)
    lines = (
        " ".join(words[np.searchsorted(edges[topic], rng.random(rng.integers(20, 181)))])
        for topic in rng.integers(TOPICS.size, size=documents)
    )
    return eigenlex.read(lines, min_count=1)


@dataclass(frozen=True)
class Case:
    """A way to sample text, text without the noise, and the settings to train both with."""

    sample: Callable[..., eigenlex.Corpus]
    limit: Callable[[], eigenlex.Corpus]
    settings: dict[str, Any] = field(default_factory=dict)


_MANY_DOCUMENTS = cache(partial(topical, sized(100_000, 2000), seed=10**6))
CASES = {
    "20,000 pairs, dim 6": Case(partial(PAIRS.sample, 20_000), exact_pairs, {"dim": 6}),
    "100,000 pairs, dim 6": Case(partial(PAIRS.sample, 100_000), exact_pairs, {"dim": 6}),
    "100,000 pairs, every dimension": Case(partial(PAIRS.sample, 100_000), exact_pairs),
    "1,000 documents, dim 8": Case(partial(topical, 1000), _MANY_DOCUMENTS, {"dim": 8}),
    "1,000 documents, dim 32": Case(partial(topical, 1000), _MANY_DOCUMENTS, {"dim": 32}),
}


def cosines(model: eigenlex.Embedding, words: Sequence[str]) -> Array:
    """Return the cosine of every two words, once each."""
    unit = unit_rows(model[words])
    return (unit @ unit.T)[np.triu_indices(len(words), 1)]


def trials(case: Case, preset: str, seeds: range) -> list[tuple[Array, Array, Array]]:
    """Return, for each corpus, the cosines of the limit, its own, and half their intervals."""
    found, truth = [], None
    for seed in seeds:
        corpus = case.sample(seed=seed)
        model = eigenlex.train(
            corpus, preset=preset, bootstrap=RESAMPLES, seed=seed, **case.settings
        )
        if truth is None:  # With the automatic choices that were made for the small corpus.
            made = model.provenance
            settings = asdict(made.counting) | asdict(made.fitting)
            truth = eigenlex.train(case.limit(), preset=preset, **settings)
        words = sorted(model.vocabulary.words)
        again = np.array([cosines(resample, words) for resample in model.resampled()])
        half = reach(model.resamples) * again.std(axis=0, ddof=1)
        found.append((cosines(truth, words), cosines(model, words), half))
    return found


def summary(limits: Array, estimates: Array, halves: Array) -> dict[str, float]:
    """Return percentages over all corpora; `close` pairs are the closest tenth in the limit."""
    close = limits[0] >= np.quantile(limits[0], 0.9)
    # A corpus lies nearer to a mean that it is part of.
    errors = (estimates - estimates.mean(axis=0)) / np.sqrt(1 - 1 / max(len(estimates), 2))
    mean, limit = np.abs(errors) <= halves, np.abs(estimates - limits) <= halves
    figures = {
        "holds the mean": mean,
        "the mean, close": mean[:, close],
        "holds the limit": limit,
        "the limit, close": limit[:, close],
        "width": 2 * halves,
    }
    return {name: 100 * float(values.mean()) for name, values in figures.items()}


def main() -> None:
    """Print one row for each case and preset."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=40)
    parser.add_argument("--presets", nargs="+", default=["default", "plain", "paper"])
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments, rows = parser.parse_args(), {}
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.corpora)
    warnings.simplefilter("ignore", eigenlex.EigenlexWarning)
    for name, case in CASES.items():
        for preset in arguments.presets:
            with eigenlex.using(threads=1):
                each = zip(*trials(case, preset, seeds), strict=True)
            rows[f"{name}, `{preset}`"] = summary(*map(np.array, each))
    print_table(rows)


if __name__ == "__main__":
    main()

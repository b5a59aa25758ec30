"""The bootstrap on real text, against corpora that really are independent.

python benchmarks/stability.py [--preset plain]

The Wikipedia sample is split into eight parts. The first is resampled; the other seven show what
happens on new text of that size, and together what happens on seven times as much.
"""

import argparse
from dataclasses import asdict

import numpy as np
from corpora import raw_text
from measure import sized
from scores import print_table, questions

import eigenlex
from eigenlex.arrays import Array, unit_rows
from eigenlex.model.search.intervals import cosine_bounds

PARTS = sized(8, 3)
SETTINGS = {"dim": 100, "contexts": 3000, "max_words": 15_000}
Pairs = list[tuple[str, str]]


def cosines(model: eigenlex.Embedding, pairs: Pairs) -> Array:
    """Return the cosine of each pair."""
    first, second = (unit_rows(model[words]) for words in zip(*pairs, strict=True))
    return (first * second).sum(axis=1)


def spread_and_bias(
    model: eigenlex.Embedding, others: list[eigenlex.Embedding], pairs: Pairs
) -> dict[str, float]:
    """Set the resamples against the other parts, and against their union, which comes last."""
    pairs = [pair for pair in pairs if all(w in m for w in pair for m in (model, *others))]
    estimates = cosines(model, pairs)
    again = np.array([cosines(resample, pairs) for resample in model.resampled()])
    *fresh, more = (cosines(other, pairs) for other in others)
    low, high = cosine_bounds(estimates, again)
    figures = {
        "cosine": estimates.mean(),
        "deviation, resamples": np.sqrt(again.var(axis=0, ddof=1).mean()),
        "deviation, new text": np.sqrt(np.var(fresh, axis=0, ddof=1).mean()),
        "estimated bias": (again - estimates).mean(),
        "less the larger text's": (estimates - more).mean(),
        "holds the larger text's": ((low <= more) & (more <= high)).mean(),
    }
    return {"pairs": len(pairs)} | {name: 100 * float(value) for name, value in figures.items()}


def main() -> None:
    """Print both comparisons; cosines and shares are times 100."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="default")
    preset = parser.parse_args().preset
    lines = raw_text("full").read_text(encoding="utf-8").split("\n")
    model = eigenlex.train(lines[::PARTS], preset=preset, bootstrap=sized(25, 5), **SETTINGS)
    same = SETTINGS | asdict(model.provenance.counting) | asdict(model.provenance.fitting)
    texts = [lines[k::PARTS] for k in range(1, PARTS)]
    texts.append([line for text in texts for line in text])
    others = [eigenlex.train(text, preset=preset, **same) for text in texts]

    words = [w for w in model.vocabulary.words[:10_000:40] if all(w in m for m in others)]
    found = {word: model.neighbors(word) for word in words}
    rated = questions("MEN").pairs
    sets = {
        "MEN, all": [(a, b) for a, b, _ in rated],
        "MEN, rated 40 or more": [(a, b) for a, b, rating in rated if rating >= 40],
        "top ten, as found": [(word, match.word) for word in words for match in found[word]],
    }
    print_table({name: spread_and_bias(model, others, pairs) for name, pairs in sets.items()})

    tens = [{word: dict(other.neighbors(word)) for word in words} for other in others[:-1]]
    stays = np.array(
        [
            (match.stability, np.mean([match.word in ten[word] for ten in tens]))
            for word in words
            for match in found[word]
        ]
    )
    rows = {}
    for low, high in ((0, 0.5), (0.5, 0.9), (0.9, 1)):
        band = stays[(stays[:, 0] > low) & (stays[:, 0] <= high)]
        rows[f"stability {low:.0%} to {high:.0%}"] = {
            "neighbours": len(band),
            "in the top ten on new text": 100 * band[:, 1].mean(),
        }
    print()
    print_table(rows)


if __name__ == "__main__":
    main()

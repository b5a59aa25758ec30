"""Agreement of cosines with people's ratings of word pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.model.analogies import WordPairs
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import INTERVAL, Block, Tabular
from eigenlex.model.search.intervals import score_bounds
from eigenlex.model.search.resamples import resamples_for
from eigenlex.model.search.rules import case_variants


@dataclass(frozen=True)
class PairScore(Tabular):
    """The result of `evaluate` on word pairs.

    The correlations are over the pairs `answered`, and None where they are undefined. `low` and
    `high` bound the 95% interval of `spearman`, if there are resamples.
    """

    spearman: float | None
    pearson: float | None
    answered: int
    total: int
    candidates: int
    dim: int
    missing: tuple[str, ...]
    low: float | None = None
    high: float | None = None
    principal_axes: bool = False

    @property
    def protocol(self) -> str:
        """The protocol, in words."""
        axes = "principal axes" if self.principal_axes else "dimensions"
        return f"cosine, {self.candidates:,} words, {self.dim} {axes}"

    def _text(self) -> Iterator[Block]:
        for name, value in (("Spearman", self.spearman), ("Pearson", self.pearson)):
            yield f"{name:<9}" + ("undefined" if value is None else f"{value:.3f}")
        if self.low is not None:
            yield f"Spearman's {INTERVAL}: {self.low:.3f} to {self.high:.3f}."
        yield f"Answered {self.answered:,} of {self.total:,} pairs."


def score_pairs(
    embedding: Embedding,
    pairs: WordPairs,
    *,
    max_words: int | None = None,
    intervals: bool | None = False,
) -> PairScore:
    """Correlate cosines with ratings, over the pairs within the first `max_words` words."""
    limit = len(embedding.vectors[:max_words])
    resamples = resamples_for(embedding.resamples, intervals)
    words = dict.fromkeys(word for pair in pairs.pairs for word in pair[:2])
    found = case_variants(embedding.vocabulary, words, limit)
    known = [pair for pair in pairs.pairs if found[pair[0]] and found[pair[1]]]
    ids = np.array([found[word][0] for pair in known for word in pair[:2]], int)
    cosines, ratings = _cosines(embedding.vectors[ids]), np.array([pair[2] for pair in known])
    again = (resamples.vectors(k, ids) for k in range(len(resamples))) if resamples else []
    rank = spearman(cosines, ratings)
    low, high = score_bounds(rank, [spearman(_cosines(rows), ratings) for rows in again], -1.0)
    return PairScore(
        spearman=rank,
        pearson=pearson(cosines, ratings),
        answered=len(known),
        total=len(pairs.pairs),
        candidates=limit,
        dim=embedding.dim,
        missing=tuple(word for word in found if not found[word]),
        low=low,
        high=high,
    )


def _cosines(rows: Array) -> Array:
    """Return the cosine of each even row with the next."""
    unit = unit_rows(rows)
    cosines: Array = (unit[::2] * unit[1::2]).sum(axis=1)
    return cosines


def pearson(first: Array, second: Array) -> float | None:
    """Return Pearson's correlation, or None if either side is constant."""
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def spearman(first: Array, second: Array) -> float | None:
    """Return the correlation of ranks, with ties averaged."""
    from scipy.stats import rankdata

    return pearson(rankdata(first), rankdata(second))

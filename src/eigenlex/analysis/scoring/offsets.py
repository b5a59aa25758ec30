"""How parallel a relation's offsets are: OCS and PCS (Fournier, Dupoux and Dunbar, 2020).

Two classes of words give parallel offsets however they are paired, so a high OCS says little.
PCS asks whether the true pairing is more parallel than a shuffled one.
"""

import numpy as np

from eigenlex.analysis.scoring.answering import pose
from eigenlex.arrays import Array, unit_rows
from eigenlex.model.analogies import Family, by_pair
from eigenlex.model.embedding import Embedding

SHUFFLES = 50
MAX_SHUFFLED_PAIRS = 300
"""The PCS of a larger family is that of a seeded sample of this many pairs."""


def offset_scores(
    embedding: Embedding, family: Family, *, max_words: int | None = None
) -> tuple[float | None, float | None]:
    """Return a family's OCS and PCS, over its known pairs; None where one is undefined."""
    vectors = embedding.vectors[:max_words]
    posed = pose(by_pair(family).questions, embedding.vocabulary, len(vectors))
    pairs = np.unique(np.column_stack([posed.queries[:, 2], posed.answers[:, 0]]), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return concentration(unit_offsets(vectors[pairs])), _pairing(vectors, pairs)


def unit_offsets(pairs: Array) -> Array:
    """Return the direction from a to b, taken at unit length, for an array (n, 2, dim)."""
    return unit_rows(unit_rows(pairs[:, 1].astype(float)) - unit_rows(pairs[:, 0].astype(float)))


def concentration(offsets: Array) -> float | None:
    """Return the mean cosine between two different offsets (OCS); None for fewer than two."""
    count = len(offsets)
    if count < 2:
        return None
    return float(
        (np.square(offsets.sum(axis=0)).sum() - np.square(offsets).sum()) / (count**2 - count)
    )


def _pairing(vectors: Array, pairs: Array) -> float | None:
    """Return the mean ROC area of true against shuffled offsets; None if no shuffle exists."""
    from scipy.optimize import linear_sum_assignment

    rng = np.random.default_rng(0)
    pairs = rng.permutation(pairs)[:MAX_SHUFFLED_PAIRS]
    if len(pairs) < 3:
        return None
    sources, targets = pairs[:, :1], pairs[:, 1]
    # A source may get neither a target word of its own, nor itself.
    own = (sources == sources.T).astype(float) @ (targets[:, None] == targets) > 0
    forbidden = own | (sources == targets)
    true, areas = np.sort(_agreements(vectors[pairs])), []
    for _ in range(SHUFFLES):
        # The cheapest assignment under random costs is a random valid one, if there is any.
        _, order = linear_sum_assignment(rng.random(forbidden.shape) + len(pairs) * forbidden)
        if forbidden[np.arange(len(pairs)), order].any():
            return None
        shuffled = _agreements(vectors[np.column_stack([sources, targets[order]])])
        beaten = sum(np.searchsorted(true, shuffled, side).mean() for side in ("left", "right"))
        areas.append(1 - beaten / (2 * len(true)))
    return float(np.mean(areas))


def _agreements(pairs: Array) -> Array:
    """Return the cosine of every two offsets, rounded so that equal ones tie."""
    offsets = unit_offsets(pairs)
    cosines: Array = (offsets @ offsets.T)[np.triu_indices(len(offsets), 1)].round(6)
    return cosines

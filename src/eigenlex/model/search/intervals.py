"""95% intervals from an estimate and its values on resampled corpora.

Percentiles of 25 values are too coarse, and they lie on the wrong side when noise shrinks a
cosine: a resample is noisier than the corpus, just as the corpus is noisier than the language.
So the resamples give only a spread and a bias, and the interval is built around the estimate.
"""

from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.model.results import Tabular

LEVEL = 0.95
CORRECTION = 1 / (2**0.5 - 1)
"""The most that the estimate's own bias is taken to be, in units of the resamples' bias.

A resample has twice the corpus's noise variance. A bias that grows with the variance would make
this 1; dimensions that hold only noise give one that grows with its square root.
"""


@dataclass(frozen=True)
class Interval(Tabular):
    """An `estimate` with its 95% interval; `bias` is the resamples' mean less the estimate."""

    estimate: float
    low: float
    high: float
    bias: float


def margin(replicates: Array) -> Array:
    """Return Student's t times the standard deviation of each column (one row a resample)."""
    from scipy.special import stdtrit

    half: Array = stdtrit(len(replicates) - 1, (1 + LEVEL) / 2) * replicates.std(axis=0, ddof=1)
    return half


def bounds(estimates: Array, replicates: Array) -> tuple[Array, Array]:
    """Return the span from the resamples' mean to the corrected value, with a margin each side.

    The bias is first shrunk by what so few resamples would show by chance (James and Stein).
    """
    half, bias = margin(replicates), replicates.mean(axis=0) - estimates
    chance = replicates.var(axis=0, ddof=1) / len(replicates)
    bias = bias * (1 - chance / np.maximum(bias**2, chance + 1e-30))
    ends = np.array([bias, -CORRECTION * bias])
    return estimates + ends.min(axis=0) - half, estimates + ends.max(axis=0) + half


def cosine_bounds(estimates: Array, replicates: Array) -> tuple[Array, Array]:
    """Return `bounds`, cut off at ±1."""
    low, high = np.clip(bounds(estimates, replicates), -1, 1)
    return np.minimum(low, estimates), np.maximum(high, estimates)


def cosine_interval(estimate: float, replicates: Array) -> Interval:
    """Return the record of one cosine."""
    low, high = cosine_bounds(np.array(estimate), replicates)
    return Interval(estimate, float(low), float(high), float(replicates.mean()) - estimate)


def score_bounds(
    estimate: float | None, replicates: list[float | None], least: float = 0.0
) -> tuple[float, float] | tuple[None, None]:
    """Return how far a score of at most 1 would move on another corpus of the same size.

    No bias is allowed for: a benchmark score belongs to a corpus size, and rises with it.
    """
    values = np.array([value for value in replicates if value is not None])
    if estimate is None or len(values) < 2:
        return None, None
    half = float(margin(values))
    return max(estimate - half, least), min(estimate + half, 1.0)

"""The 95% interval of any statistic, and the stability of a rank, from a model's resamples.

An interval is for the value that texts of this size and kind give on average. A resample is the
main vectors with more noise, which shrinks its cosines, so only the resamples' spread is used.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.model.results import Tabular
from eigenlex.model.search.resamples import Resamples

LEVEL = 0.95
UNBOUNDED = (-np.inf, np.inf)
_APART, _RELIABLE, _DOUBT = 1.3, 0.615, 3.5


@dataclass(frozen=True)
class Interval(Tabular):
    """An `estimate` with its 95% interval; `bias` is the resamples' mean less the estimate."""

    estimate: float
    low: float
    high: float
    bias: float


@dataclass(frozen=True, eq=False)
class Spread:
    """The ends of some intervals, NaN where there is none, and the values in each resample."""

    low: Array
    high: Array
    values: Array

    @property
    def ends(self) -> list[tuple[Any, Any]]:
        """The two ends of each interval in turn, as floats or None."""
        pairs = zip(np.ravel(self.low).tolist(), np.ravel(self.high).tolist(), strict=True)
        return [(None, None) if np.isnan(pair[0]) else pair for pair in pairs]

    def of(self, estimate: float) -> Interval:
        """Return the record of a single number."""
        bias = float(np.nanmean(self.values)) - estimate
        return Interval(estimate, float(self.low), float(self.high), bias)


def reach(resamples: Resamples) -> float:
    """Return half the width of an interval, in deviations over the resamples: Student's t."""
    from scipy.special import stdtrit

    return float(stdtrit(resamples.degrees, (1 + LEVEL) / 2)) * resamples.error


def interval(
    estimate: Any,
    statistic: Callable[[Array], Any],
    resamples: Resamples | None,
    ids: Array | slice = slice(None),
    limits: tuple[float, float] = (-1.0, 1.0),
    *,
    summary: Callable[[Array], Any] | None = None,
) -> Spread:
    """Return the interval of a statistic, or of each of an array of them; none without resamples.

    Args:
        estimate: The statistic of the main vectors.
        statistic: Takes the vectors of `ids`, which are zero for a word that a resample lacks.
            It gives None or NaN where it is undefined, and such a resample is left out.
        resamples: The model's.
        ids: The words that the statistic needs.
        limits: The least and the most that it can be.
        summary: Makes one number of the array, and the interval is for that. It gets each
            resample's array moved back to the estimate, and so without the shrinking.
    """
    main = np.asarray(estimate, float)
    middle = np.asarray(summary(main), float) if summary else main
    if resamples is None:
        return Spread(middle * np.nan, middle * np.nan, np.empty((0, *middle.shape)))
    values = np.array([statistic(resamples.vectors(k, ids)) for k in range(len(resamples))], float)
    if summary:
        values = np.array(list(map(summary, main + _departures(values))), float)
    half = reach(resamples) * np.ma.filled(np.ma.masked_invalid(values).std(0, ddof=1), np.nan)
    low, high = np.clip([middle - half, middle + half], *limits)
    return Spread(np.minimum(low, middle), np.maximum(high, middle), values)


def _departures(values: Array) -> Array:
    """Return each resample's values less the mean of all that are not NaN."""
    known = ~np.isnan(values)
    departures: Array = values - np.where(known, values, 0).sum(0) / known.sum(0).clip(1)
    return departures


def stability(scores: Array, again: Array, kept: Array, resamples: Resamples, top: int) -> Array:
    """Return the chance that new text puts each candidate, along the last axis, in the `top`.

    `again` has the `scores` in each resample, NaN where that lacks a word. Our text and the new
    one are both noisy, so they differ by √2 standard errors, or a little fewer of our deviations.

    Two noisy words are often close only because a few documents hold both, and new text has such
    accidents of its own, which no resample shows. So the chance falls where the query's and the
    candidate's `Resamples.reliability` multiply to a low `kept`. Real text gave the constants.
    """
    known = ~np.isnan(again)
    new = np.where(known, scores + _APART * resamples.error * _departures(again), -np.inf)
    last = max(new.shape[-1] - top, 0)
    shares = (known & (new >= np.partition(new, last)[..., last, None])).mean(axis=0)
    chances: Array = shares * (kept / _RELIABLE).clip(0, 1) ** _DOUBT
    return chances

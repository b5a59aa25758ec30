"""The vectors that other texts like a model's own might give, and the 95% intervals from them.

They are kept as departures from its own vectors. A departure takes four bits a number, with one
step a word, so the rounding is always a small share of the noise that is being measured. One
departure serves two resamples, with opposite signs.

An interval is for the value that texts of this size and kind give on average. A resample is the
main vectors with more noise, which shrinks its cosines, so only the resamples' spread is used.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.model.results import Tabular
from eigenlex.model.search.stretch import Stretch

LEVELS = 7
_REFITTED_SPREAD = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Resamples:
    """Row i of resample k is `kept[k, i] * main[i] + steps[k, i] * (code - 7)`.

    Attributes:
        main: The vectors of the text itself, with every dimension.
        codes: Two dimensions in each byte; a memory map. Resample k has `codes[k % len(codes)]`.
        steps: The value of one level.
        kept: How much of the main vector stays; 0, as is the step, for a word that is absent.
        unit: What was drawn: `documents`, `blocks` of them, or `clusters by` a field.
        units: How many of those the text has.
        degrees: The degrees of freedom of a deviation over the resamples.
        dim: How many dimensions are kept; None for all.
        rotations: What turned each onto `main`, if it was fitted afresh, as in formats 1 and 2.
        undone: The stretch of `main`, if the vectors are to be given without it.
    """

    main: Array
    codes: Array
    steps: Array
    kept: Array
    seed: int
    unit: str
    units: int
    degrees: int
    dim: int | None = None
    rotations: Array | None = None
    undone: Stretch | None = None

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        return f"Resamples({len(self)} of {self.units:,} {self.unit}, seed {self.seed})"

    @property
    def facts(self) -> dict[str, Any]:
        """How the resamples were drawn, ready for JSON."""
        return {"resamples": len(self), "seed": self.seed, "unit": self.unit, "units": self.units}

    @property
    def error(self) -> float:
        """The standard error, in deviations over the resamples. Refitted ones show too little."""
        return 1.0 if self.rotations is None else 1 / _REFITTED_SPREAD

    def reliability(self, ids: Array) -> Array:
        """Return how much of each word's main vector the resamples keep, on average."""
        return np.asarray(self.kept[:, ids].mean(axis=0))

    def truncate(self, dim: int) -> "Resamples":
        """Keep each resample's own first `dim` dimensions."""
        return replace(self, dim=None if dim == self.main.shape[1] else dim)

    def vectors(self, k: int, ids: Array | slice = slice(None)) -> Array:
        """Return the vectors of some words in resample `k`; zero for a word that it lacks."""
        codes = self.codes[k % len(self.codes), ids]
        half, dim = codes.shape[1], self.main.shape[1]
        levels = np.hstack([codes >> 4, codes[:, : dim - half] & 15]).view(np.int8) - LEVELS
        rows: Array = levels * self.steps[k, ids, None]
        rows += self.kept[k, ids, None] * self.main[ids]
        if self.undone is not None:
            rows = self.undone.undo(rows)
        if self.dim is not None and self.rotations is not None:
            rows = rows @ self.rotations[k].T
        return rows[:, : self.dim]

    def without(self, stretch: Stretch) -> "Resamples":
        """Return the resamples with the main vectors' stretch undone."""
        return replace(self, undone=replace(stretch, positions=None))

    def stretch_in(self, k: int, ids: Array | slice, stretch: Stretch) -> Stretch:
        """Return the main vectors' stretch as it applies to `vectors(k, ids)`."""
        if self.dim is None:
            return replace(stretch, positions=None)
        axes = stretch.directions
        positions = replace(self, dim=None).vectors(k, ids) @ axes.T
        turned = axes if self.rotations is None else axes @ self.rotations[k].T
        return Stretch(turned, stretch.weight, positions)


def resamples_for(resamples: Resamples | None, intervals: bool | None) -> Resamples | None:
    """Return those of a model's resamples that serve under the option `intervals`."""
    if intervals and resamples is None:
        raise EigenlexError(
            "These vectors have no resamples, so they cannot give intervals. Train on the"
            " text with `eigenlex train CORPUS -o MODEL --bootstrap 25` (bootstrap=25)."
        )
    return resamples if intervals is None or intervals else None


LEVEL = 0.95
_NEIGHBORS, _ANSWERS, _DOUBT = (1.3, 0.615), (0.85, 0.565), 3.5
"""For `stability`: how many deviations new text lies off, and the least `kept` without doubt."""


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
    return np.asarray(values - np.where(known, values, 0).sum(0) / known.sum(0).clip(1))


def stability(scores: Array, again: Array, kept: Array, resamples: Resamples, top: int) -> Array:
    """Return the chance that new text puts each candidate, along the last axis, in the `top`.

    `again` has the `scores` in each resample, NaN where that lacks a word. Our text and the new
    one are both noisy, so they differ by √2 standard errors, or fewer of our deviations.

    Two noisy words are often close only because a few documents hold both, and new text has such
    accidents of its own, which no resample shows. So the chance falls where the query's and the
    candidate's `Resamples.reliability` multiply to a low `kept`. Real text gave the constants.
    """
    known, (apart, reliable) = ~np.isnan(again), _ANSWERS if top == 1 else _NEIGHBORS
    new = np.where(known, scores + apart * resamples.error * _departures(again), -np.inf)
    last = max(new.shape[-1] - top, 0)
    shares = (known & (new >= np.partition(new, last)[..., last, None])).mean(axis=0)
    return np.asarray(shares * (kept / reliable).clip(0, 1) ** _DOUBT)

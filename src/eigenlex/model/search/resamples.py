"""The vectors that other texts like a model's own might give, kept as departures from its own.

A departure takes four bits a number, with one step a word, so the rounding is always a small share
of the noise that is being measured. One departure serves two resamples, with opposite signs.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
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
        seed: The seed of the draws.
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


def require_resamples(resamples: Resamples | None) -> Resamples:
    """Return a model's resamples, or say how to get them."""
    if resamples is None:
        raise EigenlexError(
            "These vectors have no resamples, so they cannot give intervals. Train on the"
            " text with `eigenlex train CORPUS -o MODEL --bootstrap 25` (bootstrap=25)."
        )
    return resamples


def resamples_for(resamples: Resamples | None, intervals: bool | None) -> Resamples | None:
    """Return those of a model's resamples that serve under the option `intervals`."""
    if intervals is None:
        return resamples
    return require_resamples(resamples) if intervals else None

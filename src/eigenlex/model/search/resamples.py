"""The vectors of resampled corpora, kept small as departures from the main vectors.

Each resample is rotated onto the main vectors, which changes no cosine or distance. What is left
is its noise, stored in four bits a number with one step a word, so the rounding is always a small
share of the noise that is being measured.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError
from eigenlex.model.search.stretch import Stretch
from eigenlex.runtime.threads import blas_threads, inner, slices, thread_map

_LEVELS = 7
_ANCHOR_WORDS = 10_000
_BLOCK_WORDS = 2048


class Packed(NamedTuple):
    """One resample: `vectors @ rotation` is `main + steps * codes`, row by row.

    Attributes:
        codes: Two dimensions in each byte, of shape (words, ceil(dim / 2)).
        steps: The value of one level, for each word; -1 where the vector is zero.
        rotation: Orthogonal, of shape (dim, dim).
    """

    codes: Array
    steps: Array
    rotation: Array


def pack(vectors: Array, main: Array, stretch: Stretch | None = None) -> Packed:
    """Rotate a resample's vectors onto the main ones (Procrustes), and round the difference.

    If the main vectors carry a `stretch`, the resample gets the same one after its rotation.
    """
    goal = stretch.undo(main[:_ANCHOR_WORDS]) if stretch else main
    anchors = (unit_rows(rows[:_ANCHOR_WORDS]) for rows in (vectors, goal))
    with blas_threads(1):
        left, _, right = np.linalg.svd(inner(*anchors))
        rotation = (left @ right).astype(np.float32)
    words, dim = main.shape
    half = -(-dim // 2)
    codes, steps = np.empty((words, half), np.uint8), np.empty(words, np.float32)

    def pack_block(rows: slice) -> None:
        turned = vectors[rows] @ rotation
        gaps = (stretch.apply(turned) if stretch else turned) - main[rows]
        step = np.abs(gaps).max(axis=1, keepdims=True) / _LEVELS
        levels = np.zeros((len(gaps), 2 * half), np.uint8)
        levels[:, :dim] = np.rint(gaps / np.where(step > 0, step, 1)) + _LEVELS
        codes[rows] = levels[:, :half] << 4 | levels[:, half:]
        steps[rows] = np.where(vectors[rows].any(axis=1), step[:, 0], -1)

    thread_map(pack_block, slices(words, _BLOCK_WORDS))
    return Packed(codes, steps, rotation)


@dataclass(frozen=True, eq=False, repr=False)
class Resamples:
    """The vectors that the same recipe gave on each resampled corpus.

    Attributes:
        main: The vectors of the corpus itself, with every dimension.
        codes: The `Packed` codes of all resamples, stacked; a memory map.
        steps: Their steps.
        rotations: Their rotations.
        seed: The seed of the draws.
        unit: What was drawn: `documents`, `blocks` of them, or `clusters by` a field.
        units: How many of those the corpus has.
        dim: How many dimensions are kept; None for all.
        undone: The stretch of `main`, if the vectors are to be given without it.
    """

    main: Array
    codes: Array
    steps: Array
    rotations: Array
    seed: int
    unit: str
    units: int
    dim: int | None = None
    undone: Stretch | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"Resamples({len(self)} of {self.units:,} {self.unit}, seed {self.seed})"

    @property
    def facts(self) -> dict[str, Any]:
        """How the resamples were drawn, ready for JSON."""
        return {"resamples": len(self), "seed": self.seed, "unit": self.unit, "units": self.units}

    def truncate(self, dim: int) -> "Resamples":
        """Keep each resample's own first `dim` dimensions."""
        return replace(self, dim=None if dim == self.main.shape[1] else dim)

    def vectors(self, k: int, ids: Array | slice = slice(None)) -> Array:
        """Return the vectors of some words in resample `k`; zero for a word that it lacks."""
        codes, steps = self.codes[k, ids], self.steps[k, ids]
        half, dim = codes.shape[1], self.main.shape[1]
        rows: Array = np.empty((len(codes), dim), np.float32)
        rows[:, :half], rows[:, half:] = codes >> 4, codes[:, : dim - half] & 15
        rows -= _LEVELS
        rows *= steps[:, None]
        rows += self.main[ids]
        rows[steps < 0] = 0
        if self.undone is not None:
            rows = self.undone.undo(rows)
        if self.dim is not None:
            rows = rows @ self.rotations[k, : self.dim].T
        return rows

    def without(self, stretch: Stretch) -> "Resamples":
        """Return the resamples with the main vectors' stretch undone."""
        return replace(self, undone=replace(stretch, positions=None))

    def stretch_in(self, k: int, ids: Array | slice, stretch: Stretch) -> Stretch:
        """Return the main vectors' stretch as it applies to `vectors(k, ids)`."""
        if self.dim is None:
            return replace(stretch, positions=None)
        positions = replace(self, dim=None).vectors(k, ids) @ stretch.directions.T
        return Stretch(stretch.directions @ self.rotations[k].T, stretch.weight, positions)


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

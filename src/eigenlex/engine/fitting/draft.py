"""Vectors on their way to being a model, and the two steps that only scale their directions.

Noise in a symmetric matrix gives as many negative eigenvalues as positive ones, and as large. So
where the low end of the spectrum is noise, it shows how high noise reaches at the other end, and
`shrink` takes those dimensions down.

In the paper's model an analogy is solved by the attributes, and spoilt by all else. So `stretch`
gives more weight to the directions of the largest families of pairs in the vectors themselves.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.fitting.solve import Spectra
from eigenlex.engine.offsets.modes import leading_directions
from eigenlex.engine.targets.transforms import Transform
from eigenlex.model.search.stretch import Stretch
from eigenlex.runtime.threads import blas_threads, stage
from eigenlex.text.vocabulary import Vocabulary

Step = Callable[[Array, Array], Array]
"""A step as it was taken, for other rows of the words with the given ids. It may use them up."""
LEAST = 0.1
"""What is left of a dimension of noise."""
MARGIN = 1.2
"""An eigenvalue is signal if it is this many times the edge of the noise."""
_EDGE, _INNER = 2, 16
"""Two ranks from the low end. The very lowest are no noise: one is the constant's."""
_CROWDED = 1.12
FAMILIES = 16
_DISTINCT = 0.2
"""What is left of a direction beside the others is only their error if it is shorter than this."""


@dataclass(frozen=True, eq=False)
class Projection:
    """How a row of counts becomes part of a vector: as `TransformedRows`, then t·basis + offset.

    `words` has the id of each column's word.
    """

    transform: Transform
    damping: Array
    column_scales: Array
    words: Array
    basis: Array
    offset: Array | float


@dataclass(frozen=True, eq=False)
class Draft:
    """What one step of the fit hands to the next: a float32 row of `vectors` for each word.

    A step uses up its draft: the vectors can fill most of the memory budget, so the draft that it
    returns has them in the same memory.

    Attributes:
        near: The columns that are near ones, once they have been mixed with the wide ones.
        steps: Those since the words were placed, for error bars to take again.
    """

    vocabulary: Vocabulary
    vectors: Array
    near: tuple[int, ...] = ()
    stretch: Stretch | None = None
    steps: tuple[Step, ...] = ()


def shrink(draft: Draft, spectra: Spectra) -> tuple[Draft, int]:
    """Scale each wide column by √(1 - (e/λ)²), where e is the first eigenvalue of noise.

    That is about the cosine between an eigenvector and the one that endless text would give.
    Also return how many columns were taken as signal, found unless it was set; 0 for all.
    """
    wide, signal = spectra.wide, spectra.fitting.signal_dim
    values = wide.eigenvalues[: spectra.wide_dim]
    if signal is None:
        signal = signal_dim(values, wide._lowest, wide.target.size)
    if not 0 < signal < len(values) or values[signal] <= 0:
        return draft, 0
    shares = 1 - (values[signal] / np.maximum(values, values[signal])) ** 2
    step = partial(_scaled, np.sqrt(shares).clip(LEAST).astype(np.float32))
    return replace(draft, vectors=step(draft.vectors), steps=(*draft.steps, step)), signal


def _scaled(scales: Array, rows: Array, _ids: Array | None = None) -> Array:
    rows[:, : len(scales)] *= scales
    return rows


def signal_dim(values: Array, lowest: Array | None, size: int) -> int:
    """Return how many of the falling `values` stand above the noise; 0 if that cannot be told.

    The `lowest` eigenvalues are noise if they crowd to an edge, as those of a random matrix of that
    `size` do (Wigner's semicircle). In text they trail off instead, because grammar keeps some
    words apart. There the small dimensions still help, and nothing is shrunk.
    """
    if lowest is None or len(lowest) <= _INNER or lowest[_INNER] >= 0:
        return 0
    ranks = np.array([_EDGE, _INNER])
    edge, inner = -lowest[ranks] / (1 - (1.5 * np.pi * (ranks + 0.5) / size) ** (2 / 3) / 2)
    return int((values > MARGIN * edge).sum()) if edge < _CROWDED * inner else 0


def stretch(draft: Draft, weight: float) -> Draft:
    """Return the draft stretched, unless its vectors show no family."""
    if not weight:
        return draft
    with stage("stretch"):
        directions = leading_directions(draft.vectors, FAMILIES)
        if len(directions) == 0:
            return draft
        made = Stretch(orthonormal(directions), float(weight))
        step = partial(_stretched, made)
        return replace(draft, vectors=step(draft.vectors), stretch=made, steps=(*draft.steps, step))


def _stretched(made: Stretch, rows: Array, _ids: Array | None = None) -> Array:
    return made.apply(rows, rows)


def orthonormal(directions: Array) -> Array:
    """Return orthonormal rows that span some unit rows."""
    with blas_threads(1):
        _, sizes, axes = np.linalg.svd(directions.astype(float), full_matrices=False)
    return np.asarray(axes[sizes > _DISTINCT], np.float32)

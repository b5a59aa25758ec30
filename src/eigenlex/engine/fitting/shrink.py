"""Shrink the dimensions that are only noise.

Noise in a symmetric matrix gives as many negative eigenvalues as positive ones, and as large. So
where the low end of the spectrum is noise, it shows how high noise reaches at the other end.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.fitting.draft import Draft
from eigenlex.engine.fitting.solve import Solution

LEAST = 0.1
"""What is left of a dimension of noise."""
MARGIN = 1.2
"""An eigenvalue is signal if it is this many times the edge of the noise."""
_EDGE, _INNER = 2, 16
"""Two ranks from the low end. The very lowest are no noise: one is the constant's."""
_CROWDED = 1.12


def shrink(draft: Draft, solution: Solution, signal: int | None) -> tuple[Draft, int]:
    """Scale each wide column by √(1 - (e/λ)²), where e is the first eigenvalue of noise.

    That is about the cosine between an eigenvector and the one that endless text would give.
    Also return how many columns were taken as `signal`, which for None is found; 0 for all.
    """
    values = np.array(solution.eigenvalues)
    if signal is None:
        signal = signal_dim(values, solution.lowest, solution.size)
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

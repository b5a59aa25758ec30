"""The weight of a pair at each distance, in fixed point."""

import numpy as np

from eigenlex.arrays import Array

HARMONIC_UNIT = 55_440
"""Divisible by 1 to 12, so the heaviest weights are exact; 1/1000 is still within 1%."""
NEAR_OFFSETS = (-2, -1, 1, 2)
"""The places beside a word that are counted apart, in the order of their groups of columns."""


def window_weights(window: int, weighting: str) -> Array:
    """Return the whole-number weights at distances 1 to `window`; the first is the unit."""
    distances = np.arange(1, window + 1)
    weights = {
        "harmonic": np.rint(HARMONIC_UNIT / distances),
        "linear": window + 1 - distances,
        "flat": np.ones(window),
    }
    return np.asarray(weights[weighting], np.uint64)

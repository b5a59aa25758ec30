"""The array type of every signature, and divisions that leave a zero as it is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def row_norms(vectors: Array) -> Array:
    """Return each row's length, with 1 for a row of zeros so that it can divide."""
    norms: Array = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    norms[norms == 0] = 1
    return norms


def unit_rows(vectors: Array) -> Array:
    """Return the rows scaled to length one; a row of zeros stays as it is."""
    return vectors / row_norms(vectors)[:, None]


def reciprocal(values: Array) -> Array:
    """Return 1/x, and 0 for 0: a rare word may have no context at all."""
    return np.divide(1, values, out=np.zeros(values.shape), where=values != 0)

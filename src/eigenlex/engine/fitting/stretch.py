"""Stretch the vectors along the directions in which words come in pairs.

In the paper's model an analogy is solved by the attributes, and spoilt by all else. So the
directions of the largest families of pairs, found in the vectors themselves, get more weight.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.fitting.draft import Draft
from eigenlex.engine.offsets.modes import leading_directions
from eigenlex.model.search.stretch import Stretch
from eigenlex.runtime.progress import stage
from eigenlex.runtime.threads import blas_threads

FAMILIES = 16
_DISTINCT = 0.2
"""What is left of a direction beside the others is only their error if it is shorter than this."""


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

"""The space that is searched, and each word's nearest neighbours in it."""

import math

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.runtime.threads import gram_axes, matmul, slices, stream, thread_map

MAX_AXES = 512
"""Longer vectors are searched along this many of their principal axes."""
_ROUNDED_FROM = 8000
"""Among more words than this, a compiled search repays the time that it takes to load."""
_BLOCK_WORDS = 256
_BLOCK_PAIRS = 512


def centred(vectors: Array) -> Array:
    """Return unit rows, less their mean, as unit rows."""
    points = unit_rows(np.asarray(vectors, np.float32))
    return unit_rows(points - points.mean(axis=0))


def principal_axes(points: Array) -> tuple[Array, Array]:
    """Return the variances of centred rows along their principal axes, falling, and the axes."""
    squares, axes = gram_axes(points)
    return (squares / len(points)).clip(1e-9), axes


def levelling(variances: Array, axes: Array) -> Array:
    """Return the view that shrinks the largest principal axes, which would hide the rest.

    The ridge is the variance of a typical axis, weighted by variance, so that axes with only a
    little noise are not blown up as they are by whitening.
    """
    return np.asarray(axes / np.sqrt(variances + (variances**2).sum()))[:, :MAX_AXES]


def viewed(points: Array, view: Array) -> Array:
    """Return rows times a matrix, as unit rows."""
    return unit_rows(matmul(points, view.astype(np.float32)))


def offsets(points: Array, pairs: Array) -> Array:
    """Return the unit vector from the first word of each pair to the second."""
    return unit_rows(points[pairs[:, 1]] - points[pairs[:, 0]])


def pair_cosines(points: Array, pairs: Array) -> Array:
    """Return the cosine of the two unit rows of each pair."""

    def products(rows: slice) -> Array:
        return np.asarray(np.vecdot(points[pairs[rows, 0]], points[pairs[rows, 1]]))

    blocks = stream(products, slices(len(pairs), _BLOCK_PAIRS))
    return np.concatenate([np.zeros(0, points.dtype), *blocks])


def distances(cosines: Array) -> Array:
    """Return the distance between unit rows of each cosine; twins stay a little apart."""
    return np.asarray(np.sqrt(np.maximum(2 - 2 * cosines, 1e-4)))


def step_cosines(points: Array, pairs: Array, directions: Array) -> Array:
    """Return `offsets(points, pairs) @ directions.T`, without holding the offsets."""
    places = matmul(points, directions.T)
    steps: Array = places[pairs[:, 1]] - places[pairs[:, 0]]
    steps /= distances(pair_cosines(points, pairs))[:, None]
    return steps


def nearest(points: Array, depth: int) -> Array:
    """Return the ids of each unit row's `depth` nearest, nearest first, comparing all pairs."""
    if len(points) > _ROUNDED_FROM:
        from eigenlex.engine.offsets.rounded import rounded_nearest  # It loads Numba.

        return rounded_nearest(points, depth)

    def search(rows: slice) -> Array:
        cosines = points[rows] @ points.T
        np.fill_diagonal(cosines[:, rows], -np.inf)
        return largest(cosines, min(depth, len(points) - 1))[0]

    return np.vstack(thread_map(search, slices(len(points), _BLOCK_WORDS)))


def neighbor_pairs(neighbors: Array, *, mutual: bool = False) -> Array:
    """Return the pairs (low id, high id) in which one word lists the other, or each does."""
    pairs = np.stack(np.broadcast_arrays(np.arange(len(neighbors))[:, None], neighbors), axis=2)
    return distinct_pairs(pairs.reshape(-1, 2), 1 + mutual)


def distinct_pairs(pairs: Array, least: int = 1) -> Array:
    """Return as (low id, high id) each pair that comes at `least` so often, either way round."""
    size = pairs.max(initial=0) + 1
    codes, times = np.unique(np.minimum(*pairs.T) * size + np.maximum(*pairs.T), return_counts=True)
    return np.stack(np.divmod(codes[times >= least], size), axis=1)


def largest(scores: Array, count: int) -> tuple[Array, Array]:
    """Return the places and the values of the `count` largest in each row, largest first.

    A long row is dealt into groups, and only the `count` groups with the largest maxima can hold
    any of them. That spares partitioning the whole row.
    """
    rows, length = scores.shape
    places = np.broadcast_to(np.arange(length), scores.shape)
    if (size := math.isqrt(length // count)) > 2:
        groups = length // size
        maxima = scores[:, : size * groups].reshape(rows, size, groups).max(axis=1)
        best = np.argpartition(maxima, -count)[:, -count:]
        members = best[:, None] + groups * np.arange(size)[:, None]
        places = np.hstack([members.reshape(rows, -1), places[:, size * groups :]])
        scores = np.take_along_axis(scores, places, 1)
    best = np.argpartition(scores, -count)[:, -count:]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)
    return np.take_along_axis(places, best, 1), np.take_along_axis(scores, best, 1)

"""The hypercube: which families compose, and which value each word has in each of them."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.offsets.neighbors import principal_axes
from eigenlex.runtime.threads import matmul

MIN_CLOSED = 3
"""It takes this many squares, or this many words with all their forms."""
_CLOSED_SHARE = 0.25
"""Two families compose if a square closes on this share of the words that have both partners."""
_LEFT_OVER = 0.3
"""A sum of offsets is taken for another if it leaves this share of its squared length."""
_RIDGE = 1e-3
"""Whitening adds this share of the mean variance to each axis, so that empty ones stay empty."""
_APART, _MOST_WORDS, _STEPS = 1, 10, 30
"""A side is given other words if it lies this many deviations out, and at most so many for each."""
Shortlist = tuple[Array, float]
"""Pairs of word ids, and the estimated share of them that are false."""


class Closed(NamedTuple):
    """Some families by their places, how often they close, and the word ids of the best case."""

    families: tuple[int, ...]
    times: int
    words: tuple[int, ...]


def partner_table(families: Sequence[Array], words: int) -> Array:
    """Return each word's partner (columns) in each family (rows), or -1; so has the word -1."""
    table = np.full((len(families), words + 1), -1, np.int32)
    for row, pairs in zip(table, families, strict=True):
        row[pairs] = pairs[:, ::-1]
    return table


def squares(families: Sequence[Array], words: int) -> list[Closed]:
    """Return each two families that lead to the same fourth word in either order."""
    table, found = partner_table(families, words), []
    for (j, one), (k, other) in combinations(enumerate(table), 2):
        starts = np.intersect1d(families[j][:, 0], families[k][:, 0], assume_unique=True)
        corners = np.stack([starts, one[starts], other[starts], other[one[starts]]], axis=1)
        closed = corners[(corners[:, 3] >= 0) & (corners[:, 3] == one[other[starts]])]
        if len(closed) >= max(MIN_CLOSED, _CLOSED_SHARE * len(starts)):
            best = closed[closed.max(axis=1).argmin()]
            found.append(Closed((j, k), len(closed), tuple(best.tolist())))
    return sorted(found, key=lambda square: -square.times)


def diagonals(points: Array, families: Sequence[Array]) -> set[int]:
    """Return the places of the families that only cross squares, as `son` to `daughters` does.

    Their offset is the sum of those of larger families that all compose with each other.
    """
    means = np.array([np.diff(points[pairs], axis=1).mean(axis=(0, 1)) for pairs in families])
    sizes, composes = np.array(list(map(len, families))), np.zeros((len(means),) * 2, bool)
    for (j, k), _, _ in squares(families, len(points)):
        composes[j, k] = composes[k, j] = True
    found: set[int] = set()
    for k in np.argsort(-sizes, kind="stable").tolist():
        rest, sides, usable = means[k], 0, sizes > sizes[k]
        usable[list(found)] = False
        while (gains := usable * (2 * np.abs(means @ rest) - (means**2).sum(axis=1))).max() > 0:
            side = gains.argmax()
            rest = rest - np.sign(means[side] @ rest) * means[side]
            sides, usable = sides + 1, usable & composes[side]
        if sides > 1 and rest @ rest < _LEFT_OVER * means[k] @ means[k]:
            found.add(k)
    return found


def third_sides(families: Sequence[Array], words: int) -> list[Array]:
    """Return for each family the pairs that two others join, as `low id * words + high id`."""
    table, found = partner_table(families, words), []
    for j, pairs in enumerate(families):
        starts, middles = pairs.ravel(), pairs[:, ::-1].ravel()
        others, places = np.nonzero(table[:, middles] > starts)
        codes = starts[places] * words + table[others, middles[places]]
        found.append(np.stack([codes, np.full(len(codes), j), others]))
    codes, *sides = np.hstack(found)
    return [codes[(sides[0] != k) & (sides[1] != k)] for k in range(len(families))]


def paradigms(families: Sequence[Array]) -> list[Closed]:
    """Return the sets of families that join three or more words, each with every other."""
    links: dict[int, dict[int, int]] = {}
    for k, pairs in enumerate(families):
        for first, second in pairs.tolist():
            links.setdefault(first, {})[second] = links.setdefault(second, {})[first] = k
    cases: dict[tuple[int, ...], set[tuple[int, ...]]] = {}
    for word, partners in links.items():
        forms = [word]
        for partner in partners:
            if all(partner in links[form] for form in forms):
                forms.append(partner)
        if len(forms) > 2:
            joined = tuple(sorted(links[one][other] for one, other in combinations(forms, 2)))
            cases.setdefault(joined, set()).add(tuple(sorted(forms)))
    found: list[Closed] = []
    for joined, rows in sorted(cases.items(), key=lambda case: -(len(case[0]) ** 2) * len(case[1])):
        shared = max((len({*joined} & {*other.families}) for other in found), default=0)
        if len(rows) >= MIN_CLOSED and 2 * shared < len(joined):
            found.append(Closed(joined, len(rows), min(rows, key=max)))
    return found


def whitened(points: Array) -> Array:
    """Return centred rows with unit variance along every axis."""
    points = points - points.mean(axis=0)
    variances, axes = principal_axes(points)
    return matmul(points, (axes / np.sqrt(variances + _RIDGE * variances.mean())).astype("f4"))


def side_probabilities(white: Array, pairs: Array) -> Array:
    """Return for each side of a family the probability that each `whitened` row is of its kind.

    A word is placed in a plane, by Fisher's discriminant for each side; the words of a pair are
    placed without that pair. Words without a partner are unlabelled, not negative, so the plane is
    taken for a mixture whose weights are unknown: a Gaussian for each side, one between them for
    words of their topic that lean to neither, and a long-tailed rest.
    """
    own = white[pairs]
    places = (white @ own.mean(axis=0).T).astype(float)
    places[pairs] = own @ (own.sum(axis=0) - own).transpose(0, 2, 1) / (len(pairs) - 1)
    spread = np.cov(places.T) + 1e-9 * np.eye(2)
    places = np.linalg.solve(np.linalg.cholesky(spread), places.T).T
    means = places[pairs].mean(axis=0)
    shapes = [np.cov(places[side].T) + 0.01 * np.eye(2) for side in pairs.T]

    def density(mean: Array, shape: Array) -> Array:
        away = places - mean
        heights = np.exp(-np.vecdot(away @ np.linalg.inv(shape), away) / 2)
        return np.asarray(heights / np.sqrt(np.linalg.det(shape)))

    parts = [*map(density, means, shapes), density(means.mean(axis=0), np.mean(shapes, axis=0))]
    parts += [density(np.zeros(2), size**2 * np.eye(2)) for size in (0.25, 0.5, 1, 2)]
    densities = np.array(parts) + 1e-300
    most = (np.linalg.norm(means, axis=1) > _APART) * _MOST_WORDS * len(pairs) / len(white)
    weights = np.ones(len(parts)) / len(parts)
    for _ in range(_STEPS):
        weights *= densities @ (1 / (weights @ densities)) / len(white)
        weights[:2] = np.minimum(weights[:2], most)
    return np.asarray(weights[:2, None] * densities[:2] / (weights @ densities))


def word_values(white: Array, listed: Sequence[Shortlist], longer: Sequence[Shortlist]) -> Array:
    """Return the probability of each word's likelier value in each family, negative for the first.

    A word of a `listed` pair has its side's value as surely as those pairs are right, and no other
    word is surer. One that only a `longer` list pairs lacks it if that pair is wrong and the word
    is not of its side's kind. A value also passes along the pairs of a family that composes with
    its own: `queens` is female since `queen` is.
    """
    values = np.zeros((len(listed), len(white)), np.float32)
    for row, (pairs, false), (more, falser) in zip(values, listed, longer, strict=True):
        first, second = (1 - false) * side_probabilities(white, pairs)
        row[:] = np.where(second > first, second, -first)
        wrong = min((falser * len(more) - false * len(pairs)) / max(len(more) - len(pairs), 1), 1)
        unlike = 1 - np.stack([first[more[:, 0]], second[more[:, 1]]], axis=1)
        row[more] = np.minimum(1 - max(wrong, falser) * unlike, 1 - false) * [-1, 1]
        row[pairs] = false - 1, 1 - false
    direct = values.copy()
    for (one, other), _, _ in squares([pairs for pairs, _ in longer], len(white)):
        for own, (pairs, false) in ((one, longer[other]), (other, longer[one])):
            for start, end in (pairs.T, pairs.T[::-1]):
                passed = (1 - false) * direct[own, start]
                surer = (np.abs(passed) > np.abs(values[own, end])) & ~np.isin(end, listed[own][0])
                values[own, end[surer]] = passed[surer]
    return values.T

"""From principal coordinates to attributes: the directions along which words take two values.

A `basis` has one row a word, and columns that are centred and orthonormal under `weights`, which
add up to one. Any rotation of it fits the PMI equally well; only the attributes are two-valued.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import betainc

from eigenlex.arrays import Array, unit_rows

_STEPS = 20
_ROTATION_STEPS = 200
_CLIP = 6.0
UNAIDED_LIMIT = 32
"""Real text has no last attribute, so a search that is given no count stops here."""
MIN_PURITY = 0.82
"""The share of a two-valued column that must lie in the subspace. A cut through a bell curve has
0.64, and the majority of three attributes 0.75."""
_STARTS = 12


def whiten(coordinates: Array, weights: Array) -> Array:
    """Return a basis whose first k columns span the first k coordinates, for every k."""
    roots = np.sqrt(weights)[:, None]
    return np.asarray(np.linalg.qr((coordinates - weights @ coordinates) * roots)[0] / roots)


def standardize(values: Array, weights: Array) -> Array:
    """Give each column mean 0 and variance 1; a constant column becomes zero."""
    centred = values - weights @ values
    variances = weights @ centred**2
    return np.asarray(centred * (variances > 1e-10) / np.sqrt(np.maximum(variances, 1e-10)))


def split(scores: Array, weights: Array, cuts: Array | None = None, steps: int = 12) -> Array:
    """Return the cut of each column that lies midway between the means of its two sides."""
    weighted = scores * weights[:, None]
    means = weighted.sum(axis=0)
    cuts = means if cuts is None else cuts
    for _ in range(steps):
        above = (scores > cuts).astype(scores.dtype)
        share = np.clip(weights @ above, 1e-6, 1 - 1e-6)
        high = np.einsum("ij,ij->j", weighted, above)
        cuts = (high / share + (means - high) / (1 - share)) / 2
    return cuts


def sides(scores: Array, cuts: Array) -> Array:
    """Return +1 above each column's cut, and -1 elsewhere."""
    return np.asarray(2 * (scores > cuts).astype(scores.dtype) - 1)


def candidates(basis: Array, weights: Array, sizes: Array, rng: np.random.Generator) -> Array:
    """Return one column of ±1 for each of `sizes`, sought among that many first columns.

    Each starts at random and follows one-unit FastICA: by turns with the contrast that finds even
    splits and with the one that finds lopsided ones. Rounding and projecting then settle it.
    """
    basis, weights = basis.astype(np.float32), weights.astype(np.float32)
    back = (basis * weights[:, None]).T
    allowed = (np.arange(basis.shape[1])[:, None] < sizes).astype(np.float32)
    turns = unit_rows((rng.standard_normal(allowed.shape, np.float32) * allowed).T).T
    even, lopsided = turns[:, ::2], turns[:, 1::2]
    for _ in range(_STEPS):
        bent = np.tanh(basis @ even)
        even = unit_rows(((back @ bent - (1 - weights @ bent**2) * even) * allowed[:, ::2]).T).T
        squares = np.minimum((basis @ lopsided) ** 2, _CLIP**2)
        lopsided = unit_rows(((back @ squares + 0.1 * lopsided) * allowed[:, 1::2]).T).T
    turns[:, ::2], turns[:, 1::2] = even, lopsided
    cuts = None
    for _ in range(_STEPS // 3):
        scores = basis @ turns
        cuts = split(scores, weights, cuts, steps=2)
        values = sides(scores, cuts)
        turns = unit_rows((back @ values * allowed).T).T
    return values.astype(float)


def skewed_scores(coordinates: Array) -> Array:
    """Return the words on the most skewed axes of a span, by symmetric FastICA."""
    basis = whiten(coordinates, np.full(len(coordinates), 1 / len(coordinates)))
    turns = np.eye(basis.shape[1])
    for _ in range(_ROTATION_STEPS):
        squares = np.minimum((basis @ turns) ** 2, _CLIP**2)
        left, _, right = np.linalg.svd(basis.T @ squares / len(basis) + 0.1 * turns)
        turns, before = left @ right, turns
        if np.abs(turns - before).max() < 1e-4:
            break
    return basis @ turns


@dataclass(frozen=True)
class Request:
    """The number of attributes that was asked for, if one was, and the seed of the search."""

    count: int | None
    seed: int

    @property
    def most(self) -> int:
        """The number at which a search stops."""
        return max(UNAIDED_LIMIT, self.count or 0)

    def rng(self) -> np.random.Generator:
        """Return a fresh generator."""
        return np.random.default_rng(self.seed)


def two_valued(coordinates: Array, rng: np.random.Generator, *, noisy: bool) -> Array:
    """Return the columns of ±1 that lie in the span of some coordinates, the strongest first.

    Functions of attributes, such as products, are left out. They are two-valued too, and any
    target but the exact logarithm holds them. If the last coordinates may be `noisy`, a column
    must also lie nearer to the first ones than chance would put any.
    """
    words, dim = coordinates.shape
    weights = np.full(words, 1 / words)
    basis = whiten(coordinates, weights)
    sizes = np.concatenate([np.repeat(np.arange(dim) + 1, _STARTS), np.full(_STARTS * dim, dim)])
    columns = candidates(basis, weights, sizes, rng)
    standard = standardize(columns, weights)
    purities = ((basis.T @ standard / words) ** 2).cumsum(axis=0)
    purity = purities[-1]
    pure = purity > MIN_PURITY
    if noisy:  # Some first k axes must hold it better than random ones hold any of 2^words columns.
        dims = np.arange(1, len(purities) + 1)[:, None]
        tails = betainc(np.maximum(words - 1 - dims, 1) / 2, dims / 2, np.clip(1 - purities, 0, 1))
        # The tail underflows for many words, and by then MIN_PURITY is the stricter test.
        pure &= (tails <= 2.0 ** -(words + 3)).any(axis=0)
    order = np.argsort(-_eigenvalues(coordinates, standard, purities) * purity**4, kind="stable")
    order = order[pure[order]]
    return columns[:, order[_choose(standard[:, order], purity[order])[:dim]]]


def _choose(standard: Array, purity: Array) -> list[int]:
    """Take each column that is new; then drop or replace mixtures that came before their parts."""
    likeness = np.abs(standard.T @ standard) / len(standard)
    chosen: list[int] = []
    for k in range(len(purity)):
        if likeness[k, :k].max(initial=0) < 0.999 and _is_new(standard, k, chosen):
            chosen.append(k)
    for k in sorted(chosen, key=lambda k: purity[k]):
        others = [other for other in chosen if other != k]
        rivals = np.flatnonzero((likeness[k] > 0.5) & (purity > purity[k] + 0.02))
        ranked = [*rivals[np.argsort(-purity[rivals], kind="stable")].tolist(), k]
        chosen = others + list(islice((j for j in ranked if _is_new(standard, j, others)), 1))
    return sorted(chosen)


def _eigenvalues(coordinates: Array, standard: Array, purities: Array) -> Array:
    """Return each column's eigenvalue if it is an eigenvector, and less if it mixes several."""
    centred, words = coordinates - coordinates.mean(axis=0), len(coordinates)
    spread = ((centred.T @ standard) ** 2).sum(axis=0) / words**2
    # Unlike the spread, neither of these is raised by a part shared with a stronger attribute.
    harmonic = 1 / np.maximum((np.linalg.lstsq(centred, standard)[0] ** 2).sum(axis=0), 1e-30)
    last = centred.var(axis=0)[(purities >= 0.9 * purities[-1]).argmax(axis=0)]
    return np.asarray(np.sqrt(np.minimum(spread, harmonic) * last))


def _is_new(standard: Array, k: int, others: list[int]) -> bool:
    """Tell whether column k is not a sum, a product or another function of some others."""
    column, known = standard[:, k], np.sign(standard[:, others])
    design = np.column_stack([np.ones(len(column)), known])
    left = np.var(column - design @ np.linalg.lstsq(design, column)[0])
    if left < 0.25 or _is_function(column, known):
        return False
    first, second = np.triu_indices(design.shape[1], 1)
    pairs, signs = design[:, first] * design[:, second], np.sign(column)
    agreement = np.abs((design * signs[:, None]).T @ pairs).max(initial=0) / len(signs)
    return bool(1 - agreement > 0.2 * (1 - abs(signs.mean())))


def _is_function(column: Array, known: Array) -> bool:
    """Tell whether words that are alike in the known columns are alike in this one."""
    words = len(column)
    keys = (known > 0) @ 2.0 ** np.arange(known.shape[1])
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    if len(sizes) >= 0.85 * max(words, 2 ** known.shape[1]):  # Each combination is one word.
        return True
    within = words - (np.bincount(groups, column) ** 2 / sizes).sum()
    spare = words - len(sizes)
    return bool(spare > words / 4 and within < 0.3 * spare)


def hold_most(centred: Array, values: Array) -> bool:
    """Tell whether some columns of ±1 explain over half of the variance of centred coordinates."""
    design = values - values.mean(axis=0)
    left = centred - design @ np.linalg.lstsq(design, centred)[0]
    return bool((left**2).sum() < (centred**2).sum() / 2)


def settle_skewed(coordinates: Array, core: Array, dim: int | None) -> tuple[Array, Array]:
    """Cut in two the most skewed axes of the first words' `dim` coordinates; then `settle`."""
    scores = skewed_scores(core[:, :dim])
    cuts = split(scores, np.full(len(core), 1 / len(core)))
    return settle(coordinates[:, :dim], sides(scores, cuts), steps=1)


def settle(coordinates: Array, values: Array, steps: int = 10) -> tuple[Array, Array]:
    """Regress values on the first words' coordinates and round again; then place every word.

    Returns the values and scores of all words. A column that has become constant is dropped.
    """
    fitted = len(values)
    weights = np.full(fitted, 1 / fitted)
    coordinates = coordinates - coordinates[:fitted].mean(axis=0)
    inverse = np.linalg.pinv(coordinates[:fitted])
    for _ in range(steps):
        loadings = inverse @ values
        scores = coordinates[:fitted] @ loadings
        halves = values > 0, values < 0
        high, low = ((scores * half).sum(0) / np.maximum(half.sum(0), 1) for half in halves)
        cuts = split(scores, weights, (high + low) / 2)
        values, before = sides(scores, cuts), values
        if (values == before).all():
            break
    varied = np.abs(values.sum(axis=0)) < fitted
    scores = coordinates @ loadings[:, varied] - cuts[varied]
    return sides(scores, np.zeros(1)), scores


def couplings_of(values: Array, agreement: Array) -> tuple[Array, Array]:
    """Return the γ that fit T best, given xᵀTx for each centred column x; and their variances.

    The variances are for noise of variance 1 in each pair.
    """
    centred = values - values.mean(axis=0)
    inverse = np.linalg.pinv((centred.T @ centred) ** 2, hermitian=True)
    return inverse @ agreement, 2 * np.diag(inverse)

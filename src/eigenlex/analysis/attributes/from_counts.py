"""Attributes from counts, by a Poisson model of their symmetric table.

The expected count of a pair is exp(b_i + b_j + Σ γ_k α_ik α_jk). No logarithm of a count is ever
taken, so empty cells do no harm. Each word has its own b, so words may be missing.

In the model, each rare value makes a word rarer by a fixed factor, so its bias is affine in its
values. For a rare word that says more than its few contexts do. The biases are taken to scatter
about that affine function by as much as they are seen to, so where they ignore it, it has no say.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from eigenlex.analysis.attributes import from_matrix
from eigenlex.analysis.attributes.results import Estimate
from eigenlex.analysis.attributes.unmixing import Request, candidates, standardize, whiten
from eigenlex.arrays import Array
from eigenlex.engine.targets.standard import make_target
from eigenlex.errors import EigenlexError
from eigenlex.model.counts import Counts, row_blocks
from eigenlex.model.settings import PRESETS, window_weights
from eigenlex.model.target import Target
from eigenlex.runtime.threads import matmul, thread_map

MAX_COUPLING = 4.0
"""Two groups that never meet would send γ to infinity; this is a strength of 0.9993."""
_SCALINGS = 5
_ROUNDS = 40
_FREQUENCY_ROUNDS = 12
_MAX_ATTRIBUTES = 20
_MAX_FLIPS = 3
_MODES = 20
_STARTS = 8
_KRYLOV_BLOCKS = 8
_TRIES = 2
MAX_FITTED = 4096
"""The Poisson fit takes this many of the most frequent words; others are placed by their rows."""
_PROBED = 256
_PROBED_ATTRIBUTES = 20
_MAX_DISPERSION = 1.4


class Cells(NamedTuple):
    """A dense symmetric table of counts with no empty row, and the sum of each row."""

    counts: Array
    sums: Array


@dataclass(frozen=True, eq=False)
class PoissonFit:
    """Values α, couplings γ and biases b, with the table that they expect."""

    cells: Cells
    values: Array
    couplings: Array
    biases: Array
    expected: Array

    @cached_property
    def seen(self) -> Array:
        """For each word and attribute, the sum of its contexts' values."""
        return _times(self.cells.counts, self.values)

    @cached_property
    def likelihood(self) -> float:
        """The log-likelihood, up to a constant. The table holds each pair twice."""
        agreement = (self.values * self.seen).sum(axis=0)
        total = self.expected.sum(axis=1).sum(dtype=float)
        return float(self.biases @ self.cells.sums + (self.couplings @ agreement - total) / 2)

    @cached_property
    def information(self) -> Array:
        """Fisher's information on γ, then on shifts of b along each attribute and a constant."""
        count = self.values.shape[1]
        values = np.column_stack([self.values, np.ones(len(self.values))])
        first, second = np.triu_indices(count + 1)
        products = values[:, first] * values[:, second]
        sums = _times(self.expected, products)
        place = np.zeros((count + 1, count + 1), int)
        place[first, second] = place[second, first] = np.arange(len(first))
        moments, single = products.T @ sums, place[-1]
        both = moments[place, place][:-1, :-1] / 2
        mixed = moments[place, single[:, None]][:-1]
        shifts = moments[np.ix_(single, single)] + moments[place, single[-1]]
        matrix = np.block([[both, mixed], [mixed.T, shifts]])
        return np.asarray(matrix + 1e-7 * matrix[-1, -1] * np.eye(len(matrix)))

    def gains(self) -> Array:
        """Estimate the log-likelihood that each attribute adds to the others (Wald's test)."""
        variances = np.diag(np.linalg.inv(self.information))[: len(self.couplings)]
        return np.asarray(np.sign(self.couplings) * self.couplings**2 / (2 * variances))

    def dispersion(self) -> float:
        """Return the deviance per cell, which is near 1 or below if only chance is left."""
        counts = self.cells.counts
        ratios = np.where(counts > 0, counts / np.maximum(self.expected, 1e-30), 1)
        return float(2 * (counts * np.log(ratios) - counts + self.expected).mean(dtype=float))


def start(cells: Cells, values: Array, couplings: Array, biases: Array) -> PoissonFit:
    """Return the fit with these parameters, its biases moved so that the row sums match."""
    ones, dtype = np.ones(len(values)), cells.counts.dtype
    left = np.column_stack([values * couplings, biases, ones]).astype(dtype)
    expected = matmul(left, np.column_stack([values, ones, biases]).astype(dtype).T)
    np.exp(np.clip(expected, -60, 60, out=expected), out=expected)
    scales = ones
    for _ in range(_SCALINGS):
        scales = np.sqrt(scales * cells.sums / _times(expected, scales[:, None])[:, 0])
    expected *= scales.astype(dtype)
    expected *= scales.astype(dtype)[:, None]
    return PoissonFit(cells, values, couplings, biases + np.log(scales), expected)


def refine(fit: PoissonFit, tolerance: float) -> PoissonFit:
    """Improve couplings and values by turns, until a round gains less than `tolerance`."""
    for _ in range(_ROUNDS):
        before = fit.likelihood
        fit = _flip(newton(fit, tolerance))
        if fit.likelihood - before < tolerance:
            break
    return fit


def newton(fit: PoissonFit, tolerance: float) -> PoissonFit:
    """Take a step of Newton's method, as long a one as raises the likelihood."""
    count, ones = len(fit.couplings), np.ones((len(fit.values), 1))
    values = np.hstack([fit.values, ones])
    missed = np.column_stack([fit.seen, fit.cells.sums]) - _times(fit.expected, values)
    slope = np.concatenate([(values * missed).sum(axis=0)[:-1] / 2, missed[:, -1] @ values])
    step = np.linalg.solve(fit.information, slope)
    step /= max(1, np.abs(step).max())
    for _ in range(6):
        if slope @ step < tolerance / 4:
            break
        couplings = np.clip(fit.couplings + step[:count], -MAX_COUPLING, MAX_COUPLING)
        moved = start(fit.cells, fit.values, couplings, fit.biases + values @ step[count:])
        if moved.likelihood > fit.likelihood:
            return moved
        step /= 3
    return fit


def _flip(fit: PoissonFit) -> PoissonFit:
    """Flip for each word the value that helps it most. If flips clash, make fewer of them."""
    gains, shifts = flip_gains(fit)
    best, gain = gains.argmax(axis=1), gains.max(axis=1)
    words = np.argsort(-gain, kind="stable")[: (gain > 1e-3).sum()]
    while len(words):
        values, biases = fit.values.copy(), fit.biases.copy()
        values[words, best[words]] *= -1
        biases[words] += shifts[words, best[words]]
        moved = start(fit.cells, values, fit.couplings, biases)
        if moved.likelihood > fit.likelihood:
            return moved
        words = words[: len(words) // 4]
    return fit


def flip_gains(fit: PoissonFit) -> tuple[Array, Array]:
    """Return what flipping each value would add to its word's likelihood, and to its bias.

    A word's meetings with itself say nothing of its values, and are left out.
    """
    own, own_expected = np.diag(fit.cells.counts)[:, None], np.diag(fit.expected)[:, None]
    sums = _times(fit.expected, np.column_stack([fit.values, np.ones(len(own))]))
    alike = (fit.values * sums[:, :-1] - own_expected) / (sums[:, -1:] - own_expected + 1e-30)
    twice = 2 * fit.couplings
    shifts = -np.log(np.cosh(twice) - np.clip(alike, -1, 1) * np.sinh(twice))
    gains = (fit.cells.sums[:, None] - own) * shifts - twice * (fit.values * fit.seen - own)
    return gains, shifts


def adding(fit: PoissonFit, column: Array) -> PoissonFit:
    """Return the fit with one more attribute, which does nothing yet."""
    values = np.column_stack([fit.values, column])
    return replace(fit, values=values, couplings=np.append(fit.couplings, 0.0))


def _times(matrix: Array, block: Array) -> Array:
    return matmul(matrix, block.astype(matrix.dtype)).astype(float)


def heed_frequencies(fit: PoissonFit) -> PoissonFit:
    """Give each word the values that best explain both its contexts and its frequency."""
    count = len(fit.couplings)
    if not 0 < count <= _MAX_ATTRIBUTES or len(fit.values) < 2 * (count + 1):
        return fit
    chosen = (c for size in range(_MAX_FLIPS + 1) for c in combinations(range(count), size))
    moves = np.array([np.isin(range(count), some) for some in chosen], float)  # 1 for a flip.
    for _ in range(_FREQUENCY_ROUNDS):
        flips = moves[_merits(fit, moves).argmax(axis=1)]
        if not flips.any():
            break
        shifts = (flip_gains(fit)[1] * flips).sum(axis=1)
        values = fit.values * (1 - 2 * flips)
        fit = newton(start(fit.cells, values, fit.couplings, fit.biases + shifts), 0.01)
    return fit


def _merits(fit: PoissonFit, moves: Array) -> Array:
    """Return the log-likelihood of each word after each move, up to a constant for the word."""
    sums = fit.cells.sums
    gains, shifts = flip_gains(fit)
    slopes, misses = from_matrix.affine_fit(fit.values, fit.biases, sums)
    scatter = max(0.0, (sums @ misses**2 - len(sums)) / sums.sum())
    moved = misses[:, None] + (shifts + 2 * slopes * fit.values) @ moves.T
    return np.asarray(gains @ moves.T - moved**2 / (2 * (1 / sums + scatter))[:, None])


def search(
    cells: Cells, needed: float, least: int, most: int, rng: np.random.Generator
) -> PoissonFit:
    """Fit every attribute that gains `needed`, but no fewer than `least` if there are any."""
    biases = np.log(cells.sums / np.sqrt(cells.sums.sum()))
    fit = start(cells, np.zeros((len(biases), 0)), np.zeros(0), biases)
    for _ in range(2 * most):
        if len(fit.couplings) >= most or (grown := _grown(fit, needed, rng)) is None:
            break
        fit = _pruned(grown, needed)
    while len(fit.couplings) < least and (columns := _proposals(fit, rng)):
        fit = refine(adding(fit, columns[0]), needed / 50)
    return refine(fit, 0.5) if len(fit.couplings) else fit


def _grown(fit: PoissonFit, needed: float, rng: np.random.Generator) -> PoissonFit | None:
    for column in _proposals(fit, rng):
        grown = refine(adding(fit, column), needed / 20)
        if grown.likelihood - fit.likelihood > needed and grown.couplings[-1] > 0:
            return grown
    return None


def _pruned(fit: PoissonFit, needed: float) -> PoissonFit:
    """Drop what later attributes have made needless, such as a product of two of them."""
    while len(fit.couplings) > 1 and (gains := fit.gains()).min() < needed:
        kept = np.arange(len(gains)) != gains.argmin()
        fewer = start(fit.cells, fit.values[:, kept], fit.couplings[kept], fit.biases)
        fewer = refine(fewer, needed / 20)
        if fit.likelihood - fewer.likelihood > needed:
            break
        fit = fewer
    return fit


def _proposals(fit: PoissonFit, rng: np.random.Generator) -> list[Array]:
    """Return the few columns of ±1 that best match what the fit leaves unexplained.

    The residual, over the roots of the row sums, has even noise. In the model its eigenvalues are
    products of the q·s, so the first always belongs to a single attribute that is still missing.
    """
    sums = fit.cells.sums
    # Padding keeps one meeting of two rare words from making an eigenvalue of its own.
    roots = np.sqrt(sums + 2 * np.sqrt(sums.mean()))
    residual = fit.cells.counts - fit.expected
    scales = (1 / roots).astype(residual.dtype)
    residual *= scales
    residual *= scales[:, None]
    modes = _top_modes(residual, min(_MODES, len(sums) - 1), rng)
    weights = (sums / roots) ** 2 / ((sums / roots) ** 2).sum()
    basis = whiten(modes * (roots / sums)[:, None], weights)
    columns = candidates(basis, weights, np.repeat(np.arange(modes.shape[1]) + 1, _STARTS), rng)
    probes = (standardize(columns, weights) * np.sqrt(weights)[:, None]).astype(residual.dtype)
    matches = (probes * matmul(residual, probes)).sum(axis=0)
    chosen: list[int] = []
    for k in np.argsort(-matches, kind="stable"):
        if matches[k] > 0 and np.abs(probes[:, k] @ probes[:, chosen]).max(initial=0) < 0.9:
            chosen.append(k)
    return [columns[:, k] for k in chosen[:_TRIES]]


def _top_modes(matrix: Array, count: int, rng: np.random.Generator) -> Array:
    """Return rough leading eigenvectors, from a short block Krylov space.

    The solvers would spend most of their time resolving the noise, which is not wanted here.
    """
    if len(matrix) <= 2 * _KRYLOV_BLOCKS * _MODES:
        return np.linalg.eigh(matrix)[1][:, : -count - 1 : -1].astype(float)
    block = rng.standard_normal((len(matrix), count)).astype(matrix.dtype)
    basis = products = block[:, :0]
    for _ in range(_KRYLOV_BLOCKS):
        for _ in range(2):
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
        basis = np.hstack([basis, block])
        block = matmul(matrix, block)
        products = np.hstack([products, block])
    return np.asarray(basis @ np.linalg.eigh(basis.T @ products)[1][:, : -count - 1 : -1], float)


def from_counts(counts: Counts, request: Request) -> Estimate:
    """Choose the method by how the most frequent words' counts depart from the model.

    If by chance alone, the Poisson likelihood is exact and wastes nothing. If by more, as in real
    text, it would heed only the commonest pairs, and least squares on the PMI does better.
    """
    size = min(counts.contexts, MAX_FITTED)
    corner = _corner(counts, min(size, _PROBED))
    drawn = counts.wide.exact or not corner.all() or (corner == corner.round()).all()
    if not corner.any() or (drawn and _only_chance_is_left(counts, corner, request)):
        return _from_sample(counts, _corner(counts, size), request)
    if corner.all() and (size == len(counts.vocabulary) or not drawn):
        table = _corner(counts, size)
        if table.all():  # Expected counts, with or without noise: the logarithm is safe.
            return _from_full_table(counts, np.log(table), request)
    return _from_text(counts, request)


def smoothed_pmi(counts: Counts) -> Target:
    """Return the target of the preset `plain`."""
    return make_target(counts, PRESETS["plain"].fitting)


def _corner(counts: Counts, size: int) -> Array:
    """Return the counts among the first words, as an array."""
    table = np.zeros((size, size))

    def fill(ids: Array) -> None:
        table[ids] = counts.wide.take(ids).to_scipy(counts.contexts)[:, :size].toarray()

    thread_map(fill, row_blocks(counts.wide, 0, size))
    table /= counts.unit
    return table


def _cells(table: Array) -> tuple[Cells, Array]:
    """Return the rows and columns that are not empty, and their ids."""
    ids = np.flatnonzero(table.any(axis=1))
    if len(ids) < 2:
        raise EigenlexError(
            "No two frequent words share a document, so there are no attributes to find."
            " Is there one word a line? Each line must be a whole document."
        )
    table = table.astype(np.float32 if len(ids) > 2 * _PROBED else float, copy=False)
    if table.max() < 1:  # Shares, not counts: the rarest pair stands for one meeting.
        table = table / table[table > 0].min()
    table = table if len(ids) == len(table) else table[np.ix_(ids, ids)]
    return Cells(table, table.sum(axis=1, dtype=float)), ids


def _chance(counts: Counts, words: int) -> tuple[float, float]:
    """Return a cell's variance over its mean in random text, and what a new attribute must gain.

    The first is below 1 if far pairs count for less. The words of one window all meet each other,
    so the noise is a sample covariance's, whose largest eigenvalue grows as the windows become few.
    """
    if counts.counting is None or counts.origin is None:
        return 1.0, from_matrix.least_gain(words)
    weights = window_weights(counts.counting.window, counts.counting.weighting) / counts.unit
    length = max(2, counts.origin.tokens / counts.origin.documents)
    pairs = np.maximum(length - 1 - np.arange(len(weights)), 0)
    dispersion, contexts = pairs @ weights**2 / (pairs @ weights), 2 * pairs @ weights / length
    inflation = dispersion * (1 + (words * ((contexts - 1) / counts.origin.tokens)) ** 0.5) ** 2
    return dispersion, from_matrix.least_gain(words) * max(1.0, inflation)


def _only_chance_is_left(counts: Counts, corner: Array, request: Request) -> bool:
    cells, ids = _cells(corner)
    dispersion, needed = _chance(counts, len(ids))
    fit = search(cells, needed, 0, _PROBED_ATTRIBUTES, request.rng())
    limit = (_MAX_DISPERSION + 8 / len(corner)) * dispersion
    return len(fit.couplings) < _PROBED_ATTRIBUTES and fit.dispersion() < limit


def _from_sample(counts: Counts, table: Array, request: Request) -> Estimate:
    size, (cells, ids) = len(table), _cells(table)
    del table
    needed = _chance(counts, len(ids))[1]
    fit = heed_frequencies(search(cells, needed, request.count or 0, request.most, request.rng()))
    varied = np.abs(fit.values.sum(axis=0)) < len(ids)
    fit = replace(fit, values=fit.values[:, varied], couplings=fit.couplings[varied])
    # Every word is scored by the mean values of its contexts, as the fitted words' predict theirs.
    contexts = np.zeros((counts.contexts, len(fit.couplings) + 1))
    contexts[ids] = np.column_stack([fit.values, np.ones(len(ids))])
    sums = _counts_times(counts, contexts, len(counts.vocabulary))
    means, roots = sums / np.where(sums[:, -1:] > 0, sums[:, -1:], 1), np.sqrt(cells.sums)[:, None]
    scores = means @ np.linalg.lstsq(means[ids] * roots, fit.values * roots)[0]
    values = np.where(scores > 0, 1, -1)
    values[ids] = fit.values
    incidences = from_matrix.from_frequencies(fit.values, fit.couplings, fit.biases, cells.sums)
    complete = len(fit.couplings) < request.most
    return Estimate(values, scores, fit.couplings, incidences, size, "poisson", complete)


def _from_full_table(counts: Counts, logarithms: Array, request: Request) -> Estimate:
    size, least = len(logarithms), np.exp(logarithms.min())

    def rows(ids: Array) -> Array:
        cells = counts.wide.take(ids).to_scipy(counts.contexts)[:, :size].toarray()
        return np.asarray(np.log(np.maximum(cells, least)))

    estimate, biases = from_matrix.from_logarithms(counts.vocabulary, logarithms, rows, request)
    values, sums = estimate.values[:size], np.exp(logarithms).sum(axis=1)
    incidences = from_matrix.from_frequencies(values, estimate.couplings, biases, sums)
    return estimate._replace(incidences=incidences)


def _from_text(counts: Counts, request: Request) -> Estimate:
    """Take values from the smoothed PMI, and strengths from the counts, which are not bent."""
    target = smoothed_pmi(counts)
    estimate = from_matrix.least_squares(target, request, target.project)
    del target
    has = (estimate.values[: counts.contexts] > 0).astype(float)
    sums = _counts_times(counts, np.column_stack([has, np.ones(len(has))]), counts.contexts)
    total = sums[:, -1].sum()
    both, either = (has * sums[:, :-1]).sum(axis=0), sums[:, :-1].sum(axis=0)
    half = counts.unit / 2 if counts.wide.exact else total * 1e-12  # Keeps every cell above zero.
    odds = (both + half) * (total - 2 * either + both + half) / (either - both + half) ** 2
    return estimate._replace(couplings=np.log(odds) / 4, incidences=(either + half) / total)


def _counts_times(counts: Counts, block: Array, words: int) -> Array:
    """Return the first rows of the counts times a block."""

    def multiply(ids: Array) -> Array:
        rows = counts.wide.take(ids)
        return np.asarray(rows.with_values(rows.values.astype(float)).to_scipy(len(block)) @ block)

    return np.concatenate(thread_map(multiply, row_blocks(counts.wide, 0, words)))

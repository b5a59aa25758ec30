"""Move the eigenvectors toward a fit that weights each pair by how well it was counted.

The model is log(M / k) = u·v + a + b, for two words with the vectors u, v and the biases a, b. The
loss is logistic, as skip-gram's is: it tells each observed pair from k pairs of independent words.
M is read back from the target, never from the counts, so a pair that was removed stays removed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eigenlex.arrays import Array, reciprocal
from eigenlex.engine.fitting.solve import Refined, Spectra
from eigenlex.engine.targets.counted import CountedTarget, RoundedMatrix
from eigenlex.engine.targets.gpu import BlockedTarget
from eigenlex.errors import warn
from eigenlex.model.target import Target
from eigenlex.runtime import threads
from eigenlex.runtime.device import to_host
from eigenlex.runtime.jit import inlined, lean_kernel
from eigenlex.runtime.products import RoundedColumns, RoundedRows
from eigenlex.runtime.threads import gram_axes, inner, matmul, report, slices, stage, stream

NEGATIVES = 2.0
"""The k of the model."""
FULL_WEIGHT = 250.0
"""A pair's weight is the root of its count, observed and independent, up to this count."""
_PLAIN_ROWS = 512
_BLOCK_CELLS = 1 << 20
MAX_WORDS = 10_000
"""A step costs the square of the words, so the rest of a larger core is placed like rare words."""
RATE, MOMENTUM = 0.6, 0.5
_EXAMPLES = 3000
_BAND = 96
TILE = 576
_SATURATED = 12.0
"""The logistic function is within 0.00001 of its limit from here on."""


@dataclass(frozen=True, eq=False)
class Loss:
    """The loss over the first words of the core of a PMI target, T = log(M + epsilon) - shift.

    Each word has one of the `rates`. Two multiply to the count of an independent pair.
    """

    target: Target
    epsilon: float
    shift: float
    rates: Array

    def slopes(self, vectors: Array, biases: Array) -> tuple[Array, Array]:
        """Return each word's way down, in its vector and last its bias, and its sum of weights."""
        if getattr(self.target, "module", np) is not np:
            return self.plain_slopes(vectors, biases)
        left, right = _factors(vectors, biases)
        constants = self.epsilon, NEGATIVES, FULL_WEIGHT
        return rounded_slopes(self._logs, left, right, self.rates.astype(np.float32), constants)

    def plain_slopes(self, vectors: Array, biases: Array) -> tuple[Array, Array]:
        """Return the same in float32 arrays, which may be on a GPU."""
        xp = getattr(self.target, "module", np)
        left, right, rates = (
            xp.asarray(a, np.float32) for a in (*_factors(vectors, biases), self.rates)
        )
        slopes, sums = xp.empty_like(right[:, :-1]), xp.empty_like(rates)
        for rows in slices(len(vectors), _PLAIN_ROWS):
            both = np.exp(core_rows(self.target, rows, len(vectors)) + self.shift, dtype=np.float32)
            both += NEGATIVES - self.epsilon  # M + k
            weights = np.sqrt(np.minimum(both * rates[rows, None] * rates, FULL_WEIGHT))
            xp.fill_diagonal(weights[:, rows], 0)  # A word's repeats say only how bursty it is.
            # (M - k)/(M + k) is tanh(log(M/k)/2).
            errors = 1 - 2 * NEGATIVES / both - np.tanh(left[rows] @ right.T / 2)
            slopes[rows], sums[rows] = (weights * errors) @ right[:, :-1], weights.sum(axis=1)
        return to_host(slopes), to_host(sums)

    def _logs(self, rows: slice) -> tuple[RoundedRows, float]:
        """Return some rows of log(M + ε) as far as the diagonal, less a constant; and that."""
        target = self.target
        if isinstance(target, CountedTarget) and isinstance(target.core, RoundedMatrix):
            return target.core.excess[rows], target.core.background + self.shift
        return RoundedRows.of(core_rows(target, rows, rows.stop)), self.shift


def _factors(vectors: Array, biases: Array) -> tuple[Array, Array]:
    """Return two matrices whose rows multiply to u·v + a + b."""
    ones = np.ones(len(vectors), np.float32)
    return np.column_stack([vectors, biases, ones]), np.column_stack([vectors, ones, biases])


def core_rows(target: Target, rows: slice, width: int) -> Array:
    """Return the first columns of some rows, where the target is; without a copy if it can."""
    if isinstance(target, CountedTarget) and isinstance(target.core, np.ndarray):
        return target.core[rows, :width]
    if isinstance(target, BlockedTarget) and rows.stop <= len(target.held):
        return target.held[rows, :width]
    band = np.empty((rows.stop - rows.start, width), target.dtype)
    for span in slices(len(band), max(1, _BLOCK_CELLS // target.size)):
        band[span] = target.rows(rows.start + np.arange(span.start, span.stop))[:, :width]
    there: Array = getattr(target, "module", np).asarray(band)
    return there


def refine(spectra: Spectra) -> Spectra:
    """Return the spectra with refined wide vectors for the core, and a map for the other words."""
    fitting, wide, dim = spectra.fitting, spectra.wide, spectra.wide_dim
    if not fitting.refine:
        return spectra
    if wide.target.vocabulary.counts is None:
        warn("--refine is not used, since these counts do not say how frequent each word is.")
        return replace(spectra, fitting=replace(fitting, refine=0))
    target, size = wide.target, min(wide.target.size, MAX_WORDS)
    weights = np.ones(size) if target.weights is None else target.weights[:size]
    counts = np.asarray(target.vocabulary.counts)
    rates = counts[:size] / math.sqrt(counts.sum()) * (weights > 0)
    loss = Loss(target, fitting.epsilon, fitting.centered * math.log1p(fitting.epsilon), rates)
    first = wide.eigenvectors[:size, :dim] * np.sqrt(wide.eigenvalues[:dim].clip(0))
    first *= reciprocal(weights)[:, None]
    with stage("refine"), threads.blas_threads(1):
        vectors = descend(loss, first.astype(np.float32), fitting.refine)
        vectors = _principal(vectors, fitting.eigenvalue_power or 0)
        refined = Refined(vectors, *_linear_map(target, vectors, weights))
    if isinstance(target, CountedTarget) and size == target.size:  # Its memory goes to the vectors.
        wide = replace(wide, target=replace(target, core=np.empty((0, size))))
    return replace(spectra, wide=wide, refined=refined)


def descend(loss: Loss, vectors: Array, steps: int) -> Array:
    """Take Newton steps with momentum, as if all words weighted their contexts alike."""
    point = np.column_stack([vectors, np.zeros(len(vectors), np.float32)])  # Then each bias.
    velocity = np.zeros_like(point)
    for done in range(1, steps + 1):
        slopes, sums = loss.slopes(point[:, :-1], point[:, -1])
        contexts = _with_ones(point[:, :-1])
        gram = inner(contexts * sums[:, None], contexts) / (sums.sum(dtype=float) or 1)
        slopes *= (2 * RATE * reciprocal(sums)).astype(np.float32)[:, None]
        velocity *= MOMENTUM
        velocity += matmul(slopes, _inverse(gram).astype(np.float32))
        point += velocity
        report(done / steps)
    return point[:, :-1]


def _principal(vectors: Array, power: float) -> Array:
    """Centre, and turn to the principal axes, each with its eigenvalue to the `power`."""
    values, axes = gram_axes(centred := vectors - vectors.mean(axis=0))
    kept = values > 1e-6 * values[0]
    scales = np.where(kept, values, 1) ** (power - 0.5) * kept
    signs = np.where(np.diagonal(axes) < 0, -1, 1)
    return matmul(centred, (axes * scales * signs).astype(np.float32))


def _linear_map(target: Target, vectors: Array, weights: Array) -> tuple[Array, Array]:
    """Return the basis and the offset that best take the rarest refined words' rows to them.

    The map goes through a row's products with the vectors, so it has few numbers to learn. Each
    word's entry with itself is left out, since the words that it is for have none.
    """
    size, dim = vectors.shape
    probes = _with_ones(vectors) * np.square(weights, dtype=np.float32)[:, None]
    xp = getattr(target, "module", np)
    right = RoundedColumns.of(probes) if xp is np else xp.asarray(probes)

    def products(rows: slice) -> Array:
        band = core_rows(target, rows, size)
        product = RoundedRows.of(band).times(right) if xp is np else to_host(band @ right)
        return np.asarray(product - to_host(xp.diagonal(band, rows.start))[:, None] * probes[rows])

    first = max(0, size - max(_EXAMPLES, 10 * dim))
    seen = _with_ones(np.concatenate(list(stream(products, slices(size, _BAND, first)))))
    seen = seen.astype(float) * (weights[first:, None] > 0)
    solution = (_inverse(inner(seen, seen)) @ inner(seen, vectors[first:])).astype(np.float32)
    basis = np.zeros((target.size, dim), target.dtype)
    basis[:size] = matmul(probes, solution[:-1])
    return basis, solution[-1]


def _inverse(gram: Array) -> Array:
    """Invert a Gram matrix as far as it has rank, whatever the scales of its columns."""
    scales = reciprocal(np.sqrt(np.diagonal(gram)))
    both = np.outer(scales, scales)
    return np.asarray(np.linalg.pinv(gram * both, 1e-6, hermitian=True) * both)


def _with_ones(rows: Array) -> Array:
    return np.column_stack([rows, np.ones(len(rows), rows.dtype)])


def rounded_slopes(
    band_of: Callable[[slice], tuple[RoundedRows, float]],
    left: Array,
    right: Array,
    rates: Array,
    constants: tuple[float, float, float],
) -> tuple[Array, Array]:
    """Return `errors @ right[:, :-1]` and each row's sum of weights, as `Loss` defines them.

    `band_of` is as `Loss._logs`, and `left` and `right` are the `_factors` of the model's
    log(M / k). The `constants` are ε, k, and the count of full weight.
    """
    tiles, contexts = slices(len(left), TILE), right[:, :-1]
    rounded = RoundedColumns.of
    factors = list(stream(lambda tile: (rounded(right[tile].T), rounded(contexts[tile])), tiles))

    def band(k: int) -> tuple[Array, list[Array], Array]:
        """Add up some rows as far as the diagonal. Their mirror image comes transposed."""
        rows = tiles[k]
        logs, offset = band_of(rows)
        words, turned = RoundedRows.of(left[rows]), RoundedRows.of(contexts[rows].T)
        own, mirrored = np.zeros_like(contexts[rows]), []
        sums, numbers = np.zeros(rows.stop, np.float32), np.array([offset, *constants], np.float32)
        for columns, (for_fit, for_slopes) in zip(tiles[: k + 1], factors, strict=False):
            errors = words.times(for_fit)
            _errors(
                logs.values, logs.scales, rates, numbers, rows.start, columns.start, errors, sums
            )
            own += RoundedRows.of(errors).times(for_slopes)
            if columns != rows:
                mirrored.append(turned.times(RoundedColumns.of(errors)))
        return own, mirrored, sums

    slopes, weights = np.empty_like(contexts), np.zeros(len(left), np.float32)
    above = [np.zeros((contexts.shape[1], tile.stop - tile.start), np.float32) for tile in tiles]
    order = range(len(tiles))[::-1]  # The longest first, so that the threads end together.
    for k, (own, mirrored, sums) in zip(order, stream(band, order), strict=True):
        slopes[tiles[k]] = own + above[k].T
        weights[: len(sums)] += sums
        for column, part in enumerate(mirrored):
            above[column] += part
    return slopes, weights


@inlined
def _exp(x: np.float32) -> np.float32:
    """Return eˣ within 0.3% for |x| up to 12, in steps that vector instructions have."""
    y, one = x * np.float32(1 / 64), np.float32(1)
    y = one + y * (one + y * (np.float32(1 / 2) + y * np.float32(1 / 6)))
    for _ in range(6):
        y *= y
    return y


@lean_kernel
def _errors(
    logs: Array,
    scales: Array,
    rates: Array,
    numbers: Array,
    top: int,
    first: int,
    tile: Array,
    sums: Array,
) -> None:
    """Overwrite a tile of the model's log(M / k) with its weighted errors; add up the weights."""
    offset, epsilon, negatives, full = numbers[0], numbers[1], numbers[2], numbers[3]
    one, limit, mirror = np.float32(1), np.float32(_SATURATED), np.float32(top != first)
    by_column, column_sums = rates[first:], sums[first:]
    for i in range(len(tile)):
        row, scale, rate, total = logs[i, first:], scales[i], rates[top + i], np.float32(0)
        own = np.int32(top + i - first)  # The diagonal has no weight.
        for j in range(tile.shape[1]):
            both = _exp(np.float32(row[j]) * scale + offset) + (negatives - epsilon)  # M + k
            count = both * rate * by_column[j]
            weight = np.sqrt(count if count < full else full) * np.float32(np.int32(j) != own)
            logit = tile[i, j] if tile[i, j] < limit else limit
            odds = one + _exp(logit if logit > -limit else -limit)
            tile[i, j] = (weight + weight) * (both - negatives * odds) / (both * odds)
            total += weight
            column_sums[j] += weight * mirror
        sums[top + i] += total

"""The slopes of the loss in 16-bit products, over one triangle of the core, a tile at a time."""

from collections.abc import Callable

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import inlined, lean_kernel
from eigenlex.runtime.products import RoundedColumns, RoundedRows
from eigenlex.runtime.threads import slices, stream, thread_map

TILE = 576
_SATURATED = 12.0
"""The logistic function is within 0.00001 of its limit from here on."""


def rounded_slopes(
    band_of: Callable[[slice], tuple[RoundedRows, float]],
    left: Array,
    right: Array,
    rates: Array,
    constants: tuple[float, float, float],
) -> tuple[Array, Array]:
    """Return `errors @ right[:, :-1]` and each row's sum of weights, as `Loss` defines them.

    Args:
        band_of: Gives some rows of log(M + ε) less a constant, and that constant.
        left: With `right`, the factors of the model's log(M / k).
        right: Its last column is the biases.
        rates: Two multiply to the count of an independent pair.
        constants: ε, k, and the count of full weight.
    """
    tiles, contexts = slices(len(left), TILE), right[:, :-1]
    factors = thread_map(
        lambda tile: (RoundedColumns.of(right[tile].T), RoundedColumns.of(contexts[tile])), tiles
    )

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

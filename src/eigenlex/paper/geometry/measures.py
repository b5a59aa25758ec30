"""How well a scale can be read from vectors, and whether their axes are those of its kernel.

Each test shuffles the labels and then repeats every choice that was made from them: the ridge's
penalty, and the kernel's width.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize, special

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError
from eigenlex.paper.geometry.scales import Column
from eigenlex.runtime.threads import gram_axes, matmul, slices, thread_map

_SHUFFLES, _WORK, _BATCH = (199, 999), 4e7, 1 << 20
"""The fewest and the most shuffles; between them, as many as have so many cells in all."""
_PENALTIES = np.logspace(-3, 2, 11)[:, None]
"""As multiples of the mean variance along an axis."""
_WIDTHS = 16


def _shuffled(statistic: Callable[[Array], Array], size: int, cells: int, seed: int) -> Array:
    """Return a statistic of rows of orders: first for the true order, and then for random ones."""
    count, rng = int(np.clip(_WORK // cells, *_SHUFFLES)), np.random.default_rng(seed)
    orders = np.array([np.arange(size), *(rng.permutation(size) for _ in range(count))])
    batches = [orders[span] for span in slices(len(orders), 1 + _BATCH // cells)]
    return np.concatenate(thread_map(statistic, batches))


def _p(statistics: Array) -> float:
    return float(np.mean(statistics >= statistics[0] - 1e-6))


class Ridge:
    """Ridge regression on some rows, with the penalty of highest marginal likelihood.

    `axes` are the rows' principal axes: unit columns with an entry for each row, largest first.
    """

    def __init__(self, rows: Array) -> None:
        self._mean = rows.mean(axis=0, dtype=float)
        variances, turn = gram_axes(centred := rows - self._mean)
        kept = variances > max(1e-9 * variances[0], 1e-12)
        if not kept.any():
            raise EigenlexError("The table's words all have the same vector. Give other words.")
        variances, self._turn = variances[kept], turn[:, kept] / np.sqrt(variances[kept])
        self.axes = matmul(centred, self._turn).astype(np.float32)
        self._gains = (variances / (variances + _PENALTIES * variances.mean())).astype("f4")
        self._leverages = self._gains @ np.square(self.axes.T) * (len(rows) / (len(rows) - 1))

    def _fit(self, targets: Array) -> tuple[Array, Array]:
        """Return the axes' weights and the penalty's place, for targets of (sets, parts, rows)."""
        along = (targets.reshape(-1, len(self.axes)) @ self.axes).reshape(*targets.shape[:2], -1)
        left = np.square(targets).sum(axis=(1, 2))[:, None]
        left = (left - np.square(along).sum(axis=1) @ self._gains.T).clip(1e-6 * left)
        costs = (len(self.axes) - 1) * np.log(left) - np.log1p(-self._gains).sum(axis=1)
        best = costs.argmin(axis=1)
        return along * self._gains[best, None], best

    def held_out(self, targets: Array) -> Array:
        """Predict each row's targets from the other rows', less the mean of those.

        With that mean left in, labels that mean nothing would get a correlation near -1.
        """
        size, (weights, best) = len(self.axes), self._fit(targets)
        fitted = (weights.reshape(-1, weights.shape[2]) @ self.axes.T).reshape(targets.shape)
        own = self._leverages[best, None]
        return np.asarray((fitted - own * targets) / ((1 - own) * (size - 1) / size))

    def predict(self, targets: Array, rows: Array) -> Array:
        """Return the centred targets of any other rows."""
        weights = self._turn @ self._fit(targets[None])[0][0].T
        return np.asarray(matmul(rows, weights.astype(rows.dtype)) - self._mean @ weights)


@dataclass(frozen=True)
class ColumnFit:
    """How well one column is read from the vectors, each word being predicted from the others.

    Attributes:
        words: How many known words have a value in it.
        r: Pearson's correlation of predicted with true values. On a cycle it is pooled over the
            cosine and the sine, and for categories over their indicators.
        low: With `high`, its 95% interval.
        p: The share of shuffles of the labels, the true order among them, that do as well.
        error: The mean distance from the true value; for categories, the share that are wrong.
    """

    name: str
    words: int
    r: float
    low: float
    high: float
    p: float
    error: float


def read_out(column: Column, ridge: Ridge, rows: Array, seed: int) -> tuple[ColumnFit, Array]:
    """Score a column whose known words `ridge` holds, and predict it for those and for `rows`."""
    values = column.values[~np.isnan(column.values)]
    encoded, size = column.encoded(values), len(values)
    mean, spread = encoded.mean(axis=0), encoded.std(axis=0).max()
    targets = ((encoded - mean).T / spread).astype(np.float32)

    def products(orders: Array) -> Array:
        true = np.ascontiguousarray(targets[:, orders].swapaxes(0, 1))
        guess = ridge.held_out(true)
        guess -= guess.mean(axis=2, keepdims=True)
        return np.array([part.sum(axis=1) for part in (true * guess, true**2, guess**2)])

    def fisher(sums: Array) -> Array:
        r = sums[0] / np.sqrt(np.maximum(sums[1] * sums[2], 1e-30))
        return np.asarray(np.arctanh(r.astype(float).clip(-0.999999, 0.999999)))

    z = _shuffled(lambda o: fisher(products(o).sum(axis=2, dtype=float)), size, targets.size, seed)
    own = products(np.arange(size)[None])[:, 0].astype(float)
    jackknife = np.sqrt(size - 1) * fisher(own.sum(axis=1, keepdims=True) - own).std()
    # The jackknife takes the predictions as fixed. The shuffles show what fitting them adds.
    margin = max(special.stdtrit(size - 1, 0.975) * jackknife, np.quantile(np.abs(z[1:]), 0.95))
    r, low, high = np.tanh([z[0], z[0] - margin, z[0] + margin]).tolist()
    held_out = ridge.held_out(targets[None])[0] - targets / (size - 1)
    guesses = column.decoded(mean + spread * np.vstack([held_out.T, ridge.predict(targets, rows)]))
    error = float(column.gaps(guesses[:size], values).mean())
    return ColumnFit(column.name, size, r, low, high, _p(z), error), guesses


@dataclass(frozen=True)
class Kernel:
    """The entries between different words, fitted by `floor + amplitude·exp(-distance / width)`.

    `explained` is the share of their variance. `width` is None if any would fit: where there are
    only two distances, or where the entries do not fall.
    """

    width: float | None
    amplitude: float
    floor: float
    explained: float


class Decay:
    """How the `entries` between some words fall with their `distances`; NaN where not known."""

    def __init__(self, distances: Array, entries: Array) -> None:
        self._distances, self._pairs = distances, np.triu_indices(len(distances), 1)
        self.gaps, self.entries = distances[self._pairs], entries[self._pairs]
        nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
        self._widths = np.geomspace(np.median(nearest) / 2, 10 * distances.max(), _WIDTHS)
        kernels = np.exp(-self.gaps / self._widths[:, None])
        self._kernels = unit_rows(kernels - kernels.mean(axis=1, keepdims=True)).astype(np.float32)
        self._centred = np.nan_to_num(entries - np.nanmean(self.entries)).astype(np.float32)
        self._modes = cache(self._solve)

    def kernel(self) -> Kernel:
        """Fit it by least squares."""
        gaps, entries = (each[~np.isnan(self.entries)] for each in (self.gaps, self.entries))

        def fit(log_width: float) -> Kernel:
            curve = np.exp(-gaps / np.exp(log_width))
            slope = max((curve - curve.mean()) @ entries / len(gaps), 0) / (curve.var() or 1)
            explained = slope**2 * curve.var() / (entries.var() or 1)
            width = float(np.exp(log_width)) if slope and len(np.unique(gaps[:9999])) > 2 else None
            return Kernel(width, *map(float, (slope, (entries - slope * curve).mean(), explained)))

        logs = np.log(self._widths)
        best = int(np.argmax([fit(log).explained for log in logs]))
        bounds = logs[max(best - 1, 0) : best + 2][[0, -1]]
        return fit(optimize.minimize_scalar(lambda log: -fit(log).explained, bounds=bounds).x)

    def _best(self, orders: Array) -> list[int]:
        entries = self._centred[orders[:, self._pairs[0]], orders[:, self._pairs[1]]]
        return list(np.round(entries @ self._kernels.T, 4).argmax(axis=1))

    def _solve(self, width: int) -> tuple[Array, Array]:
        kernel = np.exp(-self._distances / self._widths[width])
        kernel -= kernel.mean(axis=0)
        sizes, axes = np.linalg.eigh(kernel - kernel.mean(axis=1, keepdims=True))
        return sizes[::-1], axes[:, ::-1]

    def axes(self, count: int) -> tuple[Array, Array]:
        """Return the centred kernel's leading eigenvalues and eigenvectors, with any that tie."""
        sizes, axes = self._modes(self._best(np.arange(len(self._distances))[None])[0])
        count = min(count, int((sizes > 1e-9 * sizes[0]).sum()))
        while count < len(sizes) // 2 and sizes[count] > (1 - 1e-6) * sizes[count - 1]:
            count += 1
        return sizes[:count], axes[:, :count]

    def overlap(self, observed: Array, count: int, seed: int) -> tuple[float, float, float]:
        """Return ‖UᵀV‖²/k for `count` predicted and observed axes; its mean by chance; and p."""

        def overlaps(orders: Array) -> Array:
            both = zip(self._best(orders), orders, strict=True)
            products = (self._modes(w)[1][:, :count].T @ observed[o, :count] for w, o in both)
            return np.array([np.square(product).sum() / count for product in products])

        found = _shuffled(overlaps, len(observed), len(self.gaps), seed)
        return float(found[0]), float(found[1:].mean()), _p(found)

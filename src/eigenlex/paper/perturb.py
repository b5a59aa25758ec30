"""From any target or matrix to a target: the paper's three perturbations, and any function.

The original is neither changed nor copied, and its weights carry over.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_number, require_whole
from eigenlex.model.target import Matrix, Target, as_target, dense_core
from eigenlex.runtime.threads import matmul, slices, thread_map
from eigenlex.text.vocabulary import Vocabulary

_ROWS = 256


def map_entries(target: Target | Matrix, function: Callable[[Array], Array]) -> Target:
    """Apply a function to every entry: `map_entries(ratio(counts), np.sqrt)` is √M.

    The function takes a flat array of entries and returns their new values, all finite.
    """
    target = as_target(target)
    if not callable(function):
        raise EigenlexError(f"Expected a function, such as numpy.sqrt; got {function!r:.60}.")
    core = dense_core(target, "A function of the entries")
    for span in slices(len(core), _ROWS):
        core[span] = _apply(function, core[span])
    return _Recomputed(target, core, lambda ids: _apply(function, target.rows(ids)))


def add_noise(
    target: Target | Matrix, scale: float, *, seed: int = 0, multiplicative: bool = False
) -> Target:
    """Add symmetric Gaussian noise ξ of standard deviation `scale` (σ) to every entry.

    The paper multiplies P(i, j) by exp(ξ). That adds ξ to the PMI; for M, pass `multiplicative`.
    """
    target = as_target(target)
    require_number("the scale of the noise", scale, 0, 1e6)
    require_whole("--seed", seed, 0)
    core = dense_core(target, "Adding noise")
    rng = np.random.default_rng(seed)

    def disturbed(entries: Array, noise: Array) -> Array:
        return np.asarray(entries * np.exp(noise) if multiplicative else entries + noise)

    for span in slices(len(core), _ROWS):
        noise = scale * rng.standard_normal((span.stop - span.start, span.stop))
        noise[:, span] = np.tril(noise[:, span]) + np.tril(noise[:, span], -1).T
        core[span, : span.stop] = disturbed(core[span, : span.stop], noise)
        core[: span.start, span] = core[span, : span.start].T

    def beyond(ids: Array) -> Array:
        """Draw each row's noise anew, from a seed of its own."""
        out = target.rows(ids)
        for row, word in zip(out, ids, strict=True):
            noise = np.random.default_rng([seed, word]).standard_normal(target.size)
            row[:] = disturbed(row, scale * noise)
        return out

    return _Recomputed(target, core, beyond)


def thin(target: Target | Matrix, fraction: float, *, seed: int = 0) -> Target:
    """Keep each word with probability `fraction`. The entries that remain are unchanged."""
    target = as_target(target)
    require_number("the fraction of words kept", fraction, 0, 1)
    require_whole("--seed", seed, 0)
    kept = np.random.default_rng(seed).random(len(target.vocabulary)) < fraction
    return keep_words(target, np.flatnonzero(kept))


def keep_words(target: Target, words: Iterable[str] | Array) -> Target:
    """Keep the given words, or ids, in the order of the vocabulary."""
    ids = np.unique(_ids(target.vocabulary, words))
    core = ids[ids < target.size]
    if len(core) < 2:
        raise EigenlexError(
            f"Only {len(core)} of the {target.size:,} context words would remain. Keep more words."
        )
    return _Thinned(target, ids, core)


def remove_pairs(
    target: Target | Matrix, pairs: Iterable[tuple[str, str]] | Array, *, value: float = 0.0
) -> Target:
    """Set both entries of each pair of words, or of ids, to `value`.

    For the PMI, 0 makes the two words independent; for M, pass 1. A pair has no entry, and is
    passed over, if the vocabulary lacks one of its words or neither is a context.
    """
    from scipy import sparse

    target = as_target(target)
    words = target.vocabulary
    if not isinstance(pairs, np.ndarray):
        pairs = _ids(words, (w for pair in pairs if all(w in words for w in pair) for w in pair))
    ids = _ids(words, pairs).reshape(-1, 2)
    cells = np.unique(np.concatenate([ids, ids[:, ::-1]]), axis=0)
    rows, columns = cells[cells[:, 1] < target.size].T
    old, (changed, places) = np.empty(len(rows), target.dtype), np.unique(rows, return_inverse=True)
    core = int(np.searchsorted(changed, target.size))  # Read apart, its rows stay symmetric.
    for span in [*slices(core, _ROWS), *slices(len(changed), _ROWS, core)]:
        own = slice(*np.searchsorted(places, [span.start, span.stop]))
        old[own] = target.rows(changed[span])[places[own] - span.start, columns[own]]
    change = sparse.csr_array((value - old, (rows, columns)), shape=(len(words), target.size))
    return _Edited(target, change)


def _ids(vocabulary: Vocabulary, words: Iterable[str] | Array) -> Array:
    if not isinstance(words, np.ndarray) or words.dtype.kind in "UO":
        listed = words.ravel() if isinstance(words, np.ndarray) else words
        return np.array([vocabulary.index(word) for word in listed], np.int64)
    if words.dtype.kind not in "iu" or not ((words >= 0) & (words < len(vocabulary))).all():
        raise EigenlexError(f"Word ids must be whole numbers from 0 to {len(vocabulary) - 1:,}.")
    return words.astype(np.int64)


def _apply(function: Callable[[Array], Array], rows: Array) -> Array:
    entries = rows.ravel()
    with np.errstate(all="ignore"):
        values = np.asarray(function(entries.copy()))
        if values.shape != entries.shape or values.dtype.kind not in "biuf":
            raise EigenlexError("The function must return one real number for each entry it gets.")
        values = values.astype(rows.dtype, copy=False)
    if not (finite := np.isfinite(values)).all():
        at = finite.argmin()
        raise EigenlexError(
            f"The function gives {values[at]} for the entry {entries[at]:g}. It must be finite at"
            " every entry; M is 0 for a pair that was never seen."
        )
    return values.reshape(rows.shape)


class _Over:
    """A target over another, with the same words and weights."""

    def __init__(self, base: Target) -> None:
        self.base, self.vocabulary, self.size = base, base.vocabulary, base.size
        self.dtype, self.weights = base.dtype, base.weights


class _Recomputed(_Over):
    """The new core is held. Any other row is made from the original's when it is needed."""

    def __init__(self, base: Target, core: Array, beyond: Callable[[Array], Array]) -> None:
        super().__init__(base)
        self.core, self.beyond = core, beyond

    def matmat(self, block: Array) -> Array:
        return matmul(self.core, block.astype(self.dtype, copy=False))

    def rows(self, ids: Array) -> Array:
        ids = np.asarray(ids, np.int64)
        out: Array = self.core[np.minimum(ids, self.size - 1)]
        if (beyond := ids >= self.size).any():
            out[beyond] = self.beyond(ids[beyond])
        return out

    def project(self, basis: Array, out: Array) -> None:
        def place(span: slice) -> None:
            out[span] = self.beyond(self.size + np.arange(span.start, span.stop)) @ basis

        thread_map(place, slices(len(out), _ROWS))


class _Edited(_Over):
    """The original plus a sparse matrix of words by contexts."""

    def __init__(self, base: Target, change: Any) -> None:
        super().__init__(base)
        self.change = change

    def matmat(self, block: Array) -> Array:
        product: Array = self.base.matmat(block) + self.change[: self.size] @ block
        return product

    def rows(self, ids: Array) -> Array:
        out, cells = self.base.rows(ids), self.change[np.asarray(ids, np.int64)].tocoo()
        out[cells.row, cells.col] += cells.data
        return out

    def project(self, basis: Array, out: Array) -> None:
        self.base.project(basis, out)
        out += self.change[self.size :] @ basis


class _Thinned(_Over):
    """The rows `ids` and the columns `core` of the original."""

    def __init__(self, base: Target, ids: Array, core: Array) -> None:
        super().__init__(base)
        self.vocabulary, self.ids, self.core = base.vocabulary.take(ids), ids, core
        self.size, self.weights = len(core), None if base.weights is None else base.weights[core]

    def matmat(self, block: Array) -> Array:
        return self.base.matmat(self._padded(block))[self.core]

    def rows(self, ids: Array) -> Array:
        out = np.empty((len(ids), self.size), self.dtype)
        for span in slices(len(ids), _ROWS):
            out[span] = self.base.rows(self.ids[ids[span]])[:, self.core]
        return out

    def project(self, basis: Array, out: Array) -> None:
        whole = np.empty((len(self.base.vocabulary) - self.base.size, basis.shape[1]), out.dtype)
        self.base.project(self._padded(basis), whole)
        out[:] = whole[self.ids[self.size :] - self.base.size]

    def _padded(self, block: Array) -> Array:
        padded = np.zeros((self.base.size, block.shape[1]), block.dtype)
        padded[self.core] = block
        return padded

"""The counting loops. A row is built in a scratch array that stays in the cache, then packed.

The symmetric core takes half the work: count what follows each word, then add the transpose.
Its cells are whole numbers of 32 bits until both halves are added, so the result is exactly that of
counting row by row. Only a pair of two very frequent words can pass 32 bits; those have a small
square of their own, the head.
"""

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.counting.index import SPARE, Index
from eigenlex.runtime.jit import inlined, lean_kernel
from eigenlex.runtime.simd import LANES, choose, lowest_bit, nonzero_bits, prefetch
from eigenlex.runtime.threads import slices, thread_map

_AHEAD = 12  # Occurrences lie far apart, so the text is asked for this many of them early.


def new_scratch(width: int, largest: int) -> Array:
    """Return an empty row for sums up to `largest`. With 32 bits it fits the first cache."""
    return np.zeros(
        ((width + SPARE) // LANES + 1) * LANES, np.uint32 if largest < 2**32 else np.uint64
    )


@inlined
def _pack(scratch: Array, width: int, out: tuple[Array, Array, Array], row: int) -> None:
    """Empty `scratch`. Those of its first cells that are not zero become a row of the output."""
    (starts, columns, values), at = out, np.uint64(out[0][row])
    for spare in range(width, len(scratch)):
        scratch[spare] = 0
    for start in range(0, len(scratch), LANES):
        bits = nonzero_bits(scratch, start)
        while bits:
            column = np.uint64(start + lowest_bit(bits))
            columns[at], values[at] = column, scratch[column]
            scratch[column] = 0
            at += np.uint64(1)
            bits &= bits - np.uint64(1)
    starts[row + 1] = at


@inlined
def _add_side(
    scratch: Array, text: Array, place: int, step: int, weights: Array, stop: int
) -> None:
    """Add the weighted contexts on one side of a place, as far as a break."""
    at = np.uint64(place)
    for k in range(len(weights)):
        at += np.uint64(step)
        if text[at] == stop:
            break
        scratch[text[at]] += weights[k]


@lean_kernel
def count_wide(
    text: Array,
    starts: Array,
    places: Array,
    words: Array,
    contexts: int,
    weights: Array,
    scratch: Array,
    out: tuple[Array, Array, Array],
) -> None:
    """Fill sparse rows with the weighted contexts on both sides of each of `words`."""
    window = len(weights)
    for row in range(len(words)):
        for p in range(starts[words[row]], starts[words[row] + 1]):
            coming = np.int64(places[min(p + _AHEAD, len(places) - 1)])
            for offset in (-window, -window // 3, window // 3, window):
                prefetch(text, coming + offset)
            _add_side(scratch, text, places[p], -1, weights, contexts)
            _add_side(scratch, text, places[p], 1, weights, contexts)
        _pack(scratch, contexts, out, row)


@lean_kernel
def count_near(
    text: Array,
    starts: Array,
    places: Array,
    words: Array,
    contexts: int,
    near: int,
    scratch: Array,
    out: tuple[Array, Array, Array],
) -> None:
    """Fill sparse rows with the first `near` contexts at offsets -2, -1, 1 and 2, side by side."""
    for row in range(len(words)):
        for p in range(starts[words[row]], starts[words[row] + 1]):
            coming = np.int64(places[min(p + 4 * _AHEAD, len(places) - 1)])
            prefetch(text, coming - 2)
            prefetch(text, coming + 2)
            place = np.int64(places[p])
            for side in range(2):
                step, nowhere = 2 * side - 1, 4 * near + 2 * side
                first = text[np.uint64(place + step)]
                if first != contexts:
                    second = text[np.uint64(place + 2 * step)]
                    scratch[choose(first < near, (1 + side) * near + first, nowhere)] += 1
                    scratch[choose(second < near, 3 * side * near + second, nowhere + 1)] += 1
        _pack(scratch, 4 * near, out, row)


@lean_kernel
def add_rows(
    starts: Array, cells: Array, counts: Array, scratch: Array, out: tuple[Array, Array, Array]
) -> None:
    """Fill sparse rows with the sum of several blocks of them that are stacked in the input."""
    height = len(out[0]) - 1
    for row in range(height):
        for stacked in range(row, len(starts) - 1, height):
            for k in range(np.uint64(starts[stacked]), np.uint64(starts[stacked + 1])):
                scratch[cells[k]] += counts[k]
        _pack(scratch, len(scratch), out, row)


MAX_HEAD = 2048
_TILE = 64
_LINE = 16
_BLOCK_WORK = 1 << 18


def count_square(index: Index, weights: Array) -> Array | None:
    """Return the counts among the contexts as float32, or None if the head would be too large."""
    size = index.contexts
    occurrences = np.diff(index.starts[: size + 1])
    safe = (2**32 - 1) // int(weights.sum())
    frequent = int(np.flatnonzero(occurrences > safe).max(initial=-1)) + 1
    if frequent > MAX_HEAD or safe == 0:
        return None
    square, head = np.empty((size, size), np.float32), np.zeros((frequent, frequent), np.uint64)
    cells, narrow = square.view(np.uint32), weights.astype(np.uint32)
    work = np.cumsum(occurrences + size // 16) // _BLOCK_WORK
    blocks = np.split(np.arange(size), np.flatnonzero(np.diff(work)) + 1)

    def count(words: Array) -> None:
        scratch = np.zeros(size + SPARE + 1, np.uint32)
        text = index.text, index.starts, index.places
        _count_after(*text, words[0], words[-1] + 1, narrow, safe, scratch, cells, head)

    thread_map(count, blocks)
    thread_map(lambda rows: _add_transpose(cells, rows.start, square), slices(size, _TILE))
    square[:frequent, :frequent] = (head + head.T).astype(np.int64)
    return square


@inlined
def _add_four(scratch: Array, text: Array, places: Array, weights: Array, stop: int) -> int:
    """Add what follows four places, which share each weight; return how far none met a break."""
    a, b, c, d = text[places[0] :], text[places[1] :], text[places[2] :], text[places[3] :]
    for k in range(len(weights)):
        weight, p, q, r, s = weights[k], a[k + 1], b[k + 1], c[k + 1], d[k + 1]
        if (p == stop) | (q == stop) | (r == stop) | (s == stop):
            return k
        for column in (p, q, r, s):
            scratch[column] += weight
    return len(weights)


@lean_kernel
def _count_after(
    text: Array,
    starts: Array,
    places: Array,
    low: int,
    high: int,
    weights: Array,
    safe: int,
    scratch: Array,
    cells: Array,
    head: Array,
) -> None:
    size, window = len(cells), len(weights)
    for word in range(low, high):
        for first in range(starts[word], starts[word + 1], safe):
            last = min(first + safe, starts[word + 1])
            for p in range(first, last, 4):
                for coming in places[p + 2 * _AHEAD : p + 2 * _AHEAD + 4]:
                    for offset in (1, window // 2, window):
                        prefetch(text, np.int64(coming) + offset)
                group = places[p : p + 4 if p + 4 < last else last]
                done = _add_four(scratch, text, group, weights, size) if len(group) == 4 else 0
                for k in range(len(group) if done < window else 0):
                    _add_side(scratch, text, group[k] + done, 1, weights[done:], size)
            for column in range(len(head) if word < len(head) else 0):
                head[word, column] += scratch[column]
                scratch[column] = 0
        for column in range(size):
            cells[word, column] = scratch[column]
            scratch[column] = 0


@lean_kernel
def _add_transpose(cells: Array, top: int, square: Array) -> None:
    """Finish a band of rows from the diagonal on, and its mirror. `square` overlays `cells`."""
    size = len(cells)
    for left in range(top, size, _LINE):
        stop = np.uint64(min(left + _LINE, size))
        for i in range(np.uint64(top), np.uint64(min(top + _TILE, size))):
            at = np.int64(i) - top
            prefetch(cells, np.int64(i) * size + left + 2 * _LINE)
            prefetch(cells, (left + 2 * _LINE + at % _LINE) * size + top + at // _LINE * _LINE)
            for j in range(np.uint64(left if left > top + at else top + at), stop):
                square[i, j] = square[j, i] = np.int64(cells[i, j]) + np.int64(cells[j, i])

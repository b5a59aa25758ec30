"""The passes over the places of words, in a text that is laid out by cluster."""

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import kernel
from eigenlex.runtime.simd import LANES, add_scaled_rows, prefetch
from eigenlex.text.corpus import BREAK

_AHEAD = 8


@kernel
def gather(ids: Array, breaks: Array, documents: Array, size: int) -> Array:
    """Copy some documents in turn, each after its break, with one more at the end."""
    gathered, end = np.full(size, BREAK, np.uint32), 0
    for document in documents:
        for place in range(breaks[document], breaks[document + 1]):
            gathered[end] = ids[place]
            end += 1
    return gathered


@kernel
def _piece_at(ends: Array, place: np.int64, piece: int) -> int:
    """Return the piece of the text that holds a place, searching on from an earlier one."""
    step = 1
    while ends[min(piece + step, len(ends)) - 1] <= place:
        piece += step
        step *= 2
    while step > 1:
        step //= 2
        piece += step * (ends[min(piece + step, len(ends)) - 1] <= place)
    return piece


@kernel
def tally_uses(
    starts: Array, places: Array, breaks: Array, ends: Array, labels: Array, groups: int
) -> Array:
    """Do the work of `Uses.tally` for the words whose places `starts` parts."""
    tallies = np.zeros((len(starts) - 1, groups, 3), np.int64)
    for k in range(len(tallies)):
        piece, document = 0, 0
        for i in range(starts[k], starts[k + 1]):
            place = np.int64(places[i])
            if i == starts[k] or place >= breaks[document]:
                if i == starts[k] or place >= ends[piece]:
                    piece = _piece_at(ends, place, piece)
                    tallies[k, labels[piece], 2] += 1
                document = _piece_at(breaks, place, document)
                tallies[k, labels[piece], 1] += 1
            tallies[k, labels[piece], 0] += 1
    return tallies


@kernel
def average_uses(
    words: Array,
    starts: Array,
    places: Array,
    text: Array,
    stop: int,
    ends: Array,
    firsts: Array,
    scales: Array,
    table: Array,
    max_uses: int,
    room: int,
) -> tuple[Array, Array, Array, Array]:
    """Do the work of `Uses.means`, for at most `room` rows; they name pieces, and count uses."""
    tops, pieces = np.zeros(len(words) + 1, np.int64), np.empty(room, np.int64)
    counts, vectors = np.zeros(room), np.zeros((room, len(table) * LANES), np.float32)
    use, rows, row = np.empty(vectors.shape[1], np.float32), np.empty_like(firsts), -1
    for k in range(len(words)):
        own = places[starts[words[k]] : starts[words[k] + 1]]
        piece, stride = 0, len(own) // max_uses + 1
        for i in range(0, len(own), stride):
            prefetch(text, np.int64(own[min(i + _AHEAD * stride, len(own) - 1)]))
            place = np.int64(own[i])
            if i == 0 or place >= ends[piece]:
                piece, row = _piece_at(ends, place, piece), row + 1
                pieces[row] = piece
            _rows_around(text, stop, place, firsts, rows)
            use[:], square = 0, np.float32(1e-20)
            for panel in range(len(table)):
                add_scaled_rows(use[panel * LANES :], table[panel], rows, scales)
            for j in range(len(use)):
                square += use[j] * use[j]
            counts[row] += 1
            scale, share = np.float32(1) / np.sqrt(square), np.float32(1 / counts[row])
            for j in range(len(use)):
                vectors[row, j] += share * (scale * use[j] - vectors[row, j])
        tops[k + 1] = row + 1
    return tops, pieces[: row + 1], counts[: row + 1], vectors[: row + 1]


@kernel
def _rows_around(text: Array, stop: int, place: np.int64, firsts: Array, rows: Array) -> None:
    reach = len(rows) // 2
    for side in range(2):
        column = -1
        for step in range(reach):
            if column != stop:
                column = text[np.uint64(place + (2 * side - 1) * (step + 1))]
            rows[side * reach + step] = firsts[side * reach + step] + column

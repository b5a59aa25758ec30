"""The compiled passes over bytes: numbering the chunks between separators, and unwrapping lines."""

import functools
from itertools import groupby
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import inlined, lean_kernel
from eigenlex.runtime.simd import LANES, bit_count, eight_bytes, lowest_bit, nonzero_bits, prefetch

SPACED = bytes(0 if byte in b" \n" else byte for byte in range(256))
"""The byte table for chunks that already stand between spaces or newlines."""
SEVERAL = 0x7FFF_FFFF
_BATCH = 32 * LANES  # The bytes that are folded, cut and looked up together, in the nearest cache.
_KEY = 16  # The bytes of a chunk that its key holds, which for nearly all chunks is all of it.
_EDGES = 24  # So many are written for each `LANES` bytes without a test; prose has about 21.
_MASKS = np.tril(np.full((_KEY + 1, _KEY), 255, np.uint8), -1).view(np.uint64).ravel()
"""For each length, the two words that keep so many bytes."""
_ZERO, _ONE, _TWO, _ODD = map(np.uint64, (0, 1, 2, 0x9E3779B97F4A7C15))
_LF, _CR, _SPACE, _HYPHEN = b"\n\r -"
_SOFT_END, _UNICODE_END = "\u00ad".encode()[-1], "\u2010".encode()[-1]
_Known = tuple[Array, Array, Array, Array]
"""A hash table of numbers; and by number the keys, the spellings, and where each of those ends."""


class Interner:
    """Numbers the chunks of some texts from 1, in order of appearance. A line end is 0.

    About so many distinct chunks are `expected`, and ids are kept in arrays of so much `room`.
    Both only save time.
    """

    def __init__(self, expected: int = 0, room: int = 0) -> None:
        self._room, self._free = room, np.empty(0, np.uint32)
        self._empty(1 << max(8, (2 * expected).bit_length()))

    def _empty(self, slots: int) -> None:
        self._slots, self._keys = np.zeros(slots, np.uint32), np.zeros(slots + 2, np.uint64)
        self._offsets, self._bytes = np.zeros(slots // 2 + 2, np.int64), np.empty(0, np.uint8)
        self.counts, self.size = np.zeros(slots // 2 + 2, np.int64), 0

    def spellings(self, after: int = 0) -> Array:
        """Return the distinct chunks `after` so many, folded, each followed by a space."""
        return self._bytes[self._offsets[after] : self._offsets[self.size]]

    def ids(self, data: bytes | Array, table: bytes, ends: Array | None = None) -> Array:
        """Cut `data` where `table` maps a byte to 0, and mark the line ends at some places."""
        raw, ends = np.frombuffer(data, np.uint8), np.zeros(0, np.int64) if ends is None else ends
        raw.flags.writeable = False  # One form of argument, so one compilation.
        folded = np.empty((len(raw) // _BATCH + 2) * _BATCH, np.uint8)  # Wide loads stay inside.
        most = _fold(raw, _ranges(table), folded) + len(ends)
        room = self._free if most <= len(self._free) else np.empty(max(most, self._room), np.uint32)
        notes = np.zeros((4, _BATCH + 2 * LANES), np.uint64)
        while True:
            if len(self._bytes) < (needed := len(held := self.spellings()) + len(raw) + 9):
                self._bytes = np.empty(needed + len(held), np.uint8)
                self._bytes[: len(held)] = held
            known = self._slots, self._keys, self._bytes, self._offsets
            used, self.size = _number(folded, ends, _MASKS, notes, known, self.size, room)
            if used >= 0:
                self._free = room[used:]
                _tally(room[:used], self.counts)
                return room[:used]
            held, counts = self.spellings(), self.counts
            self._empty(4 * len(self._slots))
            self.ids(held, SPACED)
            self.counts[: len(counts)] = counts


@functools.cache
def _ranges(table: bytes) -> Array:
    """Return the runs of bytes that a table keeps and moves alike: first, width and step."""
    runs = groupby(range(256), lambda byte: (table[byte] - byte) % 256 if table[byte] else None)
    kept = [([*run], step) for step, run in runs if step is not None]
    return np.array([(run[0], len(run) - 1, step) for run, step in kept], np.uint8)


@lean_kernel
def _fold(raw: Array, ranges: Array, folded: Array) -> int:
    """Translate the bytes, by ranges since those take vector code; return the number of chunks."""
    chunks, carry = 0, np.uint64(0)
    for first in range(0, len(folded), _BATCH):
        source, out = raw[first : first + _BATCH], folded[first : first + _BATCH]
        for i in range(len(out)):
            out[i] = 0
        for k in range(len(ranges)):
            low, width, step = ranges[k, 0], ranges[k, 1], ranges[k, 2]
            for i in range(len(source)):
                byte = source[i]
                out[i] |= np.uint8(byte + step) if np.uint8(byte - low) <= width else np.uint8(0)
        for start in range(0, _BATCH, LANES):
            inside = nonzero_bits(out, start)
            chunks += bit_count(inside & ~((inside << np.uint64(1)) | carry))
            carry = inside >> np.uint64(63)
    return chunks


@inlined
def _add_edges(folded: Array, first: int, edges: Array, found: np.uint64) -> np.uint64:
    """Append the start and the end of each run of bytes that are not zero, for one batch."""
    carry, last = found & _ONE, _ONE << np.uint64(63)
    for start in range(first, first + _BATCH, LANES):
        inside = nonzero_bits(folded, start)
        changes, at = inside ^ ((inside << _ONE) | carry), found
        carry, found = inside >> np.uint64(63), found + np.uint64(bit_count(changes))
        while changes:
            for _ in range(_EDGES):
                edges[at] = start + lowest_bit(changes | last)
                at, changes = at + _ONE, changes & (changes - _ONE)
    return found


@inlined
def _key(folded: Array, start: np.uint64, stop: np.uint64, masks: Array) -> tuple[Any, Any]:
    """Return up to `_KEY` bytes as two words, with zeros from `stop` on."""
    row, at = _TWO * min(stop - start, np.uint64(_KEY)), np.int64(start)
    return eight_bytes(folded, at) & masks[row], eight_bytes(folded, at + 8) & masks[row + _ONE]


@inlined
def _mixed(low: np.uint64, high: np.uint64) -> np.uint64:
    return ((low ^ (low >> np.uint64(29)) ^ (high * _ODD)) * _ODD) >> np.uint64(32)


@lean_kernel
def _number(
    folded: Array, ends: Array, masks: Array, notes: Array, known: _Known, size: int, ids: Array
) -> tuple[Any, Any]:
    """Fill the ids; return how many, or -1 if the slots are too few, and how many are distinct.

    Nine chunks in ten are short, and in the first slot that they try. They are numbered without a
    jump, once all their slots and keys have been asked for, and the rest of each batch afterwards.
    """
    (slots, keys, _, _), edges, lows, highs, missed = known, notes[0], notes[1], notes[2], notes[3]
    mask, distinct = np.uint64(len(slots) - 1), np.uint64(size)
    used = passed = found = np.uint64(0)
    next_end = np.uint64(ends[0] if len(ends) else len(folded))
    for first in range(0, len(folded), _BATCH):
        found = _add_edges(folded, first, edges, found)
        for k in range(found >> _ONE):
            lows[k], highs[k] = _key(folded, edges[_TWO * k], edges[_TWO * k + _ONE], masks)
            missed[k] = _mixed(lows[k], highs[k]) & mask
            prefetch(slots, np.int64(missed[k]))
        for k in range(found >> _ONE):
            missed[k] = slots[missed[k]]
            prefetch(keys, np.int64(_TWO * missed[k]))
        for k in range(found >> _ONE):
            if next_end < edges[_TWO * k]:
                while next_end < edges[_TWO * k]:
                    passed += _ONE
                    next_end = np.uint64(ends[passed] if passed < len(ends) else len(folded))
                ids[used] = 0
                used += _ONE
            number = ids[used] = missed[k]
            differs = (keys[_TWO * number] ^ lows[k]) | (keys[_TWO * number + _ONE] ^ highs[k])
            used += _ONE
            missed[k] = used if differs | (highs[k] >> np.uint64(56)) else _ZERO
        for group in range(0, np.int64(found >> _ONE), LANES):
            bits = nonzero_bits(missed, group)
            while bits and group + lowest_bit(bits) < np.int64(found >> _ONE):
                m, bits = np.uint64(group + lowest_bit(bits)), bits & (bits - _ONE)
                new = _find(folded, edges[_TWO * m], edges[_TWO * m + _ONE], masks, known, distinct)
                ids[missed[m] - _ONE], distinct = new, max(distinct, new)
                if _TWO * distinct >= mask:
                    return np.int64(-1), np.int64(distinct)
        edges[0], found = edges[found - np.uint64(found > 0)], found & _ONE
    if passed < len(ends):
        ids[used] = 0
    return np.int64(used) + (passed < len(ends)), np.int64(distinct)


@inlined
def _find(
    folded: Array, start: np.uint64, stop: np.uint64, masks: Array, known: _Known, last: np.uint64
) -> np.uint64:
    """Return a chunk's number, which for a new one is the next after the `last`."""
    slots, keys, spellings, offsets = known
    low, high = _key(folded, start, stop, masks)
    slot, mask, size = _mixed(low, high), np.uint64(len(slots) - 1), stop - start
    for k in range(start + np.uint64(_KEY), stop):
        slot = _mixed(slot, np.uint64(folded[k]))
    while slots[slot & mask] != 0:
        number = np.uint64(slots[slot & mask])
        same = (keys[_TWO * number] == low) & (keys[_TWO * number + _ONE] == high)
        if same and size >= _KEY:
            at = np.uint64(offsets[number - _ONE])
            same = np.uint64(offsets[number]) == at + size + _ONE
            for k in range(size * np.uint64(same)):
                same &= spellings[at + k] == folded[start + k]
        if same:
            return number
        slot += _ONE
    number, at = last + _ONE, np.uint64(offsets[last])
    slots[slot & mask], keys[_TWO * number], keys[_TWO * number + _ONE] = number, low, high
    for k in range(size):
        spellings[at + k] = folded[start + k]
    spellings[at + size], offsets[number] = _SPACE, at + size + _ONE
    return number


@lean_kernel
def _tally(ids: Array, counts: Array) -> None:
    for k in range(len(ids)):
        counts[ids[k]] += 1


@lean_kernel
def expand(
    chunks: Array, starts: Array, lengths: Array, word_ids: Array, single: Array, out: Array
) -> None:
    """Write the words of each chunk: its `single` one, or if that is `SEVERAL`, a run of ids."""
    used = np.uint64(0)
    for chunk in chunks:
        if single[chunk] != SEVERAL:
            out[used] = single[chunk]
            used += np.uint64(1)
        else:
            for k in range(lengths[chunk]):
                out[used] = word_ids[starts[chunk] + k]
                used += np.uint64(1)


def unwrap(data: bytes, gap: bytes, state: Array) -> tuple[bytes, list[int]]:
    """Return a block's lines without their margins, and the place of each space after a hyphen.

    A space follows each line, and `gap` each paragraph. `state` says whether the line, and whether
    the paragraph, has begun, and is kept between blocks. None of them is empty.
    """
    out, breaks = np.empty(len(data), np.uint8), np.empty(len(data) // 2 + 1, np.uint32)
    marks = np.zeros(len(data) + LANES, np.uint8)
    used, found = _unwrap(np.frombuffer(data, np.uint8), marks, gap[0], state, out, breaks)
    return out[:used].tobytes(), breaks[:found].tolist()


@inlined
def _may_be_hyphen(raw: Array, start: np.int64, stop: np.int64) -> bool:
    """Say whether a line ends as a hyphen does, and not in the dash that two of them make."""
    last = raw[stop - 1]
    if last == _HYPHEN:
        return bool(stop - start > 1 and raw[stop - 2] != _HYPHEN)
    return bool((last == _SOFT_END) | (last == _UNICODE_END))


@lean_kernel
def _unwrap(
    raw: Array, marks: Array, gap: int, state: Array, out: Array, breaks: Array
) -> tuple[np.int64, np.int64]:
    for k in range(len(raw) - 1):
        marks[k] = (raw[k] == _LF) | ((raw[k] == _CR) & (raw[k + 1] != _LF))
    marks[len(raw) - 1], marks[len(raw)] = (raw[-1] == _LF) | (raw[-1] == _CR), 1
    used = found = start = np.int64(0)
    hyphenated = False
    while start <= len(raw):
        end = start
        while nonzero_bits(marks, end) == 0:
            end += LANES
        stop = end = end + lowest_bit(nonzero_bits(marks, end))
        is_whole = end < len(raw)
        while not state[0] and start < stop and raw[start] <= _SPACE:
            start += 1
        while is_whole and start < stop and raw[stop - 1] <= _SPACE:
            stop -= 1
        if start < stop:
            breaks[found] = used - 1
            found += hyphenated
            state[0] = state[1] = True
            for k in range(np.uint64(stop - start)):
                out[np.uint64(used) + k] = raw[np.uint64(start) + k]
            used += stop - start
        hyphenated = start < stop and _may_be_hyphen(raw, start, stop)
        if is_whole and state[1]:
            out[used] = _SPACE if state[0] else gap
            used += 1
            state[1], state[0] = state[0], False
        start = end + 1
    return used, found

"""The compiled scan: cut bytes into chunks at ASCII separators, and number the distinct ones."""

from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import inlined, lean_kernel
from eigenlex.runtime.simd import LANES, bit_count, eight_bytes, lowest_bit, nonzero_bits, prefetch

SPACED = bytes(0 if byte in b" \n" else byte for byte in range(256))
"""The byte table for chunks that already stand between spaces or newlines."""
_BATCH = 8 * LANES  # The bytes whose slots are asked for together, so that their misses overlap.
_KEY = 12  # The bytes of a chunk that its slot holds, which for most chunks is all of it.


@dataclass(frozen=True, eq=False)
class Interned:
    """Bytes as a run of chunk numbers.

    Attributes:
        ids: For each chunk its number, from 1 in order of appearance; 0 for a run of line ends.
        counts: How often each number occurs.
        spellings: The distinct chunks, folded, each followed by a space.
    """

    ids: Array
    counts: Array
    spellings: Array


def intern(
    data: bytes | Array, table: bytes, *, ends: Array | None = None, expected: int | None = None
) -> Interned:
    """Cut `data` where `table` maps a byte to 0. Line `ends`, given by their places, are marked.

    `expected` is about how many chunks are distinct, if that is known; it only saves time.
    """
    raw = np.frombuffer(data, np.uint8)
    raw.flags.writeable = False  # One form of argument, so one compilation.
    folded = np.empty((len(raw) // _BATCH + 2) * _BATCH, np.uint8)  # Wide loads stay inside.
    folded[len(raw) :] = 0
    chunks = _fold(raw, np.frombuffer(table, np.uint8), folded)
    share, ends = (2, np.zeros(0, np.int64)) if ends is None else (4, ends)
    ids, spellings = np.empty(chunks + len(ends), np.uint32), np.empty(len(raw) + 9, np.uint8)
    slots = 1 << max(8, (2 * expected if expected else chunks // share).bit_length())
    edges, keys = np.empty(_BATCH + 2, np.int64), np.empty((_BATCH // 2 + 1, 3), np.uint64)
    while True:
        offsets = np.empty(slots // 2 + 2, np.int64)
        out = (ids, spellings, offsets)
        used, distinct = _number(folded, ends, np.zeros(2 * slots, np.uint64), edges, keys, out)
        if used >= 0:
            break
        slots *= 4
    counts = np.zeros(distinct + 1, np.int64)
    _tally(ids[:used], counts)
    return Interned(ids[:used], counts, spellings[: offsets[distinct]].copy())


@lean_kernel
def _fold(raw: Array, table: Array, folded: Array) -> int:
    """Translate the bytes, and return the number of chunks."""
    for i in range(len(raw)):
        folded[i] = table[raw[i]]
    chunks, carry = 0, np.uint64(0)
    for start in range(0, len(folded), LANES):
        inside = nonzero_bits(folded, start)
        chunks += bit_count(inside & ~((inside << np.uint64(1)) | carry))
        carry = inside >> np.uint64(63)
    return chunks


@inlined
def _add_edges(folded: Array, first: int, edges: Array, found: np.int64) -> np.int64:
    """Append the start and the end of each run of bytes that are not zero, for one batch."""
    at, carry = np.uint64(found), np.uint64(found & 1)
    for start in range(first, first + _BATCH, LANES):
        inside = nonzero_bits(folded, start)
        changes = inside ^ ((inside << np.uint64(1)) | carry)
        carry = inside >> np.uint64(63)
        while changes:
            edges[at] = start + lowest_bit(changes)
            at += np.uint64(1)
            changes &= changes - np.uint64(1)
    return np.int64(at)


@inlined
def _head(data: Array, start: int, length: int) -> np.uint64:
    """Return up to eight bytes as a word, with zeros past `length`."""
    half = np.uint64(4 * min(max(length, 0), 8))  # In two halves: a shift by 64 is undefined.
    word: np.uint64 = eight_bytes(data, start) & ~(~np.uint64(0) << half << half)
    return word


@inlined
def _hash(folded: Array, edges: Array, chunks: np.int64, slots: Array, keys: Array) -> None:
    """Give each chunk the two words of its key and its first slot, and ask for that slot."""
    mask, odd, half = np.uint64(len(slots) - 2), np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
    for k in range(chunks):
        start, length = edges[2 * k], edges[2 * k + 1] - edges[2 * k]
        low, high = _head(folded, start, length), _head(folded, start + 8, min(length, _KEY) - 8)
        mixed = (low * odd) ^ high
        if length > _KEY:
            for at in range(_KEY, length, 8):
                mixed = ((mixed ^ (mixed >> half)) * odd) ^ _head(folded, start + at, length - at)
        slot = (((mixed ^ (mixed >> half)) * odd) >> half) & mask
        prefetch(slots, np.int64(slot))
        keys[k, 0], keys[k, 1], keys[k, 2] = low, high, slot


@inlined
def _same_tail(folded: Array, start: int, stop: int, spellings: Array, at: int, end: int) -> bool:
    if stop - start != end - at:
        return False
    for k in range(_KEY, stop - start, 8):
        if _head(folded, start + k, stop - start - k) != _head(spellings, at + k, end - at - k):
            return False
    return True


@lean_kernel
def _number(
    folded: Array,
    ends: Array,
    slots: Array,
    edges: Array,
    keys: Array,
    out: tuple[Array, Array, Array],
) -> tuple[int | np.int64, int | np.int64]:
    """Fill the ids; return how many, and how many are distinct, or -1 if `slots` is too small.

    A slot is two words: a chunk's first eight bytes, then its next four under its number. The
    spelling of number n ends at `offsets[n]`.
    """
    ids, spellings, offsets = out
    mask, one, half = np.uint64(len(slots) - 2), np.uint64(1), np.uint64(32)
    used = distinct = passed = found = offsets[0] = np.int64(0)
    next_end = ends[0] if len(ends) else len(folded)
    for first in range(0, len(folded), _BATCH):
        found = _add_edges(folded, first, edges, found)
        _hash(folded, edges, found // 2, slots, keys)
        for k in range(found // 2):
            start, stop = edges[2 * k], edges[2 * k + 1]
            if next_end < start:
                while passed < len(ends) and ends[passed] < start:
                    passed += 1
                next_end = ends[passed] if passed < len(ends) else len(folded)
                ids[used] = 0
                used += 1
            low, high, slot = keys[k, 0], keys[k, 1], keys[k, 2]
            while True:
                number = np.int64(slots[slot + one] >> half)
                if (slots[slot] == low) & (np.uint32(slots[slot + one]) == high) and (
                    stop - start < _KEY
                    or _same_tail(
                        folded, start, stop, spellings, offsets[number - 1], offsets[number] - 1
                    )
                ):
                    break
                if number == 0:
                    distinct += 1
                    number = np.int64(distinct)
                    if 4 * distinct > len(slots):
                        return -1, 0
                    slots[slot], slots[slot + one] = low, high | (np.uint64(number) << half)
                    offsets[number] = _spell(folded, start, stop, spellings, offsets[number - 1])
                    break
                slot = (slot + np.uint64(2)) & mask
            ids[np.uint64(used)] = number
            used += 1
        edges[0], found = edges[found - (found > 0)], found & 1
    if passed < len(ends):
        ids[used] = 0
    return used + (passed < len(ends)), distinct


@inlined
def _spell(folded: Array, start: int, stop: int, spellings: Array, at: int) -> int:
    for k in range(stop - start):
        spellings[np.uint64(at + k)] = folded[np.uint64(start + k)]
    spellings[at + stop - start] = 32
    return at + stop - start + 1


@lean_kernel
def _tally(ids: Array, counts: Array) -> None:
    for k in range(len(ids)):
        counts[ids[k]] += 1

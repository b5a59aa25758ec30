"""The compiled loop that makes one line of a paragraph or a file."""

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import inlined, lean_kernel
from eigenlex.runtime.simd import LANES, lowest_bit, nonzero_bits

_LF, _CR, _SPACE, _HYPHEN = b"\n\r -"
_SOFT_END, _UNICODE_END = "\u00ad".encode()[-1], "\u2010".encode()[-1]


@inlined
def _may_be_hyphen(raw: Array, start: int, stop: int) -> bool:
    """Say whether a line ends as a hyphen does, and not in the dash that two of them make."""
    last = raw[stop - 1]
    if last == _HYPHEN:
        return bool(stop - start > 1 and raw[stop - 2] != _HYPHEN)
    return bool((last == _SOFT_END) | (last == _UNICODE_END))


def unwrap(data: bytes, gap: bytes, state: Array) -> tuple[bytes, list[int]]:
    """Return a block's lines without their margins, each followed by a space.

    Args:
        data: The block, which is not empty.
        gap: The byte that follows each paragraph.
        state: Whether the line, and whether the paragraph, has begun. It is kept between blocks.

    Returns:
        The text, and the place in it of each space between a hyphen and the next line.
    """
    out, breaks = np.empty(len(data), np.uint8), np.empty(len(data) // 2 + 1, np.uint32)
    marks = np.zeros(len(data) + LANES, np.uint8)
    used, found = _unwrap(np.frombuffer(data, np.uint8), marks, gap[0], state, out, breaks)
    return out[:used].tobytes(), breaks[:found].tolist()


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

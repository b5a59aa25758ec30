"""The compiled loop that makes one line of a paragraph or a file."""

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import inlined, lean_kernel

_SPACE, _HYPHEN = b" -"
_SOFT_END, _UNICODE_END = "\u00ad".encode()[-1], "\u2010".encode()[-1]


@inlined
def _may_be_hyphen(raw: Array, start: int, stop: int) -> bool:
    """Say whether a line ends as a hyphen does, and not in the dash that two of them make."""
    last = raw[stop - 1]
    if last == _HYPHEN:
        return bool(stop - start > 1 and raw[stop - 2] != _HYPHEN)
    return bool((last == _SOFT_END) | (last == _UNICODE_END))


@lean_kernel
def unwrap(
    raw: Array, ends: Array, gap: int, state: Array, out: Array, breaks: Array
) -> tuple[np.int64, np.int64]:
    """Copy lines without their margins, with a space after each; return the bytes and the breaks.

    Args:
        raw: A block of text.
        ends: The places of its line ends.
        gap: The byte that follows each paragraph.
        state: Whether the line, and whether the paragraph, has begun. It is kept between blocks.
        out: Takes the text, which gets no longer.
        breaks: Takes the place in `out` of each space between a hyphen and the next line.
    """
    used = found = start = np.int64(0)
    hyphenated = False
    for line in range(len(ends) + 1):
        is_whole = line < len(ends)
        stop = end = ends[line] if is_whole else len(raw)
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

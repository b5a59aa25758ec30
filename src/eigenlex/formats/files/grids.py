"""The kernel that cuts the regular rows of a large table. `csv` reads whatever it stops at."""

from collections.abc import Iterable

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import lean_kernel

_LF, _CR, _QUOTE, _SPACE = b'\n\r" '


def cut_columns(
    data: bytes, separator: str, width: int, places: Iterable[int], *, quoted: bool, multiline: bool
) -> tuple[dict[int, bytes], int, int]:
    """Return columns of the regular rows that start some text, and their bytes and lines."""
    raw = np.frombuffer(data, np.uint8, data.rfind(b"\n") + 1)
    plain = np.arange(256) < 128
    plain[[_LF, _CR, ord(separator), _QUOTE]] = False, False, False, not quoted
    (cells, out), edges = np.empty((2, len(raw)), np.uint8), np.empty(len(raw) + 1, np.int32)
    count, size, lines = _cut(raw, plain, ord(separator), width, multiline, cells, edges)
    columns = {
        k: out[: _gather(cells, edges[: count + 1], k, width, out)].tobytes() for k in places
    }
    return columns, size, lines


@lean_kernel
def _cut(  # noqa: C901
    raw: Array, plain: Array, separator: int, width: int, multiline: bool, out: Array, edges: Array
) -> tuple[int, int, int]:
    """Copy each cell to a line, which starts at its edge, without quotes. `raw` ends in LF."""
    at, used, one = np.uint64(0), np.uint64(0), np.uint64(1)
    done, cell, lines, inside, edges[0] = (0, 0, 0), 0, 0, False, 0
    while at < len(raw):
        while plain[raw[at]]:
            out[used] = raw[at]
            at, used = at + one, used + one
        byte, at = raw[at], at + one
        after = raw[at] if at < len(raw) else _LF
        if byte >= 128:  # A character of UTF-8 says how many bytes follow.
            if not 0xC2 <= byte <= 0xF4:
                return done
            for _ in range(1 + (byte >= 0xE0) + (byte >= 0xF0)):
                if raw[at] >> 6 != 2:
                    return done
                out[used], byte = byte, raw[at]
                at, used = at + one, used + one
        elif byte == _QUOTE and not inside:
            if used == edges[cell]:
                inside = True
                continue
            if out[edges[cell]] == _SPACE:  # Blanks may stand before an opening quote.
                return done
        elif byte == _QUOTE:
            if after != _QUOTE:
                if after != separator and after != _LF and after != _CR:
                    return done
                inside = False
                continue
            at += one
        elif inside:
            if byte != separator:
                if not multiline:
                    return done
                byte, lines = _SPACE, lines + (byte == _LF or after != _LF)
        elif byte == _CR:
            if after != _LF:
                return done
            continue
        else:
            cell += 1
            edges[cell] = used + one
            if byte == _LF:
                if cell - done[0] != width:
                    return done
                lines += 1
                done = cell, np.int64(at), lines  # type: ignore[assignment]
            byte = _LF
        out[used] = byte
        used += one
    return done


@lean_kernel
def _gather(cells: Array, edges: Array, place: int, width: int, out: Array) -> int:
    used = np.uint64(0)
    for cell in range(place, len(edges) - 1, width):
        start, size = np.uint64(edges[cell]), np.uint64(edges[cell + 1] - edges[cell])
        for k in range(size):
            out[used + np.uint64(k)] = cells[start + np.uint64(k)]
        used += size
    return np.int64(used)  # type: ignore[return-value]

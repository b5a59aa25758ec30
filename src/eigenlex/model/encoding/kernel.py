"""The sums of many documents at once. Words are looked up once a spelling, not once a token."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress, repeat

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import kernel
from eigenlex.runtime.simd import prefetch
from eigenlex.text.scan import SEVERAL, Interner, expand
from eigenlex.text.tokenizer import Tokenizer

_END = b"\xff"  # No text in UTF-8 holds this byte, so as a chunk it can part the documents.
_AHEAD = 4
_LINE_FLOATS = 16


def numbered(
    texts: Sequence[str], tokenizer: Tokenizer, ids: Mapping[str, int]
) -> tuple[Array, Array]:
    """Return the id of every token, or -1, and where each text starts and the last one ends."""
    parted = b" %b " % _END
    data = parted.join([b"", *(text.encode(errors="replace") for text in texts)])
    scan = Interner(len(data) // 64)
    found = scan.ids(tokenizer.for_scan(data), tokenizer.byte_table())
    spellings = scan.spellings(1)  # The first chunk is the one that parts.
    chunks = spellings.tobytes().decode().split(" ")[:-1]
    hard = tokenizer.hard_chunks(spellings)
    split = tokenizer.split_each(list(compress(chunks, hard.tolist())))
    lengths = np.ones(len(chunks), np.int64)
    lengths[hard] = list(map(len, split))
    rows, from_hard = np.empty(lengths.sum(), np.int32), np.repeat(hard, lengths)
    rows[~from_hard] = list(map(ids.get, compress(chunks, (~hard).tolist()), repeat(-1)))
    rows[from_hard] = list(map(ids.get, chain.from_iterable(split), repeat(-1)))
    lengths, rows = np.append([0, 1], lengths), np.append(np.int32(-2), rows)  # Each text's mark.
    starts, single = lengths.cumsum() - lengths, np.full(len(lengths), SEVERAL, np.int32)
    marked = np.empty(lengths @ scan.counts[: len(lengths)], np.int32)
    expand(found, starts, lengths, rows, single, marked)
    marks = np.flatnonzero(np.append(marked == -2, True))
    return marked[marked != -2], marks - np.arange(len(marks))


@kernel
def summed(rows: Array, starts: Array, table: Array) -> Array:
    """Return the sum of each document's rows, of those that the table has."""
    dim, flat = table.shape[1], table.ravel()
    sums = np.zeros((len(starts) - 1, dim), np.float32)
    for document in range(len(sums)):
        total = sums[document]
        for k in range(starts[document], starts[document + 1]):
            ahead = np.int64(rows[min(k + _AHEAD, len(rows) - 1)])
            for offset in range(0, dim, _LINE_FLOATS):
                prefetch(flat, ahead * dim + offset)
            if 0 <= rows[k] < len(table):
                row = table[rows[k]]
                for j in range(dim):
                    total[j] += row[j]
    return sums

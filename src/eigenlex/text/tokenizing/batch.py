"""A run of text that is tokenised in memory: all of a corpus, or a part of a large one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import kernel, lean_kernel
from eigenlex.runtime.resources import current
from eigenlex.runtime.threads import slices, stream, thread_map
from eigenlex.text.corpus import BREAK
from eigenlex.text.reading.blocks import Block
from eigenlex.text.scan import Interned, intern
from eigenlex.text.tokenizer import PAUSE, Tokenizer
from eigenlex.text.tokenizing.lexicon import SPACE, Lexicon, Tally, build_lexicon, merged, stacked

_PAUSE = ord(PAUSE)


@dataclass(frozen=True, eq=False)
class Batch:
    """Scanned blocks and their words.

    Attributes:
        pieces: The blocks, by number, until `take_ids` uses them up.
        chunk_ids: For each piece, the places of its chunks in the lexicon.
        lexicon: The words of every chunk.
        opens: Whether the text starts with a line end, which is left out of the pieces.
        closes: Whether it ends with one; None if it is empty.
        last: Whether the blocks ran out.
    """

    pieces: dict[int, Interned]
    chunk_ids: list[Array]
    lexicon: Lexicon
    opens: bool
    closes: bool | None
    last: bool

    def take_ids(self, ranks: Array) -> Array:
        """Return a `BREAK` and then the text, with `ranks[k]` for word k of the lexicon."""
        lexicon, word_ids = self.lexicon, ranks[self.lexicon.ids]
        sizes = [
            piece.counts[0] + piece.counts[1:] @ lexicon.lengths[ids]
            for piece, ids in zip(self.pieces.values(), self.chunk_ids, strict=True)
        ]
        offsets = np.cumsum([1, *sizes])
        out = np.empty(offsets[-1], np.uint32)
        out[0] = BREAK

        def write(k: int) -> None:
            starts, lengths = lexicon.starts[self.chunk_ids[k]], lexicon.lengths[self.chunk_ids[k]]
            span = out[offsets[k] : offsets[k + 1]]
            single = np.full(len(starts) + 1, BREAK, np.uint32)
            _expand(self.pieces.pop(k).ids, starts, lengths, word_ids, single, span)

        thread_map(write, range(len(sizes)))
        return out


def scan_batch(blocks: Iterator[Block], tokenizer: Tokenizer, limit: int) -> Batch:
    """Take blocks, at least one, until they run out or would take over `limit` bytes."""
    table, size, last = tokenizer.byte_table(), 0, True

    def allowed() -> Iterator[Block]:
        nonlocal last
        for block in blocks:
            yield block
            if size > max(limit, 0):
                last = False
                return

    pieces: list[Interned] = []
    opens, closes = False, None
    for piece in stream(lambda block: _scan(block, tokenizer, table), allowed()):
        if len(piece.ids) == 0:
            continue
        size += 8 * len(piece.ids) + _chunks(piece).footprint
        at_break = bool(piece.ids[0] == 0)
        opens = at_break if closes is None else opens
        if at_break and closes is not False:  # A run of line ends is one break.
            piece.counts[0] -= 1
            pieces.append(replace(piece, ids=piece.ids[1:]))
        else:
            pieces.append(piece)
        closes = bool(piece.ids[-1] == 0)
    chunks, places = _merged_by_threads([_chunks(piece) for piece in pieces])
    edges = np.cumsum([len(piece.counts) - 1 for piece in pieces], dtype=np.int64)
    chunk_ids = np.split(places, edges)[:-1]
    lexicon = build_lexicon(chunks, tokenizer)
    return Batch(dict(enumerate(pieces)), chunk_ids, lexicon, opens, closes, last)


def _scan(block: Block, tokenizer: Tokenizer, table: bytes) -> Interned:
    data: bytes | Array = tokenizer.for_scan(block.data)
    if tokenizer.marks_pauses and tokenizer.kind != "social":  # A link keeps its punctuation.
        data = _pauses_apart(np.frombuffer(data, np.uint8), np.frombuffer(table, np.uint8))
    ends = (block if len(data) == len(block.data) else replace(block, data=bytes(data))).ends
    piece = intern(data, table, ends=ends)
    try:  # Every byte above 127 is in some chunk, so the distinct chunks tell of them all.
        piece.spellings.tobytes().decode()
    except UnicodeDecodeError:
        block.check_utf8()
    return piece


@kernel
def _pauses_apart(raw: Array, table: Array) -> Array:
    """Put blanks around each punctuation mark, so that the words beside it stay plain chunks."""
    out, used, one = np.empty(3 * len(raw), np.uint8), np.uint64(0), np.uint64(1)
    for byte in raw:  # Without a branch: all three bytes are written, and one or three are kept.
        mark = table[byte] == _PAUSE
        out[used], out[used + one], out[used + one + one] = SPACE if mark else byte, byte, SPACE
        used += one + np.uint64(2 * mark)
    return out[:used]


def _merged_by_threads(tallies: list[Tally]) -> tuple[Tally, Array]:
    """Return `merged(stacked(tallies))`, after each thread has merged a share of them."""
    shares = slices(len(tallies), max(8, -(-len(tallies) // current().threads)))
    if len(shares) < 2:
        return merged(stacked(tallies))
    parts = list(stream(lambda share: merged(stacked(tallies[share])), shares))
    total, places = merged(stacked([part for part, _ in parts]))
    moved = np.split(places, np.cumsum([len(part) for part, _ in parts]))
    return total, np.concatenate([moved[k][own] for k, (_, own) in enumerate(parts)])


def _chunks(piece: Interned) -> Tally:
    return Tally(piece.spellings, piece.counts[1:])


@lean_kernel
def _expand(
    chunks: Array, starts: Array, lengths: Array, word_ids: Array, single: Array, out: Array
) -> None:
    several = BREAK - 2
    for k in range(len(starts)):
        single[k + 1] = word_ids[starts[k]] if lengths[k] == 1 else several
    used = np.uint64(0)
    for chunk in chunks:
        if single[chunk] != several:
            out[used] = single[chunk]
            used += np.uint64(1)
        else:
            for k in range(lengths[chunk - 1]):
                out[used] = word_ids[starts[chunk - 1] + k]
                used += np.uint64(1)

"""From blocks to their distinct chunks, and so to words: Unicode's rules run once a chunk."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import warn
from eigenlex.formats.files.limits import MAX_WORD_LENGTH
from eigenlex.runtime.jit import kernel, lean_kernel
from eigenlex.runtime.resources import FEWER_WORDS, require_memory
from eigenlex.runtime.threads import stream, thread_map
from eigenlex.text.account import counted
from eigenlex.text.corpus import BREAK, RARE
from eigenlex.text.reading.blocks import Block
from eigenlex.text.scan import SEVERAL, SPACED, Interner, expand
from eigenlex.text.settings import Reading, tokenizer_for
from eigenlex.text.tokenizer import PAUSE, Tokenizer, compiled
from eigenlex.text.vocabulary import Vocabulary

SPACE, _NEWLINE, _PAUSE = f" \n{PAUSE}".encode()
_SPLIT_BYTES = 1 << 11  # So little at once that most needs no normalising, which is slow.
_ROOM = 1 << 23  # So large an array goes back to the system when it is freed, in large pages.
_MARKS = rf"([\p{{M}}\p{{Cf}}]{{{MAX_WORD_LENGTH}}})[\p{{M}}\p{{Cf}}]+"
"""An endless run of combining marks is cut short: normalising one takes quadratic time."""


@dataclass(frozen=True, eq=False)
class Tally:
    """UTF-8 spellings, each followed by a space, and how often each was seen."""

    spellings: Array
    counts: Array

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def footprint(self) -> int:
        """The most memory that merging or splitting these spellings takes."""
        return 60 * len(self) + 16 * len(self.spellings)

    def where(self, chosen: Array) -> "Tally":
        """Return the spellings for which `chosen` is true."""
        out = np.empty_like(self.spellings)
        return Tally(out[: _select(self.spellings, chosen, out)].copy(), self.counts[chosen])

    def sizes(self) -> Array:
        """Return the bytes in each spelling."""
        return np.diff(np.flatnonzero(self.spellings == SPACE), prepend=-1) - 1

    def rough_order(self) -> Array:
        """Return the order of the spellings by their first eight bytes."""
        padded = np.append(self.spellings, np.zeros(8, np.uint8))
        heads: Array = np.ndarray(len(self.spellings), ">u8", padded, strides=(1,))
        starts = np.append(0, np.flatnonzero(self.spellings == SPACE) + 1)[:-1]
        return np.argsort(heads[starts].astype(np.uint64))

    def words(self) -> list[str]:
        """Return the spellings as strings."""
        return self.spellings.tobytes().decode().split(" ")[:-1]


def stacked(tallies: Sequence[Tally]) -> Tally:
    """Put tallies one after another."""
    return Tally(
        np.concatenate([np.zeros(0, np.uint8), *(tally.spellings for tally in tallies)]),
        np.concatenate([np.zeros(0, np.int64), *(tally.counts for tally in tallies)]),
    )


def merged(tally: Tally) -> tuple[Tally, Array]:
    """Add up equal spellings; also return the place of each old one among the new."""
    places = (distinct := Interner(len(tally))).ids(tally.spellings, SPACED) - 1
    counts = np.zeros(distinct.size, np.int64)
    np.add.at(counts, places, tally.counts)
    return Tally(distinct.spellings().copy(), counts), places


def totals(
    tallies: Callable[[], Iterable[Tally]], limit: int, only: tuple[int, int] = (0, 1)
) -> Iterator[Tally]:
    """Yield the sum of some tallies in parts that share no word, each within `limit` bytes.

    A part is the words whose hash has one remainder. When it outgrows the limit, the modulus
    doubles and half of the words are left for a later pass over `tallies`. `only` is a remainder
    and a modulus, a power of two, to start from.
    """
    classes = [only]
    while classes:
        remainder, modulus = classes.pop()
        held, size = [], 0
        for tally in tallies():
            held.append(_in_class(tally, remainder, modulus))
            size += held[-1].footprint
            if size > limit:
                total = merged(stacked(held))[0]
                while total.footprint > limit // 2 and len(total) > 1 and modulus < 2**32:
                    classes.append((remainder + modulus, 2 * modulus))
                    modulus *= 2
                    total = _in_class(total, remainder, modulus)
                held, size = [total], total.footprint
        yield merged(stacked(held))[0]


def _in_class(tally: Tally, remainder: int, modulus: int) -> Tally:
    if modulus == 1:
        return tally
    hashes = np.empty(len(tally), np.uint32)
    _hash_each(tally.spellings, hashes)
    return tally.where(hashes & (modulus - 1) == remainder)


@lean_kernel
def _hash_each(spellings: Array, hashes: Array) -> None:
    word, mixed = np.uint64(0), np.uint64(0)
    for k in range(len(spellings)):  # Without a branch: each byte writes, and the space is last.
        mixed = (mixed ^ np.uint64(spellings[k])) * np.uint64(0x9E3779B97F4A7C15)
        hashes[word] = mixed >> np.uint64(32)
        word += np.uint64(spellings[k] == SPACE)
        mixed &= np.uint64(spellings[k] == SPACE) - np.uint64(1)


@lean_kernel
def _select(spellings: Array, chosen: Array, out: Array) -> np.uint64:
    used, word = np.uint64(0), np.uint64(0)
    for k in range(len(spellings)):
        out[used] = spellings[k]
        used += np.uint64(chosen[word])
        word += np.uint64(spellings[k] == SPACE)
    return used


def _split(chunks: Tally, tokenizer: Tokenizer) -> tuple[Tally, Array]:
    """Return the words in some chunks, in order and between blanks, and how many are in each."""
    data, parts, start = chunks.spellings.tobytes(), [], 0
    endless = chunks.sizes().max(initial=0) > MAX_WORD_LENGTH
    while start < len(data):  # A chunk goes in as a line, and comes back with any number of words.
        stop = data.find(b" ", start + _SPLIT_BYTES) + 1 or len(data)
        lines = data[start:stop].decode().replace(" ", "\n")
        lines = compiled(_MARKS).sub(r"\1", lines) if endless else lines
        parts.append(tokenizer.spaced(lines).encode())
        start = stop
    split = np.frombuffer(b"".join(parts), np.uint8)
    blank = (split == SPACE) | (split == _NEWLINE)
    word_ends = np.flatnonzero(~blank[:-1] & blank[1:])
    found = np.diff(np.searchsorted(word_ends, np.flatnonzero(split == _NEWLINE)), prepend=0)
    return Tally(split, np.repeat(chunks.counts, found)), found


def shortlist(words: Tally, reading: Reading) -> Array:
    """Say which words may yet be kept, whatever others join them; refuse too many to hold."""
    chosen: Array = words.counts >= reading.min_count
    if reading.max_words is not None:
        rivals = words.counts[chosen & (words.sizes() <= MAX_WORD_LENGTH)]
        if len(rivals) > reading.max_words:
            chosen &= words.counts >= np.partition(rivals, -reading.max_words)[-reading.max_words]
    if tokenizer_for(reading).marks_pauses:  # However few, they must not pass for rare words.
        chosen |= words.spellings[np.flatnonzero(words.spellings == SPACE) - 1] == _PAUSE
    kept = int(np.count_nonzero(chosen))
    require_memory(0, f"A vocabulary of {kept:,} words or more", words=kept, fix=FEWER_WORDS)
    return chosen


def rank(words: Tally, reading: Reading) -> tuple[Vocabulary, Array]:
    """Return the words that are kept, and the id of every word, which may be `RARE`."""
    chosen = shortlist(words, reading)
    common = words.where(chosen)
    strings, rough = common.words(), common.rough_order().tolist()  # It leaves little to sort.
    order = np.array(sorted(rough, key=strings.__getitem__), np.int64)
    large = np.flatnonzero(common.sizes() > MAX_WORD_LENGTH).tolist()
    if endless := [k for k in large if len(strings[k]) > MAX_WORD_LENGTH]:
        warn(f"Left out {counted(len(endless), 'word')} of over {MAX_WORD_LENGTH:,} characters.")
        order = order[~np.isin(order, endless)]
    order = order[np.argsort(-common.counts[order], kind="stable")][: reading.max_words]
    ranks = np.full(len(words), RARE, np.uint32)
    ranks[np.flatnonzero(chosen)[order]] = np.arange(len(order))
    kept = list(map(strings.__getitem__, order.tolist()))
    return Vocabulary(kept, common.counts[order], tokenizer_for(reading)), ranks


def spelt(vocabulary: Vocabulary) -> Tally:
    """Return a vocabulary's words as bytes."""
    spellings = np.frombuffer(" ".join([*vocabulary.words, ""]).encode(), np.uint8)
    return Tally(spellings, np.zeros(len(vocabulary), np.int64))


def look_up(words: Tally, known: Tally) -> Array:
    """Return the place of every word among the known ones, or `RARE`."""
    both = stacked([known, words])
    numbers = Interner(len(both)).ids(both.spellings, SPACED)
    places = np.full(len(both) + 1, RARE, np.uint32)
    places[numbers[: len(known)]] = np.arange(len(known))
    return places[numbers[len(known) :]]


@dataclass(frozen=True, eq=False)
class Batch:
    """Scanned blocks and their words: all of a corpus, or as much as fits in memory."""

    words: Tally
    starts: Array
    lengths: Array
    ids: Array  # Chunk k is `lengths[k]` of the words, whose places start at `ids[starts[k]]`.
    pieces: dict[int, tuple[Array, int]]  # Ids, and the chunk of their 0; until `take_ids`.
    opens: bool  # Whether the text starts with a line end, which is left out of the pieces.
    closes: bool | None  # Whether it ends with one; None if it is empty.
    last: bool  # Whether the blocks ran out.

    def take_ids(self, ranks: Array) -> Array:
        """Return a `BREAK` and then the text, with `ranks[k]` for word k."""
        word_ids, pieces = np.append(ranks[self.ids], np.uint32(BREAK)), self.pieces.values()
        single = np.full(len(self.starts), SEVERAL, np.uint32)
        single[self.lengths == 1] = word_ids[self.starts[self.lengths == 1]]
        sizes = list(stream(lambda piece: _sum_at(self.lengths[piece[1] :], piece[0]), pieces))
        offsets = np.cumsum([1, *sizes])
        out = np.empty(offsets[-1], np.uint32)
        out[0] = BREAK

        def write(k: int) -> None:
            (ids, first), span = self.pieces.pop(k), out[offsets[k] : offsets[k + 1]]
            expand(ids, self.starts[first:], self.lengths[first:], word_ids, single[first:], span)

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

    # Each thread numbers the chunks for itself, and soon meets few new ones.
    interners: dict[int, Interner] = {}
    pieces, opens, closes = [], False, None
    for ids, thread, taken in stream(partial(_scan, tokenizer, table, interners), allowed()):
        if len(ids):
            size, at_break = size + taken, bool(ids[0] == 0)
            opens = at_break if closes is None else opens
            repeats = at_break and closes is not False  # A run of line ends is one break.
            pieces.append((ids[repeats:], thread))
            closes = bool(ids[-1] == 0)
    edges = np.cumsum([0, *(own.size for own in interners.values())])[:-1]
    firsts = dict(zip(interners, edges + np.arange(len(edges)), strict=True))
    chunks = stacked([_met(interners.pop(thread)) for thread in firsts])
    hard = tokenizer.hard_chunks(chunks.spellings)
    distinct, places = merged(chunks.where(hard))
    split, found = _split(distinct, tokenizer)
    lengths, starts = np.ones(len(chunks), np.uint32), np.cumsum(~hard) - 1
    lengths[hard] = found[places]
    starts[hard] = (len(chunks) - len(places) + np.cumsum(found) - found)[places]
    words, ids = merged(stacked([chunks.where(~hard), split]))
    starts, lengths = np.insert(starts, edges, -1), np.insert(lengths, edges, 1)  # The line ends.
    numbered = {k: (own, firsts[thread]) for k, (own, thread) in enumerate(pieces)}
    return Batch(words, starts, lengths, ids, numbered, opens, closes, last)


def _met(known: Interner, after: int = 0) -> Tally:
    return Tally(known.spellings(after), known.counts[after + 1 : known.size + 1])


def _scan(
    tokenizer: Tokenizer, table: bytes, interners: dict[int, Interner], block: Block
) -> tuple[Array, int, int]:
    """Return the ids of a block's chunks, the thread whose ids they are, and the memory taken."""
    if (thread := threading.get_ident()) not in interners:
        interners[thread] = Interner(len(block.data) // 32, _ROOM)
    data: bytes | Array = tokenizer.for_scan(block.data)
    if tokenizer.marks_pauses and tokenizer.kind != "social":  # A link keeps its punctuation.
        data = _pauses_apart(np.frombuffer(data, np.uint8), np.frombuffer(table, np.uint8))
    ends = (block if len(data) == len(block.data) else replace(block, data=bytes(data))).ends
    before, ids = interners[thread].size, interners[thread].ids(data, table, ends)
    new = _met(interners[thread], before)
    try:  # Every byte above 127 is in some chunk, so the new chunks tell of them all.
        new.spellings.tobytes().decode()
    except UnicodeDecodeError:
        block.check_utf8()
    return ids, thread, 8 * len(ids) + new.footprint


@kernel
def _pauses_apart(raw: Array, table: Array) -> Array:
    """Put blanks around each punctuation mark, so that the words beside it stay plain chunks."""
    out, used, one = np.empty(3 * len(raw), np.uint8), np.uint64(0), np.uint64(1)
    for byte in raw:  # Without a branch: all three bytes are written, and one or three are kept.
        mark = table[byte] == _PAUSE
        out[used], out[used + one], out[used + one + one] = SPACE if mark else byte, byte, SPACE
        used += one + np.uint64(2 * mark)
    return out[:used]


@lean_kernel
def _sum_at(values: Array, places: Array) -> int:
    total = 0
    for k in range(len(places)):
        total += values[places[k]]
    return total

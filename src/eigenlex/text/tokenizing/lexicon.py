"""From distinct chunks to a vocabulary. Unicode rules run once a chunk, not once a token."""

from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import warn
from eigenlex.formats.files.limits import MAX_WORD_LENGTH
from eigenlex.runtime.budget import FEWER_WORDS, require_memory
from eigenlex.text.corpus import RARE
from eigenlex.text.scan import SPACED, intern
from eigenlex.text.settings import Reading, tokenizer_for
from eigenlex.text.tokenizer import PAUSE, Tokenizer
from eigenlex.text.tokenizing.tally import SPACE, Tally, merged, stacked
from eigenlex.text.vocabulary import Vocabulary

_NEWLINE = ord("\n")
_SPLIT_BYTES = 1 << 11  # So little at once that most needs no normalising, which is slow.


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Words, and for chunk k the `lengths[k]` places among them that start at `ids[starts[k]]`."""

    words: Tally
    starts: Array
    lengths: Array
    ids: Array


def build_lexicon(chunks: Tally, tokenizer: Tokenizer) -> Lexicon:
    """Split distinct chunks into words."""
    hard = tokenizer.hard_chunks(chunks.spellings)
    split, found = _split(chunks.where(hard), tokenizer)
    easy = len(chunks) - len(found)
    lengths, starts = np.ones(len(chunks), np.int64), np.cumsum(~hard) - 1
    lengths[hard], starts[hard] = found, easy + np.cumsum(found) - found
    words, ids = merged(stacked([chunks.where(~hard), split]), len(chunks))
    return Lexicon(words, starts, lengths, ids)


def _split(chunks: Tally, tokenizer: Tokenizer) -> tuple[Tally, Array]:
    """Return the words in some chunks, in order and between blanks, and how many are in each."""
    data, parts, start = chunks.spellings.tobytes(), [], 0
    endless = chunks.sizes().max(initial=0) > MAX_WORD_LENGTH
    while start < len(data):  # A chunk goes in as a line, and comes back with any number of words.
        stop = data.find(b" ", start + _SPLIT_BYTES) + 1 or len(data)
        lines = data[start:stop].decode().replace(" ", "\n")
        parts.append(tokenizer.spaced(_tamed(lines) if endless else lines).encode())
        start = stop
    split = np.frombuffer(b"".join(parts), np.uint8)
    blank = (split == SPACE) | (split == _NEWLINE)
    word_ends = np.flatnonzero(~blank[:-1] & blank[1:])
    found = np.diff(np.searchsorted(word_ends, np.flatnonzero(split == _NEWLINE)), prepend=0)
    return Tally(split, np.repeat(chunks.counts, found)), found


def _tamed(lines: str) -> str:
    """Cut short any endless run of combining marks: normalising one takes quadratic time."""
    import regex

    return str(
        regex.sub(rf"([\p{{M}}\p{{Cf}}]{{{MAX_WORD_LENGTH}}})[\p{{M}}\p{{Cf}}]+", r"\1", lines)
    )


def shortlist(words: Tally, reading: Reading) -> Array:
    """Say which words may yet be kept, whatever others join them; refuse too many to hold."""
    chosen: Array = words.counts >= reading.min_count
    if reading.max_words is not None:
        rivals = words.counts[chosen & (words.sizes() <= MAX_WORD_LENGTH)]
        if len(rivals) > reading.max_words:
            chosen &= words.counts >= np.partition(rivals, -reading.max_words)[-reading.max_words]
    if tokenizer_for(reading).marks_pauses:  # However few, they must not pass for rare words.
        ends = np.flatnonzero(words.spellings == SPACE)
        chosen |= words.spellings[ends - 1] == ord(PAUSE)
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
        warn(f"Left out {len(endless):,} words of over {MAX_WORD_LENGTH:,} characters.")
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
    numbers = intern(both.spellings, SPACED, expected=len(both)).ids
    places = np.full(len(both) + 1, RARE, np.uint32)
    places[numbers[: len(known)]] = np.arange(len(known))
    return places[numbers[len(known) :]]


def add_occurrences(total: Array, counts: Array, ranks: Array) -> None:
    """Add the counts of distinct words, whose ids are `ranks`, to a vocabulary's."""
    known = ranks != RARE
    total[ranks[known]] += counts[known]

"""Where the sentences of a corpus lie. Word ids keep no punctuation, so the text is read again."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, suppress_warnings, warn
from eigenlex.text.corpus import BREAK, Corpus
from eigenlex.text.reading.blocks import Block
from eigenlex.text.reading.documents import text_blocks
from eigenlex.text.reading.sources import InMemory
from eigenlex.text.tokenizer import Tokenizer

MAX_SENTENCE = 200
"""A longer run of tokens without a stop is cut into sentences of this length."""

# A stop and its closing marks, before a blank. The point of an initial, in U.S. or e.g., is none.
_END = re.compile(
    (r"""([.!?](?<![ .(][A-Z]\.)(?<!\.[a-z]\.)(?:["')\]]|”|’|»)*)""" + "(?:[ \t]|\xa0)").encode()
)
_OTHER_STOPS = tuple(stop.encode() for stop in "。！？।॥؟۔։።")


@dataclass(frozen=True, eq=False)
class Sentences:
    """Sentence k takes `lengths[k]` places of a corpus's ids, from `starts[k]`."""

    starts: Array
    lengths: Array

    def __len__(self) -> int:
        return len(self.starts)

    def places(self, chosen: Array) -> Array:
        """Return the place of every token of some sentences."""
        lengths = self.lengths[chosen]
        return np.asarray(np.repeat(self.starts[chosen], lengths) + _counting_up(lengths))


def find_sentences(corpus: Corpus, documents: Sequence[object] | None = None) -> Sentences:
    """Find the sentences of the `documents` or the files. With neither, each document is one."""
    parted, origin = corpus, corpus.origin
    if documents is not None:
        with suppress_warnings():
            parted = _parted(text_blocks(InMemory(documents), origin.reading, quiet=True), corpus)
    elif origin.sources:
        require_rereadable(origin.sources)
        parted = _parted(text_blocks(origin.sources, origin.reading, quiet=True), corpus)
    whole = np.diff(parted.breaks) - 1
    if 2 * whole[whole > MAX_SENTENCE].sum() > whole.sum():
        warn(
            f"Most of the text has no sentence ends, so every {MAX_SENTENCE} tokens count as a"
            " sentence. Keep the punctuation, or put one sentence on each line."
        )
    pieces = -(-whole // MAX_SENTENCE)  # None of an empty sentence, and several of an endless one.
    rest = np.repeat(whole, pieces) - MAX_SENTENCE * _counting_up(pieces)
    lengths = np.minimum(rest, MAX_SENTENCE)
    before = np.cumsum(lengths) - lengths
    before_breaks = corpus.breaks - np.arange(len(corpus.breaks))
    return Sentences(before + np.searchsorted(before_breaks, before, "right"), lengths)


def require_rereadable(paths: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse standard input, a pipe, or a file that is gone."""
    for path in paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            raise EigenlexError(
                f"Finding sentences takes a second reading, and {path} cannot be read again."
                " Save the text to a file, and pass that."
            )


def _parted(blocks: Iterable[Block], corpus: Corpus) -> Corpus:
    """Read the same text with each sentence as a document."""
    from eigenlex.text.tokenizing import encode, selection  # With Numba.

    reading = corpus.origin.reading
    # Text that is already split keeps its punctuation inside its tokens, so only blanks may go.
    blank = b" " if reading.tokenizer == "whitespace" else b""
    # After these words a stop lies inside a phrase, as in St. Louis.
    phrases = "\n".join((corpus.vocabulary.tokenizer or Tokenizer()).phrases or ())
    abbreviations = {word.casefold() for word in re.findall(r"(\w+) ?[.!?]\S* ", phrases)}

    def unless_abbreviated(end: re.Match[bytes]) -> bytes:
        before = end.string[max(end.start() - 100, 0) : end.start()].decode(errors="ignore")
        word = "".join(re.findall(r"\w+\Z", before)).casefold()
        return end[0] if word in abbreviations else end[1] + b"\n"

    def part(block: Block) -> Block:
        data = _END.sub(unless_abbreviated if abbreviations else rb"\1\n", block.data)
        for stop in _OTHER_STOPS:
            data = data.replace(stop + blank, stop + b"\n")
        return replace(block, data=data)

    # Sentences would give other phrases, and count as more documents.
    over = corpus.vocabulary if selection.selects_words(reading) else None
    parted = encode.encode(map(part, blocks), reading, corpus.origin.sources, over=over)
    if not np.array_equal(parted.ids[parted.ids != BREAK], corpus.ids[corpus.ids != BREAK]):
        name = corpus.origin.sources[0] if corpus.origin.sources else "The text"
        raise EigenlexError(f"{name} has changed since it was first read. Read it again.")
    return parted


def _counting_up(lengths: Array) -> Array:
    """Return 0 to n - 1 for each length n, joined."""
    return np.asarray(np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths))

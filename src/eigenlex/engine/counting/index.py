"""Where each word occurs, so that its row can be counted alone."""

from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.resources import current
from eigenlex.runtime.threads import slices, thread_map
from eigenlex.text.corpus import BREAK

SPARE = 16
"""Words that are no context are counted into spare cells. With one, each would wait on the last."""
_SEGMENT_TOKENS = 1 << 21


@dataclass(frozen=True, eq=False)
class Index:
    """The text as column ids, and the places of each word in it.

    `text` has each token's column, `contexts` at a break, and one of the `SPARE` numbers after that
    for no context. It takes 16 bits where it can, which halves the memory that counting reads.
    Word w occurs at the rising positions `places[starts[w]:starts[w + 1]]`.
    """

    text: Array
    contexts: int
    starts: Array
    places: Array


def build_index(ids: Array, words: int, contexts: int, repeats: Array | None = None) -> Index:
    """Sort the positions of a text by word, with a counting sort over segments of it.

    With `repeats`, position i is listed `repeats[i]` times, which weights it without a copy.
    """
    even = len(ids) // (2 * current().threads) + 1
    spans = slices(len(ids), max(_SEGMENT_TOKENS, 32 * words, even))
    segments = [(ids[span], None if repeats is None else repeats[span]) for span in spans]
    text = np.empty(len(ids), np.uint16 if contexts + SPARE < 2**16 else np.uint32)
    tallies = np.zeros((len(segments), words + 1), np.int64)  # The last is for all that is no word.
    each = range(len(spans))
    thread_map(lambda k: _tally(*segments[k], contexts, text[spans[k]], tallies[k]), each)
    tallies = tallies[:, :words]
    starts = np.concatenate([[0], np.cumsum(tallies.sum(axis=0))])
    cursors = np.cumsum(tallies, axis=0) - tallies + starts[:-1]
    places = np.empty(starts[-1], np.uint32 if len(ids) < 2**32 else np.uint64)
    thread_map(lambda k: _place(*segments[k], spans[k].start, cursors[k], places), each)
    return Index(text, contexts, starts, places)


@lean_kernel
def _tally(ids: Array, repeats: Array | None, contexts: int, text: Array, tally: Array) -> None:
    for i in range(len(ids)):
        other = contexts if ids[i] == BREAK else contexts + 1 + (i & (SPARE - 1))
        text[i] = ids[i] if ids[i] < contexts else other
    words = len(tally) - 1
    for i in range(len(ids)):
        tally[np.uint64(ids[i] if ids[i] < words else words)] += (
            1 if repeats is None else repeats[i]
        )


@lean_kernel
def _place(ids: Array, repeats: Array | None, offset: int, cursors: Array, places: Array) -> None:
    for i in range(len(ids)):
        word = ids[i]
        if word < len(cursors):
            for _ in range(1 if repeats is None else repeats[i]):
                places[np.uint64(cursors[word])] = offset + i
                cursors[word] += 1

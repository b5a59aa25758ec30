"""A text of word ids, seen with some phrases joined. The text is read a piece at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from eigenlex.arrays import Array
from eigenlex.formats.storage.disk_array import DiskArray
from eigenlex.runtime.jit import kernel
from eigenlex.runtime.threads import stream
from eigenlex.text.corpus import BREAK
from eigenlex.text.tokenizer import Tokenizer
from eigenlex.text.vocabulary import Vocabulary

Result = TypeVar("Result")
PIECE_TOKENS = 1 << 19
_LOOK_AHEAD = 256
_STARTS, _GOES_ON = 1, 2


@dataclass(frozen=True, eq=False)
class Joined:
    """A text in which each phrase is one token, as in `Tokenizer.split`. Pauses stay.

    Attributes:
        text: The ids of single words and pauses.
        vocabulary: What those ids stand for.
        tokenizer: It holds the phrases, of which every word is in the vocabulary.
    """

    text: Array | DiskArray
    vocabulary: Vocabulary
    tokenizer: Tokenizer

    @cached_property
    def words(self) -> list[str]:
        """What the ids of the joined text stand for: the vocabulary, and then the new words."""
        spellings = dict.fromkeys(self.tokenizer.spellings.values())
        return [*self.vocabulary.words, *(w for w in spellings if w not in self.vocabulary.ids)]

    @cached_property
    def phrase_ids(self) -> dict[str, int]:
        """The id that each phrase becomes."""
        known = len(self.vocabulary)
        new = {word: i for i, word in enumerate(self.words[known:], known)}
        spellings = self.tokenizer.spellings.items()
        return {phrase: new.get(word) or self.vocabulary.ids[word] for phrase, word in spellings}

    def with_phrases(self, phrases: Iterable[str]) -> "Joined":
        """Return the same text with other phrases joined."""
        return replace(self, tokenizer=replace(self.tokenizer, phrases=tuple(sorted(phrases))))

    def map(self, work: Callable[[Array], Result]) -> Iterator[Result]:
        """Yield `work` of each piece. A piece starts with the last token of the one before."""
        trie = self._trie

        def piece(span: slice) -> Result:
            ids = self.text[span]
            return work(_join(ids, *trie) if self.tokenizer.phrases else ids)

        return stream(piece, self._spans(trie[0]))

    @cached_property
    def counts(self) -> Array:
        """The uses of each word."""
        if not self.tokenizer.phrases:
            return np.asarray(self.vocabulary.counts)
        counts = np.zeros(len(self.words) + 1, np.int64)
        for piece in self.map(np.asarray):
            _add_counts(piece, counts)
        return counts[:-1]

    def documents(self) -> Array:
        """Return the number of documents that hold each word."""
        table, document = np.zeros((len(self.words) + 1, 2), np.int64), 1
        for piece in self.map(np.asarray):
            document = _add_documents(piece, table, document)
        return table[:-1, 0]

    def clause_edges(self, marks: Array) -> tuple[Array, Array]:
        """Return how often each word starts and ends a clause, given the ids of punctuation."""
        table = np.zeros((len(self.words) + 1, 2), np.int64)
        closes = np.zeros(len(table), bool)
        closes[marks] = True
        for piece in self.map(np.asarray):
            _add_edges(piece, closes, table)
        return table[:-1, 0], table[:-1, 1]

    @cached_property
    def _trie(self) -> tuple[Array, Array, Array, Array]:
        ids, known = self.vocabulary.ids, len(self.vocabulary)
        phrases = {tuple(map(ids.__getitem__, p.split(" "))): i for p, i in self.phrase_ids.items()}
        return _build_trie(phrases, known)

    def _spans(self, roles: Array) -> Iterator[slice]:
        """Cut the text at tokens that are in no phrase, such as the `BREAK` that ends it."""
        start, last = 0, len(self.text) - 1
        while start < last:
            stop = min(start + PIECE_TOKENS, last)
            while stop < last:
                ahead = self.text[stop : stop + _LOOK_AHEAD]
                free = np.flatnonzero(roles[np.minimum(ahead, len(roles) - 1)] == 0)
                stop = min(stop + int(free[0] if len(free) else _LOOK_AHEAD), last)
                if len(free):
                    break
            yield slice(start, stop + 1)
            start = stop


def _build_trie(
    phrases: dict[tuple[int, ...], int], words: int
) -> tuple[Array, Array, Array, Array]:
    """Return the words' roles, and the edges of a trie whose first nodes are the words.

    Node n has the edges `starts[n]` to `starts[n + 1]`, by rising label. Edge e leads to node
    `words + e`, and completes the phrase `results[e]`, unless that is `BREAK`.
    """
    # In this order each node's edges are together, and come after the edge that leads to it.
    paths = sorted(
        {phrase[:size] for phrase in phrases for size in range(2, len(phrase) + 1)},
        key=lambda path: (len(path), path),
    )
    nodes = {path: words + edge for edge, path in enumerate(paths)}
    parents = np.array([nodes.get(path[:-1], path[0]) for path in paths], np.int64)
    labels = np.array([path[-1] for path in paths], np.uint32)
    results = np.array([phrases.get(path, BREAK) for path in paths], np.uint32)
    roles = np.zeros(words + 1, np.uint8)
    roles[parents[parents < words]] = _STARTS
    roles[labels] |= _GOES_ON
    return roles, np.searchsorted(parents, np.arange(words + len(paths) + 1)), labels, results


@kernel
def _join(ids: Array, roles: Array, starts: Array, labels: Array, results: Array) -> Array:
    words, out, one = len(roles) - 1, np.empty(len(ids), np.uint32), np.uint64(1)
    at, used, last = np.uint64(0), np.uint64(0), np.uint64(len(ids) - 1)
    while at < last:
        token, stop = ids[at], at + one
        # One test of both words, which is seldom true and so is predicted well.
        first, second = np.uint64(min(token, words)), np.uint64(min(ids[stop], words))
        if roles[first] & (roles[second] >> 1) & 1:
            node = np.int64(token)
            for ahead in range(stop, last + one):
                edge, end = starts[node], starts[node + 1]
                edge += np.searchsorted(labels[edge:end], ids[ahead])
                if edge == end or labels[edge] != ids[ahead]:
                    break
                node = words + edge
                if results[edge] != BREAK:
                    token, stop = results[edge], np.uint64(ahead) + one
        out[used] = token
        at, used = stop, used + one
    out[used] = ids[-1]
    return out[: used + one]


@kernel
def _add_counts(piece: Array, counts: Array) -> None:
    for token in piece[1:]:
        counts[np.uint64(min(token, len(counts) - 1))] += 1


@kernel
def _add_documents(piece: Array, table: Array, document: int) -> int:
    """Count in the first column; the second holds the last document that a word was seen in."""
    for token in piece[1:]:
        word = np.uint64(min(token, len(table) - 1))
        document += token == BREAK
        table[word, 0] += table[word, 1] != document
        table[word, 1] = document
    return document


@kernel
def _add_edges(piece: Array, closes: Array, table: Array) -> None:
    other = len(table) - 1
    for k in range(1, len(piece)):
        before, word = np.uint64(min(piece[k - 1], other)), np.uint64(min(piece[k], other))
        table[word, 0] += (piece[k - 1] == BREAK) | closes[before]
        table[before, 1] += (piece[k] == BREAK) | closes[word]

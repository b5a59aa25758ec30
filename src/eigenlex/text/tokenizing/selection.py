"""The second pass over a text of word ids: phrases, stop words and the fewest documents.

A phrase is a pair of neighbours that is frequent and has a high normalised PMI (Bouma, 2009):
log(p(ab) / p(a)p(b)) / -log p(ab), which is 0 for independent words and 1 for inseparable ones,
whatever the size of the text. A second round pairs the first round's phrases with their neighbours.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import TypeVar

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.storage.disk_array import DiskArray
from eigenlex.runtime.jit import kernel
from eigenlex.runtime.resources import spare_memory
from eigenlex.runtime.threads import stream
from eigenlex.text.corpus import BREAK, RARE
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizer import PAUSE, Tokenizer
from eigenlex.text.tokenizing.groups import DROPPED, renumber
from eigenlex.text.vocabulary import Vocabulary, is_wildcard, split_pattern

Result = TypeVar("Result")
PIECE_TOKENS = 1 << 19
_LOOK_AHEAD = 256
_STARTS, _GOES_ON = 1, 2


@dataclass(frozen=True, eq=False)
class Joined:
    """A `text` of word ids and pauses, seen with each phrase as one token, as by `split`."""

    text: Array | DiskArray
    vocabulary: Vocabulary  # It holds all the words of the phrases.
    tokenizer: Tokenizer  # It holds the phrases.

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
        rest = len(self.words)
        each = self.map(lambda piece: np.bincount(np.minimum(piece[1:], rest), minlength=rest + 1))
        return np.asarray(sum(each))[:-1]

    @property
    def pause(self) -> list[int]:
        """The id of the pause, if the text has any."""
        ids = self.vocabulary.ids
        return [ids[PAUSE]] if self.tokenizer.marks_pauses and PAUSE in ids else []

    def clause_edges(self) -> tuple[Array, Array]:
        """Return how often each word starts and ends a clause."""
        table = np.zeros((len(self.words) + 1, 2), np.int64)
        closes = np.zeros(len(table), bool)
        closes[self.pause] = True
        if self.tokenizer.kind == "whitespace":  # Text that came split has marks of its own.
            closes[: len(self.vocabulary)] = [not any(map(str.isalnum, w)) for w in self.vocabulary]
        for piece in self.map(np.asarray):
            _add_edges(piece, closes, table)
        return table[:-1, 0], table[:-1, 1]

    @cached_property
    def _trie(self) -> tuple[Array, Array, Array, Array]:
        """The words' roles, and the edges of a trie whose first nodes are the words.

        Node n has the edges `starts[n]` to `starts[n + 1]`, by rising label. Edge e leads to node
        `words + e`, and completes the phrase `results[e]`, unless that is `BREAK`.
        """
        ids, words = self.vocabulary.ids, len(self.vocabulary)
        phrases = {tuple(map(ids.__getitem__, p.split(" "))): i for p, i in self.phrase_ids.items()}
        # In this order each node's edges are together, and come after the edge that leads to it.
        prefixes = {phrase[:size] for phrase in phrases for size in range(2, len(phrase) + 1)}
        paths = sorted(prefixes, key=lambda path: (len(path), path))
        nodes = {path: words + edge for edge, path in enumerate(paths)}
        parents = np.array([nodes.get(path[:-1], path[0]) for path in paths], np.int64)
        labels = np.array([path[-1] for path in paths], np.uint32)
        results = np.array([phrases.get(path, BREAK) for path in paths], np.uint32)
        roles = np.zeros(words + 1, np.uint8)
        roles[parents[parents < words]] = _STARTS
        roles[labels] |= _GOES_ON
        starts = np.searchsorted(parents, np.arange(words + len(paths) + 1))
        return roles, starts, labels, results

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


MIN_SCORE = 0.45
STRICT_SCORE = 0.7
"""For a pair whose first word may be a function word."""
MIN_USES = 5
"""In a small text. It grows with the root of the size: 10 for 1.8 million tokens, 49 for 40."""
_FIRST, _SECOND, _DOUBTFUL, _NEW = range(4)
"""A token's roles: it may come first in a pair, or second; as the first it needs the strict score;
it was not there in the last round, as one of each pair must not have been."""
_FREQUENT, _VERY_FREQUENT = 1 / 2000, 1 / 400
_SELDOM = 1 / 2
_KEY_BYTES = 16  # A pair's key, in its piece and in the whole.
_MIN_BYTES = 1 << 24


def find_phrases(text: Joined, stops: set[str], tokens: int, least: int) -> Joined:
    """Also join phrases that have the `least` uses, overlap no listed one and hold no `stops`."""
    listed, ids = text.tokenizer.phrases or (), text.vocabulary.ids
    doubtful, linking = _function_words(text, tokens)
    free = text.counts >= least
    # Numbers, tags and tokens that kept their punctuation are in no phrase that is found.
    words = (text.words[i] for i in np.flatnonzero(free).tolist())
    free[free] = [w[0].isalnum() and w[-1] not in ".,;:!?)\"'”" and not w.isdigit() for w in words]
    free[[*text.phrase_ids.values(), *(ids[word] for word in stops if word in ids)]] = False
    openers = {phrase.partition(" ")[0] for phrase in listed}
    linking[[ids[word] for word in openers]] = True
    roles = np.column_stack([free, free & ~linking, doubtful, np.ones_like(free)])
    if not (found := _bound_pairs(text, roles, tokens, least)):
        return text
    text = text.with_phrases([*listed, *found])
    again = np.zeros((len(text.words), 4), bool)
    again[: len(ids), :_NEW] = roles[: len(ids), :_NEW]
    for phrase in found:
        again[text.phrase_ids[phrase]] = True, phrase.partition(" ")[0] not in openers, False, True
    return text.with_phrases({*listed, *found, *_bound_pairs(text, again, tokens, least)})


def _function_words(text: Joined, tokens: int) -> tuple[Array, Array]:
    """Say which words seldom start a true phrase, and which never end one.

    Articles, pronouns, prepositions and auxiliaries are frequent, and often start a clause or
    seldom end one. A text without punctuation has too few clauses to tell.
    """
    counts, (openings, endings) = text.counts, text.clause_edges()
    frequent, top = counts > _FREQUENT * tokens, counts > _VERY_FREQUENT * tokens
    few = _SELDOM * counts * (endings.sum() / counts.sum())
    opens = frequent & (openings > few + 3 * np.sqrt(few) + MIN_USES)
    links = frequent & (endings < few - 3 * np.sqrt(few))
    return opens | (links & top), links | (opens & top)


def _bound_pairs(text: Joined, roles: Array, tokens: int, least: int) -> list[str]:
    """Return the phrases that two neighbouring tokens make, given each token's `roles`."""
    counts, runs = text.counts, {i: phrase for phrase, i in text.phrase_ids.items()}
    logs = np.full((len(counts) + 1, 2), np.nan, np.float32)
    may = roles[:, [_FIRST, _SECOND]] & (counts >= least)[:, None]
    logs[:-1] = np.where(may, np.log(np.maximum(counts, 1) / tokens)[:, None], np.nan)
    new, phrases = np.append(roles[:, _NEW], False), []
    passes = -(-_KEY_BYTES * len(text.text) // max(spare_memory(len(counts)) // 2, _MIN_BYTES))
    for part in range(passes):
        keys = np.concatenate(list(text.map(partial(_keys, logs, new, part, passes))))
        keys.sort()
        frequent, uses = _runs(keys, least)
        first, second = np.divmod(frequent, np.uint64(1 << 32))
        expected = counts[first] * (counts[second] / tokens)
        pmi = np.log(uses / expected)
        needed = np.where(roles[first, _DOUBTFUL], STRICT_SCORE, MIN_SCORE)
        bound = (pmi >= needed * np.log(tokens / uses)) & (first != second)
        # In a small text a high score may be luck; this is Chernoff's bound on that.
        bound &= uses * (pmi - 1) + expected > math.log(20 * tokens)
        pairs = np.column_stack([first, second])[bound].tolist()
        phrases += [" ".join(runs.get(i, text.words[i]) for i in pair) for pair in pairs]
    return phrases


@kernel
def _keys(logs: Array, new: Array, part: int, parts: int, ids: Array) -> Array:
    """Return a share of the pairs that would pass if the rarer word had no other use."""
    other, out, used = len(new) - 1, np.empty(len(ids), np.uint64), np.uint64(0)
    for k in range(len(ids) - 1):
        a, b = np.uint64(min(ids[k], other)), np.uint64(min(ids[k + 1], other))
        one, two = logs[a, 0], logs[b, 1]
        hopeful = (one <= MIN_SCORE * two + 1e-4) & (two <= MIN_SCORE * one + 1e-4)
        out[used] = (a << np.uint64(32)) | b
        is_ours = parts == 1 or np.int64(a + b) % parts == part
        used += np.uint64(hopeful & (new[a] | new[b]) & is_ours)
    return out[:used].copy()


def _runs(keys: Array, least: int) -> tuple[Array, Array]:
    """Return the sorted keys that occur at least `least` times, and how often."""
    lasts = keys[least - 1 :]
    starts = keys[: len(lasts)] == lasts
    starts[1:] &= keys[1 : len(lasts)] != keys[: len(lasts)][:-1]
    found = lasts[starts]
    return found, np.searchsorted(keys, found, "right") - np.flatnonzero(starts)


_SETTLING_ROUNDS = 3
_MAX_FORMS = 100_000
_COMMENT = re.compile(r"(?:^| )\|(?: .*|$)")  # As in Snowball's lists of stop words.


def selects_words(reading: Reading) -> bool:
    """Say whether the vocabulary depends on more than the counts of single words."""
    listed = reading.phrase_list or reading.stop_words
    return bool(reading.phrases or listed or reading.min_documents > 1)


def with_parts(vocabulary: Vocabulary) -> Vocabulary:
    """Return a vocabulary followed by the pause and the words of its phrases."""
    tokenizer = vocabulary.tokenizer or Tokenizer()
    parts = " ".join(tokenizer.phrases or ()).split() + [PAUSE] * tokenizer.marks_pauses
    return Vocabulary(list(dict.fromkeys([*vocabulary.words, *parts])), None, tokenizer)


def select(
    text: Joined, reading: Reading, scanned: int, over: Vocabulary | None
) -> tuple[Joined, Vocabulary, int]:
    """Return a text with its phrases, its vocabulary, and its number of tokens.

    It has `scanned` words and pauses, in a vocabulary with every word that may be kept. If those
    were chosen before, they are `over`, and the text is in `with_parts` of them.
    """
    rare = scanned - int(np.asarray(text.vocabulary.counts).sum())
    if over is None:
        text, vocabulary = _chosen(text, reading, rare + _uses(text))
    else:
        vocabulary = replace(over, counts=text.counts[: len(over)])
    return text, vocabulary, rare + _uses(text)


def _chosen(text: Joined, reading: Reading, tokens: int) -> tuple[Joined, Vocabulary]:
    asked = {entry: _forms(entry, text) for entry in reading.phrase_list}
    listed = {form for forms in asked.values() for form in forms}
    text = text.with_phrases(listed) if listed else text
    stops = _stop_words(reading.stop_words, text)
    if listed:
        known = text.vocabulary.ids.keys()
        text = text.with_phrases(p for p in listed if known >= set(p.split(" ")))
    least = max(MIN_USES, math.isqrt(tokens) // 128, reading.min_count)
    if reading.phrases and tokens:
        text = find_phrases(text, stops, tokens, least)
    # A phrase that is not kept gives its uses back to its words, which may change what is kept.
    for rounds_left in reversed(range(_SETTLING_ROUNDS)):
        kept = _kept(text, reading, stops)
        phrases = {
            phrase
            for phrase, i in text.phrase_ids.items()
            if (kept[i] and (phrase in listed or text.counts[i] >= least)) or text.words[i] in stops
        }
        if len(phrases) == len(text.phrase_ids) or not rounds_left:
            break
        text = text.with_phrases(phrases)
    if single := [entry for entry, forms in asked.items() if not forms]:
        warn(f"In --phrase-list, {_examples(single)} is not several words.")
    if rare := [entry for entry, forms in asked.items() if forms and phrases.isdisjoint(forms)]:
        limits = [f"--min-count={reading.min_count}"]
        limits += [f"--min-documents={reading.min_documents}"] * (reading.min_documents > 1)
        limits += [f"--max-words={reading.max_words}"] * (reading.max_words is not None)
        why = f"is absent from the text, or too rare for {' and '.join(limits)}"
        warn(f"In --phrase-list, {_examples(rare)} {why}, and is not joined.")
    order, stop_words = _ranked(text, kept), tuple(sorted(stops))
    tokenizer = replace(text.tokenizer, stop_words=stop_words, min_documents=reading.min_documents)
    return text, Vocabulary([text.words[i] for i in order.tolist()], text.counts[order], tokenizer)


def renumbered(text: Joined, vocabulary: Vocabulary) -> Iterator[Array]:
    """Yield the text after its first `BREAK`, in a vocabulary's ids and without its pauses."""
    ranks = np.array([vocabulary.ids.get(word, RARE) for word in text.words], np.uint32)
    ranks[text.pause] = DROPPED
    return text.map(lambda ids: (out := np.empty_like(ids))[: renumber(ids[1:], ranks, out)])


def _uses(text: Joined) -> int:
    return int(text.counts.sum() - text.counts[text.pause].sum())


def _forms(entry: str, text: Joined) -> set[str]:
    """Return a listed phrase without its punctuation and with it; nothing if it is one word."""
    tokenizer, spaced = text.tokenizer, entry.replace("_", " ")
    words = tokenizer.spaced(spaced).split()
    forms = {" ".join(words)}
    if is_wildcard(entry):
        choices = [text.vocabulary.expanded([word]) for word in split_pattern(spaced, tokenizer)]
        if math.prod(map(len, choices)) > _MAX_FORMS:
            raise EigenlexError(
                f"In --phrase-list, {entry[:50]!r} stands for over {_MAX_FORMS:,} phrases. Give"
                " its wildcards more letters."
            )
        forms = set(map(" ".join, product(*choices)))
    elif tokenizer.marks_pauses:
        forms = {forms.pop().strip(f" {PAUSE}"), " ".join(w for w in words if w != PAUSE)}
    return {form for form in forms if " " in form}


def _stop_words(entries: Sequence[str], text: Joined) -> set[str]:
    """Return the words that a list leaves out, spelt as the text is."""
    bare = [_COMMENT.sub("", entry) for entry in entries]
    split = {entry: text.tokenizer.split(entry) for entry in bare if not is_wildcard(entry)}
    known = Vocabulary(text.words, None, text.tokenizer)
    matched = [known.matching(entry) for entry in bare if is_wildcard(entry)]
    if several := [entry for entry, words in split.items() if len(words) > 1]:
        warn(
            f"In --stop-words, {_examples(several)} is several words to the tokenizer"
            f" ({', '.join(map(repr, split[several[0]][:5]))}), and each of them is left out."
            " Write one word on each line, or join a phrase with --phrase-list."
        )
    return {word for words in (*split.values(), *matched) for word in words}


def _kept(text: Joined, reading: Reading, stops: set[str]) -> Array:
    kept: Array = text.counts >= reading.min_count
    if reading.min_documents > 1:
        table, document = np.zeros((len(kept) + 1, 2), np.int64), 1
        for piece in text.map(np.asarray):
            document = _add_documents(piece, table, document)
        kept &= table[:-1, 0] >= reading.min_documents
    if stops:
        kept &= np.array([word not in stops for word in text.words], bool)
    kept[text.pause] = False
    if reading.max_words is not None:
        kept[_ranked(text, kept)[reading.max_words :]] = False
    return kept


def _ranked(text: Joined, kept: Array) -> Array:
    """Return the ids of some words, by falling count and then by spelling."""
    order = np.array(sorted(np.flatnonzero(kept).tolist(), key=text.words.__getitem__), np.int64)
    return order[np.argsort(-text.counts[order], kind="stable")]


def _examples(entries: Sequence[str]) -> str:
    return repr(entries[0][:50]) + (f" (like {len(entries) - 1:,} more)" if entries[1:] else "")

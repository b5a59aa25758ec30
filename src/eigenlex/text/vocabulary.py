"""Words and their ids, and why a word is missing."""

import fnmatch
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from heapq import nsmallest
from itertools import islice, takewhile
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, UnknownWordError
from eigenlex.formats.storage.folders import Draft, Stored
from eigenlex.text.tokenizer import Tokenizer

_SUGGESTIONS = 3


def is_wildcard(word: str) -> bool:
    """Say whether a listed word is a pattern, as `tax*` and `wom?n` are. Signs alone are not."""
    return ("*" in word or "?" in word) and any(map(str.isalnum, word))


def wildcard(pattern: str) -> Callable[[str], object]:
    """Return the test of a whole word, in which `*` is any run of characters and `?` is one."""
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match


def split_pattern(text: str, tokenizer: Tokenizer) -> list[str]:
    """Return the words of a listed word or phrase, with their wildcards kept."""
    if not is_wildcard(text):
        return tokenizer.split(text)
    words: list[str] = []
    for part in text.split():
        words += [tokenizer.normalize(part)] if is_wildcard(part) else tokenizer.split(part)
    return words


def _matches(pattern: str, ordered: list[str]) -> list[str]:
    """Search sorted words. A dictionary has thousands of patterns, and most start with letters."""
    start = re.split(r"[*?]", pattern)[0]
    after = map(ordered.__getitem__, range(bisect_left(ordered, start), len(ordered)))
    return list(filter(wildcard(pattern), takewhile(lambda word: word.startswith(start), after)))


def unknown_word(word: str, words: Sequence[str], tokenizer: Tokenizer | None) -> UnknownWordError:
    """Return the error for a word that is not among `words`."""
    if is_wildcard(word):
        return UnknownWordError(word, (), "No word matches this wildcard.")
    typed, reason = word.lower()[:100], ""
    with suppress(EigenlexError):  # Splitting may need an extra, which a query does not.
        reason = _reason(word[:100], tokenizer) if tokenizer else ""
    if not (near := _stored_forms(typed, words)):
        from difflib import get_close_matches

        alike = [known for known in words if abs(len(known) - len(typed)) <= 2]
        near = get_close_matches(typed, alike, n=_SUGGESTIONS, cutoff=0.7)
    return UnknownWordError(word, near, reason)


def _reason(word: str, tokenizer: Tokenizer) -> str:
    """Name the setting that kept a word out, unless it can only have been too rare."""
    spelt, parts = tokenizer.normalize(word), tokenizer.split(word)
    if tokenizer.as_word(word) in tokenizer.stop_words:
        return "It was left out by --stop-words."
    if len(word.split()) > 1:
        found = ", or with --phrases" if tokenizer.phrases is None else ""
        return f"To make a phrase one word, train with --phrase-list{found}."
    if parts == [spelt] or not word.strip():
        few = f"Training left out the words that fewer than {tokenizer.min_documents:,} documents"
        advice = "it keeps more with a lower --min-documents or --min-count"
        return f"{few} hold; {advice}." if tokenizer.min_documents > 1 else ""
    done = f"reads it as {', '.join(map(repr, parts[:6]))}" if parts else "drops it"
    told = f"The model's tokenizer, {tokenizer.kind!r}, {done}."
    if len(parts) == 1 and spelt.lstrip("#@") != parts[0]:  # Stray punctuation, most likely.
        return told
    if tokenizer.segments and "".join(parts) == spelt:
        return f"{told} To keep it whole, train with --phrase-list."
    kind = "social" if replace(tokenizer, kind="social").split(spelt) == [spelt] else "whitespace"
    phrase = ", or with --phrase-list" if len(parts) > 1 and "_" in spelt else ""
    return f"{told} To keep it whole, train with --tokenizer={kind}{phrase}."


def _stored_forms(typed: str, words: Sequence[str]) -> list[str]:
    """Return the words that hold this one beside a prefix or a tag: /c/en/queen, queen_NOUN."""
    if not (parts := re.findall(r"[^\s_-]+", typed)):
        return []
    held = "[ _-]".join(map(re.escape, parts))
    # Language models put Ġ or ▁ before a word.
    form = re.compile(rf"(?:^[ġ▁]?|(?<=[_/|:#@ -])){held}(?![^_/|:#%<.@ -])")
    found = (known for known in words if parts[0] in known.lower() and form.search(known.lower()))
    # The shortest adds least to the word, and so is most likely the word itself.
    first = islice(found, 100 * _SUGGESTIONS)
    return nsmallest(_SUGGESTIONS, first, key=lambda word: len(re.findall(r"[^\W_]+", word)))


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """Words in id order: for a corpus, by falling frequency, with ties by spelling.

    `counts` and `tokenizer` are None where they are not known, as for another tool's vectors.
    `integers` are the words that gensim's classes were given as integers, and give back as those.
    """

    words: Sequence[str]
    counts: Array | None = None
    tokenizer: Tokenizer | None = None
    integers: frozenset[str] = field(default=frozenset(), kw_only=True)
    _absent: frozenset[int] = field(default=frozenset(), init=False)

    def __post_init__(self) -> None:
        if not isinstance(words := self.words, list | tuple):  # Such as an array or a column.
            ordered = isinstance(words, Iterable) and not isinstance(words, str | Set)
            listed: list[Any] = list(words) if ordered else [None]
            if not all(isinstance(word, str) for word in listed):
                raise EigenlexError(f"Expected a list of words, in order; got {words!r:.60}.")
            object.__setattr__(self, "words", list(map(str, listed)))
        if self.counts is not None and not isinstance(self.counts, np.ndarray):
            object.__setattr__(self, "counts", np.array(self.counts))
        if self.counts is not None and self.counts.shape != (len(self.words),):
            raise EigenlexError(
                f"There are {len(self.words):,} words but {self.counts.size:,} word counts."
            )

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.find(word) is not None

    def __repr__(self) -> str:
        return f"Vocabulary({len(self):,} words)"

    @cached_property
    def ids(self) -> dict[str, int]:
        """Each word's id, by its exact spelling."""
        return {word: i for i, word in enumerate(self.words)}

    @property
    def _caseless(self) -> Tokenizer:
        return Tokenizer(language=self.tokenizer.language if self.tokenizer else None)

    @cached_property
    def _caseless_ids(self) -> dict[str, int]:
        if self.tokenizer is not None and self.tokenizer.kind != "whitespace":
            return {}
        fold = self._caseless.normalize
        return {fold(self.words[i]): i for i in reversed(range(len(self))) if i not in self._absent}

    @cached_property
    def _present_ids(self) -> dict[str, int]:
        if not self._absent:
            return self.ids
        return {word: i for word, i in self.ids.items() if i not in self._absent}

    @cached_property
    def _sorted(self) -> tuple[list[str], list[str]]:
        """The words in order; and where the vocabulary keeps case, also their caseless forms."""
        return sorted(self._present_ids), sorted(self._caseless_ids)

    def find(self, word: str) -> int | None:
        """Return a word's id, or None.

        A word that is not there as typed is spelt as the tokenizer would spell it, so that
        "Social Security" finds social_security. Where the vocabulary keeps case, the earliest
        word that differs only by case is taken.
        """
        if not isinstance(word, str):
            raise EigenlexError(
                f"Expected one word; got {type(word).__name__}. `most_similar` takes vectors and"
                " lists of words."
            )
        if (found := self._present_ids.get(word)) is None and self.tokenizer is not None:
            word = self.tokenizer.as_word(word)
            found = self._present_ids.get(word)
        if found is None and self._caseless_ids:
            found = self._caseless_ids.get(self._caseless.normalize(word))
        return found

    def matching(self, pattern: str) -> list[str]:
        """Return the words that a wildcard matches, in id order. It is spelt as in `find`."""
        spelt = self.tokenizer.normalize(pattern) if self.tokenizer else pattern
        spelt = "_".join(spelt.split())
        exact, caseless = self._sorted
        if not (ids := [self.ids[word] for word in _matches(spelt, exact)]):
            folded = _matches(self._caseless.normalize(spelt), caseless)
            ids = [self._caseless_ids[word] for word in folded]
        return [self.words[i] for i in sorted(ids)]

    def expanded(self, words: Iterable[str]) -> list[str]:
        """Replace each wildcard by its matches. One that is itself a word, or has none, stays."""
        found: list[str] = []
        for word in words:
            is_pattern = isinstance(word, str) and is_wildcard(word) and word not in self.ids
            found += (self.matching(word) if is_pattern else None) or [word]
        return found

    def index(self, word: str) -> int:
        """Return a word's id, or raise `UnknownWordError` with near matches."""
        if (found := self.find(word)) is not None:
            return found
        if word in self.ids:
            reason = "Its vector is all zeros, which marks a word that these vectors lack."
            raise UnknownWordError(word, (), reason)
        raise unknown_word(word, list(self._present_ids), self.tokenizer)

    def key(self, word: str) -> Any:
        """Return a word as it was given."""
        return int(word) if word in self.integers else word

    def take(self, ids: Sequence[int] | Array) -> "Vocabulary":
        """Return the vocabulary of the given ids, in that order."""
        counts = None if self.counts is None else self.counts[np.asarray(ids, np.int64)]
        words = [self.words[i] for i in ids]
        return Vocabulary(words, counts, self.tokenizer, integers=self.integers & {*words})

    def _without(self, ids: Iterable[int]) -> "Vocabulary":
        """Return a copy that keeps every row but does not find these words, which lack vectors."""
        copy = replace(self)
        object.__setattr__(copy, "_absent", frozenset(ids))
        return copy


def write_vocabulary(vocabulary: Vocabulary, draft: Draft) -> None:
    """Add a vocabulary to a folder that is being written."""
    tokenizer = vocabulary.tokenizer and asdict(vocabulary.tokenizer)
    integers = {"integers": sorted(vocabulary.integers)} if vocabulary.integers else {}
    draft.json("words", {"tokenizer": tokenizer, "words": list(vocabulary.words), **integers})
    if vocabulary.counts is not None:
        draft.array("word_counts", vocabulary.counts)


def read_vocabulary(stored: Stored) -> Vocabulary:
    """Return the vocabulary of a stored folder."""
    part = stored.json("words")
    words = part["words"]
    stored.require(isinstance(words, list) and {*map(type, words)} <= {str}, "a word is not text")
    counts = np.array(stored.array("word_counts")) if "word_counts" in stored else None
    # Format 1 names no version, and its text was cut by the first rules.
    tokenizer = part["tokenizer"] and Tokenizer(**{"version": 1, **part["tokenizer"]})
    integers = frozenset(str(int(word)) for word in part.get("integers", ()))
    return Vocabulary(words, counts, tokenizer, integers=integers and integers & {*words})

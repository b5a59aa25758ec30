"""Where a word occurs, or several occur together, in the text as it was written."""

import random
import re
import textwrap
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, Unpack

from eigenlex.engine.inputs import input_kind
from eigenlex.errors import EigenlexError, flag, require_whole, warn
from eigenlex.model.results import Block, Tabular, shortened
from eigenlex.model.settings import choose_recipe, takes
from eigenlex.text.account import counted
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.documents import read_documents
from eigenlex.text.reading.sources import Sources
from eigenlex.text.settings import Reading, TextSettings
from eigenlex.text.tokenizer import Tokenizer
from eigenlex.text.vocabulary import is_wildcard, split_pattern, wildcard

WINDOW = 15
_STOPS = "。，、！？；："
_CHUNK = re.compile(rf"[^\s{_STOPS}]{{1,1000}}[\s{_STOPS}]*|[\s{_STOPS}]+")
"""What lies between blanks, or in a script without them between stops. No word crosses two."""
_SPACED = re.compile(r"\S+\s*")
_IDLE = ("min_count", "max_words", "min_documents", "stop_words", "phrases", "phrase_list")


@dataclass(frozen=True)
class Passage:
    """The text around one use, with the number of its document, from 0, and that one's fields."""

    text: str
    document: int
    fields: dict[str, str]


@dataclass(frozen=True)
class Passages(Tabular):
    """The result of `passages`.

    Attributes:
        passages: In the order of the text.
        total: How many there are, of which those may be a random sample.
        documents: How many documents hold one.
    """

    passages: tuple[Passage, ...]
    total: int
    documents: int

    @property
    def summary(self) -> str:
        """How many were found, in words."""
        sample = f"; {len(self.passages):,} drawn at random" * (len(self.passages) < self.total)
        return f"{counted(self.total, 'passage')} in {counted(self.documents, 'document')}{sample}."

    def _rows(self) -> Iterable[Any]:
        for passage in self.passages:
            own = {"document": passage.document, "text": passage.text}
            yield own | {f"field_{k}" if k in own else k: v for k, v in passage.fields.items()}

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        return ("document", "text"), self._rows()

    def _text(self, hidden: Sequence[str] = ("folder",)) -> Iterator[Block]:
        for passage in self.passages:
            fields = passage.fields.items()
            named = (f"{k}: {shortened(v, 40)}" for k, v in fields if v and k not in hidden)
            yield " | ".join([f"document {passage.document}", *named])
            yield textwrap.indent(textwrap.fill(passage.text, 96, break_on_hyphens=False), "    ")
        yield self.summary


@takes(TextSettings)
def passages(
    source: Sources,
    words: Iterable[str],
    *,
    window: int = WINDOW,
    top: int | None = None,
    seed: int = 0,
    **settings: Unpack[TextSettings],
) -> Passages:
    """Find each use of a word that has the other words near it.

    Args:
        source: Text: files, tables, a data frame, or documents in memory.
        words: A word or a phrase, or several that must occur together.
        window: How many words a passage holds on each side of the first one.
        top: Keep a random sample of this many; by default all.
        seed: The seed of that sample.
        **settings: The keywords below.
    """
    require_whole("--window", window, 1, 1000)
    require_whole("--seed", seed, 0)
    if top is not None:
        require_whole("--top", top)
    elif seed:
        warn("--seed draws the sample of --top, and is not used.")
    recipe = choose_recipe("default", settings, "reading")
    if isinstance(source, Corpus) or input_kind(source, recipe.reading) != "text":
        raise EigenlexError("Passages come from the text as it was written. Pass that itself.")
    if idle := [flag(name) for name in _IDLE if name in recipe.given]:
        warn(f"Not used, since any word or phrase is found as it is: {', '.join(idle)}.")
    finder = Finder(recipe.reading)
    queries = [finder.query(word) for word in ([words] if isinstance(words, str) else words)]
    if not queries:
        raise EigenlexError("--words is empty. Give a word, or two with a comma between.")
    kept: list[tuple[int, Passage]] = []
    total, documents, rng = 0, 0, random.Random(seed)
    for document in read_documents(source, recipe.reading):
        if not all(finder.may_hold(document.text, query) for query in queries):
            continue
        before = total
        for cuts in finder.find(document.text, queries, window):
            total += 1
            place = total - 1 if top is None or total <= top else rng.randrange(total)
            if top is None or place < top:
                text = "".join(finder.parts(document.text, cuts)).strip()
                kept[place : place + 1] = [(total, Passage(text, document.number, document.fields))]
        documents += total > before
    return Passages(tuple(passage for _, passage in sorted(kept)), total, documents)


Query = tuple[tuple[str, ...], ...]
"""The runs of tokens that count as one word or phrase."""
Cuts = tuple[int, int, int, int]
"""Among the chunks of a text: where a passage starts, where its word starts and ends, its end."""


class _Chunks(NamedTuple):
    chunks: list[str]
    tokens: list[str]
    ends: list[int]
    places: dict[str, list[int]]


class Finder:
    """Finds words in raw text, cut into tokens just as for training."""

    def __init__(self, reading: Reading) -> None:
        self._tokenizer = Tokenizer(reading.tokenizer, reading.language)
        self._tokens = lru_cache(1 << 18)(self._tokenizer.split)
        self._chunk = _SPACED if reading.tokenizer == "whitespace" else _CHUNK
        self._cut = lru_cache(1)(self._chunks)
        self._wildcards: dict[str, Callable[[str], object]] = {}

    def query(self, word: str, *, wildcards: bool = True) -> Query:
        """Spell a word; `social_security` is also the phrase that it was joined from."""
        split = partial(split_pattern, tokenizer=self._tokenizer) if wildcards else self._tokens
        runs = (tuple(split(text)) for text in (word, word.replace("_", " ")))
        if not (query := tuple(filter(None, dict.fromkeys(runs)))):
            raise EigenlexError(
                f"{word!r} holds no word for --tokenizer={self._tokenizer.kind}. For emoji and"
                " other signs, pass --tokenizer=social or --tokenizer=whitespace."
            )
        tokens = (token for run in query for token in run if wildcards and is_wildcard(token))
        self._wildcards |= {token: wildcard(token) for token in tokens}
        return query

    def may_hold(self, text: str, query: Query) -> bool:
        """Rule a plain text out quickly. Other characters may be respelt, so they need `find`."""
        if not text.isascii() or (self._tokenizer.kind == "social" and "&" in text):
            return True
        spelt = self._tokenizer.normalize(text)
        pieces = ([piece for t in run for piece in re.split(r"[*?]", t)] for run in query)
        return any(all(piece in spelt for piece in run if piece.isascii()) for run in pieces)

    def find(self, text: str, queries: Sequence[Query], window: int) -> Iterator[Cuts]:
        """Yield each use of the first query that has the others near it."""
        cut = self._cut(text)
        first, *others = (self._matches(cut, query) for query in queries)
        for start, end in first:
            low, high = max(start - window, 0), min(end + window, len(cut.tokens))
            if all(_within(other, low, start) or _within(other, end, high) for other in others):
                at, last = (bisect_right(cut.ends, place) for place in (start, end - 1))
                low = cut.ends[at - 1] - window if at else 0  # A chunk is shown whole.
                after = bisect_left(cut.ends, cut.ends[last] + window)
                yield bisect_right(cut.ends, low), at, last + 1, after + 1

    def parts(self, text: str, cuts: Cuts) -> tuple[str, str, str]:
        """Return the text before, at and after a use."""
        before, at, after = ("".join(self._cut(text).chunks[a:b]) for a, b in pairwise(cuts))
        return before, at, after

    def _chunks(self, text: str) -> _Chunks:
        chunks, places = self._chunk.findall(text), defaultdict(list)
        split = list(map(self._tokens, chunks))
        tokens = list(chain.from_iterable(split))
        for place, token in enumerate(tokens):
            places[token].append(place)
        return _Chunks(chunks, tokens, list(accumulate(map(len, split))), places)

    def _matches(self, cut: _Chunks, query: Query) -> list[tuple[int, int]]:
        """Return the start and end of each run of the query, in order."""
        found: dict[int, int] = {}
        for run in reversed(query):
            starts = None
            for k, token in enumerate(run):
                test = self._wildcards.get(token)
                words = filter(test, cut.places) if test else [token]
                here = {place - k for word in words for place in cut.places.get(word, ())}
                starts = here if starts is None else starts & here
            found |= {start: start + len(run) for start in starts or ()}
        return sorted(found.items())


def _within(matches: list[tuple[int, int]], low: int, high: int) -> bool:
    first = bisect_left(matches, (low, 0))
    return first < len(matches) and matches[first][1] <= high

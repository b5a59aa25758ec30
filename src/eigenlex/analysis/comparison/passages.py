"""Where a word occurs, or several occur together, in the text as it was written."""

import random
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Unpack

from eigenlex.engine.inputs import input_kind
from eigenlex.errors import EigenlexError, flag, require_whole, warn
from eigenlex.model.keywords import takes
from eigenlex.model.results import Block, Tabular, shortened
from eigenlex.model.settings import choose_recipe
from eigenlex.text.account import counted
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.documents import read_documents
from eigenlex.text.reading.sources import Sources
from eigenlex.text.settings import Reading, TextSettings
from eigenlex.text.tokenizer import Tokenizer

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
        for parts in finder.find(document.text, queries, window):
            entry = total, Passage("".join(parts).strip(), document.number, document.fields)
            total += 1
            if top is None or total <= top:
                kept.append(entry)
            elif (place := rng.randrange(total)) < top:
                kept[place] = entry
        documents += total > before
    return Passages(tuple(passage for _, passage in sorted(kept)), total, documents)


Query = tuple[tuple[str, ...], ...]
"""The runs of tokens that count as one word or phrase."""


class Finder:
    """Finds words in raw text, cut into tokens just as for training."""

    def __init__(self, reading: Reading) -> None:
        self._tokenizer = Tokenizer(reading.tokenizer, reading.language)
        self._tokens = lru_cache(1 << 18)(self._tokenizer.split)
        self._chunk = _SPACED if reading.tokenizer == "whitespace" else _CHUNK
        self._cut = lru_cache(1)(self._chunks)

    def query(self, word: str) -> Query:
        """Spell a word; `social_security` is also the phrase that it was joined from."""
        runs = (tuple(self._tokenizer.split(text)) for text in (word, word.replace("_", " ")))
        if not (query := tuple(filter(None, dict.fromkeys(runs)))):
            raise EigenlexError(
                f"{word!r} holds no word for --tokenizer={self._tokenizer.kind}. For emoji and"
                " other signs, pass --tokenizer=social or --tokenizer=whitespace."
            )
        return query

    def may_hold(self, text: str, query: Query) -> bool:
        """Rule a plain text out quickly. Other characters may be respelt, so they need `find`."""
        if not text.isascii() or (self._tokenizer.kind == "social" and "&" in text):
            return True
        spelt = self._tokenizer.normalize(text)
        return any(all(token in spelt for token in run if token.isascii()) for run in query)

    def find(self, text: str, queries: Sequence[Query], window: int) -> Iterator[list[str]]:
        """Yield the text before, at and after each use of the first query near the others."""
        chunks, holders = self._cut(text)
        holding = {chunk for run in queries[0] for chunk in holders.get(run[0], ())}
        for at in (k for k, chunk in enumerate(chunks) if chunk in holding) if holding else ():
            own, longest = self._tokens(chunks[at]), max(map(len, queries[0]))
            start, before = self._reach(chunks, at - 1, -1, window)
            end, after = self._reach(chunks, at + 1, 1, window + longest - 1)
            tokens = [*before, *own, *after]
            for place in range(len(before), len(before) + len(own)):
                if not (size := _match(tokens, place, queries[0])):
                    continue
                sides = tokens[max(place - window, 0) : place], tokens[place + size :][:window]
                if all(any(_holds(side, query) for side in sides) for query in queries[1:]):
                    last, _ = self._reach(chunks, at, 1, place - len(before) + size)
                    cuts = (start + 1, at), (at, last), (last, end)
                    yield ["".join(chunks[low:high]) for low, high in cuts]

    def _chunks(self, text: str) -> tuple[list[str], dict[str, list[str]]]:
        """Return a text's chunks, and for each token the distinct ones that hold it."""
        chunks, holders = self._chunk.findall(text), defaultdict(list)
        for chunk in set(chunks):
            for token in self._tokens(chunk):
                holders[token].append(chunk)
        return chunks, holders

    def _reach(self, chunks: list[str], at: int, step: int, wanted: int) -> tuple[int, list[str]]:
        """Step over chunks until they hold enough tokens; return the next place, and the tokens."""
        tokens: list[str] = []
        while 0 <= at < len(chunks) and len(tokens) < wanted:
            tokens += self._tokens(chunks[at])[::step]
            at += step
        return at, tokens[::step]


def _match(tokens: list[str], place: int, query: Query) -> int:
    """Return the length of the query's run at a place, or 0."""
    return next((len(run) for run in query if tuple(tokens[place : place + len(run)]) == run), 0)


def _holds(tokens: list[str], query: Query) -> bool:
    return any(_match(tokens, place, query) for place in range(len(tokens)))

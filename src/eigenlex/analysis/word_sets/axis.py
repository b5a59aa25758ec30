"""Where words lie along a contrast, such as he:she, that seed words define."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from eigenlex.analysis.scoring.analogies import concentration
from eigenlex.analysis.word_sets.lookup import find_words, set_offset, split_words
from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.results import INTERVAL, Block, Tabular, TextTable, dot_plot, without
from eigenlex.model.search.resamples import interval, resamples_for
from eigenlex.model.search.rules import cosines
from eigenlex.model.search.word_vectors import OWN_COLUMN, best_ids, own_note
from eigenlex.text.vocabulary import Vocabulary

Side = str | Iterable[str]
Pairs = Iterable[str | Sequence[Side]]
_POLE_WORDS = 3
TOP = 10
POSITION_COLUMNS = {"position": "{position:+.3f}", INTERVAL: "{low:+.3f} to {high:+.3f}"}
UNUSED_SEARCH = "--top and --max-words choose the words to place, and are not used with --words."


class Seeds:
    """Seed pairs, looked up. An unknown word is left out, and so is a pair that loses a side.

    Attributes:
        names: The two sides of each pair, as text.
        ids: The words of all sides, one side after another, of which each has its `sizes`.
    """

    def __init__(self, pairs: Pairs, vocabulary: Vocabulary) -> None:
        found: dict[tuple[tuple[int, ...], ...], None] = {}
        missing: list[str] = []
        for pair in [pairs] if isinstance(pairs, str) else pairs:
            both = _split(pair, vocabulary) if isinstance(pair, str) else tuple(pair)
            sides = [split_words(side, vocabulary) for side in both]
            if len(sides) != 2 or not all(sides):
                raise EigenlexError(
                    "A seed pair is two words, as in he:she, or two sets, as in he,man:she,woman;"
                    f" got {pair!r}."
                )
            ids = [dict.fromkeys(map(vocabulary.find, side)) for side in sides]
            missing += [word for side in sides for word in side if word not in vocabulary]
            a, b = (tuple(i for i in side if i is not None) for side in ids)
            if shared := [vocabulary.words[i] for i in a if i in b]:
                raise EigenlexError(f"A pair has one word twice, {shared[0]!r}. Use it once.")
            if a and b:
                found[a, b] = None
        if not found:
            if missing:
                vocabulary.index(missing[-1])  # Raises, with near matches.
            raise EigenlexError("Give at least one seed pair, as in he:she.")
        self.missing = tuple(dict.fromkeys(missing))
        if unknown := ", ".join(map(repr, self.missing)):
            warn(
                f"These seed words are not in the vocabulary: {unknown}. They are left out, and so"
                " is a pair that has no other word on their side."
            )
        known = [side for pair in found for side in pair]
        names = [", ".join(vocabulary.words[i] for i in side) for side in known]
        self.names = tuple(zip(names[::2], names[1::2], strict=True))
        self.ids, self.sizes = np.concatenate(known), list(map(len, known))

    def offsets(self, rows: Array) -> Array:
        """Return each pair's direction from a to b, given the vectors of `ids`."""
        sides = np.split(rows, np.cumsum(self.sizes)[:-1])
        return unit_rows(np.array(list(map(set_offset, sides[::2], sides[1::2]))))

    def checked_offsets(self, vectors: Array) -> Array:
        """Return the `offsets` in a model's vectors, unless they add up to no direction."""
        offsets = self.offsets(vectors[self.ids])
        if np.linalg.norm(offsets.mean(axis=0)) < 1e-6:
            raise EigenlexError("The pairs cancel out. Put the same side first in every pair.")
        return offsets


def poles(names: Iterable[tuple[str, str]]) -> tuple[str, str]:
    """Return the first few seed words of the negative side, and those of the positive side."""

    def shortened(sides: Iterable[str]) -> str:
        words = ", ".join(sides).split(", ")
        more = f" and {len(words) - _POLE_WORDS} more" if len(words) > _POLE_WORDS else ""
        return ", ".join(words[:_POLE_WORDS]) + more

    negative, positive = map(shortened, zip(*names, strict=True))
    return negative, positive


def _split(pair: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    """Split at the colon; where the words hold colons too, at the one that leaves known words."""
    cuts = [(pair[:i], pair[i + 1 :]) for i, char in enumerate(pair) if char == ":"]
    known = (c for c in cuts if all(w in vocabulary for s in c for w in split_words(s, vocabulary)))
    return next(known, tuple(pair.split(":")))


@dataclass(frozen=True)
class Placed:
    """A word's cosine with the axis, with its 95% interval if there are resamples."""

    word: str
    position: float
    low: float | None = None
    high: float | None = None
    own_share: float | None = None


@dataclass(frozen=True)
class SeedPair:
    """A seed pair; `agreement` is the cosine of its offset with the axis of the other pairs.

    Where a side is a set, it has its words with a comma and a blank between.
    """

    a: str
    b: str
    agreement: float | None


@dataclass(frozen=True)
class Axis(Tabular):
    """The result of `axis`.

    Attributes:
        words: By falling position: from the side of the b words to that of the a words.
        agreement: The mean cosine between two pairs' offsets (OCS); None for a single pair.
        low: With `high`, its 95% interval; None without resamples.
        missing: The words that were asked for, or given as seeds, but are unknown.
        own_share: With a background, the share of the seeds' vectors that the text gave. Each
            word has its own too.
    """

    words: tuple[Placed, ...]
    pairs: tuple[SeedPair, ...]
    agreement: float | None
    low: float | None
    high: float | None
    missing: tuple[str, ...]
    own_share: float | None = None

    @property
    def poles(self) -> tuple[str, str]:
        """The first few seed words of the negative side, and those of the positive side."""
        return poles((pair.a, pair.b) for pair in self.pairs)

    @property
    def summary(self) -> str:
        """The axis and the agreement of its pairs, in words."""
        sides = "Negative is towards {}; positive towards {}.".format(*self.poles)
        sides += own_note(self.own_share, "the seeds")
        if self.agreement is None:
            return f"{sides} Give two pairs or more to see how well they agree."
        interval = "" if self.low is None else f", 95% interval {self.low:.3f} to {self.high:.3f}"
        return f"{sides} The pairs agree with a mean cosine of {self.agreement:.3f}{interval}."

    def _rows(self) -> Iterable[Any]:
        return [{k: v for k, v in vars(word).items() if v is not None} for word in self.words]

    def _plot(self) -> str:
        return dot_plot(((w.word, w.position, w.low, w.high) for w in self.words), title="position")

    def _text(self) -> Iterator[Block]:
        yield TextTable(self.words, {"word": "{word}", **POSITION_COLUMNS, **OWN_COLUMN})
        yield f"\n{self.summary}"
        if len(self.pairs) > 2:
            columns = {"pair": "{a}:{b}", "cosine with the rest": "{agreement:.3f}"}
            yield TextTable(self.pairs, columns)

    def _json(self) -> dict[str, Any]:
        bounded = self.low is not None or any(word.low is not None for word in self.words)
        return without(self, ["low", "high"] * (not bounded) + ["own_share"] * (not self.own_share))


def axis(
    embedding: Embedding | StrPath,
    pairs: Pairs,
    *,
    words: Iterable[str] | None = None,
    top: int = 10,
    max_words: int | None = None,
    intervals: bool | None = None,
) -> Axis:
    """Rank words by their cosine with the mean direction from a to b.

    Args:
        embedding: The vectors, or their path.
        pairs: Seed pairs, each as `"he:she"` or `("he", "she")`. A side may be a set of words,
            as in `"he,man:she,woman"` or `(["he", "man"], ["she", "woman"])`.
        words: The words to place; by default, the `top` at each end that are not seeds.
        top: How many words to find at each end.
        max_words: Look for those among this many of the first words.
        intervals: Whether to give 95% intervals; by default, if the model has resamples.
    """
    require_whole("--top", top)
    if max_words is not None:
        require_whole("--max-words", max_words)
    if words is not None and (top != TOP or max_words is not None):
        warn(UNUSED_SEARCH)
    embedding = as_embedding(embedding).unstretched()
    vocabulary, resamples = embedding.vocabulary, resamples_for(embedding.resamples, intervals)
    seeds = Seeds(pairs, vocabulary)
    offsets = seeds.checked_offsets(embedding.vectors)
    missing: tuple[str, ...] = ()
    if words is None:
        along = cosines(offsets.sum(axis=0, keepdims=True), embedding.vectors[:max_words])[0]
        ids = np.union1d(*(best_ids(sign * along, top, seeds.ids) for sign in (1, -1)))
    else:
        ids, missing = find_words(vocabulary, words)
    needed = np.append(seeds.ids, ids)
    values = _measure(seeds, embedding.vectors[needed])
    spans = interval(values, partial(_measure, seeds), resamples, needed).ends
    placed = [
        Placed(vocabulary.words[i], float(values[k]), *spans[k], own_share=embedding._own([i]))
        for k, i in enumerate(ids)
    ]
    agreement = concentration(offsets)
    low, high = (None, None) if agreement is None else spans[-1]
    ranked = tuple(sorted(placed, key=lambda word: -word.position))
    with_rest = (offsets * unit_rows(offsets.sum(axis=0) - offsets)).sum(axis=1).tolist()
    both = zip(seeds.names, [None] if agreement is None else with_rest, strict=True)
    judged = tuple(SeedPair(*name, value) for name, value in both)
    if against := [f"{pair.a}:{pair.b}" for pair in judged if (pair.agreement or 0) < 0]:
        warn(f"These pairs point against the rest: {', '.join(against)}. Check their order.")
    unknown = (*seeds.missing, *missing)
    return Axis(ranked, judged, agreement, low, high, unknown, embedding._own(seeds.ids))


def _measure(seeds: Seeds, rows: Array) -> Array:
    """Return the position of each row after the seeds' own, and last the agreement of the pairs."""
    offsets = seeds.offsets(rows[: len(seeds.ids)])
    positions = cosines(offsets.sum(axis=0, keepdims=True), rows[len(seeds.ids) :])[0]
    return np.append(positions.astype(float), concentration(offsets) or 0.0)

"""What `relations` finds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import StrPath, check_folder, replacing
from eigenlex.model.analogies import Analogies, Family
from eigenlex.model.results import Block, Listing, Tabular, TextTable, csv_text
from eigenlex.text.vocabulary import Vocabulary

ASKED_PAIRS = 50
"""Each pair is asked with every other, so a family's questions take only its best pairs."""
LIKELY = 0.5
"""A word has a value from this probability on."""
QUESTIONS_FILE = "relations.csv"
_PAIR_COLUMNS = ("family", "word1", "word2")
_LONG = ("direction", "first_words", "second_words")
_EXAMPLES, _COMPOSITIONS = 3, 5
_COLUMNS = {
    "family": "{name}",
    "pairs": "{pairs:,}",
    "alignment": "{alignment:.2f}",
    "chance": "{chance:.2f}",
    "false": "{false_share:.0%}",
    "stable": "{stability:.0%}",
    "also": "{also}",
}


@dataclass(frozen=True, eq=False)
class Relation:
    """A family of word pairs that share an offset.

    Attributes:
        name: Its most typical pair, and `change` in brackets.
        change: The commonest change of spelling, such as `+s` or `-ed/-ing`, if a quarter of the
            pairs have it; or else "".
        pairs: Best first. No word is in two.
        direction: The unit vector from first words to second, among the model's unit rows.
        alignment: The median cosine of a pair's offset with the mean of the others, in the list
            that is a third false.
        chance: The alignment of as many close pairs, the best along a direction that means nothing.
        false_share: The estimated share of pairs with a wrong partner.
        stability: The mean share of its pairs that a resampled corpus gives again; None for a
            model without resamples.
        first_words: All the words that have the value -1, with a partner or without; surest first.
        second_words: Likewise for +1.
    """

    name: str
    change: str
    pairs: tuple[tuple[str, str], ...] = field(repr=False)
    direction: Array = field(repr=False)
    alignment: float
    chance: float
    false_share: float
    stability: float | None
    first_words: tuple[str, ...] = field(default=(), repr=False)
    second_words: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Composition:
    """Families, by name, that close on themselves `count` times, as on the words of `example`."""

    families: tuple[str, ...]
    count: int
    example: tuple[str, ...]


class Partner(NamedTuple):
    """In `family`, a word has `value` -1 if it comes first and +1 if second, beside `word`."""

    family: str
    value: int
    word: str


@dataclass(frozen=True, eq=False, repr=False)
class Relations(Tabular):
    """The result of `relations`.

    Attributes:
        families: Best first: by their surest pairs, times their squared alignment.
        squares: Each two families that can be applied in either order, as in `son`, `sons`,
            `daughter`, `daughters`.
        paradigms: Families that join three or more forms of a word, each with every other.
        vocabulary: The words that were searched.
        spelling: Whether training pulled together words that are spelt alike. If so, a family of
            endings may come from that, and not from the text.
        names_checked: Whether the text was at hand, to leave out families that are only names.
        values: For each word (rows) and family (columns): -1 if first, +1 if second, 0 if neutral.
        probabilities: Likewise, the probability of the likelier of -1 and +1.
    """

    families: tuple[Relation, ...]
    squares: tuple[Composition, ...]
    paradigms: tuple[Composition, ...]
    vocabulary: Vocabulary
    spelling: bool
    names_checked: bool
    values: Array
    probabilities: Array

    def __repr__(self) -> str:
        return f"Relations({len(self.families)} families among {self.words:,} words)"

    @property
    def words(self) -> int:
        """The number of words that were searched."""
        return len(self.vocabulary)

    def partners(self, word: str) -> Listing[Partner]:
        """Return a word's partner in each family that it is in."""
        own = self.vocabulary.words[self.vocabulary.index(word)]
        return Listing(
            Partner(family.name, -1, second) if own == first else Partner(family.name, 1, first)
            for family in self.families
            for first, second in family.pairs
            if own in (first, second)
        )

    def analogies(self) -> Analogies:
        """Return the best 50 pairs of each family as questions, for `evaluate` and `diagnose`."""
        listed = ((f.name, [(a, [b]) for a, b in f.pairs[:ASKED_PAIRS]]) for f in self.families)
        return Analogies([Family.from_pairs(name, pairs) for name, pairs in listed])

    def save(self, folder: StrPath, *, overwrite: bool = False) -> None:
        """Write those questions as `relations.csv` in a folder."""
        if not self.families:
            raise EigenlexError(f"No family was found, so there is nothing to write to {folder}.")
        check_folder(folder := Path(folder), [QUESTIONS_FILE], overwrite=overwrite)
        rows = []
        for family in self.families:
            # In a question file, a slash parts several answers.
            pairs = [pair for pair in family.pairs if "/" not in pair[1]][:ASKED_PAIRS]
            rows += [{"family": family.name, "word1": a, "word2": b} for a, b in pairs]
        with replacing(folder / QUESTIONS_FILE) as file:
            file.write(csv_text(rows, _PAIR_COLUMNS).encode())

    def _rows(self) -> Iterator[dict[str, object]]:
        for family in self.families:
            row = {name: value for name, value in vars(family).items() if name not in _LONG}
            best = tuple(map(":".join, family.pairs[:5]))
            yield row | {"pairs": len(family.pairs), "best": best}

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        rows = ((family.name, *pair) for family in self.families for pair in family.pairs)
        return _PAIR_COLUMNS, (dict(zip(_PAIR_COLUMNS, row, strict=True)) for row in rows)

    def _json(self) -> dict[str, Any]:
        families = [vars(f) | {"direction": f.direction.tolist()} for f in self.families]
        plain = ("words", "spelling", "names_checked", "squares", "paradigms")
        return {"families": families} | {name: getattr(self, name) for name in plain}

    def _text(self, top: int | None = None) -> Iterator[Block]:
        if not self.families:
            yield f"No family stands out from chance among {self.words:,} words. Try more text."
            return
        rows, total = [], len(self.families)
        for family, row in zip(self.families[:top], self._rows(), strict=False):
            others = [p for p in map(":".join, family.pairs) if not family.name.startswith(p)]
            rows.append(row | {"also": "  ".join(others[:_EXAMPLES])})
        yield TextTable(rows, _COLUMNS)
        more = f" --top {total} lists all." if total > len(rows) else ""
        yield f"\n{total} families among {self.words:,} words.{more}"
        yield "Alignment is a pair's cosine with its family."
        yield "False is the estimated share of wrong pairs; --false sets where a list is cut."
        if not self.names_checked:
            yield "The text is not at hand, so a family may be only names, as hong:kong is."
        if self.spelling:
            yield "The model was trained with spelling, which can itself make a family of endings."
            yield "To see what the text alone holds, train with --spelling 0."
        if closed := [*self.squares[:_COMPOSITIONS], *self.paradigms[:_COMPOSITIONS]]:
            yield "\nFamilies that compose, and on how many sets of words:"
            sets = ({"words": " ".join(each.example), "count": each.count} for each in closed)
            yield TextTable(sets, {"words": "  {words}", "count": "{count:,}"}, headed=False)

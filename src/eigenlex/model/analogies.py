"""Analogy questions and rated word pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple


class Question(NamedTuple):
    """`a` is to `b` as `c` is to any of the `answers`."""

    a: str
    b: str
    c: str
    answers: tuple[str, ...]


@dataclass(frozen=True)
class Family:
    """The questions of one relation."""

    name: str
    questions: Sequence[Question]

    @classmethod
    def from_pairs(cls, name: str, pairs: Sequence[tuple[str, Sequence[str]]]) -> "Family":
        """Ask every pair of a relation with every other; `b` is the first of a pair's answers."""
        asked = [Question(a, b[0], c, tuple(d)) for (a, b), (c, d) in permutations(pairs, 2)]
        return cls(name, asked)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The distinct (source, first answer) pairs, in order of appearance."""
        both = (pair for q in self.questions for pair in ((q.a, q.b), (q.c, q.answers[0])))
        return list(dict.fromkeys(both))


@dataclass(frozen=True, repr=False)
class Analogies:
    """Questions by family."""

    families: Sequence[Family]

    def __iter__(self) -> Iterator[Family]:
        return iter(self.families)

    def __repr__(self) -> str:
        total = sum(len(family.questions) for family in self)
        return f"Analogies({total:,} questions in {len(self.families)} families)"


@dataclass(frozen=True)
class WordPairs:
    """Pairs of words, each with a rating of how alike they are."""

    pairs: Sequence[tuple[str, str, float]]


def backwards(family: Family) -> Family:
    """Ask each question in reverse: `b` is to `a` as the first answer is to `c`."""
    return Family(family.name, [Question(q.b, q.a, q.answers[0], (q.c,)) for q in family.questions])


def by_pair(family: Family) -> Family:
    """Ask about each distinct pair once, with its source as all of `a`, `b` and `c`."""
    accepted = {(q.c, q.answers[0]): q.answers for q in family.questions}
    asked = [Question(c, c, c, accepted.get((c, d), (d,))) for c, d in family.pairs]
    return Family(family.name, asked)

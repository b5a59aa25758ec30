"""What a study finds, in records that `compare`, `axis --by` and `weat --by` share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from eigenlex.model.results import Tabular, TextTable

DISCOVERY = 0.05
"""A word is said to differ if its false discovery rate is at most this."""


@dataclass(frozen=True)
class Group:
    """A group or a period, and how much text it has. `middle` is a period's mean date or number."""

    name: str
    documents: int
    clusters: int
    tokens: int
    middle: float | None = None


def group_table(groups: Sequence[Group], title: str = "group") -> TextTable:
    """Return the size of each group; its clusters only if they are not its documents."""
    clustered = any(group.clusters != group.documents for group in groups)
    sizes = ("documents", *["clusters"] * clustered, "tokens")
    heading = f"{title} " if title in sizes else title
    return TextTable(groups, {heading: "{name}", **{size: f"{{{size}:,}}" for size in sizes}})


@dataclass(frozen=True)
class Change:
    """How far apart the groups' uses lie.

    Attributes:
        change: One minus the cosine between their mean uses, without its bias by frequency. It is
            0 for the same use and 1 for unrelated ones; noise can make it negative.
        low: The lower end of its 95% interval, which is above 0 exactly if p ≤ 0.05.
        high: The upper end.
        p: The chance of so large a change, were there none.
    """

    change: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class WordChange:
    """One word's `Change` beyond the drift, with its false discovery rate `q`.

    `uses`, `documents` and `clusters` say how much each group uses it, by the group's name.
    """

    word: str
    change: float
    low: float
    high: float
    p: float
    q: float
    uses: dict[str, int]
    documents: dict[str, int]
    clusters: dict[str, int]


@dataclass(frozen=True)
class GroupUsage:
    """One group's use of a word. It is empty where too few of the group's clusters use the word.

    Attributes:
        group: The group's name.
        neighbors: Words that are used as this group uses the word, and less as the others do.
        contexts: The words around it that most set this group's uses apart.
        change: The change from the first group that has enough uses; over periods, its course.
        low: The lower end of its 95% interval.
        high: The upper end.
    """

    group: str
    neighbors: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()
    change: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Usage(Tabular):
    """A word's use in each group."""

    word: str
    groups: tuple[GroupUsage, ...]

    def _rows(self) -> Iterable[Any]:
        return self.groups

    def _caption(self) -> str:
        return self.word


@dataclass(frozen=True)
class Quote:
    """A group's use of a word: the text before, at and after it, and the document's fields."""

    group: str
    before: str
    word: str
    after: str
    document: int
    fields: dict[str, str]

    @property
    def source(self) -> str:
        """The fields, in a line."""
        return ", ".join([*self.fields.values(), f"document {self.document}"])


class Series(NamedTuple):
    """What a figure draws: for each group a value with its interval, or three times None."""

    title: str
    points: Sequence[tuple[float | None, float | None, float | None]]


def flat(record: object) -> dict[str, Any]:
    """Return a record as a table's row, with a column such as `uses_1990` for each group."""
    row: dict[str, Any] = {}
    for name, value in vars(record).items():
        cells = value.items() if isinstance(value, dict) else None
        row |= {name: value} if cells is None else {f"{name}_{key}": cell for key, cell in cells}
    return row

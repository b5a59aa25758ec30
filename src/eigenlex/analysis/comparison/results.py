"""What a comparison finds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from eigenlex.model.results import Tabular, TextTable

DISCOVERY = 0.05
"""A word is said to differ if its false discovery rate is at most this."""


@dataclass(frozen=True)
class Group:
    """A group or a period, and how much text it has in the comparison."""

    name: str
    documents: int
    clusters: int
    tokens: int


def group_table(groups: Sequence[Group], title: str = "group") -> TextTable:
    """Return the size of each group; its clusters only if they are not its documents."""
    clustered = any(group.clusters != group.documents for group in groups)
    sizes = ("documents", *["clusters"] * clustered, "tokens")
    heading = f"{title} " if title in sizes else title
    return TextTable(groups, {heading: "{name}", **{size: f"{{{size}:,}}" for size in sizes}})


@dataclass(frozen=True)
class WordChange:
    """How differently the groups use one word.

    Attributes:
        word: The word.
        change: One minus the cosine between the groups' mean uses, without its bias by frequency.
            It is 0 for the same use and 1 for unrelated ones; noise can make it negative.
        low: The lower end of its 95% interval.
        high: The upper end.
        p: The share of permutations of the clusters in which the groups differ as much.
        q: The false discovery rate, among the tested words.
        uses: How often each group uses the word, by the group's name.
        documents: In how many documents.
        clusters: In how many clusters.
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


def flat(record: object) -> dict[str, Any]:
    """Return a record as a table's row, with a column such as `uses_1990` for each group."""
    row: dict[str, Any] = {}
    for name, value in vars(record).items():
        cells = value.items() if isinstance(value, dict) else None
        row |= {name: value} if cells is None else {f"{name}_{key}": cell for key, cell in cells}
    return row

"""What the results of all three verbs have."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from eigenlex.analysis.comparison.quotes import find_quotes
from eigenlex.analysis.comparison.results import Group, Quote
from eigenlex.analysis.comparison.study import Study, describe
from eigenlex.engine.bootstrap.clusters import DOCUMENT
from eigenlex.model.results import Listing, Tabular, cells


@dataclass(frozen=True, kw_only=True)
class Findings(Tabular):
    """The design of a study.

    Attributes:
        by: The field that gave the groups.
        trend: Whether its number was tested as a trend. The groups are then periods for show.
        cluster: The field that gave the clusters; None if documents were taken as independent.
        controls: The fields that were held constant.
        copies: How many documents repeat another, wholly or nearly.
        groups: The groups, with their sizes.
        left_out: Which documents took no part, and why.
        space: Which vectors the uses were compared in.
        missing: The words that were asked for but are unknown.
        methods: A paragraph for a paper.
    """

    by: str
    trend: bool
    cluster: str | None
    controls: tuple[str, ...]
    copies: int
    groups: tuple[Group, ...]
    left_out: tuple[str, ...]
    space: str
    missing: tuple[str, ...]
    methods: str = field(repr=False)
    _study: Study = field(repr=False, compare=False)
    _named: bool = field(default=True, repr=False)

    @property
    def design(self) -> str:
        """What was held constant, and what was taken to be independent, in words."""
        return describe(self._study.design)

    @property
    def summary(self) -> str:
        """The result, in words."""
        raise NotImplementedError

    def passages(self, word: str) -> Listing[Quote]:
        """Return each group's most typical uses of a word, from different clusters."""
        return Listing(find_quotes(self._study, [self._study.vocabulary.index(word)])[0])

    def _caption(self) -> str:
        return f"{self.summary} {self.design}"

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        return (), ({**cells(row), "cluster": self.cluster or DOCUMENT} for row in self._rows())

"""What the results of all three verbs have: the design, and each group's typical passages."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from eigenlex.analysis.comparison.design import Layout
from eigenlex.analysis.comparison.passages import WINDOW, Finder
from eigenlex.analysis.comparison.study import Study
from eigenlex.analysis.comparison.uses import use_vectors
from eigenlex.engine.bootstrap.clusters import DOCUMENT
from eigenlex.errors import EigenlexError, suppress_warnings
from eigenlex.model.results import Listing, Tabular, cells, shortened
from eigenlex.runtime.threads import blas_threads
from eigenlex.text.reading.documents import read_documents

QUOTES = 2
_SAMPLE, _FINALISTS, _FIELDS = 400, 6, 5

Series = dict[str, list[tuple[float | None, float | None, float | None]]]
"""What figures draw, by title: for each group a value with its interval, or three times None."""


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


@dataclass(frozen=True, kw_only=True)
class Findings(Layout, Tabular):
    """The result of a study, with the attributes of its `Layout`.

    Attributes:
        space: Which vectors the uses were compared in.
        missing: The words that were asked for but are unknown.
        methods: A paragraph for a paper.
    """

    space: str
    missing: tuple[str, ...]
    methods: str = field(repr=False)
    _study: Study = field(repr=False, compare=False)
    _named: bool = field(default=True, repr=False)

    @property
    def design(self) -> str:
        """What was held constant, and what was taken to be independent, in words."""
        return self._study.design.summary

    def passages(self, word: str) -> Listing[Quote]:
        """Return each group's most typical uses of a word, from different clusters."""
        vocabulary = self._study.vocabulary
        return Listing(*self._quotes([vocabulary.words[vocabulary.index(word)]]).values())

    def _quotes(self, words: Sequence[str]) -> dict[str, list[Quote]]:
        """Find the passages of some words, in one more reading of the text."""
        study, reading = self._study, self._study.origin.reading
        if study.source is None:
            raise EigenlexError(
                "Passages take a second reading, and this text cannot be read again. Compare files,"
                " a list or a data frame, not a corpus or a generator."
            )
        wanted, quoted = defaultdict(list), Counter[int]()
        with blas_threads(1):
            for word in words:
                for group, number, turn in _typical(study, study.vocabulary.ids[word], quoted):
                    wanted[number].append((word, group, turn))
        found, finder, asked = [], Finder(reading), sum(map(len, wanted.values()))
        with suppress_warnings():
            for document in read_documents(study.source, reading):
                for word, g, turn in wanted.pop(document.number, ()):
                    query = finder.query(word, wildcards=False)
                    if cuts := list(islice(finder.find(document.text, [query], WINDOW), turn + 1)):
                        parts = finder.parts(document.text, cuts[-1])
                        place = document.number, self._few(document.fields)
                        found.append((g, word, Quote(self.groups[g].name, *parts, *place)))
        if wanted or 2 * len(found) < asked:
            raise EigenlexError("The text has changed since it was compared. Compare it again.")
        found.sort(key=lambda each: each[0])
        return {word: [quote for _, own, quote in found if own == word] for word in words}

    def _few(self, fields: dict[str, str]) -> dict[str, str]:
        """Return the first few fields, with those of the design before the others."""
        one_file = len(self._study.origin.sources) == 1 and len(fields) > 2
        rest = (name for name in fields if name != "folder" and not (one_file and name == "file"))
        names = dict.fromkeys([self.cluster or "", self.by, *self.controls, *rest])
        return {k: shortened(fields[k], 40) for k in [k for k in names if fields.get(k)][:_FIELDS]}

    def _figure(self) -> tuple[list[str], Series, str]:
        """Return the words that the command shows, what `--plot` draws, and its label."""
        raise NotImplementedError

    def _caption(self) -> str:
        return f"{super()._caption()} {self.design}"

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        return (), ({**cells(row), "cluster": self.cluster or DOCUMENT} for row in self._rows())


def _typical(study: Study, word: int, quoted: Counter[int]) -> Iterator[tuple[int, int, int]]:
    """Yield a group, a document, and which of the word's uses there is typical of that group.

    A use is typical if it is near those of the group's other clusters, and less near the other
    groups'. Of the best few clusters, those that have been `quoted` least are taken.
    """
    uses, design = study.uses, study.design
    places, cells = uses.places(word, _SAMPLE * len(design.groups))
    every = uses.index.places[uses.index.starts[word] : uses.index.starts[word + 1]]
    vectors = use_vectors(uses.index, places, study.window)
    labels, clusters = design.labels[cells], design.clusters[cells]
    for g in np.unique(labels).tolist():
        own, others = np.flatnonzero(labels == g), vectors[labels != g]
        owners = np.cumsum(np.diff(clusters[own], prepend=-1) != 0) - 1
        sizes = np.bincount(owners)
        means = np.add.reduceat(vectors[own], np.flatnonzero(np.diff(owners, prepend=-1)))
        means /= sizes[:, None]
        rest = (means.sum(axis=0) - means) / max(len(sizes) - 1, 1)
        rest -= others.sum(axis=0) / (2 * max(len(others), 1))
        ranked = own[np.argsort(-(vectors[own] * rest[owners]).sum(axis=1), kind="stable")]
        best = ranked[np.sort(np.unique(clusters[ranked], return_index=True)[1])]
        finalists = best[: np.clip(len(best) // 2, QUOTES, _FINALISTS)]
        for use in sorted(finalists, key=lambda use: quoted[int(clusters[use])])[:QUOTES]:
            quoted[clusters[use]] += 1
            span = np.searchsorted(uses.document_ends, places[use], "right")
            start = uses.document_ends[span - 1] if span else 0
            before, at = every.searchsorted(np.array([start, places[use]], every.dtype))
            yield g, int(study.numbers[uses.spans[span]]), at - before

"""Each group's typical passages for a word, from one more reading of the text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from eigenlex.analysis.comparison.passages import WINDOW, Finder
from eigenlex.analysis.comparison.results import Quote
from eigenlex.analysis.comparison.study import Study
from eigenlex.analysis.comparison.windows import use_vectors
from eigenlex.errors import EigenlexError, suppress_warnings
from eigenlex.model.results import shortened
from eigenlex.runtime.threads import blas_threads
from eigenlex.text.reading.documents import read_documents

QUOTES = 2
_SAMPLE, _FINALISTS, _FIELDS = 400, 6, 5


def find_quotes(study: Study, words: Iterable[int]) -> list[list[Quote]]:
    """Return for each word some uses by each group, in the groups' order."""
    if study.source is None:
        raise EigenlexError(
            "Passages take a second reading, and this text cannot be read again. Compare files, a"
            " list or a data frame, not a corpus or a generator."
        )
    design, reading, words = study.design, study.origin.reading, list(words)
    wanted, quoted = defaultdict(list), Counter[int]()
    with blas_threads(1):
        for k, word in enumerate(words):
            for group, number, turn in _typical(study, word, quoted):
                wanted[number].append((k, group, turn))
    found: list[list[tuple[int, Quote]]] = [[] for _ in words]
    finder, asked = Finder(reading), sum(map(len, wanted.values()))
    first = [design.cluster, design.by, *design.controls]
    with suppress_warnings():
        for document in read_documents(study.source, reading):
            for k, g, turn in wanted.pop(document.number, ()):
                query = finder.query(study.vocabulary.words[words[k]], wildcards=False)
                if cuts := list(islice(finder.find(document.text, [query], WINDOW), turn + 1)):
                    fields = _shown(document.fields, first, len(study.origin.sources))
                    parts = finder.parts(document.text, cuts[-1])
                    found[k].append(
                        (g, Quote(design.groups[g].name, *parts, document.number, fields))
                    )
    if wanted or 2 * sum(map(len, found)) < asked:
        raise EigenlexError("The text has changed since it was compared. Compare it again.")
    return [[quote for _, quote in sorted(own, key=lambda pair: pair[0])] for own in found]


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


def _shown(fields: dict[str, str], first: list[str | None], files: int) -> dict[str, str]:
    """Return the first few fields, with those of the design before the others."""
    idle = {"folder", "file"} if files == 1 and len(fields) > 2 else {"folder"}
    names = dict.fromkeys([*first, *(name for name in fields if name not in idle)])
    kept = [name for name in names if name and fields.get(name)][:_FIELDS]
    return {name: shortened(fields[name], 40) for name in kept}

"""A few passages for each word and group, from one more reading of the text."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenlex.analysis.comparison.passages import WINDOW, Finder
from eigenlex.analysis.comparison.study import Study
from eigenlex.errors import EigenlexError, suppress_warnings
from eigenlex.text.reading.documents import read_documents

QUOTES = 2


class Quote(NamedTuple):
    """The text before, at and after a use, and where it is from."""

    before: str
    word: str
    after: str
    source: str


def find_quotes(study: Study, words: Sequence[str]) -> list[list[list[Quote]]]:
    """Return for each word and group some uses, from clusters that are drawn at random."""
    if study.source is None:
        raise EigenlexError(
            "Passages take a second reading, and this text cannot be read again. Compare files, a"
            " list or a data frame, not a corpus or a generator."
        )
    design, uses, wanted = study.design, study.uses, defaultdict(list)
    for k, word in enumerate(words):
        places, clusters = uses.places(study.vocabulary.ids[word], uses.max_uses)
        firsts = np.flatnonzero(np.diff(clusters, prepend=-1))
        for g in range(len(design.groups)):
            chosen = places[firsts[design.labels[clusters[firsts]] == g][:QUOTES]]
            for number in study.numbers[uses.spans_at(chosen)].tolist():
                wanted[number].append((k, g))
    quotes: list[list[list[Quote]]] = [[[] for _ in design.groups] for _ in words]
    finder, asked, found = Finder(study.origin.reading), 0, 0
    with suppress_warnings():
        for document in read_documents(study.source, study.origin.reading):
            owner = document.fields.get(design.cluster or "")
            source = f"{owner}, " * bool(owner) + f"document {document.number}"
            for k, g in wanted.pop(document.number, ()):
                asked += 1
                if parts := next(
                    finder.find(document.text, [finder.query(words[k])], WINDOW), None
                ):
                    quotes[k][g].append(Quote(parts[0], parts[1], parts[2], source))
                    found += 1
    if wanted or 2 * found < asked:
        raise EigenlexError("The text has changed since it was compared. Compare it again.")
    return quotes

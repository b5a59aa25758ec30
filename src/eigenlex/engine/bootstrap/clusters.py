"""Which documents are not independent of each other, such as the speeches of one president."""

from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, warn
from eigenlex.text.account import counted
from eigenlex.text.corpus import Corpus
from eigenlex.text.documents import Documents, Field, value_key

DOCUMENT = "document"
"""The `--cluster` that makes each document its own, unless a field has this name."""


@dataclass(frozen=True, eq=False)
class Clusters:
    """The cluster of each document that has a span of the corpus.

    Attributes:
        field: The field that they follow, which may be `file`; None if each is one document.
        codes: The clusters' numbers, which may skip some.
        names: The names of the first clusters. Those after them are single documents.
        copies: How many documents repeat another. Each lies in one cluster with that other.
    """

    field: str | None
    codes: Array
    names: tuple[str, ...] = ()
    copies: int = 0


def cluster_fields(cluster: str | None, *others: str) -> list[str] | None:
    """Return the fields to keep while reading, for a `--cluster` and others; None for all."""
    return None if cluster is None or cluster.casefold() == DOCUMENT else [*others, cluster]


def find_clusters(corpus: Corpus, cluster: str | None) -> Clusters:
    """Cluster by a field. By default, the lines of each plain file are one cluster."""
    documents, spans = corpus.documents, np.arange(len(corpus.breaks) - 1)
    names = [name.casefold() for name in documents.names] if documents else []
    if cluster is not None and (cluster.casefold() != DOCUMENT or DOCUMENT in names):
        documents = require_documents(corpus, "--cluster")
        field = documents.field(cluster)
        values, codes = distinct_values(field, documents)
        if missing := np.count_nonzero(codes < 0):
            alone = counted(int(missing), "document")
            warn(f"No {field.name!r} is given for {alone}. Each is a cluster of its own.")
        return Clusters(field.name, np.where(codes < 0, len(values) + spans, codes), values)
    if cluster is None and documents and len(documents.files.values) > 1:
        files = documents.files.codes[documents.numbers]
        if (documents.cut & (np.bincount(files, minlength=len(documents.cut)) > 1)).any():
            codes = np.where(documents.cut[files], files, len(documents.cut) + spans)
            return Clusters("file", codes, documents.files.values)
    return Clusters(None, spans)


def distinct_values(field: Field, documents: Documents) -> tuple[tuple[str, ...], Array]:
    """Return the values, as one if they differ only in case or blanks, and each span's, or -1."""
    places, values, codes = {"": -1}, list[str](), []
    for value in field.values:
        codes.append(places.setdefault(value_key(value), len(values)))
        if codes[-1] == len(values):
            values.append(value.strip())
    return tuple(values), np.array(codes, np.int64)[field.codes[documents.numbers]]


def require_documents(corpus: Corpus, setting: str) -> Documents:
    """Return a corpus's documents, for a setting that names one of their fields."""
    if corpus.documents is None:
        raise EigenlexError(f"{setting} names a field, and this corpus has none. Pass the text.")
    return corpus.documents

"""Which documents are compared: their groups, and the clusters whose labels may be permuted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlex.analysis.comparison.change import MIN_CLUSTERS
from eigenlex.analysis.comparison.grouping import MAX_GROUPS, Values, cut_periods, named_groups
from eigenlex.analysis.comparison.results import Group
from eigenlex.arrays import Array
from eigenlex.engine.bootstrap.clusters import (
    Clusters,
    find_clusters,
    require_documents,
)
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.tables import listed
from eigenlex.text.corpus import Corpus

_FEW_PERMUTATIONS = 1e5


@dataclass(frozen=True, eq=False)
class Design:
    """The groups, each of whole clusters.

    Attributes:
        by: The field that gives the groups.
        cluster: The field that gives the clusters; None if each document is one.
        groups: The groups, with their sizes.
        periods: Whether they were cut from a number or a date.
        clusters: The cluster of each span of the corpus, or -1 if it is left out.
        labels: The group of each cluster.
    """

    by: str
    cluster: str | None
    groups: tuple[Group, ...]
    periods: bool
    clusters: Array
    labels: Array


def find_design(
    corpus: Corpus, by: str, groups: Values, breaks: Values, cluster: str | None
) -> Design:
    """Sort the documents into groups and clusters, or say why they allow no test."""
    documents = require_documents(corpus, "--by")
    field, tokens = documents.field(by), np.diff(corpus.breaks) - 1
    if groups is not None and breaks is not None:
        raise EigenlexError("Pass --groups or --breaks, not both. --where can narrow the periods.")
    if breaks is None:
        names, labels = named_groups(field, documents, groups)
    else:
        names, labels = cut_periods(field, documents, breaks)
    labels[tokens == 0] = -1
    clusters = find_clusters(corpus, cluster)
    labels, shared = _unshared(clusters, labels, tokens)
    sizes = _sizes(clusters.codes, labels, len(names))
    few = sizes < MIN_CLUSTERS
    if np.count_nonzero(~few) < 2 or (few.any() and (groups is not None or breaks is not None)):
        raise _too_few(field.name, names, sizes, clusters, len(shared))
    _warn_of_shared(clusters, shared)
    if few.any():
        left = listed([names[g] for g in np.flatnonzero(few)])
        warn(f"Left out, as they have fewer than {MIN_CLUSTERS} {_unit(clusters)}: {left}.")
    labels = np.append(np.where(few, -1, np.cumsum(~few) - 1), -1)[labels]
    names = [name for name, small in zip(names, few, strict=True) if not small]
    return _design(field.name, clusters, names, breaks is not None, labels, tokens)


def _design(
    by: str, clusters: Clusters, names: Sequence[str], periods: bool, labels: Array, tokens: Array
) -> Design:
    kept, codes = labels >= 0, np.full(len(labels), -1)
    _, firsts, codes[kept] = np.unique(clusters.codes[kept], True, True)
    own = labels[kept][firsts]
    sizes = np.bincount(labels[kept]), np.bincount(own), np.bincount(labels[kept], tokens[kept])
    groups = tuple(Group(name, *map(int, size)) for name, *size in zip(names, *sizes, strict=True))
    _warn_of_few_permutations([group.clusters for group in groups], _unit(clusters))
    return Design(by, clusters.field, groups, periods, codes, own)


def _unshared(clusters: Clusters, labels: Array, tokens: Array) -> tuple[Array, Array]:
    """Keep each cluster in one group, that of whose text it holds the largest share.

    Return the labels, with -1 for its other documents, and the clusters that were in several.
    """
    kept = np.flatnonzero(labels >= 0)
    pairs, pair_of = np.unique(clusters.codes[kept] * MAX_GROUPS + labels[kept], False, True)
    owners, groups = np.divmod(pairs, MAX_GROUPS)
    shares = np.bincount(pair_of, tokens[kept]) / np.bincount(labels[kept], tokens[kept])[groups]
    # Clusters that lie evenly in the groups take turns.
    ranked = np.lexsort(((groups + owners) % (labels.max() + 1), -shares, owners))
    names, firsts, counts = np.unique(owners[ranked], return_index=True, return_counts=True)
    unshared = labels.copy()
    unshared[kept[~np.isin(pair_of, ranked[firsts])]] = -1
    return unshared, names[counts > 1]


def _warn_of_shared(clusters: Clusters, shared: Array) -> None:
    if len(shared):
        warn(
            f"These {_unit(clusters)} lie in more than one group:"
            f" {listed([clusters.names[k] for k in shared])}. A test needs each in one, so it stays"
            " where it holds the largest share of the text, and its other documents are left out."
        )


def _sizes(clusters: Array, labels: Array, groups: int) -> Array:
    kept = labels >= 0
    return np.bincount(labels[kept][np.unique(clusters[kept], True)[1]], minlength=groups)


def _unit(clusters: Clusters) -> str:
    return "documents" if clusters.field is None else f"clusters by {clusters.field!r}"


def _too_few(
    by: str, names: Sequence[str], sizes: Array, clusters: Clusters, shared: int
) -> EigenlexError:
    found = ", ".join(f"{name!r} has {size:,}" for name, size in zip(names, sizes, strict=True))
    parted = f", once the {shared:,} in several groups are kept in one" if shared else ""
    advice = "Add text, or join groups."
    if clusters.field is not None:
        advice += " If the documents are independent of each other, pass --cluster=document."
    return EigenlexError(
        f"A test needs {MIN_CLUSTERS} {_unit(clusters)} in each group of {by!r}: {found}{parted}."
        f" {advice}"
    )


def _warn_of_few_permutations(sizes: Sequence[int], unit: str) -> None:
    """Warn if even the most extreme labels are too likely by chance to stand out among words."""
    if sum(sizes) > 100:
        return
    alike = [*sizes, *np.bincount(sizes).tolist()]  # Groups of one size may swap their names.
    permutations = math.factorial(sum(sizes)) // math.prod(map(math.factorial, alike))
    if permutations < _FEW_PERMUTATIONS:
        warn(
            f"The {sum(sizes)} {unit} can form these groups in only {permutations:,} ways, so"
            f" no p-value is much under {1 / permutations:.2g}. Among many words, that may allow no"
            " discovery; name a few in advance with --words."
        )

"""Which documents are not independent, such as one president's, and the units of resampling."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError, warn
from eigenlex.text.account import counted
from eigenlex.text.corpus import BREAK, Corpus
from eigenlex.text.documents import GROUPING, Documents, Field

DOCUMENT = "document"
"""The `--cluster` that makes each document its own, unless a field has this name."""
_MANY, _FEW, _TWO_LARGEST = 8, 5, 0.7
"""A field with fewer values than `_MANY`, or with most documents under two, is a mere label. But
`_FEW` are enough if the groups of a study were given out by it."""
_PLENTY = 20
"""So many cost little power, so such a field is used even if its documents seem unalike."""
_PAIRS, _TOKENS, _WORDS = 3000, 1000, 500
_LEAST_Z, _LEAST_LIKENESS, _WIDER_LIKENESS = 3.5, 0.005, 0.3
MIN_UNITS, MIN_EFFECTIVE = 5, 3
"""The fewest units that give an interval, and how many of one size they must weigh as."""
_FEW_UNITS, _BLOCKS = 10, 64


class Clusters(NamedTuple):
    """The number of each span's cluster, which may skip some, and the `field` that they follow.

    That may be `file`, or None if documents stand alone. `copies` counts those that repeat another.
    """

    field: str | None
    codes: Array
    copies: int = 0


def cluster_fields(cluster: str | None, *others: str) -> list[str]:
    """Return the fields to keep while reading, for a `--cluster` and others."""
    return [*others, GROUPING if cluster is None or cluster.casefold() == DOCUMENT else cluster]


def find_clusters(
    corpus: Corpus, cluster: str | None, labels: Array | None = None, skip: Collection[str] = ()
) -> Clusters:
    """Cluster by a field; by default, by the one whose documents are alike, or else by file.

    A copy moves to its original's cluster. To join the two clusters instead would let one "Thank
    you" make all speakers one. `labels` has each span's group in a study, or -1, and the fields in
    `skip` are not considered.
    """
    from eigenlex.engine.bootstrap.copies import find_originals

    documents, originals = corpus.documents, find_originals(corpus)
    codes = spans = np.arange(len(originals))
    names, name = [name.casefold() for name in documents.names] if documents else [], None
    if cluster is not None and (cluster.casefold() != DOCUMENT or DOCUMENT in names):
        name = require_documents(corpus, "--cluster").field(cluster).name
    elif cluster is None and documents:
        labels = np.zeros(len(spans), int) if labels is None else labels
        usable = (originals == spans) & (labels >= 0) & (np.diff(corpus.breaks) > 1)
        name = _alike_field(corpus, np.flatnonzero(usable), labels, skip)
    if documents and name is not None:
        codes = span_codes(documents.field(name), documents)
        if missing := np.count_nonzero(codes < 0):
            alone = counted(int(missing), "document")
            warn(f"No {name!r} is given for {alone}. Each is a cluster of its own.")
        codes = np.where(codes < 0, codes.max(initial=0) + 1 + spans, codes)
    elif cluster is None and documents and len(documents.files.values) > 1:
        files = documents.files.codes[documents.numbers]
        if (documents.cut & (np.bincount(files, minlength=len(documents.cut)) > 1)).any():
            name, codes = "file", np.where(documents.cut[files], files, len(documents.cut) + spans)
    return Clusters(name, codes[originals], int(np.count_nonzero(originals != spans)))


def span_codes(field: Field, documents: Documents) -> Array:
    """Return the place of each span's value among the field's, or -1 where it is missing."""
    codes: Array = field.codes[documents.numbers].astype(np.int64)
    return np.where(codes == field.values.index(""), -1, codes) if "" in field.values else codes


def require_documents(corpus: Corpus, setting: str) -> Documents:
    """Return a corpus's documents, for a setting that names one of their fields."""
    if corpus.documents is None:
        raise EigenlexError(f"{setting} names a field, and this corpus has none. Pass the text.")
    return corpus.documents


class _Candidate(NamedTuple):
    name: str
    codes: Array
    likeness: float
    decides: float


def _alike_field(corpus: Corpus, spans: Array, labels: Array, skip: Collection[str]) -> str | None:
    """Return the field whose documents are most alike, or a wider one, as authors are to books.

    A field misleads a test as far as it also decides the groups, so those that do so most come
    first: a speaker before a topic.
    """
    assert corpus.documents is not None
    spans, found = np.random.default_rng(0).permutation(spans), []
    chance = np.square(np.bincount(labels[spans]) / max(len(spans), 1)).sum()
    for name, field in corpus.documents.fields.items():
        codes = span_codes(field, corpus.documents)
        sizes = np.sort(np.bincount(codes[spans] + 1)[1:])
        if name in skip or (repeated := np.count_nonzero(sizes > 1)) < _FEW:
            continue
        first, second = _pairs(spans, codes)
        decides = (np.mean(labels[first] == labels[second]) - chance) / max(1 - chance, 1e-9)
        many = repeated >= _MANY and sizes[-2:].sum() < _TWO_LARGEST * sizes.sum()
        own_unit = decides > 0.95 and len(np.unique(labels[spans])) < repeated
        if decides < 0.5:  # A search term: most documents hold it as a word, and share only that.
            some = spans[:100]
            words = (corpus.vocabulary.ids.get(field.values[c].lower(), -1) for c in codes[some])
            texts = (corpus.ids[corpus.breaks[k] : corpus.breaks[k + 1]][:_TOKENS] for k in some)
            if 2 * sum(w >= 0 and w in t for w, t in zip(words, texts, strict=True)) > len(some):
                continue
        if (many or own_unit) and (likeness := _likeness(corpus, first, second)):
            found.append(_Candidate(name, codes, likeness, decides))
        elif own_unit and ((many and repeated >= _PLENTY) or _differ(corpus, spans, codes, labels)):
            found.append(_Candidate(name, codes, _LEAST_LIKENESS / repeated, decides))
    if not found:
        return None
    most = max(candidate.decides for candidate in found)
    found = [candidate for candidate in found if candidate.decides >= most - 0.3]
    best, *others = sorted(found, key=lambda candidate: -candidate.likeness)
    for wider in others:
        first, second = _pairs(spans, best.codes)
        if np.mean(wider.codes[first] == wider.codes[second]) > 0.95:
            first, second = _pairs(spans, wider.codes)
            apart = best.codes[first] != best.codes[second]
            share = _WIDER_LIKENESS / (3 if wider.decides > 0.95 else 1)
            if _likeness(corpus, first[apart], second[apart]) > share * best.likeness:
                best = wider
    return best.name


def _pairs(spans: Array, codes: Array) -> tuple[Array, Array]:
    """Pair each of some spans with the next that has its value."""
    ranked = spans[np.argsort(codes[spans], kind="stable")]
    same = (codes[ranked[1:]] == codes[ranked[:-1]]) & (codes[ranked[1:]] >= 0)
    step = np.count_nonzero(same) // _PAIRS + 1
    return ranked[:-1][same][::step], ranked[1:][same][::step]


def _likeness(corpus: Corpus, first: Array, second: Array) -> float:
    """Return the mean cosine of the pairs' rates of frequent words, or 0 if it may be chance."""
    if len(first) < _FEW:
        return 0
    spans, places = np.unique([first, second], return_inverse=True)
    left, right = _rates(corpus, spans)[places.reshape(2, -1)]
    cosines = np.einsum("ij,ij->i", left, right) + 1 / len(spans)  # Centring takes that much off.
    mean = float(cosines.mean())
    is_sure = mean > max(_LEAST_Z * cosines.std() / np.sqrt(len(cosines)), _LEAST_LIKENESS)
    return mean if is_sure else 0


def _differ(corpus: Corpus, spans: Array, codes: Array, labels: Array) -> bool:
    """Say by an F ratio whether a group's values differ, which pairs of short rows may hide."""
    spans = spans[codes[spans] >= 0][: 2 * _PAIRS]
    rates, fits = _rates(corpus, spans), []
    for keys in (labels[spans], codes[spans], spans):
        counts = np.unique(keys, return_counts=True)[1]
        sums = np.add.reduceat(rates[keys.argsort()], counts.cumsum() - counts)
        fits.append((np.sum(sums**2 / counts[:, None]), len(counts)))
    (between, above), (within, below) = np.diff(fits, axis=0).clip(1e-9)
    error = 2 / np.sqrt(above * (rates.any(axis=0).sum() + 1))  # As if half the words were free.
    return bool(between / above > (1 + _LEAST_Z * error) * within / below)


def _rates(corpus: Corpus, spans: Array) -> Array:
    """Return how each span's rates of frequent words depart from the usual, at length one."""
    lengths = corpus.breaks[spans + 1] - corpus.breaks[spans] - 1
    taken = np.minimum(lengths, _TOKENS)
    owners = np.repeat(np.arange(len(spans)), taken)
    steps = (np.arange(len(owners)) - (np.cumsum(taken) - taken)[owners]) * lengths[owners]
    words = corpus.ids[corpus.breaks[spans][owners] + 1 + steps // taken[owners]]
    cells = owners * (_WORDS + 1) + np.minimum(words, _WORDS)
    counts = np.bincount(cells, minlength=len(spans) * (_WORDS + 1)).reshape(len(spans), -1)
    expected = np.outer(taken, counts.sum(axis=0) / taken.sum())
    rates = (counts - expected) / np.sqrt(expected + 1e-9)
    rates = unit_rows(rates / (rates.std(axis=0) + 1e-9))
    return np.asarray(rates - rates.mean(axis=0))


class Units:
    """The clusters that are dealt into halves. Each document with a word reaches to the next such.

    Attributes:
        name: `documents`, `blocks`, or `clusters by` a field.
        lengths: How many positions each document takes; they add up to all of them.
        owners: The unit of each, numbered from 0.
        effective: How many units of one size would weigh as these do (Kish).
    """

    def __init__(self, corpus: Corpus, clusters: Clusters, plain: str = "documents") -> None:
        self.corpus, filled = corpus, np.diff(corpus.breaks) > 1
        self.name = plain if clusters.field is None else f"clusters by {clusters.field}"
        self.lengths = np.diff(corpus.breaks[:-1][filled][1:], prepend=0, append=len(corpus.ids))
        self.owners = np.unique(clusters.codes[filled], return_inverse=True)[1]
        self.sizes = np.bincount(self.owners, self.lengths)
        self.effective = round(float(self.sizes.sum() ** 2 / np.square(self.sizes).sum()))
        self.enough = len(self) >= MIN_UNITS and self.effective >= MIN_EFFECTIVE

    def __len__(self) -> int:
        return len(self.sizes)

    def __str__(self) -> str:
        unequal = f", which weigh as {self.effective}" * (self.effective < len(self))
        return f"{len(self):,} {self.name}{unequal}"

    def deal(self, groups: int, rng: np.random.Generator) -> Array:
        """Deal the units into groups at random, the largest first; return each position's group."""
        order = np.lexsort((rng.random(len(self)), -self.sizes))
        hands = np.arange(min(groups, len(self)), dtype=np.uint8)
        dealt = rng.permuted(np.tile(hands, (-(-len(self) // groups), 1)), axis=1).ravel()
        return np.repeat(dealt[np.argsort(order)][self.owners], self.lengths)


def find_units(corpus: Corpus, cluster: str | None = None) -> Units:
    """Return the clusters; else the documents; or blocks, if a few hold most of the text."""
    units = Units(corpus, clusters := find_clusters(corpus, cluster))
    if clusters.field is not None and not units.enough:
        if cluster is not None:
            raise EigenlexError(
                f"There are only {units}, and resampling needs {MIN_UNITS} that weigh as"
                f" {MIN_EFFECTIVE}. Choose a field with more values, or pass --cluster=document."
            )
        warn(
            f"There are only {units}, so documents are resampled. The intervals miss"
            " differences between the clusters."
        )
        units = Units(corpus, find_clusters(corpus, DOCUMENT))
    if not units.enough:
        return _blocks(units)
    if units.effective < _FEW_UNITS:
        shards = units.name == "clusters by file" and cluster is None
        advice = " If a file's lines are unrelated, pass --cluster=document." * shards
        warn(f"There are only {units}, so the intervals are wide and rough.{advice}")
    return units


def _blocks(documents: Units) -> Units:
    """Cut the documents into blocks, long ones, since a text keeps to a topic for a while."""
    corpus = documents.corpus
    sizes = np.diff(corpus.breaks) - 1
    if (size := int(sizes.sum()) // _BLOCKS) < 2:
        raise EigenlexError(
            f"The corpus is too small to resample: it has {sizes.sum():,} tokens, and needs"
            f" {2 * _BLOCKS} or {MIN_UNITS} documents. Add text, or leave out --bootstrap."
        )
    long = np.flatnonzero(sizes > size)
    cuts = [corpus.breaks[k] + 1 + np.arange(size, sizes[k], size) for k in long]
    ids = np.insert(corpus.ids, np.concatenate([np.zeros(0, int), *cuts]), BREAK)
    cut = replace(corpus, ids=ids, documents=None)
    units = Units(cut, Clusters(None, np.arange(len(cut.breaks) - 1)), "blocks")
    warn(
        f"Too few documents to resample ({documents}), so {len(units):,} blocks of up to"
        f" {size:,} tokens are resampled. The intervals miss differences between documents;"
        " put one document on each line if the text has more."
    )
    return units

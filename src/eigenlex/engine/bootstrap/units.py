"""The pieces of a corpus that are dealt into halves: clusters, documents, or blocks of them."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.bootstrap.clusters import DOCUMENT, Clusters, find_clusters
from eigenlex.errors import EigenlexError, warn
from eigenlex.text.corpus import BREAK, Corpus

MIN_UNITS, MIN_EFFECTIVE = 5, 3
"""The fewest units that give an interval, and how many of one size they must weigh as."""
_FEW_UNITS, _BLOCKS = 10, 64


@dataclass(frozen=True, eq=False)
class Units:
    """A corpus in pieces that each start at a break, and the unit that each piece belongs to.

    Attributes:
        corpus: The text.
        name: `documents`, `blocks`, or `clusters by` a field.
        lengths: How many positions each piece takes; they add up to all of them.
        owners: The unit of each piece, numbered from 0.
    """

    corpus: Corpus
    name: str
    lengths: Array
    owners: Array

    def __len__(self) -> int:
        return int(self.owners.max()) + 1

    @property
    def sizes(self) -> Array:
        """The positions that each unit takes."""
        return np.bincount(self.owners, self.lengths)

    @property
    def effective(self) -> int:
        """How many units of one size would weigh as these do (Kish)."""
        return round(float(self.sizes.sum() ** 2 / np.square(self.sizes).sum()))

    def deal(self, groups: int, rng: np.random.Generator) -> Array:
        """Deal the units into groups at random, the largest first; return each position's group."""
        order = np.lexsort((rng.random(len(self)), -self.sizes))
        hands = np.arange(min(groups, len(self)), dtype=np.uint8)
        dealt = rng.permuted(np.tile(hands, (-(-len(self) // groups), 1)), axis=1).ravel()
        return np.repeat(dealt[np.argsort(order)][self.owners], self.lengths)


def find_units(corpus: Corpus, cluster: str | None = None) -> Units:
    """Return the clusters; else the documents; or blocks, if a few hold most of the text."""
    units = _units(corpus, clusters := find_clusters(corpus, cluster))
    if clusters.field is not None and not _enough(units):
        if cluster is not None:
            raise EigenlexError(
                f"There are only {_counted(units)}, and resampling needs {MIN_UNITS} that weigh as"
                f" {MIN_EFFECTIVE}. Choose a field with more values, or pass --cluster=document."
            )
        warn(
            f"There are only {_counted(units)}, so documents are resampled. The intervals miss"
            " differences between the clusters."
        )
        units = _units(corpus, find_clusters(corpus, DOCUMENT))
    if not _enough(units):
        return _blocks(units)
    if units.effective < _FEW_UNITS:
        shards = units.name == "clusters by file" and cluster is None
        advice = " If a file's lines are unrelated, pass --cluster=document." * shards
        warn(f"There are only {_counted(units)}, so the intervals are wide and rough.{advice}")
    return units


def _enough(units: Units) -> bool:
    return len(units) >= MIN_UNITS and units.effective >= MIN_EFFECTIVE


def _counted(units: Units) -> str:
    unequal = f", which weigh as {units.effective}" * (units.effective < len(units))
    return f"{len(units):,} {units.name}{unequal}"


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
    units = replace(_units(cut, Clusters(None, np.arange(len(cut.breaks) - 1))), name="blocks")
    warn(
        f"Too few documents to resample ({_counted(documents)}), so {len(units):,} blocks of up to"
        f" {size:,} tokens are resampled. The intervals miss differences between documents;"
        " put one document on each line if the text has more."
    )
    return units


def _units(corpus: Corpus, clusters: Clusters) -> Units:
    """Give each document that holds a word the positions up to the next such."""
    filled = np.diff(corpus.breaks) > 1
    lengths = np.diff(corpus.breaks[:-1][filled][1:], prepend=0, append=len(corpus.ids))
    name = "documents" if clusters.field is None else f"clusters by {clusters.field}"
    return Units(corpus, name, lengths, np.unique(clusters.codes[filled], return_inverse=True)[1])

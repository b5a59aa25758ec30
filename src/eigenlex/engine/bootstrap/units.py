"""The pieces of a corpus that the bootstrap draws: clusters, documents, or blocks of them."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.bootstrap.clusters import find_clusters
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.runtime.threads import slices
from eigenlex.text.corpus import BREAK, Corpus

MIN_DOCUMENTS = 30
"""With fewer documents than this, counted by their share of the text, blocks are drawn."""
MIN_CLUSTERS, _FEW_CLUSTERS = 5, 15
_MIN_BLOCKS, _MAX_BLOCKS = 50, 1000
_WINDOWS_IN_BLOCK = 25
_CHUNK = 1 << 16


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

    def draw(self, rng: np.random.Generator) -> Array:
        """Draw as many units as there are, with replacement; say how often each position counts."""
        times = np.bincount(rng.integers(len(self), size=len(self)), minlength=len(self))
        return np.repeat(times.astype(np.uint8)[self.owners], self.lengths)

    def absent(self, repeats: Array) -> Array:
        """Say of each word whether a draw left out every unit that holds it."""
        words = len(self.corpus.vocabulary)
        ids, absent = unmapped(self.corpus.ids), np.ones(words + 1, bool)
        for span in slices(len(repeats), _CHUNK):
            absent[np.minimum(ids[span][repeats[span] > 0], words)] = False
        return absent[:words]


def find_units(corpus: Corpus, window: int, cluster: str | None = None) -> Units:
    """Return the clusters; else the documents; or blocks, if a few hold most of the text."""
    if (clustered := _clustered(corpus, cluster)) is not None:
        return clustered
    sizes = np.diff(corpus.breaks) - 1
    tokens, documents, effective = int(sizes.sum()), np.count_nonzero(sizes), _effective(sizes)
    if effective >= MIN_DOCUMENTS:
        return _units(corpus, "documents")
    # A cut loses the pairs that span it, so blocks are many windows long where the text allows.
    size = min(max(_WINDOWS_IN_BLOCK * window, tokens // _MAX_BLOCKS), tokens // _MIN_BLOCKS)
    if size < 2:
        raise EigenlexError(
            f"The corpus is too small to resample: it has {tokens:,} tokens, and needs"
            f" {2 * _MIN_BLOCKS} or {MIN_DOCUMENTS} documents. Add text, or leave out"
            " --bootstrap."
        )
    long = np.flatnonzero(sizes > size)
    cuts = [corpus.breaks[k] + 1 + np.arange(size, sizes[k], size) for k in long]
    ids = np.insert(corpus.ids, np.concatenate(cuts), BREAK)
    units = _units(replace(corpus, ids=ids, documents=None), "blocks")
    weight = "" if documents < MIN_DOCUMENTS else f", so unequal that they weigh as {effective}"
    warn(
        f"Too few documents to resample ({documents:,}{weight}), so {len(units):,} blocks of up to"
        f" {size:,} tokens are resampled. The intervals miss differences between documents;"
        " put one document on each line if the text has more."
    )
    return units


def _clustered(corpus: Corpus, cluster: str | None) -> Units | None:
    """Return the clusters, or None if each is a document, or they are a few files by default."""
    clusters = find_clusters(corpus, cluster)
    if clusters.field is None:
        return None
    units = _units(corpus, f"clusters by {clusters.field}", clusters.codes)
    effective = _effective(np.bincount(units.owners, units.lengths))
    if len(units) < MIN_CLUSTERS and cluster is not None:
        raise EigenlexError(
            f"The field {clusters.field!r} gives {len(units)} clusters, and resampling needs"
            f" {MIN_CLUSTERS}. Choose a field with more values, or leave out --cluster."
        )
    if len(units) < MIN_CLUSTERS:
        return None
    if effective < _FEW_CLUSTERS:
        weight = f", which weigh as {effective}" if effective < len(units) else ""
        shards = " If a file's lines are unrelated, pass --cluster=document." * (cluster is None)
        warn(
            f"Only {len(units):,} {units.name} are resampled{weight}, so the intervals are rough"
            f" and too narrow.{shards}"
        )
    return units


def _effective(sizes: Array) -> int:
    """Return how many pieces of one size would weigh as these do."""
    return round(float(sizes.sum()) ** 2 / float(np.square(sizes, dtype=float).sum()))


def _units(corpus: Corpus, name: str, clusters: Array | None = None) -> Units:
    """Give each document that holds a word the positions up to the next such."""
    filled = np.diff(corpus.breaks) > 1
    lengths = np.diff(corpus.breaks[:-1][filled][1:], prepend=0, append=len(corpus.ids))
    owners = np.arange(len(lengths)) if clusters is None else clusters[filled]
    return Units(corpus, name, lengths, np.unique(owners, return_inverse=True)[1])

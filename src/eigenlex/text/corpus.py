"""Text as word ids."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.text.account import Account
from eigenlex.text.documents import Documents
from eigenlex.text.settings import Reading
from eigenlex.text.vocabulary import Vocabulary

RARE = 0xFFFFFFFE
"""Stands for a word outside the vocabulary, which keeps its place in the text."""
BREAK = 0xFFFFFFFF
"""Stands between documents, and at both ends of the text."""
IDS = "ids"
"""The file in its folder that holds the ids of a corpus that went to the disk."""


@dataclass(frozen=True)
class Origin:
    """Which text something was made from, so that it can be found and recognised again.

    The `sources` are absolute paths, and none for text from memory. The `fingerprint` is a hash of
    the words and their order, whatever files they came in. `tokens` counts rare words too, and
    `documents` only those that hold a word. Format 1 has no `account`.
    """

    sources: tuple[str, ...]
    fingerprint: str
    tokens: int
    documents: int
    reading: Reading
    account: Account | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Text that has been read. `documents` is None if it was not read from text.

    Attributes:
        ids: Private. The whole text as one uint32 array of word ids, `RARE` and `BREAK`; a memory
            map if it does not fit in memory.
    """

    vocabulary: Vocabulary
    ids: Array
    origin: Origin
    documents: Documents | None = None

    def __repr__(self) -> str:
        return f"Corpus({self.origin.tokens:,} tokens, {len(self.vocabulary):,} words)"

    @cached_property
    def breaks(self) -> Array:
        """Private. The place of every `BREAK`: a document lies between two neighbours."""
        ids, size = unmapped(self.ids), 1 << 22
        starts = range(0, len(ids), size)
        return np.concatenate([k + np.flatnonzero(ids[k : k + size] == BREAK) for k in starts])


def shuffled(corpus: Corpus, seed: int) -> Corpus:
    """Permute all tokens at random. Word counts and the lengths of documents are kept."""
    ids = np.array(corpus.ids)
    tokens = ids != BREAK
    ids[tokens] = np.random.default_rng(seed).permutation(ids[tokens])
    return replace(corpus, ids=ids)


def origin_from_json(fields: Mapping[str, Any] | None) -> Origin | None:
    """Rebuild an `Origin` from a manifest."""
    if fields is None:
        return None
    account = fields.get("account") and Account.from_json(fields["account"])
    typed = {"sources": tuple(fields["sources"]), "reading": Reading(**fields["reading"])}
    return Origin(**{**fields, **typed, "account": account})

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

    Attributes:
        sources: The absolute paths that were read; empty for text from memory.
        fingerprint: A hash of the words and their order, whatever files they came in.
        tokens: The number of words in the text, rare ones included.
        documents: The number of documents that hold a word.
        reading: The settings it was read with.
        account: How many files were read as what, and what was left out; None in format 1.
    """

    sources: tuple[str, ...]
    fingerprint: str
    tokens: int
    documents: int
    reading: Reading
    account: Account | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Text that has been read.

    Attributes:
        vocabulary: Its words.
        ids: Private. The whole text as one uint32 array of word ids, `RARE` and `BREAK`; a memory
            map if it does not fit in memory.
        origin: Where it came from, and its size.
        documents: Its documents with their fields; None if it was not read from text.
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
    typed = {
        "sources": tuple(fields["sources"]),
        "reading": Reading(**fields["reading"]),
        "account": fields.get("account") and Account.from_json(fields["account"]),
    }
    return Origin(**{**fields, **typed})

"""Text drawn from a joint distribution, as documents of two words.

Only such text follows the distribution exactly: a wider window would mix distances.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import require_whole
from eigenlex.runtime.progress import report
from eigenlex.runtime.threads import slices
from eigenlex.text.corpus import BREAK, Corpus, Origin
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizer import Tokenizer
from eigenlex.text.vocabulary import Vocabulary

MAX_PAIRS = 10**10
MAX_PAIRS_HELD = 10**9
_BATCH = 1 << 18
_TABLE_WORDS = 32


def draw_pairs(joints: Sequence[Array], pairs: int, seed: int) -> Iterator[Array]:
    """Return batches of word ids, of shape (n, 2), from the Kronecker product of some tables."""
    require_whole("--pairs", pairs, 1, MAX_PAIRS)
    require_whole("--seed", seed, 0)
    tables = [(len(joint), np.cumsum(joint / joint.sum())[:-1]) for joint in _merged(joints)]
    rng = np.random.default_rng(seed)

    def batch(span: slice) -> Array:
        ids = np.zeros((2, span.stop - span.start), np.int64)
        for size, edges in tables:
            ids *= size
            ids += np.divmod(np.searchsorted(edges, rng.random(ids.shape[1]), "right"), size)
        report(span.stop / pairs)
        return ids.T

    return map(batch, slices(pairs, _BATCH))


def as_corpus(words: Sequence[str], batches: Iterable[Array]) -> Corpus:
    """Return the corpus that reading these pairs, one a line, with a minimum count of 1 gives."""
    from eigenlex.text.tokenizing.encode import summarize

    drawn = [batch.astype(np.uint32) for batch in batches]
    counts = np.zeros(len(words), np.int64)
    for batch in drawn:
        counts += np.bincount(batch.ravel(), minlength=len(words))
    order = np.lexsort((np.array(words), -counts))[: np.count_nonzero(counts)]
    ranks = np.zeros(len(words), np.uint32)
    ranks[order] = np.arange(len(order))
    ids = np.full(1 + 3 * sum(map(len, drawn)), BREAK, np.uint32)
    lines, start = ids[1:].reshape(-1, 3), 0
    for batch in drawn:
        lines[start : start + len(batch), :2] = ranks[batch]
        start += len(batch)
    vocabulary = Vocabulary([words[i] for i in order], counts[order], Tokenizer())
    fingerprint, documents = summarize(vocabulary, ids)
    origin = Origin((), fingerprint, 2 * len(lines), documents, Reading(min_count=1))
    return Corpus(vocabulary, ids, origin)


def as_lines(words: Sequence[str], batches: Iterable[Array]) -> Iterator[bytes]:
    """Yield the pairs as UTF-8 text, two words a line."""
    first, second = (np.array([f"{word}{end}".encode() for word in words]) for end in " \n")
    for batch in batches:
        cells = np.stack([first[batch[:, 0]], second[batch[:, 1]]], axis=1)
        yield cells.tobytes().replace(b"\0", b"")


def _merged(joints: Sequence[Array]) -> list[Array]:
    """Join small tables, so that one random number settles several attributes."""
    merged = [joints[0]]
    for joint in joints[1:]:
        if len(merged[-1]) * len(joint) <= _TABLE_WORDS:
            merged[-1] = np.kron(merged[-1], joint)
        else:
            merged.append(joint)
    return merged

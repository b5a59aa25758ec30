"""What every model shares: three ways into the engine, checks on its numbers, made-up words.

Sampled text is documents of two words. Only such text follows the distribution exactly: a wider
window would mix distances.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_choice, require_number, require_whole
from eigenlex.model.counts import Counts
from eigenlex.model.target import Target
from eigenlex.runtime.threads import report, slices
from eigenlex.text.corpus import BREAK, Corpus, Origin
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizer import Tokenizer
from eigenlex.text.vocabulary import Vocabulary

MAX_TABLE_WORDS = 1 << 13
"""The most words for which a model fills in a table of all pairs."""
MAX_PAIRS, MAX_PAIRS_HELD = 10**10, 10**9
_BATCH = 1 << 18
_TABLE_WORDS = 32
_SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in "aeiou"]


class PairModel(ABC):
    """P(i, j), as sampled text (`sample`), expected counts (`counts`) or a matrix (`target`)."""

    vocabulary: Vocabulary

    @abstractmethod
    def _joints(self) -> list[Array]:
        """Return the tables whose Kronecker product is P(i, j)."""

    @abstractmethod
    def _target(self, *, logarithm: bool) -> Target: ...

    @property
    def joint(self) -> Array:
        """P(i, j) for every two words."""
        return reduce(np.kron, self._joints())

    def target(self, name: str = "pmi") -> Target:
        """Return M (`ratio`) or log M (`pmi`) exactly."""
        return self._target(logarithm=is_logarithm(name))

    def counts(self, pairs: float = 1e9) -> Counts:
        """Return the counts that a sample of so many pairs has on average."""
        require_number("--pairs", pairs, 1, 1e30)
        return Counts.from_matrix(self.vocabulary, 2 * pairs * self.joint)

    def draw(self, pairs: int, *, seed: int = 0) -> Iterator[Array]:
        """Return independent pairs of word ids, in batches of shape (n, 2)."""
        require_whole("--pairs", pairs, 1, MAX_PAIRS)
        require_whole("--seed", seed, 0)
        rng, joints = np.random.default_rng(seed), list[Array]()
        for joint in self._joints():  # Small ones join, so that one draw settles several.
            joins = joints and len(joints[-1]) * len(joint) <= _TABLE_WORDS
            joints.append(np.kron(joints.pop(), joint) if joins else joint)
        tables = [(len(joint), np.cumsum(joint / joint.sum())[:-1]) for joint in joints]

        def batch(span: slice) -> Array:
            ids = np.zeros((2, span.stop - span.start), np.int64)
            for size, edges in tables:
                ids *= size
                ids += np.divmod(np.searchsorted(edges, rng.random(ids.shape[1]), "right"), size)
            report(span.stop / pairs)
            return ids.T

        return map(batch, slices(pairs, _BATCH))

    def sample(self, pairs: int, *, seed: int = 0) -> Corpus:
        """Return text of two-word documents. Its vocabulary is in order of frequency."""
        require_whole("--pairs", pairs, 1, MAX_PAIRS_HELD)
        return as_corpus(self.vocabulary.words, self.draw(pairs, seed=seed))


def is_logarithm(target: str) -> bool:
    """Say whether a target's name means log M rather than M."""
    require_choice("--target", target, ("ratio", "pmi"))
    return target == "pmi"


def as_numbers(name: str, given: ArrayLike, *, axes: int = 1) -> Array:
    """Return a read-only copy of a list (or table) of finite numbers, or refuse it."""
    try:
        numbers = np.array(given, float)
    except (TypeError, ValueError):
        numbers = np.zeros(0)
    if numbers.ndim != axes or numbers.size == 0 or not np.isfinite(numbers).all():
        kind = "list" if axes == 1 else "table"
        raise EigenlexError(f"{name} must be a {kind} of finite numbers; got {given!r:.80}.")
    numbers.flags.writeable = False
    return numbers


def require_each(name: str, numbers: Array, good: Array, rule: str) -> None:
    """Refuse the first attribute whose number is not `good`, quoting the rule that it breaks."""
    if not good.all():
        k = int(np.argmin(good))
        raise EigenlexError(f"The {name} of attribute {k + 1} is {numbers[k]:g}; {rule}.")


def one_each(name: str, given: ArrayLike, attributes: int) -> Array:
    """Return a list of numbers that has one for each strength, or refuse it."""
    numbers = as_numbers(name, given)
    if len(numbers) != attributes:
        raise EigenlexError(
            f"The lists differ in length: strengths has {attributes} and {name} has"
            f" {len(numbers)}. Give one of each for every attribute."
        )
    return numbers


def opaque_words(count: int, seed: int = 0) -> list[str]:
    """Return distinct words of one length, drawn at random, so that a spelling tells nothing."""
    length = 3 if count <= 4096 else 4
    base = len(_SYLLABLES)
    codes = np.random.default_rng([seed, count]).choice(base**length, count, replace=False)
    digits = np.stack(np.unravel_index(codes, (base,) * length), axis=1)
    words: list[str] = np.array(_SYLLABLES)[digits].view(f"U{2 * length}").ravel().tolist()
    return words


def as_corpus(words: Sequence[str], batches: Iterable[Array]) -> Corpus:
    """Return the corpus that reading these pairs, one a line, with a minimum count of 1 gives."""
    from eigenlex.text.tokenizing.encode import summarize

    drawn = [batch.astype(np.uint32) for batch in batches]
    counts = reduce(np.add, (np.bincount(batch.ravel(), minlength=len(words)) for batch in drawn))
    order = np.lexsort((np.array(words), -counts))[: np.count_nonzero(counts)]
    ranks = np.zeros(len(words), np.uint32)
    ranks[order] = np.arange(len(order))
    ids = np.full(1 + 3 * sum(map(len, drawn)), BREAK, np.uint32)
    lines = np.concatenate(drawn, out=ids[1:].reshape(-1, 3)[:, :2])
    for span in slices(len(lines), _BATCH):
        lines[span] = ranks[lines[span]]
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

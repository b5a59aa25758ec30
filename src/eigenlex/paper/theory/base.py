"""What every model shares: three ways into the engine, checks on its numbers, made-up words."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_choice, require_number, require_whole
from eigenlex.model.counts import Counts
from eigenlex.model.target import Target
from eigenlex.paper.theory.sample import MAX_PAIRS_HELD, as_corpus, draw_pairs
from eigenlex.text.corpus import Corpus
from eigenlex.text.vocabulary import Vocabulary

EXACT_TARGETS = ("ratio", "pmi")
MAX_TABLE_WORDS = 1 << 13
"""The most words for which a model fills in a table of all pairs."""


class PairModel(ABC):
    """P(i, j), as sampled text (`sample`), expected counts (`counts`) or a matrix (`target`)."""

    @property
    @abstractmethod
    def vocabulary(self) -> Vocabulary:
        """Every word."""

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
        expected = 2 * pairs * self.joint
        return Counts.from_matrix(self.vocabulary, expected)

    def draw(self, pairs: int, *, seed: int = 0) -> Iterator[Array]:
        """Return independent pairs of word ids, in batches of shape (n, 2)."""
        return draw_pairs(self._joints(), pairs, seed)

    def sample(self, pairs: int, *, seed: int = 0) -> Corpus:
        """Return text of two-word documents. Its vocabulary is in order of frequency."""
        require_whole("--pairs", pairs, 1, MAX_PAIRS_HELD)
        return as_corpus(self.vocabulary.words, self.draw(pairs, seed=seed))


def is_logarithm(target: str) -> bool:
    """Say whether a target's name means log M rather than M."""
    require_choice("--target", target, EXACT_TARGETS)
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


_SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in "aeiou"]


def opaque_words(count: int, seed: int = 0) -> list[str]:
    """Return distinct words of one length, drawn at random, so that a spelling tells nothing."""
    length = 3 if count <= 4096 else 4
    base = len(_SYLLABLES)
    codes = np.random.default_rng([seed, count]).choice(base**length, count, replace=False)
    digits = np.stack(np.unravel_index(codes, (base,) * length), axis=1)
    words: list[str] = np.array(_SYLLABLES)[digits].view(f"U{2 * length}").ravel().tolist()
    return words

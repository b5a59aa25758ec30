"""What the models share: a word is one value for each of d attributes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from eigenlex.arrays import Array
from eigenlex.core.analogies import Analogies
from eigenlex.core.corpus import Corpus
from eigenlex.core.counts import Counts
from eigenlex.core.target import Target
from eigenlex.core.vocabulary import Vocabulary
from eigenlex.errors import EigenlexError, require_choice, require_number, require_whole
from eigenlex.model.exact import Mode
from eigenlex.model.names import opaque_words
from eigenlex.model.questions import MAX_QUESTIONS, as_analogies, quadruples
from eigenlex.model.sample import MAX_PAIRS_HELD, as_corpus, draw_pairs

EXACT_TARGETS = ("ratio", "pmi")
MAX_ATTRIBUTES = 256
MAX_MODES = 1 << 18
MAX_WORDS = 1 << 20
MAX_TABLE_WORDS = 1 << 13
"""The most words for which a model fills in a table of all pairs."""


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """The three ways into the engine (`sample`, `counts`, `target`), and the truth.

    Words are in the order of `LEVELS`, the first attribute varying slowest. Their spellings are
    made up, unless `words` gives them.
    """

    LEVELS: ClassVar[tuple[int, ...]] = (1, -1)
    words: Sequence[str] | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        require_whole("The number of attributes", self.attributes, 1, MAX_ATTRIBUTES)
        if self.words is not None and not len(self.words) == len(set(self.words)) == self.size:
            raise EigenlexError(
                f"{self.attributes} attributes need {self.size:,} different words;"
                f" got {len(self.words):,}, of which {len(set(self.words)):,} differ."
            )

    @property
    @abstractmethod
    def attributes(self) -> int:
        """The number of attributes, d."""

    @abstractmethod
    def _joints(self) -> list[Array]:
        """Return the tables whose Kronecker product is P(i, j)."""

    @abstractmethod
    def _target(self, *, logarithm: bool) -> Target: ...

    @abstractmethod
    def _modes(self, top: int, *, logarithm: bool) -> list[Mode]: ...

    @property
    def size(self) -> int:
        """The number of words."""
        return int(len(self.LEVELS) ** self.attributes)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Every word."""
        self._require_words(MAX_WORDS, "Listing the words")
        return Vocabulary(opaque_words(self.size) if self.words is None else list(self.words))

    @cached_property
    def values(self) -> Array:
        """The attributes of each word, A in the paper, of shape (words, attributes)."""
        self._require_words(MAX_WORDS, "Listing the words")
        digits = np.indices((len(self.LEVELS),) * self.attributes, np.int8)
        return np.array(self.LEVELS, np.int64)[digits.reshape(self.attributes, -1).T]

    @property
    def probabilities(self) -> Array:
        """P(i) for each word."""
        self._require_words(MAX_WORDS, "Listing the words")
        return reduce(np.kron, [joint.sum(axis=1) for joint in self._joints()])

    def values_of(self, words: Vocabulary | Sequence[str]) -> Array:
        """Return the attributes of some words, such as those of a sample, in their order."""
        return self.values[[self.vocabulary.index(word) for word in words]]

    def target(self, name: str = "pmi") -> Target:
        """Return M (`ratio`) or log M (`pmi`) exactly."""
        return self._target(logarithm=is_logarithm(name))

    def modes(self, target: str = "pmi", *, top: int | None = None) -> list[Mode]:
        """Return the `top` exact eigenvalues, by default all, falling, with what each carries."""
        if top is not None:
            require_whole("top", top)
        wanted = min(top or self.size, self.size)
        if wanted > MAX_MODES:
            raise EigenlexError(
                f"At most {MAX_MODES:,} eigenvalues are listed, not {wanted:,}. Lower --top."
            )
        with np.errstate(over="ignore"):
            modes = self._modes(wanted, logarithm=is_logarithm(target))
        if not np.isfinite(modes[0].eigenvalue):
            raise EigenlexError("The eigenvalues exceed 1e308. Use fewer or weaker attributes.")
        return modes

    def eigenvalues(self, target: str = "pmi", *, top: int | None = None) -> Array:
        """Return the `top` exact eigenvalues of M (`ratio`) or log M (`pmi`), falling."""
        return np.array([mode.eigenvalue for mode in self.modes(target, top=top)])

    def counts(self, pairs: float = 1e9) -> Counts:
        """Return the counts that a sample of so many pairs has on average."""
        require_number("pairs", pairs, 1, 1e30)
        self._require_words(MAX_TABLE_WORDS, "A table of all pairs")
        return Counts.from_matrix(self.vocabulary, 2 * pairs * reduce(np.kron, self._joints()))

    def draw(self, pairs: int, *, seed: int = 0) -> Iterator[Array]:
        """Return independent pairs of word ids, in batches of shape (n, 2)."""
        self._require_words(MAX_WORDS, "Sampling")
        return draw_pairs(self._joints(), pairs, seed)

    def sample(self, pairs: int, *, seed: int = 0) -> Corpus:
        """Return text of two-word documents. Its vocabulary is in order of frequency."""
        require_whole("pairs", pairs, 1, MAX_PAIRS_HELD)
        return as_corpus(self.vocabulary.words, self.draw(pairs, seed=seed))

    def analogies(self, *, most: int = MAX_QUESTIONS, seed: int = 0) -> Analogies:
        """Return the paper's questions by attribute; a random share, if there are over `most`."""
        words = self.vocabulary.words
        ids, changed = quadruples(self.attributes, len(self.LEVELS), most=most, seed=seed)
        return as_analogies(words, ids, changed)

    def _require_words(self, most: int, purpose: str) -> None:
        """Refuse work that grows with the number of words, if there are over `most`."""
        if self.size > most:
            levels = len(self.LEVELS)
            allowed = next(d for d in range(64) if levels ** (d + 1) > most)
            raise EigenlexError(
                f"{purpose} is limited to {most:,} words, and {self.attributes} attributes make"
                f" {levels}^{self.attributes}. Use at most {allowed} attributes."
            )


def is_logarithm(target: str) -> bool:
    """Say whether a target's name means log M rather than M."""
    require_choice("target", target, EXACT_TARGETS)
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

"""Models in which a word is one value for each of d attributes."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import ClassVar

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.model.analogies import Analogies
from eigenlex.paper.theory.base import MAX_TABLE_WORDS, PairModel, is_logarithm, opaque_words
from eigenlex.paper.theory.exact import Mode
from eigenlex.paper.theory.questions import MAX_QUESTIONS, as_analogies, quadruples
from eigenlex.text.vocabulary import Vocabulary

MAX_ATTRIBUTES = 256
MAX_MODES = 1 << 18
MAX_WORDS = 1 << 20


@dataclass(frozen=True, eq=False)
class GridModel(PairModel):
    """A word for every combination of values, with the truth: attributes, spectrum and analogies.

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
    def _modes(self, top: int, *, logarithm: bool) -> list[Mode]: ...

    @property
    def size(self) -> int:
        """The number of words."""
        return int(len(self.LEVELS) ** self.attributes)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Every word."""
        self._require_words(MAX_WORDS, "A vocabulary")
        return Vocabulary(opaque_words(self.size) if self.words is None else list(self.words))

    @cached_property
    def values(self) -> Array:
        """The attributes of each word, A in the paper, of shape (words, attributes)."""
        self._require_words(MAX_WORDS, "A vocabulary")
        digits = np.indices((len(self.LEVELS),) * self.attributes, np.int8)
        return np.array(self.LEVELS, np.int64)[digits.reshape(self.attributes, -1).T]

    @property
    def probabilities(self) -> Array:
        """P(i) for each word."""
        self._require_words(MAX_WORDS, "A vocabulary")
        return reduce(np.kron, [joint.sum(axis=1) for joint in self._joints()])

    @property
    def joint(self) -> Array:
        """P(i, j) for every two words."""
        self._require_words(MAX_TABLE_WORDS, "A table of all pairs")
        return super().joint

    def values_of(self, words: Vocabulary | Sequence[str]) -> Array:
        """Return the attributes of some words, such as those of a sample, in their order."""
        return self.values[[self.vocabulary.index(word) for word in words]]

    def modes(self, target: str = "pmi", *, top: int | None = None) -> list[Mode]:
        """Return the `top` exact eigenvalues, by default all, falling, with what each carries."""
        if top is not None:
            require_whole("--top", top)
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

    def draw(self, pairs: int, *, seed: int = 0) -> Iterator[Array]:
        """Return independent pairs of word ids, in batches of shape (n, 2)."""
        self._require_words(MAX_WORDS, "Sampling")
        return super().draw(pairs, seed=seed)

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


def made_up_words(model: GridModel, seed: int) -> list[str]:
    """Return a spelling for each of a model's words, or refuse a model that has too many."""
    model._require_words(MAX_WORDS, "A vocabulary")
    return opaque_words(model.size, seed)

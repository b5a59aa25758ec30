"""Models in which a word is one value for each of d attributes: their analogies and samples."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import combinations
from pathlib import Path
from shutil import disk_usage
from typing import ClassVar

import numpy as np

from eigenlex.analysis.attributes.results import values_csv
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.formats.storage.atomic import StrPath, write_together
from eigenlex.model.analogies import Analogies, Family, Question
from eigenlex.paper.theory import base
from eigenlex.runtime.threads import stage
from eigenlex.text.vocabulary import Vocabulary

MAX_QUESTIONS = 200_000
MAX_ATTRIBUTES = 256
MAX_MODES = 1 << 18
MAX_WORDS = 1 << 20
CORPUS, QUESTIONS, ATTRIBUTES = "corpus.txt", "questions.txt", "attributes.csv"


def quadruples(
    attributes: int, levels: int = 2, *, most: int = MAX_QUESTIONS, seed: int = 0
) -> tuple[Array, Array]:
    """Return the ids (a, b, c, d) of each question, and the two attributes that it changes.

    From a to b the first attribute changes, and from a to c the second. Each pair of attributes
    is asked once, which makes C(d, 2)·2^(d-2) questions for two levels. Where there would be more
    than `most`, every kind of question keeps an equal, random share.
    """
    require_whole("the number of questions", most)
    require_whole("--seed", seed, 0)
    rng, shape = np.random.default_rng(seed), (levels,) * attributes
    strides = levels ** np.arange(attributes)[::-1]
    changes = list(combinations(range(levels), 2))
    # Each pair is ordered so that all attributes come first about equally often.
    pairs = combinations(range(attributes), 2)
    ordered = sorted((j, k) if 2 * (k - j) <= attributes else (k, j) for j, k in pairs)
    kinds = [(pair, one, two) for pair in ordered for one in changes for two in changes]
    others = levels ** max(attributes - 2, 0)
    share = min(others, max(1, most // max(1, len(kinds))))
    ids, changed = [np.zeros((0, 4), np.int64)], [np.zeros((0, 2), np.int64)]
    for pair, (to_one, from_one), (to_two, from_two) in kinds:
        chosen = np.sort(rng.choice(others, share, replace=False))
        digits = np.stack(np.unravel_index(chosen, (1, *shape[2:])), axis=1)[:, 1:]
        corners = [(from_one, from_two), (to_one, from_two), (from_one, to_two), (to_one, to_two)]
        ids.append((digits @ np.delete(strides, pair))[:, None] + corners @ strides[list(pair)])
        changed.append(np.tile(pair, (share, 1)))
    return np.concatenate(ids), np.concatenate(changed)


def as_analogies(words: Sequence[str], families: Mapping[str, Array]) -> Analogies:
    """Spell out each family's rows of four word ids."""

    def ask(ids: Array) -> list[Question]:
        return [Question(words[a], words[b], words[c], (words[d],)) for a, b, c, d in ids.tolist()]

    return Analogies([Family(name, ask(ids)) for name, ids in families.items()])


@dataclass(frozen=True)
class Mode:
    """An eigenvalue, with the attributes (from 0) that its eigenvector carries.

    `band` is 0 for the constant mode, 1 for an attribute's own, 2 for a pair's, and so on. It is
    None for the null space of the PMI.
    """

    eigenvalue: float
    band: int | None
    attributes: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class GridModel(base.PairModel):
    """A word for every combination of values of d `attributes`; and its spectrum and analogies.

    Words are in the order of `LEVELS`, the first attribute varying slowest. Their spellings are
    made up, unless `words` gives them.
    """

    LEVELS: ClassVar[tuple[int, ...]] = (1, -1)
    attributes: int = field(repr=False)
    words: Sequence[str] | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        require_whole("The number of attributes", self.attributes, 1, MAX_ATTRIBUTES)
        if self.words is not None and not len(self.words) == len(set(self.words)) == self.size:
            raise EigenlexError(
                f"{self.attributes} attributes need {self.size:,} different words;"
                f" got {len(self.words):,}, of which {len(set(self.words)):,} differ."
            )

    @abstractmethod
    def _modes(self, top: int, *, logarithm: bool) -> list[Mode]: ...

    @property
    def size(self) -> int:
        """The number of words."""
        return int(len(self.LEVELS) ** self.attributes)

    @cached_property
    def vocabulary(self) -> Vocabulary:  # type: ignore[override]
        """Every word."""
        self._require_words(MAX_WORDS, "A vocabulary")
        return Vocabulary(base.opaque_words(self.size) if self.words is None else list(self.words))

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
        self._require_words(base.MAX_TABLE_WORDS, "A table of all pairs")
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
            modes = self._modes(wanted, logarithm=base.is_logarithm(target))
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
        families = {f"attribute-{k + 1}": ids[changed[:, 0] == k] for k in np.unique(changed[:, 0])}
        return as_analogies(words, families)

    def _require_words(self, most: int, purpose: str) -> None:
        """Refuse work that grows with the number of words, if there are over `most`."""
        if self.size > most:
            levels = len(self.LEVELS)
            allowed = next(d for d in range(64) if levels ** (d + 1) > most)
            raise EigenlexError(
                f"{purpose} is limited to {most:,} words, and {self.attributes} attributes make"
                f" {levels}^{self.attributes}. Use at most {allowed} attributes."
            )


def write_sample(
    model: GridModel, folder: StrPath, *, pairs: int, seed: int = 0, overwrite: bool = False
) -> Analogies:
    """Write `corpus.txt`, `questions.txt` and `attributes.csv`; return the questions."""
    folder, batches = Path(folder), model.draw(pairs, seed=seed)
    words, analogies = model.vocabulary.words, model.analogies(seed=seed)
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    needed, free = pairs * 2 * (1 + min(map(len, words))), disk_usage(existing).free
    if needed > free:
        raise EigenlexError(
            f"The text would take {needed / 1e9:,.1f} GB, and {existing} has {free / 1e9:,.1f} GB"
            " free. Lower --pairs, or choose another place."
        )
    truth = values_csv(sorted(words), model.values_of(sorted(words)))
    text, asked = base.as_lines(words, batches), map(str.encode, question_lines(analogies))
    files: dict[str, Iterable[bytes]] = {CORPUS: text, QUESTIONS: asked, ATTRIBUTES: [truth]}
    with stage("sample"):
        write_together(folder, files, overwrite=overwrite)
    return analogies


def question_lines(analogies: Analogies) -> Iterator[str]:
    """Yield the lines of a question file in Google's layout."""
    for family in analogies:
        yield f": {family.name}\n"
        yield from (f"{q.a} {q.b} {q.c} {q.answers[0]}\n" for q in family.questions)

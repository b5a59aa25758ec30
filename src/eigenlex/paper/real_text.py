"""The paper's Wikipedia experiments, on any corpus. Each part is computed once, when asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

from eigenlex.analysis.scoring.answering import Posed, pose
from eigenlex.arrays import Array
from eigenlex.engine.counting.count import count_corpus
from eigenlex.engine.targets import standard
from eigenlex.errors import EigenlexError
from eigenlex.model.analogies import Analogies, Family
from eigenlex.model.counts import Counts
from eigenlex.model.settings import PRESETS
from eigenlex.model.spectrum import Spectrum
from eigenlex.model.target import Target, dense_core
from eigenlex.paper.perturb import remove_pairs
from eigenlex.paper.theory.score_model import PROTOCOLS, credits_by_dim
from eigenlex.runtime.resources import current
from eigenlex.runtime.threads import thread_map
from eigenlex.text.corpus import BREAK, RARE, Corpus, shuffled

MIN_WORDS, MAX_WORDS = 50, 16_384
CONTROL_WORDS = 1500
_eigh = partial(linalg.eigh, driver="evd", overwrite_a=True, check_finite=False)
"""It solves a transpose in place. NumPy's would work in float64, at twice the time and memory."""
_PAPERS_BLOCK = ("capital-common-countries", "gram8-plural")

Scores = Mapping[str, Array]
"""For each of `PROTOCOLS`, the accuracy of each family (rows) at each dimension (columns)."""


@dataclass(frozen=True, eq=False)
class Eigensystem:
    """A target with all its eigenvalues, rising, and its eigenvectors as columns."""

    target: Target
    values: Array
    vectors: Array

    @classmethod
    def of(cls, target: Target) -> "Eigensystem":
        """Solve by LAPACK, in the target's own precision."""
        with threadpool_limits(current().threads):
            return cls(target, *_eigh(dense_core(target, "The full spectrum").T))

    def leading(self, dim: int) -> Spectrum:
        """Return the top eigenpairs."""
        return _spectrum(self.target, self.values[-dim:], self.vectors[:, -dim:])

    def after(self, edited: Target, words: Array, dim: int) -> Spectrum:
        """Return the top eigenpairs of a target that differs only among some words.

        In the old eigenbasis the change is U·C·Uᵀ, with a column of U for each word. The part of
        a new eigenvector in the lower modes Λ is then exactly (λ - Λ)⁻¹·U·c for some c. So the
        upper modes, with that expression at three values of λ, span nearly all of the answer.
        """
        size, rows = len(self.values), self.vectors[words].T
        cut = max(0, size - dim - dim // 4 - 16)
        lower, upper = self.values[:cut, None], self.values[cut:]
        shifts = self.values[size - 1 - dim // np.array([1, 4, 32])]
        floor = 1e-6 * np.abs(self.values).max()
        with threadpool_limits(current().threads):
            tails = [rows[:cut] / np.maximum(shift - lower, floor) for shift in shifts]
            basis = linalg.qr(np.hstack(tails), mode="economic")[0]
            reach = np.vstack([basis.T @ rows[:cut], rows[cut:]])
            small = reach @ self.change(edited, words) @ reach.T
            small += linalg.block_diag(basis.T @ (lower * basis), np.diag(upper))
            values, axes = _eigh(small.T)
            axes, width = axes[:, -dim:], basis.shape[1]
            vectors = self.vectors[:, cut:] @ axes[width:]
            vectors += (self.vectors[:, :cut] @ basis) @ axes[:width]
        return _spectrum(edited, values[-dim:], vectors)

    def change(self, edited: Target, words: Array) -> Array:
        """Return C, the difference of the two targets among some words."""
        return edited.rows(words)[:, words] - self.target.rows(words)[:, words]


def _spectrum(target: Target, values: Array, vectors: Array) -> Spectrum:
    """Put rising pairs in falling order. Residuals are measured on 64 of them, and else NaN."""
    values, vectors = values[::-1].astype(float), np.ascontiguousarray(vectors[:, ::-1])
    probed = np.unique(np.linspace(0, len(values) - 1, 64).astype(int))
    errors = target.matmat(vectors[:, probed]) - vectors[:, probed] * values[probed]
    residuals = np.full(len(values), np.nan)
    residuals[probed] = np.linalg.norm(errors, axis=0)
    return Spectrum(target, values, vectors, residuals)


@dataclass(frozen=True, eq=False)
class Solved:
    """All eigenvalues of a target, falling, and the scores of its embedding."""

    eigenvalues: Array
    scores: Scores


@dataclass(frozen=True, eq=False)
class Zeroed:
    """The effect of zeroing some families' pairs, with the `scores` of the same families.

    Attributes:
        norm: The norm of the change, which by Weyl's inequality bounds `shift`.
        shift: The farthest that a kept eigenvalue moved.
        residual: The largest residual among the eigenpairs probed, as a share of its eigenvalue.
    """

    scores: Scores
    norm: float
    shift: float
    residual: float


@dataclass(frozen=True, eq=False)
class RealText:
    """A corpus and its questions, counted as by the preset `paper`."""

    corpus: Corpus
    analogies: Analogies
    epsilon: float = 0.01
    dim: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        if not MIN_WORDS <= self.size <= MAX_WORDS:
            raise EigenlexError(
                f"The full spectrum needs {MIN_WORDS} to {MAX_WORDS:,} words, and the corpus"
                f" has {self.size:,}. Change --min-count or --max-words, or add text."
            )

    @property
    def size(self) -> int:
        """The number of words."""
        return len(self.corpus.vocabulary)

    @cached_property
    def families(self) -> list[Family]:
        """The families, each cut to the questions that the vocabulary can answer."""
        asked = ((f, self._pose([f]).asked) for f in self.analogies)
        return [Family(f.name, [f.questions[i] for i in ids]) for f, ids in asked if len(ids)]

    @property
    def questions(self) -> int:
        """The number of those questions."""
        return sum(len(family.questions) for family in self.families)

    @cached_property
    def dims(self) -> Array:
        """The dimensions that are scored."""
        most = min(self.dim, self.size // 2)
        steps = np.outer([1, 10, 100, 1000], [1, 1.5, 2, 3, 4, 5, 7]).astype(int)
        return np.unique([*steps[(steps > 1) & (steps < most)], most])

    @cached_property
    def counts(self) -> Counts:
        """The counts."""
        return count_corpus(self.corpus, PRESETS["paper"].counting)

    @cached_property
    def ratio(self) -> Solved:
        """The results for M."""
        return self._solved(Eigensystem.of(standard.ratio(self.counts)))

    @cached_property
    def pmi(self) -> Solved:
        """The results for log(M + ε)."""
        self.ratio  # noqa: B018  # First, so that its work space is free before this is held.
        return self._solved(self._system)

    @cached_property
    def own_removed(self) -> list[Zeroed]:
        """Each family with its own pairs zeroed in log(M + ε)."""
        return [self._remove([family]) for family in self.families]

    @cached_property
    def all_removed(self) -> Zeroed:
        """Every family, with the pairs of all of them zeroed."""
        return self._remove(self.families)

    @cached_property
    def shuffled(self) -> "RealText":
        """The control: the same tokens in random order, on fewer words.

        It keeps the words of the questions, and an even sample of the others by frequency.
        """
        posed = self._pose(self.families)
        sample = np.linspace(0, self.size - 1, CONTROL_WORDS).astype(int)
        kept = np.unique(np.concatenate([sample, posed.queries.ravel(), posed.answers.ravel()]))
        renamed = np.full(self.size + 1, RARE, np.uint32)
        renamed[kept] = np.arange(len(kept))
        ids = self.corpus.ids
        ids = np.where(ids == BREAK, ids, renamed[np.minimum(ids, self.size)])
        fewer = Corpus(self.corpus.vocabulary.take(kept), ids, self.corpus.origin)
        return replace(self, corpus=shuffled(fewer, self.seed))

    @cached_property
    def planted(self) -> Scores:
        """Those of the shuffled text, with the questions' pairs raised to their mean entry here.

        It is the control for removal: its relations lie in their own pairs and nowhere else.
        """
        pairs = self._pairs(self.families)
        words, places = np.unique(pairs, return_inverse=True)
        entries = self._target.rows(words)[places.reshape(-1, 2)[:, 0], pairs[:, 1]]
        return self.shuffled._remove(self.shuffled.families, float(entries.mean())).scores

    def block(self) -> tuple[list[str], Array]:
        """Return some words and M among them: pairs of two families, or else frequent words."""
        vocabulary, ids = self.corpus.vocabulary, []
        for family in [f for f in self.families if f.name in _PAPERS_BLOCK] or self.families[:2]:
            pairs = [pair for pair in family.pairs if all(word in vocabulary for word in pair)]
            ids += [vocabulary.index(pair[side]) for side in (0, 1) for pair in pairs[:8]]
        shown = np.array(list(dict.fromkeys(ids or range(32))))
        ratios = np.exp(self._target.rows(shown)[:, shown].astype(float)) - self.epsilon
        return [vocabulary.words[i] for i in shown], np.maximum(ratios, 0)

    @cached_property
    def _target(self) -> Target:
        return standard.pmi(self.counts, epsilon=self.epsilon)

    @cached_property
    def _system(self) -> Eigensystem:
        return Eigensystem.of(self._target)

    def _pose(self, families: list[Family]) -> Posed:
        questions = [question for family in families for question in family.questions]
        return pose(questions, self.corpus.vocabulary, self.size)

    def _solved(self, system: Eigensystem) -> Solved:
        scores = self._score(system.leading(self.dims[-1]), self.families)
        return Solved(system.values[::-1].astype(float), scores)

    def _score(self, spectrum: Spectrum, families: list[Family]) -> Scores:
        vectors = spectrum.embedding().vectors

        def score(job: tuple[str, Family]) -> Array:
            protocol, family = job
            earned = credits_by_dim(vectors, self._pose([family]), self.dims, protocol)
            return np.asarray(earned.mean(axis=1))

        found = thread_map(score, list(product(PROTOCOLS, families)))
        table = np.reshape(found, (len(PROTOCOLS), len(families), len(self.dims)))
        return dict(zip(PROTOCOLS, table, strict=True))

    def _pairs(self, families: list[Family]) -> Array:
        posed = self._pose(families)
        sources = np.repeat(posed.queries[:, 2], posed.answers.shape[1])
        pairs = np.vstack([posed.queries[:, :2], np.stack([sources, posed.answers.ravel()], 1)])
        return np.unique(pairs, axis=0)

    def _remove(self, families: list[Family], value: float = 0) -> Zeroed:
        pairs, old = self._pairs(families), self.pmi.eigenvalues[: self.dims[-1]]
        edited, words = remove_pairs(self._target, pairs, value=value), np.unique(pairs)
        spectrum = self._system.after(edited, words, len(old))
        shares = spectrum.residuals / np.maximum(spectrum.eigenvalues, 1e-6 * old[0])
        return Zeroed(
            self._score(spectrum, families),
            float(np.abs(np.linalg.eigvalsh(self._system.change(edited, words))).max()),
            float(np.abs(spectrum.eigenvalues - old).max()),
            float(np.nanmax(shares[spectrum.eigenvalues > 0], initial=0)),
        )

"""What a recovery returns."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eigenlex.arrays import Array
from eigenlex.formats.files.cells import guarded
from eigenlex.formats.storage.atomic import StrPath, replacing
from eigenlex.model.results import Block, Tabular, TextTable
from eigenlex.text.vocabulary import Vocabulary

POLE_WORDS = 10
_BINARY = 0.8
_METHODS = {
    "poisson": "a Poisson fit of the counts",
    "pmi": "a least-squares fit of the PMI",
    "vectors": "the vectors alone; strengths hold only if their dot products are the PMI",
}
_NUMBERS = ("strength", "incidence", "separation")
_COLUMNS = ("attribute", *_NUMBERS, "positive", "negative")


class Poles(NamedTuple):
    """The words at the two ends of an attribute, the most extreme first."""

    positive: tuple[str, ...]
    negative: tuple[str, ...]


@dataclass(frozen=True)
class HeldOut:
    """Shares of the variance of one half's PMI that fits of the other half explain.

    The PMI is the target of the preset `plain`, with rows and columns centred.

    Attributes:
        count: The number of attributes, and of dimensions, that each fit has.
        attributes: The attribute model, which spends one bit on a word and attribute.
        tuned: The same, once values are flipped wherever that fits the first half better.
        low_rank: The best fit of the same rank, which spends a real number.
        signs: The signs of that fit's axes, taken as attributes.
        shuffled: The attributes, assigned to the words at random.
        ceiling: What the halves share. The rest is noise, which no fit can explain.
    """

    count: int
    attributes: float
    tuned: float
    low_rank: float
    signs: float
    shuffled: float
    ceiling: float

    def _shares(self) -> list[dict[str, Any]]:
        shares = {
            f"{self.count} attributes": self.attributes,
            "with values tuned to fit": self.tuned,
            f"{self.count} principal axes": self.low_rank,
            "their signs alone": self.signs,
            "the attributes, shuffled": self.shuffled,
            "ceiling (the rest is noise)": self.ceiling,
        }
        return [{"fit": fit, "share": share} for fit, share in shares.items()]


@dataclass(frozen=True, eq=False, repr=False)
class Attributes(Tabular):
    """Binary attributes of words, by falling strength. The rarer value of each is +1.

    Attributes:
        values: +1 or -1, as int8 of shape (words, count).
        scores: The same before rounding, scaled so that the two groups centre on +1 and -1.
        strengths: The paper's s: two words with +1 meet 1 + s times as often as by chance.
        incidences: The paper's p: the share of the text with +1.
        separations: The share of the scores' variance that lies between the two groups. It is 1
            for a truly binary attribute, and 0.64 for a bell curve cut in two.
        poles: Frequent words at the two ends of each attribute.
        method: `poisson` for a fit of counts, `pmi` for one of a matrix, or `vectors`, whose
            strengths hold only as far as their dot products are the PMI.
        complete: False if there is structure that these attributes leave out.
        held_out: How well the model does on unseen text, if that was asked for.
    """

    vocabulary: Vocabulary
    values: Array
    scores: Array
    strengths: tuple[float, ...]
    incidences: tuple[float, ...]
    separations: tuple[float, ...]
    poles: tuple[Poles, ...]
    method: str
    complete: bool
    held_out: HeldOut | None = None

    def __repr__(self) -> str:
        return f"Attributes({self.count} of {len(self.vocabulary):,} words)"

    @property
    def count(self) -> int:
        """The number of attributes, d in the paper."""
        return len(self.strengths)

    def _rows(self) -> Iterator[dict[str, Any]]:
        poles = (map(" ".join, ends) for ends in self.poles)
        table = zip(self.strengths, self.incidences, self.separations, poles, strict=True)
        for k, (*numbers, ends) in enumerate(table, 1):
            yield dict(zip(_COLUMNS, (k, *numbers, *ends), strict=True))

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        return _COLUMNS, self._rows()

    def _json(self) -> dict[str, Any]:
        names = ("count", "strengths", "incidences", "separations", "method", "complete")
        facts = {name: getattr(self, name) for name in (*names, "held_out")}
        return facts | {"words": len(self.vocabulary), "poles": [p._asdict() for p in self.poles]}

    def _text(self, top: int = POLE_WORDS, *, count_given: bool = False) -> Iterator[Block]:
        if self.count:
            numbers = {name: f"{{{name}:.3f}}" for name in _NUMBERS}
            yield from (TextTable(self._rows(), {"attribute": "{attribute}", **numbers}), "")
            for k, poles in enumerate(self.poles, 1):
                yield f"{k:<3} +  {', '.join(poles.positive[:top])}"
                yield f"    -  {', '.join(poles.negative[:top])}"
            yield f"\nFrom {_METHODS[self.method]}."
            yield "Separation is 1 for a binary attribute, and 0.64 for a bell curve cut in two."
            if not (self.complete or count_given):
                yield f"These {self.count} leave some data unexplained; --count asks for more."
            if np.median(self.separations) < _BINARY:
                yield "These are graded, as topics are. For number, tense, gender and the like,"
                yield "train a model and run `eigenlex relations MODEL`."
        else:
            yield "No attribute stands out from noise: words meet as if by chance, or too seldom."
        if self.held_out is not None:
            yield "\nVariance of the held-out half's PMI that is explained:"
            columns = {"fit": "  {fit}", "share": "{share:.1%}"}
            yield TextTable(self.held_out._shares(), columns, headed=False)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the values as CSV: a header, then each word with one column an attribute."""
        with replacing(path, overwrite=overwrite) as file:
            file.write(values_csv(self.vocabulary, self.values))


def values_csv(words: Iterable[str], values: Array) -> bytes:
    """Return that file. A word that a spreadsheet would run gets an apostrophe before it."""
    text, header = io.StringIO(), [f"attribute-{k + 1}" for k in range(values.shape[1])]
    rows = ([guarded(word), *row] for word, row in zip(words, values.tolist(), strict=True))
    csv.writer(text, lineterminator="\n").writerows([["word", *header], *rows])
    return text.getvalue().encode()


class Estimate(NamedTuple):
    """The fields of `Attributes` as a method finds them: in any order, sign and scale.

    `couplings` are γ, the coefficients of α_i·α_j in the PMI. Only the first `fitted` words were
    fitted; the others were placed afterwards.
    """

    values: Array
    scores: Array
    couplings: Array
    incidences: Array
    fitted: int
    method: str
    complete: bool


def strengths_of(couplings: Array, incidences: Array) -> Array:
    """Solve (1 + s)(1 + q²s) = exp(4γ)·(1 - qs)² for s, with q = p/(1 - p)."""
    q, odds = incidences / (1 - incidences), np.exp(4 * np.clip(couplings, -10, 10))
    linear = 1 + q**2 + 2 * q * odds
    root = np.sqrt(linear**2 - (2 * q * (odds - 1)) ** 2)
    return np.asarray(2 * (odds - 1) / (linear + root))


def describe(vocabulary: Vocabulary, estimate: Estimate, keep: int | None = None) -> Attributes:
    """Orient and sort an estimate, and find its poles. `keep` limits it to the strongest."""
    signs = np.where(estimate.incidences > 0.5, -1, 1).astype(np.int8)
    incidences = np.minimum(estimate.incidences, 1 - estimate.incidences)
    strengths = strengths_of(estimate.couplings, incidences)
    order = np.argsort(-strengths, kind="stable")[:keep]
    values = (estimate.values.astype(np.int8) * signs)[:, order]
    scores = (estimate.scores.astype(np.float32) * signs)[:, order]
    separations, poles = [], []
    for column, sides in zip(scores.T, values[: estimate.fitted].T, strict=True):
        top = column[: len(sides)]
        high, low = top[sides > 0].mean(), top[sides < 0].mean()
        column[:] = (2 * column - high - low) / (high - low or 1)
        separations.append(min(1.0, float(sides.var() / max(top.var(), 1e-30))))
        poles.append(Poles(*(_pole(vocabulary, s * top, s * sides) for s in (1, -1))))
    s, p = (tuple(column[order].tolist()) for column in (strengths, incidences))
    numbers = s, p, tuple(separations)
    complete = estimate.complete and len(order) == len(strengths)
    return Attributes(vocabulary, values, scores, *numbers, tuple(poles), estimate.method, complete)


def _pole(vocabulary: Vocabulary, scores: Array, sides: Array) -> tuple[str, ...]:
    ranked = np.argsort(-scores.round(4), kind="stable")
    return tuple(vocabulary.words[i] for i in ranked[sides[ranked] > 0][:POLE_WORDS])

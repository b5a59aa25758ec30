"""The scores of a family: its accuracy, always with coverage and protocol, and its OCS and PCS.

Those two say how parallel its offsets are (Fournier, Dupoux and Dunbar, 2020). Two classes of
words give parallel offsets however they are paired, so a high OCS says little. PCS asks whether
the true pairing is more parallel than a shuffled one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from eigenlex.analysis.scoring.answering import Posed, among_rivals, credits, pose
from eigenlex.arrays import Array, unit_rows
from eigenlex.model.analogies import Analogies, Family, backwards, by_pair
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import INTERVAL, Block, Tabular, TextTable, dot_plot, percent
from eigenlex.model.search.resamples import interval, resamples_for
from eigenlex.model.search.rules import find_rule

_OPTIONAL = ("low", "high", "ocs", "pcs")
ANSWERED = {"answered": "{answered:,} of {total:,}"}
_COLUMNS = {
    "family": "{name}",
    "accuracy": "{accuracy:.1%}",
    INTERVAL: "{low:.1%} to {high:.1%}",
    **ANSWERED,
    "OCS": "{ocs:.3f}",
    "PCS": "{pcs:.3f}",
}
SHUFFLES = 50
MAX_SHUFFLED_PAIRS = 300
"""The PCS of a larger family is that of a seeded sample of this many pairs."""


@dataclass(frozen=True)
class FamilyScore(Tabular):
    """One family's `accuracy` over the questions `answered`, or None if there were none.

    `low` and `high` bound its 95% interval; `ocs` and `pcs` are those of `offset_scores`.
    Each is None unless it was asked for and is defined.
    """

    name: str
    accuracy: float | None
    answered: int
    total: int
    low: float | None = None
    high: float | None = None
    ocs: float | None = None
    pcs: float | None = None


@dataclass(frozen=True)
class AnalogyScore(Tabular):
    """The result of `evaluate` on analogies.

    Attributes:
        accuracy: Right answers over `answered`, pooled over all questions; None if there is none.
        answered: Those of the `total` questions whose words are all among the candidates.
        overall: Right answers over `total`, as if the unanswered were wrong.
        family_mean: The mean accuracy of the families that have one.
        exclude: Whether a, b and c were excluded from the candidates.
        candidates: How many words could be asked about and could be answers.
        missing: The words that kept questions from being answered.
        low: With `high`, the 95% interval of `accuracy`; None without resamples.
        principal_axes: Whether the `dim` dimensions were principal axes, not the vectors' own.
    """

    rule: str
    accuracy: float | None
    answered: int
    total: int
    overall: float | None
    family_mean: float | None
    families: tuple[FamilyScore, ...]
    exclude: bool
    candidates: int
    dim: int
    missing: tuple[str, ...]
    low: float | None = None
    high: float | None = None
    principal_axes: bool = False

    @property
    def protocol(self) -> str:
        """The protocol, in words."""
        queries = "excluded" if self.exclude else "allowed"
        return (
            f"{find_rule(self.rule).title}, query words {queries}, {self.candidates:,} candidates,"
            f" {self.dim} {'principal axes' if self.principal_axes else 'dimensions'}"
        )

    @property
    def pooled(self) -> FamilyScore:
        """All questions as one family."""
        return FamilyScore("all", self.accuracy, self.answered, self.total, self.low, self.high)

    def _rows(self) -> Iterable[Any]:
        rows = [asdict(family) for family in self.families]
        unused = [name for name in _OPTIONAL if all(row[name] is None for row in rows)]
        return [{name: row[name] for name in row if name not in unused} for row in rows]

    def _text(self) -> Iterator[Block]:
        yield TextTable((*self.families, self.pooled), _COLUMNS)
        if self.answered < self.total:
            yield f"With the unanswered counted as wrong: {percent(self.overall)}."

    def _plot(self) -> str:
        bars = ((f.name, f.accuracy, f.low, f.high) for f in self.families)
        return dot_plot(bars, title="accuracy")

    def _caption(self) -> str:
        share = "undefined" if self.accuracy is None else f"{self.accuracy:.1%}"
        interval = "" if self.low is None else f" (95% interval {self.low:.1%} to {self.high:.1%})"
        return (
            f"Accuracy {share}{interval} on {self.answered:,} of {self.total:,} questions."
            f" {self.protocol}."
        )


def score_analogies(
    embedding: Embedding,
    analogies: Analogies,
    *,
    rule: str = "add",
    max_words: int | None = None,
    exclude: bool | None = None,
    intervals: bool | None = False,
) -> AnalogyScore:
    """Score analogies, with questions and candidates limited to the first `max_words`."""
    chosen, resamples = find_rule(rule), resamples_for(embedding.resamples, intervals)
    exclude = chosen.exclude if exclude is None else exclude
    vectors = embedding.vectors[:max_words]
    ask = {"pairs": by_pair, "reverse": backwards}.get(chosen.asks)
    families = list(map(ask, analogies) if ask else analogies)
    sizes = [len(family.questions) for family in families]
    posed = pose([q for f in families for q in f.questions], embedding.vocabulary, len(vectors))
    labels = np.searchsorted(np.cumsum(sizes, dtype=int), posed.asked, side="right")
    if chosen.asks == "pairs":
        kept = np.bincount(labels)[labels] > 1  # A lone pair has no examples to learn from.
        asked, queries, answers = posed.asked[kept], posed.queries[kept], posed.answers[kept]
        posed, labels = replace(posed, asked=asked, queries=queries, answers=answers), labels[kept]

    def accuracies(posed: Posed, rows: Array) -> list[float | None]:
        """Score each family, and last all questions."""
        earned = credits(rows, posed, chosen, exclude=exclude, families=labels)
        return [_mean(earned[labels == k]) for k in range(len(families))] + [_mean(earned)]

    estimates, resamples = accuracies(posed, vectors), resamples if len(labels) else None
    ids, fewer = among_rivals(vectors, posed) if resamples else (labels, posed)
    spans = interval(estimates, partial(accuracies, fewer), resamples, ids, (0.0, 1.0)).ends
    answered, total = np.bincount(labels, minlength=len(families)).tolist(), sum(sizes)
    return AnalogyScore(
        rule=rule,
        accuracy=estimates[-1],
        answered=len(labels),
        total=total,
        overall=(estimates[-1] or 0.0) * (len(labels) / total) if total else None,
        family_mean=_mean(np.array([value for value in estimates[:-1] if value is not None])),
        families=tuple(
            FamilyScore(family.name, estimates[k], answered[k], sizes[k], *spans[k])
            for k, family in enumerate(families)
        ),
        exclude=exclude,
        candidates=len(vectors),
        dim=embedding.dim,
        missing=posed.missing,
        low=spans[-1][0],
        high=spans[-1][1],
    )


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None


def offset_scores(
    embedding: Embedding, family: Family, *, max_words: int | None = None
) -> tuple[float | None, float | None]:
    """Return a family's OCS and PCS, over its known pairs; None where one is undefined."""
    vectors = embedding.vectors[:max_words]
    posed = pose(by_pair(family).questions, embedding.vocabulary, len(vectors))
    pairs = np.unique(np.column_stack([posed.queries[:, 2], posed.answers[:, 0]]), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return concentration(unit_offsets(vectors[pairs])), _pairing(vectors, pairs)


def unit_offsets(pairs: Array) -> Array:
    """Return the direction from a to b, taken at unit length, for an array (n, 2, dim)."""
    return unit_rows(unit_rows(pairs[:, 1].astype(float)) - unit_rows(pairs[:, 0].astype(float)))


def concentration(offsets: Array) -> float | None:
    """Return the mean cosine between two different offsets (OCS); None for fewer than two."""
    products = np.square(offsets.sum(axis=0)).sum() - np.square(offsets).sum()
    return float(products / (len(offsets) ** 2 - len(offsets))) if len(offsets) > 1 else None


def _pairing(vectors: Array, pairs: Array) -> float | None:
    """Return the mean ROC area of true against shuffled offsets; None if no shuffle exists."""
    from scipy.optimize import linear_sum_assignment

    rng = np.random.default_rng(0)
    pairs = rng.permutation(pairs)[:MAX_SHUFFLED_PAIRS]
    if len(pairs) < 3:
        return None
    sources, targets = pairs[:, :1], pairs[:, 1]
    # A source may get neither a target word of its own, nor itself.
    own = (sources == sources.T).astype(float) @ (targets[:, None] == targets) > 0
    forbidden = own | (sources == targets)
    true, areas = np.sort(_agreements(vectors[pairs])), []
    for _ in range(SHUFFLES):
        # The cheapest assignment under random costs is a random valid one, if there is any.
        _, order = linear_sum_assignment(rng.random(forbidden.shape) + len(pairs) * forbidden)
        if forbidden[np.arange(len(pairs)), order].any():
            return None
        shuffled = _agreements(vectors[np.column_stack([sources, targets[order]])])
        beaten = sum(np.searchsorted(true, shuffled, side).mean() for side in ("left", "right"))
        areas.append(1 - beaten / (2 * len(true)))
    return float(np.mean(areas))


def _agreements(pairs: Array) -> Array:
    """Return the cosine of every two offsets, rounded so that equal ones tie."""
    offsets = unit_offsets(pairs)
    return np.asarray((offsets @ offsets.T)[np.triu_indices(len(offsets), 1)].round(6))

"""What `diagnose` finds."""

from collections.abc import Iterator
from dataclasses import dataclass

from eigenlex.model.results import Block, Tabular, TextTable
from eigenlex.model.sketches import dot_plot

_NOISE = {
    "documents": "measured between two halves of the documents",
    "counts": "estimated from the counts alone, which understates it; pass the text with --corpus",
    "none": "not corrected for, because the counts are not whole numbers",
}
_COLUMNS = {
    "family": "{name}",
    "pairs": "{pairs:,}",
    "departure": "{departure:.2f}",
    "raw": "{raw_departure:.2f}",
    "noise": "{noise:.1%}",
    "dimension": "{dimension}",
    "predicted": "{predicted:.2f}",
    "accuracy": "{accuracy:.1%}",
}


@dataclass(frozen=True)
class Breaker:
    """A context on which the pairs disagree: its `share` of the departure, and the worst `pair`."""

    context: str
    share: float
    pair: tuple[str, str]


@dataclass(frozen=True)
class FamilyDiagnosis:
    """One family, or one analogy. What cannot be measured is None, and `note` says why.

    Attributes:
        name: The family's name.
        accuracy: The model's score, as `evaluate` gives it. Nothing else here depends on it.
        answered: The questions behind that score.
        pairs: The number of pairs whose words are known.
        predicted: How much better the rows of true pairs close into parallelograms than those of
            false pairs, from 0 (chance) to 1. It ranks families, and is no estimate of accuracy.
            For one analogy, 1 over its rank among itself and the analogies of look-alike words.
        departure: 0 if the rows are additive, 1 if the differences are unrelated; free of noise.
        raw_departure: The same with the counting noise left in.
        noise: The share of the raw differences between pairs that is counting noise.
        dimension: How many leading dimensions hold half of what the pairs' offsets share.
        frequency: The geometric mean of the words' counts.
        breaking: The contexts that add most to the departure.
        carrying: The contexts that most favour the first words, and the second words.
        note: Why something is missing.
    """

    name: str
    accuracy: float | None
    answered: int
    pairs: int
    predicted: float | None = None
    departure: float | None = None
    raw_departure: float | None = None
    noise: float | None = None
    dimension: int | None = None
    frequency: float | None = None
    breaking: tuple[Breaker, ...] = ()
    carrying: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    note: str | None = None


@dataclass(frozen=True)
class Diagnosis(Tabular):
    """The result of `diagnose`.

    Attributes:
        families: Each family, in the order of the questions.
        spearman: The rank correlation of `predicted` with `accuracy`; None under five families.
        frequency_spearman: The control: that of `frequency` with `accuracy`, on the same families.
        halves: What was divided in two to measure the noise: `documents`; `counts`, if the text
            is not at hand; or `none`, for counts that are not whole numbers.
        protocol: How `accuracy` was scored.
    """

    families: tuple[FamilyDiagnosis, ...]
    spearman: float | None
    frequency_spearman: float | None
    halves: str
    protocol: str

    def _rows(self) -> Iterator[dict[str, object]]:
        for family in self.families:
            row = {**vars(family), "breaking": [breaker.context for breaker in family.breaking]}
            row["carrying_first"], row["carrying_second"] = row.pop("carrying")
            yield row

    def _text(self) -> Iterator[Block]:
        yield TextTable(self.families, _COLUMNS)
        for family in self.families:
            if family.breaking or any(family.carrying):
                yield f"\n{family.name}"
            if any(family.carrying):
                sides = (", ".join(side) or "-" for side in family.carrying)
                yield "  carried by  " + "  ->  ".join(sides)
            if family.breaking:
                worst = (f"{b.context} {b.share:.1%} ({':'.join(b.pair)})" for b in family.breaking)
                yield "  broken by   " + ", ".join(worst)
        yield "\nDeparture is 0 for additive rows and 1 for unrelated pairs."
        yield "Predicted runs from 0 to 1; it ranks, and is no estimate of accuracy."
        yield f"Counting noise: {_NOISE[self.halves]}."
        yield self._caption()
        if self.spearman is not None:
            control = self.frequency_spearman
            beside = "" if control is None else f", word frequency {control:.2f}"
            yield f"Spearman with accuracy: predicted {self.spearman:.2f}{beside}."

    def _caption(self) -> str:
        return f"Accuracy: {self.protocol}."

    def _plot(self) -> str:
        known = [
            (f.name, f.predicted, None, None) for f in self.families if f.predicted is not None
        ]
        return dot_plot(known, title="predicted")

"""`eigenlex diagnose`."""

from pathlib import Path
from typing import TYPE_CHECKING

from eigenlex.cli.console import one_format, percent, say, say_csv, say_json, say_table, working
from eigenlex.cli.flags import Csv, Json, MaxWords, Paths, Questions, ResourceFlags, given
from eigenlex.errors import warn
from eigenlex.model.embedding import Embedding

if TYPE_CHECKING:
    from eigenlex.analysis.diagnosis.results import Diagnosis, FamilyDiagnosis

_NOISE = {
    "documents": "measured between two halves of the documents",
    "counts": "estimated from the counts alone, which understates it; pass the text with --corpus",
    "none": "not corrected for, because the counts are not whole numbers",
}


def diagnose(
    model: Path,
    questions: Questions = None,
    /,
    *,
    analogy: tuple[str, str, str, str] | None = None,
    corpus: Paths = None,
    top: int = 5,
    rule: str = "add",
    max_words: MaxWords = None,
    seed: int = 0,
    resources: ResourceFlags = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Say how additive each family's PMI rows are, and predict its success from them.

    Args:
        model: A model that `train` wrote.
        analogy: Diagnose one analogy instead, as in `--analogy man king woman queen`.
        corpus: The model's text or stored counts, if they have moved.
        top: How many contexts to list for each family (default 5).
        rule: The rule by which accuracy is scored, as in `evaluate` (default `add`).
        seed: The seed of the halves and of the false pairs (default 0).
    """
    from eigenlex.analysis.diagnosis import diagnose as diagnosis

    one_format(json, csv)
    with working(**given(resources)):
        found = diagnosis.diagnose(
            Embedding.load(model),
            questions,
            corpus=corpus,
            analogy=analogy,
            rule=rule,
            max_words=max_words,
            top=top,
            seed=seed,
        )
    for family in found.families:
        if family.note is not None:
            warn(f"No prediction for {family.name}: {family.note}.")
    if json:
        say_json(found)
        return
    if csv:
        say_csv(map(_csv_row, found.families))
        return
    _show_table(found)
    for family in found.families:
        _show_contexts(family)
    _show_verdict(found)


def _csv_row(family: "FamilyDiagnosis") -> dict[str, object]:
    row = {**vars(family), "breaking": [breaker.context for breaker in family.breaking]}
    row["carrying_first"], row["carrying_second"] = row.pop("carrying")
    return row


def _show_table(found: "Diagnosis") -> None:
    head = ("family", "pairs", "departure", "raw", "noise", "dimension", "predicted", "accuracy")
    rows = [
        (
            *(f.name, f"{f.pairs:,}", _number(f.departure), _number(f.raw_departure)),
            *(percent(f.noise), str(f.dimension or "-"), _number(f.predicted), percent(f.accuracy)),
        )
        for f in found.families
    ]
    say_table([head, *rows])


def _show_contexts(family: "FamilyDiagnosis") -> None:
    if family.breaking or any(family.carrying):
        say(f"\n{family.name}")
    if any(family.carrying):
        say("  carried by  " + "  ->  ".join(", ".join(side) or "-" for side in family.carrying))
    if family.breaking:
        breakers = (f"{b.context} {b.share:.1%} ({':'.join(b.pair)})" for b in family.breaking)
        say("  broken by   " + ", ".join(breakers))


def _show_verdict(found: "Diagnosis") -> None:
    say("\nDeparture is 0 for additive rows and 1 for unrelated pairs.")
    say("Predicted runs from 0 to 1; it ranks, and is no estimate of accuracy.")
    say(f"Counting noise: {_NOISE[found.halves]}.")
    say(f"Accuracy: {found.protocol}.")
    if found.spearman is not None:
        say(
            f"Spearman with accuracy: predicted {_number(found.spearman)},"
            f" word frequency {_number(found.frequency_spearman)}."
        )


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"

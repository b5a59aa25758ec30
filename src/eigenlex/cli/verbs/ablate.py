"""`eigenlex ablate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from eigenlex.cli.console import one_format, percent, say, say_csv, say_json, say_table, working
from eigenlex.cli.flags import (
    CountFlags,
    Csv,
    FitFlags,
    Json,
    Preset,
    Questions,
    ResourceFlags,
    TextFlags,
    given,
)
from eigenlex.errors import warn

if TYPE_CHECKING:
    from eigenlex.paper.ablation import Ablation

_LEGENDS = {
    "matrix": (
        "After: with the pairs' entries set to independence. Control: as many entries at random.",
        "Matched: as many entries of the same rows, with like values.",
    ),
    "corpus": (
        "After: without the sentences that hold a pair. Control: as many tokens at random.\n"
        "Left: the share of the pairs' counts that neighbouring sentences still supply.",
        "Matched: as many sentences of the same words, at random.",
    ),
}


def ablate(
    corpus: Path,
    questions: Questions = None,
    /,
    *,
    level: Literal["matrix", "corpus"] = "matrix",
    together: bool = False,
    matched: bool = False,
    rule: str = "add",
    seed: int = 0,
    preset: Preset = "default",
    text: TextFlags = None,
    counting: CountFlags = None,
    fitting: FitFlags = None,
    resources: ResourceFlags = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Remove each family's pairs and score it again, beside a control.

    Args:
        corpus: A file, folder or quoted pattern of text; for the level `matrix`, also counts.
        level: `matrix` (default) zeroes the pairs' PMI. `corpus` deletes every sentence that
            holds both words of a pair, and counts again.
        together: Remove all families' pairs at once: three fits in all, not two for each family.
        matched: Add a harder control, which takes as much data from the same words.
        rule: The rule by which accuracy is scored, as in `evaluate` (default `add`).
        seed: The seed of the controls (default 0).
    """
    from eigenlex.paper import ablation

    one_format(json, csv)
    with working(**given(resources)):
        found = ablation.ablate(
            corpus,
            questions,
            level=level,
            together=together,
            matched=matched,
            rule=rule,
            preset=preset,
            seed=seed,
            **given(text, counting, fitting),
        )
    for note in dict.fromkeys(family.note for family in found.families if family.note):
        warn(f"{', '.join(f.name for f in found.families if f.note == note)}: {note}.")
    if json:
        say_json(found)
        return
    if csv:
        say_csv(map(vars, found.families))
        return
    _show_table(found, ["before", "after", "control", *["matched"] * matched])
    say("\n" + "\n".join(_LEGENDS[level][: 1 + matched]))
    say(f"Accuracy: {found.protocol}.")


def _show_table(found: "Ablation", columns: list[str]) -> None:
    """With `together`, what was removed is the same for all families, and is shown once."""
    amounts = ["entries"] if found.level == "matrix" else ["sentences", "left"]
    rows, blank = [["family", "answered", *columns, *amounts]], [""] * len(amounts)
    shared = blank
    for family in found.families:
        removed = [f"{family.removed:,}", percent(family.left)][: len(amounts)]
        if found.together:
            shared, removed = removed if family.removed else shared, blank
        accuracies = (percent(getattr(family, column)) for column in columns)
        rows.append([family.name, f"{family.answered:,}", *accuracies, *removed])
    rows.append(["mean", "", *(percent(getattr(found, column)) for column in columns), *shared])
    say_table(rows)

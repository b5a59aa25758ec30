"""`eigenlex ablate`."""

from pathlib import Path
from typing import Literal

from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.flags import given
from eigenlex.cli.render import verb
from eigenlex.errors import warn
from eigenlex.model.results import Tabular


@verb(csv=True)
def ablate(
    corpus: Path,
    questions: flags.Questions = None,
    /,
    *,
    level: Literal["matrix", "corpus"] = "matrix",
    together: bool = False,
    matched: bool = False,
    rule: str = "add",
    seed: int = 0,
    preset: flags.Preset = "default",
    text: flags.TextFlags = None,
    counting: flags.CountFlags = None,
    fitting: flags.FitFlags = None,
    resources: flags.ResourceFlags = None,
) -> Tabular:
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
    return found

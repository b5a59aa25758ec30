"""`eigenlex diagnose`."""

from pathlib import Path

from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.flags import given
from eigenlex.cli.render import verb
from eigenlex.errors import warn
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import Tabular


@verb(csv=True)
def diagnose(
    model: Path,
    questions: flags.Questions = None,
    /,
    *,
    analogy: tuple[str, str, str, str] | None = None,
    corpus: flags.Paths = None,
    top: int = 5,
    rule: str = "add",
    max_words: flags.MaxWords = None,
    seed: int = 0,
    resources: flags.ResourceFlags = None,
) -> Tabular:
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
    return found

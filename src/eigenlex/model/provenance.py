"""How a model was made."""

from dataclasses import dataclass

from eigenlex.errors import flag, warn
from eigenlex.model.settings import Counting, Fitting, Recipe
from eigenlex.text.corpus import Origin


@dataclass(frozen=True)
class Provenance:
    """The input, settings and spectrum behind a trained model.

    Attributes:
        preset: The preset that the settings started from.
        origin: The text, if the counts came from text.
        counts_path: The stored counts, if it was trained from those.
        counting: The counting settings, if they are known.
        fitting: The fitting settings, with every automatic choice filled in.
        eigenvalues: Those of the wide target.
        residuals: The residual of each eigenpair.
        passes: How often the solver multiplied by the core.
        unicode: The version of Unicode that Python had.
        version: The release of eigenlex that trained it.
        retired: The steps of its fit that only that release had, such as `n-gram spelling`.
        cluster: The `--cluster` that was given, if any.
        background: The path or name of the vectors that stood behind the text, if any.
    """

    preset: str
    origin: Origin | None
    counts_path: str | None
    counting: Counting | None
    fitting: Fitting
    eigenvalues: tuple[float, ...]
    residuals: tuple[float, ...]
    passes: int
    unicode: str
    version: str
    retired: tuple[str, ...] = ()
    cluster: str | None = None
    background: str | None = None

    @property
    def skipped(self) -> tuple[str, ...]:
        """The steps of the preset `default` that these counts did not allow."""
        steps = {
            "near contexts": not (self.counting and self.counting.near_contexts),
            "refinement": self.origin is None and not self.fitting.refine,
        }
        return tuple(step for step in steps if steps[step] and self.preset == "default")


_NOT_USED_SINCE = {
    "near_weight": "no dimension is a near one. That takes over 30, and counts with near contexts",
    "signal_dim": "no wide dimension with a positive eigenvalue comes after it",
    "stretch": "the vectors show no family of word pairs",
}


def warn_of_unused(recipe: Recipe, made: Provenance) -> None:
    """Name each setting that was given, and each step of the preset, that a fit did without."""
    for name, reason in _NOT_USED_SINCE.items():
        if recipe.given.get(name) and not getattr(made.fitting, name):
            warn(f"{flag(name)} is not used, since {reason}.")
    if made.origin is None and made.skipped:
        warn(
            "Counts from elsewhere tell neither word order nor the size of their text, so the"
            f" preset default ran without {' or '.join(made.skipped)}, and with the settings for a"
            " large text. Train on the text itself, or pass --preset=plain."
        )

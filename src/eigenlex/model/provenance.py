"""How a model was made."""

from dataclasses import dataclass

from eigenlex.model.settings import Counting, Fitting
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

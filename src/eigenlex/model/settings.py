"""The settings of each stage, the presets that fill them in, and a model's record of them.

A keyword that is None is left to the preset.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypedDict

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, flag, require_choice, require_number, require_whole, warn
from eigenlex.runtime.resources import Function, MachineSettings, ResourceSettings, described_by
from eigenlex.text.corpus import Origin
from eigenlex.text.settings import Reading, SourceSettings, TextSettings

WEIGHTINGS = ("harmonic", "linear", "flat")
TARGETS = ("ratio", "pmi", "ppmi", "mstar")
MAX_WINDOW = 1000
DEFAULT_DIM = 300
ALL_WIDE = 25
"""The first dimensions are all wide; of the rest, two in eleven are near."""
NEAR_WEIGHT = 0.4
ENOUGH_USES, MOST_SCARCITY = 400, 12
"""With fewer tokens than the first for each context word, text is scarce, by at most the second."""
LARGE_CORPUS = 40_000_000
"""From this many tokens on, the settings that follow the size of the corpus stay as they are."""
REFINED_FROM = (3_000_000, 3_000_000, 20_000_000)
"""The tokens from which each step of refinement is worth its time."""
LEAST_WORDS, LEAST_DIM = 2000, 50
"""A model with fewer words or dimensions is neither refined nor stretched, unless that is asked."""
HARMONIC_UNIT = 55_440
"""Divisible by 1 to 12, so the heaviest weights are exact; 1/1000 is still within 1%."""
NEAR_OFFSETS = (-2, -1, 1, 2)
"""The places beside a word that are counted apart, in the order of their groups of columns."""
_NOT_USED_SINCE = {
    "near_weight": "no dimension is a near one. That takes over 30, and counts with near contexts",
    "signal_dim": "no wide dimension with a positive eigenvalue comes after it",
    "stretch": "the vectors show no family of word pairs",
}


class CountSettings(TypedDict, total=False):
    """How contexts are counted.

    Attributes:
        window: How many words on each side are context.
        weighting: A pair at distance k counts 1/k, (window - k + 1)/window, or 1.
        contexts: How many of the most frequent words are contexts, or `all`.
        near_contexts: How many are also counted by side, within two words; 0 for none.
    """

    window: int | None
    weighting: Literal["harmonic", "linear", "flat"] | None
    contexts: int | Literal["all"] | None
    near_contexts: int | None


@dataclass(frozen=True, kw_only=True)
class Counting:
    """How a corpus becomes counts: the `CountSettings`, checked and filled in."""

    window: int = 40
    weighting: str = "harmonic"
    contexts: int | Literal["all"] = 10_000
    near_contexts: int = 0

    def __post_init__(self) -> None:
        require_whole("--window", self.window, 1, MAX_WINDOW)
        require_choice("--weighting", self.weighting, WEIGHTINGS)
        if self.contexts != "all":
            require_whole("--contexts, unless it is 'all',", self.contexts, 2)
        require_whole("--near-contexts", self.near_contexts, 0)


class FitSettings(TypedDict, total=False):
    """How counts are factored.

    Attributes:
        dim: The number of dimensions (default 300, or what a small corpus has).
        target: The matrix to factor: M, log(M + ε), max(log M, 0) or 2(M - 1)/(M + 1).
        epsilon: The ε of log(M + ε).
        centered: Subtract log(1 + ε), so that independent words score zero.
        damping: Words above this share of the tokens count for less; 0 for none.
        frequency_power: Weight rows and columns by their frequency to this power.
        tolerance: The largest residual of an eigenpair, as a share of its eigenvalue.
        eigenvalue_power: Scale each eigenvector by its eigenvalue to this power.
        near_weight: The weight of the near contexts, which carry grammar; 0 for none.
        signal_dim: Wide dimensions after this many are shrunk as noise; 0 to shrink none.
        refine: The number of weighted steps that refine the eigenvectors; 0 for none.
        spelling: The weight of the spelling that the text confirms; 0 for none.
        stretch: How far to stretch along the relations that the vectors show; 0 for none.
    """

    dim: int | None
    target: Literal["ratio", "pmi", "ppmi", "mstar"] | None
    epsilon: float | None
    centered: bool | None
    damping: float | None
    frequency_power: float | None
    tolerance: float | None
    eigenvalue_power: float | None
    near_weight: float | None
    signal_dim: int | None
    refine: int | None
    spelling: float | None
    stretch: float | None


@dataclass(frozen=True, kw_only=True)
class Fitting:
    """The `FitSettings`, checked and filled in. Where one is None, the fit chooses it."""

    dim: int | None = None
    target: str = "pmi"
    epsilon: float = 0.5
    centered: bool = True
    damping: float = 1e-4
    frequency_power: float = 0.3
    tolerance: float = 0.15
    eigenvalue_power: float | None = 0.5
    near_weight: float | None = 0.0
    signal_dim: int | None = 0
    refine: int | None = 0
    spelling: float | None = 0.0
    stretch: float | None = 0.0

    def __post_init__(self) -> None:
        if self.dim is not None:
            require_whole("--dim", self.dim)
        require_choice("--target", self.target, TARGETS)
        require_number("--epsilon", self.epsilon, 0, 1e6)
        require_number("--damping", self.damping, 0, 1)
        require_number("--frequency-power", self.frequency_power, 0, 1)
        require_number("--tolerance", self.tolerance, 0, 1)
        require_number("--eigenvalue-power", self.eigenvalue_power or 0, 0, 2)
        require_number("--near-weight", self.near_weight or 0, 0, 100)
        require_whole("--signal-dim", self.signal_dim or 0, 0)
        require_whole("--refine", self.refine or 0, 0, 100)
        if self.refine and self.target != "pmi":
            raise EigenlexError(
                f"--refine fits log M, and would undo --target={self.target}. Leave one out."
            )
        require_number("--spelling", self.spelling or 0, 0, 100)
        require_number("--stretch", self.stretch or 0, 0, 10)


@dataclass(frozen=True)
class Recipe:
    """The settings of all three stages: those of a `preset`, with the `given` ones over them."""

    preset: str
    reading: Reading
    counting: Counting
    fitting: Fitting
    given: Mapping[str, Any] = field(default_factory=dict)


STAGES = {"reading": "read", "counting": "count", "fitting": "train"}
"""The parts of a recipe in order, each with the function that goes as far as it."""
PRESETS = {
    "default": Recipe(
        "default",
        Reading(),
        Counting(near_contexts=1000),
        Fitting(
            damping=0,
            frequency_power=0.15,
            tolerance=0.25,
            eigenvalue_power=None,
            near_weight=None,
            signal_dim=None,
            refine=None,
            spelling=None,
            stretch=None,
        ),
    ),
    "plain": Recipe("plain", Reading(), Counting(), Fitting()),
    "paper": Recipe(
        "paper",
        Reading(max_words=10_000),
        Counting(window=16, weighting="linear", contexts="all"),
        Fitting(epsilon=0.01, centered=False, damping=0, frequency_power=0, tolerance=1e-3),
    ),
}
PresetName = Literal["default", "plain", "paper"]

_OTHER_NAMES = {
    "vector_size": "dim",
    "size": "dim",
    "workers": "threads",
    "sample": "damping",
    "max_final_vocab": "max_words",
    "max_vocab_size": "max_words",
    "eps": "epsilon",
}


def choose_recipe(preset: str, settings: Mapping[str, Any], last: str = "fitting") -> Recipe:
    """Return a preset with some settings replaced; None leaves a setting as it is.

    A setting of a stage after the `last` would do nothing, and is refused.
    """
    require_choice("--preset", preset, PRESETS)
    recipe, stages = PRESETS[preset], list(STAGES)
    owners = {f.name: stage for stage in stages for f in fields(getattr(recipe, stage))}
    known = [name for name in owners if stages.index(owners[name]) <= stages.index(last)]
    given = {name: value for name, value in settings.items() if value is not None}
    for name, value in given.items():
        if name in owners and name not in known:
            raise EigenlexError(
                f"{name} is a setting of {owners[name]}, and has no effect here."
                f" Pass it to `{STAGES[owners[name]]}`."
            )
        if name not in owners:
            hint = f" Ours is {_OTHER_NAMES[name]!r}." if name in _OTHER_NAMES else ""
            raise EigenlexError(
                f"There is no setting {name!r}.{hint} The settings are {', '.join(known)}."
            )
        changed = replace(getattr(recipe, owners[name]), **{name: value})
        recipe = replace(recipe, **{owners[name]: changed})
    if recipe.fitting.refine is None and given.keys() & {"target", "epsilon", "centered"}:
        # The matrix was chosen, and refinement would move the vectors off it.
        recipe = replace(recipe, fitting=replace(recipe.fitting, refine=0))
    if last != "fitting":
        return replace(recipe, given=given)
    # Near contexts take two settings. Where only one is given, the default supplies the other.
    counting, fitting = recipe.counting, recipe.fitting
    if given.get("near_weight") and not counting.near_contexts and "near_contexts" not in given:
        counting = replace(counting, near_contexts=PRESETS["default"].counting.near_contexts)
    if given.get("near_contexts") and fitting.near_weight == 0 and "near_weight" not in given:
        fitting = replace(fitting, near_weight=NEAR_WEIGHT)
    return replace(recipe, counting=counting, fitting=fitting, given=given)


def near_share(dim: int) -> int:
    """Return how many of `dim` dimensions are near ones: 50 of 300."""
    return max(0, (dim - ALL_WIDE) * 2 // 11)


def near_dims(fitting: Fitting, dim: int, most: int | None = None) -> int:
    """Return the near dimensions of a fit, where the near contexts have at `most` so many.

    One alone is the same for all words, so centring leaves only its rounding error. A fit that
    looks for dimensions of noise does without it.
    """
    share = near_share(dim) if most is None else min(near_share(dim), most)
    return 0 if share == 1 and fitting.signal_dim is None else share


def for_vocabulary(counting: Counting, words: int) -> Counting:
    """Return the settings with no more contexts than there are words."""
    contexts = words if counting.contexts == "all" else min(counting.contexts, words)
    return replace(counting, contexts=contexts, near_contexts=min(counting.near_contexts, contexts))


def for_corpus(fitting: Fitting, tokens: int | None, words: int = 0) -> Fitting:
    """Fill in the settings that follow the size of the corpus.

    With less text, the small eigenvalues are more noise, and weighted steps have less to add.
    Where words have few uses each, grammar is known sooner than topic, and weighs more.
    Relations need many words to be found, and other dimensions to stand out from.
    """
    shortfall = max(LARGE_CORPUS / (tokens or LARGE_CORPUS), 1)
    is_large = words >= LEAST_WORDS and (fitting.dim or DEFAULT_DIM) >= LEAST_DIM
    steps = sum((tokens or 0) >= least for least in REFINED_FROM)
    wanted = ENOUGH_USES * min(words, int(Counting.contexts))
    scarcity = min(max(wanted / (tokens or math.inf), 1), MOST_SCARCITY)
    power = min(0.25 + 0.05 * math.log(shortfall), 0.35)
    chosen = {
        "eigenvalue_power": round(power * scarcity**0.5, 2),
        "near_weight": round(NEAR_WEIGHT * scarcity**0.2, 2),
        "refine": steps if is_large and fitting.target == "pmi" else 0,
        "spelling": 0.7,
        "stretch": 0.25 if is_large else 0.0,
    }
    unset: dict[str, Any] = {k: v for k, v in chosen.items() if getattr(fitting, k) is None}
    return replace(fitting, **unset)


class ReadKeywords(TextSettings, ResourceSettings):
    """Those of a function that reads text."""


class CountKeywords(ReadKeywords, CountSettings):
    """Those of a function that reads and counts."""


class TrainKeywords(CountKeywords, FitSettings):
    """Those of a function that reads, counts and fits."""


def takes(keywords: type) -> Callable[[Function], Function]:
    """Describe the keywords of a function's `**settings` in its docstring."""
    names = keywords.__annotations__.keys()
    stages = (SourceSettings, TextSettings, CountSettings, FitSettings)
    groups = (*stages, MachineSettings, ResourceSettings)
    return described_by(*(group for group in groups if group.__annotations__.keys() <= names))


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


def window_weights(window: int, weighting: str) -> Array:
    """Return the whole-number weights at distances 1 to `window`; the first is the unit."""
    distances = np.arange(1, window + 1)
    weights = {
        "harmonic": np.rint(HARMONIC_UNIT / distances),
        "linear": window + 1 - distances,
        "flat": np.ones(window),
    }
    return np.asarray(weights[weighting], np.uint64)

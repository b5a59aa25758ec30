"""What figures, claims and studies take, a `Setup`, and what claims and studies return."""

import functools
import inspect
import math
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from eigenlex.analysis.diagnosis.diagnose import Diagnosis, diagnose
from eigenlex.engine import stages
from eigenlex.engine.fitting.fit import Fit, fit
from eigenlex.errors import require_number, require_whole
from eigenlex.model.analogies import Analogies
from eigenlex.model.counts import Counts
from eigenlex.model.settings import PRESETS
from eigenlex.paper.real_text import RealText
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.report.panels import Plate
from eigenlex.report.style import Row
from eigenlex.text.corpus import Corpus

NARROW, UNIFORM = 0.001, None
"""Spreads of the strengths: the standard deviation of a normal around ½, or uniform on (0, 1)."""

Experiment = TypeVar("Experiment", bound=Callable[..., Any])

PRESET = "plain"
MAX_WORDS = 30_000
"""Questions and candidates are limited to this many of the most frequent words."""
EXACT = 1e-5
"""What counts as zero. Rounding stays far below it, and every control far above."""


@dataclass(frozen=True, eq=False)
class StudiedText:
    """The user's corpus. Each stage is run once, with the preset `plain`, for all studies."""

    sources: Sequence[Path]
    analogies: Analogies

    @cached_property
    def corpus(self) -> Corpus:
        """The text as word ids."""
        return stages.read(self.sources, preset=PRESET)

    @cached_property
    def counts(self) -> Counts:
        """Its counts."""
        return stages.count(self.corpus, preset=PRESET)

    @cached_property
    def fit(self) -> Fit:
        """Its vectors."""
        return fit(self.counts, PRESETS[PRESET].fitting, preset=PRESET)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """How additive each family's rows are."""
        return diagnose(self.fit.embedding, self.analogies, corpus=self.corpus, max_words=MAX_WORDS)


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What every figure, claim and study is given: the settings of `reproduce`, and these.

    Attributes:
        text: A real corpus, for the panels that the paper draws from Wikipedia.
        studied: A real corpus, for the studies.
        vectors: Other tools' vector files, or the names of Hugging Face models, for the studies.
        norms: A folder of word features to score attributes against.
    """

    seed: int = 0
    attributes: int = 8
    draws: int | None = None
    epsilon: float = 0.01
    noise: tuple[float, ...] = (0.25, 0.5, 1.0, 2.0)
    text: RealText | None = None
    studied: StudiedText | None = None
    vectors: Sequence[Path] = ()
    norms: Path | None = None
    results: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        require_whole("--seed", self.seed, 0)
        require_whole("--attributes", self.attributes, 6, 9)
        if self.draws is not None:
            require_whole("--draws", self.draws, 1, 1000)
        require_number("--epsilon", self.epsilon, 1e-30, 1e6)
        require_whole("The number of noise scales", len(self.noise), 1, 8)
        for scale in self.noise:
            require_number("--noise", scale, 1e-3, 10)

    @property
    def asked(self) -> RealText | None:
        """The text, if it can answer any of its questions."""
        return self.text if self.text and self.text.families else None

    def seeds(self, purpose: str, usual: int) -> list[int]:
        """Return a seed for each draw. They do not depend on what else is run."""
        rng = np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])
        return list(map(int, rng.integers(1 << 62, size=self.draws or usual)))

    def model(
        self, spread: float | None, seed: int, *, more: int = 0, strength: float = 0.5
    ) -> AttributeModel:
        """Draw a model with `more` attributes than usual; a normal spread is around `strength`."""
        rng, size = np.random.default_rng([seed, 1]), self.attributes + more
        drawn = rng.uniform(0, 1, size) if spread is None else rng.normal(strength, spread, size)
        return AttributeModel(drawn.clip(1e-6, 1 - 1e-6))


def shared(experiment: Experiment) -> Experiment:
    """Keep an experiment's results in the setup, for every figure and claim that needs them."""

    @functools.wraps(experiment)
    def once(setup: Setup, *given: Any, **named: Any) -> Any:
        call = inspect.signature(experiment).bind(setup, *given, **named)
        call.apply_defaults()
        key = (experiment, *list(call.arguments.values())[1:])
        if key not in setup.results:
            setup.results[key] = experiment(setup, *given, **named)
        return setup.results[key]

    return cast(Experiment, once)


@dataclass(frozen=True)
class Finding:
    """A sentence of figures and one for its control, with the same figures as `values`.

    If it was not run, it has only its topic and what it `needs`.
    """

    topic: str
    measured: str | None = None
    control: str | None = None
    values: Mapping[str, float | None] = field(default_factory=dict)
    needs: str | None = None

    @classmethod
    def not_run(cls, topic: str, needs: str = "pass --corpus") -> "Finding":
        """Return a finding with no figures."""
        return cls(topic, needs=needs)


Study = Iterator[Finding | tuple[str, Sequence[Row] | Plate]]
"""Findings, and tables and figures by name; these are written to `study-name.csv` or `.png`."""


def columns(rows: Sequence[Row], **where: Any) -> dict[str, Any]:
    """Return by column the rows that have some values."""
    chosen = [row for row in rows if all(row[name] == value for name, value in where.items())]
    return {name: [row[name] for row in chosen] for name in (rows[0] if rows else ())}


def number(value: float | None, form: str = ".2f") -> str:
    """Spell a figure for a finding's sentence."""
    return "undefined" if value is None else format(value, form)


@dataclass(frozen=True)
class Check:
    """A value that must lie from `low` to `high`, and a control, measured alike, that must not."""

    what: str
    value: float
    control: str
    control_value: float
    low: float = -math.inf
    high: float = math.inf

    @property
    def passes(self) -> bool:
        """Whether the value is within its limits."""
        return bool(self.low <= self.value <= self.high)

    @property
    def control_fails(self) -> bool:
        """Whether the control is outside them, without which passing shows nothing."""
        return not self.low <= self.control_value <= self.high

    @property
    def limits(self) -> str:
        """The limits, in words."""
        low, high = f"{self.low:.3g}", f"{self.high:.3g}"
        if math.isinf(self.low):
            return f"at most {high}"
        return f"at least {low}" if math.isinf(self.high) else f"{low} to {high}"

    def as_dict(self) -> dict[str, Any]:
        """Return plain data, with None for what is infinite."""
        numbers = {k: float(x) for k, x in vars(self).items() if not isinstance(x, str)}
        finite = {name: x if math.isfinite(x) else None for name, x in numbers.items()}
        return vars(self) | finite | {"passes": self.passes, "control_fails": self.control_fails}


class NotRun(NamedTuple):
    """Which part of a claim was left out, and why."""

    reason: str


Evidence = Iterator[Check | str | NotRun]
"""What a claim's judge yields: the parts of a `Verdict`, with each remark as a string."""


@dataclass(frozen=True)
class Verdict:
    """A claim's checks, remarks that do not count, and which part was not run and why."""

    checks: Sequence[Check] = ()
    remarks: Sequence[str] = ()
    not_run: str = ""

    @property
    def holds(self) -> bool | None:
        """Whether every check passes while its control fails; None if there is none."""
        return all(c.passes and c.control_fails for c in self.checks) if self.checks else None

    @property
    def word(self) -> str:
        """The verdict in a word or two; `not shown` if all that is wrong is a passing control."""
        if self.holds is False and all(check.passes for check in self.checks):
            return "not shown"
        return {True: "holds", False: "fails", None: "not run"}[self.holds]

    @property
    def findings(self) -> list[str]:
        """A sentence for each measurement, and one for what was not run."""
        found = [
            f"{c.what}: {c.value:.3g} (needs {c.limits}; control, {c.control}:"
            f" {c.control_value:.3g})."
            for c in self.checks
        ]
        return [*found, f"Not run: {self.not_run}."] if self.not_run else found

"""What figures, claims and studies take, a `Setup`, and what claims and studies return."""

import functools
import inspect
import math
import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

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
from eigenlex.report.style import Figure, Row
from eigenlex.text.corpus import Corpus

NARROW, UNIFORM = 0.001, None
"""Spreads of the strengths: the standard deviation of a normal around ½, or uniform on (0, 1)."""

Given = ParamSpec("Given")
Result = TypeVar("Result")


PRESET = "plain"
MAX_WORDS = 30_000
"""Questions and candidates are limited to this many of the most frequent words."""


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
    """What every figure, claim and study is given. The defaults are the paper's.

    Attributes:
        seed: Settles every random choice.
        attributes: The d of most panels. The others keep their distance from it.
        draws: How many random models each mean is over; None for the paper's number.
        epsilon: The ε of log(M + ε).
        noise: The scales σ of the noise.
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
        seeds: list[int] = rng.integers(1 << 62, size=self.draws or usual).tolist()
        return seeds

    def model(
        self, spread: float | None, seed: int, *, more: int = 0, strength: float = 0.5
    ) -> AttributeModel:
        """Draw a model with `more` attributes than usual; a normal spread is around `strength`."""
        rng, size = np.random.default_rng([seed, 1]), self.attributes + more
        drawn = rng.uniform(0, 1, size) if spread is None else rng.normal(strength, spread, size)
        return AttributeModel(drawn.clip(1e-6, 1 - 1e-6))


def shared(
    experiment: Callable[Concatenate[Setup, Given], Result],
) -> Callable[Concatenate[Setup, Given], Result]:
    """Keep an experiment's results in the setup, for every figure and claim that needs them."""

    @functools.wraps(experiment)
    def once(setup: Setup, /, *given: Given.args, **named: Given.kwargs) -> Result:
        call = inspect.signature(experiment).bind(setup, *given, **named)
        call.apply_defaults()
        key = (experiment, *list(call.arguments.values())[1:])
        if key not in setup.results:
            setup.results[key] = experiment(setup, *given, **named)
        result: Result = setup.results[key]
        return result

    return once


@dataclass(frozen=True)
class Finding:
    """One measurement beside its control.

    Attributes:
        topic: What was measured, in a few words.
        measured: A sentence with the figures; None if it was not run.
        control: A sentence with the figures of the control.
        values: The same figures by name, for scripts.
        needs: What it takes to run, if it was not.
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


@dataclass(frozen=True, eq=False)
class Answer:
    """What a study measured about one of the questions that the paper left open.

    Attributes:
        question: The question, as one sentence.
        method: How it is measured, in a few sentences.
        findings: The answer, part by part.
        tables: The data; table `name` of study `id` is written to `id-name.csv`.
        figures: The pictures, written to `id-name.png`.
    """

    question: str
    method: str
    findings: Sequence[Finding]
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    figures: Mapping[str, Figure] = field(default_factory=dict)


def number(value: float | None, form: str = ".2f") -> str:
    """Spell a figure for a finding's sentence."""
    return "undefined" if value is None else format(value, form)


EXACT = 1e-5
"""What counts as zero. Rounding stays far below it, and every control far above."""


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
        if math.isinf(self.low) or math.isinf(self.high):
            return (
                f"at most {self.high:.3g}" if math.isinf(self.low) else f"at least {self.low:.3g}"
            )
        return f"{self.low:.3g} to {self.high:.3g}"

    def as_dict(self) -> dict[str, Any]:
        """Return plain data, with None for what is infinite."""
        numbers = {name: getattr(self, name) for name in ("value", "control_value", "low", "high")}
        return {
            "what": self.what,
            "control": self.control,
            **{name: float(x) if math.isfinite(x) else None for name, x in numbers.items()},
            "passes": self.passes,
            "control_fails": self.control_fails,
        }


@dataclass(frozen=True)
class Verdict:
    """What was found about one claim.

    Attributes:
        checks: The measurements; none if the claim was not run.
        remarks: Findings that do not count towards the verdict.
        not_run: Which part was left out and why, if any was.
    """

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

"""What every study takes and returns.

A study is a module with a function `study(inputs: Inputs) -> Study`. It writes nothing itself.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from eigenlex.analysis.diagnosis.diagnose import diagnose
from eigenlex.analysis.diagnosis.results import Diagnosis
from eigenlex.engine import stages
from eigenlex.engine.fitting.fit import Fit, fit
from eigenlex.model.analogies import Analogies
from eigenlex.model.counts import Counts
from eigenlex.model.settings import PRESETS
from eigenlex.report.style import Row
from eigenlex.text.corpus import Corpus

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PRESET = "plain"
MAX_WORDS = 30_000
"""Questions and candidates are limited to this many of the most frequent words."""
NEEDS_CORPUS = "pass --corpus"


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
class Inputs:
    """What a study may use.

    Attributes:
        seed: The seed of every random choice.
        text: Real text, or None: then the parts that need it are not run.
        vectors: Other tools' vector files, or the names of Hugging Face models.
        norms: A folder of word features to score attributes against.
    """

    seed: int = 0
    text: StudiedText | None = None
    vectors: Sequence[Path] = ()
    norms: Path | None = None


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
    def not_run(cls, topic: str, needs: str = NEEDS_CORPUS) -> "Finding":
        """Return a finding with no figures."""
        return cls(topic, needs=needs)


@dataclass(frozen=True, eq=False)
class Study:
    """An open question and what was measured about it.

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
    figures: Mapping[str, "Figure"] = field(default_factory=dict)


def number(value: float | None, form: str = ".2f") -> str:
    """Spell a figure for a finding's sentence."""
    return "undefined" if value is None else format(value, form)

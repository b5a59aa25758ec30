"""What the report measures. A section that lacks its input is recorded with what to pass."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlex.analysis.attributes.recover import attributes
from eigenlex.analysis.attributes.results import Attributes
from eigenlex.analysis.diagnosis.diagnose import diagnose
from eigenlex.analysis.diagnosis.results import Diagnosis
from eigenlex.analysis.relations.find import relations
from eigenlex.analysis.relations.results import Relations
from eigenlex.analysis.scoring.analogies import AnalogyScore, score_analogies
from eigenlex.arrays import Array
from eigenlex.engine.offsets.modes import MIN_PAIRS
from eigenlex.engine.training_data import Source, provenance_of
from eigenlex.errors import EigenlexError, for_command
from eigenlex.model.analogies import Analogies
from eigenlex.model.embedding import Embedding
from eigenlex.report.methods import without_folders
from eigenlex.runtime.progress import stage
from eigenlex.runtime.threads import inner, matmul

_CURVE_POINTS = 12
_NO_RESAMPLES = (
    "These vectors have no resamples, so nothing here has an error bar. To get them, run"
    " `eigenlex train CORPUS -o MODEL --bootstrap 25` and report on that model."
)
_FOREIGN = (
    "These vectors do not record their text or settings. To get this section, run"
    " `eigenlex train CORPUS -o MODEL` and report on that model."
)


@dataclass(frozen=True, eq=False)
class Findings:
    """The content of each section; None where `missing` says, under its name, what to pass.

    Attributes:
        eigenvalues: Those of the factored matrix; for another tool's vectors W, those of WᵀW.
        curve: The scores at rising dimensions. The last is the whole model's, with intervals.
        diagnosis: Each family's additivity.
        relations: The families of pairs that share an offset.
        attributes: The attributes in the vectors.
        missing: Advice, by section.
    """

    eigenvalues: Array
    curve: list[AnalogyScore] | None
    diagnosis: Diagnosis | None
    relations: Relations | None
    attributes: Attributes | None
    missing: dict[str, str]


def gather(
    model: Embedding, analogies: Analogies, corpus: Source, max_words: int, explorable: int
) -> Findings:
    """Measure all that can be. Relations are sought among the first `explorable` words."""
    missing = {} if model.resamples else {"intervals": _NO_RESAMPLES}
    if model.provenance is None:
        missing |= {"methods": _FOREIGN, "diagnosis": _FOREIGN}
    with stage("evaluate"):
        score = score_analogies(model, analogies, max_words=max_words, intervals=None)
    if not score.answered:
        missing["analogies"] = _unanswered(score, len(model))
        missing.setdefault(
            "diagnosis", "It needs questions in this vocabulary: pass `--questions`."
        )
    diagnosis = None
    try:
        if "diagnosis" not in missing:
            diagnosis = diagnose(model, analogies, corpus=corpus, max_words=max_words)
    except EigenlexError as error:
        if corpus is not None:  # The wrong text was passed, which is a mistake and not a lack.
            raise
        missing["diagnosis"] = without_folders(for_command(error), provenance_of(model))
    with stage("evaluate"):
        eigenvalues, ordered = _ordered(model, max_words)
        dims = _dims(model.dim) if score.answered else []
        curve = [score_analogies(ordered.truncate(d), analogies, max_words=max_words) for d in dims]
    related = relations(model, max_words=explorable) if explorable >= 2 * MIN_PAIRS else None
    if related is None or not related.families:
        related = None
        missing["relations"] = (
            f"No family of pairs stands above chance among the first {explorable:,} words. More"
            " text may show some, or `eigenlex relations MODEL --max-words N` with more words."
        )
    found = attributes(model)
    if not found.count:
        missing["attributes"] = (
            "No attribute stands out from noise in these vectors. To fit some to the counts, run"
            " `eigenlex attributes MODEL -o TABLE.csv --count 10`."
        )
    return Findings(
        eigenvalues,
        [*curve, score] if score.answered else None,
        diagnosis,
        related,
        found if found.count else None,
        missing,
    )


def _unanswered(score: AnalogyScore, words: int) -> str:
    more = ", or raise `--max-words`" if score.candidates < words else ""
    return (
        f"None of the {score.total:,} questions has all its words among the first"
        f" {score.candidates:,}. Pass `--questions FILE` with lines of four words, a b c d{more}."
    )


def _ordered(model: Embedding, max_words: int) -> tuple[Array, Embedding]:
    """Return the spectrum, and vectors whose first dimensions carry the most."""
    if model.provenance is not None:
        return np.array(model.provenance.eigenvalues[: model.dim]), model
    vectors = model.vectors[:max_words]
    values, axes = np.linalg.eigh(inner(vectors, vectors))
    turned = matmul(vectors, axes[:, ::-1].astype(vectors.dtype))
    vocabulary = model.vocabulary.take(range(len(vectors)))
    return values[::-1], replace(model, vocabulary=vocabulary, vectors=turned, resamples=None)


def _dims(dim: int) -> list[int]:
    """Return round dimensions below `dim`, about evenly spaced in the logarithm."""
    if dim <= _CURVE_POINTS + 4:
        return list(range(1, dim))
    rounded = [m * 10**power // 10 for power in range(5) for m in (10, 15, 20, 30, 50, 70)]
    return sorted({d for d in rounded if d < 0.9 * dim})[-_CURVE_POINTS:]

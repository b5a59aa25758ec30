"""The report on a model. A section that lacks its input says what to pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.analysis.attributes.from_source import recover
from eigenlex.analysis.diagnosis.diagnose import diagnose
from eigenlex.analysis.relations.find import relations
from eigenlex.analysis.relations.results import Relation
from eigenlex.analysis.scoring.analogies import FamilyScore, score_analogies
from eigenlex.analysis.scoring.questions import Questions, known_pairs, load_analogies
from eigenlex.arrays import unit_rows
from eigenlex.engine.offsets.modes import MIN_PAIRS
from eigenlex.engine.training_data import Source, provenance_of, text_of
from eigenlex.errors import EigenlexError, for_command, require_whole
from eigenlex.formats.storage.atomic import StrPath, refuse_existing, replacing
from eigenlex.model.analogies import Analogies
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.report import methods
from eigenlex.report.explorer import Explorer
from eigenlex.report.render import render_page
from eigenlex.runtime.threads import gram_axes, matmul, stage

MAX_WORDS = 30_000
MAX_FAMILIES = 200
"""The most families that are shown one by one; all of them count in the totals."""
MAX_RELATIONS = 60
_EXAMPLES = 3
_SCRIPTS = "charts address spelling queries vectors drawings sections relations explorer navigation"
_CURVE_POINTS = 8
_NO_RESAMPLES = (
    "These vectors have no resamples, so nothing here has an error bar. To get them, run"
    " `eigenlex train CORPUS -o MODEL --bootstrap 25` and report on that model."
)
_FOREIGN = (
    "These vectors do not record their text or settings. To get this section, run"
    " `eigenlex train CORPUS -o MODEL` and report on that model."
)
_CONSIDERED = 30
_ROWS = 9
"""Arrows keep this part of the height apart, so that their words can be read."""


class Findings:
    """Measures all that can be. `missing` says what to pass for each section that is empty.

    Attributes:
        eigenvalues: Those of the factored matrix; for another tool's vectors W, those of WᵀW.
        curve: The scores at rising dimensions. The last is the whole model's, with intervals.
        families: Those that get a chart, by their places among all.
    """

    def __init__(self, plan: Explorer, analogies: Analogies, corpus: Source, words: int) -> None:
        self.plan, self.analogies, model = plan, analogies, plan.model
        missing = {} if model.resamples else {"intervals": _NO_RESAMPLES}
        if model.provenance is None:
            missing |= {"methods": _FOREIGN, "diagnosis": _FOREIGN}
        with stage("evaluate"):
            score = score_analogies(model, analogies, max_words=words, intervals=None)
        if not score.answered:
            more = ", or raise `--max-words`" if score.candidates < len(model) else ""
            missing["analogies"] = (
                f"None of the {score.total:,} questions has all its words among the first"
                f" {score.candidates:,}. Pass `--questions FILE` with lines of four words, a b c"
                f" d{more}."
            )
            advice = "It needs questions in this vocabulary: pass `--questions`."
            missing.setdefault("diagnosis", advice)
        self.missing, self.diagnosis = missing, None
        text = text_of(model, corpus) or corpus  # Read once, for two sections.
        try:
            if "diagnosis" not in missing:
                self.diagnosis = diagnose(model, analogies, corpus=text, max_words=words)
        except EigenlexError as error:
            if corpus is not None:  # The wrong text was passed, which is a mistake and not a lack.
                raise
            missing["diagnosis"] = methods.without_folders(for_command(error), provenance_of(model))
        with stage("evaluate"):
            if model.provenance is not None:
                self.eigenvalues = np.array(model.provenance.eigenvalues[: model.dim])
                ordered = model
            else:  # Turn the vectors, so that their first dimensions carry the most.
                self.eigenvalues, axes = gram_axes(first := model.vectors[:words])
                turned = matmul(first, axes.astype(first.dtype))
                kept = model.vocabulary.take(range(len(first)))
                ordered = replace(model, vocabulary=kept, vectors=turned, resamples=None)
            cuts = map(ordered.truncate, _dims(model.dim) if score.answered else [])
            self.curve = [score_analogies(cut, analogies, max_words=words) for cut in cuts]
        self.curve += [score] * bool(score.answered)
        answered = [(k, family) for k, family in enumerate(score.families) if family.answered]
        self.families, enough = dict(answered[:MAX_FAMILIES]), plan.reach >= 2 * MIN_PAIRS
        self.relations = relations(model, max_words=plan.reach, corpus=text) if enough else None
        if not (self.relations and self.relations.families):
            missing["relations"] = (
                f"No family of pairs stands above chance among the first {plan.reach:,} words. More"
                " text may show some, or `eigenlex relations MODEL --max-words N` with more words."
            )
        self.attributes = recover(model)
        if not self.attributes.count:
            missing["attributes"] = (
                "No attribute stands out from noise in these vectors. To fit some to the counts,"
                " run `eigenlex attributes MODEL -o TABLE.csv --count 10`."
            )

    def charts(self) -> dict[str, Any]:
        """Return what the scripts draw."""

        def series(scores: Sequence[FamilyScore]) -> dict[str, Any]:
            last, accuracy = scores[-1], [round(score.accuracy or 0, 4) for score in scores]
            return {"name": last.name, "accuracy": accuracy, "low": last.low, "high": last.high}

        curve, diagnosed = self.curve, self.diagnosis
        return {
            "eigenvalues": [float(f"{value:.5g}") for value in self.eigenvalues],
            "dims": [score.dim for score in curve],
            "pooled": series([score.pooled for score in curve]) if curve else None,
            "families": [series([score.families[k] for score in curve]) for k in self.families],
            "predictions": [
                (family.name, family.predicted, family.accuracy)
                for family in (diagnosed.families[:MAX_FAMILIES] if diagnosed else ())
                if family.predicted is not None and family.accuracy is not None
            ],
        }

    def examples(self, asked: Sequence[str]) -> list[list[str]]:
        """Return queries to offer: an analogy from each of the best families, and a few words."""
        known, scores = self.plan.model.vocabulary, self.families
        shown, classic = known.take(self.plan.ids[: self.plan.candidates]), ["man", "king", "woman"]
        words, triples = shown.words, [classic] * all(word in shown for word in classic)
        for k in sorted(scores, key=lambda k: -(scores[k].accuracy or 0)):
            pairs = known_pairs(self.analogies.families[k].pairs, shown)
            if len(triples) < _EXAMPLES and len(pairs) > 1:
                commonest = pairs[pairs.max(axis=1).argsort()[:2]]
                triples.append([words[i] for i in commonest.ravel()[:3]])
        offered = [known.words[known.index(word)] for word in asked[:_EXAMPLES]]
        offered += [w for pole in self.attributes.poles for w in pole.positive[:1] if w in shown]
        lone = [[word] for word in dict.fromkeys([*offered, words[len(words) // 10]])][:_EXAMPLES]
        return lone + triples if asked else triples + lone


def _dims(dim: int) -> list[int]:
    """Return round dimensions below `dim`, about evenly spaced in the logarithm."""
    if dim <= 2 * _CURVE_POINTS:
        return list(range(1, dim))
    rounded = [m * 10**power // 10 for power in range(5) for m in (10, 15, 20, 30, 50, 70)]
    return sorted({d for d in rounded if d < 0.9 * dim})[-_CURVE_POINTS:]


def arrows(model: Embedding, relation: Relation) -> list[dict[str, Any]]:
    """Project some of the best pairs: across is the relation's direction, up is what parts them."""
    pairs = relation.pairs[:_CONSIDERED]
    ends = unit_rows(model[[word for pair in pairs for word in pair]]).reshape(len(pairs), 2, -1)
    across = relation.direction
    middles = ends.mean(axis=1) - ends.mean(axis=(0, 1))
    up = np.linalg.svd(middles - np.outer(middles @ across, across), full_matrices=False)[2][0]
    places = ends @ np.column_stack([across, up * np.sign(up[np.abs(up).argmax()])])
    heights, taken = places[:, :, 1], [0]
    for k in range(1, len(pairs)):  # Unless an end of its arrow is level with that of one taken.
        if np.abs(heights[taken] - heights[k]).min() > np.ptp(heights) / _ROWS:
            taken.append(k)
    points, query = places.astype(float).round(3).tolist(), partial(pair_query, model, relation)
    return [{"pair": pairs[k], "query": query(k), "ends": points[k]} for k in taken]


def pair_query(model: Embedding, relation: Relation, k: int) -> str:
    """Return the explorer's query for pair `k`: its analogy with the commonest good other pair."""
    # Two rare words can lead a family by chance.
    others = (pair for pair in relation.pairs[:_CONSIDERED] if pair != relation.pairs[k])
    example = min(others, key=lambda pair: max(map(model.vocabulary.index, pair)))
    return as_query([*example, *relation.pairs[k]])


def as_query(words: list[str]) -> str:
    """Write words as the explorer reads them."""
    return (", " if any(" " in word for word in words) else " ").join(words)


@dataclass(frozen=True)
class Report:
    """A page that was written, with its size and the number of `words` in its explorer.

    `missing` says what to pass for each section that lacked its input.
    """

    path: str
    bytes: int
    words: int
    missing: dict[str, str]


def write_report(
    embedding: Embedding | StrPath,
    path: StrPath,
    *,
    questions: Questions = None,
    corpus: Source = None,
    words: Sequence[str] = (),
    max_words: int | None = None,
    title: str = "Word vectors",
    overwrite: bool = False,
) -> Report:
    """Write one self-contained page about a model, or about another tool's vectors.

    Args:
        embedding: The vectors, or their path.
        path: The HTML file to write.
        questions: A path, or as for `load_questions`; by default a small English set.
        corpus: The model's text or counts, if they are no longer where it recorded them.
        words: Words that the explorer must have, however rare they are.
        max_words: Limit questions and their candidates to this many words; by default 30,000.
        title: The page's heading.
        overwrite: Replace the file if it exists.
    """
    refuse_existing(Path(path), overwrite=overwrite)
    model = as_embedding(embedding)
    max_words = MAX_WORDS if max_words is None else max_words
    require_whole("--max-words", max_words)
    if corpus is not None:
        provenance_of(model)
    analogies, plan = load_analogies(questions), Explorer(model, words)
    findings = Findings(plan, analogies, corpus, max_words)
    relations = findings.relations.families[:MAX_RELATIONS] if findings.relations else ()
    measured = model.unstretched()
    charts = findings.charts() | {"arrows": [arrows(measured, family) for family in relations]}
    with stage("explorer"):
        explorer = plan.data()
    page = render_page(
        "page",
        _SCRIPTS,
        title=title,
        model=model,
        findings=findings,
        max_words=min(max_words, len(model)),
        relations=relations,
        max_families=MAX_FAMILIES,
        built_in=questions is None,
        examples=findings.examples(words),
        explorable=set(explorer["words"]),
        methods=methods,
        as_query=as_query,
        pair_query=pair_query,
        data={"section-data": charts, "explorer-data": explorer},
    ).encode()
    with replacing(path, overwrite=overwrite) as file:
        file.write(page)
    return Report(str(path), len(page), len(plan.ids), findings.missing)

"""The report: one HTML file that works offline.

A relation's pairs as arrows in a plane. `assets/relations.js` draws them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex._version import __version__
from eigenlex.analysis.relations.results import Relation
from eigenlex.analysis.scoring.analogies import FamilyScore
from eigenlex.analysis.scoring.questions import Questions, known_pairs, load_analogies
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.training_data import Source, provenance_of
from eigenlex.errors import require_whole
from eigenlex.formats.storage.atomic import StrPath, refuse_existing, replacing
from eigenlex.model.analogies import Analogies
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.report import methods
from eigenlex.report.explorer import ExplorerPlan, explorer_data, plan_explorer
from eigenlex.report.findings import Findings, gather
from eigenlex.report.inline import asset, content_policy, data_element, script, style
from eigenlex.runtime.extras import require
from eigenlex.runtime.progress import stage

_CONSIDERED = 30
_ROWS = 9
"""Arrows keep this part of the height apart, so that their words can be read."""


def arrows(model: Embedding, relation: Relation) -> list[dict[str, Any]]:
    """Project some of the best pairs: across is the relation's direction, up is what parts them."""
    pairs = relation.pairs[:_CONSIDERED]
    ends = unit_rows(model[[word for pair in pairs for word in pair]]).reshape(len(pairs), 2, -1)
    across = relation.direction
    middles = ends.mean(axis=1) - ends.mean(axis=(0, 1))
    up = np.linalg.svd(middles - np.outer(middles @ across, across), full_matrices=False)[2][0]
    places = ends @ np.column_stack([across, up * np.sign(up[np.abs(up).argmax()])])
    return [
        {
            "pair": pairs[k],
            "query": pair_query(relation, k),
            "ends": places[k].astype(float).round(3).tolist(),
        }
        for k in _apart(places[:, :, 1])
    ]


def _apart(heights: Array) -> list[int]:
    """Take each pair in turn, unless an end of its arrow is level with that of one taken."""
    gap, taken = np.ptp(heights) / _ROWS, [0]
    for k in range(1, len(heights)):
        if np.abs(heights[taken] - heights[k]).min() > gap:
            taken.append(k)
    return taken


def pair_query(relation: Relation, k: int) -> str:
    """Return the explorer's query for pair `k`: its analogy with the best other pair."""
    return as_query([*relation.pairs[k == 0], *relation.pairs[k]])


def as_query(words: list[str]) -> str:
    """Write words as the explorer reads them."""
    return (", " if any(" " in word for word in words) else " ").join(words)


MAX_WORDS = 30_000
MAX_FAMILIES = 200
"""The most families that are shown one by one; all of them count in the totals."""
MAX_RELATIONS = 60
_EXAMPLES = 3
_SCRIPTS = (
    "address",
    "spelling",
    "queries",
    "vectors",
    "drawings",
    "sections",
    "relations",
    "explorer",
    "navigation",
)


@dataclass(frozen=True)
class Report:
    """A page that was written.

    Attributes:
        path: Where it is.
        bytes: Its size.
        words: How many words its explorer has.
        missing: What to pass for each section that lacked its input.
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
    template, model = _template(), as_embedding(embedding)
    max_words = MAX_WORDS if max_words is None else max_words
    require_whole("--max-words", max_words)
    if corpus is not None:
        provenance_of(model)
    analogies, plan = load_analogies(questions), plan_explorer(model, words)
    findings = gather(model, analogies, corpus, max_words, plan.reach)
    relations = findings.relations.families[:MAX_RELATIONS] if findings.relations else ()
    measured = model._unstretched()
    charts = _charts(findings) | {"arrows": [arrows(measured, family) for family in relations]}
    with stage("explorer"):
        explorer = explorer_data(model, plan)
    code = script(*_SCRIPTS)
    page = template.render(
        _about(model),
        title=title,
        version=__version__,
        model=model,
        plan=plan,
        findings=findings,
        max_words=min(max_words, len(model)),
        families=_families(findings),
        relations=relations,
        max_families=MAX_FAMILIES,
        built_in=questions is None,
        examples=_examples(model, plan, analogies, findings, words),
        explorable=set(explorer["words"]),
        policy=content_policy(code),
        style=style("page"),
        data=data_element("section-data", charts) + data_element("explorer-data", explorer),
        script=code,
    ).encode(errors="xmlcharrefreplace")
    with replacing(path, overwrite=overwrite) as file:
        file.write(page)
    return Report(str(path), len(page), len(plan.ids), findings.missing)


def _template() -> Any:
    jinja2 = require("jinja2", "report", "The report")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "as_query": as_query,
        "pair_query": pair_query,
        "whole": "{:,}".format,
        "percent": lambda share: "–" if share is None else f"{share:.1%}",
        "number": lambda value: "–" if value is None else f"{value:.2f}".replace("-", "−"),
    }
    return environment.from_string(asset("page.html.j2"))


def _about(model: Embedding) -> dict[str, Any]:
    made = model.provenance
    return {
        "origin": made and made.origin,
        "facts": made and made.origin and methods.corpus_facts(made.origin),
        "settings": made and methods.settings(made),
        "paragraph": made and methods.methods_paragraph(model, made),
        "reference": methods.REFERENCE,
    }


def _families(findings: Findings) -> dict[int, FamilyScore]:
    """Return the families that get a chart, by their places among all."""
    scores = findings.curve[-1].families if findings.curve else ()
    return dict([(k, family) for k, family in enumerate(scores) if family.answered][:MAX_FAMILIES])


def _charts(findings: Findings) -> dict[str, Any]:
    def series(scores: Sequence[FamilyScore]) -> dict[str, Any]:
        last, accuracy = scores[-1], [round(score.accuracy or 0, 4) for score in scores]
        return {"name": last.name, "accuracy": accuracy, "low": last.low, "high": last.high}

    curve, diagnosed = findings.curve or [], findings.diagnosis
    return {
        "eigenvalues": [float(f"{value:.5g}") for value in findings.eigenvalues],
        "dims": [score.dim for score in curve],
        "pooled": series([score.pooled for score in curve]) if curve else None,
        "families": [series([score.families[k] for score in curve]) for k in _families(findings)],
        "predictions": [
            (family.name, family.predicted, family.accuracy)
            for family in (diagnosed.families[:MAX_FAMILIES] if diagnosed else ())
            if family.predicted is not None and family.accuracy is not None
        ],
    }


def _examples(
    model: Embedding,
    plan: ExplorerPlan,
    analogies: Analogies,
    findings: Findings,
    asked: Sequence[str],
) -> list[list[str]]:
    """Return queries to offer: an analogy from each of the best families, and a few words."""
    shown = model.vocabulary.take(plan.ids[: plan.candidates])
    words = shown.words
    scores = _families(findings)
    triples = (
        [["man", "king", "woman"]] if all(w in shown for w in ("man", "king", "woman")) else []
    )
    for k in sorted(scores, key=lambda k: -(scores[k].accuracy or 0)):
        pairs = known_pairs(analogies.families[k].pairs, shown)
        if len(triples) < _EXAMPLES and len(pairs) > 1:
            commonest = pairs[pairs.max(axis=1).argsort()[:2]]
            triples.append([words[i] for i in commonest.ravel()[:3]])
    poles = findings.attributes.poles if findings.attributes else ()
    singles = [model.vocabulary.words[model.vocabulary.index(word)] for word in asked[:_EXAMPLES]]
    offered = [word for pole in poles for word in pole.positive[:1] if word in shown]
    offered = list(dict.fromkeys([*singles, *offered, words[plan.candidates // 10]]))[:_EXAMPLES]
    lone = [[word] for word in offered]
    return lone + triples if asked else triples + lone

"""`eigenlex evaluate`."""

from collections.abc import Iterator
from typing import Annotated, Any

from cyclopts import CoercionError, Parameter, convert

from eigenlex.analysis.scoring import evaluate as scoring
from eigenlex.analysis.scoring.analogies import AnalogyScore, FamilyScore
from eigenlex.analysis.scoring.similarity import PairScore
from eigenlex.cli.console import one_format, percent, say, say_csv, say_json, say_table, working
from eigenlex.cli.flags import (
    Csv,
    Exclude,
    Json,
    MaxWords,
    Questions,
    ResourceFlags,
    Vectors,
    given,
)
from eigenlex.cli.matches import Intervals, span, without
from eigenlex.errors import EigenlexError, flag, warn
from eigenlex.model.embedding import Embedding
from eigenlex.runtime.progress import stage

_MISSING_SHOWN = 8


def evaluate(
    vectors: Vectors,
    questions: Questions = None,
    /,
    *,
    rule: str = "add",
    exclude: Exclude = None,
    max_words: MaxWords = None,
    dim: Annotated[list[str] | None, Parameter(negative=())] = None,
    principal_axes: bool = False,
    offsets: bool = False,
    intervals: Intervals = None,
    resources: ResourceFlags = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Score vectors on analogies or rated word pairs.

    Args:
        rule: `add` (3CosAdd, the default), `mul` (3CosMul), `avg` (3CosAvg), `paper` (the
            nearest vector), or one of Linzen's baselines: `vanilla`, `only-b`, `ignore-a`,
            `add-opposite`, `reverse` or `reverse-only-b`.
        dim: Use only this many dimensions. A list, such as `50,100,300`, scores each.
        principal_axes: Centre the vectors and turn them to their principal axes first. Most other
            tools' vectors need this with --dim, since their coordinates come in no order.
        offsets: Also give each family's OCS and PCS: how parallel its pairs' offsets are.
    """
    one_format(json, csv)
    dims, machine = _dimensions(dim or []), given(resources)
    with working(**machine), stage("evaluate"):
        if unused := [flag(name) for name in machine if name not in ("threads", "device")]:
            warn(f"Not used: {', '.join(unused)}. Scoring runs in this process, in memory.")
        model = Embedding.load(vectors)
        scores = scoring.evaluate(
            model,
            questions,
            rule=rule,
            max_words=max_words,
            dim=dims or [model.dim],
            principal_axes=principal_axes,
            exclude=exclude,
            offsets=offsets,
            intervals=intervals,
        )
    unasked = ["low", "high"] * all(s.low is None for s in scores) + ["ocs", "pcs"] * (not offsets)
    if json:
        records = [{**without(score, unasked), "protocol": score.protocol} for score in scores]
        say_json({"scores": records} if dims[1:] else records[0])
    elif csv:
        say_csv(row for score in scores for row in _rows(score, unasked))
    else:
        if questions is None:
            say("Questions: the built-in English set (model-labelled).")
        _show(scores, unasked)


def _dimensions(lists: list[str]) -> list[int]:
    try:
        return [convert(int, [cell.strip()]) for text in lists for cell in text.split(",")]
    except CoercionError:
        raise EigenlexError(
            "--dim needs whole numbers with commas between them, such as 50,100;"
            f" got {','.join(lists)!r:.80}."
        ) from None


def _rows(score: scoring.Score, unasked: list[str]) -> Iterator[dict[str, Any]]:
    """Yield the one row of rated pairs, or a row for each family and one for all questions."""
    if isinstance(score, PairScore):
        yield {"dim": score.dim, **without(score, [*unasked, "missing", "principal_axes"])}
        return
    for family in (*score.families, score.pooled):
        yield {"dim": score.dim, "family": family.name, **without(family, [*unasked, "name"])}


def _show(scores: scoring.Scores, unasked: list[str]) -> None:
    """Print a table with a column for each dimension or, if that leaves something out, several."""
    first, analogies = scores[0], [score for score in scores if isinstance(score, AnalogyScore)]
    if analogies[1:] and {"low", "ocs"} <= set(unasked):
        _show_side_by_side(analogies)
    else:
        for score in scores:
            if isinstance(score, AnalogyScore):
                _show_analogies(score, unasked)
            else:
                _show_pairs(score)
            say(f"Protocol: {score.protocol}." + "\n" * (score is not scores[-1]))
    if first.missing:
        more = ", ..." if len(first.missing) > _MISSING_SHOWN else ""
        shown = ", ".join(first.missing[:_MISSING_SHOWN])
        say(f"Missing words ({len(first.missing):,}): {shown}{more}")


def _show_side_by_side(scores: list[AnalogyScore]) -> None:
    rows = [["family", *(f"dim {score.dim}" for score in scores), "answered"]]
    for same in zip(*((*score.families, score.pooled) for score in scores), strict=True):
        cells = _cells(same[0])
        rows.append([cells["family"], *(percent(one.accuracy) for one in same), cells["answered"]])
    say_table(rows)
    say(f"Protocol of the last column: {scores[-1].protocol}.")


def _show_analogies(score: AnalogyScore, unasked: list[str]) -> None:
    headings = {"low": "95% interval", "ocs": "OCS", "pcs": "PCS"}
    rows = [_cells(family) for family in (*score.families, score.pooled)]
    names = [name for name in rows[0] if name not in unasked]
    head = [headings.get(name, name) for name in names]
    say_table([head, *([row[name] for name in names] for row in rows)])
    if score.answered < score.total:
        say(f"With the unanswered counted as wrong: {percent(score.overall)}.")


def _cells(family: FamilyScore) -> dict[str, str]:
    return {
        "family": family.name,
        "accuracy": percent(family.accuracy),
        "low": span(family.low, family.high, ".1%"),
        "answered": f"{family.answered:,} of {family.total:,}",
        "ocs": "-" if family.ocs is None else f"{family.ocs:.3f}",
        "pcs": "-" if family.pcs is None else f"{family.pcs:.3f}",
    }


def _show_pairs(score: PairScore) -> None:
    for name, value in (("Spearman", score.spearman), ("Pearson", score.pearson)):
        say(f"{name:<9}" + ("undefined" if value is None else f"{value:.3f}"))
    if score.low is not None:
        say(f"Spearman's 95% interval: {span(score.low, score.high)}.")
    say(f"Answered {score.answered:,} of {score.total:,} pairs.")

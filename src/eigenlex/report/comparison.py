"""The page of a study: its words, a search box, figures to take away, and the methods."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.analysis.comparison.compare import Comparison
from eigenlex.analysis.comparison.design import ALPHA
from eigenlex.analysis.comparison.findings import Findings
from eigenlex.analysis.comparison.side_by_side import Placements
from eigenlex.analysis.comparison.uses import DOCUMENTS, USES
from eigenlex.formats.storage.atomic import StrPath, refuse_existing, replacing
from eigenlex.model.results import csv_text
from eigenlex.report.render import render_page
from eigenlex.runtime.threads import stage

MAX_LISTS = 20_000
"""Words times groups, for which the page holds neighbours."""
MAX_QUOTED, MAX_UNTESTED, _LEAST_USES = 300, 50_000, 5


def write_comparison(
    comparison: Findings,
    path: StrPath,
    *,
    passages: bool = False,
    title: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write one self-contained page about a study.

    Args:
        comparison: The result of `compare`, `axis_by_group` or `weat_by_group`.
        path: The HTML file to write.
        passages: Quote the text for the words that differ. Otherwise the page holds none of it.
        title: The page's heading.
        overwrite: Replace the file if it exists.
    """
    refuse_existing(Path(path), overwrite=overwrite)
    with stage("page"):
        data = _data(comparison, passages)
    names = [os.path.basename(source) for source in comparison._study.origin.sources]
    page = render_page(
        "comparison",
        "charts comparison",
        title=title or f"Word use by {comparison.by}",
        text=", ".join(names[:3]) + " and more" * (len(names) > 3),
        study=comparison,
        data={"comparison": data},
    )
    with replacing(path) as file:
        file.write(page.encode())


def _data(found: Findings, passages: bool) -> dict[str, Any]:
    assert isinstance(found, Comparison | Placements)
    own = _changes(found) if isinstance(found, Comparison) else _positions(found)
    study, rows = found._study, own.pop("rows")
    words, tallies = [word for word, *_ in rows], study.uses.tallies
    ids = [study.vocabulary.ids[word] for word in words]
    differing = sum(row[-1] <= ALPHA for row in rows)
    quoted = words if len(words) <= MAX_QUOTED else words[: min(differing, MAX_QUOTED)]
    quotes = found._quotes(quoted).values() if passages else []
    least = max(study.origin.reading.min_count, _LEAST_USES)
    untested = np.setdiff1d(np.flatnonzero(study.uses.counts >= least), ids)[:MAX_UNTESTED]
    if len(untested) == MAX_UNTESTED:
        least = int(study.uses.counts[untested[-1]]) + 1
    return own | {
        "groups": [group.name for group in found.groups],
        "times": [group.middle for group in found.groups],
        "needs": study.needs,
        "least": least,
        "named": found._named,
        "differing": differing,
        "words": [
            [word, *(_rounded(numbers) or ()), *tallies[i, :, [USES, DOCUMENTS]].tolist()]
            for i, (word, *numbers) in zip(ids, rows, strict=True)
        ],
        "untested": [[study.vocabulary.words[i], *tallies[i, :, USES].tolist()] for i in untested],
        "quotes": [[[q.group, q.before, q.word, q.after, q.source] for q in own] for own in quotes],
        "csv": csv_text(found._csv()[1], digits=5),
    }


def _changes(found: Comparison) -> dict[str, Any]:
    """List the discoveries, then the other words by their uses; describe as many as fit."""
    rest = (word for word in found.words if word.q > ALPHA)
    words = [*found.discoveries, *sorted(rest, key=lambda word: -sum(word.uses.values()))]
    usages = found._usages([word.word for word in words[: MAX_LISTS // len(found.groups)]])
    return {
        "rows": [(w.word, w.change, w.low, w.high, w.p, w.q) for w in words],
        "series": [[_rounded((g.change, g.low, g.high)) for g in each.groups] for each in usages],
        "lists": [[(g.neighbors, g.contexts) for g in each.groups] for each in usages],
        "overview": [],
    }


def _positions(found: Placements) -> dict[str, Any]:
    """List the words by their p-values, with the difference in their relative positions."""
    words = zip(found.words[:: len(found.groups)], found._differences[:, :3], strict=True)
    rows: list[Any] = sorted(
        ((w.word, *gap, w.p, w.q) for w, gap in words), key=lambda row: row[-2]
    )
    series, overview = found._series(), found._overview()
    return {
        "rows": rows,
        "series": [list(map(_rounded, series[row[0]])) for row in rows],
        "lists": [],
        "overview": [(title, list(map(_rounded, points))) for title, points in overview.items()],
        "poles": found.poles,
        "contrast": found._contrast,
    }


def _rounded(numbers: Sequence[Any]) -> list[float] | None:
    return None if numbers[0] is None else [float(f"{number:.3g}") for number in numbers]

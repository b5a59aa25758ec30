"""The page of a study: its words, a search box, figures to take away, and the methods."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlex.analysis.comparison.results import DISCOVERY
from eigenlex.errors import EigenlexError
from eigenlex.formats.files.cells import guarded
from eigenlex.formats.storage.atomic import StrPath, refuse_existing, replacing
from eigenlex.report.render import render_page
from eigenlex.runtime.threads import stage

if TYPE_CHECKING:
    from eigenlex.analysis.comparison.compare import Comparison
    from eigenlex.analysis.comparison.findings import Findings
    from eigenlex.analysis.comparison.side_by_side import Placements

MAX_LISTS = 20_000
"""Words times groups, for which the page holds neighbours."""
MAX_QUOTED, MAX_UNTESTED, _LEAST_USES = 300, 50_000, 5


def check_page(path: Path | None, sources: Iterable[StrPath], *, overwrite: bool) -> None:
    """Refuse a page that could not be written, or a text that could not be read for passages."""
    if path is not None:
        refuse_existing(path, overwrite=overwrite)
        if path.is_dir():
            raise EigenlexError(f"{path} is a folder. Give the page a name such as page.html.")
    for source in map(Path, sources):
        if str(source) == "-" or (source.exists() and not (source.is_dir() or source.is_file())):
            raise EigenlexError(
                f"--passages takes a second reading, and {os.fspath(source)} cannot be read again."
                " Save the text to a file, and pass that."
            )


def write_comparison(
    comparison: "Findings",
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
    check_page(Path(path), (), overwrite=overwrite)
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


def _data(found: "Findings", passages: bool) -> dict[str, Any]:
    from eigenlex.analysis.comparison.compare import Comparison
    from eigenlex.analysis.comparison.quotes import find_quotes
    from eigenlex.analysis.comparison.side_by_side import Placements
    from eigenlex.analysis.comparison.uses import DOCUMENTS, USES

    assert isinstance(found, Comparison | Placements)
    own = _changes(found) if isinstance(found, Comparison) else _positions(found)
    study, rows = found._study, own.pop("rows")
    ids, tallies = [study.vocabulary.ids[word] for word, *_ in rows], study.uses.tallies
    differing = sum(row[-1] <= DISCOVERY for row in rows)
    quoted = ids if len(ids) <= MAX_QUOTED else ids[: min(differing, MAX_QUOTED)]
    quotes = find_quotes(study, quoted) if passages else []
    least = max(study.origin.reading.min_count, _LEAST_USES)
    untested = np.setdiff1d(np.flatnonzero(study.uses.counts >= least), ids)[:MAX_UNTESTED]
    return own | {
        "groups": [group.name for group in found.groups],
        "times": [group.middle for group in found.groups],
        "needs": study.needs,
        "least": int(study.uses.counts[untested[-1]]) + 1
        if len(untested) == MAX_UNTESTED
        else least,
        "named": found._named,
        "differing": differing,
        "words": [
            [word, *(_rounded(numbers) or ()), *tallies[i, :, [USES, DOCUMENTS]].tolist()]
            for i, (word, *numbers) in zip(ids, rows, strict=True)
        ],
        "untested": [[study.vocabulary.words[i], *tallies[i, :, USES].tolist()] for i in untested],
        "quotes": [[[q.group, q.before, q.word, q.after, q.source] for q in own] for own in quotes],
        "csv": _csv(found),
    }


def _changes(found: "Comparison") -> dict[str, Any]:
    """List the discoveries, then the other words by their uses; describe as many as fit."""
    rest = (word for word in found.words if word.q > DISCOVERY)
    words = [*found.discoveries, *sorted(rest, key=lambda word: -sum(word.uses.values()))]
    usages = found._usages([word.word for word in words[: MAX_LISTS // len(found.groups)]])
    return {
        "rows": [(w.word, w.change, w.low, w.high, w.p, w.q) for w in words],
        "series": [[_rounded((g.change, g.low, g.high)) for g in each.groups] for each in usages],
        "lists": [[(g.neighbors, g.contexts) for g in each.groups] for each in usages],
        "overview": [],
    }


def _positions(found: "Placements") -> dict[str, Any]:
    """List the words by their p-values, with the difference in their relative positions."""
    words, series = found.words[:: len(found.groups)], found._series()
    order = sorted(range(len(words)), key=lambda k: words[k].p)
    return {
        "rows": [
            (words[k].word, *found._differences[k, :3], words[k].p, words[k].q) for k in order
        ],
        "series": [list(map(_rounded, series[k].points)) for k in order],
        "lists": [],
        "overview": [(title, list(map(_rounded, points))) for title, points in found._overview()],
        "poles": found.poles,
        "contrast": found._contrast,
    }


def _rounded(numbers: Sequence[Any]) -> list[float] | None:
    return None if numbers[0] is None else [float(f"{number:.3g}") for number in numbers]


def _csv(found: "Findings") -> str:
    """Return the rows of `--csv`, with fewer digits. A spreadsheet runs no word as a formula."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.5g}"
        return guarded(value) if isinstance(value, str) and value else value

    rows, text = list(found._csv()[1]), io.StringIO()
    lines = [rows[0], *(row.values() for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return text.getvalue()

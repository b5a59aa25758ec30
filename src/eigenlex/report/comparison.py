"""The page of a comparison: the words that differ, a search box, and the methods."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlex.analysis.comparison.results import DISCOVERY, Usage, WordChange
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import StrPath, refuse_existing, replacing
from eigenlex.report.render import render_page
from eigenlex.runtime.progress import stage

if TYPE_CHECKING:
    from eigenlex.analysis.comparison.compare import Comparison

MAX_LISTS = 20_000
"""Words times groups, for which the page holds neighbours."""
MAX_QUOTED = 300


def check_page(path: Path, sources: Iterable[StrPath], *, overwrite: bool) -> None:
    """Refuse a page that could not be written, or whose passages could not be read again."""
    refuse_existing(path, overwrite=overwrite)
    if path.is_dir():
        raise EigenlexError(f"{path} is a folder. Give the page a file's name, such as page.html.")
    for source in map(Path, sources):
        if str(source) == "-" or (source.exists() and not (source.is_dir() or source.is_file())):
            raise EigenlexError(
                f"--passages takes a second reading, and {os.fspath(source)} cannot be read again."
                " Save the text to a file, and pass that."
            )


def write_comparison(
    comparison: "Comparison",
    path: StrPath,
    *,
    passages: bool = False,
    title: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write one self-contained page about a comparison.

    Args:
        comparison: The result of `compare`.
        path: The HTML file to write.
        passages: Quote the text for the words that differ. Otherwise the page holds none of it.
        title: The page's heading.
        overwrite: Replace the file if it exists.
    """
    check_page(Path(path), (), overwrite=overwrite)
    with stage("page"):
        data = {"comparison": _data(comparison, passages)}
    title = title or f"Word use by {comparison.by}"
    page = render_page(
        "comparison", "charts comparison", title=title, comparison=comparison, data=data
    )
    with replacing(path) as file:
        file.write(page.encode())


def _data(comparison: "Comparison", passages: bool) -> dict[str, Any]:
    """List the discoveries, then the other words by their uses; describe as many as fit."""
    from eigenlex.analysis.comparison.quotes import find_quotes

    found = comparison.discoveries
    rest = (word for word in comparison.words if word.q > DISCOVERY)
    words = [*found, *sorted(rest, key=lambda word: -sum(word.uses.values()))]
    usages = comparison._usages(words[: MAX_LISTS // len(comparison.groups)])
    quoted = words if len(words) <= MAX_QUOTED else found[:MAX_QUOTED]
    return {
        "groups": [group.name for group in comparison.groups],
        "periods": comparison._study.design.periods,
        "unit": "clusters" if comparison.cluster else "documents",
        "discoveries": len(found),
        "words": list(map(_word, words)),
        "usages": list(map(_usage, usages)),
        "quotes": find_quotes(comparison._study, [w.word for w in quoted]) if passages else [],
    }


def _word(word: WordChange) -> list[Any]:
    sizes = [round(value, 2) for value in (word.change, word.low, word.high)]
    tests = [float(f"{value:.2g}") for value in (word.p, word.q)]
    return [word.word, *sizes, *tests, list(word.uses.values()), list(word.documents.values())]


def _usage(usage: Usage) -> list[Any]:
    return [
        None
        if part.change is None
        else [
            part.neighbors,
            part.contexts,
            *(round(v or 0, 2) for v in (part.change, part.low, part.high)),
        ]
        for part in usage.groups
    ]

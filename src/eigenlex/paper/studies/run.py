"""Run the studies, and write their tables, figures and findings."""

import importlib
import json
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from eigenlex._version import __version__
from eigenlex.analysis.scoring.questions import load_analogies
from eigenlex.errors import EigenlexError, require_choice, require_whole
from eigenlex.formats.huggingface import hub_name
from eigenlex.formats.storage.atomic import StrPath, replacing
from eigenlex.paper.studies.study import Inputs, StudiedText, Study
from eigenlex.report.style import save_figure, save_table
from eigenlex.runtime.extras import require
from eigenlex.text.reading.sources import find_paths
from eigenlex.text.tokenizing.sentences import require_rereadable

STUDIES = ("recovery", "meaning", "additivity", "removal", "trained", "richer")
"""Study `name` is the function `study` of the module `name.py` beside this one."""


def run_beyond(
    output: Path,
    *,
    corpus: Sequence[StrPath] | None = None,
    questions: Path | None = None,
    seed: int = 0,
    only: str | None = None,
    vectors: Sequence[Path] = (),
    norms: Path | None = None,
) -> dict[str, Any]:
    """Run every study, or `only` one, into a folder; return the findings as plain data.

    The files of each study are written as soon as it ends, so that a later failure loses none.
    """
    if only is not None:
        require_choice("--only", only, STUDIES)
    require_whole("--seed", seed, 0)
    require("matplotlib", "report", "Drawing figures")
    sources = find_paths(corpus or [])
    _check_paths(sources, vectors, norms)
    analogies = load_analogies(questions)
    text = StudiedText(sources, analogies) if sources else None
    inputs = Inputs(seed=seed, text=text, vectors=vectors, norms=norms)
    result: dict[str, Any] = {"eigenlex": __version__, "seed": seed, "studies": []}
    for name in STUDIES if only is None else (only,):
        study: Study = importlib.import_module(f"{__package__}.{name}").study(inputs)
        result["studies"].append(_save(name, study, output))
        _write(output / "findings.json", json.dumps(result, indent=2, allow_nan=False))
        _write(output / "findings.md", "\n\n".join(_page(result["studies"])))
    return result


def summary(result: Mapping[str, Any]) -> str:
    """Return the findings as text for a terminal."""
    lines = []
    for study in result["studies"]:
        lines += ["", f"{study['id']}: {study['question']}"]
        for finding in study["findings"]:
            text = f"{finding['topic']}. {_sentences(finding)}"
            lines += textwrap.wrap(text, 100, initial_indent="  - ", subsequent_indent="    ")
    return "\n".join(lines[1:])


def _check_paths(corpus: Sequence[Path], vectors: Sequence[Path], norms: Path | None) -> None:
    """Refuse a mistyped path now, not minutes later."""
    require_rereadable(corpus)
    for path in vectors:
        if not os.path.lexists(path):
            hub_name(path)
    if norms is not None and not norms.exists():
        raise EigenlexError(f"{norms} does not exist. Check the path.")


def _save(name: str, study: Study, output: Path) -> dict[str, Any]:
    tables = {f"{name}-{key}.csv": rows for key, rows in study.tables.items()}
    figures = {f"{name}-{key}.png": figure for key, figure in study.figures.items()}
    for file, rows in tables.items():
        save_table(rows, output / file)
    for file, figure in figures.items():
        save_figure(figure, output / file)
    return {
        "id": name,
        "question": study.question,
        "method": study.method,
        "findings": [asdict(finding) for finding in study.findings],
        "files": [*figures, *tables],
    }


def _sentences(finding: Mapping[str, Any]) -> str:
    if finding["measured"] is None:
        return f"Not run: {finding['needs']}."
    control = f" Control: {finding['control']}" if finding["control"] else ""
    return f"{finding['measured']}{control}"


def _page(studies: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    yield "# Beyond the paper"
    for study in studies:
        yield f"## {study['question']}"
        yield study["method"]
        yield "\n".join(
            f"- **{_escaped(finding['topic'])}.** {_escaped(_sentences(finding))}"
            for finding in study["findings"]
        )
        for file in study["files"]:
            yield f"{'!' * file.endswith('.png')}[{file}]({file})"


def _escaped(text: str) -> str:
    """Keep the names of a user's files, words and families from being read as Markdown."""
    return "".join(f"\\{c}" if c in "\\*_[]<>$&" else c for c in " ".join(text.split()))


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(f"{text}\n".encode(errors="replace"))

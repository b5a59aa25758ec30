"""Run the paper's figures and claims, or the studies beyond it, and write their files and pages."""

import importlib
import json
import os
import textwrap
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from eigenlex._version import __version__
from eigenlex.analysis.scoring.questions import Questions, load_analogies
from eigenlex.engine import stages
from eigenlex.errors import EigenlexError, flag, require_choice, require_whole, warn
from eigenlex.formats.huggingface import hub_name
from eigenlex.formats.storage.atomic import StrPath, check_folder, replacing
from eigenlex.model.results import Block, Tabular
from eigenlex.model.settings import ReadKeywords, takes
from eigenlex.paper.claims import CLAIMS
from eigenlex.paper.figures import FIGURES
from eigenlex.paper.harness import Finding, Setup, StudiedText, Verdict
from eigenlex.paper.real_text import RealText
from eigenlex.report.panels import Plate
from eigenlex.report.render import render_page
from eigenlex.report.style import save_figure, save_table
from eigenlex.runtime.extras import require
from eigenlex.runtime.threads import stage
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources, find_paths
from eigenlex.text.tokenizing.sentences import require_rereadable

PAGE = "index.html"
_SUFFIXES = (".png", ".pdf", ".csv")
STUDIES = ("recovery", "meaning", "additivity", "removal", "trained", "richer")
"""Each is the function `study` of a module in `studies`, whose docstring gives the question and
then the method, with the module's constants in braces."""


@dataclass(frozen=True)
class Reproduction(Tabular):
    """The result of `reproduce`.

    Attributes:
        verdicts: The verdict on each claim, by its name from `C1` to `C8`.
        not_run: The paper's panels that were left out for want of a corpus or of questions.
    """

    verdicts: Mapping[str, Verdict]
    files: Sequence[Path]
    not_run: Sequence[str]

    def _rows(self) -> Iterator[dict[str, Any]]:
        for name, verdict in self.verdicts.items():
            claim, measured = CLAIMS[name].statement, " ".join(verdict.findings)
            yield {"id": name, "claim": claim, "holds": verdict.holds, "measured": measured}

    def _json(self) -> dict[str, Any]:
        claims = [
            {**row, "checks": [check.as_dict() for check in v.checks], "remarks": v.remarks}
            for row, v in zip(self._rows(), self.verdicts.values(), strict=True)
        ]
        return {"claims": claims, "files": list(map(str, self.files)), "not_run": self.not_run}

    def _text(self, only: str | None = None) -> Iterator[Block]:
        for name, verdict in self.verdicts.items():
            if only in (None, name):
                yield f"{name}  {verdict.word:<9}  {CLAIMS[name].statement}"
            if only == name or verdict.holds is False:
                yield from (f"{'':15}{line}" for line in (*verdict.findings, *verdict.remarks))
        if self.not_run:
            yield f"Not run, for want of --corpus and --questions: {'; '.join(self.not_run)}."
        if only is None:
            yield f"Wrote {self.files[-1]}, and each figure beside it as PNG, PDF and CSV."
        elif self.files:
            yield f"Wrote {', '.join(map(str, self.files))}."


@takes(ReadKeywords)
def reproduce(
    output: StrPath,
    *,
    corpus: Sources | Corpus | None = None,
    questions: Questions = None,
    only: str | None = None,
    seed: int = 0,
    attributes: int = 8,
    draws: int | None = None,
    epsilon: float = 0.01,
    noise: Sequence[float] = (0.25, 0.5, 1.0, 2.0),
    dim: int = 2000,
    overwrite: bool = False,
    **settings: Unpack[ReadKeywords],
) -> Reproduction:
    """Write each figure as PNG, PDF and CSV, and a page that shows them with the verdicts.

    Args:
        output: The folder to write to.
        corpus: Text for the panels that the paper draws from Wikipedia.
        questions: Its analogies; by default, the built-in English ones.
        only: Run one figure or claim, such as `figure-6`, `table-1` or `C4`, and write no page.
        seed: Settles every random choice.
        attributes: The d of most panels, from 6 to 9.
        draws: How many random models each mean is over; by default, as in the paper.
        epsilon: The ε of log(M + ε).
        noise: The scales σ of the noise.
        dim: The largest K for the corpus.
        overwrite: Replace files that exist.
        **settings: Those of `read`, over the preset `paper`.
    """
    folder = Path(output)
    if only is not None:
        require_choice("--only", only, [*FIGURES, *CLAIMS])
    figures = [name for name in FIGURES if only in (None, name)]
    files = [name + suffix for name in figures for suffix in _SUFFIXES] + ([] if only else [PAGE])
    check_folder(folder, files, overwrite=overwrite)
    if figures:
        require("matplotlib", "report", "Drawing figures")
    setup = Setup(seed=seed, attributes=attributes, draws=draws, epsilon=epsilon, noise=(*noise,))
    with stages.configured("paper", settings, "reading") as recipe:
        require_whole("--dim", dim, 2)
        if corpus is not None:
            analogies = load_analogies(questions)
            corpus = corpus if isinstance(corpus, Corpus) else stages.to_corpus(corpus, recipe)
            setup = replace(setup, text=RealText(corpus, analogies, epsilon, dim, seed))
            if not setup.asked:
                warn("The corpus can answer none of the questions, so only its spectrum is drawn.")
        elif questions is not None or recipe.given:
            first = flag(next(iter(recipe.given), "questions"))
            raise EigenlexError(f"{first} is for real text. Pass --corpus too.")
        plates = {}
        for name in figures:
            with stage(name):
                plates[name] = FIGURES[name](setup)
                figure = plates[name].figure()
                save_figure(figure, folder / f"{name}.png", plates[name].rows)
                figure.set_layout_engine("none")  # The first saving has laid it out.
                save_figure(figure, folder / f"{name}.pdf")
        verdicts = dict.fromkeys(CLAIMS, Verdict(not_run=f"only {only} was asked for"))
        for name in (name for name in CLAIMS if only in (None, name)):
            with stage("claims"):
                verdicts[name] = CLAIMS[name].judge(setup)
    if only is None:
        _write(folder / PAGE, claims_page(setup, verdicts, plates, folder))
    not_run = [plate.not_run for plate in plates.values() if plate.not_run]
    return Reproduction(verdicts, [folder / name for name in files], not_run)


def claims_page(
    setup: Setup, verdicts: Mapping[str, Verdict], plates: Mapping[str, Plate], folder: Path
) -> str:
    """Return the page: the verdicts, then the figures, whose images are in the folder."""
    measured = [name for name, verdict in verdicts.items() if verdict.checks or verdict.remarks]
    return render_page(
        "claims",
        title="The paper, reproduced",
        setup=setup,
        claims=CLAIMS,
        verdicts=verdicts,
        plates=plates,
        captions={name: str(FIGURES[name].__doc__).split(".\n", 1) for name in plates},
        images={name: b64encode((folder / f"{name}.png").read_bytes()).decode() for name in plates},
        measured=measured,
        bears_on={name: [c for c in measured if name in CLAIMS[c].figures] for name in plates},
    )


def run_beyond(
    output: Path,
    *,
    corpus: Sequence[StrPath] | None = None,
    questions: Path | None = None,
    seed: int = 0,
    only: str | None = None,
    vectors: Sequence[Path] = (),
    norms: Path | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Run every study, or `only` one, into a folder; return the findings as plain data.

    The files of each study are written as soon as it ends, so that a later failure loses none.
    """
    if only is not None:
        require_choice("--only", only, STUDIES)
    names = STUDIES if only is None else (only,)
    patterns = ["findings.*", *(f"{name}-*" for name in names)]
    existing = [path.name for pattern in patterns for path in output.glob(pattern)]
    check_folder(output, existing, overwrite=overwrite)
    require("matplotlib", "report", "Drawing figures")
    sources = find_paths(corpus or [])
    require_rereadable(sources)  # A mistyped path is refused now, not minutes later.
    for path in vectors:
        if not os.path.lexists(path):
            hub_name(path)
    if norms is not None and not norms.exists():
        raise EigenlexError(f"{norms} does not exist. Check the path.")
    analogies = load_analogies(questions)
    text = StudiedText(sources, analogies) if sources else None
    setup = Setup(seed=seed, studied=text, vectors=vectors, norms=norms)
    result: dict[str, Any] = {"eigenlex": __version__, "seed": seed, "studies": []}
    for name in names:
        result["studies"].append(_run_study(name, setup, output))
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


def _run_study(name: str, setup: Setup, output: Path) -> dict[str, Any]:
    module = importlib.import_module(f"eigenlex.paper.studies.{name}")
    question, _, method = str(module.__doc__).format_map(vars(module)).partition("\n")
    findings, files = [], []
    for part in list(module.study(setup)):
        if isinstance(part, Finding):
            findings.append(asdict(part))
        elif isinstance(part[1], Plate):
            files.append(f"{name}-{part[0]}.png")
            save_figure(part[1].figure(), output / files[-1])
        else:
            files.append(f"{name}-{part[0]}.csv")
            save_table(part[1], output / files[-1])
    files.sort(key=lambda file: file.endswith(".csv"))
    about = {"id": name, "question": question, "method": " ".join(method.split())}
    return {**about, "findings": findings, "files": files}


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
        items = (map(_escaped, (one["topic"], _sentences(one))) for one in study["findings"])
        yield "\n".join(f"- **{topic}.** {sentences}" for topic, sentences in items)
        yield from (f"{'!' * file.endswith('.png')}[{file}]({file})" for file in study["files"])


def _escaped(text: str) -> str:
    """Keep the names of a user's files, words and families from being read as Markdown."""
    return "".join(f"\\{c}" if c in "\\*_[]<>$&" else c for c in " ".join(text.split()))


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(f"{text}\n".encode(errors="replace"))

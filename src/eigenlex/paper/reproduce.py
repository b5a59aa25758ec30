"""Draw the paper's figures and judge its claims."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from eigenlex.analysis.scoring.questions import Questions, load_analogies
from eigenlex.engine import stages
from eigenlex.errors import EigenlexError, flag, require_choice, require_whole, warn
from eigenlex.formats.storage.atomic import StrPath, check_folder, replacing
from eigenlex.model.keywords import ReadKeywords, takes
from eigenlex.model.results import Tabular
from eigenlex.model.settings import Recipe
from eigenlex.paper.claims.verdict import Verdict
from eigenlex.paper.contents import CLAIMS, FIGURES
from eigenlex.paper.experiments.real_text import RealText
from eigenlex.paper.experiments.setup import Setup
from eigenlex.paper.page import Shown, claims_page
from eigenlex.report.style import save_figure
from eigenlex.runtime.extras import require
from eigenlex.runtime.progress import stage
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources


@dataclass(frozen=True)
class Reproduction(Tabular):
    """The result of `reproduce`.

    Attributes:
        verdicts: The verdict on each claim, by its name from `C1` to `C8`.
        files: Everything that was written.
        not_run: The paper's panels that were left out for want of a corpus or of questions.
    """

    verdicts: Mapping[str, Verdict]
    files: Sequence[Path]
    not_run: Sequence[str]

    def as_dict(self) -> dict[str, Any]:
        """Return plain data."""
        claims = [
            {**row, "checks": [check.as_dict() for check in v.checks], "remarks": list(v.remarks)}
            for row, v in zip(self._rows(), self.verdicts.values(), strict=True)
        ]
        return {
            "claims": claims,
            "files": list(map(str, self.files)),
            "not_run": list(self.not_run),
        }

    def _rows(self) -> Iterable[Any]:
        return [
            {
                "id": name,
                "claim": CLAIMS[name].statement,
                "holds": v.holds,
                "measured": " ".join(v.findings),
            }
            for name, v in self.verdicts.items()
        ]


PAGE = "index.html"
_SUFFIXES = (".png", ".pdf", ".csv")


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
        setup = replace(setup, text=_read(setup, corpus, questions, dim, recipe))
        shown = [_draw(setup, name, folder) for name in figures]
        verdicts = {name: _judge(setup, name, only) for name in CLAIMS}
    if only is None:
        with replacing(folder / PAGE) as file:
            file.write(claims_page(setup, verdicts, shown).encode())
    not_run = [one.not_run for one in shown if one.not_run]
    return Reproduction(verdicts, [folder / name for name in files], not_run)


def _read(
    setup: Setup,
    corpus: Sources | Corpus | None,
    questions: Questions,
    dim: int,
    recipe: Recipe,
) -> RealText | None:
    require_whole("--dim", dim, 2)
    if corpus is None:
        if questions is not None or recipe.given:
            first = flag(next(iter(recipe.given), "questions"))
            raise EigenlexError(f"{first} is for real text. Pass --corpus too.")
        return None
    analogies = load_analogies(questions)
    if not isinstance(corpus, Corpus):
        corpus = stages.to_corpus(corpus, recipe)
    text = RealText(corpus, analogies, setup.epsilon, dim, setup.seed)
    if not text.families:
        warn("The corpus can answer none of the questions, so only its spectrum is drawn.")
    return text


def _draw(setup: Setup, name: str, folder: Path) -> Shown:
    with stage(name):
        plate, image = FIGURES[name](setup), folder / f"{name}.png"
        figure = plate.figure()
        save_figure(figure, image, plate.rows)
        figure.set_layout_engine("none")  # The first saving has laid it out.
        save_figure(figure, image.with_suffix(".pdf"))
    return Shown(image, plate.title, plate.caption, plate.not_run, figure.get_figwidth())


def _judge(setup: Setup, name: str, only: str | None) -> Verdict:
    if only not in (None, name):
        return Verdict(not_run=f"only {only} was asked for")
    with stage("claims"):
        return CLAIMS[name].judge(setup)

"""`eigenlex spectrum`, `simulate`, `reproduce` and `demo`: the theory, on its own models."""

import math
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
from cyclopts import Parameter

from eigenlex.cli import flags
from eigenlex.cli.render import Form, Reply, extended, verb, working
from eigenlex.errors import EigenlexError, flag, require_whole
from eigenlex.formats.storage.atomic import check_folder, replacing
from eigenlex.formats.storage.folders import check_output
from eigenlex.model.results import Block, TextTable
from eigenlex.paper.theory import attributes as models
from eigenlex.paper.theory.base import opaque_words
from eigenlex.paper.theory.grid import ATTRIBUTES, CORPUS, QUESTIONS, GridModel, write_sample
from eigenlex.runtime.threads import stage

_ALL_UP_TO, _TOP = 4096, 1000
Numbers = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
_FOLDER, _MODEL, _PAGE = "eigenlex-demo", "model", "index.html"
_SIGNS, _PLAIN_SIGNS = "─╱●◉→█·", "-/o@>#|"
_STYLES = {r"(?m)^\S.*": "bold", ".*·.*": "dim", "[─╱→█]+": "cyan"}


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    """Which model. Each list is numbers with commas between them.

    Attributes:
        strengths: One for each attribute, such as `0.2,0.5,0.7`.
        incidences: How often each attribute is +1: above 0 and at most 0.5 (the default).
        neutralities: Makes attributes ternary: the strength of each one's neutral value.
        couplings: Makes attributes correlated: S12,S13,...,S23,..., one for each pair.
        normalized: With couplings, scale M so that its rows average to exactly 1.
    """

    strengths: Annotated[str, Parameter(allow_leading_hyphen=True)]
    incidences: Numbers = None
    neutralities: Numbers = None
    couplings: Numbers = None
    normalized: bool = False

    def build(self, words: Sequence[str] | None = None) -> GridModel:
        """Return the model, with the given spellings."""
        strengths = parse_numbers("strengths", self.strengths)
        kinds = ("incidences", "neutralities", "couplings")
        lists = {k: parse_numbers(k, text) for k in kinds if (text := getattr(self, k)) is not None}
        if len(lists) > 1:
            raise EigenlexError(f"--{' and --'.join(lists)} are of different models. Pass one.")
        if self.normalized and "couplings" not in lists:
            raise EigenlexError("--normalized needs --couplings; the other models always are.")
        if "neutralities" in lists:
            return models.TernaryModel(strengths, lists["neutralities"], words=words)
        if (upper := lists.get("couplings")) is None:
            return models.AttributeModel(strengths, lists.get("incidences"), words=words)
        if len(upper) != (pairs := math.comb(len(strengths), 2)):
            raise EigenlexError(
                f"{len(strengths)} strengths need {pairs} couplings, one for each pair;"
                f" got {len(upper)}."
            )
        table, (rows, columns) = np.diag(strengths), np.triu_indices(len(strengths), 1)
        table[rows, columns] = table[columns, rows] = upper
        return models.CorrelatedModel(table, normalized=self.normalized, words=words)


def parse_numbers(flag: str, text: str) -> list[float]:
    """Return the numbers of a flag."""
    try:
        return [float(cell) for cell in text.split(",")]
    except ValueError:
        raise EigenlexError(
            f"--{flag} needs numbers with commas between them, such as 0.2,0.5; got {text!r:.80}."
        ) from None


@verb(csv=True)
def spectrum(
    *, model: ModelFlags, target: Literal["ratio", "pmi"] = "pmi", top: int | None = None
) -> Reply:
    """List the exact eigenvalues of an attribute model.

    Args:
        target: The matrix: M, or log M (the default).
        top: How many to list (default: all of up to 4,096 words, or else 1,000).
    """
    built = model.build()
    modes = built.modes(target, top=_TOP if top is None and built.size > _ALL_UP_TO else top)
    carried = [{"band": m.band, "attributes": [k + 1 for k in m.attributes]} for m in modes]
    rows = [{"rank": k + 1, "eigenvalue": m.eigenvalue, **carried[k]} for k, m in enumerate(modes)]
    attributes = _attributes(built, target)
    name = "M" if target == "ratio" else "log M"
    heading = f"Eigenvalues of {name}: the top {len(modes):,} of {built.size:,}."
    text: list[Block] = [heading, _mode_table(rows)]
    if attributes:
        columns = {key: f"{{{key}:,.6g}}" for key in attributes[0]} | {"dimension": "{dimension:,}"}
        text += ["", TextTable(attributes, columns)]
        text.append("An analogy is available from the larger dimension of its two attributes.")
    facts = {"eigenvalues": [mode.eigenvalue for mode in modes], "modes": carried, "target": target}
    return Reply(facts | {"words": built.size, "attributes": attributes}, text, ((), rows))


def _attributes(model: GridModel, target: str) -> list[dict[str, Any]]:
    """Return each attribute's parameters, and the dimension from which its mode is kept."""
    if not isinstance(model, models.ProductModel):
        return []
    columns: dict[str, Any] = {"attribute": range(1, model.attributes + 1)}
    if isinstance(model, models.AttributeModel):
        columns |= {"strength": model.strengths, "incidence": model.incidences}
        if target == "pmi":
            columns |= model.coefficients()._asdict()
    ranks = model.thresholds(target).diagonal()
    columns["dimension"] = [int(rank) if math.isfinite(rank) else None for rank in ranks]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _mode_table(rows: list[dict[str, Any]]) -> TextTable:
    """Return a line for each mode, and one for the whole run of zeros."""
    zeros = [row["rank"] for row in rows if row["eigenvalue"] == 0 and row["band"] is None]
    repeats, lines = set(zeros[1:]), []
    for row in (row for row in rows if row["rank"] not in repeats):
        rank = f"{zeros[0]}-{zeros[-1]}" if repeats and row["rank"] == zeros[0] else row["rank"]
        lines.append(row | {"rank": rank, "carried": ",".join(map(str, row["attributes"])) or "-"})
    numbers = {"rank": "{rank}", "eigenvalue": "{eigenvalue:.9g}", "band": "{band}"}
    return TextTable(lines, numbers | {"attributes": "{carried:>}"})


@verb()
def simulate(
    *,
    model: ModelFlags,
    output: flags.Output,
    pairs: int = 1_000_000,
    seed: int = 0,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Sample text, with its questions and true attributes, from an attribute model.

    Args:
        pairs: How many lines of two words to write (default 1,000,000).
        seed: Settles both the text and the made-up spellings (default 0).
    """
    require_whole("--seed", seed, 0)
    built = model.build()
    with working():
        named = model.build(opaque_words(len(built.vocabulary), seed))
        analogies = write_sample(named, output, pairs=pairs, seed=seed, overwrite=overwrite)
    questions = sum(len(family.questions) for family in analogies)
    contents = {
        str(output / CORPUS): f"{pairs:,} pairs of {built.size:,} words",
        str(output / QUESTIONS): f"{questions:,} analogies",
        str(output / ATTRIBUTES): f"the {built.attributes} true attributes of each word",
    }
    return Reply(
        {"pairs": pairs, "words": built.size, "questions": questions, "files": list(contents)},
        [f"Wrote {path}: {content}." for path, content in contents.items()],
    )


class PaperFlags(TypedDict, total=False):
    """What can be changed from the paper.

    Attributes:
        attributes: The number of attributes d in most panels, from 6 to 9 (default 8).
        draws: How many random models each mean is over (default: as in the paper, up to 50).
        epsilon: The ε of log(M + ε) (default 0.01).
        noise: The scales σ of the noise (default 0.25,0.5,1,2).
        dim: The largest dimension K for the corpus (default 2,000).
    """

    attributes: int
    draws: int
    epsilon: float
    noise: str
    dim: int


@verb()
def reproduce(
    *,
    output: flags.Output,
    corpus: flags.Paths = None,
    questions: Path | None = None,
    only: str | None = None,
    seed: int = 0,
    paper: Annotated[PaperFlags | None, Parameter(name="*", group="The paper's parameters")] = None,
    text: flags.TextFlags = None,
    beyond: bool = False,
    vectors: list[Path] | None = None,
    norms: Path | None = None,
    threads: flags.Threads = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Draw the paper's figures and test its claims.

    Args:
        corpus: Text for the panels that the paper draws from Wikipedia.
        questions: Its analogies (default: the built-in English ones).
        only: Run one figure, claim or study, such as `figure-6`, `table-1` or `C4`.
        seed: Settles every random choice (default 0).
        beyond: Run the studies of the paper's open questions instead.
        vectors: With --beyond, another tool's vectors to study; may be repeated.
        norms: With --beyond, a folder of word features to score attributes against.
    """
    from eigenlex.paper import reproduce as run

    options, studied = flags.given(paper, text), flags.given({"vectors": vectors, "norms": norms})
    if beyond and options:
        reason = "is for the paper's figures. Leave it out, or leave out --beyond."
        raise EigenlexError(f"{flag(next(iter(options)))} {reason}")
    if studied and not beyond:
        reason = "is for the open questions. Pass --beyond too."
        raise EigenlexError(f"{flag(next(iter(studied)))} {reason}")
    if "noise" in options:
        options["noise"] = parse_numbers("noise", options["noise"])
    options |= {"corpus": corpus, "questions": questions, "only": only, "seed": seed}
    with working(threads=threads) as seconds:
        if beyond:
            findings = run.run_beyond(output, overwrite=overwrite, **options, **studied)
            return Reply(findings, [run.summary(findings)])
        found = run.reproduce(output, overwrite=overwrite, **options)
    return extended(found, [*found._text(only), f"{seconds['total']:.1f} s"], seconds=seconds)


@verb()
def demo(
    *, output: flags.OptionalOutput = None, overwrite: flags.Overwrite = False, form: Form
) -> Reply:
    """Run the whole pipeline on built-in input, offline.

    Args:
        output: The folder to write to (default `eigenlex-demo`, with a number if that exists).
    """
    from eigenlex.paper.demo import demo_page, run_demo, story

    names = (Path(_FOLDER if k == 1 else f"{_FOLDER}-{k}") for k in count(1))
    folder = output or next(name for name in names if overwrite or not os.path.lexists(name))
    check_folder(folder, [_PAGE], overwrite=overwrite)
    check_output(folder / _MODEL, overwrite=overwrite)
    model, questions = _quoted(folder / _MODEL), _quoted(folder / QUESTIONS)
    commands = {
        f"eigenlex analogy {model} boy princes girl": "Ask another analogy",
        f"eigenlex evaluate {model} {questions}": "Score them all",
        "eigenlex train YOUR-TEXT.txt -o my-model": "Train on your own text",
    }
    with working() as seconds:
        found = run_demo(folder, folder / _MODEL, overwrite=overwrite)
        with stage("page"), replacing(folder / _PAGE) as file:
            file.write(demo_page(found, commands).encode(errors="backslashreplace"))
    answers = [match.as_dict() for match in found.answers]
    paths = {"model": str(folder / _MODEL), "page": str(folder / _PAGE)}
    if form == "text":
        _show("\n".join([*story(found), "", "Next"]))
    hints = [f"\n   # {purpose}\n   {command}" for command, purpose in commands.items()]
    return Reply(
        {"answers": answers, **vars(found.score), **paths, "seconds": seconds},
        [f"   Open {folder / _PAGE} to see why it works, with sliders. Or type:", *hints],
    )


def _quoted(path: Path) -> str:
    text = f".{os.sep}{path}" if str(path).startswith("-") else str(path)
    return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)


def _show(story: str) -> None:
    """Print our own text, styled on a terminal, and in ASCII if need be."""
    from rich.console import Console
    from rich.text import Text

    text = Text(story)
    for pattern, style in _STYLES.items():
        text.highlight_regex(pattern, style)
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        text.plain = story.translate(str.maketrans(_SIGNS, _PLAIN_SIGNS))
    Console(soft_wrap=True).print(text)

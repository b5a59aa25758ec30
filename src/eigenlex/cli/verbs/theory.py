"""`eigenlex spectrum` and `simulate`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from cyclopts import Parameter

from eigenlex.arrays import Array
from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.render import Reply, verb
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.model.results import Block, TextTable
from eigenlex.paper.theory.attributes import AttributeModel, CorrelatedModel, TernaryModel
from eigenlex.paper.theory.base import opaque_words
from eigenlex.paper.theory.files import ATTRIBUTES, CORPUS, QUESTIONS, write_sample
from eigenlex.paper.theory.grid import GridModel
from eigenlex.paper.theory.product import ProductModel

_ALL_UP_TO, _TOP = 4096, 1000
Numbers = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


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
            return TernaryModel(strengths, lists["neutralities"], words=words)
        if "couplings" in lists:
            table = _symmetric(strengths, lists["couplings"])
            return CorrelatedModel(table, normalized=self.normalized, words=words)
        return AttributeModel(strengths, lists.get("incidences"), words=words)


def parse_numbers(flag: str, text: str) -> list[float]:
    """Return the numbers of a flag."""
    try:
        return [float(cell) for cell in text.split(",")]
    except ValueError:
        raise EigenlexError(
            f"--{flag} needs numbers with commas between them, such as 0.2,0.5; got {text!r:.80}."
        ) from None


def _symmetric(diagonal: list[float], upper: list[float]) -> Array:
    pairs = len(diagonal) * (len(diagonal) - 1) // 2
    if len(upper) != pairs:
        raise EigenlexError(
            f"{len(diagonal)} strengths need {pairs} couplings, one for each pair;"
            f" got {len(upper)}."
        )
    table, (rows, columns) = np.diag(diagonal), np.triu_indices(len(diagonal), 1)
    table[rows, columns] = table[columns, rows] = upper
    return table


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
    text: list[Block] = [f"Eigenvalues of {name}: the top {len(modes):,} of {built.size:,}."]
    text.append(_mode_table(rows))
    if attributes:
        columns = {key: f"{{{key}:,.6g}}" for key in attributes[0]} | {"dimension": "{dimension:,}"}
        text += ["", TextTable(attributes, columns)]
        text.append("An analogy is available from the larger dimension of its two attributes.")
    facts = {"eigenvalues": [mode.eigenvalue for mode in modes], "modes": carried, "target": target}
    return Reply(facts | {"words": built.size, "attributes": attributes}, text, ((), rows))


def _attributes(model: GridModel, target: str) -> list[dict[str, Any]]:
    """Return each attribute's parameters, and the dimension from which its mode is kept."""
    if not isinstance(model, ProductModel):
        return []
    columns: dict[str, Any] = {"attribute": range(1, model.attributes + 1)}
    if isinstance(model, AttributeModel):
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

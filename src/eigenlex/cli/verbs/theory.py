"""`eigenlex spectrum` and `simulate`."""

import math
from typing import Any, Literal

from eigenlex.cli.console import one_format, say, say_csv, say_json, say_table, working
from eigenlex.cli.flags import Csv, Json, Output, Overwrite
from eigenlex.cli.model_flags import ModelFlags
from eigenlex.errors import require_whole
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.exact import Mode
from eigenlex.paper.theory.files import ATTRIBUTES, CORPUS, QUESTIONS, write_sample
from eigenlex.paper.theory.grid import GridModel, made_up_words
from eigenlex.paper.theory.product import ProductModel

_ALL_UP_TO, _TOP = 4096, 1000


def spectrum(
    *,
    model: ModelFlags,
    target: Literal["ratio", "pmi"] = "pmi",
    top: int | None = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """List the exact eigenvalues of an attribute model.

    Args:
        target: The matrix: M, or log M (the default).
        top: How many to list (default: all of up to 4,096 words, or else 1,000).
    """
    one_format(json, csv)
    built = model.build()
    modes = built.modes(target, top=_TOP if top is None and built.size > _ALL_UP_TO else top)
    carried = [{"band": m.band, "attributes": [k + 1 for k in m.attributes]} for m in modes]
    if csv:
        ranked = enumerate(zip(modes, carried, strict=True), 1)
        say_csv({"rank": k, "eigenvalue": mode.eigenvalue, **more} for k, (mode, more) in ranked)
        return
    attributes = _attributes(built, target)
    if json:
        values = [mode.eigenvalue for mode in modes]
        facts = {"target": target, "words": built.size, "attributes": attributes}
        say_json({"eigenvalues": values, "modes": carried, **facts})
        return
    name = "M" if target == "ratio" else "log M"
    say(f"Eigenvalues of {name}: the top {len(modes):,} of {built.size:,}.")
    say_table([("rank", "eigenvalue", "band", "attributes"), *_lines(modes)])
    if attributes:
        say()
        say_table([list(attributes[0]), *(list(map(_cell, row.values())) for row in attributes)])
        say("An analogy is available from the larger dimension of its two attributes.")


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


def _lines(modes: list[Mode]) -> list[tuple[str, ...]]:
    """Return a line for each mode, and one for the whole run of zeros."""
    zeros = [rank for rank, mode in enumerate(modes, 1) if mode == Mode(0, None)]
    lines: list[tuple[str, ...]] = []
    for rank, mode in enumerate(modes, 1):
        if len(zeros) < 2 or mode != Mode(0, None):
            carried = ",".join(str(k + 1) for k in mode.attributes) or "-"
            lines.append((str(rank), f"{mode.eigenvalue:.9g}", _cell(mode.band), carried))
        elif rank == zeros[0]:
            lines.append((f"{rank}-{zeros[-1]}", "0", "-", "-"))
    return lines


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.6g}"


def simulate(
    *,
    model: ModelFlags,
    output: Output,
    pairs: int = 1_000_000,
    seed: int = 0,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Sample text, with its questions and true attributes, from an attribute model.

    Args:
        pairs: How many lines of two words to write (default 1,000,000).
        seed: Settles both the text and the made-up spellings (default 0).
    """
    require_whole("--seed", seed, 0)
    built = model.build()
    with working():
        named = model.build(made_up_words(built, seed))
        analogies = write_sample(named, output, pairs=pairs, seed=seed, overwrite=overwrite)
    questions = sum(len(family.questions) for family in analogies)
    if json:
        files = [str(output / name) for name in (CORPUS, QUESTIONS, ATTRIBUTES)]
        say_json({"pairs": pairs, "words": built.size, "questions": questions, "files": files})
        return
    say(f"Wrote {output / CORPUS}: {pairs:,} pairs of {built.size:,} words.")
    say(f"Wrote {output / QUESTIONS}: {questions:,} analogies.")
    say(f"Wrote {output / ATTRIBUTES}: the {built.attributes} true attributes of each word.")

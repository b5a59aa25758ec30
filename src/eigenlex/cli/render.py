"""The one renderer: a verb returns a result, and it is printed as text, CSV or JSON.

A verb is a function under `@verb`, which adds the flags `--json` and `--csv`. It calls the library
and returns the result, a `Tabular` (see `model/results.py`). If it has lines or keys to add, such
as the name of a file that it wrote, it returns `extended(result, ...)`. If it has no result but
the file, it returns a `Reply` of its own.
"""

import csv
import inspect
import io
import json
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import wraps
from itertools import chain
from typing import Annotated, Any, Literal, TextIO, cast

from cyclopts import Parameter

from eigenlex.cli.outputs import inputs_of, result_form
from eigenlex.errors import EigenlexError
from eigenlex.formats.files.cells import guarded
from eigenlex.formats.storage.atomic import protecting, refuse_existing, replacing
from eigenlex.model.results import Block, Tabular, TextTable, cells

Form = Literal["text", "csv", "json"]
_FORM_FLAGS = {
    "json": Annotated[bool, Parameter(help="Print the result as JSON.")],
    "csv": Annotated[bool, Parameter(help="Print the result as CSV, with words kept as text.")],
}


@dataclass(frozen=True)
class Reply:
    """What a verb prints in each form; `csv` is as `Tabular._csv` returns it."""

    json: object
    text: Iterable[Block]
    csv: tuple[Sequence[str], Iterable[Any]] = ((), ())


def extended(
    result: Tabular,
    text: Iterable[Block] | None = None,
    *,
    before: Iterable[Block] = (),
    after: Iterable[Block] = (),
    **keys: object,
) -> Reply:
    """Return a result with another `text`, with lines around that, or with more JSON keys."""
    blocks = chain(before, result._text() if text is None else text, after)
    return Reply(result._json() | keys, blocks, result._csv())


Verb = Callable[..., Tabular | Reply]


def verb(*, csv: bool = False) -> Callable[[Verb], Callable[..., None]]:
    """Make a function a verb with `--json`, and with `--csv` if its result has rows.

    A function whose work depends on the form takes the keyword `form`, which is no flag. If its
    `output` is optional, a name that ends in .csv or .json gets the result in that form.
    """
    flags = {name: hint for name, hint in _FORM_FLAGS.items() if csv or name == "json"}

    def decorate(function: Verb) -> Callable[..., None]:
        own = inspect.signature(function).parameters

        @wraps(function)
        def command(*given: Any, json: bool = False, csv: bool = False, **named: Any) -> None:
            if json and csv:
                raise EigenlexError("Pass --json or --csv, not both.")
            form: Form = "json" if json else "csv" if csv else "text"
            output, saved, overwrite = named.get("output"), None, named.get("overwrite", False)
            with protecting(inputs_of(dict(zip(own, given, strict=False)) | named)):
                if output is not None:
                    forms = list(flags) if own["output"].default is None else []
                    saved = cast(Form | None, result_form(function.__name__, output, forms))
                    if saved:
                        refuse_existing(named.pop("output"), overwrite=overwrite)
                result = function(
                    *given, **named, **({"form": saved or form} if "form" in own else {})
                )
                if output and saved:
                    render(result, saved, text := io.StringIO())
                    with replacing(output, overwrite=overwrite) as file:
                        file.write(text.getvalue().encode(errors="backslashreplace"))
            if saved != form:
                render(result, form)
            if saved and form in ("text", saved):
                render(Reply(None, [f"Wrote {output}."]), "text")

        added = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=False, annotation=hint)
            for name, hint in flags.items()
        )
        kept = (parameter for name, parameter in own.items() if name != "form")
        vars(command)["__signature__"] = inspect.Signature([*kept, *added])
        command.__annotations__ = {**function.__annotations__, **flags}
        return command

    return decorate


def render(result: Tabular | Reply, form: Form, file: TextIO | None = None) -> None:
    """Print a result. Control characters in a word are shown, never obeyed."""
    file = file or sys.stdout
    reply = result if isinstance(result, Reply) else extended(result)
    if form == "json":
        file.write(json.dumps(reply.json, indent=2, default=asdict, allow_nan=False) + "\n")
    elif form == "csv":
        _write_csv(file, *reply.csv)
    else:
        for block in reply.text:
            for line in [block] if isinstance(block, str) else _lines(block):
                file.write(printable(line) + "\n")


def printable(text: str) -> str:
    """Spell control characters as escapes, so that a terminal obeys none."""
    shown = (ascii(c)[1:-1] if unicodedata.category(c) == "Cc" and c != "\n" else c for c in text)
    return "".join(shown)


def _write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Any]) -> None:
    """Write `columns`, then any other name in a row. A spreadsheet runs no word as a formula."""
    table = list(map(cells, rows))
    header = list(dict.fromkeys([*columns, *(key for row in table for key in row)]))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows([_cell(row.get(key)) for key in header] for row in table)


def _cell(value: object) -> object:
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return guarded(printable(value)) if isinstance(value, str) and value else value


def _lines(table: TextTable) -> Iterator[str]:
    from rich.cells import cell_len

    rows = list(map(cells, table.rows))
    columns: list[list[str]] = []
    for heading, template in table.columns.items():
        filled = [_filled(template, row) for row in rows]
        if not any(filled):
            continue
        texts = [heading] * table.headed + ["-" if t is None else printable(t) for t in filled]
        left = not columns or any(isinstance(row.get(template[1:-1]), str) for row in rows)
        width = max(map(cell_len, texts))
        gaps = ((text, " " * (width - cell_len(text))) for text in texts)
        columns.append([text + gap if left else gap + text for text, gap in gaps])
    return ("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _filled(template: str, row: Mapping[str, Any]) -> str | None:
    """Return a cell's text: empty if the row lacks a name that it needs, None if one is None."""
    try:
        return template.format_map({k: v for k, v in row.items() if v is not None})
    except KeyError as error:
        return None if error.args[0] in row else ""

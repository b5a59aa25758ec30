"""The one renderer: a verb returns a result, and it is printed as text, CSV or JSON.

A verb is a function under `@verb`, which adds the flags `--json` and `--csv`. It calls the library
and returns the result, a `Tabular` (see `model/results.py`). If it has lines or keys to add, such
as the name of a file that it wrote, it returns `extended(result, ...)`. If it has no result but
the file, it returns a `Reply` of its own.

Its output replaces no input, and that output's name tells its format. Long work runs inside
`working`, which shows its progress on standard error.
"""

import inspect
import io
import json
import os
import sys
import time
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import wraps
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO, cast

from cyclopts import Parameter

from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import protecting, refuse_existing, replacing
from eigenlex.formats.word_lists import list_file
from eigenlex.model.results import Block, Tabular, TextTable, cells, csv_text
from eigenlex.runtime.device import device_module
from eigenlex.runtime.resources import Listener, default_budget, reuse_memory, using
from eigenlex.runtime.threads import stopwatch
from eigenlex.runtime.workspace import held_alone

Form = Literal["text", "csv", "json"]
_FORM_FLAGS = {
    "json": Annotated[bool, Parameter(help="Print the result as JSON.")],
    "csv": Annotated[bool, Parameter(help="Print the result as CSV, with words kept as text.")],
}
_AMPLE_BYTES = 4_000_000_000
_WRITTEN = {"output", "out", "plot", "cache", "workdir"}
_PATHS_AS_TEXT = {"metadata", "stop_words", "phrase_list", "background"}
_PAGE = (".html", ".htm")
_OWN_FORMATS = {
    **dict.fromkeys(("compare", "axis", "weat", "report"), _PAGE),
    "attributes": (".csv",),
    "encode": (".npy",),
}
"""The endings of the file that a verb writes. Any other verb's `output` is a folder."""
_FILE_SUFFIXES = {
    *(*_PAGE, ".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx", ".parquet", ".npy", ".npz"),
    *(".bin", ".vec", ".gz", ".bz2", ".xz", ".zip", ".png", ".svg", ".pdf"),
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
                if "form" in own:  # CSV spares a verb some work, but not if more is printed.
                    named["form"] = form if saved in (None, "csv") else saved
                result = function(*given, **named)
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
        file.write(csv_text(reply.csv[1], reply.csv[0], spelt=printable))
    else:
        for block in reply.text:
            for line in [block] if isinstance(block, str) else _lines(block):
                file.write(printable(line) + "\n")


def printable(text: str) -> str:
    """Spell control characters as escapes, so that a terminal obeys none."""
    shown = (ascii(c)[1:-1] if unicodedata.category(c) == "Cc" and c != "\n" else c for c in text)
    return "".join(shown)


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


def inputs_of(value: object, name: str = "") -> Iterator[Path]:
    """Yield the paths that a verb is given to read, from its arguments by name."""
    if name in _WRITTEN:
        return
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from inputs_of(part, key)
    elif isinstance(value, list | tuple):
        for part in value:
            yield from inputs_of(part, name)
    elif isinstance(value, Path) or (isinstance(value, str) and name in _PATHS_AS_TEXT):
        yield list_file(value)[0]


def result_form(verb: str, output: Path, forms: list[str]) -> str | None:
    """Return which of `forms` the output's ending asks for; None for the verb's own format."""
    suffix, own = output.suffix.lower(), _OWN_FORMATS.get(verb)
    if suffix in ("", *(own or ())) or (own is None and output.is_dir()):
        return None
    if suffix[1:] in forms:
        return suffix[1:]
    endings = " or ".join(dict.fromkeys([*(own or ())[:1], *(f".{form}" for form in forms)]))
    if own is not None:
        raise EigenlexError(f"{output}: `{verb}` writes no {suffix}. End the name in {endings}.")
    if suffix in _FILE_SUFFIXES:
        advice = f"End it in {endings} for a table" if forms else "`eigenlex export` makes files"
        raise EigenlexError(f"{output}: `{verb}` writes a folder. Leave out {suffix}. {advice}.")
    return None


def timing(seconds: dict[str, float]) -> str:
    """Format the time of a run by stage."""
    stages = ", ".join(f"{name} {spent:.1f}" for name, spent in seconds.items() if name != "total")
    return f"{seconds['total']:.1f} s: {stages}"


@contextmanager
def working(output: Path | None = None, **resources: Any) -> Iterator[dict[str, float]]:
    """Run long work with a progress bar on a terminal; collect its seconds by stage and in all.

    Shards of the work for an `output` are kept in a folder named for it until the work succeeds.
    """
    start = time.perf_counter()
    reuse_memory(ample="memory" not in resources and default_budget() >= _AMPLE_BYTES)
    with ExitStack() as stack:
        if output is not None:
            output = output.absolute()
            name = f".{output.name}.{zlib.crc32(os.fsencode(output)):08x}.work"
            resources["workdir"] = Path(resources.get("workdir", output.parent)).absolute() / name
            stack.enter_context(held_alone(resources["workdir"]))
        with _bar() as listener, using(progress=listener, **resources), stopwatch() as seconds:
            device_module()  # An absent GPU is an error, whatever the verb would do on it.
            yield seconds
    seconds["total"] = time.perf_counter() - start


@contextmanager
def _bar() -> Iterator[Listener | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description:<10}", markup=False), BarColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=1.001)  # Never finished, so the clock runs on.
        yield lambda name, share: bar.update(task, description=name, completed=share or 0)

"""`eigenlex demo`."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.render import Form, Reply, verb
from eigenlex.formats.storage.atomic import check_folder, replacing
from eigenlex.formats.storage.writer import check_output
from eigenlex.paper.demo import (
    ATTRIBUTES,
    GUESS,
    MODEL,
    PAIRS,
    WORDS,
    Demo,
    as_characters,
    demo_page,
    run_demo,
)
from eigenlex.paper.theory.files import CORPUS, QUESTIONS
from eigenlex.runtime.progress import stage

_FOLDER, _PAGE = "eigenlex-demo", "index.html"
_SIGNS, _PLAIN_SIGNS = "─╱●◉→█·", "-/o@>#|"
_BAR = 24


@verb()
def demo(
    *,
    output: flags.OptionalOutput = None,
    overwrite: flags.Overwrite = False,
    form: Form,
) -> Reply:
    """Run the whole pipeline on built-in input, offline.

    Args:
        output: The folder to write to (default `eigenlex-demo`, with a number if that exists).
    """
    folder = output or (Path(_FOLDER) if overwrite else _free_folder())
    check_folder(folder, [_PAGE], overwrite=overwrite)
    check_output(folder / MODEL, overwrite=overwrite)
    commands = _commands(folder)
    with working() as seconds:
        found = run_demo(folder, overwrite=overwrite)
        with stage("page"), replacing(folder / _PAGE) as file:
            file.write(demo_page(found, commands).encode(errors="backslashreplace"))
    answers = [match.as_dict() for match in found.answers]
    paths = {"model": str(folder / MODEL), "page": str(folder / _PAGE)}
    if form == "text":
        _tell(found)
    hints = [f"\n   # {purpose}\n   {command}" for command, purpose in commands.items()]
    return Reply(
        {"answers": answers, **vars(found.score), **paths, "seconds": seconds},
        [f"   Open {folder / _PAGE} to see why it works, with sliders. Or type:", *hints],
    )


def _free_folder() -> Path:
    names = (Path(_FOLDER if k == 1 else f"{_FOLDER}-{k}") for k in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _commands(folder: Path) -> dict[str, str]:
    def quoted(name: str) -> str:
        path = str(folder / name)
        path = f".{os.sep}{path}" if path.startswith("-") else path
        return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(path)

    return {
        f"eigenlex analogy {quoted(MODEL)} boy princes girl": "Ask another analogy",
        f"eigenlex evaluate {quoted(MODEL)} {quoted(QUESTIONS)}": "Score them all",
        "eigenlex train YOUR-TEXT.txt -o my-model": "Train on your own text",
    }


def _tell(found: Demo) -> None:
    (answer, near), (second, far) = found.answers[:2]
    _heading("1. Sample text", first=True)
    _draw(f"   {len(WORDS)} words with hidden attributes: {', '.join(ATTRIBUTES)}.")
    _draw(f"   Words that share one meet more often, in the {PAIRS:,} lines of {CORPUS}:")
    _draw(f"   {' · '.join(found.lines)} · ...", "dim")
    _heading("2. Train on the text alone: counts, PMI, eigenvectors")
    for line in _bars(found):
        _draw(f"   {line}", "cyan", "█")
    _heading(f"3. {GUESS} = {answer}")
    _draw("")
    for line in as_characters(found.places):
        _draw(f"   {line}", "cyan", "─╱→")
    _draw(f"\n   It lands {-near:.2f} from {answer}, and {-far:.2f} from the next word, {second}.")
    score = found.score
    _draw(
        f"   Of all {score.answered} analogies, {score.accuracy:.0%} are right, no word excluded."
    )
    _heading("Next")


def _bars(found: Demo) -> Iterator[str]:
    yield f"{'eigenvalue':<{_BAR + 6}}  theory"
    names = [*ATTRIBUTES, *["noise"] * len(found.predicted)]
    for value, exact, name in zip(found.eigenvalues, found.predicted, names, strict=False):
        bar = "█" * round(_BAR * value / found.eigenvalues[0])
        yield f"{value:5.2f} {bar:<{_BAR}}  {exact:6.2f}  {name}"


def _heading(text: str, *, first: bool = False) -> None:
    _draw(text if first else f"\n{text}", "bold")


def _draw(text: str, style: str = "", signs: str | None = None) -> None:
    """Print our own text, styled on a terminal (only `signs`, if given), in ASCII if need be."""
    from rich.console import Console
    from rich.text import Text

    fancy = (sys.stdout.encoding or "").lower().startswith("utf")
    line = Text(text if fancy else text.translate(str.maketrans(_SIGNS, _PLAIN_SIGNS)))
    line.highlight_regex(f"[{signs}]+" if signs else ".+", style)
    Console(soft_wrap=True).print(line)

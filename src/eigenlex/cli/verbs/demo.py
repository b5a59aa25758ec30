"""`eigenlex demo`."""

import os
import shlex
import subprocess
import sys
from itertools import count
from pathlib import Path

from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.render import Form, Reply, verb
from eigenlex.formats.storage.atomic import check_folder, replacing
from eigenlex.formats.storage.writer import check_output
from eigenlex.paper.theory.files import QUESTIONS
from eigenlex.runtime.progress import stage

_FOLDER, _MODEL, _PAGE = "eigenlex-demo", "model", "index.html"
_SIGNS, _PLAIN_SIGNS = "─╱●◉→█·", "-/o@>#|"
_STYLES = {r"(?m)^\S.*": "bold", ".*·.*": "dim", "[─╱→█]+": "cyan"}


@verb()
def demo(
    *, output: flags.OptionalOutput = None, overwrite: flags.Overwrite = False, form: Form
) -> Reply:
    """Run the whole pipeline on built-in input, offline.

    Args:
        output: The folder to write to (default `eigenlex-demo`, with a number if that exists).
    """
    from eigenlex.paper.demo import demo_page, run_demo, story

    folder = output or (Path(_FOLDER) if overwrite else _free_folder())
    check_folder(folder, [_PAGE], overwrite=overwrite)
    check_output(folder / _MODEL, overwrite=overwrite)
    commands = _commands(folder)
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


def _free_folder() -> Path:
    names = (Path(_FOLDER if k == 1 else f"{_FOLDER}-{k}") for k in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _commands(folder: Path) -> dict[str, str]:
    def quoted(name: str) -> str:
        path = str(folder / name)
        path = f".{os.sep}{path}" if path.startswith("-") else path
        return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(path)

    return {
        f"eigenlex analogy {quoted(_MODEL)} boy princes girl": "Ask another analogy",
        f"eigenlex evaluate {quoted(_MODEL)} {quoted(QUESTIONS)}": "Score them all",
        "eigenlex train YOUR-TEXT.txt -o my-model": "Train on your own text",
    }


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

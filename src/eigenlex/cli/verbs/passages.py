"""`eigenlex passages`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenlex.analysis.comparison import passages as finding
from eigenlex.cli import flags
from eigenlex.cli.flags import given
from eigenlex.cli.render import Form, Reply, extended, verb

TOP = 20


@verb(csv=True)
def passages(
    corpus: list[Path],
    /,
    *,
    words: Annotated[list[str], Parameter(json_list=False)],
    window: int = finding.WINDOW,
    top: int | None = None,
    seed: int = 0,
    tokenizer: str | None = None,
    language: str | None = None,
    source: flags.SourceFlags = None,
    form: Form,
) -> Reply:
    """Show where a word occurs, or two occur together, with each document's fields.

    Args:
        corpus: Tables, files or folders of text; `-` for standard input.
        words: A word or a phrase; or several, with commas between, that must occur together.
        window: How many words a passage holds on each side of the first one (default 15).
        top: Show a random sample of this many (default 20; for JSON and CSV, all).
        seed: The seed of that sample (default 0).
        tokenizer: How the text is split into words, as for `train`.
        language: The language's code, as for `train`.
    """
    top = TOP if top is None and form == "text" else top
    asked = [word for typed in words for word in typed.split(",") if word.strip()]
    settings = given(source, {"tokenizer": tokenizer, "language": language})
    found = finding.passages(corpus, asked, window=window, top=top, seed=seed, **settings)
    one_file = len(corpus) == 1 and corpus[0].is_file()
    return extended(found, found._text(hidden=("folder", *["file"] * one_file)))

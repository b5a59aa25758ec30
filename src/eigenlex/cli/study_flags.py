"""The flags of a study: its sets of words, and how documents are sorted into groups."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenlex.analysis.comparison.results import Group
from eigenlex.cli.console import say_table
from eigenlex.errors import EigenlexError, flag, warn
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8, text_lines
from eigenlex.formats.files.streams import open_stream
from eigenlex.formats.word_lists import read_word_list

WordList = Annotated[list[str] | None, Parameter(json_list=False)]


def word_list(typed: list[str] | None, file: Path | None) -> list[str] | None:
    """Return the words of both, or None if neither was given. The typed ones keep their commas."""
    if typed is None and file is None:
        return None
    return [*(typed or ()), *(read_word_list(file) if file else ())]


def read_test(path: Path) -> dict[str, list[str]]:
    """Return the four sets of an association test, from ours or May and others' layout of JSON."""
    advice = 'Write it as {"x": ["word", ...], "y": [...], "a": [...], "b": [...]}.'
    with open_stream(path) as stream:
        text = "".join(text_lines(as_utf8(stream), SAVE_AS_UTF8))
    try:
        test = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise EigenlexError(f"{path} is not JSON ({error}). {advice}") from None
    named = {key.casefold(): value for key, value in test.items()} if isinstance(test, dict) else {}
    sets = {}
    for name, other in {"x": "targ1", "y": "targ2", "a": "attr1", "b": "attr2"}.items():
        entry = named.get(name, named.get(other))
        words = entry.get("examples") if isinstance(entry, dict) else entry
        if not (words and isinstance(words, list) and all(isinstance(w, str) for w in words)):
            raise EigenlexError(
                f"{path} has no list of words under {name!r} or {other!r}. {advice}"
            )
        sets[name] = words
    return sets


_BY = "The field that gives the groups, such as a column, or `folder`."
By = Annotated[str, Parameter(help=_BY, group="Groups")]
OptionalBy = Annotated[
    str | None,
    Parameter(help=f"{_BY} VECTORS is then a model of ours, or the text itself.", group="Groups"),
]
Groups = Annotated[
    list[str] | None,
    Parameter(
        help="The values to compare, in order, with commas between or the flag repeated;"
        " by default all.",
        allow_leading_hyphen=True,
        json_list=False,
        group="Groups",
    ),
]
Breaks = Annotated[
    list[str] | None,
    Parameter(
        help="Cut a number or a date into periods, as in 1900,1950; each break starts one.",
        allow_leading_hyphen=True,
        group="Groups",
    ),
]
Cluster = Annotated[
    str | None,
    Parameter(
        help="The field whose documents are not independent, such as the author. By default the"
        " lines of one file are a cluster; `document` turns that off.",
        group="Groups",
    ),
]
Seed = Annotated[
    int | None, Parameter(help="The seed of the dealings (default 0).", group="Groups")
]


def require_by(grouping: Mapping[str, object]) -> None:
    """Refuse flags that only serve `--by`."""
    if grouping and "by" not in grouping:
        raise EigenlexError(f"{flag(next(iter(grouping)))} needs --by, the field of the groups.")


def warn_of_intervals(intervals: bool | None) -> None:
    """Say that `--no-intervals` does nothing beside `--by`."""
    if intervals is False:
        warn("--no-intervals is not used with --by, whose intervals need no resamples.")


def say_groups(groups: Iterable[Group], title: str = "group") -> None:
    """Print the size of each group; its clusters only if they are not its documents."""
    rows = [(g.name, f"{g.documents:,}", f"{g.clusters:,}", f"{g.tokens:,}") for g in groups]
    shown = [0, 1, 2, 3] if any(row[1] != row[2] for row in rows) else [0, 1, 3]
    say_table(
        [row[k] for k in shown] for row in [(title, "documents", "clusters", "tokens"), *rows]
    )

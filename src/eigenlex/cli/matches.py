"""What the queries share: their flags, and how their words are shown."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Annotated, Any

from cyclopts import Parameter

from eigenlex.cli.console import say, say_csv, say_json, say_table
from eigenlex.errors import warn
from eigenlex.model.search.matches import Matches, unseen_note

Intervals = Annotated[
    bool | None,
    Parameter(
        negative="--no-intervals",
        help="Give 95% intervals, as a model trained with --bootstrap does by default.",
    ),
]
Unseen = Annotated[
    bool, Parameter(help="Give a word outside the vocabulary a vector from its spelling.")
]


def span(low: float | None, high: float | None, style: str = ".3f") -> str:
    """Format an interval, or a dash where there is none."""
    return "-" if low is None else f"{low:{style}} to {high:{style}}"


def without(record: Any, names: Collection[str]) -> dict[str, Any]:
    """Return a dataclass for JSON, less the named fields at any depth."""
    return asdict(record, dict_factory=lambda items: {k: v for k, v in items if k not in names})


def say_matches(matches: Matches, score: str, stable: str) -> None:
    """Print matches; with intervals, under headings that name the score and the stability."""
    if matches.unseen:
        say(unseen_note(matches.unseen))
    if not matches or matches[0].low is None:
        say_table((match.word, f"{match.score:.3f}") for match in matches)
        return
    rows = [(m.word, f"{m.score:.3f}", span(m.low, m.high), f"{m.stability:.0%}") for m in matches]
    say_table([("word", score, "95% interval", stable), *rows])


def say_matches_json(matches: Matches, key: str, score: str, **query: Any) -> None:
    """Print matches as JSON, under `key`. `unseen` is there only if some query word was."""
    unseen = {"unseen": matches.unseen} if matches.unseen else {}
    say_json({**query, **unseen, key: [match.as_dict(score) for match in matches]})


def say_matches_csv(matches: Matches, score: str) -> None:
    """Print matches as CSV."""
    if matches.unseen:
        warn(unseen_note(matches.unseen))
    say_csv((match.as_dict(score) for match in matches), ("word", score))

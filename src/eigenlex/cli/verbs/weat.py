"""`eigenlex weat`."""

from pathlib import Path
from typing import Any

from eigenlex.analysis.word_sets.weat import weat as run_test
from eigenlex.cli.console import one_format, say, say_csv, say_json, say_table, working
from eigenlex.cli.flags import Csv, Json, Paths, Vectors, given
from eigenlex.cli.matches import Intervals, span
from eigenlex.cli.study_flags import (
    Breaks,
    Cluster,
    Groups,
    OptionalBy,
    Seed,
    WordList,
    read_test,
    require_by,
    say_groups,
    warn_of_intervals,
    word_list,
)
from eigenlex.errors import EigenlexError


def weat(
    vectors: Vectors,
    test: Path | None = None,
    /,
    *,
    x: WordList = None,
    y: WordList = None,
    a: WordList = None,
    b: WordList = None,
    x_file: Path | None = None,
    y_file: Path | None = None,
    a_file: Path | None = None,
    b_file: Path | None = None,
    intervals: Intervals = None,
    by: OptionalBy = None,
    groups: Groups = None,
    breaks: Breaks = None,
    cluster: Cluster = None,
    seed: Seed = None,
    corpus: Paths = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Test whether the words X lean more than Y to the words A, against B.

    Args:
        test: A JSON file with all four sets. A flag replaces its set.
        x: One set of targets, such as careers, with commas between.
        y: The other, such as family.
        a: One set of attributes, such as male terms.
        b: The other, such as female terms.
        x_file: A file of words for X, one on each line.
        y_file: The same for Y.
        a_file: The same for A.
        b_file: The same for B.
        corpus: With --by, the model's text, if it has moved.
    """
    one_format(json, csv)
    grouping = given(
        {"by": by, "groups": groups, "breaks": breaks, "cluster": cluster},
        {"seed": seed, "corpus": corpus},
    )
    require_by(grouping)
    flags = {"x": (x, x_file), "y": (y, y_file), "a": (a, a_file), "b": (b, b_file)}
    sets = given(read_test(test) if test else {}, {k: word_list(*v) for k, v in flags.items()})
    if lacking := [name for name in flags if name not in sets]:
        raise EigenlexError(
            f"--{lacking[0]} is missing. Give all of --x, --y, --a and --b, or a test file."
        )
    if grouping:
        warn_of_intervals(intervals)
        _by_group(vectors, {**sets, **grouping}, json, csv)
        return
    found = run_test(vectors, **sets, intervals=intervals)
    if json:
        say_json(found)
    elif csv:
        say_csv(map(vars, found.words))
    else:
        rows = [(w.word, w.set.upper(), f"{w.association:+.3f}") for w in found.words]
        say_table([("word", "set", "association"), *rows])
        say(f"\n{found.summary}")


def _by_group(source: Path, arguments: dict[str, Any], json: bool, csv: bool) -> None:
    from eigenlex.analysis.comparison.side_by_side import weat_by_group

    with working():
        found = weat_by_group(source, **arguments)
    if json:
        say_json(found)
    elif csv:
        say_csv({**vars(effect), "p": found.p} for effect in found.effects)
    else:
        say_groups(found.groups)
        say()
        rows = [(e.group, f"{e.effect:+.2f}", span(e.low, e.high, "+.2f")) for e in found.effects]
        say_table([("group", "effect", "95% interval"), *rows])
        say(f"\n{found.summary}")

"""`eigenlex axis`."""

from pathlib import Path
from typing import Any

from eigenlex.analysis.word_sets import axis as placing
from eigenlex.cli.console import one_format, say, say_csv, say_json, say_table, working
from eigenlex.cli.flags import Csv, Json, MaxWords, Overwrite, Paths, Vectors, given
from eigenlex.cli.matches import Intervals, span, without
from eigenlex.cli.study_flags import (
    Breaks,
    Cluster,
    Groups,
    OptionalBy,
    Seed,
    WordList,
    require_by,
    say_groups,
    warn_of_intervals,
    word_list,
)
from eigenlex.errors import EigenlexError, flag, require_whole, warn
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.resamples import resamples_for
from eigenlex.report.plots import check_plot, save_axis, save_axis_by_group


def axis(
    vectors: Vectors,
    pairs: WordList = None,
    /,
    *,
    a: WordList = None,
    b: WordList = None,
    a_file: Path | None = None,
    b_file: Path | None = None,
    words: WordList = None,
    words_file: Path | None = None,
    top: int | None = None,
    max_words: MaxWords = None,
    intervals: Intervals = None,
    by: OptionalBy = None,
    groups: Groups = None,
    breaks: Breaks = None,
    cluster: Cluster = None,
    seed: Seed = None,
    corpus: Paths = None,
    plot: Path | None = None,
    overwrite: Overwrite = False,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Rank words along a contrast given by seed pairs, or by two sets of words.

    Args:
        pairs: Seed pairs A:B, as in `he:she man:woman`, or sets, as in `he,man:she,woman`.
            Positions are positive towards B.
        a: A set of seed words for the negative side, with commas between.
        b: One for the positive side.
        a_file: A file of words for the negative side, one on each line.
        b_file: One for the positive side.
        words: The words to place, with commas between; by default, those at the two ends.
        words_file: A file of more words to place.
        top: How many words to find at each end (default 10).
        corpus: With --by, the model's text, if it has moved.
        plot: Also draw them, as a .png, .svg or .pdf file.
    """
    one_format(json, csv)
    grouping = given(
        {"by": by, "groups": groups, "breaks": breaks, "cluster": cluster},
        {"seed": seed, "corpus": corpus},
    )
    require_by(grouping)
    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    seeds = _seeds(pairs, word_list(a, a_file), word_list(b, b_file))
    listed, search = word_list(words, words_file), given({"top": top, "max_words": max_words})
    if listed is not None and search:
        for name, value in search.items():
            require_whole(flag(name), value)
        warn(placing.UNUSED_SEARCH)
        search = {}
    if grouping:
        warn_of_intervals(intervals)
        _by_group(vectors, {"pairs": seeds, "words": listed, **grouping}, plot, json, csv)
        return
    model = Embedding.load(vectors)
    found = placing.axis(model, seeds, words=listed, intervals=intervals, **search)
    if plot is not None:
        save_axis(found, plot)
    bounded = resamples_for(model.resamples, intervals) is not None
    if json:
        say_json(without(found, [] if bounded else ["low", "high"]))
    elif csv:
        say_csv(found._rows())
    else:
        _say_axis(found, bounded)


def _seeds(pairs: list[str] | None, a: list[str] | None, b: list[str] | None) -> list[Any]:
    if (a is None) != (b is None):
        raise EigenlexError("A set of seed words needs its opposite. Give both --a and --b.")
    if not pairs and a is None:
        raise EigenlexError("PAIRS is missing. Give seed pairs, as in he:she, or --a and --b.")
    return [*(pairs or ()), *([] if a is None else [(a, b)])]


def _say_axis(found: placing.Axis, bounded: bool) -> None:
    rows = [(w.word, f"{w.position:+.3f}", span(w.low, w.high, "+.3f")) for w in found.words]
    say_table(row[: 2 + bounded] for row in [("word", "position", "95% interval"), *rows])
    say(f"\n{found.summary}")
    if len(found.pairs) > 2:
        seeds = [(f"{pair.a}:{pair.b}", f"{pair.agreement:.3f}") for pair in found.pairs]
        say_table([("pair", "cosine with the rest"), *seeds])


def _by_group(
    source: Path, arguments: dict[str, Any], plot: Path | None, json: bool, csv: bool
) -> None:
    from eigenlex.analysis.comparison.side_by_side import axis_by_group

    if arguments["words"] is None:
        raise EigenlexError("--by needs the words to place. Name them with --words.")
    with working():
        found = axis_by_group(source, **arguments)
    if plot is not None:
        save_axis_by_group(found, plot)
    if json:
        say_json(found)
    elif csv:
        say_csv(map(vars, found.words))
    else:
        say_groups(found.groups)
        rows = [("word", "group", "position", "95% interval", "uses", "p", "q")]
        for k, w in enumerate(found.words):
            first = k % len(found.groups) == 0
            word, p, q = (w.word, f"{w.p:.2g}", f"{w.q:.2g}") if first else ("", "", "")
            place = "-" if w.position is None else f"{w.position:+.3f}"
            rows.append((word, w.group, place, span(w.low, w.high, "+.3f"), f"{w.uses:,}", p, q))
        say()
        say_table(rows)
        say(f"\n{found.summary}")

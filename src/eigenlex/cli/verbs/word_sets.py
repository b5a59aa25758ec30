"""`eigenlex axis` and `weat`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eigenlex.analysis.word_sets import axis as placing
from eigenlex.analysis.word_sets.weat import weat as run_test
from eigenlex.cli import flags
from eigenlex.cli.flags import given
from eigenlex.cli.render import Form, Reply, verb, working
from eigenlex.cli.verbs.compare import Outputs
from eigenlex.errors import EigenlexError, flag, require_whole, warn
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8, text_lines
from eigenlex.formats.files.streams import open_stream
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import Tabular
from eigenlex.report.plots import check_plot, save_axis


@verb(csv=True)
def axis(
    vectors: flags.Vectors,
    pairs: flags.WordList = None,
    /,
    *,
    a: flags.WordList = None,
    b: flags.WordList = None,
    a_file: Path | None = None,
    b_file: Path | None = None,
    words: flags.WordList = None,
    words_file: Path | None = None,
    top: int | None = None,
    max_words: flags.MaxWords = None,
    intervals: flags.Intervals = None,
    score: flags.Paths = None,
    design: flags.OptionalDesignFlags = None,
    output: flags.Page = None,
    shown: flags.ShownFlags = None,
    text: flags.TextFlags = None,
    resources: flags.ResourceFlags = None,
    overwrite: flags.Overwrite = False,
    form: Form,
) -> Tabular | Reply:
    """Rank words or documents along a contrast given by seed pairs, or by two sets of words.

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
        score: Place the documents of this text, not words. With --b alone, by their nearness to it.
    """
    sides = flags.word_list(a, a_file, text), flags.word_list(b, b_file, text)
    listed = flags.word_list(words, words_file, text)
    search, paging = given({"top": top, "max_words": max_words}), given(shown, {"output": output})
    if score is not None:
        from eigenlex.analysis.comparison.scores import score_documents

        if idle := given(design, paging, search, {"words": listed, "intervals": intervals}):
            raise EigenlexError(
                f"--score takes no {flag(next(iter(idle)))}. For a table, pass --csv."
            )
        alone = None if pairs or sides[0] is not None else sides[1]
        seeds = _seeds(pairs, *sides) if alone is None else None
        with working(**given(resources)):
            return score_documents(vectors, score, seeds, b=alone, **given(text))
    seeds = _seeds(pairs, *sides)
    if listed is not None and search:
        for name, value in search.items():
            require_whole(flag(name), value)
        warn(placing.UNUSED_SEARCH)
        search = {}
    plot = paging.pop("plot", None)
    if _is_study(given(design, paging, text, resources), intervals):
        from eigenlex.analysis.comparison.side_by_side import axis_by_group

        if listed is None:
            raise EigenlexError("--by needs the words to place. Name them with --words.")
        outputs = Outputs(given(design).get("corpus", [vectors]), output, overwrite, **given(shown))
        with working(**given(resources)) as seconds:
            found = axis_by_group(vectors, seeds, words=listed, **given(design, text))
            return outputs.of_placements(found, form, seconds)
    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    model = Embedding.load(vectors)
    placed = placing.axis(model, seeds, words=listed, intervals=intervals, **search)
    if plot is not None:
        save_axis(placed, plot)
    return placed


def _seeds(pairs: list[str] | None, a: list[str] | None, b: list[str] | None) -> list[Any]:
    if (a is None) != (b is None):
        raise EigenlexError("A set of seed words needs its opposite. Give both --a and --b.")
    if not pairs and a is None:
        raise EigenlexError("PAIRS is missing. Give seed pairs, as in he:she, or --a and --b.")
    return [*(pairs or ()), *([] if a is None else [(a, b)])]


@verb(csv=True)
def weat(
    vectors: flags.Vectors,
    test: Path | None = None,
    /,
    *,
    x: flags.WordList = None,
    y: flags.WordList = None,
    a: flags.WordList = None,
    b: flags.WordList = None,
    x_file: Path | None = None,
    y_file: Path | None = None,
    a_file: Path | None = None,
    b_file: Path | None = None,
    intervals: flags.Intervals = None,
    design: flags.OptionalDesignFlags = None,
    output: flags.Page = None,
    shown: flags.ShownFlags = None,
    text: flags.TextFlags = None,
    resources: flags.ResourceFlags = None,
    overwrite: flags.Overwrite = False,
    form: Form,
) -> Tabular | Reply:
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
    """
    is_study = _is_study(given(design, shown, {"output": output}, text, resources), intervals)
    typed = {"x": (x, x_file), "y": (y, y_file), "a": (a, a_file), "b": (b, b_file)}
    listed = {name: flags.word_list(*both, text) for name, both in typed.items()}
    sets = given(_read_test(test) if test else {}, listed)
    if lacking := [name for name in typed if name not in sets]:
        raise EigenlexError(
            f"--{lacking[0]} is missing. Give all of --x, --y, --a and --b, or a test file."
        )
    if not is_study:
        return run_test(vectors, **sets, intervals=intervals)
    from eigenlex.analysis.comparison.side_by_side import weat_by_group

    outputs = Outputs(given(design).get("corpus", [vectors]), output, overwrite, **given(shown))
    with working(**given(resources)) as seconds:
        found = weat_by_group(vectors, **sets, **given(design, text))
        return outputs.of_placements(found, form, seconds)


def _is_study(settings: Mapping[str, Any], intervals: bool | None) -> bool:
    """Refuse the flags that only serve `--by` without it, and warn of one that it leaves unused."""
    if "by" not in settings and (idle := [name for name in settings if name != "encoding"]):
        raise EigenlexError(f"{flag(idle[0])} needs --by, the field of the groups.")
    if "by" in settings and intervals is False:
        warn("--no-intervals is not used with --by, whose intervals need no resamples.")
    return "by" in settings


def _read_test(path: Path) -> dict[str, list[str]]:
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

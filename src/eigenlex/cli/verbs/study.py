"""`eigenlex compare`, `axis`, `weat` and `passages`."""

import json
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from cyclopts import Parameter

import eigenlex
from eigenlex.analysis.comparison.design import DesignSettings
from eigenlex.analysis.word_sets import axis as placing
from eigenlex.analysis.word_sets.weat import weat as run_test
from eigenlex.cli import flags
from eigenlex.cli.flags import given
from eigenlex.cli.render import Form, Reply, extended, timing, verb, working
from eigenlex.cli.verbs.info import account_lines
from eigenlex.errors import EigenlexError, flag, require_whole, warn
from eigenlex.formats.storage.atomic import refuse_existing
from eigenlex.formats.word_lists import read_lines
from eigenlex.model.results import Block, Tabular, TextTable
from eigenlex.report.plots import check_plot, save_axis, save_study

if TYPE_CHECKING:
    from eigenlex.analysis.comparison.findings import Findings


class _Study(TypedDict, total=False):
    """The design of a study, and what it shows beside its table.

    Attributes:
        passages: Quote each group's typical uses, here and on the page.
        title: The page's heading.
        plot: Also draw the result, as a .png, .svg or .pdf file.
    """

    groups: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True, json_list=False)]
    breaks: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)]
    control: flags.WordList
    cluster: str | None
    background: Path | None
    seed: int | None
    passages: bool | None
    title: str | None
    plot: Path | None


class _Optional(_Study, total=False):
    """The same, for a verb that also works without groups.

    Attributes:
        by: The field that gives the groups or a trend, as for `compare`. VECTORS is then the text
            itself, or a model of it.
        corpus: With --by, the text, if a model's has moved or the vectors are another tool's.
    """

    by: str | None
    corpus: flags.Paths


flags.inherit_help(_Study, DesignSettings)
flags.inherit_help(_Optional, _Study)
_GROUP = Parameter(name="*", group="Study")
_PAGE = "Also write a page to share (.html), or the result as .csv or .json."
_INDENTED = textwrap.TextWrapper(100, initial_indent="  ", subsequent_indent="    ")
Page = Annotated[flags.OptionalOutput, Parameter(group="Study", help=_PAGE)]


@verb(csv=True)
def compare(
    corpus: list[Path],
    /,
    *,
    by: Annotated[str, Parameter(group="Study")],
    study: Annotated[_Study | None, _GROUP] = None,
    words: flags.WordList = None,
    words_file: Path | None = None,
    top: int | None = None,
    output: Page = None,
    text: flags.TextFlags = None,
    resources: flags.ResourceFlags = None,
    overwrite: flags.Overwrite = False,
    form: Form,
) -> Reply:
    """Test every word for a difference in use between groups or periods, or for a trend.

    Args:
        corpus: Tables, files or folders of text; `-` for standard input.
        by: The field that gives the groups, such as a column, or `folder`. A number or date with
            over 30 values is a trend.
        words: Test only these words, chosen in advance, with commas between.
        words_file: A file of more such words, one on each line.
        top: How many words to show with their neighbours and contexts (default 10, or all of
            --words). JSON and CSV list every tested word.
    """
    if top is not None:
        require_whole("--top", top)
        if form == "csv" and "plot" not in given(study):
            warn("--top is not used with --csv, which lists every tested word.")
    asked = flags.word_list(words, words_file, text)

    def find(**settings: Any) -> "Findings":
        return replace(eigenlex.compare(corpus, by, words=asked, **settings), _top=top)

    return _run(find, corpus, given(study, text, {"output": output}), resources, overwrite, form)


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
    study: Annotated[_Optional | None, _GROUP] = None,
    output: Page = None,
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
    search, page = given({"top": top, "max_words": max_words}), {"output": output}
    if score is not None:
        if idle := given(study, page, search, {"words": listed, "intervals": intervals}):
            name = flag(next(iter(idle)))
            raise EigenlexError(f"--score takes no {name}. For a table, pass --csv.")
        alone = None if pairs or sides[0] is not None else sides[1]
        seeds = _seeds(pairs, *sides) if alone is None else None
        with working(**given(resources)):
            return eigenlex.score_documents(vectors, score, seeds, b=alone, **given(text))
    seeds, settings = _seeds(pairs, *sides), given(study, text, page)
    if listed is not None and search:
        for name, value in search.items():
            require_whole(flag(name), value)
        warn(placing.UNUSED_SEARCH)
        search = {}
    if _is_study(given(settings, resources), intervals, "plot"):
        if listed is None:
            raise EigenlexError("--by needs the words to place. Name them with --words.")
        find = partial(eigenlex.axis_by_group, vectors, seeds, words=listed)
        return _run(find, [vectors], settings, resources, overwrite, form)
    if plot := settings.get("plot"):
        check_plot(plot, overwrite=overwrite)
    placed = placing.axis(vectors, seeds, words=listed, intervals=intervals, **search)
    if plot:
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
    study: Annotated[_Optional | None, _GROUP] = None,
    output: Page = None,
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
    settings = given(study, text, {"output": output})
    is_study = _is_study(given(settings, resources), intervals)
    typed = {"x": (x, x_file), "y": (y, y_file), "a": (a, a_file), "b": (b, b_file)}
    listed = {name: flags.word_list(*both, text) for name, both in typed.items()}
    sets = given(_read_test(test) if test else {}, listed)
    if lacking := [name for name in typed if name not in sets]:
        raise EigenlexError(
            f"--{lacking[0]} is missing. Give all of --x, --y, --a and --b, or a test file."
        )
    if not is_study:
        return run_test(vectors, **sets, intervals=intervals)
    find = partial(eigenlex.weat_by_group, vectors, **sets)
    return _run(find, [vectors], settings, resources, overwrite, form)


def _is_study(settings: Mapping[str, Any], intervals: bool | None, *own: str) -> bool:
    """Refuse the flags that only serve `--by` without it, and warn of one that it leaves unused."""
    if "by" not in settings and (idle := [k for k in settings if k not in ("encoding", *own)]):
        raise EigenlexError(f"{flag(idle[0])} needs --by, the field of the groups.")
    if "by" in settings and intervals is False:
        warn("--no-intervals is not used with --by, whose intervals need no resamples.")
    return "by" in settings


def _read_test(path: Path) -> dict[str, list[str]]:
    """Return the four sets of an association test, from ours or May and others' layout of JSON."""
    advice = 'Write it as {"x": ["word", ...], "y": [...], "a": [...], "b": [...]}.'
    text = "".join(read_lines(path))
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


@verb(csv=True)
def passages(
    corpus: list[Path],
    /,
    *,
    words: Annotated[list[str], Parameter(json_list=False)],
    window: int = 15,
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
    top = 20 if top is None and form == "text" else top
    asked = [word for typed in words for word in typed.split(",") if word.strip()]
    settings = given(source, {"tokenizer": tokenizer, "language": language})
    found = eigenlex.passages(corpus, asked, window=window, top=top, seed=seed, **settings)
    one_file = len(corpus) == 1 and corpus[0].is_file()
    return extended(found, found._text(hidden=("folder", *["file"] * one_file)))


def _run(
    find: Callable[..., "Findings"],
    sources: list[Path],
    settings: dict[str, Any],
    resources: flags.ResourceFlags,
    overwrite: bool,
    form: Form,
) -> Reply:
    """Run a study, and write what its settings ask for. That is checked before the work starts."""
    page, plot, title = (settings.pop(name, None) for name in ("output", "plot", "title"))
    if quoted := settings.pop("passages", False):
        _require_files(settings.get("corpus", sources))
        if form == "csv" and page is None:
            warn("--passages is not used with --csv. They come with the text, JSON or a page.")
    if page is not None:
        refuse_existing(page, overwrite=overwrite)
        if page.is_dir():
            raise EigenlexError(f"{page} is a folder. Give the page a name such as page.html.")
    elif title is not None:
        raise EigenlexError("--title is for the page. Name that with --output.")
    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    with working(**given(resources)) as seconds:
        found = find(**settings)
        if page is not None:
            write = partial(eigenlex.write_comparison, overwrite=overwrite)
            write(found, page, passages=quoted, title=title)
        words, series, label = found._figure() if plot or form != "csv" else ([], {}, "")
        if plot is not None:
            save_study(found, series, label, plot)
        if form == "csv":
            warn(found.design)
            return Reply(None, (), found._csv())
        quotes = {"passages": found._quotes(words)} if quoted else {}
    lines = []
    for word, own in quotes.get("passages", {}).items():
        texts = (f"{q.group}: … {q.before}{q.word}{q.after}… ({q.source})" for q in own)
        lines += [f"\n{word}", *map(_INDENTED.fill, texts)]
    lines += [f"Wrote {path}." for path in (page, series and plot) if path] + [timing(seconds)]
    return extended(found, before=_heading(found), after=lines, **quotes, seconds=seconds)


def _require_files(sources: list[Path]) -> None:
    for source in sources:
        if str(source) == "-" or (source.exists() and not (source.is_dir() or source.is_file())):
            raise EigenlexError(
                f"--passages takes a second reading, and {source} cannot be read again."
                " Save the text to a file, and pass that."
            )


def _heading(found: "Findings") -> Iterator[Block]:
    origin, tokenizer = found._study.origin, found._study.vocabulary.tokenizer
    phrases = None if tokenizer is None or tokenizer.phrases is None else len(tokenizer.phrases)
    read, left_out = (origin.account.read, origin.account.left_out) if origin.account else ((), ())
    facts = {"read": read, "left_out": left_out, "phrases": phrases, "tokens": origin.tokens}
    yield from account_lines(facts)
    clustered = any(group.clusters != group.documents for group in found.groups)
    sizes = {size: f"{{{size}:,}}" for size in ("documents", *["clusters"] * clustered, "tokens")}
    yield TextTable(found.groups, {found.by + " " * (found.by in sizes): "{name}", **sizes})
    advice = " If one author wrote many, pass --cluster." * (found.cluster is None)
    yield f"{found.design}{advice} Uses are compared in {found.space}.\n"

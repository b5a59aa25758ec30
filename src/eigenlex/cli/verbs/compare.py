"""`eigenlex compare`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from eigenlex.analysis.comparison.results import Usage, WordChange, group_table
from eigenlex.cli import flags
from eigenlex.cli.console import timing, working
from eigenlex.cli.flags import given
from eigenlex.cli.render import Form, Reply, verb
from eigenlex.cli.verbs.info import account_lines
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.model.results import INTERVAL, Block, TextTable
from eigenlex.report.plots import check_plot, save_courses

if TYPE_CHECKING:
    from eigenlex.analysis.comparison.compare import Comparison

TOP = 10
_COLUMNS = {
    "word": "{word}",
    "change": "{change:.2f}",
    INTERVAL: "{low:.2f} to {high:.2f}",
    "p": "{p:.2g}",
    "q": "{q:.2g}",
    "uses": "{uses:>}",
    "documents": "{documents:>}",
}


@verb(csv=True)
def compare(
    corpus: list[Path],
    /,
    *,
    by: Annotated[str, Parameter(group="Groups")],
    grouping: flags.GroupFlags = None,
    words: flags.WordList = None,
    words_file: Path | None = None,
    top: int | None = None,
    output: flags.OptionalOutput = None,
    passages: bool = False,
    title: str | None = None,
    plot: Path | None = None,
    text: flags.TextFlags = None,
    resources: flags.ResourceFlags = None,
    overwrite: flags.Overwrite = False,
    form: Form,
) -> Reply:
    """Test every word for a difference in use between groups or periods.

    Args:
        corpus: Tables, files or folders of text; `-` for standard input.
        by: The field that gives the groups, such as a column, or `folder`.
        words: Test only these words, chosen in advance, with commas between.
        words_file: A file of more such words, one on each line.
        top: How many words to show with their neighbours and contexts (default 10, or all of
            --words). JSON and CSV list every tested word.
        output: Also write a page to share, as HTML.
        passages: Quote the text on that page.
        title: The page's heading.
        plot: Also draw the shown words' course over the groups, as a .png, .svg or .pdf file.
    """
    from eigenlex.analysis.comparison.compare import compare as compare_groups
    from eigenlex.report.comparison import check_page, write_comparison

    if top is not None:
        require_whole("--top", top)
        if form == "csv" and plot is None:
            warn("--top is not used with --csv, which lists every tested word.")
    if output is not None:
        check_page(output, corpus if passages else (), overwrite=overwrite)
    elif passages or title is not None:
        raise EigenlexError("--passages and --title are for the page. Name that with --output.")
    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    asked = flags.word_list(words, words_file)
    with working(**given(resources)) as seconds:
        found = compare_groups(corpus, by, words=asked, **given(grouping, text))
        shown = found.discoveries[: top or TOP] if asked is None else found.words[:top]
        usages = found._usages(shown)
        if output is not None:
            write_comparison(found, output, passages=passages, title=title, overwrite=overwrite)
    if plot is not None:
        save_courses(usages, plot)
    facts = {name: value for name, value in vars(found).items() if not name.startswith("_")}
    facts |= {"words": list(map(vars, found.words)), "usage": usages, "seconds": seconds}
    lines = _text(found, shown, usages, course="breaks" in given(grouping))
    wrote = [f"Wrote {path}." for path in (output, plot if usages else None) if path]
    return Reply(facts, chain(lines, wrote, [timing(seconds)]), found._csv())


def _text(
    found: "Comparison", shown: tuple[WordChange, ...], usages: list[Usage], *, course: bool
) -> Iterator[Block]:
    origin, tokenizer = found._study.origin, found._study.vocabulary.tokenizer
    phrases = None if tokenizer is None or tokenizer.phrases is None else len(tokenizer.phrases)
    read, left_out = (origin.account.read, origin.account.left_out) if origin.account else ((), ())
    facts = {"read": read, "left_out": left_out, "phrases": phrases, "tokens": origin.tokens}
    yield from account_lines(facts)
    yield group_table(found.groups, found.by)
    if found.cluster is None:
        yield "Documents are taken to be independent. If one author wrote many, pass --cluster."
    else:
        yield f"Documents are clustered by {found.cluster}."
    yield f"\n{found.summary}\n"
    if not shown:
        return
    yield TextTable(map(_row, shown), _COLUMNS)
    width = max(len(group.name) for group in found.groups)
    for word, usage in zip(shown, usages, strict=True):
        yield f"\n{word.word}" + ("" if word in found.discoveries else " (not shown to differ)")
        for part in usage.groups:
            lines = [f"like  {', '.join(part.neighbors)}", f"near  {', '.join(part.contexts)}"]
            if course and part.change:
                lines.append(f"moved {part.change:.2f} ({part.low:.2f} to {part.high:.2f})")
            for k, line in enumerate(["too few uses"] if part.change is None else lines):
                yield f"  {'' if k else part.group:<{width}}  {line}".rstrip()
    yield ""


def _row(word: WordChange) -> dict[str, object]:
    counts = {"uses": word.uses, "documents": word.documents}
    return vars(word) | {name: "/".join(map(str, by.values())) for name, by in counts.items()}

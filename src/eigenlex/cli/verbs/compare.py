"""`eigenlex compare`, and the output that it shares with `axis --by` and `weat --by`."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from eigenlex.analysis.comparison.results import (
    DISCOVERY,
    Quote,
    Series,
    Usage,
    WordChange,
    group_table,
)
from eigenlex.cli import flags
from eigenlex.cli.flags import given
from eigenlex.cli.render import Form, Reply, timing, verb, working
from eigenlex.cli.verbs.info import account_lines
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.model.results import INTERVAL, Block, TextTable
from eigenlex.report.comparison import check_page, write_comparison
from eigenlex.report.plots import check_plot, save_study

if TYPE_CHECKING:
    from eigenlex.analysis.comparison.compare import Comparison
    from eigenlex.analysis.comparison.findings import Findings
    from eigenlex.analysis.comparison.side_by_side import Placements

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
    by: Annotated[str, Parameter(group="Study")],
    design: flags.DesignFlags = None,
    words: flags.WordList = None,
    words_file: Path | None = None,
    top: int | None = None,
    output: flags.Page = None,
    shown: flags.ShownFlags = None,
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
    from eigenlex.analysis.comparison.compare import compare as compare_groups

    outputs = Outputs(corpus, output, overwrite, **given(shown))
    if top is not None:
        require_whole("--top", top)
        if form == "csv" and outputs.plot is None:
            warn("--top is not used with --csv, which lists every tested word.")
    asked = flags.word_list(words, words_file, text)
    with working(**given(resources)) as seconds:
        found = compare_groups(corpus, by, words=asked, **given(design, text))
        rows = found.discoveries[: top or TOP] if asked is None else found.words[:top]
        names = [row.word for row in rows]
        usages = found._usages(names)
        is_time = found.groups[0].middle is not None
        label = "change since the first period with a value" if is_time else "change"
        drawn = found._series(usages), label
        lines = _text(found, rows, usages)
        return outputs.reply(found, form, seconds, names, drawn, lines, usage=usages)


@dataclass(frozen=True)
class Outputs:
    """What a study is to write. All is checked before the work starts."""

    sources: Sequence[Path]
    page: Path | None
    overwrite: bool
    passages: bool = False
    title: str | None = None
    plot: Path | None = None

    def __post_init__(self) -> None:
        check_page(self.page, self.sources if self.passages else (), overwrite=self.overwrite)
        if self.title is not None and self.page is None:
            raise EigenlexError("--title is for the page. Name that with --output.")
        if self.plot is not None:
            check_plot(self.plot, overwrite=self.overwrite)

    def of_placements(self, found: "Placements", form: Form, seconds: dict[str, float]) -> Reply:
        """Write and return the result of `axis --by` or `weat --by`."""
        words = list(dict.fromkeys(row.word for row in found.words))
        return self.reply(found, form, seconds, words, found._figure(), found._text())

    def reply(
        self,
        found: "Findings",
        form: Form,
        seconds: dict[str, float],
        words: Sequence[str],
        drawn: tuple[Sequence[Series], str],
        lines: Iterable[Block],
        **keys: object,
    ) -> Reply:
        """Write the page and the plot, and put the design before a verb's own `lines`."""
        from eigenlex.analysis.comparison.quotes import find_quotes

        quotes: dict[str, list[Quote]] = {}
        if self.passages and form != "csv":
            ids = map(found._study.vocabulary.ids.__getitem__, words)
            keys["passages"] = quotes = dict(
                zip(words, find_quotes(found._study, ids), strict=True)
            )
        elif self.passages and self.page is None:
            warn("--passages is not used with --csv. They come with the text, JSON or a page.")
        if self.page is not None:
            page = {"passages": self.passages, "title": self.title, "overwrite": self.overwrite}
            write_comparison(found, self.page, **page)  # type: ignore[arg-type]
        if self.plot is not None:
            save_study(found, *drawn, self.plot)
        if form == "csv":
            warn(found.design)

        def text() -> Iterator[Block]:
            yield from (*_heading(found), *lines)
            for word, own in quotes.items():
                yield from (f"\n{word}", *map(_quote, own))
            yield from (f"Wrote {path}." for path in (self.page, drawn[0] and self.plot) if path)
            yield timing(seconds)

        return Reply(found._json() | keys | {"seconds": seconds}, text(), found._csv())


def _heading(found: "Findings") -> Iterator[Block]:
    origin, tokenizer = found._study.origin, found._study.vocabulary.tokenizer
    phrases = None if tokenizer is None or tokenizer.phrases is None else len(tokenizer.phrases)
    read, left_out = (origin.account.read, origin.account.left_out) if origin.account else ((), ())
    facts = {"read": read, "left_out": left_out, "phrases": phrases, "tokens": origin.tokens}
    yield from account_lines(facts)
    yield group_table(found.groups, found.by)
    advice = " If one author wrote many, pass --cluster." * (found.cluster is None)
    yield f"{found.design}{advice} Uses are compared in {found.space}.\n"


def _quote(quote: Quote) -> str:
    text = f"{quote.group}: … {quote.before}{quote.word}{quote.after}… ({quote.source})"
    return textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    ")


def _text(found: "Comparison", rows: Sequence[WordChange], usages: list[Usage]) -> Iterator[Block]:
    yield f"{found.summary}\n"
    if not rows:
        return
    yield TextTable(map(_row, rows), _COLUMNS)
    width = max(len(group.name) for group in found.groups)
    course = found.groups[0].middle is not None and len(found.groups) > 2
    for word, usage in zip(rows, usages, strict=True):
        yield f"\n{word.word}" + " (not shown to differ)" * (word.q > DISCOVERY)
        for part in usage.groups:
            lines = [f"like  {', '.join(part.neighbors)}", f"near  {', '.join(part.contexts)}"]
            if course and part.change:
                lines.append(f"moved {part.change:.2f} ({part.low:.2f} to {part.high:.2f})")
            for k, line in enumerate(lines if part.neighbors else ["too few uses"]):
                yield f"  {'' if k else part.group:<{width}}  {line}".rstrip()
    yield ""


def _row(word: WordChange) -> dict[str, object]:
    counts = {"uses": word.uses, "documents": word.documents}
    return vars(word) | {name: "/".join(map(str, by.values())) for name, by in counts.items()}

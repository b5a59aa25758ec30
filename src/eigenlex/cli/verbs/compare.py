"""`eigenlex compare`."""

from pathlib import Path
from typing import TYPE_CHECKING

from eigenlex.analysis.comparison.results import Usage, WordChange, flat
from eigenlex.cli.console import one_format, say, say_csv, say_json, say_table, timing, working
from eigenlex.cli.flags import Csv, Json, OptionalOutput, Overwrite, ResourceFlags, TextFlags, given
from eigenlex.cli.matches import span
from eigenlex.cli.study_flags import (
    Breaks,
    By,
    Cluster,
    Groups,
    Seed,
    WordList,
    say_groups,
    word_list,
)
from eigenlex.cli.verbs.info import account_lines
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.report.plots import check_plot, save_courses

if TYPE_CHECKING:
    from eigenlex.analysis.comparison.compare import Comparison

TOP = 10


def compare(
    corpus: list[Path],
    /,
    *,
    by: By,
    groups: Groups = None,
    breaks: Breaks = None,
    cluster: Cluster = None,
    seed: Seed = None,
    words: WordList = None,
    words_file: Path | None = None,
    top: int | None = None,
    output: OptionalOutput = None,
    passages: bool = False,
    title: str | None = None,
    plot: Path | None = None,
    text: TextFlags = None,
    resources: ResourceFlags = None,
    overwrite: Overwrite = False,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Test every word for a difference in use between groups or periods.

    Args:
        corpus: Tables, files or folders of text; `-` for standard input.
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

    one_format(json, csv)
    if top is not None:
        require_whole("--top", top)
        if csv and plot is None:
            warn("--top is not used with --csv, which lists every tested word.")
    if output is not None:
        check_page(output, corpus if passages else (), overwrite=overwrite)
    elif passages or title is not None:
        raise EigenlexError("--passages and --title are for the page. Name that with --output.")
    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    asked = word_list(words, words_file)
    grouping = {"groups": groups, "breaks": breaks, "cluster": cluster, "seed": seed}
    with working(**given(resources)) as seconds:
        found = compare_groups(corpus, by, words=asked, **given(grouping, text))
        shown = found.discoveries[: top or TOP] if asked is None else found.words[:top]
        usages = found._usages(shown)
        if output is not None:
            write_comparison(found, output, passages=passages, title=title, overwrite=overwrite)
    if plot is not None:
        save_courses(usages, plot)
    if json:
        facts = {name: value for name, value in vars(found).items() if not name.startswith("_")}
        rows = list(map(vars, found.words))
        say_json({**facts, "words": rows, "usage": usages, "seconds": seconds})
    elif csv:
        say_csv(map(flat, found.words))
    else:
        _say_result(found, shown, usages, course=breaks is not None)
        for path in filter(None, (output, plot if usages else None)):
            say(f"Wrote {path}.")
        say(timing(seconds))


def _say_result(
    found: "Comparison", shown: tuple[WordChange, ...], usages: list[Usage], *, course: bool
) -> None:
    origin, tokenizer = found._study.origin, found._study.vocabulary.tokenizer
    phrases = None if tokenizer is None or tokenizer.phrases is None else len(tokenizer.phrases)
    read, left_out = (origin.account.read, origin.account.left_out) if origin.account else ((), ())
    facts = {"read": read, "left_out": left_out, "phrases": phrases, "tokens": origin.tokens}
    for line in account_lines(facts):
        say(line)
    say_groups(found.groups, found.by)
    if found.cluster is None:
        say("Documents are taken to be independent. If one author wrote many, pass --cluster.")
    else:
        say(f"Documents are clustered by {found.cluster}.")
    say(f"\n{found.summary}\n")
    if not shown:
        return
    say_table(
        [("word", "change", "95% interval", "p", "q", "uses", "documents"), *map(_row, shown)]
    )
    width = max(len(group.name) for group in found.groups)
    for word, usage in zip(shown, usages, strict=True):
        say(f"\n{word.word}" + ("" if word in found.discoveries else " (not shown to differ)"))
        for part in usage.groups:
            lines = [f"like  {', '.join(part.neighbors)}", f"near  {', '.join(part.contexts)}"]
            if course and part.change:
                lines.append(f"moved {part.change:.2f} ({span(part.low, part.high, '.2f')})")
            for k, line in enumerate(["too few uses"] if part.change is None else lines):
                say(f"  {'' if k else part.group:<{width}}  {line}".rstrip())
    say()


def _row(word: WordChange) -> tuple[str, ...]:
    counts = ("/".join(map(str, counts.values())) for counts in (word.uses, word.documents))
    interval = span(word.low, word.high, ".2f")
    return word.word, f"{word.change:.2f}", interval, f"{word.p:.2g}", f"{word.q:.2g}", *counts

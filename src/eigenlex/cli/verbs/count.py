"""`eigenlex count` and `merge`."""

from pathlib import Path

from eigenlex.cli.console import say, say_json, timing, working
from eigenlex.cli.flags import (
    CountFlags,
    Json,
    Output,
    Overwrite,
    Preset,
    ResourceFlags,
    TextFlags,
    given,
)
from eigenlex.cli.verbs.info import account_lines, describe
from eigenlex.engine import stages
from eigenlex.formats.storage.writer import check_output
from eigenlex.model.counts import Counts


def count(
    corpus: list[Path],
    /,
    *,
    output: Output,
    preset: Preset = "default",
    vocabulary: Path | None = None,
    text: TextFlags = None,
    counting: CountFlags = None,
    resources: ResourceFlags = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Turn text into stored counts, to train on many times.

    Args:
        corpus: Files, folders or quoted patterns of text, tables or Wikipedia dumps; `-` for
            standard input.
        vocabulary: Earlier counts. Use their words and settings, so that `merge` can add the two.
    """
    check_output(output, overwrite=overwrite)
    with working(output, **given(resources)) as seconds:
        settings = given(text, counting)
        counts = stages.count(corpus, preset=preset, vocabulary=vocabulary, **settings)
        counts.save(output, overwrite=overwrite)
    announce(counts, output, seconds, json=json)


def announce(counts: Counts, output: Path, seconds: dict[str, float], *, json: bool) -> None:
    """Say what was written."""
    facts = describe(counts)
    if json:
        say_json({**facts, "seconds": seconds})
        return
    say(f"Wrote {output}: {len(counts.vocabulary):,} words by {counts.contexts:,} contexts.")
    for line in account_lines(facts):
        say(line)
    say(timing(seconds))


def merge(
    counts: list[Path],
    /,
    *,
    output: Output,
    resources: ResourceFlags = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Add stored counts over one vocabulary.

    Args:
        counts: Folders of counts. Count new text with `count --vocabulary OLD` to make them fit.
    """
    check_output(output, overwrite=overwrite)
    with working(**given(resources)) as seconds:
        total = stages.merge(counts)
        total.save(output, overwrite=overwrite)
    announce(total, output, seconds, json=json)

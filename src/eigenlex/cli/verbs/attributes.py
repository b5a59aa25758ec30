"""`eigenlex attributes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from eigenlex.cli.console import one_format, percent, say, say_csv, say_json, say_table, working
from eigenlex.cli.flags import (
    CountFlags,
    Csv,
    Json,
    OptionalOutput,
    Overwrite,
    Paths,
    ResourceFlags,
    TextFlags,
    given,
)
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.formats.storage.atomic import refuse_existing

if TYPE_CHECKING:
    from eigenlex.analysis.attributes.results import Attributes, HeldOut

_COLUMNS = ("attribute", "strength", "incidence", "separation", "positive", "negative")
_BINARY = 0.8
_METHODS = {
    "poisson": "a Poisson fit of the counts",
    "pmi": "a least-squares fit of the PMI",
    "vectors": "the vectors alone; strengths hold only if their dot products are the PMI",
}


def attributes(
    source: list[Path],
    /,
    *,
    output: OptionalOutput = None,
    count: int | None = None,
    top: int = 6,
    held_out: bool = False,
    corpus: Paths = None,
    read_as: Literal["text", "vectors"] | None = None,
    seed: int = 0,
    text: TextFlags = None,
    counting: CountFlags = None,
    resources: ResourceFlags = None,
    overwrite: Overwrite = False,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Recover the binary attributes behind text, counts or vectors.

    Args:
        source: Text, stored counts, a model, or another tool's vector file.
        output: Where to write the CSV table: each word, then +1 or -1 for each attribute.
        count: How many attributes to give (default: as many as stand out from noise, up to 32).
        top: How many words to show at each pole (default 6, at most 10).
        held_out: Also fit half of the text, and say how much of the other half's PMI is explained.
        corpus: A model's text or stored counts, if they have moved.
        read_as: `vectors` uses a model's vectors and not its counts; either says what a file is.
        seed: The seed of the search (default 0).
    """
    from eigenlex.analysis.attributes import from_source
    from eigenlex.analysis.attributes.results import POLE_WORDS

    one_format(json, csv)
    if csv and held_out:
        raise EigenlexError("The table of --csv has no place for --held-out. Use --json.")
    require_whole("--top", top, 1, POLE_WORDS)
    if output is not None:
        if output.is_dir():
            raise EigenlexError(f"{output} is a folder. Name a file, such as attributes.csv.")
        refuse_existing(output, overwrite=overwrite)
    options = {"corpus": corpus, "read_as": read_as, **given(text, counting)}
    with working(**given(resources)):
        found = from_source.attributes(source, count=count, seed=seed, held_out=held_out, **options)
    if output is not None:
        found.save(output, overwrite=overwrite)
    if json:
        say_json(_facts(found))
        return
    if csv:
        say_csv(found._rows(), _COLUMNS)
        return
    _show(found, top, asked=count is not None)
    if found.held_out is not None:
        _show_held_out(found.held_out)
    if output is not None:
        say(f"Wrote {output}: {len(found.vocabulary):,} words by {found.count} attributes.")


def _facts(found: "Attributes") -> dict[str, Any]:
    plain = ("count", "strengths", "incidences", "separations", "method", "complete", "held_out")
    facts = {name: getattr(found, name) for name in plain}
    return facts | {"words": len(found.vocabulary), "poles": [p._asdict() for p in found.poles]}


def _show(found: "Attributes", top: int, *, asked: bool) -> None:
    if not found.count:
        say("No attribute stands out from noise: the words meet as if by chance, or too seldom.")
        return
    numbers = zip(found.strengths, found.incidences, found.separations, strict=True)
    rows = [(str(k), *(f"{x:.3f}" for x in row)) for k, row in enumerate(numbers, 1)]
    say_table([("attribute", "strength", "incidence", "separation"), *rows])
    say()
    for k, poles in enumerate(found.poles, 1):
        say(f"{k:<3} +  {', '.join(poles.positive[:top])}")
        say(f"    -  {', '.join(poles.negative[:top])}")
    say(f"\nFrom {_METHODS[found.method]}.")
    say("Separation is 1 for a truly binary attribute, and 0.64 for a bell curve cut in two.")
    if not (found.complete or asked):
        say(f"These {found.count} leave part of the data unexplained; --count asks for more.")
    if np.median(found.separations) < _BINARY:
        say("These are graded, as topics are. For number, tense, gender and the like, train a")
        say("model and run `eigenlex relations MODEL`.")


def _show_held_out(scores: "HeldOut") -> None:
    say("\nVariance of the held-out half's PMI that is explained:")
    rows = {
        f"{scores.count} attributes": scores.attributes,
        "with values tuned to fit": scores.tuned,
        f"{scores.count} principal axes": scores.low_rank,
        "their signs alone": scores.signs,
        "the attributes, shuffled": scores.shuffled,
        "ceiling (the rest is noise)": scores.ceiling,
    }
    say_table((f"  {name}", percent(share)) for name, share in rows.items())

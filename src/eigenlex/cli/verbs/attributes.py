"""`eigenlex attributes`."""

from pathlib import Path
from typing import Literal

from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.flags import given
from eigenlex.cli.render import Form, Reply, extended, verb
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.formats.storage.atomic import refuse_existing


@verb(csv=True)
def attributes(
    source: list[Path],
    /,
    *,
    output: flags.OptionalOutput = None,
    count: int | None = None,
    top: int = 6,
    held_out: bool = False,
    corpus: flags.Paths = None,
    read_as: Literal["text", "vectors"] | None = None,
    seed: int = 0,
    text: flags.TextFlags = None,
    counting: flags.CountFlags = None,
    resources: flags.ResourceFlags = None,
    overwrite: flags.Overwrite = False,
    form: Form,
) -> Reply:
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

    if form == "csv" and held_out:
        raise EigenlexError("The table of --csv has no place for --held-out. Use --json.")
    require_whole("--top", top, 1, POLE_WORDS)
    if output is not None:
        if output.is_dir():
            raise EigenlexError(f"{output} is a folder. Name a file, such as attributes.csv.")
        refuse_existing(output, overwrite=overwrite)
    options = {"corpus": corpus, "read_as": read_as, **given(text, counting)}
    with working(**given(resources)):
        found = from_source.attributes(source, count=count, seed=seed, held_out=held_out, **options)
    wrote = []
    if output is not None:
        found.save(output, overwrite=overwrite)
        wrote = [f"Wrote {output}: {len(found.vocabulary):,} words by {found.count} attributes."]
    return extended(found, found._text(top, count_given=count is not None), after=wrote)

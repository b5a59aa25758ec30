"""`eigenlex attributes`, `diagnose`, `ablate` and `geometry`: the theory, on a user's data."""

from pathlib import Path
from typing import Literal

from eigenlex.cli import flags
from eigenlex.cli.flags import given
from eigenlex.cli.render import Form, Reply, extended, verb, working
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.formats.storage.atomic import refuse_existing
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import Tabular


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
    counting: flags.WideCountFlags = None,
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


@verb(csv=True)
def diagnose(
    model: Path,
    questions: flags.Questions = None,
    /,
    *,
    analogy: tuple[str, str, str, str] | None = None,
    corpus: flags.Paths = None,
    top: int = 5,
    rule: str = "add",
    max_words: flags.MaxWords = None,
    seed: int = 0,
    resources: flags.ResourceFlags = None,
) -> Tabular:
    """Say how additive each family's PMI rows are, and predict its success from them.

    Args:
        model: A model that `train` wrote.
        analogy: Say why one analogy succeeds or fails instead: `--analogy man king woman queen`.
        corpus: The model's text or stored counts, if they have moved.
        top: How many contexts to list for each family (default 5).
        rule: The rule by which accuracy is scored, as in `evaluate` (default `add`).
        seed: The seed of the halves and of the false pairs (default 0).
    """
    from eigenlex.analysis.diagnosis import diagnose as diagnosis

    with working(**given(resources)):
        found = diagnosis.diagnose(
            Embedding.load(model),
            questions,
            corpus=corpus,
            analogy=analogy,
            rule=rule,
            max_words=max_words,
            top=top,
            seed=seed,
        )
    for family in found.families:
        if family.note is not None and analogy is None:
            warn(f"No prediction for {family.name}: {family.note}.")
    return found


@verb(csv=True)
def ablate(
    corpus: Path,
    questions: flags.Questions = None,
    /,
    *,
    level: Literal["matrix", "corpus"] = "matrix",
    together: bool = False,
    matched: bool = False,
    rule: str = "add",
    seed: int = 0,
    preset: flags.Preset = "default",
    text: flags.TextFlags = None,
    counting: flags.CountFlags = None,
    fitting: flags.FitFlags = None,
    resources: flags.ResourceFlags = None,
) -> Tabular:
    """Remove each family's pairs and score it again, beside a control.

    Args:
        corpus: A file, folder or quoted pattern of text; for the level `matrix`, also counts.
        level: `matrix` (default) zeroes the pairs' PMI. `corpus` deletes every sentence that
            holds both words of a pair, and counts again.
        together: Remove all families' pairs at once: three fits in all, not two for each family.
        matched: Add a harder control, which takes as much data from the same words.
        rule: The rule by which accuracy is scored, as in `evaluate` (default `add`).
        seed: The seed of the controls (default 0).
    """
    from eigenlex.paper import ablation

    with working(**given(resources)):
        found = ablation.ablate(
            corpus,
            questions,
            level=level,
            together=together,
            matched=matched,
            rule=rule,
            preset=preset,
            seed=seed,
            **given(text, counting, fitting),
        )
    for note in dict.fromkeys(family.note for family in found.families if family.note):
        warn(f"{', '.join(f.name for f in found.families if f.note == note)}: {note}.")
    return found


@verb(csv=True)
def geometry(
    vectors: flags.Vectors,
    table: Path,
    /,
    *,
    columns: flags.WordList = None,
    period: float | None = None,
    remove: bool = False,
    predict: bool = False,
    plot: Path | None = None,
    corpus: flags.Paths = None,
    seed: int = 0,
    resources: flags.ResourceFlags = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Say what shape a line, a cycle, a map, ratings or a tree takes in the vectors.

    Args:
        table: A column of words, and columns of numbers, or of categories from coarse to fine.
        columns: Which to use, with commas between; by default every column of numbers.
        period: The scale is a cycle of this length, such as 12 for months.
        remove: Also fit again without the words' own block, by the model's recipe.
        predict: Give every word of the vocabulary its predicted values, in --csv and --json.
        plot: Draw the words on their leading axes, in this .png, .svg or .pdf file.
        corpus: The model's text or stored counts, if they have moved.
        seed: The seed of the shuffles (default 0).
    """
    from eigenlex.paper.geometry import geometry as shapes
    from eigenlex.report.plots import check_plot

    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    with working(**given(resources)):
        found = shapes.geometry(
            vectors,
            table,
            columns=columns and ",".join(columns),
            period=period,
            remove=remove,
            predict=predict,
            corpus=corpus,
            seed=seed,
        )
    if plot is not None:
        found.plot(plot, overwrite=overwrite)
    return extended(found, after=[f"Wrote {plot}."] * (plot is not None))

"""The verbs that put the theory to real text, vectors and language models."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import eigenlex
from eigenlex.analysis.word_sets.lookup import split_words
from eigenlex.cli import flags
from eigenlex.cli.flags import given
from eigenlex.cli.render import Form, Reply, extended, verb, working
from eigenlex.errors import EigenlexError, require_whole, suppress_warnings, warn
from eigenlex.formats.storage.atomic import check_folder, refuse_existing
from eigenlex.formats.storage.folders import check_output
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import Block, Tabular, TextTable
from eigenlex.paper import layers as probing
from eigenlex.report.plots import check_plot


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
        found = eigenlex.attributes(source, count=count, seed=seed, held_out=held_out, **options)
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
    with working(**given(resources)):
        of_model = partial(eigenlex.diagnose, model, questions, corpus=corpus, analogy=analogy)
        found = of_model(rule=rule, max_words=max_words, top=top, seed=seed)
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
    with working(**given(resources)):
        of_text = partial(eigenlex.ablate, corpus, questions, **given(text, counting, fitting))
        removal = partial(of_text, level=level, together=together, matched=matched)
        found = removal(rule=rule, preset=preset, seed=seed)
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
    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    with working(**given(resources)):
        of_table = partial(eigenlex.geometry, vectors, table, columns=columns and ",".join(columns))
        found = of_table(period=period, remove=remove, predict=predict, corpus=corpus, seed=seed)
    if plot is not None:
        found.plot(plot, overwrite=overwrite)
    return extended(found, after=[f"Wrote {plot}."] * (plot is not None))


_VALUES = {
    "word": "{word}",
    "value": "{value:+}",
    "probability": "{probability:.2f}",
    "partner": "{partner}",
    "family": "{family}",
}


@verb(csv=True)
def relations(
    vectors: flags.Vectors,
    /,
    *,
    output: flags.OptionalOutput = None,
    max_words: int | None = None,
    words: list[str] | None = None,
    false: float = 0.1,
    corpus: flags.Paths = None,
    top: int = 50,
    seed: int = 0,
    threads: flags.Threads = None,
    memory: str | None = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Find the families of word pairs that share an offset, such as the plural.

    Args:
        output: A folder for the best 50 pairs of each family, as questions for `evaluate`.
        max_words: Search this many of the most frequent words (default 20,000, at most 100,000).
        words: Show these words' values and partners in place of the families; commas between.
        false: Cut each list where this share of its pairs is estimated to be false (default 0.1).
        corpus: The model's text, if it has moved. It shows which families are only names.
        top: How many families to list (default 50). --json and --csv give all, with every pair.
        seed: The seed of the search (default 0).
        memory: The most memory to take, such as `2G`. A search that needs more is refused.
    """
    from eigenlex.analysis.relations import find
    from eigenlex.analysis.relations.results import QUESTIONS_FILE

    require_whole("--top", top)
    if output is not None:
        check_folder(output, [QUESTIONS_FILE], overwrite=overwrite)
    model = Embedding.load(vectors)
    asked = split_words(words or (), model.vocabulary)
    with suppress_warnings():
        searched = find.frequent_words(model, max_words) if asked else ()
    for word in asked:
        if model.vocabulary.index(word) not in searched:
            raise EigenlexError(f"{word!r} is too rare to be searched. Raise --max-words.")
    with working(**given({"threads": threads, "memory": memory})):
        found = find.relations(model, max_words=max_words, false=false, corpus=corpus, seed=seed)
    wrote = []
    if output is not None and found.families:
        found.save(output, overwrite=overwrite)
        wrote = [f"Wrote {output / QUESTIONS_FILE}: questions in {len(found.families)} families."]
    elif output is not None:
        warn(f"No family was found, so nothing was written to {output}.")
    if not asked:
        return extended(found, found._text(top), after=wrote)
    rows = []
    for word in asked:
        row = found.vocabulary.index(word)
        partners = {partner.family: partner.word for partner in found.partners(word)}
        for k in found.values[row].nonzero()[0]:
            name, value = found.families[k].name, int(found.values[row, k])
            known = {"word": word, "family": name, "value": value, "partner": partners.get(name)}
            rows.append(known | {"probability": float(found.probabilities[row, k])})
    alone = [word for word in asked if all(row["word"] != word for row in rows)]
    notes = [f"In no family: {', '.join(alone)}."] if alone else []
    table = ("word", "family", "value", "partner", "probability"), rows
    text: list[Block] = [TextTable(rows, _VALUES), *notes, *wrote]
    return Reply(found._json() | {"partners": rows}, text, table)


@verb(csv=True)
def layers(
    model: Path,
    questions: flags.Questions = None,
    /,
    *,
    word_list: Path | None = None,
    max_words: int | None = None,
    template: str = probing.TEMPLATE,
    pooling: probing.Pooling = "mean",
    standardize: Annotated[bool, Parameter(negative="--no-standardize")] = True,
    untrained: bool = False,
    rule: str = "add",
    layer: int | None = None,
    output: flags.OptionalOutput = None,
    plot: Path | None = None,
    threads: flags.Threads = None,
    memory: str | None = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Score each layer of a language model on analogies.

    Args:
        model: A folder that transformers wrote, or a name on Hugging Face as `hf:NAME`.
        word_list: A file of words, one on each line, or a stored model whose words are taken;
            by default, the words of the questions.
        max_words: Take only this many of the first words.
        template: The text that the model reads, with {} where the word goes; by default, the
            word after a blank.
        pooling: A word of several tokens gets their `mean` (default), the `first` or the `last`.
        standardize: Give each coordinate mean 0 and variance 1 over the words (default).
        untrained: Use random weights in place of the model's own, as a control.
        rule: As for `evaluate` (default `add`).
        layer: Score only this layer; 0 is the input to the first block.
        output: Save that layer there as a model, which every other verb reads.
        plot: Also draw each family's accuracy against the layer, as a .png, .svg or .pdf file.
        memory: The most memory for the layers' vectors, such as `4G`.
    """
    if output is not None:
        if layer is None:
            raise EigenlexError("--output saves one layer as a model. Choose it with --layer.")
        check_output(output, overwrite=overwrite)
    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    with working(**flags.given({"threads": threads, "memory": memory})) as seconds:
        asked = partial(probing.layers, model, questions, word_list=word_list, max_words=max_words)
        read = partial(asked, template=template, pooling=pooling, standardize=standardize)
        found = read(untrained=untrained, layer=layer, rule=rule)
        if output is not None and layer is not None:
            found.embeddings[layer].save(output, overwrite=overwrite)
    if plot is not None:
        probing.save_plot(found, plot)
    wrote = [f"Wrote layer {layer} to {output}."] * (output is not None)
    return extended(found, before=flags.question_note(questions), after=wrote, seconds=seconds)

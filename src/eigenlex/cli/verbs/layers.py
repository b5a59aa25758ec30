"""`eigenlex layers`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenlex.cli.console import one_format, percent, say, say_csv, say_json, say_table, working
from eigenlex.cli.flags import Csv, Json, OptionalOutput, Overwrite, Questions, given
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.writer import check_output
from eigenlex.paper import layers as probing
from eigenlex.paper.language_models import Pooling
from eigenlex.paper.layers import save_plot
from eigenlex.report.plots import check_plot


def layers(
    model: Path,
    questions: Questions = None,
    /,
    *,
    word_list: Path | None = None,
    max_words: int | None = None,
    template: str = probing.TEMPLATE,
    pooling: Pooling = "mean",
    standardize: Annotated[bool, Parameter(negative="--no-standardize")] = True,
    untrained: bool = False,
    rule: str = "add",
    layer: int | None = None,
    output: OptionalOutput = None,
    plot: Path | None = None,
    threads: int | None = None,
    memory: str | None = None,
    overwrite: Overwrite = False,
    json: Json = False,
    csv: Csv = False,
) -> None:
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
        threads: How many threads to use (default: every core). The result is the same.
        memory: The most memory for the layers' vectors, such as `4G`.
    """
    one_format(json, csv)
    if output is not None:
        if layer is None:
            raise EigenlexError("--output saves one layer as a model. Choose it with --layer.")
        check_output(output, overwrite=overwrite)
    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    with working(**given({"threads": threads, "memory": memory})) as seconds:
        found = probing.layers(
            model,
            questions,
            word_list=word_list,
            max_words=max_words,
            template=template,
            pooling=pooling,
            standardize=standardize,
            untrained=untrained,
            layer=layer,
            rule=rule,
        )
        if output is not None and layer is not None:
            found.embeddings[layer].save(output, overwrite=overwrite)
    if plot is not None:
        save_plot(found, plot)
    if json:
        shown = {name: value for name, value in vars(found).items() if name != "embeddings"}
        say_json({**shown, "seconds": seconds})
    elif csv:
        say_csv(probing.layer_rows(found))
    else:
        if questions is None:
            say("Questions: the built-in English set (model-labelled).")
        _show(found)
        if output is not None:
            say(f"Wrote layer {layer} to {output}.")


def _show(found: probing.Layers) -> None:
    rows = [(str(s.layer), percent(s.accuracy), percent(s.baseline)) for s in found.layers]
    say_table([("layer", "accuracy", "baseline"), *rows])
    table = [("family", "best layer", "accuracy", "baseline", "answered")]
    for curve in (curve for curve in found.curves[1:] if curve[0].answered):
        score, best = max(zip(found.layers, curve, strict=True), key=lambda x: x[1].accuracy or 0)
        numbers = (str(score.layer), percent(best.accuracy), percent(best.baseline))
        table.append((best.name, *numbers, f"{best.answered:,} of {best.total:,}"))
    if found.answered:
        say()
        say_table(table)
    say("\nThe baseline answers with the nearest neighbour of c, and so uses no offset.")
    say(
        f"Answered {found.answered:,} of {found.total:,} questions. Of the {found.words:,} words,"
        f" {found.split:,} are several tokens."
    )
    say(f"Protocol: {found.protocol}.")

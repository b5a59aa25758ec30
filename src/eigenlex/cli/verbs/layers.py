"""`eigenlex layers`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenlex.cli import flags
from eigenlex.cli.render import Reply, extended, verb, working
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.folders import check_output
from eigenlex.paper import layers as probing
from eigenlex.report.plots import check_plot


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
        probing.save_plot(found, plot)
    wrote = [f"Wrote layer {layer} to {output}."] * (output is not None)
    return extended(found, before=flags.question_note(questions), after=wrote, seconds=seconds)

"""Flags that several verbs share. Each is None unless given, which leaves it to the preset."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

Output = Annotated[Path, Parameter(name=["--output", "-o"], help="Where to write the result.")]
OptionalOutput = Annotated[Path | None, Parameter(name=["--output", "-o"])]
Paths = Annotated[list[Path] | None, Parameter(consume_multiple=True)]
Questions = Annotated[
    Path | None,
    Parameter(
        help="A file or folder of questions; by default a small, model-labelled English set."
    ),
]
Overwrite = Annotated[bool, Parameter(help="Replace the output if it exists.")]
Json = Annotated[bool, Parameter(help="Print the result as JSON.")]
Vectors = Annotated[Path, Parameter(help="A model, or another tool's vector file.")]
Preset = Annotated[
    Literal["default", "plain", "paper"], Parameter(help="The settings that other flags override.")
]
MaxWords = Annotated[int | None, Parameter(help="Use only this many of the most frequent words.")]
Dim = Annotated[int | None, Parameter(help="Use only this many dimensions.")]
Exclude = Annotated[
    bool | None,
    Parameter(
        negative="--no-exclude",
        help="Strike A, B and C from the answers; the default, but for `paper` and `vanilla`.",
    ),
]


@Parameter(name="*", group="Text")
@dataclass(frozen=True, kw_only=True)
class TextFlags:
    """How text is read.

    Attributes:
        tokenizer: `words` (default), `letters`, `whitespace` for text that is already split, or
            `icu` or `characters` for scripts without spaces.
        language: The language's code: `tr` and `az` change casing; `fr`, `it` and `ca` split at
            apostrophes; `zh`, `ja` and `th` use ICU.
        encoding: The text's encoding, if it is not UTF-8 and has no byte-order mark.
        errors: `replace` passes over bytes that do not decode; `strict` (default) stops.
        documents: `line`, `paragraph` or `file`. No context crosses a document's end. By default
            a line, or a paragraph where lines are hard-wrapped.
        input_format: `text`, `csv` (any separator) or `jsonl`, if a file is not recognised.
        text_column: A table's text column, by name or number; several are joined by commas.
        min_count: Leave out words seen fewer times (default 5).
        max_words: Keep only this many of the most frequent words.
    """

    tokenizer: str | None = None
    language: str | None = None
    encoding: str | None = None
    errors: str | None = None
    documents: str | None = None
    input_format: str | None = None
    text_column: str | None = None
    min_count: int | None = None
    max_words: int | None = None


@Parameter(name="*", group="Counting")
@dataclass(frozen=True, kw_only=True)
class CountFlags:
    """How contexts are counted.

    Attributes:
        window: How many words on each side are context.
        weighting: How a pair's weight falls with distance.
        contexts: How many of the most frequent words are contexts, or `all`.
        near_contexts: How many are also counted by side, within two words; 0 for none.
    """

    window: int | None = None
    weighting: Literal["harmonic", "linear", "flat"] | None = None
    contexts: int | Literal["all"] | None = None
    near_contexts: int | None = None


@Parameter(name="*", group="Fitting")
@dataclass(frozen=True, kw_only=True)
class FitFlags:
    """How counts are factored.

    Attributes:
        dim: The number of dimensions (default 300, or what a small corpus has).
        target: The matrix to factor: M, log(M + ε), max(log M, 0) or 2(M - 1)/(M + 1).
        epsilon: The ε of log(M + ε).
        centered: Subtract log(1 + ε), so that independent words score zero.
        damping: Words above this share of the tokens count for less; 0 for none.
        frequency_power: Weight rows and columns by their frequency to this power.
        tolerance: The largest residual of an eigenpair, as a share of its eigenvalue.
        eigenvalue_power: Scale each eigenvector by its eigenvalue to this power.
        near_weight: The weight of the near contexts, which carry grammar; 0 for none.
        spelling: The weight of a word's character n-grams; 0 for none.
    """

    dim: int | None = None
    target: Literal["ratio", "pmi", "ppmi", "mstar"] | None = None
    epsilon: float | None = None
    centered: Annotated[bool | None, Parameter(negative="--no-centered")] = None
    damping: float | None = None
    frequency_power: float | None = None
    tolerance: float | None = None
    eigenvalue_power: float | None = None
    near_weight: float | None = None
    spelling: float | None = None


@Parameter(name="*", group="Resources")
@dataclass(frozen=True, kw_only=True)
class ResourceFlags:
    """What a run may use.

    Attributes:
        threads: How many threads to use (default: every core; past two, one for each 250 MB of
            memory at most). The result is the same.
        memory: The most memory to take, such as `4G`; the rest goes through the disk.
        device: `cpu` (default), or `cuda` for an NVIDIA card.
        scheduler: The address of a Dask scheduler, to spread the work over its cluster.
        workdir: Where shards are kept during the run (default: beside the output).
    """

    threads: int | None = None
    memory: str | None = None
    device: Literal["cpu", "cuda"] | None = None
    scheduler: str | None = None
    workdir: Path | None = None


def given(*groups: object) -> dict[str, Any]:
    """Return the flags of some groups that were given, by name."""
    flags = (item for group in groups if group is not None for item in vars(group).items())
    return {name: value for name, value in flags if value is not None}

"""Flags that several verbs share. Each is None unless given, which leaves it to the preset."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from eigenlex.formats.word_lists import read_word_list
from eigenlex.model.settings import CountSettings, FitSettings, PresetName
from eigenlex.runtime.resources import MachineSettings
from eigenlex.text.settings import SourceSettings, TextSettings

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
Vectors = Annotated[Path, Parameter(help="A model, or another tool's vector file.")]
Preset = Annotated[PresetName, Parameter(help="The settings that other flags override.")]
MaxWords = Annotated[int | None, Parameter(help="Use only this many of the most frequent words.")]
Dim = Annotated[int | None, Parameter(help="Use only this many dimensions.")]
Exclude = Annotated[
    bool | None,
    Parameter(
        negative="--no-exclude",
        help="Exclude A, B and C from the answers; the default, but for `paper` and `vanilla`.",
    ),
]
Intervals = Annotated[
    bool | None,
    Parameter(
        negative="--no-intervals",
        help="Give 95% intervals, as a model trained with --bootstrap does by default.",
    ),
]
Unseen = Annotated[
    bool, Parameter(help="Give a word outside the vocabulary a vector from its spelling.")
]
Threads = Annotated[int | None, Parameter(help="How many threads to use (default: every core).")]
WordList = Annotated[list[str] | None, Parameter(json_list=False)]

# `--help` shows a verb's own flags first, with the usual few of the settings, and then these.
_USUAL = Parameter(group="Parameters")
_READING, _RESOURCES, _COUNTING, _FITTING = (
    Parameter(name="*", group=Group(title, sort_key=place))
    for place, title in enumerate(
        ("Reading the text", "Resources", "Counting (for experts)", "Fitting (for experts)")
    )
)


def inherit_help(settings: type, *bases: type) -> None:
    """Describe the inherited keys too, since the parser reads only a class's own docstring."""
    docs = (inspect.cleandoc(group.__doc__ or "") for group in (*bases, settings))
    described = "".join(doc.partition("Attributes:")[2] for doc in docs)
    settings.__doc__ = f"Flags.\n\nAttributes:{described}"


class _Text(TextSettings, total=False):
    text_column: Annotated[str | int | None, _USUAL]
    language: Annotated[str | None, _USUAL]
    min_count: Annotated[int | None, _USUAL]


class _Fit(FitSettings, total=False):
    dim: Annotated[int | None, _USUAL]


class _Wide(CountSettings, total=False):
    near_contexts: Annotated[int | None, Parameter(parse=False)]


class _Processors(MachineSettings, total=False):
    device: Annotated[Literal["cpu", "cuda"] | None, Parameter(parse=False)]


inherit_help(_Wide, CountSettings)
inherit_help(_Processors, MachineSettings)
inherit_help(_Text, SourceSettings, TextSettings)
inherit_help(_Fit, FitSettings)
SourceFlags = Annotated[SourceSettings | None, _READING]
TextFlags = Annotated[_Text | None, _READING]
CountFlags = Annotated[CountSettings | None, _COUNTING]
WideCountFlags = Annotated[_Wide | None, _COUNTING]
FitFlags = Annotated[_Fit | None, _FITTING, Parameter(negative=None)]
ResourceFlags = Annotated[MachineSettings | None, _RESOURCES]
CpuResourceFlags = Annotated[_Processors | None, _RESOURCES]


def given(*groups: Mapping[str, object] | None) -> dict[str, Any]:
    """Return the flags of some groups that were given, by name."""
    flags = (item for group in groups if group is not None for item in group.items())
    return {name: value for name, value in flags if value is not None}


def word_list(
    typed: list[str] | None, file: Path | None, text: Mapping[str, Any] | None = None
) -> list[str] | None:
    """Return the words of both, or None if neither was given. The typed ones keep their commas.

    The file has the encoding among the flags of the `text`.
    """
    if typed is None and file is None:
        return None
    return [*(typed or ()), *(read_word_list(file, given(text).get("encoding")) if file else ())]


def question_note(questions: Path | None) -> list[str]:
    """Return a line that names the built-in questions, if those are used."""
    return ["Questions: the built-in English set (model-labelled)."] * (questions is None)

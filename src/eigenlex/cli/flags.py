"""Flags that several verbs share. Each is None unless given, which leaves it to the preset."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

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
Json = Annotated[bool, Parameter(help="Print the result as JSON.")]
Csv = Annotated[bool, Parameter(help="Print the result as CSV, with words kept as text.")]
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


SourceFlags = Annotated[SourceSettings | None, Parameter(name="*", group="Text")]
TextFlags = Annotated[TextSettings | None, Parameter(name="*", group="Text")]
CountFlags = Annotated[CountSettings | None, Parameter(name="*", group="Counting")]
FitFlags = Annotated[FitSettings | None, Parameter(name="*", group="Fitting", negative=None)]
ResourceFlags = Annotated[MachineSettings | None, Parameter(name="*", group="Resources")]


def given(*groups: Mapping[str, object] | None) -> dict[str, Any]:
    """Return the flags of some groups that were given, by name."""
    flags = (item for group in groups if group is not None for item in group.items())
    return {name: value for name, value in flags if value is not None}

"""The keywords of the public functions. A setting that is None is left to the preset."""

from collections.abc import Callable

from eigenlex.model.settings import CountSettings, FitSettings
from eigenlex.runtime.docstrings import Function, described_by
from eigenlex.runtime.resources import MachineSettings, ResourceSettings
from eigenlex.text.settings import SourceSettings, TextSettings

_GROUPS = (
    SourceSettings,
    TextSettings,
    CountSettings,
    FitSettings,
    MachineSettings,
    ResourceSettings,
)


class ReadKeywords(TextSettings, ResourceSettings):
    """Those of a function that reads text."""


class CountKeywords(ReadKeywords, CountSettings):
    """Those of a function that reads and counts."""


class TrainKeywords(CountKeywords, FitSettings):
    """Those of a function that reads, counts and fits."""


def takes(keywords: type) -> Callable[[Function], Function]:
    """Describe the keywords of a function's `**settings` in its docstring."""
    names = keywords.__annotations__.keys()
    return described_by(*(group for group in _GROUPS if group.__annotations__.keys() <= names))

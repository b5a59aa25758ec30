"""The documents of a corpus, with their fields: the author, year or party beside each text."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.files.tables import find_column, listed
from eigenlex.runtime.extras import require
from eigenlex.text.field_types import MISSING, FieldType, Scale

GROUPING = "*"
"""Among the names of fields to keep: also every other whose values repeat, as a speaker's do."""
_WHOLE = re.compile(r"(-?\d+)\.00?")


@dataclass(frozen=True, eq=False)
class Field:
    """What each document has under one name. Neighbours often agree, so it is held in runs.

    Attributes:
        name: The column's or key's name.
        values: The distinct values, each as it first appears; `Whig` and `WHIG` are one. A missing
            one, such as `NA`, is the empty string.
        run_codes: Private. For each run of documents, the place of their value in `values`.
        run_ends: Private. For each run, the number of the first document after it.
        separator: Private. That of the table it came from, which bears on what `1.200` means.
    """

    name: str
    values: tuple[str, ...]
    run_codes: Array
    run_ends: Array
    separator: str = ""

    def __getitem__(self, document: int) -> str:
        return self.values[int(self.run_codes[np.searchsorted(self.run_ends, document, "right")])]

    @cached_property
    def codes(self) -> Array:
        """For each document, the place of its value in `values`."""
        return np.repeat(self.run_codes.astype(np.int32), np.diff(self.run_ends, prepend=0))

    @cached_property
    def type(self) -> FieldType:
        """`number`, `date`, `time` or `category`: the one that fits all the values."""
        return self._scale.type

    def numeric(self) -> Array:
        """Return each of `values` as a number: a date in years, and NaN where it is missing."""
        return self._scale.numbers()

    def span(self, bound: str) -> tuple[float, float]:
        """Return the number at which a bound starts, and the first one after it.

        A year, a month or a day is its whole span: `1921` gives 1921.0 and 1922.0 among dates.
        """
        return self._scale.span(str(bound))

    def show(self, number: float) -> str:
        """Write a number like those of `numeric` in the field's type, such as `1921-09-22`."""
        return self._scale.show(number)

    @cached_property
    def _scale(self) -> Scale:
        return Scale.of(self.name, self.values, self.separator)


@dataclass(frozen=True, eq=False, repr=False)
class Documents:
    """Every document that was read, numbered from 0. One without words keeps its number.

    Attributes:
        fields: The fields, by name.
        files: The file of each document, which is the empty string for text from memory.
        cut: Private. For each of `files.values`, whether it is plain text that was cut into lines
            or paragraphs, so that its documents may be parts of one text.
        filled: Private. For each document, whether it has a span between two breaks of the ids.
    """

    fields: Mapping[str, Field]
    files: Field
    cut: Array
    filled: Array

    def __len__(self) -> int:
        return len(self.filled)

    def __repr__(self) -> str:
        return f"Documents({len(self):,}, fields: {listed(self.names) or 'none'})"

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the fields."""
        return tuple(self.fields)

    @cached_property
    def numbers(self) -> Array:
        """Private. The number of the document between breaks k and k + 1 of the corpus."""
        return np.flatnonzero(self.filled)

    def field(self, name: str) -> Field:
        """Return a field by its name, in any case; or say which fields there are."""
        return self.fields[find_name(self.names, name)]

    def row(self, number: int) -> dict[str, str]:
        """Return the fields of one document."""
        return {name: field[range(len(self))[number]] for name, field in self.fields.items()}

    def to_frame(self) -> Any:
        """Return a pandas table, with a row for each document and a column for each field."""
        pandas = require("pandas", "report", "A data frame")
        columns = {n: np.array(f.values, object)[f.codes] for n, f in self.fields.items()}
        return pandas.DataFrame(columns, index=range(len(self)))


def value_key(value: str) -> str:
    """Return what is left of a value when case, spacing, Unicode's forms and a final `.0` go.

    Nothing is left of a missing value.
    """
    if value in MISSING:
        return ""
    key = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    whole = _WHOLE.fullmatch(key)
    return whole[1] if whole else key


def find_name(names: Iterable[str], wanted: str, what: str = "field") -> str:
    """Return the name that is `wanted`, in any case; or say which names there are."""
    names = list(names)
    if (place := find_column(names, wanted)) is not None:
        return names[place]
    if not names:
        raise EigenlexError(
            f"There is no {what} {wanted!r}: these documents have none. Pass a table, a data"
            " frame or a list of dictionaries."
        )
    hint = " Give files more with --metadata." if set(names) <= {"file", "folder"} else ""
    raise EigenlexError(f"There is no {what} {wanted!r}. The {what}s are {listed(names)}.{hint}")


def unknown_value(field: str, value: str, values: Iterable[str]) -> EigenlexError:
    """Return the error for a value that no document has."""
    known = listed(sorted(filter(None, values))) or "all missing"
    return EigenlexError(f"No document has {value!r} as its {field!r}. The values are {known}.")

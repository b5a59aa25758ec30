"""The documents of a corpus, their fields such as the year, and choosing them by `--where`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.files.tables import column_key, find_column, listed
from eigenlex.runtime.extras import require
from eigenlex.text.field_types import MISSING, FieldType, Scale

GROUPING = "*"
"""Among the names of fields to keep: also every other whose values repeat, as a speaker's do."""
_WHOLE = re.compile(r"(-?\d+)\.00?")


@dataclass(frozen=True, eq=False)
class Field:
    """What each document has under one name. Neighbours often agree, so it is held in runs.

    Attributes:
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
    """Return a value less its case, spacing, Unicode's forms and a final `.0`; or '' if missing."""
    if value in MISSING:
        return ""
    key = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    return whole[1] if (whole := _WHOLE.fullmatch(key)) else key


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


Values = Mapping[str, Sequence[str]]
"""For each field, the value of each document, or one that they all share."""
_REMEMBERED = 10_000
_ORDERS = {"<", "<=", ">", ">="}
_CONDITION = re.compile(r"\s*(\S.*?)\s*(!=|<=|>=|==?|<|>)\s*(.*?)\s*", re.DOTALL)


class Condition(NamedTuple):
    """A field, a sign (`=`, `!=`, `<`, `<=`, `>` or `>=`) and a value."""

    field: str
    sign: str
    value: str


def parse_conditions(where: object) -> list[Condition]:
    """Read one condition, several, or a dictionary from fields to a value or a list of them."""
    if isinstance(where, Mapping):
        pairs = ((name, value) for name, values in where.items() for value in _several(values))
        return [Condition(str(name), "=", str(value)) for name, value in pairs]
    conditions = []
    for text in _several(where):
        if not isinstance(text, str) or (parts := _CONDITION.fullmatch(text)) is None:
            raise EigenlexError(
                "--where takes a field, a sign and a value, as in 'party=Whig' or 'year>=1900';"
                f" got {text!r}. In a shell, put quotes around one that holds < or >."
            )
        if parts[2] in _ORDERS and not re.search(r"\d", parts[3]):
            raise EigenlexError(f"--where needs a number or a date after {parts[2]}; got {text!r}.")
        conditions.append(Condition(parts[1], "=" if parts[2] == "==" else parts[2], parts[3]))
    return conditions


def _several(values: object) -> Iterable[object]:
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]


class _Test:
    """The conditions on one field: any of those with `=` must hold, and all of the others.

    The field comes in batches. Its type is that of each batch together with the `evidence`: the
    earlier values that ruled out a notation, and the least and the greatest.
    """

    def __init__(self) -> None:
        self.conditions, self.met = list[Condition](), set[Condition]()
        self.verdicts, self.evidence, self.type = dict[str, bool](), list[str](), ""

    def passes(self, values: Sequence[str], separator: str, *, wait: bool) -> Array | None:
        """Judge values. With `wait`, return None if later ones may settle how they are meant."""
        known = self.verdicts
        if new := [value for value in dict.fromkeys(values) if value not in known]:
            distinct = [*self.evidence, *new]
            if (verdicts := self._judge(distinct, separator, wait=wait)) is None:
                return None
            found = dict(zip(distinct, verdicts.tolist(), strict=True))
            known.update(islice(found.items(), max(_REMEMBERED - len(known), 0)))
            known = found if len(new) == len(values) else known | found
        return np.fromiter(map(known.__getitem__, values), bool, len(values))

    def _judge(self, values: list[str], separator: str, *, wait: bool) -> Array | None:
        scale = Scale.of(self.conditions[0].field, values, separator)
        readings = scale.readings.values()
        ends = [values[end(n)] for n in readings for end in (np.nanargmin, np.nanargmax)]
        self.evidence = list(dict.fromkeys([*scale.misfits, *ends]))
        self.type = scale.type if self.evidence and self.type != "time" else self.type
        ambiguous = scale.readings and scale.doubt() is not None
        notations = [*scale.readings, ""][: 2 if ambiguous else 1]
        try:
            one, *others = [self._verdicts(scale, notation) for notation in notations]
            if others and (one != others[0]).any():
                scale.numbers()
        except EigenlexError:
            if wait and ambiguous:
                return None
            raise
        return one

    def _verdicts(self, scale: Scale, notation: str) -> Array:
        every, either = [np.ones(len(scale.values), bool)], []
        numbers = scale.readings[notation] if notation else np.full(len(scale.values), np.nan)
        for condition in self.conditions:
            if condition.sign in _ORDERS:
                start, stop = scale.span(condition.value, notation) if self.evidence else (0, 0)
                edge = start if condition.sign in {"<", ">="} else stop
                every.append(numbers < edge if "<" in condition.sign else numbers >= edge)
                continue
            keys = np.array(list(map(value_key, scale.values)), object)
            equal = keys == value_key(condition.value)
            with suppress(EigenlexError):  # A value that no document has is refused at the end.
                start, stop = scale.span(condition.value, notation)
                equal |= (start <= numbers) & (numbers < min(stop, 1e15))  # Long ids are no floats.
            if equal.any():
                self.met.add(condition)
            if condition.sign == "=":
                either.append(equal)
            else:
                every.append(~equal)
        return np.asarray(np.all([*every, np.any(either or every, axis=0)], axis=0))


class Selection:
    """Chooses documents, and learns which values and `fields` exist, to name a mistyped one."""

    def __init__(self, where: Sequence[str], fields: Iterable[str]) -> None:
        self._where, conditions = where, parse_conditions(where)
        self.tests: dict[str, _Test] = {}
        for condition in conditions:
            self.tests.setdefault(column_key(condition.field), _Test()).conditions.append(condition)
        asked = (*(condition.field for condition in conditions), *fields)
        self.asked = {column_key(name): name for name in asked if name != GROUPING}
        self._known: dict[str, str] = {}
        self._any_kept = not where

    def learn(self, names: Iterable[str]) -> None:
        """Take note of fields that exist, until all that were asked for have been seen."""
        if not self.asked.keys() <= self._known.keys():
            for name in names:
                self._known.setdefault(column_key(name), name)

    def judge(self, fields: Values, separator: str, *, wait: bool) -> list[Array | None]:
        """Judge values by their own conditions. They bear on their fields' types from now on."""
        tests = ((self.tests.get(column_key(name)), values) for name, values in fields.items())
        return [test.passes(values, separator, wait=wait) for test, values in tests if test]

    def allows(self, fields: Mapping[str, str]) -> bool:
        """Say whether a document that has these fields, and perhaps others, may be kept."""
        self.learn(fields)
        return all(self.judge({name: [value] for name, value in fields.items()}, "", wait=False))

    def keeps(self, fields: Values, separator: str = "", *, wait: bool = False) -> Array | None:
        """Mark the documents that are kept. With `wait`, return None if it is too soon to say."""
        self.learn(fields)
        lacking = dict.fromkeys(self.tests.keys() - map(column_key, fields), ("",))
        verdicts = self.judge({**fields, **lacking}, separator, wait=wait)
        if any(marks is None for marks in verdicts):
            return None
        kept: Array = reduce(np.logical_and, verdicts)  # type: ignore[arg-type]
        self._any_kept |= bool(kept.any())
        return kept

    def absorb(self, other: "Selection") -> None:
        """Take in what a copy has learnt of later documents."""
        self.learn(other._known.values())
        self._any_kept |= other._any_kept
        for test, more in zip(self.tests.values(), other.tests.values(), strict=True):
            test.met.update(more.met)
            test.passes([*more.evidence, *more.verdicts], "", wait=True)

    def finish(self) -> dict[str, str]:
        """Refuse a value or a field that no document had. Return the types that were compared."""
        for key, test in self.tests.items():
            for condition in test.conditions if key in self._known and test.verdicts else ():
                if condition.sign not in _ORDERS and condition.value and condition not in test.met:
                    raise unknown_value(self._known[key], condition.value, test.verdicts)
        for name in self.asked.values():
            find_name(self._known.values(), name)
        if not self._any_kept:
            conditions = " and ".join(map(repr, self._where))
            raise EigenlexError(f"No document has {conditions}. Loosen --where.")
        return {self._known[key]: test.type for key, test in self.tests.items() if test.type}

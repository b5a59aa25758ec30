"""Choosing documents by the conditions of `--where`, such as `party=Whig` or `year>=1900`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.files.tables import column_key
from eigenlex.text.documents import GROUPING, find_name, unknown_value, value_key
from eigenlex.text.field_types import Scale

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

    def __str__(self) -> str:
        return "".join(self)


def parse_conditions(where: object) -> list[Condition]:
    """Read one condition, several, or a dictionary from fields to a value or a list of them."""
    if isinstance(where, Mapping):
        pairs = ((name, value) for name, values in where.items() for value in _several(values))
        return [Condition(str(name), "=", str(value)) for name, value in pairs]
    return [_parsed(text) for text in _several(where)]


def _several(values: object) -> Iterable[object]:
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _parsed(text: object) -> Condition:
    if not isinstance(text, str) or (parts := _CONDITION.fullmatch(text)) is None:
        raise EigenlexError(
            f"--where takes a field, a sign and a value, as in 'party=Whig' or 'year>=1900'; got"
            f" {text!r}. In a shell, put quotes around one that holds < or >."
        )
    if parts[2] in _ORDERS and not re.search(r"\d", parts[3]):
        raise EigenlexError(f"--where needs a number or a date after {parts[2]}; got {text!r}.")
    return Condition(parts[1], "=" if parts[2] == "==" else parts[2], parts[3])


@dataclass
class _Test:
    """The conditions on one field: any of those with `=` must hold, and all of the others.

    The field comes in batches. Its type is that of each batch together with the `evidence`: the
    earlier values that ruled out a notation, and the least and the greatest.
    """

    conditions: Sequence[Condition]
    verdicts: dict[str, bool] = field(default_factory=dict)
    met: set[Condition] = field(default_factory=set)
    evidence: list[str] = field(default_factory=list)
    type: str = ""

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
        self.tests = {
            key: _Test([c for c in conditions if column_key(c.field) == key])
            for key in (column_key(condition.field) for condition in conditions)
        }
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

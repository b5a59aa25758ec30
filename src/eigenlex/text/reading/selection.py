"""Keeping the documents that meet the conditions of `--where`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.tables import column_key
from eigenlex.text.conditions import ORDERS, Condition, parse_conditions
from eigenlex.text.documents import as_number, find_name, unknown_value, value_key
from eigenlex.text.reading.content import Fields

_REMEMBERED = 10_000


@dataclass(frozen=True)
class _Test:
    """The conditions on one field: any of those with `=` must hold, and all of the others."""

    conditions: Sequence[Condition]
    verdicts: dict[str, bool] = field(default_factory=dict)
    met: set[Condition] = field(default_factory=set)

    def passes(self, value: str) -> bool:
        if (verdict := self.verdicts.get(value)) is None:
            verdict = self._judge(value)
            if len(self.verdicts) < _REMEMBERED:
                self.verdicts[value] = verdict
        return verdict

    def _judge(self, value: str) -> bool:
        either, every = [], []
        for condition in self.conditions:
            if condition.sign in ORDERS:
                numbers = (as_number(text, condition.field) for text in (value, condition.value))
                every.append(ORDERS[condition.sign](*numbers))
                continue
            if equal := value_key(value) == value_key(condition.value):
                self.met.add(condition)
            if condition.sign == "=":
                either.append(equal)
            else:
                every.append(not equal)
        return all(every) and (any(either) or not either)


class Selection:
    """Chooses documents, and learns which fields and values exist, to name a mistyped one.

    Args:
        where: The conditions.
        fields: Other fields that have to exist.
    """

    def __init__(self, where: Sequence[str], fields: Iterable[str]) -> None:
        self._where, conditions = where, parse_conditions(where)
        self._tests = {
            key: _Test([c for c in conditions if column_key(c.field) == key])
            for key in (column_key(condition.field) for condition in conditions)
        }
        asked = (*(condition.field for condition in conditions), *fields)
        self.asked = {column_key(name): name for name in asked}
        self._known: dict[str, str] = {}
        self._any_kept = not where

    def learn(self, names: Iterable[str]) -> None:
        """Take note of fields that exist, until all that were asked for have been seen."""
        if not self.asked.keys() <= self._known.keys():
            for name in names:
                self._known.setdefault(column_key(name), name)

    def allows(self, fields: Fields) -> bool:
        """Say whether a document that has these fields, and perhaps others, may be kept."""
        self.learn(fields)
        tests = ((self._tests.get(column_key(name)), value) for name, value in fields.items())
        verdicts = [test.passes(value) for test, value in tests if test]
        return all(verdicts)

    def keeps(self, fields: Fields) -> bool:
        """Say whether the document with just these fields is kept."""
        self.learn(fields)
        values = {column_key(name): value for name, value in fields.items()}
        # Every test sees its value, so that each can tell later which values exist.
        verdicts = [test.passes(values.get(key, "")) for key, test in self._tests.items()]
        if kept := all(verdicts):
            self._any_kept = True
        return kept

    def absorb(self, other: "Selection") -> None:
        """Take in what a copy has learnt of later documents."""
        self.learn(other._known.values())
        self._any_kept |= other._any_kept
        for test, more in zip(self._tests.values(), other._tests.values(), strict=True):
            test.met.update(more.met)
            for value in more.verdicts:
                test.passes(value)

    def finish(self) -> None:
        """Refuse a value or a field that no document had, and conditions that none met."""
        for key, test in self._tests.items():
            for condition in test.conditions if key in self._known and test.verdicts else ():
                if condition.sign not in ORDERS and condition.value and condition not in test.met:
                    raise unknown_value(self._known[key], condition.value, test.verdicts)
        for name in self.asked.values():
            find_name(self._known.values(), name)
        if not self._any_kept:
            conditions = " and ".join(map(repr, self._where))
            raise EigenlexError(f"No document has {conditions}. Loosen --where.")

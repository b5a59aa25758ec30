"""The conditions of `--where`, such as `party=Whig` or `year>=1900`."""

import math
import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from eigenlex.errors import EigenlexError
from eigenlex.text.documents import as_number

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"\s*(\S.*?)\s*(!=|<=|>=|==?|<|>)\s*(.*?)\s*", re.DOTALL)


@dataclass(frozen=True)
class Condition:
    """A field, a sign (`=`, `!=` or one of `ORDERS`) and a value."""

    field: str
    sign: str
    value: str

    def __str__(self) -> str:
        return self.field + self.sign + self.value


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
    condition = Condition(parts[1], "=" if parts[2] == "==" else parts[2], parts[3])
    if condition.sign in ORDERS and math.isnan(as_number(condition.value, condition.field)):
        raise EigenlexError(f"--where needs a number or a date after {parts[2]}; got {text!r}.")
    return condition

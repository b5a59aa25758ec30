"""The group of each document: by a field's values, or by periods that are cut from a number."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.bootstrap.clusters import (
    distinct_values,
)
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.tables import listed
from eigenlex.text.account import counted
from eigenlex.text.documents import Documents, Field, as_number, unknown_value, value_key

MAX_GROUPS = 30

Values = Iterable[str | float] | str | float | None


def named_groups(field: Field, documents: Documents, groups: Values) -> tuple[list[str], Array]:
    """Return the groups' names, and each span's group or -1."""
    values, codes = distinct_values(field, documents)
    if groups is None:
        chosen = sorted(range(len(values)), key=lambda k: _natural(values[k]))
        _warn_of_missing(field, codes < 0)
    else:
        chosen = list(dict.fromkeys(_chosen(field.name, values, _listed(groups))))
    if len(chosen) < 2:
        raise EigenlexError(
            f"A comparison needs two groups or more, and {field.name!r} gives"
            f" {listed([values[k] for k in chosen]) or 'none'}. Check --by, --groups and --where."
        )
    _require_few(len(chosen), field)
    places = np.full(len(values) + 1, -1)
    places[chosen] = range(len(chosen))
    return [values[k] for k in chosen], places[codes]


def _chosen(name: str, values: Sequence[str], wanted: Iterable[str]) -> Iterable[int]:
    """Yield the places of the wanted values. Commas part them, unless they are inside one."""
    places = {value_key(value): k for k, value in enumerate(values)}
    for text in wanted:
        pieces = text.split(",")
        while pieces:
            ends = (n for n in range(len(pieces), 0, -1) if _key(pieces[:n]) in places)
            if (end := next(ends, None)) is None:
                raise unknown_value(name, ",".join(pieces).strip(), values)
            yield places[_key(pieces[:end])]
            pieces = pieces[end:]


def _key(pieces: Sequence[str]) -> str:
    return value_key(",".join(pieces))


def cut_periods(field: Field, documents: Documents, breaks: Values) -> tuple[list[str], Array]:
    """Cut a number at the breaks, each of which starts a period. A period is named by its ends."""
    texts = [piece.strip() for text in _listed(breaks) for piece in text.split(",")]
    cuts = {as_number(text, field.name): text for text in texts}
    if not cuts or not all(map(math.isfinite, cuts)):
        raise EigenlexError(f"--breaks takes numbers or dates, as in 1900,1950; got {breaks!r}.")
    _require_few(len(cuts) + 1, field)
    codes, edges = field.codes[documents.numbers], sorted(cuts)
    numbers = field.numeric()[codes]
    _warn_of_missing(field, np.isnan(numbers))
    labels, names = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers, "right")), []
    for period in range(len(edges) + 1):
        inside = np.flatnonzero(labels == period)
        if not len(inside):
            ends = [f"from {cuts[edges[period - 1]]}"] if period else []
            ends += [f"before {cuts[edges[period]]}"] if period < len(edges) else []
            raise EigenlexError(
                f"No document has its {field.name!r} {' and '.join(ends)}. Change --breaks."
            )
        first, last = codes[inside[[numbers[inside].argmin(), numbers[inside].argmax()]]]
        names.append(" to ".join(dict.fromkeys(value_key(field.values[k]) for k in (first, last))))
    return names, labels


def _listed(values: Values) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [str(values)]
    return list(map(str, values))


def _natural(value: str) -> list[str | float]:
    """Sort 9 before 10, and -100 before -50."""
    parts = re.split(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)", value.casefold())
    return [float(part) if k % 2 else part for k, part in enumerate(parts)]


def _require_few(groups: int, field: Field) -> None:
    if groups > MAX_GROUPS:
        raise EigenlexError(
            f"The field {field.name!r} gives {groups:,} groups, and {MAX_GROUPS} is the most."
            " Choose some with --groups, or cut a number into a few periods with --breaks."
        )


def _warn_of_missing(field: Field, missing: Array) -> None:
    if missing.any():
        warn(f"Left out, for want of a {field.name!r}: {counted(int(missing.sum()), 'document')}.")

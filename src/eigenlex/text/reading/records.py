"""Records, as JSON, Parquet and Python give them: dictionaries whose values may nest."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import lru_cache, partial
from itertools import chain, islice
from numbers import Real
from typing import Any

from eigenlex.formats.files import limits
from eigenlex.text.reading.columns import Samples, choose_columns
from eigenlex.text.reading.content import Columns, Content, Record, Request

SAMPLE_RECORDS = 200
_NESTING = {dict, list}
_MISSING = {"nan", "<NA>", "NaT", "None"}
_LACKING = "{}: some records lack the text field, and give no words."


def record_content(
    kind: str, unit: str, records: Iterable[Any], source: str, request: Request
) -> Content:
    """Return records as documents. The first few show which fields there are."""
    rest = iter(records)
    first = list(islice(rest, SAMPLE_RECORDS))
    if not first:
        return Content(kind, unit)
    flatten = partial(flattened, lists=True)
    sample = list(map(flatten, first))
    # The fields inside lists come last, so that the others keep their numbers.
    outer = dict.fromkeys(name for record in first for name in flattened(record, lists=False))
    names = list(outer | dict.fromkeys(name for record in sample for name in record))
    samples = partial(text_samples, names, sample)
    columns = choose_columns(names, samples, source, request, nested=len(names) > len(outer))
    flat = chain(sample, map(flatten, rest))
    return Content(kind, unit, as_documents(flat, columns, source, request), columns)


def text_samples(names: list[str], records: Iterable[Mapping[str, Any]]) -> Samples:
    """Return the values of the fields that hold strings, by their places among `names`."""
    samples: dict[int, list[str]] = {}
    places = {name: place for place, name in enumerate(names)}
    for name, value in chain.from_iterable(record.items() for record in records):
        if isinstance(value, str | list):
            samples.setdefault(places[name], []).append(_text(value))
    return samples


def as_documents(
    records: Iterable[Mapping[str, Any]], columns: Columns, source: str, request: Request
) -> Iterator[Record]:
    """Yield the text and the wanted fields of flat records."""
    chosen = columns.text_names
    wants = lru_cache(1024)(lambda name: request.wants(name, is_text=name in chosen))
    any_field = request.every_field or request.fields
    for record in records:
        if chosen[1:] or not isinstance(text := record.get(chosen[0]), str):
            text = " ".join([_text(record.get(name)) for name in chosen])
            if record.keys().isdisjoint(chosen):
                request.notes.add(_LACKING, source)
        fields = record.items() if any_field else ()
        yield text, {name: _field(value) for name, value in fields if wants(name)}


def flattened(record: Any, *, lists: bool, prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """Name a field inside another `outer.inner`. With `lists`, gather those inside lists too."""
    if not isinstance(record, dict):
        if lists and _nests(record):
            return flattened({"": record}, lists=True)
        return {"text": record}
    if not prefix and _NESTING.isdisjoint(map(type, record.values())):
        return record
    fields: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, str) or depth >= limits.MAX_NESTING:
            fields[f"{prefix}{name}"] = value
        elif isinstance(value, dict):
            fields |= flattened(value, lists=lists, prefix=f"{prefix}{name}.", depth=depth + 1)
        elif lists and _nests(value):
            fields |= _gathered(value, f"{prefix}{name}", depth + 1)
        else:
            fields[f"{prefix}{name}"] = value
    return fields


def as_token(item: object) -> str | None:
    """Return a string as it is and a whole number as its digits; anything else is no token."""
    if isinstance(item, str):
        return item
    whole = isinstance(item, Real) and not isinstance(item, bool) and item % 1 == 0
    return str(int(item)) if whole else None  # type: ignore[call-overload]


def is_missing(value: object) -> bool:
    """Say whether a value is None, NaN, or one of the ways in which pandas marks a gap."""
    return not isinstance(value, str) and str(value) in _MISSING


def _nests(value: object) -> bool:
    return isinstance(value, list) and not _NESTING.isdisjoint(map(type, value))


def _gathered(items: list[Any], name: str, depth: int) -> dict[str, list[Any]]:
    """Return the fields of a list's items, each with the values of all the items."""
    fields: dict[str, list[Any]] = {}
    for item in items:
        if isinstance(item, dict):
            inner = flattened(item, lists=True, prefix=name and f"{name}.", depth=depth)
        else:
            inner = flattened({name or "text": item}, lists=True, depth=depth)
        for key, value in inner.items():
            fields.setdefault(key, []).extend(value if isinstance(value, list) else [value])
    return fields


def _text(value: object) -> str:
    """Return a cell's text. A list's strings and whole numbers are joined."""
    if isinstance(value, list):
        return " ".join([word for word in map(as_token, value) if word is not None])
    if isinstance(value, bytes):
        return value.decode()
    return str(value) if isinstance(value, str | int) else ""


def _field(value: object) -> str:
    """Spell a value as a table would. A column with gaps holds its whole numbers as floats."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, list):
        return ", ".join(_field(item) for item in value if not isinstance(item, list))
    if is_missing(value) or isinstance(value, bytes | dict):
        return ""
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)

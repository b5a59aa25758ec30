"""The text of JSON and JSON Lines: one document a record."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.decoding import text_lines
from eigenlex.formats.files.streams import Stream
from eigenlex.formats.files.tables import column_key
from eigenlex.text.reading.columns import is_header
from eigenlex.text.reading.content import Content, Request
from eigenlex.text.reading.records import record_content
from eigenlex.text.settings import Reading

BY_LINE_SUFFIXES = frozenset({".jsonl", ".ndjson"})


def json_content(stream: Stream, request: Request) -> Content:
    """Return the records of a file."""
    whole = _is_one_value(stream)
    records = _unwrapped(_records(stream, whole=whole), request.reading)
    kind = "JSON" if whole else "JSON Lines"
    return record_content(kind, "record", records, stream.name, request)


def _unwrapped(records: Iterator[Any], reading: Reading) -> Iterator[Any]:
    """Take a lone object that holds records, as in `{"posts": [...]}`, for those records."""
    first = list(islice(records, 2))
    if len(first) != 1 or not isinstance(lone := first[0], dict):
        return chain(first, records)
    asked = column_key(reading.text_column or "").split(",")
    if any(name.startswith(f"{column_key(key)}.") for key in lone for name in asked):
        return iter(first)
    if (table := _keyed_records(lone)) is not None:
        return iter(table)
    lists = [value for value in lone.values() if isinstance(value, list) and value]
    wraps = len(lists) == 1 and isinstance(lists[0][0], dict) and not is_header(list(lone), None)
    return iter(lists[0] if wraps else first)


def _keyed_records(lone: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Return the rows of a table that is an object of like objects, as pandas writes one."""
    inner = list(lone.values())
    if not inner or not all(
        isinstance(v, dict) and v and v.keys() == inner[0].keys() for v in inner
    ):
        return None
    if all(map(str.isdigit, inner[0])):
        return [{name: column[row] for name, column in lone.items()} for row in inner[0]]
    return [{"key": key, **record} for key, record in lone.items()] if inner[1:] else None


def _is_one_value(stream: Stream) -> bool:
    """Tell a list of records, or an object over several lines, from one record a line."""
    lines = [line.strip() for line in stream.head.splitlines() if line.strip()]
    first, second = [*lines, b"", b""][:2]
    if first.startswith(b"[") and first.endswith(b"]") and second.startswith(b"["):
        return False
    if first.startswith(b"[") and not first.startswith(b"[{"):
        return first == b"[" or stream.suffix not in BY_LINE_SUFFIXES
    goes_on = first.endswith((b"{", b"[", b",")) and second != b""
    return first.startswith(b"[") or (first.startswith(b"{") and goes_on)


def _records(stream: Stream, *, whole: bool) -> Iterator[Any]:
    if whole:
        value = _parsed(stream.whole(), stream.name, 1)
        yield from value if isinstance(value, list) else [value]
        return
    for number, line in enumerate(text_lines(stream), 1):
        if not line.isspace():
            yield _parsed(line, stream.name, number)


def _parsed(text: str | bytes, source: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        line, problem = line + (error.lineno - 1) * isinstance(text, bytes), error.msg
    except (ValueError, RecursionError) as error:
        problem = "nested too deeply" if isinstance(error, RecursionError) else str(error)
    raise EigenlexError(
        f"{source}, line {line}: this is not JSON ({problem}). Correct or remove the record, or"
        " pass --input-format=text."
    )

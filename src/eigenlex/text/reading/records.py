"""Records of JSON, Parquet and Python: dictionaries that may nest, strings, or lists of tokens."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import date
from functools import lru_cache
from itertools import chain, islice, repeat
from numbers import Real
from typing import Any

from eigenlex.errors import EigenlexError, flag, warn
from eigenlex.formats.files import limits
from eigenlex.formats.files.decoding import text_lines
from eigenlex.formats.files.streams import Stream, reading_errors
from eigenlex.formats.files.tables import column_key
from eigenlex.runtime.extras import require
from eigenlex.text.reading.content import (
    Columns,
    Content,
    Record,
    Request,
    choose_columns,
    is_header,
)
from eigenlex.text.settings import Reading

BY_LINE_SUFFIXES = frozenset({".jsonl", ".ndjson"})
ASSIGNMENT = re.compile(rb'\s*(?:(?:var|let|const) )?[\w.$]+ *= *(?=\s*\[\s*\{\s*")')
"""What stands before the JSON in a script that only holds data, such as Twitter's `tweets.js`."""

_SAMPLE_RECORDS = 200
_NESTING = {dict, list}
_MISSING = {"nan", "<NA>", "NaT", "None"}
_LACKING = "{}: some records lack the text field, and give no words."


def json_content(stream: Stream, request: Request) -> Content:
    """Return the records of JSON or of JSON Lines."""
    records: Iterator[Any]
    if whole := (script := ASSIGNMENT.match(stream.head)) or _is_one_value(stream):
        data = stream.whole()
        value = _parsed(data[script.end() :].rstrip(b"; \r\n") if script else data, stream.name, 1)
        records = iter(value if isinstance(value, list) else [value])
    else:
        lines = enumerate(text_lines(stream), 1)
        records = (_parsed(line, stream.name, k) for k, line in lines if not line.isspace())
    first = list(islice(records, 2))
    if len(first) == 1 and isinstance(first[0], dict):
        first = _unwrapped(first[0], request.reading.text_column)
    kind = "JSON" if whole else "JSON Lines"
    return record_content(kind, "record", chain(first, records), stream.name, request)


def parquet_content(stream: Stream, request: Request) -> Content:
    """Return the rows of a file. After the first few, only the columns that are needed are read."""
    needed: list[str] = []
    content = record_content("Parquet", "row", _parquet_rows(stream, needed), stream.name, request)
    needed += [*content.columns.text_names, *content.columns.fields(request)]
    return content


def record_content(
    kind: str, unit: str, records: Iterable[Any], source: str, request: Request
) -> Content:
    """Return records as documents. The first few show which fields there are."""
    rest = iter(records)
    if not (first := list(islice(rest, _SAMPLE_RECORDS))):
        return Content(kind, unit)
    sample = list(map(_flattened, first))
    # The fields inside lists come last, so that the others keep their numbers.
    outer = dict.fromkeys(name for record in first for name in _flattened(record, lists=False))
    names = list(outer | dict.fromkeys(name for record in sample for name in record))
    places, values = {name: k for k, name in enumerate(names)}, dict[int, list[str]]()
    for name, value in chain.from_iterable(record.items() for record in sample):
        if isinstance(value, str | list) or (is_missing(value) and is_header([name], None)):
            values.setdefault(places[name], []).append(_text(value))
    wanted = request.reading.text_column
    columns = choose_columns(names, values, source, wanted, nested=len(names) > len(outer))
    flat = chain(sample, map(_flattened, rest))
    return Content(kind, unit, _documents(flat, columns, source, request), columns)


def as_token(item: object) -> str | None:
    """Return a string as it is and a whole number as its digits; anything else is no token."""
    if isinstance(item, str):
        return item
    whole = isinstance(item, Real) and not isinstance(item, bool) and item % 1 == 0
    return str(int(item)) if whole else None  # type: ignore[call-overload]


def is_missing(value: object) -> bool:
    """Say whether a value is None, NaN, or one of the ways in which pandas marks a gap."""
    return not isinstance(value, str) and str(value) in _MISSING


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


def _unwrapped(lone: dict[str, Any], wanted: str | None) -> list[Any]:
    """Return the records that a lone object holds, as in `{"posts": [...]}`; or else itself."""
    inner, asked = list(lone.values()), column_key(wanted or "").split(",")
    if not inner or any(name.startswith(f"{column_key(key)}.") for key in lone for name in asked):
        return [lone]
    if all(isinstance(v, dict) and v and v.keys() == inner[0].keys() for v in inner):
        if all(map(str.isdigit, inner[0])):  # As pandas writes a table: by column, then by row.
            return [{name: column[row] for name, column in lone.items()} for row in inner[0]]
        return [{"key": key, **record} for key, record in lone.items()] if inner[1:] else [lone]
    lists = [value for value in inner if isinstance(value, list) and value]
    if {"columns", "data"} <= lone.keys() and lists[1:] and _nests(lone["data"]):
        return [dict(zip(map(str, lone["columns"]), row, strict=False)) for row in lone["data"]]
    sentences = any(isinstance(cell, str) and " " in cell for cell in chain.from_iterable(lists))
    if sentences and len(lists) == len(inner) and len({*map(len, lists)}) == 1:
        return [dict(zip(lone, row, strict=True)) for row in zip(*lists, strict=True)]
    wraps = len(lists) == 1 and isinstance(lists[0][0], dict) and not is_header(list(lone), None)
    return lists[0] if wraps else [lone]


def _parquet_rows(stream: Stream, needed: list[str]) -> Iterator[dict[str, Any]]:
    """Yield the first rows whole, and then the columns that hold the fields `needed` by then."""
    parquet, name = require("pyarrow.parquet", "io", f"Reading {stream.name}"), stream.name
    with ExitStack() as files, reading_errors(name):
        source: Any = stream.path
        if source is None or not source.is_file():  # Its index is at its end.
            source = files.enter_context(tempfile.TemporaryFile())
            source.writelines(stream.pieces)
        file = files.enter_context(parquet.ParquetFile(source))
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        chunks = [group.column(k) for group in groups for k in range(group.num_columns)]
        packed = sum(chunk.total_compressed_size for chunk in chunks)
        claimed = sum(chunk.total_uncompressed_size + chunk.num_values for chunk in chunks)
        limits.check_expansion(packed, claimed, name, limits.FREE_TEXT_BYTES)

        def rows(columns: list[str]) -> Iterator[dict[str, Any]]:
            unpacked = 0
            for batch in file.iter_batches(_SAMPLE_RECORDS, columns=columns, use_threads=False):
                unpacked += batch.nbytes  # A dictionary's values unpack once for each use.
                limits.check_expansion(packed, unpacked, name, limits.FREE_TEXT_BYTES)
                yield from batch.to_pylist()

        yield from islice(rows(file.schema_arrow.names), _SAMPLE_RECORDS)
        outer = {*needed, *(field.partition(".")[0] for field in needed)}
        columns = [column for column in file.schema_arrow.names if column in outer]
        yield from islice(rows(columns), _SAMPLE_RECORDS, None) if needed else ()


def _documents(
    records: Iterable[Mapping[str, Any]], columns: Columns, source: str, request: Request
) -> Iterator[Record]:
    """Yield the text and the wanted fields of flat records."""
    chosen = columns.text_names
    wants = lru_cache(1024)(lambda name: request.wants(name, is_text=name in chosen))
    any_field = request.every_field or request.fields or request.reading.metadata
    for record in records:
        if chosen[1:] or not isinstance(text := record.get(chosen[0]), str):
            text = " ".join([_text(record.get(name)) for name in chosen])
            if record.keys().isdisjoint(chosen):
                request.notes.add(_LACKING, source)
        fields = record.items() if any_field else ()
        yield text, {name: _field(value) for name, value in fields if wants(name)}


def _flattened(record: Any, *, lists: bool = True) -> dict[str, Any]:
    """Name a field inside another `outer.inner`. With `lists`, gather those inside lists too."""
    if isinstance(record, dict) and _NESTING.isdisjoint(map(type, record.values())):
        return record
    fields, gathered = dict[str, Any](), defaultdict[str, list[Any]](list)

    def add(name: str, value: Any, depth: int, listed: bool) -> None:
        if isinstance(value, dict) and depth <= limits.MAX_NESTING:
            for key, inner in value.items():
                add(f"{name}.{key}" if name else f"{key}", inner, depth + 1, listed)
        elif lists and _nests(value) and depth <= limits.MAX_NESTING:
            for item in value:
                add(name, item, depth + isinstance(item, list), True)
        elif listed:
            gathered[name or "text"] += value if isinstance(value, list) else [value]
        else:
            fields[name if depth else "text"] = value

    add("", record, 0, False)
    return fields | gathered


def _nests(value: object) -> bool:
    return isinstance(value, list) and not _NESTING.isdisjoint(map(type, value))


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


IN_MEMORY = "The text"
_FORMS = ". Pass each document as a string, or as a list of strings or whole numbers"
_BLANK = re.compile(r"\s")
_FOR_FILES = ("encoding", "errors", "input_format")


def is_tokens(document: object) -> bool:
    """Say whether a document is a sequence of tokens."""
    return isinstance(document, Iterable) and not isinstance(document, str | bytes | Mapping)


def frame_rows(frame: Any) -> Iterator[dict[str, Any]]:
    """Yield the rows of a table of pandas, Polars or Arrow."""
    if hasattr(frame, "to_batches"):
        for batch in frame.to_batches(1000):
            yield from batch.to_pylist()
        return
    names = list(map(str, frame.columns))
    rows = frame.iter_rows() if hasattr(frame, "iter_rows") else frame.itertuples(False, None)
    for row in rows:  # A list of tokens comes as an array from a frame that was stored.
        cells = (cell.tolist() if getattr(cell, "ndim", 0) else cell for cell in row)
        yield dict(zip(names, cells, strict=True))


def memory_content(first: Sequence[Any], documents: Iterable[Any], request: Request) -> Content:
    """Return documents in memory, of which `first` are the first few."""
    unused = [flag(k) for k in _FOR_FILES if getattr(request.reading, k) != getattr(Reading, k)]
    if unused:
        warn(f"The text is in memory, and has no use for {' or '.join(unused)}.")
    if any(isinstance(document, Mapping) for document in first):
        return record_content(
            "records in memory", "record", _records(documents), IN_MEMORY, request
        )
    return Content("text in memory", "item", zip(_strings(documents), repeat({})))


def _strings(documents: Iterable[Any]) -> Iterator[str]:
    """Yield each document as a string. A missing value, None or NaN, is an empty document."""
    warned = False
    for number, document in enumerate(documents, 1):
        if isinstance(document, str):
            yield document
            continue
        tokens: Any = [*document] if is_tokens(document) else [] if is_missing(document) else [None]
        try:
            together = "".join(tokens)
        except TypeError:
            if None in (tokens := list(map(as_token, tokens))):
                raise _unusable(number, document, _FORMS) from None
            together = "".join(tokens)
        if not warned and _BLANK.search(together):
            warned, token = True, next(filter(_BLANK.search, tokens))
            warn(
                f"Document {number:,} has the token {token[:50]!r}, which is split at its blanks."
                " Pass each document as one string, or as a list of single words. In an item such"
                " as 'whole milk', replace the blanks by _."
            )
        yield " ".join(tokens)


def _records(documents: Iterable[object]) -> Iterator[dict[Any, Any]]:
    for number, document in enumerate(documents, 1):
        if not (isinstance(document, Mapping) or is_missing(document)):
            raise _unusable(number, document, ", among dictionaries. Pass them all in one form")
        yield {str(k): v for k, v in document.items()} if isinstance(document, Mapping) else {}


def _unusable(number: int, document: object, advice: str) -> EigenlexError:
    return EigenlexError(f"Document {number:,} is {document!r:.60}{advice}.")

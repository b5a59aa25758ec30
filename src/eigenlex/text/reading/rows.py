"""One document a row: of a table or a workbook, of JSON or Parquet, or of Python's objects."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from functools import lru_cache, partial
from itertools import chain, count, islice, repeat
from numbers import Real
from typing import Any

from eigenlex.errors import EigenlexError, flag, warn
from eigenlex.formats.files import decoding, limits, streams
from eigenlex.formats.files.tables import Table, column_key, find_start, listed, read_table, sniff
from eigenlex.runtime.extras import require
from eigenlex.text.reading.blocks import Block, in_groups
from eigenlex.text.reading.content import Batch, Columns, Content, Record, Request, to_column
from eigenlex.text.reading.metadata import names_files
from eigenlex.text.reading.plain_text import has_boilerplate, without_in
from eigenlex.text.settings import Reading

Samples = Mapping[int, Sequence[str]]
"""The first values of each column that has strings, by its place."""

# By rank: a table with `text` and `comment` has its text in the first.
_USUAL = (
    {"text", "full_text", "fulltext", "texte", "texto", "testo", "tekst", "текст"},
    {"content", "contents", "body", "selftext", "transcript", "abstract", "lyrics"},
    {"article", "comment", "document", "message", "post", "review", "sentence", "speech", "tweet"},
)
_PROSE_WORDS = 4
_DATE = re.compile(r"(?=.{8,45}$)(?=.*\d{4})(?:[A-Z]\w+\W+){0,2}\d\d?\D.{0,12}?\d\d[\dA-Z :+,-]*")
"""Such as `January 2, 1829` or `Wed Oct 10 20:19:24 +0000 2018`, which are no words of a text."""


class NoTextColumnError(EigenlexError):
    """A table in which the text column is missing or unclear."""


def is_header(cells: Sequence[str], wanted: str | None) -> bool:
    """Say whether a row has the name of the wanted column, or else a usual name for text."""
    keys = {column_key(cell) for cell in cells}
    if wanted is None or wanted.replace(",", "").strip().isdigit():
        return any(keys & usual for usual in _USUAL)
    return column_key(wanted) in keys or all(column_key(n) in keys for n in wanted.split(","))


def choose_columns(
    names: Sequence[str], values: Samples, source: str, wanted: str | None, *, nested: bool = False
) -> Columns:
    """Return the `wanted` columns, or one that plainly holds text; if `nested`, the wordiest."""
    if wanted is not None:
        return Columns(names, _named(names, wanted, source))
    # Where the name decides, the start of each cell tells enough.
    most = 2000 if sum(column_key(names[place]) in _USUAL[0] for place in values) == 1 else None
    words = {place: sum(_words(cell[:most]) for cell in cells) for place, cells in values.items()}
    usual = _usual(names, words)
    best = _dominant(words) if usual is None else usual
    if best is None and nested and any(words.values()):
        best = max(words, key=words.__getitem__)
    if best is None:
        raise NoTextColumnError(
            f"{source}: it is not clear which column holds the text. Pass --text-column with one"
            f" or more of {listed(names)}."
        )
    others = [place for place in words if words[place] and place != best]
    if usual is not None:  # The choice is no guess, so names and labels need no mention.
        others = [p for p in others if _is_prose(values[p]) or words[p] > words[best]]
    return Columns(names, [best], others)


def _is_prose(cells: Sequence[str]) -> bool:
    """Say whether cells hold sentences, and not names, dates or labels."""
    filled = [cell[:200] for cell in cells if cell.strip()]
    spaced = sum(word[0].isalpha() for cell in filled for word in cell.split())
    words = max(spaced, sum(map(_unspaced_words, filled)))
    return bool(filled) and words >= _PROSE_WORDS * len(filled)


def _named(names: Sequence[str], wanted: str, source: str) -> list[int]:
    """Return the places of the columns in `wanted`: names or numbers from 1, joined by commas."""
    places = {str(place + 1): place for place in range(len(names))}
    inner = [column_key(name).rpartition(".")[2] for name in names]
    places |= {key: k for k, key in enumerate(inner) if "." in names[k] and inner.count(key) == 1}
    places |= {column_key(name): place for place, name in reversed(list(enumerate(names)))}
    asked = [wanted] if column_key(wanted) in places else wanted.split(",")
    if missing := [name for name in asked if column_key(name) not in places]:
        advice = f"Pass --text-column with one of {listed(names)}."
        raise NoTextColumnError(f"{source} has no column {missing[0]!r}. {advice}")
    return [names.index(name) if name in names else places[column_key(name)] for name in asked]


def _usual(names: Sequence[str], words: Mapping[int, float]) -> int | None:
    """Return the column with a usual name, or an inner one such as `messages.content`."""
    total = sum(words.values())
    keys = {place: column_key(names[place]) for place in words}
    inner = {place: key.rpartition(".")[2] for place, key in keys.items()}
    for spelt in (keys, inner):
        for usual in _USUAL:
            sure = usual is _USUAL[0] and spelt is keys  # A column `post` may only number posts.
            named = [p for p in words if spelt[p] in usual]
            named = [p for p in named if sure or spelt[p] == "full_text" or 4 * words[p] >= total]
            if len(named) == 1:
                return named[0]
    return None


def _dominant(words: Mapping[int, float]) -> int | None:
    best = max(words, key=words.__getitem__, default=None)
    unclear = best is None or (len(words) > 1 and words[best] <= 0.75 * sum(words.values()))
    return None if unclear else best


def _words(value: str) -> float:
    """Estimate the words after the first."""
    if not any(map(str.isalpha, value[:200])) or _DATE.fullmatch(value):
        return 0
    return max(len(value.split()) - 1, _unspaced_words(value) - 2)


def _unspaced_words(value: str) -> float:
    """Estimate the words in scripts without spaces, which have one in two characters."""
    return 0 if value.isascii() else sum(char >= "\u0e00" for char in value[:200]) / 2


GUESSED_TABLE = "guessed table"
"""Rows of tabs under a header with no name that we know."""
DOUBTFUL_TABLE = "doubtful table"
"""Lines that are like a table's, but not enough to leave any of their words out."""

_RECORD_BYTES = 200  # What a record takes beside its text.
_BOOK = 8000  # A shorter text is not searched for a licence.
_MAX_NAMES = 1000  # JSON may use its keys as data, with new ones in every record.
_SURE_ROWS = 10
_BARE_SEPARATOR = re.compile(r"\t|[,;|](?:[^\s\d]|(?<!\d.)\d)")
_NUMBER = re.compile(r"\s*[-+]?\d[\d\s.:/+TZ-]*")
_PROGRAMS = {"dta": "Stata", "sav": "SPSS", "zsav": "SPSS"}
_TITLE_WORDS = 30
_AS_TEXT = "--input-format=text to read every line whole"
_SHORT = "{}: some rows end before the text column, and give no words."
_TITLES = f"{{}}: the lines above the table's header are left out. Pass {_AS_TEXT}."
_NO_ROWS = f"{{}}: its only row is taken for a header, and left out. Pass {_AS_TEXT}."
_ABOUT_FILES = "{}: this is read as text. If it describes the files, pass it as --metadata."
_RAGGED = "{}: some rows do not fit the table's columns, and are read whole."
_OTHER_SHEET = (
    "Left out the sheet {}, which lacks the text column. Choose with --text-column, or with"
    " --where and the field 'sheet'."
)


def batched(records: Iterable[Record], source: str, request: Request) -> Iterator[Batch]:
    """Gather records, less any book's licence. One that lacks a field has the empty value."""
    for group in in_groups(records, lambda r: len(r[0]) + _RECORD_BYTES, streams.PIECE_BYTES):
        texts, rows = [text for text, _ in group], [fields for _, fields in group]
        if request.reading.markup != "keep":
            texts = [without_in(t, source, request.notes) if len(t) > _BOOK else t for t in texts]
        names = islice(dict.fromkeys(chain.from_iterable(rows)), _MAX_NAMES)
        fields = {name: to_column([row.get(name, "") for row in rows]) for name in names}
        yield Block(to_column(texts), source, 1), fields


def table_or_text(stream: streams.Stream, reading: Reading) -> str:
    """Return `csv`, `text` or a table in doubt. Prose has commas, so those alone show nothing."""
    wanted = reading.text_column
    names_text = partial(is_header, wanted=wanted)
    top = stream.head[:2000].decode(errors="replace").splitlines()[:_SURE_ROWS]
    header = next((line for line in top if names_text(re.split(r'["\t,;|]', line))), "")
    marks = [_BARE_SEPARATOR.search(line) is not None for line in top if line.strip()]
    unspaced = 2 * sum(marks) > max(len(marks), 2)  # In prose, a blank follows a separator.
    if len(top) < 2 or not (header or unspaced):
        return "text"
    dialect = sniff(stream, names_text)
    used = {k for row in dialect.rows for k, cell in enumerate(row) if cell.strip()}
    if dialect.width < 2 or len(used) < 2:  # Tabs may only indent.
        return "text"
    start, headed = find_start(dialect.rows, dialect, names_text, None)
    rows, tabs = dialect.rows[start + headed :], dialect.separator == "\t"
    columns = _by_column(rows, dialect.width)
    if dialect.named and rows and dialect.regular > 0.9:
        bare = tabs or f"{dialect.separator} " not in header
        numbered = any(all(map(_NUMBER.fullmatch, cells)) for cells in columns.values() if cells)
        sure = bare or numbered or wanted is not None or len(rows) >= _SURE_ROWS
        return "csv" if sure else "text"
    regular = sum(len(row) == dialect.width for row in rows) / max(len(rows), 1)
    if wanted is None:
        words = {place: sum(map(_words, cells)) for place, cells in columns.items()}
        is_clear = any(words.values()) and _dominant(words) is not None
        has_text = is_clear and bool(headed or reading.metadata)
    else:
        has_text = {*wanted.split(",")} <= {str(place + 1) for place in columns}
    if dialect.separator in "\t|" and regular > 0.9 and has_text:
        return GUESSED_TABLE
    alike = regular > (0.6 if tabs else 0.9) and unspaced
    return DOUBTFUL_TABLE if alike and any(map(_is_prose, columns.values())) else "text"


def table_content(stream: streams.Stream, request: Request, *, guessed: bool = False) -> Content:
    """Return the rows of a table. In one that is only `guessed`, no row is an error."""
    wanted, advice = request.reading.text_column, f", or pass {_AS_TEXT}"
    names_text = partial(is_header, wanted=wanted)
    table = read_table(stream, names_text, advice=advice, note=request.notes.add)
    kind = "TSV" if table.separator == "\t" else "CSV"
    if not (table.sample or table.header):
        return Content(kind, "row")
    samples = _by_column([cells for _, cells in table.sample], len(table.names))
    columns = choose_columns(table.names, samples, stream.name, wanted)
    guess = wanted is None and not is_header(columns.text_names, None)
    if guess and names_files(table.names) and not _is_prose(samples[columns.text[0]]):
        request.notes.add(_ABOUT_FILES, stream.name)
    columns = replace(columns, separator="" if stream.sheet else table.separator)
    return Content(kind, "row", (), columns, batches=_batches(table, columns, request, guessed))


def workbook_content(sheets: Sequence[streams.Stream], request: Request) -> Content:
    """Return the rows of the main sheet, and of the others that have its text column."""
    tables, errors = {}, []
    for sheet in sheets:
        try:
            tables[sheet.name] = table_content(sheet, request)
        except NoTextColumnError as error:
            errors.append(error)
    if not tables:
        raise errors[0]
    keys = {name: [*map(column_key, table.columns.text_names)] for name, table in tables.items()}
    sizes = {sheet.name: len(sheet.head) for sheet in sheets}
    # A sheet of notes may come first, so the main one has a usual name or else the most rows.
    best = max(tables, key=lambda name: (is_header(keys[name], None), sizes[name]))
    main, alike = tables[best], {name: tables[name] for name in tables if keys[name] == keys[best]}
    for name in sizes.keys() - alike.keys():
        request.notes.add(_OTHER_SHEET, name)
        request.notes.leave_out("sheet", "without the text column", name)
    if program := _PROGRAMS.get(streams.packed_suffix(sheets[0].name.rpartition("/")[0])[1:]):
        return replace(main, kind=program)
    titles = {sheet.name: sheet.name.rpartition("/")[2].encode() + b"\n" for sheet in sheets}
    batches = (
        (block, {"sheet": titles[name] * block.count_ends(), **fields})
        for name, table in alike.items()
        for block, fields in table.batches or ()
    )
    names = [*main.columns.names, "sheet", *(n for t in alike.values() for n in t.columns.names)]
    return Content("a workbook", "row", columns=replace(main.columns, names=names), batches=batches)


def _by_column(rows: Sequence[Sequence[str]], width: int) -> dict[int, list[str]]:
    return {k: [cells[k] for cells in rows if k < len(cells)] for k in range(width)}


def _batches(table: Table, columns: Columns, request: Request, guessed: bool) -> Iterator[Batch]:
    notes, kept = request.notes, columns.fields(request)
    notes.leave_out("line", "above a table", table.name, len(table.titles))
    above = (row for line, row in table.titles if not table.header or line < table.header[0])
    if sum(len(cell.split()) for row in above for cell in row) > _TITLE_WORDS:
        notes.add(_TITLES, table.name)
    if not table.sample:
        notes.add(_NO_ROWS, table.name)
    places, width = columns.text, len(table.names)

    def records(rows: list[tuple[int, list[str]]]) -> Iterator[Record]:
        for _, row in rows if guessed else table.whole_rows(rows):
            if table.is_header(row):  # Exports were joined. The row keeps its number.
                notes.leave_out("row", "repeating the header", table.name)
                yield "", {}
                continue
            cells = row + [""] * (width - len(row))
            is_short = len(row) <= max(places) and any(row)
            if guessed and (is_short or any(row[width:])):
                notes.add(_RAGGED, table.name)
                yield " ".join(row), {}
                continue
            if is_short:
                notes.add(_SHORT, table.name)
            yield " ".join([cells[k] for k in places]), {name: cells[k] for name, k in kept.items()}

    # A book's licence is found by its line ends, which only a row keeps.
    for batch in table.batches({*places, *kept.values()}, has_boilerplate):
        if isinstance(batch, list):
            yield from batched(records(batch), table.name, request)
            continue
        text = batch[places[0]]
        if places[1:]:
            rows = zip(*(batch[k].splitlines() for k in places), strict=True)
            text = b"\n".join([*map(b" ".join, rows), b""])
        yield Block(text, table.name, 1), {name: batch[k] for name, k in kept.items()}


BY_LINE_SUFFIXES = frozenset({".jsonl", ".ndjson"})
ASSIGNMENT = re.compile(rb'\s*(?:(?:var|let|const) )?[\w.$]+ *= *(?=\s*\[\s*\{\s*")')
"""What stands before the JSON in a script that only holds data, such as Twitter's `tweets.js`."""

Flat = dict[str, Any]
_JSON = json.JSONDecoder(strict=False)
_SAMPLE_RECORDS = 200
_NESTING = {dict, list}
_LACKING = "{}: some records lack the text field, and give no words."


def json_content(stream: streams.Stream, request: Request) -> Content:
    """Return the records of JSON or of JSON Lines."""
    records: Iterator[Any]
    if whole := (script := ASSIGNMENT.match(stream.head)) or _is_one_value(stream):
        data = stream.whole()
        value = _parsed(data[script.end() :].rstrip(b"; \r\n") if script else data, stream.name, 1)
        records = iter(value if isinstance(value, list) else [value])
    else:
        lines = enumerate(decoding.text_lines(stream), 1)
        records = (_parsed(line, stream.name, k) for k, line in lines if not line.isspace())
    first = list(islice(records, 2))
    if len(first) == 1 and isinstance(first[0], dict):
        first = _unwrapped(first[0], request.reading.text_column)
    kind = "JSON" if whole else "JSON Lines"
    return record_content(kind, "record", chain(first, records), stream.name, request)


def parquet_content(stream: streams.Stream, request: Request) -> Content:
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
    return not isinstance(value, str) and str(value) in {"nan", "<NA>", "NaT", "None"}


def _is_one_value(stream: streams.Stream) -> bool:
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
        return _JSON.decode(text if isinstance(text, str) else text.decode(errors="surrogatepass"))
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


def _parquet_rows(stream: streams.Stream, needed: list[str]) -> Iterator[dict[str, Any]]:
    """Yield the first rows whole, and then the columns that hold the fields `needed` by then."""
    parquet, name = require("pyarrow.parquet", "io", f"Reading {stream.name}"), stream.name
    with ExitStack() as files, streams.reading_errors(name):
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
    records: Iterable[Flat], columns: Columns, source: str, request: Request
) -> Iterator[Record]:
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


def _flattened(record: Any, *, lists: bool = True, prefix: str = "", depth: int = 0) -> Flat:
    """Name a field inside another `outer.inner`. With `lists`, gather those inside lists too."""
    if not isinstance(record, dict):
        return _gathered(record, "", 1) if lists and _nests(record) else {"text": record}
    if not prefix and _NESTING.isdisjoint(map(type, record.values())):
        return record
    fields: Flat = {}
    for name, value in record.items():
        if isinstance(value, dict) and depth < limits.MAX_NESTING:
            fields |= _flattened(value, lists=lists, prefix=f"{prefix}{name}.", depth=depth + 1)
        elif lists and isinstance(value, list) and depth < limits.MAX_NESTING and _nests(value):
            fields |= _gathered(value, f"{prefix}{name}", depth + 1)
        else:
            fields[f"{prefix}{name}"] = value
    return fields


def _gathered(items: list[Any], name: str, depth: int) -> Flat:
    """Return the fields of a list's items, each with the values of all the items."""
    fields: Flat = {}
    for item in items:
        if isinstance(item, dict):
            inner = _flattened(item, prefix=name and f"{name}.", depth=depth)
        else:
            inner = _flattened({name or "text": item}, depth=depth)
        for key, value in inner.items():
            fields.setdefault(key, []).extend(value if isinstance(value, list) else [value])
    return fields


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
_FORMS = "Pass each document as a string, or as a list of strings or whole numbers."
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
        records = map(_record, count(1), documents)
        return record_content("records in memory", "record", records, IN_MEMORY, request)
    return Content("text in memory", "item", zip(_strings(documents), repeat({})))


def _strings(documents: Iterable[Any]) -> Iterator[str]:
    """Yield each document as a string. A missing value, None or NaN, is an empty document."""
    warned = False
    for number, document in enumerate(documents, 1):
        if isinstance(document, str) or (not is_tokens(document) and is_missing(document)):
            yield document if isinstance(document, str) else ""
            continue
        tokens: list[Any] = [*document] if is_tokens(document) else [None]
        try:
            together = "".join(tokens)
        except TypeError:
            whole = [token for token in map(as_token, tokens) if token is not None]
            if len(whole) < len(tokens):
                raise EigenlexError(f"Document {number:,} is {document!r:.60}. {_FORMS}") from None
            together = "".join(tokens := whole)
        if not warned and _BLANK.search(together):
            warned, token = True, next(filter(_BLANK.search, tokens))
            warn(
                f"Document {number:,} has the token {token[:50]!r}, which is split at its blanks."
                " Pass each document as one string, or as a list of single words. In an item such"
                " as 'whole milk', replace the blanks by _."
            )
        yield " ".join(tokens)


def _record(number: int, document: object) -> dict[str, Any]:
    if not (isinstance(document, Mapping) or is_missing(document)):
        problem = f"Document {number:,} is {document!r:.60}, among dictionaries"
        raise EigenlexError(f"{problem}. Pass them all in one form.")
    return {str(k): v for k, v in document.items()} if isinstance(document, Mapping) else {}

"""The text of Parquet files: one document a row. Only the columns that are needed are read."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from eigenlex.errors import EigenlexError
from eigenlex.formats.files import limits
from eigenlex.formats.files.streams import Stream
from eigenlex.runtime.extras import require
from eigenlex.text.reading.columns import Samples, choose_columns
from eigenlex.text.reading.content import Columns, Content, Record, Request
from eigenlex.text.reading.records import SAMPLE_RECORDS, as_documents, flattened, text_samples

_BATCH_ROWS = 256


def parquet_content(stream: Stream, request: Request) -> Content:
    """Return the rows of a file."""
    parquet = require("pyarrow.parquet", "io", f"Reading {stream.name}")
    with ExitStack() as files, _damage_named(stream.name):
        source: Any = stream.path
        if source is None or not source.is_file():  # Its index is at its end.
            source = files.enter_context(tempfile.TemporaryFile())
            source.writelines(stream.pieces)
        table = _Table(files.enter_context(parquet.ParquetFile(source)), stream.name, request)
        names, nested = list(table.outer), len(table.outer) > len(set(table.outer.values()))
        columns = choose_columns(names, table.samples, stream.name, request, nested=nested)
        return Content("Parquet", "row", table.documents(columns, files.pop_all()), columns)


class _Table:
    """An open file. `outer` gives the column that holds each field, nested or not."""

    def __init__(self, file: Any, name: str, request: Request) -> None:
        self._file, self._name, self._request = file, name, request
        self._packed = _packed_size(file.metadata, name)
        self._types = {field.name: field.type for field in file.schema_arrow}
        self.outer = {name: name for name in self._types}
        for name, kind in self._types.items():  # Inner fields come last, so columns keep numbers.
            self.outer |= dict.fromkeys(_inner_names(name, kind), name)

    def samples(self) -> Samples:
        strings = [name for name, kind in self._types.items() if "string" in str(kind)]
        first = next(self._file.iter_batches(SAMPLE_RECORDS, columns=strings), None)
        names = list(self.outer)
        found = text_samples(names, [] if first is None else self._rows(first))
        return {
            place: found.get(place, []) for place in sorted({*map(names.index, strings), *found})
        }

    def documents(self, columns: Columns, files: ExitStack) -> Iterator[Record]:
        fields = [columns.names[place] for place in columns.fields(self._request).values()]
        fields = [name for name in fields if "binary" not in str(self._types[self.outer[name]])]
        needed = list(dict.fromkeys(self.outer[name] for name in (*columns.text_names, *fields)))
        unpacked = 0
        with files, _damage_named(self._name):
            for batch in self._file.iter_batches(_BATCH_ROWS, columns=needed, use_threads=False):
                unpacked += batch.nbytes  # A dictionary's values unpack once for each use.
                limits.check_expansion(self._packed, unpacked, self._name, limits.FREE_TEXT_BYTES)
                yield from as_documents(self._rows(batch), columns, self._name, self._request)

    def _rows(self, batch: Any) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = batch.to_pylist()
        nested = any(f.type.num_fields for f in batch.schema)
        return [flattened(row, lists=True) for row in rows] if nested else rows


def _inner_names(name: str, kind: Any, depth: int = 0) -> Iterator[str]:
    """Yield the names that `flattened` gives to the fields inside a column."""
    form = str(kind).partition("<")[0]
    if form == "struct" and depth < limits.MAX_NESTING:
        for field in kind:
            yield from _inner_names(f"{name}.{field.name}", field.type, depth + 1)
    elif form.endswith("list"):
        yield from _inner_names(name, kind.value_type, depth)
    else:
        yield name


def _packed_size(metadata: Any, source: str) -> int:
    """Return the size of a table's data, refusing one that says it unpacks to too much."""
    groups = (metadata.row_group(k) for k in range(metadata.num_row_groups))
    chunks = [group.column(k) for group in groups for k in range(group.num_columns)]
    packed = sum(chunk.total_compressed_size for chunk in chunks)
    unpacked = sum(chunk.total_uncompressed_size + chunk.num_values for chunk in chunks)
    limits.check_expansion(packed, unpacked, source, limits.FREE_TEXT_BYTES)
    return int(packed)


@contextmanager
def _damage_named(name: str) -> Iterator[None]:
    try:
        yield
    except (EigenlexError, MemoryError):
        raise
    except Exception as error:  # Arrow has error types of its own.
        raise EigenlexError(
            f"{name} is cut short or damaged ({error}). Get a whole copy."
        ) from error

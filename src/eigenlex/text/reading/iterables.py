"""Documents that Python hands over: strings, lists of tokens, dictionaries or a data frame."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from eigenlex.errors import EigenlexError, flag, warn
from eigenlex.text.reading.content import Content, Request
from eigenlex.text.reading.records import as_token, is_missing, record_content
from eigenlex.text.settings import Reading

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


def memory_content(
    first: Sequence[object], documents: Iterable[object], name: str, request: Request
) -> Content:
    """Return documents in memory, of which `first` are the first few."""
    reading = request.reading
    if unused := [
        flag(key) for key in _FOR_FILES if getattr(reading, key) != getattr(Reading, key)
    ]:
        warn(f"The text is in memory, and has no use for {' or '.join(unused)}.")
    if any(isinstance(document, Mapping) for document in first):
        return record_content("records in memory", "record", _records(documents), name, request)
    return Content("text in memory", "item", ((text, {}) for text in memory_documents(documents)))


def memory_documents(documents: Iterable[object]) -> Iterator[str]:
    """Yield each document as a string. A missing value, None or NaN, is an empty document."""
    warned = False
    for number, document in enumerate(documents, 1):
        if isinstance(document, str):
            yield document
        elif isinstance(document, Iterable) and is_tokens(document):
            tokens = list(document)
            try:
                together = "".join(tokens)
            except TypeError:
                tokens = list(map(as_token, tokens))
                if None in tokens:
                    raise _unusable(number, document) from None
                together = "".join(tokens)
            spaced = not warned and _BLANK.search(together)
            yield " ".join(tokens)
            if spaced:
                token = next(filter(_BLANK.search, tokens))
                warn(
                    f"Document {number:,} has the token {token[:50]!r}, which is split at its"
                    " blanks. Pass each document as one string, or as a list of single words."
                    " In an item such as 'whole milk', replace the blanks by _."
                )
                warned = True
        elif is_missing(document):
            yield ""
        else:
            raise _unusable(number, document)


def _records(documents: Iterable[object]) -> Iterator[dict[Any, Any]]:
    for number, document in enumerate(documents, 1):
        if not (isinstance(document, Mapping) or is_missing(document)):
            raise EigenlexError(
                f"Document {number:,} is {repr(document)[:60]}, among dictionaries. Pass all"
                " documents in one form."
            )
        yield {str(k): v for k, v in document.items()} if isinstance(document, Mapping) else {}


def _unusable(number: int, document: object) -> EigenlexError:
    return EigenlexError(
        f"Document {number:,} is {repr(document)[:60]}. Pass each document as a string, or as a"
        " list of strings or whole numbers."
    )

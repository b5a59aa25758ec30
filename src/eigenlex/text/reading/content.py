"""What each reader is asked for and gives back, and which of its columns holds the text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from eigenlex.errors import EigenlexError
from eigenlex.formats.files import streams
from eigenlex.formats.files.tables import column_key, listed
from eigenlex.text.account import Notes
from eigenlex.text.reading.blocks import Block, in_groups
from eigenlex.text.reading.boilerplate import without_in
from eigenlex.text.settings import Reading

Fields = Mapping[str, str]
Record = tuple[str, Fields]
"""A document's text, and its fields."""
FieldColumns = Mapping[str, bytes]
"""For each field, the values of some documents, one a line."""
Batch = tuple[Block, FieldColumns]
"""Documents, one a line, and their fields."""
_RECORD_BYTES = 200  # What a record takes beside its text.
_BOOK = 8000  # A shorter text is not searched for a licence.
_MAX_NAMES = 1000  # JSON may use its keys as data, with new ones in every record.


@dataclass(frozen=True)
class Request:
    """How to read. The fields to keep are `every_field`, or those whose `column_key` is listed."""

    reading: Reading
    notes: Notes
    fields: frozenset[str] = frozenset()
    every_field: bool = False

    def wants(self, field: str, *, is_text: bool = False) -> bool:
        """Say whether to keep a field. The text itself is one only if it is named."""
        every = self.every_field or self.reading.metadata is not None  # Any may join the two.
        return (every and not is_text) or column_key(field) in self.fields


@dataclass(frozen=True)
class Columns:
    """The columns of a table, or the fields of records, and the places of those read as `text`.

    Those that are `passed_over` hold words too, which the user may not have meant to lose.
    """

    names: Sequence[str] = ()
    text: Sequence[int] = ()
    passed_over: Sequence[int] = ()
    separator: str = ""

    @property
    def text_names(self) -> tuple[str, ...]:
        """The names of the text columns."""
        return tuple(self.names[place] for place in self.text)

    def fields(self, request: Request) -> dict[str, int]:
        """Return the place of each field to keep."""
        kept: dict[str, int] = {}
        for place, name in enumerate(self.names):
            if name.strip() and request.wants(name, is_text=place in self.text):
                kept.setdefault(name.strip(), place)
        return kept


@dataclass(frozen=True)
class Content:
    """The documents of one file, which is read as a `kind` with a document in each `unit`.

    They come as `records`, or in bulk as `batches`; plain text comes as `blocks`, which nothing
    decodes. `stripped` says whether its markup has been removed.
    """

    kind: str
    unit: str
    records: Iterable[Record] = ()
    columns: Columns = Columns()
    blocks: Iterable[Block] | None = None
    stripped: bool = False
    batches: Iterable[Batch] | None = None


def batched(records: Iterable[Record], source: str, request: Request) -> Iterator[Batch]:
    """Gather records, less any book's licence. One that lacks a field has the empty value."""
    for group in in_groups(records, lambda r: len(r[0]) + _RECORD_BYTES, streams.PIECE_BYTES):
        texts, rows = [text for text, _ in group], [fields for _, fields in group]
        if request.reading.markup != "keep":
            texts = [without_in(t, source, request.notes) if len(t) > _BOOK else t for t in texts]
        names = islice(dict.fromkeys(chain.from_iterable(rows)), _MAX_NAMES)
        fields = {name: to_column([row.get(name, "") for row in rows]) for name in names}
        yield Block(to_column(texts), source, 1), fields


def to_column(values: Iterable[str]) -> bytes:
    """Put each value on a line."""
    lines = [value.replace("\n", " ").replace("\r", " ") for value in values]
    return "\n".join([*lines, ""]).encode(errors="replace")


def from_column(column: bytes) -> list[str]:
    """Undo `to_column`, and strip the values."""
    return list(map(str.strip, column.decode(errors="replace").split("\n")[:-1]))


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
    """Return the `wanted` columns, or else the one that plainly holds text.

    Of records with `nested` fields, the one with the most words will do.
    """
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
        others = [p for p in others if is_prose(values[p]) or words[p] > words[best]]
    return Columns(names, [best], others)


def clear_column(samples: Samples) -> int | None:
    """Return the column that has nearly all the words, if there is one."""
    best = _dominant({place: sum(map(_words, cells)) for place, cells in samples.items()})
    return best if best is not None and any(map(_words, samples[best])) else None


def is_prose(cells: Sequence[str]) -> bool:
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
        raise NoTextColumnError(
            f"{source} has no column {missing[0]!r}. Pass --text-column with one of"
            f" {listed(names)}."
        )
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

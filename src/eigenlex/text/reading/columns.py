"""Which column of a table, or field of a record, holds the text."""

import re
from collections.abc import Callable, Mapping, Sequence

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.tables import column_key, listed
from eigenlex.text.reading.content import Columns, Request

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
    names: Sequence[str],
    samples: Callable[[], Samples],
    source: str,
    request: Request,
    *,
    nested: bool = False,
) -> Columns:
    """Return the columns that `--text-column` names, or else the one that plainly holds text.

    Of records with `nested` fields, the one with the most words will do.
    """
    if (wanted := request.reading.text_column) is not None:
        return Columns(names, _named(names, wanted, source))
    values = samples()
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
    places |= {
        key: place
        for place, key in enumerate(inner)
        if "." in names[place] and inner.count(key) == 1
    }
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

"""Features that people gave to words: three sets of norms, and WordNet's supersenses."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.cells import as_number
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8
from eigenlex.formats.files.streams import open_streams
from eigenlex.formats.files.tables import Table, WordRows, column_key, find_column, read_table

_WORDNET_FOLDER = "/usr/share/wordnet"
_PARTS = (
    ("adj", "all pert"),
    ("adv", "all"),
    ("noun", "Tops act animal artifact attribute body cognition communication event feeling food"),
    ("noun", "group location motive object person phenomenon plant possession process quantity"),
    ("noun", "relation shape state substance time"),
    ("verb", "body change cognition communication competition consumption contact creation"),
    ("verb", "emotion motion perception possession social stative weather"),
    ("adj", "ppl"),
)
_SUPERSENSES = [f"{part}.{name}" for part, names in _PARTS for name in names.split()]
"""WordNet's lexicographer files, by number."""
_LAYOUTS = {
    "Glasgow": "Give a header with the column Words, and each mean in one such as Valence.M.",
    "McRae": "Give a header with the columns Concept and Feature.",
    "UniMorph": "Give a lemma, a form and its tags on each line, with tabs between them.",
    "WordNet": "Install WordNet 3 again, or point WNSEARCHDIR at its dict folder.",
}

Cells = Iterator[list[str]]
Pairs = Iterator[tuple[str, str | None]]
"""A word and a feature that it has; with None, only that the word was judged."""


@dataclass(frozen=True)
class Norms:
    """The `words` that were judged, and for each feature those among them that have it."""

    words: frozenset[str]
    features: Mapping[str, frozenset[str]]


def read_norms(folder: Path) -> dict[str, Norms]:
    """Read the files of a folder that have glasgow, mcrae or unimorph in their names."""
    if not folder.is_dir():
        raise EigenlexError(f"{folder} is not a folder. Pass the one that holds the norms.")
    parsers = {"Glasgow": _glasgow, "McRae": _mcrae, "UniMorph": _unimorph}
    found = {
        name: _read(path, name, parse)
        for name, parse in parsers.items()
        for path in sorted(folder.iterdir())
        if name.lower() in path.name.lower()
    }
    if not found:
        raise EigenlexError(
            f"{folder} has no file with glasgow, mcrae or unimorph in its name. Rename the norms."
        )
    return found


def read_wordnet() -> Norms | None:
    """Return the supersense of each word's commonest sense; None if WordNet is not installed."""
    path = Path(os.environ.get("WNSEARCHDIR", _WORDNET_FOLDER)) / "cntlist.rev"
    return _read(path, "WordNet", _wordnet) if path.is_file() else None


def _read(path: Path, name: str, parse: Callable[[Table, Cells], Pairs]) -> Norms:
    features: dict[str | None, set[str]] = defaultdict(set)
    words, place = WordRows(_fits), str(path)

    def rows(table: Table) -> Cells:
        nonlocal place
        for line, cells in table.rows:
            place = table.place(line)
            yield [cell.strip() for cell in cells]

    for stream in map(as_utf8, open_streams(path)):
        table = read_table(stream, _is_header, words=words, bytes_advice=SAVE_AS_UTF8)
        try:
            for word, feature in parse(table, rows(table)) if table.sample else ():
                features[feature].add(unicodedata.normalize("NFKC", word).lower())
        except EigenlexError:
            raise
        except (ValueError, LookupError) as error:
            problem = "the row is too short" if isinstance(error, IndexError) else error
            raise EigenlexError(
                f"{place}: this is not the layout of {name} ({problem}). {_LAYOUTS[name]}"
            ) from None
    if not features:
        raise EigenlexError(f"{path} has no rows. {_LAYOUTS[name]}")
    named = {feature: frozenset(words) for feature, words in features.items() if feature}
    return Norms(frozenset().union(*features.values()), named)


def _fits(cells: list[str]) -> bool:
    return len(cells) > 1 and "," not in cells[0]  # UniMorph's tags hold `;`.


def _is_header(cells: list[str]) -> bool:
    names = set(map(column_key, cells))
    rated = any(name.endswith(".m") for name in names)
    return rated or names >= {"concept", "feature"} or names >= {"lemma", "form"}


def _column(table: Table, *names: str) -> int:
    if (column := find_column(table.names, *names)) is None:
        raise ValueError(f"no column is called {names[0]}")
    return column


def _mean(cell: str) -> float:
    if (mean := as_number(cell)) is None:
        raise ValueError(f"{cell[:30]!r} is not a number")
    return mean


def _glasgow(table: Table, rows: Cells) -> Pairs:
    word, titles = _column(table, "words", "word"), map(column_key, table.names)
    scales = {title[:-2]: k for k, title in enumerate(titles) if title.endswith(".m")}
    rated = [(row[word], [_mean(row[k]) for k in scales.values()]) for row in rows]
    for k, scale in enumerate(scales if rated else ()):
        middle = median(means[k] for _, means in rated)
        yield from ((name, scale if means[k] > middle else None) for name, means in rated)


def _mcrae(table: Table, rows: Cells) -> Pairs:
    concept, feature = _column(table, "concept"), _column(table, "feature")
    yield from ((row[concept], row[feature]) for row in rows if row[concept])


def _unimorph(_: Table, rows: Cells) -> Pairs:
    for row in rows:
        _lemma, form, tags = row if len(row) > 1 else row[0].split()
        yield form, tags


def _wordnet(_: Table, rows: Cells) -> Pairs:
    senses: dict[str, Counter[str]] = defaultdict(Counter)
    for key, _sense, times in (row[0].split() for row in rows):
        word, code = key.split("%")
        senses[word][_SUPERSENSES[int(code.split(":")[1])]] += int(times)
    yield from ((word, tally.most_common(1)[0][0]) for word, tally in senses.items())

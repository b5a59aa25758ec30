"""Files of analogy questions and of rated word pairs, as plain words."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files import limits, tables
from eigenlex.formats.files.cells import as_number, unguarded
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8, require_encoding
from eigenlex.formats.files.streams import Stream, files_under, open_streams
from eigenlex.formats.storage.atomic import StrPath

_WORD = re.compile(
    r"(?:word|term|token|concept|w)?[ _]?(?P<place>[1-4a-d])(?P<star>[*']|_?star)?"
    r"|(?P<first>source|word|cue)|targets?|answers?|expected"
)
_FAMILY = re.compile(r"family|category|section|relation|type|task")
_SCORE = re.compile(r"sim|score|mean|rating|human|gold|relat|average|avg")
_NO_SCORE = re.compile(
    r"(?<![a-z])(sd|std\w*|se|var|variance|rank|n|no|num\w*|count|id|len|length)(?![a-z])"
    r"|assoc|freq|rater|judges|annotators|participants"
)
_CATEGORY = re.compile(
    r"singular|plural|country|capital|city|state|currency|language|nationality|noun|verb|adjective"
    r"|adverb|lemma|form|base|infinitive|present|past|participle|positive|comparative|superlative"
    r"|masculine|feminine|synonym|antonym|opposite|hyponym|hypernym|word|from|to|input|output"
)
_NAME_THEM = "Name the columns to use word1, word2 and score."


@dataclass(frozen=True)
class Columns:
    """The places of a table's `words`, in the order in which they are asked, and of the rest."""

    kind: str  # `quadruple`, `relation` or `rating`.
    words: list[int]
    width: int | None  # How many cells a row may have, or None for any number.
    rating: int | None = None
    family: int | None = None


def kind_of(cells: list[str]) -> str | None:
    """Return the layout that a row fits without a header, if any."""
    if len(cells) < 2 or not all(cells[:2]):
        return None
    numbers = [as_number(cell) is not None for cell in cells]
    # Four fields are a question, even of years, unless only the later ones are numbers.
    if len(numbers) == 4 and all(cells) and (any(numbers[:2]) or not any(numbers)):
        return "rating" if numbers == [True, False, False, True] else "quadruple"
    if any(numbers[2:4]) or numbers == [True, False, False]:
        return "rating"
    if len(cells) == 2 and (as_number(cells[1]) or 0) % 1:  # A rated word, which is refused.
        return "rating"
    return "relation" if len(numbers) == 2 and cells[1].strip("/ ") else None


def usual_kind(rows: list[list[str]]) -> str:
    """Return the layout that most rows fit."""
    kinds = Counter(filter(None, map(kind_of, reversed(rows))))
    return max(kinds, key=kinds.__getitem__, default="quadruple")


def names_columns(cells: list[str], below: list[list[str]], *, parted: bool) -> bool:
    """Say whether a row is surely a header. It is `parted` if a separator stands between cells."""
    names, numeric = [cell.lower() for cell in cells], _numeric(below)
    labels = [n for k, n in enumerate(names) if k in numeric and as_number(n) is None]
    if len(names) > 2 and any(tables.is_index_name(n) or _SCORE.search(n) for n in labels):
        return True
    words = [n for k, n in enumerate(names) if k not in numeric and not _FAMILY.fullmatch(n)]
    if len(words) < 2 or not below or kind_of(cells) == "rating":
        return False
    numbered = [re.fullmatch(r"\D+\d+", cell) for row in (words, *below) for cell in row]
    # Made-up words are numbered too, but do not stand beside a `family`.
    if all(numbered[: len(words)]) and not any(map(_FAMILY.fullmatch, names)):
        return not any(numbered[len(words) :]) and all(word[-1] in "1234" for word in words)
    if all(map(_WORD.fullmatch, words)):  # Single letters are names only over longer words.
        return max(map(len, words)) > 1 or (parted and min(map(len, below[-1])) > 2)
    return parted and len(words) != 4 and {"source", "target"} <= {*words}


def could_name_columns(cells: list[str], below: list[list[str]], *, parted: bool) -> bool:
    """Say whether a row is more likely a header than a question."""
    if not below or len(cells) != len(below[-1]) or not all(cells[1:]):
        return False
    if any(as_number(cells[k]) is None for k in _numeric(below) if k < len(cells)):
        return parted and usual_kind(below) != "quadruple"
    lower = all(cell.islower() for row in below for cell in row)
    stands_out = parted and lower and all(cell[:1].isupper() for cell in cells)
    return stands_out or all(_CATEGORY.fullmatch(cell.lower()) for cell in cells)


def find_columns(header: list[str] | None, rows: list[list[str]], file: str) -> Columns:
    """Return a table's layout. Where the words or the rating are not evident, it is refused."""
    width, numeric = Counter(map(len, rows)).most_common(1)[0][0], _numeric(rows)
    if header is not None and len(header) >= width:  # Blanks may have parted names, or a title.
        names, width = [name.lower() for name in header], len(header)
        places = [k for k, name in enumerate(names) if not tables.is_index_name(name)]
    else:
        firsts, names, header = [row[0] for row in rows], [""] * max(width, 4), None
        counted = any(firsts == [str(k + n) for k in range(len(rows))] for n in (0, 1))
        indexed = counted and len(rows) > 1 and (width > 4 or (width > 2 and 1 not in numeric))
        places = [*range(indexed, width)]
        if (kind := usual_kind([row[indexed:] for row in rows])) != "rating":
            size = indexed + (2 if kind == "relation" else 4)
            return Columns(kind, [*range(indexed, size)], size)
    family = next((k for k in places if _FAMILY.fullmatch(names[k]) and k not in numeric), None)
    texts = [k for k in places if k not in numeric and k != family]
    named = [k for k in places if _WORD.fullmatch(names[k]) and not names[k].isdigit()]
    words = _in_order(named, names) if len(named) in {2, 4} else texts or places[:2]
    numbers = [k for k in places if k in numeric and k not in words]
    others = (names[k] for k in places if k not in words and k != family)
    rated = header is None or any(map(_SCORE.search, others))
    if len(words) == 4 and (named or not rated):
        return Columns("quadruple", words, width, family=family)
    if len(words) == 2 and not (numbers or rated):
        return Columns("relation", words, width, family=family)
    if len(words) > 2 or len(named) == 1:
        words = [k for k in words if k in named or _holds_words([r[k] for r in rows if r[k:]])]
    if len(words) < 2 or (len(words) > 2 and header):
        raise EigenlexError(f"{file} does not have just two columns of words. {_NAME_THEM}")
    rating = _rating([k for k in numbers if header or k > words[1]] or numbers, names, rows, file)
    return Columns("rating", words[:2], width if header or width == 3 else None, rating)


def _holds_words(cells: list[str]) -> bool:
    """Ids have digits, and word classes are a few short labels."""
    labels = all(len(cell) == 1 or re.search(r"\d", cell) for cell in cells)
    return not labels and 20 * len(set(cells)) > len(cells)


def _rating(numbers: list[int], names: list[str], rows: list[list[str]], file: str) -> int:
    """Return the one column that is named as a rating; or else the one that has fractions."""
    possible = [k for k in numbers if not _NO_SCORE.search(names[k])]
    scores = [k for k in possible if _SCORE.search(names[k])]
    means = [k for k in possible if any((as_number(r[k]) or 0) % 1 for r in rows if r[k:])]
    if len(found := scores or means or possible) != 1:
        among = tables.listed([names[k] or f"column {k + 1}" for k in found or numbers]) or "words"
        raise EigenlexError(f"{file} has no one column of ratings, only {among}. {_NAME_THEM}")
    return found[0]


def _numeric(rows: list[list[str]]) -> list[int]:
    """Return the columns in which most cells are numbers."""
    tally = Counter(k for row in rows for k, cell in enumerate(row) if as_number(cell) is not None)
    return sorted(k for k, times in tally.items() if 2 * times >= len(rows))


def _in_order(places: list[int], names: list[str]) -> list[int]:
    """Sort columns as their names say: `word1` before `word2`, and `source` before `target`."""

    def rank(found: Any) -> float:
        if not found["place"]:
            return -1 if found["first"] else 4
        return "1234abcd".index(found["place"]) % 4 + bool(found["star"]) / 2

    return sorted(places, key=lambda k: rank(_WORD.fullmatch(names[k])))


_PROSE = re.compile(r"(readme|licen[cs]e|copying|instructions|metadata)\b|.*\.(md|pdf|json|py)$")
_SECTION = re.compile(r'"?:(?:[\s\w]|[\s",;]*$)')
_NOT_A_ROW = re.compile(rf"\s*(#(?![,;|])|{_SECTION.pattern})")
_WORD_CLASS = re.compile(r".+-[nvja]")
_TITLE_LINES = 5
_SAMPLE_ROWS = 200
_EXPECTED = {
    "quadruple": "four words",
    "relation": "a word and its answers, joined by /",
    "rating": "two words and a rating",
    None: "four words, a word and its answers, or two words and a rating",
}


@dataclass
class QuestionFile:
    """What a file or folder held.

    By family, `quadruples` are (a, b, c, d) followed by any other right answers, and `relations`
    are words with the answers that each accepts.
    """

    quadruples: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)
    relations: dict[str, list[tuple[str, list[str]]]] = field(default_factory=dict)
    ratings: list[tuple[str, str, float]] = field(default_factory=list)

    @property
    def size(self) -> int:
        """The number of questions, with each relation's pairs asked against each other."""
        asked = sum(len(pairs) * (len(pairs) - 1) for pairs in self.relations.values())
        return asked + sum(map(len, self.quadruples.values())) + len(self.ratings)


@dataclass(frozen=True)
class _Row:
    line: int
    family: str | None
    cells: list[str]
    parted: bool  # Whether a separator stands between the cells, and not only blanks.


def read_questions(path: StrPath, encoding: str | None = None) -> QuestionFile:
    """Read Google's layout, BATS' or rated pairs, from a file, a folder or an archive."""
    require_encoding(encoding)
    path, found = Path(path), QuestionFile()
    rated, unsure = [], []
    for file in files_under(path) if path.is_dir() else [path]:
        for stream in open_streams(file):
            among_others = stream.member or file != path
            if not (among_others and _PROSE.match(PurePath(stream.name).name.lower())):
                before = len(found.ratings)
                unsure += _read_file(as_utf8(stream, encoding), found)
                rated += [stream.name] * (len(found.ratings) > before)
                check_size(found.size, stream.name)
    if len(rated) > 1 or (rated and (found.quadruples or found.relations)):
        raise EigenlexError(
            f"{path} holds several sets, and ratings cannot be pooled. Pass one of its files:"
            f" {', '.join(rated[:8])}."
        )
    if unsure:
        more = f" So it is in {len(unsure) - 1:,} more files." if unsure[1:] else ""
        warn(
            f"{unsure[0]} is read as a pair.{more} If it names the columns, write word1 and word2"
            " there; if not, add that header."
        )
    return found


def _read_file(stream: Stream, found: QuestionFile) -> list[str]:
    """Add a file's questions. Return its first pair with its place, if that might be a header."""
    data = stream.whole()
    check_size(max(data.count(b"\n"), data.count(b"\r")), stream.name)
    words = tables.WordRows(_is_parted, _NOT_A_ROW)
    table = tables.read_table(
        replace(stream, pieces=iter([data])), words=words, bytes_advice=SAVE_AS_UTF8
    )
    if not (rows := list(_rows(table))):
        return []
    header, rows = _without_titles(rows, table)
    columns = find_columns(header, [row.cells for row in rows[:_SAMPLE_ROWS]], stream.name)
    if columns.kind == "rating":
        ratings = [_rated(row, columns, table) for row in rows]
        if all(_WORD_CLASS.fullmatch(word) for pair in ratings for word in pair[:2]):
            ratings = [(a[:-2], b[:-2], rating) for a, b, rating in ratings]  # MEN's `sun-n`.
        found.ratings += ratings
        return []
    name = PurePath(re.sub(r"\.(gz|bz2|xz|zst)$", "", stream.name))
    for row in rows:
        *given, last = _words(row, columns, table)
        answers = [answer.strip() for answer in last.split("/") if answer.strip()] or [last]
        own = "" if columns.family is None else "".join(row.cells[columns.family :][:1])
        family = own or row.family or (name.name if stream.sheet else name.stem)
        if columns.kind == "quadruple":
            found.quadruples.setdefault(family, []).append((*given, *answers))
        else:
            found.relations.setdefault(family, []).append((given[0], answers))
    # A spreadsheet usually has a header, and that of two columns looks like any pair.
    tabular = stream.sheet or stream.suffix in tables.TABLE_SUFFIXES or table.separator != "\t"
    if columns.kind == "relation" and tabular and header is None and rows[0].family is None:
        return [f"{table.place(rows[0].line)}: {_shown(rows[0])}"]
    return []


def _is_parted(cells: list[str]) -> bool:
    """Say whether a separator parts a row, and is not the decimal comma of its last number."""
    decimal = len(cells) == 2 and cells[1].isdigit() and re.search(r"\s-?\d+$", cells[0])
    return len(cells) > 1 and not decimal


def _rows(table: tables.Table) -> Iterator[_Row]:
    family = None
    # A table may stand further right than the sheet's first column.
    margin = min((_margin(cells) for _, cells in table.sample if any(cells[1:])), default=0)
    for line, raw in table.all_rows():
        text = "".join(raw)
        if "\0" in text or len(text) > 100 * limits.MAX_WORD_LENGTH:
            raise EigenlexError(
                f"{table.place(line)}: this is not a file of questions. Pass UTF-8 text with a"
                " question on each line."
            )
        cells = [unguarded(cell.strip()) for cell in raw[min(margin, _margin(raw)) :]]
        while not cells[-1]:
            cells.pop()
        if any(cells[:-1]):
            yield _Row(line, family, cells, True)
        elif _SECTION.match(text := text.strip()):
            family = text.strip('",;\t')[1:].strip()
        elif not text.startswith("#"):
            yield _Row(line, family, text.split(), False)


def _margin(cells: list[str]) -> int:
    return next(k for k, cell in enumerate(cells) if cell.strip())


def _without_titles(rows: list[_Row], table: tables.Table) -> tuple[list[str] | None, list[_Row]]:
    """Return the columns' names if there are any, and the rows below them and below any title."""
    sample = [row.cells for row in rows[:_SAMPLE_ROWS]]
    kind, parted = usual_kind(sample), rows[-1].parted
    sections = rows[min(_TITLE_LINES, len(rows) - 1)].family is not None
    for place, row in enumerate(rows[: _TITLE_LINES + 1]):
        below = sample[place + 1 :]
        named = names_columns(row.cells, below, parted=row.parted)
        headed = named or could_name_columns(row.cells, below, parted=row.parted)
        is_data = kind_of(row.cells) == kind or len(row.cells) == len(sample[-1]) > 4
        if headed or row.family is not None or (is_data and row.parted >= parted and not sections):
            for title in rows[:place]:
                warn(f"{table.place(title.line)}: {_shown(title)} is taken for a title.")
            if headed and not named:
                warn(f"{table.place(row.line)}: {_shown(row)} is taken for the names of columns.")
            return row.cells if headed else None, rows[place + headed :]
    raise _unexpected(rows[0], kind if any(map(kind_of, sample)) else None, table)


def _words(row: _Row, columns: Columns, table: tables.Table) -> list[str]:
    words = [row.cells[k] for k in columns.words if k < len(row.cells)]
    fits = len(words) == len(columns.words) and all(words)
    answered = fits and (columns.kind != "relation" or words[-1].strip("/ "))
    if not answered or len(row.cells) > (columns.width or len(row.cells)):
        raise _unexpected(row, columns.kind, table)
    return words


def _rated(row: _Row, columns: Columns, table: tables.Table) -> tuple[str, str, float]:
    first, second = _words(row, columns, table)
    if (rating := as_number("".join(row.cells[columns.rating :][:1]))) is None:
        raise _unexpected(row, "rating", table)
    return first, second, rating


def _shown(row: _Row) -> str:
    return repr(" ".join(row.cells)[:80])


def _unexpected(row: _Row, kind: str | None, table: tables.Table) -> EigenlexError:
    return EigenlexError(
        f"{table.place(row.line)}: expected {_EXPECTED[kind]}, but found {_shown(row)}. Correct"
        " the line, or start it with # to skip it."
    )


def check_size(asked: int, name: str) -> None:
    """Refuse the source `name` if it makes a set of too many questions."""
    if asked > limits.MAX_QUESTIONS:
        raise EigenlexError(
            f"{name} brings the set to {asked:,} questions; the limit is"
            f" {limits.MAX_QUESTIONS:,}. Split it into smaller families or files."
        )

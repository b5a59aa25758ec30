"""Files of analogy questions and of rated word pairs, as plain words."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files import limits
from eigenlex.formats.files.cells import as_number, unguarded
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8, require_encoding
from eigenlex.formats.files.dialects import WordRows
from eigenlex.formats.files.streams import Stream, files_under, open_streams
from eigenlex.formats.files.tables import TABLE_SUFFIXES, Table, is_index_name, listed, read_table
from eigenlex.formats.storage.atomic import StrPath

_WORD = re.compile(
    r"(?:word|term|token|concept|w)?[ _]?(?P<place>[1-4a-d])(?P<star>[*']|_?star)?"
    r"|(?P<first>source|word|cue|first|left)|(?P<last>targets?|answers?|expected|second|right)"
)
_SURE_WORD = re.compile(r"(word|term)[ _]?[1-4a-d]|source|target")
_FAMILY = re.compile(r"family|category|section|relation|type|task")
_SCORE = re.compile(r"sim|score|mean|rating|human|gold|relat|average|avg")
_SPREAD = re.compile(r"(?<![a-z])(sd|std|stdev|se|var|variance|rank|n)(?![a-z])|assoc")
_CATEGORY = re.compile(
    r"singular|plural|country|capital|city|state|currency|language|nationality|noun|verb|adjective"
    r"|adverb|lemma|form|base|infinitive|present|past|participle|positive|comparative|superlative"
    r"|masculine|feminine|synonym|antonym|opposite|hyponym|hypernym|word|from|to|input|output"
)


@dataclass(frozen=True)
class Columns:
    """The places of a table's parts.

    Attributes:
        kind: `quadruple`, `relation` or `rating`.
        words: The words, in the order in which they are asked.
        width: How many cells a row may have, or None for any number.
        rating: The rating, of rated pairs.
        family: The name of a question's family.
        doubt: What had to be guessed.
    """

    kind: str
    words: list[int]
    width: int | None
    rating: int | None = None
    family: int | None = None
    doubt: str | None = None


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
    return "relation" if len(numbers) == 2 and cells[1].strip("/ ") else None


def usual_kind(rows: list[list[str]]) -> str:
    """Return the layout that most rows fit."""
    kinds = Counter(filter(None, map(kind_of, reversed(rows))))
    return max(kinds, key=kinds.__getitem__, default="quadruple")


def names_columns(cells: list[str], below: list[list[str]], *, parted: bool) -> bool:
    """Say whether a row is surely a header. It is `parted` if a separator stands between cells."""
    names = [cell.lower() for cell in cells]
    numeric = _numeric(below)
    if any(k in numeric and as_number(name) is None for k, name in enumerate(names)):
        labels = [n for k, n in enumerate(names) if k in numeric and as_number(n) is None]
        if any(is_index_name(n) or _SCORE.search(n) for n in labels) and len(names) > 2:
            return True
    words = [n for k, n in enumerate(names) if k not in numeric and not _FAMILY.fullmatch(n)]
    if len(words) < 2 or not below or kind_of(cells) == "rating":
        return False
    if all(re.fullmatch(r"w\d+", cell) for cell in (*words, *below[0])):  # Made-up words.
        return False
    if all(map(_WORD.fullmatch, words)) and not {"first", "left"} & {*words}:
        # Single letters are names only in a table of longer words.
        return max(map(len, words)) > 1 or (parted and min(map(len, below[-1])) > 2)
    if parted and sum(_SURE_WORD.fullmatch(word) is not None for word in words) in {2, 4}:
        return len(words) != 4 or "source" not in words  # That could be a question.
    numbered = [re.fullmatch(r"\D+[12]", cell) for row in (words, *below) for cell in row]
    return all(numbered[: len(words)]) and not any(numbered[len(words) :])


def could_name_columns(cells: list[str], below: list[list[str]], *, parted: bool) -> bool:
    """Say whether a row is more likely a header than a question."""
    if not below or len(cells) != len(below[-1]) or not all(cells[1:]):
        return False
    if any(as_number(cells[k]) is None for k in _numeric(below) if k < len(cells)):
        return usual_kind(below) == "rating" and parted
    stands_out = all(cell[:1].isupper() for cell in cells) and all(
        cell.islower() for row in below for cell in row
    )
    return (parted and stands_out) or all(_CATEGORY.fullmatch(cell.lower()) for cell in cells)


def find_columns(header: list[str] | None, rows: list[list[str]]) -> Columns:
    """Return a table's layout, from its header if it has one and from its first rows."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if header is None or len(header) < width:  # Blanks may have parted names, or a title.
        return _without_header(rows, width)
    names, numeric = [name.lower() for name in header], _numeric(rows)
    places = [k for k, name in enumerate(names) if not is_index_name(name)]
    named = [k for k in places if _WORD.fullmatch(names[k]) and not names[k].isdigit()]
    family = next((k for k in places if _FAMILY.fullmatch(names[k]) and k not in numeric), None)
    texts = [k for k in places if k not in numeric and k != family]
    words = _in_order(named, names) if len(named) in {2, 4} else texts
    numbers = [k for k in places if k in numeric and k not in words]
    scores = [k for k in numbers if _SCORE.search(names[k])]
    if len(words) == 4 and (words != texts or named or not scores):
        return Columns("quadruple", _in_order(words, names), len(names), family=family)
    if len(words) == 2 and not numbers and not any(map(_SCORE.search, names[2:])):
        return Columns("relation", words, len(names), family=family)
    if len(words) < 2 or not numbers:
        return _without_header(rows, width)
    later = [k for k in numbers if k > words[1]] or numbers
    ratings = [k for k in scores if not _SPREAD.search(names[k])] or later
    return _rated(words, ratings, rows, header, len(names))


def _without_header(rows: list[list[str]], width: int) -> Columns:
    numeric, kind = _numeric(rows), usual_kind(rows)
    firsts = [row[0] for row in rows]
    counted = any(firsts == [str(k + n) for k in range(len(rows))] for n in (0, 1))
    indexed = counted and len(rows) > 1
    if indexed and numeric == [0] and width in {3, 5}:
        return Columns("relation" if width == 3 else "quadruple", [*range(1, width)], width)
    if kind != "rating":
        size = 2 if kind == "relation" else 4
        return Columns(kind, [*range(size)], size)
    texts = [k for k in range(width) if k not in numeric]
    words = texts if len(texts) > 1 else [1, 2] if indexed and width > 3 else [0, 1]
    ratings = [k for k in numeric if k > words[1]] or [k for k in numeric if k not in words] or [2]
    numbered = [f"column {k + 1}" for k in range(max(width, 3))]
    return _rated(words, ratings, rows, numbered, 3 if width == 3 else None)


def _rated(
    words: list[int], ratings: list[int], rows: list[list[str]], names: list[str], width: int | None
) -> Columns:
    """Choose among the columns that could hold the two words, and the rating."""
    if len(words) > 2:  # Ids have digits, and word classes are a few short labels.
        columns = {k: {row[k] for row in rows if row[k:]} for k in words}
        likely = [
            k
            for k, cells in columns.items()
            if not all(len(cell) == 1 or re.search(r"\d", cell) for cell in cells)
            and 20 * len(cells) > len(rows)
        ]
        words = likely if len(likely) > 1 else words
    doubt = None
    if len(words) > 2 or len(ratings) > 1:
        doubt = (
            f"the words are taken from {listed([names[k] for k in words[:2]])}, and the rating from"
            f" {names[ratings[0]]!r}. To choose, name the columns word1, word2 and score."
        )
    return Columns("rating", words[:2], width, ratings[0], doubt=doubt)


def _numeric(rows: list[list[str]]) -> list[int]:
    """Return the columns in which most cells are numbers."""
    tally = Counter(k for row in rows for k, cell in enumerate(row) if as_number(cell) is not None)
    return sorted(k for k, times in tally.items() if 2 * times >= len(rows))


def _in_order(places: list[int], names: list[str]) -> list[int]:
    """Sort columns as their names say: `word1` before `word2`, and `source` before `target`."""
    ranks = {}
    for k in places:
        if (found := _WORD.fullmatch(names[k])) is None:
            return places
        place = "1234abcd".index(found["place"]) % 4 if found["place"] else None
        ranks[k] = (
            (-1 if found["first"] else 4) if place is None else place + bool(found["star"]) / 2
        )
    return sorted(places, key=ranks.__getitem__)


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

    Attributes:
        quadruples: By family, questions as (a, b, c, d), followed by any other right answers.
        relations: By family, words with the answers that each accepts.
        ratings: Pairs of words with a rating.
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
    words = WordRows(_is_parted, _NOT_A_ROW)
    table = read_table(replace(stream, pieces=iter([data])), words=words, bytes_advice=SAVE_AS_UTF8)
    rows = list(_rows(table))
    if not rows:
        return []
    header, rows = _without_titles(rows, table)
    columns = find_columns(header, [row.cells for row in rows[:_SAMPLE_ROWS]])
    if columns.doubt:
        warn(f"{stream.name}: {columns.doubt}")
    if columns.kind == "rating":
        found.ratings += _ratings(rows, columns, table)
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
    tabular = stream.sheet or stream.suffix in TABLE_SUFFIXES or table.separator != "\t"
    if columns.kind == "relation" and tabular and header is None and rows[0].family is None:
        return [f"{table.place(rows[0].line)}: {_shown(rows[0])}"]
    return []


def _is_parted(cells: list[str]) -> bool:
    """Say whether a separator parts a row, and is not the decimal comma of its last number."""
    decimal = len(cells) == 2 and cells[1].isdigit() and re.search(r"\s-?\d+$", cells[0])
    return len(cells) > 1 and not decimal


def _rows(table: Table) -> Iterator[_Row]:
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


def _without_titles(rows: list[_Row], table: Table) -> tuple[list[str] | None, list[_Row]]:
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


def _words(row: _Row, columns: Columns, table: Table) -> list[str]:
    words = [row.cells[k] for k in columns.words if k < len(row.cells)]
    fits = len(words) == len(columns.words) and all(words)
    answered = fits and (columns.kind != "relation" or words[-1].strip("/ "))
    if not answered or len(row.cells) > (columns.width or len(row.cells)):
        raise _unexpected(row, columns.kind, table)
    return words


def _ratings(rows: list[_Row], columns: Columns, table: Table) -> list[tuple[str, str, float]]:
    ratings = []
    for row in rows:
        first, second = _words(row, columns, table)
        rating = as_number("".join(row.cells[columns.rating :][:1]))
        if rating is None:
            raise _unexpected(row, "rating", table)
        ratings.append((first, second, rating))
    if all(_WORD_CLASS.fullmatch(word) for pair in ratings for word in pair[:2]):
        return [(a[:-2], b[:-2], rating) for a, b, rating in ratings]  # MEN's `sun-n` is `sun`.
    return ratings


def _shown(row: _Row) -> str:
    return repr(" ".join(row.cells)[:80])


def _unexpected(row: _Row, kind: str | None, table: Table) -> EigenlexError:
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

"""Cells of CSV and TSV: numbers, and words as text that no spreadsheet runs and we read back."""

import re

# An apostrophe marks a cell as text. It also guards a word that looks guarded already.
_NEEDS_GUARD = re.compile(r"""'*(?:\s*[=+\-@＝＋－＠"]|[\t\r\n\ufeff])|'*\s*\Z""")
_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_ESCAPE_TABLE = str.maketrans(_ESCAPES)
_UNESCAPES = {escape: char for char, escape in _ESCAPES.items()} | {"\\s": " ", "\\e": ""}
_NUMBER = re.compile(r"\s*[-+−]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?\s*")


def as_number(cell: str) -> float | None:
    """Return the finite number that a cell holds, with a decimal point or comma, or None."""
    return float(cell.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(cell) else None


def guarded(word: str) -> str:
    """Put an apostrophe before a word that a spreadsheet would run, unquote or lose."""
    return "'" + word if _NEEDS_GUARD.match(word) else word


def unguarded(cell: str) -> str:
    """Undo `guarded`. An apostrophe alone is a word."""
    return cell[1:] if cell.startswith("'") and cell[1:] and _NEEDS_GUARD.match(cell, 1) else cell


def tsv_cell(word: str) -> str:
    """Guard a word, and write its tabs, line ends, backslashes and outer spaces as escapes."""
    return re.sub(r"\A | \Z", r"\\s", guarded(word).translate(_ESCAPE_TABLE)) if word else "\\e"


def tsv_words(cells: list[str]) -> list[str]:
    """Undo `tsv_cell`, if it could have written every cell. Other tools' words stay as spelt."""
    unescaped = (re.sub(r"\\[\\tnrse]", lambda found: _UNESCAPES[found[0]], cell) for cell in cells)
    words = list(map(unguarded, unescaped))
    return words if words != cells and list(map(tsv_cell, words)) == cells else cells

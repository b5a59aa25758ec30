"""Results as tables: shown in a notebook, and turned into data frames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from html import escape
from numbers import Integral, Real
from typing import Any, TypeVar

from eigenlex.runtime.extras import require

ROWS_SHOWN = 30
COLUMNS_SHOWN = 20

_Row = TypeVar("_Row")


class Tabular:
    """Gives a result `to_frame()` and a notebook's display, from the rows that `_rows` returns."""

    __slots__ = ()

    def _rows(self) -> Iterable[Any]:
        """Return the rows, as mappings, named tuples or dataclasses; by default, the record."""
        return [self]

    def _caption(self) -> str:
        """Return a line of plain text to stand above the table."""
        return ""

    def _plot(self) -> str:
        """Return a drawing from `sketches` to stand above the table."""
        return ""

    def to_frame(self) -> Any:
        """Return every row as a `pandas.DataFrame`. It needs the extra `report`."""
        pandas = require("pandas", "report", "A data frame")
        return pandas.DataFrame([_cells(row) for row in self._rows()])

    def _repr_html_(self) -> str:
        caption = self._caption()
        heading = f"<p>{escape(caption)}</p>" if caption else ""
        return f"<div>{heading}{self._plot()}{_table(list(self._rows()))}</div>"


class Listing(list[_Row], Tabular):
    """A plain list of records that also shows as a table and has `to_frame()`."""

    def _rows(self) -> Iterable[Any]:
        return self


def _cells(row: Any) -> Mapping[str, Any]:
    if isinstance(row, Mapping):
        return row
    if is_dataclass(row):
        return {field.name: getattr(row, field.name) for field in fields(row)}
    return dict(row._asdict())


def _table(rows: Sequence[Any]) -> str:
    """Return the first rows as HTML, without the columns that are empty in all of them."""
    shown = [_cells(row) for row in rows[:ROWS_SHOWN]]
    filled = {name for row in shown for name, value in row.items() if value is not None}
    names = [name for name in dict.fromkeys(n for row in shown for n in row) if name in filled]
    if not names:
        return "<p>No rows.</p>"
    cut = len(rows) > ROWS_SHOWN or len(names) > COLUMNS_SHOWN
    size = f"<p>{len(rows):,} rows of {len(names):,} columns; to_frame() has them all.</p>"
    names = names[:COLUMNS_SHOWN]
    head = "".join(f"<th>{escape(str(name))}</th>" for name in names)
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(_format(row.get(name)))}</td>" for name in names) + "</tr>"
        for row in shown
    )
    # The two classes keep a notebook from typesetting a word with dollar signs as mathematics.
    return (
        '<table class="dataframe tex2jax_ignore mathjax_ignore">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{size if cut else ''}"
    )


def _format(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        number = float(value)
        return f"{number:,.3f}" if number == 0 or 0.01 <= abs(number) < 1e6 else f"{number:.2e}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_format, value[:8])) + (", …" if len(value) > 8 else "")
    return str(value)

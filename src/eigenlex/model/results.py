"""How a result describes itself, so that one renderer can show it in every form.

A statistic is one function that returns one frozen dataclass, a subclass of `Tabular`:

    @dataclass(frozen=True)
    class Drift(Tabular):
        words: tuple[WordDrift, ...]
        p: float

        def _rows(self):
            return self.words

        def _columns(self):
            return {"word": "{word}", "drift": "{drift:.2f}", INTERVAL: "{low:.2f} to {high:.2f}"}

        @property
        def summary(self):
            return f"p = {self.p:.2g}."

That gives it `to_frame()` and a notebook's display. A verb that returns it gets a text table,
`--csv` and `--json` from `cli/render.py`. The rows serve the frame, the notebook, the table and
the CSV; the fields are the JSON. A result with more to say than one table overrides `_text`.
Nothing here prints. The small SVG drawings for a notebook need no plotting library.
"""

import csv
import io
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from html import escape
from numbers import Integral, Real
from typing import Any, TypeVar

from eigenlex.formats.files.cells import guarded
from eigenlex.runtime.extras import require

ROWS_SHOWN = 30
COLUMNS_SHOWN = 20

INTERVAL = "95% interval"

_Row = TypeVar("_Row")
_WIDTH, _INK, _GRID = 480, "#2a78c2", 'stroke="currentColor" stroke-opacity=".15"'
_DOT = f'<circle cx="{{:.1f}}" cy="{{:.1f}}" r="{{}}" fill="{_INK}"/>'
_MAX_BARS = 30
_MAX_DOTS = 400

Bar = tuple[str, float | None, float | None, float | None]
"""A label, a value, and the two ends of its interval; any number may be None."""


@dataclass(frozen=True)
class TextTable:
    """Rows to be set in columns of text.

    Attributes:
        rows: Mappings, named tuples or dataclasses.
        columns: For each heading, a `str.format` template over a row's names. A cell is a dash
            if a value is None and blank if the row lacks it; a column of such cells is left out.
            The first column and those of plain strings are flush left, and the rest flush right.
    """

    rows: Iterable[Any]
    columns: Mapping[str, str]
    headed: bool = True


Block = str | TextTable
"""A line of text, or a table."""


class Tabular:
    """A result that can be shown. Its subclasses override what differs from these defaults."""

    __slots__ = ()

    def _rows(self) -> Iterable[Any]:
        """Return the rows, as mappings, named tuples or dataclasses; by default, the record."""
        return [self]

    def _columns(self) -> Mapping[str, str]:
        """Return the columns of the text table, as in `TextTable`; by default, every one."""
        return {name: f"{{{name}}}" for row in self._rows() for name in cells(row)}

    def _caption(self) -> str:
        """Return a line of plain text that sums the table up; by default the `summary`, if any."""
        return str(getattr(self, "summary", ""))

    def _text(self) -> Iterator[Block]:
        """Yield what a terminal shows."""
        yield TextTable(self._rows(), self._columns())
        if caption := self._caption():
            yield f"\n{caption}"

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        """Return the columns that a CSV file has even when it is empty, and its rows."""
        return (), self._rows()

    def _json(self) -> dict[str, Any]:
        """Return the JSON object, which may hold dataclasses; by default, the public fields."""
        return {name: value for name, value in cells(self).items() if not name.startswith("_")}

    def _plot(self) -> str:
        """Return a drawing from `sketches` to stand above the table."""
        return ""

    def to_frame(self) -> Any:
        """Return every row as a `pandas.DataFrame`. It needs the extra `report`."""
        pandas = require("pandas", "report", "A data frame")
        return pandas.DataFrame([cells(row) for row in self._rows()])

    def _repr_html_(self) -> str:
        caption = self._caption()
        heading = f"<p>{escape(caption)}</p>" if caption else ""
        return f"<div>{heading}{self._plot()}{_table(list(self._rows()))}</div>"


class Listing(list[_Row], Tabular):
    """A plain list of records that also shows as a table and has `to_frame()`."""

    def _rows(self) -> Iterable[Any]:
        return self


def percent(share: float | None) -> str:
    """Format a share, or a dash where it is undefined."""
    return "-" if share is None else f"{share:.1%}"


def shortened(text: str, most: int) -> str:
    """Return a text on one line, of at most so many characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def without(record: Any, names: Collection[str]) -> dict[str, Any]:
    """Return a dataclass as a dictionary, less the named fields at any depth."""
    return asdict(record, dict_factory=lambda items: {k: v for k, v in items if k not in names})


def cells(row: Any) -> Mapping[str, Any]:
    """Return a row's values by name."""
    if isinstance(row, Mapping):
        return row
    if is_dataclass(row):
        return {field.name: getattr(row, field.name) for field in fields(row)}
    return dict(row._asdict())


def csv_text(
    rows: Iterable[Any], columns: Sequence[str] = (), *, digits: int = 0, spelt: Any = str
) -> str:
    """Return `columns`, then any other name in a row, as CSV. A spreadsheet runs no word of it.

    Fractions are rounded to so many `digits`, if that is given, and text is first `spelt`.
    """

    def cell(value: Any) -> Any:
        value = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
        if isinstance(value, str):
            return value and guarded(spelt(value))
        is_exact = not digits or value is None or hasattr(value, "__index__")
        return value if is_exact else f"{value:.{digits}g}"

    table, text = list(map(cells, rows)), io.StringIO()
    header = list(dict.fromkeys([*columns, *(key for row in table for key in row)]))
    lines = [header, *(map(row.get, header) for row in table)]
    csv.writer(text, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return text.getvalue()


def _table(rows: Sequence[Any]) -> str:
    """Return the first rows as HTML, without the columns that are empty in all of them."""
    shown = [cells(row) for row in rows[:ROWS_SHOWN]]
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


def dot_plot(bars: Iterable[Bar], *, title: str) -> str:
    """Draw a labelled dot for each of the first 30 values, on its interval if it has one."""
    rows = [bar for bar in bars if bar[1] is not None and math.isfinite(bar[1])][:_MAX_BARS]
    if not rows:
        return ""
    numbers = [n for bar in rows for n in bar[1:] if n is not None and math.isfinite(n)]
    place, ticks = _scale(numbers, 170, _WIDTH - 20)
    foot = 18 * len(rows) + 6
    parts = [_text((150 + _WIDTH) / 2, foot + 32, title)]
    for tick in ticks:
        parts.append(f'<path d="M{place(tick):.1f} 0V{foot}" {_GRID}/>')
        parts.append(_text(place(tick), foot + 14, f"{tick:g}"))
    for line, (label, value, low, high) in enumerate(rows):
        y = 18 * line + 12
        parts.append(_text(160, y + 4, label if len(label) <= 26 else label[:25] + "…", "end"))
        if low is not None and high is not None and math.isfinite(high - low):
            span = f"M{place(low):.1f} {y}H{place(high):.1f}"
            parts.append(f'<path d="{span}" stroke="{_INK}" stroke-width="2"/>')
        parts.append(_DOT.format(place(value or 0), y, 3.5))
    return _svg(parts, foot + 38, title)


def rank_plot(values: Iterable[float], *, title: str) -> str:
    """Draw values against their rank, from 1, on a logarithmic axis if there are many."""
    points = [(k, float(v)) for k, v in enumerate(values, 1) if math.isfinite(v)]
    if not points:
        return ""
    last = points[-1][0]
    up, levels = _scale([value for _, value in points], 190, 10)
    spread: Callable[[float], float] = math.log10 if last > 50 else float
    across, marks = _scale([spread(1), spread(last)], 70, _WIDTH - 20)
    parts = [_text((50 + _WIDTH) / 2, 228, f"{title} by rank")]
    for level in levels:
        parts.append(f'<path d="M60 {up(level):.1f}H{_WIDTH - 10}" {_GRID}/>')
        parts.append(_text(55, up(level) + 4, f"{level:g}", "end"))
    for mark in (mark for mark in marks if mark == round(mark)):
        parts.append(_text(across(mark), 210, f"{10**mark if last > 50 else mark:g}"))
    thinned = points[:_MAX_DOTS] + points[_MAX_DOTS :: max(1, len(points) // _MAX_DOTS)]
    parts += [_DOT.format(across(spread(k)), up(value), 2.5) for k, value in thinned]
    return _svg(parts, 234, title)


def _scale(
    numbers: Sequence[float], start: float, end: float
) -> tuple[Callable[[float], float], list[float]]:
    """Return the map from the numbers' range onto an axis, and round values within it."""
    low, high = min(numbers), max(numbers)
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(m * power for m in (1, 2, 5, 10) if (high - low) / (m * power) <= 6)
    ticks = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return lambda value: start + (value - low) / (high - low) * (end - start), ticks


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _svg(parts: Sequence[str], height: int, title: str) -> str:
    return (
        f'<svg viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" role="img"'
        f' aria-label="{escape(title)}" class="tex2jax_ignore mathjax_ignore" fill="currentColor"'
        f' style="max-width:100%;font:11px sans-serif">{"".join(parts)}</svg>'
    )

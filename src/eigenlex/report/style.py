"""The look of every still figure, and its files: an image, with its numbers as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlex.formats.storage.atomic import replacing
from eigenlex.model.results import csv_text
from eigenlex.runtime.extras import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Figure
else:
    Figure = Any

Row = Mapping[str, Any]
"""One line of a table, by column."""

COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#777777")
"""Mostly Okabe and Ito's, which readers with any colour vision can tell apart."""
INK, NOTE, FAINT = "#222222", "#555555", "#999999"

Look = dict[str, Any]
"""Keywords of matplotlib's `plot`."""

BLUE, ORANGE, GREEN, PINK, YELLOW = ({"color": color} for color in COLORS[:5])
BLACK, GREY = {"color": INK}, {"color": FAINT}
PREDICTED: Look = {"color": INK, "linestyle": "--", "linewidth": 1}
DASHED: Look = {"linestyle": (0, (3, 1.5))}
DOTTED: Look = {"linestyle": ":"}
MARKED: Look = {"marker": "o"}
DOTS: Look = {"marker": "o", "linestyle": ""}
UNNAMED: Look = {"label": None}

_STYLE = {
    "axes.edgecolor": "#555555",
    "axes.labelsize": 9.5,
    "axes.linewidth": 0.7,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


@contextmanager
def styled() -> Iterator[None]:
    """Apply the style to the figures that are drawn or saved inside; also a decorator."""
    matplotlib = require("matplotlib", "report", "Drawing figures")
    with matplotlib.rc_context({**_STYLE, "axes.prop_cycle": matplotlib.cycler(color=COLORS)}):
        yield


def new_figure(
    rows: int = 1, columns: int = 1, *, panel: tuple[float, float] = (3.8, 3.0), count: int = 0
) -> tuple[Figure, list[Any]]:
    """Return a figure and its axes, row by row, each of `panel` inches; with `count`, so many.

    Draw inside `styled`.
    """
    with styled():
        import matplotlib.figure

        figure = matplotlib.figure.Figure(figsize=(columns * panel[0], rows * panel[1]))
        grid = figure.add_gridspec(rows, columns)
        return figure, [figure.add_subplot(grid[k]) for k in range(count or rows * columns)]


def literal(text: str) -> str:
    """Keep a user's text from being read as mathematics in a label."""
    return text.replace("$", r"\$")


def save_figure(figure: Figure, path: Path, rows: Sequence[Row] | None = None) -> None:
    """Write an image in the format of the path's suffix, and any rows beside it as CSV."""
    undated = {"CreationDate": None} if path.suffix == ".pdf" else None
    with styled(), replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:], metadata=undated)
    if rows is not None:
        save_table(rows, path.with_suffix(".csv"))


def save_table(rows: Sequence[Row], path: Path) -> None:
    """Write rows as CSV. A column that a row lacks is left empty."""
    with replacing(path) as file:
        file.write(csv_text(rows, digits=8).encode())

"""Panels are drawn from their rows alone, so an image and its CSV cannot disagree."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.report.style import (
    COLORS,
    FAINT,
    INK,
    NOTE,
    Figure,
    Row,
    literal,
    new_figure,
    styled,
)

Look = Mapping[str, Any]
"""Keywords of matplotlib's `plot`. A `label` of None keeps a series out of the legend."""

PREDICTED: Look = {"color": INK, "linestyle": "--", "linewidth": 1}
DASHED: Look = {"linestyle": (0, (3, 1.5))}
_LABELS = {"dim": "dimension K", "residual": "residual of the parallelograms"}
_DASHES = ("-", (0, (4, 1.5)), ":", "-.")
_MAX_LABELS = 20


@dataclass(frozen=True)
class Plate:
    """A figure.

    Attributes:
        caption: What it shows, for the page.
        key: The line styles and rules that no legend gives, which are written in the image.
        not_run: Which of the paper's panels are missing.
    """

    title: str
    caption: str
    panels: Sequence["Panel"]
    not_run: str = ""
    size: tuple[float, float] = (3.9, 3.2)
    key: str = field(kw_only=True)

    @property
    def rows(self) -> list[Row]:
        """The numbers of every panel."""
        return [{"panel": panel.letter, **row} for panel in self.panels for row in panel.rows]

    @property
    def inches(self) -> float:
        """The width of the image."""
        return self._grid()[1] * self.size[0]

    def _grid(self) -> tuple[int, int]:
        lines = ceil(len(self.panels) / 3)
        return lines, ceil(len(self.panels) / lines)

    @styled()
    def figure(self) -> Figure:
        """Draw the panels, at most three in a row, and the key under them."""
        figure, grid = new_figure(*self._grid(), panel=self.size, count=len(self.panels))
        for panel, axes in zip(self.panels, grid, strict=True):
            panel.draw(axes)
            letter = rf"$\bf{{{panel.letter}}}$  " if panel.letter else ""
            axes.set_title(letter + panel.title, pad=15)
            place = {"xycoords": "axes fraction", "textcoords": "offset points"}
            axes.annotate(panel.parameters, (0, 1), (0, 4), size=7.5, color=NOTE, **place)
        key = textwrap.wrap(self.key, int(16 * self.inches))
        figure.set_figheight(figure.get_figheight() + 0.13 * len(key))
        figure.supxlabel("\n".join(key), x=0.008, ha="left", size=7.5, color=NOTE)
        return figure


@dataclass(frozen=True, eq=False)
class Titled:
    """One set of axes: the paper's letter, or none if it is alone, and the lines above it."""

    letter: str
    title: str
    parameters: str = field(kw_only=True)


@dataclass(frozen=True)
class Lines(Titled):
    """A line for each value of the column `series`.

    Attributes:
        band: Shade the column `sd` on each side of the solid lines.
        marks: Values of x to mark with a dotted line.
        legend: Keywords for the legend.
        axes: Keywords for `Axes.set`, over those for accuracy against dimension.
    """

    rows: Sequence[Row]
    x: str = "dim"
    y: str = "accuracy"
    looks: Mapping[str, Look] = field(default_factory=dict)
    band: bool = False
    marks: Sequence[float] = ()
    legend: Mapping[str, Any] = field(default_factory=dict)
    axes: Mapping[str, Any] = field(default_factory=dict)

    def draw(self, axes: Any) -> None:
        """Draw the lines."""
        for k, series in enumerate(dict.fromkeys(row["series"] for row in self.rows)):
            rows = [row for row in self.rows if row["series"] == series]
            x, y = (np.array([row[column] for row in rows]) for column in (self.x, self.y))
            turn, color = divmod(k, len(COLORS))
            look: dict[str, Any] = {
                "color": COLORS[color],
                "linestyle": _DASHES[turn % len(_DASHES)],
            }
            look |= {"label": _legible(series, k), **self.looks.get(series, {})}
            axes.plot(x, y, **look)
            if self.band and "sd" in rows[0] and look["linestyle"] == "-":
                sd = np.array([row["sd"] for row in rows])
                low, high = np.clip([y - sd, y + sd], 0, 1)
                axes.fill_between(x, low, high, color=look["color"], alpha=0.13, linewidth=0)
        for mark in self.marks:
            axes.axvline(mark, color=FAINT, linestyle=":", linewidth=0.9, zorder=0)
        labels = {"xlabel": _LABELS.get(self.x, self.x), "ylabel": _LABELS.get(self.y, self.y)}
        limits = {"ylim": (-0.02, 1.04)} if self.y == "accuracy" else {}
        axes.set(**{"xscale": "log", **labels, **limits, **self.axes})
        if self.x == "dim":
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.tick_params(axis="x", which="minor", labelbottom=False)
        if 0 < len(axes.get_legend_handles_labels()[0]) <= _MAX_LABELS:
            axes.legend(**{"handlelength": 1.8, "labelspacing": 0.3, **self.legend})


@dataclass(frozen=True, eq=False)
class Heat(Titled):
    """A square matrix in colour, white where words are independent and grey where NaN."""

    matrix: Array
    quantity: str
    reach: float
    """How far the colours go from white: a factor for M, and a difference for its logarithm."""
    words: Sequence[str] = ()

    @property
    def rows(self) -> list[Row]:
        """The upper triangle."""
        names = self.words or range(len(self.matrix))
        cells, values = np.argwhere(np.triu(np.isfinite(self.matrix))), self.matrix.tolist()
        return [{"i": names[i], "j": names[j], "value": values[i][j]} for i, j in cells.tolist()]

    def draw(self, axes: Any) -> None:
        """Draw the matrix with its colour bar."""
        from matplotlib.colors import LogNorm, Normalize

        reach, ratio = self.reach, self.quantity == "M"
        norm = LogNorm(1 / reach, reach) if ratio else Normalize(-reach, reach)
        shown = np.maximum(self.matrix, 1 / reach) if ratio else self.matrix
        image = axes.imshow(shown, cmap="RdBu_r", norm=norm, interpolation="nearest")
        axes.figure.colorbar(image, ax=axes, label=self.quantity, shrink=0.8)
        axes.spines[:].set_visible(True)
        axes.set_facecolor("#d9d9d9")
        if self.words:
            ticks = range(len(self.words))
            labels = [_legible(word[:14], k) for k, word in enumerate(self.words)]
            axes.set_xticks(ticks, labels, rotation=90)
            axes.set_yticks(ticks, labels)
            axes.tick_params(labelsize=5.5, length=0)
        else:
            axes.set(xlabel="word", ylabel="word")


@dataclass(frozen=True)
class Drawn(Titled):
    """A panel with a way of its own to draw its rows."""

    rows: Sequence[Row]
    pen: Callable[[Any, Sequence[Row]], None]

    def draw(self, axes: Any) -> None:
        """Draw the rows."""
        self.pen(axes, self.rows)


Panel = Lines | Heat | Drawn


def shades(count: int) -> list[Any]:
    """Return colours, from light to dark, for series that have an order."""
    from matplotlib import colormaps

    return list(colormaps["viridis"](np.linspace(0.85, 0, count)))


def series(name: str, **columns: Any) -> list[Row]:
    """Return the rows of one series from its columns; a single value is repeated."""
    cells = np.broadcast_arrays(*map(np.atleast_1d, columns.values()))
    rows = zip(*(column.tolist() for column in cells), strict=True)
    return [{"series": name, **dict(zip(columns, row, strict=True))} for row in rows]


def _legible(text: str, place: int) -> str:
    """Return a label, or its place in the CSV if the font would draw it as empty boxes."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    font = get_font(findfont(FontProperties()))
    return literal(text) if all(map(font.get_char_index, map(ord, text))) else f"#{place + 1}"

"""Panels are drawn from their rows alone, so an image and its CSV cannot disagree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.model.settings import PRESETS
from eigenlex.paper.harness import Setup
from eigenlex.paper.real_text import RealText
from eigenlex.report.style import (
    COLORS,
    FAINT,
    INK,
    NOTE,
    Row,
    footnote,
    literal,
    new_figure,
    styled,
)

RULE = "The answer is the vector nearest to b − a + c; query words are allowed and ties shared."


def strengths(spread: float | None) -> str:
    """Say how the strengths are drawn."""
    return "s uniform on (0, 1)" if spread is None else f"s = 0.5 ± {spread:g}"


def draws(count: int) -> str:
    """Say how many random draws a mean is over."""
    return f"{count} draw{'' if count == 1 else 's'}"


def of_models(attributes: int, spread: float | None, count: int) -> str:
    """Describe so many random models."""
    return f"d = {attributes}, {strengths(spread)}, {draws(count)}"


def of_text(text: RealText) -> str:
    """Describe a corpus, and how it was counted."""
    window = PRESETS["paper"].counting.window
    return f"{text.corpus.origin.tokens:,} tokens, {text.size:,} words, window {window}"


def common(setup: Setup) -> str:
    """State what holds for every model in a figure."""
    return f"Models have d attributes of strength s and incidence ½. Seed {setup.seed}."


if TYPE_CHECKING:
    from matplotlib.figure import Figure

Look = Mapping[str, Any]
"""Keywords of matplotlib's `plot`. A `label` of None keeps a series out of the legend."""

PREDICTED: Look = {"color": INK, "linestyle": "--", "linewidth": 1}
DASHED: Look = {"linestyle": (0, (3, 1.5))}
TARGET_LOOKS: Mapping[str, Look] = {
    "M": {"color": COLORS[1]},
    "log M": {"color": COLORS[0]},
    "log(M + ε)": {"color": COLORS[2]},
    "M*": {"color": COLORS[3]},
}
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

    def figure(self) -> "Figure":
        """Draw the panels, at most three in a row."""
        figure, grid = new_figure(*self._grid(), panel=self.size)
        with styled():
            for panel, axes in zip(self.panels, grid, strict=False):
                panel.draw(axes)
                letter = rf"$\bf{{{panel.letter}}}$  " if panel.letter else ""
                axes.set_title(letter + panel.title, pad=15)
                place = {"xycoords": "axes fraction", "textcoords": "offset points"}
                axes.annotate(panel.parameters, (0, 1), (0, 4), size=7.5, color=NOTE, **place)
            footnote(figure, self.key)
        for axes in grid[len(self.panels) :]:
            axes.remove()
        return figure


@dataclass(frozen=True)
class Lines:
    """A line for each value of the column `series`.

    Attributes:
        band: Shade the column `sd` on each side of the solid lines.
        marks: Values of x to mark with a dotted line.
        legend: Keywords for the legend.
        axes: Keywords for `Axes.set`, over those for accuracy against dimension.
    """

    letter: str
    title: str
    rows: Sequence[Row]
    x: str = "dim"
    y: str = "accuracy"
    looks: Mapping[str, Look] = field(default_factory=dict)
    band: bool = False
    marks: Sequence[float] = ()
    legend: Mapping[str, Any] = field(default_factory=dict)
    axes: Mapping[str, Any] = field(default_factory=dict)
    parameters: str = field(kw_only=True)

    def draw(self, axes: Any) -> None:
        """Draw the lines."""
        for k, series in enumerate(dict.fromkeys(row["series"] for row in self.rows)):
            rows = [row for row in self.rows if row["series"] == series]
            x, y = (np.array([row[column] for row in rows]) for column in (self.x, self.y))
            look = {"label": _legible(series, k), **cycled(k), **self.looks.get(series, {})}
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
class Heat:
    """A square matrix in colour, white where words are independent and grey where NaN."""

    letter: str
    title: str
    matrix: Array
    quantity: str
    reach: float
    """How far the colours go from white: a factor for M, and a difference for its logarithm."""
    words: Sequence[str] = ()
    parameters: str = field(kw_only=True)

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
class Drawn:
    """A panel with a way of its own to draw its rows."""

    letter: str
    title: str
    rows: Sequence[Row]
    pen: Callable[[Any, Sequence[Row]], None]
    parameters: str = field(kw_only=True)

    def draw(self, axes: Any) -> None:
        """Draw the rows."""
        self.pen(axes, self.rows)


Panel = Lines | Heat | Drawn
"""One set of axes. Its `letter` is the paper's, or empty if it is alone.

Its `parameters` are written under its title.
"""


def cycled(k: int) -> Look:
    """Return the look of series k: the colours in turn, then again with dashes."""
    return {"color": COLORS[k % len(COLORS)], "linestyle": _DASHES[k // len(COLORS) % len(_DASHES)]}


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

"""Panels are drawn from their rows alone, so an image and its CSV cannot disagree."""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any, Self

import numpy as np

from eigenlex.arrays import Array
from eigenlex.report import style
from eigenlex.report.style import COLORS, Figure, Look, Row, literal, new_figure, styled

_LABELS = {
    "dim": "dimension K",
    "residual": "residual of the parallelograms",
    "accuracy_add": "accuracy by 3CosAdd",
}
_DASHES = ("-", (0, (4, 1.5)), ":", "-.")
_MAX_LABELS = 20


@dataclass(frozen=True, eq=False)
class Titled:
    """One set of axes, under a title and a line that states its parameters."""

    title: str
    parameters: str


@dataclass(frozen=True)
class Plate:
    """A figure.

    Attributes:
        key: The line styles and rules that no legend gives, which are written in the image.
        not_run: Which of the paper's panels are missing.
        letters: Those of the panels, if they do not start at a.
    """

    panels: Sequence["Panel"]
    key: str = ""
    not_run: str = ""
    letters: str = ""
    size: tuple[float, float] = (3.9, 3.2)

    @property
    def rows(self) -> list[Row]:
        """The numbers of every panel."""
        return [{"panel": k, **row} for k, panel in self._lettered() for row in panel.rows()]

    @property
    def inches(self) -> float:
        """The width of the image."""
        return self._grid()[1] * self.size[0]

    def _lettered(self) -> Iterator[tuple[str, "Panel"]]:
        letters = self.letters or ("abcdef" if len(self.panels) > 1 else [""])
        return zip(letters, self.panels, strict=False)

    def _grid(self) -> tuple[int, int]:
        lines = ceil(len(self.panels) / 3)
        return lines, ceil(len(self.panels) / lines)

    @styled()
    def figure(self) -> Figure:
        """Draw the panels, at most three in a row, and the key under them."""
        figure, grid = new_figure(*self._grid(), panel=self.size, count=len(self.panels))
        for (letter, panel), axes in zip(self._lettered(), grid, strict=True):
            panel.draw(axes)
            axes.set_title((letter and rf"$\bf{{{letter}}}$  ") + panel.title, pad=15)
            place = {"xycoords": "axes fraction", "textcoords": "offset points"}
            axes.annotate(panel.parameters, (0, 1), (0, 4), size=7.5, color=style.NOTE, **place)
        key = textwrap.wrap(self.key, int(16 * self.inches))
        figure.set_figheight(figure.get_figheight() + 0.13 * len(key))
        figure.supxlabel("\n".join(key), x=0.008, ha="left", size=7.5, color=style.NOTE)
        return figure


@dataclass(frozen=True, eq=False)
class Lines(Titled):
    """Series of points, by their columns `x` and `y`; the x axis is logarithmic unless `set`.

    Attributes:
        band: Shade the column `sd` on each side of the solid lines. The range between columns
            `low` and `high` is always shaded.
        marks: Values of x to mark with a dotted line.
        legend: Keywords for the legend, or None for no legend.
    """

    x: str = "dim"
    y: str = "accuracy"
    band: bool = False
    marks: Sequence[float] = ()
    legend: Mapping[str, Any] | None = field(default_factory=dict)
    axes: dict[str, Any] = field(default_factory=dict)
    series: list[tuple[str, Look, dict[str, Array]]] = field(default_factory=list)

    def set(self, **axes: Any) -> Self:
        """Keep keywords for `Axes.set`."""
        self.axes.update(axes)
        return self

    def add(self, name: str, /, *looks: Look, **columns: Any) -> Self:
        """Add a series, unless it is empty. A single value is repeated, and later looks win."""
        cells = np.broadcast_arrays(*map(np.atleast_1d, columns.values()))
        if len(cells[0]):
            look = {key: value for one in looks for key, value in one.items()}
            self.series.append((name, look, dict(zip(columns, cells, strict=True))))
        return self

    def rows(self) -> Iterator[Row]:
        """Yield each point, with all its columns."""
        for name, _, columns in self.series:
            for row in zip(*(column.tolist() for column in columns.values()), strict=True):
                yield {"series": name, **dict(zip(columns, row, strict=True))}

    def draw(self, axes: Any) -> None:
        """Draw the lines."""
        for k, (name, own, columns) in enumerate(self.series):
            x, y = (columns[column].astype(float) for column in (self.x, self.y))
            color, dashes = COLORS[k % len(COLORS)], _DASHES[k // len(COLORS) % len(_DASHES)]
            look = {"color": color, "linestyle": dashes, "label": _legible(name, k), **own}
            axes.plot(x, y, **look)
            shade = {"color": look["color"], "alpha": 0.13, "linewidth": 0}
            if self.band and "sd" in columns and look["linestyle"] == "-":
                axes.fill_between(x, *np.clip(y + [[-1], [1]] * columns["sd"], 0, 1), **shade)
            elif "low" in columns:
                axes.fill_between(x, columns["low"], columns["high"], **shade)
        for mark in self.marks:
            axes.axvline(mark, color=style.FAINT, linestyle=":", linewidth=0.9, zorder=0)
        labels = {"xlabel": _LABELS.get(self.x, self.x), "ylabel": _LABELS.get(self.y, self.y)}
        limits = {"ylim": (-0.02, 1.04)} if self.y.startswith("accuracy") else {}
        axes.set(**{"xscale": "log", **labels, **limits, **self.axes})
        if self.x in ("dim", "frequency"):
            axes.locator_params(axis="x", subs=(1, 3))
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.tick_params(axis="x", which="minor", labelbottom=False)
        if self.legend is not None and 0 < len(axes.get_legend_handles_labels()[0]) <= _MAX_LABELS:
            axes.legend(**{"handlelength": 1.8, "labelspacing": 0.3, **self.legend})


@dataclass(frozen=True, eq=False)
class Heat(Titled):
    """A square matrix in colour, white where words are independent and grey where NaN."""

    matrix: Array
    quantity: str
    reach: float
    """How far the colours go from white: a factor for M, and a difference for its logarithm."""
    words: Sequence[str] = ()

    def rows(self) -> Iterator[Row]:
        """Yield the upper triangle."""
        names = self.words or range(len(self.matrix))
        cells, values = np.argwhere(np.triu(np.isfinite(self.matrix))), self.matrix.tolist()
        return ({"i": names[i], "j": names[j], "value": values[i][j]} for i, j in cells.tolist())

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


@dataclass(frozen=True, eq=False)
class Drawn(Titled):
    """A panel with a way of its own to draw a table."""

    table: Sequence[Row]
    pen: Callable[[Any, Sequence[Row]], None]

    def rows(self) -> Iterator[Row]:
        """Yield the table."""
        return iter(self.table)

    def draw(self, axes: Any) -> None:
        """Draw it."""
        self.pen(axes, self.table)


Panel = Lines | Heat | Drawn


def shades(names: Sequence[Any]) -> dict[Any, Look]:
    """Return a look, from light to dark, for each of some series that have an order."""
    from matplotlib import colormaps

    colors = colormaps["viridis"](np.linspace(0.85, 0, len(names)))
    return {name: {"color": c, "linestyle": "-"} for name, c in zip(names, colors, strict=True)}


def _legible(text: str, place: int) -> str:
    """Return a label, or its place in the CSV if the font would draw it as empty boxes."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    font = get_font(findfont(FontProperties()))
    return literal(text) if all(map(font.get_char_index, map(ord, text))) else f"#{place + 1}"

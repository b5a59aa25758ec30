"""Figures 4 and 5 and Table 1: man, woman, king and queen, from M with two attributes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenlex.paper.figures.panels import Drawn, Plate
from eigenlex.paper.harness import Setup
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.report.style import COLORS, FAINT, INK, Row

_WORDS = ("queen", "king", "woman", "man")
_STRENGTHS = (0.5, 0.3)
"""Those of royalty and of sex."""
_GUESS = "king − man + woman"
_MODEL = f"M at d = 2; royalty has strength {_STRENGTHS[0]} and sex {_STRENGTHS[1]}"
_KEY = "Arrows add royalty, and grey lines change sex. Both have incidence ½."


def figure_4(_setup: Setup) -> Plate:
    """Draw the four words in two dimensions, where the answer is a tie."""
    caption = "Two dimensions hold the constant and royalty, so king and queen tie."
    panel = Drawn("", "K = 2: a tie", _vectors(2), _plane, parameters=_MODEL)
    return Plate("Too few dimensions", caption, [panel], key=_KEY)


def figure_5(_setup: Setup) -> Plate:
    """Draw the four words in three dimensions, where the answer is unique."""
    caption = "The third dimension holds sex. The first, a constant, is not drawn."
    panel = Drawn("", "K = 3: one answer", _vectors(3), _plane, parameters=_MODEL)
    return Plate("The parallelogram", caption, [panel], key=_KEY)


def table_1(_setup: Setup) -> Plate:
    """List the vectors, each with its distance from king - man + woman."""
    caption = "Scaling by √λ gives (1, ±√s₁, ±√s₂); the paper prints twice that."
    panel = Drawn("", "The four vectors", _vectors(2) + _vectors(3), _table, parameters=_MODEL)
    key = f"Vectors are eigenvectors times √λ. Each distance is from {_GUESS}."
    return Plate("The four vectors", caption, [panel], size=(6.4, 2), key=key)


def _vectors(dim: int) -> list[Row]:
    vectors = AttributeModel(_STRENGTHS, words=_WORDS).spectrum("ratio", dim).embedding().vectors
    _, king, woman, man = vectors
    guess = king - man + woman
    return [
        {
            "dim": dim,
            "word": word,
            **{f"x{k + 1}": value for k, value in enumerate(vector)},
            "distance": np.linalg.norm(vector - guess).round(12),
        }
        for word, vector in zip((*_WORDS, _GUESS), [*vectors, guess], strict=True)
    ]


def _plane(axes: Any, rows: Sequence[Row]) -> None:
    flat = rows[0]["dim"] == 2
    across = "x1" if flat else "x3"
    places = {row["word"]: (row[across], row["x2"]) for row in rows}
    for start, end in (("man", "king"), ("woman", "queen")):
        arrow = {"arrowstyle": "-|>", "color": COLORS[0], "shrinkA": 5, "shrinkB": 8, "lw": 1.5}
        axes.annotate("", places[end], places[start], arrowprops=arrow)
        other = {"man": "woman", "woman": "man"}[start]
        axes.plot(*zip(places[start], places[other], strict=True), color=FAINT, linewidth=0.8)
    axes.plot(*zip(places["king"], places["queen"], strict=True), color=FAINT, linewidth=0.8)
    for word in _WORDS:
        side = 1 if word in ("queen", "woman") else -1
        align = {"ha": "left" if side > 0 else "right", "va": "center", "fontsize": 10}
        axes.plot(*places[word], "o", color=INK, markersize=5)
        axes.annotate(word, places[word], (11 * side, 0), textcoords="offset points", **align)
    ring = {"markersize": 13, "markerfacecolor": "none", "markeredgewidth": 1.5}
    axes.plot(*places[_GUESS], "o", color=COLORS[1], label=_GUESS, **ring)
    axes.set(xlim=(0, 2) if flat else (-1.1, 1.1), ylim=(-1, 1.25), ylabel="dimension 2 (royalty)")
    axes.set_xlabel("dimension 1 (constant)" if flat else "dimension 3 (sex)")
    axes.legend(loc="upper left", markerscale=0.7)


def _table(axes: Any, rows: Sequence[Row]) -> None:
    cells = {word: [word] for word in (*_WORDS[::-1], _GUESS)}
    for row in rows:
        vector = ", ".join(f"{row[f'x{k + 1}']:+.3f}" for k in range(row["dim"]))
        cells[row["word"]] += [f"({vector})".replace("-", "−"), f"{row['distance']:.3f}"]
    table = axes.table(
        list(cells.values()),
        colLabels=["", "K = 2", "distance", "K = 3", "distance"],
        colWidths=[0.24, 0.22, 0.12, 0.3, 0.12],
        cellLoc="center",
        bbox=[0, 0, 1, 1],
    )
    table.auto_set_font_size(False)
    for (line, _), cell in table.get_celld().items():
        cell.visible_edges = {0: "TB", len(cells): "TB"}.get(line, "")
        cell.set_linewidth(0.7)
    axes.set_axis_off()

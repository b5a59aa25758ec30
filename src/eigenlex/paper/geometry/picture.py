"""The figure of `geometry --plot`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.paper.geometry.measures import Decay, Kernel
from eigenlex.paper.geometry.scales import Scales
from eigenlex.report.plots import check_plot, word_label
from eigenlex.report.style import COLORS, FAINT, INK, new_figure, save_figure, styled

_BANDS = 40


@dataclass(frozen=True, eq=False)
class Picture:
    """The `words` at the `chosen` rows of the scales, with what was found for them."""

    words: list[str]
    scales: Scales
    chosen: Array
    guesses: list[Array]
    predicted: Array
    observed: Array
    decay: Decay
    kernel: Kernel
    counted: bool

    def save(self, path: Path, *, overwrite: bool) -> None:
        """Draw the axes, the values that are read from the vectors, and the kernel."""
        check_plot(path, overwrite=overwrite)
        with styled():
            tree = self.scales.shape == "tree"
            figure, panels = new_figure(1, 3 - tree, panel=(3.9, 3.5))
            self._axes(panels[0])
            self._kernel(panels[-1])
            if not tree:
                self._read(panels[1])
            save_figure(figure, path)

    def _words(self, panel: Any, points: Array) -> None:
        """Draw a dot for each word, and name the commonest that leave each other room."""
        first = self.scales.globe[-1] if self.scales.globe else self.scales.columns[0]
        values = first.values[self.chosen]
        colors = {"tree": "tab20", "cycle": "hsv"}.get(self.scales.shape, "viridis")
        top = first.period and values.min() + first.period
        panel.scatter(*points.T, c=values, cmap=colors, vmax=top, s=12, zorder=3)
        named = np.zeros((0, 2))
        for word, point in zip(self.words, points, strict=True):
            room = np.array([0.04 + 0.016 * len(word), 0.05]) * np.ptp(points, axis=0)
            if not (np.abs(named - point) < room).all(axis=1).any() and len(named) < _BANDS:
                named = np.vstack([named, point])
                panel.annotate(word_label(word), point, (2, 2), textcoords="offset points", size=7)

    def _axes(self, panel: Any) -> None:
        """Turn the observed axes, within their span, toward the predicted ones."""
        left, _, right = np.linalg.svd(self.observed.T @ self.predicted)
        spread = np.random.default_rng(0).normal(0, 0.01, (len(self.words), 1))  # For a lone axis.
        predicted = np.hstack([self.predicted, 0 * spread])[:, :2]
        order = np.argsort(self.scales.columns[0].values[self.chosen])
        style = "-" if self.scales.shape in ("line", "cycle") else "+"
        order = np.append(order, order[: self.scales.shape == "cycle"])
        panel.plot(*predicted[order].T, style, color=FAINT)
        self._words(panel, np.hstack([self.observed @ left @ right, spread])[:, :2])
        panel.set(title="The leading axes, turned to the predicted (grey)", xticks=[], yticks=[])
        panel.set(xlabel="axis 1", ylabel="axis 2")

    def _read(self, panel: Any) -> None:
        columns = list(self.scales.globe[::-1] or self.scales.columns[:2])
        true = np.array([column.values[self.chosen] for column in columns])
        read = np.array([self.guesses[self.scales.columns.index(column)] for column in columns])
        names = [word_label(column.name) for column in columns]
        if len(columns) == 1:
            panel.axline((true.min(),) * 2, slope=1, color=FAINT, linewidth=0.7)
            read, names = np.vstack([true, read]), [names[0], f"{names[0]}, as read"]
        else:
            panel.plot(*np.stack([true, read], axis=1), color=FAINT, linewidth=0.4, alpha=0.6)
        self._words(panel, read.T)
        panel.set(title="Each word, read from the others", xlabel=names[0], ylabel=names[1])

    def _kernel(self, panel: Any) -> None:
        known, kernel = ~np.isnan(self.decay.entries), self.kernel
        gaps, entries = self.decay.gaps[known], self.decay.entries[known]
        bands = np.unique(np.round(_BANDS * gaps / gaps.max()), return_inverse=True)[1]
        means = (np.bincount(bands, each) / np.bincount(bands) for each in (gaps, entries))
        panel.plot(*means, "o", color=COLORS[0], label="mean of the pairs")
        if kernel.width:
            along = np.linspace(gaps.min(), gaps.max(), 200)
            curve = kernel.floor + kernel.amplitude * np.exp(-along / kernel.width)
            panel.plot(along, curve, color=INK, linewidth=1, label="fitted kernel")
        what = "entry of the model's matrix" if self.counted else "cosine"
        panel.set(title="The fall with distance", xlabel="distance", ylabel=what)
        panel.locator_params(nbins=6)
        panel.legend()

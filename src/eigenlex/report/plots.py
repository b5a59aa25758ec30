"""The figures of `--plot`."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlex.analysis.word_sets.axis import Axis
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.storage.atomic import refuse_existing
from eigenlex.report import style
from eigenlex.report.style import COLORS, FAINT, Figure, new_figure, save_figure, styled
from eigenlex.runtime.extras import require

if TYPE_CHECKING:
    from eigenlex.analysis.comparison.findings import Findings, Series

SUFFIXES = (".png", ".svg", ".pdf")
MAX_PLOTTED, MAX_PANELS = 200, 24


def check_plot(path: Path, *, overwrite: bool) -> None:
    """Refuse a plot that could not be written."""
    if path.suffix.lower() not in SUFFIXES:
        raise EigenlexError(f"--plot must end in one of {', '.join(SUFFIXES)}; got {path}.")
    refuse_existing(path, overwrite=overwrite)
    require("matplotlib", "report", "--plot")


@styled()
def save_axis(axis: Axis, path: Path) -> None:
    """Draw each word as a dot on its interval, in grey if that holds zero."""
    figure, panel = _axis_panel([word.word for word in axis.words], axis.poles, 1)
    for line, word in enumerate(axis.words):
        color = COLORS[word.position > 0]
        if word.low is not None and word.high is not None:
            color = FAINT if word.low <= 0 <= word.high else color
            panel.plot([word.low, word.high], [line, line], color=color)
        panel.plot(word.position, line, "o", color=color)
    bounded = any(word.low is not None for word in axis.words)
    panel.set_xlabel("cosine with the axis" + (", and its 95% interval" if bounded else ""))
    save_figure(figure, path)


@styled()
def save_study(found: "Findings", series: "Series", label: str, path: Path) -> None:
    """Draw values with their 95% intervals: dots for categories, and lines in bands over time."""
    if not series:
        warn(f"No word differs, so {path} is not drawn. Name the words to draw with --words.")
        return
    is_time, count = found.groups[0].middle is not None, len(next(iter(series.values())))
    if len(series) > (most := MAX_PANELS if is_time else MAX_PLOTTED // count):
        warn(f"{path} holds only the first {most} of {len(series):,} words and means.")
    figure = (_over_time if is_time else _by_category)(
        found, dict(list(series.items())[:most]), label
    )
    figure.suptitle(textwrap.fill(word_label(found.design, 400), 90), size=7.5, color=style.NOTE)
    save_figure(figure, path)


def _by_category(found: "Findings", series: "Series", label: str) -> Figure:
    count = len(next(iter(series.values())))
    figure, panel = _axis_panel(list(series), getattr(found, "poles", ()), count)
    for g in range(count):
        color, shift = COLORS[(g + 2) % len(COLORS)], 0.7 * (g - (count - 1) / 2) / count
        values, lows, highs = np.array([points[g] for points in series.values()], float).T
        lines, marker = np.arange(len(series)) + shift, "osD^"[g // len(COLORS)]
        panel.hlines(lines, lows, highs, color=color)
        panel.plot(values, lines, marker, color=color, label=" " + word_label(found.groups[g].name))
    panel.set_xlabel(f"{label}, and its 95% interval")
    if count > 1:
        figure.legend(loc="outside lower center", ncols=min(count, 3))
    return figure


def _over_time(found: "Findings", series: "Series", label: str) -> Figure:
    """Draw a panel for each series. A period without a value breaks its line."""
    times, columns = np.array([group.middle for group in found.groups], float), min(len(series), 4)
    size = (max(2.6, 0.2 * len(times), 5.5 / columns), 2.7)
    figure, panels = new_figure(-(-len(series) // columns), columns, panel=size, count=len(series))
    for panel, (title, points) in zip(panels, series.items(), strict=True):
        values, lows, highs = np.array(points, float).T
        panel.axhline(0, color=FAINT, linewidth=0.7)
        panel.fill_between(times, lows, highs, alpha=0.2, linewidth=0)
        panel.vlines(times, lows, highs, color=COLORS[0], alpha=0.3)
        panel.plot(times, values, "o-")
        names = [word_label(group.name) for group in found.groups]
        panel.set_xticks(times, names, rotation=40, ha="right")
        panel.set(title=word_label(title))
    for panel in panels[1:]:
        panel.sharey(panels[0])
    panels[0].autoscale(axis="y")
    label = textwrap.fill(label, 24)
    if poles := getattr(found, "poles", ()):
        label += "\n← {}   {} →".format(*(word_label(pole.split(",")[0], 14) for pole in poles))
    for panel in panels[::columns]:
        panel.set_ylabel(label)
    return figure


def _axis_panel(words: Sequence[str], poles: Sequence[str], dots: int) -> tuple[Figure, Any]:
    """Return a figure and its panel, with a line for each word that has room for so many dots."""
    if len(words) * dots > MAX_PLOTTED:
        raise EigenlexError(
            f"A plot holds at most {MAX_PLOTTED // dots} words, not {len(words):,}."
            " Lower --top, or give fewer --words."
        )
    height = 1.3 + 0.3 * (dots > 1) + (0.09 + 0.12 * dots) * len(words)
    figure, (panel,) = new_figure(panel=(6.0, height))
    panel.axvline(0, color=FAINT, linewidth=0.7)
    panel.set_yticks(range(len(words)), list(map(word_label, words)))
    panel.set_ylim(len(words) - 0.3, -0.7)
    panel.grid(axis="y", color="#eeeeee")
    if poles:
        panel.set_title(f"← {word_label(poles[0])}", loc="left", color=COLORS[0])
        panel.set_title(f"{word_label(poles[1])} →", loc="right", color=COLORS[1])
    return figure, panel


def word_label(text: str, letters: int = 40) -> str:
    """Return a user's word as a figure can show it: printable, short, and never mathematics."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return style.literal(shown if len(shown) <= letters else shown[: letters - 1] + "…")

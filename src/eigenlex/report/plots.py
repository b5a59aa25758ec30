"""The figures of `--plot`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlex.analysis.comparison.results import Usage
from eigenlex.analysis.word_sets.axis import Axis
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.storage.atomic import refuse_existing
from eigenlex.report.style import COLORS, FAINT, literal, new_figure, save_figure, styled
from eigenlex.runtime.extras import require

if TYPE_CHECKING:
    from eigenlex.analysis.comparison.side_by_side import AxisByGroup

SUFFIXES = (".png", ".svg", ".pdf")
MAX_PLOTTED = 200
_LABEL_LETTERS = 40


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
def save_axis_by_group(axis: "AxisByGroup", path: Path) -> None:
    """Draw each word's position in each group, as a dot on its interval."""
    count = len(axis.groups)
    figure, panel = _axis_panel([row.word for row in axis.words[::count]], axis.poles, count)
    for g, name in enumerate(axis.baseline):
        color, shift = COLORS[(g + 2) % len(COLORS)], 0.7 * (g - (count - 1) / 2) / count
        panel.plot([], [], "o-", color=color, label=" " + word_label(name))
        for line, row in enumerate(axis.words[g::count]):
            if row.position is not None:
                panel.plot([row.low, row.high], [line + shift] * 2, color=color)
                panel.plot(row.position, line + shift, "o", color=color)
    panel.set_xlabel("position from the group's average frequent word, and its 95% interval")
    figure.legend(loc="outside lower center", ncols=min(count, 3))
    save_figure(figure, path)


def _axis_panel(words: Sequence[str], poles: tuple[str, str], dots: int) -> tuple[Any, Any]:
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
    panel.set_title(f"← {word_label(poles[0])}", loc="left", color=COLORS[0])
    panel.set_title(f"{word_label(poles[1])} →", loc="right", color=COLORS[1])
    return figure, panel


def word_label(text: str) -> str:
    """Return a user's word as a figure can show it: printable, short, and never mathematics."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return literal(shown if len(shown) <= _LABEL_LETTERS else shown[: _LABEL_LETTERS - 1] + "…")


MAX_COURSES = 24


@styled()
def save_courses(usages: Sequence[Usage], path: Path) -> None:
    """Draw a panel for each word: its change from the first group, with the 95% intervals."""
    if not usages:
        warn(f"No word differs, so {path} is not drawn. Name the words to draw with --words.")
        return
    if len(usages) > MAX_COURSES:
        warn(f"{path} holds only the first {MAX_COURSES} words.")
    usages = usages[:MAX_COURSES]
    names, columns = [word_label(part.group) for part in usages[0].groups], min(len(usages), 4)
    size = (max(2.6, 0.2 * len(names)), 2.3)
    figure, panels = new_figure(-(-len(usages) // columns), columns, panel=size, count=len(usages))
    for panel, usage in zip(panels, usages, strict=True):
        known = [(k, part) for k, part in enumerate(usage.groups) if part.change is not None]
        panel.axhline(0, color=FAINT, linewidth=0.7)
        panel.plot([k for k, _ in known], [part.change for _, part in known], "o-")
        for k, part in known:
            panel.plot([k, k], [part.low, part.high], color=COLORS[0], alpha=0.5)
        panel.set_xticks(range(len(names)), names, rotation=30, ha="right")
        panel.set(title=word_label(usage.word), xlim=(-0.4, len(names) - 0.6))
    for panel in panels[1:]:
        panel.sharey(panels[0])
    panels[0].autoscale(axis="y")
    figure.supylabel("change since the first group", fontsize=9.5)
    save_figure(figure, path)

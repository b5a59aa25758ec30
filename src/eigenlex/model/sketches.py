"""Small SVG drawings for a notebook's display. They need no plotting library."""

import math
from collections.abc import Callable, Iterable, Sequence
from html import escape

_WIDTH, _INK, _GRID = 480, "#2a78c2", 'stroke="currentColor" stroke-opacity=".15"'
_MAX_BARS = 30
_MAX_DOTS = 400

Bar = tuple[str, float | None, float | None, float | None]
"""A label, a value, and the two ends of its interval; any number may be None."""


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
        parts.append(_dot(place(value or 0), y, 3.5))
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
    parts += [_dot(across(spread(k)), up(value), 2.5) for k, value in thinned]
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


def _dot(x: float, y: float, radius: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{_INK}"/>'


def _svg(parts: Sequence[str], height: int, title: str) -> str:
    return (
        f'<svg viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" role="img"'
        f' aria-label="{escape(title)}" class="tex2jax_ignore mathjax_ignore" fill="currentColor"'
        f' style="max-width:100%;font:11px sans-serif">{"".join(parts)}</svg>'
    )

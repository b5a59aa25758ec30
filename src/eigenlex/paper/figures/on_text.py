"""The panels of Figures 2 and 3 that are drawn from real text."""

from dataclasses import replace

from eigenlex.paper.experiments.curves import PROTOCOLS
from eigenlex.paper.experiments.real_text import RealText, Scores, Zeroed
from eigenlex.paper.figures.panels import (
    DASHED,
    PREDICTED,
    TARGET_LOOKS,
    Lines,
    Look,
    of_text,
    series,
)
from eigenlex.report.style import INK, Row

_FAMILY_LEGEND = {"fontsize": 5.5, "ncols": 2, "loc": "upper left", "columnspacing": 0.8}
_UPPER_LEFT = {"loc": "upper left"}
_WHOLE = "mean, every family removed"


def families(letter: str, text: RealText, target: str) -> Lines:
    """Draw each family's accuracy from M (`ratio`) or log(M + ε) (`pmi`)."""
    title, solved = ("Text, M", text.ratio) if target == "ratio" else ("Text, log(M + ε)", text.pmi)
    names = [family.name for family in text.families]
    rows = [row for k, name in enumerate(names) for row in _rows(name, text, solved.scores, k)]
    looks = {name: {"linewidth": 1.1} for name in names}
    return Lines(letter, title, rows, looks=looks, legend=_FAMILY_LEGEND, parameters=of_text(text))


def family_means(text: RealText) -> Lines:
    """Draw the mean over the families for both targets, by the paper's rule and by 3CosAdd."""
    rows: list[Row] = []
    looks = dict(TARGET_LOOKS)
    for name, solved in (("M", text.ratio), ("log(M + ε)", text.pmi)):
        usual = f"{name} by 3CosAdd"
        rows += _rows(name, text, solved.scores)
        rows += series(usual, dim=text.dims, accuracy=solved.scores["add"].mean(axis=0))
        looks[usual] = {**looks[name], **DASHED, "linewidth": 1}
    title, about = "Text, mean over families", _asked(text)
    return Lines("b", title, rows, looks=looks, band=True, legend=_UPPER_LEFT, parameters=about)


def removed(letter: str, text: RealText) -> Lines:
    """Draw each family's accuracy without its own pairs, and the means."""
    intact = "mean, nothing removed"
    rows = [row for name, one in _removals(text) for row in _rows(name, text, one.scores)]
    rows += _rows(intact, text, text.pmi.scores)
    looks: dict[str, Look] = {f.name: {"linewidth": 1.1, "label": None} for f in text.families}
    looks[_WHOLE] = {"color": INK, "linewidth": 2.2, "linestyle": "-"}
    looks[intact] = {"color": INK, "linewidth": 1.8, "linestyle": ":"}
    title = "Text, each family's own pairs zeroed"
    return Lines(letter, title, rows, looks=looks, legend=_UPPER_LEFT, parameters=_asked(text))


def by_3cosadd(letter: str, panel: Lines) -> Lines:
    """Draw one of these panels again by 3CosAdd, without its legend."""
    unnamed = {name: {**look, "label": None} for name, look in panel.looks.items()}
    axes = {"ylabel": "accuracy by 3CosAdd", "ylim": (-0.02, 1.04)}
    again = replace(panel, letter=letter, parameters=f"As in {panel.letter}")
    return replace(again, y="accuracy_add", looks=unnamed, axes=axes)


def weyl(text: RealText) -> Lines:
    """Draw how far each removal moves the eigenvalues, against its norm."""
    rows: list[Row] = []
    looks: dict[str, Look] = {"Weyl's bound": PREDICTED}
    for name, one in _removals(text):
        rows += series(name, norm=one.norm, shift=one.shift, solver_residual=one.residual)
        looks[name] = {"marker": "o", "linestyle": "", "label": None}
    looks[_WHOLE] = {**looks[_WHOLE], "color": INK, "marker": "s", "label": "every family removed"}
    ends = [0, 1.05 * max(row["norm"] for row in rows)]
    rows += series("Weyl's bound", norm=ends, shift=ends)
    axes = {"xscale": "linear", "xlabel": "norm of the change", "ylabel": "largest shift"}
    title = "Text, how far the eigenvalues move"
    about = f"The top {text.dims[-1]:,} of log(M + ε); a dot for each family"
    return Lines("f", title, rows, "norm", "shift", looks, axes=axes, parameters=about)


def _asked(text: RealText) -> str:
    questions = sum(len(family.questions) for family in text.families)
    return f"{questions:,} questions in {len(text.families)} families"


def _rows(name: str, text: RealText, scores: Scores, family: int | None = None) -> list[Row]:
    """Return one family's accuracy under each protocol, or else the mean over the families."""
    chosen = slice(None) if family is None else [family]
    columns = {f"accuracy_{rule}": scores[rule][chosen].mean(axis=0) for rule in PROTOCOLS}
    accuracy = columns.pop("accuracy_paper")
    spread = {"sd": scores["paper"].std(axis=0)} if family is None else {}
    return series(name, dim=text.dims, accuracy=accuracy, **spread, **columns)


def _removals(text: RealText) -> list[tuple[str, Zeroed]]:
    names = [family.name for family in text.families]
    return [*zip(names, text.own_removed, strict=True), (_WHOLE, text.all_removed)]

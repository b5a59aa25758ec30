"""Figures 2, 3, 6 and 7: accuracy against dimension."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from eigenlex.paper.experiments import (
    KEPT,
    SLIGHT_NOISE,
    TARGET_NAMES,
    THINNED_MORE,
    band_ends,
    clean_curves,
    noisy_curves,
    removal_curves,
    summary,
    thinned_curves,
    thinned_forecast,
)
from eigenlex.paper.figures.panels import (
    DASHED,
    PREDICTED,
    RULE,
    TARGET_LOOKS,
    Lines,
    Look,
    Plate,
    common,
    draws,
    of_models,
    of_text,
    series,
    shades,
    strengths,
)
from eigenlex.paper.harness import NARROW, UNIFORM, Setup
from eigenlex.paper.real_text import RealText, Scores, Zeroed
from eigenlex.paper.theory.score_model import PROTOCOLS
from eigenlex.report.style import COLORS, INK, Row

_UPPER_LEFT = {"loc": "upper left"}


def figure_2(setup: Setup) -> Plate:
    """Draw accuracy for M and its logarithm: in text, in the model, and under perturbation."""
    text = setup.asked
    targets = replace(_by_target(setup, "d", UNIFORM, TARGET_NAMES), band=True)
    panels = [_by_attribute(setup), targets, _by_noise(setup), _thinned(setup)]
    if text:
        panels[:0] = [_families("a", text, "ratio"), _family_means(text)]
    caption = (
        "The logarithm is exact from K = d. Under noise, its accuracy falls as each further"
        " dimension adds noise, until a query word is nearer than the answer. In f that fall is as"
        " predicted, and goes if the query words are excluded. M* is the matrix that word2vec"
        " factors."
    )
    key = (
        f"{RULE} Dashes in {'b and f' if text else 'f'} exclude the query words. Shading is one"
        " standard deviation, over draws or families. The upright dotted line is K = d."
        f" ε = {setup.epsilon:g}. {common(setup)}"
    )
    missing = "" if text else "2a and 2b"
    return Plate("Analogies from M and from log M", caption, panels, missing, key=key)


def figure_3(setup: Setup) -> Plate:
    """Draw accuracy after the pairs of a relation are removed."""
    title, model = "Analogies without the pairs of their relation", _model_removal(setup)
    caption = (
        "Beyond K = d the model's eigenvalues are all equal, so the curves of c depend on the"
        " solver's basis there."
    )
    key = f"{RULE} The upright dotted line is K = d. {common(setup)}"
    if (text := setup.asked) is None:
        return Plate(title, caption, [model], "3a and 3b", (4.6, 3.3), key=key)
    intact, removed = _families("a", text, "pmi"), _removed("b", text)
    lower = [_by_3cosadd("d", intact), _by_3cosadd("e", removed), _weyl(text)]
    key += (
        " In d and e the answer is by 3CosAdd, which excludes the query words. Families have the"
        f" same colours throughout. ε = {setup.epsilon:g}."
    )
    caption += " The lower row is not in the paper."
    return Plate(title, caption, [intact, removed, model, *lower], size=(4.1, 3.4), key=key)


def figure_6(setup: Setup) -> Plate:
    """Draw accuracy for alike strengths, where M recovers whenever a band is complete."""
    ends, excluding = band_ends(setup.attributes)[1:4].tolist(), "M, query words excluded"
    looks = {**TARGET_LOOKS, excluding: {"color": INK, "linewidth": 1, **DASHED}}
    looks["log M"] = {**looks["log M"], "linewidth": 4, "alpha": 0.45}
    plain = _by_target(setup, "a", NARROW, ("pmi", "shifted", "ratio"))
    plain = replace(plain, looks=looks, marks=ends)
    excluded = summary(clean_curves(setup, NARROW, "ratio", protocol="excluded"), excluding)
    legend = {"loc": "lower left", "bbox_to_anchor": (0.41, 0.02), "fontsize": 7}
    accuracy = replace(plain, rows=[*plain.rows, *excluded], legend=legend)
    residual = replace(plain, letter="b", title="Its geometry", y="residual")
    listed = ", ".join(map(str, ends))
    caption = (
        f"M answers everything when a band is complete, at K = {listed}. The dips between vanish"
        " when excluding the query words. Only up to the first of those marks are its"
        " parallelograms exact (b, not in the paper)."
    )
    key = (
        f"{RULE} Upright dotted lines are the ends of bands, K = {listed}. The residual is the size"
        f" of a − b − c + d over that of b − a. ε = {setup.epsilon:g}. {common(setup)}"
    )
    return Plate("The bands of M", caption, [accuracy, residual], key=key)


def figure_7(setup: Setup) -> Plate:
    """Draw accuracy for four numbers of attributes."""

    def panel(letter: str, name: str) -> Lines:
        rows: list[Row] = []
        for more in range(-3, 1):
            curves = clean_curves(setup, UNIFORM, name, more=more)
            rows += summary(curves, f"d = {setup.attributes + more}")
        about = f"{strengths(UNIFORM)}, {draws(len(curves))}"
        return Lines(letter, TARGET_NAMES[name], rows, looks=_ordered(rows), parameters=about)

    caption = "The logarithm is exact from K = d, whatever the strengths."
    panels = [panel("a", "ratio"), panel("b", "pmi")]
    return Plate("The number of attributes", caption, panels, key=f"{RULE} {common(setup)}")


def _ordered(rows: Sequence[Row]) -> dict[str, Look]:
    names = list(dict.fromkeys(row["series"] for row in rows))
    colors = zip(names, shades(len(names)), strict=True)
    return {name: {"color": color, "linestyle": "-"} for name, color in colors}


def _by_target(setup: Setup, letter: str, spread: float | None, names: Iterable[str]) -> Lines:
    d, rows = setup.attributes, []
    for name in names:
        curves = clean_curves(setup, spread, name)
        rows += summary(curves, TARGET_NAMES[name])
    about = of_models(d, spread, len(curves))
    return Lines(letter, "Model, by target", rows, looks=TARGET_LOOKS, marks=[d], parameters=about)


def _by_attribute(setup: Setup) -> Lines:
    curve = clean_curves(setup, UNIFORM, "ratio")[0]
    drawn = setup.model(UNIFORM, setup.seeds("strengths", 1)[0]).strengths
    rows: list[Row] = []
    for k in np.argsort(drawn):
        name = f"s{'₁₂₃₄₅₆₇₈₉'[k]} = {drawn[k]:.2f}"
        rows += series(name, dim=curve.dims, accuracy=curve.by_attribute[k])
    title, about = "Model, M, by attribute", of_models(setup.attributes, UNIFORM, 1)
    legend = {**_UPPER_LEFT, "fontsize": 7}
    return Lines("c", title, rows, looks=_ordered(rows), legend=legend, parameters=about)


def _by_noise(setup: Setup) -> Lines:
    d, rows = setup.attributes, []
    for scale in sorted({SLIGHT_NOISE, *setup.noise}):
        curves = noisy_curves(setup, UNIFORM, scale)
        rows += summary(curves, f"σ = {scale:g}")
    style: Look = {"looks": _ordered(rows), "marks": [d], "legend": _UPPER_LEFT}
    about = of_models(d, UNIFORM, len(curves))
    return Lines("e", "Model, log M with noise", rows, parameters=about, **style)


def _thinned(setup: Setup) -> Lines:
    d, rows, looks = setup.attributes + THINNED_MORE, [], dict(TARGET_LOOKS)
    for target in ("ratio", "pmi"):
        name, curves = TARGET_NAMES[target], thinned_curves(setup, target)
        excluding, asked = f"{name}, excluding", sum(curve.questions for curve in curves["paper"])
        rows += summary(curves["paper"], name, questions=asked)
        rows += summary(curves["excluded"], excluding, questions=asked)
        looks[excluding] = {**looks[name], **DASHED, "linewidth": 1}
    if dims := sorted({row["dim"] for row in rows if row["dim"] >= d}):
        rows += series("predicted", dim=dims, accuracy=thinned_forecast(setup, np.array(dims)))
    looks["predicted"] = {"color": INK, "linestyle": "-", "linewidth": 0.7}
    style: Look = {"looks": looks, "band": True, "marks": [d]}
    legend = {"loc": "lower right", "ncols": 3, "fontsize": 6.5, "columnspacing": 0.8}
    title = f"Model, {KEPT:.0%} of the words"
    about = f"σ = {SLIGHT_NOISE:g}, {of_models(d, UNIFORM, len(curves['paper']))}"
    return Lines("f", title, rows, legend=legend, parameters=about, **style)


def _model_removal(setup: Setup) -> Lines:
    d, rows = setup.attributes, []
    looks: dict[str, Look] = {}
    for which, color in (("strongest", COLORS[0]), ("weakest", COLORS[1])):
        curves, own = removal_curves(setup, which), f"{which}, its own analogies"
        rows += summary(curves, which) + summary(curves, own, lambda curve: curve.by_attribute[0])
        looks[which] = {"color": color}
        looks[own] = {"color": color, "label": "its own analogies", **DASHED}
    style: Look = {"looks": looks, "marks": [d], "legend": {**_UPPER_LEFT, "fontsize": 6.5}}
    about = of_models(d, UNIFORM, len(curves))
    return Lines("c", "Model, one attribute's pairs zeroed", rows, parameters=about, **style)


_FAMILY_LEGEND = {"fontsize": 5.5, "ncols": 2, "loc": "upper left", "columnspacing": 0.8}
_WHOLE = "mean, every family removed"


def _families(letter: str, text: RealText, target: str) -> Lines:
    """Draw each family's accuracy from M (`ratio`) or log(M + ε) (`pmi`)."""
    title, solved = ("Text, M", text.ratio) if target == "ratio" else ("Text, log(M + ε)", text.pmi)
    names = [family.name for family in text.families]
    rows = [row for k, name in enumerate(names) for row in _rows(name, text, solved.scores, k)]
    looks = {name: {"linewidth": 1.1} for name in names}
    return Lines(letter, title, rows, looks=looks, legend=_FAMILY_LEGEND, parameters=of_text(text))


def _family_means(text: RealText) -> Lines:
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


def _removed(letter: str, text: RealText) -> Lines:
    """Draw each family's accuracy without its own pairs, and the means."""
    intact = "mean, nothing removed"
    rows = [row for name, one in _removals(text) for row in _rows(name, text, one.scores)]
    rows += _rows(intact, text, text.pmi.scores)
    looks: dict[str, Look] = {f.name: {"linewidth": 1.1, "label": None} for f in text.families}
    looks[_WHOLE] = {"color": INK, "linewidth": 2.2, "linestyle": "-"}
    looks[intact] = {"color": INK, "linewidth": 1.8, "linestyle": ":"}
    title = "Text, each family's own pairs zeroed"
    return Lines(letter, title, rows, looks=looks, legend=_UPPER_LEFT, parameters=_asked(text))


def _by_3cosadd(letter: str, panel: Lines) -> Lines:
    """Draw one of these panels again by 3CosAdd, without its legend."""
    unnamed = {name: {**look, "label": None} for name, look in panel.looks.items()}
    axes = {"ylabel": "accuracy by 3CosAdd", "ylim": (-0.02, 1.04)}
    again = replace(panel, letter=letter, parameters=f"As in {panel.letter}")
    return replace(again, y="accuracy_add", looks=unnamed, axes=axes)


def _weyl(text: RealText) -> Lines:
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
    return f"{text.questions:,} questions in {len(text.families)} families"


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

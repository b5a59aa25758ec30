"""The paper's ten figures and its table. The docstring of each is its title and its caption."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from eigenlex.arrays import Array
from eigenlex.model.settings import PRESETS
from eigenlex.model.target import dense_core
from eigenlex.paper import experiments as runs
from eigenlex.paper.experiments import KEPT, SLIGHT_NOISE, TARGET_NAMES, THINNED_MORE, Curve
from eigenlex.paper.harness import NARROW, UNIFORM, Setup
from eigenlex.paper.perturb import thin
from eigenlex.paper.real_text import RealText, Scores, Solved, Zeroed
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.predictions import forecast_noise, marchenko_pastur
from eigenlex.report import style
from eigenlex.report.panels import Drawn, Heat, Lines, Panel, Plate, shades
from eigenlex.report.style import COLORS, FAINT, INK, Look, Row
from eigenlex.text.account import counted

_TARGETS = {"ratio": style.ORANGE, "pmi": style.BLUE, "shifted": style.GREEN, "mstar": style.PINK}
_RULE = "The answer is the vector nearest to b − a + c; query words are allowed and ties shared."
_UPPER_LEFT = {"loc": "upper left"}
_THIN: Look = {"linewidth": 1.1}
_SPREADS = {"sd 0.001": NARROW, "sd 0.02": 0.02, "sd 0.1": 0.1, "uniform": UNIFORM}
_STEPS: Look = {"drawstyle": "steps-mid", **_THIN}
_RIVAL_DIM = 100
_WHOLE = "mean, every family removed"
_SIZES = {-2: ":", 0: "-", 2: (0, (4, 1.5))}
"""The dashes of each number of attributes in Figure 10, by its distance from the usual one."""
_PAPERS_SCALE = r"K / ($2^{d/2}/\sigma$)"


def _drawn(spread: float | None, draws: int) -> str:
    strengths = "s uniform on (0, 1)" if spread is None else f"s = 0.5 ± {spread:g}"
    return f"{strengths}, {counted(draws, 'draw')}"


def _of_models(attributes: int, spread: float | None, draws: int) -> str:
    return f"d = {attributes}, {_drawn(spread, draws)}"


def _of_text(text: RealText) -> str:
    window = PRESETS["paper"].counting.window
    return f"{text.corpus.origin.tokens:,} tokens, {text.size:,} words, window {window}"


def _common(setup: Setup) -> str:
    return f"Models have d attributes of strength s and incidence ½. Seed {setup.seed}."


def _summary(curves: Sequence[Curve]) -> dict[str, Array]:
    """Return by dimension the means over the draws, and the accuracy's spread."""
    accuracy = {"accuracy": runs.mean(curves), "sd": np.std([c.accuracy for c in curves], axis=0)}
    geometry = {score: runs.mean(curves, score) for score in ("residual", "unspanned")}
    return {"dim": curves[0].dims, **accuracy, **geometry}


def _ranked(eigenvalues: Array) -> dict[str, Array]:
    return {"rank": 1 + np.arange(len(eigenvalues)), "eigenvalue": eigenvalues}


def figure_1(setup: Setup) -> Plate:
    """The matrix and its spectrum.

    With alike strengths the eigenvalues of M fall into bands, which merge as the strengths spread
    (c). The PMI has only d positive ones (d, an inset in the paper). A text's part of 1c is drawn
    apart: the positive eigenvalues of M (e), and the leading ones of log(M + ε) (f).
    """
    model = setup.model(NARROW, setup.seeds("strengths", 1)[0])
    matrix, about = dense_core(model.target("ratio")), _of_models(model.attributes, NARROW, 1)
    block = Heat("M of the model", about, matrix, "M", 30)
    panels: list[Panel] = [block, _model_density(setup, "ratio"), _model_density(setup, "pmi")]
    key = f"M is white where two words are independent. {_common(setup)}"
    if (text := setup.text) is None:
        return Plate(panels, key, "1a, and the text in 1c", letters="bcd")
    words, matrix = text.block()
    block = Heat("M of the text", _of_text(text), matrix, "M", 30, words)
    panels = [block, *panels, _text_density(setup, text), _text_spectrum(setup, text)]
    key += " Isotropic is the model of Arora et al. on 1,000 words, scaled to the text."
    return Plate(panels, key, size=(4.1, 3.6))


def _density(eigenvalues: Array, edges: Array) -> dict[str, Array]:
    """Return a histogram over log₁₀ λ."""
    logs = np.log10(runs.positive(eigenvalues))
    density = np.histogram(logs, edges)[0] / (len(logs) * np.diff(edges))
    return {"eigenvalue": 10 ** ((edges[1:] + edges[:-1]) / 2), "density": density}


def _model_density(setup: Setup, target: str) -> Lines:
    top = setup.attributes * np.log10(2) + 0.8
    low, high, count = (top - 5, top - 0.6, 130) if target == "ratio" else (top - 2.6, top, 50)
    spectra = {name: runs.model_spectra(setup, spread, target) for name, spread in _SPREADS.items()}
    title = f"Spectrum of {TARGET_NAMES[target]}, by spread of strengths"
    about = f"d = {setup.attributes}, mean s = 0.5, {counted(len(spectra['uniform']), 'draw')}"
    panel = Lines(title, about, "eigenvalue", "density", legend=_UPPER_LEFT)
    for name, shade in shades(list(spectra)).items():
        panel.add(name, shade, _STEPS, **_density(spectra[name], np.linspace(low, high, count)))
    return panel.set(ylabel="density per decade", yscale="log", ylim=(5e-3, 40))


def _text_density(setup: Setup, text: RealText) -> Lines:
    values = runs.positive(text.ratio.eigenvalues)
    logs, dim = np.log10(values), runs.nearest_rival(setup, values)[1]
    edges = np.linspace(logs.mean() - 4 * logs.std() - 0.1, logs.max() + 0.1, 60)
    about = f"The {len(values):,} positive eigenvalues of {text.size:,}"
    panel = Lines("Spectrum of M in the text", about, "eigenvalue", "density", legend=_UPPER_LEFT)
    panel.add("text", _STEPS, {"linewidth": 1.6}, **_density(values, edges))
    name = f"log-normal (KS {runs.lognormal_distance(values):.3f})"
    fit = stats.norm.pdf(edges, logs.mean(), logs.std() or 1)
    panel.add(name, style.PREDICTED, eigenvalue=10**edges, density=fit)
    rival = runs.positive(runs.rival_spectrum(setup, dim, "ratio"))
    rival = rival * np.median(values) / np.median(rival)
    panel.add(f"isotropic, {dim} dimensions", _STEPS, style.ORANGE, **_density(rival, edges))
    return panel.set(ylabel="density per decade", yscale="log", ylim=(5e-4, 80))


def _text_spectrum(setup: Setup, text: RealText) -> Lines:
    values = runs.positive(text.pmi.eigenvalues)
    rival = runs.rival_spectrum(setup, _RIVAL_DIM, "pmi")
    rival = rival * values[:_RIVAL_DIM].mean() / rival.mean()
    title, about = "Spectrum of log(M + ε) in the text", f"ε = {setup.epsilon:g}"
    panel = Lines(title, about, "rank", "eigenvalue").add("text", **_ranked(values))
    panel.add(f"isotropic, {_RIVAL_DIM} dimensions", **_ranked(rival))
    return panel.set(yscale="log", ylim=(np.quantile(values, 0.1), 1.5 * values[0]))


def figure_2(setup: Setup) -> Plate:
    """Analogies from M and from log M.

    The logarithm is exact from K = d. Under noise, its accuracy falls as each further dimension
    adds noise, until a query word is nearer than the answer. In f that fall is as predicted, and
    goes if the query words are excluded. M* is the matrix that word2vec factors.
    """
    targets = replace(_by_target(setup, UNIFORM, _TARGETS), band=True)
    text, panels = setup.asked, [_by_attribute(setup), targets, _by_noise(setup), _thinned(setup)]
    key = (
        f"{_RULE} Dashes in {'b and f' if text else 'f'} exclude the query words. Shading is one"
        " standard deviation, over draws or families. The upright dotted line is K = d."
        f" ε = {setup.epsilon:g}. {_common(setup)}"
    )
    if text is None:
        return Plate(panels, key, "2a and 2b", letters="cdef")
    overall = Lines("Text, mean over families", _asked(text), band=True, legend=_UPPER_LEFT)
    for target, solved in (("ratio", text.ratio), ("shifted", text.pmi)):
        name, color, means = TARGET_NAMES[target], _TARGETS[target], _scores(text, solved.scores)
        usual = {"dim": text.dims, "accuracy": means["accuracy_add"]}
        overall.add(name, color, **means)
        overall.add(f"{name} by 3CosAdd", color, style.DASHED, _THIN, **usual)
    return Plate([_families(text, "M", text.ratio), overall, *panels], key)


def _by_target(setup: Setup, spread: float | None, targets: dict[str, Look]) -> Lines:
    d, curves = setup.attributes, {name: runs.clean_curves(setup, spread, name) for name in targets}
    panel = Lines("Model, by target", _of_models(d, spread, len(curves["pmi"])), marks=[d])
    for name, look in targets.items():
        panel.add(TARGET_NAMES[name], look, **_summary(curves[name]))
    return panel


def _by_attribute(setup: Setup) -> Lines:
    curve = runs.clean_curves(setup, UNIFORM, "ratio")[0]
    drawn = setup.model(UNIFORM, setup.seeds("strengths", 1)[0]).strengths
    about = _of_models(setup.attributes, UNIFORM, 1)
    panel = Lines("Model, M, by attribute", about, legend={**_UPPER_LEFT, "fontsize": 7})
    for k, shade in shades(np.argsort(drawn).tolist()).items():
        name = f"s{'₁₂₃₄₅₆₇₈₉'[k]} = {drawn[k]:.2f}"
        panel.add(name, shade, dim=curve.dims, accuracy=curve.by_attribute[k])
    return panel


def _by_noise(setup: Setup) -> Lines:
    d, draws = setup.attributes, len(runs.noisy_curves(setup, UNIFORM, SLIGHT_NOISE))
    about = _of_models(d, UNIFORM, draws)
    panel = Lines("Model, log M with noise", about, marks=[d], legend=_UPPER_LEFT)
    for scale, shade in shades(sorted({SLIGHT_NOISE, *setup.noise})).items():
        panel.add(f"σ = {scale:g}", shade, **_summary(runs.noisy_curves(setup, UNIFORM, scale)))
    return panel


def _thinned(setup: Setup) -> Lines:
    d, draws = setup.attributes + THINNED_MORE, runs.thinned_curves(setup, "pmi")["paper"]
    about = f"σ = {SLIGHT_NOISE:g}, {_of_models(d, UNIFORM, len(draws))}"
    legend = {"loc": "lower right", "ncols": 3, "fontsize": 6.5, "columnspacing": 0.8}
    panel = Lines(f"Model, {KEPT:.0%} of the words", about, band=True, marks=[d], legend=legend)
    if not draws:
        return panel
    asked, dims = sum(curve.questions for curve in draws), draws[0].dims[draws[0].at(d) :]
    for target in ("ratio", "pmi"):
        name, color = TARGET_NAMES[target], _TARGETS[target]
        included, excluded = map(_summary, runs.thinned_curves(setup, target).values())
        panel.add(name, color, **included, questions=asked)
        panel.add(f"{name}, excluding", color, style.DASHED, _THIN, **excluded, questions=asked)
    forecast = runs.thinned_forecast(setup, dims)
    return panel.add("predicted", style.BLACK, {"linewidth": 0.7}, dim=dims, accuracy=forecast)


def _scores(text: RealText, scores: Scores, family: int | None = None) -> dict[str, Array]:
    """Return one family's accuracy under each protocol, or else the mean over the families."""
    chosen = slice(None) if family is None else [family]
    means = {f"accuracy_{rule}": table[chosen].mean(axis=0) for rule, table in scores.items()}
    spread = {"sd": scores["paper"].std(axis=0)} if family is None else {}
    return {"dim": text.dims, "accuracy": means.pop("accuracy_paper"), **spread, **means}


def _asked(text: RealText) -> str:
    return f"{text.questions:,} questions in {len(text.families)} families"


def _families(text: RealText, target: str, solved: Solved) -> Lines:
    legend = {**_UPPER_LEFT, "fontsize": 5.5, "ncols": 2, "columnspacing": 0.8}
    panel = Lines(f"Text, {target}", _of_text(text), legend=legend)
    for k, family in enumerate(text.families):
        panel.add(family.name, _THIN, **_scores(text, solved.scores, k))
    return panel


def figure_3(setup: Setup) -> Plate:
    """Analogies without the pairs of their relation.

    Beyond K = d the model's eigenvalues are all equal, so the curves of c depend on the solver's
    basis there. A text adds a lower row, which is not in the paper.
    """
    model = _model_removal(setup)
    key = f"{_RULE} The upright dotted line is K = d. {_common(setup)}"
    if (text := setup.asked) is None:
        return Plate([model], key, "3a and 3b", letters="c", size=(4.6, 3.3))
    upper = [_families(text, "log(M + ε)", text.pmi), _removed(text)]
    lower = [
        replace(panel, parameters=f"As in {letter}", y="accuracy_add", legend=None)
        for letter, panel in zip("ab", upper, strict=True)
    ]
    key += (
        " In d and e the answer is by 3CosAdd, which excludes the query words. Families have the"
        f" same colours throughout. ε = {setup.epsilon:g}."
    )
    return Plate([*upper, model, *lower, _weyl(text)], key, size=(4.1, 3.4))


def _model_removal(setup: Setup) -> Lines:
    d, legend = setup.attributes, {**_UPPER_LEFT, "fontsize": 6.5}
    about = _of_models(d, UNIFORM, len(runs.removal_curves(setup, "weakest")))
    panel = Lines("Model, one attribute's pairs zeroed", about, marks=[d], legend=legend)
    for which, color in (("strongest", style.BLUE), ("weakest", style.ORANGE)):
        curves, label = runs.removal_curves(setup, which), "its own analogies"
        own = [replace(curve, accuracy=curve.by_attribute[0]) for curve in curves]
        panel.add(which, color, **_summary(curves))
        panel.add(f"{which}, {label}", color, style.DASHED, {"label": label}, **_summary(own))
    return panel


def _removed(text: RealText) -> Lines:
    panel = Lines("Text, each family's own pairs zeroed", _asked(text), legend=_UPPER_LEFT)
    for family, zeroed in zip(text.families, text.own_removed, strict=True):
        panel.add(family.name, _THIN, style.UNNAMED, **_scores(text, zeroed.scores))
    bold: Look = {"color": INK, "linewidth": 2, "linestyle": "-"}
    panel.add(_WHOLE, bold, **_scores(text, text.all_removed.scores))
    return panel.add("mean, nothing removed", bold, style.DOTTED, **_scores(text, text.pmi.scores))


def _weyl(text: RealText) -> Lines:
    """Draw how far each removal moves the eigenvalues, against its norm."""

    def dot(name: str, zeroed: Zeroed, look: Look) -> None:
        moved = {"norm": zeroed.norm, "shift": zeroed.shift, "solver_residual": zeroed.residual}
        panel.add(name, style.DOTS, look, **moved)

    about = f"The top {text.dims[-1]:,} of log(M + ε); a dot for each family"
    panel = Lines("Text, how far the eigenvalues move", about, "norm", "shift")
    for family, zeroed in zip(text.families, text.own_removed, strict=True):
        dot(family.name, zeroed, style.UNNAMED)
    dot(_WHOLE, text.all_removed, {"color": INK, "marker": "s", "label": "every family removed"})
    ends = [0, 1.05 * max(row["norm"] for row in panel.rows())]
    panel.add("Weyl's bound", style.PREDICTED, norm=ends, shift=ends)
    return panel.set(xscale="linear", xlabel="norm of the change", ylabel="largest shift")


_WORDS = ("queen", "king", "woman", "man")
_STRENGTHS = (0.5, 0.3)
"""Those of royalty and of sex."""
_GUESS = "king − man + woman"
_MODEL = f"M at d = 2; royalty has strength {_STRENGTHS[0]} and sex {_STRENGTHS[1]}"
_KEY = "Arrows add royalty, and grey lines change sex. Both have incidence ½."


def figure_4(_setup: Setup) -> Plate:
    """Too few dimensions.

    Two dimensions hold the constant and royalty, so king and queen tie.
    """
    return Plate([Drawn("K = 2: a tie", _MODEL, _vectors(2), _plane)], _KEY)


def figure_5(_setup: Setup) -> Plate:
    """The parallelogram.

    The third dimension holds sex. The first, a constant, is not drawn.
    """
    return Plate([Drawn("K = 3: one answer", _MODEL, _vectors(3), _plane)], _KEY)


def table_1(_setup: Setup) -> Plate:
    """The four vectors.

    Scaling by √λ gives (1, ±√s₁, ±√s₂); the paper prints twice that.
    """
    panel = Drawn("The four vectors", _MODEL, _vectors(2) + _vectors(3), _table)
    key = f"Vectors are eigenvectors times √λ. Each distance is from {_GUESS}."
    return Plate([panel], key, size=(6.4, 2))


def _vectors(dim: int) -> list[Row]:
    vectors = AttributeModel(_STRENGTHS, words=_WORDS).spectrum("ratio", dim).embedding().vectors
    _, king, woman, man = vectors
    guess = king - man + woman
    rows: list[Row] = []
    for word, vector in zip((*_WORDS, _GUESS), [*vectors, guess], strict=True):
        place = {f"x{k}": value for k, value in enumerate(vector, 1)}
        distance = np.linalg.norm(vector - guess).round(12)
        rows.append({"dim": dim, "word": word, **place, "distance": distance})
    return rows


def _plane(axes: Any, rows: Sequence[Row]) -> None:
    flat = rows[0]["dim"] == 2
    across = "x1" if flat else "x3"
    places = {row["word"]: (row[across], row["x2"]) for row in rows}
    for start, end in (("man", "king"), ("woman", "queen")):
        arrow = {"arrowstyle": "-|>", "color": COLORS[0], "shrinkA": 5, "shrinkB": 8, "lw": 1.5}
        axes.annotate("", places[end], places[start], arrowprops=arrow)
    for start, end in (("man", "woman"), ("king", "queen")):
        axes.plot(*zip(places[start], places[end], strict=True), color=FAINT, linewidth=0.8)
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
    header, widths = ["", "K = 2", "distance", "K = 3", "distance"], [24, 22, 12, 30, 12]
    layout = {"colWidths": widths, "cellLoc": "center", "edges": "horizontal", "bbox": [0, 0, 1, 1]}
    axes.table([header, *cells.values()], **layout).auto_set_font_size(False)
    axes.set_axis_off()


def figure_6(setup: Setup) -> Plate:
    """The bands of M.

    M answers everything when a band is complete. The dips between vanish when excluding the query
    words. Only up to the first mark are its parallelograms exact (b, not in the paper).
    """
    ends = runs.band_ends(setup.attributes)[1:4].tolist()
    wide: Look = {**style.BLUE, "linewidth": 4, "alpha": 0.45}
    plain = _by_target(setup, NARROW, {"pmi": wide, "shifted": style.GREEN, "ratio": style.ORANGE})
    residual = replace(plain, title="Its geometry", y="residual", marks=ends)
    legend = {"loc": "lower left", "bbox_to_anchor": (0.41, 0.02), "fontsize": 7}
    accuracy = replace(plain, marks=ends, legend=legend, series=list(plain.series))
    excluded = _summary(runs.clean_curves(setup, NARROW, "ratio", protocol="excluded"))
    accuracy.add("M, query words excluded", style.PREDICTED, **excluded)
    listed = ", ".join(map(str, ends))
    key = (
        f"{_RULE} Upright dotted lines are the ends of bands, K = {listed}. The residual is the"
        f" size of a − b − c + d over that of b − a. ε = {setup.epsilon:g}. {_common(setup)}"
    )
    return Plate([accuracy, residual], key)


def figure_7(setup: Setup) -> Plate:
    """The number of attributes.

    The logarithm is exact from K = d, whatever the strengths.
    """
    about = _drawn(UNIFORM, len(runs.clean_curves(setup, UNIFORM, "pmi")))
    panels = {target: Lines(TARGET_NAMES[target], about) for target in ("ratio", "pmi")}
    for target, panel in panels.items():
        for more, shade in shades(range(-3, 1)).items():
            curves = runs.clean_curves(setup, UNIFORM, target, more=more)
            panel.add(f"d = {setup.attributes + more}", shade, **_summary(curves))
    return Plate(list(panels.values()), f"{_RULE} {_common(setup)}")


_BLOCK = 128
_MAX_SAMPLED = 512


def figure_8(setup: Setup) -> Plate:
    """A thinned vocabulary.

    A corner of the PMI, before and after most of its words are dropped.
    """
    seed = setup.seeds("thinning", 1)[0]
    model = setup.model(UNIFORM, seed, more=THINNED_MORE)
    thinned = thin(model.target(), KEPT, seed=seed)
    before = model.target().rows(np.arange(_BLOCK))[:, :_BLOCK]
    kept = np.array([word in thinned.vocabulary for word in model.vocabulary.words[:_BLOCK]])
    after = np.where(np.outer(kept, kept), before, np.nan)
    packed = thinned.rows(np.arange(min(_BLOCK, thinned.size)))[:, :_BLOCK]
    scale = ("log M", float(np.abs(before).max()))
    whole, fewer = _of_models(model.attributes, UNIFORM, 1), f"Each kept with probability {KEPT}"
    panels = [
        Heat(f"The first {_BLOCK} of {model.size:,} words", whole, before, *scale),
        Heat("What thinning leaves of them", fewer, after, *scale),
        Heat(f"The first {_BLOCK} of the {thinned.size:,} kept", fewer, packed, *scale),
    ]
    gone = f"Grey is dropped: {1 - (thinned.size / model.size) ** 2:.1%} of all entries."
    return Plate(panels, f"White is where two words are independent. {gone} {_common(setup)}")


def figure_9(setup: Setup) -> Plate:
    """The spectrum with fewer words.

    The eigenvalues stay in proportion to the number of words m, until m nears d.
    """
    model = setup.model(UNIFORM, setup.seeds("thinning", 1)[0], more=THINNED_MORE)
    d, seeds = model.attributes, setup.seeds("words", 20)
    sampled = np.geomspace(d + 4, min(_MAX_SAMPLED, model.size // 2), 9).round().astype(int)
    counts, gamma = np.array([*sampled, model.size]), -np.sort(-model.coefficients().gamma)
    means = [runs.thinned_spectra(model, count, seeds).mean(axis=0) for count in sampled]
    values, predicted = np.array([*means, model.eigenvalues(top=d)]).T, np.outer(gamma, counts)
    about = f"{_of_models(d, UNIFORM, len(seeds))} of the words"
    whole = Lines(f"The top {d} eigenvalues of log M", about, "words", "eigenvalue")
    rescaled = Lines("Rescaled", about, "words", "ratio")
    for k, shade in reversed(shades(range(d)[::-1]).items()):
        found = {"words": counts, "eigenvalue": values[k], "ratio": values[k] / predicted[k]}
        dots: Look = {"marker": ".", "linewidth": 1, "label": None if k else "measured"}
        for panel in (whole, rescaled):
            panel.add(f"eigenvalue {k + 1}", shade, dots, **found)
        guide: Look = {"linestyle": ":", "linewidth": 0.7, "label": None if k else "m·γ"}
        whole.add(f"prediction {k + 1}", shade, guide, words=counts, eigenvalue=predicted[k])
    fine = np.geomspace(counts[0], counts[-1]).round().astype(int)
    low, high = np.transpose([marchenko_pastur(d, count) for count in fine])
    rescaled.add("Marchenko–Pastur edges", style.PREDICTED, words=fine, ratio=high)
    rescaled.add("lower edge", style.PREDICTED, style.UNNAMED, words=fine, ratio=low)
    whole.set(xlabel="words kept, m", yscale="log", ylim=(d * gamma[-1] / 10, None))
    rescaled.set(xlabel="words kept, m", ylabel="eigenvalue / (m·γ)", ylim=(0, 2.2))
    key = (
        "Each colour is one eigenvalue of one model, the largest darkest; γ = artanh s. The edges"
        f" are (1 ± √(d/m))². The last point is the whole vocabulary. {_common(setup)}"
    )
    return Plate([whole, rescaled], key)


def figure_10(setup: Setup) -> Plate:
    """Noise.

    At the paper's strength, the breakdowns coincide on its scale 2^(d/2)/σ (c). At other strengths
    they do not (e), and our limit, which knows the strength, places them all (f). The lower row is
    not in the paper.
    """
    key = (
        f"{_RULE} Colour is the noise σ, as in a. Dotted, solid and dashed lines in b and c are"
        f" d = {', '.join(str(setup.attributes + more) for more in _SIZES)}. Panel c starts at"
        f" K = d, and its upright lines are at 0.6 and 5/3. {_common(setup)}"
    )
    noises = shades(sorted(set(setup.noise)))
    panels = [_noisy_spectrum(setup, noises), *_collapses(setup, noises), _angles(setup)]
    if cases := [case for case in runs.breakdowns(setup) if not case.more]:
        found, ends = [case.found for case in cases], [setup.attributes, 2**setup.attributes / 2]
        ours, papers = np.transpose([(c.forecast.limit, c.forecast.breakdown) for c in cases])
        both = Lines("Both predictions", "The points of e", y="found")
        both.add("our limit", style.DOTS, dim=ours, found=found)
        both.add("the paper's", style.DOTS, {"marker": "x"}, dim=papers, found=found)
        both.add("equal", style.PREDICTED, dim=ends, found=ends)
        both.set(yscale="log", xlabel="predicted K", ylabel="measured K")
        panels += [_by_strength(setup, noises, cases), both]
    return Plate(panels, key)


def _noisy_spectrum(setup: Setup, noises: dict[float, Look]) -> Lines:
    model = AttributeModel([0.5] * setup.attributes)
    curves = {scale: runs.noisy_curves(setup, NARROW, scale) for scale in noises}
    about = _of_models(model.attributes, NARROW, len(curves[setup.noise[0]]))
    panel = Lines("Spectrum of the noisy log M", about, "rank", "eigenvalue").set(yscale="log")
    for scale, shade in noises.items():
        values = _ranked(runs.mean(curves[scale], "eigenvalues")[: model.size // 2 - 4])
        edge = forecast_noise(model, scale).edge
        panel.add(f"σ = {scale:g}", shade, {"marker": ".", "linewidth": 0.6}, **values, edge=edge)
    exact = model.eigenvalues(top=model.attributes)
    return panel.add("without noise, 2ᵈγ", style.PREDICTED, **_ranked(exact))


def _collapses(setup: Setup, noises: dict[float, Look]) -> list[Lines]:
    usual, most = (len(runs.noisy_curves(setup, NARROW, setup.noise[0], more=k)) for k in (0, 2))
    about = f"{_drawn(NARROW, usual)} ({most} at the largest d)"
    floors = Lines("The noise floor, rescaled", about, "share", "scaled")
    scores = Lines("Accuracy, rescaled", about, "scaled", marks=[0.6, 5 / 3])
    for more, dashes in _SIZES.items():
        d = setup.attributes + more
        for scale, shade in noises.items():
            name, label = f"d = {d}, σ = {scale:g}", f"d = {d}" if scale == max(noises) else None
            look: Look = {**shade, **_THIN, "linestyle": dashes, "label": label}
            curves = runs.noisy_curves(setup, NARROW, scale, more=more)
            forecast = forecast_noise(AttributeModel([0.5] * d), scale)
            floor = runs.mean(curves, "eigenvalues")[d:-1] / forecast.edge
            floors.add(name, look, share=(0.5 + np.arange(len(floor))) / len(floor), scaled=floor)
            from_d = {key: column[curves[0].at(d) :] for key, column in _summary(curves).items()}
            scores.add(name, look, **from_d, scaled=from_d["dim"] / forecast.breakdown)
    x = np.linspace(1, -1, 101)
    floors.add("semicircle law", style.PREDICTED, share=stats.semicircular.sf(x), scaled=x)
    floors.set(xscale="linear", xlabel="share of the noise's eigenvalues that are larger")
    floors.set(ylabel=r"eigenvalue / ($2\sigma\,2^{d/2}$)")
    return [floors, scores.set(xlabel=_PAPERS_SCALE, xlim=(0.07, 8))]


def _angles(setup: Setup) -> Lines:
    model, scales = runs.graded_model(setup.attributes), np.geomspace(0.01, 10, 10).tolist()
    forecasts = [forecast_noise(model, scale) for scale in scales]
    draws = counted(len(setup.seeds("angles", 5)), "draw")
    about = f"d = {model.attributes}, s evenly from 0.3 to 0.7, {draws}"
    panel = Lines("How far the attribute subspace turns", about, "noise", "angle")
    bounds, found = [f.angle_bound for f in forecasts], [runs.noise_angle(setup, s) for s in scales]
    panel.add("Davis–Kahan bound", style.ORANGE, noise=scales, angle=bounds)
    panel.add("first order", style.PREDICTED, noise=scales, angle=[f.angle for f in forecasts])
    panel.add("measured", style.BLUE, style.DOTS, noise=scales, angle=found)
    return panel.set(yscale="log", xlabel="noise σ", ylabel=r"$\|\sin\Theta\|_F$")


def _by_strength(setup: Setup, noises: dict[float, Look], cases: list[runs.Breakdown]) -> Lines:
    d, fine = setup.attributes, np.linspace(0.05, 0.95, 46)
    about = f"d = {d}, all attributes of one strength"
    panel = Lines("Where accuracy falls through ½", about, "strength", "scaled")
    for scale, shade in noises.items():
        labels = ("our limit", "measured") if scale == cases[-1].scale else (None, None)
        line, dots = ({**shade, **_THIN, "label": label} for label in labels)
        forecasts = [forecast_noise(AttributeModel([strength] * d), scale) for strength in fine]
        papers, ours = forecasts[0].breakdown, np.array([forecast.limit for forecast in forecasts])
        name, seen = f"σ = {scale:g}", np.isfinite(ours)
        panel.add(f"our limit, {name}", line, strength=fine[seen], scaled=ours[seen] / papers)
        own = np.reshape([(c.strength, c.found) for c in cases if c.scale == scale], (-1, 2)).T
        panel.add(name, dots, style.DOTS, strength=own[0], scaled=own[1] / papers, found=own[1])
    panel.add("the paper's", style.PREDICTED, strength=[0, 1], scaled=1)
    return panel.set(xscale="linear", xlabel="strength s", ylabel=_PAPERS_SCALE, ylim=(0, 3.2))


_MAIN = (figure_1, figure_2, figure_3)
_APPENDIX = (figure_4, figure_5, table_1, figure_6, figure_7, figure_8, figure_9, figure_10)
FIGURES: dict[str, Callable[[Setup], Plate]] = {
    draw.__name__.replace("_", "-"): draw for draw in (*_MAIN, *_APPENDIX)
}

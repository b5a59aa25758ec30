"""The paper's ten figures and its table, each a function from a setup to panels."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.solvers.decompose import decompose
from eigenlex.model.settings import PRESETS
from eigenlex.model.target import dense_core
from eigenlex.paper.experiments import (
    KEPT,
    SLIGHT_NOISE,
    TARGET_NAMES,
    THINNED_MORE,
    Curve,
    band_ends,
    breakdowns,
    clean_curves,
    graded_model,
    lognormal_distance,
    model_spectra,
    nearest_rival,
    noise_angle,
    noisy_curves,
    positive,
    random_words,
    removal_curves,
    rival_spectrum,
    thinned_curves,
    thinned_forecast,
)
from eigenlex.paper.harness import NARROW, UNIFORM, Setup
from eigenlex.paper.perturb import thin
from eigenlex.paper.real_text import RealText, Scores, Zeroed
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.predictions import forecast_noise, marchenko_pastur
from eigenlex.paper.theory.score_model import PROTOCOLS
from eigenlex.report.panels import (
    DASHED,
    PREDICTED,
    Drawn,
    Heat,
    Lines,
    Look,
    Panel,
    Plate,
    series,
    shades,
)
from eigenlex.report.style import COLORS, FAINT, INK, Row
from eigenlex.runtime.threads import thread_map
from eigenlex.text.account import counted

TARGET_LOOKS: Mapping[str, Look] = {
    "M": {"color": COLORS[1]},
    "log M": {"color": COLORS[0]},
    "log(M + ε)": {"color": COLORS[2]},
    "M*": {"color": COLORS[3]},
}
RULE = "The answer is the vector nearest to b − a + c; query words are allowed and ties shared."


def _spread(spread: float | None) -> str:
    """Say how the strengths are drawn."""
    return "s uniform on (0, 1)" if spread is None else f"s = 0.5 ± {spread:g}"


def _draws(count: int) -> str:
    return counted(count, "draw")


def _of_models(attributes: int, spread: float | None, count: int) -> str:
    """Describe so many random models."""
    return f"d = {attributes}, {_spread(spread)}, {_draws(count)}"


def _of_text(text: RealText) -> str:
    """Describe a corpus, and how it was counted."""
    window = PRESETS["paper"].counting.window
    return f"{text.corpus.origin.tokens:,} tokens, {text.size:,} words, window {window}"


def _common(setup: Setup) -> str:
    """State what holds for every model in a figure."""
    return f"Models have d attributes of strength s and incidence ½. Seed {setup.seed}."


def _summary(
    curves: Sequence[Curve],
    name: str,
    pick: Callable[[Curve], Array] = lambda curve: curve.accuracy,
    **constants: float,
) -> list[Row]:
    """Return a row for each dimension: the means over the draws, and the accuracy's spread."""
    if not curves:
        return []
    accuracy = np.array([pick(curve) for curve in curves])
    return series(
        name,
        dim=curves[0].dims,
        accuracy=accuracy.mean(axis=0),
        sd=accuracy.std(axis=0),
        residual=np.mean([curve.residual for curve in curves], axis=0),
        unspanned=np.mean([curve.unspanned for curve in curves], axis=0),
        **constants,
    )


_SPREADS = {"sd 0.001": NARROW, "sd 0.02": 0.02, "sd 0.1": 0.1, "uniform": UNIFORM}
_RIVAL_DIM = 100
_DENSITY = {"xlabel": "eigenvalue", "ylabel": "density per decade", "yscale": "log"}
_STEPS = {"drawstyle": "steps-mid", "linewidth": 1.1}


def figure_1(setup: Setup) -> Plate:
    """Draw blocks of M, and the densities of its eigenvalues and of the PMI's."""
    model = setup.model(NARROW, setup.seeds("strengths", 1)[0])
    matrix, about = dense_core(model.target("ratio")), _of_models(model.attributes, NARROW, 1)
    panels: list[Panel] = [
        Heat("b", "M of the model", matrix, "M", 30, parameters=about),
        _model_density(setup, "c", "ratio"),
        _model_density(setup, "d", "pmi"),
    ]
    caption = (
        "With alike strengths the eigenvalues of M fall into bands, which merge as the strengths"
        " spread (c). The PMI has only d positive ones (d, an inset in the paper)."
    )
    title = "The matrix and its spectrum"
    key = f"M is white where two words are independent. {_common(setup)}"
    if setup.text is None:
        return Plate(title, caption, panels, "1a, and the text in 1c", key=key)
    words, block = setup.text.block()
    real = Heat("a", "M of the text", block, "M", 30, words, parameters=_of_text(setup.text))
    panels = [real, *panels, *_text_spectra(setup)]
    caption += (
        " The text's part of 1c is drawn apart: the positive eigenvalues of M (e), and the leading"
        " ones of log(M + ε) (f). The rival is the isotropic model of Arora et al., at the scale"
        " of the text."
    )
    key += " Isotropic is the model of Arora et al. on 1,000 words, scaled to the text."
    return Plate(title, caption, panels, size=(4.1, 3.6), key=key)


def _density(name: str, eigenvalues: Array, edges: Array) -> list[Row]:
    """Return a histogram over log₁₀ λ."""
    logs = np.log10(positive(eigenvalues))
    density = np.histogram(logs, edges)[0] / (len(logs) * np.diff(edges))
    return series(name, eigenvalue=10 ** ((edges[1:] + edges[:-1]) / 2), density=density)


def _model_density(setup: Setup, letter: str, target: str) -> Lines:
    top = setup.attributes * np.log10(2) + 0.8
    edges = (
        np.linspace(top - 5, top - 0.6, 130)
        if target == "ratio"
        else np.linspace(top - 2.6, top, 50)
    )
    spectra = {name: model_spectra(setup, spread, target) for name, spread in _SPREADS.items()}
    rows = [row for name, values in spectra.items() for row in _density(name, values, edges)]
    looks = {name: {**_STEPS, "color": c} for name, c in zip(spectra, shades(4), strict=True)}
    title = f"Spectrum of {'M' if target == 'ratio' else 'log M'}, by spread of strengths"
    legend, axes = {"loc": "upper left"}, {**_DENSITY, "ylim": (5e-3, 40)}
    count = _draws(len(spectra["uniform"]))
    about = f"d = {setup.attributes}, mean s = 0.5, {count}"
    style: Look = {"legend": legend, "axes": axes, "parameters": about}
    return Lines(letter, title, rows, "eigenvalue", "density", looks, **style)


def _text_spectra(setup: Setup) -> list[Lines]:
    assert setup.text is not None
    values = positive(setup.text.ratio.eigenvalues)
    logs, dim = np.log10(values), nearest_rival(setup, values)[1]
    edges = np.linspace(logs.mean() - 4 * logs.std() - 0.1, logs.max() + 0.1, 60)
    scores = (edges - logs.mean()) / (logs.std() or 1)
    fit = np.exp(-(scores**2) / 2) / ((logs.std() or 1) * np.sqrt(2 * np.pi))
    rival = positive(rival_spectrum(setup, dim, "ratio"))
    names = f"log-normal (KS {lognormal_distance(values):.3f})", f"isotropic, {dim} dimensions"
    rows = [
        *_density("text", values, edges),
        *series(names[0], eigenvalue=10**edges, density=fit),
        *_density(names[1], rival * np.median(values) / np.median(rival), edges),
    ]
    looks = {
        "text": {**_STEPS, "color": COLORS[0], "linewidth": 1.6},
        names[0]: PREDICTED,
        names[1]: {**_STEPS, "color": COLORS[1]},
    }
    style: Look = {"axes": {**_DENSITY, "ylim": (5e-4, 80)}, "legend": {"loc": "upper left"}}
    about = f"The {len(values):,} positive eigenvalues of {setup.text.size:,}"
    title = "Spectrum of M in the text"
    density = Lines("e", title, rows, "eigenvalue", "density", looks, parameters=about, **style)
    return [density, _ranked(setup, positive(setup.text.pmi.eigenvalues))]


def _ranked(setup: Setup, values: Array) -> Lines:
    rival = rival_spectrum(setup, _RIVAL_DIM, "pmi")
    rival = rival * values[:_RIVAL_DIM].mean() / rival.mean()
    name = f"isotropic, {_RIVAL_DIM} dimensions"
    rows = [
        *series("text", rank=1 + np.arange(len(values)), eigenvalue=values),
        *series(name, rank=1 + np.arange(len(rival)), eigenvalue=rival),
    ]
    axes = {"yscale": "log", "ylim": (np.quantile(values, 0.1), 1.5 * values[0])}
    looks = {"text": {"color": COLORS[0]}, name: {"color": COLORS[1]}}
    title, about = "Spectrum of log(M + ε) in the text", f"ε = {setup.epsilon:g}"
    return Lines("f", title, rows, "rank", "eigenvalue", looks, axes=axes, parameters=about)


_BLOCK = 128
_MAX_SAMPLED = 512


def figure_8(setup: Setup) -> Plate:
    """Draw a corner of the PMI before and after thinning."""
    seed = setup.seeds("thinning", 1)[0]
    model = setup.model(UNIFORM, seed, more=THINNED_MORE)
    target, corner = model.target("pmi"), np.arange(_BLOCK)
    thinned = thin(target, KEPT, seed=seed)
    before = target.rows(corner)[:, corner]
    kept = np.array([word in thinned.vocabulary for word in model.vocabulary.words[:_BLOCK]])
    after = np.where(np.outer(kept, kept), before, np.nan)
    packed = thinned.rows(np.arange(min(_BLOCK, thinned.size)))[:, :_BLOCK]
    reach = float(np.abs(before).max())
    heat = partial(Heat, quantity="log M", reach=reach)
    whole, fewer = _of_models(model.attributes, UNIFORM, 1), f"Each kept with probability {KEPT}"
    panels = [
        heat("a", f"The first {_BLOCK} of {model.size:,} words", before, parameters=whole),
        heat("b", "What thinning leaves of them", after, parameters=fewer),
        heat("c", f"The first {_BLOCK} of the {thinned.size:,} kept", packed, parameters=fewer),
    ]
    caption = (
        f"With d = {model.attributes} and each word kept with probability {KEPT},"
        f" {1 - (thinned.size / model.size) ** 2:.1%} of the entries are gone."
    )
    key = f"White is where two words are independent, and grey is dropped. {_common(setup)}"
    return Plate("A thinned vocabulary", caption, panels, key=key)


def figure_9(setup: Setup) -> Plate:
    """Draw the top d eigenvalues of the PMI against the number of words kept."""
    model = setup.model(UNIFORM, setup.seeds("thinning", 1)[0], more=THINNED_MORE)
    d, gamma = model.attributes, -np.sort(-model.coefficients().gamma)
    sampled = np.geomspace(d + 4, min(_MAX_SAMPLED, model.size // 2), 9).round().astype(int)
    counts = np.array([*sampled, model.size])
    means = [_thinned_spectrum(setup, model, count) for count in sampled]
    values = np.array([*means, model.eigenvalues("pmi", top=d)])
    rows: list[Row] = []
    guides: list[Row] = []
    looks: dict[str, Look] = {}
    for k, color in enumerate(shades(d)[::-1]):
        name, guide, predicted = f"eigenvalue {k + 1}", f"prediction {k + 1}", counts * gamma[k]
        rows += series(name, words=counts, eigenvalue=values[:, k], ratio=values[:, k] / predicted)
        guides += series(guide, words=counts, eigenvalue=predicted)
        label = "measured" if k == 0 else None
        looks[name] = {"color": color, "linestyle": "-", "marker": ".", "lw": 1, "label": label}
        looks[guide] = {"color": color, "linestyle": ":", "lw": 0.7, "label": label and "m·γ"}
    axes = {"xlabel": "words kept, m", "yscale": "log", "ylim": (d * gamma[-1] / 10, None)}
    title = f"The top {d} eigenvalues of log M"
    about = f"d = {d}, {_spread(UNIFORM)}, {_draws(len(setup.seeds('words', 20)))} of the words"
    rank: Look = {"x": "words", "y": "eigenvalue", "looks": looks}
    whole = Lines("a", title, rows + guides, axes=axes, parameters=about, **rank)
    fine = np.geomspace(counts[0], counts[-1]).round().astype(int)
    low, high = np.transpose([marchenko_pastur(d, count) for count in fine])
    rows += series("Marchenko–Pastur edges", words=fine, ratio=high)
    rows += series("lower edge", words=fine, ratio=low)
    looks |= {"Marchenko–Pastur edges": PREDICTED, "lower edge": {**PREDICTED, "label": None}}
    axes = {"xlabel": "words kept, m", "ylabel": "eigenvalue / (m·γ)", "ylim": (0, 2.2)}
    rescaled = replace(whole, letter="b", title="Rescaled", rows=rows, y="ratio", axes=axes)
    caption = "The eigenvalues stay in proportion to the number of words m, until m nears d."
    key = (
        "Each colour is one eigenvalue of one model, the largest darkest; γ = artanh s. The edges"
        f" are (1 ± √(d/m))². The last point is the whole vocabulary. {_common(setup)}"
    )
    return Plate("The spectrum with fewer words", caption, [whole, rescaled], key=key)


def _thinned_spectrum(setup: Setup, model: AttributeModel, count: int) -> Array:
    def one(seed: int) -> Array:
        return decompose(random_words(model, count, seed), model.attributes).eigenvalues

    mean: Array = np.mean(thread_map(one, setup.seeds("words", 20)), axis=0)
    return mean


_SIZES = {-2: ":", 0: "-", 2: (0, (4, 1.5))}
"""The dashes of each number of attributes in Figure 10, by its distance from the usual one."""
_DOTS: Look = {"marker": "o", "linestyle": ""}
_PAPERS_SCALE = r"K / ($2^{d/2}/\sigma$)"


def figure_10(setup: Setup) -> Plate:
    """Draw the noisy PMI's spectrum, where its analogies fail, and how far its modes turn."""
    caption = (
        "At the paper's strength, the breakdowns coincide on its scale 2^(d/2)/σ (c). At other"
        " strengths they do not (e), and our limit, which knows the strength, places them all (f)."
        " The lower row is not in the paper."
    )
    key = (
        f"{RULE} Colour is the noise σ, as in a. Dotted, solid and dashed lines in b and c are"
        f" d = {', '.join(str(setup.attributes + more) for more in _SIZES)}. Panel c starts at"
        f" K = d, and its upright lines are at 0.6 and 5/3. {_common(setup)}"
    )
    panels = [_noisy_spectrum(setup), *_collapses(setup), _angles(setup), *_limits(setup)]
    return Plate("Noise", caption, panels, key=key)


def _mean_spectrum(setup: Setup, scale: float, more: int) -> Array:
    curves = noisy_curves(setup, NARROW, scale, more=more)
    mean: Array = np.mean([curve.eigenvalues for curve in curves], axis=0)
    return mean


def _noise_colors(setup: Setup) -> dict[float, Look]:
    scales = sorted(set(setup.noise))
    colors = zip(scales, shades(len(scales)), strict=True)
    return {scale: {"color": color} for scale, color in colors}


def _noisy_spectrum(setup: Setup) -> Lines:
    model = AttributeModel([0.5] * setup.attributes)
    rows: list[Row] = []
    looks = {"without noise, 2ᵈγ": PREDICTED}
    for scale, look in _noise_colors(setup).items():
        values, name = _mean_spectrum(setup, scale, 0)[: model.size // 2 - 4], f"σ = {scale:g}"
        edge = forecast_noise(model, scale).edge
        rows += series(name, rank=1 + np.arange(len(values)), eigenvalue=values, edge=edge)
        looks[name] = {**look, "marker": ".", "linewidth": 0.6}
    exact = model.eigenvalues("pmi", top=model.attributes)
    rows += series("without noise, 2ᵈγ", rank=1 + np.arange(len(exact)), eigenvalue=exact)
    title, axes = "Spectrum of the noisy log M", {"yscale": "log"}
    about = _of_models(model.attributes, NARROW, _runs(setup))
    return Lines("a", title, rows, "rank", "eigenvalue", looks, axes=axes, parameters=about)


def _collapses(setup: Setup) -> list[Lines]:
    floors: list[Row] = []
    scores: list[Row] = []
    looks: dict[str, Look] = {"semicircle law": {**PREDICTED, "linewidth": 1.3}}
    for more, dashes in _SIZES.items():
        model = AttributeModel([0.5] * (setup.attributes + more))
        for scale, look in _noise_colors(setup).items():
            name, forecast = f"d = {model.attributes}, σ = {scale:g}", forecast_noise(model, scale)
            floor = _mean_spectrum(setup, scale, more)[model.attributes : -1] / forecast.edge
            floors += series(name, share=(0.5 + np.arange(len(floor))) / len(floor), scaled=floor)
            rows = _summary(noisy_curves(setup, NARROW, scale, more=more), name)
            rows = [row for row in rows if row["dim"] >= model.attributes]
            scores += [{**row, "scaled": row["dim"] / forecast.breakdown} for row in rows]
            label = f"d = {model.attributes}" if scale == max(setup.noise) else None
            looks[name] = {**look, "linestyle": dashes, "linewidth": 1.2, "label": label}
    x = np.linspace(1, -1, 101)
    above = (np.arccos(x) - x * np.sqrt(1 - x**2)) / np.pi
    floors += series("semicircle law", share=above, scaled=x)
    axes = {"xscale": "linear", "xlabel": "share of the noise's eigenvalues that are larger"}
    axes["ylabel"] = r"eigenvalue / ($2\sigma\,2^{d/2}$)"
    about = f"{_spread(NARROW)}, {_draws(_runs(setup))} ({_runs(setup, 2)} at the largest d)"
    title = "The noise floor, rescaled"
    spectra = Lines("b", title, floors, "share", "scaled", axes=axes, looks=looks, parameters=about)
    return [
        spectra,
        replace(
            spectra,
            letter="c",
            title="Accuracy, rescaled",
            rows=scores,
            x="scaled",
            y="accuracy",
            marks=[0.6, 5 / 3],
            axes={"xlabel": _PAPERS_SCALE, "xlim": (0.07, 8)},
        ),
    ]


def _runs(setup: Setup, more: int = 0) -> int:
    return len(noisy_curves(setup, NARROW, setup.noise[0], more=more))


def _angles(setup: Setup) -> Lines:
    model, scales = graded_model(setup.attributes), np.geomspace(0.01, 10, 10).tolist()
    forecasts = [forecast_noise(model, scale) for scale in scales]
    rows = [
        *series("Davis–Kahan bound", noise=scales, angle=[f.angle_bound for f in forecasts]),
        *series("first order", noise=scales, angle=[f.angle for f in forecasts]),
        *series("measured", noise=scales, angle=[noise_angle(setup, scale) for scale in scales]),
    ]
    looks: dict[str, Look] = {
        "Davis–Kahan bound": {"color": COLORS[1]},
        "first order": PREDICTED,
        "measured": {"color": COLORS[0], **_DOTS},
    }
    axes = {"yscale": "log", "xlabel": "noise σ", "ylabel": r"$\|\sin\Theta\|_F$"}
    title, count = (
        "How far the attribute subspace turns",
        _draws(len(setup.seeds("angles", 5))),
    )
    about = f"d = {model.attributes}, s evenly from 0.3 to 0.7, {count}"
    return Lines("d", title, rows, "noise", "angle", looks, axes=axes, parameters=about)


def _limits(setup: Setup) -> list[Lines]:
    """Draw the K at which accuracy halves: against the strength, and against both predictions."""
    d, cases = setup.attributes, [case for case in breakdowns(setup) if not case.more]
    if not cases:
        return []
    fine, rows = np.linspace(0.05, 0.95, 46), []
    looks: dict[str, Look] = {}
    for scale, look in _noise_colors(setup).items():
        name, guide = f"σ = {scale:g}", f"our limit, σ = {scale:g}"
        forecasts = [forecast_noise(AttributeModel([strength] * d), scale) for strength in fine]
        for strength, forecast in zip(fine, forecasts, strict=True):
            if np.isfinite(forecast.limit):
                rows += series(guide, strength=strength, scaled=forecast.limit / forecast.breakdown)
        for case in (case for case in cases if case.scale == scale):
            scaled = case.found / case.forecast.breakdown
            rows += series(name, strength=case.strength, scaled=scaled, found=case.found)
        named = scale == cases[-1].scale
        looks[name] = {**look, **_DOTS, "label": "measured" if named else None}
        looks[guide] = {**look, "linestyle": "-", "lw": 1, "label": "our limit" if named else None}
    rows += series("the paper's", strength=[0, 1], scaled=1)
    looks["the paper's"] = PREDICTED
    axes = {"xscale": "linear", "xlabel": "strength s", "ylabel": _PAPERS_SCALE, "ylim": (0, 3.2)}
    title, about = "Where accuracy falls through ½", f"d = {d}, all attributes of one strength"
    by_strength = Lines("e", title, rows, "strength", "scaled", looks, axes=axes, parameters=about)

    found = [case.found for case in cases]
    rows = [
        *series("our limit", dim=[case.forecast.limit for case in cases], found=found),
        *series("the paper's", dim=[case.forecast.breakdown for case in cases], found=found),
        *series("equal", dim=[d, 2**d / 2], found=[d, 2**d / 2]),
    ]
    looks = {
        "our limit": {"color": COLORS[0], **_DOTS},
        "the paper's": {"color": COLORS[1], "marker": "x", "linestyle": ""},
        "equal": PREDICTED,
    }
    axes = {"yscale": "log", "xlabel": "predicted K", "ylabel": "measured K"}
    title, about = "Both predictions", "The points of e"
    both = Lines("f", title, rows, "dim", "found", looks, axes=axes, parameters=about)
    return [by_strength, both]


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
        f" ε = {setup.epsilon:g}. {_common(setup)}"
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
    key = f"{RULE} The upright dotted line is K = d. {_common(setup)}"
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
    excluded = _summary(clean_curves(setup, NARROW, "ratio", protocol="excluded"), excluding)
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
        f" of a − b − c + d over that of b − a. ε = {setup.epsilon:g}. {_common(setup)}"
    )
    return Plate("The bands of M", caption, [accuracy, residual], key=key)


def figure_7(setup: Setup) -> Plate:
    """Draw accuracy for four numbers of attributes."""

    def panel(letter: str, name: str) -> Lines:
        rows: list[Row] = []
        for more in range(-3, 1):
            curves = clean_curves(setup, UNIFORM, name, more=more)
            rows += _summary(curves, f"d = {setup.attributes + more}")
        about = f"{_spread(UNIFORM)}, {_draws(len(curves))}"
        return Lines(letter, TARGET_NAMES[name], rows, looks=_ordered(rows), parameters=about)

    caption = "The logarithm is exact from K = d, whatever the strengths."
    panels = [panel("a", "ratio"), panel("b", "pmi")]
    return Plate("The number of attributes", caption, panels, key=f"{RULE} {_common(setup)}")


def _ordered(rows: Sequence[Row]) -> dict[str, Look]:
    names = list(dict.fromkeys(row["series"] for row in rows))
    colors = zip(names, shades(len(names)), strict=True)
    return {name: {"color": color, "linestyle": "-"} for name, color in colors}


def _by_target(setup: Setup, letter: str, spread: float | None, names: Iterable[str]) -> Lines:
    d, rows = setup.attributes, []
    for name in names:
        curves = clean_curves(setup, spread, name)
        rows += _summary(curves, TARGET_NAMES[name])
    about = _of_models(d, spread, len(curves))
    return Lines(letter, "Model, by target", rows, looks=TARGET_LOOKS, marks=[d], parameters=about)


def _by_attribute(setup: Setup) -> Lines:
    curve = clean_curves(setup, UNIFORM, "ratio")[0]
    drawn = setup.model(UNIFORM, setup.seeds("strengths", 1)[0]).strengths
    rows: list[Row] = []
    for k in np.argsort(drawn):
        name = f"s{'₁₂₃₄₅₆₇₈₉'[k]} = {drawn[k]:.2f}"
        rows += series(name, dim=curve.dims, accuracy=curve.by_attribute[k])
    title, about = "Model, M, by attribute", _of_models(setup.attributes, UNIFORM, 1)
    legend = {**_UPPER_LEFT, "fontsize": 7}
    return Lines("c", title, rows, looks=_ordered(rows), legend=legend, parameters=about)


def _by_noise(setup: Setup) -> Lines:
    d, rows = setup.attributes, []
    for scale in sorted({SLIGHT_NOISE, *setup.noise}):
        curves = noisy_curves(setup, UNIFORM, scale)
        rows += _summary(curves, f"σ = {scale:g}")
    style: Look = {"looks": _ordered(rows), "marks": [d], "legend": _UPPER_LEFT}
    about = _of_models(d, UNIFORM, len(curves))
    return Lines("e", "Model, log M with noise", rows, parameters=about, **style)


def _thinned(setup: Setup) -> Lines:
    d, rows, looks = setup.attributes + THINNED_MORE, [], dict(TARGET_LOOKS)
    for target in ("ratio", "pmi"):
        name, curves = TARGET_NAMES[target], thinned_curves(setup, target)
        excluding, asked = f"{name}, excluding", sum(curve.questions for curve in curves["paper"])
        rows += _summary(curves["paper"], name, questions=asked)
        rows += _summary(curves["excluded"], excluding, questions=asked)
        looks[excluding] = {**looks[name], **DASHED, "linewidth": 1}
    if dims := sorted({row["dim"] for row in rows if row["dim"] >= d}):
        rows += series("predicted", dim=dims, accuracy=thinned_forecast(setup, np.array(dims)))
    looks["predicted"] = {"color": INK, "linestyle": "-", "linewidth": 0.7}
    style: Look = {"looks": looks, "band": True, "marks": [d]}
    legend = {"loc": "lower right", "ncols": 3, "fontsize": 6.5, "columnspacing": 0.8}
    title = f"Model, {KEPT:.0%} of the words"
    about = f"σ = {SLIGHT_NOISE:g}, {_of_models(d, UNIFORM, len(curves['paper']))}"
    return Lines("f", title, rows, legend=legend, parameters=about, **style)


def _model_removal(setup: Setup) -> Lines:
    d, rows = setup.attributes, []
    looks: dict[str, Look] = {}
    for which, color in (("strongest", COLORS[0]), ("weakest", COLORS[1])):
        curves, own = removal_curves(setup, which), f"{which}, its own analogies"
        rows += _summary(curves, which) + _summary(curves, own, lambda curve: curve.by_attribute[0])
        looks[which] = {"color": color}
        looks[own] = {"color": color, "label": "its own analogies", **DASHED}
    style: Look = {"looks": looks, "marks": [d], "legend": {**_UPPER_LEFT, "fontsize": 6.5}}
    about = _of_models(d, UNIFORM, len(curves))
    return Lines("c", "Model, one attribute's pairs zeroed", rows, parameters=about, **style)


_FAMILY_LEGEND = {"fontsize": 5.5, "ncols": 2, "loc": "upper left", "columnspacing": 0.8}
_WHOLE = "mean, every family removed"


def _families(letter: str, text: RealText, target: str) -> Lines:
    """Draw each family's accuracy from M (`ratio`) or log(M + ε) (`pmi`)."""
    title, solved = ("Text, M", text.ratio) if target == "ratio" else ("Text, log(M + ε)", text.pmi)
    names = [family.name for family in text.families]
    rows = [row for k, name in enumerate(names) for row in _rows(name, text, solved.scores, k)]
    looks = {name: {"linewidth": 1.1} for name in names}
    return Lines(letter, title, rows, looks=looks, legend=_FAMILY_LEGEND, parameters=_of_text(text))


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


FIGURES: dict[str, Callable[[Setup], Plate]] = {
    "figure-1": figure_1,
    "figure-2": figure_2,
    "figure-3": figure_3,
    "figure-4": figure_4,
    "figure-5": figure_5,
    "table-1": table_1,
    "figure-6": figure_6,
    "figure-7": figure_7,
    "figure-8": figure_8,
    "figure-9": figure_9,
    "figure-10": figure_10,
}

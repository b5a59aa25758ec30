"""Figures 1 and 8 to 10: the matrix and its spectrum, whole, with fewer words, and with noise."""

from dataclasses import replace
from functools import partial

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.solvers.decompose import decompose
from eigenlex.model.target import dense_core
from eigenlex.paper.experiments import (
    KEPT,
    THINNED_MORE,
    breakdowns,
    graded_model,
    lognormal_distance,
    model_spectra,
    nearest_rival,
    noise_angle,
    noisy_curves,
    positive,
    random_words,
    rival_spectrum,
    summary,
)
from eigenlex.paper.figures.panels import (
    PREDICTED,
    RULE,
    Heat,
    Lines,
    Look,
    Panel,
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
from eigenlex.paper.perturb import thin
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.predictions import forecast_noise, marchenko_pastur
from eigenlex.report.style import COLORS, Row
from eigenlex.runtime.threads import thread_map

_SPREADS = {"sd 0.001": NARROW, "sd 0.02": 0.02, "sd 0.1": 0.1, "uniform": UNIFORM}
_RIVAL_DIM = 100
_DENSITY = {"xlabel": "eigenvalue", "ylabel": "density per decade", "yscale": "log"}
_STEPS = {"drawstyle": "steps-mid", "linewidth": 1.1}


def figure_1(setup: Setup) -> Plate:
    """Draw blocks of M, and the densities of its eigenvalues and of the PMI's."""
    model = setup.model(NARROW, setup.seeds("strengths", 1)[0])
    matrix, about = dense_core(model.target("ratio")), of_models(model.attributes, NARROW, 1)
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
    key = f"M is white where two words are independent. {common(setup)}"
    if setup.text is None:
        return Plate(title, caption, panels, "1a, and the text in 1c", key=key)
    words, block = setup.text.block()
    real = Heat("a", "M of the text", block, "M", 30, words, parameters=of_text(setup.text))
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
    count = draws(len(spectra["uniform"]))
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
    whole, fewer = of_models(model.attributes, UNIFORM, 1), f"Each kept with probability {KEPT}"
    panels = [
        heat("a", f"The first {_BLOCK} of {model.size:,} words", before, parameters=whole),
        heat("b", "What thinning leaves of them", after, parameters=fewer),
        heat("c", f"The first {_BLOCK} of the {thinned.size:,} kept", packed, parameters=fewer),
    ]
    caption = (
        f"With d = {model.attributes} and each word kept with probability {KEPT},"
        f" {1 - (thinned.size / model.size) ** 2:.1%} of the entries are gone."
    )
    key = f"White is where two words are independent, and grey is dropped. {common(setup)}"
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
    about = f"d = {d}, {strengths(UNIFORM)}, {draws(len(setup.seeds('words', 20)))} of the words"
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
        f" are (1 ± √(d/m))². The last point is the whole vocabulary. {common(setup)}"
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
        f" K = d, and its upright lines are at 0.6 and 5/3. {common(setup)}"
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
    about = of_models(model.attributes, NARROW, _draws(setup))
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
            rows = summary(noisy_curves(setup, NARROW, scale, more=more), name)
            rows = [row for row in rows if row["dim"] >= model.attributes]
            scores += [{**row, "scaled": row["dim"] / forecast.breakdown} for row in rows]
            label = f"d = {model.attributes}" if scale == max(setup.noise) else None
            looks[name] = {**look, "linestyle": dashes, "linewidth": 1.2, "label": label}
    x = np.linspace(1, -1, 101)
    above = (np.arccos(x) - x * np.sqrt(1 - x**2)) / np.pi
    floors += series("semicircle law", share=above, scaled=x)
    axes = {"xscale": "linear", "xlabel": "share of the noise's eigenvalues that are larger"}
    axes["ylabel"] = r"eigenvalue / ($2\sigma\,2^{d/2}$)"
    about = f"{strengths(NARROW)}, {draws(_draws(setup))} ({_draws(setup, 2)} at the largest d)"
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


def _draws(setup: Setup, more: int = 0) -> int:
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
    title, count = "How far the attribute subspace turns", draws(len(setup.seeds("angles", 5)))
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

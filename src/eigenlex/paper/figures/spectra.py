"""Figure 1: the matrix and its spectrum, in text and in the model."""

import numpy as np

from eigenlex.arrays import Array
from eigenlex.model.target import dense_core
from eigenlex.paper.experiments.setup import NARROW, UNIFORM, Setup
from eigenlex.paper.experiments.shapes import (
    lognormal_distance,
    model_spectra,
    nearest_rival,
    positive,
    rival_spectrum,
)
from eigenlex.paper.figures.panels import (
    PREDICTED,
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
)
from eigenlex.report.style import COLORS, Row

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

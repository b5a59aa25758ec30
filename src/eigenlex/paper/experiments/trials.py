"""A model's target through the solver and the scorer, at many dimensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.solvers.decompose import decompose
from eigenlex.engine.targets import standard
from eigenlex.model.spectrum import Spectrum
from eigenlex.model.target import Target
from eigenlex.paper.experiments.curves import credits_by_dim
from eigenlex.paper.experiments.setup import Setup, shared
from eigenlex.paper.theory.grid import GridModel
from eigenlex.paper.theory.score_model import pose_model, residuals, unspanned
from eigenlex.report.style import Row
from eigenlex.runtime.threads import thread_map

TARGET_NAMES = {"ratio": "M", "pmi": "log M", "shifted": "log(M + ε)", "mstar": "M*"}


@dataclass(frozen=True, eq=False)
class Curve:
    """One target's spectrum, and its scores at each of `dims`; see `ModelScore`.

    Row k of `by_attribute` is the accuracy on the questions that change attribute k.
    """

    eigenvalues: Array
    dims: Array
    questions: int
    accuracy: Array
    by_attribute: Array
    residual: Array
    unspanned: Array

    def at(self, dim: int) -> int:
        """Return the place of a dimension in `dims`."""
        return list(self.dims).index(dim)


def band_ends(attributes: int) -> Array:
    """Return the dimensions at which each band of M is complete: 1, d + 1, and so on."""
    return np.cumsum([comb(attributes, k) for k in range(attributes + 1)])


def dim_grid(attributes: int, most: int | None = None) -> Array:
    """Return every small dimension, larger ones in steps of a tenth or so, and the bands' ends."""
    most = min(most or 2**attributes, 2**attributes)
    ends = band_ends(attributes)
    spread = np.geomspace(1, most, 50).round().astype(int)
    dims = np.unique(np.concatenate([np.arange(attributes + 5), spread, ends, ends - 1]))
    inside: Array = dims[(dims > 0) & (dims <= most)]
    return inside


def trace(model: GridModel, target: Target, dims: Array, protocol: str = "paper") -> Curve:
    """Solve a target once, and score its embedding at each dimension."""
    return trace_spectrum(model, decompose(target, target.size), dims, protocol)


def trace_spectrum(model: GridModel, spectrum: Spectrum, dims: Array, protocol: str) -> Curve:
    """Score the embedding of a full spectrum at each dimension."""
    target = spectrum.target
    vectors = spectrum.embedding(min(int(dims[-1]), target.size)).vectors
    posed, changed = pose_model(model, target.vocabulary)
    places = np.minimum(dims, vectors.shape[1]) - 1
    earned = credits_by_dim(vectors, posed, dims, protocol)
    using = (changed[:, :, None] == np.arange(model.attributes)).any(axis=1)
    return Curve(
        spectrum.eigenvalues,
        dims,
        len(changed),
        earned.sum(axis=1) / max(len(changed), 1),
        (earned @ using / np.maximum(using.sum(axis=0), 1)).T,
        residuals(vectors, posed)[places],
        unspanned(vectors, model.values_of(target.vocabulary))[places],
    )


def model_target(model: GridModel, name: str, epsilon: float) -> Target:
    """Return one of `TARGET_NAMES`: exactly, or else from the expected counts."""
    if name in ("ratio", "pmi"):
        return model.target(name)
    counts = model.counts()
    return standard.mstar(counts) if name == "mstar" else standard.pmi(counts, epsilon=epsilon)


@shared
def clean_curves(
    setup: Setup, spread: float | None, name: str, *, more: int = 0, protocol: str = "paper"
) -> list[Curve]:
    """Trace one unperturbed target of 50 random models, the same models for every target."""

    def one(seed: int) -> Curve:
        model = setup.model(spread, seed, more=more)
        target = model_target(model, name, setup.epsilon)
        return trace(model, target, dim_grid(model.attributes), protocol)

    return thread_map(one, setup.seeds("strengths", 50))


def summary(
    curves: Sequence[Curve],
    series: str,
    pick: Callable[[Curve], Array] = lambda curve: curve.accuracy,
    **constants: float,
) -> list[Row]:
    """Return a row for each dimension: the means over the draws, and the accuracy's spread."""
    if not curves:
        return []
    accuracy = np.array([pick(curve) for curve in curves])
    columns = {
        "dim": curves[0].dims,
        "accuracy": accuracy.mean(axis=0),
        "sd": accuracy.std(axis=0),
        "residual": np.mean([curve.residual for curve in curves], axis=0),
        "unspanned": np.mean([curve.unspanned for curve in curves], axis=0),
    }
    return [
        {"series": series, **dict(zip(columns, cells, strict=True)), **constants}
        for cells in zip(*columns.values(), strict=True)
    ]


def mean_accuracy(curves: Sequence[Curve]) -> Array:
    """Return the mean over the draws at each dimension."""
    mean: Array = np.mean([curve.accuracy for curve in curves], axis=0)
    return mean


def mean_at(curves: Sequence[Curve], dim: int, score: str = "accuracy") -> float:
    """Return the mean of a score over the draws, at one dimension."""
    return float(np.mean([getattr(curve, score)[curve.at(dim)] for curve in curves]))


def halfway(curves: Sequence[Curve]) -> float:
    """Return the dimension at which the mean accuracy falls through ½ after its peak.

    It is 0 if the accuracy never reaches ½, and inf if it stays there.
    """
    dims, accuracy = curves[0].dims, mean_accuracy(curves)
    if accuracy.max() < 0.5:
        return 0.0
    below = np.flatnonzero((accuracy < 0.5) & (np.arange(len(dims)) > accuracy.argmax()))
    if not len(below):
        return np.inf
    step = [below[0], below[0] - 1]
    return float(np.interp(0.5, accuracy[step], dims[step]))

"""Do analogies stay exact with hierarchies, several senses, or continuous attributes?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlex.analysis.scoring.analogies import score_analogies
from eigenlex.arrays import Array
from eigenlex.engine import stages
from eigenlex.engine.solvers.decompose import decompose
from eigenlex.engine.targets.standard import pmi
from eigenlex.model.target import Target, dense_core
from eigenlex.paper.experiments import rank
from eigenlex.paper.harness import PRESET, Answer, Finding, Setup
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.joint import (
    JointModel,
    continuous_model,
    polysemous_model,
    random_hierarchy_model,
    tree_model,
)
from eigenlex.report.style import COLORS, FAINT, Figure, Row, new_figure

STRENGTHS = (0.7, 0.64, 0.58, 0.52, 0.46, 0.4, 0.34)
PAIRS = 2_000_000
DIMS = (*range(1, 13), 14, 16, 20, 24, 32, 48, 64, 96, 128)
_CONTROL = "Flat attributes"


@dataclass(frozen=True, eq=False)
class _Result:
    """One model's eigenvalues, falling, with a row for each family and one for each dimension."""

    name: str
    eigenvalues: Array
    families: list[Row]
    curves: list[Row]


def study(setup: Setup) -> Answer:
    """Measure each model's PMI and analogies, beside flat binary attributes."""
    results = [_measure(name, model, setup.seed) for name, model in _models(setup.seed)]
    control, *richer = results
    spectra = [
        {"model": result.name, "index": k, "eigenvalue": value}
        for result in results
        for k, value in enumerate(result.eigenvalues.tolist(), 1)
    ]
    return Answer(
        "Do analogies stay exact with hierarchies, several senses, or continuous attributes?",
        "For each model, the exact PMI gives its rank and each family's departure: the size of"
        " a - b - c + d in the PMI's rows, over that of b - a. A departure of 0 makes the analogy"
        " a parallelogram in every dimension. Accuracy is by the paper's rule, at the best"
        f" dimension; it is measured again on text of {PAIRS:,} sampled pairs.",
        [_finding(result, control) for result in richer],
        {
            "families": [row for result in results for row in result.families],
            "accuracy": [row for result in results for row in result.curves],
            "spectra": spectra,
        },
        {"spectra": _spectra_figure(richer, control), "accuracy": _accuracy_figure(results)},
    )


def departure(matrix: Array, questions: Array) -> float | None:
    """Return the size of a - b - c + d over that of b - a; None if a and b have the same row."""
    a, b, c, d = matrix[questions.T]
    side = np.linalg.norm(b - a)
    return float(np.linalg.norm(a - b - c + d) / side) if side > 1e-9 else None


def _models(seed: int) -> Iterator[tuple[str, JointModel]]:
    binary = AttributeModel(STRENGTHS[:3])
    yield _CONTROL, tree_model(STRENGTHS, sharing=1)
    yield "Tree", tree_model(STRENGTHS)
    yield "Tree, half shared", tree_model(STRENGTHS, sharing=0.5)
    yield "Random hierarchy", random_hierarchy_model(16, 8, 4, seed=seed)
    yield "Polysemy", polysemous_model(AttributeModel(STRENGTHS), 0.25, seed=seed)
    yield "Months", continuous_model(12, width=3).beside(binary)
    yield "Years", continuous_model(16, width=6, periodic=False).beside(binary)


def _measure(name: str, model: JointModel, seed: int) -> _Result:
    matrix = dense_core(model.target())
    eigenvalues = np.linalg.eigvalsh(matrix)[::-1]
    sampled = pmi(stages.count(model.sample(PAIRS, seed=seed), preset=PRESET))
    (dims, exact), (_, noisy) = (_accuracies(t, model) for t in (model.target(), sampled))
    families: list[Row] = []
    curves: list[Row] = []
    for k, (family, questions) in enumerate(model.questions.items()):
        about = {"model": name, "family": family}
        curves += [{**about, "dim": d, "accuracy": a} for d, a in zip(dims, exact[k], strict=True)]
        families.append(
            about
            | {"words": len(matrix), "rank": rank(eigenvalues)}
            | {"departure": departure(matrix, questions), "accuracy": float(exact[k].max())}
            | {"best_dim": dims[exact[k].argmax()], "sampled_accuracy": float(noisy[k].max())}
        )
    return _Result(name, eigenvalues, families, curves)


def _accuracies(target: Target, model: JointModel) -> tuple[list[int], Array]:
    """Return some dimensions, and the accuracy by family and dimension."""
    dims, analogies = [dim for dim in DIMS if dim <= target.size], model.analogies()
    vectors = decompose(target, dims[-1]).embedding()
    scores = [score_analogies(vectors.truncate(dim), analogies, rule="paper") for dim in dims]
    return dims, np.array([[f.accuracy or 0.0 for f in score.families] for score in scores]).T


def _finding(result: _Result, control: _Result) -> Finding:
    values = {"rank": result.families[0]["rank"]}
    for row in result.families:
        keys = ("departure", "accuracy", "sampled_accuracy")
        values |= {f"{row['family']}_{key}": row[key] for key in keys}
    return Finding(result.name, _sentence(result), f"{_CONTROL}: {_sentence(control)}", values)


def _sentence(result: _Result) -> str:
    parts = [f"The PMI of {len(result.eigenvalues)} words has rank {rank(result.eigenvalues)}."]
    for row in result.families:
        gap = row["departure"]
        shape = "has no offset at all" if gap is None else f"departs by {gap:.2f}"
        parts.append(
            f"`{row['family']}` {shape}, and scores {row['accuracy']:.0%}"
            f" ({row['sampled_accuracy']:.0%} on sampled text)."
        )
    return " ".join(parts)


def _spectra_figure(results: Sequence[_Result], control: _Result) -> Figure:
    figure, panels = new_figure(2, 3, panel=(2.7, 2.1))
    for axes, result in zip(panels, results, strict=True):
        for shown, color in ((control, FAINT), (result, COLORS[0])):
            values = shown.eigenvalues[np.argsort(-np.abs(shown.eigenvalues))]
            values = values[: rank(values)]
            for sign, marker in ((1, "o"), (-1, "x")):
                places = np.flatnonzero(sign * values > 0)
                axes.plot(places + 1, sign * values[places], marker, color=color, markersize=3)
        axes.set(title=f"{result.name}: rank {rank(result.eigenvalues)}", xscale="log")
        axes.set(yscale="log", xlim=(0.8, 150))
    figure.supxlabel("place in the spectrum (grey: flat attributes; crosses: negative)", size=9.5)
    figure.supylabel("size of the PMI's eigenvalue", size=9.5)
    return figure


def _accuracy_figure(results: Sequence[_Result]) -> Figure:
    figure, panels = new_figure(2, 3, panel=(2.7, 2.1))
    for axes, result in zip(panels, results[1:], strict=True):
        axes.plot(*_curve(results[0].curves), "--", color=FAINT)
        for family in (row["family"] for row in result.families):
            axes.plot(*_curve([r for r in result.curves if r["family"] == family]), label=family)
        axes.set(title=result.name, xscale="log", ylim=(-3, 103))
        axes.legend()
    figure.supxlabel("dimension (dashed: flat attributes)", size=9.5)
    figure.supylabel("accuracy by the paper's rule (%)", size=9.5)
    return figure


def _curve(rows: Sequence[Row]) -> tuple[list[int], list[float]]:
    return [row["dim"] for row in rows], [100 * row["accuracy"] for row in rows]

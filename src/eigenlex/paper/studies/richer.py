"""Do analogies stay exact with hierarchies, several senses, or continuous attributes?

For each model, the exact PMI gives its rank and each family's departure: the size of a - b - c + d
in the PMI's rows, over that of b - a. A departure of 0 makes the analogy a parallelogram in every
dimension. Accuracy is by the paper's rule, at the best dimension; it is measured again on text of
{PAIRS:,} sampled pairs.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from eigenlex.analysis.scoring.analogies import score_analogies
from eigenlex.arrays import Array
from eigenlex.engine import stages
from eigenlex.engine.solvers import decompose
from eigenlex.engine.targets.standard import pmi
from eigenlex.model.target import Target, dense_core
from eigenlex.paper.experiments import rank
from eigenlex.paper.harness import PRESET, Finding, Setup, Study, columns
from eigenlex.paper.theory import joint
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.report.panels import Lines, Plate
from eigenlex.report.style import BLUE, DASHED, DOTS, GREY, UNNAMED, Row

STRENGTHS = (0.7, 0.64, 0.58, 0.52, 0.46, 0.4, 0.34)
PAIRS = 2_000_000
DIMS = (*range(1, 13), 14, 16, 20, 24, 32, 48, 64, 96, 128)
_CONTROL = "Flat attributes"


def study(setup: Setup) -> Study:
    """Measure each model's PMI and analogies, beside flat binary attributes."""
    tables: dict[str, list[Row]] = {"families": [], "accuracy": [], "spectra": []}
    binary = AttributeModel(STRENGTHS[:3])
    models = {
        _CONTROL: joint.tree_model(STRENGTHS, sharing=1),
        "Tree": joint.tree_model(STRENGTHS),
        "Tree, half shared": joint.tree_model(STRENGTHS, sharing=0.5),
        "Random hierarchy": joint.random_hierarchy_model(16, 8, 4, seed=setup.seed),
        "Polysemy": joint.polysemous_model(AttributeModel(STRENGTHS), 0.25, seed=setup.seed),
        "Months": joint.continuous_model(12, width=3).beside(binary),
        "Years": joint.continuous_model(16, width=6, periodic=False).beside(binary),
    }
    for name, model in models.items():
        for table, row in _measure(model, setup.seed):
            tables[table].append({"model": name, **row})
    richer, families = list(models)[1:], tables["families"]
    by_model = {name: [row for row in families if row["model"] == name] for name in models}
    keys = ("departure", "accuracy", "sampled_accuracy")
    for name in richer:
        own, control = by_model[name], f"{_CONTROL}: {_sentence(by_model[_CONTROL])}"
        values = {"rank": own[0]["rank"]} | {f"{r['family']}_{k}": r[k] for r in own for k in keys}
        yield Finding(name, _sentence(own), control, values)
    yield from tables.items()
    spectra = [_spectrum(name, tables["spectra"]) for name in richer]
    curves = [_curves(name, tables["accuracy"]) for name in richer]
    yield "spectra", Plate(spectra, "Grey is for flat attributes, and crosses are negative.")
    yield "accuracy", Plate(curves, "By the paper's rule. Grey dashes are for flat attributes.")


def departure(matrix: Array, questions: Array) -> float | None:
    """Return the size of a - b - c + d over that of b - a; None if a and b have the same row."""
    a, b, c, d = matrix[questions.T]
    side = np.linalg.norm(b - a)
    return float(np.linalg.norm(a - b - c + d) / side) if side > 1e-9 else None


def _measure(model: joint.JointModel, seed: int) -> Iterator[tuple[str, Row]]:
    """Yield rows, each with the name of its table."""
    matrix = dense_core(model.target())
    eigenvalues = np.linalg.eigvalsh(matrix)[::-1]
    for index, value in enumerate(eigenvalues.tolist(), 1):
        yield "spectra", {"index": index, "eigenvalue": value}
    sampled = pmi(stages.count(model.sample(PAIRS, seed=seed), preset=PRESET))
    (dims, exact), (_, noisy) = (_accuracies(t, model) for t in (model.target(), sampled))
    for k, (family, questions) in enumerate(model.questions.items()):
        for dim, accuracy in zip(dims, exact[k], strict=True):
            yield "accuracy", {"family": family, "dim": dim, "accuracy": accuracy}
        row = {"family": family, "words": len(matrix), "rank": rank(eigenvalues)}
        row |= {"departure": departure(matrix, questions), "accuracy": float(exact[k].max())}
        row |= {"best_dim": dims[exact[k].argmax()], "sampled_accuracy": float(noisy[k].max())}
        yield "families", row


def _accuracies(target: Target, model: joint.JointModel) -> tuple[list[int], Array]:
    """Return some dimensions, and the accuracy by family and dimension."""
    dims, analogies = [dim for dim in DIMS if dim <= target.size], model.analogies()
    vectors = decompose(target, dims[-1]).embedding()
    scores = [score_analogies(vectors.truncate(dim), analogies, rule="paper") for dim in dims]
    return dims, np.array([[f.accuracy or 0.0 for f in score.families] for score in scores]).T


def _sentence(families: Sequence[Row]) -> str:
    parts = ["The PMI of {words} words has rank {rank}.".format_map(families[0])]
    for row in families:
        gap = row["departure"]
        shape = "has no offset at all" if gap is None else f"departs by {gap:.2f}"
        parts.append(
            f"`{row['family']}` {shape}, and scores {row['accuracy']:.0%}"
            f" ({row['sampled_accuracy']:.0%} on sampled text)."
        )
    return " ".join(parts)


def _spectrum(name: str, rows: Sequence[Row]) -> Lines:
    both = [np.array(columns(rows, model=model)["eigenvalue"]) for model in (_CONTROL, name)]
    panel = Lines(f"{name}: rank {rank(both[1])}", "", "place", "size", legend=None)
    for spectrum, color in zip(both, (GREY, BLUE), strict=True):
        values = spectrum[np.argsort(-np.abs(spectrum))][: rank(spectrum)]
        for sign, marker in ((1, "o"), (-1, "x")):
            at = np.flatnonzero(sign * values > 0)
            panel.add(name, color, DOTS, {"marker": marker}, place=at + 1, size=sign * values[at])
    return panel.set(yscale="log", xlim=(0.8, 150), ylabel="size of the PMI's eigenvalue")


def _curves(name: str, rows: Sequence[Row]) -> Lines:
    panel = Lines(name, "")
    for family in dict.fromkeys(columns(rows, model=name)["family"]):
        panel.add(family, **columns(rows, model=name, family=family))
    return panel.add(_CONTROL, GREY, DASHED, UNNAMED, **columns(rows, model=_CONTROL))

"""C1 to C3: what the unperturbed model's eigenvectors are, and when analogies are exact."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import hadamard

from eigenlex.arrays import Array
from eigenlex.engine.solvers.decompose import decompose
from eigenlex.engine.targets import standard
from eigenlex.model.target import Target, dense_core
from eigenlex.paper.claims.verdict import EXACT, Check, Verdict
from eigenlex.paper.experiments.setup import NARROW, UNIFORM, Setup
from eigenlex.paper.experiments.trials import Curve, band_ends, clean_curves, mean_accuracy, mean_at
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.grid import GridModel
from eigenlex.paper.theory.score_model import ModelScore, score_model
from eigenlex.paper.theory.variants import CorrelatedModel, TernaryModel


def kronecker(setup: Setup) -> Verdict:
    """Judge C1 on matrices that the engine builds from expected counts."""
    general, d = _general_model(setup), setup.attributes
    balanced = AttributeModel(general.strengths)
    coupled = CorrelatedModel(np.diag(general.strengths) + 0.05 * (1 - np.eye(d)))
    return Verdict(
        [
            Check(
                "Largest residual of the product eigenpairs in M, as a share of the top eigenvalue",
                _misfit(general),
                "correlated attributes",
                _misfit(coupled),
                high=EXACT,
            ),
            Check(
                "Share of M that is off the diagonal in the Walsh basis, at incidence ½",
                _off_walsh(balanced),
                "other incidences",
                _off_walsh(general),
                high=EXACT,
            ),
            Check(
                "Smallest step in the eigenvalues from one band to the next, for alike strengths",
                _band_step(setup, NARROW),
                "uniform strengths",
                _band_step(setup, UNIFORM),
                low=1.5,
            ),
        ]
    )


def low_rank(setup: Setup) -> Verdict:
    """Judge C2, for random strengths and for random incidences too."""
    model, d = _general_model(setup), setup.attributes
    exact, shifted = (standard.pmi(model.counts(), epsilon=eps) for eps in (0, 0.01))
    pmi, ratio = (clean_curves(setup, UNIFORM, name) for name in ("pmi", "ratio"))
    checks = [
        Check("Rank of log M", _rank(exact), "log(M + 0.01)", _rank(shifted), high=d + 1),
        Check(
            "Share of its top d eigenvectors that is not affine in the attributes",
            _not_affine(model, exact),
            "M",
            _not_affine(model, model.target("ratio")),
            high=EXACT,
        ),
        Check(
            "Lowest accuracy at K = d among models with uniform strengths",
            min(mean_at([curve], d) for curve in pmi),
            "M",
            min(mean_at([curve], d) for curve in ratio),
            low=1 - EXACT,
        ),
        Check(
            "Largest residual of their parallelograms, at any K",
            max(curve.residual.max() for curve in pmi),
            "M",
            max(curve.residual.max() for curve in ratio),
            high=EXACT,
        ),
    ]
    accuracy = mean_at(clean_curves(setup, UNIFORM, "shifted"), d)
    epsilon = f"Exactness needs ε = 0: log(M + {setup.epsilon:g}) scores {accuracy:.0%} at K = d."
    return Verdict(checks, [epsilon, *_variants()])


def weak_and_alike(setup: Setup) -> Verdict:
    """Judge C3: each of its conditions is needed, and accuracy has a peak."""
    d, pairs = setup.attributes, int(band_ends(setup.attributes)[2])
    alike, broad = (clean_curves(setup, spread, "ratio") for spread in (NARROW, UNIFORM))
    logs = clean_curves(setup, UNIFORM, "pmi")
    weak, strong, balanced = (
        _score(AttributeModel(s * np.linspace(1, 0.99, d), [p] * d), "ratio", d + 1).residual
        for s, p in ((0.01, 0.3), (0.9, 0.3), (0.9, 0.5))
    )
    checks = [
        Check(
            "Accuracy of M at K = d + 1 with alike strengths",
            mean_at(alike, d + 1),
            "uniform strengths",
            mean_at(broad, d + 1),
            low=1 - EXACT,
        ),
        Check(
            "Residual of its parallelograms there",
            mean_at(alike, d + 1, "residual"),
            f"K = {pairs}",
            mean_at(alike, pairs, "residual"),
            high=EXACT,
        ),
        Check("The same for strengths of 0.01, at incidence 0.3", weak, "0.9", strong, high=0.02),
        Check(
            "How far accuracy with uniform strengths peaks above both its ends",
            _peak(broad),
            "log M",
            _peak(logs),
            low=0.03,
        ),
    ]
    remark = (
        "Weakness matters only for unequal incidences: at incidence ½, strengths of 0.9 leave a"
        f" residual of {balanced:.0e}."
    )
    return Verdict(checks, [remark])


def _general_model(setup: Setup) -> AttributeModel:
    rng = np.random.default_rng(setup.seeds("general", 1)[0])
    return AttributeModel(*rng.uniform([[0.2], [0.2]], [[0.8], [0.4]], (2, setup.attributes)))


def _misfit(model: GridModel) -> float:
    """Read each attribute's factor off the table of pairs, and try their product's eigenpairs."""
    joint, plus = model.joint, model.values == 1
    incidences = joint.sum(axis=1) @ plus
    strengths = (plus * (joint @ plus)).sum(axis=0) / incidences**2 - 1
    nearest = AttributeModel(strengths.clip(0, 1), np.minimum(incidences, 0.5))
    pairs = nearest.spectrum("ratio", model.size)
    errors = standard.ratio(model.counts()).matmat(pairs.eigenvectors)
    errors -= pairs.eigenvectors * pairs.eigenvalues
    return float(np.linalg.norm(errors, axis=0).max() / pairs.eigenvalues[0])


def _off_walsh(model: GridModel) -> float:
    walsh = hadamard(model.size, float)
    turned = walsh @ standard.ratio(model.counts()).matmat(walsh)
    return float(np.linalg.norm(turned - np.diag(turned.diagonal())) / np.linalg.norm(turned))


def _band_step(setup: Setup, spread: float | None) -> float:
    """Return the least ratio of the computed eigenvalues on either side of a band's end."""
    values = np.array([curve.eigenvalues for curve in clean_curves(setup, spread, "ratio")])
    ends = band_ends(setup.attributes)[:-1]
    return float((values[:, ends - 1] / values[:, ends]).min())


def _rank(target: Target) -> int:
    sizes = np.abs(np.linalg.eigvalsh(dense_core(target)))
    return int((sizes > 1e-10 * sizes.max()).sum())


def _not_affine(model: GridModel, target: Target) -> float:
    modes = decompose(target, model.attributes).eigenvectors
    affine: Array = np.column_stack([np.ones(model.size), model.values])
    return float(((modes - affine @ (affine.T @ modes) / model.size) ** 2).sum() / model.attributes)


def _score(model: GridModel, target: str, dim: int) -> ModelScore:
    return score_model(decompose(model.target(target), dim).embedding(), model)


def _peak(curves: Sequence[Curve]) -> float:
    accuracy = mean_accuracy(curves)
    return float(accuracy.max() - max(accuracy[0], accuracy[-1]))


def _variants() -> list[str]:
    """Say how the paper's other two models differ, with four attributes each."""
    strengths = np.linspace(0.3, 0.6, 4)
    couplings = np.diag(strengths) + 0.08 * (1 - np.eye(4))
    models = {
        "Ternary attributes": TernaryModel(strengths, [0.05] * 4),
        "Correlated attributes": CorrelatedModel(couplings),
        "The same, normalised exactly": CorrelatedModel(couplings, normalized=True),
    }
    remarks = []
    for name, model in models.items():
        score = _score(model, "pmi", int((model.eigenvalues("pmi") > 0).sum()))
        remarks.append(
            f"{name} (d = 4): rank {_rank(model.target('pmi'))}, accuracy {score.accuracy:.0%},"
            f" residual {score.residual:.1g}."
        )
    return remarks

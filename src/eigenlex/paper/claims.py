"""The paper's eight claims, each judged by a function from a setup to a verdict."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import hadamard

from eigenlex.arrays import Array
from eigenlex.engine.solvers.decompose import decompose
from eigenlex.engine.targets import standard
from eigenlex.model.target import Target, dense_core
from eigenlex.paper.experiments import (
    KEPT,
    SLIGHT_NOISE,
    THINNED_MORE,
    Breakdown,
    Curve,
    attribute_angle,
    band_ends,
    biased_words,
    breakdowns,
    clean_curves,
    faint_model,
    graded_model,
    halfway,
    mean_accuracy,
    mean_at,
    noise_angle,
    noisy_curves,
    random_words,
    rank,
    removal_curves,
    thinned_curves,
    thinned_forecast,
    trace,
    without_relation,
)
from eigenlex.paper.harness import EXACT, NARROW, UNIFORM, Check, Setup, Verdict
from eigenlex.paper.real_text import RealText
from eigenlex.paper.realism import real_text
from eigenlex.paper.theory.attributes import AttributeModel, CorrelatedModel, TernaryModel
from eigenlex.paper.theory.grid import GridModel
from eigenlex.paper.theory.predictions import forecast_noise, marchenko_pastur
from eigenlex.paper.theory.score_model import ModelScore, score_model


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
    return rank(np.linalg.eigvalsh(dense_core(target)))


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


_DEPENDENT = "noise of the same scale, but of rank one"
_HALVES = "the K at which accuracy falls through ½"
_TURNING_NOISE = 0.5
"""About the size of one attribute's term in the PMI."""


def noise_limit(setup: Setup) -> Verdict:
    """Judge C4 across strengths, and the paper's form of it at the paper's strength."""
    cases, d = breakdowns(setup), setup.attributes
    if not cases:
        return Verdict(not_run="no --noise puts the limit between d + 1 and half the vocabulary")

    def curves(case: Breakdown, *, dependent: bool = False) -> list[Curve]:
        more, strength, scale = case[:3]
        return noisy_curves(setup, NARROW, scale, more=more, strength=strength, dependent=dependent)

    def edge_error(case: Breakdown, *, dependent: bool = False) -> float:
        tops = [curve.eigenvalues[d + case.more] for curve in curves(case, dependent=dependent)]
        return float(abs(np.mean(tops) / case.forecast.edge - 1))

    latest = max(cases, key=lambda case: (-case.more, case.forecast.limit))
    ours = [case.found / case.forecast.limit for case in cases]
    checks = [
        Check(
            f"Largest factor between {_HALVES} and our limit, for strengths from"
            f" {min(c.strength for c in cases):g} to {max(c.strength for c in cases):g}",
            _factor(ours),
            _DEPENDENT,
            _factor([halfway(curves(latest, dependent=True)) / latest.forecast.limit]),
            high=1.4,
        ),
        Check(
            "Largest relative error of 2σ·2^(d/2) as the top eigenvalue of the noise",
            max(map(edge_error, cases)),
            _DEPENDENT,
            edge_error(latest, dependent=True),
            high=0.25,
        ),
    ]
    stated = [case for case in cases if case.forecast.breakdown >= d + case.more]
    usual, others = ([c for c in stated if (c.strength == 0.5) is want] for want in (True, False))
    if usual and others:
        what = "Largest factor between that K and the paper's 2^(d/2)/σ, at its strength of 0.5"
        value, control = (_factor(_over_papers(some)) for some in (usual, others))
        checks.append(Check(what, value, "the other strengths", control, high=5 / 3))
    papers = _over_papers(cases)
    remark = (
        f"Over {len(cases)} cases, accuracy halves at {min(ours):.2f} to {max(ours):.2f} times our"
        f" limit, but at {min(papers):.2f} to {max(papers):.2f} times the paper's. Ours is where a"
        " vector's noise reaches a squared length of 2γ, and a query word becomes nearer than the"
        " answer. Noise below (3π/2)·γ/2^(d/2) never gets there."
    )
    return Verdict(checks, [remark])


def eigenvectors(setup: Setup) -> Verdict:
    """Judge C5 by ‖sin Θ‖_F, which one lost attribute would raise to 1."""
    d, seed = setup.attributes, setup.seeds("angles", 1)[0]
    model, faint, large = graded_model(d), faint_model(d), graded_model(d + THINNED_MORE)
    forecast, kept = forecast_noise(model, _TURNING_NOISE), round(KEPT * large.size)
    angle, control = (noise_angle(setup, _TURNING_NOISE, dependent=one) for one in (False, True))
    checks = [
        Check(
            f"Angle of the attribute subspace under noise of σ = {_TURNING_NOISE}",
            angle,
            _DEPENDENT,
            control,
            high=0.5,
        ),
        Check(
            "The same, over its first-order estimate",
            angle / forecast.angle,
            _DEPENDENT,
            control / forecast.angle,
            0.8,
            1.25,
        ),
        Check(
            f"Angle with {KEPT:.0%} of the words, at d = {large.attributes}",
            attribute_angle(large, random_words(large, kept, seed)),
            "words that all share an attribute",
            attribute_angle(large, biased_words(large, kept, seed)),
            high=0.5,
        ),
        Check(
            "Angle with the strongest attribute's pairs zeroed",
            attribute_angle(model, without_relation(model, d - 1)),
            "another attribute has strength 0.001",
            attribute_angle(faint, without_relation(faint, d - 1)),
            high=EXACT,
        ),
    ]
    remark = (
        "An angle is ‖sin Θ‖_F, which one lost attribute raises to 1. The Davis–Kahan bound for"
        f" this noise is {forecast.angle_bound:.2g}. It is a theorem, so it is not a check."
    )
    return Verdict(checks, [remark])


def _over_papers(cases: Sequence[Breakdown]) -> list[float]:
    return [case.found / case.forecast.breakdown for case in cases]


def _factor(ratios: Iterable[float]) -> float:
    """Return how far the worst ratio is from 1, in either direction."""
    return max(max(ratio, 1 / ratio) if ratio else np.inf for ratio in ratios)


def fewer_words(setup: Setup) -> Verdict:
    """Judge C6 by the spectrum, and by the analogies of Figure 2f."""
    d, spectrum = setup.attributes + THINNED_MORE, _spectrum(setup)
    logs, ratios = thinned_curves(setup, "pmi"), thinned_curves(setup, "ratio")
    if not logs["paper"]:
        return Verdict([spectrum], not_run="the analogies, since none kept all four of its words")

    def lowest(curves: Sequence[Curve]) -> float:
        return float(mean_accuracy(curves)[curves[0].at(d) :].min())

    asked, dims = sum(curve.questions for curve in logs["paper"]), logs["paper"][0].dims
    checks = [
        spectrum,
        Check(
            f"Accuracy at K = d on the {asked:,} analogies that are left, with σ = {SLIGHT_NOISE}",
            mean_at(logs["paper"], d),
            "M of the same words",
            mean_at(ratios["paper"], d),
            low=0.8,
        ),
        Check(
            f"Lowest accuracy from there to K = {dims[-1]}, with the query words excluded",
            lowest(logs["excluded"]),
            "M of the same words",
            lowest(ratios["excluded"]),
            low=0.8,
        ),
    ]
    last, predicted = mean_at(logs["paper"], dims[-1]), thinned_forecast(setup, dims)[-1]
    remark = (
        "The paper reports accuracy that stays high for K ≥ d, which is so with that exclusion. By"
        f" its written rule, accuracy is {last:.0%} at K = {dims[-1]}. The noise does this, not the"
        f" thinning: the limit of C4 predicts {predicted:.0%}."
    )
    return Verdict(checks, [remark])


def _spectrum(setup: Setup) -> Check:
    seeds = setup.seeds("thinning", 10)
    model = setup.model(UNIFORM, seeds[0], more=THINNED_MORE)
    d, kept = model.attributes, round(KEPT * model.size)
    predicted = model.eigenvalues("pmi", top=d) * kept / model.size

    def error(choose: Callable[[AttributeModel, int, int], Target]) -> float:
        found = [decompose(choose(model, kept, seed), d).eigenvalues for seed in seeds]
        return float(np.abs(found / predicted - 1).max())

    return Check(
        f"Largest relative error of m/2^d times the spectrum, for m = {kept:,} and d = {d},"
        " against the Marchenko–Pastur edge",
        error(random_words),
        "words that all share an attribute",
        error(biased_words),
        high=marchenko_pastur(d, kept)[1] - 1,
    )


NEEDS_QUESTIONS = "the test on real text, which needs --corpus and --questions that it can answer"


def without_pairs(setup: Setup) -> Verdict:
    """Judge C7 in the model, and on the text if there is one."""
    d, dims = setup.attributes, np.array([setup.attributes])
    both = [removal_curves(setup, which) for which in ("strongest", "weakest")]
    own = np.array([[curve.by_attribute[0, curve.at(d)] for curve in curves] for curves in both])
    every = np.array([[curve.accuracy[curve.at(d)] for curve in curves] for curves in both])
    idle, faint = graded_model(d, first=0), faint_model(d)
    checks = [
        Check(
            "Median accuracy at K = d on the strongest, or weakest, attribute without its pairs",
            np.median(own, axis=1).min(),
            "an attribute that no other entry shows",
            trace(idle, without_relation(idle, 0), dims).by_attribute[0, 0],
            low=0.9,
        ),
        Check(
            "The same on all attributes",
            np.median(every, axis=1).min(),
            "another attribute has strength 0.001",
            trace(faint, without_relation(faint, d - 1), dims).accuracy[0],
            low=0.9,
        ),
    ]
    remark = (
        "Zeroing entries of value c > 0 drowns any other attribute whose eigenvalue is below 2c."
        f" Accuracy is below 100% after {(every < 1).sum()} of these {every.size} removals."
    )
    if setup.asked is None or not setup.asked.pmi.scores["add"].any():
        return Verdict(checks, [remark], NEEDS_QUESTIONS)
    check, remarks = _on_text(setup.asked)
    return Verdict([*checks, check], [remark, *remarks])


def _on_text(text: RealText) -> tuple[Check, list[str]]:
    """Compare the mean over families, at the dimension that is best with the pairs in place.

    The rule is 3CosAdd, because it can answer from a pair's own entry, and so has it to lose.
    """

    def means(rule: str) -> tuple[Array, Array]:
        after = np.mean([one.scores[rule][0] for one in text.own_removed], axis=0)
        return text.pmi.scores[rule].mean(axis=0), after

    def change(rule: str, place: int | None = None) -> str:
        before, after = means(rule)
        at = before.argmax() if place is None else place
        return f"from {before[at]:.1%} to {after[at]:.1%} at K = {text.dims[at]:,}"

    planted, unplanted = text.planted["add"], text.shuffled.all_removed.scores["add"]
    check = Check(
        "Share of the text's best accuracy by 3CosAdd that is left without each family's pairs",
        _share_left(*means("add")),
        "shuffled text with only those pairs planted",
        _share_left(planted.mean(axis=0), unplanted.mean(axis=0)),
        low=0.8,
    )
    whole = text.all_removed
    remarks = [
        f"On the text, 3CosAdd goes {change('add')}, and {change('add', -1)}. The paper's rule"
        f" goes {change('paper')}.",
        f"With every family removed, no kept eigenvalue moves by more than {whole.shift:.3g};"
        f" Weyl's bound is {whole.norm:.3g}.",
    ]
    return check, remarks


def _share_left(before: Array, after: Array) -> float:
    best = before.argmax()
    return float(after[best] / before[best]) if before[best] else 1.0


class Claim(NamedTuple):
    """A statement of the paper, its judge, and the names of the figures that show it."""

    statement: str
    judge: Callable[[Setup], Verdict]
    figures: tuple[str, ...]


CLAIMS = {
    "C1": Claim(
        "M is a Kronecker product, with eigenvalues in bands.",
        kronecker,
        ("figure-1", "figure-6"),
    ),
    "C2": Claim(
        "log M has rank d + 1 at most, and exact analogies.",
        low_rank,
        ("figure-1", "figure-2", "figure-7"),
    ),
    "C3": Claim(
        "M itself needs weak, alike strengths and a small K.",
        weak_and_alike,
        ("figure-2", "figure-4", "figure-5", "table-1", "figure-6", "figure-7"),
    ),
    "C4": Claim(
        "Noise σ spares analogies up to K ≈ d + γ·2^(d/2)/σ; the paper omits d and γ = artanh s.",
        noise_limit,
        ("figure-2", "figure-10"),
    ),
    "C5": Claim(
        "The eigenvectors are stable under all three perturbations.",
        eigenvectors,
        ("figure-10",),
    ),
    "C6": Claim(
        "A random share of the words keeps the analogies, and only rescales the spectrum.",
        fewer_words,
        ("figure-2", "figure-8", "figure-9"),
    ),
    "C7": Claim(
        "Analogies outlive the pairs of their own relation.",
        without_pairs,
        ("figure-3",),
    ),
    "C8": Claim("Real text has roughly the model's form.", real_text, ("figure-1",)),
}

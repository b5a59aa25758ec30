"""The paper's eight claims, each judged by a function that yields its checks and remarks."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import hadamard

from eigenlex.arrays import Array
from eigenlex.engine.solvers import decompose
from eigenlex.engine.targets import standard
from eigenlex.model.target import Target, dense_core
from eigenlex.paper import experiments as runs
from eigenlex.paper.experiments import FAINT_STRENGTH, KEPT, THINNED_MORE, Breakdown, Curve, mean_at
from eigenlex.paper.harness import EXACT, NARROW, UNIFORM, Check, Evidence, NotRun, Setup, Verdict
from eigenlex.paper.real_text import RealText
from eigenlex.paper.realism import real_text
from eigenlex.paper.theory.attributes import AttributeModel, CorrelatedModel, TernaryModel
from eigenlex.paper.theory.grid import GridModel
from eigenlex.paper.theory.predictions import forecast_noise, marchenko_pastur
from eigenlex.paper.theory.score_model import ModelScore, score_model

_DEPENDENT = "noise of the same scale, but of rank one"
_BIASED = "words that all share an attribute"
_FAINT = f"another attribute has strength {FAINT_STRENGTH}"
_MAX_FACTOR = 1.4
"""By how much the K at which accuracy halves may differ from our limit."""


def _kronecker(setup: Setup) -> Evidence:
    """Judge C1 on matrices that the engine builds from expected counts."""
    general, d = _general_model(setup), setup.attributes
    what = "Largest residual of the product eigenpairs in M, as a share of the top eigenvalue"
    coupled = CorrelatedModel(np.diag(general.strengths) + 0.05 * (1 - np.eye(d)))
    yield Check(what, _misfit(general), "correlated attributes", _misfit(coupled), high=EXACT)

    what = "Share of M that is off the diagonal in the Walsh basis, at incidence ½"
    balanced = AttributeModel(general.strengths)
    yield Check(what, _off_walsh(balanced), "other incidences", _off_walsh(general), high=EXACT)

    what = "Smallest step in the eigenvalues from one band to the next, for alike strengths"
    alike, broad = _band_step(setup, NARROW), _band_step(setup, UNIFORM)
    yield Check(what, alike, "uniform strengths", broad, low=1.5)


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
    values = np.array([curve.eigenvalues for curve in runs.clean_curves(setup, spread, "ratio")])
    ends = runs.band_ends(setup.attributes)[:-1]
    return float((values[:, ends - 1] / values[:, ends]).min())


def _low_rank(setup: Setup) -> Evidence:
    """Judge C2, for random strengths and for random incidences too."""
    model, d = _general_model(setup), setup.attributes
    exact, shifted = (standard.pmi(model.counts(), epsilon=eps) for eps in (0, 0.01))
    yield Check("Rank of log M", _rank(exact), "log(M + 0.01)", _rank(shifted), high=d + 1)

    what = "Share of its top d eigenvectors that is not affine in the attributes"
    pmi, ratio = (_not_affine(model, target) for target in (exact, model.target("ratio")))
    yield Check(what, pmi, "M", ratio, high=EXACT)

    what = "Lowest accuracy at K = d among models with uniform strengths"
    both = [runs.clean_curves(setup, UNIFORM, name) for name in ("pmi", "ratio")]
    pmi, ratio = (min(mean_at([curve], d) for curve in curves) for curves in both)
    yield Check(what, pmi, "M", ratio, low=1 - EXACT)

    pmi, ratio = (max(curve.residual.max() for curve in curves) for curves in both)
    yield Check("Largest residual of their parallelograms, at any K", pmi, "M", ratio, high=EXACT)

    accuracy = mean_at(runs.clean_curves(setup, UNIFORM, "shifted"), d)
    yield f"Exactness needs ε = 0: log(M + {setup.epsilon:g}) scores {accuracy:.0%} at K = d."

    strengths = np.linspace(0.3, 0.6, 4)  # For the paper's other two models.
    couplings = np.diag(strengths) + 0.08 * (1 - np.eye(4))
    for name, other in (
        ("Ternary attributes", TernaryModel(strengths, [0.05] * 4)),
        ("Correlated attributes", CorrelatedModel(couplings)),
        ("The same, normalised exactly", CorrelatedModel(couplings, normalized=True)),
    ):
        score = _score(other, "pmi", int((other.eigenvalues() > 0).sum()))
        found = f"accuracy {score.accuracy:.0%}, residual {score.residual:.1g}"
        yield f"{name} (d = 4): rank {_rank(other.target())}, {found}."


def _rank(target: Target) -> int:
    return runs.rank(np.linalg.eigvalsh(dense_core(target)))


def _not_affine(model: GridModel, target: Target) -> float:
    modes = decompose(target, model.attributes).eigenvectors
    affine: Array = np.column_stack([np.ones(model.size), model.values])
    return float(((modes - affine @ (affine.T @ modes) / model.size) ** 2).sum() / model.attributes)


def _score(model: GridModel, target: str, dim: int) -> ModelScore:
    return score_model(decompose(model.target(target), dim).embedding(), model)


def _weak_and_alike(setup: Setup) -> Evidence:
    """Judge C3: each of its conditions is needed, and accuracy has a peak."""
    d, pairs = setup.attributes, int(runs.band_ends(setup.attributes)[2])
    alike, broad = (runs.clean_curves(setup, spread, "ratio") for spread in (NARROW, UNIFORM))
    what = "Accuracy of M at K = d + 1 with alike strengths"
    found, control = mean_at(alike, d + 1), mean_at(broad, d + 1)
    yield Check(what, found, "uniform strengths", control, low=1 - EXACT)

    found, control = (mean_at(alike, dim, "residual") for dim in (d + 1, pairs))
    yield Check("Residual of its parallelograms there", found, f"K = {pairs}", control, high=EXACT)

    weak, strong, balanced = (
        _score(AttributeModel(s * np.linspace(1, 0.99, d), [p] * d), "ratio", d + 1).residual
        for s, p in ((0.01, 0.3), (0.9, 0.3), (0.9, 0.5))
    )
    yield Check("The same for strengths of 0.01, at incidence 0.3", weak, "0.9", strong, high=0.02)

    what = "How far accuracy with uniform strengths peaks above both its ends"
    means = runs.mean(broad), runs.mean(runs.clean_curves(setup, UNIFORM, "pmi"))
    found, control = (mean.max() - max(mean[0], mean[-1]) for mean in means)
    yield Check(what, found, "log M", control, low=0.03)
    yield (
        "Weakness matters only for unequal incidences: at incidence ½, strengths of 0.9 leave a"
        f" residual of {balanced:.0e}."
    )


def _noise_limit(setup: Setup) -> Evidence:
    """Judge C4 across strengths, and the paper's form of it at the paper's strength."""
    cases, d = runs.breakdowns(setup), setup.attributes
    if not cases:
        yield NotRun("no --noise puts the limit between d + 1 and half the vocabulary")
        return

    def curves(case: Breakdown, *, dependent: bool = False) -> list[Curve]:
        more, strength, scale = case[:3]
        return runs.noisy_curves(setup, NARROW, scale, more, strength, dependent=dependent)

    def edge_error(case: Breakdown, *, dependent: bool = False) -> float:
        top = runs.mean(curves(case, dependent=dependent), "eigenvalues")[d + case.more]
        return float(abs(top / case.forecast.edge - 1))

    def over(some: Iterable[Breakdown], form: str) -> list[float]:
        return [case.found / getattr(case.forecast, form) for case in some]

    what = (
        "Largest factor between the K at which accuracy falls through ½ and our limit, for"
        f" strengths from {min(c.strength for c in cases):g} to {max(c.strength for c in cases):g}"
    )
    ours, papers = over(cases, "limit"), over(cases, "breakdown")
    latest = max(cases, key=lambda case: (-case.more, case.forecast.limit))
    control = _factor([runs.halfway(curves(latest, dependent=True)) / latest.forecast.limit])
    yield Check(what, _factor(ours), _DEPENDENT, control, high=_MAX_FACTOR)

    what = "Largest relative error of 2σ·2^(d/2) as the top eigenvalue of the noise"
    control = edge_error(latest, dependent=True)
    yield Check(what, max(map(edge_error, cases)), _DEPENDENT, control, high=0.25)

    stated = [case for case in cases if case.forecast.breakdown >= d + case.more]
    usual, others = ([c for c in stated if (c.strength == 0.5) is want] for want in (True, False))
    if usual and others:
        what = "Largest factor between that K and the paper's 2^(d/2)/σ, at its strength of 0.5"
        found, control = (_factor(over(some, "breakdown")) for some in (usual, others))
        yield Check(what, found, "the other strengths", control, high=5 / 3)
    yield (
        f"Over {len(cases)} cases, accuracy halves at {min(ours):.2f} to {max(ours):.2f} times our"
        f" limit, but at {min(papers):.2f} to {max(papers):.2f} times the paper's. Ours is where a"
        " vector's noise reaches a squared length of 2γ, and a query word becomes nearer than the"
        " answer. Noise below (3π/2)·γ/2^(d/2) never gets there."
    )
    short = _factor(over(cases, "short_limit"))
    yield (
        f"Its short form, d + γ·2^(d/2)/σ with γ = artanh s, is off by a factor of {short:.2f} at"
        f" worst, which {'meets' if short <= _MAX_FACTOR else 'misses'} the limit of {_MAX_FACTOR}."
    )


def _factor(ratios: Iterable[float]) -> float:
    """Return how far the worst ratio is from 1, in either direction."""
    return max(max(ratio, 1 / ratio) if ratio else np.inf for ratio in ratios)


def _eigenvectors(setup: Setup) -> Evidence:
    """Judge C5 by ‖sin Θ‖_F, under noise of about the size of one attribute's term in the PMI."""
    d, seed, scale = setup.attributes, setup.seeds("angles", 1)[0], 0.5
    model, large = runs.graded_model(d), runs.graded_model(d + THINNED_MORE)
    what = f"Angle of the attribute subspace under noise of σ = {scale}"
    found, control = (runs.noise_angle(setup, scale, dependent=one) for one in (False, True))
    yield Check(what, found, _DEPENDENT, control, high=0.5)

    what, forecast = "The same, over its first-order estimate", forecast_noise(model, scale)
    yield Check(what, found / forecast.angle, _DEPENDENT, control / forecast.angle, 0.8, 1.25)

    what = f"Angle with {KEPT:.0%} of the words, at d = {large.attributes}"
    kept = round(KEPT * large.size)
    thinned = (runs.random_words(large, kept, seed, biased=biased) for biased in (False, True))
    found, control = (runs.attribute_angle(large, target) for target in thinned)
    yield Check(what, found, _BIASED, control, high=0.5)

    what = "Angle with the strongest attribute's pairs zeroed"
    both = model, runs.graded_model(d, first=FAINT_STRENGTH)
    found, control = (runs.attribute_angle(one, runs.without_relation(one, d - 1)) for one in both)
    yield Check(what, found, _FAINT, control, high=EXACT)
    yield (
        "An angle is ‖sin Θ‖_F, which one lost attribute raises to 1. The Davis–Kahan bound for"
        f" this noise is {forecast.angle_bound:.2g}. It is a theorem, so it is not a check."
    )


def _fewer_words(setup: Setup) -> Evidence:
    """Judge C6 by the spectrum, and by the analogies of Figure 2f."""
    seeds = setup.seeds("thinning", 10)
    model = setup.model(UNIFORM, seeds[0], more=THINNED_MORE)
    d, kept = model.attributes, round(KEPT * model.size)
    what = (
        f"Largest relative error of m/2^d times the spectrum, for m = {kept:,} and d = {d},"
        " against the Marchenko–Pastur edge"
    )
    predicted = model.eigenvalues(top=d) * kept / model.size
    spectra = (runs.thinned_spectra(model, kept, seeds, biased=biased) for biased in (False, True))
    found, control = (np.abs(values / predicted - 1).max() for values in spectra)
    yield Check(what, found, _BIASED, control, high=marchenko_pastur(d, kept)[1] - 1)

    both = [runs.thinned_curves(setup, name) for name in ("pmi", "ratio")]
    if not (logs := both[0]["paper"]):
        yield NotRun("the analogies, since none kept all four of its words")
        return
    asked, dims, noise = sum(curve.questions for curve in logs), logs[0].dims, runs.SLIGHT_NOISE
    what = f"Accuracy at K = d on the {asked:,} analogies that are left, with σ = {noise}"
    found, control = (mean_at(curves["paper"], d) for curves in both)
    yield Check(what, found, "M of the same words", control, low=0.8)

    what = f"Lowest accuracy from there to K = {dims[-1]}, with the query words excluded"
    found, control = (runs.mean(curves["excluded"])[dims >= d].min() for curves in both)
    yield Check(what, found, "M of the same words", control, low=0.8)
    yield (
        "The paper reports accuracy that stays high for K ≥ d, which is so with that exclusion. By"
        f" its written rule, accuracy is {runs.mean(logs)[-1]:.0%} at K = {dims[-1]}. The noise"
        " does this, not the thinning: the limit of C4 predicts"
        f" {runs.thinned_forecast(setup, dims)[-1]:.0%}."
    )


def _without_pairs(setup: Setup) -> Evidence:
    """Judge C7 in the model, and on the text if there is one."""
    d, dims = setup.attributes, np.array([setup.attributes])
    both = [runs.removal_curves(setup, which) for which in ("strongest", "weakest")]
    what = "Median accuracy at K = d on the strongest, or weakest, attribute without its pairs"
    own = min(np.median([c.by_attribute[0, c.at(d)] for c in curves]) for curves in both)
    idle = runs.graded_model(d, first=0)
    control = runs.trace(idle, runs.without_relation(idle, 0), dims).by_attribute[0, 0]
    yield Check(what, float(own), "an attribute that no other entry shows", control, low=0.9)

    every = np.array([[curve.accuracy[curve.at(d)] for curve in curves] for curves in both])
    faint = runs.graded_model(d, first=FAINT_STRENGTH)
    control = runs.trace(faint, runs.without_relation(faint, d - 1), dims).accuracy[0]
    yield Check("The same on all attributes", np.median(every, 1).min(), _FAINT, control, low=0.9)
    yield (
        "Zeroing entries of value c > 0 drowns any other attribute whose eigenvalue is below 2c."
        f" Accuracy is below 100% after {(every < 1).sum()} of these {every.size} removals."
    )
    if setup.asked is None or not setup.asked.pmi.scores["add"].any():
        needs = "--corpus and --questions that it can answer"
        yield NotRun(f"the test on real text, which needs {needs}")
    else:
        yield from _on_text(setup.asked)


def _on_text(text: RealText) -> Evidence:
    """Compare the mean over families, at the dimension that is best with the pairs in place.

    The rule is 3CosAdd, because it can answer from a pair's own entry, and so has it to lose.
    """

    def means(rule: str) -> tuple[Array, Array]:
        after = np.mean([one.scores[rule][0] for one in text.own_removed], axis=0)
        return text.pmi.scores[rule].mean(axis=0), after

    def left(before: Array, after: Array) -> float:
        return float(after[before.argmax()] / before.max()) if before.any() else 1.0

    def change(rule: str, place: int | None = None) -> str:
        before, after = means(rule)
        at = before.argmax() if place is None else place
        return f"from {before[at]:.1%} to {after[at]:.1%} at K = {text.dims[at]:,}"

    what = "Share of the text's best accuracy by 3CosAdd that is left without each family's pairs"
    planted, unplanted = text.planted["add"], text.shuffled.all_removed.scores["add"]
    found, control = left(*means("add")), left(planted.mean(axis=0), unplanted.mean(axis=0))
    yield Check(what, found, "shuffled text with only those pairs planted", control, low=0.8)
    yield (
        f"On the text, 3CosAdd goes {change('add')}, and {change('add', -1)}. The paper's rule"
        f" goes {change('paper')}."
    )
    yield (
        "With every family removed, no kept eigenvalue moves by more than"
        f" {text.all_removed.shift:.3g}; Weyl's bound is {text.all_removed.norm:.3g}."
    )


class Claim(NamedTuple):
    """A statement, the source of its evidence, and the figures that show it, by name or number."""

    statement: str
    evidence: Callable[[Setup], Evidence]
    shown_in: Sequence[int | str]

    @property
    def figures(self) -> list[str]:
        """The names of those figures."""
        return [one if isinstance(one, str) else f"figure-{one}" for one in self.shown_in]

    def judge(self, setup: Setup) -> Verdict:
        """Gather the evidence."""
        parts = list(self.evidence(setup))
        checks = [part for part in parts if isinstance(part, Check)]
        not_run = "".join(part.reason for part in parts if isinstance(part, NotRun))
        return Verdict(checks, [part for part in parts if isinstance(part, str)], not_run)


CLAIMS = {
    "C1": Claim("M is a Kronecker product, with eigenvalues in bands.", _kronecker, [1, 6]),
    "C2": Claim("log M has rank d + 1 at most, and exact analogies.", _low_rank, [1, 2, 7]),
    "C3": Claim(
        "M itself needs weak, alike strengths and a small K.",
        _weak_and_alike,
        [2, 4, 5, "table-1", 6, 7],
    ),
    "C4": Claim(
        "Noise spares analogies up to a limit on K; the paper's 2^(d/2)/σ fits only near s = 0.5.",
        _noise_limit,
        [2, 10],
    ),
    "C5": Claim("The eigenvectors are stable under all three perturbations.", _eigenvectors, [10]),
    "C6": Claim(
        "A random share of the words keeps the analogies, and only rescales the spectrum.",
        _fewer_words,
        [2, 8, 9],
    ),
    "C7": Claim("Analogies outlive the pairs of their own relation.", _without_pairs, [3]),
    "C8": Claim("Real text has roughly the model's form.", real_text, [1]),
}

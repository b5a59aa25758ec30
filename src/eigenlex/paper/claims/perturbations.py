"""C4 to C7: what survives noise, the loss of most words, and the removal of a relation's pairs."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.solvers.decompose import decompose
from eigenlex.model.target import Target
from eigenlex.paper.claims.verdict import EXACT, Check, Verdict
from eigenlex.paper.experiments.perturbed import (
    KEPT,
    SLIGHT_NOISE,
    THINNED_MORE,
    Breakdown,
    attribute_angle,
    biased_words,
    breakdowns,
    faint_model,
    graded_model,
    noise_angle,
    noisy_curves,
    random_words,
    removal_curves,
    thinned_curves,
    thinned_forecast,
    without_relation,
)
from eigenlex.paper.experiments.real_text import RealText
from eigenlex.paper.experiments.setup import NARROW, UNIFORM, Setup
from eigenlex.paper.experiments.trials import Curve, halfway, mean_accuracy, mean_at, trace
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.predictions import forecast_noise, marchenko_pastur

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

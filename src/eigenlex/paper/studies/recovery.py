"""Can the attributes be recovered from data that follows the model?

{DRAWS} models of {ATTRIBUTES} attributes are drawn, with strengths from 0.2 to 0.8 and incidences
from 0.25 to 0.5. `attributes` is not told how many there are. The control takes the signs of the
PMI's principal axes, and is told.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from eigenlex.analysis.attributes.from_counts import smoothed_pmi
from eigenlex.analysis.attributes.from_matrix import principal_axes
from eigenlex.analysis.attributes.from_source import recover
from eigenlex.analysis.attributes.results import Attributes
from eigenlex.arrays import Array
from eigenlex.engine import stages
from eigenlex.model.counts import Counts
from eigenlex.model.target import Target
from eigenlex.paper.harness import PRESET, Finding, Setup, Study, columns
from eigenlex.paper.perturb import add_noise, thin
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.report.panels import Lines, Plate
from eigenlex.report.style import DASHED, GREY, MARKED, Row
from eigenlex.text.corpus import shuffled

ATTRIBUTES, THINNED_ATTRIBUTES, KEPT = 8, 12, 0.15
NOISES = (0.5, 1.0, 2.0, 3.0, 4.0)
PAIRS = (10_000, 30_000, 100_000, 300_000, 1_000_000)
SHUFFLED_PAIRS, DRAWS = 100_000, 5


def study(setup: Setup) -> Study:
    """Recover planted models from four kinds of data, and from shuffled text."""
    seeds = range(setup.seed, setup.seed + DRAWS)
    rows = [_score(*case, seed) for seed in seeds for case in _cases(seed)]
    for title, kind, level in (
        ("The exact PMI", "exact", 0.0),
        ("The PMI with noise of σ = 1", "noisy", 1.0),
        (f"{KEPT:.0%} of the words of {THINNED_ATTRIBUTES} attributes, σ = 0.1", "thinned", 0.1),
        (f"Sampled text of {PAIRS[-1]:,} pairs", "sampled", PAIRS[-1]),
    ):
        yield _finding(title, columns(rows, data=kind, level=level))
    noisy = _panel("Noisy PMI", rows, "noisy").set(xlabel="noise σ", xscale="linear")
    sampled = _panel("Sampled text", rows, "sampled").set(xlabel="pairs of words")
    texts = [planted_model(ATTRIBUTES, seed).sample(SHUFFLED_PAIRS, seed=seed) for seed in seeds]
    intact, mixed = (
        sum(recover(stages.count(text, preset=PRESET)).count for text in version)
        for version in (texts, map(shuffled, texts, seeds))
    )
    yield Finding(
        f"Shuffled text of {SHUFFLED_PAIRS:,} pairs",
        f"{mixed} attributes are found in {DRAWS} texts.",
        f"Before shuffling, {intact} of the {DRAWS * ATTRIBUTES} are.",
        {"found": mixed, "control_found": intact},
    )
    yield from (("planted", rows), ("planted", Plate([noisy, sampled])))


def planted_model(attributes: int, seed: int) -> AttributeModel:
    """Return a model with strengths from 0.2 to 0.8 and incidences from 0.25 to 0.5."""
    rng = np.random.default_rng([seed, attributes])
    return AttributeModel(rng.uniform(0.2, 0.8, attributes), rng.uniform(0.25, 0.5, attributes))


def compare(found: Attributes, model: AttributeModel) -> dict[str, float]:
    """Return the count found, the share of the true values that are right, and the largest errors.

    A missed attribute has no value right, and its strength and incidence are taken as 0.
    """
    planted, matched, right = match(model.values_of(found.vocabulary), found.values)

    def error(true: Array, estimated: tuple[float, ...]) -> float:
        paired = np.zeros(len(true))
        paired[planted] = np.array(estimated)[matched]
        return float(np.abs(paired - true).max())

    errors = {"strength_error": error(model.strengths, found.strengths)}
    errors["incidence_error"] = error(model.incidences, found.incidences)
    return {"count": found.count, "values": right, **errors}


def match(truth: Array, values: Array) -> tuple[Array, Array, float]:
    """Pair columns of ±1 one to one, up to sign; also return the share of `truth` that agrees."""
    agreement = (1 + np.abs(truth.T @ values.astype(float)) / len(truth)) / 2
    planted, matched = linear_sum_assignment(agreement, maximize=True)
    return planted, matched, float(agreement[planted, matched].sum() / truth.shape[1])


def _cases(seed: int) -> Iterator[tuple[str, float, AttributeModel, Target | Counts]]:
    model, large = planted_model(ATTRIBUTES, seed), planted_model(THINNED_ATTRIBUTES, seed)
    yield "exact", 0.0, model, model.target()
    for scale in NOISES:
        yield "noisy", scale, model, add_noise(model.target(), scale, seed=seed)
    yield "thinned", 0.1, large, add_noise(thin(large.target(), KEPT, seed=seed), 0.1, seed=seed)
    for pairs in PAIRS:
        yield "sampled", pairs, model, stages.count(model.sample(pairs, seed=seed), preset=PRESET)


def _score(kind: str, level: float, model: AttributeModel, data: Target | Counts, seed: int) -> Row:
    target = smoothed_pmi(data) if isinstance(data, Counts) else data
    signs = np.sign(principal_axes(target, model.attributes).vectors)
    return {
        "data": kind,
        "level": level,
        "seed": seed,
        "planted": model.attributes,
        **compare(recover(data, seed=seed), model),
        "control_values": match(model.values_of(data.vocabulary), signs)[2],
    }


def _finding(title: str, table: dict[str, Any]) -> Finding:
    values = {
        "right_count": float(np.equal(table["count"], table["planted"]).mean()),
        "least_values": min(table["values"]),
        "strength_error": max(table["strength_error"]),
        "control_values": float(np.mean(table["control_values"])),
    }
    return Finding(
        title,
        f"The count is right in {values['right_count']:.0%} of {DRAWS} draws. At worst"
        f" {values['least_values']:.1%} of the values are right, and a strength is off by"
        f" {values['strength_error']:.3f}.",
        f"The signs of the principal axes give {values['control_values']:.1%} of the values.",
        values,
    )


def _panel(title: str, rows: Sequence[Row], kind: str) -> Lines:
    table = {name: np.reshape(one, (DRAWS, -1)) for name, one in columns(rows, data=kind).items()}
    levels, ours, control = table["level"][0], table["values"], table["control_values"].mean(axis=0)
    spread = {"values": ours.mean(axis=0), "low": ours.min(axis=0), "high": ours.max(axis=0)}
    panel = Lines(title, "", "level", "values").set(ylim=(0, 1.02), ylabel="share of values right")
    panel.add("attributes: mean and range", MARKED, level=levels, **spread)
    return panel.add("signs of principal axes", GREY, DASHED, level=levels, values=control)

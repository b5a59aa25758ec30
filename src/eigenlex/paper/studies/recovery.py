"""Can the attributes be recovered from data that follows the model?"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from eigenlex.analysis.attributes.from_counts import smoothed_pmi
from eigenlex.analysis.attributes.from_matrix import principal_axes
from eigenlex.analysis.attributes.recover import attributes
from eigenlex.analysis.attributes.results import Attributes
from eigenlex.arrays import Array
from eigenlex.engine import stages
from eigenlex.model.counts import Counts
from eigenlex.model.target import Target
from eigenlex.paper.harness import PRESET, Answer, Finding, Setup
from eigenlex.paper.perturb import add_noise, thin
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.report.style import FAINT, Figure, Row, new_figure
from eigenlex.text.corpus import shuffled


@dataclass(frozen=True)
class Recovery:
    """A recovery against the truth.

    Attributes:
        count: How many attributes were found.
        values: The share of the true values that are right. A missed attribute has none right.
        strength_error: The largest error in a strength; one that was missed is taken as 0.
        incidence_error: The same for incidences.
    """

    count: int
    values: float
    strength_error: float
    incidence_error: float


def planted_model(attributes: int, seed: int) -> AttributeModel:
    """Return a model with strengths from 0.2 to 0.8 and incidences from 0.25 to 0.5."""
    rng = np.random.default_rng([seed, attributes])
    return AttributeModel(rng.uniform(0.2, 0.8, attributes), rng.uniform(0.25, 0.5, attributes))


def compare(found: Attributes, model: AttributeModel) -> Recovery:
    """Pair the attributes found with the true ones, and measure the differences."""
    planted, matched, right = match(model.values_of(found.vocabulary), found.values)

    def error(true: Array, estimated: tuple[float, ...]) -> float:
        paired = np.zeros(len(true))
        paired[planted] = np.array(estimated)[matched]
        return float(np.abs(paired - true).max())

    errors = error(model.strengths, found.strengths), error(model.incidences, found.incidences)
    return Recovery(found.count, right, *errors)


def match(truth: Array, values: Array) -> tuple[Array, Array, float]:
    """Pair columns of ±1 one to one, up to sign; also return the share of `truth` that agrees."""
    agreement = (1 + np.abs(truth.T @ values.astype(float)) / len(truth)) / 2
    planted, matched = linear_sum_assignment(agreement, maximize=True)
    return planted, matched, float(agreement[planted, matched].sum() / truth.shape[1])


ATTRIBUTES, THINNED_ATTRIBUTES, KEPT = 8, 12, 0.15
NOISES = (0.5, 1.0, 2.0, 3.0, 4.0)
PAIRS = (10_000, 30_000, 100_000, 300_000, 1_000_000)
SHUFFLED_PAIRS, DRAWS = 100_000, 5
_CURVES = ("values", "control_values")


def study(setup: Setup) -> Answer:
    """Recover planted models from four kinds of data, and from shuffled text."""
    seeds = range(setup.seed, setup.seed + DRAWS)
    rows = [_score(*case, seed) for seed in seeds for case in _cases(seed)]
    reported = {
        ("exact", 0.0): "The exact PMI",
        ("noisy", 1.0): "The PMI with noise of σ = 1",
        ("thinned", 0.1): f"{KEPT:.0%} of the words of {THINNED_ATTRIBUTES} attributes, σ = 0.1",
        ("sampled", PAIRS[-1]): f"Sampled text of {PAIRS[-1]:,} pairs",
    }
    findings = [_finding(title, _select(rows, *key)) for key, title in reported.items()]
    return Answer(
        "Can the attributes be recovered from data that follows the model?",
        f"{DRAWS} models of {ATTRIBUTES} attributes are drawn, with strengths from 0.2 to 0.8 and"
        " incidences from 0.25 to 0.5. `attributes` is not told how many there are. The control"
        " takes the signs of the PMI's principal axes, and is told.",
        [*findings, _shuffled_finding(seeds)],
        {"planted": rows},
        {"planted": _figure(rows)},
    )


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
        **asdict(compare(attributes(data, seed=seed), model)),
        "control_values": match(model.values_of(data.vocabulary), signs)[2],
    }


def _select(rows: Sequence[Row], kind: str, level: float) -> dict[str, Any]:
    """Return the columns of one kind of data at one level."""
    chosen = [row for row in rows if (row["data"], row["level"]) == (kind, level)]
    return {name: np.array([row[name] for row in chosen]) for name in chosen[0]}


def _finding(title: str, columns: dict[str, Any]) -> Finding:
    values = {
        "right_count": float((columns["count"] == columns["planted"]).mean()),
        "least_values": float(columns["values"].min()),
        "strength_error": float(columns["strength_error"].max()),
        "control_values": float(columns["control_values"].mean()),
    }
    return Finding(
        title,
        f"The count is right in {values['right_count']:.0%} of {DRAWS} draws. At worst"
        f" {values['least_values']:.1%} of the values are right, and a strength is off by"
        f" {values['strength_error']:.3f}.",
        f"The signs of the principal axes give {values['control_values']:.1%} of the values.",
        values,
    )


def _shuffled_finding(seeds: range) -> Finding:
    texts = [planted_model(ATTRIBUTES, seed).sample(SHUFFLED_PAIRS, seed=seed) for seed in seeds]
    intact, mixed = (
        [attributes(stages.count(text, preset=PRESET)).count for text in version]
        for version in (texts, map(shuffled, texts, seeds))
    )
    return Finding(
        f"Shuffled text of {SHUFFLED_PAIRS:,} pairs",
        f"{sum(mixed)} attributes are found in {DRAWS} texts.",
        f"Before shuffling, {sum(intact)} of the {DRAWS * ATTRIBUTES} are.",
        {"found": sum(mixed), "control_found": sum(intact)},
    )


def _figure(rows: Sequence[Row]) -> Figure:
    figure, (noisy, sampled) = new_figure(1, 2)
    for axes, kind, levels in ((noisy, "noisy", NOISES), (sampled, "sampled", PAIRS)):
        columns = [_select(rows, kind, level) for level in levels]
        ours, control = (100 * np.array([c[n] for c in columns]) for n in _CURVES)
        axes.fill_between(levels, ours.min(axis=1), ours.max(axis=1), alpha=0.2, linewidth=0)
        axes.plot(levels, ours.mean(axis=1), "o-", label="attributes: mean and range")
        axes.plot(levels, control.mean(axis=1), "s--", color=FAINT, label="signs of principal axes")
        axes.set(ylim=(0, 102), ylabel="values recovered (%)")
    noisy.set(title="Noisy PMI", xlabel="noise σ")
    sampled.set(title="Sampled text", xlabel="pairs of words", xscale="log")
    sampled.legend(loc="lower right")
    return figure

"""Does real text follow the attribute model, and do its attributes mean anything?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np
from scipy.stats import rankdata, special_ortho_group

from eigenlex.analysis.attributes.from_counts import smoothed_pmi
from eigenlex.analysis.attributes.from_matrix import principal_axes, principal_coordinates
from eigenlex.analysis.attributes.recover import attributes, score_held_out
from eigenlex.analysis.attributes.results import Attributes, HeldOut
from eigenlex.arrays import Array
from eigenlex.engine import stages
from eigenlex.model.settings import PRESETS
from eigenlex.paper.harness import PRESET, Answer, Finding, Setup, StudiedText
from eigenlex.paper.studies.norms import Norms, read_norms, read_wordnet
from eigenlex.report.style import COLORS, FAINT, INK, Figure, Row, new_figure
from eigenlex.text.corpus import shuffled

SCORED_WORDS = 30_000
MIN_WORDS = 20
"""A feature is scored if this many words have it, and as many lack it."""
_QUESTION = "Does real text follow the attribute model, and do its attributes mean anything?"
_METHOD = (
    "Attributes are fitted to a random half of the documents, and scored by the variance of the"
    " other half's PMI that they explain. Then, for each feature that people gave to words, the one"
    " attribute that best tells it is chosen on half of the words, and its ROC area is measured on"
    " the rest. Principal axes get the same treatment, and so do a random rotation of them and"
    " attributes permuted among the words."
)
_HELD_OUT, _BINARY, _FEATURES = "Held-out PMI", "Binary or graded", "Word features"
_CONTENDERS = ("attributes", "axes", "rotated", "values", "signs", "shuffled")


def study(setup: Setup) -> Answer:
    """Score the attributes of real text on unseen text, and against feature norms and WordNet."""
    text, seed = setup.studied, setup.seed
    if text is None:
        topics = (_HELD_OUT, _BINARY, _FEATURES)
        return Answer(_QUESTION, _METHOD, [Finding.not_run(topic) for topic in topics])
    sets = {} if setup.norms is None else read_norms(setup.norms)
    if (wordnet := read_wordnet()) is not None:
        sets["WordNet"] = wordnet
    found = attributes(text.counts, seed=seed)
    if not found.count:
        needs = "pass more text; no attribute stands out from noise in this"
        return Answer(_QUESTION, _METHOD, [Finding.not_run(_HELD_OUT, needs)])
    held = score_held_out(text.corpus, PRESETS[PRESET].counting, count=found.count, seed=seed)
    contenders = _contenders(text, found, seed)
    rows = [row for name in sets for row in _score(name, sets[name], found, contenders, seed)]
    findings = [_held_out_finding(held), _binary_finding(text, found, seed)]
    findings += [_feature_finding(name, rows) for name in sets]
    if setup.norms is None:
        findings.append(Finding.not_run(_FEATURES, "pass --norms"))
    if wordnet is None:
        findings.append(Finding.not_run("WordNet", "install WordNet, or set WNSEARCHDIR"))
    tables: dict[str, Sequence[Row]] = {
        "attributes": found.to_frame().to_dict("records"),
        "held-out": [asdict(held)],
    }
    if rows:
        tables["features"] = rows
    return Answer(_QUESTION, _METHOD, findings, tables, {"scores": _figure(held, rows)})


def best_single_column(columns: Array, has: Array, rng: np.random.Generator) -> tuple[float, int]:
    """Return the ROC area of the column that best tells `has`, and that column's index.

    The column and its sign are chosen on one half of the rows and scored on the other, both ways.
    """
    halves = np.zeros(len(has), int)
    for side in (has, ~has):
        halves[side] = rng.permutation(side.sum()) % 2
    first, second = (_roc_areas(columns[halves == k], has[halves == k]) - 0.5 for k in (0, 1))
    earned = [
        np.sign(chosen[k := np.abs(chosen).argmax()]) * scored[k]
        for chosen, scored in ((first, second), (second, first))
    ]
    return 0.5 + float(np.mean(earned)), int(np.abs(first + second).argmax())


def _roc_areas(columns: Array, has: Array) -> Array:
    mean_ranks = rankdata(columns, axis=0)[has].mean(axis=0)
    areas: Array = (mean_ranks - (has.sum() + 1) / 2) / (~has).sum()
    return areas


def _contenders(text: StudiedText, found: Attributes, seed: int) -> dict[str, Array]:
    """Return each kind of column, for the first words."""
    rng, target = np.random.default_rng(seed), smoothed_pmi(text.counts)
    pairs = principal_axes(target, found.count)
    axes = principal_coordinates(target, pairs, target.project, found.count)[:SCORED_WORDS]
    turn = special_ortho_group.rvs(found.count, random_state=rng) if found.count > 1 else np.eye(1)
    scores = found.scores[:SCORED_WORDS]
    return {
        "attributes": scores,
        "axes": axes,
        "rotated": axes / axes.std(axis=0) @ turn,
        "values": found.values[:SCORED_WORDS],
        "signs": axes > axes[: target.size].mean(axis=0),
        "shuffled": rng.permutation(scores),
    }


def _score(
    name: str, norms: Norms, found: Attributes, contenders: Mapping[str, Array], seed: int
) -> Iterator[Row]:
    words = found.vocabulary.words[:SCORED_WORDS]
    ids = [i for i, word in enumerate(words) if word in norms.words]
    for feature, having in sorted(norms.features.items()):
        has = np.array([words[i] in having for i in ids], bool)
        if min(has.sum(), (~has).sum()) >= MIN_WORDS:
            best = {
                kind: best_single_column(columns[ids], has, np.random.default_rng(seed))
                for kind, columns in contenders.items()
            }
            about = {"set": name, "feature": feature, "words": len(ids), "having": int(has.sum())}
            areas = {kind: area for kind, (area, _) in best.items()}
            yield {**about, **areas, "best_attribute": best["attributes"][1] + 1}


def _held_out_finding(held: HeldOut) -> Finding:
    return Finding(
        _HELD_OUT,
        f"{held.count} binary attributes explain {held.attributes:.1%} of the variance of the"
        f" held-out PMI, or {held.tuned:.1%} with their values tuned to fit. The two halves share"
        f" {held.ceiling:.1%}; the rest is noise.",
        f"As many principal axes explain {held.low_rank:.1%}, their signs {held.signs:.1%}, and"
        f" the attributes permuted at random {held.shuffled:.1%}.",
        asdict(held),
    )


def _binary_finding(text: StudiedText, found: Attributes, seed: int) -> Finding:
    mixed = attributes(stages.count(shuffled(text.corpus, seed), preset=PRESET), seed=seed)
    low, middle, high = np.quantile(found.separations, [0, 0.5, 1]).tolist()
    more = "" if found.complete else ", and the text holds more"
    return Finding(
        _BINARY,
        f"{found.count} attributes are found{more}. Their separations run from {low:.2f} to"
        f" {high:.2f}, with a median of {middle:.2f}; a truly binary one has 1.",
        f"A bell curve cut in two has 0.64. In the same text shuffled, {mixed.count} are found.",
        {"count": found.count, "median_separation": middle, "shuffled_count": mixed.count},
    )


def _areas(rows: Sequence[Row], name: str) -> dict[str, Array]:
    return {k: np.array([row[k] for row in rows if row["set"] == name]) for k in _CONTENDERS}


def _feature_finding(name: str, rows: Sequence[Row]) -> Finding:
    areas = _areas(rows, name)
    if not (features := len(areas["axes"])):
        return Finding.not_run(name, f"pass text that has {MIN_WORDS} words of some feature")
    means = {kind: float(column.mean()) for kind, column in areas.items()}
    wins = int((areas["attributes"] > areas["axes"]).sum())
    return Finding(
        name,
        f"Over {features} features, the best attribute has a mean ROC area of"
        f" {means['attributes']:.3f}, and beats the best principal axis on {wins}.",
        f"Principal axes have {means['axes']:.3f}, randomly rotated ones {means['rotated']:.3f},"
        f" and shuffled attributes {means['shuffled']:.3f}.",
        {**means, "features": features, "wins": wins},
    )


def _figure(held: HeldOut, rows: Sequence[Row]) -> Figure:
    figure, (left, *right) = new_figure(1, 1 + bool(rows), panel=(4.0, 3.2))
    shares = {
        "ceiling": held.ceiling,
        f"{held.count} principal axes": held.low_rank,
        "attributes, tuned": held.tuned,
        f"{held.count} attributes": held.attributes,
        "signs of the axes": held.signs,
        "shuffled": held.shuffled,
    }
    colors = [FAINT, FAINT, COLORS[0], COLORS[0], FAINT, FAINT]
    bars = left.barh(list(shares), [100 * share for share in shares.values()], color=colors)
    left.bar_label(bars, fmt="%.1f", padding=2)
    left.invert_yaxis()
    left.set(title="Held-out PMI", xlabel="variance explained (%)", xmargin=0.12)
    for axes in right:
        axes.axline((0.5, 0.5), slope=1, color=INK, linewidth=0.6)
        for name, marker in zip(dict.fromkeys(row["set"] for row in rows), "os^D", strict=False):
            areas = _areas(rows, name)
            axes.plot(areas["axes"], areas["attributes"], marker, alpha=0.75, label=name)
        axes.set(title="ROC area for each feature", xlim=(0.4, 1.01), ylim=(0.4, 1.01))
        axes.set(xlabel="best principal axis", ylabel="best attribute")
        axes.legend(loc="lower right")
    return figure

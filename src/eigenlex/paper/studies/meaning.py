"""Does real text follow the attribute model, and do its attributes mean anything?

Attributes are fitted to a random half of the documents, and scored by the variance of the other
half's PMI that they explain. Then, for each feature that people gave to words, the one attribute
that best tells it is chosen on half of the words, and its ROC area is measured on the rest.
Principal axes get the same treatment, and so do a random rotation of them and attributes permuted
among the words.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu, special_ortho_group

from eigenlex.analysis.attributes.from_counts import smoothed_pmi
from eigenlex.analysis.attributes.from_matrix import principal_axes, principal_coordinates
from eigenlex.analysis.attributes.from_source import recover, score_held_out
from eigenlex.analysis.attributes.results import Attributes
from eigenlex.arrays import Array
from eigenlex.engine import stages
from eigenlex.model.settings import PRESETS
from eigenlex.paper.harness import MAX_WORDS, PRESET, Finding, Setup, StudiedText, Study, columns
from eigenlex.paper.studies.norms import Norms, read_norms, read_wordnet
from eigenlex.report.panels import Drawn, Lines, Plate
from eigenlex.report.style import COLORS, DOTS, FAINT, PREDICTED, UNNAMED, Row
from eigenlex.text.corpus import shuffled

MIN_WORDS = 20
"""A feature is scored if this many words have it, and as many lack it."""
_HELD_OUT, _BINARY, _FEATURES = "Held-out PMI", "Binary or graded", "Word features"


def study(setup: Setup) -> Study:
    """Score the attributes of real text on unseen text, and against feature norms and WordNet."""
    text, seed = setup.studied, setup.seed
    if text is None:
        yield from map(Finding.not_run, (_HELD_OUT, _BINARY, _FEATURES))
        return
    sets = {} if setup.norms is None else read_norms(setup.norms)
    if (wordnet := read_wordnet()) is not None:
        sets["WordNet"] = wordnet
    found = recover(text.counts, seed=seed)
    if not found.count:
        needs = "pass more text; no attribute stands out from noise in this"
        yield Finding.not_run(_HELD_OUT, needs)
        return
    held = score_held_out(text.corpus, PRESETS[PRESET].counting, count=found.count, seed=seed)
    contenders = _contenders(text, found, seed)
    rows = [row for name in sets for row in _score(name, sets[name], found, contenders, seed)]
    yield Finding(
        _HELD_OUT,
        f"{held.count} binary attributes explain {held.attributes:.1%} of the variance of the"
        f" held-out PMI, or {held.tuned:.1%} with their values tuned to fit. The two halves share"
        f" {held.ceiling:.1%}; the rest is noise.",
        f"As many principal axes explain {held.low_rank:.1%}, their signs {held.signs:.1%}, and"
        f" the attributes permuted at random {held.shuffled:.1%}.",
        asdict(held),
    )
    mixed = recover(stages.count(shuffled(text.corpus, seed), preset=PRESET), seed=seed)
    low, middle, high = np.quantile(found.separations, [0, 0.5, 1]).tolist()
    more = "" if found.complete else ", and the text holds more"
    yield Finding(
        _BINARY,
        f"{found.count} attributes are found{more}. Their separations run from {low:.2f} to"
        f" {high:.2f}, with a median of {middle:.2f}; a truly binary one has 1.",
        f"A bell curve cut in two has 0.64. In the same text shuffled, {mixed.count} are found.",
        {"count": found.count, "median_separation": middle, "shuffled_count": mixed.count},
    )
    yield from (_feature_finding(name, columns(rows, set=name), contenders) for name in sets)
    if setup.norms is None:
        yield Finding.not_run(_FEATURES, "pass --norms")
    if wordnet is None:
        yield Finding.not_run("WordNet", "install WordNet, or set WNSEARCHDIR")
    yield from (("attributes", list(found._rows())), ("held-out", [asdict(held)]))
    bars = Drawn(_HELD_OUT, "", held._shares(), _bars)
    areas, ends = Lines("ROC area for each feature", "", "axes", "attributes"), [0.4, 1]
    for name, marker in zip(dict.fromkeys(row["set"] for row in rows), "os^D", strict=False):
        areas.add(name, DOTS, {"marker": marker, "alpha": 0.75}, **columns(rows, set=name))
    areas.add("equal", PREDICTED, UNNAMED, axes=ends, attributes=ends)
    areas.set(xscale="linear", xlabel="best principal axis", ylabel="best attribute")
    yield "scores", Plate([bars, areas] if rows else [bars], size=(4.4, 3.2))
    if rows:
        yield "features", rows


def best_single_column(table: Array, has: Array, rng: np.random.Generator) -> tuple[float, int]:
    """Return the ROC area of the column that best tells `has`, and that column's index.

    The column and its sign are chosen on one half of the rows and scored on the other, both ways.
    """
    halves = np.zeros(len(has), int)
    for side in (has, ~has):
        halves[side] = rng.permutation(side.sum()) % 2
    first, second = (_roc_areas(table[halves == k], has[halves == k]) - 0.5 for k in (0, 1))
    earned = [
        np.sign(chosen[k := np.abs(chosen).argmax()]) * scored[k]
        for chosen, scored in ((first, second), (second, first))
    ]
    return 0.5 + float(np.mean(earned)), int(np.abs(first + second).argmax())


def _roc_areas(table: Array, has: Array) -> Array:
    wins = mannwhitneyu(table[has] * 1.0, table[~has] * 1.0, method="asymptotic").statistic
    return np.asarray(wins / (has.sum() * (~has).sum()))


def _contenders(text: StudiedText, found: Attributes, seed: int) -> dict[str, Array]:
    """Return each kind of column, for the first words."""
    rng, target = np.random.default_rng(seed), smoothed_pmi(text.counts)
    pairs = principal_axes(target, found.count)
    axes = principal_coordinates(target, pairs, target.project, found.count)[:MAX_WORDS]
    turn = special_ortho_group.rvs(found.count, random_state=rng) if found.count > 1 else np.eye(1)
    scores = found.scores[:MAX_WORDS]
    return {
        "attributes": scores,
        "axes": axes,
        "rotated": axes / axes.std(axis=0) @ turn,
        "values": found.values[:MAX_WORDS],
        "signs": axes > axes[: target.size].mean(axis=0),
        "shuffled": rng.permutation(scores),
    }


def _score(
    name: str, norms: Norms, found: Attributes, contenders: Mapping[str, Array], seed: int
) -> Iterator[Row]:
    words = found.vocabulary.words[:MAX_WORDS]
    ids = [i for i, word in enumerate(words) if word in norms.words]
    for feature, having in sorted(norms.features.items()):
        has = np.array([words[i] in having for i in ids], bool)
        if min(has.sum(), (~has).sum()) >= MIN_WORDS:
            best = {
                kind: best_single_column(table[ids], has, np.random.default_rng(seed))
                for kind, table in contenders.items()
            }
            about = {"set": name, "feature": feature, "words": len(ids), "having": int(has.sum())}
            areas = {kind: area for kind, (area, _) in best.items()}
            yield {**about, **areas, "best_attribute": best["attributes"][1] + 1}


def _feature_finding(name: str, areas: Mapping[str, Any], kinds: Iterable[str]) -> Finding:
    if not (features := len(areas.get("axes", ()))):
        return Finding.not_run(name, f"pass text that has {MIN_WORDS} words of some feature")
    means = {kind: float(np.mean(areas[kind])) for kind in kinds}
    wins = int(np.greater(areas["attributes"], areas["axes"]).sum())
    return Finding(
        name,
        f"Over {features} features, the best attribute has a mean ROC area of"
        f" {means['attributes']:.3f}, and beats the best principal axis on {wins}.",
        f"Principal axes have {means['axes']:.3f}, randomly rotated ones {means['rotated']:.3f},"
        f" and shuffled attributes {means['shuffled']:.3f}.",
        {**means, "features": features, "wins": wins},
    )


def _bars(axes: Any, rows: Sequence[Row]) -> None:
    fits, shares = columns(rows).values()
    bars = axes.barh(fits, shares, color=[COLORS[0]] * 2 + [FAINT] * 4)
    axes.bar_label(bars, fmt="{:.1%}", padding=2)
    axes.invert_yaxis()
    axes.set(xlabel="share of the variance explained", xmargin=0.2)

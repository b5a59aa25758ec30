"""Does a family need its own pairs, in the matrix or in the text?

The pairs' PMI entries are set to zero, as in the paper; or every sentence that holds both words of
a pair is deleted, and the text is counted again. One control removes as much at random. The matched
one takes as much from the same words: entries of like value in the same rows, or sentences of each
pair's rarer word. Accuracies are means over families.
"""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from eigenlex.paper.ablation import LEVELS, Ablation, ablate
from eigenlex.paper.harness import MAX_WORDS, PRESET, Finding, Setup, Study, number
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.report.panels import Lines, Plate
from eigenlex.report.style import BLACK, BLUE, DOTS, PREDICTED, UNNAMED, YELLOW, Row

ATTRIBUTES, PAIRS = 8, 500_000
_UNITS = {"matrix": "entries", "corpus": "sentences"}
_ACCURACIES = ("before", "after", "control", "matched")


def study(setup: Setup) -> Study:
    """Remove pairs at both levels, from sampled text and from real text."""
    # With unlike strengths, ε alone loses the weakest attribute before anything is removed.
    model = AttributeModel.random(ATTRIBUTES, seed=setup.seed, low=0.4, high=0.6)
    sample, questions = model.sample(PAIRS, seed=setup.seed), model.analogies()
    remove = partial(ablate, matched=True, preset=PRESET, seed=setup.seed)
    on_sample = partial(remove, rule="paper", dim=ATTRIBUTES, window=1, damping=0, epsilon=0.1)
    sampled = [on_sample(sample, questions, level=level) for level in LEVELS]
    yield from (_finding("Sampled text, one attribute at a time", found) for found in sampled)
    yield "sampled", _rows(sampled)
    if (text := setup.studied) is None:
        yield from (Finding.not_run(f"Real text, from the {level}") for level in LEVELS)
        return
    on_text = partial(remove, together=True, max_words=MAX_WORDS)
    real = [on_text(text.sources, text.analogies, level=level) for level in LEVELS]
    yield from (_finding("Real text, all families at once", found) for found in real)
    yield from (("families", _rows(real)), ("families", Plate(list(map(_panel, real)))))


def _rows(ablations: Sequence[Ablation]) -> list[Row]:
    return [{"level": one.level, **asdict(family)} for one in ablations for family in one.families]


def _finding(text: str, found: Ablation) -> Finding:
    topic, families = f"{text}, from the {found.level}", found.families
    scored = [f for f in families if f.after is not None and f.matched is not None]
    if found.after is None:
        return Finding.not_run(topic, families[0].note or "no family could be scored again")
    gaps = [(f.after or 0) - (f.matched or 0) for f in scored]
    values = {name: getattr(found, name) for name in _ACCURACIES}
    values["removed"] = float(np.mean([family.removed for family in scored]))
    values["left"] = left = scored[0].left if found.together else None
    values["error"] = float(np.std(gaps, ddof=1) / np.sqrt(len(gaps))) if gaps[1:] else None
    kept = "" if left is None else f" The pairs keep {left:.0%} of their counts."
    return Finding(
        topic,
        f"Without {values['removed']:,.0f} {_UNITS[found.level]}, accuracy goes from"
        f" {found.before:.1%} to {found.after:.1%}.{kept}",
        f"{found.control:.1%} at random and {found.matched:.1%} matched; over {len(scored)}"
        f" families, the standard error of the gap to that is {number(values['error'], '.1%')}.",
        values,
    )


def _panel(found: Ablation) -> Lines:
    table = [[getattr(family, name) for name in _ACCURACIES] for family in found.families]
    before, after, control, matched = 100 * np.array(table, float).T
    panel = Lines(f"Removed from the {found.level}", "", "before", "change")
    panel.add("no change", PREDICTED, UNNAMED, before=[0, 100], change=0)
    for name, accuracy, look in (
        ("as much at random", control, BLACK | {"marker": "+"}),
        ("matched", matched, YELLOW | {"marker": "s", "fillstyle": "none"}),
        ("the pairs", after, BLUE),
    ):
        panel.add(name, DOTS, look, before=before, change=accuracy - before)
    return panel.set(xscale="linear", xlabel="accuracy before, %", ylabel="change, points")

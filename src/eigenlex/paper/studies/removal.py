"""Does a family need its own pairs, in the matrix or in the text?"""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from eigenlex.paper.ablation import LEVELS, Ablation, ablate
from eigenlex.paper.harness import MAX_WORDS, PRESET, Answer, Finding, Setup, number
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.report.style import COLORS, FAINT, Figure, Row, new_figure

ATTRIBUTES, PAIRS = 8, 500_000
_UNITS = {"matrix": "entries", "corpus": "sentences"}
_ACCURACIES = ("before", "after", "control", "matched")


def study(setup: Setup) -> Answer:
    """Remove pairs at both levels, from sampled text and from real text."""
    # With unlike strengths, ε alone loses the weakest attribute before anything is removed.
    model = AttributeModel.random(ATTRIBUTES, seed=setup.seed, low=0.4, high=0.6)
    sample, questions = model.sample(PAIRS, seed=setup.seed), model.analogies()
    remove = partial(ablate, matched=True, preset=PRESET, seed=setup.seed)
    on_sample = partial(remove, rule="paper", dim=ATTRIBUTES, window=1, damping=0, epsilon=0.1)
    sampled = [on_sample(sample, questions, level=level) for level in LEVELS]
    findings = [_finding("Sampled text, one attribute at a time", found) for found in sampled]
    tables, figures = {"sampled": _rows(sampled)}, {}
    if (text := setup.studied) is None:
        findings += [Finding.not_run(f"Real text, from the {level}") for level in LEVELS]
    else:
        on_text = partial(remove, together=True, max_words=MAX_WORDS)
        real = [on_text(text.sources, text.analogies, level=level) for level in LEVELS]
        findings += [_finding("Real text, all families at once", found) for found in real]
        tables["families"], figures["families"] = _rows(real), _figure(real)
    return Answer(
        "Does a family need its own pairs, in the matrix or in the text?",
        "The pairs' PMI entries are set to zero, as in the paper; or every sentence that holds both"
        " words of a pair is deleted, and the text is counted again. One control removes as much at"
        " random. The matched one takes as much from the same words: entries of like value in the"
        " same rows, or sentences of each pair's rarer word. Accuracies are means over families.",
        findings,
        tables,
        figures,
    )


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
    values["left"] = scored[0].left if found.together else None
    values["error"] = float(np.std(gaps, ddof=1) / np.sqrt(len(gaps))) if gaps[1:] else None
    left = (
        "" if values["left"] is None else f" The pairs keep {values['left']:.0%} of their counts."
    )
    return Finding(
        topic,
        f"Without {values['removed']:,.0f} {_UNITS[found.level]}, accuracy goes from"
        f" {found.before:.1%} to {found.after:.1%}.{left}",
        f"{found.control:.1%} at random and {found.matched:.1%} matched; over {len(scored)}"
        f" families, the standard error of the gap to that is {number(values['error'], '.1%')}.",
        values,
    )


def _figure(ablations: Sequence[Ablation]) -> Figure:
    figure, panels = new_figure(1, len(ablations), panel=(4.2, 3.0))
    panels[1].sharey(panels[0])
    for axes, found in zip(panels, ablations, strict=True):
        table = [[getattr(family, name) for name in _ACCURACIES] for family in found.families]
        before, after, control, matched = 100 * np.array(table, float).T
        axes.axhline(0, color=FAINT, linewidth=0.7)
        axes.plot(before, control - before, "+", color="black", label="as much at random")
        axes.plot(before, matched - before, "s", color=COLORS[4], label="matched", fillstyle="none")
        axes.plot(before, after - before, "o", color=COLORS[0], label="the pairs")
        axes.set(xlabel="a family's accuracy before, %", title=f"Removed from the {found.level}")
    panels[0].set(ylabel="change, points")
    panels[0].legend()
    return figure

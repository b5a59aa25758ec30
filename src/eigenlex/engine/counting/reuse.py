"""Going on from finished work: a corpus that was read, or counts that were made, earlier."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from eigenlex.errors import EigenlexError, flag, warn
from eigenlex.model.counts import Counts
from eigenlex.model.settings import Recipe, for_vocabulary
from eigenlex.text.corpus import Corpus

_FROM_READING = (
    *("tokenizer", "language", "min_count", "max_words", "min_documents", "stop_words"),
    *("phrases", "phrase_list"),
)
_NOTABLE_LOSS = 0.1


def check_reuse(source: Corpus | Counts, recipe: Recipe) -> None:
    """Refuse a given setting that finished work contradicts, and warn of a preset that it does."""
    name = (source.path or "The table of counts") if isinstance(source, Counts) else "The corpus"
    if source.origin is None:
        _warn_unused(name, recipe)
    differing = _differences(source, recipe)
    _refuse_given(name, differing, recipe, ", or start again from the text")
    no_near = differing.get("near_contexts") == 0
    if no_near and recipe.fitting.near_weight != 0:
        warn(f"{name} was made without near contexts, so the vectors will know less grammar.")
    if recipe.preset == "paper" and differing:
        flags = ", ".join(_spelt(key, made) for key, made in differing.items())
        warn(f"{name} was made with {flags}, unlike the preset paper.")


def recipe_over(old: Counts, recipe: Recipe) -> Recipe:
    """Return a recipe that counts new text so that it can be added to `old`."""
    name = old.path or "The vocabulary"
    if old.origin is None or old.counting is None:
        raise EigenlexError(
            f"{name} was not counted from text by eigenlex, so its settings are unknown."
            " Pass counts that `eigenlex count` wrote as --vocabulary."
        )
    reading = {key: getattr(old.origin.reading, key) for key in _FROM_READING}
    copied = reading | asdict(old.counting)
    differing = {key: made for key, made in _differences(old, recipe).items() if key in copied}
    _refuse_given(name, differing, recipe, ": --vocabulary copies it")
    return replace(recipe, reading=replace(recipe.reading, **reading), counting=old.counting)


def check_coverage(corpus: Corpus, old: Counts) -> None:
    """Warn if the old words hold much less of the new text than of their own."""
    assert old.origin is not None
    before = np.asarray(old.vocabulary.counts).sum() / old.origin.tokens
    now = np.asarray(corpus.vocabulary.counts).sum() / corpus.origin.tokens
    if now < before - _NOTABLE_LOSS:
        warn(
            f"The vocabulary holds {now:.0%} of the new text's tokens, against {before:.0%} of its"
            " own. The rest are left out; to add their words, count all the text again."
        )


def _spelt(setting: str, value: object) -> str:
    """Name a setting with its value, for a message. Of a list, only the length is given."""
    if isinstance(value, tuple):
        return f"{_shown(value)} as {flag(setting)}"
    return f"{flag(setting)}={value}"


def _shown(value: object) -> str:
    if not isinstance(value, list | tuple):
        return str(value)
    return ", ".join(map(repr, value)) if 0 < len(value) <= 3 else f"a list of {len(value):,}"


def _warn_unused(name: str, recipe: Recipe) -> None:
    """Warn of the settings of text and counting that were given for another tool's counts."""
    unused = [*asdict(recipe.reading), *asdict(recipe.counting)]
    unused += ["near_weight"] if recipe.fitting.near_weight else []
    if flags := [flag(key) for key in recipe.given if key in unused]:
        verb = "are" if flags[1:] else "is"
        warn(
            f"{name} was counted elsewhere, and is used as it is, so {', '.join(flags)} {verb} not"
            " used. Count from text to apply such settings."
        )


def _differences(source: Corpus | Counts, recipe: Recipe) -> dict[str, Any]:
    """Return the settings that made some work, where a recipe would have used others."""
    wanted = asdict(recipe.reading)
    if isinstance(source, Counts) and source.counting:
        wanted |= asdict(for_vocabulary(recipe.counting, len(source.vocabulary)))
        wanted["near_contexts"] = min(recipe.counting.near_contexts, source.contexts)
    return {key: value for key, value in settings_of(source).items() if value != wanted[key]}


def _refuse_given(name: str, differing: Mapping[str, Any], recipe: Recipe, advice: str) -> None:
    for key, made in differing.items():
        if key in recipe.given:
            raise EigenlexError(
                f"{name} was made with {_spelt(key, made)}, not {_shown(recipe.given[key])}."
                f" Leave that setting out{advice}."
            )


def settings_of(work: Corpus | Counts) -> dict[str, Any]:
    """Return the settings that made some work, as far as they are known."""
    made = asdict(work.origin.reading) if work.origin else {}
    return made | asdict(work.counting) if isinstance(work, Counts) and work.counting else made

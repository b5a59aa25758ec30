"""Does a family need its own pairs? Remove them, fit again, and compare with a control.

Pairs leave the matrix or the corpus, and each way has two controls. They are arrays of word ids of
shape (n, 2), the rarer word first.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from eigenlex.analysis.scoring.analogies import score_analogies
from eigenlex.analysis.scoring.questions import Questions, every_pair, load_analogies
from eigenlex.arrays import Array
from eigenlex.engine.fitting.fit import fit
from eigenlex.engine.fitting.memory import count_for_fit
from eigenlex.engine.inputs import is_stored_source
from eigenlex.engine.stages import configured, to_corpus, to_counts
from eigenlex.engine.targets.standard import make_target
from eigenlex.engine.training_data import provenance_of
from eigenlex.errors import EigenlexError, require_choice, require_whole, suppress_warnings, warn
from eigenlex.model.analogies import Analogies
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import Block, Tabular, TextTable
from eigenlex.model.search.rules import find_rule
from eigenlex.model.settings import Recipe, TrainKeywords, takes
from eigenlex.paper.perturb import remove_pairs
from eigenlex.runtime.resources import current
from eigenlex.runtime.threads import report, silence, stage
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources, find_paths, sort_sources
from eigenlex.text.tokenizing.sentences import Sentences, find_sentences, require_rereadable

_LIKE_ENTRIES = 5
"""A matched entry is drawn from this many of its row, those nearest in value to the true one."""


class MatrixRemoval:
    """The parts are entries (word, context), which get the value of two independent words."""

    nothing = "none of its pairs has an entry in the matrix"

    def __init__(self, source: Sources | Corpus | Counts, recipe: Recipe) -> None:
        self.counts = counts = to_counts(source, recipe, models_in_memory=2)
        self.target = make_target(counts, recipe.fitting)
        self.model = fit(counts, recipe.fitting, preset=recipe.preset, target=self.target).embedding
        self.made = provenance_of(self.model)

    def holding(self, pairs: Array) -> Array:
        """Return the pairs that have an entry, which takes one word that is a context."""
        return np.asarray(pairs[pairs[:, 1] < self.target.size])

    def at_random(self, parts: Array, rng: np.random.Generator) -> Array:
        """Return as many entries of the core, off its diagonal."""
        size = self.target.size
        cells = size * (size - 1) // 2
        drawn = rng.choice(cells, min(len(parts), cells), replace=False)
        rows = ((1 + np.sqrt(1 + 8.0 * drawn)) // 2).astype(np.int64)
        return np.column_stack([rows, drawn - rows * (rows - 1) // 2])

    def matched(self, pairs: Array, rng: np.random.Generator) -> Array:
        """Return for each entry another of the same row, and of about the same value."""
        entries, chosen = self.holding(pairs), []
        taken: dict[int, list[int]] = defaultdict(list)
        for word, context in entries.tolist():
            taken[word].append(context)
            taken[context].append(word)
        for word, context in entries.tolist():
            row = self.target.rows(np.array([word]))[0]
            free = np.flatnonzero(~np.isin(np.arange(len(row)), [word, *taken[word]]))
            nearest = np.argsort(np.abs(row[free] - row[context]), kind="stable")
            if len(free):
                other = int(rng.choice(free[nearest[:_LIKE_ENTRIES]]))
                taken[word].append(other)
                taken[other].append(word)
                chosen.append((word, other))
        return np.array(chosen, np.int64).reshape(-1, 2)

    def without(self, parts: Array) -> Embedding:
        """Factor the matrix again. Its other entries, and the marginals, stay as they are."""
        fitting = self.made.fitting
        edited = remove_pairs(self.target, parts, value=float(fitting.target == "ratio"))
        return fit(self.counts, fitting, preset=self.made.preset, target=edited).embedding


class CorpusRemoval:
    """The parts are sentences, by number. The vocabulary stays, so the questions do too."""

    nothing = "no sentence holds both words of a pair"

    def __init__(self, source: Sources | Corpus | Counts, recipe: Recipe, asked: Analogies) -> None:
        self.corpus, self.sentences = _text(source, recipe)
        self.counts = to_counts(self.corpus, recipe, models_in_memory=2)
        self.model = fit(self.counts, recipe.fitting, preset=recipe.preset).embedding
        self.made, known = provenance_of(self.model), self.corpus.vocabulary
        # Find the rising numbers of the sentences that hold each word of a pair.
        words, ids, size = np.unique(every_pair(asked, known)), self.corpus.ids, len(self.sentences)
        wanted = np.isin(np.arange(len(known) + 1), words)
        places = np.flatnonzero(wanted[np.minimum(ids, len(known))])
        numbers = np.searchsorted(self.sentences.starts, places, "right") - 1
        owners, numbers = np.divmod(np.unique(ids[places].astype(np.int64) * size + numbers), size)
        runs = np.split(numbers, np.searchsorted(owners, words[1:]))
        self._by_word = dict(zip(words.tolist(), runs, strict=False))

    def holding(self, pairs: Array) -> Array:
        """Return the sentences that hold both words of some pair."""
        return np.unique(np.concatenate([np.zeros(0, np.int64), *map(self._shared, pairs)]))

    def at_random(self, parts: Array, rng: np.random.Generator) -> Array:
        """Return sentences with as many tokens in all."""
        order, lengths = rng.permutation(len(self.sentences)), self.sentences.lengths
        return order[: np.searchsorted(np.cumsum(lengths[order]), lengths[parts].sum()) + 1]

    def matched(self, pairs: Array, rng: np.random.Generator) -> Array:
        """Take as many sentences of each pair's rarer word, with or without its partner."""
        counted, drawn = np.zeros((2, len(self.sentences)), bool)
        for pair in pairs[np.argsort(-pairs[:, 0], kind="stable")]:
            shared, own = self._shared(pair), self._by_word[pair[0]]
            drawn[rng.permutation(own[~drawn[own]])[: np.count_nonzero(~counted[shared])]] = True
            counted[shared] = True
        return np.flatnonzero(drawn)

    def without(self, parts: Array) -> Embedding:
        """Count and fit what remains."""
        return fit(self._recounted(parts), self.made.fitting, preset=self.made.preset).embedding

    def left(self, pairs: Array, parts: Array) -> float | None:
        """Return the share of the pairs' counts that neighbouring sentences still supply."""
        words, contexts = pairs[pairs[:, 1] < self.counts.contexts].T
        words, rows = np.unique(words, return_inverse=True)

        def total(counts: Counts) -> float:
            return float(counts.wide.take(words).to_scipy(counts.contexts)[rows, contexts].sum())

        before = len(words) and total(self.counts)
        return total(self._recounted(parts)) / before if before else None

    def _recounted(self, parts: Array) -> Counts:
        corpus, places = self.corpus, self.sentences.places(parts)
        vocabulary, gone = corpus.vocabulary, corpus.ids[places]
        assert vocabulary.counts is not None and self.made.counting is not None
        lost = np.bincount(gone[gone < len(vocabulary)], minlength=len(vocabulary))
        rest = Corpus(
            replace(vocabulary, counts=vocabulary.counts - lost),
            np.delete(corpus.ids, places),
            replace(corpus.origin, tokens=corpus.origin.tokens - len(places)),
        )
        return count_for_fit(rest, self.made.counting, self.made.fitting)

    def _shared(self, pair: Array) -> Array:
        return np.intersect1d(self._by_word[pair[0]], self._by_word[pair[1]], assume_unique=True)


Removal = MatrixRemoval | CorpusRemoval
"""Trains its `model` on all the data, chooses parts that hold some pairs, and fits without."""


LEVELS = ("matrix", "corpus")
_UNASKED = "none of its questions has all its words in the vocabulary"
_LEGENDS = {
    "matrix": (
        "After: with the pairs' entries set to independence. Control: as many entries at random.",
        "Matched: as many entries of the same rows, with like values.",
    ),
    "corpus": (
        "After: without the sentences that hold a pair. Control: as many tokens at random.\n"
        "Left: the share of the pairs' counts that neighbouring sentences still supply.",
        "Matched: as many sentences of the same words, at random.",
    ),
}


@dataclass(frozen=True)
class FamilyAblation:
    """One family's accuracies. What cannot be measured is None, and `note` says why.

    Attributes:
        answered: The questions behind each accuracy.
        before: With all the data.
        after: Without the pairs.
        control: Without as much data, chosen at random.
        matched: Without as much data about the same words; None unless it was asked for.
        removed: The number of entries or sentences taken out; if `together`, for all families.
        left: The share of those pairs' counts that the corpus still has, from other sentences.
    """

    name: str
    answered: int
    before: float | None
    after: float | None = None
    control: float | None = None
    matched: float | None = None
    removed: int = 0
    left: float | None = None
    note: str | None = None


@dataclass(frozen=True)
class Ablation(Tabular):
    """The result of `ablate`.

    Attributes:
        level: `matrix` or `corpus`.
        together: Whether the pairs of all families were removed at once.
        families: Each family, in the order of the questions.
        before: The mean over those families that have every accuracy; None if there are none.
            Likewise `after`, `control` and `matched`.
    """

    level: str
    together: bool
    families: tuple[FamilyAblation, ...]
    protocol: str
    before: float | None = None
    after: float | None = None
    control: float | None = None
    matched: float | None = None

    def _rows(self) -> Iterable[Any]:
        return self.families

    def _caption(self) -> str:
        return f"Pairs removed from the {self.level}. Accuracy: {self.protocol}."

    def _text(self) -> Iterator[Block]:
        rows = [dict(vars(family)) for family in self.families]
        mean = {**vars(self), "name": "mean"}
        if self.together:  # What was removed is then the same for all, and is shown once.
            for row in rows:
                amounts = {name: row.pop(name) for name in ("removed", "left")}
                mean |= amounts if amounts["removed"] else {}
        shares = {name: f"{{{name}:.1%}}" for name in ("before", "after", "control", "matched")}
        unit = "entries" if self.level == "matrix" else "sentences"
        columns = {"family": "{name}", "answered": "{answered:,}", **shares, unit: "{removed:,}"}
        yield TextTable([*rows, mean], columns | {"left": "{left:.1%}"})
        matched = any(family.matched is not None for family in self.families)
        yield from ("", *_LEGENDS[self.level][: 1 + matched], f"Accuracy: {self.protocol}.")


@takes(TrainKeywords)
def ablate(
    source: Sources | Corpus | Counts,
    questions: Questions = None,
    *,
    level: str = "matrix",
    together: bool = False,
    matched: bool = False,
    rule: str = "add",
    preset: str = "default",
    seed: int = 0,
    **settings: Unpack[TrainKeywords],
) -> Ablation:
    """Remove each family's pairs and score it again. Each accuracy costs about one training.

    Args:
        source: Text, as for `train`; for the level `matrix`, counts will do.
        questions: A path, or as for `load_questions`; by default a small English set.
        level: `matrix` gives each pair's entries the value of two independent words. `corpus`
            deletes every sentence that holds both words of a pair, and counts again.
        together: Remove the pairs of all families at once, which takes one fit for them all.
        matched: Add a harder control, which takes as much data from the same words.
        rule: The rule by which accuracy is scored.
        preset: As for `train`.
        seed: The seed of the controls.
        **settings: As for `train`.
    """
    require_choice("--level", level, LEVELS)
    require_whole("--seed", seed, 0)
    find_rule(rule)
    analogies = load_analogies(questions)
    with configured(preset, settings) as recipe:
        kind = MatrixRemoval if level == "matrix" else partial(CorpusRemoval, asked=analogies)
        removal = kind(source, recipe)
        with stage("evaluate"):
            before = score_analogies(removal.model, analogies, rule=rule)
        scores = before.families
        families = [FamilyAblation(s.name, s.answered, s.accuracy, note=_UNASKED) for s in scores]
        asked = [k for k, family in enumerate(families) if family.answered]
        groups = [asked] if together and asked else [[k] for k in asked]
        with stage("ablate"):
            for done, group in enumerate(groups, 1):
                with silence(), suppress_warnings():
                    own = Analogies([analogies.families[k] for k in group])
                    changes = _trial(removal, own, rule, matched, seed)
                for k, change in zip(group, changes, strict=True):
                    families[k] = replace(families[k], **change)
                report(done / len(groups))
    names = ["before", "after", "control", *["matched"] * matched]
    rows = [[getattr(family, name) for name in names] for family in families]
    whole = [row for row in rows if None not in row]
    means = dict(zip(names, np.mean(whole, axis=0).tolist(), strict=True)) if whole else {}
    return Ablation(level, together, tuple(families), before.protocol, **means)


def _text(source: Sources | Corpus | Counts, recipe: Recipe) -> tuple[Corpus, Sentences]:
    if isinstance(source, Counts) or is_stored_source(source):
        raise EigenlexError(
            "--level=corpus deletes sentences, which counts do not keep. Pass the text itself, or"
            " --level=matrix."
        )
    if current().memory is not None:
        warn(
            "--memory bounds each fit, but --level=corpus also holds the whole text and its"
            " sentences in memory. --level=matrix stays within it."
        )
    documents = None
    if not isinstance(source, Corpus):
        paths, rest = sort_sources(source)
        if rest is None:
            require_rereadable(paths := find_paths(paths))
        else:
            documents = list(rest)
        source = to_corpus(documents or paths, recipe)
    with stage("read"):
        return source, find_sentences(source, documents)


def _trial(
    removal: Removal, families: Analogies, rule: str, matched: bool, seed: int
) -> list[dict[str, Any]]:
    """Remove some families' pairs at once, and return the fields of each that this measures."""
    pairs = every_pair(families, removal.counts.vocabulary)
    if len(parts := removal.holding(pairs)) == 0:
        return [{"note": f"{removal.nothing}, so nothing was removed"} for _ in families]
    rng = np.random.default_rng([seed, int(pairs.sum())])  # The controls depend on nothing else.
    removals = {"after": parts, "control": removal.at_random(parts, rng)}
    if matched:
        removals["matched"] = removal.matched(pairs, rng)
    left = removal.left(pairs, parts) if isinstance(removal, CorpusRemoval) else None
    shared: dict[str, Any] = {"removed": len(parts), "left": left, "note": None}
    found: list[dict[str, Any]] = [{} for _ in families]
    for name, chosen in removals.items():
        try:
            scores = score_analogies(removal.without(chosen), families, rule=rule).families
        except EigenlexError as error:
            shared["note"] = f"what remains cannot be fitted. {error}".rstrip(".")
        else:
            found = [own | {name: score.accuracy} for own, score in zip(found, scores, strict=True)]
    return [own | shared for own in found]

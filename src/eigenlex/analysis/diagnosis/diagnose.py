"""From a model and its questions to a diagnosis of each family."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from eigenlex.analysis.diagnosis import additivity
from eigenlex.analysis.diagnosis.additivity import Halves, SplitRows, count_half
from eigenlex.analysis.scoring.analogies import FamilyScore, score_analogies
from eigenlex.analysis.scoring.questions import (
    Questions,
    aligned_pairs,
    known_pairs,
    load_analogies,
    rank_correlation,
)
from eigenlex.arrays import Array, row_norms
from eigenlex.engine.targets.counted import CountedTarget
from eigenlex.engine.targets.standard import make_target
from eigenlex.engine.training_data import Source, corpus_of, counts_of, provenance_of
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.analogies import Analogies, Family, Question
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.results import Block, Tabular, TextTable
from eigenlex.model.search.rules import find_rule
from eigenlex.model.sketches import dot_plot
from eigenlex.runtime.progress import stage
from eigenlex.runtime.threads import slices, thread_map

_NOISE = {
    "documents": "measured between two halves of the documents",
    "counts": "estimated from the counts alone, which understates it; pass the text with --corpus",
    "none": "not corrected for, because the counts are not whole numbers",
}
_COLUMNS = {
    "family": "{name}",
    "pairs": "{pairs:,}",
    "departure": "{departure:.2f}",
    "raw": "{raw_departure:.2f}",
    "noise": "{noise:.1%}",
    "dimension": "{dimension}",
    "predicted": "{predicted:.2f}",
    "accuracy": "{accuracy:.1%}",
}


@dataclass(frozen=True)
class Breaker:
    """A context on which the pairs disagree: its `share` of the departure, and the worst `pair`."""

    context: str
    share: float
    pair: tuple[str, str]


@dataclass(frozen=True)
class FamilyDiagnosis:
    """One family, or one analogy. What cannot be measured is None, and `note` says why.

    Attributes:
        name: The family's name.
        accuracy: The model's score, as `evaluate` gives it. Nothing else here depends on it.
        answered: The questions behind that score.
        pairs: The number of pairs whose words are known.
        predicted: How much better the rows of true pairs close into parallelograms than those of
            false pairs, from 0 (chance) to 1. It ranks families, and is no estimate of accuracy.
            For one analogy, 1 over its rank among itself and the analogies of look-alike words.
        departure: 0 if the rows are additive, 1 if the differences are unrelated; free of noise.
        raw_departure: The same with the counting noise left in.
        noise: The share of the raw differences between pairs that is counting noise.
        dimension: How many leading dimensions hold half of what the pairs' offsets share.
        frequency: The geometric mean of the words' counts.
        breaking: The contexts that add most to the departure.
        carrying: The contexts that most favour the first words, and the second words.
        note: Why something is missing.
    """

    name: str
    accuracy: float | None
    answered: int
    pairs: int
    predicted: float | None = None
    departure: float | None = None
    raw_departure: float | None = None
    noise: float | None = None
    dimension: int | None = None
    frequency: float | None = None
    breaking: tuple[Breaker, ...] = ()
    carrying: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    note: str | None = None


@dataclass(frozen=True)
class Diagnosis(Tabular):
    """The result of `diagnose`.

    Attributes:
        families: Each family, in the order of the questions.
        spearman: The rank correlation of `predicted` with `accuracy`; None under five families.
        frequency_spearman: The control: that of `frequency` with `accuracy`, on the same families.
        halves: What was divided in two to measure the noise: `documents`; `counts`, if the text
            is not at hand; or `none`, for counts that are not whole numbers.
        protocol: How `accuracy` was scored.
    """

    families: tuple[FamilyDiagnosis, ...]
    spearman: float | None
    frequency_spearman: float | None
    halves: str
    protocol: str

    def _rows(self) -> Iterator[dict[str, object]]:
        for family in self.families:
            row = {**vars(family), "breaking": [breaker.context for breaker in family.breaking]}
            row["carrying_first"], row["carrying_second"] = row.pop("carrying")
            yield row

    def _text(self) -> Iterator[Block]:
        yield TextTable(self.families, _COLUMNS)
        for family in self.families:
            if family.breaking or any(family.carrying):
                yield f"\n{family.name}"
            if any(family.carrying):
                sides = (", ".join(side) or "-" for side in family.carrying)
                yield "  carried by  " + "  ->  ".join(sides)
            if family.breaking:
                worst = (f"{b.context} {b.share:.1%} ({':'.join(b.pair)})" for b in family.breaking)
                yield "  broken by   " + ", ".join(worst)
        yield "\nDeparture is 0 for additive rows and 1 for unrelated pairs."
        yield "Predicted runs from 0 to 1; it ranks, and is no estimate of accuracy."
        yield f"Counting noise: {_NOISE[self.halves]}."
        yield self._caption()
        if self.spearman is not None:
            control = self.frequency_spearman
            beside = "" if control is None else f", word frequency {control:.2f}"
            yield f"Spearman with accuracy: predicted {self.spearman:.2f}{beside}."

    def _caption(self) -> str:
        return f"Accuracy: {self.protocol}."

    def _plot(self) -> str:
        known = [
            (f.name, f.predicted, None, None) for f in self.families if f.predicted is not None
        ]
        return dot_plot(known, title="predicted")


MIN_PAIRS = 4
MAX_PAIRS = 400
"""A larger family is measured on a random sample of its pairs."""
STAND_INS = 20
"""One analogy is set against this many look-alikes of each of b and d."""
NO_SIGNAL = "its rows differ by no more than counting noise"


@dataclass(frozen=True, eq=False)
class Examiner:
    """A model, with the rows of its target from each half of the data."""

    model: Embedding
    halves: Halves
    max_words: int | None
    top: int
    seed: int

    def family(self, family: Family, score: FamilyScore) -> FamilyDiagnosis:
        """Measure a family against its own words, paired anew."""
        listed = aligned_pairs(family)
        pairs = known_pairs(listed, self.model.vocabulary, self.max_words)
        found = FamilyDiagnosis(family.name, score.accuracy, score.answered, len(pairs))
        if len(pairs) < MIN_PAIRS:
            known = f"{len(pairs)} of {len(listed)}"
            return replace(found, note=f"too few known pairs ({known}; it takes {MIN_PAIRS})")
        rng = np.random.default_rng(self.seed)
        pairs = pairs[np.sort(rng.permutation(len(pairs))[:MAX_PAIRS])]
        words, places = np.unique(pairs, return_inverse=True)
        rows, places = self.halves.rows(words), places.reshape(-1, 2)
        found = self._measured(found, pairs, rows.differences(places))
        if found.note is not None:
            return found
        predicted = additivity.pairing_score(self.halves.fitted(words), places, rng)
        note = "its pairs share too many words to be paired anew" if predicted is None else None
        return replace(found, predicted=predicted, note=note)

    def analogy(self, words: Sequence[str], score: FamilyScore) -> FamilyDiagnosis:
        """With no family to shuffle, b and then d give way to the words most like them."""
        ids = np.array([self.model.vocabulary.index(word) for word in words])
        found = FamilyDiagnosis(score.name, score.accuracy, score.answered, 2)
        rows, true = self.halves.rows(ids), np.arange(4).reshape(1, 4)
        found = self._measured(found, ids.reshape(2, 2), rows.differences(true.reshape(2, 2)))
        if found.note is not None:
            return found
        others = self._look_alikes(ids)
        false = np.repeat(true, others.size, axis=0)
        lines = np.arange(others.size)
        false[lines, np.repeat([1, 3], others.shape[1])] = 4 + lines
        rivals = self.halves.fitted(np.append(ids, others))
        predicted = additivity.reciprocal_rank(rivals, true, false)
        note = "there are no other words to compare with" if predicted is None else None
        return replace(found, predicted=predicted, note=note)

    def _look_alikes(self, ids: Array) -> Array:
        """Return the context words whose rows are nearest to that of b, and to that of d."""
        wanted, size = self.halves.fitted(ids[1::2]), self.halves.target.size

        def likeness(span: slice) -> Array:
            rows = self.halves.fitted(np.arange(span.start, span.stop))
            cosines: Array = wanted @ rows.T / row_norms(rows)
            return cosines

        order = np.argsort(-np.hstack(thread_map(likeness, slices(size, 256))), kind="stable")
        return np.array([line[~np.isin(line, ids)][:STAND_INS] for line in order])

    def _measured(
        self, found: FamilyDiagnosis, pairs: Array, offsets: SplitRows
    ) -> FamilyDiagnosis:
        counts, vectors = self.model.vocabulary.counts, self.model.vectors
        if counts is not None and (counts[pairs] > 0).all():
            found = replace(found, frequency=float(np.exp(np.log(counts[pairs]).mean())))
        if not additivity.has_signal(offsets):
            return replace(found, note=NO_SIGNAL)
        departure = additivity.departure(offsets)
        return replace(
            found,
            departure=departure.corrected,
            raw_departure=departure.raw,
            noise=departure.noise,
            dimension=additivity.onset(vectors[pairs[:, 1]] - vectors[pairs[:, 0]]),
            breaking=self._breaking(pairs, offsets) if departure.corrected > 1e-6 else (),
            carrying=self._carrying(offsets.whole),
        )

    def _breaking(self, pairs: Array, offsets: SplitRows) -> tuple[Breaker, ...]:
        words, cells = self.model.vocabulary.words, additivity.disagreement(offsets)
        shares = cells.sum(axis=0) / np.maximum(cells.sum(axis=0), 0).sum()
        # Of two pairs, both lie as far from their mean; the one with the larger offset is named.
        blame = np.abs(offsets.whole) if len(pairs) == 2 else cells
        worst = pairs[blame.argmax(axis=0)]
        return tuple(
            Breaker(words[c], float(shares[c]), (words[worst[c, 0]], words[worst[c, 1]]))
            for c in self._leading(shares)
        )

    def _carrying(self, offsets: Array) -> tuple[tuple[str, ...], tuple[str, ...]]:
        words = self.model.vocabulary.words
        pull = np.maximum(additivity.shared_energy(offsets), 0) * np.sign(offsets.sum(axis=0))
        first, second = (tuple(words[c] for c in self._leading(side)) for side in (-pull, pull))
        return first, second

    def _leading(self, values: Array) -> list[int]:
        return [c for c in np.argsort(-values, kind="stable")[: self.top] if values[c] > 0]


def diagnose(
    embedding: Embedding | StrPath,
    questions: Questions = None,
    *,
    corpus: Source = None,
    analogy: Sequence[str] | None = None,
    rule: str = "add",
    max_words: int | None = None,
    top: int = 5,
    seed: int = 0,
) -> Diagnosis:
    """Measure how additive each family's PMI rows are, and predict its success from them.

    Args:
        embedding: A model that `train` made, or its path.
        questions: A path, or as for `load_questions`; by default a small English set.
        corpus: The model's text or counts, if they are no longer where it recorded them.
        analogy: Four words a, b, c, d to diagnose in place of `questions`.
        rule: The rule by which `accuracy` is scored.
        max_words: Limit pairs and candidates to this many of the most frequent words.
        top: How many contexts to list.
        seed: The seed of the halves and of the false pairs.
    """
    model = as_embedding(embedding)
    provenance_of(model)
    find_rule(rule)
    require_whole("--top", top, 0)
    require_whole("--seed", seed, 0)
    if max_words is not None:
        require_whole("--max-words", max_words)
    if analogy is not None and questions is not None:
        raise EigenlexError("Pass questions or one --analogy, not both.")
    analogies = load_analogies(questions) if analogy is None else _single(model, analogy)
    examiner = Examiner(model.unstretched(), _halves(model, corpus, seed), max_words, top, seed)
    with stage("evaluate"):
        score = score_analogies(model, analogies, rule=rule, max_words=max_words)
    with stage("diagnose"):
        if analogy is None:
            scored = list(zip(analogies, score.families, strict=True))
            families = thread_map(lambda both: examiner.family(*both), scored)
        else:
            families = [examiner.analogy(analogy, score.families[0])]
    ranked = [f for f in families if f.predicted is not None and f.accuracy is not None]
    accuracies = [f.accuracy for f in ranked]
    return Diagnosis(
        tuple(families),
        rank_correlation([f.predicted for f in ranked], accuracies),
        rank_correlation([f.frequency for f in ranked], accuracies),
        examiner.halves.method,
        score.protocol,
    )


def _single(model: Embedding, words: Sequence[str]) -> Analogies:
    if isinstance(words, str) or len(words) != 4:
        raise EigenlexError(f"An analogy is four words, as in man king woman queen; got {words!r}.")
    if len({model.vocabulary.index(word) for word in words}) < 4:
        raise EigenlexError(f"An analogy needs four different words; got {' '.join(words)}.")
    a, b, c, d = words
    return Analogies([Family(f"{a} : {b} :: {c} : {d}", [Question(a, b, c, (d,))])])


def _halves(model: Embedding, source: Source, seed: int) -> Halves:
    """Find the counts again, and the text too if it can be had."""
    text = None
    with suppress(EigenlexError):  # If there are no counts either, `counts_of` says what is wrong.
        text = corpus_of(model, source)
    counts = counts_of(model, source if text is None else text)
    target = make_target(counts, provenance_of(model).fitting)
    assert isinstance(target, CountedTarget)
    return Halves(counts, target, None if text is None else count_half(text, counts, seed), seed)

"""From a model and its questions to a diagnosis of each family."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlex.analysis.diagnosis import additivity
from eigenlex.analysis.diagnosis.additivity import Halves, SplitRows
from eigenlex.analysis.scoring import questions as scoring
from eigenlex.analysis.scoring.analogies import FamilyScore, score_analogies
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.targets.standard import make_target
from eigenlex.engine.training_data import Source, counts_of, provenance_of, text_of
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.analogies import Analogies, Family, Question
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.results import Block, Tabular, TextTable, dot_plot
from eigenlex.model.search.rules import find_rule
from eigenlex.model.search.word_vectors import Matches
from eigenlex.runtime.threads import stage, thread_map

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
MIN_PAIRS = 4
MAX_PAIRS = 400
"""A larger family is measured on a random sample of its pairs."""
NO_SIGNAL = "its rows differ by no more than counting noise"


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
        accuracy: The model's score, as `evaluate` gives it. Nothing else here depends on it.
        answered: The questions behind that score.
        pairs: The number of pairs whose words are known.
        predicted: How much better the rows of true pairs close into parallelograms than those of
            false pairs, from 0 (chance) to 1. It ranks families, and is no estimate of accuracy.
        departure: 0 if the rows are additive, 1 if the differences are unrelated; free of noise.
        raw_departure: The same with the counting noise left in.
        noise: The share of the raw differences between pairs that is counting noise.
        dimension: How many leading dimensions hold half of what the pairs' offsets share.
        frequency: The geometric mean of the words' counts.
        breaking: The contexts that add most to the departure.
        carrying: The contexts that most favour the first words, and the second words.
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
    """The result of `diagnose`, with the `families` in the order of the questions.

    Attributes:
        spearman: The rank correlation of `predicted` with `accuracy`; None under five families.
        frequency_spearman: The control: that of `frequency` with `accuracy`, on the same families.
        halves: What was divided in two to measure the noise: `documents`; `counts`, if the text
            is not at hand; or `none`, for counts that are not whole numbers.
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
        bars = ((f.name, f.predicted, None, None) for f in self.families)
        return dot_plot(bars, title="predicted")


@dataclass(frozen=True)
class AnalogyDiagnosis(Diagnosis):
    """Why "a is to b as c is to d" succeeds or fails. Its one family has no `predicted`.

    Attributes:
        winner: The model's answer.
        rank: That of d among the answers, from 1.
        margin: The score of d less that of the best other word: negative if d loses.
        rival: That other word: the winner, or else the runner-up.
        counts: How often a, b, c, d and the rival occur in the text, if that is known.
        rival_contexts: The contexts of b - a + c that most favour the winner over d.
        expected_contexts: Those that most favour d over the rival.
        nearest: Whether the winner is also the nearest word to c, and so needs no analogy.
    """

    winner: str
    rank: int
    margin: float
    rival: str
    counts: dict[str, int]
    rival_contexts: tuple[str, ...]
    expected_contexts: tuple[str, ...]
    nearest: bool
    _words: tuple[str, ...]

    def _rows(self) -> Iterator[dict[str, object]]:
        own = {name: getattr(self, name) for name in AnalogyDiagnosis.__annotations__}
        for row in super()._rows():
            yield row | {name: v for name, v in own.items() if name not in ("counts", "_words")}

    def _text(self) -> Iterator[Block]:
        (a, b, c, d), (family,) = self._words, self.families
        yield f"{a} is to {b} as {c} is to {self.winner}, the model says."
        if self.rank == 1:
            yield f"That is right. It leads {self.rival} by {self.margin:.3f}."
        else:
            yield f"{d} has rank {self.rank:,}, and its score is {-self.margin:.3f} lower."
        if self.nearest:
            yield f"{self.winner} is also the nearest word to {c}, without {a} and {b}."
        if self.counts:
            yield f"Uses in the text: {', '.join(f'{w} {n:,}' for w, n in self.counts.items())}."
        for word, contexts in ((self.rival, self.rival_contexts), (d, self.expected_contexts)):
            if contexts:
                yield f"Contexts that favour {word}: {', '.join(contexts)}."
        if all(family.carrying):
            first, second = map(", ".join, family.carrying)
            yield f"Both pairs lead away from {first}, and toward {second}."

    def _caption(self) -> str:
        return " ".join(map(str, self._text()))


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
        listed = scoring.aligned_pairs(family)
        pairs = scoring.known_pairs(listed, self.model.vocabulary, self.max_words)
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

    def analogy(
        self, answers: Matches, nearest: str, score: FamilyScore, ids: list[int]
    ) -> Diagnosis:
        """Set d against the best other of all the `answers`, context by context."""
        words, counts = self.model.vocabulary.words, self.model.vocabulary.counts
        expected = [k for k, m in enumerate(answers) if m.word.upper() == words[ids[3]].upper()]
        rival = next((m for k, m in enumerate(answers) if k not in expected), None)
        if not expected or rival is None:
            raise EigenlexError(f"{words[ids[3]]!r} and a rival must be within --max-words.")
        five, pairs = np.array([*ids, words.index(rival.word)]), np.arange(4).reshape(2, 2)
        family = FamilyDiagnosis(score.name, score.accuracy, score.answered, 2)
        family = self._measured(family, five[pairs], self.halves.rows(five).differences(pairs))
        a, b, c, d, other = unit_rows(self.halves.fitted(five))
        # A context counts where the question asks for it, and one of the two has more than chance.
        pull = np.maximum(b - a + c, 0) * (np.maximum(other, 0) - np.maximum(d, 0))
        pull[five[3:][five[3:] < len(pull)]] = 0
        return AnalogyDiagnosis(
            *((family,), None, None, self.halves.method, ""),
            winner=answers[0].word,
            rank=expected[0] + 1,
            margin=answers[expected[0]].score - rival.score,
            rival=rival.word,
            counts={} if counts is None else {words[i]: int(counts[i]) for i in five},
            rival_contexts=tuple(self._leading(pull * bool(expected[0]))),
            expected_contexts=tuple(self._leading(-pull)),
            nearest=answers[0].word == nearest,
            _words=tuple(words[i] for i in ids),
        )

    def _measured(
        self, found: FamilyDiagnosis, pairs: Array, offsets: SplitRows
    ) -> FamilyDiagnosis:
        counts, vectors = self.model.vocabulary.counts, self.model.vectors
        if counts is not None and (counts[pairs] > 0).all():
            found = replace(found, frequency=float(np.exp(np.log(counts[pairs]).mean())))
        if not additivity.has_signal(offsets):
            return replace(found, note=NO_SIGNAL)
        departure, raw, noise = additivity.departure(offsets)
        pull = additivity.shared_energy(offsets.whole).clip(0) * np.sign(offsets.whole.sum(axis=0))
        return replace(
            found,
            departure=departure,
            raw_departure=raw,
            noise=noise,
            dimension=additivity.onset(vectors[pairs[:, 1]] - vectors[pairs[:, 0]]),
            breaking=self._breaking(pairs, offsets) if departure > 1e-6 else (),
            carrying=(tuple(self._leading(-pull)), tuple(self._leading(pull))),
        )

    def _breaking(self, pairs: Array, offsets: SplitRows) -> tuple[Breaker, ...]:
        first, second = (rows - rows.mean(axis=0) for rows in offsets[1:])
        words, cells = self.model.vocabulary.words, first * second  # Each adds to the departure.
        shares = cells.sum(axis=0) / np.maximum(cells.sum(axis=0), 0).sum()
        # Of two pairs, both lie as far from their mean; the one with the larger offset is named.
        worst = pairs[(np.abs(offsets.whole) if len(pairs) == 2 else cells).argmax(axis=0)]
        return tuple(
            Breaker(context, float(shares[c]), (words[worst[c, 0]], words[worst[c, 1]]))
            for context, c in self._leading(shares).items()
        )

    def _leading(self, values: Array) -> dict[str, int]:
        best = np.argsort(-values, kind="stable")[: self.top]
        return {self.model.vocabulary.words[c]: c for c in best if values[c] > 0}


def diagnose(
    embedding: Embedding | StrPath,
    questions: scoring.Questions = None,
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
        analogy: Four words a, b, c, d to diagnose in place of `questions`. The result then also
            has `winner`, the `rank` and `margin` of d, and `rival_contexts`.
        rule: The rule by which `accuracy` is scored.
        max_words: Limit pairs and candidates to this many of the most frequent words.
        top: How many contexts to list.
        seed: The seed of the halves and of the false pairs.
    """
    model = as_embedding(embedding)
    fitting = provenance_of(model).fitting
    find_rule(rule)
    require_whole("--top", top, 0)
    require_whole("--seed", seed, 0)
    if max_words is not None:
        require_whole("--max-words", max_words)
    if analogy is not None and questions is not None:
        raise EigenlexError("Pass questions or one --analogy, not both.")
    analogies = scoring.load_analogies(questions) if analogy is None else _single(model, analogy)
    text = text_of(model, corpus)
    counts = counts_of(model, corpus if text is None else text)
    half = None if text is None else additivity.count_half(text, counts, seed)
    halves, text = Halves(counts, make_target(counts, fitting), half, seed), None
    examiner = Examiner(model.unstretched(), halves, max_words, top, seed)
    with stage("evaluate"):
        score = score_analogies(model, analogies, rule=rule, max_words=max_words)
    if analogy is not None:
        ask = partial(model.analogy, *analogy[:3], max_words=max_words, intervals=False)
        answers, ids = ask(top=len(model), rule=rule), list(map(model.vocabulary.index, analogy))
        nearest = "".join(match.word for match in ask(top=1, rule="only-b"))
        found = examiner.analogy(answers, nearest, score.families[0], ids)
        return replace(found, protocol=score.protocol)
    with stage("diagnose"):
        scored = list(zip(analogies, score.families, strict=True))
        families = thread_map(lambda both: examiner.family(*both), scored)
    ranked = [f for f in families if f.predicted is not None and f.accuracy is not None]
    accuracies = [f.accuracy for f in ranked]
    return Diagnosis(
        tuple(families),
        scoring.rank_correlation([f.predicted for f in ranked], accuracies),
        scoring.rank_correlation([f.frequency for f in ranked], accuracies),
        halves.method,
        score.protocol,
    )


def _single(model: Embedding, words: Sequence[str]) -> Analogies:
    if isinstance(words, str) or len(words) != 4:
        raise EigenlexError(f"An analogy is four words, as in man king woman queen; got {words!r}.")
    if len({model.vocabulary.index(word) for word in words}) < 4:
        raise EigenlexError(f"An analogy needs four different words; got {' '.join(words)}.")
    a, b, c, d = words
    return Analogies([Family(f"{a} : {b} :: {c} : {d}", [Question(a, b, c, (d,))])])

"""Answer many analogies at once.

Question sets reuse few words, so each word's products with all candidates are computed once. A
question then costs the sum of three rows, whatever the dimension.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.model.analogies import Question
from eigenlex.model.search.rules import Rule, case_variants
from eigenlex.model.search.word_vectors import SHORTLIST
from eigenlex.runtime.device import device_module, module_of, to_host
from eigenlex.runtime.threads import slices, thread_map
from eigenlex.text.vocabulary import Vocabulary

_PRODUCT_CELLS = 1 << 25
_BATCH_CELLS = 1 << 18
_RIVALS = 10


@dataclass(frozen=True, eq=False)
class Posed:
    """The questions that a vocabulary can answer, as ids.

    Attributes:
        asked: Their places in the list of all questions.
        queries: a, b and c, of shape (n, 3).
        answers: The accepted answers, of shape (n, most answers), padded with the first.
        missing: The words that kept the other questions out.
        cased: The ids of all casings of a word that has several, by the earliest.
    """

    asked: Array
    queries: Array
    answers: Array
    missing: tuple[str, ...]
    cased: Mapping[int, list[int]] = field(default_factory=dict)

    def excluded(self) -> Array:
        """Return every casing of each question's a, b and c, padded with repeats."""
        if not self.cased:
            return self.queries
        width = max(map(len, self.cased.values()))
        words, places = np.unique(self.queries, return_inverse=True)
        rows = [(self.cased.get(word, [word]) * width)[:width] for word in words.tolist()]
        return np.array(rows, int).reshape(-1, width)[places.ravel()].reshape(-1, 3 * width)


def pose(questions: Sequence[Question], vocabulary: Vocabulary, limit: int) -> Posed:
    """Keep the questions whose a, b, c and some answer are among the first `limit` words.

    Where the vocabulary keeps case, a word's earliest casing supplies its vector, as in gensim.
    """
    words = dict.fromkeys(word for q in questions for word in (q.a, q.b, q.c, *q.answers))
    variants = case_variants(vocabulary, words, limit)
    ids = {word: row[0] if row else -1 for word, row in variants.items()}
    accepted = {
        answers: list(dict.fromkeys(i for word in answers for i in variants[word]))
        for answers in dict.fromkeys(q.answers for q in questions)
    }
    width = max([1, *map(len, accepted.values())])
    padded = {key: (row + (row or [-1])[:1] * width)[:width] for key, row in accepted.items()}
    queries = np.array([(ids[q.a], ids[q.b], ids[q.c]) for q in questions], int).reshape(-1, 3)
    answers = np.array([padded[q.answers] for q in questions], int).reshape(-1, width)
    asked = np.flatnonzero((queries >= 0).all(axis=1) & (answers[:, 0] >= 0))
    needed = {word for q in questions for word in (q.a, q.b, q.c)}
    needed.update(key[0] for key, row in accepted.items() if not row)
    missing = tuple(word for word in ids if ids[word] < 0 and word in needed)
    cased = {row[0]: row for row in variants.values() if len(row) > 1}
    return Posed(asked, queries[asked], answers[asked], missing, cased)


def among_rivals(vectors: Array, posed: Posed) -> tuple[Array, Posed]:
    """Return the ids of the questions' words and their neighbours, and the questions over those.

    A wrong answer is nearly always one of them, so resamples are spared the other candidates.
    """
    own, units = np.union1d(posed.excluded(), posed.answers), unit_rows(vectors)
    ids, each = np.arange(len(vectors)), max(_RIVALS, SHORTLIST // len(own))
    if len(vectors) > SHORTLIST:
        nearest = thread_map(
            lambda rows: np.argpartition(units[own[rows]] @ units.T, -each)[:, -each:].copy(),
            slices(len(own), 128),
        )
        ids = np.unique(np.concatenate([own, *map(np.ravel, nearest)]))
    place, asked = ids.searchsorted, set(posed.queries.ravel().tolist())
    cased = {int(place(w)): place(row).tolist() for w, row in posed.cased.items() if w in asked}
    queries, answers = place(posed.queries), place(posed.answers)
    return ids, replace(posed, queries=queries, answers=answers, cased=cased)


def credits(
    vectors: Array, posed: Posed, rule: Rule, *, exclude: bool, families: Array | None = None
) -> Array:
    """Return each question's credit: 1 if right, 0 if wrong, and 1/t for a t-way tie.

    Scores that differ only by rounding are tied. 3CosAvg needs each question's `families`.
    """
    candidates = unit_rows(vectors) if rule.cosine else np.asarray(vectors)
    # The nearest vector to q has the highest q·x - |x|²/2.
    handicap = None if rule.cosine else np.einsum("ij,ij->i", candidates, candidates) / 2
    scale = 1.0 if handicap is None else float(np.median(handicap))
    slack = scale * (1e-6 if candidates.dtype == np.float32 else 1e-9)
    excluded = posed.excluded() if exclude else posed.queries[:, :0]
    earned, xp = np.zeros(len(posed.queries)), device_module()
    terms, queries = None, posed.queries
    if families is not None and rule.asks == "pairs":
        # Each question's a, b and c are all its own finished query, which b - a + c returns.
        terms = xp.asarray(_average_queries(candidates, posed, families))
        queries = np.arange(len(queries)).repeat(3).reshape(-1, 3)
    candidates = xp.asarray(candidates)
    handicap = None if handicap is None else xp.asarray(handicap)
    batch, columns = (_BATCH_CELLS, 4096) if xp is np else (_PRODUCT_CELLS, len(candidates))

    def judge(products: Array, rows: Array, span: slice) -> None:
        scores = rule.combine(*(products[rows[:, k]] for k in range(3)))
        if handicap is not None:
            scores -= handicap
        earned[span] = _share(scores, posed.answers[span], excluded[span], slack)

    def judge_group(group: slice) -> None:
        words, rows = np.unique(queries[group], return_inverse=True)
        rows = rows.reshape(-1, 3)
        products = xp.empty((len(words), len(candidates)), candidates.dtype)
        asking = (candidates if terms is None else terms)[words]
        thread_map(
            lambda part: xp.matmul(asking, candidates[part].T, out=products[:, part]),
            slices(len(candidates), columns),
        )
        step = max(1, batch // len(candidates))

        def judge_run(run: slice) -> None:
            for span in slices(run.stop, step, run.start):
                judge(products, rows[span.start - group.start : span.stop - group.start], span)

        thread_map(judge_run, slices(group.stop, 32 * step, group.start))

    for group in _groups(queries, max(3, _PRODUCT_CELLS // len(candidates))):
        judge_group(group)
    return earned


def _average_queries(candidates: Array, posed: Posed, families: Array) -> Array:
    """Return the queries of 3CosAvg: c plus the mean offset of its family's other pairs."""
    pairs = np.column_stack([posed.queries[:, 2], posed.answers[:, 0]])
    asking: Array = candidates[pairs[:, 0]]
    for family in np.unique(families):
        members = np.flatnonzero(families == family)
        # Two spellings of one pair are held out together.
        distinct, own = np.unique(pairs[members], axis=0, return_inverse=True)
        offsets = candidates[distinct[:, 1]] - candidates[distinct[:, 0]]
        asking[members] += (offsets.sum(axis=0) - offsets[own.ravel()]) / max(len(offsets) - 1, 1)
    return asking


def _share(scores: Array, answers: Array, excluded: Array, slack: float) -> Array:
    """Return, for each row of scores, the share of its best candidates that are answers."""
    lines = module_of(scores).arange(len(scores))[:, None]
    scores[lines, excluded] = -np.inf
    own = to_host(scores[lines, answers])
    scores[lines, answers] = -np.inf
    rival = to_host(scores.max(axis=1))
    bar = np.maximum(own.max(axis=1), rival) - slack
    best = (own >= bar[:, None]) & np.isfinite(own)
    best[:, 1:] &= answers[:, 1:] != answers[:, :1]
    earned: Array = best.any(axis=1).astype(float)
    for line in np.flatnonzero(earned * (rival >= bar)):  # Only a tie needs a second look.
        right = best[line].sum()
        earned[line] = right / (right + int((scores[line] >= bar[line]).sum()))
    return earned


def _groups(queries: Array, most_words: int) -> Iterator[slice]:
    """Cut the questions into runs that each use few enough words."""
    start, words = 0, set()
    for place, query in enumerate(queries.tolist() if len(np.unique(queries)) > most_words else ()):
        words.update(query)
        if len(words) > most_words:
            yield slice(start, place)
            start, words = place, set(query)
    if start < len(queries):
        yield slice(start, len(queries))

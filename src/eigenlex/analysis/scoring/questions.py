"""Question sets, from a file, from Python or built in, their word pairs, and correlations."""

import math
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.questions import QuestionFile, check_size, read_questions
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.analogies import Analogies, Family, Question, WordPairs
from eigenlex.model.search.rules import case_variants
from eigenlex.text.vocabulary import Vocabulary

BUILT_IN = Path(__file__).parent / "english"
"""A small, model-labelled English set, one file of word pairs for each family."""

Rows = Iterable[Sequence[Any]]
Questions = StrPath | Rows | Mapping[str, Rows] | Analogies | WordPairs | None
MIN_RANKED = 5


def load_questions(source: Questions = None) -> Analogies | WordPairs:
    """Return analogies or rated pairs; by default, a small, model-labelled English set.

    Args:
        source: A file or a folder; a list of rows; or such lists by the name of their family. A
            row is four words, two words and a rating, or a pair to be asked with every other.
    """
    if isinstance(source, Analogies | WordPairs):
        return source
    if source is None or isinstance(source, str | os.PathLike):
        found = read_questions(BUILT_IN if source is None else source)
    else:
        found = _from_rows(source if isinstance(source, Mapping) else {"questions": source})
    if found.ratings:
        return WordPairs(found.ratings)
    listed = [
        Family(name, [Question(a, b, c, tuple(answers)) for a, b, c, *answers in rows])
        for name, rows in found.quadruples.items()
    ]
    return Analogies(listed + [Family.from_pairs(*item) for item in found.relations.items()])


def _from_rows(families: Mapping[str, Rows]) -> QuestionFile:
    found = QuestionFile()
    for name, rows in families.items():
        for row in rows if isinstance(rows, Iterable) else [rows]:
            match list(row) if isinstance(row, Iterable) and not isinstance(row, str) else None:
                case [str(a), str(b), str(c), str(d)]:
                    found.quadruples.setdefault(name, []).append((a, b, c, d))
                case [str(a), str(b)]:
                    found.relations.setdefault(name, []).append((a, [b]))
                case [str(a), str(b), Real() as rating] if math.isfinite(rating):
                    found.ratings.append((a, b, float(rating)))
                case _:
                    raise EigenlexError(
                        f"{row!r:.60} is no question. Pass a path, or a list of rows that each"
                        " have four words, two words, or two words and a rating."
                    )
    if found.ratings and (found.quadruples or found.relations):
        raise EigenlexError("These rows mix analogies with rated pairs. Pass one kind at a time.")
    check_size(found.size, "The list of rows")
    return found


def load_analogies(questions: Questions) -> Analogies:
    """Load questions, refusing rated pairs and an empty set."""
    loaded = load_questions(questions)
    name = questions if isinstance(questions, str | os.PathLike) else "The question set"
    if not isinstance(loaded, Analogies):
        raise EigenlexError(f"{name} holds rated word pairs. Pass analogy questions.")
    if not any(family.questions for family in loaded):
        raise EigenlexError(f"{name} holds no questions. Give lines of four words: a b c d.")
    return loaded


def aligned_pairs(family: Family) -> list[tuple[str, str]]:
    """Return a family's pairs all facing one way, though its questions be asked both ways."""
    partners: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for a, b, c, (d, *_) in family.questions:
        for one, other in (((a, b), (c, d)), ((c, d), (a, b))):
            partners[one].append(other)
            partners[one[1], one[0]].append((other[1], other[0]))
    aligned: dict[frozenset[str], tuple[str, str]] = {}
    for start in family.pairs:
        waiting = deque([start])
        while waiting:
            pair = waiting.popleft()
            if frozenset(pair) not in aligned:
                aligned[frozenset(pair)] = pair
                waiting += partners[pair]
    return list(aligned.values())


def known_pairs(
    pairs: Iterable[tuple[str, str]], vocabulary: Vocabulary, limit: int | None = None
) -> Array:
    """Return the ids of the pairs of two different words among the first `limit`, once each."""
    limit = len(vocabulary) if limit is None else limit
    found: dict[frozenset[int], tuple[int, int]] = {}
    for source, target in pairs:
        a, b = vocabulary.find(source), vocabulary.find(target)
        if a is not None and b is not None and a != b and max(a, b) < limit:
            found.setdefault(frozenset((a, b)), (a, b))
    return np.array(list(found.values()), np.int64).reshape(-1, 2)


def every_pair(analogies: Analogies, vocabulary: Vocabulary) -> Array:
    """Return the ids, the higher first, of all pairs: with any accepted answer, in any casing."""
    asked = [question for family in analogies for question in family.questions]
    answered = {(q.c, q.answers) for q in asked}
    pairs = {(q.a, q.b) for q in asked} | {(c, d) for c, answers in answered for d in answers}
    ids = case_variants(vocabulary, {word for pair in pairs for word in pair}, len(vocabulary))
    found = {(max(i, j), min(i, j)) for a, b in pairs for i in ids[a] for j in ids[b] if i != j}
    return np.array(sorted(found), np.int64).reshape(-1, 2)


def pearson(first: Array, second: Array) -> float | None:
    """Return Pearson's correlation, or None if either side is constant."""
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def spearman(first: Array, second: Array) -> float | None:
    """Return the correlation of ranks, with ties averaged."""
    from scipy.stats import rankdata

    return pearson(rankdata(first), rankdata(second))


def rank_correlation(first: Sequence[float | None], second: Sequence[float | None]) -> float | None:
    """Return Spearman's correlation, or None if there is too little to rank."""
    both = [(x, y) for x, y in zip(first, second, strict=True) if x is not None and y is not None]
    if len(both) < MIN_RANKED or (np.ptp(both, axis=0) < 1e-9).any():
        return None
    return spearman(*np.array(both).T)

"""The rules that rank candidates for "a is to b as c is to ?"."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenlex.arrays import Array, row_norms, unit_rows
from eigenlex.errors import require_choice
from eigenlex.text.vocabulary import Vocabulary

COSMUL_EPSILON = 1e-3
"""Keeps the denominator of 3CosMul from zero; the value of Levy and Goldberg."""


def case_variants(vocabulary: Vocabulary, words: Iterable[str], limit: int) -> dict[str, list[int]]:
    """Return the rising ids, below `limit`, of every casing of each word; none if it is unknown."""
    found = {word: vocabulary.find(word) for word in words}
    spelt = {word: word if i is None else vocabulary.words[i] for word, i in found.items()}
    if vocabulary.tokenizer is not None and vocabulary.tokenizer.kind != "whitespace":
        return {word: [] if i is None or i >= limit else [i] for word, i in found.items()}
    rows: dict[str, list[int]] = {spelling.upper(): [] for spelling in spelt.values()}
    for i, folded in enumerate(map(str.upper, vocabulary.words[:limit])):
        if folded in rows and i not in vocabulary._absent:
            rows[folded].append(i)
    return {word: rows[spelling.upper()] for word, spelling in spelt.items()}


@dataclass(frozen=True)
class Rule:
    """A way to answer analogies.

    Attributes:
        title: Its name in the literature.
        combine: A candidate's score, from its products with a, b and c.
        cosine: Whether vectors are scaled to length one. If not, the nearest vector wins.
        exclude: Whether a, b and c are excluded from the candidates, unless the caller says.
        linear: Whether `combine` is a sum, and so also makes a vector from those of a, b and c.
        asks: What it is asked: the questions, the questions in `reverse`, or each of the `pairs`
            of a family with the others as examples.
    """

    title: str
    combine: Callable[[Array, Array, Array], Array]
    cosine: bool = True
    exclude: bool = True
    linear: bool = True
    asks: Literal["questions", "reverse", "pairs"] = "questions"

    def scores(self, query: Array, candidates: Array, norms: Array | None = None) -> Array:
        """Score candidates, whose lengths are `norms`, for the three rows a, b and c."""
        if not self.cosine:
            return np.asarray(-np.linalg.norm(candidates - self.combine(*query), axis=1))
        if self.linear:
            return cosines(self.combine(*unit_rows(query))[None], candidates, norms).ravel()
        return self.combine(*cosines(query, candidates, norms))


def cosines(queries: Array, candidates: Array, norms: Array | None = None) -> Array:
    """Return the cosine of each query (rows) with each candidate (columns)."""
    products: Array = unit_rows(queries).astype(candidates.dtype) @ candidates.T
    products /= row_norms(candidates) if norms is None else norms
    return products


def _offset(a: Array, b: Array, c: Array) -> Array:
    scores: Array = b - a
    scores += c
    return scores


def _cosmul(a: Array, b: Array, c: Array) -> Array:
    return np.asarray((1 + b) * (1 + c) / (2 * a + (2 + 4 * COSMUL_EPSILON)))


# Linzen (2016) writes a : a* :: b : ?, so the b in the names of his baselines is our c.
RULES = {
    "add": Rule("3CosAdd", _offset),
    "mul": Rule("3CosMul", _cosmul, linear=False),
    "paper": Rule("nearest vector to b - a + c", _offset, cosine=False, exclude=False),
    "avg": Rule("3CosAvg (one question for each pair)", _offset, asks="pairs"),
    "vanilla": Rule("3CosAdd", _offset, exclude=False),
    "only-b": Rule("Only-b (the neighbour of c)", lambda _a, _b, c: c),
    "ignore-a": Rule("Ignore-a (b + c)", lambda _, b, c: b + c),
    "add-opposite": Rule("Add-opposite (a - b + c)", lambda a, b, c: _offset(b, a, c)),
    "reverse": Rule("3CosAdd in reverse", _offset, asks="reverse"),
    "reverse-only-b": Rule("Only-b in reverse", lambda _a, _b, c: c, asks="reverse"),
}


def find_rule(name: str) -> Rule:
    """Return the rule of that name."""
    require_choice("--rule", name, RULES)
    return RULES[name]

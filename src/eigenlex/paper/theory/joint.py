"""Models given by their whole table of pairs: any table, positions, hierarchies, several senses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigenlex.analysis.scoring.answering import pose
from eigenlex.analysis.scoring.questions import Questions, load_analogies
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_number, require_whole
from eigenlex.model.analogies import Analogies
from eigenlex.model.target import DenseTarget, Matrix, Target, as_target, dense_core
from eigenlex.paper.theory import base
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.grid import as_analogies, quadruples
from eigenlex.text.vocabulary import Vocabulary

MAX_FAMILY_QUESTIONS = 2000
"""The most questions in a family; beyond that, a random share is kept."""


@dataclass(frozen=True, eq=False, repr=False, init=False)
class JointModel(base.PairModel):
    """Any distribution of word pairs, given by its table.

    Args:
        joint: P(i, j), or numbers in proportion to it: a symmetric NumPy or SciPy matrix.
        questions: The analogies that should hold, if the model is to be scored. Give words, as for
            `load_questions`; or rows of four word ids, alone or by the name of a family. They are
            kept in the last form.
        words: The word of each row; by default they are made up.
    """

    _table: Array
    vocabulary: Vocabulary
    questions: Mapping[str, Array]

    def __init__(
        self,
        joint: Matrix,
        questions: Questions | Mapping[str, Array] = None,
        *,
        words: Sequence[str] | None = None,
    ) -> None:
        given = as_target(joint, words)
        require_table(size := len(given.vocabulary))
        if given.size != size:
            raise EigenlexError(f"A table of pairs must be square; got {size:,} by {given.size:,}.")
        vocabulary = Vocabulary(base.opaque_words(size)) if words is None else given.vocabulary
        table = dense_core(given).astype(float, copy=False)
        if table.min() < 0:
            raise EigenlexError(f"A probability cannot be negative; the table has {table.min():g}.")
        if not (occurs := table.any(axis=1)).all():
            raise EigenlexError(
                f"Row {occurs.argmin()} of the table is all zeros, so its word never occurs."
                " Remove that row and its column."
            )
        table = table + table.T
        table /= table.sum()
        table.flags.writeable = False
        asked = {} if questions is None else _question_ids(questions, vocabulary)
        vars(self).update(_table=table, vocabulary=vocabulary, questions=asked)

    def __repr__(self) -> str:
        return f"JointModel({len(self.joint):,} words)"

    def _joints(self) -> list[Array]:
        return [self._table]

    def _target(self, *, logarithm: bool) -> Target:
        marginals = self.joint.sum(axis=1)
        ratios = self.joint / np.outer(marginals, marginals)
        if not logarithm:
            return DenseTarget(self.vocabulary, ratios)
        if not ratios.all():
            raise EigenlexError(
                "Some pairs of this model never occur, so their PMI is minus infinity."
                " Use `pmi(model.counts(), epsilon=0.01)`."
            )
        return DenseTarget(self.vocabulary, np.log(ratios))

    def analogies(self) -> Analogies:
        """Return the questions, spelt out."""
        return as_analogies(self.vocabulary.words, self.questions)

    def beside(self, binary: AttributeModel) -> "JointModel":
        """Give every word independent binary attributes as well; those vary fastest.

        The new family `binary` flips one of them in two words that differ otherwise.
        """
        words, width = len(self.joint), binary.size
        require_table(words * width)
        rng = np.random.default_rng(0)
        questions = {
            name: ids * width + rng.integers(width, size=(len(ids), 1))
            for name, ids in self.questions.items()
        }
        pairs = some(np.column_stack(np.triu_indices(words, 1)))
        bits = 1 << rng.integers(binary.attributes, size=len(pairs))
        start = rng.integers(width, size=len(pairs))
        ends = np.column_stack([start, start ^ bits])
        questions["binary"] = (pairs[:, :, None] * width + ends[:, None, :]).reshape(-1, 4)
        return JointModel(np.kron(self.joint, binary.joint), questions)


def _question_ids(questions: Any, vocabulary: Vocabulary) -> dict[str, Array]:
    """Return each family's rows of four ids, from ids or from words."""
    families = questions if isinstance(questions, Mapping) else {"questions": questions}
    try:
        are_ids = all(np.asarray(rows).dtype.kind in "iu" for rows in families.values())
    except ValueError:  # Rows of different lengths.
        are_ids = False
    if not are_ids:
        found = {}
        for family in load_analogies(questions):
            posed = pose(family.questions, vocabulary, len(vocabulary))
            if posed.missing:
                raise EigenlexError(
                    f"The family {family.name!r} asks about {posed.missing[0]!r}, which is not a"
                    " word of the model. Pass the table's words as `words`."
                )
            found[family.name] = np.column_stack([posed.queries, posed.answers[:, 0]])
        return found
    ids = {name: np.array(rows) for name, rows in families.items()}
    for name, rows in ids.items():
        if rows.shape[1:] != (4,) or ((rows < 0) | (rows >= len(vocabulary))).any():
            raise EigenlexError(
                f"Each row of {name!r} must be four word ids from 0 to {len(vocabulary) - 1:,}."
            )
    return ids


def some(questions: Array) -> Array:
    """Return the rows, or a fixed random share of them if they are too many."""
    size = min(len(questions), MAX_FAMILY_QUESTIONS)
    return questions[np.sort(np.random.default_rng(0).choice(len(questions), size, replace=False))]


def require_table(words: int) -> None:
    """Refuse a model with too many words for a table of all pairs."""
    if words > base.MAX_TABLE_WORDS:
        raise EigenlexError(
            f"This model has {words:,} words, and a table of all pairs is limited to"
            f" {base.MAX_TABLE_WORDS:,}. Make it smaller."
        )


def continuous_model(
    points: int = 12, *, width: float = 3.0, amplitude: float = 1.0, periodic: bool = True
) -> JointModel:
    """Return evenly spaced words whose meetings are exp(amplitude·exp(-distance/width)) as many.

    The distance is in steps. On a circle the kernel is summed over all the ways round, which
    makes the PMI's eigenvectors sines and cosines. The family `shift` moves two words by the same
    number of steps. `beside` adds binary attributes.
    """
    require_whole("points", points, 4)
    require_number("width", width, 1e-3, 1e6)
    require_number("amplitude", amplitude, 0, 100)
    require_table(points)
    distances = np.abs(np.subtract.outer(np.arange(points), np.arange(points)))
    kernel = np.exp(-distances / width)
    if periodic:
        kernel = (kernel + np.exp((distances - points) / width)) / -np.expm1(-points / width)
    joint = np.exp(amplitude * (kernel - kernel.max()))
    a, b, c = np.random.default_rng(0).integers(points, size=(3, MAX_FAMILY_QUESTIONS))
    d = (b - a + c) % points if periodic else b - a + c
    asked = np.unique(np.column_stack([a, b, c, d])[(d >= 0) & (d < points)], axis=0)
    distinct = np.diff(np.sort(asked, axis=1), axis=1).all(axis=1)
    return JointModel(joint, {"shift": asked[distinct]})


def tree_model(strengths: ArrayLike, *, sharing: float = 0.0) -> JointModel:
    """Return the leaves of a binary tree in which each node is an attribute of its own subtree.

    Level k multiplies M by 1 + s_k if two words take the same branch and by 1 - s_k if they part.
    Once they have parted, the lower levels count only `sharing` times as much. So 0 is a pure
    tree, where M depends on the distance in it alone, and 1 is the flat attribute model.

    The family `levels` changes the branch at one level, and at another.
    """
    levels = base.as_numbers("strengths", strengths)
    valid = (levels >= 0) & (levels < 1)
    base.require_each("strength", levels, valid, "it must be from 0 to below 1")
    require_number("sharing", sharing, 0, 1)
    require_table(2 ** len(levels))
    ratios = np.ones((1, 1))
    for strength in levels:
        reach = strength * (sharing + (1 - sharing) * np.eye(len(ratios)))
        ratios = np.kron(ratios, np.ones((2, 2))) + np.kron(ratios * reach, [[1, -1], [-1, 1]])
    return JointModel(ratios, {"levels": quadruples(len(levels), most=MAX_FAMILY_QUESTIONS)[0]})


def random_hierarchy_model(
    symbols: int = 16, synonyms: int = 4, depth: int = 4, *, seed: int = 0
) -> JointModel:
    """Return the word pairs of a random hierarchy model (Cagnetta et al. 2024) with two branches.

    At each of `depth` levels, each symbol becomes one of `synonyms` pairs of symbols, and no pair
    has two parents. A word is a pair of the last level; word `synonyms·a + r` is rule r of symbol
    a. Two words meet if they are in one sentence.

    The family `synonyms` changes the rule, and the parent. The family `parts` changes the first
    half of a word, and the second.
    """
    rules = production_rules(symbols, synonyms, depth, seed)
    marginal, pairs = np.full(symbols, 1 / symbols), np.zeros((symbols, symbols))
    for level in rules[:-1]:
        parts = np.eye(symbols)[level]  # By parent, rule, side and child.
        children = parts.sum(axis=2).mean(axis=1)
        siblings = np.einsum("a,arx,ary->xy", marginal / synonyms, parts[:, :, 0], parts[:, :, 1])
        marginal, pairs = marginal @ children, children.T @ pairs @ children + siblings + siblings.T
    joint = np.kron(pairs, np.ones((synonyms, synonyms)))
    swaps = np.array([(r, (r + 1) % synonyms) for r in range(synonyms) if synonyms > 1], np.int64)
    parents = synonyms * np.array(list(permutations(range(symbols), 2)))
    swapped = (parents[:, None, :, None] + swaps.reshape(-1, 1, 2)).reshape(-1, 4)
    questions = {"synonyms": swapped, "parts": _rectangles(rules[-1])}
    # A symbol that no rule produces has no words.
    used = joint.sum(axis=1) > 0
    ids = np.cumsum(used) - 1
    kept = {name: ids[some(asked[used[asked].all(axis=1)])] for name, asked in questions.items()}
    return JointModel(joint[np.ix_(used, used)], kept)


def production_rules(symbols: int, synonyms: int, depth: int, seed: int) -> Array:
    """Return the two children by level, parent and rule."""
    require_whole("symbols", symbols, 2, 128)
    require_whole("synonyms", synonyms, 1, symbols)
    require_whole("depth", depth, 2, 64)
    require_whole("--seed", seed, 0)
    require_table(symbols * synonyms)
    rng = np.random.default_rng(seed)
    codes = [rng.choice(symbols**2, (symbols, synonyms), replace=False) for _ in range(depth)]
    return np.stack(np.divmod(codes, symbols), axis=-1)


def _rectangles(level: Array) -> Array:
    """Return the words xy, xz, wy and wz, wherever all four exist, for z next after y."""
    words = np.full((len(level), len(level)), -1)
    words[level[..., 0], level[..., 1]] = np.arange(level[..., 0].size).reshape(level.shape[:2])
    asked = [np.zeros((0, 4), np.int64)]
    for first, second in permutations(words, 2):
        shared = np.flatnonzero((first >= 0) & (second >= 0))
        y, z = shared[:-1], shared[1:]
        asked.append(np.column_stack([first[y], first[z], second[y], second[z]]))
    return np.concatenate(asked)


def polysemous_model(
    model: AttributeModel, share: float = 0.25, *, senses: int = 2, seed: int = 0
) -> JointModel:
    """Let a random `share` of a model's attribute vectors be spelt alike, `senses` at a time.

    Such a word's row of M is the mean of its senses' rows, weighted by their frequencies. These
    words come first. The family `one-sense` has none of them, and `many-senses` at least one.
    """
    require_number("share", share, 0, 1)
    require_whole("senses", senses, 2)
    require_whole("--seed", seed, 0)
    require_table(model.size)
    mixed = int(share * model.size) // senses
    plain_words = mixed + np.arange(model.size - mixed * senses)
    spellings = np.concatenate([np.repeat(np.arange(mixed), senses), plain_words])
    starts = np.unique(spellings, return_index=True)[1]
    order = np.random.default_rng(seed).permutation(model.size)
    joint = model.joint[np.ix_(order, order)]
    joint = np.add.reduceat(np.add.reduceat(joint, starts, axis=0), starts, axis=1)
    asked = spellings[np.argsort(order)][quadruples(model.attributes)[0]]
    asked = asked[np.diff(np.sort(asked, axis=1), axis=1).all(axis=1)]
    plain = (asked >= mixed).all(axis=1)
    questions = {"one-sense": some(asked[plain]), "many-senses": some(asked[~plain])}
    return JointModel(joint, {name: ids for name, ids in questions.items() if len(ids)})

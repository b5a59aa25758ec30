"""Models beyond binary attributes: positions, hierarchies, and words with several senses."""

from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike

from eigenlex.arrays import Array
from eigenlex.errors import require_number, require_whole
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.base import as_numbers, require_each
from eigenlex.paper.theory.joint import MAX_FAMILY_QUESTIONS, JointModel, require_table, some
from eigenlex.paper.theory.questions import quadruples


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
    levels = as_numbers("strengths", strengths)
    require_each("strength", levels, (levels >= 0) & (levels < 1), "it must be from 0 to below 1")
    require_number("sharing", sharing, 0, 1)
    require_table(2 ** len(levels))
    ratios = np.ones((1, 1))
    for strength in levels:
        reach = strength * (sharing + (1 - sharing) * np.eye(len(ratios)))
        ratios = np.kron(ratios, np.ones((2, 2))) + np.kron(ratios * reach, [[1, -1], [-1, 1]])
    ids, _ = quadruples(len(levels), most=MAX_FAMILY_QUESTIONS)
    return JointModel(ratios, {"levels": ids})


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
    questions = {"synonyms": _synonym_questions(symbols, synonyms), "parts": _rectangles(rules[-1])}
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


def _synonym_questions(symbols: int, synonyms: int) -> Array:
    rules = [(r, (r + 1) % synonyms) for r in range(synonyms) if synonyms > 1]
    asked = [
        (a * synonyms + r, a * synonyms + t, c * synonyms + r, c * synonyms + t)
        for a, c in permutations(range(symbols), 2)
        for r, t in rules
    ]
    return np.array(asked, np.int64).reshape(-1, 4)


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
    spellings = np.concatenate(
        [np.repeat(np.arange(mixed), senses), mixed + np.arange(model.size - mixed * senses)]
    )
    starts = np.unique(spellings, return_index=True)[1]
    order = np.random.default_rng(seed).permutation(model.size)
    joint = model.joint[np.ix_(order, order)]
    joint = np.add.reduceat(np.add.reduceat(joint, starts, axis=0), starts, axis=1)
    asked = spellings[np.argsort(order)][quadruples(model.attributes)[0]]
    asked = asked[np.diff(np.sort(asked, axis=1), axis=1).all(axis=1)]
    plain = (asked >= mixed).all(axis=1)
    questions = {"one-sense": some(asked[plain]), "many-senses": some(asked[~plain])}
    return JointModel(joint, {name: ids for name, ids in questions.items() if len(ids)})

"""The analogies that hold in a model: one word with either, and with both, of two changes."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import require_whole
from eigenlex.model.analogies import Analogies, Family, Question

MAX_QUESTIONS = 200_000


def quadruples(
    attributes: int, levels: int = 2, *, most: int = MAX_QUESTIONS, seed: int = 0
) -> tuple[Array, Array]:
    """Return the ids (a, b, c, d) of each question, and the two attributes that it changes.

    From a to b the first attribute changes, and from a to c the second. Each pair of attributes
    is asked once, which makes C(d, 2)·2^(d-2) questions for two levels. Where there would be more
    than `most`, every kind of question keeps an equal, random share.
    """
    require_whole("the number of questions", most)
    require_whole("--seed", seed, 0)
    rng, shape = np.random.default_rng(seed), (levels,) * attributes
    strides = levels ** np.arange(attributes)[::-1]
    changes = list(combinations(range(levels), 2))
    kinds = [(pair, one, two) for pair in _rota(attributes) for one in changes for two in changes]
    others = levels ** max(attributes - 2, 0)
    share = min(others, max(1, most // max(1, len(kinds))))
    ids, changed = [np.zeros((0, 4), np.int64)], [np.zeros((0, 2), np.int64)]
    for pair, (to_one, from_one), (to_two, from_two) in kinds:
        chosen = np.sort(rng.choice(others, share, replace=False))
        digits = np.stack(np.unravel_index(chosen, (1, *shape[2:])), axis=1)[:, 1:]
        corners = [(from_one, from_two), (to_one, from_two), (from_one, to_two), (to_one, to_two)]
        ids.append((digits @ np.delete(strides, pair))[:, None] + corners @ strides[list(pair)])
        changed.append(np.tile(pair, (share, 1)))
    return np.concatenate(ids), np.concatenate(changed)


def as_analogies(words: Sequence[str], ids: Array, changed: Array) -> Analogies:
    """Spell out quadruples, in one family for each attribute that changes from a to b."""

    def family(k: int) -> Family:
        rows = ids[changed[:, 0] == k].tolist()
        asked = [Question(words[a], words[b], words[c], (words[d],)) for a, b, c, d in rows]
        return Family(attribute_name(k), asked)

    return Analogies([family(k) for k in np.unique(changed[:, 0])])


def attribute_name(k: int) -> str:
    """Return the name of the attribute at index k."""
    return f"attribute-{k + 1}"


def _rota(attributes: int) -> list[tuple[int, int]]:
    """Order each pair of attributes so that all of them come first about equally often."""
    pairs = combinations(range(attributes), 2)
    return sorted((j, k) if 2 * (k - j) <= attributes else (k, j) for j, k in pairs)

"""From vectors to their relations.

Spelling counts only here, for a family's name and for which way round it reads.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from eigenlex.analysis.relations import hypercube
from eigenlex.analysis.relations.families import Family, grow, survey
from eigenlex.analysis.relations.hypercube import diagonals
from eigenlex.analysis.relations.pairing import Candidates, direction_of, pair_up
from eigenlex.analysis.relations.results import Composition, Relation, Relations
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.offsets.modes import MIN_PAIRS
from eigenlex.engine.offsets.neighbors import (
    centred,
    distances,
    levelling,
    pair_cosines,
    principal_axes,
    viewed,
)
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.search.resamples import Resamples
from eigenlex.runtime.progress import silence, stage
from eigenlex.runtime.threads import blas_threads, matmul

_SHARED = 0.25
"""A change of spelling names a family if this share of its pairs have it, and at least four."""
_JUDGED_PAIRS, _NAMING_PAIRS = 200, 20

Pair = tuple[str, str]


def spelt(pairs: Array, words: Sequence[str]) -> list[Pair]:
    """Return pairs of word ids as words."""
    return [(words[first], words[second]) for first, second in pairs.tolist()]


def is_backwards(pairs: Array, words: Sequence[str]) -> bool:
    """Say whether to turn a family: its shorter forms come first, or else its commoner words."""
    pairs = pairs[:_JUDGED_PAIRS]
    forms = [pair for pair in spelt(pairs, words) if change_of(*pair)]
    longer = sum(np.sign(len(first) - len(second)) for first, second in forms)
    if abs(longer) > _SHARED * len(pairs):
        return bool(longer > 0)
    return bool(np.sign(pairs[:, 0] - pairs[:, 1]).sum() > 0)


def name_and_change(pairs: Array, words: Sequence[str]) -> tuple[str, str]:
    """Return a name such as `take:taking (+ing)`, and the change in it.

    The pair is the commonest of the best few that have the change.
    """
    spelling = spelt(pairs, words)
    changes = [change_of(*pair) for pair in spelling]
    change, times = next(iter(Counter(filter(None, changes)).most_common(1)), ("", 0))
    if times < max(4, _SHARED * len(pairs)):
        change = ""
    typical = [k for k, own in enumerate(changes) if own == change or not change]
    typical = typical[: min(_NAMING_PAIRS, 1 + len(typical) // 4)]
    name = ":".join(spelling[min(typical, key=lambda k: pairs[k].max())])
    return f"{name} ({change})" if change else name, change


def change_of(first: str, second: str) -> str:
    """Return a change such as `+s`, `un+`, `-ed/-ing` or `case`; none for unlike words."""
    if first.casefold() == second.casefold():
        return "case"
    head = _common(first, second)
    tail = _common(first[head:][::-1], second[head:][::-1])
    if 2 * (head + tail) < min(len(first), len(second)) + 1:
        return ""
    old, new = (word[head : len(word) - tail] for word in (first, second))
    if not old and not (head and tail):
        return f"+{new}" if head else f"{new}+"
    return "/".join(f"{'-' * bool(head)}{part}{'-' * bool(tail)}" for part in (old, new))


def _common(first: str, second: str) -> int:
    """Return how many letters two words start with alike."""
    differing = (k for k, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


MAX_RESAMPLES = 8
"""A share of many pairs settles with few resamples."""


def stabilities(
    families: Sequence[Family], resamples: Resamples, ids: Array, view: Array
) -> list[float]:
    """Return the mean share of each family's pairs that are paired again.

    Each resample fits the direction anew and pairs the family's candidates by its own vectors.
    `ids` are the words that were searched, and `view` is how they were seen.
    """
    shares = [
        _found_again(viewed(centred(resamples.vectors(k, ids)), view), families)
        for k in range(min(len(resamples), MAX_RESAMPLES))
    ]
    means: list[float] = np.mean(shares, axis=0).tolist()
    return means


def _found_again(points: Array, families: Sequence[Family]) -> list[float]:
    sure, codes = [family.pairing.sure for family in families], [len(points), 1]
    heights = matmul(points, np.array([direction_of(points, pairs) for pairs in sure]).T)
    passing = []
    for family, height in zip(families, heights.T, strict=True):
        among = Candidates(family.candidates, pair_cosines(points, family.candidates))
        steps = np.abs(np.diff(height[among.pairs]))[:, 0]
        passing.append(among.take(steps > family.gate * distances(among.cosines)))
    again = pair_up(points, sure, passing, known=[family.pairing.pairs for family in families])
    return [
        float(np.isin(family.pairing.pairs @ codes, pairing.pairs @ codes).mean())
        for family, pairing in zip(families, again, strict=True)
    ]


MAX_FAMILIES = 200
_GAP = 1.5
"""The spectrum has a gap where one principal axis has this many times the variance of the next."""
_GAP_AXES, _MAX_GAPS = 32, 2
_FLAT = 2.4
"""Two-valued directions are sought only if some principal axes have a lower kurtosis than this."""
_SPLIT_AXES, _SAMPLE_WORDS = 64, 2048


def search(vectors: Array, seed: int) -> tuple[list[Family], Array]:
    """Return the families among some rows, best first, and the view that gave the largest."""
    if len(vectors) < 2 * MIN_PAIRS:
        return [], np.eye(vectors.shape[1])
    points = centred(vectors)
    found = [(_families(viewed(points, view), seed), view) for view in _views(points, seed)]
    return max(found, key=lambda result: sum(family.right_pairs**2 for family in result[0]))


def _views(points: Array, seed: int) -> Iterator[Array]:
    """Yield the matrices through which to search the points. Real text has only the first.

    Where words are nothing but a few attributes, all further axes hold noise or the attributes'
    products, and can hide every partner. So these are also searched alone, made equal in size: the
    axes before a gap in the spectrum, and two-valued directions that tell most words apart.
    """
    variances, axes = principal_axes(points)
    yield levelling(variances, axes)
    ratios = (variances / np.append(variances[1:], 1e-9) * (variances > 1e-6))[:_GAP_AXES]
    for last in np.argsort(-ratios, kind="stable")[:_MAX_GAPS]:
        if last > 1 and ratios[last] > _GAP:
            yield (axes / np.sqrt(variances))[:, : last + 1]
    few = axes[:, : min(_SPLIT_AXES, len(points) // 2, (variances > 1e-6).sum())]
    sample = np.random.default_rng(seed).permutation(points @ few)[:_SAMPLE_WORDS]
    sample -= sample.mean(axis=0)
    if ((sample**4).mean(axis=0) < _FLAT * sample.var(axis=0) ** 2).sum() > 2:
        from eigenlex.analysis.attributes.unmixing import two_valued  # It loads SciPy.

        values = two_valued(sample, np.random.default_rng(seed), noisy=False)
        if values.size and 2 * len(np.unique(values, axis=0)) > len(values):
            yield few @ np.linalg.lstsq(sample, values)[0]


def _families(points: Array, seed: int) -> list[Family]:
    rng = np.random.default_rng(seed)
    surveyed = survey(points, rng)
    with silence():
        families = grow(points, surveyed, rng)
    crossing = diagonals(points, [f.pairing.pairs for f in families]) if families else set()
    kept = [family for k, family in enumerate(families) if k not in crossing]
    return sorted(kept, key=lambda f: -len(f.pairing.sure) * f.alignment**2)[:MAX_FAMILIES]


DEFAULT_WORDS, MAX_WORDS = 20_000, 100_000


def relations(
    embedding: Embedding | StrPath, *, max_words: int | None = None, seed: int = 0
) -> Relations:
    """Find the families of word pairs that share an offset, such as the plural.

    The search uses the vectors alone: no questions, no spelling and no rule of any language.

    Args:
        embedding: Our model or another tool's vectors, with frequent words first; or their path.
        max_words: Search this many of the first words: 20,000 by default, at most 100,000. The
            time grows with its square.
        seed: The seed of the search.
    """
    model = as_embedding(embedding)
    max_words = DEFAULT_WORDS if max_words is None else max_words
    require_whole("--max-words", max_words, 2 * MIN_PAIRS)
    if min(max_words, len(model)) > MAX_WORDS:
        raise EigenlexError(f"At most {MAX_WORDS:,} words can be searched. Lower --max-words.")
    require_whole("--seed", seed, 0)
    vocabulary = model.vocabulary.take(range(min(max_words, len(model))))
    ids = _usable(model, max_words)
    measured = model.unstretched()
    rows = unit_rows(np.asarray(measured.vectors[:max_words], np.float32))
    resamples = measured.resamples
    with stage("relations"), blas_threads(1):
        families, view = search(rows[ids], seed)
        stable: list[float | None] = [None] * len(families)
        if families and resamples is not None:
            with silence():
                stable[:] = stabilities(families, resamples, ids, view)
    pairs = [ids[family.pairing.pairs] for family in families]
    pairs = [own[:, ::-1] if is_backwards(own, vocabulary.words) else own for own in pairs]
    found = []
    for family, own, stability in zip(families, pairs, stable, strict=True):
        name, change = name_and_change(own, vocabulary.words)
        numbers = family.alignment, family.chance, family.pairing.false_share, stability
        words = tuple(spelt(own, vocabulary.words))
        found.append(Relation(name, change, words, direction_of(rows, own), *numbers))

    def named(closed: hypercube.Closed) -> Composition:
        names = tuple(found[k].name for k in closed.families)
        return Composition(names, closed.times, tuple(vocabulary.words[i] for i in closed.words))

    return Relations(
        tuple(found),
        tuple(map(named, hypercube.squares(pairs, len(vocabulary)))),
        tuple(map(named, hypercube.paradigms(pairs))),
        vocabulary,
        bool(model.provenance and model.provenance.fitting.spelling),
    )


def _usable(model: Embedding, max_words: int) -> Array:
    """Return the ids of the first words that have a vector."""
    rows = model.vectors[:max_words]
    if not (finite := np.isfinite(rows).all(axis=1)).all():
        word = model.vocabulary.words[int(finite.argmin())]
        raise EigenlexError(f"The vector of {word!r} is not finite. Mend it, or leave it out.")
    return np.flatnonzero(rows.any(axis=1))

"""From vectors to their relations.

Spelling counts only here, after the search: for a family's name, for which way round it reads, and
to see that two families are one.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from eigenlex.analysis.relations import hypercube
from eigenlex.analysis.relations.families import Family, grow, survey, without_swaps
from eigenlex.analysis.relations.hypercube import diagonals
from eigenlex.analysis.relations.pairing import Candidates, direction_of, pair_up
from eigenlex.analysis.relations.results import LIKELY, Composition, Relation, Relations
from eigenlex.arrays import Array, row_norms, unit_rows
from eigenlex.engine.offsets import neighbors
from eigenlex.engine.offsets.modes import MIN_PAIRS
from eigenlex.engine.offsets.neighbors import centred, viewed
from eigenlex.engine.training_data import Source, text_of
from eigenlex.errors import EigenlexError, require_number, require_whole, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.encoding.encoder import word_shares
from eigenlex.runtime.resources import require_memory
from eigenlex.runtime.threads import blas_threads, matmul, silence, slices, stage
from eigenlex.text.corpus import Corpus

_SHARED = 0.25
"""A change of spelling names a family if this share of its pairs have it, and at least four."""
_JUDGED_PAIRS, _NAMING_PAIRS = 200, 20
MAX_FAMILIES = 200
_GAP = 1.5
"""The spectrum has a gap where one principal axis has this many times the variance of the next."""
_GAP_AXES, _MAX_GAPS = 32, 2
_FLAT = 2.4
"""Two-valued directions are sought only if some principal axes have a lower kurtosis than this."""
_SPLIT_AXES, _SAMPLE_WORDS = 64, 2048
_ADJACENT = 0.25
"""Two words are halves of a name if this share of the rarer one's uses are beside the other."""
_PARTS, _HOME_PARTS, _AT_HOME = 200, 20, 0.85
"""Two words are local if, with the text cut in so many parts, so many hold this share of each."""
_MOSTLY_NAMES = 1 / 3
"""A family goes if this share of its pairs are either, and of its better half too."""
MAX_RESAMPLES = 8
"""A share of many pairs settles with few resamples."""
DEFAULT_WORDS, MAX_WORDS = 20_000, 100_000
_WORD_BYTES, _CELL_BYTES = 6000, 24
"""The memory of the search for each word, and for each number of its vector."""


def spelt(pairs: Array, words: Sequence[str]) -> list[tuple[str, str]]:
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


def name_and_change(pairs: Array, white: Array, words: Sequence[str]) -> tuple[str, str]:
    """Return a name such as `take:taking (+ing)`, and the change in it.

    The pair is the commonest of the best few that have the change, and whose words are like the
    others on their side.
    """
    spelling = spelt(pairs, words)
    changes = [change_of(*pair) for pair in spelling]
    change, times = next(iter(Counter(filter(None, changes)).most_common(1)), ("", 0))
    if times < max(4, _SHARED * len(pairs)):
        change = ""
    typical = [k for k, own in enumerate(changes) if own == change or not change]
    own = white[pairs[typical]]
    alike = np.vecdot(own, white[pairs].sum(axis=0) - own).min(axis=1)
    typical = list(compress(typical, alike >= np.quantile(alike, 0.25)))
    typical = typical[: min(_NAMING_PAIRS, 1 + len(typical) // 8)]
    name = ":".join(spelling[min(typical, key=lambda k: pairs[k].max())])
    return f"{name} ({change})" if change else name, change


def change_of(first: str, second: str) -> str:
    """Return a change such as `+s`, `un+`, `-ed/-ing` or `case`; none for unlike words."""
    if first.casefold() == second.casefold():
        return "case"
    head = len(commonprefix([first, second]))  # noqa: RUF071
    tail = len(commonprefix([first[head:][::-1], second[head:][::-1]]))  # noqa: RUF071
    if 2 * (head + tail) < min(len(first), len(second)) + 1:
        return ""
    old, new = (word[head : len(word) - tail] for word in (first, second))
    if not old and not (head and tail):
        return f"+{new}" if head else f"{new}+"
    return "/".join(f"{'-' * bool(head)}{part}{'-' * bool(tail)}" for part in (old, new))


def search(vectors: Array, seed: int) -> tuple[list[Family], Array]:
    """Return the families among some rows, best first, and the view that gave the largest."""
    if len(vectors) < 2 * MIN_PAIRS:
        return [], np.eye(vectors.shape[1])
    points = centred(vectors)
    found = [(_families(viewed(points, view), seed), view) for view in _views(points, seed)]
    return max(found, key=lambda result: sum(family.pairing.right**2 for family in result[0]))


def _views(points: Array, seed: int) -> Iterator[Array]:
    """Yield the matrices through which to search the points. Real text has only the first.

    Where words are nothing but a few attributes, all further axes hold noise or the attributes'
    products, and can hide every partner. So these are also searched alone, made equal in size: the
    axes before a gap in the spectrum, and two-valued directions that tell most words apart.
    """
    variances, axes = neighbors.principal_axes(points)
    yield neighbors.levelling(variances, axes)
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


class Listed(NamedTuple):
    """A family as it is reported: its `pairs` of word ids, best first and the right way round.

    `longer` is the search's own list, which is up to a third false.
    """

    family: Family
    pairs: Array
    false_share: float
    longer: hypercube.Shortlist


def listed(families: Sequence[Family], words: Sequence[str], false: float) -> list[Listed]:
    """Cut each family's list, and keep those with enough pairs that are not one pair's forms."""
    found = []
    for family in families:
        (pairs, share), (more, falser) = family.pairing.cut(false), family.pairing.cut()
        turn = -1 if is_backwards(more, words) else 1
        if len(pairs) >= MIN_PAIRS:
            found.append(Listed(family, pairs[:, ::turn], share, (more[:, ::turn], falser)))
    kept = {id(pairs) for pairs in without_swaps([each.pairs for each in found])}
    return [each for each in found if id(each.pairs) in kept]


def joined(found: Sequence[Listed], white: Array, words: Sequence[str]) -> list[Listed]:
    """Move the pairs that repeat a better family's change of spelling into it, as `greek:greeks`.

    If most of a family's pairs are others, as `poet:poetry` is, those remain a family. The whitened
    offsets must agree, as those of the plural and the third person do not; but a few pairs have a
    direction that is mostly their topic's, so less is asked of them.
    """
    kept: list[tuple[str, Listed]] = []
    for each in found:
        pairs, change = each.pairs, name_and_change(each.pairs, white, words)[1]
        for k, (named, parent) in enumerate(kept):
            least = 0.08 + min(len(pairs) / len(parent.pairs), 0.5) / 2
            if not change or change != named:
                continue
            if direction_of(white, parent.pairs) @ direction_of(white, pairs) > least:
                same = np.array([change_of(*pair) == change for pair in spelt(pairs, words)])
                new = pairs[same & ~np.isin(pairs, parent.pairs).any(axis=1)]
                shares = parent.false_share, each.false_share
                share = float(np.average(shares, weights=(len(parent.pairs), len(new))))
                grown = parent._replace(pairs=np.vstack([parent.pairs, new]), false_share=share)
                kept[k] = named, grown
                pairs, change = pairs[~same & (same.mean() < 0.5)], ""
        kept += [(change, each._replace(pairs=pairs))] * (len(pairs) >= MIN_PAIRS)
    return [each for _, each in kept]


def without_names(found: Sequence[Listed], text: Corpus, words: Sequence[str]) -> list[Listed]:
    """Leave out the halves of fixed names, and the families that rest on those or on local words.

    The characters of a book are local. A local word and its plural are not held against a family.
    """
    size, places = len(words) + 1, {word: k for k, word in enumerate(words)}
    numbers = np.array([*(places.get(word, len(words)) for word in text.vocabulary), len(words)])
    both_ways = np.array([[size, 1], [1, size]])
    codes = np.unique(np.vstack([each.pairs for each in found]) @ both_ways)
    uses, beside = np.zeros((size, _PARTS), np.int32), np.zeros(len(codes))
    tokens = unmapped(text.ids)
    for span in slices(len(tokens), min(-(-len(tokens) // _PARTS), 1 << 20)):
        run = numbers[np.minimum(tokens[span], len(numbers) - 1)]
        uses[:, span.start * _PARTS // len(tokens)] += np.bincount(run, minlength=size)
        seen = np.sort(run[:-1] * size + run[1:])
        beside += np.searchsorted(seen, codes, "right") - np.searchsorted(seen, codes)
    kept = []
    for each in found:
        totals = np.maximum(uses[each.pairs].sum(axis=2, keepdims=True), 1)
        together = beside[np.searchsorted(codes, each.pairs @ both_ways)].max(axis=1)
        fixed, shares = together > _ADJACENT * totals.min(axis=(1, 2)), uses[each.pairs] / totals
        home = np.argsort(-shares.sum(axis=1), kind="stable")[:, None, :_HOME_PARTS]
        local = np.take_along_axis(shares, home, 2).sum(axis=2).min(axis=1) > _AT_HOME
        local &= [not change_of(*pair) for pair in spelt(each.pairs, words)]
        names = min((fixed | local).mean(), (fixed | local)[: len(fixed) // 2].mean())
        if names < _MOSTLY_NAMES and (~fixed).sum() >= MIN_PAIRS:
            kept.append(each._replace(pairs=each.pairs[~fixed]))
    return kept


def _paired_again(points: Array, families: Sequence[Family], false: float) -> Array:
    """Fit each direction anew to other vectors, and return the codes of the pairs then listed."""
    sure = [family.pairing.sure for family in families]
    heights = matmul(points, np.array([direction_of(points, pairs) for pairs in sure]).T)
    passing = []
    for family, height in zip(families, heights.T, strict=True):
        among = Candidates(family.candidates, neighbors.pair_cosines(points, family.candidates))
        steps = np.abs(np.diff(height[among.pairs]))[:, 0]
        passing.append(among.take(steps > family.gate * neighbors.distances(among.cosines)))
    again = pair_up(points, sure, passing, known=[family.pairing.pairs for family in families])
    return np.asarray(np.sort(np.vstack([each.cut(false)[0] for each in again])) @ [MAX_WORDS, 1])


def relations(
    embedding: Embedding | StrPath,
    *,
    max_words: int | None = None,
    false: float = 0.1,
    corpus: Source = None,
    seed: int = 0,
) -> Relations:
    """Find the families of word pairs that share an offset, such as the plural.

    The search uses the vectors alone: no questions, no spelling and no rule of any language. A
    model's text, where it can be had, then shows which families are only names.

    Args:
        embedding: Our model or another tool's vectors, or their path.
        max_words: Search this many of the most frequent words: 20,000 by default, at most 100,000.
            The time grows with its square.
        false: Cut each list where this share of its pairs is estimated to be false; at most 0.5.
        corpus: The model's text, if it is no longer where the model recorded it.
        seed: The seed of the search.
    """
    model = as_embedding(embedding)
    require_number("--false", false, 0, 0.5)
    require_whole("--seed", seed, 0)
    searched = frequent_words(model, max_words)
    needed = 2 * model.vectors.nbytes + len(searched) * (_WORD_BYTES + _CELL_BYTES * model.dim)
    purpose = f"Searching {len(searched):,} words"
    require_memory(needed, purpose, words=len(model), fix="lower --max-words")
    text = None if corpus is None else text_of(model, corpus)
    measured = model.unstretched()
    rows, resamples = np.asarray(measured.vectors[searched], np.float32), measured.resamples
    del measured
    usable = np.flatnonzero(rows.any(axis=1))
    ids, rows = searched[usable], unit_rows(rows[usable])
    words = [model.vocabulary.words[i] for i in ids]
    with stage("relations"), blas_threads(1):
        families, view = search(rows, seed)
    found = listed(families, words, false)
    if found and (text := text if corpus is not None else text_of(model)):
        found = without_names(found, text, words)
    checked, text = text is not None, None
    described, values = [], np.zeros((len(searched), 0), np.float32)
    if found:
        with stage("relations"), blas_threads(1), silence():
            white, again = hypercube.whitened(rows), []
            found = joined(found, white, words)
            lists = [(each.pairs, each.false_share) for each in found]
            values = np.zeros((len(searched), len(found)), np.float32)
            values[usable] = hypercube.word_values(white, lists, [each.longer for each in found])
            if resamples is not None:
                drawn = (resamples.vectors(k, ids) for k in range(len(resamples))[:MAX_RESAMPLES])
                again = [_paired_again(viewed(centred(v), view), families, false) for v in drawn]
            for each, column in zip(found, values[usable].T, strict=True):
                described.append(_relation(each, column, rows, white, words, again))

    def named(closed: hypercube.Closed) -> Composition:
        names = tuple(described[k].name for k in closed.families)
        return Composition(names, closed.times, tuple(words[i] for i in closed.words))

    pairs = [each.pairs for each in found]
    return Relations(
        tuple(described),
        tuple(map(named, hypercube.squares(pairs, len(words)))),
        tuple(map(named, hypercube.paradigms(pairs))),
        model.vocabulary.take(searched),
        bool(model.provenance and model.provenance.fitting.spelling),
        checked,
        np.where(np.abs(values) >= LIKELY, np.sign(values), 0).astype(np.int8),
        np.abs(values),
    )


def _relation(
    each: Listed, values: Array, rows: Array, white: Array, words: list[str], again: list[Array]
) -> Relation:
    family, pairs, false_share, _ = each
    kept = [np.isin(np.sort(pairs) @ [MAX_WORDS, 1], codes).mean() for codes in again]
    order = np.argsort(-np.abs(values), kind="stable")
    first, second = (order[side * values[order] >= LIKELY] for side in (-1, 1))
    return Relation(
        *name_and_change(pairs, white, words),
        tuple(spelt(pairs, words)),
        direction_of(rows, pairs),
        family.alignment,
        family.chance,
        false_share,
        float(np.mean(kept)) if again else None,
        tuple(words[i] for i in first),
        tuple(words[i] for i in second),
    )


def frequent_words(model: Embedding, max_words: int | None) -> Array:
    """Return the ids of the words to search, the most frequent first.

    An alphabetical file does not say which those are. But a word's place along the mean vector
    follows its frequency, up or down, and frequent words more often begin the next word.
    """
    max_words = DEFAULT_WORDS if max_words is None else max_words
    require_whole("--max-words", max_words, 2 * MIN_PAIRS)
    if min(max_words, len(model)) > MAX_WORDS:
        raise EigenlexError(f"At most {MAX_WORDS:,} words can be searched. Lower --max-words.")
    if not (finite := np.isfinite(lengths := row_norms(model.vectors))).all():
        word = model.vocabulary.words[int(finite.argmin())]
        raise EigenlexError(f"The vector of {word!r} is not finite. Mend it, or leave it out.")
    shares = word_shares(model.vocabulary)
    if model.vocabulary.counts is None and len(model) > 1 and shares[0] == shares[-1]:
        with blas_threads(1):
            shares = model.vectors @ (1 / lengths @ model.vectors) / lengths
        stems = [len(a) > 3 and b.startswith(a) for a, b in pairwise([*model.vocabulary, ""])]
        shares *= -1 if (shares - shares.mean()) @ stems < 0 else 1
        if len(model) > max_words:
            warn(
                f"The words are in alphabetical order, so the {max_words:,} most frequent are"
                " guessed from the vectors. To choose them, list the file by falling frequency."
            )
    return np.argsort(-shares, kind="stable")[:max_words]

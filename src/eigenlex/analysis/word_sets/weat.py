"""The word-embedding association test of Caliskan, Bryson and Narayanan (2017)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from typing import Any

import numpy as np

from eigenlex.analysis.word_sets.lookup import find_words, set_offset
from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.results import Tabular, dot_plot, without
from eigenlex.model.search.resamples import Resamples, interval, resamples_for
from eigenlex.model.search.word_vectors import OWN_COLUMN, own_note
from eigenlex.text.vocabulary import Vocabulary

SPLITS = 200_000
"""The p-value counts every split of the targets if there are at most so many, or else a sample."""
_SPLITS_AT_ONCE = 2000


@dataclass(frozen=True)
class Association:
    """A word of the set `x` or `y`, with its mean cosine with A less that with B."""

    word: str
    set: str
    association: float
    own_share: float | None = None


@dataclass(frozen=True)
class Weat(Tabular):
    """The result of `weat`.

    Attributes:
        effect: The mean association of X less that of Y, over the sample standard deviation of
            both together. It is positive if X leans to A and Y to B.
        p: The share of the splits of X and Y with a difference at least as large; one-sided. It
            covers the choice of words, not that of documents.
        low: With `high`, the effect's 95% interval over documents; None without resamples.
        splits: How many splits were counted; if `exact`, all that there are.
        words: The targets, by falling association.
        sizes: How many words of `x`, `y`, `a` and `b` are known.
        own_share: With a background, the share of the four sets' vectors that the text gave. Each
            target has its own too.
    """

    effect: float
    p: float
    low: float | None
    high: float | None
    splits: int
    exact: bool
    words: tuple[Association, ...]
    sizes: dict[str, int]
    missing: tuple[str, ...]
    own_share: float | None = None

    @property
    def summary(self) -> str:
        """The effect and its p-value, in words."""
        interval = "" if self.low is None else f", 95% interval {self.low:.2f} to {self.high:.2f}"
        splits = f"all {self.splits:,}" if self.exact else f"{self.splits:,} random"
        sizes = ", ".join(f"{size} in {name.upper()}" for name, size in self.sizes.items())
        return (
            f"Effect size {self.effect:.2f}{interval}; positive if X leans to A and Y to B."
            f" One-sided p = {self.p:.2g}, over {splits} splits. Words: {sizes}."
        ) + own_note(self.own_share, "these words")

    def _rows(self) -> Iterable[Any]:
        return [{k: v for k, v in vars(word).items() if v is not None} for word in self.words]

    def _columns(self) -> dict[str, str]:
        return {"word": "{word}", "set": "{set}", "association": "{association:+.3f}"} | OWN_COLUMN

    def _json(self) -> dict[str, Any]:
        return without(self, ["own_share"] * (self.own_share is None))

    def _plot(self) -> str:
        bars = ((f"{w.word} ({w.set})", w.association, None, None) for w in self.words)
        return dot_plot(bars, title="association")


def weat(
    embedding: Embedding | StrPath,
    x: Iterable[str],
    y: Iterable[str],
    a: Iterable[str],
    b: Iterable[str],
    *,
    intervals: bool | None = None,
) -> Weat:
    """Test whether the target words X lean more than Y to the attribute words A, against B.

    Args:
        embedding: The vectors, or their path.
        x: One set of targets, such as careers.
        y: The other, such as family.
        a: One set of attributes, such as male terms.
        b: The other, such as female terms.
        intervals: Whether to give a 95% interval; by default, if the model has resamples.
    """
    embedding = as_embedding(embedding).unstretched()
    resamples = resamples_for(embedding.resamples, intervals)
    sets, _, missing = find_sets(embedding.vocabulary, embedding.vocabulary, x, y, a, b)
    first, second = associations([embedding.vectors[ids] for ids in sets])
    if math.isnan(effect := _effect(first, second)):
        raise EigenlexError("All targets lean alike, so there is no effect size. Check the sets.")
    p, splits, exact = _p_value(first, second)
    low, high = _interval(np.append(first, second), sets, resamples)
    targets = [
        Association(embedding.vocabulary.words[i], name, float(value), embedding._own([i]))
        for name, ids, values in (("x", sets[0], first), ("y", sets[1], second))
        for i, value in zip(ids, values, strict=True)
    ]
    ranked = tuple(sorted(targets, key=lambda target: -target.association))
    sizes = dict(zip("xyab", map(len, sets), strict=True))
    own = embedding._own(np.concatenate(sets))
    return Weat(effect, p, low, high, splits, exact, ranked, sizes, missing, own)


def find_sets(
    targets: Vocabulary, attributes: Vocabulary, *sets: Iterable[str]
) -> tuple[tuple[Array, ...], list[list[str]], tuple[str, ...]]:
    """Return the known words of X, Y, A and B, as ids and as spelt, and the unknown words."""
    known = targets, targets, attributes, attributes
    ids, lacking = zip(*map(find_words, known, sets, ("--x", "--y", "--a", "--b")), strict=True)
    names = [[words.words[i] for i in own] for words, own in zip(known, ids, strict=True)]
    for (i, one), (j, other) in combinations(enumerate("xyab"), 2):
        if shared := [repr(word) for word in names[i] if word in names[j]]:
            warn(f"--{one} and --{other} both hold {', '.join(shared)}, which distorts the test.")
    return ids, names, tuple(dict.fromkeys(chain(*lacking)))


def associations(rows: list[Array]) -> tuple[Array, Array]:
    """Return the associations of X and of Y, given the vectors of all four sets."""
    x, y, a, b = rows
    direction = set_offset(b, a)
    return unit_rows(x.astype(float)) @ direction, unit_rows(y.astype(float)) @ direction


def _effect(first: Array, second: Array) -> float:
    spread = np.append(first, second).std(ddof=1)
    return float((first.mean() - second.mean()) / spread) if spread > 1e-9 else math.nan


def _p_value(first: Array, second: Array) -> tuple[float, int, bool]:
    """Return the p-value, the number of splits, and whether those are all."""
    # The smaller set is the one that is drawn; for Y the signs turn.
    drawn, rest = (first, second) if len(first) <= len(second) else (-second, -first)
    values, size = np.append(drawn, rest), len(drawn)
    observed, every = drawn.sum() - 1e-9, math.comb(len(values), size)
    if every <= SPLITS:
        if every < 20:
            warn(f"So few targets have only {every} splits, and no p-value can be under 0.05.")
        sums = np.fromiter(map(sum, combinations(values.tolist(), size)), float)
        return float(np.mean(sums >= observed)), every, True
    rng, copies = np.random.default_rng(0), np.tile(values, (_SPLITS_AT_ONCE, 1))
    batches = (rng.permuted(copies, axis=1) for _ in range(SPLITS // _SPLITS_AT_ONCE))
    matched = sum(int((rows[:, :size].sum(axis=1) >= observed).sum()) for rows in batches)
    return (matched + 1) / (SPLITS + 1), SPLITS, False


def _interval(targets: Array, sets: Sequence[Array], resamples: Resamples | None) -> Any:
    """Find the effect again in each resample, on the words that it holds."""
    sizes = list(map(len, sets))

    def again(rows: Array) -> Array:
        parts = np.split(rows, np.cumsum(sizes)[:-1])
        held = rows[: len(targets)].any(axis=1) & parts[2].any() & parts[3].any()
        return np.where(held, np.append(*associations(parts)), np.nan)

    def effect(values: Array) -> float:
        held = [part[~np.isnan(part)] for part in np.split(values, sizes[:1])]
        return _effect(*held) if all(map(len, held)) else math.nan

    # No split of n values into two sets has a larger effect.
    most = math.sqrt(sum(sizes[:2]) * (sum(sizes[:2]) - 1) / math.prod(sizes[:2]))
    ids = np.concatenate(sets)
    (ends,) = interval(targets, again, resamples, ids, (-most, most), summary=effect).ends
    if resamples is not None and ends[0] is None:
        warn("Most resamples lack a whole set, so there is no interval. Use commoner words.")
    return ends

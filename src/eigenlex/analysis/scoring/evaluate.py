"""The scores of vectors on analogies or on rated word pairs, at any number of dimensions.

Our dimensions come in order of importance. Most tools' do not, and need principal axes.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from eigenlex.analysis.scoring import analogies as scoring
from eigenlex.analysis.scoring.analogies import ANSWERED, AnalogyScore, score_analogies
from eigenlex.analysis.scoring.questions import Questions, load_questions, pearson, spearman
from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.analogies import WordPairs
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.results import INTERVAL, Block, Listing, Tabular, TextTable, percent, without
from eigenlex.model.search.resamples import interval, resamples_for
from eigenlex.model.search.rules import case_variants, find_rule
from eigenlex.runtime.threads import gram_axes, matmul


@dataclass(frozen=True)
class PairScore(Tabular):
    """The result of `evaluate` on word pairs.

    The correlations are over the pairs `answered`, and None where they are undefined. `low` and
    `high` bound the 95% interval of `spearman`, if there are resamples.
    """

    spearman: float | None
    pearson: float | None
    answered: int
    total: int
    candidates: int
    dim: int
    missing: tuple[str, ...]
    low: float | None = None
    high: float | None = None
    principal_axes: bool = False

    @property
    def protocol(self) -> str:
        """The protocol, in words."""
        axes = "principal axes" if self.principal_axes else "dimensions"
        return f"cosine, {self.candidates:,} words, {self.dim} {axes}"

    def _text(self) -> Iterator[Block]:
        for name, value in (("Spearman", self.spearman), ("Pearson", self.pearson)):
            yield f"{name:<9}" + ("undefined" if value is None else f"{value:.3f}")
        if self.low is not None:
            yield f"Spearman's {INTERVAL}: {self.low:.3f} to {self.high:.3f}."
        yield f"Answered {self.answered:,} of {self.total:,} pairs."


def score_pairs(
    embedding: Embedding,
    pairs: WordPairs,
    *,
    max_words: int | None = None,
    intervals: bool | None = False,
) -> PairScore:
    """Correlate cosines with ratings, over the pairs within the first `max_words` words."""
    limit = len(embedding.vectors[:max_words])
    resamples = resamples_for(embedding.resamples, intervals)
    words = dict.fromkeys(word for pair in pairs.pairs for word in pair[:2])
    found = case_variants(embedding.vocabulary, words, limit)
    known = [pair for pair in pairs.pairs if found[pair[0]] and found[pair[1]]]
    ids = np.array([found[word][0] for pair in known for word in pair[:2]], int)

    def paired(rows: Array) -> Array:
        return np.asarray((unit_rows(rows[::2]) * unit_rows(rows[1::2])).sum(axis=1))

    cosines, ratings = paired(embedding.vectors[ids]), np.array([pair[2] for pair in known])
    rank = spearman(cosines, ratings)
    ((low, high),) = interval(rank, lambda v: spearman(paired(v), ratings), resamples, ids).ends
    return PairScore(
        spearman=rank,
        pearson=pearson(cosines, ratings),
        answered=len(known),
        total=len(pairs.pairs),
        candidates=limit,
        dim=embedding.dim,
        missing=tuple(word for word in found if not found[word]),
        low=low,
        high=high,
    )


def on_principal_axes(embedding: Embedding, max_words: int | None = None) -> Embedding:
    """Centre the first `max_words` vectors, and turn them so that the widest axis comes first.

    A row of zeros stands for an absent word, and stays zero.
    """
    vectors = embedding.vectors[:max_words]
    present = vectors.any(axis=1, keepdims=True)
    mean = vectors.sum(axis=0, dtype=float) / max(int(present.sum()), 1)
    centered = np.subtract(vectors, mean.astype(vectors.dtype))
    centered *= present
    vocabulary = embedding.vocabulary.take(range(len(vectors)))
    return Embedding(vocabulary, matmul(centered, gram_axes(centered)[1].astype(vectors.dtype)))


def warn_if_unordered(embedding: Embedding, dims: list[int]) -> None:
    """Warn if the first coordinates of another tool's vectors are no larger than the rest."""
    cuts = [dim for dim in dims if dim < embedding.dim]
    if embedding.provenance is not None or not cuts:
        return
    sizes = np.einsum("ij,ij->j", embedding.vectors, embedding.vectors)
    # A kept coordinate should nearly always be larger than a dropped one, if that is not zero.
    leads = ((sizes[:d, None] > sizes[d:]) | (sizes[d:] <= 1e-9 * sizes.max()) for d in cuts)
    if not all(lead.mean() > 0.98 for lead in leads):
        warn(
            "These vectors' coordinates are not in order of importance, so --dim keeps arbitrary"
            " ones and understates them. Pass --principal-axes=True to keep the leading axes."
        )


Score = AnalogyScore | PairScore
_MISSING_SHOWN = 8


class Scores(Listing[Score]):
    """A score for each dimension. As a table, it has a row for each, with all questions pooled."""

    def __init__(self, scores: Iterable[Score] = (), *, offsets: bool = False) -> None:
        super().__init__(scores)
        unbounded = all(score.low is None for score in self)
        self._unasked = ["low", "high"] * unbounded + ["ocs", "pcs"] * (not offsets)

    def _rows(self) -> Iterable[Any]:
        for score in self:
            pairs = isinstance(score, PairScore)
            measures = ("spearman", "pearson") if pairs else ("accuracy", "family_mean")
            interval = () if score.low is None else ("low", "high")
            names = ("dim", *measures, "answered", "total", *interval)
            yield {name: getattr(score, name) for name in names}

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        """Give the one row of rated pairs, or a row for each family and one for all questions."""
        rows, hidden = [], [*self._unasked, "name", "missing", "principal_axes"]
        for score in self:
            if isinstance(score, PairScore):
                rows.append({"dim": score.dim, **without(score, hidden)})
            else:
                own = (*score.families, score.pooled)
                rows += [{"dim": score.dim, "family": f.name, **without(f, hidden)} for f in own]
        return (), rows

    def _json(self) -> dict[str, Any]:
        records = [without(score, self._unasked) | {"protocol": score.protocol} for score in self]
        return {"scores": records} if records[1:] else records[0]

    def _text(self) -> Iterator[Block]:
        """Yield a table with a column for each dimension or, if that hides something, several."""
        analogies = [score for score in self if isinstance(score, AnalogyScore)]
        if analogies[1:] and {"low", "ocs"} <= set(self._unasked):
            by_family = zip(*((*s.families, s.pooled) for s in analogies), strict=True)
            rows = (vars(f[0]) | {"by_dim": [percent(at.accuracy) for at in f]} for f in by_family)
            dims = {f"dim {score.dim}": f"{{by_dim[{k}]}}" for k, score in enumerate(self)}
            yield TextTable(rows, {"family": "{name}", **dims, **ANSWERED})
            yield f"Protocol of the last column: {self[-1].protocol}."
        else:
            for score in self:
                yield from score._text()
                yield f"Protocol: {score.protocol}." + "\n" * (score is not self[-1])
        if missing := self[0].missing:
            shown = ", ".join(missing[:_MISSING_SHOWN]) + ", ..." * (len(missing) > _MISSING_SHOWN)
            yield f"Missing words ({len(missing):,}): {shown}"


class _Options(TypedDict, total=False):
    rule: str
    max_words: int | None
    principal_axes: bool
    exclude: bool | None
    offsets: bool
    intervals: bool | None


_Model = Embedding | StrPath


@overload
def evaluate(
    embedding: _Model, questions: Questions = None, *, dim: int | None = None, **_: Unpack[_Options]
) -> Score: ...
@overload
def evaluate(
    embedding: _Model, questions: Questions = None, *, dim: Iterable[int], **_: Unpack[_Options]
) -> Scores: ...
def evaluate(
    embedding: Embedding | StrPath,
    questions: Questions = None,
    *,
    rule: str = "add",
    max_words: int | None = None,
    dim: int | Iterable[int] | None = None,
    principal_axes: bool = False,
    exclude: bool | None = None,
    offsets: bool = False,
    intervals: bool | None = None,
) -> Score | Scores:
    """Score vectors on analogies or on rated word pairs.

    Args:
        embedding: The vectors, or their path.
        questions: A path, or as for `load_questions`; by default a small English set.
        rule: `add` (3CosAdd), `mul` (3CosMul), `avg` (3CosAvg), `paper` (the nearest vector, not
            normalised), or one of Linzen's baselines: `vanilla`, `only-b`, `ignore-a`,
            `add-opposite`, `reverse` and `reverse-only-b`.
        max_words: Limit questions and candidates to this many of the first words.
        dim: Use only this many dimensions. A list of numbers gives a list of scores.
        principal_axes: Centre the vectors and turn them to their principal axes first. Most other
            tools' vectors need this with `dim`, since their coordinates come in no order.
        exclude: Whether a, b and c may not be answers; by default, as the rule has it.
        offsets: Also give each family's OCS and PCS: how parallel its pairs' offsets are.
        intervals: Whether to give 95% intervals; by default, if the model has resamples. Each
            resample costs as much as the score itself.
    """
    find_rule(rule)
    if max_words is not None:
        require_whole("--max-words", max_words)
    embedding = as_embedding(embedding)
    dims = _dimensions(dim, embedding.dim)
    loaded = load_questions(questions)
    if isinstance(loaded, WordPairs):
        if offsets:
            raise EigenlexError("--offsets needs analogies, not rated word pairs. Leave it out.")
        if rule != "add" or exclude is not None:
            warn("Rated pairs are scored by cosine, so --rule and --exclude are not used.")
    if principal_axes:
        if intervals:
            raise EigenlexError("Resamples have no --principal-axes. Leave out it or --intervals.")
        if intervals is None and embedding.resamples is not None:
            warn("Resamples have no --principal-axes, so there are no intervals.")
        embedding = on_principal_axes(embedding, max_words)
    else:
        warn_if_unordered(embedding, dims)

    def score(cut: Embedding) -> Score:
        if isinstance(loaded, WordPairs):
            return score_pairs(cut, loaded, max_words=max_words, intervals=intervals)
        found = score_analogies(
            cut, loaded, rule=rule, max_words=max_words, exclude=exclude, intervals=intervals
        )
        if not offsets:
            return found
        both = (scoring.offset_scores(cut, family, max_words=found.candidates) for family in loaded)
        each = zip(found.families, both, strict=True)
        return replace(found, families=tuple(replace(f, ocs=o, pcs=p) for f, (o, p) in each))

    cuts = [embedding] if dim is None else map(embedding.truncate, dims)
    scores = [replace(score(cut), principal_axes=principal_axes) for cut in cuts]
    return Scores(scores, offsets=offsets) if _is_list(dim) else scores[0]


def _is_list(dim: object) -> bool:
    return isinstance(dim, Iterable) and not isinstance(dim, str) and getattr(dim, "ndim", 1) > 0


def _dimensions(dim: Any, most: int) -> list[int]:
    """Return the dimensions that were asked for, all checked before any is scored."""
    dims = list(dim) if _is_list(dim) else [most if dim is None else dim]
    if not dims:
        raise EigenlexError("--dim is an empty list. Pass one number or more.")
    for one in dims if dim is not None else ():
        require_whole("--dim", one, 1, most)
    return dims

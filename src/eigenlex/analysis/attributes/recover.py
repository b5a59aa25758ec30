"""One way in to the recovery of attributes, and its score on held-out text."""

from dataclasses import replace

import numpy as np

from eigenlex.analysis.attributes import from_matrix, unmixing
from eigenlex.analysis.attributes.from_counts import from_counts, smoothed_pmi
from eigenlex.analysis.attributes.from_matrix import agreement, centred_product, principal_axes
from eigenlex.analysis.attributes.results import Attributes, Estimate, HeldOut, describe
from eigenlex.analysis.attributes.unmixing import Request, couplings_of
from eigenlex.arrays import Array
from eigenlex.engine.counting.count import count_corpus
from eigenlex.engine.targets.counted import CountedTarget
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.settings import Counting
from eigenlex.model.target import Target, require_target
from eigenlex.runtime.threads import blas_threads, inner, matmul, stage
from eigenlex.text.corpus import Corpus

MAX_FITTED = 10_000
MAX_COUNT = 100
_CONTROLS, _ROUNDS = 3, 20


def from_vectors(embedding: Embedding, request: Request) -> Estimate:
    """Find two-valued directions; failing those, the directions more skewed than chance makes.

    Vectors do not say how noisy they are, so their eigenvalues cannot give the count.
    """
    size = min(len(embedding), MAX_FITTED)
    coordinates, more = _principal_coordinates(embedding.vectors, size, request.most)
    core, rng = coordinates[:size], request.rng()
    values = unmixing.two_valued(core, rng, noisy=True) if core.size else core
    if values.shape[1] >= (request.count or 1):
        more = not unmixing.hold_most(core, values)
        values, scores = unmixing.settle(coordinates, values)
    elif dim := min(request.count or _skewed_axes(core, rng), core.shape[1]):
        values, scores = unmixing.settle_skewed(coordinates, core, dim)
        more = more or dim < core.shape[1]
    else:
        values, scores, more = coordinates[:, :0], coordinates[:, :0], False
    top = values[:size]
    couplings, _ = couplings_of(top, ((core.T @ (top - top.mean(axis=0))) ** 2).sum(axis=0))
    frequencies = embedding.vocabulary.counts
    incidences = from_matrix.shares(top, frequencies)
    if (read := from_matrix.from_factors(embedding.vectors[:size], top)) is not None:
        couplings, incidences = read[0], read[1] if frequencies is None else incidences
    return Estimate(values, scores, couplings, incidences, size, "vectors", not more)


def _principal_coordinates(vectors: Array, size: int, most: int) -> tuple[Array, bool]:
    """Return every word on the first words' principal axes, and whether there are more axes."""
    mean = vectors[:size].mean(axis=0, dtype=float)
    centred = vectors[:size] - mean
    variances, axes = np.linalg.eigh(inner(centred, centred))
    rank = int((variances > max(1e-9 * variances[-1], 1e-20)).sum())
    # Any split of the words lies in a space of nearly as many dimensions as there are words.
    axes = axes[:, ::-1][:, : min(rank, most, max(1, size // 2))]
    return matmul(vectors, axes) - mean @ axes, rank > axes.shape[1]


def _skewed_axes(core: Array, rng: np.random.Generator) -> int:
    """Count the axes more skewed than any is once the coordinates get random signs."""

    def skews(coordinates: Array) -> Array:
        scores = np.clip(unmixing.skewed_scores(coordinates), -6, 6)
        return np.asarray(np.abs((scores * scores * scores).mean(axis=0)))

    if not core.size:
        return 0
    controls = (core * rng.choice([-1, 1], core.shape) for _ in range(_CONTROLS))
    chance = max(skews(control).max() for control in controls)
    return int((skews(core) > 1.5 * chance).sum())


def attributes(
    source: Counts | Target | Embedding, *, count: int | None = None, seed: int = 0
) -> Attributes:
    """Recover attributes as `from_source.attributes` does, but take vectors without their text."""
    check_request(count, seed)
    if not isinstance(source, Counts | Embedding):
        require_target(source)
    if len(source.vocabulary) < 2:
        raise EigenlexError("Attributes tell words apart, so they need at least two words.")
    if isinstance(source, CountedTarget):  # Its counts say more, and no epsilon has bent them.
        source = _counts_behind(source)
    request = Request(count, seed)
    with stage("attributes"), blas_threads(1):
        if isinstance(source, Counts):
            estimate = from_counts(source, request)
        elif isinstance(source, Embedding):
            estimate = from_vectors(source, request)
        else:
            estimate = from_matrix.from_target(source, request)
        found = describe(source.vocabulary, estimate, count)
    if count is not None and found.count < count:
        warn(f"The data has only {found.count} attributes to give, not {count}.")
    return found


def check_request(count: int | None, seed: int) -> None:
    """Refuse a count or a seed that is out of range."""
    if count is not None:
        require_whole("--count", count, 1, MAX_COUNT)
    require_whole("--seed", seed, 0)


def _counts_behind(target: CountedTarget) -> Counts:
    """Return a target's counts. It has lost their unit, for which a common divisor stands in."""
    table = target.source.table
    last = table.take(np.arange(max(0, target.size - 256), target.size)).values
    unit = int(np.gcd.reduce(last)) if table.exact and len(last) else 1
    return Counts(target.vocabulary, table, unit=unit)


def score_held_out(
    corpus: Corpus, counting: Counting, *, count: int | None = None, seed: int = 0
) -> HeldOut:
    """Recover attributes from a random half of the documents, and score them on the other."""
    rng = np.random.default_rng(seed)
    seen, unseen = _halves(corpus, counting, rng)
    values = attributes(seen, count=count, seed=seed).values[: seen.contexts].astype(float)
    if not values.size:
        raise EigenlexError("Half of the text shows no attribute, so there is nothing to score.")
    with stage("held out"):
        fitted, scored = smoothed_pmi(seen), smoothed_pmi(unseen)
        axes = principal_axes(fitted, values.shape[1]).vectors.astype(float)
        total = centred_product(scored, scored)
        fits = {"attributes": values, "tuned": tune(values, fitted), "low_rank": axes}
        fits |= {"signs": np.sign(axes), "shuffled": rng.permutation(values)}
        shares = {name: _explained(fit, fitted, scored) / total for name, fit in fits.items()}
        return HeldOut(values.shape[1], **shares, ceiling=centred_product(fitted, scored) / total)


def _halves(corpus: Corpus, counting: Counting, rng: np.random.Generator) -> list[Counts]:
    if corpus.origin.documents < 2:
        raise EigenlexError(
            "The text is one document, so none can be held out. Put one document on each line."
        )
    lengths = np.diff(corpus.breaks, append=len(corpus.ids))
    halves = np.append(rng.permutation(len(lengths) - 1) % 2, 0)
    counting = replace(counting, near_contexts=0)
    return [
        count_corpus(corpus, counting, np.repeat((halves == half).astype(np.uint8), lengths))
        for half in (0, 1)
    ]


def tune(values: Array, target: Target) -> Array:
    """Flip values, an attribute at a time, wherever that lowers a word's squared error."""
    values = values.copy()
    for _ in range(_ROUNDS):
        before, means = values.copy(), values.mean(axis=0)
        centred = values - means
        gram, seen = centred.T @ centred, target.matmat(centred).astype(float)
        seen -= seen.mean(axis=0)
        couplings, _ = couplings_of(values, (centred * seen).sum(axis=0))
        for k in np.flatnonzero(couplings * np.diag(gram) > 0):
            missed = seen[:, k] - (values - means) @ (couplings * gram[k])
            values[:, k] = np.where(values[:, k] + missed / (couplings[k] * gram[k, k]) > 0, 1, -1)
        if (values == before).all():
            break
    return values


def _explained(columns: Array, fitted: Target, scored: Target) -> float:
    """Return the sum of squares that Σ γ x xᵀ takes from one target, with γ fitted to another."""
    couplings, _ = couplings_of(columns, agreement(fitted, columns))
    centred = columns - columns.mean(axis=0)
    squares = couplings @ (centred.T @ centred) ** 2 @ couplings
    return float(2 * couplings @ agreement(scored, columns) - squares)

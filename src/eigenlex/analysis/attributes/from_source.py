"""Attributes from text, counts, a target, a model or a vector file; and their held-out score."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

import numpy as np

from eigenlex.analysis.attributes import from_matrix, unmixing
from eigenlex.analysis.attributes.from_counts import from_counts, smoothed_pmi
from eigenlex.analysis.attributes.from_matrix import agreement, centred_product, principal_axes
from eigenlex.analysis.attributes.results import Attributes, Estimate, HeldOut, describe
from eigenlex.analysis.attributes.unmixing import Request, couplings_of
from eigenlex.arrays import Array
from eigenlex.engine import stages
from eigenlex.engine.counting.count import count_corpus
from eigenlex.engine.inputs import input_kind
from eigenlex.engine.targets.counted import CountedTarget
from eigenlex.engine.training_data import Source, corpus_of, counts_of
from eigenlex.errors import EigenlexError, as_written, flag, require_choice, require_whole, warn
from eigenlex.formats.storage.manifest import is_stored
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.settings import Counting, CountKeywords, Recipe, takes
from eigenlex.model.target import Target, require_target
from eigenlex.runtime.threads import blas_threads, gram_axes, matmul, stage
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources, sort_sources

MAX_FITTED = 10_000
MAX_COUNT = 100
_CONTROLS, _ROUNDS = 3, 20
_Data = Corpus | Counts | Target | Embedding


@takes(CountKeywords)
def attributes(
    source: Sources | Corpus | Counts | Target | Embedding,
    *,
    count: int | None = None,
    corpus: Source = None,
    read_as: str | None = None,
    held_out: bool = False,
    seed: int = 0,
    **settings: Unpack[CountKeywords],
) -> Attributes:
    """Recover binary attributes: how many there are, each word's values, and their parameters.

    Args:
        source: Text, counts, a target, a model or another tool's vectors, stored or in memory.
            A model of ours stands for the counts that it was trained on.
        count: How many to give. By default, as many as stand out from noise, up to 32.
        corpus: A model's text or stored counts, if they have moved.
        read_as: `vectors` uses a model's vectors and not its counts. `text` or `vectors` also says
            what a file is, if its first lines mislead.
        held_out: Also fit half of the text, and score the fit on the other half.
        seed: The seed of the search's starting points.
        **settings: Those of `count`, over the preset `plain`.
    """
    with stages.configured("plain", settings, "counting") as recipe:
        _check_request(count, seed)
        if read_as is not None:
            require_choice("--read-as", read_as, ("text", "vectors"))
        data = _open(source, read_as, recipe)
        ours = isinstance(data, Embedding) and data.provenance is not None and read_as != "vectors"
        _check_options(data, ours, corpus, read_as, recipe)
        text = data if isinstance(data, Corpus) else None
        if isinstance(data, Corpus | Counts):
            data = stages.to_counts(data, recipe)
        elif isinstance(data, Embedding) and ours:
            text = corpus_of(data, corpus) if held_out else None
            try:
                data = counts_of(data, text or corpus)
            except EigenlexError as error:
                advice = "To use its vectors alone, pass --read-as=vectors."
                raise EigenlexError(f"{as_written(error)} {advice}") from error
        elif isinstance(data, Embedding):
            data = data.unstretched()
        if held_out and text is None:
            raise EigenlexError("--held-out splits documents, so it needs text or a model of ours.")
        found = recover(data, count=count, seed=seed)
        if not held_out or text is None or not found.count:
            return found
        counting = cast(Counts, data).counting or Counting()
        held = score_held_out(text, counting, count=found.count, seed=seed)
        return replace(found, held_out=held)


def _check_options(
    data: _Data, ours: bool, corpus: Source, read_as: str | None, recipe: Recipe
) -> None:
    if corpus is not None and not ours:
        raise EigenlexError("--corpus names the text of a model of ours. Leave it out here.")
    if read_as == "vectors" and not isinstance(data, Embedding):
        raise EigenlexError("The source holds no vectors. Leave out --read-as=vectors.")
    if recipe.given and not isinstance(data, Corpus | Counts):
        first = flag(next(iter(recipe.given)))
        raise EigenlexError(f"{first} applies to text, and the source is not text. Leave it out.")


def _open(sources: object, read_as: str | None, recipe: Recipe) -> _Data:
    if hasattr(sources, "vocabulary"):
        return cast(_Data, sources)
    if not isinstance(sources, str | os.PathLike | Iterable):
        raise EigenlexError(
            f"Attributes come from text, counts, a target or vectors; got {type(sources).__name__}."
        )
    paths, documents = sort_sources(cast(Sources, sources))
    if documents is None and len(paths) == 1 and isinstance(paths[0], str | os.PathLike):
        path = Path(paths[0])
        kind = read_as or input_kind(path, recipe.reading, vectors=True)
        if is_stored(path) or kind == "vectors":
            return stages.load(path)
        if kind == "counts":
            return Counts.from_file(path)
    return stages.to_corpus(documents or paths, recipe)


def recover(
    source: Counts | Target | Embedding, *, count: int | None = None, seed: int = 0
) -> Attributes:
    """Recover attributes as `attributes` does, but take vectors without their text."""
    _check_request(count, seed)
    if not isinstance(source, Counts | Embedding):
        require_target(source)
    if len(source.vocabulary) < 2:
        raise EigenlexError("Attributes tell words apart, so they need at least two words.")
    if isinstance(source, CountedTarget):  # Its counts say more, and no epsilon has bent them.
        table = source.source.table  # It has lost their unit, for which a common divisor stands in.
        last = table.take(np.arange(max(0, source.size - 256), source.size)).values
        unit = int(np.gcd.reduce(last)) if table.exact and len(last) else 1
        source = Counts(source.vocabulary, table, unit=unit)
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


def _check_request(count: int | None, seed: int) -> None:
    if count is not None:
        require_whole("--count", count, 1, MAX_COUNT)
    require_whole("--seed", seed, 0)


def score_held_out(
    corpus: Corpus, counting: Counting, *, count: int | None = None, seed: int = 0
) -> HeldOut:
    """Recover attributes from a random half of the documents, and score them on the other."""
    if corpus.origin.documents < 2:
        raise EigenlexError(
            "The text is one document, so none can be held out. Put one document on each line."
        )
    rng, lengths = np.random.default_rng(seed), np.diff(corpus.breaks, append=len(corpus.ids))
    halves = np.append(rng.permutation(len(lengths) - 1) % 2, 0)
    counting = replace(counting, near_contexts=0)
    repeats = (np.repeat((halves == half).astype(np.uint8), lengths) for half in (0, 1))
    seen, unseen = (count_corpus(corpus, counting, kept) for kept in repeats)
    values = recover(seen, count=count, seed=seed).values[: seen.contexts].astype(float)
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
    variances, axes = gram_axes(vectors[:size] - mean)
    rank = int((variances > max(1e-9 * variances[0], 1e-20)).sum())
    # Any split of the words lies in a space of nearly as many dimensions as there are words.
    axes = axes[:, : min(rank, most, max(1, size // 2))]
    return matmul(vectors, axes) - mean @ axes, rank > axes.shape[1]


def _skewed_axes(core: Array, rng: np.random.Generator) -> int:
    """Count the axes more skewed than any is once the coordinates get random signs."""

    def skews(coordinates: Array) -> Array:
        scores = np.clip(unmixing.skewed_scores(coordinates), -6, 6)
        return np.asarray(np.abs((scores * scores * scores).mean(axis=0)))

    if not core.size:
        return 0
    controls = (core * rng.choice([-1, 1], core.shape) for _ in range(_CONTROLS))
    return int((skews(core) > 1.5 * max(skews(control).max() for control in controls)).sum())

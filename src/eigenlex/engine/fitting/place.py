"""Give every word its wide and its near part, from its rows of the two targets."""

from dataclasses import replace

import numpy as np

from eigenlex.arrays import Array, row_norms, unit_rows
from eigenlex.engine.fitting.draft import Draft
from eigenlex.engine.fitting.solve import Refined, Spectra
from eigenlex.model.search.unseen import word_trust
from eigenlex.model.settings import ALL_WIDE
from eigenlex.model.spectrum import place_words
from eigenlex.model.target import Target
from eigenlex.runtime.progress import stage
from eigenlex.runtime.threads import slices, thread_map

BLOCK_ROWS = 1024


def column_order(wide: int, near: int) -> Array:
    """Mix the two kinds of column, so that any first K of them hold `near_share(K)` near ones."""
    places = np.concatenate([np.arange(wide), ALL_WIDE + 4.5 * np.arange(1, near + 1) - 0.25])
    return np.argsort(places, kind="stable")


def mean_direction(vectors: Array, trust: Array) -> Array:
    """Return the mean of the unit rows, weighted by `trust`."""

    def part(rows: slice) -> Array:
        total: Array = (trust[rows] / row_norms(vectors[rows])) @ vectors[rows]
        return total

    total = np.sum(thread_map(part, slices(len(vectors), BLOCK_ROWS)), axis=0, dtype=float)
    mean: Array = (total / max(trust.sum(dtype=float), 1e-30)).astype(vectors.dtype)
    return mean


def join(draft: Draft, wide: int, near_weight: float) -> Draft:
    """Turn rows of `wide` columns, then near ones, into unit rows with the columns mixed.

    The near part is centred first: most words share one direction there, that of a noun.
    """
    vectors = draft.vectors
    if wide == vectors.shape[1]:
        return draft
    order = column_order(wide, vectors.shape[1] - wide)
    mean = mean_direction(vectors[:, wide:], word_trust(draft.vocabulary))

    def join_rows(rows: slice) -> None:
        block = vectors[rows]
        block[:, :wide] /= row_norms(block[:, :wide])[:, None]
        block[:, wide:] = near_weight * unit_rows(unit_rows(block[:, wide:]) - mean)
        np.divide(block.take(order, axis=1), row_norms(block)[:, None], out=block)

    with stage("blend"):
        thread_map(join_rows, slices(len(vectors), BLOCK_ROWS))
    return replace(draft, near=tuple(np.flatnonzero(order >= wide).tolist()))


def place(spectra: Spectra) -> Draft:
    """Return rows of wide columns, then near ones."""
    target, power = spectra.wide.target, spectra.fitting.eigenvalue_power or 0
    vectors = np.empty((len(target.vocabulary), spectra.wide_dim + spectra.near_dim), np.float32)
    if spectra.refined is None:
        place_words(spectra.wide, power, vectors[:, : spectra.wide_dim])
    else:
        _place_refined(spectra.refined, target, vectors[:, : spectra.wide_dim])
    if spectra.near and spectra.near_dim:
        place_words(spectra.near, power, vectors[:, spectra.wide_dim :])
    return Draft(target.vocabulary, vectors)


def _place_refined(refined: Refined, target: Target, out: Array) -> None:
    known = len(refined.vectors)
    out[:known] = refined.vectors
    with stage("project"):
        if known < target.size:
            out[known : target.size] = target.matmat(refined.basis)[known:]
        if target.size < len(out):
            target.project(refined.basis, out[target.size :])
        out[known:] += refined.offset

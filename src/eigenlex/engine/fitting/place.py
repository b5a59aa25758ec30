"""Give every word its wide and its near part, from its rows of the two targets."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigenlex.arrays import Array, row_norms, unit_rows
from eigenlex.engine.fitting.draft import Draft, Projection
from eigenlex.engine.fitting.solve import Spectra
from eigenlex.model.search.unseen import word_trust
from eigenlex.model.settings import ALL_WIDE, NEAR_OFFSETS
from eigenlex.model.spectrum import Spectrum, core_and_basis, place_words
from eigenlex.runtime.device import to_host
from eigenlex.runtime.threads import slices, stage, thread_map

BLOCK_ROWS = 1024


def column_order(wide: int, near: int) -> Array:
    """Mix the two kinds of column, so that any first K of them hold `near_share(K)` near ones."""
    places = np.concatenate([np.arange(wide), ALL_WIDE + 4.5 * np.arange(1, near + 1) - 0.25])
    return np.argsort(places, kind="stable")


def mean_direction(vectors: Array, trust: Array) -> Array:
    """Return the mean of the unit rows, weighted by `trust`."""

    def part(rows: slice) -> Array:
        return np.asarray((trust[rows] / row_norms(vectors[rows])) @ vectors[rows])

    total = np.sum(thread_map(part, slices(len(vectors), BLOCK_ROWS)), axis=0, dtype=float)
    return np.asarray(total / max(trust.sum(dtype=float), 1e-30), vectors.dtype)


def join(draft: Draft, wide: int, near_weight: float) -> Draft:
    """Turn rows of `wide` columns, then near ones, into unit rows with the columns mixed.

    The near part is centred first: most words share one direction there, that of a noun.
    """
    vectors = draft.vectors
    if wide == vectors.shape[1]:
        return draft
    order = column_order(wide, vectors.shape[1] - wide)
    mean = mean_direction(vectors[:, wide:], word_trust(draft.vocabulary))
    step = partial(_joined, wide, near_weight, mean, order)
    with stage("blend"):
        thread_map(lambda rows: step(vectors[rows]), slices(len(vectors), BLOCK_ROWS))
    near = tuple(np.flatnonzero(order >= wide).tolist())
    return replace(draft, near=near, steps=(*draft.steps, step))


def _joined(
    wide: int, weight: float, mean: Array, order: Array, block: Array, ids: Array | None = None
) -> Array:
    empty = slice(0) if ids is None else ~block[:, ::wide].any(axis=1)  # A half lacks the word.
    block[:, :wide] /= row_norms(block[:, :wide])[:, None]
    block[:, wide:] = weight * unit_rows(unit_rows(block[:, wide:]) - mean)
    block[empty] = 0
    np.divide(block.take(order, axis=1), row_norms(block)[:, None], out=block)
    return block


def place(spectra: Spectra) -> Draft:
    """Return rows of wide columns, then near ones."""
    target, power = spectra.wide.target, spectra.fitting.eigenvalue_power or 0
    vectors = np.empty((len(target.vocabulary), spectra.wide_dim + spectra.near_dim), np.float32)
    wide = vectors[:, : spectra.wide_dim]
    if (refined := spectra.refined) is None:
        place_words(spectra.wide, power, wide)
    else:
        known = len(refined.vectors)
        wide[:known] = refined.vectors
        with stage("project"):
            if known < target.size:
                wide[known : target.size] = target.matmat(refined.basis)[known:]
            if target.size < len(wide):
                target.project(refined.basis, wide[target.size :])
            wide[known:] += refined.offset
    if spectra.near and spectra.near_dim:
        place_words(spectra.near, power, vectors[:, spectra.wide_dim :])
    return Draft(target.vocabulary, vectors)


def projections(spectra: Spectra) -> tuple[Projection, ...]:
    """Return how `place` takes a row of wide counts to its columns, and a row of near ones."""
    power, refined = spectra.fitting.eigenvalue_power or 0, spectra.refined

    def way(target: Any, sides: int, basis: Array, offset: Array | float) -> Projection:
        rows, words = getattr(target, "source", target), np.arange(len(basis) // sides)
        made = rows.transform, rows.damping, to_host(rows.column_scales)
        return Projection(*made, np.tile(words, sides), basis, offset)

    basis = refined.basis if refined else _steady_basis(spectra.wide, power, spectra.wide_dim)
    wide = way(spectra.wide.target, 1, basis, refined.offset if refined else 0.0)
    if not (spectra.near and spectra.near_dim):
        return (wide,)
    near: Any = spectra.near.target
    basis = near._to_columns(core_and_basis(spectra.near, power, spectra.near_dim)[1])
    return wide, way(near, len(NEAR_OFFSETS), basis, 0.0)


def _steady_basis(spectrum: Spectrum, power: float, dim: int) -> Array:
    """Return the basis, in which an eigenvalue near zero would magnify noise without bound.

    Noise is about as large as the eigenvalue a quarter of the way down, so none counts as less.
    """
    values, quarter = spectrum.eigenvalues[:dim], spectrum.target.size // 4
    basis = core_and_basis(spectrum, power, dim)[1]
    floored = quarter < dim and values[quarter] > 0
    return basis * (values / values[quarter]).clip(0, 1) if floored else basis

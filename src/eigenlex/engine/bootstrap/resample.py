"""Resamples from complementary halves: split the text in two, and see how far the halves disagree.

Two halves share no document, so unlike a bootstrap's resamples they are independent. Neither is
fitted: each goes through the main fit's projections and steps. The splits are rows of a Hadamard
matrix over groups of the text, as in balanced repeated replication (McCarthy 1969).
"""

import tempfile
import zlib
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array, reciprocal
from eigenlex.engine.bootstrap.clusters import Units
from eigenlex.engine.bootstrap.halves import GROUPS, SPLITS, Halves
from eigenlex.engine.counting.count import count_corpus
from eigenlex.engine.counting.plan import index_bytes
from eigenlex.engine.fitting.draft import Step
from eigenlex.engine.fitting.fit import Fit, require_finite
from eigenlex.formats.storage.atomic import writing_to
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.resamples import LEVELS, Resamples
from eigenlex.runtime.cluster import spread_small
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.threads import report, silence, slices, stage
from eigenlex.runtime.workspace import Workspace
from eigenlex.text.corpus import BREAK

TURN = 1.36
"""A resample turns from the main vector by this many times the angle of a half from the middle.

With 1, it would show the noise of the counts under a fixed basis. New text also brings a new basis.
The value is from `benchmarks/stability.py`.
"""
_MOST_TURN, _BLIND_TURN = 1.4, 0.9
"""In radians. The second is for a word that only one half holds, which turns at random."""
_COLUMNS = [0, 1, 2, 4, 8, 15, 7, 11, 13, 14, 3, 5, 6, 9, 10, 12]
"""With the Hadamard matrix's columns in this order, five groups are enough to fill every half."""
_BLOCK_CELLS, _ROW_CELLS, _CHUNK = 1 << 20, 2048, 1 << 20


class _Partition(NamedTuple):
    """The wide and the near table by group, which words each half holds, and the main fit."""

    tables: list[Halves]
    present: Array
    steps: tuple[Step, ...]
    main: Array


def bootstrap(units: Units, main: Fit, count: int, seed: int) -> Embedding:
    """Return the embedding of `main`, the fit of the text of `units`, with `count` resamples."""
    vectors, words = main.embedding.vectors, len(units.corpus.vocabulary)
    partitions = slices(min(count, SPLITS * -(-count // (2 * SPLITS))), SPLITS)
    shape = (partitions[-1].stop, len(vectors), -(-vectors.shape[1] // 2))
    steps, kept = (np.full((2, *shape[:2]), value, np.float32) for value in (0, 1))
    # The blocks must not follow the tables' own costs, which depend on where those are kept.
    cells = np.minimum(40 * np.asarray(units.corpus.vocabulary.counts), _BLOCK_CELLS // 8)
    edges = np.flatnonzero(np.diff(np.cumsum(cells + _ROW_CELLS) // _BLOCK_CELLS)) + 1
    blocks = [slice(*ends) for ends in zip([0, *edges], [*edges, words], strict=True)]
    with stage("bootstrap"), Workspace() as place, tempfile.TemporaryFile(dir=place) as file:
        for done, splits in enumerate(partitions):
            with silence():
                work = partial(
                    _resample, _partition(units, main, np.random.default_rng([seed, done]))
                )
            for rows, (codes, *factors) in zip(blocks, spread_small(work, blocks), strict=True):
                for whole, part in zip((steps, kept), factors, strict=True):
                    whole[:, splits, rows] = part[:, : splits.stop - splits.start]
                with writing_to(place):
                    for split, part in zip(range(shape[0])[splits], codes, strict=False):
                        file.seek((split * shape[1] + rows.start) * shape[2])
                        file.write(part.data)
                    file.flush()
                report((done + (rows.stop / words) ** 0.4) / len(partitions))
            del work
        file.truncate(np.prod(shape))
        codes = np.asarray(np.memmap(file, np.uint8, "r", shape=shape))  # Outlasts the file's name.
    steps, kept = (whole.reshape(-1, len(vectors))[:count] for whole in (steps, kept))
    require_finite(steps, "Resampling")
    degrees = min(count - 1, shape[0], units.effective - 1)
    made = Resamples(vectors, codes, steps, kept, seed, units.name, len(units), degrees)
    return replace(main.embedding, resamples=made)


def _partition(units: Units, main: Fit, rng: np.random.Generator) -> _Partition:
    """Deal the units into groups, count each, and choose the groups of every half."""
    made, corpus, labels = main.embedding.provenance, units.corpus, units.deal(GROUPS, rng)
    ids, words, groups = unmapped(corpus.ids), len(corpus.vocabulary), min(GROUPS, len(units))
    held = index_bytes(len(ids), 0) + main.embedding.vectors.nbytes + 1000 * words

    def count(group: int) -> tuple[Counts, Array]:
        assert made is not None and made.counting is not None
        spans = [ids[span][labels[span] == group] for span in slices(len(ids), _CHUNK)]
        uses = sum(np.bincount(np.minimum(span, words), minlength=words + 1) for span in spans)
        own = np.concatenate([*spans, np.array([BREAK], np.uint32)])
        del spans
        name = f"{corpus.origin.fingerprint} {zlib.crc32(own.data)}"  # Shards are found by it.
        part = replace(corpus, ids=own, origin=replace(corpus.origin, fingerprint=name))
        return count_corpus(part, made.counting, reserve=held), np.asarray(uses)[:words]

    counts, uses = zip(*map(count, range(groups)), strict=True)
    rows = rng.permutation(np.arange(1, GROUPS))[np.arange(GROUPS) % SPLITS]
    firsts = (np.bitwise_count(np.c_[_COLUMNS[:groups]] & rows) + rng.integers(2, size=GROUPS)) % 2
    sides, by_group = np.hstack([firsts, 1 - firsts]).astype(float), np.array(uses)
    tables = [
        Halves([getattr(part, name) for part in counts], way, sides, by_group[:, way.words])
        for name, way in zip(("wide", "near"), main.projections, strict=False)
    ]
    present = (sides.T @ by_group > 0).reshape(2, GROUPS, -1)
    return _Partition(tables, present, main.steps, main.embedding.vectors)


def _resample(partition: _Partition, rows: slice) -> tuple[Array, Array, Array]:
    """Return some words' codes for each split, and their steps and kept shares for both sides."""
    ids, main = np.arange(rows.start, rows.stop), partition.main[rows]
    parts = zip(*(table.project(ids) for table in partition.tables), strict=True)
    middle, gaps = (np.concatenate(part, axis=-1) for part in parts)
    codes = np.empty((SPLITS, len(ids), -(-main.shape[1] // 2)), np.uint8)
    measures, room = np.empty((4, SPLITS, len(ids))), np.zeros(2 * codes.shape[2], np.float32)
    twice = np.tile(ids, 2)
    for split, gap in enumerate(gaps):
        both = np.empty((2 * len(ids), gap.shape[1]), np.float32)
        np.add(middle, gap, out=both[: len(ids)])
        np.subtract(middle, gap, out=both[len(ids) :])
        both[~partition.present[:, split, rows].ravel()] = 0
        with silence():
            for step in partition.steps:
                both = step(both, twice)
        _pack(both, main, room, codes[split], measures[:, split])
    sizes, sines, squares = measures[:2], *measures[2:]
    shares = np.where(sizes.all(axis=0), 2 * sizes * reciprocal(sizes.sum(axis=0)), 1)
    lengths = shares**TURN * (sizes > 0)
    angles = np.minimum(TURN * np.arcsin(sines.clip(0, 1)), _MOST_TURN)
    blind = sizes.any(axis=0) & ~sizes.all(axis=0)
    rng = np.random.default_rng([rows.start, np.count_nonzero(blind)])
    signs = 2 * rng.integers(2, size=(2, *codes[blind].shape), dtype=np.uint8) + (LEVELS - 1)
    codes[blind] = signs[0] << 4 | signs[1]
    squares[blind], angles[blind] = main.shape[1], _BLIND_TURN
    steps = np.sin(angles) * np.linalg.norm(main, axis=1) * reciprocal(np.sqrt(squares))
    return codes, lengths * steps * np.array([1, -1])[:, None, None], lengths * np.cos(angles)


@lean_kernel
def _pack(both: Array, main: Array, gap: Array, codes: Array, measures: Array) -> None:
    """Round the direction from the second half's row to the first's, at right angles to `main`.

    The `measures` are the two rows' lengths, the sine of half their angle (0 if either is empty),
    and the levels' sum of squares.
    """
    tiny, (words, dim), half = np.float32(1e-30), main.shape, codes.shape[1]
    for i in range(words):
        a, b, v = both[i], both[words + i], main[i]
        aa = bb = av = bv = vv = gg = np.float32(0)
        for j in range(dim):
            aa, bb, vv = aa + a[j] * a[j], bb + b[j] * b[j], vv + v[j] * v[j]
            av, bv = av + a[j] * v[j], bv + b[j] * v[j]
        measures[0, i], measures[1, i] = np.sqrt(aa), np.sqrt(bb)
        scale = np.float32(0.5 if aa > 0 and bb > 0 else 0)
        x, y = scale / np.sqrt(aa + tiny), scale / np.sqrt(bb + tiny)
        along = (x * av - y * bv) / (vv + tiny)
        for j in range(dim):
            gap[j] = x * a[j] - y * b[j] - along * v[j]
            gg += gap[j] * gap[j]
        most = squares = np.float32(0)
        for j in range(dim):
            most = max(most, abs(gap[j]))
        scale = np.float32(LEVELS) / (most + tiny)
        for j in range(half):
            high, low = np.rint(gap[j] * scale), np.rint(gap[np.uint64(half + j)] * scale)
            codes[i, j] = np.int32(np.float32(16) * high + low) + 17 * LEVELS
            squares += high * high + low * low
        measures[2, i], measures[3, i] = np.sqrt(gg), squares

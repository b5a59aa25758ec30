"""What the explorer needs, fitted to a budget of bytes.

Neighbours are few, so their intervals are worked out here from every resample. Analogies are too
many to list, so the page carries the vectors, and as many resamples as fit, coarsely rounded.
Rounding to two bits widens an interval by about a fifth, so the page only sketches those.

Rows of numbers in a few bits each, as text. `assets/vectors.js` reads them back.
"""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlex.arrays import Array, row_norms, unit_rows
from eigenlex.errors import EigenlexError
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.intervals import CORRECTION, cosine_bounds, margin
from eigenlex.model.search.query import STABLE_TOP
from eigenlex.model.search.resamples import Resamples
from eigenlex.report.render import as_json
from eigenlex.runtime.progress import report, silence
from eigenlex.runtime.threads import slices, thread_map

_NORMAL_STEP = {2: 0.996, 4: 0.335}
"""The step that rounds normal values best, in standard deviations (Max 1960)."""


def as_text(values: Array, dtype: str) -> str:
    """Return an array's bytes in base64."""
    return b64encode(np.ascontiguousarray(values, dtype).tobytes()).decode()


def row_bytes(dim: int, bits: int) -> int:
    """Return what `pack_rows` spends on a row, before base64."""
    return -(-dim * bits // 8) + 4


def pack_rows(rows: Array, bits: int, absent: Array | None = None) -> dict[str, Any]:
    """Round each row to evenly spaced levels around zero, keeping its length.

    An entry is (code - top/2) times its row's step. A step of -1 marks a row as `absent`.
    """
    top, dim = 2**bits - 1, rows.shape[1]
    lengths = np.linalg.norm(rows, axis=1)
    steps = np.abs(rows).max(axis=1) / (top / 2)
    if bits in _NORMAL_STEP:
        steps = np.minimum(steps, _NORMAL_STEP[bits] * lengths / np.sqrt(dim))
    codes = np.rint(rows / np.where(steps > 0, steps, 1)[:, None] + top / 2).clip(0, top)
    steps = lengths / row_norms(codes - top / 2)
    if absent is not None:
        steps[absent] = -1
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    padded = np.pad(codes.astype(np.uint8), ((0, 0), (0, -dim % len(shifts))))
    joined = (padded.reshape(len(rows), -1, len(shifts)) << shifts).sum(axis=2, dtype=np.uint8)
    return {"bits": bits, "codes": as_text(joined, "u1"), "steps": as_text(steps, "<f4")}


BUDGET = 14_000_000
"""The most bytes of the page that the explorer takes."""
MAX_WORDS = 20_000
MAX_RESAMPLED_WORDS = 10_000
"""Stability costs the square of this for each resample."""
MAX_EXTRA_WORDS = 2000
MIN_CARRIED, MAX_CARRIED = 8, 25
_NEIGHBOR_BYTES = 10
_SCALE = 10_000
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class ExplorerPlan:
    """What the page carries.

    Attributes:
        ids: The words: first the `candidates` most frequent, then those that were asked for.
        candidates: How many words can be neighbours and answers.
        carried: How many resamples serve analogies.
        bits: How many bits each of their numbers has.
        faithful: Whether that is all of them, finely enough to give the library's intervals.
    """

    ids: Array
    candidates: int
    carried: int
    bits: int
    faithful: bool

    @property
    def reach(self) -> int:
        """How many of the model's first words the candidates span; those without a vector count."""
        return int(self.ids[self.candidates - 1]) + 1


def plan_explorer(model: Embedding, words: Sequence[str] = ()) -> ExplorerPlan:
    """Spend the budget on words first, then on more resamples, then on finer ones."""
    if isinstance(words, str) or len(words) > MAX_EXTRA_WORDS:
        raise EigenlexError(f"words must be a list of at most {MAX_EXTRA_WORDS:,} words.")
    asked = np.unique([model.vocabulary.index(word) for word in words]).astype(int)
    resamples = len(model.resamples or ())
    fewest = min(resamples, MIN_CARRIED)
    most = MAX_RESAMPLED_WORDS if resamples else MAX_WORDS
    first = np.flatnonzero(_present(model.vectors[:most]))
    left = BUDGET - _costs(model, asked, fewest, 2).sum()
    candidates = int(np.searchsorted(_costs(model, first, fewest, 2).cumsum(), left, "right"))
    if candidates < 2:
        raise EigenlexError(
            f"The explorer needs two words, and has room for {candidates} of {model.dim:,}"
            " dimensions. Pass vectors with more words, or fewer --words."
        )
    ids = np.union1d(first[:candidates], asked)
    choices = [
        (n, b) for n in range(min(resamples, MAX_CARRIED), fewest - 1, -1) for b in (8, 4, 2)
    ]
    fitting = (choice for choice in choices if _costs(model, ids, *choice).sum() <= BUDGET)
    carried, bits = next(fitting)
    return ExplorerPlan(ids, candidates, carried, bits, (carried, bits) == (resamples, 8))


def _costs(model: Embedding, ids: Array, carried: int, bits: int) -> Array:
    """Return the bytes of the page that each word takes."""
    packed = row_bytes(model.dim, 8) + carried * row_bytes(model.dim, bits)
    packed += STABLE_TOP * _NEIGHBOR_BYTES if carried else 0
    spellings = np.array([len(as_json(model.vocabulary.words[i])) + 1 for i in ids])
    costs: Array = spellings + packed * 4 / 3
    return costs


def explorer_data(model: Embedding, plan: ExplorerPlan) -> dict[str, Any]:
    """Return the explorer's data, ready for JSON."""
    units = unit_rows(model.vectors[plan.ids].astype(np.float32))
    tokenizer = model.vocabulary.tokenizer
    data = {
        "words": [model.vocabulary.words[i] for i in plan.ids],
        "language": tokenizer and tokenizer.language,
        "phrases": bool(tokenizer and tokenizer.phrases),
        "candidates": plan.candidates,
        "dim": model.dim,
        "vectors": pack_rows(units, 8),
    }
    if (resamples := model.resamples) is None:
        return data
    # Student's t, as the library has it: the margin of a sample whose deviation is 1.
    sample = np.arange(plan.carried, dtype=float)
    student = float(margin(sample) / sample.std(ddof=1))
    return data | {
        "neighbors": _neighbors(units, resamples, plan),
        "noises": [
            _noise(units, resamples.vectors(k, plan.ids), plan) for k in range(plan.carried)
        ],
        "faithful": plan.faithful,
        "factors": {"student": student, "correction": CORRECTION},
    }


def _noise(units: Array, resampled: Array, plan: ExplorerPlan) -> dict[str, Any]:
    """Pack how a resample's unit vectors depart from the main ones, once it is turned to them."""
    again = unit_rows(resampled)
    left, _, right = np.linalg.svd(again.T @ units)
    return pack_rows(again @ (left @ right) - units, plan.bits, absent=~_present(again))


def _present(rows: Array) -> Array:
    """Say which words have a vector."""
    return np.asarray(rows.any(axis=1))


def _neighbors(units: Array, resamples: Resamples, plan: ExplorerPlan) -> dict[str, Any]:
    """Return what `Embedding.neighbors` gives, for every word at once."""
    top, blocks = min(STABLE_TOP, plan.candidates - 1), slices(len(units), _BLOCK)

    def cosines(rows: Array, block: slice) -> Array:
        table: Array = rows[block] @ rows[: plan.candidates].T
        own = np.arange(block.start, min(block.stop, plan.candidates))
        table[own - block.start, own] = -np.inf
        return table

    def nearest(block: slice) -> tuple[Array, Array]:
        table = cosines(units, block)
        ids = np.sort(np.argpartition(table, -top)[:, -top:])
        ids = np.take_along_axis(
            ids, np.argsort(-np.take_along_axis(table, ids, 1), stable=True), 1
        )
        return ids, np.take_along_axis(table, ids, 1)

    def repeat(rows: Array) -> tuple[Array, Array]:
        present = _present(rows)

        def judge(block: slice) -> tuple[Array, Array]:
            table = cosines(rows, block)
            again = np.take_along_axis(table, found[block], 1)
            table[:, np.flatnonzero(~present[: plan.candidates])] = -np.inf
            table.partition(-top)
            stays = (again >= table[:, -top, None]) & present[found[block]] & present[block, None]
            return again, stays

        again, stays = map(np.concatenate, zip(*thread_map(judge, blocks), strict=True))
        return again, stays

    with silence():
        found, scores = map(np.concatenate, zip(*thread_map(nearest, blocks), strict=True))
    replicates, stayed = np.empty((len(resamples), *found.shape), np.float32), np.zeros(found.shape)
    for k in range(len(resamples)):
        with silence():
            replicates[k], stays = repeat(unit_rows(resamples.vectors(k, plan.ids)))
        stayed += stays
        report((k + 1) / len(resamples))
    bounds = np.hstack([cosine_bounds(scores[block], replicates[:, block]) for block in blocks])
    numbers = np.stack([scores, *bounds, stayed / len(resamples)], axis=2)
    return {
        "top": top,
        "scale": _SCALE,
        "ids": as_text(found, "<u2"),
        "numbers": as_text(np.rint(numbers * _SCALE), "<i2"),
    }

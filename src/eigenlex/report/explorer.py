"""What the explorer needs, fitted to a budget of bytes.

Neighbours are few, so their intervals are worked out here. Analogies are too many to list, so the
page carries the vectors; and the resamples too, if all fit. `assets/vectors.js` reads them back.
"""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenlex.arrays import Array, reciprocal, row_norms, unit_rows
from eigenlex.errors import EigenlexError
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.resamples import Resamples, interval, reach, stability
from eigenlex.model.search.word_vectors import STABLE_TOP
from eigenlex.report.render import as_json
from eigenlex.runtime.threads import silence, slices, thread_map

BUDGET = 14_000_000
"""The most bytes of the page that the explorer takes."""
MAX_WORDS = 20_000
MAX_RESAMPLED_WORDS = 10_000
"""Finding all neighbours costs the square of this."""
MAX_EXTRA_WORDS = 2000
_RIVALS = 150
"""So many of a word's nearest compete for its top ten in each resample."""
_NEIGHBOR_BYTES = 10
_SCALE = 10_000
_BLOCK = 256


def as_text(values: Array, dtype: str) -> str:
    """Return an array's bytes in base64."""
    return b64encode(np.ascontiguousarray(values, dtype).tobytes()).decode()


def pack_rows(rows: Array) -> dict[str, Any]:
    """Round each row to a byte a number, keeping its length.

    An entry is (code - 127.5) times its row's step. A row of zeros has the step 0.
    """
    middle = 127.5
    codes = np.rint(rows * (middle * reciprocal(np.abs(rows).max(axis=1)))[:, None] + middle)
    steps = np.linalg.norm(rows, axis=1) / row_norms(codes - middle)
    return {"codes": as_text(codes, "u1"), "steps": as_text(steps, "<f4")}


class Explorer:
    """What the page carries. The budget goes to words first, and then to resamples.

    Attributes:
        ids: The words: first the most frequent, then those that were asked for.
        candidates: How many of the first can be neighbours and answers.
        reach: How many of the model's words those span, counting any without a vector.
        carried: How many resamples serve analogies: all or none.
    """

    def __init__(self, model: Embedding, words: Sequence[str] = ()) -> None:
        if isinstance(words, str) or len(words) > MAX_EXTRA_WORDS:
            raise EigenlexError(f"words must be a list of at most {MAX_EXTRA_WORDS:,} words.")
        asked = np.unique([model.vocabulary.index(word) for word in words]).astype(int)
        resamples = len(model.resamples or ())
        most = MAX_RESAMPLED_WORDS if resamples else MAX_WORDS
        first = np.flatnonzero(model.vectors[:most].any(axis=1))
        left = BUDGET - _costs(model, asked).sum()
        candidates = int(np.searchsorted(_costs(model, first).cumsum(), left, "right"))
        if candidates < 2:
            raise EigenlexError(
                f"The explorer needs two words, and has room for {candidates} of {model.dim:,}"
                " dimensions. Pass vectors with more words, or fewer --words."
            )
        self.model, self.candidates = model, candidates
        self.ids, self.reach = np.union1d(first[:candidates], asked), int(first[candidates - 1]) + 1
        self.carried = resamples if _costs(model, self.ids, resamples).sum() <= BUDGET else 0

    def data(self) -> dict[str, Any]:
        """Return it all, ready for JSON."""
        model, tokenizer = self.model, self.model.vocabulary.tokenizer
        units = unit_rows(model.vectors[self.ids].astype(np.float32))
        data = {
            "words": [model.vocabulary.words[i] for i in self.ids],
            "language": tokenizer and tokenizer.language,
            "phrases": bool(tokenizer and tokenizer.phrases),
            "candidates": self.candidates,
            "dim": model.dim,
            "vectors": pack_rows(units),
        }
        if (resamples := model.resamples) is None:
            return data
        carried = (unit_rows(resamples.vectors(k, self.ids)) for k in range(self.carried))
        return data | {
            "neighbors": self._neighbors(units, resamples),
            "samples": [pack_rows(rows) for rows in carried],
            "reach": reach(resamples),
        }

    def _neighbors(self, units: Array, resamples: Resamples) -> dict[str, Any]:
        """Return what `Embedding.neighbors` gives, for every word at once."""
        from eigenlex.engine.fitting.links import pair_cosines  # These load Numba.
        from eigenlex.runtime.products import RoundedRows

        rivals, blocks = min(_RIVALS, self.candidates - 1), slices(len(units), _BLOCK)
        top, asking = min(STABLE_TOP, rivals), np.arange(len(units)).repeat(rivals)

        def nearest(block: slice) -> tuple[Array, Array]:
            table = units[block] @ units[: self.candidates].T
            own = np.arange(block.start, min(block.stop, self.candidates))
            table[own - block.start, own] = -np.inf
            ids = np.sort(np.argpartition(table, -rivals)[:, -rivals:])
            order = np.argsort(-np.take_along_axis(table, ids, 1), stable=True)
            ids = np.take_along_axis(ids, order, 1)
            return ids, np.take_along_axis(table, ids, 1)

        with silence():
            found, scores = map(np.concatenate, zip(*thread_map(nearest, blocks), strict=True))
        ranked, kept = [], resamples.reliability(self.ids)

        def measure(rows: Array) -> Array:
            rounded, present = RoundedRows.of(rows), np.asarray(rows.any(axis=1))
            again = pair_cosines(rounded, rounded, asking, found.ravel()).reshape(found.shape)
            ranked.append(np.where(present[found] & present[:, None], again, np.nan))
            return again[:, :top]

        def stable(block: slice) -> Array:
            again = np.array([table[block] for table in ranked])
            both = kept[block, None] * kept[found[block]]
            return stability(scores[block], again, both, resamples, top)[:, :top]

        spread = interval(scores[:, :top], measure, resamples, self.ids)
        stays = np.concatenate(thread_map(stable, blocks))
        numbers = np.stack([scores[:, :top], spread.low, spread.high, stays], axis=2)
        ids, rounded = as_text(found[:, :top], "<u2"), as_text(np.rint(numbers * _SCALE), "<i2")
        return {"top": top, "scale": _SCALE, "ids": ids, "numbers": rounded}


def _costs(model: Embedding, ids: Array, carried: int = 0) -> Array:
    """Return the bytes of the page that each word takes."""
    packed = (1 + carried) * (model.dim + 4) + STABLE_TOP * _NEIGHBOR_BYTES * bool(model.resamples)
    spellings = np.array([len(as_json(model.vocabulary.words[i])) + 1 for i in ids])
    return np.asarray(spellings + packed * 4 / 3)

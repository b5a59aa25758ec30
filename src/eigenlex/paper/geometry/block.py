"""A model's own matrix among some words, and its fit without that block."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenlex.analysis.word_sets.lookup import find_words
from eigenlex.arrays import Array, reciprocal
from eigenlex.engine.fitting.fit import fit
from eigenlex.engine.targets.counted import CountedTarget
from eigenlex.engine.targets.standard import make_target
from eigenlex.engine.training_data import Source, counts_of, provenance_of, text_of
from eigenlex.errors import EigenlexError, suppress_warnings, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.model.counts import Rows, Table
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.settings import NEAR_OFFSETS, window_weights
from eigenlex.model.target import require_dense
from eigenlex.paper.perturb import remove_pairs
from eigenlex.runtime.extras import require
from eigenlex.runtime.threads import slices
from eigenlex.text.corpus import Corpus


@dataclass(frozen=True, eq=False)
class Block:
    """The symmetric matrix of `values` among some `words`. NumPy takes it for an array."""

    words: tuple[str, ...]
    values: Array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def to_frame(self) -> Any:
        """Return a `pandas.DataFrame` with the words as its index and its columns."""
        pandas = require("pandas", "report", "A data frame")
        return pandas.DataFrame(self.values, list(self.words), list(self.words))


def block(
    model: Embedding | StrPath, words: str | Iterable[str], *, corpus: Source = None
) -> Block:
    """Return the matrix that a model was fitted to, such as log(M + ε), among any of its words.

    Two words that are both too rare to be contexts are counted in the text, and get the entry that
    the same recipe gives. Where there are only counts, that entry is NaN.

    Args:
        model: A model that `train` made, or its path.
        words: Its rows and columns, in order. Unknown words are left out, with a warning.
        corpus: The model's text or counts, if they are no longer where it recorded them.
    """
    model = as_embedding(model)
    ids = find_words(model.vocabulary, words)[0]
    require_dense(len(ids), "The block")
    values = TrainingData(model, corpus).among(ids)
    return Block(tuple(model.vocabulary.words[i] for i in ids), values)


class TrainingData:
    """A model's counts and its matrix, found again; and its text, if that can be had."""

    def __init__(self, model: Embedding, corpus: Source) -> None:
        self.made, self.text = provenance_of(model), text_of(model, corpus)
        self.counts = counts_of(model, corpus if self.text is None else self.text)
        if list(self.counts.vocabulary) != list(model.vocabulary):
            raise EigenlexError("The model's words are no longer those of its text. Train it anew.")
        target = make_target(self.counts, self.made.fitting)
        assert isinstance(target, CountedTarget)
        self.target = target

    def among(self, ids: Array) -> Array:
        """Return the matrix among some different words."""
        source, core = self.target.source, ids < self.target.size
        rows = source.table.take(np.append(ids, 0))  # Word 0 is a context, which gives the total.
        wide = rows.with_values(rows.values.astype(float)).to_scipy(self.target.size)
        sums, cells = wide @ source.damping, np.full((len(ids),) * 2, np.nan)
        cells[:, core] = wide[:-1, ids[core]].toarray()
        cells[core] = cells[:, core].T
        if self.text is not None and not core.all():
            cells[np.ix_(~core, ~core)] = self._counted(self.text, ids[~core])
        elif not core.all():
            warn("Counts have no cell for two rare words. Pass the text with --corpus.")
        ratios = cells * np.outer(*[reciprocal(sums[:-1])] * 2) * source.column_scales[0] * sums[-1]
        with np.errstate(divide="ignore"):
            return source.transform.apply(ratios)

    def _counted(self, text: Corpus, ids: Array) -> Array:
        """Count the pairs among some words, from their places alone."""
        assert self.counts.counting is not None
        weights = window_weights(self.counts.counting.window, self.counts.counting.weighting)
        numbers, tokens = np.full(len(text.vocabulary) + 1, -1, np.int32), unmapped(text.ids)
        numbers[ids], found = np.arange(len(ids)), []
        for span in slices(len(tokens), 1 << 20):
            run = numbers[np.minimum(tokens[span], len(numbers) - 1)]
            found.append([span.start + np.flatnonzero(run >= 0), run[run >= 0]])
        (places, words), cells = np.hstack(found), np.zeros((len(ids),) * 2)
        documents = np.searchsorted(text.breaks, places)
        for lag in range(1, len(weights) + 1):
            gaps = places[lag:] - places[:-lag]
            near = (gaps <= len(weights)) & (documents[lag:] == documents[:-lag])
            np.add.at(cells, (words[lag:][near], words[:-lag][near]), weights[gaps[near] - 1])
        return cells + cells.T

    def without(self, ids: Array) -> Embedding:
        """Fit by the model's recipe, as if some words were independent and never adjacent."""
        made, counts = self.made, self.counts
        if np.count_nonzero(ids < counts.contexts) > counts.contexts - 2:
            raise EigenlexError("--remove would leave nothing, as the table has all the contexts.")
        pairs = np.stack(np.broadcast_arrays(ids[:, None], ids), axis=2).reshape(-1, 2)
        edited = remove_pairs(self.target, pairs, value=float(made.fitting.target == "ratio"))
        counts = replace(counts, near=counts.near and _Apart(counts.near, ids))
        with suppress_warnings():  # Training gave them once.
            return fit(counts, replace(made.fitting, stretch=0), target=edited).embedding


@dataclass(frozen=True, eq=False)
class _Apart:
    """A table of near contexts in which some words never meet."""

    table: Table
    words: Array
    exact: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    def costs(self) -> Array:
        return self.table.costs()

    def take(self, ids: Array) -> Rows:
        rows = self.table.take(ids)
        met = np.repeat(np.isin(ids, self.words), np.diff(rows.starts))
        met[met] = np.isin(rows.columns[met] % (self.shape[1] // len(NEAR_OFFSETS)), self.words)
        return rows.with_values(rows.values * ~met)

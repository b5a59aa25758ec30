"""From vectors and a table of words to the shape that its scales take.

Karkada, Korchinski, Nava, Wyart and Bahri (arXiv 2602.15029) show that if co-occurrence depends
only on a distance, the vectors follow that kernel's modes. Nava and Wyart (arXiv 2605.23821) do so
for trees, and give the overlap.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.training_data import Source, provenance_of
from eigenlex.errors import EigenlexError, require_number, require_whole
from eigenlex.formats.files.tables import listed
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.results import INTERVAL, Block, Listing, Tabular, TextTable
from eigenlex.paper.geometry.measures import ColumnFit, Decay, Kernel, Ridge, read_out
from eigenlex.paper.geometry.picture import Picture
from eigenlex.paper.geometry.scales import MIN_WORDS, Scales, read_scales
from eigenlex.runtime.threads import blas_threads, stage

MAX_SHAPE_WORDS, MAX_REMOVED_WORDS, MAX_AXES = 600, 2000, 32
_AXES = {"line": 4, "cycle": 2, "map": 3}
_UNITS = {"map": " km", "tree": " levels", "space": " standard deviations"}
_LISTED, _COMMON = 8, 10_000


@dataclass(frozen=True)
class Fits:
    """What one set of vectors shows.

    Attributes:
        columns: How well each is read from the vectors.
        overlap: ‖UᵀV‖²/k for the first k predicted and observed axes: 1 if they span one space.
        overlap_chance: Its mean when the labels are shuffled.
        overlap_p: The share of shuffles, the true order among them, that do as well.
    """

    columns: tuple[ColumnFit, ...]
    overlap: float
    overlap_chance: float
    overlap_p: float


@dataclass(frozen=True)
class Geometry(Fits, Tabular):
    """The result of `geometry`, with the attributes of `Fits`.

    Attributes:
        words: How many of the table's words the vectors have.
        missing: The others.
        shape: `line`, `cycle`, `map`, `space` or `tree`.
        kernel: How the model's matrix falls with distance; None if its counts cannot be had, and
            the predicted axes then take their width from the cosines.
        axes: For each word that they were measured on, its `predicted` and `observed` coordinates.
        removed: The same measures after a fit without the words' own block, if that was asked for.
        predictions: A row for every word of the vocabulary, if that was asked for. One that is
            `in_table` is predicted from the others.
    """

    words: int
    missing: tuple[str, ...] = field(repr=False)
    shape: str
    kernel: Kernel | None
    axes: Listing[dict[str, Any]] = field(repr=False)
    removed: Fits | None
    predictions: Listing[dict[str, Any]] | None = field(repr=False)
    _picture: Picture = field(repr=False)

    def plot(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Draw the words on their leading axes, over the predicted ones, as PNG, SVG or PDF."""
        self._picture.save(Path(path), overwrite=overwrite)

    def _rows(self) -> Iterator[dict[str, Any]]:
        for k, column in enumerate(self.columns):
            yield vars(column) | ({"r_removed": self.removed.columns[k].r} if self.removed else {})

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        return (), self.predictions or self._rows()

    def _text(self) -> Iterator[Block]:
        error = {"wrong": "{error:.0%}"} if self.shape == "tree" else {"mean error": "{error:.3g}"}
        shown = {"column": "{name}", "words": "{words:,}", "r": "{r:.2f}"}
        shown |= {INTERVAL: "{low:.2f} to {high:.2f}", "p": "{p:.2g}", **error}
        yield TextTable(self._rows(), shown | {"r without the block": "{r_removed:.2f}"})
        yield "\nEach word is predicted from the others; p is against shuffled labels."
        yield self.summary
        if self.missing:
            yield f"Not in the vocabulary ({len(self.missing):,}): {listed(self.missing)}."
        if any(len(name.split()) > 1 for name in self.missing):
            yield "To make a name of several words one word, train with --phrase-list."
        if self.predictions:
            new = [row for row in self.predictions[:_COMMON] if not row["in_table"]]
            for column in self.columns if self.shape not in ("tree", "cycle") else ():
                order = [row["word"] for row in sorted(new, key=lambda row: row[column.name])]
                yield f"\nLowest {column.name} of other common words: {', '.join(order[:_LISTED])}"
                yield f"Highest: {', '.join(order[::-1][:_LISTED])}"
            yield f"\n--csv gives the predicted values of all {len(self.predictions):,} words."

    @property
    def summary(self) -> str:
        """The kernel and the overlap, in sentences."""
        first = "The counts are not at hand, so the kernel is fitted to the cosines."
        if (kernel := self.kernel) is not None:
            unit = _UNITS.get(self.shape, "")
            width = f", with a width of {kernel.width:,.4g}{unit}" if kernel.width else ""
            first = f"Distance explains {kernel.explained:.0%} of the words' block{width}."
        some = f" of {len(self.axes):,} words" * (len(self.axes) < self.words)
        lines = [first, f"The first {len(self.axes[0]['predicted'])} axes{some} overlap those of"]
        lines[1] += f" this {self.shape} by {_overlap(self)}."
        if self.removed:
            lines.append(f"Without the words' own block, they overlap by {_overlap(self.removed)}.")
        return "\n".join(lines)


def _overlap(fits: Fits) -> str:
    return f"{fits.overlap:.2f} (shuffled {fits.overlap_chance:.2f}, p = {fits.overlap_p:.2g})"


def geometry(
    vectors: Embedding | StrPath,
    table: Any,
    *,
    columns: str | Sequence[str] | None = None,
    period: float | None = None,
    remove: bool = False,
    predict: bool = False,
    corpus: Source = None,
    seed: int = 0,
) -> Geometry:
    """Say what shape a line, a cycle, a map, ratings or a tree takes in the vectors.

    Args:
        vectors: Our model or another tool's vectors, or their path.
        table: Words with columns of numbers, or of categories from coarse to fine: a path, a data
            frame, a dictionary of columns, or one from word to value.
        columns: Which to use; by default every column of numbers, or else those of categories.
        period: The scale is a cycle of this length, such as 12 for months.
        remove: Also fit again without the words' own block, by the model's recipe.
        predict: Give every word of the vocabulary its predicted values.
        corpus: The model's text or counts, if they are no longer where it recorded them.
        seed: The seed of the shuffles.
    """
    require_whole("--seed", seed, 0)
    if period is not None:
        require_number("--period", period, 1e-9, 1e18)
    model = as_embedding(vectors)
    wanted = [name.strip() for name in columns.split(",")] if isinstance(columns, str) else columns
    scales = read_scales(table, model.vocabulary, wanted, period)
    if remove and len(scales.ids) > MAX_REMOVED_WORDS:
        raise EigenlexError(f"--remove takes at most {MAX_REMOVED_WORDS:,} words. Give fewer.")
    if remove and provenance_of(model).background:
        raise EigenlexError("--remove cannot reach the model's background. Train without one.")
    if predict and {"word", "in_table"} & {column.name for column in scales.columns}:
        raise EigenlexError("--predict writes the columns 'word' and 'in_table'. Rename yours.")
    whole = ~np.isnan([column.values for column in scales.globe or scales.columns]).any(axis=0)
    rng = np.random.default_rng(seed)
    chosen = np.sort(rng.permutation(np.flatnonzero(whole))[:MAX_SHAPE_WORDS])
    if len(chosen) < MIN_WORDS or not (distances := scales.distances(chosen)).any():
        raise EigenlexError("Too few words have every value, or differ. Choose fewer --columns.")
    data = None
    try:
        if model.provenance or remove or corpus is not None:
            from eigenlex.paper.geometry.block import TrainingData  # It loads Numba.

            data = TrainingData(model, corpus)
    except EigenlexError:
        if remove or corpus is not None:
            raise
    entries = data.among(scales.ids[chosen]) if data else np.full(distances.shape, np.nan)
    entries[np.isinf(entries)] = np.nan  # Pairs that never meet, where ε is 0.
    counted = np.isnan(entries).mean() < 0.5
    refitted = data.without(scales.ids) if data and remove else None
    del data
    with stage("geometry"), blas_threads(1):
        measured = model.unstretched().vectors
        rows = _unit(measured[scales.ids])
        decay = Decay(distances, entries if counted else rows[chosen] @ rows[chosen].T)
        last = scales.columns[-1]
        count = _AXES.get(scales.shape, max(len(last.categories) - 1, len(scales.columns)))
        sizes, predicted = decay.axes(min(count, MAX_AXES, len(chosen) // 2, model.dim))

        def fits(rows: Array, others: Array) -> tuple[Fits, list[Array], Array]:
            found, guesses = _read_outs(scales, rows, others, seed)
            observed = Ridge(rows[chosen]).axes[:, : len(sizes)]
            observed = np.pad(observed, [(0, 0), (0, len(sizes) - observed.shape[1])])
            return Fits(found, *decay.overlap(observed, len(sizes), seed)), guesses, observed

        own, guesses, observed = fits(rows, _unit(measured) if predict else rows[:0])
        removed = fits(_unit(refitted.vectors[scales.ids]), rows[:0])[0] if refitted else None
        kernel = decay.kernel()
    words = [model.vocabulary.words[i] for i in scales.ids[chosen]]
    coordinates = zip(words, predicted.tolist(), observed.tolist(), strict=True)
    shown = [guess[scales.ids[chosen] if predict else chosen] for guess in guesses]
    return Geometry(
        **vars(own),
        words=len(scales.ids),
        missing=scales.missing,
        shape=scales.shape,
        kernel=kernel if counted else None,
        axes=Listing({"word": w, "predicted": p, "observed": o} for w, p, o in coordinates),
        removed=removed,
        predictions=_predictions(model, scales, guesses) if predict else None,
        _picture=Picture(words, scales, chosen, shown, predicted, observed, decay, kernel, counted),
    )


def _unit(rows: Array) -> Array:
    if not np.isfinite(rows).all():
        raise EigenlexError("Some of the vectors are not finite. Mend them, or leave them out.")
    return unit_rows(np.asarray(rows))


def _read_outs(
    scales: Scales, rows: Array, vocabulary: Array, seed: int
) -> tuple[tuple[ColumnFit, ...], list[Array]]:
    """Score each column, and predict it for the table's rows or, if given, the vocabulary's."""
    fits, guesses, ridge, before = [], [], None, np.zeros(0, bool)
    for column in scales.columns:
        known = ~np.isnan(column.values)
        ridge = ridge if ridge and np.array_equal(known, before) else Ridge(rows[known])
        fit, values = read_out(column, ridge, vocabulary if len(vocabulary) else rows, seed)
        guess, before = values[fit.words :], known
        guess[scales.ids[known] if len(vocabulary) else known] = values[: fit.words]
        fits.append(fit)
        guesses.append(guess)
    return tuple(fits), guesses


def _predictions(model: Embedding, scales: Scales, guesses: list[Array]) -> Listing[dict[str, Any]]:
    cells: dict[str, Any] = {"word": model.vocabulary.words}
    for column, guess in zip(scales.columns, guesses, strict=True):
        values = np.array(column.categories, object)[guess] if column.categories else guess
        cells[column.name] = values.tolist()
    cells["in_table"] = np.isin(np.arange(len(model)), scales.ids).tolist()
    rows = zip(np.count_nonzero(model.vectors, axis=1), *cells.values(), strict=True)
    return Listing(dict(zip(cells, row, strict=True)) for has_vector, *row in rows if has_vector)

"""Co-occurrence counts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.errors import EigenlexError, as_written, require_whole
from eigenlex.formats.count_files import read_counts, write_counts
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.folders import creating, opening
from eigenlex.model.settings import Counting
from eigenlex.model.tables import (
    ArrayTable,
    Rows,
    Table,
    read_table,
    row_blocks,
    stack_rows,
    write_table,
)
from eigenlex.runtime.threads import stage, stream, thread_map
from eigenlex.text.corpus import Origin, origin_from_json
from eigenlex.text.vocabulary import Vocabulary, read_vocabulary, write_vocabulary


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """How often each word occurs with each context.

    Attributes:
        vocabulary: The rows. Its first words are also the contexts.
        wide: Private. Words by contexts over the whole window; its top square is symmetric.
        near: Private. Words by near contexts, in a group for each side and distance; or None.
        unit: Private. The value that two adjacent words add to `wide`.
        counting: The settings; None for a matrix that was counted elsewhere.
        origin: The text; None for a matrix that was counted elsewhere.
        path: Where these counts are stored, if they were loaded.
    """

    vocabulary: Vocabulary
    wide: Table
    near: Table | None = None
    unit: int = 1
    counting: Counting | None = None
    origin: Origin | None = None
    path: str | None = None

    def __repr__(self) -> str:
        return f"Counts({len(self.vocabulary):,} words by {self.contexts:,} contexts)"

    @property
    def contexts(self) -> int:
        """The number of context words, which is the size of the core."""
        return self.wide.shape[1]

    @classmethod
    def from_matrix(cls, words: Vocabulary | Sequence[str], matrix: Any) -> "Counts":
        """Wrap a dense or SciPy matrix of words by their first words, with a symmetric top."""
        from scipy import sparse

        vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(list(words))
        try:
            cells = sparse.csr_array(matrix, dtype=np.float64, copy=True)
        except (TypeError, ValueError) as error:
            raise EigenlexError(f"Counts need a matrix of numbers ({error}).") from None
        cells.sum_duplicates()
        cells.eliminate_zeros()
        size = len(vocabulary)
        if cells.ndim != 2 or cells.shape[0] != size or not 0 < cells.shape[1] <= size:
            raise EigenlexError(
                f"A matrix for {size:,} words needs that many rows and no more columns;"
                f" got the shape {cells.shape}."
            )
        if not (np.isfinite(cells.data) & (cells.data > 0)).all():
            raise EigenlexError("Counts must be finite and not negative; the matrix has others.")
        core = cells[: cells.shape[1]]
        if abs(core - core.T).max() > 1e-6 * core.max():
            raise EigenlexError(
                "The matrix is not symmetric. If it holds one triangle, or one side of each window,"
                " add its transpose: `matrix + matrix.T`."
            )
        if len(vocabulary.ids) < size:
            again = next(word for k, word in enumerate(vocabulary) if vocabulary.ids[word] != k)
            raise EigenlexError(f"The word {again!r} has two rows. Add them up, or rename one.")
        rows = Rows(cells.indptr.astype(np.int64), cells.indices.astype(np.uint32), cells.data)
        return cls(vocabulary, ArrayTable(rows, cells.shape[1]))

    @classmethod
    def from_file(cls, path: StrPath) -> "Counts":
        """Read what `export` writes: TSV lines of word, word and count, or a SciPy matrix."""
        with stage("load"):
            words, matrix = read_counts(Path(path))
            try:
                counts = cls.from_matrix(words, matrix)
            except EigenlexError as error:
                raise EigenlexError(f"{path}: {as_written(error)}") from None
        return replace(counts, path=str(Path(path).absolute()))

    def export(self, path: StrPath, format: str | None = None, *, overwrite: bool = False) -> None:
        """Write words by contexts as `tsv`, or as `scipy`, the default for an .npz file."""
        with stage("export"):
            blocks = map(self._scaled, stream(self.wide.take, row_blocks(self.wide)))
            write_counts(path, self.vocabulary.words, blocks, format, overwrite=overwrite)

    def to_scipy(self) -> Any:
        """Return words by contexts as a `csr_array` in which two adjacent words count 1."""
        return self._scaled(stack_rows(thread_map(self.wide.take, row_blocks(self.wide))))

    def _scaled(self, rows: Rows) -> Any:
        return rows.with_values(rows.values / self.unit).to_scipy(self.contexts)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Store the counts as a folder, atomically."""
        fields = {
            "words": len(self.vocabulary),
            "contexts": self.contexts,
            "near_columns": self.near.shape[1] if self.near else 0,
            "unit": self.unit,
            "counting": self.counting and asdict(self.counting),
            "origin": self.origin and asdict(self.origin),
        }
        with stage("count"), creating(path, "counts", fields, overwrite=overwrite) as draft:
            write_vocabulary(self.vocabulary, draft)
            write_table(self.wide, "wide", draft)
            if self.near is not None:
                write_table(self.near, "near", draft)

    @classmethod
    def load(cls, path: StrPath) -> "Counts":
        """Open stored counts as memory maps."""
        with stage("load"), opening(path, "counts") as stored:
            fields, vocabulary = stored.manifest, read_vocabulary(stored)
            words, near = len(vocabulary), fields["near_columns"]
            stored.require(0 < fields["contexts"] <= words, "it has more contexts than words")
            require_whole("its unit", fields["unit"], 1, 2**63)
            return cls(
                vocabulary,
                read_table(stored, "wide", (words, fields["contexts"])),
                read_table(stored, "near", (words, near)) if near else None,
                fields["unit"],
                fields["counting"] and Counting(**fields["counting"]),
                origin_from_json(fields["origin"]),
                str(Path(path).absolute()),
            )


def require_counts(counts: object) -> None:
    """Refuse anything but counts, and say how to get them."""
    if not isinstance(counts, Counts):
        raise EigenlexError(
            f"Expected Counts; got {type(counts).__name__}. Make them with `eigenlex.count(text)`,"
            " `Counts.from_matrix(words, matrix)` or a model's `counts()`."
        )

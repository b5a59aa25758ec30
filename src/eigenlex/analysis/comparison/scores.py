"""Where each document lies on an axis, or how near to a dictionary."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from eigenlex.analysis.documents import source_reading
from eigenlex.analysis.word_sets.axis import Pairs, Seeds
from eigenlex.analysis.word_sets.lookup import find_words
from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.encoding.encoder import Encoder, word_shares
from eigenlex.model.results import ROWS_SHOWN, Block, Listing, TextTable, shortened
from eigenlex.model.settings import takes
from eigenlex.runtime.threads import blas_threads
from eigenlex.text.reading.documents import read_documents
from eigenlex.text.reading.sources import Sources
from eigenlex.text.settings import SourceSettings

_COMMON = 1e-3
"""A word with this share of the tokens counts half."""


@dataclass(frozen=True, slots=True)
class Score:
    """A document's number, from 0, its score, and its fields. One with no known word has None."""

    document: int
    score: float | None
    fields: dict[str, str]


class Scores(Listing[Score]):
    """The documents in order. As a table, it has a column for each of their fields."""

    def _rows(self) -> Iterable[Any]:
        for row in self:
            own = {"document": row.document, "score": row.score}
            yield own | {f"{k}_field" if k in own else k: v for k, v in row.fields.items()}

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        return ("document", "score"), self._rows()

    def _json(self) -> dict[str, Any]:
        return {"documents": list(self._rows())}

    def _text(self) -> Iterator[Block]:
        ranked = sorted((r for r in self if r.score is not None), key=lambda r: -(r.score or 0))
        ends, rows = ranked if len(ranked) <= ROWS_SHOWN else ranked[:10] + ranked[-10:], []
        for row in ends:
            told = ", ".join(value for k, value in row.fields.items() if value and k != "folder")
            rows.append({"document": row.document, "score": row.score, "told": shortened(told, 80)})
        columns = {"document": "{document}", "score": "{score:+.3f}", "fields": "{told}"}
        yield TextTable(rows, columns)
        if len(ends) < len(self):
            yield f"\nThese are {len(ends)} of {len(self):,} documents, by score. --csv gives all."


class _Tally(Encoder):
    """Adds up its vectors as they are."""

    @cached_property
    def table(self) -> Array:
        return self.vectors


@takes(SourceSettings)
def score_documents(
    embedding: Embedding | StrPath,
    source: Sources,
    pairs: Pairs | None = None,
    *,
    b: Iterable[str] | None = None,
    **settings: Unpack[SourceSettings],
) -> Scores:
    """Score each document by the mean position of its words, with common words damped.

    It is a plain mean over tokens. The cosine of a document's vector would grow with its length,
    as the noise of its words cancels.

    Args:
        embedding: A model, or the path of one or of another tool's vectors.
        source: Text, as `train` takes it.
        pairs: The seeds of an axis, as for `axis`.
        b: Or a dictionary: the axis then leads to it from the average word.
        **settings: The keywords below. The model's own tokenizer finds the words.
    """
    if (pairs is None) == (b is None):
        raise EigenlexError("Give seed pairs, or a dictionary as --b, but not both.")
    model, reading = as_embedding(embedding).unstretched(), source_reading(source, settings)
    unit, shares = unit_rows(model.vectors), word_shares(model.vocabulary)
    damping = _COMMON / (_COMMON + shares)
    weights = damping * shares / (damping * shares).sum()
    with blas_threads(1):
        if pairs is None:
            direction = unit[find_words(model.vocabulary, b or (), "--b")[0]].mean(axis=0)
            direction = direction - weights @ unit
        else:
            direction = Seeds(pairs, model.vocabulary).checked_offsets(unit).sum(axis=0)
        positions = unit @ unit_rows(direction[None].astype(unit.dtype))[0]
        centre = weights @ positions
    values = centre + (positions - centre) * damping / (damping * shares).sum()
    tally = _Tally(model.vocabulary, np.column_stack([values, 1 + 0 * values]).astype(np.float32))
    fields: list[dict[str, str]] = []

    def texts() -> Iterator[str]:
        for document in read_documents(source, reading):
            fields.append(document.fields)
            yield document.text

    sums = np.concatenate(list(tally.batches(texts()))).tolist()
    return Scores(Score(k, s / n if n else None, fields[k]) for k, (s, n) in enumerate(sums))

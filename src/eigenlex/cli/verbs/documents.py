"""`eigenlex encode` and `search`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from eigenlex.analysis import documents as nearest
from eigenlex.analysis.documents import encoded_batches
from eigenlex.arrays import Array
from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.flags import given
from eigenlex.cli.render import Reply, verb
from eigenlex.errors import EigenlexError, suppress_warnings
from eigenlex.formats.storage.atomic import refuse_existing, replacing
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import shortened
from eigenlex.runtime.progress import stage


@verb()
def encode(
    vectors: flags.Vectors,
    corpus: list[Path],
    /,
    *,
    output: flags.Output,
    source: flags.SourceFlags = None,
    threads: flags.Threads = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Turn documents into vectors: a row of a NumPy file for each, in order.

    A document that is empty, or has no known word, keeps its row, which is zeros.

    Args:
        corpus: Files, folders or quoted patterns of text or tables; `-` for standard input.
    """
    if output.suffix.lower() not in {".npy", ""}:
        raise EigenlexError(
            f"{output}: the rows are written as a NumPy file. End its name in .npy."
        )
    refuse_existing(output, overwrite=overwrite)
    model = Embedding.load(vectors)
    with working(threads=threads), stage("encode"):
        batches = encoded_batches(model, corpus, given(source))
        with replacing(output, overwrite=overwrite) as file:
            documents, empty = _write_rows(file, batches, model.dim)
    zeros = f"; {empty:,} without a known word, as zeros" if empty else ""
    return Reply(
        {"output": str(output), "documents": documents, "dim": model.dim, "empty": empty},
        [f"Wrote {output}: {documents:,} documents in {model.dim} dimensions{zeros}."],
    )


def _write_rows(file: BinaryIO, batches: Iterable[Array], dim: int) -> tuple[int, int]:
    """Write rows as they come, and return how many there were, and how many are zeros."""

    def header(rows: int) -> None:  # NumPy pads it, so that the number of rows may grow.
        layout = {"descr": "<f4", "fortran_order": False, "shape": (rows, dim)}
        np.lib.format.write_array_header_1_0(file, layout)

    if not file.seekable():
        batches = list(batches)
    header(sum(map(len, batches)) if isinstance(batches, list) else 0)
    rows = empty = 0
    for batch in batches:
        file.write(batch.astype("<f4", copy=False).tobytes())
        rows, empty = rows + len(batch), empty + int(np.count_nonzero(~batch.any(axis=1)))
    if file.seekable():
        file.seek(0)
        header(rows)
    return rows, empty


_PART = re.compile(r".{1,200}(?: |$)|.{1,200}")
_FIELD_CHARACTERS = 30
_SHOWN_FIELDS = 6


@verb(csv=True)
def search(
    vectors: flags.Vectors,
    corpus: list[Path],
    /,
    *,
    query: str,
    top: int = 10,
    source: flags.SourceFlags = None,
    threads: flags.Threads = None,
) -> Reply:
    """List the documents nearest to a word or a text, by the cosine of their vectors.

    Args:
        corpus: Files, folders or quoted patterns of text or tables; `-` for standard input.
        query: The word, or the text in quotes.
        top: How many to list (default 10).
    """
    model = Embedding.load(vectors)
    with working(threads=threads), stage("search"):
        hits = nearest.search(model, corpus, query, top=top, **given(source))
    return Reply({"query": query, "documents": hits}, _text(hits, model, query), hits._csv())


def _text(hits: nearest.Hits, model: Embedding, query: str) -> Iterator[str]:
    for hit in hits:
        named = [f"{k}={shortened(v, _FIELD_CHARACTERS)}" for k, v in hit.fields.items() if v]
        yield f"{hit.similarity:.3f}  document {hit.document}  {' '.join(named[:_SHOWN_FIELDS])}"
        yield f"       {_nearest_part(model, hit.text, query)}"
    if not hits:
        yield "No document has a word that the vectors know."


def _nearest_part(model: Embedding, text: str, query: str) -> str:
    """Return the stretch of a long text that is nearest to the query."""
    parts: list[str] = _PART.findall(" ".join(text.split()))
    with suppress_warnings():
        best = int((model.encode(parts) @ model.encode(query)).argmax())
    return "…" * (best > 0) + parts[best].strip() + "…" * (best < len(parts) - 1)

"""`eigenlex encode` and `search`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from eigenlex.analysis import documents as nearest
from eigenlex.arrays import Array
from eigenlex.cli import flags
from eigenlex.cli.render import Reply, verb, working
from eigenlex.errors import EigenlexError, suppress_warnings
from eigenlex.formats.storage.atomic import refuse_existing, replacing
from eigenlex.formats.word_lists import read_lines
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import shortened
from eigenlex.runtime.threads import stage

_PART = re.compile(r".{1,200}(?: |$)|.{1,200}")
_FIELD_CHARACTERS = 30
_SHOWN_FIELDS = 6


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
    refuse_existing(output, overwrite=overwrite)
    model = Embedding.load(vectors)
    with working(threads=threads), stage("encode"):
        batches = nearest.encoded_batches(model, corpus, flags.given(source))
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


@verb(csv=True)
def search(
    vectors: flags.Vectors,
    corpus: list[Path],
    /,
    *,
    query: flags.WordList = None,
    query_file: Path | None = None,
    top: int = 10,
    source: flags.SourceFlags = None,
    threads: flags.Threads = None,
) -> Reply:
    """List the documents that best match a query, by its words (BM25) and its meaning.

    Args:
        corpus: Files, folders or quoted patterns of text or tables; `-` for standard input.
        query: The word, or the text in quotes. Repeat the flag for more queries.
        query_file: A file of more queries, one on each line. The corpus is read once for all.
        top: How many to list (default 10).
    """
    queries = list(query or ())
    if query_file is not None:
        queries += filter(None, map(str.strip, read_lines(query_file)))
    if not queries:
        raise EigenlexError("--query is missing. Give a word, a text in quotes, or --query-file.")
    model = Embedding.load(vectors)
    with working(threads=threads), stage("search"):
        if query_file is None and len(queries) == 1:
            hits = nearest.search(model, corpus, queries[0], top=top, **flags.given(source))
            shown = _text(hits, model, queries[0])
            return Reply({"query": queries[0], "documents": hits}, shown, hits._csv())
        found = nearest.search(model, corpus, queries, top=top, **flags.given(source))
    pairs = list(zip(queries, found, strict=True))
    rows = ({"query": asked} | row for asked, hits in pairs for row in hits._rows())
    return Reply(
        {"queries": [{"query": asked, "documents": hits} for asked, hits in pairs]},
        (line for asked, hits in pairs for line in (f"# {asked}", *_text(hits, model, asked))),
        (("query", *nearest.Hits._OWN), rows),
    )


def _text(hits: nearest.Hits, model: Embedding, query: str) -> Iterator[str]:
    for hit in hits:
        named = [f"{k}={shortened(v, _FIELD_CHARACTERS)}" for k, v in hit.fields.items() if v]
        yield f"{hit.score:.2f}  document {hit.document}  {' '.join(named[:_SHOWN_FIELDS])}"
        yield f"       {_nearest_part(model, hit.text, query)}"
    if not hits:
        yield "No document matches."


def _nearest_part(model: Embedding, text: str, query: str) -> str:
    """Return the stretch of a long text with most words of the query, and then the nearest."""
    parts: list[str] = _PART.findall(" ".join(text.split()))
    with suppress_warnings():
        cosines = model.encode(parts) @ model.encode(query)
    asked, *words = map(set, model._encoder.tokenizer.split_each([query, *parts]))
    holders = Counter(word for part in words for word in part & asked)
    best = int(np.argmax(cosines + [sum(1 / holders[w] for w in part & asked) for part in words]))
    return "…" * (best > 0) + parts[best].strip() + "…" * (best < len(parts) - 1)

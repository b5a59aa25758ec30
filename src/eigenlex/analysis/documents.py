"""The documents of a corpus as vectors, and those nearest to a text."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.inputs import input_kind
from eigenlex.errors import EigenlexError, require_whole, suppress_warnings, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.keywords import takes
from eigenlex.model.results import Listing
from eigenlex.text.reading.blocks import lines_of
from eigenlex.text.reading.documents import Document, read_documents, text_blocks
from eigenlex.text.reading.sources import Sources
from eigenlex.text.settings import Reading, SourceSettings


@takes(SourceSettings)
def encode(
    embedding: Embedding | StrPath, source: Sources, **settings: Unpack[SourceSettings]
) -> Array:
    """Return a row for each document of a corpus, in order, as `Embedding.encode` gives it.

    Args:
        embedding: A model, or the path of one or of another tool's vectors.
        source: Text, as `train` takes it. An empty document keeps its row, which is zeros.
        **settings: The keywords below. The model's own tokenizer finds the words.
    """
    return np.concatenate(list(encoded_batches(as_embedding(embedding), source, settings)))


def encoded_batches(
    model: Embedding, source: Sources, settings: Mapping[str, Any]
) -> Iterator[Array]:
    """Yield the rows of `encode` a batch at a time."""
    return model._encoder.batches(lines_of(text_blocks(source, source_reading(source, settings))))


def source_reading(source: Sources, settings: Mapping[str, Any]) -> Reading:
    """Return how to read a corpus whose words a model will find."""
    if others := sorted(settings.keys() - SourceSettings.__annotations__.keys()):
        raise EigenlexError(
            f"There is no setting {others[0]!r} here, as the model decides what a word is. The"
            f" settings are {', '.join(SourceSettings.__annotations__)}."
        )
    reading = Reading(**{name: value for name, value in settings.items() if value is not None})
    if (kind := input_kind(source, reading)) != "text":
        raise EigenlexError(
            f"The corpus must be text, not {kind}. Pass the vectors, then the text."
        )
    return reading


@dataclass(frozen=True)
class Hit:
    """A document that is near the query.

    Attributes:
        document: Its number, from 0, which is its row in the result of `encode`.
        similarity: The cosine of its vector with the query's.
        text: Its text, with spaces for its line ends.
        fields: Its fields, such as the other cells of its row, and its file.
    """

    document: int
    similarity: float
    text: str
    fields: dict[str, str]


class Hits(Listing[Hit]):
    """Documents, nearest first. As a table, it has a column for each of their fields."""

    _OWN = ("document", "similarity", "text")

    def _rows(self) -> Iterable[Any]:
        for hit in self:
            fields = {f"{k}_field" if k in self._OWN else k: v for k, v in hit.fields.items()}
            yield {name: getattr(hit, name) for name in self._OWN} | fields

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        return self._OWN, self._rows()


@takes(SourceSettings)
def search(
    embedding: Embedding | StrPath,
    source: Sources,
    query: str,
    *,
    top: int = 10,
    **settings: Unpack[SourceSettings],
) -> Hits:
    """Return the documents nearest to a word or a text, best first, with ties in their order.

    Args:
        embedding: A model, or the path of one or of another tool's vectors.
        source: Text, as `train` takes it. It is read once, and never held whole.
        query: A word or a text. Words that the model lacks are left out, with a warning.
        top: How many to return. A document without a known word is never among them.
        **settings: The keywords below. The model's own tokenizer finds the words.
    """
    require_whole("--top", top)
    model, reading = as_embedding(embedding), source_reading(source, settings)
    target, waiting = _query_vector(model, query), deque[Document]()

    def texts() -> Iterator[str]:
        for document in read_documents(source, reading):
            waiting.append(document)
            yield document.text

    hits: list[Hit] = []
    for rows in model._encoder.batches(texts()):
        documents = [waiting.popleft() for _ in rows]
        scores, filled = np.einsum("ij,j->i", rows, target), np.flatnonzero(rows.any(axis=1))
        for k in filled[np.argsort(-scores[filled], kind="stable")[:top]].tolist():
            best = documents[k]
            hits.append(Hit(best.number, min(float(scores[k]), 1.0), best.text, best.fields))
        hits = sorted(hits, key=lambda hit: -hit.similarity)[:top]
    return Hits(hits)


def _query_vector(model: Embedding, query: str) -> Array:
    if not isinstance(query, str):
        raise EigenlexError(f"--query must be a word or a text; got {query!r:.60}.")
    encoder = model._encoder
    words = encoder.tokenizer.split(query.lower() if encoder.lowers else query)
    missing = list(dict.fromkeys(word for word in words if word not in encoder.ids))
    if len(missing) == len(set(words)):
        if len(query.split()) == 1:
            model.vocabulary.index(query.strip())  # Its error says why, and offers other words.
        raise EigenlexError(f"No word of {query!r:.60} is in the vocabulary. Try other words.")
    if missing:
        more = f" and {len(missing) - 10:,} more" if missing[10:] else ""
        listed = ", ".join(map(repr, missing[:10]))
        warn(f"Left out of the query, since the vocabulary lacks them: {listed}{more}.")
    with suppress_warnings():
        return encoder.encode(query)

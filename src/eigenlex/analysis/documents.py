"""The documents of a corpus as vectors, and those that best answer a query."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from eigenlex.analysis.ranking import Index, Query
from eigenlex.arrays import Array
from eigenlex.engine.inputs import input_kind
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.formats.storage.atomic import StrPath, writing_to
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.keywords import takes
from eigenlex.model.results import Listing
from eigenlex.runtime.threads import thread_map
from eigenlex.runtime.workspace import Workspace
from eigenlex.text.reading.blocks import lines_of
from eigenlex.text.reading.documents import read_documents, text_blocks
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
    """A document that answers the query.

    Attributes:
        document: Its number, from 0, which is its row in the result of `encode`.
        similarity: The cosine of its vector with the query's.
        text: Its text, with spaces for its line ends.
        fields: Its fields, such as the other cells of its row, and its file.
        score: What it is ranked by: the words that it shares with the query, and its meaning.
    """

    document: int
    similarity: float
    text: str
    fields: dict[str, str]
    score: float


class Hits(Listing[Hit]):
    """Documents, best first. As a table, it has a column for each of their fields."""

    _OWN = ("document", "score", "similarity", "text")

    def _rows(self) -> Iterable[Any]:
        for hit in self:
            fields = {
                f"{k}_field" if k in {"query", *self._OWN} else k: v for k, v in hit.fields.items()
            }
            yield {name: getattr(hit, name) for name in self._OWN} | fields

    def _csv(self) -> tuple[Sequence[str], Iterable[Any]]:
        return self._OWN, self._rows()


@takes(SourceSettings)
def search(
    embedding: Embedding | StrPath,
    source: Sources,
    query: str | Iterable[str],
    *,
    top: int = 10,
    **settings: Unpack[SourceSettings],
) -> Any:
    """Return the documents that best match a query's words and meaning, with ties in their order.

    Args:
        embedding: A model, or the path of one or of another tool's vectors.
        source: Text, as `train` takes it. It is read once, and waits in a temporary folder.
        query: A word or a text; or a list of them, which gives a list of results for each.
        top: How many to return. A document with no word of the query or of the model is never one.
        **settings: The keywords below. The model's own tokenizer finds the words.
    """
    require_whole("--top", top)
    model, reading = as_embedding(embedding), source_reading(source, settings)
    texts = list(query) if isinstance(query, Iterable) and not isinstance(query, str) else [query]
    if wrong := [text for text in texts if not isinstance(text, str)]:
        raise EigenlexError(f"--query must be a word or a text; got {wrong[0]!r:.60}.")
    queries, places = [Query.of(text, model._encoder) for text in texts], []
    with (
        Workspace() as folder,
        writing_to(folder),
        tempfile.TemporaryFile(dir=folder) as kept,
        tempfile.TemporaryFile(dir=folder) as vectors,
    ):

        def documents() -> Iterator[str]:
            for document in read_documents(source, reading):
                places.append(kept.tell())
                kept.write(json.dumps([document.text, document.fields]).encode() + b"\n")
                yield document.text

        def hit(number: int, similarity: float, score: float) -> Hit:
            kept.seek(places[number])
            text, fields = json.loads(kept.readline())
            return Hit(number, min(similarity, 1.0), text, fields, score)

        index = Index.of(documents(), queries, model._encoder, vectors)
        ranked = thread_map(lambda one: index.best(one, top), queries)
        found = [Hits(hit(*row) for row in rows) for rows in ranked]
    missing = list(dict.fromkeys(w for one in queries for w in one.words if index.lacks(w)))
    if isinstance(query, str) and len(missing) == len(set(queries[0].words)):
        if len(query.split()) == 1:
            model.vocabulary.index(query.strip())  # Its error says why, and offers other words.
        raise EigenlexError(
            f"No word of {query!r:.60} is in the corpus or the vocabulary. Try other words."
        )
    if missing:
        more = f" and {len(missing) - 10:,} more" if missing[10:] else ""
        listed = ", ".join(map(repr, missing[:10]))
        warn(f"Left out, since the corpus and the vocabulary both lack them: {listed}{more}.")
    return found[0] if isinstance(query, str) else found

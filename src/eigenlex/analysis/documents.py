"""The documents of a corpus as vectors, and those that best answer a query.

The rank joins BM25, over the query's words and their other forms, with meaning. Its constants were
chosen on the collections of `benchmarks/search.py`.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice
from typing import IO, Any, Unpack

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.inputs import input_kind
from eigenlex.errors import EigenlexError, require_whole, suppress_warnings, warn
from eigenlex.formats.storage.atomic import StrPath, writing_to
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.encoding.encoder import Encoder
from eigenlex.model.results import Listing
from eigenlex.model.search.word_vectors import best_ids
from eigenlex.model.settings import takes
from eigenlex.runtime.threads import thread_map
from eigenlex.runtime.workspace import Workspace
from eigenlex.text.reading.blocks import lines_of
from eigenlex.text.reading.documents import read_documents, text_blocks
from eigenlex.text.reading.sources import Sources
from eigenlex.text.settings import Reading, SourceSettings

K1, B = 1.5, 0.75
IDF_POWER = 1.5
"""Above BM25's 1, this does the work of a list of stop words."""
EXACT = 0.3
"""The weight of BM25 over the words as they were typed, beside BM25 over all their forms."""
MEANING, HALF_KNOWN = 1.2, 10
"""The weight of the cosine if the model knows the query well; and the uses of a half-known word."""
FEEDBACK, FEEDBACK_WEIGHT = 5, 1.5
"""The query's vector moves toward so many of the best documents, by this much (Rocchio)."""
DOUBTED, CONFIRMED, OWN_COSINE = 0.05, 0.25, 0.3
"""A form counts from nothing to all between two cosines, of which its own is this share."""
_RULE_WORDS, _HOLDERS, _LEAST_STEM, _MOST_ENDING = 20_000, 16, 3, 5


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
        raise EigenlexError(f"The corpus must be text, not {kind}. Pass vectors, then the text.")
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
            own, taken = {name: getattr(hit, name) for name in self._OWN}, {"query", *self._OWN}
            yield own | {f"{k}_field" if k in taken else k: v for k, v in hit.fields.items()}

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
    encoder, places = model._encoder, []
    queries = [encoder.tokenizer.split(text.lower() if encoder.lowers else text) for text in texts]
    with suppress_warnings():  # The model may lack their words.
        asked = list(zip(queries, map(encoder.encode, texts), strict=True))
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

        index = Index(documents(), chain(*queries), encoder, vectors)
        ranked = thread_map(lambda one: index.best(*one, top), asked)
        found = [Hits(hit(*row) for row in rows) for rows in ranked]
    missing = list(dict.fromkeys(filter(index.lacks, chain(*queries))))
    if isinstance(query, str) and len(missing) == len(set(queries[0])):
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


def _cuts(word: str) -> list[tuple[str, str]]:
    """Return each stem and ending. A word with a digit has none, since 1914 is no form of 1918."""
    ends = range(max(_LEAST_STEM, len(word) - _MOST_ENDING), len(word) + 1)
    return [] if any(map(str.isdigit, word)) else [(word[:k], word[k:]) for k in ends]


def other_forms(words: Iterable[str], encoder: Encoder) -> dict[str, dict[str, float]]:
    """Return the likely forms of each word, with weights. The model need know neither of a pair.

    Two endings make a rule if the model's words that differ by just those are alike in meaning.
    """
    cuts, ids, holders = {word: _cuts(word) for word in words}, encoder.ids, defaultdict(list)
    endings = {ending for found in cuts.values() for _, ending in found}
    frequent = dict(islice(ids.items(), _RULE_WORDS))
    rows = unit_rows(encoder.vectors[list(frequent.values())].astype(np.float32))
    mean = rows.mean(axis=0)
    rows = unit_rows(rows - mean)
    for row, word in enumerate(frequent):
        for stem, ending in _cuts(word):
            holders[stem].append((ending, row))
    cosines = defaultdict(list)
    for found in holders.values():
        for (a, i), (b, j) in combinations(found[:_HOLDERS], 2):
            if a[:1] != b[:1] and (a in endings or b in endings):
                cosines[min(a, b), max(a, b)].append(float(rows[i] @ rows[j]))
    rules = defaultdict(list)
    for (a, b), seen in cosines.items():
        if seen[1:] and (usual := sum(seen) / (len(seen) + 2)) > DOUBTED / 2:
            rules[a].append((b, usual))
            rules[b].append((a, usual))

    def weight(word: str, form: str, cosine: float) -> float:
        if word in ids and form in ids:
            own = np.dot(*unit_rows(unit_rows(encoder.vectors[[ids[word], ids[form]]]) - mean))
            cosine += OWN_COSINE * (float(own) - cosine)
        return min(max((cosine - DOUBTED) / (CONFIRMED - DOUBTED), 0), 1)

    return {
        word: {s + b: weight(word, s + b, usual) for s, a in found for b, usual in rules[a]}
        for word, found in cuts.items()
    }


class Index:
    """What some words need of a corpus, which is read once. Its vectors go to a `file`.

    Attributes:
        terms: The column of each word.
        scores: Documents by terms, sparse: what a term adds to BM25.
        weights: The inverse document frequency of each term; 0 if no document has a form of it.
        known: How well the model knows each term, from 0 to 1.
        vectors: Those of the documents, on disk.
        empty: The documents that have none.
    """

    def __init__(
        self, documents: Iterable[str], words: Iterable[str], encoder: Encoder, file: IO[bytes]
    ) -> None:
        from scipy import sparse

        forms = other_forms(words, encoder)
        terms, ids = {word: k for k, word in enumerate(forms)}, dict(encoder.ids)
        size, counts, cells = len(encoder.vectors), encoder.vocabulary.counts, []
        uses = [0 if w not in ids else 1e9 if counts is None else counts[ids[w]] for w in terms]
        self.terms, self.known = terms, np.divide(uses, np.add(uses, HALF_KNOWN))
        for word, k in terms.items():  # A term has a second column, for its exact spelling.
            for form, column, weight in [
                *((form, k, weight) for form, weight in forms[word].items() if weight),
                (word, k, 1),
                (word, k + len(terms), 1),
            ]:
                size += ids.setdefault(form, size) == size
                cells.append((ids[form], column, weight))
        rows, columns, values = np.reshape(cells, (-1, 3)).T
        places = rows.astype(int) + 1, columns.astype(int)  # Row 0 is for any other word.
        matching = sparse.csr_array((values, places), (size + 1, 2 * len(terms)))
        parts, lengths, empty = [], [], []
        for part in encoder.encoded(documents, ids):
            tokens = np.ones(len(part.ids)), part.ids + 1, part.starts
            parts.append(sparse.csr_array(tokens, (len(part.vectors), size + 1)) @ matching)
            lengths.append(np.diff(part.starts))
            empty.append(~part.vectors.any(axis=1))
            file.write(part.vectors.data)
        file.write(b"\0")  # An empty file cannot be mapped.
        file.flush()
        scores = sparse.vstack(parts, "coo")
        sizes = np.concatenate(lengths)  # The counts of terms become their BM25 scores, in place.
        holders = np.bincount(scores.col, np.minimum(scores.data, 1), scores.shape[1])
        weights: Array = np.log((len(sizes) + 1) / (holders + 0.5)) ** IDF_POWER * (holders > 0)
        relative = sizes[scores.row] * len(sizes) / max(sizes.sum(), 1)
        scores.data *= weights[scores.col] / (scores.data + K1 * (1 - B + B * relative))
        self.weights = weights[: len(terms)]
        both, shape = scores.tocsc(), (scores.shape[0], encoder.vectors.shape[1])
        self.scores = both[:, : len(terms)] + EXACT * both[:, len(terms) :]
        self.vectors = np.asarray(np.memmap(file, np.float32, "r", shape=shape))
        self.empty = np.concatenate(empty)

    def lacks(self, word: str) -> bool:
        """Say whether a word of a query is in neither the corpus nor the model."""
        return not (self.weights[self.terms[word]] or self.known[self.terms[word]])

    def best(self, query: list[str], vector: Array, top: int) -> list[tuple[int, float, float]]:
        """Return the number, cosine and score of the best documents."""
        terms = np.array([self.terms[word] for word in query], int)
        by_words = self.scores[:, terms].sum(axis=1)
        fit = np.flatnonzero((by_words > 0) | (~self.empty & vector.any()))
        if len(fit) == 0:
            return []
        # A query's vector speaks only for those of its words that the model knows.
        weight = MEANING * np.average(self.known[terms], weights=self.weights[terms] + 1e-9)
        cosines = np.einsum("ij,j->i", self.vectors, vector)
        words = _standard(by_words)
        first = (words + weight * _standard(cosines))[fit]
        leading = best_ids(first, FEEDBACK, ())
        shares = np.exp(4 * first[leading] / max(np.abs(first[leading]).max(), 1e-9))
        toward = unit_rows(np.einsum("i,ij->j", shares, self.vectors[fit[leading]])[None])[0]
        moved = (vector + FEEDBACK_WEIGHT * toward).astype(np.float32)
        scores = words + weight * _standard(np.einsum("ij,j->i", self.vectors, moved))
        found = fit[best_ids(scores[fit], top, ())].tolist()
        return [(k, float(cosines[k]), float(scores[k])) for k in found]


def _standard(values: Array) -> Array:
    """Return standard scores, which put BM25 and cosines on one scale."""
    return np.asarray((values - values.mean(dtype=float)) / max(values.std(dtype=float), 1e-6))

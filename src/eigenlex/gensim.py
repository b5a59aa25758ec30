"""gensim's `Word2Vec` and `KeyedVectors`, so that a script runs after changing its import."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eigenlex.arrays import unit_rows
from eigenlex.engine.stages import read
from eigenlex.engine.train import train
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.formats.files.decoding import as_utf8, text_lines
from eigenlex.formats.files.streams import open_streams
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding
from eigenlex.text.corpus import Corpus
from eigenlex.text.vocabulary import Vocabulary

Sentences = Iterable[Sequence[Any]]


class _Lines:
    """The sentences of a file in which each line is one, with blanks between its tokens."""

    def __init__(self, path: StrPath) -> None:
        self.path = path

    def __iter__(self) -> Iterator[str]:
        for stream in open_streams(Path(self.path)):
            yield from text_lines(as_utf8(stream))


def as_sentences(sentences: Sentences | None, path: StrPath | None) -> Sentences:
    """Return sentences that can be read more than once."""
    if (sentences is None) == (path is None):
        raise EigenlexError("Pass either the sentences or `corpus_file`.")
    if isinstance(sentences, str | os.PathLike):
        raise EigenlexError("Pass lists of tokens, or pass the path of a file as `corpus_file`.")
    if path is not None:
        return _Lines(path)
    assert sentences is not None
    return list(sentences) if isinstance(sentences, Iterator) else sentences


def tokens_of(sentence: Sequence[Any]) -> list[str]:
    """Return the tokens of a sentence as strings."""
    return sentence.split() if isinstance(sentence, str) else list(map(str, sentence))


def digest(text: Sentences) -> int:
    """Hash sentences, whatever their order: scripts shuffle them between epochs."""
    lines = (" ".join(tokens_of(sentence)).encode(errors="replace") for sentence in text)
    return sum(int.from_bytes(hashlib.blake2b(line, digest_size=16).digest()) for line in lines)


class KeyedVectors(Embedding):
    """An `Embedding` that saves and loads as gensim's vectors do."""

    def save(self, path: StrPath, *, overwrite: bool = True) -> None:
        """Store the vectors as a folder, in place of earlier ones or of an empty file."""
        if overwrite and os.path.isfile(path) and not os.path.getsize(path):
            os.remove(path)
        super().save(path, overwrite=overwrite)

    @classmethod
    def load(cls, path: StrPath, mmap: str | None = None) -> "KeyedVectors":  # noqa: ARG003
        """Open stored vectors. They are always a read-only memory map, whatever `mmap` says."""
        return keyed(Embedding.load(path))


def keyed(model: Embedding) -> KeyedVectors:
    """Return the same vectors as `KeyedVectors`."""
    return KeyedVectors(**{field.name: getattr(model, field.name) for field in fields(model)})


def extended(wv: KeyedVectors, found: Vocabulary, min_count: int) -> KeyedVectors:
    """Add the frequent new words, with vectors of zero."""
    assert found.counts is not None
    old = wv.vocabulary
    new = [
        i for i, word in enumerate(found) if word not in old.ids and found.counts[i] >= min_count
    ]
    counts = None if old.counts is None else np.append(old.counts, found.counts[new])
    vocabulary = replace(old, words=[*old, *(found.words[i] for i in new)], counts=counts)
    vectors = np.pad(wv.vectors, [(0, len(new)), (0, 0)])
    return replace(wv, vocabulary=vocabulary, vectors=vectors, resamples=None)


def placed(wv: KeyedVectors, text: Sentences) -> KeyedVectors:
    """Give each word that has no vector the mean direction of the words in its sentences."""
    warn(
        "A stored model keeps no text, so its vectors stay as they are, and new words are only"
        " placed among their contexts. For a full update, train on the old and new text together."
    )
    unit, vectors = unit_rows(wv.vectors), np.array(wv.vectors)
    known = np.count_nonzero(vectors, axis=1) > 0
    centre, ids = unit[known].mean(axis=0), wv.vocabulary.ids
    for sentence in text:
        rows = np.array([ids[token] for token in tokens_of(sentence) if token in ids], int)
        vectors[rows[~known[rows]]] += (unit[rows[known[rows]]] - centre).sum(axis=0)
    vectors[~known] = unit_rows(vectors[~known])
    return replace(wv, vectors=vectors, resamples=None)


_UNUSED = {
    **{"alpha": 0.025, "min_alpha": 0.0001, "epochs": 5, "sg": 0, "hs": 0, "negative": 5},
    **{"ns_exponent": 0.75, "cbow_mean": 1, "sample": 0.001, "seed": 1, "hashfxn": hash},
    **{"null_word": 0, "sorted_vocab": 1, "batch_words": 10_000, "compute_loss": False},
    **{"callbacks": (), "comment": None, "shrink_windows": True, "max_vocab_size": None},
}
"""gensim's arguments that mean nothing here, with its defaults, which scripts read back."""
_UNUSED_BY_METHODS = {
    *("total_examples", "total_words", "start_alpha", "end_alpha", "word_count", "queue_factor"),
    *("report_delay", "progress_per", "keep_raw_vocab"),
}
_RENAMED = {"size": "vector_size", "iter": "epochs", "dim": "vector_size", "threads": "workers"}
_INSTEAD = {
    "get_latest_training_loss": "No loss is followed. Judge a model with `eigenlex.evaluate`.",
    "predict_output_word": "There is no output layer. Use `wv.most_similar(context_words)`.",
    "score": "There is no output layer, and so no likelihood of a sentence.",
    "syn1neg": "There is no output layer. The vectors are `wv.vectors`.",
    "build_vocab_from_freq": "Use `build_vocab(sentences)`.",
    "reset_from": "Use `eigenlex.count(text, vocabulary=counts)`.",
    "estimate_memory": "Set a limit with `eigenlex.using(memory=...)`.",
    "init_sims": "Use `wv.get_normed_vectors()`; queries find the lengths for themselves.",
}


class Word2Vec:
    """Word vectors from lists of tokens, by gensim's calls. The vectors are those of `train`.

    gensim's arguments for gradient descent, such as `epochs`, `sg` and `alpha`, are accepted with
    one notice, and change nothing.

    Attributes:
        wv: The vectors; zero until `train` has run.
        corpus_count: The number of sentences that `build_vocab` read.
        corpus_total_words: The number of their tokens.
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: StrPath | None = None,
        vector_size: int = 100,
        *,
        window: int | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int | None = None,
        **unused: Any,
    ) -> None:
        require_whole("vector_size", vector_size)
        self.vector_size, self.window, self.workers = vector_size, window, workers
        self.min_count, self.max_final_vocab = min_count, max_final_vocab
        self.wv = KeyedVectors(Vocabulary([]), np.zeros((0, vector_size), np.float32))
        self.corpus_count = self.corpus_total_words = 0
        self._texts: list[Sentences] = []
        self._lengths: list[int | None] = []
        self._first: tuple[Sentences, Corpus] | None = None
        self._noticed = self._loaded = False
        self._accept(unused)
        vars(self).update(_UNUSED | unused)
        if sentences is not None or corpus_file is not None:
            text = as_sentences(sentences, corpus_file)
            self.build_vocab(text)
            self.train(text)

    def __repr__(self) -> str:
        return f"Word2Vec({len(self.wv):,} words, {self.vector_size} dimensions)"

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: StrPath | None = None,
        update: bool = False,
        **unused: Any,
    ) -> None:
        """Find the words of a text; with `update`, add its new ones to those there are."""
        self._accept(unused)
        text = as_sentences(corpus_iterable, corpus_file)
        # New text may have no frequent word, and that is no error.
        corpus = self._read([text], every_word=update)
        self.corpus_count, self.corpus_total_words = corpus.origin.documents, corpus.origin.tokens
        if update and len(self.wv):
            self.wv = extended(self.wv, corpus.vocabulary, self.min_count)
        else:
            self._texts, self._first, self._loaded = [], (text, corpus), False
            zeros = np.zeros((len(corpus.vocabulary), self.vector_size), np.float32)
            self.wv = KeyedVectors(corpus.vocabulary, zeros)

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: StrPath | None = None,
        *,
        total_examples: int | None = None,  # noqa: ARG002
        **unused: Any,
    ) -> tuple[int, int]:
        """Fit the vectors to this text and all earlier ones. A text counts once, however often.

        Returns:
            The number of tokens in the vocabulary, and the number of all tokens.
        """
        self._accept(unused)
        text = as_sentences(corpus_iterable, corpus_file)
        if self._loaded:
            self.wv = placed(self.wv, text)
            return self.corpus_total_words, self.corpus_total_words
        seen = any(old is text or digest(old) == digest(text) for old in self._texts)
        texts = self._texts if seen else [*self._texts, text]
        lengths = [len(one) if isinstance(one, Sized) else None for one in texts]
        if not seen or lengths != self._lengths:  # A list may have grown since.
            read_before = self._first and not self._texts and self._first[0] is text
            corpus = self._first[1] if self._first and read_before else self._read(texts)
            self.wv = self._fitted(corpus)
            self._texts, self._lengths, self._first = texts, lengths, None
        provenance, counts = self.wv.provenance, self.wv.vocabulary.counts
        assert provenance is not None and provenance.origin is not None and counts is not None
        return int(counts.sum()), provenance.origin.tokens

    def save(self, fname_or_handle: StrPath) -> None:
        """Store the vectors as a folder that `eigenlex.load` opens too. It holds no text."""
        self.wv.save(fname_or_handle)

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Open a stored model."""
        wv = KeyedVectors.load(fname, mmap)
        model = cls(vector_size=wv.dim)
        model.wv, model._loaded = wv, bool(wv.vectors.any())
        if (made := wv.provenance) and made.origin and made.counting:
            origin, model.window = made.origin, made.counting.window
            model.min_count, model.max_final_vocab = (
                origin.reading.min_count,
                origin.reading.max_words,
            )
            model.corpus_count, model.corpus_total_words = origin.documents, origin.tokens
        return model

    if not TYPE_CHECKING:  # A type checker would take every name for an attribute.

        def __getattr__(self, name: str) -> None:
            on_vectors = f"Use `wv.{name}`." if hasattr(Embedding, name) else ""
            raise AttributeError(f"Word2Vec has no {name!r}. {_INSTEAD.get(name, on_vectors)}")

    def _accept(self, unused: dict[str, Any]) -> None:
        """Refuse a keyword that gensim lacks too, and tell of the others once."""
        if unused.pop("trim_rule", None) is not None:
            raise EigenlexError("There is no `trim_rule`. Take those words out of the sentences.")
        for name in unused.keys() - _UNUSED.keys() - _UNUSED_BY_METHODS:
            hint = f" Use `{_RENAMED[name]}`." if name in _RENAMED else " See `eigenlex.train`."
            raise TypeError(f"Word2Vec takes no argument {name!r}.{hint}")
        told = [f"`{name}`" for name in unused if name in _UNUSED]
        if told and not self._noticed:
            self._noticed = True
            warn(
                f"Not used: {', '.join(told)}. eigenlex counts and factors the text once, with no"
                " epochs, learning rate or sampling."
            )

    def _read(self, texts: list[Sentences], *, every_word: bool = False) -> Corpus:
        return read(
            chain(*texts),
            tokenizer="whitespace",
            min_count=1 if every_word else max(self.min_count, 1),
            max_words=self.max_final_vocab,
            threads=self._threads,
        )

    def _fitted(self, corpus: Corpus) -> KeyedVectors:
        """Train; with fewer words than dimensions, the last dimensions are zero."""
        dim = min(self.vector_size, len(corpus.vocabulary))
        model = train(corpus, dim=dim, window=self.window, threads=self._threads)
        if dim == self.vector_size:
            return keyed(model)
        padded = np.pad(model.vectors, [(0, 0), (0, self.vector_size - dim)])
        return KeyedVectors(model.vocabulary, padded, model.provenance)

    @property
    def _threads(self) -> int | None:
        return self.workers if (self.workers or 0) > 0 else None

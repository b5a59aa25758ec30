"""gensim's `Word2Vec` and `KeyedVectors`, so that a script runs after changing its import."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.stages import read
from eigenlex.engine.train import train
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.formats.files.decoding import as_utf8, text_lines
from eigenlex.formats.files.streams import open_streams
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding
from eigenlex.model.keyed_vectors import lacking
from eigenlex.model.search.word_vectors import Key, is_key
from eigenlex.model.settings import MAX_WINDOW
from eigenlex.runtime.threads import inner, matmul
from eigenlex.text.corpus import BREAK, RARE, Corpus
from eigenlex.text.reading.sources import InMemory
from eigenlex.text.tokenizing.encode import summarize
from eigenlex.text.vocabulary import Vocabulary, unknown_word

Sentences = Iterable[Sequence[Any]]


class KeyedVectors(Embedding):
    """An `Embedding` that behaves as gensim's vectors do: keys are exact, and rows may change."""

    def __init__(
        self,
        vector_size: int = 0,
        count: int = 0,  # noqa: ARG002
        dtype: Any = np.float32,
        **parts: Any,
    ) -> None:
        empty: Any = {"vocabulary": Vocabulary([]), "vectors": np.zeros((0, vector_size), dtype)}
        super().__init__(**empty | parts)

    def __contains__(self, word: object) -> bool:
        return word in self.vocabulary.ids if isinstance(word, str) else super().__contains__(word)

    def _row(self, key: Key) -> int:
        if is_key(key) and key not in self:
            raise unknown_word(str(key), self.vocabulary.words, None)
        return self.vocabulary.ids[key] if isinstance(key, str) else super()._row(key)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "vectors":
            raise AttributeError(f"Only `vectors` and `wv[key]` can be set. {lacking(self, name)}")
        self._become(self.vocabulary, value)

    def __setitem__(self, keys: Key | Sequence[Key], weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def add_vector(self, key: Key, vector: Any) -> int:
        """Give a word a vector, and return its row."""
        self[key] = vector
        return self._row(key)

    def add_vectors(
        self, keys: Key | Sequence[Key], weights: Any, *, replace: bool = False
    ) -> None:
        """Add words with their vectors. A known word keeps its own, unless `replace`."""
        given, rows = [keys] if is_key(keys) else list(keys), np.atleast_2d(weights)  # type: ignore[arg-type]
        if given and rows.shape != (len(given), self.dim):
            raise EigenlexError(
                f"Pass {self.dim} numbers for each key; got {rows.shape} for {len(given):,}."
            )
        words, known, integers = list(map(str, given)), self.vocabulary.ids, _integers(given)
        self._grow(dict.fromkeys(words, 0), integers)
        if chosen := [k for k, word in enumerate(words) if replace or word not in known]:
            self.vectors[[self.vocabulary.ids[words[k]] for k in chosen]] = rows[chosen]

    def save(self, path: StrPath, *, overwrite: bool = True, **_pickling: Any) -> None:
        """Store the vectors as a folder, in place of earlier ones or of an empty file."""
        if not isinstance(path, str | os.PathLike):
            raise EigenlexError("A model is stored as a folder. Pass its path, not an open file.")
        if overwrite and os.path.isfile(path) and not os.path.getsize(path):
            os.remove(path)
        super().save(path, overwrite=overwrite)

    @classmethod
    def load(cls, path: StrPath, mmap: str | None = None) -> "KeyedVectors":
        """Open stored vectors; with `mmap`, as a read-only memory map."""
        model = Embedding.load(path)
        vectors = model.vectors if mmap else np.array(model.vectors)
        return cls(vocabulary=model.vocabulary, vectors=vectors, **_parts(model))

    def _grow(self, uses: dict[str, int], integers: set[str]) -> None:
        """Add to the counts of words, and give the new ones rows of zeros at the end."""
        old, vectors = self.vocabulary, np.require(self.vectors, requirements="W")
        new = [word for word in uses if word not in old.ids]
        if new or any(uses.values()):
            words = [*old, *new]
            if (counts := old.counts) is not None:
                counts = np.pad(counts, (0, len(new))) + [uses.get(word, 0) for word in words]
            integral = old.integers | integers.intersection(new)
            old = replace(old, words=words, counts=counts, integers=integral)
            vectors = np.pad(vectors, [(0, len(new)), (0, 0)])
        self._become(old, vectors)

    def _become(self, vocabulary: Vocabulary, vectors: Array, **parts: Any) -> None:
        """Change in place, since a script may hold this object, and forget what was derived."""
        parts.setdefault("provenance", self.provenance)
        fresh = KeyedVectors(vocabulary=vocabulary, vectors=vectors, **parts)
        vars(self).clear()
        vars(self).update(vars(fresh))


def _parts(model: Embedding) -> dict[str, Any]:
    """Return what a model has beside its words and vectors."""
    return {field.name: getattr(model, field.name) for field in fields(model)[2:]}


def _integers(tokens: Iterable[Any]) -> set[str]:
    return {str(token) for token in tokens if isinstance(token, int | np.integer)}


def _sentences(text: Sentences | None, path: StrPath | None, integers: set[str]) -> Iterator[Any]:
    """Yield sentences, or the lines of a file, and collect the tokens that are integers."""
    if (text is None) == (path is None) or isinstance(text, str | os.PathLike):
        raise EigenlexError("Pass either lists of tokens, or the path of a file as `corpus_file`.")
    for stream in open_streams(Path(path)) if path is not None else ():
        yield from text_lines(as_utf8(stream))
    for sentence in () if text is None else text:
        if isinstance(sentence, Iterable) and not isinstance(sentence, str):
            sentence = sentence if isinstance(sentence, list) else list(sentence)  # noqa: PLW2901
            if {*map(type, sentence)} != {str}:
                integers |= _integers(sentence)
        yield sentence


def _uses(text: Corpus) -> dict[str, int]:
    return dict(zip(text.vocabulary, np.asarray(text.vocabulary.counts).tolist(), strict=True))


def _renumbered(text: Corpus, vocabulary: Vocabulary) -> Array:
    ids = [vocabulary.ids.get(word, RARE) for word in text.vocabulary]
    return np.asarray(np.array([*ids, RARE, BREAK], np.uint32)[text.ids.view(np.int32)])


def _continues(text: Corpus, earlier: Corpus) -> bool:
    """Say whether a text starts with an earlier one, as a list that has grown does."""
    return np.array_equal(text.ids[: len(earlier.ids)], _renumbered(earlier, text.vocabulary))


def _joined(texts: list[Corpus], words: Vocabulary) -> Corpus:
    """Return texts as one, over those of the words that they hold."""
    uses = list(map(_uses, texts))
    totals = {word: sum(one.get(word, 0) for one in uses) for word in words}
    held = sorted(filter(totals.get, totals), key=lambda word: (-totals[word], word))
    if len(held) < 2:
        raise EigenlexError(
            "Fewer than two words are left to train. Lower `min_count`, or add text."
        )
    counts = np.array([totals[word] for word in held])
    vocabulary = replace(texts[0].vocabulary, words=held, counts=counts)
    ids = np.concatenate([_renumbered(text, vocabulary)[k > 0 :] for k, text in enumerate(texts)])
    fingerprint, documents = summarize(vocabulary, ids)
    tokens = sum(text.origin.tokens for text in texts)
    origin = replace(
        texts[0].origin, fingerprint=fingerprint, tokens=tokens, documents=documents, account=None
    )
    return Corpus(vocabulary, ids, origin)


def _placed(wv: KeyedVectors, text: Corpus) -> Array:
    """Give each word that has no vector the mean direction of the words in its sentences."""
    warn(
        "A stored model keeps no text, so its vectors stay as they are, and new words are only"
        " placed among their contexts. For a full update, train on the old and new text together."
    )
    unit, vectors = unit_rows(wv.vectors), np.array(wv.vectors)
    known = np.count_nonzero(vectors, axis=1) > 0
    centre = unit[known].mean(axis=0)
    for sentence in np.split(_renumbered(text, wv.vocabulary), text.breaks):
        rows = sentence[sentence < RARE]
        vectors[rows[~known[rows]]] += (unit[rows[known[rows]]] - centre).sum(axis=0)
    vectors[~known] = unit_rows(vectors[~known])
    return vectors


def _digest(vectors: Array) -> bytes:
    return hashlib.blake2b(vectors[vectors.any(axis=1)].tobytes()).digest()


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
    "get_latest_training_loss": "No loss is followed. Use `eigenlex.evaluate` to judge a model.",
    "predict_output_word": "There is no output layer. Use `wv.most_similar(context_words)`.",
    "score syn1 syn1neg cum_table": "There is no output layer. Use `wv.vectors`.",
    "build_vocab_from_freq scan_vocab prepare_vocab": "Use `build_vocab(sentences)`.",
    "reset_from": "Use `eigenlex.count(text, vocabulary=counts)`.",
    "estimate_memory": "Use `eigenlex.using(memory=...)` to set a limit.",
    "init_sims": "Use `wv.get_normed_vectors()`.",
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
        self.wv = KeyedVectors(vector_size)
        self.corpus_count = self.corpus_total_words = self._fitted_words = 0
        self._texts: list[Corpus] = []  # As word ids, since a list or a file may change later.
        self._written = _digest(self.wv.vectors)
        self._noticed = False
        self._accept(unused)
        vars(self).update(_UNUSED | unused)
        if sentences is not None or corpus_file is not None:
            self.train(sentences, corpus_file)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_texts": []}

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
        self._add_words(self._read(corpus_iterable, corpus_file), update=update)

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: StrPath | None = None,
        **unused: Any,
    ) -> tuple[int, int]:
        """Fit the known words to this text and all earlier ones. A text counts once, however often.

        Returns:
            The number of tokens in the vocabulary, and the number of all tokens.
        """
        self._accept(unused)
        text, wv = self._read(corpus_iterable, corpus_file), self.wv
        if not len(wv):
            self._add_words(text, update=False)
        uses = _uses(text)
        if _digest(wv.vectors) != self._written:
            raise EigenlexError(
                "Vectors were written into `wv`, but training takes no start, and would replace"
                " them. Use `eigenlex.train(text, background=vectors)` to build on other vectors."
            )
        if wv.vectors.any() and not self._texts:
            wv._become(wv.vocabulary, _placed(wv, text))
        else:
            others = [old for old in self._texts if _uses(old) != uses]  # Epochs may be shuffled.
            if len(others) == len(self._texts) or self._fitted_words < len(wv):
                texts = [*(old for old in others if not _continues(text, old)), text]
                self._fit(_joined(texts, wv.vocabulary))
                self._texts, self._fitted_words = texts, len(wv)
        self._written = _digest(wv.vectors)
        return sum(uses.get(word, 0) for word in wv.vocabulary), text.origin.tokens

    def save(self, fname_or_handle: StrPath, **_pickling: Any) -> None:
        """Store the vectors as a folder that `eigenlex.load` opens too. It holds no text."""
        self.wv.save(fname_or_handle)

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Open a stored model."""
        wv = KeyedVectors.load(fname, mmap)
        model = cls(vector_size=wv.dim)
        model.wv, model._written = wv, _digest(wv.vectors)
        if (made := wv.provenance) and made.origin and made.counting:
            origin, reading, model.window = made.origin, made.origin.reading, made.counting.window
            model.min_count, model.max_final_vocab = reading.min_count, reading.max_words
            model.corpus_count, model.corpus_total_words = origin.documents, origin.tokens
        return model

    if not TYPE_CHECKING:  # A type checker would take every name for an attribute.

        def __getattr__(self, name: str) -> None:
            on_vectors = {name: f"Use `wv.{name}`."} if hasattr(KeyedVectors, name) else {}
            raise lacking(self, name, _INSTEAD | on_vectors)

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

    def _read(self, sentences: Sentences | None, path: StrPath | None) -> Corpus:
        """Read a text with all its words, of which a later update may want any."""
        integers: set[str] = set()
        source = InMemory(_sentences(sentences, path, integers))
        text = read(source, tokenizer="whitespace", min_count=1, threads=self._threads)
        reading = replace(
            text.origin.reading, min_count=max(self.min_count, 1), max_words=self.max_final_vocab
        )
        vocabulary = replace(text.vocabulary, integers=frozenset(integers))
        return Corpus(vocabulary, text.ids, replace(text.origin, reading=reading))

    def _add_words(self, text: Corpus, *, update: bool) -> None:
        self.corpus_count, self.corpus_total_words = text.origin.documents, text.origin.tokens
        frequent = [item for item in _uses(text).items() if item[1] >= self.min_count]
        if not (update and len(self.wv)):
            empty = KeyedVectors(self.vector_size).vectors
            self.wv._become(text.vocabulary.take([]), empty, provenance=None)
            self._texts, self._written = [], _digest(empty)
        self.wv._grow(dict(frequent[: self.max_final_vocab]), set(text.vocabulary.integers))

    def _fit(self, text: Corpus) -> None:
        """Train. Each word keeps its row, and the space is turned to agree with the one before."""
        wv = self.wv
        counting: dict[str, Any] = {"window": self.window}
        if (self.window or 0) > MAX_WINDOW:  # gensim's way to say "the whole sentence".
            counting = {"window": MAX_WINDOW, "weighting": "flat"}
            if np.diff(text.breaks).max() > MAX_WINDOW + 2:
                warn(f"`window` is {MAX_WINDOW:,} at most, and some sentences are longer.")
        dim = min(self.vector_size, len(text.vocabulary))
        model = train(text, dim=dim, threads=self._threads, **counting)
        vectors = np.zeros(wv.vectors.shape, np.float32)
        vectors[[wv.vocabulary.ids[word] for word in model.vocabulary], :dim] = model.vectors
        if self._texts:
            left, _, right = np.linalg.svd(inner(vectors, wv.vectors))
            vectors = matmul(vectors, (left @ right).astype(np.float32))
        same = np.array_equal(vectors, model.vectors)
        parts = _parts(model) if same else {"provenance": model.provenance}
        wv._become(wv.vocabulary, vectors, **parts)

    @property
    def _threads(self) -> int | None:
        return self.workers if (self.workers or 0) > 0 else None

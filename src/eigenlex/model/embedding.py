"""A model: word vectors, how they were made, and their stored form."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.formats.exporting import format_for, write_vectors
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.folders import Draft, Stored, creating, opening
from eigenlex.formats.storage.manifest import is_stored
from eigenlex.formats.vectors import read_vectors
from eigenlex.model.encoding.encoder import Encoder, Texts
from eigenlex.model.keyed_vectors import GensimMethods
from eigenlex.model.search.resamples import Interval, Resamples, interval, resamples_for
from eigenlex.model.search.rules import case_variants, find_rule
from eigenlex.model.search.stretch import Stretch
from eigenlex.model.search.word_vectors import Matches, Query, needed_words
from eigenlex.model.settings import Counting, Fitting, Provenance
from eigenlex.runtime.threads import stage
from eigenlex.text.corpus import origin_from_json
from eigenlex.text.vocabulary import Vocabulary, read_vocabulary, write_vocabulary

_ALWAYS_VERIFIED_BYTES = 1 << 26


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(GensimMethods):
    """Word vectors, ours or another tool's.

    Wherever there is an option `intervals`, None gives them if the model was trained with
    `bootstrap`, True insists on them, and False saves their cost.

    Attributes:
        vocabulary: The words; a list of them will do.
        vectors: One row for each word.
        provenance: How `train` made them; None for another tool's.
        own_share: With a background, the share of each word's vector that the text gave.
        resamples: Private. Use `resampled`.
        _stretch: Private. The stretch along relations that the vectors carry, if any.
    """

    provenance: Provenance | None = None
    own_share: Array | None = field(default=None, kw_only=True)
    resamples: Resamples | None = field(default=None, kw_only=True)
    _stretch: Stretch | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.provenance is None and self.vocabulary.counts is None and self.dim:
            # Other tools store a word that they lack as a row of zeros.
            maybe = np.flatnonzero(self.vectors[:, 0] == 0)
            zeros = maybe[np.count_nonzero(self.vectors[maybe], axis=1) == 0].tolist()
            if zeros or self.vocabulary._absent:
                object.__setattr__(self, "vocabulary", self.vocabulary._without(zeros))

    def neighbors(
        self,
        word: str | Iterable[str],
        *,
        top: int = 10,
        max_words: int | None = None,
        unseen: bool = False,
        intervals: bool | None = None,
    ) -> Matches:
        """Return the `top` other words of highest cosine, among the first `max_words`.

        Given a set of words, the cosine is with their mean direction, and those that are unknown
        are left out with a warning. With `unseen`, they get vectors from their spelling.
        """
        words = self._word_set(word, unseen=unseen)
        own = [i for i in map(self.vocabulary.find, words) if i is not None]
        return self._answer(Query(self, words, own, unseen), top, max_words, intervals)

    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        *,
        top: int = 10,
        rule: str = "add",
        exclude: bool | None = None,
        max_words: int | None = None,
        unseen: bool = False,
        intervals: bool | None = None,
    ) -> Matches:
        """Answer "a is to b as c is to ?", best first.

        The score is the cosine with b - a + c for `add`, the 3CosMul value for `mul`, and minus
        the distance from b - a + c for `paper`. `exclude` says whether a, b and c, in any
        casing, are excluded from the answers; `paper` and `vanilla` leave them in by default.
        With `unseen`, a word outside the vocabulary gets a vector from its spelling.
        """
        chosen = find_rule(rule)
        if chosen.asks != "questions":
            raise EigenlexError(
                f"The rule {rule} needs questions with their answers. Use it with `evaluate`."
            )
        asked = (a, b, c) if (chosen.exclude if exclude is None else exclude) else ()
        variants = case_variants(self.vocabulary, asked, len(self)).values()
        query = Query(self, (a, b, c), [i for ids in variants for i in ids], unseen, chosen)
        return self._answer(query, top, max_words, intervals)

    def _answer(
        self, query: Query, top: int, max_words: int | None, intervals: bool | None
    ) -> Matches:
        resamples = resamples_for(self.resamples, intervals)
        matches = query.answer(top, self._candidates(max_words), resamples)
        if self.own_share is not None:
            asked = [i for i in map(self.vocabulary.find, query.words) if i is not None]
            matches.own_share = self._own(asked)
            for match in matches:
                match.own_share = self._own([self.vocabulary.ids[match.word]])
        return matches

    def _own(self, ids: Array | list[int]) -> float | None:
        """Return some words' mean share of own evidence; None without a background."""
        known = self.own_share is not None and len(ids)
        return round(float(np.asarray(self.own_share)[ids].mean()), 3) if known else None

    def similarity_interval(self, first: str, second: str, *, unseen: bool = False) -> Interval:
        """Return the cosine of two words with its 95% interval."""
        resamples = resamples_for(self.resamples, True)
        estimate = self.similarity(first, second, unseen=unseen)
        ids, terms = needed_words(self.vocabulary, (first, second))
        found = interval(estimate, lambda rows: np.dot(*unit_rows(terms(rows))), resamples, ids)
        return found.of(estimate)

    def interval(self, statistic: Callable[["Embedding"], float]) -> Interval:
        """Return any statistic of a model with its 95% interval."""
        resamples, estimate = resamples_for(self.resamples, True), float(statistic(self))

        def again(rows: Array) -> float:
            return statistic(replace(self, vectors=rows, resamples=None))

        return interval(estimate, again, resamples, limits=(-np.inf, np.inf)).of(estimate)

    @property
    def cluster(self) -> str | None:
        """The field that `train` was given as `cluster`, or that its resamples followed."""
        unit = self.resamples.unit if self.resamples else ""
        given = self.provenance.cluster if self.provenance else None
        return given or unit.partition("clusters by ")[2] or None

    def encode(self, texts: Texts) -> Array:
        """Return a vector of length one for each document, or one vector for one string.

        A document is a string or a list of tokens. Its vector is a mean of its words' vectors, in
        which frequent words and common directions count for less; without a known word it is zeros.
        Compare it with other results of `encode`, not with a word's own vector.
        """
        return self._encoder.encode(texts)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.vocabulary, self.vectors)

    def resampled(self, *, max_words: int | None = None) -> Iterator["Embedding"]:
        """Yield each resample as a model. A statistic's deviation over them is its error."""
        resamples, vocabulary = resamples_for(self.resamples, True), self.vocabulary
        assert resamples is not None
        if (limit := len(self._candidates(max_words)[0])) < len(self):
            vocabulary = vocabulary.take(range(limit))

        def model(k: int) -> Embedding:
            stretch = self._stretch and resamples.stretch_in(k, slice(limit), self._stretch)
            return Embedding(vocabulary, resamples.vectors(k, slice(limit)), _stretch=stretch)

        return map(model, range(len(resamples)))

    def truncate(self, dim: int) -> "Embedding":
        """Keep the first `dim` dimensions, which carry the most."""
        require_whole("--dim", dim, 1, self.dim)
        resamples = self.resamples and self.resamples.truncate(dim)
        stretch = self._stretch and self._stretch.before_truncating(self.vectors)
        return replace(self, vectors=self.vectors[:, :dim], resamples=resamples, _stretch=stretch)

    def unstretched(self) -> "Embedding":
        """Return the model without its stretch: the vectors that `axis` and `weat` measure.

        The stretch helps analogies, but it exaggerates the very contrasts that a study measures.
        """
        if (stretch := self._stretch) is None:
            return self
        resamples = self.resamples and self.resamples.without(stretch)
        return replace(self, vectors=stretch.undo(self.vectors), resamples=resamples, _stretch=None)

    def export(
        self,
        path: StrPath,
        format: str | None = None,
        *,
        blank: str | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write the vectors in another tool's format.

        Args:
            path: The file; for `projector` and `model2vec`, the folder. An ending .gz, .bz2 or .xz
                compresses.
            format: `word2vec`, `word2vec-binary`, `glove`, `projector`, `csv`, `numpy` or
                `model2vec`. The default is the first, unless the path ends in .bin, .csv or .npz.
            blank: What replaces a blank inside a word, which word2vec and GloVe cannot hold.
            overwrite: Replace the file if it exists.
        """
        format = format or format_for(path)
        if format == "model2vec":
            from eigenlex.model.encoding.model2vec import export_model2vec

            export_model2vec(self._encoder, path, blank=blank, overwrite=overwrite)
            return
        words, counts = self.vocabulary.words, self.vocabulary.counts
        write_vectors(
            path, words, self.vectors, format, overwrite=overwrite, counts=counts, blank=blank
        )

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Store the model as a folder, atomically, in float32."""
        fields = {
            "words": len(self),
            "dim": self.dim,
            "provenance": self.provenance and asdict(self.provenance),
        }
        with stage("save"), creating(path, "embedding", fields, overwrite=overwrite) as draft:
            write_vocabulary(self.vocabulary, draft)
            draft.array("vectors", self.vectors.astype(np.float32, copy=False))
            if self.own_share is not None:
                draft.array("own_share", self.own_share)
            if self.resamples is not None:
                write_resamples(self.resamples, draft)
            if self._stretch is not None:
                write_stretch(self._stretch, draft)

    @classmethod
    def load(cls, path: StrPath) -> "Embedding":
        """Open a stored model as a memory map, or read another tool's vector file."""
        if not is_stored(Path(path)):
            words, vectors = read_vectors(path)
            return cls(Vocabulary(words), vectors)
        with opening(path, "embedding") as stored:
            provenance, vectors = stored.manifest["provenance"], stored.array("vectors")
            own_share = stored.array("own_share") if "own_share" in stored else None
            fits = own_share is None or own_share.shape == vectors.shape[:1]
            stored.require(fits, "its shares of own evidence do not fit its vectors")
            return cls(
                read_vocabulary(stored),
                vectors,
                provenance and provenance_from_json(provenance),
                own_share=own_share,
                resamples=read_resamples(stored, vectors),
                _stretch=read_stretch(stored, vectors),
            )


def as_embedding(vectors: Embedding | StrPath) -> Embedding:
    """Return vectors that were passed in memory or by their path."""
    if isinstance(vectors, Embedding):
        return vectors
    if not isinstance(vectors, str | os.PathLike):
        raise EigenlexError(
            f"Expected an Embedding or its path; got {type(vectors).__name__}. Make one with"
            " `eigenlex.train`, or with `eigenlex.Embedding(words, vectors)`."
        )
    return Embedding.load(vectors)


def provenance_from_json(fields: Mapping[str, Any]) -> Provenance:
    """Rebuild the record from a manifest."""
    typed = {
        "origin": origin_from_json(fields["origin"]),
        "counting": fields["counting"] and Counting(**fields["counting"]),
        "fitting": Fitting(**fields["fitting"]),
        **{name: tuple(fields[name]) for name in ("eigenvalues", "residuals", "retired")},
    }
    return Provenance(**{**fields, **typed})


def write_resamples(resamples: Resamples, draft: Draft) -> None:
    """Add resamples to a model that is being written."""
    facts = {"dim": resamples.dim, "degrees": resamples.degrees}
    draft.json("resamples", resamples.facts | facts)
    for name in ("codes", "steps", "kept", "rotations"):
        if (part := getattr(resamples, name)) is not None:
            draft.array(f"resample_{name}", part)
    if resamples.dim is not None or resamples.undone:
        draft.array("resample_main", resamples.main)
    if resamples.undone:
        write_stretch(resamples.undone, draft, "resample_stretch")


def read_resamples(stored: Stored, vectors: Array) -> Resamples | None:
    """Return a stored model's resamples, if it has any. A query reads few of their bytes."""
    if "resamples" not in stored:
        return None
    facts, steps = stored.json("resamples"), stored.array("resample_steps")
    main = stored.array("resample_main") if "resample_main" in stored else vectors
    small = stored.manifest["parts"]["resample_codes"]["bytes"] <= _ALWAYS_VERIFIED_BYTES
    codes = stored.array("resample_codes", verify=small)
    rotations = stored.array("resample_rotations") if "resample_rotations" in stored else None
    count, words, dim = facts["resamples"], len(vectors), main.shape[1]
    if "resample_kept" in stored:
        kept = stored.array("resample_kept")
    else:  # Formats 1 and 2 mark an absent word by a negative step.
        steps, kept = steps.clip(0), (steps >= 0).astype(np.float32)
    stored.require(
        steps.shape == kept.shape == (count, words)
        and codes.shape[1:] == (words, -(-dim // 2))
        and 0 < len(codes) <= count
        and (rotations is None or rotations.shape == (count, dim, dim))
        and (facts["dim"] or dim) == vectors.shape[1],
        "its resamples do not fit its vectors",
    )
    drawn = facts["seed"], facts["unit"], facts["units"], facts.get("degrees", count - 1)
    undone = read_stretch(stored, main, "resample_stretch")
    return Resamples(main, codes, steps, kept, *drawn, facts["dim"], rotations, undone)


def write_stretch(stretch: Stretch, draft: Draft, name: str = "stretch") -> None:
    """Add a stretch to a model that is being written."""
    draft.json(name, {"weight": stretch.weight})
    draft.array(f"{name}_directions", stretch.directions)
    if stretch.positions is not None:
        draft.array("stretch_positions", stretch.positions)


def read_stretch(stored: Stored, vectors: Array, name: str = "stretch") -> Stretch | None:
    """Return the stretch that a stored model's vectors carry, if any."""
    if name not in stored:
        return None
    weight, directions = stored.json(name)["weight"], stored.array(f"{name}_directions")
    positions = stored.array("stretch_positions") if "stretch_positions" in stored else None
    (count, whole), (words, dim) = directions.shape, vectors.shape
    fits = whole == dim if positions is None else whole >= dim and positions.shape == (words, count)
    stored.require(fits and 0 < weight < np.inf, "its stretch does not fit its vectors")
    return Stretch(np.array(directions), weight, positions)

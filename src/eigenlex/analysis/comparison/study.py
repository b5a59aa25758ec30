"""Text that is ready to be compared: its design, and its uses in one space of vectors."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenlex._version import __version__
from eigenlex.analysis.comparison.design import (
    BLOCKS,
    MIN_CLUSTERS,
    Design,
    DesignSettings,
    Layout,
    find_design,
    split_values,
)
from eigenlex.analysis.comparison.uses import Uses, Window, sense_window
from eigenlex.arrays import Array
from eigenlex.engine.bootstrap.clusters import cluster_fields
from eigenlex.engine.fitting.background import Background
from eigenlex.engine.fitting.fit import fit
from eigenlex.engine.inputs import input_kind, one_path
from eigenlex.engine.stages import configured, to_corpus, to_counts
from eigenlex.engine.training_data import corpus_of
from eigenlex.errors import EigenlexError, require_whole, suppress_warnings, warn
from eigenlex.formats.files.tables import listed
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.settings import Counting, Fitting, Recipe
from eigenlex.runtime.resources import require_memory
from eigenlex.runtime.threads import stage
from eigenlex.text.account import counted
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources

DIM = 96
_COUNTING = Counting(window=10, weighting="harmonic", contexts=5000, near_contexts=500)
_FITTING = Fitting(
    damping=0, frequency_power=0.15, tolerance=0.5, eigenvalue_power=0.35, near_weight=0.36
)
"""The space is quick to find, and holds nothing but how words are used: no spelling, no stretch."""
_BYTES_A_TOKEN, _TABLES = 18, 400_000_000


class Study:
    """All that a question about the groups needs.

    Attributes:
        source: The text, to read again for passages; None if it cannot be.
        numbers: The number of the document in each span of its corpus.
        space: The vectors in which uses are compared, by default trained here on the text.
        vectors: Those of the text's words; zeros for a word that the space lacks.
    """

    def __init__(
        self,
        source: Sources | None,
        text: Corpus,
        design: Design,
        space: Embedding | None,
        space_name: str,
        seed: int,
    ) -> None:
        assert text.documents is not None
        self.source, self.design, self.space_name, self.seed = source, design, space_name, seed
        self.vocabulary, self.origin = text.vocabulary, text.origin
        self.numbers, words = text.documents.numbers, len(text.vocabulary)
        needed = _BYTES_A_TOKEN * len(text.ids) + (4 * DIM + 50 * len(design.groups)) * words
        require_memory(_TABLES + needed, "Comparing", words=words, fix="narrow it with --where")
        if space is None:
            fitting = replace(_FITTING, dim=min(DIM, words))
            recipe = Recipe("default", text.origin.reading, _COUNTING, fitting)
            with suppress_warnings():  # A small text has fewer dimensions, which does no harm here.
                space = fit(to_counts(text, recipe, models_in_memory=1), fitting).embedding
        self.space = space.unstretched()
        self.vectors = self.space.vectors
        if list(space.vocabulary.words) != list(text.vocabulary.words):
            self.vectors = Background(self.space, space_name).rows(text.vocabulary)[0]
        with stage("uses"):
            self.uses = Uses(text, design)

    @cached_property
    def window(self) -> Window:
        """The window that tells a word's senses apart."""
        return sense_window(self.uses.index, self.vectors)

    @property
    def needs(self) -> str:
        """What it takes to test a word."""
        design, more = self.design, ", and more under controls" * bool(self.design.controls)
        if design.trend:
            return f"a word must be used by {2 * MIN_CLUSTERS} {design.unit}{more}"
        return f"two groups must each have {MIN_CLUSTERS} {design.unit} that use a word{more}"

    def leave_untested(self, asked: Array, tested: Array) -> tuple[str, ...]:
        """Return the words that were asked for but not tested, with a warning; refuse all."""
        words = tuple(self.vocabulary.words[i] for i in asked[~np.isin(asked, tested)])
        if not len(tested):
            raise EigenlexError(
                f"Cannot compare {listed(words)}: {self.needs}. Add text, or join groups."
            )
        if words:
            warn(f"Left untested, since {self.needs}: {listed(words)}.")
        return words

    def facts(self, method: str, missing: Sequence[str], few: Sequence[str] = ()) -> dict[str, Any]:
        """Return the fields of a `Findings`, whose methods go on with a verb's own."""
        design, origin, reading = self.design, self.origin, self.origin.reading
        names = [os.path.basename(path) for path in origin.sources]
        groups = "; ".join(
            f"{group.name}: {group.documents:,} documents, "
            + f"{group.clusters:,} clusters, " * bool(design.cluster)
            + f"{group.tokens:,} tokens"
            for group in design.groups
        )
        chosen = f" that have {' and '.join(reading.where)}" if reading.where else ""
        omitted = origin.account.left_out if origin.account else ()  # A page shows no path of them.
        left_out = [*design.left_out, *(str(replace(each, first="")) for each in omitted)]
        left_out += [f"the unknown words {', '.join(missing)}"] * bool(missing)
        sentences = (
            f"The text was {listed(names) or 'given in memory'}: {origin.documents:,} documents"
            f"{chosen}, with {origin.tokens:,} tokens (tokenizer {reading.tokenizer}, words seen"
            f" {counted(reading.min_count, 'time')} or more).",
            f"Word use was compared by {design.by} ({groups}) with eigenlex {__version__}.",
            design.summary,
            "A category was held constant by its levels, and a number or date by a natural cubic"
            " spline." * bool(design.controls),
            f"Clusters were joined into {BLOCKS} blocks." * (design.cluster_count > BLOCKS),
            f"Left out: {'; '.join(left_out)}." * bool(left_out),
            f"Each use of a word was represented by the words around it, in {self.space_name}; of"
            f" a word with {self.uses.max_uses:,} uses or more, an even sample was taken. Uses were"
            " regressed on the design, weighted as for a random effect of the cluster.",
            method,
            f"Too few clusters used {', '.join(few)} for a test." * bool(few),
        )
        return {name: getattr(design, name) for name in Layout.__annotations__} | {
            "space": self.space_name,
            "missing": missing,
            "methods": " ".join(filter(None, sentences)),
            "_study": self,
        }


@contextmanager
def studying(
    source: Embedding | Sources | Corpus,
    by: str,
    keywords: Mapping[str, Any],
    corpus: Sources | Corpus | None = None,
    *,
    models: bool = False,
) -> Iterator[Study]:
    """Put the resources among the keywords in force, and yield the text, ready to be compared.

    With `models`, the source may be vectors, whose text is their own or else `corpus`.
    """
    settings = dict(keywords)
    given = {name: settings.pop(name, None) for name in DesignSettings.__annotations__}
    background, cluster, seed = given["background"], given["cluster"], given["seed"] or 0
    require_whole("--seed", seed, 0)
    if not isinstance(by, str) or not isinstance(cluster, str | None):
        raise EigenlexError(f"--by and --cluster name fields; got {by!r:.40} and {cluster!r:.40}.")
    with configured("default", settings, "reading") as chosen:
        recipe, space, name, model = chosen, None, "vectors trained on this text", None
        if (kind := input_kind(source, recipe.reading, vectors=models)) == "vectors" and models:
            space = model = as_embedding(one_path(source) or source)  # type: ignore[arg-type]
            name = _name("the vectors", source)
            cluster = cluster or model.cluster
            if model.provenance and model.provenance.background:
                name += ", which lean on a background"
        elif kind != "text":
            raise EigenlexError(
                "Comparing groups needs documents, which models and counts do not keep."
                " Pass the text itself."
            )
        elif corpus is not None:
            raise EigenlexError("--corpus is the text for vectors, but text came in their place.")
        else:
            corpus = source  # type: ignore[assignment]
        if background is not None:
            space, name = as_embedding(background), _name("the background vectors", background)
            # It has vectors for rare words as contexts, so they are kept unless told otherwise.
            least = recipe.given.get("min_count", 1)
            recipe = replace(recipe, reading=replace(recipe.reading, min_count=least))
        fields = cluster_fields(cluster, by, *split_values(given["control"]))
        text = _read(model, corpus, recipe, fields)
        with stage("design"):
            layout = given["groups"], given["breaks"], given["control"]
            design = find_design(text, by, *layout, cluster, seed)
        again = text.origin.sources or (None if isinstance(corpus, Corpus | Iterator) else corpus)
        study = Study(again, text, design, space, name, seed)
        del text
        yield study


def _name(kind: str, vectors: object) -> str:
    path = one_path(vectors)
    return f"{kind} that were given" if path is None else f"{kind} {path.absolute().name!r}"


def _read(
    model: Embedding | None, corpus: Sources | Corpus | None, recipe: Recipe, fields: list[str]
) -> Corpus:
    """Read the text. A model's own is read as it was then, but for the settings that are given."""
    origin = model.provenance.origin if model and model.provenance else None
    if model and (corpus is None or origin):
        if not recipe.given or origin is None or not (corpus is not None or origin.sources):
            return corpus_of(model, corpus, fields)
        recipe = replace(recipe, reading=replace(origin.reading, **recipe.given))
        corpus = origin.sources if corpus is None else corpus
    assert corpus is not None
    return to_corpus(corpus, recipe, fields)

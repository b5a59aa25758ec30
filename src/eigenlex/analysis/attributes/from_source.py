"""Attributes from whatever a user has: text, counts, a target, a model, or a vector file."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

from eigenlex.analysis.attributes import recover
from eigenlex.analysis.attributes.results import Attributes
from eigenlex.engine import stages
from eigenlex.engine.inputs import input_kind
from eigenlex.engine.training_data import Source, corpus_of, counts_of
from eigenlex.errors import EigenlexError, as_written, flag, require_choice
from eigenlex.formats.storage.manifest import is_stored
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.settings import Counting, CountKeywords, Recipe, takes
from eigenlex.model.target import Target
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources, sort_sources

_Data = Corpus | Counts | Target | Embedding


@takes(CountKeywords)
def attributes(
    source: Sources | Corpus | Counts | Target | Embedding,
    *,
    count: int | None = None,
    corpus: Source = None,
    read_as: str | None = None,
    held_out: bool = False,
    seed: int = 0,
    **settings: Unpack[CountKeywords],
) -> Attributes:
    """Recover binary attributes: how many there are, each word's values, and their parameters.

    Args:
        source: Text, counts, a target, a model or another tool's vectors, stored or in memory.
            A model of ours stands for the counts that it was trained on.
        count: How many to give. By default, as many as stand out from noise, up to 32.
        corpus: A model's text or stored counts, if they have moved.
        read_as: `vectors` uses a model's vectors and not its counts. `text` or `vectors` also says
            what a file is, if its first lines mislead.
        held_out: Also fit half of the text, and score the fit on the other half.
        seed: The seed of the search's starting points.
        **settings: Those of `count`, over the preset `plain`.
    """
    with stages.configured("plain", settings, "counting") as recipe:
        recover.check_request(count, seed)
        if read_as is not None:
            require_choice("--read-as", read_as, ("text", "vectors"))
        data = _open(source, read_as, recipe)
        ours = isinstance(data, Embedding) and data.provenance is not None and read_as != "vectors"
        _check_options(data, ours, corpus, read_as, recipe)
        text = data if isinstance(data, Corpus) else None
        if isinstance(data, Corpus | Counts):
            data = stages.to_counts(data, recipe)
        elif isinstance(data, Embedding) and ours:
            text = corpus_of(data, corpus) if held_out else None
            data = _counts_of(data, text or corpus)
        elif isinstance(data, Embedding):
            data = data.unstretched()
        if held_out and text is None:
            raise EigenlexError("--held-out splits documents, so it needs text or a model of ours.")
        found = recover.attributes(data, count=count, seed=seed)
        if not held_out or text is None or not found.count:
            return found
        counting = cast(Counts, data).counting or Counting()
        held = recover.score_held_out(text, counting, count=found.count, seed=seed)
        return replace(found, held_out=held)


def _check_options(
    data: _Data, ours: bool, corpus: Source, read_as: str | None, recipe: Recipe
) -> None:
    if corpus is not None and not ours:
        raise EigenlexError("--corpus names the text of a model of ours. Leave it out here.")
    if read_as == "vectors" and not isinstance(data, Embedding):
        raise EigenlexError("The source holds no vectors. Leave out --read-as=vectors.")
    if recipe.given and not isinstance(data, Corpus | Counts):
        first = flag(next(iter(recipe.given)))
        raise EigenlexError(f"{first} applies to text, and the source is not text. Leave it out.")


def _counts_of(model: Embedding, corpus: Source) -> Counts:
    try:
        return counts_of(model, corpus)
    except EigenlexError as error:
        raise EigenlexError(
            f"{as_written(error)} To use its vectors alone, pass --read-as=vectors."
        ) from error


def _open(sources: object, read_as: str | None, recipe: Recipe) -> _Data:
    if hasattr(sources, "vocabulary"):
        return cast(_Data, sources)
    if not isinstance(sources, str | os.PathLike | Iterable):
        raise EigenlexError(
            f"Attributes come from text, counts, a target or vectors; got {type(sources).__name__}."
        )
    paths, documents = sort_sources(cast(Sources, sources))
    if documents is None and len(paths) == 1 and isinstance(paths[0], str | os.PathLike):
        path = Path(paths[0])
        kind = read_as or input_kind(path, recipe.reading, vectors=True)
        if is_stored(path) or kind == "vectors":
            return stages.load(path)
        if kind == "counts":
            return Counts.from_file(path)
    return stages.to_corpus(documents or paths, recipe)

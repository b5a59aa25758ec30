"""Finding again the text or counts that a model was made from. A model holds neither."""

import os
from collections.abc import Collection
from dataclasses import replace

from eigenlex._version import __version__
from eigenlex.engine.inputs import is_stored_source, one_path, open_counts
from eigenlex.errors import EigenlexError, suppress_warnings, warn
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.settings import Counting, Provenance
from eigenlex.text.corpus import Corpus, Origin
from eigenlex.text.reading.sources import Sources
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizing.read import read_corpus

Source = Sources | Corpus | Counts | None
"""Where to look in place of the recorded paths: text, stored counts, or either in memory."""

_ADVICE = "Pass the text or counts it was trained on with --corpus, or train it again."
_CHANGED = "has changed, or is not what the model was trained on"


def counts_of(model: Embedding, corpus: Source = None) -> Counts:
    """Return the counts that a model was trained on.

    They come from `corpus` if that is given; otherwise from the stored counts that the model
    names or, failing those, from its text. Anything that is gone or changed is refused.
    """
    made = provenance_of(model)
    if made.background:
        warn("The model has a background, so the counts of its text explain only part of it.")
    if corpus is None and made.counts_path is not None:
        try:
            if not os.path.exists(path := made.counts_path):
                raise EigenlexError(f"The model's counts, {path}, are gone. {_ADVICE}")
            return _checked_counts(open_counts(path) or Counts.load(path), model)
        except EigenlexError:
            if not (made.origin and made.origin.sources and _first_missing(made.origin) is None):
                raise
    if (counts := open_counts(corpus, made.origin.reading if made.origin else None)) is not None:
        return _checked_counts(counts, model)
    text = corpus_of(model, corpus)
    from eigenlex.engine.counting.count import count_corpus

    return count_corpus(text, made.counting or Counting())


def corpus_of(
    model: Embedding, corpus: Source = None, fields: Collection[str] | None = ()
) -> Corpus:
    """Return the text that a model was trained on, from `corpus` or from where it was then.

    Its documents keep the named `fields`, or for None all.
    """
    made = provenance_of(model)
    if (origin := made.origin) is None:
        raise EigenlexError(
            "The model was trained on a matrix that was counted elsewhere, so it has no text."
            " Where counts will do, pass that matrix's stored counts with --corpus."
        )
    if isinstance(corpus, Counts) or is_stored_source(corpus):
        raise EigenlexError("This needs the model's text, not its counts. Pass it with --corpus.")
    if corpus is None and not origin.sources:
        raise EigenlexError(f"The model's text did not come from files. {_ADVICE}")
    if corpus is None and (missing := _first_missing(origin)) is not None:
        raise EigenlexError(f"The model's text, {missing}, is gone. {_ADVICE}")
    if isinstance(corpus, Corpus):
        text = corpus
    else:
        with suppress_warnings():
            sources = origin.sources if corpus is None else corpus
            reading = _with_metadata_found(origin.reading, sources)
            text = read_corpus(sources, reading, fields=fields)
    _require_same_text(text.origin, made)
    return text


def text_of(model: Embedding, corpus: Source = None) -> Corpus | None:
    """Return the model's text if it can be had. A `corpus` that is not the model's is refused."""
    try:
        return corpus_of(model, corpus)
    except EigenlexError:
        if corpus is not None:
            counts_of(model, corpus)  # Its counts are no mistake; for all else, this says what is.
        return None


def provenance_of(model: Embedding) -> Provenance:
    """Return how a model was made, or refuse vectors that do not say."""
    if model.provenance is None:
        raise EigenlexError(
            "These vectors do not record the text they came from; only a model that"
            " `eigenlex train` wrote does. Train one on the text, and pass that."
        )
    return model.provenance


def _with_metadata_found(reading: Reading, sources: Sources) -> Reading:
    """Look beside the text for a table of metadata that has moved. Only `--where` needs one."""
    if reading.metadata is None or os.path.isfile(reading.metadata):
        return reading
    path, name = one_path(sources), os.path.basename(reading.metadata)
    places = [] if path is None else [path / name, path.absolute().parent / name]
    found = next((str(place) for place in places if place.is_file()), None)
    if found is None and reading.where:
        raise EigenlexError(
            f"The table that chose the model's documents, {reading.metadata}, is gone. Put it back"
            " there, or beside the text."
        )
    return replace(reading, metadata=found)


def _first_missing(origin: Origin) -> str | None:
    """Return a source that cannot be read again: one that is gone, or was a pipe."""
    return next((p for p in origin.sources if not (os.path.isfile(p) or os.path.isdir(p))), None)


def _require_same_text(found: Origin, made: Provenance, name: str | None = None) -> None:
    if (recorded := made.origin) is None or found.fingerprint == recorded.fingerprint:
        return
    if name is None:
        more = " and the rest" if found.sources[1:] else ""
        name = found.sources[0] + more if found.sources else "The text"
    detail = "its words or their order differ"
    if found.tokens != recorded.tokens:
        detail = f"it has {found.tokens:,} tokens, not {recorded.tokens:,}"
    if made.version != __version__:
        raise EigenlexError(
            f"{name} does not read as it did when eigenlex {made.version} trained the model:"
            f" {detail}. Either it has changed, or this release reads it differently. Train the"
            " model again, or use that release."
        )
    raise EigenlexError(f"{name} {_CHANGED}: {detail}. {_ADVICE}")


def _checked_counts(counts: Counts, model: Embedding) -> Counts:
    made, name = provenance_of(model), counts.path or "The table of counts"
    if counts.origin is not None:
        _require_same_text(counts.origin, made, name)
    if list(counts.vocabulary.words) != list(model.vocabulary.words):
        detail = "its words differ"
    elif counts.counting != made.counting or (counts.origin is None) != (made.origin is None):
        detail = "it was counted with other settings"
    else:
        return counts
    raise EigenlexError(f"{name} {_CHANGED}: {detail}. {_ADVICE}")

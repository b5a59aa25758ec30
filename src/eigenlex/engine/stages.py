"""The ways to a corpus and to counts: from text, from storage, or by adding."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from eigenlex.engine.counting.plan import disk_bytes
from eigenlex.engine.counting.reuse import add_counts, check_coverage, check_reuse, recipe_over
from eigenlex.engine.fitting.memory import count_for_fit, require_fits
from eigenlex.engine.inputs import input_kind, open_counts
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.manifest import is_stored
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.settings import CountKeywords, ReadKeywords, Recipe, choose_recipe, takes
from eigenlex.runtime.cluster import require_cluster
from eigenlex.runtime.device import device_module
from eigenlex.runtime.resources import take_resources, using
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources
from eigenlex.text.tokenizing.read import read_corpus


@takes(ReadKeywords)
def read(source: Sources, *, preset: str = "default", **settings: Unpack[ReadKeywords]) -> Corpus:
    """Tokenise text, to count or train on many times. Its documents keep their fields."""
    with configured(preset, settings, "reading") as recipe:
        return to_corpus(source, recipe, fields=None)


@takes(CountKeywords)
def count(
    source: Sources | Corpus | Counts,
    *,
    preset: str = "default",
    vocabulary: Counts | StrPath | None = None,
    **settings: Unpack[CountKeywords],
) -> Counts:
    """Count the contexts of every word.

    Counts, stored or not, are returned as they are, unless a setting contradicts them. With
    earlier counts as `vocabulary`, text is counted over their words and with their settings, so
    that `merge` can add the two.
    """
    with configured(preset, settings, "counting") as recipe:
        if vocabulary is None:
            return to_counts(source, recipe)
        old = _as_counts(vocabulary)
        if isinstance(source, Corpus | Counts):
            raise EigenlexError(
                "This text has been read with words of its own. Pass the text itself."
            )
        over = recipe_over(old, recipe)
        require_cluster()
        later = partial(disk_bytes, counting=over.counting)
        corpus = read_corpus(source, over.reading, over=old.vocabulary, later_disk=later)
        check_coverage(corpus, old)
        return count_for_fit(corpus, over.counting, over.fitting)


def merge(parts: Iterable[Counts | StrPath]) -> Counts:
    """Add counts, stored or not, that were made over one vocabulary with the same settings."""
    return add_counts([_as_counts(part) for part in parts])


def load(path: StrPath) -> Embedding | Counts:
    """Open a stored model, stored counts, or another tool's vector file."""
    if is_stored(Path(path)) and input_kind(path) == "counts":
        return Counts.load(path)
    return Embedding.load(path)


@contextmanager
def configured(preset: str, keywords: Mapping[str, Any], last: str = "fitting") -> Iterator[Recipe]:
    """Put the resources among a user's keywords in force, and yield the recipe of the rest."""
    settings = dict(keywords)
    with using(**take_resources(settings)):
        recipe = choose_recipe(preset, settings, last)
        if recipe.fitting.target != "pmi" and recipe.given.keys() & {"epsilon", "centered"}:
            warn("--epsilon and --centered are for --target=pmi, and are not used.")
        yield recipe


def to_corpus(
    source: Sources | Corpus, recipe: Recipe, fields: Collection[str] | None = ()
) -> Corpus:
    """Read text, keeping the named `fields` or for None all; or check a corpus that was read."""
    if isinstance(source, Corpus):
        check_reuse(source, recipe)
        return source
    require_cluster()
    return _read(source, recipe, fields=fields)


def to_counts(
    source: Sources | Corpus | Counts, recipe: Recipe, *, models_in_memory: int = 0
) -> Counts:
    """Count text, or open counts; but first refuse a budget that will not hold so many models."""
    require_cluster()
    device_module()  # An absent GPU is told now, not after the text is read.
    source = open_counts(source, recipe.reading) or source
    if isinstance(source, Corpus | Counts):
        check_reuse(source, recipe)
    else:
        source = _read(source, recipe, later_disk=partial(disk_bytes, counting=recipe.counting))
    require_fits(source, recipe, models_in_memory)
    if isinstance(source, Counts):
        return source
    return count_for_fit(source, recipe.counting, recipe.fitting)


def _read(text: Sources, recipe: Recipe, **options: Any) -> Corpus:
    chosen = "tokenizer" in recipe.given
    return read_corpus(text, recipe.reading, any_tokenizer=not chosen, **options)


def _as_counts(counts: Counts | StrPath) -> Counts:
    return counts if isinstance(counts, Counts) else Counts.load(counts)

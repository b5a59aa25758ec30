"""The whole way from text to a model, in one call."""

from dataclasses import replace
from typing import Unpack

from eigenlex.engine.bootstrap.clusters import cluster_fields, find_units
from eigenlex.engine.fitting.background import MIN_COUNT, Background
from eigenlex.engine.fitting.fit import fit
from eigenlex.engine.inputs import input_kind, is_stored_source
from eigenlex.engine.stages import configured, to_corpus, to_counts
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.settings import Recipe, TrainKeywords, takes, warn_of_unused
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources

MAX_RESAMPLES = 1000


@takes(TrainKeywords)
def train(
    source: Sources | Corpus | Counts,
    *,
    preset: str = "default",
    background: Embedding | StrPath | None = None,
    bootstrap: int | None = None,
    cluster: str | None = None,
    seed: int = 0,
    **settings: Unpack[TrainKeywords],
) -> Embedding:
    """Turn text or counts into word vectors.

    Args:
        source: Text, as paths, glob patterns, strings or lists of tokens; a corpus; or counts,
            stored or not.
        preset: `default`, `plain` or `paper`.
        background: Vectors to stand behind a small text, or their path. A word moves from them
            toward its own use as the text uses it more. `min_count` is then 2 by default.
        bootstrap: Also make this many resamples, from halves of the text, which gives every query
            its intervals; 25 are enough. The vectors themselves do not change.
        cluster: The field whose values, such as authors, are kept whole in a half. By default it
            is found; `document` turns that off. The model remembers it for `axis` and `weat`.
        seed: The seed of the resamples; nothing else is random.
        **settings: The keywords below, over the preset.
    """
    require_whole("--seed", seed, 0)
    with configured(preset, settings) as chosen:
        behind = None if background is None else Background.open(background)
        least = chosen.given.get("min_count", MIN_COUNT if behind else chosen.reading.min_count)
        recipe = replace(chosen, reading=replace(chosen.reading, min_count=least))
        if not bootstrap:
            for name in ["--cluster"] * (cluster is not None) + ["--seed"] * (seed != 0):
                warn(f"{name} is for --bootstrap, and is not used in training.")
            counts = to_counts(source, recipe, models_in_memory=1)
            main = fit(counts, recipe.fitting, preset=preset, background=behind)
            return _finished(main.embedding, recipe, cluster)
        require_whole("--bootstrap", bootstrap, 2, MAX_RESAMPLES)
        if isinstance(source, Counts) or is_stored_source(source):
            raise EigenlexError(
                "--bootstrap resamples documents, which counts do not keep. Pass the text itself."
            )
        if input_kind(source, recipe.reading) == "counts":
            warn(
                "The file looks like counts, but is read as text, since --bootstrap resamples"
                " documents. Pass the text itself, or --input-format=text if this is right."
            )
        corpus = to_corpus(source, recipe, cluster_fields(cluster))
        units = find_units(corpus, cluster)
        counts = to_counts(corpus, recipe, models_in_memory=2)
        main = fit(counts, recipe.fitting, preset=preset, projecting=True, background=behind)
        del counts
        from eigenlex.engine.bootstrap import resample  # It loads Numba.

        model = resample.bootstrap(units, main, int(bootstrap), int(seed))
        return _finished(model, recipe, cluster)


def _finished(model: Embedding, recipe: Recipe, cluster: str | None) -> Embedding:
    assert model.provenance is not None
    warn_of_unused(recipe, model.provenance)
    return replace(model, provenance=replace(model.provenance, cluster=cluster))

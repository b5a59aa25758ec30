"""`eigenlex train`, `count` and `merge`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenlex.cli import flags
from eigenlex.cli.render import Reply, timing, verb, working
from eigenlex.cli.verbs import info
from eigenlex.engine import stages
from eigenlex.engine.train import train as train_model
from eigenlex.errors import warn
from eigenlex.formats.storage.folders import check_output
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.runtime.resources import release_memory

_RESAMPLING = Parameter(group="Error bars")


@verb()
def train(
    corpus: list[Path],
    /,
    *,
    output: flags.Output,
    preset: flags.Preset = "default",
    background: Path | None = None,
    text: flags.TextFlags = None,
    counting: flags.CountFlags = None,
    fitting: flags.FitFlags = None,
    bootstrap: int | None = None,
    cluster: Annotated[str | None, _RESAMPLING] = None,
    seed: Annotated[int | None, _RESAMPLING] = None,
    resources: flags.ResourceFlags = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Turn text, or stored counts, into word vectors.

    Args:
        corpus: Files, folders or quoted patterns of text, tables or Wikipedia dumps; `-` for
            standard input; or stored counts.
        background: Vectors to stand behind a small text: a model, a vector file, or a name on
            Hugging Face. A word moves from them toward its own use as the text uses it more.
        bootstrap: Also make this many resamples, from halves of the text, which gives every query
            its 95% intervals; 25 are enough.
        cluster: The field whose values, such as authors, are kept whole in a half. By default it
            is found; `document` turns that off.
        seed: The seed of the resamples (default 0); nothing else is random.
    """
    check_output(output, overwrite=overwrite)
    if seed == 0 and not bootstrap:  # Python's `train` cannot tell this seed from its default.
        warn("--seed is for --bootstrap, and is not used.")
    with working(output, **flags.given(resources)) as seconds:
        settings = flags.given(text, counting, fitting, {"cluster": cluster, "seed": seed})
        model = train_model(
            corpus, preset=preset, background=background, bootstrap=bootstrap, **settings
        )
        release_memory()  # The system can then buffer the files in pages that are in use already.
        model.save(output, overwrite=overwrite)
    return _written(model, output, seconds)


@verb()
def count(
    corpus: list[Path],
    /,
    *,
    output: flags.Output,
    preset: flags.Preset = "default",
    vocabulary: Path | None = None,
    text: flags.TextFlags = None,
    counting: flags.CountFlags = None,
    resources: flags.ResourceFlags = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Turn text into stored counts, to train on many times.

    Args:
        corpus: Files, folders or quoted patterns of text, tables or Wikipedia dumps; `-` for
            standard input.
        vocabulary: Earlier counts. Use their words and settings, so that `merge` can add the two.
    """
    check_output(output, overwrite=overwrite)
    with working(output, **flags.given(resources)) as seconds:
        settings = flags.given(text, counting)
        counts = stages.count(corpus, preset=preset, vocabulary=vocabulary, **settings)
        counts.save(output, overwrite=overwrite)
    return _written(counts, output, seconds)


@verb()
def merge(
    counts: list[Path],
    /,
    *,
    output: flags.Output,
    resources: flags.CpuResourceFlags = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Add stored counts over one vocabulary.

    Args:
        counts: Folders of counts. Count new text with `count --vocabulary OLD` to make them fit.
    """
    check_output(output, overwrite=overwrite)
    with working(**flags.given(resources)) as seconds:
        total = stages.merge(counts)
        total.save(output, overwrite=overwrite)
    return _written(total, output, seconds)


def _written(thing: Embedding | Counts, output: Path, seconds: dict[str, float]) -> Reply:
    facts = info.describe(thing)
    lines = info.account_lines(facts)
    if isinstance(thing, Counts):
        size = f"by {thing.contexts:,} contexts"
    else:
        tokens = f" from {facts['tokens']:,} tokens" if facts["tokens"] else ""
        size = f"in {thing.dim} dimensions{tokens}"
        lines.append(f"Settings: {info.settings_line(facts['settings'])}")
        if facts["background"]:
            lines.append(f"Background: {info.background_line(facts)}.")
        if facts["bootstrap"]:
            lines.append(f"Bootstrap: {info.bootstrap_line(facts['bootstrap'])}.")
    wrote = f"Wrote {output}: {facts['words']:,} words {size}."
    return Reply(facts | {"seconds": seconds}, [wrote, *lines, timing(seconds)])

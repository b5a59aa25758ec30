"""`eigenlex train`."""

from pathlib import Path

from eigenlex.cli.console import say, say_json, timing, working
from eigenlex.cli.flags import (
    CountFlags,
    FitFlags,
    Json,
    Output,
    Overwrite,
    Preset,
    ResourceFlags,
    TextFlags,
    given,
)
from eigenlex.cli.verbs.info import account_lines, bootstrap_line, describe, settings_line
from eigenlex.engine.train import train as train_model
from eigenlex.errors import warn
from eigenlex.formats.storage.writer import check_output
from eigenlex.runtime.memory import release_memory


def train(
    corpus: list[Path],
    /,
    *,
    output: Output,
    preset: Preset = "default",
    text: TextFlags = None,
    counting: CountFlags = None,
    fitting: FitFlags = None,
    bootstrap: int | None = None,
    cluster: str | None = None,
    seed: int | None = None,
    resources: ResourceFlags = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Turn text, or stored counts, into word vectors.

    Args:
        corpus: Files, folders or quoted patterns of text, tables or Wikipedia dumps; `-` for
            standard input; or stored counts.
        bootstrap: Also train on this many resamples of the documents, which gives every query
            its 95% intervals; 25 are enough.
        cluster: Resample the values of this field, such as authors, not documents. By default the
            lines of one file are a cluster, among five files or more; `document` turns that off.
        seed: The seed of the resamples (default 0); nothing else is random.
    """
    check_output(output, overwrite=overwrite)
    if seed == 0 and not bootstrap:  # Python's `train` cannot tell this seed from its default.
        warn("--seed is for --bootstrap, and is not used.")
    with working(output, **given(resources)) as seconds:
        settings = given(text, counting, fitting, {"cluster": cluster, "seed": seed})
        model = train_model(corpus, preset=preset, bootstrap=bootstrap, **settings)
        release_memory()  # The system can then buffer the files in pages that are in use already.
        model.save(output, overwrite=overwrite)
    facts = describe(model)
    if json:
        say_json({**facts, "seconds": seconds})
        return
    tokens = f" from {facts['tokens']:,} tokens" if facts["tokens"] else ""
    say(f"Wrote {output}: {len(model):,} words in {model.dim} dimensions{tokens}.")
    for line in account_lines(facts):
        say(line)
    say(f"Settings: {settings_line(facts['settings'])}")
    if facts["bootstrap"]:
        say(f"Bootstrap: {bootstrap_line(facts['bootstrap'])}.")
    say(timing(seconds))

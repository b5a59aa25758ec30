"""`eigenlex report`."""

from eigenlex.analysis.word_sets.lookup import split_words
from eigenlex.cli import flags
from eigenlex.cli.render import Reply, verb, working
from eigenlex.errors import warn
from eigenlex.model.embedding import Embedding


@verb()
def report(
    model: flags.Vectors,
    /,
    *,
    output: flags.Output,
    questions: flags.Questions = None,
    corpus: flags.Paths = None,
    words: str = "",
    max_words: int | None = None,
    title: str | None = None,
    resources: flags.ResourceFlags = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Write one self-contained page about a model.

    Args:
        corpus: The model's text or stored counts, if they have moved.
        words: Words that the explorer must have, however rare, separated by commas.
        max_words: Limit questions and their candidates to this many words (default 30,000).
        title: The page's heading; by default, the model's name.
    """
    from eigenlex.report.page import write_report

    with working(**flags.given(resources)):
        vectors = Embedding.load(model)
        page = write_report(
            vectors,
            output,
            questions=questions,
            corpus=corpus,
            words=split_words(words, vectors.vocabulary),
            max_words=max_words,
            title=title or model.resolve().name,
            overwrite=overwrite,
        )
    for section, advice in page.missing.items():
        warn(f"The page has no {section}. {advice}")
    size = f"{page.bytes / 1e6:.1f} MB, with {page.words:,} words to explore"
    return Reply(page, [f"Wrote {page.path}: {size}."])

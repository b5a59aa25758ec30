"""`eigenlex relations`."""

from eigenlex.analysis.word_sets.lookup import split_words
from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.render import Reply, extended, verb
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.formats.storage.atomic import check_folder
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import TextTable

_PARTNERS = {"word": "{word}", "partner": "{partner}", "value": "{value:+}", "family": "{family}"}


@verb(csv=True)
def relations(
    vectors: flags.Vectors,
    /,
    *,
    output: flags.OptionalOutput = None,
    max_words: int | None = None,
    words: list[str] | None = None,
    top: int = 50,
    seed: int = 0,
    threads: flags.Threads = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Find the families of word pairs that share an offset, such as the plural.

    Args:
        output: A folder for the best 50 pairs of each family, as questions for `evaluate`.
        max_words: Search this many of the most frequent words (default 20,000, at most 100,000).
        words: Show the partners of these words, with commas between, in place of the families.
        top: How many families to list (default 50). --json and --csv give all, with every pair.
        seed: The seed of the search (default 0).
    """
    from eigenlex.analysis.relations import find
    from eigenlex.analysis.relations.results import QUESTIONS_FILE

    require_whole("--top", top)
    if output is not None:
        check_folder(output, [QUESTIONS_FILE], overwrite=overwrite)
    model = Embedding.load(vectors)
    asked = split_words(words or (), model.vocabulary)
    for word in asked:
        if (place := model.vocabulary.index(word) + 1) > (max_words or find.DEFAULT_WORDS):
            raise EigenlexError(f"{word!r} is word {place:,}. Raise --max-words to search so far.")
    with working(threads=threads):
        found = find.relations(model, max_words=max_words, seed=seed)
    wrote = []
    if output is not None and found.families:
        found.save(output, overwrite=overwrite)
        wrote = [f"Wrote {output / QUESTIONS_FILE}: questions in {len(found.families)} families."]
    elif output is not None:
        warn(f"No family was found, so nothing was written to {output}.")
    if not asked:
        return extended(found, found._text(top), after=wrote)
    partners = [
        {"word": word, "family": family, "value": value, "partner": partner}
        for word in asked
        for family, value, partner in found.partners(word)
    ]
    alone = [word for word in asked if all(row["word"] != word for row in partners)]
    notes = [f"In no family: {', '.join(alone)}."] if alone else []
    return Reply(
        found._json() | {"partners": partners},
        [TextTable(partners, _PARTNERS), *notes, *wrote],
        (("word", "family", "value", "partner"), partners),
    )

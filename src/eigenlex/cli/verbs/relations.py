"""`eigenlex relations`."""

from eigenlex.analysis.word_sets.lookup import split_words
from eigenlex.cli import flags
from eigenlex.cli.render import Reply, extended, verb, working
from eigenlex.errors import EigenlexError, require_whole, suppress_warnings, warn
from eigenlex.formats.storage.atomic import check_folder
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import TextTable

_VALUES = {
    "word": "{word}",
    "value": "{value:+}",
    "probability": "{probability:.2f}",
    "partner": "{partner}",
    "family": "{family}",
}


@verb(csv=True)
def relations(
    vectors: flags.Vectors,
    /,
    *,
    output: flags.OptionalOutput = None,
    max_words: int | None = None,
    words: list[str] | None = None,
    false: float = 0.1,
    corpus: flags.Paths = None,
    top: int = 50,
    seed: int = 0,
    threads: flags.Threads = None,
    memory: str | None = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Find the families of word pairs that share an offset, such as the plural.

    Args:
        output: A folder for the best 50 pairs of each family, as questions for `evaluate`.
        max_words: Search this many of the most frequent words (default 20,000, at most 100,000).
        words: Show these words' values and partners in place of the families; commas between.
        false: Cut each list where this share of its pairs is estimated to be false (default 0.1).
        corpus: The model's text, if it has moved. It shows which families are only names.
        top: How many families to list (default 50). --json and --csv give all, with every pair.
        seed: The seed of the search (default 0).
        memory: The most memory to take, such as `2G`. A search that needs more is refused.
    """
    from eigenlex.analysis.relations import find
    from eigenlex.analysis.relations.results import QUESTIONS_FILE

    require_whole("--top", top)
    if output is not None:
        check_folder(output, [QUESTIONS_FILE], overwrite=overwrite)
    model = Embedding.load(vectors)
    asked = split_words(words or (), model.vocabulary)
    with suppress_warnings():
        searched = find.frequent_words(model, max_words) if asked else ()
    for word in asked:
        if model.vocabulary.index(word) not in searched:
            raise EigenlexError(f"{word!r} is too rare to be searched. Raise --max-words.")
    with working(**flags.given({"threads": threads, "memory": memory})):
        found = find.relations(model, max_words=max_words, false=false, corpus=corpus, seed=seed)
    wrote = []
    if output is not None and found.families:
        found.save(output, overwrite=overwrite)
        wrote = [f"Wrote {output / QUESTIONS_FILE}: questions in {len(found.families)} families."]
    elif output is not None:
        warn(f"No family was found, so nothing was written to {output}.")
    if not asked:
        return extended(found, found._text(top), after=wrote)
    rows = []
    for word in asked:
        row, partners = (
            found.vocabulary.index(word),
            {p.family: p.word for p in found.partners(word)},
        )
        for k in found.values[row].nonzero()[0]:
            name, value = found.families[k].name, int(found.values[row, k])
            known = {"word": word, "family": name, "value": value, "partner": partners.get(name)}
            rows.append(known | {"probability": float(found.probabilities[row, k])})
    alone = [word for word in asked if all(row["word"] != word for row in rows)]
    notes = [f"In no family: {', '.join(alone)}."] if alone else []
    return Reply(
        found._json() | {"partners": rows},
        [TextTable(rows, _VALUES), *notes, *wrote],
        (("word", "family", "value", "partner", "probability"), rows),
    )

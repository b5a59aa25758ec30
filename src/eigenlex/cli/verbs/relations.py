"""`eigenlex relations`."""

from typing import TYPE_CHECKING, Any

from eigenlex.analysis.word_sets.lookup import split_words
from eigenlex.cli.console import one_format, say, say_csv, say_json, say_table, working
from eigenlex.cli.flags import (
    Csv,
    Json,
    OptionalOutput,
    Overwrite,
    ResourceFlags,
    Vectors,
    given,
)
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.formats.storage.atomic import check_folder
from eigenlex.model.embedding import Embedding

if TYPE_CHECKING:
    from eigenlex.analysis.relations.results import Relations

_EXAMPLES, _COMPOSITIONS = 3, 5


def relations(
    vectors: Vectors,
    /,
    *,
    output: OptionalOutput = None,
    max_words: int | None = None,
    words: list[str] | None = None,
    top: int = 50,
    seed: int = 0,
    resources: ResourceFlags = None,
    overwrite: Overwrite = False,
    json: Json = False,
    csv: Csv = False,
) -> None:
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

    one_format(json, csv)
    require_whole("--top", top)
    if output is not None:
        check_folder(output, [QUESTIONS_FILE], overwrite=overwrite)
    model = Embedding.load(vectors)
    asked = split_words(words or (), model.vocabulary)
    for word in asked:
        if (place := model.vocabulary.index(word) + 1) > (max_words or find.DEFAULT_WORDS):
            raise EigenlexError(f"{word!r} is word {place:,}. Raise --max-words to search so far.")
    with working(**given(resources)):
        found = find.relations(model, max_words=max_words, seed=seed)
    if output is not None and found.families:
        found.save(output, overwrite=overwrite)
    elif output is not None:
        warn(f"No family was found, so nothing was written to {output}.")
    partners = [
        {"word": word, "family": family, "value": value, "partner": partner}
        for word in asked
        for family, value, partner in found.partners(word)
    ]
    if json:
        say_json(_facts(found) | ({"partners": partners} if asked else {}))
    elif csv and asked:
        say_csv(partners, ["word", "family", "value", "partner"])
    elif csv:
        rows = ((family.name, *pair) for family in found.families for pair in family.pairs)
        columns = ["family", "word1", "word2"]
        say_csv((dict(zip(columns, row, strict=True)) for row in rows), columns)
    else:
        _show_partners(partners, asked) if asked else _show(found, top)
        if output is not None and found.families:
            say(f"Wrote {output / QUESTIONS_FILE}: questions in {len(found.families)} families.")


def _facts(found: "Relations") -> dict[str, Any]:
    families = [vars(f) | {"direction": f.direction.tolist()} for f in found.families]
    plain = ("words", "spelling", "squares", "paradigms")
    return {"families": families} | {name: getattr(found, name) for name in plain}


def _show(found: "Relations", top: int) -> None:
    if not found.families:
        say(f"No family stands out from chance among {found.words:,} words. Try more text.")
        return
    stable = found.families[0].stability is not None
    rows = [("family", "pairs", "alignment", "chance", "false", *["stable"] * stable, "also")]
    for family in found.families[:top]:
        shares = [family.false_share, family.stability][: 1 + stable]
        others = [p for p in map(":".join, family.pairs) if not family.name.startswith(p)]
        numbers = f"{len(family.pairs):,}", f"{family.alignment:.2f}", f"{family.chance:.2f}"
        also = "  ".join(others[:_EXAMPLES])
        rows.append((family.name, *numbers, *(f"{share:.0%}" for share in shares), also))
    say_table(rows, left=(0, -1))
    more = f" --top {len(found.families)} lists all." if len(found.families) > top else ""
    say(f"\n{len(found.families)} families among {found.words:,} words.{more}")
    say("Alignment is a pair's cosine with its family; false, the estimated share of wrong pairs.")
    if found.spelling:
        say("The model was trained with spelling, which can itself make a family of endings.")
        say("To see what the text alone holds, train with --spelling 0.")
    if closed := [*found.squares[:_COMPOSITIONS], *found.paradigms[:_COMPOSITIONS]]:
        say("\nFamilies that compose, and on how many sets of words:")
        say_table((f"  {' '.join(each.example)}", f"{each.count:,}") for each in closed)


def _show_partners(partners: list[dict[str, Any]], asked: list[str]) -> None:
    if partners:
        rows = [(p["word"], p["partner"], f"{p['value']:+}", p["family"]) for p in partners]
        say_table([("word", "partner", "value", "family"), *rows], left=(0, 1, -1))
    if alone := [word for word in asked if all(p["word"] != word for p in partners)]:
        say(f"In no family: {', '.join(alone)}.")

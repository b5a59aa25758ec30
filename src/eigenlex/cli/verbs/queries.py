"""`eigenlex neighbors`, `similarity` and `analogy`."""

from pathlib import Path
from typing import Any

from eigenlex.analysis.word_sets.lookup import split_words
from eigenlex.cli.console import one_format, say, say_csv, say_json, say_table
from eigenlex.cli.flags import Csv, Exclude, Json, MaxWords, Vectors
from eigenlex.cli.matches import (
    Intervals,
    Unseen,
    say_matches,
    say_matches_csv,
    say_matches_json,
    span,
)
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.word_lists import read_word_list
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.matches import unseen_note
from eigenlex.model.search.query import STABLE_TOP
from eigenlex.model.search.resamples import resamples_for


def neighbors(
    vectors: Vectors,
    word: list[str] | None = None,
    /,
    *,
    words_file: Path | None = None,
    top: int = 10,
    max_words: MaxWords = None,
    unseen: Unseen = False,
    intervals: Intervals = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """List the words nearest to a word or to a set of words, by cosine.

    Args:
        word: The word to start from, or several, with blanks or commas between.
        words_file: A file of more words, one on each line.
        top: How many to list (default 10).
    """
    one_format(json, csv)
    if not (word or words_file):
        raise EigenlexError("WORD is missing. Give a word, several, or --words-file.")
    model = Embedding.load(vectors)
    listed = read_word_list(words_file) if words_file else []
    words = split_words(word or (), model.vocabulary) + listed
    matches = model.neighbors(
        words, top=top, max_words=max_words, unseen=unseen, intervals=intervals
    )
    if json:
        asked = {"words": words} if words[1:] else {"word": words[0]}
        say_matches_json(matches, "neighbors", "similarity", **asked)
    elif csv:
        say_matches_csv(matches, "similarity")
    else:
        say_matches(matches, "similarity", f"in top {STABLE_TOP}")


def similarity(
    vectors: Vectors,
    word: str,
    others: list[str],
    /,
    *,
    unseen: Unseen = False,
    intervals: Intervals = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Give the cosine of a word with others, with intervals.

    Args:
        word: The word to start from.
        others: The words to compare it with.
    """
    one_format(json, csv)
    model = Embedding.load(vectors)
    bounded = resamples_for(model.resamples, intervals) is not None
    found: list[dict[str, Any]] = []
    for other in others:
        if bounded:
            interval = model.similarity_interval(word, other, unseen=unseen)
            ends = {"low": interval.low, "high": interval.high, "bias": interval.bias}
            found.append({"word": other, "similarity": interval.estimate, **ends})
        else:
            cosine = model.similarity(word, other, unseen=unseen)
            found.append({"word": other, "similarity": cosine})
    spelt = [one for one in dict.fromkeys([word, *others]) if one not in model]
    if json:
        say_json({"word": word, **({"unseen": spelt} if spelt else {}), "similarities": found})
        return
    if csv:
        if spelt:
            warn(unseen_note(spelt))
        say_csv(found)
        return
    if spelt:
        say(unseen_note(spelt))
    if bounded:
        rows = [
            (f["word"], f"{f['similarity']:.3f}", span(f["low"], f["high"]), f"{f['bias']:+.3f}")
            for f in found
        ]
        say_table([("word", "similarity", "95% interval", "bias"), *rows])
    else:
        say_table((f["word"], f"{f['similarity']:.3f}") for f in found)


def analogy(
    vectors: Vectors,
    a: str,
    b: str,
    c: str,
    /,
    *,
    top: int = 10,
    rule: str = "add",
    exclude: Exclude = None,
    max_words: MaxWords = None,
    unseen: Unseen = False,
    intervals: Intervals = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """A is to B as C is to what?

    Args:
        a: As in `man`.
        b: As in `king`.
        c: As in `woman`.
        top: How many answers to list (default 10).
        rule: `add` (3CosAdd, the default), `mul` (3CosMul), `paper` (the nearest vector), or one
            of Linzen's baselines: `vanilla`, `only-b`, `ignore-a` or `add-opposite`.
    """
    one_format(json, csv)
    matches = Embedding.load(vectors).analogy(
        a,
        b,
        c,
        top=top,
        rule=rule,
        exclude=exclude,
        max_words=max_words,
        unseen=unseen,
        intervals=intervals,
    )
    if json:
        say_matches_json(matches, "answers", "score", rule=rule)
    elif csv:
        say_matches_csv(matches, "score")
    else:
        say_matches(matches, "score", "first in")

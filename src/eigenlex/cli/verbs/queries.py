"""`eigenlex neighbors`, `similarity`, `analogy` and `evaluate`: questions put to vectors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import CoercionError, Parameter, convert

import eigenlex
from eigenlex.analysis.word_sets.lookup import split_words
from eigenlex.cli import flags
from eigenlex.cli.render import Form, Reply, extended, verb, working
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.word_lists import read_word_list
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import INTERVAL, TextTable
from eigenlex.model.search.resamples import resamples_for
from eigenlex.model.search.word_vectors import OWN_COLUMN, STABLE_TOP, Match, Matches, unseen_note
from eigenlex.runtime.threads import stage


@verb(csv=True)
def neighbors(
    vectors: flags.Vectors,
    word: list[str] | None = None,
    /,
    *,
    words_file: Path | None = None,
    top: int = 10,
    max_words: flags.MaxWords = None,
    unseen: flags.Unseen = False,
    intervals: flags.Intervals = None,
    form: Form,
) -> Reply:
    """List the words nearest to a word or to a set of words, by cosine.

    Args:
        word: The word to start from, or several, with blanks or commas between.
        words_file: A file of more words, one on each line.
        top: How many to list (default 10).
    """
    if not (word or words_file):
        raise EigenlexError("WORD is missing. Give a word, several, or --words-file.")
    model = Embedding.load(vectors)
    listed = read_word_list(words_file) if words_file else []
    words = split_words(word or (), model.vocabulary) + model.vocabulary.expanded(listed)
    matches = model.neighbors(
        words, top=top, max_words=max_words, unseen=unseen, intervals=intervals
    )
    asked = {"words": words} if words[1:] else {"word": words[0]}
    stable = {f"in top {STABLE_TOP}": "{stability:.0%}"}
    return _reply(asked, "neighbors", matches, "similarity", stable, form)


@verb(csv=True)
def similarity(
    vectors: flags.Vectors,
    word: str,
    others: list[str],
    /,
    *,
    unseen: flags.Unseen = False,
    intervals: flags.Intervals = None,
    form: Form,
) -> Reply:
    """Give the cosine of a word with others, with intervals.

    Args:
        word: The word to start from.
        others: The words to compare it with.
    """
    model = Embedding.load(vectors)
    others = model.vocabulary.expanded(others)
    bounded = resamples_for(model.resamples, intervals) is not None
    found = Matches(Match(other, model.similarity(word, other, unseen=unseen)) for other in others)
    found.unseen = tuple(one for one in dict.fromkeys([word, *others]) if one not in model)
    for match in found if bounded else ():
        interval = model.similarity_interval(word, match.word, unseen=unseen)
        vars(match).update(low=interval.low, high=interval.high, bias=interval.bias)
    bias = {"bias": "{bias:+.3f}"}
    return _reply({"word": word}, "similarities", found, "similarity", bias, form)


@verb(csv=True)
def analogy(
    vectors: flags.Vectors,
    a: str,
    b: str,
    c: str,
    /,
    *,
    top: int = 10,
    rule: str = "add",
    exclude: flags.Exclude = None,
    max_words: flags.MaxWords = None,
    unseen: flags.Unseen = False,
    intervals: flags.Intervals = None,
    form: Form,
) -> Reply:
    """A is to B as C is to what?

    Args:
        a: As in `man`.
        b: As in `king`.
        c: As in `woman`.
        top: How many answers to list (default 10).
        rule: `add` (3CosAdd, the default), `mul` (3CosMul), `paper` (the nearest vector), or one
            of Linzen's baselines: `vanilla`, `only-b`, `ignore-a` or `add-opposite`.
    """
    options: dict[str, Any] = {"max_words": max_words, "unseen": unseen, "intervals": intervals}
    model = Embedding.load(vectors)
    matches = model.analogy(a, b, c, top=top, rule=rule, exclude=exclude, **options)
    stable = {"first in": "{stability:.0%}"}
    return _reply({"rule": rule}, "answers", matches, "score", stable, form)


def _reply(
    query: Mapping[str, Any], key: str, found: Matches, score: str, last: dict[str, str], form: Form
) -> Reply:
    """Return scored words, under `key` in JSON. A table of two columns needs no headings."""
    rows, unseen = [match.as_dict(score) for match in found], found.unseen
    if unseen and form == "csv":
        warn(unseen_note(unseen))
    columns = {"word": "{word}", score: f"{{{score}:.3f}}", INTERVAL: "{low:.3f} to {high:.3f}"}
    table = TextTable(rows, columns | last | OWN_COLUMN, any(len(row) > 2 for row in rows))
    notes = found._caption()
    own = {} if found.own_share is None else {"own_share": found.own_share}
    return Reply(
        {**query, **({"unseen": unseen} if unseen else {}), **own, key: rows},
        [notes, table] if notes else [table],
        (("word", score), rows),
    )


@verb(csv=True)
def evaluate(
    vectors: flags.Vectors,
    questions: flags.Questions = None,
    /,
    *,
    rule: str = "add",
    exclude: flags.Exclude = None,
    max_words: flags.MaxWords = None,
    dim: Annotated[list[str] | None, Parameter(negative=())] = None,
    principal_axes: bool = False,
    offsets: bool = False,
    intervals: flags.Intervals = None,
    threads: flags.Threads = None,
    device: Literal["cpu", "cuda"] | None = None,
) -> Reply:
    """Score vectors on analogies or rated word pairs.

    Args:
        rule: `add` (3CosAdd, the default), `mul` (3CosMul), `avg` (3CosAvg), `paper` (the
            nearest vector), or one of Linzen's baselines: `vanilla`, `only-b`, `ignore-a`,
            `add-opposite`, `reverse` or `reverse-only-b`.
        dim: Use only this many dimensions. A list, such as `50,100,300`, scores each.
        principal_axes: Centre the vectors and turn them to their principal axes first. Most other
            tools' vectors need this with --dim, since their coordinates come in no order.
        offsets: Also give each family's OCS and PCS: how parallel its pairs' offsets are.
        device: `cpu` (default), or `cuda` for an NVIDIA GPU.
    """
    try:
        dims = [convert(int, [cell.strip()]) for text in dim or () for cell in text.split(",")]
    except CoercionError:
        raise EigenlexError(
            "--dim needs whole numbers with commas between them, such as 50,100;"
            f" got {','.join(dim or ())!r:.80}."
        ) from None
    with working(threads=threads, device=device), stage("evaluate"):
        model = Embedding.load(vectors)
        scores = eigenlex.evaluate(
            model,
            questions,
            rule=rule,
            max_words=max_words,
            dim=dims or [model.dim],
            principal_axes=principal_axes,
            exclude=exclude,
            offsets=offsets,
            intervals=intervals,
        )
    return extended(scores, before=flags.question_note(questions))

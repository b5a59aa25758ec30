"""Going on from finished work: a corpus that was read, or counts that were made, earlier.

Counts can be added, so that a growing corpus is never counted twice.
"""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, flag, warn
from eigenlex.model.counts import ArrayTable, Counts, Rows, Table
from eigenlex.model.settings import Recipe, for_vocabulary
from eigenlex.runtime.resources import require_memory
from eigenlex.text.account import Account
from eigenlex.text.corpus import Corpus, Origin
from eigenlex.text.vocabulary import Vocabulary

_FROM_READING = (
    *("tokenizer", "language", "min_count", "max_words", "min_documents", "stop_words"),
    *("phrases", "phrase_list"),
)
_NOTABLE_LOSS = 0.1
_RENUMBERED_CELL = 80  # Bytes, at the height of SciPy's conversions.


def check_reuse(source: Corpus | Counts, recipe: Recipe) -> None:
    """Refuse a given setting that finished work contradicts, and warn of a preset that it does."""
    name = (source.path or "The table of counts") if isinstance(source, Counts) else "The corpus"
    unused = [*asdict(recipe.reading), *asdict(recipe.counting)]
    unused += ["near_weight"] if recipe.fitting.near_weight else []
    if source.origin is None and (given := [flag(key) for key in recipe.given if key in unused]):
        warn(
            f"{name} was counted elsewhere, and is used as it is, so {', '.join(given)}"
            f" {'are' if given[1:] else 'is'} not used. Count from text to apply such settings."
        )
    differing = _differences(source, recipe)
    _refuse_given(name, differing, recipe, ", or start again from the text")
    if differing.get("near_contexts") == 0 and recipe.fitting.near_weight != 0:
        warn(f"{name} was made without near contexts, so the vectors will know less grammar.")
    if recipe.preset == "paper" and differing:
        flags = ", ".join(_spelt(key, made) for key, made in differing.items())
        warn(f"{name} was made with {flags}, unlike the preset paper.")


def recipe_over(old: Counts, recipe: Recipe) -> Recipe:
    """Return a recipe that counts new text so that it can be added to `old`."""
    name = old.path or "The vocabulary"
    if old.origin is None or old.counting is None:
        raise EigenlexError(
            f"{name} was not counted from text by eigenlex, so its settings are unknown."
            " Pass counts that `eigenlex count` wrote as --vocabulary."
        )
    reading = {key: getattr(old.origin.reading, key) for key in _FROM_READING}
    copied = reading | asdict(old.counting)
    differing = {key: made for key, made in _differences(old, recipe).items() if key in copied}
    _refuse_given(name, differing, recipe, ": --vocabulary copies it")
    return replace(recipe, reading=replace(recipe.reading, **reading), counting=old.counting)


def check_coverage(corpus: Corpus, old: Counts) -> None:
    """Warn if the old words hold much less of the new text than of their own."""
    assert old.origin is not None
    before = np.asarray(old.vocabulary.counts).sum() / old.origin.tokens
    now = np.asarray(corpus.vocabulary.counts).sum() / corpus.origin.tokens
    if now < before - _NOTABLE_LOSS:
        warn(
            f"The vocabulary holds {now:.0%} of the new text's tokens, against {before:.0%} of its"
            " own. The rest are left out; to add their words, count all the text again."
        )


def _spelt(setting: str, value: object) -> str:
    """Name a setting with its value, for a message. Of a list, only the length is given."""
    if isinstance(value, tuple):
        return f"{_shown(value)} as {flag(setting)}"
    return f"{flag(setting)}={value}"


def _shown(value: object) -> str:
    if not isinstance(value, list | tuple):
        return str(value)
    return ", ".join(map(repr, value)) if 0 < len(value) <= 3 else f"a list of {len(value):,}"


def _differences(source: Corpus | Counts, recipe: Recipe) -> dict[str, Any]:
    """Return the settings that made some work, where a recipe would have used others."""
    wanted = asdict(recipe.reading)
    if isinstance(source, Counts) and source.counting:
        wanted |= asdict(for_vocabulary(recipe.counting, len(source.vocabulary)))
        wanted["near_contexts"] = min(recipe.counting.near_contexts, source.contexts)
    return {key: value for key, value in _settings(source).items() if value != wanted[key]}


def _refuse_given(name: str, differing: Mapping[str, Any], recipe: Recipe, advice: str) -> None:
    for key, made in differing.items():
        if key in recipe.given:
            raise EigenlexError(
                f"{name} was made with {_spelt(key, made)}, not {_shown(recipe.given[key])}."
                f" Leave that setting out{advice}."
            )


def _settings(work: Corpus | Counts) -> dict[str, Any]:
    """Return the settings that made some work, as far as they are known."""
    made = asdict(work.origin.reading) if work.origin else {}
    return made | asdict(work.counting) if isinstance(work, Counts) and work.counting else made


def add_counts(parts: Sequence[Counts]) -> Counts:
    """Return the counts of all the texts together, exactly.

    The parts must share their words, unless each holds every pair of every word in its text.
    """
    from eigenlex.engine.counting.tables import SummedTable  # It loads Numba.

    if not parts:
        raise EigenlexError("There are no counts to merge. Pass at least one.")
    names = [part.path or f"counts {k}" for k, part in enumerate(parts, 1)]
    for part, name in zip(parts, names, strict=True):
        if part.origin is None or part.counting is None or not part.wide.exact:
            raise EigenlexError(
                f"{name} was not counted from text by eigenlex, so its settings are unknown."
                " Add such matrices in SciPy, and pass the sum to Counts.from_matrix."
            )
    held = sum(len(part.vocabulary) for part in parts)
    require_memory(0, f"Merging {len(parts)} counts", words=held, fix="merge fewer at a time")
    _require_alike(parts, names, ("window", "weighting", "tokenizer", "language"))
    phrases = [set(getattr(part.vocabulary.tokenizer, "phrases", None) or ()) for part in parts]
    if other := next((k for k, own in enumerate(phrases) if own != phrases[0]), 0):
        raise EigenlexError(
            f"{names[0]} and {names[other]} join different phrases. Count one of them again,"
            " passing the other as --vocabulary, which also copies its phrases."
        )
    words = list(parts[0].vocabulary)
    if other := next((k for k, part in enumerate(parts) if list(part.vocabulary) != words), 0):
        if not all(map(_is_complete, parts)):
            theirs = list(parts[other].vocabulary)
            unlike = (
                f"word {place:,} is {a!r} in one and {b!r} in the other"
                for place, (a, b) in enumerate(zip(words, theirs, strict=False), 1)
                if a != b
            )
            first = next(unlike, f"{len(words):,} words against {len(theirs):,}")
            raise EigenlexError(
                f"{names[0]} and {names[other]} have different vocabularies ({first}). Count the"
                " new text over the old words:"
                f" `eigenlex count TEXT --vocabulary {names[0]} -o NEW`"
            )
        parts = _over_union(parts)
    _require_alike(parts, names, ("contexts", "near_contexts"))
    if len({part.origin.fingerprint for part in parts if part.origin}) < len(parts):
        warn("Two of these counts come from the same text, which now counts twice.")
    frequencies = np.asarray(sum(np.asarray(part.vocabulary.counts) for part in parts))
    near = [part.near for part in parts if part.near is not None]
    return replace(
        parts[0],
        vocabulary=replace(parts[0].vocabulary, counts=frequencies),
        wide=SummedTable([part.wide for part in parts]),
        near=SummedTable(near) if near else None,
        origin=_joint_origin(parts),
        path=None,
    )


def _require_alike(parts: Sequence[Counts], names: list[str], settings: Sequence[str]) -> None:
    first, *others = map(_settings, parts)
    for name, other in zip(names[1:], others, strict=True):
        for key in settings:
            if other[key] != first[key]:
                raise EigenlexError(
                    f"{names[0]} was counted with {flag(key)}={first[key]}, but"
                    f" {name} with {other[key]}. Count one of them again, passing the other as"
                    " --vocabulary, which also copies its settings."
                )


def _joint_origin(parts: Sequence[Counts]) -> Origin:
    origins = [part.origin for part in parts if part.origin]
    accounts = [origin.account for origin in origins if origin.account is not None]
    read = (entry for account in accounts for entry in account.read)
    left_out = (entry for account in accounts for entry in account.left_out)
    prints = sorted(origin.fingerprint for origin in origins)
    return Origin(
        tuple(source for origin in origins for source in origin.sources),
        hashlib.sha256(" ".join(prints).encode()).hexdigest()[:32] if prints[1:] else prints[0],
        sum(origin.tokens for origin in origins),
        sum(origin.documents for origin in origins),
        origins[0].reading,
        Account.of(read, left_out) if len(accounts) == len(origins) else None,
    )


def _is_complete(counts: Counts) -> bool:
    """Say whether no word and no context was left out."""
    assert counts.origin and counts.counting
    words = len(counts.vocabulary)
    return (
        np.asarray(counts.vocabulary.counts).sum() == counts.origin.tokens
        and not counts.origin.reading.stop_words
        and counts.contexts == words
        and counts.counting.near_contexts in (0, words)
    )


def _over_union(parts: Sequence[Counts]) -> list[Counts]:
    """Renumber complete counts over all their words, by falling frequency."""
    seen: Counter[str] = Counter()
    for part in parts:
        seen.update(dict(zip(part.vocabulary, np.asarray(part.vocabulary.counts), strict=True)))
    union = Vocabulary(sorted(seen, key=lambda word: (-seen[word], word)))
    size, moved = len(union), []
    cells = sum(int(t.costs().sum()) for part in parts for t in (part.wide, part.near) if t)
    fix = "count the new text with --vocabulary"
    require_memory(_RENUMBERED_CELL * cells, "Merging unlike vocabularies", words=size, fix=fix)
    for part in parts:
        assert part.counting
        ids = np.array([union.ids[word] for word in part.vocabulary])
        frequencies = np.zeros(size, np.int64)
        frequencies[ids] = np.asarray(part.vocabulary.counts)
        vocabulary = replace(part.vocabulary, words=union.words, counts=frequencies)
        wide = _renumbered(part.wide, ids, size)
        near = part.near and _renumbered(part.near, ids, size)
        counting = replace(part.counting, contexts=size, near_contexts=size if near else 0)
        moved.append(replace(part, vocabulary=vocabulary, wide=wide, near=near, counting=counting))
    return moved


def _renumbered(table: Table, ids: Array, size: int) -> Table:
    from scipy import sparse

    cells = table.take(np.arange(len(ids))).to_scipy(table.shape[1]).tocoo()
    groups, contexts = np.divmod(cells.col, len(ids))
    width = size * table.shape[1] // len(ids)
    places = (ids[cells.row], groups * size + ids[contexts])
    matrix = sparse.csr_array((cells.data, places), (size, width))
    rows = Rows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data)
    return ArrayTable(rows, width)

"""Sets of words that a user names, some of which the vocabulary may lack."""

from collections.abc import Iterable, Set

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError, UnknownWordError, as_written, warn
from eigenlex.text.vocabulary import Vocabulary


def split_words(words: str | Iterable[str], vocabulary: Vocabulary) -> list[str]:
    """Return the words in a fixed order, cut at commas, and with wildcards expanded.

    A known word, such as `1,000`, stays whole.
    """
    texts = [words] if isinstance(words, str) or not isinstance(words, Iterable) else words
    found: list[str] = []
    for text in sorted(texts) if isinstance(texts, Set) else texts:
        found += [text] if vocabulary.find(text) is not None else map(str.strip, text.split(","))
    return vocabulary.expanded(filter(None, found))


def find_words(
    vocabulary: Vocabulary, words: Iterable[str], setting: str = "--words"
) -> tuple[Array, tuple[str, ...]]:
    """Return the ids of the known words, each once, and the unknown words, with a warning."""
    found = {word: vocabulary.find(word) for word in split_words(words, vocabulary)}
    ids = list(dict.fromkeys(i for i in found.values() if i is not None))
    if not found:
        raise EigenlexError(f"{setting} is empty. Give words with commas between.")
    if not ids:
        try:
            vocabulary.index(next(iter(found)))
        except UnknownWordError as error:
            if setting == "--words":
                raise
            raise EigenlexError(f"No word of {setting} is known. {as_written(error)}") from None
    missing = tuple(word for word, i in found.items() if i is None)
    if missing:
        names = ", ".join(map(repr, missing))
        warn(f"Left out of {setting}, as they are not in the vocabulary: {names}.")
    return np.array(ids), missing


def set_offset(first: Array, second: Array) -> Array:
    """Return the offset from the mean of some vectors to that of others, all taken at length one.

    A row of zeros, which is a word that a resample lacks, does not count.
    """
    start, end = (
        unit_rows(rows.astype(float)).sum(axis=0) / max(np.count_nonzero(rows.any(axis=1)), 1)
        for rows in (first, second)
    )
    return np.asarray(end - start)

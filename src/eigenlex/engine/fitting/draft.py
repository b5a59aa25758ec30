"""Vectors on their way to being a model."""

from dataclasses import dataclass

from eigenlex.arrays import Array
from eigenlex.model.search.stretch import Stretch
from eigenlex.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Draft:
    """What one step of the fit hands to the next.

    A step uses up its draft: the vectors can fill most of the memory budget, so the draft that it
    returns has them in the same memory.

    Attributes:
        vocabulary: The rows.
        vectors: One float32 row for each word.
        near: The columns that are near ones, once they have been mixed with the wide ones.
        stretch: The stretch that the vectors carry.
    """

    vocabulary: Vocabulary
    vectors: Array
    near: tuple[int, ...] = ()
    stretch: Stretch | None = None

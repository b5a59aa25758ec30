"""Vectors on their way to being a model."""

from dataclasses import dataclass

from eigenlex.arrays import Array
from eigenlex.model.search.stretch import Stretch
from eigenlex.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Slope:
    """How a step passes on a small change of its rows, which is what error bars follow.

    Attributes:
        rows: The factor by which each word's change is multiplied; None for 1.
        columns: A factor for each column, or a matrix that the change is multiplied by.
    """

    rows: Array | None = None
    columns: Array | None = None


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
        slopes: Those of the steps so far, in order.
    """

    vocabulary: Vocabulary
    vectors: Array
    near: tuple[int, ...] = ()
    stretch: Stretch | None = None
    slopes: tuple[Slope, ...] = ()

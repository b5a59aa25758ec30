"""Vectors on their way to being a model."""

from collections.abc import Callable
from dataclasses import dataclass

from eigenlex.arrays import Array
from eigenlex.engine.targets.transforms import Transform
from eigenlex.model.search.stretch import Stretch
from eigenlex.text.vocabulary import Vocabulary

Step = Callable[[Array, Array], Array]
"""A step as it was taken, for other rows of the words with the given ids. It may use them up."""


@dataclass(frozen=True, eq=False)
class Projection:
    """How a row of counts becomes part of a vector: as `TransformedRows`, then t·basis + offset.

    `words` has the id of each column's word.
    """

    transform: Transform
    damping: Array
    column_scales: Array
    words: Array
    basis: Array
    offset: Array | float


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
        steps: Those since the words were placed, for error bars to take again.
    """

    vocabulary: Vocabulary
    vectors: Array
    near: tuple[int, ...] = ()
    stretch: Stretch | None = None
    steps: tuple[Step, ...] = ()

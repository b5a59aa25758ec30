"""Vectors on their way to being a model."""

from dataclasses import dataclass, replace
from typing import Any

from eigenlex.arrays import Array
from eigenlex.model.search.stretch import Stretch
from eigenlex.model.settings import Fitting
from eigenlex.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Draft:
    """What one step of the fit hands to the next.

    A step uses up its draft: the vectors can fill most of the memory budget, so the draft that it
    returns has them in the same memory.

    Attributes:
        vocabulary: The rows.
        vectors: One float32 row for each word.
        fitting: The settings, with the automatic choices that have been made so far.
        near: The columns that are near ones, once they have been mixed with the wide ones.
        stretch: The stretch that the vectors carry.
    """

    vocabulary: Vocabulary
    vectors: Array
    fitting: Fitting
    near: tuple[int, ...] = ()
    stretch: Stretch | None = None

    def having(self, **choices: Any) -> "Draft":
        """Return the draft with some choices of settings recorded."""
        return replace(self, fitting=replace(self.fitting, **choices))

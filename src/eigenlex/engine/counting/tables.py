"""Tables whose rows are counted on request, so that a rare word's row need never be kept."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.counting.gpu import CardTable
from eigenlex.engine.counting.index import Index
from eigenlex.engine.counting.kernel import count_near, count_square, count_wide, new_scratch
from eigenlex.engine.counting.window import NEAR_OFFSETS, window_weights
from eigenlex.model.settings import Counting
from eigenlex.model.tables import Rows, Table
from eigenlex.runtime.device import device_module


@dataclass(frozen=True, eq=False)
class TextTable:
    """A table counted from an index by a kernel, which looks at `reach` tokens an occurrence."""

    index: Index
    width: int
    reach: int
    kernel: Callable[..., None]
    setting: Array | int
    exact: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        """The number of words and of columns."""
        return len(self.index.starts) - 1, self.width

    def costs(self) -> Array:
        """Estimate each row's work: its entries, and the increments that make them."""
        increments = np.diff(self.index.starts) * self.reach
        costs: Array = np.minimum(increments // 2, self.width) + increments // 32
        return costs

    def take(self, ids: Array) -> Rows:
        """Count the rows of some words."""
        index = self.index
        occurrences = index.starts[ids + 1] - index.starts[ids]
        room = np.minimum(occurrences * self.reach, self.width).sum()
        starts = np.zeros(len(ids) + 1, np.int64)
        columns, values = np.empty(room, np.uint32), np.empty(room, np.uint64)
        out = (starts, columns, values)
        step = 1 if isinstance(self.setting, int) else 2 * int(self.setting.sum())
        scratch = new_scratch(self.width, step * int(occurrences.max(initial=0)))
        text = (index.text, index.starts, index.places)
        self.kernel(*text, ids, index.contexts, self.setting, scratch, out)
        return Rows(starts, columns[: starts[-1]], values[: starts[-1]])


@dataclass(frozen=True, eq=False)
class WideTable(TextTable):
    """The table of the whole window, whose setting is the weights."""

    def dense_core(self) -> Array | None:
        """Return the top square as float32, at half the work, if that can be done."""
        return count_square(self.index, np.asarray(self.setting))


def text_tables(index: Index, counting: Counting) -> dict[str, Table]:
    """Return the `wide` table of an indexed text and, if it is asked for, the `near` one."""
    weights = window_weights(counting.window, counting.weighting)
    wide: Table = WideTable(index, index.contexts, 2 * counting.window, count_wide, weights)
    if (xp := device_module()) is not np:
        wide = CardTable(wide, index, xp.asarray(index.text), xp.asarray(weights))
    near, sides = counting.near_contexts, len(NEAR_OFFSETS)
    if near == 0:
        return {"wide": wide}
    return {"wide": wide, "near": TextTable(index, sides * near, sides, count_near, near)}

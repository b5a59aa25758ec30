"""Distinct spellings with their counts, and their exact sum in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import lean_kernel
from eigenlex.text.scan import SPACED, intern

SPACE = ord(" ")


@dataclass(frozen=True, eq=False)
class Tally:
    """UTF-8 spellings, each followed by a space, and how often each was seen."""

    spellings: Array
    counts: Array

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def footprint(self) -> int:
        """The most memory that merging or splitting these spellings takes."""
        return 60 * len(self) + 16 * len(self.spellings)

    def where(self, chosen: Array) -> "Tally":
        """Return the spellings for which `chosen` is true."""
        out = np.empty_like(self.spellings)
        return Tally(out[: _select(self.spellings, chosen, out)].copy(), self.counts[chosen])

    def sizes(self) -> Array:
        """Return the bytes in each spelling."""
        return np.diff(np.flatnonzero(self.spellings == SPACE), prepend=-1) - 1

    def rough_order(self) -> Array:
        """Return the order of the spellings by their first eight bytes."""
        padded = np.append(self.spellings, np.zeros(8, np.uint8))
        heads: Array = np.ndarray(len(self.spellings), ">u8", padded, strides=(1,))
        starts = np.append(0, np.flatnonzero(self.spellings == SPACE) + 1)[:-1]
        return np.argsort(heads[starts].astype(np.uint64))

    def words(self) -> list[str]:
        """Return the spellings as strings."""
        return self.spellings.tobytes().decode().split(" ")[:-1]


def stacked(tallies: Sequence[Tally]) -> Tally:
    """Put tallies one after another."""
    return Tally(
        np.concatenate([np.zeros(0, np.uint8), *(tally.spellings for tally in tallies)]),
        np.concatenate([np.zeros(0, np.int64), *(tally.counts for tally in tallies)]),
    )


def merged(tally: Tally, expected: int | None = None) -> tuple[Tally, Array]:
    """Add up equal spellings; also return the place of each old one among the new."""
    distinct = intern(tally.spellings, SPACED, expected=expected)
    places, counts = distinct.ids - 1, np.zeros(len(distinct.counts) - 1, np.int64)
    np.add.at(counts, places, tally.counts)
    return Tally(distinct.spellings, counts), places


def totals(
    tallies: Callable[[], Iterable[Tally]], limit: int, only: tuple[int, int] = (0, 1)
) -> Iterator[Tally]:
    """Yield the sum of some tallies in parts that share no word, each within `limit` bytes.

    A part is the words whose hash has one remainder. When it outgrows the limit, the modulus
    doubles and half of the words are left for a later pass over `tallies`. `only` is a remainder
    and a modulus, a power of two, to start from.
    """
    classes = [only]
    while classes:
        remainder, modulus = classes.pop()
        held, size = [], 0
        for tally in tallies():
            held.append(_in_class(tally, remainder, modulus))
            size += held[-1].footprint
            if size > limit:
                total = merged(stacked(held))[0]
                while total.footprint > limit // 2 and len(total) > 1 and modulus < 2**32:
                    classes.append((remainder + modulus, 2 * modulus))
                    modulus *= 2
                    total = _in_class(total, remainder, modulus)
                held, size = [total], total.footprint
        yield merged(stacked(held))[0]


def _in_class(tally: Tally, remainder: int, modulus: int) -> Tally:
    if modulus == 1:
        return tally
    hashes = np.empty(len(tally), np.uint32)
    _hash_each(tally.spellings, hashes)
    return tally.where(hashes & (modulus - 1) == remainder)


@lean_kernel
def _hash_each(spellings: Array, hashes: Array) -> None:
    word, mixed = np.uint64(0), np.uint64(0)
    for k in range(len(spellings)):  # Without a branch: each byte writes, and the space is last.
        mixed = (mixed ^ np.uint64(spellings[k])) * np.uint64(0x9E3779B97F4A7C15)
        hashes[word] = mixed >> np.uint64(32)
        word += np.uint64(spellings[k] == SPACE)
        mixed &= np.uint64(spellings[k] == SPACE) - np.uint64(1)


@lean_kernel
def _select(spellings: Array, chosen: Array, out: Array) -> np.uint64:
    used, word = np.uint64(0), np.uint64(0)
    for k in range(len(spellings)):
        out[used] = spellings[k]
        used += np.uint64(chosen[word])
        word += np.uint64(spellings[k] == SPACE)
    return used

"""An array on the disk that is read a slice at a time.

Unlike a memory map, it holds no file open and leaves nothing in the process's resident memory,
and it can be sent to another machine that sees the same file.
"""

from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.runtime.resources import mapped_file


@dataclass(frozen=True)
class DiskArray:
    """`length` values of one type, starting `offset` bytes into a file."""

    path: str
    dtype: np.dtype[Any]
    offset: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(self.length)
        values = np.empty(max(stop - start, 0), self.dtype)
        try:
            with open(self.path, "rb") as file:
                file.seek(self.offset + start * self.dtype.itemsize)
                whole = file.readinto(values.view(np.uint8).data) == values.nbytes
        except FileNotFoundError:
            whole = False
        if not whole:
            raise EigenlexError(
                f"{self.path} was changed or removed while in use, or a worker cannot see it."
                " Run again, with the file where every machine finds it."
            )
        return values


def unmapped(array: Array) -> Array | DiskArray:
    """Return a whole one-dimensional memory map as a `DiskArray`, and any other array as it is."""
    place = mapped_file(array)
    return array if place is None else DiskArray(place[0], array.dtype, place[1], len(array))


def appended(file: BinaryIO, array: Array) -> DiskArray:
    """Write an array at the end of an open file; it can be read once the file is closed."""
    offset = file.tell()
    file.write(np.ascontiguousarray(array).data)
    return DiskArray(file.name, array.dtype, offset, len(array))

"""Blocks: text as UTF-8 bytes with one document a line, in pieces that threads can share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby, pairwise
from typing import TypeVar

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.files import decoding, limits, streams

Item = TypeVar("Item")

_SMALL_BYTES = 1 << 21
_LF, _CR = b"\n\r"
_TINY_BYTES = 1 << 13


@dataclass(frozen=True)
class Block:
    """Unchecked bytes from a `line` of a file on. They end between words, perhaps in a document."""

    data: bytes
    source: str
    line: int
    made_of: tuple["Block", ...] = ()  # These know the file and the line of a bad byte.

    @cached_property
    def ends(self) -> Array:
        """The place of the last byte of each line end, which is LF, CR or both."""
        raw = np.frombuffer(self.data, np.uint8)
        places = (raw <= _CR).nonzero()[0]
        values = raw[places]
        is_end = values == _LF
        if _CR in values.tobytes():
            paired = is_end[1:] & (np.diff(places) == 1)
            is_end |= (values == _CR) & ~np.append(paired, False)
        return np.asarray(places[is_end])

    def count_ends(self) -> int:
        """Return the number of line ends. For a small block, arrays would cost more than it."""
        if len(data := self.data) > _TINY_BYTES:
            return len(self.ends) if _LF in data or _CR in data else 0
        return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")

    def without_zeros(self) -> "Block":
        """Return the block, or refuse it for a zero byte."""
        if (at := self.data.find(0)) >= 0:
            advice = "Check the file, or pass --errors=replace."
            raise self.error(at, f"a zero byte, which text does not hold. {advice}")
        return self

    def error(self, offset: int, problem: str) -> EigenlexError:
        """Return an error that names the place of a byte."""
        line = self.line + int(np.searchsorted(self.ends, offset))
        return EigenlexError(f"{self.source}, line {line}: {problem}")

    def check_utf8(self) -> None:
        """Refuse bytes that are not UTF-8."""
        try:
            self.data.decode()
        except UnicodeDecodeError as error:
            for block in self.made_of:
                block.check_utf8()
            raise decoding.bad_bytes(self.source, self.line, error) from None


def by_line(stream: streams.Stream, line: int = 1, *, close: bool = True) -> Iterator[Block]:
    """Cut UTF-8 between words, and `close` its last line. On this fast path nothing is decoded."""
    rest, ended = b"", False
    for piece, following in pairwise(chain(filter(None, stream.pieces), [b""])):
        if following and (cut := last_cut(piece)):
            block = Block(b"".join((rest, memoryview(piece)[:cut])), stream.name, line)
            line += block.count_ends()
            rest, ended = piece[cut:], block.data.endswith(b"\n")
            yield block.without_zeros()
        elif len(rest := rest + piece) > limits.MAX_LINE_BYTES:
            problem = f"over {limits.MAX_LINE_BYTES >> 20} MB without a space. Is this text?"
            raise Block(rest, stream.name, line).without_zeros().error(0, problem)
    if close and not (rest.endswith(b"\n") if rest else ended):
        rest += b"\n"
    if rest:
        yield Block(rest, stream.name, line).without_zeros()


def span_blocks(stream: streams.Stream, start: int, stop: int, line: int) -> Iterator[Block]:
    """Yield the blocks of a span of a file, which are those that the whole gives there."""
    assert stream.path is not None
    with stream.path.open("rb") as raw:
        is_last, size = raw.seek(0, 2) == stop, streams.PIECE_BYTES
        raw.seek(start)
        edges = [start, *range((-(-start // size) + 1) * size, stop, size)]
        pieces = (raw.read(high - low) for low, high in pairwise([*edges, stop]))
        yield from by_line(replace(stream, pieces=pieces), line, close=is_last)


def last_cut(piece: bytes) -> int:
    """Return the last place after a blank, but not between the CR and the LF of a line end."""
    if space := piece.rfind(b" ") + 1:
        return space
    return 1 + max(piece.rfind(b"\n"), piece.rfind(b"\t"), piece.rfind(b"\r", 0, -1))


def in_groups(
    items: Iterable[Item], size: Callable[[Item], int], most: int
) -> Iterator[list[Item]]:
    """Yield lists of items whose sizes just reach `most`, and then the rest, even if none."""
    group, total = [], 0
    for item in items:
        group.append(item)
        if (total := total + size(item)) >= most:
            yield group
            group, total = [], 0
    yield group


def lines_of(blocks: Iterable[Block]) -> Iterator[str]:
    """Yield the documents of blocks as strings."""
    begun: list[bytes] = []
    for block in blocks:
        block.check_utf8()
        lines = block.data.splitlines()
        rest = [] if block.data.endswith((b"\n", b"\r")) or not lines else [lines.pop()]
        if lines:
            lines[0], begun = b"".join([*begun, lines[0]]), []
        begun += rest
        yield from map(bytes.decode, lines)


def joined(blocks: Iterable[Block]) -> Iterator[Block]:
    """Join small blocks, so that many small files cost the scan no more than one large one."""
    for is_small, run in groupby(blocks, lambda block: len(block.data) < _SMALL_BYTES):
        if not is_small:
            yield from run
            continue
        for small in filter(None, in_groups(run, lambda b: len(b.data), streams.PIECE_BYTES)):
            yield replace(small[-1], data=b"".join([b.data for b in small]), made_of=(*small,))

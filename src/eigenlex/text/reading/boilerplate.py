"""Project Gutenberg's header, licence and notices, which it marks as no part of a book."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from eigenlex.arrays import Array
from eigenlex.text.account import Notes

_MARK = re.compile(  # Every branch starts with a fixed letter, which makes the search quick.
    rb"\*(?P<start>\*\* ?START OF (?i:[\w ]{0,20}PROJECT GUTENBERG)(?:[^*]{0,400}\*+|[^\r\n]{0,90})"
    rb"|(?:END[* ]+THE SMALL PRINT| +SMALL PRINT! FOR __)[^\r\n]{0,90}(?:\s+\[.Small[^\]]*\])?)"
    rb"|To contact Project Gutenberg of Australia(?P<australia> \S+ \S+ \S+)"
    rb"|\*\*\*START\*\*THE SMALL PRINT(?P<print>)|\*\*\* ?END OF (?i:[\w ]{0,20}PROJECT GUTENBERG)"
    rb"|E(?<![^\r\n*]E)(?i:nd of (?:th(?:e|is) )?(?:Project Gutenberg|E-?text\b))"
)
_NAME = re.compile(rb"(?i)project\s+gutenberg|gutenberg\.(?:org|net)")
_CREDIT = re.compile(
    rb"(?i)\s*(?:produced|transcribed|scanned|digiti[sz]ed|credits:|th(?:is|e) e-?(?:text|book)"
    rb"|e-?text|html version|[^\0]*(?:proofread|pgdp\.|World Library|\w@\w))"
)
_BLANK_LINE = re.compile(rb"(?>\r*\n|\r)[ \t]*(?>\r*\n|\r)|\Z")
_LINE_END = re.compile(rb"[\r\n]|\Z")
_NEAR = 1 << 10
"""A notice is no longer than this, and so little at an end of a file belongs to the licence."""
_APART = 6 << 10
"""No licence goes on for so long without naming its publisher."""
_UTENBERG, _SMALL = np.frombuffer(b"utenberg" + b" " * 8, "<u8")  # A space has the bit of case.
_MAX_HELD = 1 << 20


def has_boilerplate(data: bytes) -> bool:
    """Say whether a text has one of the lines that mark where a book starts or ends."""
    return any(_MARK.search(data, run[0] - _NEAR, run[-1] + _APART) for run in _mentions(data))


def without_in(text: str, name: str, notes: Notes) -> str:
    """Return one document, such as a cell that holds a book, without its boilerplate."""
    data = text.encode(errors="replace")
    return _emptied(data, name, notes).decode(errors="replace") if has_boilerplate(data) else text


def without_boilerplate(pieces: Iterable[bytes], name: str, notes: Notes) -> Iterator[bytes]:
    """Empty the lines of boilerplate in one book or several, and count them."""
    data = b""
    for piece in pieces:
        if len(data) > _MAX_HELD:  # What may go on in this piece waits for it.
            run = [[len(data)], *_mentions(data)][-1]
            cut = len(data) if run[-1] + 2 * _APART < len(data) else run[0]
            cut = max(cut - _APART, len(data) - _MAX_HELD)
            yield _emptied(data[:cut], name, notes)
            data = data[cut:]
        data += piece
    yield _emptied(data, name, notes)


def _emptied(data: bytes, name: str, notes: Notes) -> bytes:
    kept: list[bytes | memoryview] = []
    done = 0
    for start, stop in sorted(chain.from_iterable(_spans(data, run) for run in _mentions(data))):
        if stop > (start := max(start, done)):
            lines = data.count(b"\n", start, stop) or data.count(b"\r", start, stop)
            kept += memoryview(data)[done:start], b" " + b"\n" * lines
            notes.leave_out("line", "of Project Gutenberg's boilerplate", name, max(lines, 1))
            done = stop
    return b"".join([*kept, memoryview(data)[done:]])


def _mentions(data: bytes) -> list[list[int]]:
    """Return the places of the word Gutenberg, in runs that lie apart."""
    places = np.flatnonzero(np.frombuffer(data, np.uint8)[:-8] == ord("G"))
    after: Array = np.ndarray(max(len(data) - 7, 0), "<u8", data, strides=(1,))[places + 1]
    runs: list[list[int]] = []
    for place in places[after | _SMALL == _UTENBERG].tolist():
        if not runs or place - runs[-1][-1] > _APART:
            runs.append([])
        runs[-1].append(place)
    return runs


def _spans(data: bytes, mentions: list[int]) -> Iterator[tuple[int, int]]:
    """Yield the headers, licences and notices around a run of mentions. They may overlap."""
    done, opened, first = 0, None, mentions[0]
    top = 0 if first < _NEAR else _paragraph_start(data, first) or first
    for mark in _MARK.finditer(data, mentions[0] - _NEAR, mentions[-1] + _APART):
        if mark["start"] or mark["australia"]:
            yield (done or top) if opened is None else opened, mark.end()
            done, opened = _after_credits(data, mark.end()), None
            yield mark.end(), done
        elif opened is None:  # The small print stands in the header, unless the book is over.
            opened = mark.start() if mark["print"] is None else done or top
    if opened is not None:
        last = max(mentions[-1], opened, data.rfind(b"gutenberg", opened, mentions[-1] + _APART))
        end = _paragraph_end(data, last) or _paragraph_end(data, last, _LINE_END) or last
        yield opened, len(data) if len(data) - end < _NEAR else end
    for at in mentions:
        if done <= at < (len(data) if opened is None else opened):
            start, stop = _paragraph_start(data, at), _paragraph_end(data, at)
            if start and stop and _NAME.search(data, max(start, done), min(stop, opened or stop)):
                yield start, stop


def _after_credits(data: bytes, at: int) -> int:
    """Pass over the paragraphs that name those who made the file."""
    while True:
        start = at + len(margin := data[at : at + _NEAR]) - len(margin.lstrip())
        if not ((stop := _paragraph_end(data, start)) and _CREDIT.match(data, start, stop)):
            return at
        at = stop


def _paragraph_start(data: bytes, at: int) -> int | None:
    starts = [line.end() for line in _BLANK_LINE.finditer(data, at - _NEAR, at) if line[0]]
    return starts[-1] if starts else None


def _paragraph_end(data: bytes, at: int, end: re.Pattern[bytes] = _BLANK_LINE) -> int | None:
    found = end.search(data, at, at + _NEAR)
    return found.start() if found and found.start() < at + _NEAR else None

"""Plain text: what its documents are, its broken words, and Project Gutenberg's boilerplate."""

import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from eigenlex.arrays import Array
from eigenlex.formats.files.limits import MAX_WORD_LENGTH
from eigenlex.formats.files.streams import Stream
from eigenlex.text.account import Notes
from eigenlex.text.reading.blocks import Block, by_line, in_groups
from eigenlex.text.reading.content import Content, Request

_EVIDENCE_BYTES = 1 << 20
_SOFT_HYPHEN = "\u00ad".encode()
_HYPHENS = (b"-", _SOFT_HYPHEN, "\u2010".encode())
_NO_LETTER = re.compile(r"[\d_]|[^\w\u0300-\u036f]")
_BETWEEN = string.punctuation.replace("-", "") + string.whitespace
_FOLDED = bytes(0 if chr(k) in _BETWEEN else k for k in range(256)).lower()
_HALF_BYTES = 80

_Unwrapped = tuple[Block, list[slice]]
"""A block, and where in it a hyphen and a space stand for a hyphen at a line end."""


def unwrapped(lines: Iterable[Block], unit: str) -> Iterator[Block]:
    """Yield a file, or each of its paragraphs, as one line, with its broken words joined.

    The start of the text tells them from compounds such as `well-known`. A word is joined if the
    text has it whole. It is a compound if the text has it hyphenated inside a line or has both
    halves as words, or if a capital follows the break. Any other is joined unless most of the
    text's breaks are in compounds, as where no word was ever broken.
    """
    rest = _flattened(_uncut(lines), unit)
    first = next(in_groups(rest, lambda item: len(item[0].data), _EVIDENCE_BYTES + 1))
    spelling = _Spelling(first)
    for block, breaks in chain(first, rest):
        joins = [span for span in breaks if spelling.joins(block.data, span)]
        yield replace(block, data=b"".join(_between(block.data, joins))) if joins else block


def _flattened(lines: Iterable[Block], unit: str) -> Iterator[_Unwrapped]:
    from eigenlex.text.scan import unwrap

    state, gap, closed = np.zeros(2, bool), b"\n" if unit == "paragraph" else b" ", False
    for block in lines:
        data, spaces = unwrap(block.data, gap, state) if block.data else (b"", [])
        breaks = [
            slice(space - len(hyphen), space + 1)
            for space in spaces
            for hyphen in _HYPHENS
            if data.endswith(hyphen, 0, space)
        ]
        closed = data.endswith(b"\n") if data else closed
        yield replace(block, data=data, made_of=(block,)), breaks
    if not closed:
        yield Block(b"\n", block.source, block.line), []


def _between(data: bytes, spans: list[slice]) -> list[bytes]:
    edges = pairwise([slice(0, 0), *spans, slice(len(data), None)])
    return [data[before.stop : after.start] for before, after in edges]


def _uncut(blocks: Iterable[Block]) -> Iterator[Block]:
    """Move a first half that ends a block to the start of the next."""
    half = b""
    for block in blocks:
        data, half = half + block.data, b""
        tail = data[-MAX_WORD_LENGTH:]
        if (words := tail.rstrip()).endswith(_HYPHENS):
            cut = len(data) - len(tail) + len(words) - len(words.split()[-1])
            data, half = data[:cut], data[cut:]
        yield replace(block, data=data)
    if half:
        yield replace(block, data=half)


@dataclass
class _Spelling:
    """The first blocks of a text, which show how it spells its words."""

    _first: list[_Unwrapped]

    def joins(self, data: bytes, span: slice) -> bool:
        verdict = self._verdict(data, span)
        return self._breaks_words if verdict == 0 else verdict == 1

    def _verdict(self, data: bytes, span: slice) -> int | None:
        """Return 1 for a broken word, -1 for a compound, 0 for either, and None for neither."""
        before = data[max(span.start - _HALF_BYTES, 0) : span.start].decode(errors="ignore")
        after = data[span.stop : span.stop + _HALF_BYTES].decode(errors="ignore")
        left, right = _NO_LETTER.split(before[::-1], 1)[0][::-1], _NO_LETTER.split(after, 1)[0]
        if not (left and right):
            return None
        if data[span].startswith(_SOFT_HYPHEN):
            return 1
        if right[0].isupper() and not (left.isupper() and right.isupper()):
            return None
        one, other, words = left.encode().lower(), right.encode().lower(), self._words
        if one + other in words:
            return 1
        return -1 if b"%s-%s" % (one, other) in words or {one, other} <= words else 0

    @cached_property
    def _words(self) -> set[bytes]:
        from eigenlex.text.scan import Interner

        # The halves themselves are no evidence.
        data = b"".join(b"\1".join(_between(block.data, spans)) for block, spans in self._first)
        (words := Interner(len(data) // 32)).ids(data[:_EVIDENCE_BYTES], _FOLDED)
        return set(words.spellings().tobytes().split())

    @cached_property
    def _breaks_words(self) -> bool:
        breaks = ((block.data, span) for block, spans in self._first for span in spans)
        return sum(self._verdict(*found) or 0 for found in breaks) >= 0


MAX_TEXT_BYTES = 1 << 22
"""Few books are longer, so a larger file is taken for a collection."""
MANY_FILES = 10
"""So many files are taken for one text each, unless their lines are many and unlike prose."""
_WIDTHS = range(36, 133)
_STOP = re.compile(r"[.!?।؟][\"'”’»)]* ")
_PUNCTUATION = re.compile(r"\w[.,;!?।،] ")
_SAMPLE_BYTES = 1 << 14
_BY_PARAGRAPH = (
    "{}: the lines are hard-wrapped, so each paragraph is read as a document."
    " Choose with --documents paragraph, line or file."
)
_BY_LINE = (
    "{}: the lines look hard-wrapped, and no context crosses a line end."
    " Pass --documents=file to read on across them, or --documents=line if this is right."
)


def prose_content(stream: Stream, request: Request, unit: str | None = None) -> Content:
    """Return text by `--documents` or `unit`; by default by line, or if wrapped by paragraph."""
    first = next(stream.pieces)
    stream = replace(stream, pieces=chain([first], stream.pieces))
    if request.reading.markup != "keep" and any(map(has_boilerplate, (first[:2000], first))):
        stream = stream.holding(without_boilerplate(stream.pieces, stream.name, request.notes))
    if not (unit := request.reading.documents or unit):
        wrapped = _is_wrapped(lines := _lines(stream.head))
        unit = "paragraph" if wrapped and _has_paragraphs(lines) else "line"
        if wrapped:
            request.notes.add(_BY_LINE if unit == "line" else _BY_PARAGRAPH, stream.name)
    blocks = by_line(stream) if unit == "line" else unwrapped(by_line(stream), unit)
    return Content("plain text", unit, blocks=blocks)


def unit_among(head: bytes, size: int, files: int) -> str:
    """Return what a document would best be in a file of some size, which is one of several."""
    lines = _lines(head[-_SAMPLE_BYTES:])
    if size >= MAX_TEXT_BYTES:
        return "paragraph" if _is_wrapped(lines) and _has_paragraphs(lines) else "line"
    filled = [line for line in lines if line]
    parted = sum(bool(line and not after) for line, after in pairwise(lines))
    like_prose = len(filled) < 100 or sum(map(_ends_sentence, filled)) > 0.8 * len(filled)
    is_text = 40 * parted > len(filled) or (files >= MANY_FILES and like_prose)
    return "file" if is_text or _is_wrapped(lines) else "line"


def _lines(head: bytes) -> list[str]:
    text = head.decode(errors="replace").replace("\r\r\n", "\n")
    return [line.rstrip() for line in text.strip().splitlines()]


def _ends_sentence(line: str) -> bool:
    return re.search(r"[.!?।؟][\"'”’»)]*$", line[-8:]) is not None


def _is_wrapped(lines: list[str]) -> bool:
    """Say whether lines are prose that breaks at a margin, and not a list of titles or the like."""
    breaks = [(line, after.split()[0]) for line, after in pairwise(lines) if line and after]
    if len(breaks) < 3:
        return False
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = sum(len(line) + 1 + len(word) > 0.85 * width for line, word in breaks)
    ended = sum(_ends_sentence(line) for line, _ in breaks)
    inner = sum(_PUNCTUATION.search(line) is not None for line, _ in breaks)
    fits = width in _WIDTHS and full > 0.7 * len(breaks) > 2 * ended and 8 * inner > len(breaks)
    runs_on = 2 * sum(word.istitle() for _, word in breaks) < len(breaks)
    return fits and ((runs_on and _holds_sentences(lines)) or _has_paragraphs(lines))


def _has_paragraphs(lines: list[str]) -> bool:
    """Say whether empty lines follow runs of lines, which end or hold sentences."""
    triples = zip(lines, lines[1:], lines[2:], strict=False)
    lasts = [line for before, line, after in triples if before and line and not after]
    closed = 2 * sum(map(_ends_sentence, lasts)) >= len(lasts)
    return 100 * len(lasts) > len(lines) and (closed or _holds_sentences(lines))


def _holds_sentences(lines: list[str]) -> bool:
    return 10 * sum(_STOP.search(line) is not None for line in lines) > len(lines)


_MARK = re.compile(  # Every branch starts with a fixed letter, which makes the search quick.
    rb"\*(?P<start>\*\* *+(?i:START OF [\w ]{0,20}PROJECT GUTENBERG)"
    rb"(?:[^*]{0,400}\*+|[^\r\n]{0,90})"
    rb"|(?:END[* ]+THE SMALL PRINT| +SMALL PRINT! FOR __)[^\r\n]{0,90}(?:\s+\[.Small[^\]]*\])?)"
    rb"|To contact Project Gutenberg of Australia(?P<australia> \S+ \S+ \S+)"
    rb"|\*\*\*START\*\*THE SMALL PRINT(?P<print>)|\*\*\* *+(?i:END OF [\w ]{0,20}PROJECT GUTENBERG)"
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

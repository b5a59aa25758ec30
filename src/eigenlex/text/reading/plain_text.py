"""Plain text: what its documents are, and whether its words stand apart."""

import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise

from eigenlex.formats.files.limits import MAX_WORD_LENGTH
from eigenlex.formats.files.streams import Stream
from eigenlex.text.reading.blocks import Block, by_file, by_line, by_paragraph, valid
from eigenlex.text.reading.content import Content, Request
from eigenlex.text.reading.file_warnings import Notes
from eigenlex.text.tokenizer import UNSPACED, Tokenizer

_EVIDENCE_BYTES = 1 << 20
_SOFT_HYPHEN = "\u00ad".encode()
_HYPHENS = (b"-", _SOFT_HYPHEN, "\u2010".encode())
_LINE_END = rb"[ \t]*(?:\r\n?|\n)[ \t\f]*"
# One pattern for each hyphen, as a search is fastest for a pattern with a fixed start.
_BREAKS = {mark: re.compile(re.escape(mark) + _LINE_END + rb"(?=[^\s\d])") for mark in _HYPHENS}
_LETTERS = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f])*")
_SPACED = bytes(32 if chr(k) in string.punctuation.replace("-", "") else k for k in range(256))
_HALF_BYTES = 80


def rejoined(blocks: Iterable[Block]) -> Iterator[Block]:
    """Join broken words, but not compounds such as `well-known`. The start of the text tells.

    A word is joined if the text has it whole. It is a compound if the text has it hyphenated
    inside a line or has both halves as words, or if a capital follows the break. Any other is
    joined unless most of the text's breaks are in compounds, as where no word was ever broken.
    """
    rest, first, size = _uncut(blocks), [], 0
    for block in rest:
        first.append(block)
        if (size := size + len(block.data)) > 2 * _EVIDENCE_BYTES:
            break
    text = _Text(first)
    for block in chain(first, rest):
        data = block.data
        for mark, pattern in _BREAKS.items():
            if mark[-1] in data:
                data = pattern.sub(text.mend, data)
        yield replace(block, data=data)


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


class _Text:
    """The first blocks of a text, which show how it spells its words."""

    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = blocks

    def mend(self, found: re.Match[bytes]) -> bytes:
        verdict = self._verdict(found)
        joins = self._breaks_words if verdict == 0 else verdict == 1
        return b"" if joins else found[0]

    def _verdict(self, found: re.Match[bytes]) -> int | None:
        """Return 1 for a broken word, -1 for a compound, 0 for either, and None for neither."""
        data, (start, end) = found.string, found.span()
        before = data[max(start - _HALF_BYTES, 0) : start].decode(errors="ignore")
        left = _first_letters(before[::-1])[::-1]
        right = _first_letters(data[end : end + _HALF_BYTES].decode(errors="ignore"))
        if not (left and right):
            return None
        if found[0].startswith(_SOFT_HYPHEN):
            return 1
        if right[0].isupper() and not (left.isupper() and right.isupper()):
            return None
        one, other, words = left.encode().lower(), right.encode().lower(), self._words
        if one + other in words:
            return 1
        return -1 if b"%s-%s" % (one, other) in words or {one, other} <= words else 0

    @cached_property
    def _start(self) -> bytes:
        data = b"".join(block.data for block in self._blocks)
        return data.replace(b"\r\n", b"\n")[:_EVIDENCE_BYTES]

    @cached_property
    def _words(self) -> set[bytes]:
        data = self._start
        for pattern in _BREAKS.values():  # The halves themselves are no evidence.
            data = pattern.sub(b"\0", data)
        return set(data.lower().translate(_SPACED).split())

    @cached_property
    def _breaks_words(self) -> bool:
        breaks = (found for pattern in _BREAKS.values() for found in pattern.finditer(self._start))
        return sum(self._verdict(found) or 0 for found in breaks) >= 0


def _first_letters(text: str) -> str:
    letters = _LETTERS.match(text)
    return letters[0] if letters else ""


_WIDTHS = range(36, 133)
_SENTENCE_END = re.compile(r"[.!?।؟][\"'”’»)]*$")
_PUNCTUATION = re.compile(r"\w[.,;!?।،] ")
_SAMPLE_BYTES = 1 << 13
_BY_PARAGRAPH = (
    "{}: the lines are hard-wrapped, so each paragraph is read as a document."
    " Choose with --documents paragraph, line or file."
)
_BY_LINE = (
    "{}: the lines look hard-wrapped, and no context crosses a line end."
    " Pass --documents=file to read on across them, or --documents=line if this is right."
)
_UNSPLIT = (
    "{}: the text has no spaces between its words, so whole clauses count as words. Pass"
    " --language zh, ja or th to split it, or --tokenizer=characters, or split it beforehand."
)


def prose_content(stream: Stream, request: Request, unit: str | None = None) -> Content:
    """Return text by `unit` or `--documents`; by default by line, or if wrapped by paragraph."""
    unit = unit or request.reading.documents or _usual_unit(stream, request.notes)
    blocks = by_line(stream)
    if unit != "line":
        blocks = rejoined(valid(blocks))
        blocks = by_file(blocks) if unit == "file" else by_paragraph(blocks)
    return Content("plain text", unit, blocks=blocks)


def _usual_unit(stream: Stream, notes: Notes) -> str:
    lines = stream.head.decode(errors="replace").splitlines()
    if not is_wrapped(lines):
        return "line"
    parted = any(a.strip() and not b.strip() for a, b in pairwise(lines[:-1]))
    notes.add(_BY_PARAGRAPH if parted else _BY_LINE, stream.name)
    return "paragraph" if parted else "line"


def is_wrapped(lines: list[str]) -> bool:
    """Say whether lines are prose that breaks at a margin, and not where its sentences end."""
    lines = [line.rstrip() for line in lines]
    breaks = [(line, after.split()[0]) for line, after in pairwise(lines) if line and after]
    if len(breaks) < 3:
        return False
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = sum(len(line) + 1 + len(word) > 0.85 * width for line, word in breaks)
    ended = sum(_SENTENCE_END.search(line[-8:]) is not None for line, _ in breaks)
    inner = sum(_PUNCTUATION.search(line) is not None for line, _ in breaks)
    return width in _WIDTHS and full > 0.7 * len(breaks) > 2 * ended and 8 * inner > len(breaks)


def watch_spacing(blocks: Iterable[Block], tokenizer: Tokenizer, notes: Notes) -> Iterator[Block]:
    """Pass blocks on, noting those that start in a script without spaces and stay unsplit."""
    for block in blocks:
        sample = block.data[:_SAMPLE_BYTES]
        if not (tokenizer.segments or sample.isascii()):
            text = sample.decode(errors="ignore")
            letters = sum(map(len, re.findall(f"[{UNSPACED}]+", text)))
            if letters > max(0.3 * len(text), 7 * text.count(" "), 2 * len(text.split())):
                notes.add(_UNSPLIT, block.source)
        yield block

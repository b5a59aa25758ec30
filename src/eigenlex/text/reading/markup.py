"""The text inside HTML, XML, Word, PDF, RTF and escapes; or a warning that tags count as words."""

import codecs
import io
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from eigenlex.errors import EigenlexError, as_written
from eigenlex.formats.files.streams import Stream, UnreadableError, peeked
from eigenlex.runtime.extras import require
from eigenlex.text.account import Notes
from eigenlex.text.reading.blocks import Block, by_line

_SAMPLES, _SAMPLE_BYTES = 32, 512
_BYTES_A_TAG = 1000
"""Text with fewer tags and entities than one in so many bytes draws no warning."""
_TAG = re.compile(rb"<(?:/(?!s>)[A-Za-z][\w:.-]*>|(?i:br\s*/?>|p>|!--|\?xml|a href|img |div\b))")
_ENTITY = re.compile(rb"&(?:[A-Za-z]{2,8}|#\d{2,7}|#[xX][\dA-Fa-f]{2,6});")
# In XHTML these may close themselves; HTML would take all that follows for their content.
_SELF_CLOSED = re.compile(rb"<(title|script|style|textarea|iframe)\b[^<>]*/>", re.IGNORECASE)
_LONE_BRACKET = re.compile(r"<(?=[A-Za-z])(?![^<>]*>)")
_COUNTED = (
    "{}: the text holds HTML or XML, whose tags and entities count as words. Pass --markup=strip"
    " to remove them, or --markup=keep if they belong to the text."
)
_BROKEN = " \t\r\n-\u00ad\u2010¬"
_PARAGRAPH = "\n\n"
_BREAKS = {
    name: gap
    for gap, names in (
        (" ", "button cell img label note option s speaker stage td th title"),
        ("\n", "br cb dd dt l lb li pb tr"),
        (_PARAGRAPH, "ab address article aside blockquote caption center details div dl fieldset"),
        (_PARAGRAPH, "figcaption figure form h1 h2 h3 h4 h5 h6 head header hr item lg main ol p"),
        (_PARAGRAPH, "pre section sp summary table u ul"),
    )
    for name in names.split()
}
"""What stands at each end of the elements of HTML and TEI that end a word."""
_INLINE = {
    *("add", "anchor", "c", "choice", "corr", "damage", "emph", "ex", "expan", "g", "hi", "lem"),
    *("reg", "seg", "supplied", "unclear"),
}
"""The elements of TEI that may be parts of one word."""
_UNSEEN = {
    "html": {"head", "script", "style", "template", "title"},
    "xml": {"del", "rdg", "figDesc"},
}
_BOILERPLATE = {"html": {"nav", "footer"}, "xml": {"teiHeader", "fw"}}
_ROLES = {"banner", "contentinfo", "navigation"}
_UNCHOSEN = {"abbr", "orig", "sic"}
_WORD_TEXT = "(//w:p | //w:r)[not(ancestor::*[local-name() = 'Fallback'] or ancestor::w:moveFrom)]"
_PDFIUM = threading.Lock()  # It serves one thread at a time.


class _Text:
    """Gathers the text of HTML or XML from the events of lxml's parser."""

    def __init__(self, kind: str) -> None:
        self.parts: list[str] = []
        self.boilerplate = 0
        self._kind, self._open, self._hidden = kind, [""], 0
        self._after_element = self._glued = self._empty = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name, kind = tag.rpartition("}")[2], self._kind
        marked = name in _BOILERPLATE[kind] or (kind == "html" and attributes.get("role") in _ROLES)
        self.boilerplate += marked and not self._hidden
        unchosen = self._open[-1] == "choice" and name in _UNCHOSEN
        if self._hidden or marked or unchosen or name in _UNSEEN[kind]:
            self._hidden += 1
        elif attributes.get("break") == "no":
            while self.parts and not self.parts[-1].rstrip(_BROKEN):
                self.parts.pop()
            self.parts[-1:] = [part.rstrip(_BROKEN) for part in self.parts[-1:]]
            self._glued, name = True, "anchor"
        else:
            self.parts.append(self._gap(name, apart=self._after_element))
        self._open.append(name)
        self._after_element, self._empty = False, True

    def end(self, _tag: str) -> None:
        name = self._open.pop()
        if self._hidden:
            self._hidden -= 1
        else:
            gap = self._gap(name, apart=self._empty)
            self.parts.append(" " if gap == "\n" else gap)
        self._after_element, self._empty = name not in _INLINE, False

    def data(self, text: str) -> None:
        if self._glued or self._open[-1] == "choice":
            text = text.lstrip()
        if text and not self._hidden:
            self.parts.append(text)
            self._after_element = self._glued = self._empty = False

    def close(self) -> None:
        pass

    def _gap(self, name: str, *, apart: bool) -> str:
        """Return what a tag leaves. An unknown one of XML ends a word unless text adjoins it."""
        if self._kind == "html":
            return "" if name in {"s", "u"} else _BREAKS.get(name, "")
        return "" if self._glued else _BREAKS.get(name, " " * (apart and name not in _INLINE))

    def parse(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the text of UTF-8. No entity reaches a file or the network."""
        from lxml import etree

        if is_html := self._kind == "html":
            parser = etree.HTMLParser(target=self, encoding="utf-8", huge_tree=True)
        else:
            parser = etree.XMLParser(target=self, encoding="utf-8", resolve_entities="internal")
        for piece in pieces:
            parser.feed(_SELF_CLOSED.sub(b"", piece) if is_html else piece)
            done, self.parts = self.parts[:-8], self.parts[-8:]  # A break may yet shorten these.
            yield "".join(done).encode()
        parser.close()
        yield "".join(self.parts).encode()


def stripped(text: str) -> str:
    """Return a cell or a line without its HTML. The bracket in `x<y` is no tag."""
    if "<" not in text and "&" not in text:
        return text
    data = _LONE_BRACKET.sub("&lt;", text).encode(errors="replace")
    return b"".join(_Text("html").parse([data])).decode().strip()


def page_text(stream: Stream, kind: str, notes: Notes) -> Stream:
    """Return the text of `xml`, or what a browser would show of `html`, without boilerplate."""

    def pieces() -> Iterator[bytes]:
        for number, block in enumerate(by_line(stream)):
            block.check_utf8()
            yield block.data if number else block.data.lstrip() or b" "

    def text() -> Iterator[bytes]:
        try:
            yield from (gathered := _Text(kind)).parse(pieces())
        except SyntaxError as error:
            raise EigenlexError(
                f"{stream.name} is not well-formed XML: {error.msg}. Correct it, or pass"
                " --input-format=html, which is more forgiving."
            ) from None
        notes.leave_out("element", "marked as boilerplate", stream.name, gathered.boilerplate)

    return _with_text(stream, text())


def declared_encoding(head: bytes) -> str | None:
    """Return the encoding that HTML or XML names, unless it is one of Unicode's."""
    if not head[:100].lstrip().startswith(b"<"):
        return None
    from charset_normalizer.utils import any_specified_encoding

    name = any_specified_encoding(head) or "utf"
    return None if name.startswith(("utf", "ascii")) else {"latin_1": "cp1252"}.get(name, name)


def document_text(stream: Stream, notes: Notes) -> tuple[str, Stream] | None:
    """Return the kind and the text of a file of Word, PDF or RTF; None for any other."""
    if (found := _DOCUMENTS.get(stream.head[:4])) is None:
        return None
    kind, module, read = found
    try:
        library = require(module, "documents", f"Reading {stream.name}")
        parts = read(library, stream.whole())
    except EigenlexError as error:
        raise UnreadableError(as_written(error)) from None
    except Exception as error:  # Each library has error types of its own.
        raise UnreadableError(
            f"Cannot read {stream.name} as {kind}: {error}. Get a whole copy, without a password."
        ) from error
    if kind == "PDF":
        if not any(map(str.strip, parts)):
            raise UnreadableError(
                f"{stream.name} has no text, only pictures of it, as a scan does. Have its text"
                " recognised first, by an OCR program such as OCRmyPDF."
            )
        blank = sum(not page.strip() for page in parts)
        notes.leave_out("page", "of PDF without text", stream.name, blank)
    text = "".join(parts).replace("\0", " ").encode("utf-16", "surrogatepass")  # RTF has halves.
    return kind, _with_text(stream, iter([text.decode("utf-16", "replace").encode()]))


def _word(docx: Any, data: bytes) -> list[str]:
    found = docx.Document(io.BytesIO(data)).element.xpath(_WORD_TEXT)
    return [_PARAGRAPH if part.tag.endswith("}p") else part.text for part in found]


def _pdf(pdfium: Any, data: bytes) -> list[str]:
    with _PDFIUM, closing(pdfium.PdfDocument(data)) as pages:
        texts = [page.get_textpage().get_text_bounded() for page in pages]
    return [re.sub("[\x02\ufffe]", "-\n", text) + "\n" for text in texts]  # Its line-end hyphens.


def _rtf(striprtf: Any, data: bytes) -> list[str]:
    return [striprtf.rtf_to_text(data.decode("latin-1")).replace("\n", _PARAGRAPH)]


_DOCUMENTS = {
    b"PK\3\4": ("Word", "docx", _word),  # Any other zip has been unpacked.
    b"%PDF": ("PDF", "pypdfium2", _pdf),
    b"{\\rt": ("RTF", "striprtf.striprtf", _rtf),
}


def _with_text(stream: Stream, text: Iterator[bytes]) -> Stream:
    head, pieces = peeked(text)
    return replace(stream, head=head, pieces=pieces, unreadable=None)


_BYTES = re.compile(rb"""b(['"])((?:(?!\1)[^\\]|\\['"\\nrt]|\\x[\da-f]{2})*+)\1""")
_ESCAPE = re.compile(
    r"""\\+[nrt]|\\['"/]|(?:\\x[\da-fA-F]{2})+|(?:\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8})+"""
)
_TEX_OR_PATH = re.compile(r"\$\\(?!n\b)|\\[a-z]+[{_^$]|\b[C-Z]:\\|\\(?:times|theta|tau|rho|nu)\b")


def without_escapes(block: Block) -> Block:
    r"""Mend cells that a program saved in its own notation: `b'can\xe2\x80\x99t'`, or `a\nb`."""
    raw, edges = np.frombuffer(data := block.data, np.uint8), np.append(0, block.ends + 1)
    starts = np.flatnonzero(raw[edges[:-1]] == ord("b"))
    lines = starts[np.isin(raw[edges[starts] + 1], tuple(b"'\""))]
    if b"\\" in data:
        lines = np.union1d(lines, np.searchsorted(block.ends, np.flatnonzero(raw == ord("\\"))))
    pieces, done = [], 0
    for start, stop in zip(edges[lines].tolist(), (edges[lines + 1] - 1).tolist(), strict=True):
        if (cell := _plain(data[start:stop])) != data[start:stop]:
            pieces += [data[done:start], re.sub(rb"[\0\n\r]", b" ", cell)]
            done = stop
    return replace(block, data=b"".join([*pieces, data[done:]])) if pieces else block


def _plain(cell: bytes) -> bytes:
    """Undo a cell's escapes, unless some backslash in it is none, as in TeX or a path."""
    if literal := _BYTES.fullmatch(cell.strip()):
        return codecs.escape_decode(literal[2])[0].decode(errors="replace").encode()
    text = cell.decode()
    if _TEX_OR_PATH.search(text) or re.search(r"\\[A-Za-z]", _ESCAPE.sub("", text)):
        return cell
    return _ESCAPE.sub(_character, text).encode(errors="replace")


def _character(escape: re.Match[str]) -> str:
    if (letter := escape[0].lstrip("\\")[0]) not in "xuU":
        return " " if letter.isalpha() else letter
    try:
        text = codecs.decode(escape[0], "unicode-escape")
        if letter != "x":  # JSON writes an emoji as two halves.
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text.encode("latin-1").decode()
    except UnicodeDecodeError:
        return text if letter == "x" else " "


def note_markup(block: Block, tokenizer: str, notes: Notes) -> None:
    """Warn if samples from all over a block hold much markup. Any text has a stray tag."""
    sample = block.data
    if (step := len(sample) // _SAMPLES) > _SAMPLE_BYTES:
        sample = b" ".join([sample[k : k + _SAMPLE_BYTES] for k in range(0, len(sample), step)])
    # The tokenizer `social` reads entities as the characters that they stand for.
    found = len(_TAG.findall(sample)) + (tokenizer != "social") * len(_ENTITY.findall(sample))
    if found > 1 + len(sample) / _BYTES_A_TAG:
        notes.add(_COUNTED, block.source)

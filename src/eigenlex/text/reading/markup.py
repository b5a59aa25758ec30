"""The text inside HTML, XML, Word, PDF, RTF, escapes, WikiExtractor's, CoNLL-U and subtitles."""

import codecs
import html
import io
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby, pairwise
from typing import Any

import numpy as np

from eigenlex.errors import EigenlexError, as_written
from eigenlex.formats.files import decoding, tables
from eigenlex.formats.files.streams import Stream, UnreadableError
from eigenlex.runtime.extras import require
from eigenlex.text.account import Notes
from eigenlex.text.reading.blocks import Block, by_line
from eigenlex.text.reading.content import Columns, Content, Record, Request

_SAMPLES, _SAMPLE_BYTES = 32, 512
_BYTES_A_TAG = 2000
_TAG = re.compile(rb"<(?:/(?!s>)[A-Za-z][\w:.-]*>|(?i:br\s*/?>|p>|!--|\?xml|a href|img |div\b))")
_ENTITY = re.compile(rb"&(?:amp;)*([A-Za-z]{2,8}|#\d{2,7}|#[xX][\dA-Fa-f]{2,6});")
_USUAL_TAG = re.compile(
    rb"(?i)</?(?:[abipu]|[bh]r|[ou]l|li|h[1-6]|t[dhr]|em|su[bp]|div|img|pre|code|font|span|small"
    rb"""|table|strong|blockquote)(?: ++[\w:-]++=(?:"[^"<>\r\n]*+"|[^\s<>]++))*+ */?>"""
)
"""A tag that running text from the web holds. `<unk>` and `x <b and c> y` are none."""
# In XHTML these may close themselves; HTML would take all that follows for their content.
_SELF_CLOSED = re.compile(rb"<(title|script|style|textarea|iframe)\b[^<>]*/>", re.IGNORECASE)
_BROKEN = " \t\r\n-\u00ad\u2010¬"
_LINE_END_HYPHEN = re.compile(r"[-¬](?<=\w.) *\n\s*")
_PARAGRAPH = "\n\n"
_BREAKS = {
    name: gap
    for gap, names in (
        (" ", "button cell img label note option s speaker stage td th title"),
        (" ", "incident kinesic vocal"),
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
    *("reg", "supplied", "unclear"),
}
"""The elements of TEI that may be parts of one word."""
_UNSEEN = {
    "html": {"head", "script", "style", "template", "title"},
    "xml": {"del", "rdg", "figDesc", "{http://www.tei-c.org/ns/1.0}desc"},
}
_BOILERPLATE = {"html": {"nav", "footer"}, "xml": {"teiHeader", "facsimile", "standOff", "fw"}}
_ROLES = {"banner", "contentinfo", "navigation"}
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
        unchosen = self._open[-1] == "choice" and name in {"abbr", "orig", "sic"}
        if self._hidden or marked or unchosen or {name, tag} & _UNSEEN[kind]:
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
            yield self._text(done)
        parser.close()
        yield self._text(self.parts)

    def _text(self, parts: list[str]) -> bytes:
        text = "".join(parts)  # After `-<lb/>`, a line end in the file starts no paragraph.
        return (_LINE_END_HYPHEN.sub("-\n", text) if self._kind == "xml" else text).encode()


def stripped(text: str) -> str:
    """Return a cell or a line without its HTML. The bracket in `x<y` is no tag."""
    if "<" not in text and "&" not in text:
        return text
    data = re.sub(r"<(?=[A-Za-z])(?![^<>]*>)", "&lt;", text).encode(errors="replace")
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

    return stream.holding(text())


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
        parts = read(require(module, "documents", f"Reading {stream.name}"), stream.whole())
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
    return kind, stream.holding(iter([text.decode("utf-16", "replace").encode()]))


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


_BYTES = re.compile(rb"""b(['"])((?:(?!\1)[^\\]|\\['"\\nrt]|\\x[\da-f]{2})*+)\1""")
_ESCAPE = re.compile(
    r"""\\+[nrt]|\\['"/]|(?:\\x[\da-fA-F]{2})+|(?:\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8})+"""
)
_TEX_OR_PATH = re.compile(r"\$\\(?!n\b)|\\[a-z]+[{_^$]|\b[C-Z]:\\|\\(?:times|theta|tau|rho|nu)\b")


def mended(block: Block, notes: Notes, *, tags: bool) -> Block:
    r"""Mend cells in a program's notation: `b'can\xe2\x80\x99t'`, `a\nb`, or with `tags` HTML."""
    raw, edges = np.frombuffer(data := block.data, np.uint8), np.append(0, block.ends + 1)
    starts = np.flatnonzero(raw[edges[:-1]] == ord("b"))
    lines = starts[np.isin(raw[edges[starts] + 1], tuple(b"'\""))]
    for mark in filter(data.__contains__, b"\\" + b"<&" * tags):
        lines = np.union1d(lines, np.searchsorted(block.ends, np.flatnonzero(raw == mark)))
    pieces, done = [], 0
    for start, stop in zip(edges[lines].tolist(), (edges[lines + 1] - 1).tolist(), strict=True):
        cell = _plain(old := data[start:stop])
        if (cell := without_tags(cell, block.source, notes) if tags else cell) != old:
            pieces += [data[done:start], re.sub(rb"[\0\n\r]", b" ", cell)]
            done = stop
    return replace(block, data=b"".join([*pieces, data[done:]])) if pieces else block


def _plain(cell: bytes) -> bytes:
    """Undo a cell's escapes, unless some backslash in it is none, as in TeX or a path."""
    if literal := _BYTES.fullmatch(cell.strip()):
        return codecs.escape_decode(literal[2])[0].decode(errors="replace").encode()
    text = cell.decode() if b"\\" in cell else ""
    if not text or _TEX_OR_PATH.search(text) or re.search(r"\\[A-Za-z]", _ESCAPE.sub("", text)):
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


def without_tags(data: bytes, source: str, notes: Notes) -> bytes:
    """Drop HTML's usual tags but none of the text between them, and read its entities."""

    def character(entity: re.Match[bytes]) -> bytes:
        return re.sub(r"\s", " ", html.unescape(f"&{entity[1].decode()};")).encode()

    data, tags = _USUAL_TAG.subn(b" ", data) if b"<" in data else (data, 0)
    if tags:
        notes.leave_out("tag", "of HTML", source, tags)
    return _ENTITY.sub(character, data)


def holds_markup(data: bytes, *, much: bool = False) -> bool:
    """Say whether samples from all over a text hold markup, or `much` more than stray tags."""
    if (step := len(data) // _SAMPLES) > _SAMPLE_BYTES:
        data = b" ".join([data[k : k + _SAMPLE_BYTES] for k in range(0, len(data), step)])
    least = 1 + 2 * len(data) / _BYTES_A_TAG if much else len(data) / _BYTES_A_TAG
    return len(_TAG.findall(data)) + len(_ENTITY.findall(data)) > least


_DOC_TAG = re.compile(r"""(<doc\s(?:"[^"]*"|[^"<>])*>|<doc\s[^<>]*>|</doc>)""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r'(?<![\w:.-])([\w:.-]+)="([^"]*)"')
_ENTITIES = {"&quot;": '"', "&apos;": "'", "&#39;": "'", "&#x27;": "'", "&nbsp;": " "}

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_COMMENT = re.compile(r"#\s*([^=]+)=(.*)")
_NEW_PART = re.compile(r"#\s*(newdoc|newpar)\s*$")
_PLUS = "global.columns"
_NOT_CONLLU = "{}: some lines lack the columns of CoNLL-U, and are left out."

CUE_TIME = r"(?:\d+:)?\d\d:\d\d[.,]\d+ +--> "
_CUE = re.compile(rf"\s*{CUE_TIME}")
_ROLLING_LINES = 8
_CUE_STYLE = re.compile(r"</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}")


def doc_content(stream: Stream, request: Request) -> Content:
    """Return each `doc` element as a document, with its attributes as fields."""
    first = _DOC_TAG.search(stream.head.decode(errors="replace"))
    names = [name for name, _ in _ATTRIBUTE.findall(first[0] if first else "")]
    return Content("WikiExtractor's format", "doc element", _docs(stream, request), Columns(names))


def _docs(stream: Stream, request: Request) -> Iterator[Record]:
    tag, parts = "", list[str]()  # Words outside any element are a document too, without fields.
    for line in chain(decoding.text_lines(stream), ["</doc>"]):
        for k, part in enumerate(_DOC_TAG.split(line) if "<" in line else [line]):
            if k % 2 == 0:
                parts.append(part)
                continue
            if (text := "".join(parts).strip()) or tag:
                pairs = _ATTRIBUTE.findall(tag)
                yield _unescaped(text), {n: _unescaped(v) for n, v in pairs if request.wants(n)}
            tag, parts = "" if part.startswith("</") else part, []


def conllu_content(stream: Stream, request: Request) -> Content:
    """Return each sentence as a document, with its comments as fields. Plus names its columns."""
    comments = _comments(stream.head.decode(errors="replace").splitlines(), "")
    names = comments.pop(_PLUS, "").lower().split() or _CONLLU
    place = tables.find_column(names, request.reading.text_column or "")
    if place is None and "form" not in names:
        raise EigenlexError(f"{stream.name} has no column FORM. Name another with --text-column.")
    columns = Columns([*comments]) if place is None else Columns([names[place], *comments], [0])
    sentences = _sentences(stream, names, "form" if place is None else names[place], request)
    return Content("CoNLL-U", "sentence", sentences, columns)


def _comments(lines: list[str], unnamed: str) -> dict[str, str]:
    """Return the fields in comments. A `newdoc` or a `newpar` without an id gets `unnamed`."""
    bare = {f"{new[1]} id": unnamed for new in map(_NEW_PART.match, lines) if new}
    return bare | {c[1].strip(): c[2].strip() for c in map(_COMMENT.match, lines) if c}


def _sentences(
    stream: Stream, names: Sequence[str], column: str, request: Request
) -> Iterator[Record]:
    lasting: dict[str, str] = {}  # A `newdoc` or `newpar` holds until the next one.
    for number, lines in enumerate(_paragraphs(decoding.text_lines(stream)), 1):
        fields = _comments(lines, f"{stream.name}, sentence {number}")
        fields.pop(_PLUS, None)
        lasting = {} if any(name.startswith("newdoc") for name in fields) else lasting
        lasting |= {name: fields[name] for name in fields if name.startswith(("newdoc", "newpar"))}
        rows = [line.split("\t") for line in lines if not line.startswith("#")]
        whole = [dict(zip(names, row, strict=False)) for row in rows if len(row) >= len(names)]
        if len(whole) < len(rows):
            request.notes.add(_NOT_CONLLU, stream.name)
            request.notes.leave_out("line", "outside CoNLL-U", stream.name, len(rows) - len(whole))
        if whole:
            kept = (lasting | fields).items()
            wanted = {n: value for n, value in kept if request.wants(n, is_text=n == "text")}
            yield " ".join(_words(whole, column)), wanted


def _words(rows: list[dict[str, str]], column: str) -> Iterator[str]:
    """Yield a column. The forms are those of the text: `don't`, and not its parts `do`, `n't`."""
    covered = 0
    for row in rows:
        number, _, last = row.get("id", "1").partition("-")
        if last.isdecimal() and column == "form":
            covered = int(last)
            yield row[column]
        elif number.isdecimal() and not last and int(number) > covered:
            yield row[column]


def subtitle_content(stream: Stream, request: Request) -> Content:
    """Return the words of all cues as one document, since a sentence runs over several."""
    cues = [cue for cue in _cues(stream) if cue]
    repeats = [_repeated(*pair) for pair in pairwise([[], *cues])]
    said = [[*chain.from_iterable(cue)] for cue in cues]
    # Captions roll if many cues start with the last lines of the one before. Those are said once.
    goes_on = sum(0 < old < len(words) for old, words in zip(repeats, said, strict=True))
    if 5 * goes_on >= len(cues):
        said = [words[old:] for old, words in zip(repeats, said, strict=True)]
        request.notes.leave_out("word", "that rolling captions repeat", stream.name, sum(repeats))
    return Content("subtitles", "file", [(" ".join(chain.from_iterable(said)), {})])


def _cues(stream: Stream) -> Iterator[list[list[str]]]:
    """Yield the words on each line of each cue. A line of blanks does not end one."""
    cue: list[list[str]] = []
    for lines in _paragraphs(decoding.text_lines(stream)):
        times = [k for k, line in enumerate(lines) if _CUE.match(line)]
        if times or not lines[0].startswith(("WEBVTT", "NOTE", "STYLE", "REGION")):
            # Above a cue's time stands its number, or in WebVTT its name.
            labels = {k - 1 for k in times if k == 1 or lines[k - 1].strip().isdigit()}
            for k, line in enumerate(lines):
                if k in times:
                    yield cue
                    cue = []
                elif k not in labels and (words := _unescaped(_CUE_STYLE.sub("", line)).split()):
                    cue.append(words)
    yield cue


def _repeated(before: list[list[str]], cue: list[list[str]]) -> int:
    """Return how many of a cue's first words are the last lines of the cue before."""
    words = [*chain.from_iterable(cue)]
    tails = ([*chain.from_iterable(before[k:])] for k in range(len(before))[-_ROLLING_LINES:])
    return next((len(tail) for tail in tails if words[: len(tail)] == tail), 0)


def _paragraphs(lines: Iterable[str]) -> Iterator[list[str]]:
    groups = groupby((line.rstrip("\r\n") for line in lines), lambda line: bool(line.strip()))
    return (list(group) for filled, group in groups if filled)


def _unescaped(text: str) -> str:
    from xml.sax.saxutils import unescape  # It imports much of the web's machinery.

    return unescape(text, _ENTITIES)

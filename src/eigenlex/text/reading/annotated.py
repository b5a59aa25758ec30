"""Text with a notation around it: WikiExtractor's `doc` elements, CoNLL-U, and subtitles."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from eigenlex.formats.files.decoding import text_lines
from eigenlex.formats.files.streams import Stream
from eigenlex.formats.files.tables import find_column
from eigenlex.text.reading.content import Columns, Content, Record, Request

_DOC_TAG = re.compile(r"""(<doc\s(?:"[^"]*"|[^"<>])*>|<doc\s[^<>]*>|</doc>)""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r'(?<![\w:.-])([\w:.-]+)="([^"]*)"')
_ENTITIES = {"&quot;": '"', "&apos;": "'", "&#39;": "'", "&#x27;": "'"}

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_FORM = _CONLLU.index("form")
_COMMENT = re.compile(r"#\s*([^=]+)=(.*)")
_NOT_CONLLU = "{}: some lines lack the ten columns of CoNLL-U, and are left out."

CUE_TIME = r"(?:\d+:)?\d\d:\d\d[.,]\d+ +--> "
_CUE = re.compile(rf"\s*{CUE_TIME}")
_CUE_STYLE = re.compile(r"</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}")


def doc_content(stream: Stream, request: Request) -> Content:
    """Return each `doc` element as a document, with its attributes as fields."""
    first = _DOC_TAG.search(stream.head.decode(errors="replace"))
    names = [name for name, _ in _ATTRIBUTE.findall(first[0] if first else "")]
    return Content(
        "WikiExtractor's format", "doc element", _docs(text_lines(stream), request), Columns(names)
    )


def _docs(lines: Iterable[str], request: Request) -> Iterator[Record]:
    text: list[str] = []
    tag = ""  # Words outside any element are a document too, without fields.
    for line in lines:
        for k, part in enumerate(_DOC_TAG.split(line) if "<" in line else [line]):
            if k % 2 == 0:
                text.append(part)
                continue
            yield from _doc(tag, text, request)
            tag, text = "" if part.startswith("</") else part, []
    yield from _doc(tag, text, request)


def _doc(tag: str, lines: list[str], request: Request) -> Iterator[Record]:
    if (text := "".join(lines).strip()) or tag:
        pairs = ((n, v) for n, v in _ATTRIBUTE.findall(tag) if request.wants(n))
        yield _unescaped(text), {n: _unescaped(v) for n, v in pairs}


def conllu_content(stream: Stream, request: Request) -> Content:
    """Return each sentence as a document, with its comments as fields."""
    wanted = request.reading.text_column or ""
    place = find_column(_CONLLU, wanted)
    comments = map(_COMMENT.match, stream.head.decode(errors="replace").splitlines())
    names = [*dict.fromkeys(comment[1].strip() for comment in comments if comment)]
    columns = Columns(names) if place is None else Columns([_CONLLU[place], *names], [0])
    sentences = _sentences(stream, _FORM if place is None else place, request)
    return Content("CoNLL-U", "sentence", sentences, columns)


def _sentences(stream: Stream, place: int, request: Request) -> Iterator[Record]:
    lasting: dict[str, str] = {}  # A `newdoc` or `newpar` holds until the next one.
    for lines in _paragraphs(text_lines(stream)):
        comments = filter(None, map(_COMMENT.match, lines))
        fields = {comment[1].strip(): comment[2].strip() for comment in comments}
        lasting |= {name: fields[name] for name in fields if name.startswith(("newdoc", "newpar"))}
        rows = [line.split("\t") for line in lines if not line.startswith("#")]
        whole = [row for row in rows if len(row) >= len(_CONLLU)]
        if len(whole) < len(rows):
            request.notes.add(_NOT_CONLLU, stream.name)
            request.notes.leave_out("line", "outside CoNLL-U", stream.name, len(rows) - len(whole))
        if whole:
            kept = (lasting | fields).items()
            wanted = {n: value for n, value in kept if request.wants(n, is_text=n == "text")}
            yield " ".join(_words(whole, place)), wanted


def _words(rows: list[list[str]], place: int) -> Iterator[str]:
    """Yield a column. The forms are those of the text: `don't`, and not its parts `do`, `n't`."""
    covered = 0
    for row in rows:
        number, _, last = row[0].partition("-")
        if last.isdecimal() and place == _FORM:
            covered = int(last)
            yield row[place]
        elif number.isdecimal() and not last and int(number) > covered:
            yield row[place]


def subtitle_content(stream: Stream, _: Request) -> Content:
    """Return the words of all cues as one document, since a sentence runs over several."""
    said: list[str] = []
    for lines in _paragraphs(text_lines(stream)):
        times = [k for k, line in enumerate(lines) if _CUE.match(line)]
        if times or not lines[0].startswith(("WEBVTT", "NOTE", "STYLE", "REGION")):
            # Above a cue's time stands its number, or in WebVTT its name.
            labels = {k - 1 for k in times if k == 1 or lines[k - 1].strip().isdigit()}
            said += [line for k, line in enumerate(lines) if k not in times and k not in labels]
    text = _unescaped(_CUE_STYLE.sub("", " ".join(said)))
    return Content("subtitles", "file", [(text, {})])


def _paragraphs(lines: Iterable[str]) -> Iterator[list[str]]:
    groups = groupby((line.rstrip("\r\n") for line in lines), lambda line: bool(line.strip()))
    return (list(group) for filled, group in groups if filled)


def _unescaped(text: str) -> str:
    from xml.sax.saxutils import unescape  # It imports much of the web's machinery.

    return unescape(text, _ENTITIES)

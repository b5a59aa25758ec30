"""Text with a notation around it: WikiExtractor's `doc` elements, CoNLL-U, and subtitles."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.decoding import text_lines
from eigenlex.formats.files.streams import Stream
from eigenlex.formats.files.tables import find_column
from eigenlex.text.reading.content import Columns, Content, Record, Request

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
    for line in chain(text_lines(stream), ["</doc>"]):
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
    place = find_column(names, request.reading.text_column or "")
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
    for number, lines in enumerate(_paragraphs(text_lines(stream)), 1):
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
    """Return the words of all cues as one document, since a sentence runs over several.

    Captions roll if many cues start with the last lines of the one before. Those are said once.
    """
    cues = [cue for cue in _cues(stream) if cue]
    repeats = [_repeated(*pair) for pair in pairwise([[], *cues])]
    said = [[*chain.from_iterable(cue)] for cue in cues]
    goes_on = sum(0 < old < len(words) for old, words in zip(repeats, said, strict=True))
    if 5 * goes_on >= len(cues):
        said = [words[old:] for old, words in zip(repeats, said, strict=True)]
        request.notes.leave_out("word", "that rolling captions repeat", stream.name, sum(repeats))
    return Content("subtitles", "file", [(" ".join(chain.from_iterable(said)), {})])


def _cues(stream: Stream) -> Iterator[list[list[str]]]:
    """Yield the words on each line of each cue. A line of blanks does not end one."""
    cue: list[list[str]] = []
    for lines in _paragraphs(text_lines(stream)):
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

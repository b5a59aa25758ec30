"""Files, folders, patterns, standard input or documents in memory, and the reader for each."""

import glob
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eigenlex.errors import EigenlexError
from eigenlex.formats.files import decoding, limits, streams, tables
from eigenlex.formats.files.streams import NotTextError, Stream, is_packed
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.manifest import is_stored
from eigenlex.text.account import Notes
from eigenlex.text.reading import markup, rows, wikipedia
from eigenlex.text.reading.content import Content, Request
from eigenlex.text.reading.plain_text import MANY_FILES, MAX_TEXT_BYTES, prose_content, unit_among
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizer import UNSPACED

Sources = StrPath | Iterable[StrPath] | Iterable[Iterable[str]] | Iterable[Mapping[str, object]]
"""Paths, glob patterns or `-`; or documents: strings, lists of tokens, dictionaries, a frame."""

_ONE_WORD = re.compile(rf"[^\s{UNSPACED}]+")
_TEXT_SUFFIX = re.compile(
    r"(?i).*\.(txt|text|md|[ctp]sv|tab|jsonl?|ndjson|parquet|xls[xmb]?|ods|x?html?|xml|conllup?"
    r"|srt|vtt|gz|bz2|xz|zstd?|zip|tar|tgz|pdf|docx?|rtf)"
)
_ROOTED = re.compile(r"(?:[/\\]|~[/\\]|\.\.?[/\\]|[A-Za-z]:\\).*")


@dataclass(frozen=True)
class InMemory:
    """Documents, even if they look like paths."""

    documents: Iterable[Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.documents)


def sort_sources(sources: Sources) -> tuple[list[Any], Iterator[Any] | None]:
    """Return the sources if they name files; or else the first few, and all as documents."""
    if isinstance(sources, str | os.PathLike):
        return [sources], None
    if isinstance(sources, Mapping | bytes):
        raise EigenlexError(
            f"Cannot read a {type(sources).__name__} as text. Pass its documents: a list of"
            " strings, a list of dictionaries, or a data frame."
        )
    if any(hasattr(sources, method) for method in ("itertuples", "iter_rows", "to_batches")):
        sources = rows.frame_rows(sources)
    if not isinstance(sources, Iterable):
        raise EigenlexError(f"Cannot read {sources!r} as text. Pass paths, or a list of strings.")
    rest: Iterator[Any] = iter(sources)
    first = list(islice(rest, 100))
    if first and not isinstance(sources, InMemory) and _are_paths(first):
        return [*first, *rest], None
    return first, chain(first, rest)


def find_paths(sources: Iterable[StrPath]) -> list[Path]:
    """Return the files and folders that paths or glob patterns name."""
    paths = []
    for source in sources:
        if not isinstance(source, str | os.PathLike) or not os.fspath(source):
            raise EigenlexError(f"{source!r} is not a path. Pass only paths, or only documents.")
        name = os.fspath(source) if os.path.exists(source) else os.path.expanduser(source)
        if name == "-" or os.path.exists(name):
            paths.append(Path(name))
        elif "\n" in name or "\0" in name or len(name) > 4096:
            raise EigenlexError(f"{name[:50]!r}... is not a path. Pass text as a list of strings.")
        elif matches := list(map(Path, glob.glob(name, recursive=True))):
            matches.sort(key=lambda path: path.parts)  # Windows' own order ignores case.
            paths += [path for path in matches if not ("**" in name and path.is_dir())]
        else:
            is_text = isinstance(source, str) and not _TEXT_SUFFIX.fullmatch(name)
            hint = " If it is text, pass each document as a list of its words." if is_text else ""
            raise EigenlexError(f"{name[:300]} does not exist. Check the path.{hint}")
    return paths


def _are_paths(sources: list[Any]) -> bool:
    """Tell paths from documents, so that a mistyped path is an error and a sentence is not."""
    if isinstance(sources[0], os.PathLike) or all(map(_looks_like_path, sources)):
        return True
    # A first document may happen to be a folder's name, such as `data`, if sentences follow it.
    sentences = sum(isinstance(s, str) and s.count(" ") > 1 and not _exists(s) for s in sources)
    return _exists(sources[0]) and (2 * sentences < len(sources) or "/" in sources[0])


def _exists(source: object) -> bool:
    is_name = isinstance(source, str) and source.strip(". ") != ""
    return is_name and (source == "-" or os.path.exists(str(source)))


def _looks_like_path(source: object) -> bool:
    if not isinstance(source, str) or len(source) >= 300 or "\n" in source or "\0" in source:
        return isinstance(source, os.PathLike)
    if re.search(r"[a-z]+://|www\.", source) and not _ONE_WORD.fullmatch(source):
        return False
    if _ONE_WORD.fullmatch(source) or _TEXT_SUFFIX.fullmatch(source):
        return True
    name = os.path.expanduser(source)
    folder = os.path.dirname(name)
    beside = _ROOTED.fullmatch(source) and len(folder) > 1 and os.path.isdir(folder)
    return bool(beside or next(glob.iglob(name, recursive="/" in name), None))


SHARE_BYTES = 1 << 26
"""About how much text a share holds, unless one file has more."""
_OPENING_BYTES = 1 << 12  # Opening a file costs as much as reading so many bytes.
_PACKING = 4


class Span(NamedTuple):
    """A range of the bytes of a plain text, cut between words, and the line on which it starts."""

    start: int
    stop: int
    line: int = 1


@dataclass(frozen=True)
class File:
    """A file to read, or a `span` of one, with its `name` below the folder that all files share."""

    path: Path
    name: str
    found: bool  # Whether it was in a folder.
    size: int  # 0 for a pipe.
    changed: int
    packed: bool  # Whether it is compressed or an archive, and not tiny.
    share: int  # Neighbours have the same number, or the next.
    span: Span | None = None


def list_files(paths: Sequence[Path]) -> tuple[str, list[File]]:
    """Return the folder that all the paths share, and their files."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    folders = {(path if path.is_dir() else path.parent).parts for path in whole}
    levels = takewhile(lambda names: len({*names}) == 1, zip(*folders, strict=False))
    shared = [names[0] for names in levels]
    files, share, held = [], 0, 0
    for path, full in zip(paths, whole, strict=True):
        above, depth = full.parts[len(shared) :], len(path.parts)
        if (is_folder := str(path) != "-" and path.is_dir()) and is_stored(path):
            advice = "Pass text, or counts alone."
            raise EigenlexError(f"{path} is a model or counts, not text. {advice}")
        if not (found := streams.files_under(path) if is_folder else [path]):
            raise EigenlexError(f"{path} holds no files. Check the path.")
        for file in found:
            size, changed = file_state(file)
            packed = size > 1 << 16 and is_packed(file)
            weight = _OPENING_BYTES + size * (_PACKING if packed else 1)
            if held and held + weight > SHARE_BYTES:
                share, held = share + 1, 0
            held += weight
            name = "/".join((*above, *file.parts[depth:]))
            files.append(File(file, name, is_folder, size, changed, packed, share))
    return Path(*shared).as_posix(), files


def file_state(path: Path) -> tuple[int, int]:
    """Return a file's size and time of change. One that is missing is named when it is read."""
    try:
        state = os.stat(path)
    except OSError:
        return 0, 0
    return state.st_size, state.st_mtime_ns


_NO_PROSE = re.compile(
    r"(?i)(?:\.(?:ai|eps|p[bgp]m|ps|svg|x[bp]m|gif|jpe?g|png|tiff?|mp[34]|pcm|wav)"
    r"|_files[/\\].*\.(?:css|js|download)|\bdesktop\.ini)$"
)
"""Pictures and sound, some made of letters; and what browsers and Windows leave in a folder."""
_CONTROLS = bytes([*range(9), *range(14, 26), *range(28, 32)])
_VOTES = 15

_READERS = {
    "csv": rows.table_content,
    "jsonl": rows.json_content,
    "wikipedia": wikipedia.wikipedia_content,
    "doc": markup.doc_content,
    "conllu": markup.conllu_content,
    "subtitles": markup.subtitle_content,
}
_GUESSED = "{}: this is read as a table. Pass --input-format=text to read every line whole."
_DOUBTFUL = (
    "{}: this looks like a table, but every column is read as text. Pass --input-format=csv,"
    " with --text-column to choose the text, or --input-format=text if this is right."
)
_NOT_TEXT = "{} is not text. Save it as plain text or as CSV."
_ODD_NAME = "{}: this looks like a picture, a sound or a program's file, but is read as text."


def stream_content(stream: Stream, request: Request, unit: str | None, *, alone: bool) -> Content:
    """Return the documents of one file, by `unit` if it is plain text."""
    reading, notes = request.reading, request.notes
    if stream.head.startswith(b"PAR1") and b"\0" in stream.head:
        return rows.parquet_content(stream, request)
    if document := markup.document_text(stream, notes):
        return replace(prose_content(document[1], request, "file"), kind=document[0], stripped=True)
    is_odd = _NO_PROSE.search(stream.name) or stream.head.startswith(b"%!PS")
    if is_odd and reading.input_format is None:  # Only a file given alone is read against its name.
        if not alone or b"\0" in stream.head:
            raise NotTextError(_NOT_TEXT.format(stream.name))
        notes.add(_ODD_NAME, stream.name)
    stream = _decoded(stream, request)
    if (kind := kind_of(stream, reading)) in _READERS:
        return _READERS[kind](stream, request)
    if kind == rows.GUESSED_TABLE:
        notes.add(_GUESSED, stream.name)
        return rows.table_content(stream, request, guessed=True)
    if kind == rows.DOUBTFUL_TABLE:
        notes.add(_DOUBTFUL, stream.name)
    if kind in {"html", "xml"} and reading.markup != "keep":
        text = markup.page_text(stream, kind, notes)
        return replace(prose_content(text, request, "file"), kind=kind.upper(), stripped=True)
    content = prose_content(stream, request, unit)
    if reading.markup or reading.tokenizer == "whitespace" or not markup.holds_markup(stream.head):
        return content
    lines = content.blocks or ()
    blocks = (replace(b, data=markup.without_tags(b.data, stream.name, notes)) for b in lines)
    return replace(content, kind="text with HTML", blocks=blocks)


def is_by_line(path: Path, reading: Reading, unit: str | None) -> bool:
    """Say whether a file's bytes go to the scan as they are, with a document on each line."""
    changed = reading.where or reading.markup == "strip" or reading.errors != "strict"
    if changed or is_packed(path):
        return False
    with streams.open_stream(path) as stream, suppress(EigenlexError):  # Reading it will tell.
        if decoding.codec_of(stream.head, reading.encoding) == "utf-8":
            content = stream_content(stream, Request(reading, notes := Notes()), unit, alone=False)
            return (content.kind, content.unit, notes.omissions()) == ("plain text", "line", [])
    return False


def shared_unit(files: Sequence[File], reading: Reading) -> str | None:
    """Return what a document is in all the plain texts among some files; None if there is one."""
    suffixes = [streams.packed_suffix(file.name) for file in files]
    pages = sum(suffix in _PAGES for suffix in suffixes)
    files = [f for f, end in zip(files, suffixes, strict=True) if end not in _NOT_PLAIN]
    files = [file for file in files if file.size and not _NO_PROSE.search(file.name)]
    several = pages + len(files) > 1
    if reading.documents or not files or not (several or is_packed(files[0].path)):
        return None
    # A few files vote, drawn evenly from all the bytes, so that a note beside a corpus has no say.
    ends = np.cumsum([file.size for file in files])
    drawn = Counter(np.searchsorted(ends, (np.arange(_VOTES) + 0.5) * ends[-1] / _VOTES).tolist())
    votes: defaultdict[str, float] = defaultdict(float)
    for place, weight in drawn.items():
        texts = list(_plain_texts(files[place], reading))
        if not (several or texts[1:]):
            return None
        many, total = max(pages + len(files), len(texts)), sum(size for _, size in texts)
        for head, size in texts:
            votes[unit_among(head, size, many)] += weight * size / total
    return max(votes, key=votes.__getitem__, default=None)


def _plain_texts(file: File, reading: Reading) -> Iterator[tuple[bytes, int]]:
    """Yield the start and the size of a plain text, or of the first few in an archive."""
    request = Request(reading, Notes())
    members = streams.open_streams(file.path, limits.FREE_TEXT_BYTES)
    with closing(members), suppress(EigenlexError):  # A fault is told when the file is read.
        for stream in islice(members, 2 * MANY_FILES):
            with suppress(NotTextError):
                text = _decoded(stream, request)
                if text.head and not stream.sheet and kind_of(text, reading) == "text":
                    yield text.head, (size := file.size if stream.path else len(next(text.pieces)))
                    if size >= MAX_TEXT_BYTES:
                        return


def _decoded(stream: Stream, request: Request) -> Stream:
    """Return a file as UTF-8, or refuse bytes that are no text in any encoding."""
    head, reading = stream.head, request.reading
    is_wide = decoding.codec_of(head, reading.encoding).startswith(("utf-16", "utf-32"))
    starts = head[:256], head[:4096]  # The header may be all that gives a format away.
    is_binary = any(len(s.translate(None, _CONTROLS)) < 0.98 * len(s) - 1 for s in starts)
    if is_binary and not (is_wide or stream.unreadable):
        if (codec := json.detect_encoding(head)) != "utf-8" and stream.suffix in _TEXT_SUFFIXES:
            raise EigenlexError(f"{stream.name} has many zero bytes. Try --encoding={codec}.")
        raise NotTextError(_NOT_TEXT.format(stream.name))
    encoding = reading.encoding or markup.declared_encoding(head)
    return decoding.as_utf8(stream, encoding, reading.errors, request.notes.add)


_BY_SUFFIX = {
    **dict.fromkeys(tables.TABLE_SUFFIXES, "csv"),
    **dict.fromkeys((*rows.BY_LINE_SUFFIXES, ".json"), "jsonl"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    **dict.fromkeys((".conllu", ".conllup"), "conllu"),
}
_TEXT_SUFFIXES = {".txt", ".text", ".md", ".xml", *_BY_SUFFIX}
_PAGES = {".xml", ".html", ".htm", ".pdf", ".docx", ".rtf"}
_NOT_PLAIN = {".parquet", ".xlsx", *_PAGES, *_BY_SUFFIX}
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_PROLOG = rb"(?:\s|<\?[^>]*>|<!--.*?-->)*+"
_BY_START = {
    "jsonl": _JSON,
    "html": re.compile(_PROLOG + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.DOTALL),
    "doc": re.compile(rb"""\s*<doc\s+[\w:.-]+=["']""", re.IGNORECASE),
    "xml": re.compile(rb"(?s)\s*<\?xml\s|" + _PROLOG + rb"<(?:!DOCTYPE\s|TEI[\s>.]|teiCorpus)"),
    "conllu": re.compile(
        rb"\s*# *global\.columns *=|(?:\s|#[^\r\n]*)*+1(?:-\d+)?(?:\t[^\t\r\n]+){5}\t(?:\d+|_)\t"
    ),
    "subtitles": re.compile(rb"WEBVTT\s|\s*\d+\s+" + markup.CUE_TIME.encode()),
}


def kind_of(stream: Stream, reading: Reading) -> str:
    """Return an `--input-format`, `wikipedia`, `doc`, `subtitles` or a table in doubt."""
    if reading.input_format is not None:
        return reading.input_format
    kind = "jsonl" if rows.ASSIGNMENT.match(stream.head) else _BY_SUFFIX.get(stream.suffix)
    if kind not in {"csv", "jsonl"} and wikipedia.DUMP.match(stream.head):
        return "wikipedia"
    if kind == "csv" and (wikipedia.DUMP.match(stream.head) or _JSON.match(stream.head)):
        kind = None  # No table starts so.
    kind = kind or next((k for k, start in _BY_START.items() if start.match(stream.head)), None)
    return kind or ("xml" if stream.suffix == ".xml" else rows.table_or_text(stream, reading))

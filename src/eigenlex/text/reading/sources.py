"""Sources: files, folders, patterns, standard input, or documents in memory."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.streams import STANDARD_INPUT, files_under, is_packed
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.manifest import is_stored
from eigenlex.text.reading.records import frame_rows
from eigenlex.text.tokenizer import UNSPACED

Sources = StrPath | Iterable[StrPath] | Iterable[Iterable[str]] | Iterable[Mapping[str, object]]
"""Paths, glob patterns or `-`; or documents: strings, lists of tokens, dictionaries, a frame."""

_ONE_WORD = re.compile(rf"[^\s{UNSPACED}]+")
_TEXT_SUFFIX = re.compile(
    r".*\.(txt|text|md|[ctp]sv|tab|jsonl?|ndjson|parquet|xls[xmb]?|ods|x?html?|xml|conllup?|srt|vtt"
    r"|gz|bz2|xz|zstd?|zip|tar|tgz|pdf|docx?|rtf)",
    re.IGNORECASE,
)
_ROOTED = re.compile(r"(?:[/\\]|~[/\\]|\.\.?[/\\]|[A-Za-z]:\\).*")
_ADDRESS = re.compile(r"[a-z]+://|www\.")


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
        sources = frame_rows(sources)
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
    if _ADDRESS.search(source) and not _ONE_WORD.fullmatch(source):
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
    """A file to read, or a `span` of one, with its `name` below the folder that all files share.

    `found` says that it was in a folder, and `packed` that it is compressed or an archive, and not
    tiny. A pipe's `size` is 0. Neighbours have the same number of a `share`, or the next.
    """

    path: Path
    name: str
    found: bool
    size: int
    changed: int
    packed: bool
    share: int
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
        if (is_folder := path != STANDARD_INPUT and path.is_dir()) and is_stored(path):
            raise EigenlexError(f"{path} is a model or counts. Pass text, or counts alone.")
        if not (found := files_under(path) if is_folder else [path]):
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

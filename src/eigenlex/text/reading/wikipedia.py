"""The articles of a Wikipedia XML dump: one document each."""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any
from xml.parsers import expat

from eigenlex.errors import EigenlexError, as_written
from eigenlex.formats.files import limits
from eigenlex.formats.files.streams import Stream
from eigenlex.runtime.extras import require
from eigenlex.runtime.resources import current
from eigenlex.text.account import Notes
from eigenlex.text.reading.content import Columns, Content, Record, Request
from eigenlex.text.reading.wikitext import clean_pages

_DUMP = re.compile(rb"\s*(<\?xml[^>]*>\s*)?(<!DOCTYPE|<)\s*mediawiki\b")
_BATCH_CHARACTERS = 1 << 20
_IDLE_SECONDS = 10
"""After this long without work a process ends, so that none outlives a run that was killed."""
_BATCHES_ALONE = 16
"""A dump of fewer batches is done before processes would have started."""


def is_dump(head: bytes) -> bool:
    """Say whether a file is an export of MediaWiki."""
    return _DUMP.match(head) is not None


def wikipedia_content(stream: Stream, request: Request) -> Content:
    """Return each article's prose, leaving out redirects and the pages of other namespaces."""
    dump = _Dump(stream.name)

    def articles() -> Iterator[Record]:
        for text in _cleaned(dump, stream, request):
            title = dump.titles.popleft()
            yield text, {"title": title} if request.wants("title") else {}
        request.notes.leave_out("page", "outside the articles", count=dump.others)

    return Content("a Wikipedia dump", "article", articles(), Columns(["title"]))


def _cleaned(dump: "_Dump", stream: Stream, request: Request) -> Iterator[str]:
    notes = request.notes
    batches = dump.batches(stream)
    first = list(islice(batches, _BATCHES_ALONE))
    namespaces, workers = frozenset(dump.namespaces), current().threads
    large = workers > 1 and len(first) == _BATCHES_ALONE
    if not large or (pool := _pool(workers, stream.name, notes)) is None:
        for batch in chain(first, batches):
            yield from clean_pages(batch, namespaces)
        return
    pending: deque[Future[list[str]]] = deque()
    try:
        for batch in chain(first, batches):
            pending.append(pool.submit(clean_pages, batch, namespaces))
            if len(pending) > 3 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(kill_workers=True)


def _pool(workers: int, name: str, notes: Notes) -> Any:
    # The standard pool would run the user's script again in each process, unless it is guarded.
    try:
        loky = require("joblib.externals.loky", "wiki", "{}: cleaning a dump on every core")
    except EigenlexError as missing:
        notes.add(as_written(missing), name)
        return None
    return loky.ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS)


@dataclass
class _Dump:
    """The state of the XML parser. Only the page in hand is held."""

    name: str
    namespaces: set[str] = field(default_factory=lambda: {"file", "image", "media", "category"})
    titles: deque[str] = field(default_factory=deque)
    others: int = 0
    _page: dict[str, str] = field(default_factory=dict)
    _text: list[str] = field(default_factory=list)
    _batch: list[str] = field(default_factory=list)
    _full: list[list[str]] = field(default_factory=list)
    _size: int = 0
    _depth: int = 0
    _closed: bool = False

    def batches(self, stream: Stream) -> Iterator[list[str]]:
        parser, waiting = expat.ParserCreate("utf-8"), 0
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.StartDoctypeDeclHandler = lambda *_: self._refuse("a DOCTYPE")
        try:
            for piece in stream.pieces:
                self._closed = False
                parser.Parse(piece)
                waiting = 0 if self._closed else waiting + len(piece)
                if waiting > limits.MAX_LINE_BYTES:
                    self._refuse(f"an element of over {limits.MAX_LINE_BYTES >> 20} MB")
                yield from self._full
                self._full.clear()
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise EigenlexError(
                f"{self.name} is cut short or damaged ({error}). Get a whole copy."
            ) from None
        yield from [*self._full, self._batch]

    def _refuse(self, what: str) -> None:
        raise EigenlexError(f"{self.name} has {what}, which no dump has. Check the file.")

    def _start(self, tag: str, _: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > 32:
            self._refuse("elements nested over 32 deep")
        if tag == "page":
            self._page.clear()
        self._text.clear()

    def _end(self, tag: str) -> None:
        self._depth, self._closed = self._depth - 1, True
        if tag in {"title", "ns", "redirect", "text"}:  # Of several revisions, the last stays.
            self._page[tag] = "".join(self._text)
        elif tag == "namespace" and self._text:
            self.namespaces.add("".join(self._text).lower())
        elif tag == "page" and not self._is_article():
            self.others += 1
        elif tag == "page":
            self.titles.append(self._page.get("title", ""))
            self._batch.append(self._page["text"])
            self._size += len(self._page["text"]) + 1
            if self._size >= _BATCH_CHARACTERS:
                self._full.append(self._batch)
                self._batch, self._size = [], 0

    def _is_article(self) -> bool:
        page = self._page
        prefix, colon, _ = page.get("title", "").partition(":")
        main = (
            page["ns"] == "0" if "ns" in page else not (colon and prefix.lower() in self.namespaces)
        )
        redirect = "redirect" in page or page.get("text", "")[:9].upper() == "#REDIRECT"
        return main and "text" in page and not redirect

"""The articles of a Wikipedia XML dump: one document each."""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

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
    dump = _Dump()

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
    """What a dump has shown so far. Only the page in hand is held."""

    namespaces: set[str] = field(default_factory=lambda: {"file", "image", "media", "category"})
    titles: deque[str] = field(default_factory=deque)
    others: int = 0

    def batches(self, stream: Stream) -> Iterator[list[str]]:
        batch, size, text = [], 0, None
        for tag, element in _elements(stream):
            if tag == "namespace":
                self.namespaces.add((element.text or "file").lower())
            elif tag == "revision":  # Of several, the last stays.
                text = element.findtext("{*}text")
            elif text is not None and self._is_article(element, text):
                self.titles.append(element.findtext("{*}title", ""))
                batch.append(text)
                size, text = size + len(text) + 1, None
            else:
                self.others, text = self.others + 1, None
            if size >= _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        yield batch

    def _is_article(self, page: Any, text: str) -> bool:
        prefix, colon, _ = page.findtext("{*}title", "").partition(":")
        space = page.findtext("{*}ns")
        main = not (colon and prefix.lower() in self.namespaces) if space is None else space == "0"
        return main and page.find("{*}redirect") is None and text[:9].upper() != "#REDIRECT"


def _elements(stream: Stream) -> Iterator[tuple[str, Any]]:
    """Yield each namespace, revision and page with its tag, and then let it go."""
    from lxml import etree

    tags, waiting = ["{*}namespace", "{*}revision", "{*}page"], 0
    parser = etree.XMLPullParser(tag=tags, encoding="utf-8", resolve_entities=False)
    try:
        for piece in stream.pieces:
            parser.feed(piece)
            waiting += len(piece)
            for _, element in parser.read_events():
                yield element.tag.rpartition("}")[2], element
                element.clear()
                while (old := element.getprevious()) is not None and old.tag == element.tag:
                    element.getparent().remove(old)
                waiting = 0
            if waiting > limits.MAX_LINE_BYTES:
                raise SyntaxError(f"a page has over {limits.MAX_LINE_BYTES >> 20} MB")
        parser.close()
    except SyntaxError as error:
        raise EigenlexError(
            f"{stream.name} is cut short or damaged ({error.msg}). Get a whole copy."
        ) from None

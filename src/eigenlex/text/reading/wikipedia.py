"""The articles of a Wikipedia XML dump: one document each."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from eigenlex.errors import EigenlexError, as_written
from eigenlex.formats.files import limits
from eigenlex.formats.files.streams import Stream
from eigenlex.runtime.extras import require
from eigenlex.runtime.resources import current
from eigenlex.text.account import Notes
from eigenlex.text.reading import blocks, wikitext
from eigenlex.text.reading.content import Columns, Content, Record, Request

DUMP = re.compile(rb"\s*(<\?xml[^>]*>\s*)?(<!DOCTYPE|<)\s*mediawiki\b")
"""The start of an export of MediaWiki."""
_BATCH_CHARACTERS = 1 << 20
_IDLE_SECONDS = 10
"""After this long without work a process ends, so that none outlives a run that was killed."""
_BATCHES_ALONE = 16
"""A dump of fewer batches is done before processes would have started."""


def wikipedia_content(stream: Stream, request: Request) -> Content:
    """Return each article's prose, leaving out redirects and the pages of other namespaces."""
    return Content("a Wikipedia dump", "article", _articles(stream, request), Columns(["title"]))


def _articles(stream: Stream, request: Request) -> Iterator[Record]:
    namespaces, titles = {"file", "image", "media", "category"}, deque[str]()
    pages = _pages(stream, namespaces, titles, request.notes)
    batches = blocks.in_groups(pages, lambda page: len(page) + 1, _BATCH_CHARACTERS)
    first = list(islice(batches, _BATCHES_ALONE))
    clean = partial(wikitext.clean_pages, namespaces=frozenset(namespaces))
    each: Any = map
    if current().threads > 1 and len(first) == _BATCHES_ALONE:
        try:
            loky = require("joblib.externals.loky", "wiki", "{}: cleaning a dump on every core")
            each = partial(_in_processes, loky)
        except EigenlexError as missing:
            request.notes.add(as_written(missing), stream.name)
    for text in chain.from_iterable(each(clean, chain(first, batches))):
        title = titles.popleft()
        yield text, {"title": title} if request.wants("title") else {}


def _in_processes(loky: Any, work: Any, items: Iterable[Any]) -> Iterator[Any]:
    # The standard pool would run the user's script again in each process, unless it is guarded.
    workers, pending = current().threads, deque[Any]()
    pool = loky.ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 3 * workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(kill_workers=True)


def _pages(stream: Stream, namespaces: set[str], titles: deque[str], notes: Notes) -> Iterator[str]:
    """Yield the markup of each article, and add to the `namespaces` and the `titles`."""
    text = None
    for tag, element in _elements(stream):
        if tag == "namespace":
            namespaces.add((element.text or "file").lower())
        elif tag == "revision":  # Of several, the last stays.
            text = element.findtext("{*}text")
        else:
            title, space = element.findtext("{*}title", ""), element.findtext("{*}ns")
            prefix, colon, _ = title.lower().partition(":")
            main = not (colon and prefix in namespaces) if space is None else space == "0"
            main &= element.find("{*}redirect") is None
            if main and text is not None and text[:9].upper() != "#REDIRECT":
                titles.append(title)
                yield text
            else:
                notes.leave_out("page", "outside the articles")
            text = None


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

"""Wikipedia's dumps, in either of Wikimedia's layouts. Each has a list of checksums.

The old one has a wiki's articles in one file. The MediaWiki Content File Exports, which replace
it, have all current pages in several parts, once a month.
"""

import re
import shutil
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from eigenlex.errors import EigenlexError, as_written, warn
from eigenlex.formats.datasets.download import (
    ASK_FOR_CONTACT,
    AbsentError,
    Remote,
    contact,
    download,
    read_page,
)
from eigenlex.formats.files import limits
from eigenlex.runtime.progress import report
from eigenlex.runtime.resources import current, using

SITE = "https://dumps.wikimedia.org"
NAME = re.compile(
    r"wikipedia-(?P<language>[a-z]{2,12}(?:[-_][a-z]{1,12}){0,2})(?:-(?P<date>\d{8}))?"
)
_ARTICLES = "pages-articles.xml.bz2"
_EXPORTS = "other/mediawiki_content_current"
_PART = re.compile(r"^([0-9a-f]{64}) +\*?(?:\./)?((?:\w[\w.-]*/)*\w[\w.-]*\.bz2)\s*$", re.M | re.A)
_MONTHS = 4
_STALE = timedelta(days=62)


def fetch_dump(name: re.Match[str], site: str, folder: Path) -> Path:
    """Return the pages of one language, as of a date or else the latest. Those at hand will do.

    The one file of articles is preferred while it is still made, since it is smaller.
    """
    wiki, day = name["language"].replace("-", "_") + "wiki", name["date"]
    if at_hand := [*folder.glob(f"{wiki}-*-{_ARTICLES}"), *folder.glob(f"{wiki}-????-??-??")]:
        return max(at_hand)
    if site == SITE and not contact():
        warn(ASK_FOR_CONTACT)
    try:
        articles, made = _find_articles(site, wiki, day)
        if day is None and made < f"{date.today() - _STALE:%Y%m%d}":
            with suppress(AbsentError):
                return _fetch_export(site, wiki, _months(site, wiki, after=made), folder)
        _remove_unfinished(folder, wiki, articles.name)
        download(site, articles, folder)
        return folder / articles.name
    except AbsentError as error:
        problem = as_written(error)
    try:
        months = [f"{day[:4]}-{day[4:6]}-{day[6:]}"] if day else _months(site, wiki)
        return _fetch_export(site, wiki, months, folder)
    except AbsentError as error:
        raise EigenlexError(
            f"{problem} {as_written(error)} Check the language's code, or name the date of a"
            f" finished dump, as in wikipedia-{name['language']}-YYYYMM01."
        ) from None


def _find_articles(site: str, wiki: str, day: str | None) -> tuple[Remote, str]:
    """Return the file of articles, and the day on which it was made."""
    url = f"{site}/{wiki}/{day or 'latest'}/{wiki}-{day or 'latest'}-sha1sums.txt"
    entry = rf"^([0-9a-f]{{40}}) +\*?({wiki}-(\d{{8}})-{re.escape(_ARTICLES)})\s*$"
    listed = re.search(entry, read_page(url), re.MULTILINE)
    if listed is None:
        raise AbsentError(f"{url} lists no dump of the articles.")
    digest, file, made = listed.groups()
    return Remote(f"{wiki}/{made}/{file}", digest, limits.MAX_DOWNLOAD_BYTES), made


def _months(site: str, wiki: str, after: str = "") -> list[str]:
    """Return the dates of the last exports, latest first, from the index or else the calendar."""
    try:
        months = set(
            re.findall(r'href="[^"]*?(\d{4}-\d\d-\d\d)/?"', read_page(f"{site}/{_EXPORTS}/{wiki}/"))
        )
    except EigenlexError:  # A mirror need not have an index.
        months = set()
    months = months or {f"{date.today() - timedelta(days=28 * k):%Y-%m}-01" for k in range(_MONTHS)}
    return sorted((m for m in months if m.replace("-", "") > after), reverse=True)[:_MONTHS]


def _fetch_export(site: str, wiki: str, months: list[str], folder: Path) -> Path:
    """Return the folder of the first export that is finished, which its checksums signal."""
    for month in months:
        source = f"{site}/{_EXPORTS}/{wiki}/{month}/xml/bzip2"
        try:
            parts = _PART.findall(read_page(f"{source}/SHA256SUMS"))
        except AbsentError:
            continue
        if parts:
            remotes = [Remote(path, digest, limits.MAX_DOWNLOAD_BYTES) for digest, path in parts]
            _remove_unfinished(folder, wiki, f"{wiki}-{month}")
            return _download_parts(source, remotes, folder / f"{wiki}-{month}")
    raise AbsentError(f"{site}/{_EXPORTS}/{wiki} has no finished export for {', '.join(months)}.")


def _download_parts(source: str, parts: list[Remote], folder: Path) -> Path:
    """Fill a folder, which gets its name only once it has every part."""
    unfinished, listener = folder.with_name(f".{folder.name}.partial"), current().progress
    unfinished.mkdir(exist_ok=True)

    def overall(done: int, _stage: str, share: float | None) -> None:
        with using(progress=listener):
            report((done + (share or 0)) / len(parts))

    for done, part in enumerate(parts):
        with using(progress=listener and partial(overall, done)):
            download(source, part, unfinished)
    return unfinished.replace(folder)


def _remove_unfinished(folder: Path, wiki: str, wanted: str) -> None:
    """Remove what is left of earlier dumps, which will now never be finished."""
    for left in folder.glob(f".{wiki}-*.partial"):
        if left.name == f".{wanted}.partial":
            continue
        if left.is_dir():
            shutil.rmtree(left)
        else:
            left.unlink()

"""Public corpora and question sets, downloaded once into a folder for each name, and checked.

A download goes on where it stopped, and gets its name only once it is checked.

Wikipedia comes in either of Wikimedia's layouts, each with a list of checksums. The old one has a
wiki's articles in one file. The MediaWiki Content File Exports, which replace it, have all current
pages in several parts, once a month.
"""

import hashlib
import os
import re
import shutil
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from email.utils import parsedate_to_datetime
from functools import partial
from http.client import HTTPException
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from filelock import FileLock

from eigenlex._version import __version__
from eigenlex.errors import EigenlexError, as_written, warn
from eigenlex.formats.files import limits
from eigenlex.formats.files.streams import open_streams
from eigenlex.formats.storage.atomic import StrPath, flush, replacing, writing_to
from eigenlex.runtime.resources import current, using
from eigenlex.runtime.threads import report, stage

ASK_FOR_CONTACT = (
    "Wikimedia asks programs that download to name a contact, and may slow or refuse others. Set"
    " EIGENLEX_CONTACT to your email address or web page."
)
_TIMEOUT_SECONDS = 30
_PASSING = {408, 429, 500, 502, 503, 504}
_WAITS = 5
_LONGEST_WAIT_SECONDS = 600
_SILENT_WAIT_SECONDS = 5
_PIECE_BYTES = 1 << 20
Result = TypeVar("Result")


class AbsentError(EigenlexError):
    """A server that answers, and has no such file."""


def contact() -> str:
    """Return the contact that the user gave for servers, as a header can hold it."""
    given = " ".join(os.environ.get("EIGENLEX_CONTACT", "").split())
    return given.encode("ascii", "backslashreplace").decode()


@contextmanager
def _asking(url: str, start: int = 0) -> Iterator[Any]:
    """Ask for a file from a byte on, and turn each failure into an error that names its cause."""
    about = "; ".join(filter(None, [contact(), "bot that downloads corpora"]))
    headers = {"User-Agent": f"eigenlex/{__version__} ({about})"}
    if start:
        headers["Range"] = f"bytes={start}-"
    try:
        with urlopen(Request(url, headers=headers), timeout=_TIMEOUT_SECONDS) as response:
            yield response
    except HTTPError as error:
        error.close()
        answer = f"Cannot download {url}: the server answers {error.code} {error.reason}."
        if error.code in {404, 410}:
            raise AbsentError(f"{answer} A --mirror may have it.") from error
        raise EigenlexError(answer + _advice(error)) from error
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise EigenlexError(
                f"Cannot download {url}: the server's certificate is not trusted"
                f" ({cause.verify_message}). Check this machine's date. If a proxy signs your"
                " connections, or Python has no certificates, name your own in SSL_CERT_FILE."
            ) from None
        raise EigenlexError(
            f"Cannot download {url} ({cause}). If this machine is offline, connect it and run this"
            " again: the download goes on where it stopped."
        ) from error


def _persisting(url: str, attempt: Callable[[], Result], done: Callable[[], int] = int) -> Result:
    """Try again after a failure that may pass: at once if more is `done`, or else after a wait."""
    waits, most = 0, done()
    while True:
        try:
            return attempt()
        except EigenlexError as error:
            cause, seconds = error.__cause__, 2.0**waits
            if isinstance(cause, HTTPError):
                passing, seconds = cause.code in _PASSING, _retry_after(cause, otherwise=seconds)
            elif isinstance(cause, URLError):  # A machine that is offline is told so at once.
                passing = isinstance(cause.reason, ConnectionResetError | ssl.SSLEOFError)
            else:
                passing = isinstance(cause, OSError | HTTPException)
            if passing and done() > most:
                waits, most = 0, done()
                continue
            if not passing or waits == _WAITS or seconds > _LONGEST_WAIT_SECONDS:
                raise
        if seconds > _SILENT_WAIT_SECONDS:
            warn(f"The server of {url} is busy. Asking again in {seconds:.0f} seconds.")
        time.sleep(seconds)
        waits += 1


def _advice(error: HTTPError) -> str:
    advice = " Try later, or pass a --mirror."
    if (minutes := _retry_after(error, otherwise=0) / 60) >= 1:
        advice = f" It asks for a pause of {minutes:,.0f} minutes. Try then, or pass a --mirror."
    return f"{advice} {ASK_FOR_CONTACT}" if error.code in {403, 429} and not contact() else advice


def _retry_after(error: HTTPError, *, otherwise: float) -> float:
    """Return the seconds that a server asks us to wait, given as a number or as a date."""
    asked = error.headers.get("Retry-After", "").strip()
    try:
        if asked.isdigit():
            return float(int(asked))
        return max(parsedate_to_datetime(asked).timestamp() - time.time(), 0.0)
    except (ValueError, OverflowError):
        return otherwise


@dataclass(frozen=True)
class Remote:
    """A file at a `path` below a site, with its SHA-256 or SHA-1."""

    path: str
    digest: str
    max_bytes: int = 10**8  # Past this size it cannot be the right file.

    @property
    def name(self) -> str:
        """The file's own name."""
        return self.path.rpartition("/")[2]

    def matches(self, file: Path) -> bool:
        """Say whether a file on the disk is this one."""
        if not file.is_file():
            return False
        with file.open("rb") as content:
            found = hashlib.file_digest(content, "sha1" if len(self.digest) == 40 else "sha256")
        return found.hexdigest() == self.digest


def download(site: str, remote: Remote, folder: Path) -> None:
    """Put a file in a folder, unless it is there. The caller holds the folder's lock."""
    url, file = f"{site}/{remote.path}", folder / remote.name
    partial = folder / f".{remote.name}.partial"
    if remote.matches(file):
        return
    resumed = partial.exists()
    try:
        with writing_to(partial), partial.open("ab") as rest:
            _persisting(url, lambda: _append(url, rest, remote.max_bytes), rest.tell)
    finally:
        if partial.exists() and not partial.stat().st_size:
            partial.unlink()
    if remote.matches(partial):
        partial.replace(file)
        return
    partial.unlink(missing_ok=True)
    if not resumed:
        raise EigenlexError(
            f"{url} does not have the expected checksum, so it was not kept. Try again, or pass"
            " another --mirror."
        )
    download(site, remote, folder)  # The fault may have been in the earlier part.


def read_page(url: str) -> str:
    """Return the start of a text file."""

    def attempt() -> str:
        pieces = takewhile(lambda found: found[0] < 4 * _PIECE_BYTES, _pieces(url, 0))
        return b"".join(piece for _, piece, _ in pieces).decode(errors="replace")

    return _persisting(url, attempt)


def _append(url: str, file: BinaryIO, max_bytes: int) -> None:
    for start, piece, total in _pieces(url, file.tell()):
        if max(start + len(piece), total) > max_bytes:
            file.truncate(file.seek(0))
            raise EigenlexError(
                f"{url} is over {max_bytes:,} bytes, the limit for this file. Check the address."
            )
        if start < file.tell():  # The server cannot resume, and sends it all again.
            file.truncate(file.seek(start))
        file.write(piece)
        report(min(file.tell() / total, 1.0) if total else None)
    flush(file)


def _pieces(url: str, start: int) -> Iterator[tuple[int, bytes, int]]:
    """Yield each piece from `start` on with its place, and the file's size if that is told."""
    try:
        with _asking(url, start) as response:
            resumes = re.match(rf"bytes {start}-", response.headers.get("Content-Range", ""))
            place = start if response.status == 206 and resumes else 0
            total = 0 if response.length is None else place + response.length
            yield place, b"", total
            while piece := response.read1(_PIECE_BYTES):
                yield place, piece, total
                place += len(piece)
            if place < total:
                raise ConnectionError(f"the connection broke after {place:,} of {total:,} bytes")
    except EigenlexError as error:
        if getattr(error.__cause__, "code", None) != 416 or not start:  # 416: nothing is left.
            raise


_GITHUB = "https://raw.githubusercontent.com"
_DIGESTS = {
    "text8.zip": "a6640522afe85d1963ad56c05b0ede0a0c000dddc9671758a6cc09b7a38e5232",
    "questions-words.txt": "8c29b3332afc46f3fb8be04cb5297bf96f39aa7131272dff57869b4485b22a36",
    "BATS_3.0.zip": "bf94d47884be9ea83af369beeea7499ed25dcf0d",
    "semantic_bm.questions": "f1953f4dca25665100d70a1381e3abb9ab0e44b82e338e7c271b5913b21906cf",
    "syntactic.questions": "e14c75e7309f26b9e0782199d8fc22c147c2badd0d31e77ecfd6f09aa5b57433",
    "morphological.txt": "ed47740c28d5ce052f205e7ffff8e28dfefe451fcd39867bbe98ef710cc6bf4f",
    "semantic.txt": "aed64568e6350ce08f7b9e4af2bd8aadd7ff0498b812cd94c660638ed8ad1f4a",
    "wordsim353.zip": "4f12a5fe9650184662306f8ae72c7e6bb44c2627e0275e9f9c6eb067e3441a22",
    "SimLex-999.zip": "30f40eb18f41b08b65dfbc328f473e8b69ba444b1c9d053c1adde2324fc76315",
    "MEN.tar.gz": "3c4af1b7009c1ad75e03562f7f7bc5f51ff3a31a",
}


@dataclass(frozen=True)
class Dataset:
    """A corpus or a question set: one file, or several that are used as a folder."""

    about: str  # What it is, and whose.
    sites: tuple[str, ...]  # The publisher's folders, to be tried in turn.
    files: list[Remote]
    member: str | None = None  # The one file to take out of an archive that holds several sets.


def _files(*names: str) -> list[Remote]:
    return [Remote(name, _DIGESTS[name]) for name in names]


CATALOG = {
    "text8": Dataset(
        "17 million words of English Wikipedia (Mahoney)",
        ("https://mattmahoney.net/dc",),
        _files("text8.zip"),
    ),
    "google": Dataset(
        "19,544 English analogies (Mikolov, Chen, Corrado and Dean 2013)",
        (f"{_GITHUB}/tmikolov/word2vec/master", "http://download.tensorflow.org/data"),
        _files("questions-words.txt"),
    ),
    "bats": Dataset(
        "40 English relations of 50 pairs (Gladkova, Drozd and Matsuoka 2016)",
        (
            "https://vecto-data.s3-us-west-1.amazonaws.com",
            "https://s3.amazonaws.com/blackbirdprojects/tut_vsm",
        ),
        _files("BATS_3.0.zip"),
    ),
    "german": Dataset(
        "10,540 German analogies (Müller 2015)",
        (f"{_GITHUB}/devmount/GermanWordEmbeddings/master/data",),
        _files("semantic_bm.questions", "syntactic.questions"),
    ),
    "ca8": Dataset(
        "17,813 Chinese analogies (Li et al. 2018)",
        (f"{_GITHUB}/Embedding/Chinese-Word-Vectors/master/testsets/CA8",),
        _files("morphological.txt", "semantic.txt"),
    ),
    "wordsim353": Dataset(
        "353 English pairs rated for relatedness (Finkelstein et al. 2002)",
        ("https://gabrilovich.com/resources/data/wordsim353",),
        _files("wordsim353.zip"),
        "combined.tab",
    ),
    "simlex999": Dataset(
        "999 English pairs rated for similarity (Hill, Reichart and Korhonen 2015)",
        ("https://fh295.github.io",),
        _files("SimLex-999.zip"),
        "SimLex-999.txt",
    ),
    "men": Dataset(
        "3,000 English pairs rated for relatedness (Bruni, Tran and Baroni 2014)",
        ("https://staff.fnwi.uva.nl/e.bruni/resources",),
        _files("MEN.tar.gz"),
        "MEN_dataset_natural_form_full",
    ),
}


def fetch(name: str, *, cache: StrPath | None = None, mirror: str | None = None) -> Path:
    """Download a public corpus or question set, unless it is at hand, and return its path.

    Args:
        name: Such as `text8`, `google` or `wikipedia-de`; `eigenlex fetch` lists them.
        cache: Where downloads are kept: by default `$EIGENLEX_CACHE`, or `~/.cache/eigenlex`.
        mirror: The address of a folder to download from, in place of the publisher's.

    A Wikipedia that comes in parts is returned as their folder. Set `$EIGENLEX_CONTACT` to an email
    address or a web page: Wikimedia asks those who download for one.
    """
    name = name.lower()
    if (dump := _DUMP.fullmatch(name)) is None and name not in CATALOG:
        raise EigenlexError(
            f"There is nothing called {name!r} to fetch. Choose from {', '.join(CATALOG)}, or"
            " wikipedia- and a language's code, as in wikipedia-de."
        )
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise EigenlexError(f"mirror must start with https:// or http://; got {mirror!r}.")
    mirror = mirror and mirror.rstrip("/")
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "eigenlex")
    folder = Path(cache or os.environ.get("EIGENLEX_CACHE") or usual).expanduser().absolute() / name
    with stage("fetch"), writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            if dump is not None:
                return _fetch_dump(dump, mirror or WIKIMEDIA, folder)
            return _fetch_listed(CATALOG[name], mirror, folder)


def _fetch_listed(dataset: Dataset, mirror: str | None, folder: Path) -> Path:
    for remote in dataset.files:
        failures = []
        for site in [mirror] if mirror else dataset.sites:
            try:
                download(site, remote, folder)
                break
            except EigenlexError as error:
                failures.append(error)
        else:
            raise failures[0]
    file, member = folder / remote.name, dataset.member
    if member is None:
        return file if len(dataset.files) == 1 else folder
    with closing(open_streams(file)) as streams:
        for stream in streams:
            if stream.name.endswith(f"/{member}"):
                with replacing(folder / member) as copy:
                    copy.writelines(stream.pieces)
                return folder / member
    raise EigenlexError(f"{file} does not hold {member}. Unpack it and pass one of its files.")


WIKIMEDIA = "https://dumps.wikimedia.org"
_DUMP = re.compile(
    r"wikipedia-(?P<language>[a-z]{2,12}(?:[-_][a-z]{1,12}){0,2})(?:-(?P<date>\d{8}))?"
)
_ARTICLES = "pages-articles.xml.bz2"
_EXPORTS = "other/mediawiki_content_current"
_PART = re.compile(r"^([0-9a-f]{64}) +\*?(?:\./)?((?:\w[\w.-]*/)*\w[\w.-]*\.bz2)\s*$", re.M | re.A)
_MONTHS = 4
_STALE = timedelta(days=62)


def _fetch_dump(name: re.Match[str], site: str, folder: Path) -> Path:
    """Return the pages of one language, as of a date or else the latest. Those at hand will do.

    The one file of articles is preferred while it is still made, since it is smaller.
    """
    wiki, day = name["language"].replace("-", "_") + "wiki", name["date"]
    if at_hand := [*folder.glob(f"{wiki}-*-{_ARTICLES}"), *folder.glob(f"{wiki}-????-??-??")]:
        return max(at_hand)
    if site == WIKIMEDIA and not contact():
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
    if (listed := re.search(entry, read_page(url), re.MULTILINE)) is None:
        raise AbsentError(f"{url} lists no dump of the articles.")
    digest, file, made = listed.groups()
    return Remote(f"{wiki}/{made}/{file}", digest, limits.MAX_DOWNLOAD_BYTES), made


def _months(site: str, wiki: str, after: str = "") -> list[str]:
    """Return the dates of the last exports, latest first, from the index or else the calendar."""
    index = ""
    with suppress(EigenlexError):  # A mirror need not have one.
        index = read_page(f"{site}/{_EXPORTS}/{wiki}/")
    months = set(re.findall(r'href="[^"]*?(\d{4}-\d\d-\d\d)/?"', index))
    months = months or {f"{date.today() - timedelta(days=28 * k):%Y-%m}-01" for k in range(_MONTHS)}
    return sorted((m for m in months if m.replace("-", "") > after), reverse=True)[:_MONTHS]


def _fetch_export(site: str, wiki: str, months: list[str], folder: Path) -> Path:
    """Return the folder of the first export that is finished, which its checksums signal."""
    for month in months:
        source = f"{site}/{_EXPORTS}/{wiki}/{month}/xml/bzip2"
        parts = []
        with suppress(AbsentError):
            parts = _PART.findall(read_page(f"{source}/SHA256SUMS"))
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
        if left.name != f".{wanted}.partial":
            (shutil.rmtree if left.is_dir() else os.remove)(left)

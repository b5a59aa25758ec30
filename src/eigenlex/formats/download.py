"""Downloads that go on where they stopped, and that get their name only once they are checked."""

import hashlib
import os
import re
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from eigenlex._version import __version__
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.storage.atomic import flush, writing_to
from eigenlex.runtime.progress import report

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
        kind = AbsentError if error.code in {404, 410} else EigenlexError
        raise kind(
            f"Cannot download {url}: the server answers {error.code} {error.reason}."
            f"{_advice(error)}"
        ) from error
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
    if error.code in {404, 410}:
        return " A --mirror may have it."
    if (minutes := _retry_after(error, otherwise=0) / 60) >= 1:
        advice = f" It asks for a pause of {minutes:,.0f} minutes. Try then, or pass a --mirror."
    return f"{advice} {ASK_FOR_CONTACT}" if error.code in {403, 429} and not contact() else advice


def _retry_after(error: HTTPError, *, otherwise: float) -> float:
    """Return the seconds that a server asks us to wait, given as a number or as a date."""
    asked = error.headers.get("Retry-After", "").strip()
    try:
        seconds = (
            int(asked)
            if asked.isdigit()
            else parsedate_to_datetime(asked).timestamp() - time.time()
        )
        return max(float(seconds), 0.0)
    except (ValueError, OverflowError):
        return otherwise


@dataclass(frozen=True)
class Remote:
    """A file on a server.

    Attributes:
        path: Its address, below that of the site.
        digest: Its SHA-256 or SHA-1, in hexadecimal.
        max_bytes: The size past which it cannot be the right file.
    """

    path: str
    digest: str
    max_bytes: int = 10**8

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

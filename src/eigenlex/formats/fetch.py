"""Public corpora and question sets, downloaded once into a folder for each name, and checked.

Wikipedia comes in either of Wikimedia's layouts, each with a list of checksums. The old one has a
wiki's articles in one file. The MediaWiki Content File Exports, which replace it, have all current
pages in several parts, once a month.
"""

import os
import re
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from filelock import FileLock

from eigenlex.errors import EigenlexError, as_written, warn
from eigenlex.formats.download import (
    ASK_FOR_CONTACT,
    AbsentError,
    Remote,
    contact,
    download,
    read_page,
)
from eigenlex.formats.files import limits
from eigenlex.formats.files.streams import open_streams
from eigenlex.formats.storage.atomic import StrPath, replacing, writing_to
from eigenlex.runtime.progress import report, stage
from eigenlex.runtime.resources import current, using

_GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Dataset:
    """A corpus or a question set.

    Attributes:
        about: What it is, and whose.
        sites: The publisher's folders that hold the files, to be tried in turn.
        files: One file, or several that are used as a folder.
        member: The one file to take out of an archive that holds several sets.
    """

    about: str
    sites: tuple[str, ...]
    files: tuple[Remote, ...]
    member: str | None = None


def _file(name: str, digest: str) -> tuple[Remote]:
    return (Remote(name, digest),)


CATALOG = {
    "text8": Dataset(
        "17 million words of English Wikipedia (Mahoney)",
        ("https://mattmahoney.net/dc",),
        _file("text8.zip", "a6640522afe85d1963ad56c05b0ede0a0c000dddc9671758a6cc09b7a38e5232"),
    ),
    "google": Dataset(
        "19,544 English analogies (Mikolov, Chen, Corrado and Dean 2013)",
        (f"{_GITHUB}/tmikolov/word2vec/master", "http://download.tensorflow.org/data"),
        _file(
            "questions-words.txt",
            "8c29b3332afc46f3fb8be04cb5297bf96f39aa7131272dff57869b4485b22a36",
        ),
    ),
    "bats": Dataset(
        "40 English relations of 50 pairs (Gladkova, Drozd and Matsuoka 2016)",
        (
            "https://vecto-data.s3-us-west-1.amazonaws.com",
            "https://s3.amazonaws.com/blackbirdprojects/tut_vsm",
        ),
        _file("BATS_3.0.zip", "bf94d47884be9ea83af369beeea7499ed25dcf0d"),
    ),
    "german": Dataset(
        "10,540 German analogies (Müller 2015)",
        (f"{_GITHUB}/devmount/GermanWordEmbeddings/master/data",),
        _file(
            "semantic_bm.questions",
            "f1953f4dca25665100d70a1381e3abb9ab0e44b82e338e7c271b5913b21906cf",
        )
        + _file(
            "syntactic.questions",
            "e14c75e7309f26b9e0782199d8fc22c147c2badd0d31e77ecfd6f09aa5b57433",
        ),
    ),
    "ca8": Dataset(
        "17,813 Chinese analogies (Li et al. 2018)",
        (f"{_GITHUB}/Embedding/Chinese-Word-Vectors/master/testsets/CA8",),
        _file(
            "morphological.txt", "ed47740c28d5ce052f205e7ffff8e28dfefe451fcd39867bbe98ef710cc6bf4f"
        )
        + _file("semantic.txt", "aed64568e6350ce08f7b9e4af2bd8aadd7ff0498b812cd94c660638ed8ad1f4a"),
    ),
    "wordsim353": Dataset(
        "353 English pairs rated for relatedness (Finkelstein et al. 2002)",
        ("https://gabrilovich.com/resources/data/wordsim353",),
        _file("wordsim353.zip", "4f12a5fe9650184662306f8ae72c7e6bb44c2627e0275e9f9c6eb067e3441a22"),
        "combined.tab",
    ),
    "simlex999": Dataset(
        "999 English pairs rated for similarity (Hill, Reichart and Korhonen 2015)",
        ("https://fh295.github.io",),
        _file("SimLex-999.zip", "30f40eb18f41b08b65dfbc328f473e8b69ba444b1c9d053c1adde2324fc76315"),
        "SimLex-999.txt",
    ),
    "men": Dataset(
        "3,000 English pairs rated for relatedness (Bruni, Tran and Baroni 2014)",
        ("https://staff.fnwi.uva.nl/e.bruni/resources",),
        _file("MEN.tar.gz", "3c4af1b7009c1ad75e03562f7f7bc5f51ff3a31a"),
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
    dump = _DUMP.fullmatch(name)
    if dump is None and name not in CATALOG:
        raise EigenlexError(
            f"There is nothing called {name!r} to fetch. Choose from {', '.join(CATALOG)}, or"
            " wikipedia- and a language's code, as in wikipedia-de."
        )
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise EigenlexError(f"mirror must start with https:// or http://; got {mirror!r}.")
    mirror = mirror and mirror.rstrip("/")
    folder = Path(cache or _default_cache()).expanduser().absolute() / name
    with stage("fetch"), writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            if dump is not None:
                return _fetch_dump(dump, mirror or WIKIMEDIA, folder)
            return _fetch_listed(CATALOG[name], mirror, folder)


def _default_cache() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("EIGENLEX_CACHE") or caches / "eigenlex")


def _fetch_listed(dataset: Dataset, mirror: str | None, folder: Path) -> Path:
    for remote in dataset.files:
        _download_from_any((mirror,) if mirror else dataset.sites, remote, folder)
    if len(dataset.files) > 1:
        return folder
    file = folder / dataset.files[0].name
    return file if dataset.member is None else _take_out(file, dataset.member)


def _download_from_any(sites: tuple[str, ...], remote: Remote, folder: Path) -> None:
    failures = []
    for site in sites:
        try:
            return download(site, remote, folder)
        except EigenlexError as error:
            failures.append(error)
    raise failures[0]


def _take_out(archive: Path, member: str) -> Path:
    with closing(open_streams(archive)) as streams:
        for stream in streams:
            if stream.name.endswith(f"/{member}"):
                with replacing(archive.parent / member) as file:
                    file.writelines(stream.pieces)
                return archive.parent / member
    raise EigenlexError(f"{archive} does not hold {member}. Unpack it and pass one of its files.")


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

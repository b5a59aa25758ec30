"""What can be fetched, and the folder of downloads, with a folder inside it for each name."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from eigenlex.errors import EigenlexError
from eigenlex.formats.datasets import dumps
from eigenlex.formats.datasets.download import Remote, download
from eigenlex.formats.files.streams import open_streams
from eigenlex.formats.storage.atomic import StrPath, replacing, writing_to
from eigenlex.runtime.progress import stage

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
    dump = dumps.NAME.fullmatch(name)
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
                return dumps.fetch_dump(dump, mirror or dumps.SITE, folder)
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
    try:
        download(sites[0], remote, folder)
    except EigenlexError as error:
        if len(sites) == 1:
            raise
        try:
            _download_from_any(sites[1:], remote, folder)
        except EigenlexError:
            raise error from None


def _take_out(archive: Path, member: str) -> Path:
    with closing(open_streams(archive)) as streams:
        for stream in streams:
            if stream.name.endswith(f"/{member}"):
                with replacing(archive.parent / member) as file:
                    file.writelines(stream.pieces)
                return archive.parent / member
    raise EigenlexError(f"{archive} does not hold {member}. Unpack it and pass one of its files.")

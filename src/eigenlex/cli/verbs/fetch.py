"""`eigenlex fetch`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenlex.cli.console import say, say_json, working
from eigenlex.cli.flags import Json
from eigenlex.formats.datasets import fetch as downloads
from eigenlex.formats.datasets.fetch import CATALOG

_DUMPS = {"wikipedia-LANGUAGE": "the articles of one Wikipedia, such as wikipedia-de (CC BY-SA)"}


def fetch(
    name: str | None = None,
    /,
    *,
    cache: Annotated[Path | None, Parameter(name=["--cache", "-o"])] = None,
    mirror: str | None = None,
    json: Json = False,
) -> None:
    """Download a public corpus or question set, and print its path.

    Args:
        name: What to download. Leave it out for the list.
        cache: Where downloads are kept (default: $EIGENLEX_CACHE, or ~/.cache/eigenlex).
        mirror: The address of a folder to download from, in place of the publisher's.
    """
    if name is None:
        _list(json=json)
        return
    with working():
        path = downloads.fetch(name, cache=cache, mirror=mirror)
    if json:
        say_json({"name": name, "path": str(path)})
    else:
        say(str(path))


def _list(*, json: bool) -> None:
    listed = _DUMPS | {name: dataset.about for name, dataset in CATALOG.items()}
    if json:
        say_json({"datasets": [{"name": name, "about": about} for name, about in listed.items()]})
    else:
        say("\n".join(f"{name:<20}{about}" for name, about in listed.items()))

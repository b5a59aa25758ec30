"""`eigenlex fetch`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenlex.cli.render import Reply, verb, working
from eigenlex.formats import fetch as downloads
from eigenlex.model.results import TextTable

_DUMPS = {"wikipedia-LANGUAGE": "the articles of one Wikipedia, such as wikipedia-de (CC BY-SA)"}


@verb()
def fetch(
    name: str | None = None,
    /,
    *,
    cache: Annotated[Path | None, Parameter(name=["--cache", "-o"])] = None,
    mirror: str | None = None,
) -> Reply:
    """Download a public corpus or question set, and print its path.

    Args:
        name: What to download. Leave it out for the list.
        cache: Where downloads are kept (default: $EIGENLEX_CACHE, or ~/.cache/eigenlex).
        mirror: The address of a folder to download from, in place of the publisher's.
    """
    if name is None:
        listed = _DUMPS | {key: dataset.about for key, dataset in downloads.CATALOG.items()}
        rows = [{"name": key, "about": about} for key, about in listed.items()]
        table = TextTable(rows, {"name": "{name}", "about": "{about}"}, headed=False)
        return Reply({"datasets": rows}, [table])
    with working():
        path = downloads.fetch(name, cache=cache, mirror=mirror)
    return Reply({"name": name, "path": str(path)}, [str(path)])

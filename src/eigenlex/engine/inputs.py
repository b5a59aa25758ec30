"""What a source is: text, counts or vectors."""

import os
import re
from pathlib import Path
from typing import Literal

from eigenlex.formats.count_files import is_count_file
from eigenlex.formats.storage.manifest import is_stored, read_manifest
from eigenlex.formats.vectors import holds_vectors
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.text.settings import Reading

Kind = Literal["text", "counts", "vectors"]
_HUB_NAME = re.compile(r"[\w.-]{1,96}/[\w.-]{1,96}")


def input_kind(source: object, reading: Reading | None = None, *, vectors: bool = False) -> Kind:
    """Say what a verb's source is. A setting that only a table of text has makes a file text.

    Unless the verb takes other tools' `vectors`, lines of numbers are text.
    """
    if isinstance(source, Counts | Embedding):
        return "counts" if isinstance(source, Counts) else "vectors"
    if (path := one_path(source)) is None:
        return "text"
    if is_stored(path):
        return "counts" if read_manifest(path)["kind"] == "counts" else "vectors"
    if reading is not None and (reading.input_format or reading.text_column):
        return "text"
    if vectors and holds_vectors(path):
        return "vectors"
    return "counts" if os.path.isfile(path) and is_count_file(path) else "text"


def open_counts(source: object, reading: Reading | None = None) -> Counts | None:
    """Return the counts that a source is, in memory, stored or another tool's; None for text."""
    if isinstance(source, Counts):
        return source
    if (path := one_path(source)) is None or input_kind(path, reading) == "text":
        return None
    return Counts.load(path) if is_stored(path) else Counts.from_file(path)


def is_stored_source(source: object) -> bool:
    """Say whether a source is the path of stored counts or of a model."""
    return (path := one_path(source)) is not None and is_stored(path)


def one_path(source: object) -> Path | None:
    """Return the path of a source that is one path, alone or in a list."""
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    if isinstance(source, os.PathLike):
        return Path(source)
    is_name = isinstance(source, str) and (os.path.exists(source) or _HUB_NAME.fullmatch(source))
    return Path(str(source)) if is_name else None

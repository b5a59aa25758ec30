"""Opening a stored folder, with every part checked before it is used."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.manifest import damaged, read_manifest
from eigenlex.formats.storage.migrations import migrated


@dataclass(frozen=True)
class Stored:
    """An opened folder."""

    folder: Path
    manifest: dict[str, Any]

    def __contains__(self, name: str) -> bool:
        return name in self.manifest["parts"]

    def json(self, name: str) -> Any:
        """Return a JSON part."""
        return json.loads(self._checked(name, 0).read_bytes())

    def array(self, name: str, *, verify: bool = True) -> Array:
        """Return an array part as a read-only memory map; `verify` reads its checksum too."""
        entry = self.manifest["parts"][name]
        path = self._checked(name, entry["offset"], verify=verify)
        try:
            mapped = np.load(path, mmap_mode="r", allow_pickle=False)
        except (OSError, MemoryError):
            raise
        except Exception as error:  # NumPy's header parser lets many types through.
            raise damaged(self.folder, f"{path.name} has a broken header") from error
        array: Array = np.asarray(mapped)
        self.require(
            [array.dtype.str, list(array.shape)] == [entry["dtype"], entry["shape"]]
            and array.flags.c_contiguous
            and mapped.offset == entry["offset"],
            f"{path.name} does not have the recorded type and shape",
        )
        return array

    def require(self, condition: object, detail: str) -> None:
        """Call the folder damaged unless the condition holds."""
        if not condition:
            raise damaged(self.folder, detail)

    def _checked(self, name: str, offset: int, *, verify: bool = True) -> Path:
        entry = self.manifest["parts"][name]
        path: Path = self.folder / entry["file"]
        self.require(path.is_file(), f"{path.name} is missing")
        size, recorded = path.stat().st_size, entry["bytes"]
        self.require(size == recorded, f"{path.name} has {size:,} bytes, not {recorded:,}")
        self.require(0 <= offset <= size, f"{path.name} does not start where it is said to")
        if verify:
            checksum = 0
            with path.open("rb") as file:
                file.seek(offset)
                while piece := file.read(1 << 20):
                    checksum = zlib.crc32(piece, checksum)
            self.require(checksum == entry["crc32"], f"{path.name} fails its checksum")
        return path


@contextmanager
def opening(path: StrPath, kind: str) -> Iterator[Stored]:
    """Open a folder of one kind. Anything malformed met inside the block counts as damage."""
    folder = Path(path)
    manifest = read_manifest(folder)
    if manifest["kind"] != kind:
        advice = {
            "counts": f"counts, not vectors. Make vectors with `eigenlex train {folder} -o MODEL`",
            "embedding": "a model, not counts. Pass the text, or what `eigenlex count` wrote",
        }
        raise EigenlexError(f"{folder} holds {advice[manifest['kind']]}.")
    try:
        yield Stored(folder, migrated(manifest))
    except (ValueError, LookupError, TypeError, EOFError, AttributeError, OSError) as error:
        if read_manifest(folder)["parts"] != manifest["parts"]:
            raise EigenlexError(
                f"{folder} was replaced by another run while it was being opened. Open it again."
            ) from error
        is_ours = isinstance(error, EigenlexError)
        if isinstance(error, OSError) or (is_ours and str(folder) in str(error)):
            raise
        detail = f"its contents do not fit together ({error!r})"
        raise damaged(folder, str(error).rstrip(".") if is_ours else detail) from error

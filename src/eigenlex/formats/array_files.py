"""NumPy's `.npz` archives of words and numbers. Nothing in one is ever unpickled."""

import zipfile
from collections.abc import Sequence
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.files import limits


def array_names(path: Path) -> list[str]:
    """Return the names of an archive's arrays; none for any other file."""
    if not path.is_file():
        return []
    try:
        with zipfile.ZipFile(path) as archive:
            return [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return []


def write_arrays(file: Any, words: Sequence[str], **arrays: Any) -> None:
    """Write words, and arrays by name."""
    if not isinstance(getattr(file, "raw", None), FileIO):
        raise EigenlexError("NumPy cannot open a compressed .npz. End the name in .npz.")
    np.savez(file, words=np.array(words, str), **arrays)


def read_arrays(path: Path, *names: str) -> tuple[list[str], list[Array]]:
    """Return an archive's `words`, and its arrays of numbers of the given names."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            unpacked = sum(entry.file_size for entry in archive.zip.infolist())
            limits.check_expansion(path.stat().st_size, unpacked, str(path))
            words, arrays = archive["words"], [archive[name] for name in names]
            if "format" in archive and archive["format"].item() not in {b"csr", "csr"}:
                raise ValueError("its matrix is not in CSR form")
        if words.ndim != 1 or words.dtype.kind != "U" or not words.itemsize:
            raise ValueError("its words are not strings")
        if any(array.dtype.kind not in "iuf" for array in arrays):
            raise ValueError("it has something other than numbers")
        return words.tolist(), arrays
    except EigenlexError:
        raise
    except Exception as error:  # NumPy's header parser lets many types through.
        raise EigenlexError(
            f"{path} is damaged, or lacks one of the arrays words, {', '.join(names)} ({error})."
            " In Python, use `Embedding(Vocabulary(words), vectors)` or `Counts.from_matrix`."
        ) from error

"""Writing vectors for other tools."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_choice
from eigenlex.formats.array_files import write_arrays
from eigenlex.formats.files import limits
from eigenlex.formats.files.cells import tsv_cell
from eigenlex.formats.files.streams import packed_suffix
from eigenlex.formats.storage.atomic import StrPath, replacing, write_together
from eigenlex.formats.vectors import PROJECTOR_FILES

VECTOR_FORMATS = ("word2vec", "word2vec-binary", "glove", "projector", "csv", "numpy")
"""Those that hold the vectors as they are."""
EXPORT_FORMATS = (*VECTOR_FORMATS, "model2vec")
_BY_SUFFIX = {".bin": "word2vec-binary", ".csv": "csv", ".npz": "numpy"}
FOREIGN_SUFFIXES = [
    *(".h5", ".html", ".json", ".jsonl", ".kv", ".npy", ".parquet", ".pkl", ".pt"),
    *(".safetensors", ".tsv", ".xlsx", ".zip", ".pdf", ".png", ".svg"),
]
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_BLANK = re.compile(r"[ \t\n\r\v\f]")


def write_vectors(
    path: StrPath,
    words: Sequence[str],
    vectors: Array,
    format: str,
    *,
    overwrite: bool,
    counts: Array | None = None,
    blank: str | None = None,
) -> None:
    """Write words and their vectors in one of `VECTOR_FORMATS`.

    `counts` are a second column of labels for the projector. `blank` takes the place of each
    blank inside a word.
    """
    require_choice("--format", format, EXPORT_FORMATS)
    vectors = vectors.astype("<f4", copy=False)
    if blank is not None:
        words = [_BLANK.sub(lambda _: blank, word) for word in words]
        if clashes := [word for word, times in Counter(words).items() if times > 1]:
            problem = f"With {blank!r} for blanks, two words become {clashes[0]!r}"
            raise EigenlexError(f"{problem}. Choose another --blank.")
    check_rows(words, vectors)
    if format == "projector":
        write_together(Path(path), _projector_files(words, vectors, counts), overwrite=overwrite)
        return
    with exporting(path, overwrite=overwrite) as file:
        if format == "numpy":
            write_arrays(file, words, vectors=vectors)
        elif format == "csv":
            file.writelines(_csv_lines(words, vectors))
        else:
            file.writelines(_word2vec_lines(words, vectors, format))


@contextmanager
def exporting(path: StrPath, *, overwrite: bool) -> Iterator[Any]:
    """Open a file as `replacing` does, compressed if its name ends in .gz, .bz2, .xz or .zst."""
    from xopen import xopen

    packing: Any = Path(path).suffix.lower()[1:]
    packed = packing in {"gz", "bz2", "xz", "zst"}
    pack: Any = partial(xopen, mode="wb", threads=0, format=packing) if packed else nullcontext
    with replacing(path, overwrite=overwrite) as file, pack(file) as content:
        yield content


def check_rows(words: Sequence[str], vectors: Array) -> None:
    """Refuse what no reader would take back."""
    if not vectors.size:
        raise EigenlexError("There are no vectors to export.")
    finite: Any = np.isfinite(vectors).all(axis=1).tolist()
    for word, usable in zip(words, finite, strict=True):
        if not usable or len(word) > limits.MAX_WORD_LENGTH or _NOT_TEXT.search(word):
            problem = "is too long, or is not text" if usable else "has a number that is not finite"
            raise EigenlexError(f"Cannot export {word[:50]!r}: it {problem}. Leave that word out.")


def _numbers(vectors: Array, separator: str) -> Iterator[str]:
    """Yield each row with nine digits, which is enough to read back the same float32."""
    number = "%.9g" if vectors.shape[1] > 1 else "%#.9g"  # Or `2 5` would look like a header.
    template = separator.join([number] * vectors.shape[1]) + "\n"
    return (template % tuple(row.tolist()) for row in vectors)


def _word2vec_lines(words: Sequence[str], vectors: Array, format: str) -> Iterator[bytes]:
    for word in words:
        if not word or _BLANK.search(word):
            raise EigenlexError(
                f"{format} cannot hold the word {word[:50]!r}: it has a blank, or is empty."
                " Pass --blank=_ to replace blanks, or use --format=csv."
            )
    if format == "glove" and words[0].startswith("\ufeff"):
        raise EigenlexError(f"glove cannot start with the word {words[0]!r}. Use word2vec.")
    if format != "glove":
        yield f"{len(words)} {vectors.shape[1]}\n".encode()
    if format == "word2vec-binary":
        for word, row in zip(words, vectors, strict=True):
            yield word.encode() + b" " + row.tobytes() + b"\n"
    else:
        for word, numbers in zip(words, _numbers(vectors, " "), strict=True):
            yield f"{word} {numbers}".encode()


def _csv_lines(words: Sequence[str], vectors: Array) -> Iterator[bytes]:
    yield ",".join(["word", *(f"d{k + 1}" for k in range(vectors.shape[1]))]).encode() + b"\n"
    for word, numbers in zip(words, _numbers(vectors, ","), strict=True):
        cell = tsv_cell(word).replace('"', '""')
        cell = f'"{cell}"' if re.search(r'[",;\s]', word) else cell
        yield f"{cell},{numbers}".encode()


def _projector_files(words: Sequence[str], vectors: Array, counts: Array | None) -> dict[str, Any]:
    """Return numbers and labels. The projector wants a header only over several columns."""
    labels = [tsv_cell(word) for word in words]
    if counts is not None:
        labels = ["word\tcount", *(f"{w}\t{n}" for w, n in zip(labels, counts, strict=True))]
    contents = map(str.encode, _numbers(vectors, "\t")), (f"{x}\n".encode() for x in labels)
    return dict(zip(PROJECTOR_FILES, contents, strict=True))


def format_for(path: StrPath) -> str:
    """Return the format of vectors that a file's ending stands for; word2vec's by default."""
    if (suffix := packed_suffix(Path(path).name)) in FOREIGN_SUFFIXES:
        raise EigenlexError(
            f"{path}: no format of ours ends in {suffix}. Use .txt, .bin, .csv or .npz, or name one"
            f" with --format: {', '.join(EXPORT_FORMATS)}."
        )
    return _BY_SUFFIX.get(suffix, "word2vec")

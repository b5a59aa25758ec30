"""Reading on a cluster: each worker opens, parses and tokenises a share of the files.

What a worker learns of its share comes back as an outline. Taken in order, the outlines give the
documents, the account and the warnings of a reading in one process.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from eigenlex.errors import EigenlexError
from eigenlex.runtime.cluster import spread
from eigenlex.runtime.resources import spare_memory
from eigenlex.runtime.threads import report
from eigenlex.text.reading import sources
from eigenlex.text.reading.documents import Reader
from eigenlex.text.reading.sources import File, file_state
from eigenlex.text.settings import tokenizer_for
from eigenlex.text.tokenizing import groups
from eigenlex.text.tokenizing.numbering import Ledger, Outline

Share = Sequence[File]
_Read = tuple[Reader, Outline, list[groups.Part]]
"""A share that has been read, and its ids in files."""


def worker_shares(reader: Reader) -> list[Share]:
    """Return the shares for the workers, or none if this process had better read.

    It had if a worker cannot see the files, or if most of the text is a single large share: the
    workers then at least tokenise that together.
    """
    files = reader.find()
    if not files or not all(file.found or file.path.is_file() for file in files):
        return []
    shares: list[Share] = []
    for _, group in groupby(files, lambda file: file.share):
        first, *others = group
        shares += [[first, *others]] if others else [[span] for span in reader.in_spans(first)]
    sizes = list(map(_size, shares))
    if max(sizes) > max(sum(sizes) / 2, 2 * sources.SHARE_BYTES):
        return []
    firsts = [share[0] for share in shares]
    return shares if all(list(spread(partial(_sees, Path.cwd()), [firsts]))) else []


def read_shares(
    shares: Sequence[Share], reader: Reader, ledger: Ledger, folder: Path
) -> Iterator[list[groups.Part]]:
    """Yield each share's ids in files of a folder."""
    total, done, line = sum(map(_size, shares)), 0, 1
    elsewhere = copy(reader)
    elsewhere.base = Path.cwd()
    outlines = spread(partial(_try_share, elsewhere, folder), shares)
    for share, remote in zip(shares, outlines, strict=True):
        span = share[0].span
        goes_on = span is not None and span.start > 0
        line = line if goes_on else 1
        if remote is None:  # Here a fault has its line, and a file that a worker lacks is found.
            placed = [replace(share[0], span=span._replace(line=line))] if span else share
            _, outline, parts = _read_share(reader, folder, placed)
        else:
            learnt, outline, parts = remote
            reader.absorb(learnt)
        ledger.absorb(outline, goes_on=goes_on)
        line += sum(documents for _, documents, _ in outline.entries)
        done += _size(share)
        reader.share = done / total if total else 1.0
        report(reader.share)
        yield parts
    reader.finish()


def _size(share: Share) -> int:
    return sum(file.span.stop - file.span.start if file.span else file.size for file in share)


def _sees(base: Path, files: Share) -> bool:
    return all(file_state(base / file.path) == (file.size, file.changed) for file in files)


def _try_share(reader: Reader, folder: Path, share: Share) -> _Read | None:
    with suppress(EigenlexError, OSError):
        return _read_share(reader, folder, share) if _sees(reader.base, share) else None
    return None


def _read_share(reader: Reader, folder: Path, share: Share) -> _Read:
    outline = Outline(tokenizer := tokenizer_for(reader.request.reading))
    blocks = outline.watch(reader.parts(share), reader.request.notes)
    return reader, outline, groups.store_group(tokenizer, spare_memory() // 2, folder, blocks)

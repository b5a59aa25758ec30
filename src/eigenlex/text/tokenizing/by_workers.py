"""Reading on a cluster: each worker opens, parses and tokenises a share of the files.

What a worker learns of its share comes back as an outline. Taken in order, the outlines give the
documents, the account and the warnings of a reading in one process.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from eigenlex.errors import EigenlexError
from eigenlex.runtime.budget import spare_memory
from eigenlex.runtime.cluster import spread
from eigenlex.text.reading import sources
from eigenlex.text.reading.blocks import Block, joined
from eigenlex.text.reading.documents import Reader
from eigenlex.text.reading.sources import File, file_state
from eigenlex.text.tokenizer import Tokenizer
from eigenlex.text.tokenizing import groups
from eigenlex.text.tokenizing.hints import Samples
from eigenlex.text.tokenizing.numbering import Entry, Ledger, Lines

Share = Sequence[File]


@dataclass(frozen=True, eq=False)
class _Outline:
    """A share that has been read, and its ids in files."""

    reader: Reader
    entries: list[Entry]
    lines: Lines
    samples: Samples
    parts: list[groups.Part]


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
    shares: Sequence[Share],
    reader: Reader,
    ledger: Ledger,
    samples: Samples,
    tokenizer: Tokenizer,
    folder: Path,
) -> Iterator[tuple[list[groups.Part], float]]:
    """Yield each share's ids in files of a folder, and how much of the text has been read."""
    total, done, line = sum(map(_size, shares)), 0, 1
    elsewhere = copy(reader)
    elsewhere.base = Path.cwd()
    outlines = spread(partial(_try_share, elsewhere, tokenizer, folder), shares)
    for share, remote in zip(shares, outlines, strict=True):
        span = share[0].span
        goes_on = span is not None and span.start > 0
        line = line if goes_on else 1
        if remote is None:  # Here a fault has its line, and a file that a worker lacks is found.
            placed = [replace(share[0], span=span._replace(line=line))] if span else share
            outline = _read_share(reader, tokenizer, folder, placed)
        else:
            outline = remote
            reader.absorb(remote.reader)
        ledger.absorb(outline.entries, outline.lines, goes_on=goes_on)
        samples.absorb(outline.samples)
        line += sum(entry.documents for entry in outline.entries)
        done += _size(share)
        yield outline.parts, done / total if total else 1.0
    reader.finish()


def _size(share: Share) -> int:
    return sum(file.span.stop - file.span.start if file.span else file.size for file in share)


def _sees(base: Path, files: Share) -> bool:
    return all(file_state(base / file.path) == (file.size, file.changed) for file in files)


def _try_share(reader: Reader, tokenizer: Tokenizer, folder: Path, share: Share) -> _Outline | None:
    try:
        return _read_share(reader, tokenizer, folder, share) if _sees(reader.base, share) else None
    except (EigenlexError, OSError):
        return None


def _read_share(reader: Reader, tokenizer: Tokenizer, folder: Path, share: Share) -> _Outline:
    entries = []
    lines, samples = Lines(tokenizer.byte_table()), Samples(tokenizer)

    def noted() -> Iterator[Block]:
        for part in reader.parts(share):
            entries.append(Entry(part.source, part.block.count_ends(), part.fields))
            yield part.block

    blocks = samples.watch(lines.watch(joined(noted())), reader.request.notes)
    parts = groups.store_group(tokenizer, spare_memory() // 2, folder, blocks)
    return _Outline(reader, entries, lines, samples, parts)

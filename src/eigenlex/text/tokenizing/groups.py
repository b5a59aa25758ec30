"""Tokenising a text that does not fit in memory: a group of blocks at a time, through the disk.

Each group numbers its own words, so groups are independent tasks. Their word counts are then
added up exactly, and their ids are renumbered into one file. On a cluster a worker also opens and
parses its share of the files; in order, the outlines of the shares give what one process notes.
"""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.files import streams
from eigenlex.formats.storage.atomic import replacing, writing_to
from eigenlex.formats.storage.disk_array import DiskArray, appended
from eigenlex.runtime import cluster, resources
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.threads import report, silence, stream
from eigenlex.text.corpus import BREAK, RARE
from eigenlex.text.reading import sources
from eigenlex.text.reading.blocks import Block, in_groups, last_cut
from eigenlex.text.reading.documents import Reader
from eigenlex.text.settings import Reading, tokenizer_for
from eigenlex.text.tokenizer import Tokenizer
from eigenlex.text.tokenizing import lexicon
from eigenlex.text.tokenizing.lexicon import Batch, Tally, scan_batch, stacked
from eigenlex.text.tokenizing.numbering import Ledger, Outline
from eigenlex.text.vocabulary import Vocabulary

DROPPED = RARE - 1
GROUP_BYTES = 1 << 26
MIN_TALLY_BYTES = 1 << 24
_MAX_CLASSES = 16  # Each task reads all the words, to add up its own.
SLICE_TOKENS = 1 << 22
"""Each task writes so many ids. They fill whole pages, as a network file system needs."""
Blocks = Iterable[Block]
_Move = tuple[DiskArray, slice, Array]
"""A part's ids, a span of them, and what each becomes."""


@dataclass(frozen=True)
class Part:
    """A `Batch` in a file, with its own numbers for its words."""

    ids: DiskArray
    spellings: DiskArray
    counts: DiskArray
    tokens: int
    opens: bool
    closes: bool | None

    def words(self) -> Tally:
        """Read its words."""
        return Tally(self.spellings[:], self.counts[:])


def store_batch(batch: Batch, folder: Path) -> Part:
    """Write a batch to a new file."""
    words, path = batch.words, folder / uuid.uuid4().hex
    with silence():
        ids = batch.take_ids(np.arange(len(words), dtype=np.uint32))
    with writing_to(folder), path.open("wb") as file:
        stored = [appended(file, array) for array in (ids, words.spellings, words.counts)]
    return Part(stored[0], stored[1], stored[2], int(words.counts.sum()), batch.opens, batch.closes)


def store_groups(blocks: Iterable[Block], tokenizer: Tokenizer, folder: Path) -> list[Part]:
    """Tokenise blocks in groups, on threads or on the cluster."""
    resources.release_memory()
    with cluster.as_one_task():
        share = max(resources.spare_memory(), 0) // resources.current().threads
    work = partial(store_group, tokenizer, share // 2, folder)
    most = min(share // 8, GROUP_BYTES)  # Each thread has three groups in hand.
    groups = filter(None, in_groups(blocks, lambda block: len(block.data), most))
    return [part for parts in cluster.spread(work, groups, here=stream) for part in parts]


def store_group(tokenizer: Tokenizer, limit: int, folder: Path, group: Blocks) -> list[Part]:
    """Tokenise blocks into files, in batches that take at most `limit` bytes."""
    blocks, parts, last = iter(group), [], False
    while not last:
        batch = scan_batch(blocks, tokenizer, limit)
        parts.append(store_batch(batch, folder))
        last = batch.last
        del batch
    return parts


def rank_parts(parts: list[Part], reading: Reading) -> Vocabulary:
    """Return the vocabulary of all the parts, without ever holding all their distinct words."""
    resources.release_memory()
    with cluster.as_one_task() as slots:
        threads = resources.current().threads
        limit = max(resources.spare_memory() // (2 * threads), MIN_TALLY_BYTES)
    modulus = 1 << min(slots * threads, _MAX_CLASSES).bit_length() - 1
    classes = [(remainder, modulus) for remainder in range(modulus)]
    found = cluster.spread(partial(_shortlist, parts, reading, limit), classes, here=stream)
    kept = _shortlisted(found, reading)
    resources.release_memory()
    return lexicon.rank(kept, reading)[0]


def _shortlist(parts: list[Part], reading: Reading, limit: int, only: tuple[int, int]) -> Tally:
    return _shortlisted(lexicon.totals(lambda: map(Part.words, parts), limit, only), reading)


def _shortlisted(tallies: Iterable[Tally], reading: Reading) -> Tally:
    kept = stacked([])
    for tally in tallies:
        kept = stacked([kept, tally])
        kept = kept.where(lexicon.shortlist(kept, reading))
    return kept


def join_parts(parts: list[Part], vocabulary: Vocabulary, path: Path) -> tuple[Vocabulary, Array]:
    """Move the parts into one file of the vocabulary's ids; return their counts, and it mapped."""
    counts = np.zeros(len(vocabulary) + 1, np.int64)  # The last is for the rare words.
    all_ranks = cluster.spread(partial(_ranks, lexicon.spelt(vocabulary)), parts, here=stream)

    def tasks() -> Iterator[tuple[int, list[_Move]]]:
        start, place, at_break = 0, 1, True
        moves: list[_Move] = []
        for part, ranks in zip(parts, all_ranks, strict=True):
            np.add.at(counts, np.minimum(ranks, len(vocabulary)), part.counts[:])
            first = 0 if part.opens and not at_break else 1
            at_break = at_break if part.closes is None else part.closes
            while first < len(part.ids):
                stop = min(len(part.ids), first + start + SLICE_TOKENS - place)
                moves.append((part.ids, slice(first, stop), ranks))
                place, first = place + stop - first, stop
                if place == start + SLICE_TOKENS:
                    yield start, moves
                    start, moves = place, []
        yield start, moves

    with replacing(path) as file:
        for used_up in cluster.spread(partial(_write, file.name), tasks(), here=stream):
            for name in used_up:
                os.remove(name)
    return replace(vocabulary, counts=counts[:-1]), np.asarray(np.memmap(path, np.uint32, "r"))


def _ranks(known: Tally, part: Part) -> Array:
    return lexicon.look_up(part.words(), known)


def _write(path: str, task: tuple[int, list[_Move]]) -> list[str]:
    """Write renumbered ids from a place in the corpus on; return the files that are used up."""
    place, moves = task
    with open(path, "r+b") as file:
        file.seek(4 * place)
        if place == 0:
            file.write(np.uint32(BREAK).tobytes())
        for stored, span, ranks in moves:
            renumber(ids := stored[span], ranks, ids)
            file.write(ids.data)
    return [ids.path for ids, span, _ in moves if span.stop == len(ids)]


@lean_kernel
def renumber(ids: Array, ranks: Array, out: Array) -> np.uint64:
    """Write the rank of each word that is not `DROPPED`, and return how many ids are left."""
    used = np.uint64(0)
    for k in range(len(ids)):
        out[used] = new = ranks[ids[k]] if ids[k] < len(ranks) else ids[k]
        used += np.uint64(new != DROPPED)
    return used


Share = Sequence[sources.File]
_Read = tuple[Reader, Outline, list[Part]]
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
        shares += [[first, *others]] if others else [[span] for span in _in_spans(first, reader)]
    sizes = list(map(_size, shares))
    if max(sizes) > max(sum(sizes) / 2, 2 * sources.SHARE_BYTES):
        return []
    firsts = [share[0] for share in shares]
    return shares if all(list(cluster.spread(partial(_sees, Path.cwd()), [firsts]))) else []


def _in_spans(file: sources.File, reader: Reader) -> list[sources.File]:
    """Return a file as spans of about a share, or whole if its parts depend on each other."""
    piece = streams.PIECE_BYTES
    step, cuts = max(sources.SHARE_BYTES // piece, 1) * piece, [0]
    if file.size <= step or not sources.is_by_line(file.path, reader.request.reading, reader.unit):
        return [file]
    with file.path.open("rb") as raw:
        for start in range(step - piece, file.size - piece, step):
            raw.seek(start)
            if cut := last_cut(raw.read(piece)):
                cuts.append(start + cut)
    return [replace(file, span=sources.Span(*ends)) for ends in pairwise([*cuts, file.size])]


def read_shares(
    shares: Sequence[Share], reader: Reader, ledger: Ledger, folder: Path
) -> Iterator[list[Part]]:
    """Yield each share's ids in files of a folder."""
    total, done, line = sum(map(_size, shares)), 0, 1
    elsewhere = copy(reader)
    elsewhere.base = Path.cwd()
    outlines = cluster.spread(partial(_try_share, elsewhere, folder), shares)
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
    return all(sources.file_state(base / file.path) == (file.size, file.changed) for file in files)


def _try_share(reader: Reader, folder: Path, share: Share) -> _Read | None:
    with suppress(EigenlexError, OSError):
        return _read_share(reader, folder, share) if _sees(reader.base, share) else None
    return None


def _read_share(reader: Reader, folder: Path, share: Share) -> _Read:
    outline = Outline(tokenizer := tokenizer_for(reader.request.reading))
    blocks = outline.watch(reader.parts(share), reader.request.notes)
    return reader, outline, store_group(tokenizer, resources.spare_memory() // 2, folder, blocks)

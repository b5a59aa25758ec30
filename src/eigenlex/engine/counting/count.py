"""A corpus to counts: indexed in memory, or a shard at a time, through the disk.

A shard is a range of token positions. It is read with a margin of one window on each side, whose
tokens are contexts but not centres, so a cut may fall anywhere, even inside a document. Its tables
are stored in a folder named for the range, and the folders that exist are all a rerun needs.
"""

import math
import re
import shutil
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.counting import plan
from eigenlex.engine.counting.index import build_index
from eigenlex.engine.counting.tables import SummedTable, text_tables
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.formats.storage.folders import creating, opening
from eigenlex.formats.storage.manifest import MANIFEST
from eigenlex.model.counts import Counts, Table, read_table, write_table
from eigenlex.model.settings import Counting, for_vocabulary, window_weights
from eigenlex.runtime.cluster import as_one_task, spread
from eigenlex.runtime.resources import current, mapped_file, release_memory, spare_memory
from eigenlex.runtime.threads import report, silence, stage
from eigenlex.runtime.workspace import Workspace, job_folder, require_disk
from eigenlex.text.corpus import BREAK, Corpus

Span = tuple[int, int]


def count_corpus(
    corpus: Corpus, counting: Counting, repeats: Array | None = None, *, reserve: int = 0
) -> Counts:
    """Count a corpus. A pair adds to both of its cells, and no pair spans a break.

    If the text fits in memory beside `reserve` bytes, it is only indexed, and rows
    are counted when they are used. `repeats` says, as uint8, how many times each position
    counts. It must be constant within a document, or the core would not be symmetric.
    """
    words, size = len(corpus.vocabulary), len(corpus.ids)
    counting = for_vocabulary(counting, words)
    contexts = int(counting.contexts)
    needed = plan.index_bytes(size, contexts) + reserve
    if needed <= spare_memory(words) and current().scheduler is None:
        with stage("index"):
            release_memory()
            index = build_index(unmapped(corpus.ids)[:], words, contexts, repeats)
            tables = text_tables(index, counting)
    else:
        with stage("count"):
            tables = count_in_shards(corpus, counting, contexts, repeats)
        release_memory()
    unit = int(window_weights(counting.window, counting.weighting)[0])
    wide, near = tables["wide"], tables.get("near")
    return Counts(corpus.vocabulary, wide, near, unit, counting, corpus.origin)


@dataclass(frozen=True, eq=False)
class _Job:
    """What every shard of one text shares."""

    ids: Array
    repeats: Array | None
    words: int
    contexts: int
    counting: Counting
    folder: Path


def count_in_shards(
    corpus: Corpus, counting: Counting, contexts: int, repeats: Array | None
) -> dict[str, Table]:
    """Count every shard that an earlier run has not, and return the tables of their sum."""
    size, words = len(corpus.ids), len(corpus.vocabulary)
    here = [a for a in (corpus.ids, repeats) if a is not None and mapped_file(a) is None]
    held = 0 if current().scheduler else sum(array.nbytes for array in here)
    with as_one_task() as slots:
        most = plan.shard_tokens(size, words, contexts, held)
    name = f"{corpus.origin.fingerprint} {size} {counting}" if repeats is None else None
    folder = job_folder("counts", name)
    require_disk(plan.disk_bytes(size, counting, min(most, -(-size // slots))), folder)
    space = Workspace(folder)
    job = _Job(corpus.ids, repeats, words, contexts, counting, space.path)
    done = _finished(space.path)
    todo = _shards(done, size, most, slots)
    step = slots * -(-plan.FAN_IN // slots)
    for first in range(0, len(todo), step):
        for span in spread(partial(_count_shard, job), todo[first : first + step]):
            done.append(span)
            report(sum(map(_length, done)) / size)
        done = _add_up_runs(space.path, sorted(done), max(map(_length, todo)))
    return {name: space.held_by(table) for name, table in _open(space.path, done).items()}


def _length(span: Span) -> int:
    return span[1] - span[0]


def _place(folder: Path, span: Span) -> Path:
    return folder / f"{span[0]}-{span[1]}"


def _finished(folder: Path) -> list[Span]:
    """Return the ranges that are counted, and delete drafts and what a sum already holds."""
    names = (re.fullmatch(r"(\d+)-(\d+)", entry.name) for entry in folder.iterdir())
    spans = [(int(name[1]), int(name[2])) for name in names if name]
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if (_place(folder, span) / MANIFEST).exists() and not (kept and span[0] < kept[-1][1]):
            kept.append(span)
        else:
            shutil.rmtree(_place(folder, span))
    return kept


def _shards(done: list[Span], size: int, most: int, slots: int) -> list[Span]:
    """Cut what is not counted into even shards of at most `most`, as many for every slot."""
    shards: list[Span] = []
    for (_, start), (stop, _) in pairwise([(0, 0), *done, (size, size)]):
        if left := stop - start:
            count = min(slots * -(-left // (slots * most)), left)
            shards += pairwise(start + left * k // count for k in range(count + 1))
    return shards


def _count_shard(job: _Job, span: Span) -> Span:
    # The kernels need a break at each end: the text has one, or it lies beyond the margin.
    margin = max(job.counting.window, 2) + 1
    low, high = max(span[0] - margin, 0), min(span[1] + margin, len(job.ids))
    release_memory()
    ids = _copy(job.ids, low, high)
    ids[[0, -1]] = BREAK
    repeats = np.ones(len(ids), np.uint8) if job.repeats is None else _copy(job.repeats, low, high)
    repeats[: span[0] - low] = repeats[span[1] - low :] = 0
    with silence():
        index = build_index(ids, job.words, job.contexts, repeats)
        del ids, repeats
        _store(text_tables(index, job.counting), _place(job.folder, span))
    return span


def _copy(array: Array, low: int, high: int) -> Array:
    stored = unmapped(array)
    return array[low:high].copy() if stored is array else stored[low:high]


def _add_up_runs(folder: Path, done: list[Span], shard: int) -> list[Span]:
    """Replace neighbours of a size by their sum, so that the parts grow only as a logarithm."""
    while runs := _runs(done, shard):
        for run, total in zip(runs, spread(partial(_add_up, folder), runs), strict=True):
            for span in run:
                shutil.rmtree(_place(folder, span))
            done = sorted({*done, total} - {*run})
    return done


def _runs(done: list[Span], shard: int) -> list[list[Span]]:
    def kind(item: tuple[int, Span]) -> tuple[int, int]:
        """Give the same answer for parts of a size that have no gap between them."""
        k, span = item
        return round(math.log(_length(span) / shard, plan.FAN_IN)), span[0] - before[k]

    before, runs = np.cumsum([0, *map(_length, done)]).tolist(), []
    for _, group in groupby(enumerate(done), kind):
        alike = [span for _, span in group]
        ends = range(plan.FAN_IN, len(alike) + 1, plan.FAN_IN)
        runs += [alike[end - plan.FAN_IN : end] for end in ends]
    return runs


def _add_up(folder: Path, run: list[Span]) -> Span:
    total = (run[0][0], run[-1][1])
    with silence():
        _store(_open(folder, run), _place(folder, total))
    return total


def _store(tables: dict[str, Table], folder: Path) -> None:
    shapes = {name: table.shape for name, table in tables.items()}
    with creating(folder, "counts", {"shapes": shapes}, overwrite=True) as draft:
        for name, table in tables.items():
            write_table(table, name, draft)


def _open(folder: Path, spans: list[Span]) -> dict[str, Table]:
    parts: dict[str, list[Table]] = {}
    for span in spans:
        with opening(_place(folder, span), "counts") as stored:
            for name, shape in stored.manifest["shapes"].items():
                table = read_table(stored, name, tuple(shape), verify=False)
                parts.setdefault(name, []).append(table)
    return {name: SummedTable(tables) for name, tables in parts.items()}

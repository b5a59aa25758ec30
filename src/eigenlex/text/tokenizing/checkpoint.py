"""A corpus that went to the disk is kept there, so that a rerun need not read its files again."""

import os
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from eigenlex.formats.files.streams import STANDARD_INPUT, files_under
from eigenlex.formats.storage.manifest import MANIFEST
from eigenlex.formats.storage.reader import Stored, opening
from eigenlex.formats.storage.writer import Draft, creating
from eigenlex.runtime.resources import current
from eigenlex.runtime.workspace import job_folder
from eigenlex.text.corpus import Corpus, origin_from_json
from eigenlex.text.documents import Documents, Field
from eigenlex.text.settings import Reading
from eigenlex.text.vocabulary import Vocabulary, read_vocabulary, write_vocabulary

IDS = "ids"
"""The file in its folder that holds a corpus's ids."""
_RECORD = "record"


def corpus_folder(
    paths: Sequence[Path],
    reading: Reading,
    over: Vocabulary | None,
    fields: Collection[str] | None,
) -> Path | None:
    """Return the folder for this reading of these files as they are now; None for a pipe."""
    if current().workdir is None or not paths or STANDARD_INPUT in paths:
        return None
    files = [file for path in paths for file in (files_under(path) if path.is_dir() else [path])]
    files += [] if reading.metadata is None else [Path(reading.metadata)]
    if not all(file.is_file() for file in files):
        return None
    states = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, files)]
    names = [str(path.absolute()) for path in (*paths, *files)]
    words = over and (over.words, over.tokenizer and asdict(over.tokenizer))
    kept = fields and sorted(fields)
    return job_folder("corpus", repr((names, states, reading, words, kept)))


def keep(corpus: Corpus, folder: Path) -> None:
    """Record that the ids in a folder are finished."""
    fields = {"origin": asdict(corpus.origin), "size": len(corpus.ids)}
    with creating(folder / _RECORD, "counts", fields, overwrite=True) as draft:
        write_vocabulary(corpus.vocabulary, draft)
        if corpus.documents is not None:
            _write_documents(corpus.documents, draft)


def recover(folder: Path) -> Corpus | None:
    """Return the corpus that an earlier run finished in a folder, if there is one."""
    if not ((folder / _RECORD / MANIFEST).exists() and (folder / IDS).exists()):
        return None
    with opening(folder / _RECORD, "counts") as stored:
        origin = origin_from_json(stored.manifest["origin"])
        if "documents" not in stored or origin is None:
            return None
        if (folder / IDS).stat().st_size != 4 * stored.manifest["size"]:
            return None
        ids = np.asarray(np.memmap(folder / IDS, np.uint32, "r"))
        return Corpus(read_vocabulary(stored), ids, origin, _read_documents(stored))


def _write_documents(documents: Documents, draft: Draft) -> None:
    fields = [documents.files, *documents.fields.values()]
    draft.json("documents", [[f.name, f.values, len(f.run_ends), f.separator] for f in fields])
    draft.array("run_codes", np.concatenate([f.run_codes for f in fields], dtype=np.int32))
    draft.array("run_ends", np.concatenate([f.run_ends for f in fields], dtype=np.int64))
    draft.array("cut", documents.cut.view(np.uint8))
    draft.array("filled", documents.filled.view(np.uint8))


def _read_documents(stored: Stored) -> Documents:
    names, values, runs, separators = zip(*stored.json("documents"), strict=True)
    codes, ends = (
        np.split(np.array(stored.array(part)), np.cumsum(runs)[:-1])
        for part in ("run_codes", "run_ends")
    )
    files, *fields = map(Field, names, map(tuple, values), codes, ends, separators)
    cut, filled = (np.array(stored.array(part), bool) for part in ("cut", "filled"))
    return Documents({field.name: field for field in fields}, files, cut, filled)

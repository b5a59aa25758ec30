"""The way into this package: sources to a corpus. One that went to the disk is kept for a rerun."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.formats.files.streams import STANDARD_INPUT, files_under, stream_name
from eigenlex.formats.storage import folders, manifest
from eigenlex.runtime.resources import current, mapped_file, require_memory
from eigenlex.runtime.threads import stage
from eigenlex.runtime.workspace import Workspace, job_folder, require_disk
from eigenlex.text.corpus import IDS, Corpus, origin_from_json
from eigenlex.text.documents import Documents, Field
from eigenlex.text.reading.documents import Named, Reader
from eigenlex.text.reading.sources import Sources
from eigenlex.text.settings import Reading, tokenizer_for
from eigenlex.text.vocabulary import Vocabulary, read_vocabulary, write_vocabulary

_RECORD = "record"
_DISK_BYTES = 5  # For each token: its id, and its share of its group's words.


def read_corpus(
    sources: Sources,
    reading: Reading,
    *,
    over: Vocabulary | None = None,
    fields: Named = (),
    any_tokenizer: bool = False,
    later_disk: Callable[[int], int] | None = None,
) -> Corpus:
    """Read and tokenise text, in one pass.

    `over` has the words to keep, in place of the text's most frequent. Beside a file's fields, the
    named `fields` are kept, or for None all. `any_tokenizer` says that the user chose none, so
    lists of tokens stay as they are, and text that would suit another is told so. `later_disk`
    is the disk that the next stage takes for so many tokens; too little is refused early.
    """
    from eigenlex.text.tokenizing import encode, groups, numbering, selection  # With Numba.

    reader = Reader(sources, reading, fields, any_tokenizer=any_tokenizer)
    reading, notes = reader.request.reading, reader.request.notes
    tokenizer = tokenizer_for(reading)
    tokenizer.split("")  # A missing extra is told now, not after the scan.
    require_memory(0, "Even the smallest run")
    folder = _corpus_folder(reader.paths, reading, over, fields)
    ledger = numbering.Ledger(tokenizer, fields, notes)

    def check_disk(tokens: int) -> None:
        expected = int(tokens / (reader.share or 1))
        copies = selection.selects_words(reading)  # A second pass copies the ids.
        own = (_DISK_BYTES + 4 * copies) * expected
        require_disk(own + (later_disk(expected) if later_disk else 0), folder)

    def overflow(tokens: int) -> Workspace:
        check_disk(tokens)
        return Workspace(folder)

    def read_on_cluster(into: Path) -> Iterator[Any]:
        for number, parts in enumerate(groups.read_shares(shares, reader, ledger, into)):
            if number == 0:
                check_disk(sum(part.tokens for part in parts))
            yield from parts

    names = [stream_name(p if p == STANDARD_INPUT else p.absolute()) for p in reader.paths]
    with stage("read"):
        if folder is not None and (corpus := recover(folder)) is not None:
            return corpus
        shares = groups.worker_shares(reader) if current().scheduler and reader.paths else []
        try:
            source = read_on_cluster if shares else ledger.watch(reader, notes)
            corpus = encode.encode(source, reading, names, over=over, overflow=overflow)
        finally:
            if any_tokenizer and tokenizer.kind == "words":
                ledger.judge_tokenizer(names[0] if names else "The documents")
            notes.tell()
        documents = ledger.documents()
        origin = replace(corpus.origin, account=ledger.account(corpus, documents))
        corpus = replace(corpus, origin=origin, documents=documents)
        if folder is not None and mapped_file(corpus.ids):
            keep(corpus, documents, folder)
        return corpus


def _corpus_folder(
    paths: Sequence[Path], reading: Reading, over: Vocabulary | None, fields: Named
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
    return job_folder("corpus", repr((names, states, reading, words, fields and sorted(fields))))


def keep(corpus: Corpus, documents: Documents, folder: Path) -> None:
    """Record that the ids in a folder are finished, so that a rerun need not read the files."""
    facts = {"origin": asdict(corpus.origin), "size": len(corpus.ids)}
    fields = [documents.files, *documents.fields.values()]
    with folders.creating(folder / _RECORD, "counts", facts, overwrite=True) as draft:
        write_vocabulary(corpus.vocabulary, draft)
        draft.json("documents", [[f.name, f.values, len(f.run_ends), f.separator] for f in fields])
        draft.array("run_codes", np.concatenate([f.run_codes for f in fields], dtype=np.int32))
        draft.array("run_ends", np.concatenate([f.run_ends for f in fields], dtype=np.int64))
        draft.array("cut", documents.cut.view(np.uint8))
        draft.array("filled", documents.filled.view(np.uint8))


def recover(folder: Path) -> Corpus | None:
    """Return the corpus that an earlier run finished in a folder, if there is one."""
    if not ((folder / _RECORD / manifest.MANIFEST).exists() and (folder / IDS).exists()):
        return None
    with folders.opening(folder / _RECORD, "counts") as stored:
        origin = origin_from_json(stored.manifest["origin"])
        is_whole = (folder / IDS).stat().st_size == 4 * stored.manifest["size"]
        if "documents" not in stored or origin is None or not is_whole:
            return None
        names, values, runs, separators = zip(*stored.json("documents"), strict=True)
        edges, parts = np.cumsum(runs)[:-1], ("run_codes", "run_ends")
        codes, ends = (np.split(np.array(stored.array(part)), edges) for part in parts)
        files, *fields = map(Field, names, map(tuple, values), codes, ends, separators)
        cut, filled = (np.array(stored.array(part), bool) for part in ("cut", "filled"))
        documents = Documents({field.name: field for field in fields}, files, cut, filled)
        ids = np.asarray(np.memmap(folder / IDS, np.uint32, "r"))
        return Corpus(read_vocabulary(stored), ids, origin, documents)

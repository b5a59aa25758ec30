"""The way into this package: sources to a corpus."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eigenlex.formats.files.streams import STANDARD_INPUT, stream_name
from eigenlex.runtime.budget import require_memory
from eigenlex.runtime.memory import mapped_file
from eigenlex.runtime.progress import report, stage
from eigenlex.runtime.resources import current
from eigenlex.runtime.workspace import Workspace, require_disk
from eigenlex.text.account import Account, Input, Omission
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.blocks import Block
from eigenlex.text.reading.documents import Reader
from eigenlex.text.reading.sources import Sources
from eigenlex.text.settings import Reading, tokenizer_for
from eigenlex.text.tokenizing import checkpoint
from eigenlex.text.tokenizing.hints import Samples
from eigenlex.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from eigenlex.text.tokenizing.groups import Part

_DISK_BYTES = 5  # For each token: its id, and its share of its group's words.


def read_corpus(
    sources: Sources,
    reading: Reading,
    *,
    over: Vocabulary | None = None,
    fields: Collection[str] | None = (),
    any_tokenizer: bool = False,
    later_disk: Callable[[int], int] | None = None,
) -> Corpus:
    """Read and tokenise text, in one pass.

    Args:
        sources: The text.
        reading: How to read it.
        over: The words to keep, in place of the text's most frequent.
        fields: The documents' own fields to keep; None for all. Those of a file are always kept.
        any_tokenizer: The user chose none. So lists of tokens are kept as they are, and text that
            would suit another draws a warning.
        later_disk: How much disk the next stage will take for so many tokens, so that too little
            is refused early.
    """
    from eigenlex.text.tokenizing import by_workers
    from eigenlex.text.tokenizing.encode import encode
    from eigenlex.text.tokenizing.numbering import Ledger
    from eigenlex.text.tokenizing.selection import selects_words

    reader = Reader(sources, reading, fields, any_tokenizer=any_tokenizer)
    reading, notes = reader.request.reading, reader.request.notes
    tokenizer = tokenizer_for(reading)
    tokenizer.split("")  # A missing extra is told now, not after the scan.
    require_memory(0, "Even the smallest run")
    folder = checkpoint.corpus_folder(reader.paths, reading, over, fields)
    ledger, samples = (
        Ledger(tokenizer.byte_table(), fields, notes),
        Samples(tokenizer, chosen=not any_tokenizer),
    )

    def check_disk(tokens: int) -> None:
        expected = int(tokens / (reader.share or 1))
        own = (_DISK_BYTES + 4 * selects_words(reading)) * expected  # A second pass copies the ids.
        require_disk(own + (later_disk(expected) if later_disk else 0), folder)

    def overflow(tokens: int) -> Workspace:
        check_disk(tokens)
        return Workspace(folder)

    def read_here() -> Iterator[Block]:
        yield from samples.watch(ledger.watch(reader), notes)
        samples.warn_of_cuts()

    def read_on_cluster(groups: Path) -> Iterator["Part"]:
        done = by_workers.read_shares(shares, reader, ledger, samples, tokenizer, groups)
        for number, (parts, share) in enumerate(done):
            reader.share = share
            report(share)
            if number == 0:
                check_disk(sum(part.tokens for part in parts))
            yield from parts
        samples.warn_of_cuts()

    names = [stream_name(p if p == STANDARD_INPUT else p.absolute()) for p in reader.paths]
    with stage("read"):
        if folder is not None and (corpus := checkpoint.recover(folder)) is not None:
            return corpus
        shares = by_workers.worker_shares(reader) if current().scheduler and reader.paths else []
        try:
            source = read_on_cluster if shares else read_here()
            corpus = encode(source, reading, names, over=over, overflow=overflow)
        finally:
            notes.tell()
        documents = ledger.documents()
        account = _account(corpus, ledger.inputs(documents), notes.omissions())
        origin = replace(corpus.origin, account=account)
        corpus = replace(corpus, origin=origin, documents=documents)
        if folder is not None and mapped_file(corpus.ids):
            checkpoint.keep(corpus, folder)
        return corpus


def _account(corpus: Corpus, inputs: list[Input], left_out: list[Omission]) -> Account:
    empty = sum(entry.documents for entry in inputs) - corpus.origin.documents
    rare = corpus.origin.tokens - int(np.asarray(corpus.vocabulary.counts).sum())
    more = (
        Omission("document", "without a word", empty),
        Omission("token", "outside the vocabulary", rare),
    )
    return Account(tuple(inputs), (*left_out, *(entry for entry in more if entry.count)))

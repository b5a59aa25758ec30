"""Blocks of text to a corpus of word ids."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import replacing
from eigenlex.formats.storage.disk_array import DiskArray, unmapped
from eigenlex.runtime import cluster, threads
from eigenlex.runtime.resources import current, release_memory, spare_memory
from eigenlex.runtime.workspace import Workspace
from eigenlex.text.corpus import BREAK, IDS, RARE, Corpus, Origin
from eigenlex.text.reading.blocks import Block
from eigenlex.text.settings import Reading, tokenizer_for
from eigenlex.text.tokenizing import groups, selection
from eigenlex.text.tokenizing.lexicon import look_up, rank, scan_batch, spelt
from eigenlex.text.vocabulary import Vocabulary


def encode(
    blocks: Iterable[Block] | Callable[[Path], Iterable[groups.Part]],
    reading: Reading,
    sources: Sequence[str] = (),
    *,
    over: Vocabulary | None = None,
    overflow: Callable[[int], Workspace] = lambda _tokens: Workspace(),
) -> Corpus:
    """Tokenise the `blocks` of some `sources`, or have a function tokenise them into a folder.

    `over` has the words to keep, in place of the text's most frequent. When the memory is full,
    `overflow` is told the tokens so far, and returns where to go on.
    """
    tokenizer = tokenizer_for(reading)
    again = selection.selects_words(reading) if over is None else tokenizer.phrases is not None
    # Before a second pass, the first keeps every word that may be kept, or be part of a phrase.
    singly = replace(reading, max_words=None) if again else reading
    known = selection.with_parts(over) if again and over is not None else over
    first, tokens, path = None, 0, None
    if not callable(blocks):
        blocks = iter(blocks)
        first = scan_batch(blocks, tokenizer, 0 if current().scheduler else spare_memory())
        tokens = int(first.words.counts.sum())
    if first is not None and first.last:
        if known is None:
            vocabulary, ranks = rank(first.words, singly)
        else:
            ranks, counts = look_up(first.words, spelt(known)), np.zeros(len(known), np.int64)
            counts[ranks[ranks != RARE]] = first.words.counts[ranks != RARE]
            vocabulary = replace(known, counts=counts)
        ids = first.take_ids(ranks)
        del first, ranks
    else:
        space = overflow(tokens)
        folder, path = space.path / "groups", space.path / IDS
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        parts = [] if first is None else [groups.store_batch(first, folder)]
        del first
        rest = blocks if callable(blocks) else partial(groups.store_groups, blocks, tokenizer)
        parts += rest(folder)
        tokens = sum(part.tokens for part in parts)
        words = groups.rank_parts(parts, singly) if known is None else known
        vocabulary, ids = groups.join_parts(parts, words, folder / IDS if again else path)
    if again and tokens:
        text = selection.Joined(unmapped(ids), vocabulary, vocabulary.tokenizer or tokenizer)
        del ids
        text, vocabulary, tokens = selection.select(text, reading, tokens, over)
        ids = _stored(selection.renumbered(text, vocabulary), len(text.text), path)
    if path is not None:
        shutil.rmtree(folder, ignore_errors=True)
        space.held_by(ids.base)
        release_memory()
    fingerprint, documents = summarize(vocabulary, ids)
    origin = Origin(tuple(sources), fingerprint, tokens, documents, reading)
    _require_words(vocabulary, origin)
    return Corpus(vocabulary, ids, origin)


def summarize(vocabulary: Vocabulary, ids: Array) -> tuple[str, int]:
    """Return the fingerprint of a text, and its number of documents that hold a word."""
    text, spans = unmapped(ids), threads.slices(len(ids), 1 << 20)
    each = threads.stream if text is ids else cluster.spread_small
    digests, documents = zip(*each(partial(_summary, text), spans), strict=True)
    whole = hashlib.sha256(" ".join(vocabulary.words).encode() + b"".join(digests))
    return whole.hexdigest()[:32], sum(documents)


def _summary(text: Array | DiskArray, span: slice) -> tuple[bytes, int]:
    piece = text[span.start : span.stop + 1]
    breaks = piece == BREAK
    digest = hashlib.sha256(piece[: span.stop - span.start].data).digest()
    return digest, int(np.count_nonzero(breaks[:-1] > breaks[1:]))


def _stored(pieces: Iterable[Array], most: int, path: Path | None) -> Array:
    """Return a `BREAK` and then the pieces, in memory, or mapped from a new file."""
    whole = chain([np.array([BREAK], np.uint32)], pieces)
    if path is None:
        ids, used = np.empty(most, np.uint32), 0
        for piece in whole:
            ids[used : used + len(piece)] = piece
            used += len(piece)
        return ids[:used]
    with replacing(path) as file:
        file.writelines(piece.data for piece in whole)
    return np.asarray(np.memmap(path, np.uint32, "r"))


def _require_words(vocabulary: Vocabulary, origin: Origin) -> None:
    sources, tokens, reading = origin.sources, origin.tokens, origin.reading
    name = "The text" if not sources else sources[0] + (" and the rest" if sources[1:] else "")
    if tokens == 0:
        raise EigenlexError(f"{name} holds no words. Pass text, or a table with a text column.")
    if len(vocabulary) > 1 and not np.any(np.asarray(vocabulary.counts)):
        raise EigenlexError(f"{name} holds none of the vocabulary's words. Check the files.")
    if len(vocabulary) < 2 and (reading.min_documents > 1 or reading.stop_words):
        advice = "Lower --min-documents" if reading.min_documents > 1 else "List fewer --stop-words"
        raise EigenlexError(
            f"{name} has fewer than two words left to keep, among {tokens:,} tokens in"
            f" {origin.documents:,} document(s). {advice}, lower --min-count, or add text."
        )
    if len(vocabulary) < 2:
        advice = "Lower --min-count or add text" if reading.min_count > 1 else "Add text"
        raise EigenlexError(
            f"{name} is too small: among {tokens:,} tokens, fewer than two words occur"
            f" {reading.min_count} times or more. {advice}."
        )

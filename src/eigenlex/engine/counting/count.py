"""The way into this package: a corpus to counts."""

from eigenlex.arrays import Array
from eigenlex.engine.counting import plan
from eigenlex.engine.counting.index import build_index
from eigenlex.engine.counting.tables import text_tables
from eigenlex.engine.counting.window import window_weights
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.model.counts import Counts
from eigenlex.model.settings import Counting, for_vocabulary
from eigenlex.runtime.budget import spare_memory
from eigenlex.runtime.memory import release_memory
from eigenlex.runtime.progress import stage
from eigenlex.runtime.resources import current
from eigenlex.text.corpus import Corpus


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
            index = build_index(unmapped(corpus.ids)[:], words, contexts, repeats)
            tables = text_tables(index, counting)
    else:
        from eigenlex.engine.counting.shards import count_in_shards

        with stage("count"):
            tables = count_in_shards(corpus, counting, contexts, repeats)
        release_memory()
    unit = int(window_weights(counting.window, counting.weighting)[0])
    return Counts(
        corpus.vocabulary, tables["wide"], tables.get("near"), unit, counting, corpus.origin
    )

"""What counting will take in memory and on the disk, and how to cut the text to fit."""

from eigenlex.model.settings import Counting
from eigenlex.runtime.resources import FEWER_WORDS, require_memory, spare_memory

MIN_SHARD = 2_000_000
"""Smaller shards would spend their time on the disk."""
MAX_SHARD = 500_000_000
"""Larger ones would lose too much when a run is killed."""
FAN_IN = 16
"""How many shards of a size wait on the disk before they are added up."""


def index_bytes(tokens: int, contexts: int) -> int:
    """Return the memory that indexing takes: each token's id, weight, column, place and tally."""
    return tokens * (4 + 1 + (2 if contexts < 65_000 else 4) + (4 if tokens < 2**32 else 8) + 1)


def shard_tokens(tokens: int, words: int, contexts: int, held: int) -> int:
    """Return how many tokens a shard may have, beside `held` bytes; refuse too small a budget."""
    least = held + index_bytes(min(tokens, MIN_SHARD), contexts)
    require_memory(least, f"Counting {words:,} words", words=words, fix=FEWER_WORDS)
    return min((spare_memory(words) - held) // index_bytes(1, contexts), MAX_SHARD)


def table_entries(tokens: int, counting: Counting) -> int:
    """Estimate the cells that a text fills. In real text they grow more slowly than it does."""
    pairs = 2 * counting.window * tokens
    contexts = 100_000 if counting.contexts == "all" else counting.contexts
    return int(min(pairs, 24 * pairs**0.635 * contexts**0.2))


def disk_bytes(tokens: int, counting: Counting, shard: int | None = None) -> int:
    """Estimate the most disk that shards take at once; by default, those that the budget allows."""
    if shard is None:
        shard = min(max(spare_memory() // index_bytes(1, 0), MIN_SHARD), MAX_SHARD)
    entries, size = 0.0, shard
    while size * FAN_IN < tokens:
        entries += FAN_IN * table_entries(size, counting)
        size *= FAN_IN
    entries += max(tokens / size, 1) * table_entries(min(size, tokens), counting)
    return int(6 * entries)

"""What counting and fitting will take in memory and on the disk, and how to cut the text to fit."""

from collections.abc import Callable

from eigenlex.model.counts import Counts
from eigenlex.model.search.unseen import TEACHERS
from eigenlex.model.settings import DEFAULT_DIM, Counting, Fitting, Recipe, for_vocabulary
from eigenlex.model.target import MAX_DENSE, MAX_DENSE_CORE, NEAR_CORE
from eigenlex.runtime.budget import FEWER_WORDS, require_memory, spare_memory
from eigenlex.text.corpus import Corpus

MIN_SHARD = 2_000_000
"""Smaller shards would spend their time on the disk."""
MAX_SHARD = 500_000_000
"""Larger ones would lose too much when a run is killed."""
FAN_IN = 16
"""How many shards of a size wait on the disk before they are added up."""
_SPELLING_WORD = 1300
_LOOK_ALIKES_WORD = 2000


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


def later_disk(counting: Counting) -> Callable[[int], int]:
    """Return the disk that counting will take, as a function of the tokens that are read."""
    return lambda tokens: disk_bytes(tokens, counting)


def fit_bytes(words: int, tokens: int, counting: Counting, fitting: Fitting) -> int:
    """Estimate the memory of a fit, at the largest of its steps."""
    counting = for_vocabulary(counting, words)
    contexts = int(counting.contexts)
    dim = min(fitting.dim or DEFAULT_DIM, contexts)
    cells = min(contexts**2, table_entries(tokens, counting))
    core = 4 * contexts**2 if contexts <= MAX_DENSE_CORE else 8 * cells
    by_lapack = 6 * dim > contexts and contexts <= MAX_DENSE
    solver = 40 * contexts**2 if by_lapack else 30 * dim * contexts
    near_cells = 4 * counting.near_contexts * min(contexts, NEAR_CORE)
    near = int(min(near_cells, 4 * tokens, 12 * tokens**0.7)) if fitting.near_weight else 0
    vectors = 4 * dim * words
    confirming = min(words, TEACHERS) * (8 * dim + _LOOK_ALIKES_WORD)
    beside = confirming if fitting.confirm_spelling else _SPELLING_WORD * words
    spelling = 0 if fitting.spelling == 0 else vectors + beside
    return max(core + 50 * near, core + 20 * near + solver + vectors, spelling)


def require_fits(source: Corpus | Counts, recipe: Recipe, models_in_memory: int) -> None:
    """Refuse a budget that will not hold a fit, beside the vectors of the models already made."""
    counting = source.counting if isinstance(source, Counts) else recipe.counting
    if models_in_memory == 0 or source.origin is None or counting is None:
        return
    words, dim = len(source.vocabulary), recipe.fitting.dim or DEFAULT_DIM
    size = fit_bytes(words, source.origin.tokens, counting, recipe.fitting)
    size += (models_in_memory - 1) * 4 * words * min(dim, words)
    fix = "lower --contexts, --max-words or --dim"
    require_memory(size, f"Fitting {words:,} words", words=words, fix=fix)

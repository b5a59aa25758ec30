"""What a fit will take in memory, known before its text is counted."""

from eigenlex.engine.counting.plan import table_entries
from eigenlex.model.counts import Counts
from eigenlex.model.search.unseen import FREQUENT_WORDS
from eigenlex.model.settings import DEFAULT_DIM, Counting, Fitting, Recipe, for_vocabulary
from eigenlex.model.target import MAX_DENSE, MAX_DENSE_CORE, NEAR_CORE
from eigenlex.runtime.resources import require_memory
from eigenlex.text.corpus import Corpus

_LOOK_ALIKES_WORD = 2000


def fit_bytes(source: Corpus | Counts, counting: Counting, fitting: Fitting) -> int:
    """Estimate the memory of a fit, at the largest of its steps."""
    assert source.origin is not None
    words, tokens = len(source.vocabulary), source.origin.tokens
    counting = for_vocabulary(counting, words)
    contexts = int(counting.contexts)
    dim = min(fitting.dim or DEFAULT_DIM, contexts)
    cells = min(contexts**2, table_entries(tokens, counting))
    core = 4 * contexts**2 if contexts <= MAX_DENSE_CORE else 8 * cells
    by_lapack = 6 * dim > contexts and contexts <= MAX_DENSE
    solver = 40 * contexts**2 if by_lapack else 30 * dim * contexts
    near_cells = 4 * counting.near_contexts * min(contexts, NEAR_CORE)
    near = int(min(near_cells, 4 * tokens, 12 * tokens**0.7)) * (fitting.near_weight != 0)
    vectors = 4 * dim * words
    frequent = min(words, FREQUENT_WORDS) * (8 * dim + _LOOK_ALIKES_WORD)
    spelling = 0 if fitting.spelling == 0 else vectors + frequent
    return max(core + 50 * near, core + 20 * near + solver + vectors, spelling)


def require_fits(source: Corpus | Counts, recipe: Recipe, models_in_memory: int) -> None:
    """Refuse a budget that will not hold a fit, beside the vectors of the models already made."""
    counting = source.counting if isinstance(source, Counts) else recipe.counting
    if models_in_memory == 0 or source.origin is None or counting is None:
        return
    words, dim = len(source.vocabulary), recipe.fitting.dim or DEFAULT_DIM
    size = fit_bytes(source, counting, recipe.fitting)
    size += (models_in_memory - 1) * 4 * words * min(dim, words)
    fix = "lower --contexts, --max-words or --dim"
    require_memory(size, f"Fitting {words:,} words", words=words, fix=fix)


def count_for_fit(corpus: Corpus, counting: Counting, fitting: Fitting) -> Counts:
    """Count a corpus, and leave room in memory for the fit that follows."""
    from eigenlex.engine.counting.count import count_corpus

    return count_corpus(corpus, counting, reserve=fit_bytes(corpus, counting, fitting))

"""How a model was made: tables of its settings and corpus, and a paragraph to cite.

The tables of a model's settings and corpus. A page is shared, so they name no folder.
"""

from dataclasses import asdict, replace
from pathlib import PureWindowsPath
from typing import Any

from eigenlex.engine.fitting.refine import MAX_WORDS as MAX_REFINED
from eigenlex.model.embedding import Embedding
from eigenlex.model.provenance import Provenance
from eigenlex.model.search.resamples import Resamples
from eigenlex.model.settings import Counting, Fitting, for_vocabulary
from eigenlex.text.account import counted
from eigenlex.text.corpus import Origin
from eigenlex.text.settings import tokenizer_for
from eigenlex.text.vocabulary import Vocabulary

_FILES_NAMED = 4


def settings(made: Provenance) -> dict[str, str]:
    """Return the settings in use, by the names of their flags."""
    stages = (made.origin and made.origin.reading, made.counting, made.fitting)
    values: dict[str, Any] = {"preset": made.preset}
    for stage in stages:
        values |= asdict(stage) if stage else {}
    return {
        name.replace("_", "-"): without_folders(_shown(name, value), made)
        for name, value in values.items()
        if value not in (None, ())
    }


def _shown(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return "; ".join(value) if name == "where" else f"{len(value):,} listed"
    return str(value)


def without_folders(text: str, made: Provenance) -> str:
    """Cut a model's recorded paths down to their last part."""
    read = (*made.origin.sources, made.origin.reading.metadata) if made.origin else ()
    for path in filter(None, (made.counts_path, *read)):
        text = text.replace(path, _name(path))
    return text


def _name(path: str) -> str:
    return PureWindowsPath(path).name  # It splits at either kind of slash.


def corpus_facts(origin: Origin) -> dict[str, str]:
    """Return what identifies the text."""
    names = [_name(source) for source in origin.sources]
    more = f" and {len(names) - _FILES_NAMED:,} more" if len(names) > _FILES_NAMED else ""
    left_out = origin.account.left_out if origin.account else ()
    omissions = "; ".join(str(replace(omission, first="")) for omission in left_out)
    return {
        "source": ", ".join(names[:_FILES_NAMED]) + more or "text in memory",
        "documents": f"{origin.documents:,}",
        "tokens": f"{origin.tokens:,}",
        **({"left out": omissions} if omissions else {}),
        "fingerprint": origin.fingerprint,
    }


REFERENCE = (
    "Korchinski, Karkada, Bahri and Wyart (2025). On the Emergence of Linear Analogies in Word"
    " Embeddings. NeurIPS 2025. arXiv:2505.18651."
)
_WEIGHTS = {
    "harmonic": "weighted by the inverse of their distance",
    "linear": "with weights falling linearly with distance",
    "flat": "with equal weights",
}
_TOKENS = {
    "words": "lower-cased and split into runs of letters and digits",
    "letters": "lower-cased and split into runs of letters",
    "social": "lower-cased and split into words, keeping hashtags, mentions, emoji and joined terms"
    " and dropping links",
    "whitespace": "split at white space",
    "icu": "lower-cased and split into words, by ICU's dictionaries in scripts without spaces",
    "characters": "lower-cased and split into words, or characters in scripts without spaces",
}


def methods_paragraph(model: Embedding, made: Provenance) -> str:
    """Return the methods in prose, for a paper."""
    sentences = [
        f"Word vectors were computed with eigenlex {made.version} by eigendecomposition of"
        " co-occurrence statistics (Korchinski et al., 2025).",
        _reading(made.origin, len(model)),
        _vocabulary(made.origin, len(model)),
        _phrases(made.origin, model.vocabulary),
        _counting(made.counting, len(model)),
        _fitting(made.fitting, len(made.eigenvalues)),
        _refinement(made.fitting),
        _projection(made, len(model)),
        _shrinking(made.fitting),
        _near(made),
        _spelling(made.fitting),
        _stretch(made.fitting),
        f"The first {model.dim} dimensions were used." if model.dim != made.fitting.dim else "",
        _resampling(model.resamples),
    ]
    return " ".join(filter(None, sentences))


def _reading(origin: Origin | None, words: int) -> str:
    if origin is None:
        return f"The counts, of {words:,} words, were supplied as a matrix."
    reading = origin.reading
    chosen = f" (selected by {'; '.join(reading.where)})" if reading.where else ""
    stripped = "stripped of markup, " if reading.markup == "strip" else ""
    by_icu = reading.tokenizer == "words" and tokenizer_for(reading).segments
    return (
        f"The corpus of {counted(origin.documents, 'document')}{chosen} was {stripped}"
        f"{_TOKENS['icu' if by_icu else reading.tokenizer]}, giving {origin.tokens:,} tokens."
    )


def _phrases(origin: Origin | None, vocabulary: Vocabulary) -> str:
    tokenizer = vocabulary.tokenizer
    if origin is None or tokenizer is None or not tokenizer.phrases:
        return ""
    held = len(vocabulary.ids.keys() & tokenizer.spellings.values())
    ways = {
        "taken from a list": origin.reading.phrase_list,
        "found by normalised PMI": origin.reading.phrases,
    }
    return (
        f"It holds {counted(held, 'phrase')},"
        f" {' or '.join(way for way in ways if ways[way])}; a phrase counts as one token."
    )


def _vocabulary(origin: Origin | None, words: int) -> str:
    if origin is None:
        return ""
    reading = origin.reading
    kept = "most frequent words" if reading.max_words == words else "words"
    limits = [
        f"at least {reading.min_count:,} times" * (reading.min_count > 1),
        f"in at least {reading.min_documents:,} documents" * (reading.min_documents > 1),
    ]
    seen = f" seen {' and '.join(filter(None, limits))}" if any(limits) else ""
    stopped = len(reading.stop_words)
    without = f", after leaving out a list of {counted(stopped, 'stop word')}" if stopped else ""
    return f"The vocabulary is the {words:,} {kept}{seen}{without}."


def _counting(counting: Counting | None, words: int) -> str:
    if counting is None:
        return ""
    contexts = for_vocabulary(counting, words).contexts
    which = "all words" if contexts == words else f"the {contexts:,} most frequent words"
    return (
        f"Co-occurrences with {which} were counted within documents, in a window of"
        f" {counting.window} on each side, {_WEIGHTS[counting.weighting]}."
    )


def _fitting(fitting: Fitting, pairs: int) -> str:
    eps = f"{fitting.epsilon:g}"
    pmi = f"log((M + {eps})/(1 + {eps}))" if fitting.centered else f"log(M + {eps})"
    matrix = {
        "ratio": "M",
        "pmi": pmi if fitting.epsilon else "log M",
        "ppmi": "max(log M, 0)",
        "mstar": "2(M − 1)/(M + 1)",
    }[fitting.target]
    damped = f"Words above {fitting.damping:g} of the tokens were down-weighted. "
    weighted = (
        f", its rows and columns weighted by frequency to the power {fitting.frequency_power:g}"
    )
    power = fitting.eigenvalue_power
    scales = (
        "the roots of their eigenvalues"
        if power == 0.5
        else f"their eigenvalues to the power {power:g}"
    )
    return (
        f"{damped if fitting.damping else ''}With M the ratio of observed to expected counts, the"
        f" matrix {matrix} was factored{weighted if fitting.frequency_power else ''}, and the"
        f" {pairs} leading eigenvectors were scaled by {scales}."
    )


def _refinement(fitting: Fitting) -> str:
    if not fitting.refine:
        return ""
    return (
        f"From that start, the vectors took {counted(fitting.refine, 'step')} on a logistic loss"
        " that weights each pair by how well it was counted, and were then centred, turned to"
        " their principal axes and scaled by the same power."
    )


def _shrinking(fitting: Fitting) -> str:
    if not fitting.signal_dim:
        return ""
    return (
        f"Dimensions after the first {fitting.signal_dim} were taken for noise, and each dimension"
        " was shrunk by how near its eigenvalue lies to that noise."
    )


def _projection(made: Provenance, words: int) -> str:
    core = int(for_vocabulary(made.counting, words).contexts) if made.counting else words
    if made.fitting.refine and words > (refined := min(core, MAX_REFINED)):
        return (
            f"Words beyond the first {refined:,} were placed by a linear map from their rows of"
            " the matrix, fitted to the refined vectors."
        )
    if core == words:
        return ""
    return "Less frequent words were placed by projection on them."


def _near(made: Provenance) -> str:
    near = (made.fitting.dim or 0) - len(made.eigenvalues)
    if made.counting is None or near <= 0:
        return ""
    return (
        f"The two words on each side were also counted by position, over the"
        f" {made.counting.near_contexts:,} most frequent words. These counts gave {near} more"
        f" dimensions, which were centred and joined at {made.fitting.near_weight:g} of the length."
    )


def _spelling(fitting: Fitting) -> str:
    if not fitting.spelling:
        return ""
    return (
        f"Each unit vector was then moved, with weight {fitting.spelling:g}: its wide part"
        " towards the words that share its stem and whose vectors already agreed with it, and"
        " any near part along the mean vectors of its affixes."
    )


def _stretch(fitting: Fitting) -> str:
    if not fitting.stretch:
        return ""
    return (
        f"Last, the vectors were stretched by a factor of {1 + fitting.stretch:g} along the"
        " directions of their largest families of word pairs, which were found in the vectors"
        " themselves."
    )


def _resampling(resamples: Resamples | None) -> str:
    if resamples is None:
        return ""
    return (
        f"The 95% intervals come from {len(resamples)} bootstrap resamples of the"
        f" {resamples.units:,} {resamples.unit} (seed {resamples.seed}), with the vocabulary fixed."
    )

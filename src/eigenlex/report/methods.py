"""How a model was made: tables of its settings and corpus, and a paragraph to cite.

A page is shared, so they name no folder.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from eigenlex.engine.fitting.refine import MAX_WORDS as MAX_REFINED
from eigenlex.model.embedding import Embedding
from eigenlex.model.settings import Fitting, Provenance, for_vocabulary
from eigenlex.text.account import counted
from eigenlex.text.corpus import Origin
from eigenlex.text.settings import tokenizer_for
from eigenlex.text.vocabulary import Vocabulary

_FILES_NAMED = 4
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


def settings(made: Provenance) -> dict[str, str]:
    """Return the settings in use, by the names of their flags."""
    stages = (made.origin and made.origin.reading, made.counting, made.fitting)
    preset = " without ".join(filter(None, (made.preset, " or ".join(made.skipped))))
    values: dict[str, Any] = {"preset": preset, "background": made.background}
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
    for path in filter(None, (made.counts_path, made.background, *read)):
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


def methods_paragraph(model: Embedding, made: Provenance) -> str:
    """Return the methods in prose, for a paper."""
    return " ".join(_sentences(model, made))


def _sentences(model: Embedding, made: Provenance) -> Iterator[str]:
    words = core = len(model)
    yield (
        f"Word vectors were computed with eigenlex {made.version} by eigendecomposition of"
        " co-occurrence statistics (Korchinski et al., 2025)."
    )
    if made.origin is None:
        yield f"The counts, of {words:,} words, were supplied as a matrix."
    else:
        yield from _reading(made.origin, model.vocabulary)
    if made.skipped:
        yield f"Of the default steps, these were left out: {', '.join(made.skipped)}."
    if counting := made.counting:
        core = int(for_vocabulary(counting, words).contexts)
        which = "all words" if core == words else f"the {core:,} most frequent words"
        yield (
            f"Co-occurrences with {which} were counted within documents, in a window of"
            f" {counting.window} on each side, {_WEIGHTS[counting.weighting]}."
        )
    yield _factoring(made.fitting, len(made.eigenvalues))
    yield from _later_steps(made, words, core)
    if made.background:
        yield (
            f"The vectors were then rotated onto background vectors ({_name(made.background)}) and"
            " averaged with them, each side weighted by the root of its evidence, in"
            f" {model.dim} dimensions. The text gave {model._own(np.arange(words)):.0%} of the"
            " average word's vector, so associations may be the background's."
        )
    if stretch := made.fitting.stretch:
        yield (
            f"Last, the vectors were stretched by a factor of {1 + stretch:g} along the"
            " directions of their largest families of word pairs, which were found in the vectors"
            " themselves."
        )
    if model.dim != made.fitting.dim and not made.background:
        yield f"The first {model.dim} dimensions were used."
    if (drawn := model.resamples) is not None:
        refitted = drawn.rotations is not None
        kind = "bootstrap resamples of" if refitted else "resamples from complementary halves of"
        yield (
            f"The 95% intervals come from {len(drawn)} {kind} the {drawn.units:,} {drawn.unit}"
            f" (seed {drawn.seed}), with the vocabulary fixed."
        )


def _reading(origin: Origin, vocabulary: Vocabulary) -> Iterator[str]:
    reading, words, tokenizer = origin.reading, len(vocabulary), vocabulary.tokenizer
    chosen = f" (selected by {'; '.join(reading.where)})" if reading.where else ""
    stripped = "stripped of markup, " if reading.markup == "strip" else ""
    by_icu = reading.tokenizer == "words" and tokenizer_for(reading).segments
    yield (
        f"The corpus of {counted(origin.documents, 'document')}{chosen} was {stripped}"
        f"{_TOKENS['icu' if by_icu else reading.tokenizer]}, giving {origin.tokens:,} tokens."
    )
    kept = "most frequent words" if reading.max_words == words else "words"
    limits = [
        f"at least {reading.min_count:,} times" * (reading.min_count > 1),
        f"in at least {reading.min_documents:,} documents" * (reading.min_documents > 1),
    ]
    seen = f" seen {' and '.join(filter(None, limits))}" if any(limits) else ""
    stopped = len(reading.stop_words)
    without = f", after leaving out a list of {counted(stopped, 'stop word')}" if stopped else ""
    yield f"The vocabulary is the {words:,} {kept}{seen}{without}."
    if tokenizer and tokenizer.phrases:
        held = len(vocabulary.ids.keys() & tokenizer.spellings.values())
        ways = ["taken from a list"] * bool(reading.phrase_list)
        how = " or ".join(ways + ["found by normalised PMI"] * bool(reading.phrases))
        yield f"It holds {counted(held, 'phrase')}, {how}; a phrase counts as one token."


def _factoring(fitting: Fitting, pairs: int) -> str:
    eps = f"{fitting.epsilon:g}"
    pmi = f"log((M + {eps})/(1 + {eps}))" if fitting.centered else f"log(M + {eps})"
    matrix = {
        "ratio": "M",
        "pmi": pmi if fitting.epsilon else "log M",
        "ppmi": "max(log M, 0)",
        "mstar": "2(M − 1)/(M + 1)",
    }[fitting.target]
    damped = f"Words above {fitting.damping:g} of the tokens were down-weighted. "
    weights, power = fitting.frequency_power, fitting.eigenvalue_power
    weighted = f", its rows and columns weighted by frequency to the power {weights:g}"
    raised = f"their eigenvalues to the power {power:g}"
    scales = "the roots of their eigenvalues" if power == 0.5 else raised
    return (
        f"{damped if fitting.damping else ''}With M the ratio of observed to expected counts, the"
        f" matrix {matrix} was factored{weighted if weights else ''}, and the"
        f" {pairs} leading eigenvectors were scaled by {scales}."
    )


def _later_steps(made: Provenance, words: int, core: int) -> Iterator[str]:
    fitting = made.fitting
    if fitting.refine:
        yield (
            f"From that start, the vectors took {counted(fitting.refine, 'step')} on a logistic"
            " loss that weights each pair by how well it was counted, and were then centred, turned"
            " to their principal axes and scaled by the same power."
        )
    if fitting.refine and words > (refined := min(core, MAX_REFINED)):
        yield (
            f"Words beyond the first {refined:,} were placed by a linear map from their rows of"
            " the matrix, fitted to the refined vectors."
        )
    elif core != words:
        yield "Less frequent words were placed by projection on them."
    if fitting.signal_dim:
        yield (
            f"Dimensions after the first {fitting.signal_dim} were taken for noise, and each"
            " dimension was shrunk by how near its eigenvalue lies to that noise."
        )
    if made.counting and (near := (fitting.dim or 0) - len(made.eigenvalues)) > 0:
        yield (
            f"The two words on each side were also counted by position, over the"
            f" {made.counting.near_contexts:,} most frequent words. These counts gave {near} more"
            f" dimensions, which were centred and joined at {fitting.near_weight:g} of the length."
        )
    if "n-gram spelling" in made.retired:
        yield (
            f"Each unit vector was then moved by {fitting.spelling:g} towards the words that share"
            " its character n-grams (n from 4 to 6)."
        )
    elif fitting.spelling:
        yield (
            f"Each unit vector was then moved, with weight {fitting.spelling:g}: its wide part"
            " towards the words that share its stem and whose vectors already agreed with it, and"
            " any near part along the mean vectors of its affixes."
        )

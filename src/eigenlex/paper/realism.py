"""C8: whether the attributes that real text has behave as the model's do.

Families are found in half of a text, and measured on the other half as `diagnose` does: its two
quarters have independent counting noise, so what they agree on is signal, and the bias that empty
cells give a logarithm is taken out.
"""

from typing import NamedTuple

import numpy as np

from eigenlex.analysis.diagnosis.additivity import Halves, SplitRows, departure, has_signal, onset
from eigenlex.analysis.relations.find import relations
from eigenlex.analysis.relations.results import ASKED_PAIRS
from eigenlex.analysis.scoring.questions import rank_correlation
from eigenlex.arrays import Array
from eigenlex.engine.counting.count import count_corpus
from eigenlex.engine.solvers import decompose
from eigenlex.engine.targets import standard
from eigenlex.engine.targets.counted import CountedTarget
from eigenlex.engine.train import train
from eigenlex.errors import suppress_warnings
from eigenlex.model.counts import Counts, Table
from eigenlex.model.settings import PRESETS
from eigenlex.model.target import Target
from eigenlex.paper import experiments as runs
from eigenlex.paper.harness import UNIFORM, Check, Evidence, NotRun, Setup
from eigenlex.paper.real_text import RealText
from eigenlex.text.corpus import Corpus

MIN_FAMILIES, MIN_PAIRS = 5, 12
MAX_DIM = 500
_SHUFFLES, _PERMUTATIONS = 6, 200
_PASSAGE = 50_000
"""A longer document, which may be the only one, is split into passages of so many tokens."""


class Families(NamedTuple):
    """The families that the first half shows, a row for each, with its number of `words`.

    Attributes:
        dimension: How many leading dimensions of the first half's PMI hold half of its offset.
        coupling: Its coefficient γ in the other half's PMI. In the model, γ = artanh(strength).
        pmi: The share of its offsets that they have in common in log(M + ε) of the other half: 1
            if its attribute adds exactly. The first column has each word beside its partner, and
            the others have the same words paired at random.
        ratio: The same in M.
    """

    words: Array
    dimension: Array
    coupling: Array
    pmi: Array
    ratio: Array


def real_text(setup: Setup) -> Evidence:
    """Judge C8 on the families that half of the text shows, measured on the other half."""
    if setup.text is None:
        yield NotRun("this claim is about real text, and needs --corpus")
        return
    families = held_out_families(setup.text)
    if (count := len(families.words)) < MIN_FAMILIES:
        few = f"half of the text shows {count} families, and it takes {MIN_FAMILIES}"
        yield NotRun(f"{few}; add text")
    else:
        yield from _on_the_families(families, setup.seed)
    yield from _on_the_spectrum(setup, setup.text)


def _on_the_families(families: Families, seed: int) -> Evidence:
    def correlation(strengths: Array) -> float:
        return rank_correlation(strengths.tolist(), families.dimension.tolist()) or 0

    pmi, ratio = families.pmi, families.ratio
    what = "Share of a pair's offset in the held-out PMI that its whole family has (median)"
    paired, shuffled = float(np.median(pmi[:, 0])), float(np.median(pmi[:, 1:]))
    yield Check(what, paired, "the same words paired at random", shuffled, low=0.5)

    what = "Share of the families whose pairing gains more over shuffled ones in the PMI than in M"
    wins = np.greater(*(one - one[:, 1:].mean(axis=1, keepdims=True) for one in (pmi, ratio)))
    yield Check(what, wins[:, 0].mean(), "shuffled pairings", wins[:, 1:].mean(), low=0.75)

    # In the model an attribute's eigenvalue is γ times its words, so a larger one comes sooner.
    what = "Rank correlation of a family's held-out strength, γ times its words, with its dimension"
    sizes, rng = families.coupling * families.words, np.random.default_rng(seed)
    permuted = float(np.mean([correlation(rng.permutation(sizes)) for _ in range(_PERMUTATIONS)]))
    yield Check(what, correlation(sizes), "strengths permuted at random", permuted, high=-0.5)
    yield (
        f"Half of the documents show {len(pmi)} families. In the other half's PMI,"
        f" {(pmi[:, 0] > pmi[:, 1:].max(axis=1)).sum()} of them share more of their offset than any"
        " shuffled pairing of their words does. In M the median share is"
        f" {np.median(ratio[:, 0]):.2g}."
    )
    yield (
        "By γ alone, without the number of words, the rank correlation with the dimension is"
        f" {correlation(families.coupling):.2g}."
    )


def held_out_families(text: RealText) -> Families:
    """Find families by the default recipe without spelling, and measure them by the paper's."""
    corpus, rng = text.corpus, np.random.default_rng(text.seed)
    quarters = _quarters(corpus, rng)

    def count(kept: Array, preset: str = "paper") -> Counts:
        return count_corpus(corpus, PRESETS[preset].counting, kept.astype(np.uint8))

    with suppress_warnings():
        model = train(count(quarters < 2, "default"), spelling=0)
    found = [f for f in relations(model, seed=text.seed).families if len(f.pairs) >= MIN_PAIRS]
    if not found:
        return Families(*np.zeros((5, 0)))
    pairs = [np.vectorize(corpus.vocabulary.index)(f.pairs[:ASKED_PAIRS]) for f in found]
    dims = _dimensions(count(quarters < 2), pairs, text)
    unseen, quarter = count(quarters >= 2), count(quarters == 2).wide
    pmi = _shares(unseen, quarter, standard.pmi(unseen, epsilon=text.epsilon), pairs, rng)
    ratios = standard.ratio(unseen)
    ratio = _shares(unseen, quarter, ratios, pairs, rng)
    words, couplings = [2 * len(f.pairs) for f in found], [_coupling(ratios, own) for own in pairs]
    return Families(np.array(words), np.array(dims), np.array(couplings), pmi, ratio)


def _quarters(corpus: Corpus, rng: np.random.Generator) -> Array:
    """Return the quarter of the documents, from 0 to 3, that each position is in."""
    long = np.flatnonzero(np.diff(corpus.breaks) > 2 * _PASSAGE)
    cuts = [np.arange(corpus.breaks[k], corpus.breaks[k + 1], _PASSAGE) for k in long]
    lengths = np.diff(np.unique(np.concatenate([corpus.breaks, *cuts])), append=len(corpus.ids))
    return np.repeat((rng.permutation(len(lengths)) % 4).astype(np.uint8), lengths)


def _dimensions(counts: Counts, pairs: list[Array], text: RealText) -> list[int]:
    """Return where each family appears, once what follows from a word's frequency is taken out.

    A rare word has many empty cells, and that alone would put a family of unlike words early.
    """
    target = standard.pmi(counts, epsilon=text.epsilon)
    with suppress_warnings():
        vectors = decompose(target, min(text.dim, MAX_DIM, text.size // 2)).embedding().vectors
    logs = np.log(np.asarray(counts.vocabulary.counts))
    if np.ptp(logs) > 1:
        powers = np.vander(logs - logs.mean(), 4)
        vectors = vectors - powers @ np.linalg.lstsq(powers, vectors)[0]
    return [onset(vectors[own[:, 1]] - vectors[own[:, 0]]) or len(vectors.T) for own in pairs]


def _shares(
    counts: Counts, quarter: Table, target: Target, pairs: list[Array], rng: np.random.Generator
) -> Array:
    """Measure each family's rows, with a context weighted by how often it occurs."""
    assert isinstance(target, CountedTarget)
    halves, shares = Halves(counts, target, quarter, 0), []
    weights = np.sqrt(np.asarray(counts.vocabulary.counts))
    for own in pairs:
        rows = SplitRows(*(part * weights for part in halves.rows(own.ravel())))
        places = np.arange(own.size).reshape(own.shape)
        orders = (rng.permutation(places) for _ in range(_SHUFFLES))
        others = [np.column_stack([order[:, 0], np.roll(order[:, 1], 1)]) for order in orders]
        offsets = map(rows.differences, (places, *others))
        shares.append([1 - departure(o)[0] if has_signal(o) else 0 for o in offsets])
    return np.array(shares)


def _coupling(ratios: Target, pairs: Array) -> float:
    """Return a quarter of log(M₊₊ M₋₋ / M₊₋ M₋₊), each a mean over words of different pairs."""
    among = ratios.rows(pairs.ravel())[:, pairs].reshape(pairs.shape * 2)
    means = among.transpose(1, 3, 0, 2)[:, :, ~np.eye(len(pairs), dtype=bool)].mean(axis=2)
    return float((np.log(means + 1e-9) * [[1, -1], [-1, 1]]).sum() / 4)


def _on_the_spectrum(setup: Setup, text: RealText) -> Evidence:
    """Put the paper's own evidence into numbers. Shuffled text can match it, so it is no check."""
    values, shuffled = text.ratio.eigenvalues, text.shuffled.ratio.eigenvalues
    broad = runs.model_spectra(setup, UNIFORM, "ratio")

    def preference(eigenvalues: Array) -> float:
        rival = runs.nearest_rival(setup, eigenvalues)[0]
        return runs.shape_distance(eigenvalues, broad) / max(rival, 1e-9)

    yield (
        "The Kolmogorov–Smirnov distance of M's positive eigenvalues from a log-normal is"
        f" {runs.lognormal_distance(values):.2g}, and {runs.lognormal_distance(shuffled):.2g} for"
        f" shuffled text on {len(shuffled):,} of the words. Their distance in shape from the"
        f" attribute model, over that from the isotropic one, is {preference(values):.2g}, and"
        f" {preference(shuffled):.2g} for shuffled text."
    )
    yield (
        f"{1 - len(runs.positive(values)) / len(values):.0%} of the text's {len(values):,}"
        " eigenvalues of M are not positive, and no fit covers them. In the model all are positive."
    )

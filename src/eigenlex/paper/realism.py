"""C8: whether the attributes that real text has behave as the model's do.

Families are found in half of a text, and measured on the other half as `diagnose` does: its two
quarters have independent counting noise, so what they agree on is signal, and the bias that empty
cells give a logarithm is taken out.
"""

from dataclasses import dataclass

import numpy as np

from eigenlex.analysis.diagnosis.additivity import Halves, SplitRows, departure, has_signal, onset
from eigenlex.analysis.relations.find import relations
from eigenlex.analysis.relations.results import ASKED_PAIRS
from eigenlex.analysis.scoring.questions import rank_correlation
from eigenlex.arrays import Array
from eigenlex.engine.counting.count import count_corpus
from eigenlex.engine.solvers.decompose import decompose
from eigenlex.engine.targets import standard
from eigenlex.engine.targets.counted import CountedTarget
from eigenlex.engine.train import train
from eigenlex.errors import suppress_warnings
from eigenlex.model.counts import Counts
from eigenlex.model.settings import PRESETS
from eigenlex.model.tables import Table
from eigenlex.model.target import Target
from eigenlex.paper.experiments import (
    lognormal_distance,
    model_spectra,
    nearest_rival,
    positive,
    shape_distance,
)
from eigenlex.paper.harness import UNIFORM, Check, Setup, Verdict
from eigenlex.paper.real_text import RealText
from eigenlex.text.corpus import Corpus

MIN_PAIRS = 12
MAX_DIM = 500
_SHUFFLES = 6
_PASSAGE = 50_000
"""A longer document, which may be the only one, is split into passages of so many tokens."""


@dataclass(frozen=True, eq=False)
class Shares:
    """The part of a family's offsets that they have in common: 1 if its attribute adds exactly.

    Attributes:
        paired: With each word beside its partner.
        shuffled: With the same words paired at random, several times.
    """

    paired: float
    shuffled: Array


@dataclass(frozen=True)
class HeldOutFamily:
    """A family that the first half shows.

    Attributes:
        name: Its name.
        words: How many words it has.
        dimension: How many leading dimensions of the first half's PMI hold half of its offset.
        pmi: Its shares in log(M + ε) of the other half.
        ratio: Those in M.
        coupling: Its coefficient γ in the other half's PMI. In the model, γ = artanh(strength).
    """

    name: str
    words: int
    dimension: int
    pmi: Shares
    ratio: Shares
    coupling: float


def held_out_families(text: RealText) -> list[HeldOutFamily]:
    """Find families by the default recipe without spelling, and measure them by the paper's."""
    corpus, rng = text.corpus, np.random.default_rng(text.seed)
    quarters = _quarters(corpus, rng)
    with suppress_warnings():
        model = train(_count(corpus, quarters < 2, "default"), spelling=0)
    found = [f for f in relations(model, seed=text.seed).families if len(f.pairs) >= MIN_PAIRS]
    if not found:
        return []
    pairs = [np.vectorize(corpus.vocabulary.index)(f.pairs[:ASKED_PAIRS]) for f in found]
    dims = _dimensions(_count(corpus, quarters < 2), pairs, text)
    unseen, quarter = _count(corpus, quarters >= 2), _count(corpus, quarters == 2).wide
    pmi = _shares(unseen, quarter, standard.pmi(unseen, epsilon=text.epsilon), pairs, rng)
    ratios = standard.ratio(unseen)
    ratio = _shares(unseen, quarter, ratios, pairs, rng)
    return [
        HeldOutFamily(
            f.name, 2 * len(f.pairs), dims[k], pmi[k], ratio[k], _coupling(ratios, pairs[k])
        )
        for k, f in enumerate(found)
    ]


def _quarters(corpus: Corpus, rng: np.random.Generator) -> Array:
    """Return the quarter of the documents, from 0 to 3, that each position is in."""
    long = np.flatnonzero(np.diff(corpus.breaks) > 2 * _PASSAGE)
    cuts = [np.arange(corpus.breaks[k], corpus.breaks[k + 1], _PASSAGE) for k in long]
    lengths = np.diff(np.unique(np.concatenate([corpus.breaks, *cuts])), append=len(corpus.ids))
    return np.repeat((rng.permutation(len(lengths)) % 4).astype(np.uint8), lengths)


def _count(corpus: Corpus, kept: Array, preset: str = "paper") -> Counts:
    return count_corpus(corpus, PRESETS[preset].counting, kept.astype(np.uint8))


def _dimensions(counts: Counts, pairs: list[Array], text: RealText) -> list[int]:
    """Return where each family appears, once what follows from a word's frequency is taken out.

    A rare word has many empty cells, and that alone would put a family of unlike words early.
    """
    target = standard.pmi(counts, epsilon=text.epsilon)
    with suppress_warnings():
        vectors = decompose(target, min(text.dim, MAX_DIM, text.size // 2)).embedding().vectors
    logs = np.log(_frequencies(counts))
    if np.ptp(logs) > 1:
        powers = np.vander(logs - logs.mean(), 4)
        vectors = vectors - powers @ np.linalg.lstsq(powers, vectors)[0]
    return [onset(vectors[own[:, 1]] - vectors[own[:, 0]]) or len(vectors.T) for own in pairs]


def _shares(
    counts: Counts, quarter: Table, target: Target, pairs: list[Array], rng: np.random.Generator
) -> list[Shares]:
    """Measure each family's rows, with a context weighted by how often it occurs."""
    assert isinstance(target, CountedTarget)
    halves, weights = Halves(counts, target, quarter, 0), np.sqrt(_frequencies(counts))
    shares = []
    for own in pairs:
        rows = SplitRows(*(part * weights for part in halves.rows(own.ravel())))
        places = np.arange(own.size).reshape(own.shape)
        orders = (rng.permutation(places) for _ in range(_SHUFFLES))
        others = [np.column_stack([order[:, 0], np.roll(order[:, 1], 1)]) for order in orders]
        offsets = map(rows.differences, (places, *others))
        found = np.array([1 - departure(o).corrected if has_signal(o) else 0 for o in offsets])
        shares.append(Shares(float(found[0]), found[1:]))
    return shares


def _coupling(ratios: Target, pairs: Array) -> float:
    """Return a quarter of log(M₊₊ M₋₋ / M₊₋ M₋₊), each a mean over words of different pairs."""
    among = ratios.rows(pairs.ravel())[:, pairs].reshape(pairs.shape * 2)
    means = among.transpose(1, 3, 0, 2)[:, :, ~np.eye(len(pairs), dtype=bool)].mean(axis=2)
    return float((np.log(means + 1e-9) * [[1, -1], [-1, 1]]).sum() / 4)


def _frequencies(counts: Counts) -> Array:
    assert counts.vocabulary.counts is not None
    return counts.vocabulary.counts


MIN_FAMILIES = 5
_PERMUTATIONS = 200


def real_text(setup: Setup) -> Verdict:
    """Judge C8 on the families that half of the text shows, measured on the other half."""
    if setup.text is None:
        return Verdict(not_run="this claim is about real text, and needs --corpus")
    families, spectrum = held_out_families(setup.text), _on_the_spectrum(setup, setup.text)
    if len(families) < MIN_FAMILIES:
        few = f"half of the text shows {len(families)} families, and it takes {MIN_FAMILIES}"
        return Verdict(remarks=spectrum, not_run=f"{few}; add text")
    dims = [family.dimension for family in families]
    checks = [_adds(families), _adds_best_in_pmi(families), _strength(families, setup.seed)]
    better = sum(f.pmi.paired > f.pmi.shuffled.max() for f in families)
    remarks = [
        f"Half of the documents show {len(families)} families. In the other half's PMI, {better}"
        " of them share more of their offset than any shuffled pairing of their words does. In M"
        f" the median share is {np.median([f.ratio.paired for f in families]):.2g}.",
        "By γ alone, without the number of words, the rank correlation with the dimension is"
        f" {rank_correlation([f.coupling for f in families], dims) or 0:.2g}.",
    ]
    return Verdict(checks, [*remarks, *spectrum])


def _adds(families: list[HeldOutFamily]) -> Check:
    return Check(
        "Share of a pair's offset in the held-out PMI that its whole family has (median)",
        float(np.median([family.pmi.paired for family in families])),
        "the same words paired at random",
        float(np.median([family.pmi.shuffled for family in families])),
        low=0.5,
    )


def _adds_best_in_pmi(families: list[HeldOutFamily]) -> Check:
    def gains(shares: Shares) -> Array:
        """Return what the true pairing, and then each shuffled one, has over the shuffled mean."""
        over: Array = np.append(shares.paired, shares.shuffled) - shares.shuffled.mean()
        return over

    wins = np.array([gains(family.pmi) > gains(family.ratio) for family in families])
    return Check(
        "Share of the families whose pairing gains more over shuffled ones in the PMI than in M",
        float(wins[:, 0].mean()),
        "shuffled pairings",
        float(wins[:, 1:].mean()),
        low=0.75,
    )


def _strength(families: list[HeldOutFamily], seed: int) -> Check:
    """In the model an attribute's eigenvalue is γ times its words, so a larger one comes sooner."""
    sizes = [family.coupling * family.words for family in families]
    dims, rng = [family.dimension for family in families], np.random.default_rng(seed)
    permuted = [
        rank_correlation(rng.permutation(sizes).tolist(), dims) or 0 for _ in range(_PERMUTATIONS)
    ]
    return Check(
        "Rank correlation of a family's held-out strength, γ times its words, with its dimension",
        rank_correlation(sizes, dims) or 0,
        "strengths permuted at random",
        float(np.mean(permuted)),
        high=-0.5,
    )


def _on_the_spectrum(setup: Setup, text: RealText) -> list[str]:
    """Put the paper's own evidence into numbers. Shuffled text can match it, so it is no check."""
    values, shuffled = text.ratio.eigenvalues, text.shuffled.ratio.eigenvalues
    broad = model_spectra(setup, UNIFORM, "ratio")

    def preference(eigenvalues: Array) -> float:
        return shape_distance(eigenvalues, broad) / max(nearest_rival(setup, eigenvalues)[0], 1e-9)

    return [
        "The Kolmogorov–Smirnov distance of M's positive eigenvalues from a log-normal is"
        f" {lognormal_distance(values):.2g}, and {lognormal_distance(shuffled):.2g} for shuffled"
        f" text on {len(shuffled):,} of the words. Their distance in shape from the attribute"
        f" model, over that from the isotropic one, is {preference(values):.2g}, and"
        f" {preference(shuffled):.2g} for shuffled text.",
        f"{1 - len(positive(values)) / len(values):.0%} of the text's {len(values):,} eigenvalues"
        " of M are not positive, and no fit covers them. In the model all are positive.",
    ]

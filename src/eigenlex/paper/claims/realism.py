"""C8: whether the attributes that real text has behave as the model's do."""

import numpy as np

from eigenlex.analysis.scoring.questions import rank_correlation
from eigenlex.arrays import Array
from eigenlex.paper.claims.verdict import Check, Verdict
from eigenlex.paper.experiments.held_out import HeldOutFamily, Shares, held_out_families
from eigenlex.paper.experiments.real_text import RealText
from eigenlex.paper.experiments.setup import UNIFORM, Setup
from eigenlex.paper.experiments.shapes import (
    lognormal_distance,
    model_spectra,
    nearest_rival,
    positive,
    shape_distance,
)

MIN_FAMILIES = 5
_DEALS = 200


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
    dealt = [rank_correlation(rng.permutation(sizes).tolist(), dims) or 0 for _ in range(_DEALS)]
    return Check(
        "Rank correlation of a family's held-out strength, γ times its words, with its dimension",
        rank_correlation(sizes, dims) or 0,
        "strengths dealt out at random",
        float(np.mean(dealt)),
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

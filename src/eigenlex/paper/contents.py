"""Everything that `reproduce` can run, by name."""

from collections.abc import Callable
from typing import NamedTuple

from eigenlex.paper.claims import perturbations, realism, structure
from eigenlex.paper.claims.verdict import Verdict
from eigenlex.paper.experiments.setup import Setup
from eigenlex.paper.figures import accuracy, four_words, robustness, spectra
from eigenlex.paper.figures.panels import Plate


class Claim(NamedTuple):
    """A statement of the paper, its judge, and the names of the figures that show it."""

    statement: str
    judge: Callable[[Setup], Verdict]
    figures: tuple[str, ...]


FIGURES: dict[str, Callable[[Setup], Plate]] = {
    "figure-1": spectra.figure_1,
    "figure-2": accuracy.figure_2,
    "figure-3": accuracy.figure_3,
    "figure-4": four_words.figure_4,
    "figure-5": four_words.figure_5,
    "table-1": four_words.table_1,
    "figure-6": accuracy.figure_6,
    "figure-7": accuracy.figure_7,
    "figure-8": robustness.figure_8,
    "figure-9": robustness.figure_9,
    "figure-10": robustness.figure_10,
}
CLAIMS = {
    "C1": Claim(
        "M is a Kronecker product, with eigenvalues in bands.",
        structure.kronecker,
        ("figure-1", "figure-6"),
    ),
    "C2": Claim(
        "log M has rank d + 1 at most, and exact analogies.",
        structure.low_rank,
        ("figure-1", "figure-2", "figure-7"),
    ),
    "C3": Claim(
        "M itself needs weak, alike strengths and a small K.",
        structure.weak_and_alike,
        ("figure-2", "figure-4", "figure-5", "table-1", "figure-6", "figure-7"),
    ),
    "C4": Claim(
        "Noise σ spares analogies up to K ≈ d + γ·2^(d/2)/σ; the paper omits d and γ = artanh s.",
        perturbations.noise_limit,
        ("figure-2", "figure-10"),
    ),
    "C5": Claim(
        "The eigenvectors are stable under all three perturbations.",
        perturbations.eigenvectors,
        ("figure-10",),
    ),
    "C6": Claim(
        "A random share of the words keeps the analogies, and only rescales the spectrum.",
        perturbations.fewer_words,
        ("figure-2", "figure-8", "figure-9"),
    ),
    "C7": Claim(
        "Analogies outlive the pairs of their own relation.",
        perturbations.without_pairs,
        ("figure-3",),
    ),
    "C8": Claim("Real text has roughly the model's form.", realism.real_text, ("figure-1",)),
}

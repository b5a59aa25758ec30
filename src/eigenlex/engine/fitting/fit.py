"""Counts to word vectors, step by step as in `docs/reference/engine.md`."""

import unicodedata
from dataclasses import dataclass, replace

import numpy as np

from eigenlex._version import __version__
from eigenlex.arrays import Array
from eigenlex.engine.fitting.background import Background, lean
from eigenlex.engine.fitting.draft import Projection, Step, shrink, stretch
from eigenlex.engine.fitting.place import join, place, projections
from eigenlex.engine.fitting.solve import solve
from eigenlex.errors import EigenlexError
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.settings import Fitting, Provenance, for_corpus
from eigenlex.model.target import Target
from eigenlex.runtime.device import device_module
from eigenlex.runtime.threads import in_background


@dataclass(frozen=True, eq=False)
class Fit:
    """Vectors, with what takes other counts of the same words the same way."""

    embedding: Embedding
    projections: tuple[Projection, ...]
    steps: tuple[Step, ...]


def fit(
    counts: Counts,
    fitting: Fitting,
    *,
    preset: str = "default",
    target: Target | None = None,
    projecting: bool = False,
    background: Background | None = None,
) -> Fit:
    """Factor counts into word vectors. A `target` stands in for the counts' own wide matrix.

    Only with `projecting` does the result have its projections.
    """
    # These load Numba, which `--help` does without.
    from eigenlex.engine.fitting.refine import refine
    from eigenlex.engine.fitting.spelling import spell, word_parts
    from eigenlex.engine.targets.standard import make_target

    tokens = counts.origin.tokens if counts.origin else None
    chosen = for_corpus(fitting, tokens, len(counts.vocabulary))
    target = target or make_target(counts, chosen, device_module())
    spelt = counts.vocabulary.words if (spelling := chosen.spelling or 0.0) else ()
    with in_background(lambda: word_parts(spelt)) as parts:
        spectra = solve(counts, target, chosen)
    del target  # Its core is the largest array of all, and goes as soon as it can.
    require_finite(np.append(spectra.wide.eigenvalues, spectra.wide.residuals), "The solver")
    spectra = refine(spectra)
    draft, ways = place(spectra), projections(spectra) if projecting else ()
    require_finite(draft.vectors, "Placing the words")
    draft, signal_dim = shrink(draft, spectra)
    wide, wide_dim, chosen = spectra.wide, spectra.wide_dim, spectra.fitting
    values, residuals, passes = wide.eigenvalues[:wide_dim], wide.residuals[:wide_dim], wide.passes
    del spectra, wide
    draft = join(draft, wide_dim, chosen.near_weight or 0)
    if spelling:
        draft, spelling = spell(draft, parts(), spelling, check=fitting.spelling is None)
    own_share = None
    if background is not None:  # By default, a stretch would only add to its associations.
        draft, own_share = lean(draft, background, fitting.dim)
    draft = stretch(draft, (fitting if background else chosen).stretch or 0)
    require_finite(draft.vectors, "The last steps of the fit")
    weight = draft.stretch.weight if draft.stretch else 0.0
    used = replace(chosen, signal_dim=signal_dim, spelling=spelling, stretch=weight)

    provenance = Provenance(
        preset,
        counts.origin,
        counts.path,
        counts.counting,
        used,
        tuple(values.tolist()),
        tuple(residuals.tolist()),
        passes,
        unicodedata.unidata_version,
        __version__,
        background=background.name if background else None,
    )
    model = Embedding(
        draft.vocabulary, draft.vectors, provenance, own_share=own_share, _stretch=draft.stretch
    )
    return Fit(model, ways, draft.steps)


def require_finite(values: Array, step: str) -> None:
    """Stop if a step gave NaN or infinity, either of which spreads to a sum."""
    with np.errstate(invalid="ignore"):
        if not np.isfinite(values.sum()):
            raise EigenlexError(
                f"{step} gave numbers that are NaN or infinite, so no model was made. Under the"
                " default settings, that is a fault of NumPy's linear algebra on this processor:"
                " update NumPy. Otherwise, try a larger --epsilon."
            )

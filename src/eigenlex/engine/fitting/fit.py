"""Counts to word vectors, step by step as in `docs/reference/engine.md`."""

import unicodedata
from dataclasses import dataclass, replace

from eigenlex._version import __version__
from eigenlex.engine.fitting.place import join, place
from eigenlex.engine.fitting.shrink import shrink
from eigenlex.engine.fitting.solve import Solution, solve
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.model.provenance import Provenance
from eigenlex.model.settings import Fitting, for_corpus
from eigenlex.model.target import Target
from eigenlex.runtime.device import device_module


@dataclass(frozen=True, eq=False)
class Fit:
    """Vectors, with the solution that a like fit can start from."""

    embedding: Embedding
    solution: Solution


def fit(
    counts: Counts,
    fitting: Fitting,
    *,
    preset: str = "default",
    start: Fit | None = None,
    target: Target | None = None,
) -> Fit:
    """Factor counts into word vectors. A `target` stands in for the counts' own wide matrix."""
    # These load Numba, which `--help` does without.
    from eigenlex.engine.fitting.refine import refine
    from eigenlex.engine.fitting.spelling import spell
    from eigenlex.engine.fitting.stretch import stretch
    from eigenlex.engine.targets.standard import make_target

    tokens = counts.origin.tokens if counts.origin else None
    chosen = for_corpus(fitting, tokens, len(counts.vocabulary))
    target = target or make_target(counts, chosen, device_module())
    spectra = solve(counts, target, chosen, start.solution if start else None)
    spectra = refine(spectra)
    draft = place(spectra)
    solution, chosen = spectra.solution, spectra.fitting
    del target, spectra  # The core is the largest array of all.
    draft, signal_dim = shrink(draft, solution, chosen.signal_dim)
    draft = join(draft, len(solution.eigenvalues), chosen.near_weight or 0)
    draft, spelling = spell(draft, chosen.spelling or 0, check=fitting.spelling is None)
    draft = stretch(draft, chosen.stretch or 0)
    weight = draft.stretch.weight if draft.stretch else 0.0
    used = replace(chosen, signal_dim=signal_dim, spelling=spelling, stretch=weight)

    provenance = Provenance(
        preset,
        counts.origin,
        counts.path,
        counts.counting,
        used,
        solution.eigenvalues,
        solution.residuals,
        solution.passes,
        unicodedata.unidata_version,
        __version__,
    )
    model = Embedding(draft.vocabulary, draft.vectors, provenance, _stretch=draft.stretch)
    return Fit(model, solution)

"""The spectra of the wide and the near target, and how the dimensions are shared between them."""

from dataclasses import dataclass, replace
from functools import partial

from eigenlex.arrays import Array
from eigenlex.engine.solvers import decompose
from eigenlex.errors import EigenlexError, warn
from eigenlex.model.counts import Counts
from eigenlex.model.settings import DEFAULT_DIM, Fitting, near_dims
from eigenlex.model.spectrum import Spectrum, positive_count
from eigenlex.model.target import Target
from eigenlex.runtime.threads import in_background, stage


@dataclass(frozen=True, eq=False)
class Refined:
    """The wide `vectors` of the first words. Any other word's row t goes to t·basis + offset."""

    vectors: Array
    basis: Array
    offset: Array


@dataclass(frozen=True, eq=False)
class Spectra:
    """The two spectra, how many pairs of each are kept, and the settings that say so."""

    wide: Spectrum
    near: Spectrum | None
    wide_dim: int
    near_dim: int
    fitting: Fitting
    refined: Refined | None = None


def solve(counts: Counts, target: Target, fitting: Fitting) -> Spectra:
    """Solve the wide target and the near one side by side."""
    dim = fitting.dim or min(DEFAULT_DIM, counts.contexts)
    # Too large a dim is left whole to the wide solve, which refuses it.
    has_near = counts.near is not None and fitting.near_weight and dim <= counts.contexts
    near_dim = near_dims(fitting, dim) if has_near else 0
    solve_wide = partial(decompose, target, tolerance=fitting.tolerance)
    solve_near = partial(_near_spectrum, counts, fitting, near_dim)
    with stage("solve"), in_background(solve_near) as finished:
        wide, near = solve_wide(dim - near_dim), finished()
    # A small corpus can have fewer dimensions of either kind than were asked for.
    if near and positive_count(near) < near_dim:
        near_dim = near_dims(fitting, dim, positive_count(near))
        wide = solve_wide(dim - near_dim)
    while fitting.dim is None and near_dim > near_dims(fitting, positive_count(wide) + near_dim):
        near_dim -= 1
    if positive_count(wide) == 0:
        raise EigenlexError(
            f"The corpus is too small: the matrix of its {wide.target.size:,} words has no"
            " positive eigenvalue. Add text, or lower --min-count."
        )
    asked, found = fitting.dim, positive_count(wide) + near_dim
    if asked is None and found < DEFAULT_DIM:
        warn(f"The corpus has only {found} dimensions to give, so dim is not {DEFAULT_DIM}.")
    elif asked is not None and found < asked:
        warn(f"Only {found} of {asked} eigenvalues are positive; the other dimensions are zero.")
    dim = asked or found
    chosen = replace(fitting, dim=dim, near_weight=fitting.near_weight if near_dim else 0.0)
    return Spectra(wide, near, dim - near_dim, near_dim, chosen)


def _near_spectrum(counts: Counts, fitting: Fitting, dim: int) -> Spectrum | None:
    from eigenlex.engine.targets.near import build_near_target

    if dim == 0:
        return None
    target = build_near_target(counts, fitting.damping, fitting.frequency_power)
    return decompose(target, min(dim, target.size), tolerance=fitting.tolerance)

"""The parts of stored models and counts, written and read. Tables of counts are in `tables`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.formats.storage.reader import Stored
from eigenlex.formats.storage.writer import Draft
from eigenlex.model.provenance import Provenance
from eigenlex.model.search.resamples import Resamples
from eigenlex.model.search.stretch import Stretch
from eigenlex.model.settings import Counting, Fitting
from eigenlex.text.corpus import origin_from_json

_ALWAYS_VERIFIED_BYTES = 1 << 26


def provenance_from_json(fields: Mapping[str, Any]) -> Provenance:
    """Rebuild the record from a manifest."""
    typed = {
        "origin": origin_from_json(fields["origin"]),
        "counting": fields["counting"] and Counting(**fields["counting"]),
        "fitting": Fitting(**fields["fitting"]),
        "eigenvalues": tuple(fields["eigenvalues"]),
        "residuals": tuple(fields["residuals"]),
        "retired": tuple(fields["retired"]),
    }
    return Provenance(**{**fields, **typed})


def write_resamples(resamples: Resamples, draft: Draft) -> None:
    """Add resamples to a model that is being written."""
    facts = {"dim": resamples.dim, "degrees": resamples.degrees}
    draft.json("resamples", resamples.facts | facts)
    for name in ("codes", "steps", "kept", "rotations"):
        if (part := getattr(resamples, name)) is not None:
            draft.array(f"resample_{name}", part)
    if resamples.dim is not None or resamples.undone:
        draft.array("resample_main", resamples.main)
    if resamples.undone:
        write_stretch(resamples.undone, draft, "resample_stretch")


def read_resamples(stored: Stored, vectors: Array) -> Resamples | None:
    """Return a stored model's resamples, if it has any. A query reads few of their bytes."""
    if "resamples" not in stored:
        return None
    facts, steps = stored.json("resamples"), stored.array("resample_steps")
    main = stored.array("resample_main") if "resample_main" in stored else vectors
    small = stored.manifest["parts"]["resample_codes"]["bytes"] <= _ALWAYS_VERIFIED_BYTES
    codes = stored.array("resample_codes", verify=small)
    rotations = stored.array("resample_rotations") if "resample_rotations" in stored else None
    count, words, dim = facts["resamples"], len(vectors), main.shape[1]
    if "resample_kept" in stored:
        kept = stored.array("resample_kept")
    else:  # Formats 1 and 2 mark an absent word by a negative step.
        steps, kept = steps.clip(0), (steps >= 0).astype(np.float32)
    stored.require(
        steps.shape == kept.shape == (count, words)
        and codes.shape[1:] == (words, -(-dim // 2))
        and 0 < len(codes) <= count
        and (rotations is None or rotations.shape == (count, dim, dim))
        and (facts["dim"] or dim) == vectors.shape[1],
        "its resamples do not fit its vectors",
    )
    drawn = facts["seed"], facts["unit"], facts["units"], facts.get("degrees", count - 1)
    undone = read_stretch(stored, main, "resample_stretch")
    return Resamples(main, codes, steps, kept, *drawn, facts["dim"], rotations, undone)


def write_stretch(stretch: Stretch, draft: Draft, name: str = "stretch") -> None:
    """Add a stretch to a model that is being written."""
    draft.json(name, {"weight": stretch.weight})
    draft.array(f"{name}_directions", stretch.directions)
    if stretch.positions is not None:
        draft.array("stretch_positions", stretch.positions)


def read_stretch(stored: Stored, vectors: Array, name: str = "stretch") -> Stretch | None:
    """Return the stretch that a stored model's vectors carry, if any."""
    if name not in stored:
        return None
    weight, directions = stored.json(name)["weight"], stored.array(f"{name}_directions")
    positions = stored.array("stretch_positions") if "stretch_positions" in stored else None
    (count, whole), (words, dim) = directions.shape, vectors.shape
    fits = whole == dim if positions is None else whole >= dim and positions.shape == (words, count)
    stored.require(fits and 0 < weight < np.inf, "its stretch does not fit its vectors")
    return Stretch(np.array(directions), weight, positions)

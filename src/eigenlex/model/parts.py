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
    draft.json("resamples", {**resamples.facts, "dim": resamples.dim})
    draft.array("resample_codes", resamples.codes)
    draft.array("resample_steps", resamples.steps)
    draft.array("resample_rotations", resamples.rotations)
    if resamples.dim is not None:
        draft.array("resample_main", resamples.main)


def read_resamples(stored: Stored, vectors: Array) -> Resamples | None:
    """Return a stored model's resamples, if it has any. A query reads few of their bytes."""
    if "resamples" not in stored:
        return None
    facts = stored.json("resamples")
    main = stored.array("resample_main") if "resample_main" in stored else vectors
    small = stored.manifest["parts"]["resample_codes"]["bytes"] <= _ALWAYS_VERIFIED_BYTES
    parts = (
        stored.array("resample_codes", verify=small),
        stored.array("resample_steps"),
        stored.array("resample_rotations"),
    )
    count, words, dim = facts["resamples"], len(vectors), main.shape[1]
    shapes = [(count, words, -(-dim // 2)), (count, words), (count, dim, dim)]
    stored.require(
        [part.shape for part in parts] == shapes and (facts["dim"] or dim) == vectors.shape[1],
        "its resamples do not fit its vectors",
    )
    return Resamples(main, *parts, facts["seed"], facts["unit"], facts["units"], facts["dim"])


def write_stretch(stretch: Stretch, draft: Draft) -> None:
    """Add a stretch to a model that is being written."""
    draft.json("stretch", {"weight": stretch.weight})
    draft.array("stretch_directions", stretch.directions)
    if stretch.positions is not None:
        draft.array("stretch_positions", stretch.positions)


def read_stretch(stored: Stored, vectors: Array) -> Stretch | None:
    """Return the stretch that a stored model's vectors carry, if any."""
    if "stretch" not in stored:
        return None
    weight, directions = stored.json("stretch")["weight"], stored.array("stretch_directions")
    positions = stored.array("stretch_positions") if "stretch_positions" in stored else None
    (count, whole), (words, dim) = directions.shape, vectors.shape
    fits = whole == dim if positions is None else whole >= dim and positions.shape == (words, count)
    stored.require(fits and 0 < weight < np.inf, "its stretch does not fit its vectors")
    return Stretch(np.array(directions), weight, positions)

"""Train again on documents drawn with replacement, with the vocabulary and the settings fixed."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.bootstrap.units import Units
from eigenlex.engine.fitting.fit import Fit, fit
from eigenlex.engine.stages import count_for_fit
from eigenlex.errors import EigenlexError, as_written, suppress_warnings
from eigenlex.formats.storage.atomic import writing_to
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.resamples import Packed, Resamples, pack
from eigenlex.model.settings import Counting, Fitting
from eigenlex.runtime.cluster import spread
from eigenlex.runtime.progress import report, silence, stage
from eigenlex.runtime.resources import current, using
from eigenlex.runtime.workspace import Workspace

MAX_RESAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a resample needs. `start` is the main fit."""

    units: Units
    counting: Counting
    fitting: Fitting
    preset: str
    start: Fit
    seed: int


def bootstrap(units: Units, main: Fit, count: int, seed: int) -> Embedding:
    """Return the embedding of `main`, the fit of the text of `units`, with `count` resamples."""
    made = main.embedding.provenance
    assert made is not None and made.counting is not None
    with stage("bootstrap"):
        unstretched = replace(made.fitting, stretch=0.0)  # Each gets the main stretch, when packed.
        plan = Plan(units, made.counting, unstretched, made.preset, main, seed)
        codes, steps, rotations = _spool(spread(partial(resample, plan), range(count)), count)
    resamples = Resamples(
        main.embedding.vectors, codes, steps, rotations, seed, units.name, len(units)
    )
    return replace(main.embedding, resamples=resamples)


def resample(plan: Plan, k: int) -> Packed:
    """Fit resample `k`, which depends on the seed and on `k` alone."""
    main = plan.start.embedding
    memory = current().budget - 2 * main.vectors.nbytes  # Held, and packed.
    with using(memory=memory), silence(), suppress_warnings():
        repeats = plan.units.draw(np.random.default_rng([plan.seed, k]))
        counts = count_for_fit(plan.units.corpus, plan.counting, plan.fitting, repeats)
        absent = plan.units.absent(repeats)
        del repeats
        try:
            model = fit(counts, plan.fitting, preset=plan.preset, start=plan.start).embedding
        except EigenlexError as error:
            raise EigenlexError(
                f"Resample {k + 1} cannot be fitted. {as_written(error)}"
            ) from error
        model.vectors[absent] = 0  # An empty row still projects to somewhere.
        return pack(model.vectors, main.vectors, main._stretch)


def _spool(resamples: Iterable[Packed], count: int) -> tuple[Array, Array, Array]:
    """Stack resamples, with their codes in a nameless file that lasts as long as its map."""
    steps, rotations = [], []
    with Workspace() as place, tempfile.TemporaryFile(dir=place) as file:
        for packed in resamples:
            with writing_to(place):
                file.write(packed.codes.data)
                file.flush()
            steps.append(packed.steps)
            rotations.append(packed.rotation)
            report(len(steps) / count)
        codes = np.memmap(file, np.uint8, "r", shape=(count, *packed.codes.shape))
    return np.asarray(codes), np.array(steps), np.array(rotations)

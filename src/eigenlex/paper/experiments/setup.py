"""The parameters of a reproduction, and its random models."""

import functools
import inspect
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from eigenlex.errors import require_number, require_whole
from eigenlex.paper.experiments.real_text import RealText
from eigenlex.paper.theory.attributes import AttributeModel

NARROW, UNIFORM = 0.001, None
"""Spreads of the strengths: the standard deviation of a normal around ½, or uniform on (0, 1)."""

Given = ParamSpec("Given")
Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What every figure and claim is given. The defaults are the paper's.

    Attributes:
        seed: Settles every random choice.
        attributes: The d of most panels. The others keep their distance from it.
        draws: How many random models each mean is over; None for the paper's number.
        epsilon: The ε of log(M + ε).
        noise: The scales σ of the noise.
        text: A real corpus, for the panels that the paper draws from Wikipedia.
    """

    seed: int = 0
    attributes: int = 8
    draws: int | None = None
    epsilon: float = 0.01
    noise: tuple[float, ...] = (0.25, 0.5, 1.0, 2.0)
    text: RealText | None = None
    results: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        require_whole("--seed", self.seed, 0)
        require_whole("--attributes", self.attributes, 6, 9)
        if self.draws is not None:
            require_whole("--draws", self.draws, 1, 1000)
        require_number("--epsilon", self.epsilon, 1e-30, 1e6)
        require_whole("The number of noise scales", len(self.noise), 1, 8)
        for scale in self.noise:
            require_number("--noise", scale, 1e-3, 10)

    @property
    def asked(self) -> RealText | None:
        """The text, if it can answer any of its questions."""
        return self.text if self.text and self.text.families else None

    def seeds(self, purpose: str, usual: int) -> list[int]:
        """Return a seed for each draw. They do not depend on what else is run."""
        rng = np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])
        seeds: list[int] = rng.integers(1 << 62, size=self.draws or usual).tolist()
        return seeds

    def model(
        self, spread: float | None, seed: int, *, more: int = 0, strength: float = 0.5
    ) -> AttributeModel:
        """Draw a model with `more` attributes than usual; a normal spread is around `strength`."""
        rng, size = np.random.default_rng([seed, 1]), self.attributes + more
        drawn = rng.uniform(0, 1, size) if spread is None else rng.normal(strength, spread, size)
        return AttributeModel(drawn.clip(1e-6, 1 - 1e-6))


def shared(
    experiment: Callable[Concatenate[Setup, Given], Result],
) -> Callable[Concatenate[Setup, Given], Result]:
    """Keep an experiment's results in the setup, for every figure and claim that needs them."""

    @functools.wraps(experiment)
    def once(setup: Setup, /, *given: Given.args, **named: Given.kwargs) -> Result:
        call = inspect.signature(experiment).bind(setup, *given, **named)
        call.apply_defaults()
        key = (experiment, *list(call.arguments.values())[1:])
        if key not in setup.results:
            setup.results[key] = experiment(setup, *given, **named)
        result: Result = setup.results[key]
        return result

    return once

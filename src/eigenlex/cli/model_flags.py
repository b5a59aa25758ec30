"""The flags that describe an attribute model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.grid import GridModel
from eigenlex.paper.theory.variants import CorrelatedModel, TernaryModel

Numbers = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    """Which model. Each list is numbers with commas between them.

    Attributes:
        strengths: One for each attribute, such as `0.2,0.5,0.7`.
        incidences: How often each attribute is +1: above 0 and at most 0.5 (the default).
        neutralities: Makes attributes ternary: the strength of each one's neutral value.
        couplings: Makes attributes correlated: S12,S13,...,S23,..., one for each pair.
        normalized: With couplings, scale M so that its rows average to exactly 1.
    """

    strengths: Annotated[str, Parameter(allow_leading_hyphen=True)]
    incidences: Numbers = None
    neutralities: Numbers = None
    couplings: Numbers = None
    normalized: bool = False

    def build(self, words: Sequence[str] | None = None) -> GridModel:
        """Return the model, with the given spellings."""
        strengths = parse_numbers("strengths", self.strengths)
        kinds = ("incidences", "neutralities", "couplings")
        lists = {k: parse_numbers(k, text) for k in kinds if (text := getattr(self, k)) is not None}
        if len(lists) > 1:
            raise EigenlexError(f"--{' and --'.join(lists)} are of different models. Pass one.")
        if self.normalized and "couplings" not in lists:
            raise EigenlexError("--normalized needs --couplings; the other models always are.")
        if "neutralities" in lists:
            return TernaryModel(strengths, lists["neutralities"], words=words)
        if "couplings" in lists:
            table = _symmetric(strengths, lists["couplings"])
            return CorrelatedModel(table, normalized=self.normalized, words=words)
        return AttributeModel(strengths, lists.get("incidences"), words=words)


def parse_numbers(flag: str, text: str) -> list[float]:
    """Return the numbers of a flag."""
    try:
        return [float(cell) for cell in text.split(",")]
    except ValueError:
        raise EigenlexError(
            f"--{flag} needs numbers with commas between them, such as 0.2,0.5; got {text!r:.80}."
        ) from None


def _symmetric(diagonal: list[float], upper: list[float]) -> Array:
    pairs = len(diagonal) * (len(diagonal) - 1) // 2
    if len(upper) != pairs:
        raise EigenlexError(
            f"{len(diagonal)} strengths need {pairs} couplings, one for each pair;"
            f" got {len(upper)}."
        )
    table, (rows, columns) = np.diag(diagonal), np.triu_indices(len(diagonal), 1)
    table[rows, columns] = table[columns, rows] = upper
    return table

"""Moved to `paper.theory.attributes`."""

from eigenlex.paper.theory.attributes import CorrelatedModel as CorrelatedModel
from eigenlex.paper.theory.attributes import TernaryModel as TernaryModel

__all__ = ["CorrelatedModel", "TernaryModel"]

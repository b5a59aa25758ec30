"""Moved."""

from eigenlex.analysis.scoring.evaluate import PairScore

__all__ = ["PairScore"]

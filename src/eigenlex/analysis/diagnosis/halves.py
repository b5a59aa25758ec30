"""Moved."""

from eigenlex.analysis.diagnosis.additivity import Halves, SplitRows

__all__ = ["Halves", "SplitRows"]

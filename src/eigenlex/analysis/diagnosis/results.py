"""Moved."""

from eigenlex.analysis.diagnosis.diagnose import Diagnosis

__all__ = ["Diagnosis"]

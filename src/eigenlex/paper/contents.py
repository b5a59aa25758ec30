"""Moved to `paper.claims`."""

from eigenlex.paper.claims import CLAIMS as CLAIMS

__all__ = ["CLAIMS"]

"""Moved to `paper.theory.grid`."""

from eigenlex.paper.theory.grid import Mode as Mode

__all__ = ["Mode"]

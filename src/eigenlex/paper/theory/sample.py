"""Moved to `paper.theory.base`."""

from eigenlex.paper.theory.base import as_corpus as as_corpus
from eigenlex.paper.theory.base import as_lines as as_lines

__all__ = ["as_corpus", "as_lines"]

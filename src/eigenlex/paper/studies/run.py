"""Moved to `paper.reproduce`."""

from eigenlex.paper.reproduce import STUDIES as STUDIES
from eigenlex.paper.reproduce import run_beyond as run_beyond
from eigenlex.paper.reproduce import summary as summary

__all__ = ["STUDIES", "run_beyond", "summary"]

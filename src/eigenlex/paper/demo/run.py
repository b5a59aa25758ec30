"""Moved to `paper.demo`."""

from eigenlex.paper.demo import ATTRIBUTES as ATTRIBUTES
from eigenlex.paper.demo import GUESS as GUESS
from eigenlex.paper.demo import MODEL as MODEL
from eigenlex.paper.demo import PAIRS as PAIRS
from eigenlex.paper.demo import WORDS as WORDS
from eigenlex.paper.demo import Demo as Demo
from eigenlex.paper.demo import as_characters as as_characters
from eigenlex.paper.demo import run_demo as run_demo

__all__ = ["ATTRIBUTES", "GUESS", "MODEL", "PAIRS", "WORDS", "Demo", "as_characters", "run_demo"]

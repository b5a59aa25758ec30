"""Moved to `paper.theory.joint`."""

from eigenlex.paper.theory.joint import continuous_model as continuous_model
from eigenlex.paper.theory.joint import polysemous_model as polysemous_model
from eigenlex.paper.theory.joint import random_hierarchy_model as random_hierarchy_model
from eigenlex.paper.theory.joint import tree_model as tree_model

__all__ = ["continuous_model", "polysemous_model", "random_hierarchy_model", "tree_model"]

"""Moved to `paper.demo`."""

from eigenlex.paper.demo import demo_page as demo_page

__all__ = ["demo_page"]

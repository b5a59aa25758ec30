"""Moved to `formats/fetch.py`."""

from eigenlex.formats.fetch import fetch as fetch

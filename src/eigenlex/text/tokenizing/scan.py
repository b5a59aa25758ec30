"""The old place of `text.scan`."""

from eigenlex.text.scan import intern

__all__ = ["intern"]

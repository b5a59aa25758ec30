"""The frame of the pages that need no template engine."""

from html import escape

from eigenlex._version import __version__
from eigenlex.report.inline import ASSETS, style

PAPER = (
    "“On the Emergence of Linear Analogies in Word Embeddings”, by Korchinski, Karkada, Bahri and"
    " Wyart (NeurIPS 2025)"
)


def framed(title: str, lead: str, body: str) -> str:
    """Return a whole page around a body of HTML. The title and the lead are plain text."""
    own = (ASSETS / "frame.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en" class="eigenlex">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>{escape(title)}</title><style>{style()}{own}</style></head>
<body>
<header><h1>{escape(title)}</h1><p class="lead">{escape(lead)}</p></header>
<main>{body}</main>
<footer class="note">Made by eigenlex {__version__}. The theory is that of {PAPER}.</footer>
</body>
</html>
"""

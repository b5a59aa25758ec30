"""From a template in `assets` to a page that carries its own styles, script and data."""

import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

from eigenlex._version import __version__

_ASSETS = Path(__file__).parent / "assets"


def render_page(name: str, scripts: str = "", /, **values: Any) -> str:
    """Fill in `assets/NAME.html.j2`. Every value is escaped, and the page can fetch nothing.

    `scripts` names its scripts, with spaces between; a browser runs no other. It needs a `title`.
    """
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "json": as_json,
        "whole": "{:,}".format,
        "percent": lambda share: "–" if share is None else f"{share:.1%}",
        "number": lambda value: "–" if value is None else f"{value:.2f}".replace("-", "−"),
    }
    files = [_ASSETS / f"{script}.js" for script in scripts.split()]
    sources = "\n".join(file.read_text(encoding="utf-8") for file in files)
    code = f'(() => {{\n"use strict";\n{sources}}})();\n'
    digest = b64encode(sha256(code.encode()).digest()).decode()
    template = environment.get_template(f"{name}.html.j2")
    page = template.render(values, version=__version__, script=code, digest=digest)
    return page.encode(errors="xmlcharrefreplace").decode()  # A word may hold a lone surrogate.


def as_json(value: object) -> str:
    """Return JSON with no `<` in it, so that no word can end the element that holds it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")

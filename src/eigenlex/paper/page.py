"""The page of `reproduce`: the verdicts, then the figures, all in one file."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from eigenlex.paper.claims.verdict import Check, Verdict
from eigenlex.paper.contents import CLAIMS
from eigenlex.paper.experiments.setup import Setup
from eigenlex.report.frame import PAPER, framed

_PIXELS_PER_INCH = 110


class Shown(NamedTuple):
    """A figure that has been written, and its width in inches."""

    image: Path
    title: str
    caption: str
    not_run: str
    width: float


def claims_page(setup: Setup, verdicts: Mapping[str, Verdict], figures: Sequence[Shown]) -> str:
    """Return the page."""
    claims = "".join(_claim(name, verdict) for name, verdict in verdicts.items())
    body = (
        '<section class="stack"><h2>The claims</h2><p class="lead">A claim holds if each'
        " measurement is within its limits, and a control that should break them does. M is the"
        " ratio P(i, j) / (P(i) P(j)), d the number of attributes and K that of dimensions.</p>"
        f'{claims}</section><section class="stack"><h2>The figures</h2>'
        f"{''.join(map(_figure, figures))}</section>"
    )
    return framed("The paper, reproduced", f"{PAPER}. {_conditions(setup)}", body)


def _conditions(setup: Setup) -> str:
    draws = f", {setup.draws} draws" if setup.draws else ""
    models = f"Run with seed {setup.seed}, d = {setup.attributes}, ε = {setup.epsilon:g}{draws}"
    if (text := setup.text) is None:
        return f"{models} and no corpus, so the Wikipedia panels were not run."
    asked = sum(len(family.questions) for family in text.families)
    return (
        f"{models} and a text of {text.corpus.origin.tokens:,} tokens, whose {text.size:,} most"
        f" frequent words can answer {asked:,} questions."
    )


def _claim(name: str, verdict: Verdict) -> str:
    badge = f'<span class="badge {verdict.word.replace(" ", "-")}">{verdict.word}</span>'
    table = verdict.checks and (
        "<table><thead><tr><th>Measurement<th>Found<th>Needs<th>Control<tbody>"
        f"{''.join(map(_check, verdict.checks))}</table>"
    )
    remarks = "".join(f'<p class="note">{escape(remark)}</p>' for remark in verdict.remarks)
    return (
        f'<article class="card" id="{name}" tabindex="-1">'
        f"<h3>{name}. {escape(CLAIMS[name].statement)} {badge}</h3>{table or ''}{remarks}"
        f"{_links('Shown in', CLAIMS[name].figures)}{_missing(verdict.not_run)}</article>"
    )


def _check(check: Check) -> str:
    mark = '<b class="holds">✓' if check.passes else '<b class="fails">✗'
    control = "" if check.control_fails else ' <b class="fails">passes too</b>'
    return (
        f'<tr><td>{escape(check.what)}<td data-column="Found">{mark} {check.value:.3g}</b>'
        f'<td data-column="Needs">{check.limits}<td data-column="Control">'
        f"{escape(check.control)}: <b>{check.control_value:.3g}</b>{control}"
    )


def _figure(shown: Shown) -> str:
    name, title = shown.image.stem, escape(shown.title)
    links = " · ".join(f'<a href="{name}.{kind}">{kind.upper()}</a>' for kind in ("pdf", "csv"))
    source = f"data:image/png;base64,{b64encode(shown.image.read_bytes()).decode()}"
    missing = shown.not_run and f"{shown.not_run}, for want of --corpus and --questions"
    width = round(shown.width * _PIXELS_PER_INCH)
    claims = [key for key, claim in CLAIMS.items() if name in claim.figures]
    return (
        f'<figure class="card" id="{name}" tabindex="-1"><h3>{_title(name)}. {title}</h3>'
        f'<input type="checkbox" id="{name}-large"> <label for="{name}-large">Enlarge</label>'
        f'<label class="scroll" for="{name}-large" style="--width: {width}px">'
        f'<img alt="{title}" src="{source}"></label>'
        f'<p class="note">{escape(shown.caption)} {links}</p>'
        f"{_links('Bears on', claims)}{_missing(missing)}</figure>"
    )


def _title(name: str) -> str:
    return name.replace("-", " ").capitalize()


def _links(lead: str, names: Sequence[str]) -> str:
    links = ", ".join(f'<a href="#{name}">{_title(name)}</a>' for name in names)
    return links and f'<p class="note">{lead} {links}.</p>'


def _missing(what: str) -> str:
    marked = re.sub(r"--[a-z-]+", r"<code>\g<0></code>", escape(what))
    return what and f'<p class="note missing">Not run: {marked}.</p>'

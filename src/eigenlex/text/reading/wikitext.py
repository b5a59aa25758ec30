"""Wikipedia's markup to prose. Worker processes run this file, so it imports little.

Every step takes linear time. A full parser, such as mwparserfromhell, takes quadratic time on tags
that never close; the tests hold the words found here to those that it finds.
"""

import html
import re
from collections.abc import Sequence
from functools import partial

_ASIDES = (
    "ref|references|gallery|math|chem|ce|timeline|imagemap|score|graph|mapframe|syntaxhighlight"
    "|source|table|hiero"
)
_OPENING = re.compile(rf"<(?:!--|({_ASIDES})\b[^<>]*+>)", re.IGNORECASE)
_BRACES = re.compile(r"\{\{|\}\}|\n[ :]*+\{\||\n *+\|\}(?!\})")
_TAG = re.compile(r"</?([a-zA-Z]++)[^<>]{0,500}+>")
_INLINE_TAGS = {"b", "big", "em", "i", "nowiki", "small", "span", "strong", "sub", "sup", "u"}
_ADDRESS = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]*+([^\[\]\n]*+)\]|https?://[^\s\[\]|]*+")
_LINK = re.compile(r"\[\[((?:[^\[\]]++|\[[^\[\]]*+\])*+)\]\]")
_LINK_DEPTH = 3
_SIGNS = re.compile(r"''++|==++|__[A-Z]++__|(?<=\n)[*#:;]++")
_ENTITY = re.compile(r"&#?\w{1,30};")
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
# A dump lists its namespaces but not their other names, such as Bild, so these go by their form.
_MEDIA = re.compile(
    r"(?i)\.(?:jpe?g|png|svg|gif|tiff?|webp|xcf|pdf|djvu|og[gav]|webm|mpe?g|mp3|wav|flac|opus|mid"
    r"|stl)\s*+$"
)
_CATEGORIES = re.compile(r"\n(?:\[\[[^\W\d_]++:[^\s\[\]][^\[\]\n]*+\]\] *+)++(?=\n|$)")
# A row of a table that a template opens or closes, with any further lines of its cell.
_ROW = re.compile(r"\n *+[|!][^\n]*+(?:(?:\n *+[^\n|!][^\n]*+)++(?=\n *+[|!]))?")
_ATTRIBUTE = re.compile(r" *+[\w-]++ *+=")
_VARIANTS = re.compile(r"-\{([^{}]*+)\}-")
_VARIANT = re.compile(r"(?:^|;)\s*+[a-z]{2,3}(?:-[a-z]++)*+\s*+:", re.IGNORECASE)
_FLAGS = re.compile(r"([A-Za-z;\s-]*+)\|")


def clean_pages(pages: Sequence[str], namespaces: frozenset[str]) -> list[str]:
    """Return the prose of pages. Links into `namespaces`, such as files, are dropped."""
    return [_prose(page, namespaces) for page in pages]


def _prose(page: str, namespaces: frozenset[str]) -> str:
    text = _without_braces("\n" + _without_asides(page))
    text = _CATEGORIES.sub("", _VARIANTS.sub(_first_variant, text))
    text = _TAG.sub(lambda tag: "" if tag[1].lower() in _INLINE_TAGS else " ", text)
    text = _ADDRESS.sub(r"\1", text)
    for _ in range(_LINK_DEPTH):  # From the inside out: a picture's caption holds links.
        text = _LINK.sub(partial(_label, namespaces), text)
    text = _ROW.sub("", text)  # After the links: a line of a picture's may start with a bar too.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _SIGNS.sub("", text))


def _label(namespaces: frozenset[str], link: re.Match[str]) -> str:
    target, bar, label = link[1].partition("|")
    prefix, colon, _ = target.strip().partition(":")
    if colon and (prefix.strip().lower() in namespaces or (prefix and _MEDIA.search(target))):
        return " "
    return " " if colon and not bar and _LANGUAGE.fullmatch(prefix) else label or target


def _first_variant(markup: re.Match[str]) -> str:
    """Return one of the forms that a wiki with several scripts gives for a word."""
    body = markup[1]
    if flags := _FLAGS.match(body):
        if {"H", "T", "N", "D", "-"}.intersection(map(str.strip, flags[1].split(";"))):
            return ""  # These flags hide the word.
        body = body[flags.end() :]
    forms = _VARIANT.split(body.partition("=>")[0])
    return (forms[1] if forms[1:] and not forms[0] else forms[0]).strip("; ")


def _without_asides(text: str) -> str:
    """Cut out comments, references, formulas and the like."""
    kept, start, unclosed = [], 0, set()
    while opening := _OPENING.search(text, start):
        kept.append(text[start : opening.start()])
        start = opening.end()
        closing = f"</{opening[1].lower()} *>" if opening[1] else "-->"
        if not opening[0].endswith("/>") and closing not in unclosed:
            if end := re.compile(closing, re.IGNORECASE).search(text, start):
                start = end.end()
            else:
                unclosed.add(closing)
    return "".join([*kept, text[start:]])


def _without_braces(text: str) -> str:
    """Cut out templates and tables, which nest. One that never closes loses only its braces."""
    kept: list[str] = []
    opened: list[tuple[bool, int]] = []
    start = 0
    for brace in _BRACES.finditer(text):
        kept.append(text[start : brace.start()])
        start, table = brace.end(), "|" in brace[0]
        if "{" in brace[0]:
            opened.append((table, len(kept)))
        elif opened and opened[-1][0] == table:
            del kept[opened.pop()[1] :]
            continue
        if table:  # Without its other end, it is a row like those between.
            kept.append("\n|" if _ATTRIBUTE.match(text, start) else "\n|\n")
    return "".join([*kept, text[start:]])

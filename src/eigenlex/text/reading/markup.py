"""HTML and XML: their text without the tags, or a warning that the tags count as words."""

import re
from collections import Counter
from dataclasses import replace

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.decoding import bad_bytes
from eigenlex.formats.files.streams import Stream, peeked
from eigenlex.text.reading.blocks import Block
from eigenlex.text.reading.file_warnings import Notes

_SAMPLES, _SAMPLE_BYTES = 32, 512
_MANY_TAGS = 20
_BYTES_A_TAG = 2000
"""Text with fewer tags and entities than one in so many bytes draws no warning."""
_TAG = re.compile(rb"<(?:/(?!s>)[A-Za-z][\w:.-]*>|(?i:br\s*/?>|p>|!--|\?xml|a href|img |div\b))")
_ENTITY = re.compile(rb"&(?:[A-Za-z]{2,8}|#\d{2,7}|#[xX][\dA-Fa-f]{2,6});")
# In XHTML these may close themselves; HTML would take all that follows for their content.
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe)\b[^<>]*/>", re.IGNORECASE)
_LONE_BRACKET = re.compile(r"<(?=[A-Za-z])(?![^<>]*>)")
COUNTED = (
    "{}: the text holds HTML or XML, whose tags and entities count as words. Pass --markup=strip"
    " to remove them, or --markup=keep if they belong to the text."
)


def stripped(text: str) -> str:
    """Return a cell or a line without its HTML. The bracket in `x<y` is no tag."""
    if "<" not in text and "&" not in text:
        return text
    return _html_text(_LONE_BRACKET.sub("&lt;", text))


def page_text(stream: Stream) -> Stream:
    """Return the text that a browser would show of a page."""
    return _with_text(stream, _html_text(_decoded(stream)))


def xml_text(stream: Stream) -> Stream:
    """Return the text of all elements, each of which ends a word."""
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(_decoded(stream).lstrip())
    except ElementTree.ParseError as error:
        raise EigenlexError(
            f"{stream.name} is not well-formed XML ({error}). Correct it, or pass"
            " --input-format=html, which is more forgiving."
        ) from None
    return _with_text(stream, " ".join(root.itertext()))


class MarkupWatch:
    """Samples text, to warn if much of it is markup. Any large corpus has a stray tag or two."""

    def __init__(self, tokenizer: str) -> None:
        # The tokenizer `social` reads entities as the characters that they stand for.
        self._patterns = {b"<": _TAG} | ({} if tokenizer == "social" else {b"&": _ENTITY})
        self._found, self._sampled = Counter[str](), Counter[str]()

    def add(self, block: Block) -> None:
        """Take samples from all over a block."""
        sample = block.data
        if (step := len(sample) // _SAMPLES) > _SAMPLE_BYTES:
            sample = b" ".join([sample[k : k + _SAMPLE_BYTES] for k in range(0, len(sample), step)])
        self._sampled[block.source] += len(sample)
        for start, pattern in self._patterns.items():
            if start in sample:
                self._found[block.source] += len(pattern.findall(sample))

    def absorb(self, other: "MarkupWatch") -> None:
        """Take in the samples of other blocks."""
        self._found.update(other._found)
        self._sampled.update(other._sampled)

    def finish(self, notes: Notes) -> None:
        """Note the files with much markup. A few tags count only if the whole text has them."""
        everywhere = self._found.total() * _BYTES_A_TAG > self._sampled.total()
        for file, found in self._found.items():
            if found * _BYTES_A_TAG > self._sampled[file] and (everywhere or found >= _MANY_TAGS):
                notes.add(COUNTED, file)


def _html_text(html: str) -> str:
    import turbohtml

    return turbohtml.parse(_SELF_CLOSED.sub("", html)).to_text()


def _decoded(stream: Stream) -> str:
    try:
        return stream.whole().decode()
    except UnicodeDecodeError as error:
        raise bad_bytes(stream.name, 1, error) from None


def _with_text(stream: Stream, text: str) -> Stream:
    head, pieces = peeked(iter([text.encode(errors="replace")]))
    return replace(stream, head=head, pieces=pieces)

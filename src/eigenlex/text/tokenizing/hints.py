"""A hint at another tokenizer, where the default one cuts up much of a text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from eigenlex.errors import warn
from eigenlex.text.account import Notes
from eigenlex.text.reading.blocks import Block
from eigenlex.text.tokenizer import EMOJI, LINK, UNSPACED, Tokenizer, compiled

_SAMPLE_BYTES = 1 << 8
_FIRST_SAMPLES, _LATER_SAMPLES = 192, 4
_SAMPLED_BLOCKS = 32
_UNSPLIT = (
    "{}: the text has no spaces between its words, so whole clauses count as words. Pass"
    " --language zh, ja or th to split it, or --tokenizer=characters, or split it beforehand."
)


@dataclass(frozen=True)
class _Loss:
    """Something that the default tokenizer cuts up, and the share of tokens that draws a hint."""

    what: str
    pattern: str
    notable: float
    remedy: str


_LOSSES = (
    _Loss(
        "links, hashtags, mentions or emoji",
        rf"{LINK}|(?<![\w&])[#@](?=[\d_]*+\p{{L}})\w\w+|(?:{EMOJI})(?<![\0-\u25ff♀♂♠♣♦♭♯])",
        1 / 200,
        "--tokenizer=social to drop links and keep the rest",
    ),
    _Loss(  # Any prose has some words such as well-known, and does well without them.
        "ids or joined terms",
        r"(?<!\S)(?=\S*\d)[^\W_]++(?:[-_.:/]++[^\W_]++)++(?!\S)",
        1 / 3,
        "--tokenizer=whitespace to keep ids as they are, --tokenizer=social for joined terms",
    ),
    _Loss(
        "joined terms",
        r"(?<![\w-])(?=[\w-]*?(?:[^\W_]_+[^\W_]|\p{L}{2}-\d))[\w-]++",
        1 / 300,
        "--tokenizer=social to keep them whole",
    ),
)


class Samples:
    """Bits of the first blocks of a text, which show whether a tokenizer not `chosen` suits it."""

    def __init__(self, tokenizer: Tokenizer, *, chosen: bool = False) -> None:
        self._tokenizer, self._chosen = tokenizer, chosen
        self._first, self._each = b"", list[bytes]()

    def watch(self, blocks: Iterable[Block], notes: Notes) -> Iterator[Block]:
        """Pass blocks on, taking samples. Note any that starts in a script that stays unsplit."""
        for block in blocks:
            if not self._each:
                self._first = _sample(block.data, _FIRST_SAMPLES)
            if len(self._each) < _SAMPLED_BLOCKS:
                self._each.append(_sample(block.data, _LATER_SAMPLES))
            if not self._tokenizer.segments:
                text = block.data[: 32 * _SAMPLE_BYTES].decode(errors="ignore")
                letters = sum(map(len, re.findall(f"[{UNSPACED}]+", text)))
                if letters > max(0.3 * len(text), 7 * text.count(" "), 2 * len(text.split())):
                    notes.add(_UNSPLIT, block.source)
            yield block

    def absorb(self, later: "Samples") -> None:
        """Take in the samples of the text that follows."""
        self._first = self._first if self._each else later._first
        self._each = [*self._each, *later._each][:_SAMPLED_BLOCKS]

    def warn_of_cuts(self) -> None:
        """Warn if many tokens of the samples would be cut up or lost."""
        text, tokenizer = b"".join([self._first, *self._each[1:]]), self._tokenizer
        chunks = text.split() if tokenizer.kind == "words" and not self._chosen else []
        unusual = (chunk for chunk in chunks if not chunk.strip(b'.,;:"()').isalnum())
        odd = b" ".join(chunk[:200] for chunk in unusual).decode(errors="ignore")
        size = max(len(chunks), len(text) // 20)  # Some scripts have no spaces.
        for loss in _LOSSES if odd else ():
            found = compiled(loss.pattern).findall(odd)
            if len(found) > loss.notable * size:
                example = Counter(found).most_common(1)[0][0]
                words = replace(tokenizer, phrases=None).split(example)
                fate = f"is read as {', '.join(map(repr, words[:5]))}" if words else "is dropped"
                warn(
                    f"About {min(len(found) / size, 1):.1%} of the tokens are {loss.what}:"
                    f" {example[:50]!r} {fate}. Pass {loss.remedy}, or --tokenizer=words if this"
                    " is right."
                )
                return


def _sample(data: bytes, count: int) -> bytes:
    step = max(_SAMPLE_BYTES, len(data) // count)
    return b"".join([data[k : k + _SAMPLE_BYTES] for k in range(0, len(data), step)])

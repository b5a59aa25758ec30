"""A hint at another tokenizer, where the default one cuts up much of a text."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from eigenlex.errors import warn
from eigenlex.text.reading.blocks import Block
from eigenlex.text.tokenizer import EMOJI, LINK, Tokenizer, compiled

_SAMPLE_BYTES = 1 << 8
_FIRST_SAMPLES, _LATER_SAMPLES = 192, 4
_SAMPLED_BLOCKS = 32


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
    """Bits of the first blocks of a text, with more of them from the very first."""

    def __init__(self) -> None:
        self._first, self._each = b"", list[bytes]()

    @property
    def text(self) -> bytes:
        """All the bits."""
        return b"".join([self._first, *self._each[1:]])

    def watch(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Pass blocks on, taking samples."""
        for block in blocks:
            if not self._each:
                self._first = _sample(block.data, _FIRST_SAMPLES)
            if len(self._each) < _SAMPLED_BLOCKS:
                self._each.append(_sample(block.data, _LATER_SAMPLES))
            yield block

    def absorb(self, later: "Samples") -> None:
        """Take in the samples of the text that follows."""
        self._first = self._first if self._each else later._first
        self._each = [*self._each, *later._each][:_SAMPLED_BLOCKS]


def _sample(data: bytes, count: int) -> bytes:
    step = max(_SAMPLE_BYTES, len(data) // count)
    return b"".join([data[k : k + _SAMPLE_BYTES] for k in range(0, len(data), step)])


def warn_of_cuts(text: bytes, tokenizer: Tokenizer) -> None:
    """Warn if many tokens of a sample would be cut up or lost."""
    chunks = text.split() if tokenizer.kind == "words" else []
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
                f" {example[:50]!r} {fate}. Pass {loss.remedy}, or --tokenizer=words if this is"
                " right."
            )
            return

"""A hint at another tokenizer, where the default one cuts up much of a text."""

import re
from collections import Counter
from dataclasses import replace

from eigenlex.errors import warn
from eigenlex.text.tokenizer import EMOJI, LINK, UNSPACED, Tokenizer, compiled

_SAMPLE_BYTES = 1 << 8
UNSPLIT = (
    "{}: the text has no spaces between its words, so whole clauses count as words. Pass"
    " --language zh, ja or th to split it, or --tokenizer=characters, or split it beforehand."
)
_LOSSES = {
    "links, hashtags, mentions or emoji": (
        rf"{LINK}|(?<![\w&])[#@](?=[\d_]*+\p{{L}})\w\w+|(?:{EMOJI})(?<![\0-\u25ff♀♂♠♣♦♭♯])",
        1 / 200,
        "--tokenizer=social to drop links and keep the rest",
    ),
    "ids or joined terms": (  # Any prose has some such as well-known, and does well without them.
        r"(?<!\S)(?=\S*\d)[^\W_]++(?:[-_.:/]++[^\W_]++)++(?!\S)",
        1 / 3,
        "--tokenizer=whitespace to keep ids as they are, --tokenizer=social for joined terms",
    ),
    "joined terms": (
        r"(?<![\w-])(?=[\w-]*?(?:[^\W_]_+[^\W_]|\p{L}{2}-\d))[\w-]++",
        1 / 300,
        "--tokenizer=social to keep them whole",
    ),
}
"""What the default tokenizer cuts up: its pattern, the share that draws a hint, and the remedy."""


def warn_of_cuts(text: bytes, tokenizer: Tokenizer) -> None:
    """Warn if many tokens of a sample would be cut up or lost."""
    chunks = text.split()
    unusual = (chunk for chunk in chunks if not chunk.strip(b'.,;:"()').isalnum())
    odd = b" ".join(chunk[:200] for chunk in unusual).decode(errors="ignore")
    size = max(len(chunks), len(text) // 20)  # Some scripts have no spaces.
    for what, (pattern, notable, remedy) in _LOSSES.items() if odd else ():
        if len(found := compiled(pattern).findall(odd)) > notable * size:
            example = Counter(found).most_common(1)[0][0]
            words = replace(tokenizer, phrases=None).split(example)
            fate = f"is read as {', '.join(map(repr, words[:5]))}" if words else "is dropped"
            warn(
                f"About {min(len(found) / size, 1):.1%} of the tokens are {what}: {example[:50]!r}"
                f" {fate}. Pass {remedy}, or --tokenizer=words if this is right."
            )
            return


def is_unspaced(data: bytes) -> bool:
    """Say whether a text starts in a script that puts no spaces between its words."""
    text = data[: 32 * _SAMPLE_BYTES].decode(errors="ignore")
    letters = sum(map(len, re.findall(f"[{UNSPACED}]+", text)))
    return letters > max(0.3 * len(text), 7 * text.count(" "), 2 * len(text.split()))


def sample(data: bytes, count: int) -> bytes:
    """Return so many bits from all over a text."""
    step = max(_SAMPLE_BYTES, len(data) // count)
    return b"".join([data[k : k + _SAMPLE_BYTES] for k in range(0, len(data), step)])

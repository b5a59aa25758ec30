"""What counts as a word. The fast scan must agree with `Tokenizer.split`.

The expressions keep to the syntax that the `regex` package shares with Hugging Face's tokenizers,
to which they are exported.
"""

import functools
import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import require_choice
from eigenlex.runtime.extras import require

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff"
)
"""The ranges of Thai, Lao, Burmese, Khmer, kana and Han, which put no space between words."""
PAUSES = r"""[.,;:!?"/|“”«»—―…\p{Ps}\p{Pe}\p{Terminal_Punctuation}]"""
"""The punctuation that no phrase crosses."""
INVISIBLE = "\u061c\u180e\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
"""Marks of direction and other formatting, which Unicode's word breaks pass over."""
HEBREW_QUOTE = '"(?<=[א-ת].)(?=[א-ת])'
"""Typed for the gershayim of an abbreviation."""
COLON_LANGUAGES = {"fi", "sv"}
"""Where a colon stands inside words, as in EU:n."""
ELIDING_LANGUAGES = {"fr", "it", "ca"}
"""Where an apostrophe stands between two words, as in l'eau."""
# Apostrophes become straight; soft hyphens, byte-order marks and word joiners vanish.
SPELLINGS = {"\u2019": "'", "\u02bc": "'", "\uff07": "'", "\u00ad": "", "\ufeff": "", "\u2060": ""}
# An emoji is the same whether it is drawn in colour or not, and a hyphen whether it breaks or not.
SOCIAL_SPELLINGS = {"\ufe0e": "", "\ufe0f": "", "\u2010": "-", "\u2011": "-", "＃": "#", "＠": "@"}
# NFKC takes these letters of Thai and Lao apart, and no dictionary spells them so.
RECOMPOSED = {
    **{"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"},
    **{"\u0eab\u0e99": "\u0edc", "\u0eab\u0ea1": "\u0edd"},
}

LINK = (
    r"(?:(?<![A-Za-z0-9])(?:[A-Za-z]{3,5}://|[Ww]{3}\.)"
    r"|(?<![A-Za-z0-9.-])(?:[A-Za-z0-9-]++\.)++[A-Za-z][A-Za-z]++/)"
    rf"(?:[!-~]|(?![{UNSPACED}])[\p{{L}}\p{{M}}])*+"
    r"|(?<![A-Za-z0-9_.+@-])[A-Za-z0-9_.+-]++@(?:[A-Za-z0-9-]++\.(?=[A-Za-z0-9]))++[A-Za-z]++"
)
"""A web address, with or without its scheme, or an e-mail address."""
FLAG_LETTERS, TAGS = "\U0001f1e6-\U0001f1ff", "\U000e0020-\U000e007f"
_PICTURE = rf"(?![©®™])\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}?[{TAGS}]*"
EMOJI = rf"[{FLAG_LETTERS}]{{2}}|{_PICTURE}(?:\u200d{_PICTURE})*"
INNER_MARKS = "‘·‧՚՛՜՞՟֊׳״\u070f˂-˅˒-˗˞˟˥-˫˭˯-˿꜈-꜖꜠꜡꞉꞊"
"""What Unicode's annex 29 allows between two letters, but for the full stop and the colon."""

_REST = r"[\p{L}\p{M}\p{Nd}]"
_LISTING = f"[{UNSPACED}가-힣]"  # In these scripts a middle dot parts the items of a list.


@functools.cache
def compiled(pattern: str) -> Any:
    """Return a compiled pattern. Most queries need none, so the package is loaded late."""
    import regex

    return regex.compile(pattern)


@functools.cache
def word_pattern(kind: str, language: str | None, version: int) -> str:
    """Return the pattern of one word, which has no capturing group."""
    if kind == "letters":
        return r"\p{L}[\p{L}\p{M}]*"
    joint, ending, others = r"(?:'|[\u200c\u200d]+)\p{L}", "", ""
    if version > 1:
        marks = INNER_MARKS + ":" * (language in COLON_LANGUAGES)
        joint += rf"|[{marks}](?<=[\p{{L}}\p{{M}}].)(?<!{_LISTING}.)(?!{_LISTING})\p{{L}}"
        ending = "(?:['׳](?<=[\u05b0-\u05bdא-ת].))?"
    if kind == "social":
        joint += r"|(?:-|_+)[\p{L}\p{Nd}]|\.(?<=\p{Nd}.)\p{Nd}"
        name = r"[\p{L}\p{M}\p{Nd}_]+"
        hashtag = rf"#(?=[\p{{Nd}}_]*+\p{{L}}){name}(?:\u200c{name})*"
        others = rf"|{hashtag}|@(?<![A-Za-z0-9].){name}(?:[.@-]{name})*|{EMOJI}"
    return rf"[\p{{L}}\p{{Nd}}]{_REST}*(?:(?:{joint}){_REST}*)*{ending}{others}"


TOKENIZERS = ("words", "social", "letters", "whitespace", "characters", "icu")
PAUSE = "."
"""Stands among the words for each punctuation mark, until the phrases have been joined."""
_ICU_LANGUAGES = {"zh", "yue", "ja", "th", "lo", "my", "km"}
_ICU_CHARACTERS = 2000
_PLAIN = b" abcdefghijklmnopqrstuvwxyz0123456789"
_HEBREW_BYTE = 0xD7  # In UTF-8 it starts every Hebrew letter.
_ENTITY = r"&(?:[Aa][Mm][Pp];)*(#?[A-Za-z0-9]{1,30});"


@dataclass(frozen=True)
class Tokenizer:
    """Splits text into words.

    `words` and `letters` lower-case and normalise to NFKC. `social` is `words`, but keeps
    hashtags, mentions, emoji and joined terms, and drops links. `whitespace` is for text that is
    already split: it keeps case and punctuation, and only composes accents. `characters` and
    `icu` are `words`, but cut unspaced scripts into characters, or into words by dictionary.

    Attributes:
        version: The rules of cutting. A vocabulary of format 1 keeps those that made it, 1.
        phrases: The runs of words that become one, each with spaces between its words and a
            `PAUSE` for any punctuation inside it. None if none were asked for.
        stop_words: The words that the vocabulary was told to leave out.
        min_documents: It also left out the words that fewer documents hold.
    """

    kind: str = "words"
    language: str | None = None
    version: int = 2
    phrases: tuple[str, ...] | None = field(default=None, repr=False)
    stop_words: tuple[str, ...] = field(default=(), repr=False)
    min_documents: int = field(default=1, repr=False)

    def __post_init__(self) -> None:
        require_choice("--tokenizer", self.kind, TOKENIZERS)
        object.__setattr__(self, "stop_words", tuple(self.stop_words))
        if self.phrases is not None:
            object.__setattr__(self, "phrases", tuple(self.phrases))

    def split(self, text: str) -> list[str]:
        """Return the words of a text, with its phrases joined."""
        return self._joined(self.spaced(text).split())

    def split_each(self, texts: Sequence[str]) -> list[list[str]]:
        """Return `split` of each text. This is quicker for many short ones."""
        lines = self.spaced("\n".join([text.replace("\n", " ") for text in texts])).split("\n")
        return [self._joined(line.split()) for line in lines[: len(texts)]]

    def spaced(self, text: str) -> str:
        """Return a text's words and pauses with spaces between them, keeping its newlines."""
        if self.kind == "whitespace":
            return "\n".join(" ".join(line.split()) for line in self.normalize(text).split("\n"))
        text = self._with_gershayim(text)
        if self.kind == "social":
            text = compiled(LINK).sub(f" {PAUSE} ", re.sub(_ENTITY, _unescaped, text))
        # Words are found before NFKC, which would turn a sign such as ™ into letters.
        text = unicodedata.normalize("NFC", _replaced(text, self.respellings))
        first = self._found(text)
        found = self._normalized(first)
        if self.language in ELIDING_LANGUAGES:
            found = found.replace("'", " ")
        if self.kind == "characters":
            found = compiled(f"[{UNSPACED}]\\p{{M}}*").sub(r" \g<0> ", found)
        elif self.segments:
            found = _segmented(found, self.language)
        return found if found == first.lower() else self._found(found)

    def normalize(self, word: str) -> str:
        """Spell one word as the vocabulary would."""
        if self.kind == "whitespace":
            return unicodedata.normalize("NFC", word.replace("\ufeff", ""))
        if word.isascii() and not self.dotless:
            return word.lower()
        return self._normalized(_replaced(self._with_gershayim(word), self.respellings))

    def as_word(self, query: str) -> str:
        """Spell a word or a phrase as the vocabulary would."""
        joins = self.phrases or self.kind in {"social", "whitespace"}
        if joins and not (query.isascii() and query.isalnum()):
            words = self.spaced(query).split()
            if "_" in (phrase := self.spell(words)):
                return phrase
        return self.normalize(query)

    def for_scan(self, data: bytes) -> bytes:
        """Respell the quotation marks inside Hebrew words, at which `byte_table` would cut."""
        if not self.joins_quotes or _HEBREW_BYTE not in data:
            return data
        raw = np.frombuffer(data, np.uint8)
        letters = np.flatnonzero(raw[:-1] == _HEBREW_BYTE)
        letters = letters[(raw[letters + 1] >= 0x90) & (raw[letters + 1] <= 0xAA)]  # Alef to tav.
        between = letters[:-1][np.diff(letters) == 3] + 2
        quotes = [-1, *between[raw[between] == ord('"')].tolist(), len(data)]
        return "״".encode().join([data[start + 1 : stop] for start, stop in pairwise(quotes)])

    def byte_table(self) -> bytes:
        """Map each byte to 0 if it always ends a word, or else to its folded form."""
        table = bytearray(range(256))
        inner = "" if self.kind == "letters" else "0123456789'"
        if inner and self.version > 1 and self.language in COLON_LANGUAGES:
            inner += ":"
        for code in range(128):
            char = chr(code)
            if self.kind == "whitespace":
                table[code] = 0 if char.isspace() else code
            elif char.isalpha() or char in inner or (self.kind == "social" and not char.isspace()):
                table[code] = code if char == "I" and self.dotless else ord(char.lower())
            else:
                table[code] = ord(PAUSE) * (self.marks_pauses and char in '.,;:!?()[]{}"/|')
        return bytes(table)

    def hard_chunks(self, spellings: Array) -> Array:
        """Say which folded chunks, each followed by a space, may not be one finished word."""
        plain = range(128) if self.kind == "whitespace" else _PLAIN
        odd = spellings.tobytes().translate(bytes(byte not in plain for byte in range(256)))
        ends = np.flatnonzero(spellings == ord(" "))
        hard = np.zeros(len(ends), bool)
        hard[np.searchsorted(ends, np.flatnonzero(np.frombuffer(odd, bool)))] = True
        return hard

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The word that each phrase becomes."""
        return {phrase: self.spell(phrase.split(" ")) for phrase in self.phrases or ()}

    def spell(self, words: Sequence[str]) -> str:
        """Return the word that a run of words and pauses becomes."""
        return "_".join(word for word in words if word != PAUSE or not self.marks_pauses)

    @property
    def marks_pauses(self) -> bool:
        """Whether `spaced` gives a `PAUSE` for punctuation."""
        return self.phrases is not None and self.kind != "whitespace"

    @property
    def joins_quotes(self) -> bool:
        """Whether a straight quotation mark between Hebrew letters is part of their word."""
        return self.version > 1 and self.kind not in {"letters", "whitespace"}

    @property
    def segments(self) -> bool:
        """Whether it cuts the scripts that have no spaces."""
        by_language = self.kind != "whitespace" and self.language in _ICU_LANGUAGES
        return by_language or self.kind in {"characters", "icu"}

    @property
    def dotless(self) -> bool:
        """Whether the small form of I has no dot."""
        return self.language in {"tr", "az"}

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """For each word that starts a phrase, the lengths of those phrases, falling."""
        lengths: dict[str, set[int]] = {}
        for words in (phrase.split(" ") for phrase in self.phrases or ()):
            lengths.setdefault(words[0], set()).add(len(words))
        return {word: sorted(sizes, reverse=True) for word, sizes in lengths.items()}

    def _joined(self, words: list[str]) -> list[str]:
        """Join the phrases among the result of `spaced`, from the left and the longest first."""
        if self.phrases is None:
            return words
        out, at = [], 0
        while at < len(words):
            word, size = words[at], 1
            for length in self._lengths.get(word, ()):
                if spelling := self.spellings.get(" ".join(words[at : at + length])):
                    word, size = spelling, length
                    break
            if word != PAUSE or not self.marks_pauses:
                out.append(word)
            at += size
        return out

    def _with_gershayim(self, text: str) -> str:
        return re.sub(HEBREW_QUOTE, "״", text) if self.joins_quotes and '"' in text else text

    def _found(self, text: str) -> str:
        word = word_pattern(self.kind, self.language, self.version)
        word = rf"(?:{word})(?:\n(?:{word}))*+\n?|\n"  # The scan sends a chunk a line: few matches.
        if not self.marks_pauses:
            return " ".join(compiled(word).findall(text))
        found = compiled(f"({word})|{PAUSES}").findall(text)
        return " ".join([token or PAUSE for token in found])

    @cached_property
    def respellings(self) -> dict[str, str]:
        """The characters that are replaced or dropped before words are found."""
        social = SOCIAL_SPELLINGS if self.kind == "social" else {}
        return SPELLINGS | social | dict.fromkeys(INVISIBLE * (self.version > 1), "")

    def _normalized(self, text: str) -> str:
        if self.kind != "social":
            return self._folded(text)
        parts = compiled(f"({EMOJI})").split(text)  # NFKC would turn ‼ into two marks.
        parts[::2] = map(self._folded, parts[::2])
        return "".join(parts)

    def _folded(self, word: str) -> str:
        word = _replaced(unicodedata.normalize("NFKC", word), SPELLINGS).replace("İ", "i")
        if self.version > 1:
            word = _replaced(word, RECOMPOSED).replace("‘", "'")
        if self.dotless:
            word = word.replace("I", "ı")
        # An i has its dot already, so a combining one is dropped.
        return unicodedata.normalize("NFC", word.lower().replace("i\u0307", "i"))


def _replaced(text: str, spellings: dict[str, str]) -> str:
    for old, new in spellings.items():
        text = text.replace(old, new)
    return text


def _unescaped(entity: re.Match[str]) -> str:
    """Return the character of an HTML entity, in any case, and never a line end."""
    return " ".join(html.unescape(f"&{entity[1].lower()};").split()) or " "


def _segmented(text: str, language: str | None) -> str:
    """Put spaces between the words of unspaced scripts, by ICU's dictionaries."""
    breakers = require("icu4py.breakers", "segment", "Splitting text without spaces")
    tagged = r"[#@]\S+(*SKIP)(*FAIL)|" if "#" in text or "@" in text else ""
    runs = compiled(f"{tagged}[{UNSPACED}][{UNSPACED}\\p{{M}}]{{0,{_ICU_CHARACTERS}}}")
    locale = language or "und"
    return str(runs.sub(lambda run: f" {' '.join(breakers.WordBreaker(run[0], locale))} ", text))

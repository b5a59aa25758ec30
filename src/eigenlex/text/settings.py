"""The settings by which text is read."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from eigenlex.errors import EigenlexError, flag, require_choice, require_whole
from eigenlex.formats.files.decoding import ERRORS, require_encoding
from eigenlex.formats.files.limits import MAX_WORD_LENGTH
from eigenlex.text.documents import parse_conditions
from eigenlex.text.tokenizer import TOKENIZERS, Tokenizer


def _listed(given: object, setting: str, encoding: str | None) -> tuple[str, ...]:
    """Return a file's or a list's entries, sorted and each once. The file may change or go."""
    if isinstance(given, str | os.PathLike):
        from eigenlex.formats.word_lists import list_file, read_word_list

        if not list_file(given)[0].exists():
            raise EigenlexError(
                f"{setting} takes a file with one entry on each line, or in Python a list;"
                f" {os.fspath(given)!r} does not exist."
            )
        given = read_word_list(given, encoding)
    entries = set()
    for entry in given if isinstance(given, Iterable) else [given]:
        if not isinstance(entry, str):
            raise EigenlexError(f"{setting} takes a file, or a list of strings; got {entry!r:.60}.")
        if len(entry) > MAX_WORD_LENGTH:
            raise EigenlexError(
                f"In {setting}, {entry[:40]!r} goes on for over {MAX_WORD_LENGTH:,} characters."
                " Put one entry on each line."
            )
        entries.add(" ".join(entry.split()))
    return tuple(sorted(entries - {""}))


_CHOICES = {
    "documents": ("line", "paragraph", "file"),
    "input_format": ("text", "csv", "jsonl", "html", "conllu"),
    "markup": ("strip", "keep"),
}
_SHORT_CODES = {
    **{"aze": "az", "cat": "ca", "fra": "fr", "ita": "it", "tur": "tr"},
    **{"cmn": "zh", "jpn": "ja", "khm": "km", "lao": "lo", "mya": "my", "tha": "th", "zho": "zh"},
}


class SourceSettings(TypedDict, total=False):
    """How files become documents.

    Attributes:
        encoding: The encoding of those files, lists too, that are not UTF-8.
        errors: `replace` passes over bytes that do not decode; `strict` (default) stops.
        documents: `line`, `paragraph` or `file`. No context crosses a document's end. By default
            a file in a folder of texts; else a line, or a paragraph where lines are wrapped.
        input_format: `text`, `csv` (any separator), `jsonl`, `html` or `conllu`, if a file is not
            recognised.
        text_column: A table's text column, by name or number; several are joined by commas.
        markup: `strip` removes HTML and XML from any text, and `keep` reads tags and boilerplate
            as words. By default, pages are stripped, and other text loses HTML's usual tags.
        where: Keep only the documents with `FIELD=VALUE`; also `!=`, `<`, `<=`, `>` and `>=`.
            Repeat it for more values of one field, or for more fields.
        metadata: A table of fields for the files, with a column of their names.
    """

    encoding: str | None
    errors: str | None
    documents: str | None
    input_format: str | None
    text_column: str | int | None
    markup: str | None
    where: Sequence[str] | None
    metadata: str | Path | None


class TextSettings(SourceSettings, total=False):
    """How text is read: also how documents become words.

    Attributes:
        tokenizer: `words` (default), `social` for posts and joined terms such as covid-19,
            `letters`, `whitespace` for text that is already split, or `icu` or `characters` for
            scripts without spaces.
        language: The language's code: `tr` and `az` change casing; `fr`, `it` and `ca` split at
            apostrophes; `zh`, `ja` and `th` use ICU.
        min_count: Leave out words seen fewer times (default 5).
        max_words: Keep only this many of the most frequent words.
        min_documents: Leave out words that occur in fewer documents.
        stop_words: A file of words to leave out, one a line; in Python also a list.
        phrases: Find frequent phrases, and make each one word, such as social_security.
        phrase_list: A file of phrases to make into words, one a line; in Python also a list.
    """

    tokenizer: str | None
    language: str | None
    min_count: int | None
    max_words: int | None
    min_documents: int | None
    stop_words: str | Path | Sequence[str] | None
    phrases: bool | None
    phrase_list: str | Path | Sequence[str] | None


# A typed dictionary forgets its bases, so their descriptions would be missing from the help.
_INHERITED = (SourceSettings.__doc__ or "").partition("Attributes:")[2]
TextSettings.__doc__ = (TextSettings.__doc__ or "").rstrip() + _INHERITED


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a text was read: the `TextSettings`, checked and with their defaults filled in."""

    tokenizer: str = "words"
    language: str | None = None
    encoding: str | None = None
    errors: str = "strict"
    documents: str | None = None
    input_format: str | None = None
    text_column: str | None = None
    markup: str | None = None
    where: tuple[str, ...] = ()
    metadata: str | None = None
    min_count: int = 5
    max_words: int | None = None
    min_documents: int = 1
    stop_words: tuple[str, ...] = ()
    phrases: bool = False
    phrase_list: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_choice("--tokenizer", self.tokenizer, TOKENIZERS)
        require_encoding(self.encoding)
        require_choice("--errors", self.errors, ERRORS)
        require_whole("--min-count", self.min_count)
        require_whole("--min-documents", self.min_documents)
        if self.max_words is not None:
            require_whole("--max-words", self.max_words, 2)
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                require_choice(flag(name), getattr(self, name), choices)
        for name, spell in (("language", _language), ("text_column", str), ("metadata", _absolute)):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, spell(getattr(self, name)))
        for name in ("stop_words", "phrase_list"):
            object.__setattr__(self, name, _listed(getattr(self, name), flag(name), self.encoding))
        object.__setattr__(self, "where", tuple(map("".join, parse_conditions(self.where))))


def tokenizer_for(reading: Reading) -> Tokenizer:
    """Return the tokenizer that scans a text, before its phrases are known."""
    phrases = () if reading.phrases or reading.phrase_list else None
    return Tokenizer(reading.tokenizer, reading.language, phrases=phrases)


def _absolute(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise EigenlexError(f"--metadata must be the path of a file; got a {type(path).__name__}.")
    return os.path.abspath(os.path.expanduser(path))


def _language(language: object) -> str:
    """Return the first part of a tag such as `zh-Hans` or `tr_TR`."""
    if (tag := re.fullmatch(r"([a-z]{2,3})(?:[-_][\w.]+)*", str(language).lower())) is None:
        raise EigenlexError(f"language must be a code such as en, tr or zh; got {language!r}.")
    return _SHORT_CODES.get(tag[1], tag[1])

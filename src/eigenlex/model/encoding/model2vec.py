"""Our tokenizer in the terms of Hugging Face's `tokenizers`, for the format of model2vec."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.exporting import check_rows
from eigenlex.formats.storage.atomic import StrPath, write_together
from eigenlex.model.encoding.encoder import Encoder
from eigenlex.text import tokenizer as patterns
from eigenlex.text.tokenizer import PAUSE, Tokenizer

_LIBRARY = "sentence_transformers.models"
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": f"{_LIBRARY}.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": f"{_LIBRARY}.Normalize"},
]


Step = dict[str, Any]
_IN_WORD = r"\p{L}\p{M}\p{Nd}"
_IN_SOCIAL = (
    rf"\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}{patterns.FLAG_LETTERS}{patterns.TAGS}"
)
_ENTITIES = {"&(?:amp;)+": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&nbsp;": " "}


def export_model2vec(
    encoder: Encoder, folder: StrPath, *, blank: str | None, overwrite: bool
) -> None:
    """Write a folder that gives the vectors of `encode` in model2vec and sentence-transformers."""
    from safetensors.numpy import save

    if blank is not None:
        raise EigenlexError("model2vec holds any word, so it takes no --blank.")
    tokenizer, ids = encoder.tokenizer, encoder.ids
    if tokenizer.segments and tokenizer.kind != "characters":
        warn(
            "model2vec cannot split text by ICU's dictionaries. Give it text with spaces between"
            " the words, such as `' '.join(model.vocabulary.tokenizer.split(text))`."
        )
    rows = {**ids, **{phrase: ids[w] for phrase, w in tokenizer.spellings.items() if w in ids}}
    steps = _normalizers(tokenizer) + _sigma_and_case() * encoder.lowers + _separators(tokenizer)
    table, unknown = encoder.table[list(rows.values())], "[UNK]"
    check_rows(list(rows), table)
    while unknown in rows:
        unknown += "_"
    numbers = {token: i for i, token in enumerate([*rows, unknown])}  # Its row is zeros.
    splitting = {
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": _splitters(tokenizer)},
        "model": {"type": "WordLevel", "vocab": numbers, "unk_token": unknown},
    }
    config = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": table.shape[1],
        "embedding_dtype": "float32",
        "normalize": True,
        "max_length": None,  # The default cuts a document at 512 tokens.
    }
    records = {
        "tokenizer.json": {"version": "1.0", "added_tokens": [], **splitting},
        "config.json": config,
        "modules.json": _MODULES,
    }
    files = {name: [json.dumps(record).encode()] for name, record in records.items()}
    files["model.safetensors"] = [save({"embeddings": np.pad(table, ((0, 1), (0, 0)))})]
    write_together(Path(folder), files, overwrite=overwrite)


def _normalizers(tokenizer: Tokenizer) -> list[Step]:
    """Return the steps of `Tokenizer.normalize`."""
    if tokenizer.kind == "whitespace":
        return [_replace("\ufeff", ""), {"type": "NFC"}]
    social = tokenizer.kind == "social"
    early = {patterns.HEBREW_QUOTE: "״"} if tokenizer.joins_quotes else {}
    if social:
        early |= {**_ENTITIES, "&#0?39;|&apos;": "'", patterns.LINK: f" {PAUSE} "}
    for new in dict.fromkeys(tokenizer.respellings.values()):
        early[f"[{''.join(old for old, to in tokenizer.respellings.items() if to == new)}]"] = new
    # NFKC would turn a sign such as ™ into letters.
    kept = patterns.INNER_MARKS + _IN_SOCIAL * social
    early[rf"[©®™]|(?![|{kept}])[\p{{S}}\p{{No}}\p{{Nl}}]"] = " "
    late = {"İ": "i", "\u02bc": "'"}
    late |= {**patterns.RECOMPOSED, "‘": "'"} if tokenizer.version > 1 else {}
    late |= {"I": "ı"} if tokenizer.dotless else {}
    last = {"i\u0307": "i"}
    last |= {"'": " "} if tokenizer.language in patterns.ELIDING_LANGUAGES else {}
    if tokenizer.kind == "characters":
        one = f"[{patterns.UNSPACED}]"
        last[rf"(?<=\S)(?={one})(?!\p{{M}})|(?<={one})(?=[^\s\p{{M}}])"] = " "
    return [
        *_replacements(early),
        {"type": "NFKC"},
        *_replacements(late),
        *_sigma_and_case(),
        *_replacements(last),
        {"type": "NFC"},
    ]


def _sigma_and_case() -> list[Step]:
    return [_replace(r"(?<=\p{L})Σ(?!\p{L})", "ς"), {"type": "Lowercase"}]


def _separators(tokenizer: Tokenizer) -> list[Step]:
    """Return the steps that leave one space between the words of a phrase, as it is stored."""
    if not tokenizer.phrases:
        return []
    if tokenizer.kind == "whitespace":
        return [_replace(r"\s+", " ")]
    inside = {
        "letters": r"\p{L}\p{M}",
        "social": rf"{_IN_WORD}'\u200c\u200d{patterns.INNER_MARKS}#@_{_IN_SOCIAL}\-",
    }.get(tokenizer.kind, rf"{_IN_WORD}'\u200c\u200d{patterns.INNER_MARKS}")
    pause = patterns.PAUSES
    if tokenizer.kind == "social":  # Not the point of 3.5 or of a mention, but that of an initial.
        pause = rf"(?!(?<=[{_IN_WORD}])\.[{_IN_WORD}]){pause}|(?<=\b\p{{L}})\."
    elif tokenizer.language in patterns.COLON_LANGUAGES:
        pause, inside = rf"(?!(?<=\p{{L}}):\p{{L}}){pause}", inside + ":"
    loose = rf"(?<![{_IN_WORD}])['-]|(?<![א-ת])'(?!\p{{L}})|-(?![{_IN_WORD}])"
    return _replacements({pause: f" {PAUSE} ", loose: " ", f"[^{inside}{PAUSE}]+": " "})


def _splitters(tokenizer: Tokenizer) -> list[Step]:
    if tokenizer.kind == "whitespace":
        word = r"\S+"
    else:
        word = patterns.word_pattern(tokenizer.kind, tokenizer.language, tokenizer.version)
    if tokenizer.phrases:
        end = f"[ {PAUSE}]" if tokenizer.marks_pauses else " "
        word = rf"{_any_of(tokenizer.phrases)}(?={end}|\z)|{word}"
    return [{"type": "Split", "pattern": {"Regex": word}, "behavior": "Removed", "invert": True}]


def _any_of(phrases: Iterable[str]) -> str:
    """Return a pattern for the longest of some phrases, which tries each first letter once."""
    rests: dict[str, list[str]] = {}
    for phrase in phrases:
        rests.setdefault(phrase[:1], []).append(phrase[1:])
    optional = rests.pop("", None) is not None
    choices = []
    for first, rest in rests.items():
        shared = os.path.commonprefix(rest)  # noqa: RUF071
        choices.append(re.escape(first + shared) + _any_of(r[len(shared) :] for r in rest))
    if not choices or (len(choices) == 1 and not optional):
        return "".join(choices)
    return f"(?:{'|'.join(choices)})" + "?" * optional


def _replacements(spellings: dict[str, str]) -> list[Step]:
    return [_replace(pattern, new) for pattern, new in spellings.items()]


def _replace(pattern: str, new: str) -> Step:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": new}

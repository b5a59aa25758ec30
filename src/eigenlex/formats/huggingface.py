"""A Hugging Face model's table of token vectors, from its folder or by its name on the hub.

A path that is merely mistyped never leaves this machine.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import regex

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.streams import is_packed, open_stream
from eigenlex.formats.word_lists import read_lines
from eigenlex.runtime.extras import require

Finder = Callable[[str], Path | None]
"""Returns a model's file of a given name, or None if it has none."""

_NAME = re.compile(r"(?P<prefix>hf:/{0,2})?(?P<name>(?:(?P<owner>\w[\w.-]*)/)?\w[\w.-]*)", re.ASCII)
# `owner/name` is also how a relative path looks, so without `hf:` only these count as owners.
_PUBLISHERS = re.compile(
    "BAAI|EleutherAI|FacebookAI|HuggingFaceTB|Qwen|distilbert|google-bert|google-t5|intfloat"
    "|meta-llama|minishlab|mistralai|openai-community|sentence-transformers"
)


def hub_name(path: Path) -> str:
    """Return the model that a path which does not exist stands for, or refuse the path."""
    found = _NAME.fullmatch(path.as_posix())
    owner = found["owner"] if found and not path.parent.exists() else None
    if found and (found["prefix"] or _PUBLISHERS.fullmatch(owner or "")):
        return found["name"]
    hint = f" For a Hugging Face model, write hf:{found['name']}." if found and owner else ""
    raise EigenlexError(f"{path} does not exist. Check the path.{hint}")


def hub_finder(name: str) -> Finder:
    """Return a finder that downloads a model's files, or takes them from the client's cache."""
    hub = require("huggingface_hub", "hub", f"Loading {name} from Hugging Face")
    errors = require("huggingface_hub.errors", "hub", "Loading from Hugging Face")

    def find(file: str) -> Path | None:
        cached = hub.try_to_load_from_cache(name, file)
        if cached is not None:  # Either a path, or the cache's note that there is no such file.
            return Path(cached) if isinstance(cached, str) else None
        try:
            return Path(hub.hf_hub_download(name, file))
        except Exception as error:  # The types depend on the client's HTTP library.
            offline = isinstance(error, errors.LocalEntryNotFoundError)
            if isinstance(error, errors.EntryNotFoundError) and not offline:
                return None
            cause = _cause(error, errors)
            raise EigenlexError(f"Cannot get {name} from Hugging Face{cause}") from error

    return find


def _cause(error: Exception, errors: Any) -> str:
    """Say why the hub gave no file, and what to do."""
    if isinstance(error, errors.GatedRepoError):
        return (
            ": the model is gated. Accept its terms on its page, and then log in with"
            " `hf auth login` or set HF_TOKEN."
        )
    if isinstance(error, errors.RepositoryNotFoundError):
        return ": there is no such model, or it is private. Check the name, or log in."
    # The client reports a refusal as a file that is missing from its cache.
    for source in (error, error.__cause__):
        if status := getattr(getattr(source, "response", None), "status_code", None):
            advice = "Check that your token may read it." if status in {401, 403} else "Try later."
            return f": the server answers {status}. {advice}"
    first_line = str(error).strip().partition("\n")[0]
    return f" ({first_line}). Check the connection, or pass a folder that holds the model."


_SPECIAL = re.compile(r"\[(PAD|UNK|CLS|SEP|MASK|unused\d+)\]|<\|?/?\w+\|?>")
# Byte-level tokenizers show each byte as a printable character: its own, or one from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = {0x100 + k: byte for k, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))}
# Text in these scripts has no spaces, so no mark tells which of its tokens start a word.
_UNSPACED = (
    r"(?=\p{L})(?:(?=[\p{L}\p{M}])[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}"
    r"\p{Myanmar}\p{Tibetan}])+"
)


def _read_json(path: Path | None) -> Any:
    return json.loads(path.read_bytes()) if path else {}


def _read_tokens(find: Finder, name: str) -> tuple[dict[int, str], dict[int, str], str]:
    """Return the tokens that were learnt and those added whole, and the tokenizer's steps."""
    steps = []
    if content := _read_json(find("tokenizer.json")):
        listed = content.get("added_tokens") or []
        added = {entry["content"]: entry["id"] for entry in listed if not entry.get("special")}
        pieces = content["model"]["vocab"]
        steps = [content.get("pre_tokenizer"), content.get("decoder")]
    else:
        pieces, added = _read_json(find("vocab.json")), _read_json(find("added_tokens.json"))
    if not pieces and (path := find("vocab.txt")):
        pieces = [(line.rstrip("\r\n"), 0) for line in read_lines(path)]
    if not pieces:
        raise EigenlexError(
            f"{name} has no words for its rows. Put the model's tokenizer.json, vocab.json or"
            " vocab.txt beside it."
        )
    return _by_row(pieces), _by_row(added), json.dumps(steps, ensure_ascii=False)


def _by_row(listed: Any) -> dict[int, str]:
    """Return the tokens, less the special ones, of a mapping to rows or of a list with scores."""
    if isinstance(listed, list):
        return {k: token for k, (token, _) in enumerate(listed) if not _SPECIAL.fullmatch(token)}
    return {int(row): token for token, row in listed.items() if not _SPECIAL.fullmatch(token)}


def _whole_words(pieces: dict[int, str], added: dict[int, str], steps: str) -> dict[str, int]:
    """Return the row of each token that starts a word, spelt as the word: `Ġking` as `king`."""
    mark = _mark(pieces.values(), steps)
    # Only a byte-level tokenizer has a token for the zero byte, `Ā`, beside marks at words' ends.
    in_bytes = mark == "Ġ" or "ByteLevel" in steps or (mark == "</w>" and "Ā" in pieces.values())
    starts, unmarked = [], []
    for row, token in sorted(pieces.items()):
        bare = token.removesuffix(mark) if mark == "</w>" else token.removeprefix(mark)
        word = _from_bytes(bare) if in_bytes else bare
        if bare != token or not (mark or token.startswith("##")):
            starts.append((word, row))
        elif regex.fullmatch(_UNSPACED, word):
            unmarked.append((word, row))
    whole = [(token.strip().lstrip("▁"), row) for row, token in added.items()]
    rows: dict[str, int] = {}
    for word, row in (*starts, *unmarked, *whole):
        if word.strip("▁") and (word.split() == [word] or row in added):
            rows.setdefault(word, row)
    return dict(sorted(rows.items(), key=lambda item: item[1]))


def _mark(pieces: Collection[str], steps: str) -> str:
    """Return what marks the start or the end of a word; nothing if other pieces are marked."""
    marked = {
        "Ġ": sum(token.startswith("Ġ") for token in pieces),
        "▁": sum(token.startswith("▁") for token in pieces),
        "</w>": sum(token.endswith("</w>") for token in pieces),
    }
    mark = max(marked, key=marked.__getitem__)
    declared = {"Ġ": "ByteLevel", "▁": "▁", "</w>": "</w>"}[mark] in steps
    # Where the tokenizer does not say so, a few stray marks do not make a convention.
    return mark if marked[mark] > (0 if declared else len(pieces) // 20) else ""


def _from_bytes(token: str) -> str:
    """Return the text of a byte-level token; nothing for a part of a character."""
    try:
        return token.translate(_BYTE_OF).encode("latin-1").decode()
    except UnicodeError:
        return ""


_MALFORMED = (ValueError, LookupError, TypeError, OverflowError, AttributeError, RecursionError)
_TYPES = {"F64", "F32", "F16", "BF16", "I8", "I32", "I64"}
# The usual names of the table, and then the rarer ones.
_TABLES = (
    r"embeddings|embedding\.weight"
    r"|(.*\.)?(wte|word_embeddings|embed_tokens|embed_in|tok_embeddings|shared)\.weight",
    r"(.*\.)?((tok(en)?s?|words?)_emb[a-z]*|embed|embeddings?)\.weight",
)


def is_safetensors(head: bytes) -> bool:
    """Say whether a file starts with a length of eight bytes and then a JSON object."""
    return head[5:9] == b"\0\0\0{"


def folder_finder(folder: Path) -> Finder:
    """Return a finder for a model's folder, laid out by transformers or sentence-transformers."""
    places = (folder, folder / "0_StaticEmbedding")
    return lambda name: next((place / name for place in places if (place / name).is_file()), None)


def read_token_table(find: Finder, name: str, file: Path | None = None) -> tuple[list[str], Array]:
    """Return the whole words among a model's tokens, and their input vectors."""
    import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
    from safetensors import SafetensorError, safe_open

    try:
        file = file or _weights_file(find, name)
        pieces, added, steps = _read_tokens(find, name)
        with _unpacked(file) as path, safe_open(path, "numpy") as tensors:
            names = tensors.keys()
            table = _tensor(tensors, _table_name(names, name), file)
            extras = {k: _tensor(tensors, k, file) for k in ("mapping", "weights") if k in names}
        rows = _whole_words(pieces, added, steps)
        size = len(extras.get("mapping", table))
        if late := [word for word, row in rows.items() if row >= size and row in added]:
            warn(f"{name} has no rows for {len(late):,} added tokens, such as {late[0]!r}.")
            rows = {word: row for word, row in rows.items() if row < size or row not in added}
        ids = np.array(list(rows.values()), np.int64)
        if table.ndim != 2 or not table.size or ids.min(initial=0) < 0:
            raise ValueError(f"the table has the shape {table.shape}")
        # model2vec lets tokens share rows, and scales each token's.
        with np.errstate(all="ignore"):
            vectors = table[extras["mapping"][ids] if "mapping" in extras else ids].astype("f4")
            if "weights" in extras:
                vectors *= extras["weights"][ids].reshape(-1, 1)
    except EigenlexError:
        raise
    except (SafetensorError, *_MALFORMED) as error:
        raise EigenlexError(
            f"{name} is damaged, or does not fit its tokenizer ({error}). Get a whole copy of both."
        ) from None
    return list(rows), vectors


def _weights_file(find: Finder, name: str) -> Path:
    file = find("model.safetensors") or find("0_StaticEmbedding/model.safetensors")
    if file is None and (index := find("model.safetensors.index.json")):
        shards = _read_json(index)["weight_map"]
        file = find(Path(shards[_table_name(shards, name)]).name)
    if file is None and find("config.json"):
        raise EigenlexError(
            f"{name} has no model.safetensors, and other weights may be pickles, which could run"
            " code. Load it in transformers and call `save_pretrained`, which writes that file."
        )
    if file is None:
        raise EigenlexError(
            f"{name} holds no model of ours and no model.safetensors. Pass a folder that"
            " `eigenlex train` wrote, or a vector file."
        )
    return file


def _table_name(tensors: Iterable[str], name: str) -> str:
    names = list(tensors)
    for pattern in _TABLES:
        if tables := [n for n in names if len(names) == 1 or re.fullmatch(pattern, n)]:
            return min(tables, key=len)
    raise EigenlexError(
        f"{name} has no table of token vectors among its tensors ({', '.join(names[:4])}, ...)."
        " Pass a text model, or a file with that one tensor."
    )


def _tensor(tensors: Any, name: str, file: Path) -> Array:
    if (kind := tensors.get_slice(name).get_dtype()) not in _TYPES:
        raise EigenlexError(
            f"{file}: {name} is quantized as {kind}, which cannot be read. Use the model's version"
            " in F32, F16 or BF16."
        )
    return np.asarray(tensors.get_tensor(name))


@contextmanager
def _unpacked(file: Path) -> Iterator[Path]:
    """Give the path of a file's content, which the library maps into memory."""
    if not is_packed(file):
        yield file
        return
    with TemporaryDirectory() as folder, open_stream(file) as stream:
        with Path(folder, "model").open("wb") as copy:
            copy.writelines(stream.pieces)
        yield Path(folder, "model")

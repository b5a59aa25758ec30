"""What every verb's output is held to: it replaces no input, and its name tells its format."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from eigenlex.errors import EigenlexError
from eigenlex.formats.word_lists import list_file

_WRITTEN = {"output", "out", "plot", "cache", "workdir"}
_PATHS_AS_TEXT = {"metadata", "stop_words", "phrase_list", "background"}
_PAGE = (".html", ".htm")
_OWN_FORMATS = {
    **dict.fromkeys(("compare", "axis", "weat", "report"), _PAGE),
    "attributes": (".csv",),
    "encode": (".npy",),
}
"""The endings of the file that a verb writes. Any other verb's `output` is a folder."""
_FILE_SUFFIXES = {
    *(*_PAGE, ".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx", ".parquet", ".npy", ".npz"),
    *(".bin", ".vec", ".gz", ".bz2", ".xz", ".zip", ".png", ".svg", ".pdf"),
}


def inputs_of(value: object, name: str = "") -> Iterator[Path]:
    """Yield the paths that a verb is given to read, from its arguments by name."""
    if name in _WRITTEN:
        return
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from inputs_of(part, key)
    elif isinstance(value, list | tuple):
        for part in value:
            yield from inputs_of(part, name)
    elif isinstance(value, Path) or (isinstance(value, str) and name in _PATHS_AS_TEXT):
        yield list_file(value)[0]


def result_form(verb: str, output: Path, forms: list[str]) -> str | None:
    """Return which of `forms` the output's ending asks for; None for the verb's own format."""
    suffix, own = output.suffix.lower(), _OWN_FORMATS.get(verb)
    if suffix in ("", *(own or ())) or (own is None and output.is_dir()):
        return None
    if suffix[1:] in forms:
        return suffix[1:]
    endings = " or ".join(dict.fromkeys([*(own or ())[:1], *(f".{form}" for form in forms)]))
    if own is not None:
        raise EigenlexError(f"{output}: `{verb}` writes no {suffix}. End the name in {endings}.")
    if suffix in _FILE_SUFFIXES:
        advice = f"End it in {endings} for a table" if forms else "`eigenlex export` makes files"
        raise EigenlexError(f"{output}: `{verb}` writes a folder. Leave out {suffix}. {advice}.")
    return None

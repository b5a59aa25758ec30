"""Models on the Hugging Face hub, by name. A path that is merely mistyped never leaves here."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from eigenlex.errors import EigenlexError
from eigenlex.runtime.extras import require

Finder = Callable[[str], Path | None]
"""Returns a model's file of a given name, or None if it has none."""

_NAME = re.compile(r"(?P<prefix>hf:/{0,2})?(?P<name>(?:(?P<owner>\w[\w.-]*)/)?\w[\w.-]*)", re.ASCII)
# `owner/name` is also how a relative path looks, so without `hf:` only these count as owners.
_PUBLISHERS = frozenset(
    {
        "BAAI",
        "EleutherAI",
        "FacebookAI",
        "HuggingFaceTB",
        "Qwen",
        "distilbert",
        "google-bert",
        "google-t5",
        "intfloat",
        "meta-llama",
        "minishlab",
        "mistralai",
        "openai-community",
        "sentence-transformers",
    }
)


def hub_name(path: Path) -> str:
    """Return the model that a path which does not exist stands for, or refuse the path."""
    found = _NAME.fullmatch(path.as_posix())
    if found and (found["prefix"] or (found["owner"] in _PUBLISHERS and not path.parent.exists())):
        return found["name"]
    hint = f" For a Hugging Face model, write hf:{found['name']}." if found else ""
    could_be = found and found["owner"] and not path.parent.exists()
    raise EigenlexError(f"{path} does not exist. Check the path.{hint if could_be else ''}")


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
            raise EigenlexError(
                f"Cannot get {name} from Hugging Face{_cause(error, errors)}"
            ) from error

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
    response = getattr(error, "response", None)
    if response is None:
        response = getattr(error.__cause__, "response", None)
    if response is not None:
        denied = response.status_code in {401, 403}
        advice = "Check that your token may read it." if denied else "Try later."
        return f": the server answers {response.status_code}. {advice}"
    first_line = str(error).strip().partition("\n")[0]
    return f" ({first_line}). Check the connection, or pass a folder that holds the model."

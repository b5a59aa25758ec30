"""The manifest: what a stored folder is, which files make it up, and how its format has changed."""

import json
import re
import zlib
from copy import deepcopy
from pathlib import Path
from typing import Any

from eigenlex.errors import EigenlexError

MANIFEST = "manifest.json"
FORMATS = {"embedding": 3, "counts": 3}
"""The newest format version of each kind of stored thing."""
PART_NAME = re.compile(r"[a-z][a-z0-9_]*\.[0-9a-f]{8}\.(npy|json)")
"""A part's file is named for the part and for its checksum."""


def damaged(folder: Path, detail: str) -> EigenlexError:
    """Return the error for a stored folder that cannot be trusted."""
    return EigenlexError(f"{folder} is damaged: {detail}. Restore it from a copy or make it again.")


def is_stored(path: Path) -> bool:
    """Say whether a path is a folder of ours, whole or damaged."""
    if not path.is_dir():
        return False
    if any(PART_NAME.fullmatch(entry.name) for entry in path.iterdir()):
        return True
    manifest = path / MANIFEST
    if not manifest.is_file():
        return False
    with manifest.open("rb") as file:
        return re.match(rb'\s*\{\s*"eigenlex"\s*:', file.read(100)) is not None


def sealed(fields: dict[str, Any]) -> dict[str, Any]:
    """Return a manifest with the checksum of its own fields."""
    fields = {name: value for name, value in fields.items() if name != "crc32"}
    return {**fields, "crc32": zlib.crc32(json.dumps(fields).encode())}


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return a folder's manifest, refusing one that is missing, broken or too new."""
    if not folder.exists():
        raise EigenlexError(f"{folder} does not exist. Check the path.")
    if not is_stored(folder):
        raise EigenlexError(
            f"{folder} is not a model or counts. Pass a folder that `train` or `count` wrote."
        )
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        kind, version = manifest["kind"], manifest["format"]
        newer = kind not in FORMATS or version > FORMATS[kind]
        intact = manifest.get("crc32") in (None, sealed(manifest)["crc32"])
        names = [entry["file"] for entry in manifest["parts"].values()]
        valid = version >= 1 and all(PART_NAME.fullmatch(name) for name in names)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(folder, f"{MANIFEST} cannot be read ({error})") from error
    if newer:
        raise EigenlexError(
            f"{folder} holds {kind} format {version}, written by eigenlex"
            f" {manifest.get('eigenlex')}, which is newer than this one. Upgrade eigenlex."
        )
    if not valid:
        raise damaged(folder, f"{MANIFEST} has an impossible version or file name")
    if not intact:
        raise damaged(folder, f"{MANIFEST} fails its checksum")
    return manifest


Manifest = dict[str, Any]


def _to_format_2(manifest: Manifest) -> None:
    """Format 1 names no release, and its fit had fewer steps."""
    if made := manifest.get("provenance"):
        made["version"] = "1.0.0"
        made["fitting"] |= {"signal_dim": 0, "refine": 0, "confirm_spelling": False, "stretch": 0.0}


def _to_format_3(manifest: Manifest) -> None:
    """Format 2 had two ways to read text, and two kinds of spelling."""
    made = manifest.get("provenance")
    if origin := (made or manifest).get("origin"):
        origin["reading"].pop("reading_version", None)
    if made:
        by_ngrams = not made["fitting"].pop("confirm_spelling") and made["fitting"]["spelling"]
        made["retired"] = ["n-gram spelling"] if by_ngrams else []


def migrated(manifest: Manifest) -> Manifest:
    """Return a copy of a manifest with the newest format's fields. Its `format` stays as stored."""
    manifest = deepcopy(manifest)
    for step in (_to_format_2, _to_format_3)[manifest["format"] - 1 :]:
        step(manifest)
    return manifest

"""Bringing the manifest of an older format up to date, in memory. The folder is never changed."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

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


_STEPS: tuple[Callable[[Manifest], None], ...] = (_to_format_2, _to_format_3)


def migrated(manifest: Manifest) -> Manifest:
    """Return a manifest with the fields of the newest format. Its `format` stays as stored."""
    manifest = deepcopy(manifest)
    for step in _STEPS[manifest["format"] - 1 :]:
        step(manifest)
    return manifest

"""`eigenlex info`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.cli.render import Reply, verb
from eigenlex.engine.stages import load
from eigenlex.formats.storage.folders import opening
from eigenlex.formats.storage.manifest import is_stored, read_manifest
from eigenlex.model.counts import Counts
from eigenlex.model.embedding import Embedding
from eigenlex.text.account import counted


@verb()
def info(source: Path, /) -> Reply:
    """Say what a stored thing is and how it was made. Its checksums are verified.

    Args:
        source: A model, stored counts, or another tool's vector file.
    """
    facts = describe(load(source))
    if is_stored(source):
        manifest = read_manifest(source)
        facts |= {"format": manifest["format"], "written_by": f"eigenlex {manifest['eigenlex']}"}
    if facts.get("bootstrap"):  # Opening a model leaves this one unread, if it is large.
        with opening(source, "embedding") as stored:
            stored.array("resample_codes")
    return Reply(facts, _lines(dict(facts)))


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    facts |= {"settings": settings_line(facts["settings"]), "sources": ", ".join(facts["sources"])}
    if facts.get("bootstrap"):
        facts["bootstrap"] = bootstrap_line(facts["bootstrap"])
    if facts.get("background"):
        facts |= {"background": background_line(facts), "own_share": None}
    facts["skipped"] = ", ".join(facts.get("skipped", ()))
    facts |= {key: f"\n{'':13}".join(lines) for key, lines in _account_texts(facts).items()}
    for name, value in facts.items():
        if value not in (None, ""):
            shown = f"{value:.3g}" if isinstance(value, float) else value
            label = f"{name.replace('left_out', 'left out'):<13}"
            yield f"{label}{shown:,}" if isinstance(shown, int) else f"{label}{shown}"


def describe(thing: Embedding | Counts) -> dict[str, Any]:
    """Return the facts about a model or counts, ready for JSON."""
    made = thing if isinstance(thing, Counts) else thing.provenance
    origin = made.origin if made else None
    account, tokenizer = origin and origin.account, thing.vocabulary.tokenizer
    settings = asdict(origin.reading) if origin else {}
    settings |= asdict(made.counting) if made and made.counting else {}
    facts: dict[str, Any] = {
        "kind": "counts" if isinstance(thing, Counts) else "embedding",
        "words": len(thing.vocabulary),
        "tokens": origin and origin.tokens,
        "documents": origin and origin.documents,
        "sources": origin.sources if origin else (),
        "read": account and account.read,
        "left_out": account and account.left_out,
        "phrases": len(tokenizer.phrases) if tokenizer and tokenizer.phrases is not None else None,
        "fingerprint": origin and origin.fingerprint,
        "settings": settings,
    }
    if isinstance(thing, Counts):
        return facts | {"contexts": thing.contexts}
    facts |= {"dim": thing.dim, "bootstrap": thing.resamples and thing.resamples.facts}
    if (provenance := thing.provenance) is not None:
        settings |= asdict(provenance.fitting)
        pairs = zip(provenance.residuals, provenance.eigenvalues, strict=True)
        facts |= {
            "preset": provenance.preset,
            "skipped": provenance.skipped,
            "background": provenance.background,
            "own_share": thing._own(np.arange(len(thing))),
            "counts": provenance.counts_path,
            "passes": provenance.passes,
            "residual": max(residual / value for residual, value in pairs if value > 0),
        }
    return facts


def bootstrap_line(facts: dict[str, Any]) -> str:
    """Format how a model's resamples were drawn."""
    return "{resamples} resamples of {units:,} {unit}, seed {seed}".format(**facts)


def background_line(facts: dict[str, Any]) -> str:
    """Format what stood behind the text."""
    return "{background}; the text gave {own_share:.0%} of the average word".format(**facts)


def account_lines(facts: dict[str, Any]) -> list[str]:
    """Format what was read and what was left out, for a closing summary."""
    texts = _account_texts(facts)
    lines = [f"Read {text}." for text in texts["read"]]
    lines += [f"Left out {'; '.join(texts['left_out'])}."] if texts["left_out"] else []
    if facts["phrases"] is not None:
        lines.append(f"Joined {counted(facts['phrases'], 'phrase')}.")
    if facts["tokens"] is None:
        lines.append("Read another tool's counts. If the file is text, pass --input-format text.")
    return lines


def _account_texts(facts: dict[str, Any]) -> dict[str, list[str]]:
    return {key: list(map(str, facts[key] or ())) for key in ("read", "left_out")}


def settings_line(settings: dict[str, Any]) -> str:
    """Format the settings that are in use."""
    idle = {
        "min_documents": settings.get("min_documents") == 1,
        "near_contexts": settings.get("near_weight") == 0,
    }
    used = {name: value for name, value in settings.items() if value and not idle.get(name)}
    return ", ".join(name.replace("_", "-") + _shown(name, value) for name, value in used.items())


def _shown(name: str, value: object) -> str:
    if isinstance(value, tuple | list):
        return f" {' '.join(map(repr, value))}" if name == "where" else f" ({len(value):,})"
    return "" if value is True else f" {value}"

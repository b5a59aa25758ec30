"""How fast each kind of source is read and tokenised, in MB of unpacked input a second.

Usage: python benchmarks/sources.py CORPUS.txt [DUMP.xml.bz2]

The corpus has one document a line. Its first 32 MB are saved again in each form, and each form
must give the same words in the same order. Times are the best of three, inside one process.
"""

import argparse
import bz2
import csv
import gzip
import json
import lzma
import re
import sys
import tempfile
import textwrap
import time
import warnings
import zipfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

import pyarrow
import pyarrow.parquet
from measure import sized

import eigenlex

SAMPLE_BYTES = 32_000_000

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def saved_forms(lines: list[str], folder: Path) -> Iterator[tuple[str, object, dict[str, str]]]:
    """Save the documents in one form after another; yield its name, its source and settings."""
    text, path = "\n".join(lines), folder / "corpus"
    records = [{"id": k, "text": line} for k, line in enumerate(lines)]
    forms = {
        "plain text": text.encode,
        "UTF-16": lambda: text.encode("utf-16"),
        "gz": lambda: gzip.compress(text.encode(), 6),
        "zstd": lambda: zstd.compress(text.encode()),
        "xz": lambda: lzma.compress(text.encode(), preset=1),
        "bz2": lambda: bz2.compress(text.encode()),
        "JSON Lines": lambda: "\n".join(map(json.dumps, records)).encode(),
    }
    for name, content in forms.items():
        path.write_bytes(content())
        yield name, path, {}
    wrapper = textwrap.TextWrapper(72, break_long_words=False, break_on_hyphens=False)
    # No line may end in a hyphen, which would join two words.
    wrapped = re.sub("([-\u00ad\u2010])\n(?=.)", r"\1 ", "\n\n".join(map(wrapper.fill, lines)))
    path.write_bytes(wrapped.replace("\n", "\r\n").encode())
    yield "wrapped paragraphs", path, {"documents": "paragraph"}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("corpus.txt", text)
    yield "zip", path, {}
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(lines)])
    yield "CSV", path, {"input_format": "csv"}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    yield "Parquet", path, {}
    path.write_text(
        "".join(f'<doc id="{k}">\n{escape(t, False)}\n</doc>\n' for k, t in enumerate(lines)),
        "utf-8",
    )
    yield "WikiExtractor's format", path, {}
    (folder / "files").mkdir()
    for k, line in enumerate(lines):
        (folder / "files" / f"{k:07}.txt").write_text(line, encoding="utf-8")
    yield f"a folder of {len(lines):,} files", folder / "files", {}
    yield "a list of strings", lines, {}


def short_rows(lines: list[str], path: Path) -> int:
    """Save the text as rows of 14 words with five fields, and return the size of the table."""
    words = " ".join(lines).split()
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "user", "created", "party", "likes", "text"])
        for k in range(len(words) // 14):
            fields = [k, f"user{k * 7919 % 50_000}", 1_550_000_000 + 61 * k, "DRI"[k % 3], k % 900]
            table.writerow([*fields, " ".join(words[14 * k : 14 * k + 14])])
    return path.stat().st_size


def timed(name: str, size: int, source: object, **settings: str) -> None:
    """Print a row of the table."""
    times = []
    for _ in range(sized(3, 1)):
        start = time.perf_counter()
        eigenlex.read(source, preset="plain", **settings)
        times.append(time.perf_counter() - start)
    print(f"| {name} | {size / 1e6:.0f} | {min(times):.2f} | {size / 1e6 / min(times):.0f} |")


def require_same_words(lines: list[str]) -> None:
    """Stop unless all forms agree on a text without escapes and tags, which only some undo."""
    bare = [line.translate(dict.fromkeys(map(ord, "\\<&"), " ")) for line in lines]
    with tempfile.TemporaryDirectory() as folder:
        found = {
            name: eigenlex.read(source, preset="plain", **settings).origin.fingerprint
            for name, source, settings in saved_forms(bare, Path(folder))
        }
    if differing := [name for name in found if found[name] != found["plain text"]]:
        sys.exit(f"These forms gave other words than the plain text: {differing}")


def main(corpus: Path, dump: Path | None) -> None:
    """Print the table."""
    warnings.simplefilter("ignore", eigenlex.EigenlexWarning)
    print("| Source | MB | Seconds | MB/s |\n|---|---|---|---|")
    timed("plain text, the whole corpus", corpus.stat().st_size, corpus)
    with corpus.open(encoding="utf-8") as file:
        lines = [line.rstrip("\n") for line in file.readlines(SAMPLE_BYTES)]
    size = sum(len(line.encode()) + 1 for line in lines)
    with tempfile.TemporaryDirectory() as folder:
        for name, source, settings in saved_forms(lines, Path(folder)):
            timed(name, size, source, **settings)
        posts = Path(folder) / "posts.csv"
        timed("CSV of short rows, with all its fields", short_rows(lines, posts), posts)
    require_same_words(lines)
    if dump is not None:
        head, tag, rest = bz2.decompress(dump.read_bytes()).partition(b"<page>")
        pages = tag + rest.rpartition(b"</mediawiki>")[0]
        xml = head + pages * -(-2 * SAMPLE_BYTES // len(pages)) + b"</mediawiki>"
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "dump").write_bytes(xml)
            timed("Wikipedia XML", len(xml), Path(folder))
            (Path(folder) / "dump").write_bytes(bz2.compress(xml))
            timed("Wikipedia XML, bz2", len(xml), Path(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("dump", type=Path, nargs="?")
    main(**vars(parser.parse_args()))

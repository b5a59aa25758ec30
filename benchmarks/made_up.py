"""A small made-up language, written in the layout of the data folder, for `smallest.py`.

A word is a stem and an ending. Each stem keeps its own company and each ending follows its own
particle, so the endings form analogies.
"""

import csv
import io
import itertools
import json
import lzma
import tarfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

SYLLABLES = [a + b for a in "bdfgklmnprstv" for b in "aeiou"]
STEMS = [f"{a}{b}n" for a, b in itertools.permutations(SYLLABLES, 2)][::41]
ENDINGS = {"": "the", "ed": "has", "ing": "in", "s": "it", "er": "more"}
COMPANIONS = ["war", "army", "peace", "friendship", "king", "king", *(f"{s}x" for s in SYLLABLES)]


def documents(count: int, seed: int) -> list[str]:
    """Return documents that each say 20 sentences about each of three stems."""
    company = np.random.default_rng(0).choice(COMPANIONS, (len(STEMS), 4))
    rng, endings = np.random.default_rng(seed), list(ENDINGS)

    def sentence(stem: int) -> str:
        ending, (first, *rest) = endings[rng.integers(5)], company[stem, rng.integers(4, size=3)]
        return f"{ENDINGS[ending]} {first} {STEMS[stem]}{ending} {' '.join(rest)} ."

    subjects = rng.integers(len(STEMS), size=(count, 3)).repeat(20, axis=1)
    return [" ".join(map(sentence, stems)) for stems in subjects]


def _write(path: Path, rows: Iterable[Iterable[object]], separator: str = "\t") -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    data = text.getvalue().encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lzma.compress(data, preset=0) if path.suffix == ".xz" else data)


def _write_texts(folder: Path) -> None:
    _write(folder / "enwiki/part-0.txt.xz", zip(documents(400, 1)))
    _write(folder / "dewiki/dewiki.txt.xz", zip(documents(200, 2)))
    texts = enumerate(documents(160, 3))
    rows = [(f"text{k}", f"p{k // 2}", f"p{k // 4}", 1800 + k, k % 2, text) for k, text in texts]
    heading = ("id", "president", "author", "year", "period", "text")
    for name in ("groups/sotu", "change/latin/works", "change/english-uses/uses"):
        _write(folder / f"{name}.csv.xz", [heading, *rows], ",")
    for name in ("latin", "english-uses"):
        _write(folder / "change" / name / "graded.tsv", zip(COMPANIONS, range(20), strict=False))


def _write_questions(folder: Path) -> None:
    google = []
    families = ("family", "gram3-comparative", "gram5-participle", "gram8-plural")
    for ending, family, kind in zip(list(ENDINGS)[1:], families, "IDEL", strict=True):
        pairs = [(stem, stem + ending) for stem in STEMS]
        google += [(":", family), *(a + b for a, b in itertools.permutations(pairs[:12], 2))]
        wrong = [(a, b) for (a, _), (_, b) in itertools.pairwise(pairs[12:25])]
        for name in ("BATS_3.0", "MATS/de"):
            _write(folder / "analogy" / name / f"{kind}01.txt", pairs[:12])
            _write(folder / "analogy" / name / f"{kind}02.txt", wrong)
    for name in ("questions-words.txt", "msr_analogies.txt"):
        _write(folder / "analogy" / name, google, " ")
    tags = {"ing": "V;V.PTCP;PRS", "ed": "V;PST", "s": "V;3;SG;PRS"}
    forms = [(stem, stem + ending, tag) for stem in STEMS for ending, tag in tags.items()]
    _write(folder / "features/unimorph-eng.tsv", forms)
    rated = [(a, a + "s", 45) for a in STEMS] + [(a, b, 5) for a, b in itertools.pairwise(STEMS)]
    for name in (
        "wordsim353/combined.csv",
        "MEN/MEN_dataset_natural_form_full",
        "SimLex-999/SimLex-999.txt",
    ):
        _write(folder / "similarity" / name, [("word1", "word2", "score"), *rated], ",")


def _write_collections(folder: Path) -> None:
    texts = documents(200, 4)
    papers = [{"_id": str(k), "title": text[:40], "text": text} for k, text in enumerate(texts)]
    rows = "".join(json.dumps(paper) + "\n" for paper in papers)
    labelled = [("text", "category"), *((text[:200], k % 3) for k, text in enumerate(texts))]
    for part in ("train", "test"):
        judged = [("query", "paper", "score"), *((k, k, 1) for k in range(20))]
        _write(folder / f"retrieval/scifact/qrels-{part}.tsv", judged)
        _write(folder / f"labels/banking77/{part}.csv", labelled, ",")
    (folder / "retrieval/scifact/corpus.jsonl.xz").write_bytes(
        lzma.compress(rows.encode(), preset=0)
    )
    (folder / "retrieval/scifact/queries.jsonl").write_text(rows, encoding="utf-8")
    rated = [(text[:80], text[40:200], k % 6) for k, text in enumerate(texts)]
    for part in ("en-dev", "en-test", "de-dev", "de-test"):
        _write(folder / "sentences" / f"stsb-{part}.csv", rated, ",")
    _write(folder / "books/book.txt", zip(texts))
    with tarfile.open(folder / "books/books.tar.xz", "w:xz") as archive:
        archive.add(folder / "books/book.txt", "book.txt")


def write_data(folder: Path) -> None:
    """Write a stand-in for each file that a benchmark reads."""
    _write_texts(folder)
    _write_questions(folder)
    _write_collections(folder)


def write_language_model(folder: Path) -> None:
    """Write a tiny BERT of random weights."""
    import transformers

    words = (stem + ending for stem in STEMS for ending in ENDINGS)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    transformers.BertTokenizer({token: k for k, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(vocab_size=len(tokens), num_hidden_layers=2, **sizes)
    transformers.BertModel(config).save_pretrained(folder)

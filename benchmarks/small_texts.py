"""Vectors from a small text, alone and with a background.

Usage: python benchmarks/small_texts.py [--apart]

A text is dealt in pieces of 500 tokens. A sample scores the share of ten nearest neighbours, among
its 2,000 most frequent words, that a model of other pieces also gives; MEN follows in brackets.
Then a ridge classifier learns labels from document vectors. The data of `--apart` chose no setting.
"""

import csv
import sys
from collections.abc import Iterator

import numpy as np
from corpora import raw_text
from measure import DATA, WORK, sized
from scipy.stats import spearmanr
from search import lines
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier

import eigenlex
from eigenlex.arrays import unit_rows

PIECE, WORDS, REFERENCE, FEW_LABELS = 500, 2000, 11_000_000, sized(500, 50)
CHOSEN_ON = {
    "English books": ("books/books.tar.xz", {}),
    "German Wikipedia": ("dewiki/dewiki.txt.xz", {}),
    "Latin works": ("change/latin/works.csv.xz", {"tokenizer": "whitespace"}),
}
APART = {"State of the Union addresses": ("groups/sotu.csv.xz", {})}
LARGE_TEXT = {"eigenvalue_power": 0.35, "near_weight": 0.4}


def wikipedia() -> eigenlex.Embedding:
    """Return the background: the default model of the English sample, which `compare.py` leaves."""
    path = WORK / "full-default"
    return eigenlex.load(path) if path.exists() else eigenlex.train(raw_text("full"))


def pieces(path: str, reading: dict[str, str]) -> list[str]:
    """Return a text's pieces in random order."""
    corpus = eigenlex.read(DATA / path, min_count=1, **reading)
    words, ids = np.array(corpus.vocabulary.words, object), np.asarray(corpus.ids)
    ids = ids[ids < len(words)]
    starts = np.random.default_rng(0).permutation(len(ids) // PIECE) * PIECE
    return [" ".join(words[ids[k : k + PIECE]]) for k in starts]


def nearest(model: eigenlex.Embedding, words: list[str]) -> np.ndarray:
    """Return each word's ten nearest among the words."""
    rows = unit_rows(model[words])
    return np.argsort(np.eye(len(rows)) * 2 - rows @ rows.T, axis=1)[:, :10]


def score(model: eigenlex.Embedding, reference: eigenlex.Embedding, words: list[str]) -> str:
    """Return the agreement on the commonest words, and MEN's correlation over all the `words`."""
    ours, theirs = (nearest(one, words[:WORDS]) for one in (model, reference))
    shared = f"{100 * (ours[:, :, None] == theirs[:, None]).any(axis=2).mean():.1f}"
    rated = [
        line.replace(",", " ").split()
        for line in lines("similarity/MEN/MEN_dataset_natural_form_full")
    ]
    known = set(words)
    pairs = [(model.similarity(a, b), float(r)) for a, b, r in rated if {a, b} <= known]
    return (
        f"{shared} ({100 * spearmanr(pairs)[0]:.0f})"
        if len(pairs) > 200 and "the" in words[:5]
        else shared
    )


def print_neighbors(texts: dict[str, tuple[str, dict]], background: eigenlex.Embedding) -> None:
    """Print the scores of samples of each text."""
    print("| Text | Tokens | Settings of a large text | Default | Background alone | With it |")
    for name, (path, reading) in texts.items():
        dealt = pieces(path, reading)
        sizes = [
            n
            for n in sized((50_000, 100_000, 400_000, 1_600_000), (10_000,))
            if 2 * n < PIECE * len(dealt)
        ]
        reference = eigenlex.train(
            dealt[sizes[-1] // PIECE :][: REFERENCE // PIECE], max_words=40_000, **reading
        )
        for size in sizes:
            sample = dealt[: size // PIECE]
            models = [
                eigenlex.train(sample, **reading, **settings) for settings in (LARGE_TEXT, {})
            ]
            if "German" not in name and "Latin" not in name:
                models += [background, eigenlex.train(sample, background=background)]
            words = [w for w in models[0].vocabulary if all(w in m for m in (reference, *models))]
            scores = " | ".join(score(model, reference, words) for model in models)
            print(f"| {name} | {size:,} | {scores} |", flush=True)


def labelled_sets(*, apart: bool) -> Iterator[tuple[str, list, list]]:
    """Yield a name, and the texts with their labels to learn from and to be tested on."""
    banking = [
        [
            (row["text"], row["category"])
            for row in csv.DictReader(lines(f"labels/banking77/{part}.csv"))
        ]
        for part in ("train", "test")
    ]
    if not apart:
        order = np.random.default_rng(0).permutation(len(banking[0]))
        yield (
            "Banking77, within train",
            *([banking[0][k] for k in part] for part in np.split(order, [len(order) * 4 // 5])),
        )
        return
    yield "Banking77, test", *banking
    parts = [], []
    for k, row in enumerate(csv.DictReader(lines("groups/sotu.csv.xz"))):
        words = row["text"].split()[:2000]
        parts[k % 2].extend(
            (" ".join(words[i : i + 50]), row["president"]) for i in range(0, len(words), 50)
        )
    yield "Addresses: the president of 50 words", *parts


def print_accuracies(learnt: list, tested: list, background: eigenlex.Embedding) -> None:
    """Print the accuracy with few labels, over ten draws, and with all. Features see no label."""
    (texts, labels), (questions, answers) = (zip(*part, strict=True) for part in (learnt, tested))
    texts, labels, rng = list(texts), np.array(labels), np.random.default_rng(0)
    draws = [rng.permutation(len(texts))[:FEW_LABELS] for _ in range(sized(10, 1))]
    for name, encode in {
        "TF-IDF": TfidfVectorizer().fit(texts).transform,
        "Text alone": eigenlex.train(texts).encode,
        "With the background": eigenlex.train(texts, background=background).encode,
    }.items():
        rows, asked = encode(texts), encode(questions)
        *few, every = (
            100 * RidgeClassifier().fit(rows[ids], labels[ids]).score(asked, answers)
            for ids in (*draws, slice(None))
        )
        print(f"| {name} | {np.mean(few):.1f} | {every:.1f} |", flush=True)


if __name__ == "__main__":
    behind, is_apart = wikipedia(), "--apart" in sys.argv
    print_neighbors(APART if is_apart else CHOSEN_ON, behind)
    for title, *split in labelled_sets(apart=is_apart):
        print(f"\n| {title} | {FEW_LABELS} labels | All {len(split[0]):,} |")
        print_accuracies(*split, behind)

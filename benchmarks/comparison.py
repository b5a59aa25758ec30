"""Whether `compare`, `axis --by` and `weat --by` tell the truth, what they find, and the cost.

python benchmarks/comparison.py chance [--draws 40] [--only presidents,trend,...]
python benchmarks/comparison.py planted [--draws 8] [--only takeover,swap,within,between]
python benchmarks/comparison.py ratings [--background VECTORS]
python benchmarks/comparison.py cost [--quick] [--threads 2]
"""

import argparse
import json
import re
import tarfile
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from corpora import raw_text
from measure import DATA, EIGENLEX, WORK, measure, median_run, sized
from scipy.stats import spearmanr
from scores import print_table

import eigenlex
from eigenlex.arrays import Array
from eigenlex.text.corpus import RARE

ADDRESSES, LATIN = DATA / "groups/sotu.csv.xz", DATA / "change/latin/works.csv.xz"
ENGLISH = DATA / "change/english-uses/uses.csv.xz"
BANDS = {"under 30 uses": (0, 30), "30 to 299": (30, 300), "300 or more": (300, np.inf)}
FILLERS = ("um", "uh", "like", "you know", "well", "so")
Rng = np.random.Generator


@cache
def table(name: str) -> pd.DataFrame:
    """Return a text with its fields. Each book gives its first 20,000 words after the preface."""
    if name == "books":
        with tarfile.open(DATA / "books/books.tar.xz") as archive:
            books = [archive.extractfile(m).read().decode() for m in archive if m.isfile()]
        authors = [
            re.search(r"Author: *(.*)|$", book)[1] or f"k{k}" for k, book in enumerate(books)
        ]
        texts = [" ".join(book.split()[1000:-3500][:20_000]) for book in books]
        return pd.DataFrame({"author": authors, "text": texts})
    if name == "copies":
        rows = (
            table("addresses")
            .text.str.split(r"(?<=[.?!]) ")
            .explode()
            .sample(frac=sized(0.2, 1), random_state=0)
        )
        return pd.DataFrame(
            {"text": [*rows, *rows, *(f"RT @user{k}: {rows.iloc[k % 5]}" for k in range(100))]}
        )
    return pd.read_csv({"addresses": ADDRESSES, "latin": LATIN}[name])


@cache
def prepared(name: str) -> tuple[eigenlex.Corpus, eigenlex.Embedding]:
    """Read a text once, and train the space that `compare` would."""
    rows = table(name)[["text"]].assign(coin=np.arange(len(table(name))) % 2)
    corpus = eigenlex.read(rows, tokenizer="whitespace" if name == "latin" else "words")
    words = corpus.vocabulary.words[:1]
    return corpus, eigenlex.compare(corpus, "coin", words=words)._study.space


def with_fields(corpus: eigenlex.Corpus, fields: pd.DataFrame) -> eigenlex.Corpus:
    """Give a corpus other fields."""
    documents = eigenlex.read(fields.assign(text="a b"), text_column="text").documents
    return replace(corpus, documents=replace(documents, filled=corpus.documents.filled))


def by_owner(rng: Rng, owners: pd.Series, shares: tuple[float, ...] = (0.5,)) -> Array:
    """Deal some owners at random into groups, which end at these shares of them."""
    codes, names = pd.factorize(owners)
    return np.searchsorted(shares, rng.permutation(len(names)) / len(names), "right")[codes]


def late(rng: Rng, rows: pd.DataFrame) -> Array:
    """Put a president in group 1 with a chance that rises from 0.1 to 0.9 over the years."""
    codes, names = pd.factorize(rows.president)
    return (rng.random(len(names)) < np.linspace(0.1, 0.9, len(names)))[codes].astype(int)


def copied(rng: Rng, rows: pd.DataFrame) -> Array:
    """Toss a coin for each sentence, which its copies and reposts follow."""
    coins = rng.integers(2, size=(len(rows) - 100) // 2)
    return np.concatenate([coins, coins, np.tile(coins[:5], 20)])


DESIGNS: dict[str, tuple[str, Callable[[Rng, pd.DataFrame], Array], dict]] = {
    "presidents": ("addresses", lambda rng, t: by_owner(rng, t.president), {}),
    "uneven": ("addresses", lambda rng, t: by_owner(rng, t.president, (0.15, 0.45)), {}),
    "within": ("addresses", lambda rng, t: by_owner(rng, t.id), {}),
    "trend": ("addresses", lambda rng, t: by_owner(rng, t.president, np.arange(50) / 50), {}),
    "control": ("addresses", late, {"control": "year"}),
    "copies": ("copies", copied, {}),
    "filler": ("addresses", lambda rng, t: by_owner(rng, t.president), {}),
    "latin": ("latin", lambda rng, t: by_owner(rng, t.author), {}),
    "books": ("books", lambda rng, t: by_owner(rng, t.author), {}),
}
"""The text, the placebo labels and the settings of each. No cluster is named."""


def with_filler(rng: Rng, text: str) -> str:
    """Put a filler after one word in ten."""
    words = text.split()
    for place in np.flatnonzero(rng.random(len(words)) < 0.1):
        words[place] += " " + FILLERS[place % len(FILLERS)]
    return " ".join(words)


def placebo(name: str, seed: int) -> dict[str, list[bool]]:
    """Return for each kind of test whether its p-values reach 0.05 under one draw of labels."""
    (text, assign, settings), rng = DESIGNS[name], np.random.default_rng(seed)
    rows = table(text).assign(group=assign(rng, table(text)))
    corpus, space = prepared(text)
    if name == "filler":
        texts = [
            with_filler(rng, t) if g else t for t, g in zip(rows.text, rows.group, strict=True)
        ]
        corpus, space = eigenlex.read(rows.assign(text=texts)), None
    else:
        corpus = with_fields(corpus, rows)
    settings = {"by": "group", "background": space, "seed": seed, **settings}
    found = eigenlex.compare(corpus, **settings)
    common = [word for word in corpus.vocabulary.words[sized(100, 0) : 1500] if len(word) > 3]
    poles = [list(side) for side in rng.choice(common, (2, 4), replace=False)]
    words = [found.words[k].word for k in rng.permutation(len(found.words))[:600]]
    placed = eigenlex.axis_by_group(corpus, [poles], words=words, **settings)
    test = eigenlex.weat_by_group(corpus, common[:20:2], common[1:20:2], *poles, **settings)
    uses, hits = {word.word: sum(word.uses.values()) for word in found.words}, {}
    for verb, own in (("compare", found.words), ("axis", placed.words[:: len(placed.groups)])):
        for band, (low, high) in BANDS.items():
            hits[f"{verb}, {band}"] = [w.p <= 0.05 for w in own if low <= uses[w.word] < high]
    single = {"drift": found.drift, "baseline": placed.baseline_test, "mean": placed.mean}
    hits |= {key: [gap.p <= 0.05] if gap else [] for key, gap in (single | {"weat": test}).items()}
    return hits | {"a discovery": [bool(found.discoveries)]}


def chance(args: argparse.Namespace) -> None:
    """Give placebo labels, so that every finding is false; print the percent with p ≤ 0.05."""
    for name in args.only.split(",") if args.only else list(DESIGNS)[: sized(None, -1)]:
        draws = [placebo(name, seed) for seed in range(args.draws or 40)]
        shares = {key: 100 * np.mean([hit for d in draws for hit in d[key]]) for key in draws[0]}
        print_table({name: shares})


def planted(args: argparse.Namespace) -> None:
    """In a random half of the Latin works, let 20 words take over the uses of the next in rank.

    They keep their own uses too; or, in a swap, give those to the donor. The rows `within` and
    `between` cluster by author, and halve each one's works or the authors.
    """
    (corpus, _), works, rows = prepared("latin"), table("latin"), {}
    words, counts = np.array(corpus.vocabulary.words), corpus.vocabulary.counts
    for kind in args.only.split(",") if args.only else ("takeover", "swap", "within", "between"):
        runs = []
        for seed in range(args.draws or 8):
            rng, fields = np.random.default_rng(seed), works[["author"]]
            groups = by_owner(rng, works.author if kind == "between" else works.id)
            if kind == "within":
                turns = works.sample(frac=1, random_state=seed).groupby("author").cumcount()
                groups = (turns.sort_index().to_numpy() + by_owner(rng, works.author)) % 2
            takers = rng.choice(np.arange(0, np.sum(counts >= 200) - 1, 2), 20, replace=False)
            changed = plant(corpus, groups, takers, swap=kind == "swap")
            cluster = "author" if kind in ("within", "between") else "document"
            text = with_fields(changed, fields.assign(group=groups))
            found = eigenlex.compare(text, "group", cluster=cluster, seed=seed)
            hits = {word.word for word in found.discoveries}
            others = hits - {*words[takers], *words[takers + 1]}
            runs.append((len(hits & {*words[takers]}), len(others)))
        print(f"{kind}, as (found, others): {runs}", flush=True)
        rows[kind] = dict(zip(("found of 20", "others"), np.mean(runs, axis=0), strict=True))
    print_table(rows)


def plant(corpus: eigenlex.Corpus, groups: Array, takers: Array, *, swap: bool) -> eigenlex.Corpus:
    """Return the corpus with the words' ids changed in group 1."""
    ids, inside = np.array(corpus.ids), np.repeat(groups, np.diff(corpus.breaks)) == 1
    ids[:-1] ^= inside & np.isin(ids[:-1], [takers + 1, takers if swap else takers + 1])
    counts = np.bincount(ids[ids < RARE], minlength=len(corpus.vocabulary))
    return replace(corpus, ids=ids, vocabulary=replace(corpus.vocabulary, counts=counts))


def ratings(args: argparse.Namespace) -> None:
    """Correlate the change with people's ratings; the interval resamples the rated words."""
    rows, rng = {}, np.random.default_rng(0)
    cases = {"English": (ENGLISH, {}), "Latin": (LATIN, {"tokenizer": "whitespace"})}
    if args.background:
        cases["English, with a background"] = ENGLISH, {"background": args.background}
    for name, (path, settings) in cases.items():
        rated = dict(pd.read_csv(path.with_name("graded.tsv"), sep="\t", header=None).values)
        found = eigenlex.compare(path, "period", words=list(rated), text_column="text", **settings)
        pairs = np.array([(word.change, rated[word.word]) for word in found.words])
        drawn = [spearmanr(*rng.choice(pairs, len(pairs)).T)[0] for _ in range(sized(1000, 10))]
        low, high = 100 * np.percentile(drawn, [2.5, 97.5])
        score = 100 * spearmanr(*pairs.T)[0]
        row = {"words": len(pairs), "Spearman": score, "low": low, "high": high}
        rows[f"{name}, clusters: {found.cluster}"] = row
    print_table(rows)


def cost(args: argparse.Namespace) -> None:
    """Compare random groups of the Wikipedia sample's articles, beside a `train`."""
    text, rng = raw_text("quick" if args.quick else "full"), np.random.default_rng(0)
    path = text.with_suffix(".groups.jsonl")
    with text.open(encoding="utf-8") as lines, path.open("w", encoding="utf-8") as rows:
        for line in lines:
            fields = {f"of{n}": f"g{rng.integers(n)}" for n in (2, 4, 10)}
            fields |= {"year": int(rng.integers(1900, 2000)), "text": line}
            rows.write(json.dumps(fields, ensure_ascii=False) + "\n")
    shared = ["--threads", args.threads, "--json"]
    train = median_run([*EIGENLEX, "train", text, "-o", WORK / "halves", "--overwrite", *shared])
    costs = {"train": train}
    for flags in ("--by of2", "--by of2 --control year,of4", "--by of10")[: sized(3, 1)]:
        costs[flags] = measure([*EIGENLEX, "compare", path, *flags.split(), *shared])
    sizes = {k: (c.wall, c.cpu, c.peak_gb, c.wall / train.wall) for k, c in costs.items()}
    names = ("wall s", "CPU s", "GB", "trains")
    print_table({k: dict(zip(names, size, strict=True)) for k, size in sizes.items()})


def main() -> None:
    """Run one part."""
    parts = {part.__name__: part for part in (chance, planted, ratings, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--draws", type=int)
    parser.add_argument("--only", help="some rows of `chance` or `planted`, with commas between")
    parser.add_argument("--background", help="vectors for one more row of `ratings`")
    parser.add_argument("--quick", action="store_true", help="one eighth of the text")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    with eigenlex.using(threads=args.threads), warnings.catch_warnings():
        warnings.simplefilter("ignore", eigenlex.EigenlexWarning)
        parts[args.part](args)


if __name__ == "__main__":
    main()

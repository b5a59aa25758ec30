"""Whether `compare` tells the truth, what it finds, and what it costs.

python benchmarks/comparison.py chance [--permutations 100] [--only presidents,latin,folder,...]
python benchmarks/comparison.py planted [--permutations 10]
python benchmarks/comparison.py sides [--permutations 40]
python benchmarks/comparison.py ratings
python benchmarks/comparison.py cost [--quick] [--threads 2]
"""

import argparse
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from corpora import raw_text
from measure import DATA, EIGENLEX, WORK, median_run, sized
from scipy.stats import spearmanr
from scores import print_table

import eigenlex
from eigenlex.analysis.comparison.change import MIN_CLUSTERS
from eigenlex.analysis.comparison.compare import measure_words
from eigenlex.analysis.comparison.means import Means
from eigenlex.analysis.comparison.uses import Uses
from eigenlex.arrays import Array
from eigenlex.text.corpus import RARE

ADDRESSES, LATIN = DATA / "groups/sotu.csv.xz", DATA / "change/latin/works.csv.xz"
ENGLISH = DATA / "change/english-uses/uses.csv.xz"
BANDS = {"under 30 uses": (0, 30), "30 to 299": (30, 300), "300 or more": (300, np.inf)}


@dataclass(frozen=True, eq=False)
class Remembered(Uses):
    """Uses whose means, which know nothing of the labels, are found once for all permutations."""

    def means(self, words: Array, window: object, max_uses: int | None = None) -> Means:
        """Take the words' rows from those of all words."""
        if max_uses is not None:
            return super().means(words, window, max_uses)
        return _all_means(self, window is self.wide).take(words)


@cache
def _all_means(uses: Uses, wide: bool) -> Means:
    return Uses.means(uses, np.arange(len(uses.counts)), uses.wide if wide else uses.narrow)


def halves(rng: np.random.Generator, clusters: int) -> Array:
    """Put clusters at random into two groups of one size."""
    return rng.permutation(clusters) % 2


def uneven(rng: np.random.Generator, clusters: int) -> Array:
    """Put clusters at random into three groups, of a tenth, three tenths and the rest."""
    return np.searchsorted([0.1, 0.4], rng.permutation(clusters) / clusters, "right")


def in_turns(path: Path, field: str) -> pd.DataFrame:
    """Return a table whose `field` values lie in the groups 0 and 1 by turns."""
    table = pd.read_csv(path)
    return table[[field, "text"]].assign(group=pd.factorize(table[field])[0] % 2)


def address_folder() -> dict:
    """Write each address as a file of sentences, and return the arguments that compare them."""
    folder, table = WORK / "addresses", in_turns(ADDRESSES, "id")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in zip(table.id, table.text, strict=True):
        (folder / f"{name}.txt").write_text(re.sub(r"(?<=[.?!]) ", "\n", text), encoding="utf-8")
    table.assign(file=table.id + ".txt")[["file", "group"]].to_csv(folder.with_suffix(".csv"))
    return {"source": folder, "metadata": folder.with_suffix(".csv"), "documents": "line"}


def presidents() -> dict:
    """Return the arguments that compare the addresses, clustered by president."""
    return {"source": in_turns(ADDRESSES, "president"), "cluster": "president"}


SETTINGS: dict[str, tuple[Callable[[], dict], Callable]] = {
    "presidents": (presidents, halves),
    "latin": (lambda: {"source": in_turns(LATIN, "id"), "tokenizer": "whitespace"}, halves),
    "folder": (address_folder, halves),
    "uneven": (presidents, uneven),
}


def chance(args: argparse.Namespace) -> None:
    """Permute the labels, so that every discovery is false."""
    rows = {}
    for name in args.only.split(",") if args.only else [*SETTINGS, "unclustered", "thinned"]:
        runs = {"unclustered": unclustered, "thinned": thinned}.get(name, permuted)
        rows[name] = summarize(list(runs(name, args.permutations or 100)))
    print_table(rows)


def remembered(arguments: dict) -> Remembered:
    """Read and train once."""
    uses = eigenlex.compare(by="group", words=["in"], **arguments)._study.uses
    _all_means.cache_clear()
    return Remembered(*(getattr(uses, name) for name in Uses.__dataclass_fields__))


def measured(uses: Uses, labels: Array, seed: int) -> Array:
    """Return a row (uses, change, low, high, p, q) for each word that `compare` would test."""
    enough = uses.tally(labels, labels.max() + 1)[:, :, 2] >= MIN_CLUSTERS
    words, numbers = measure_words(uses, labels, np.flatnonzero(enough.sum(axis=1) >= 2), seed)
    return np.column_stack([uses.counts[words], numbers])


def permuted(name: str, permutations: int) -> Iterator[Array]:
    """Yield the results of permuting the clusters."""
    arguments, assign = SETTINGS[name]
    uses = remembered(arguments())
    for k in range(permutations):
        yield measured(uses, assign(np.random.default_rng(k), len(uses.order)), k)


def unclustered(_name: str, permutations: int) -> Iterator[Array]:
    """Permute the presidents, but test as if their addresses were independent; a tenth as often."""
    table = in_turns(ADDRESSES, "president")
    uses = remembered({"source": table})
    owners = pd.factorize(table.president)[0]
    for k in range(-(-permutations // 10)):
        yield measured(uses, halves(np.random.default_rng(k), owners.max() + 1)[owners], k)


def thinned(_name: str, permutations: int) -> Iterator[Array]:
    """Permute the addresses, and keep one sentence in five of one group's; a tenth as often."""
    table = pd.read_csv(ADDRESSES)[["id", "text"]]
    sentences = table.assign(text=table.text.str.split(r"(?<=[.?!]) ")).explode("text")
    for k in range(-(-permutations // 10)):
        rng = np.random.default_rng(k)
        groups = halves(rng, len(table))[sentences.index]
        kept = sentences.assign(group=groups)[(groups == 0) | (rng.random(len(groups)) < 0.2)]
        words = eigenlex.compare(kept, "group", cluster="id", seed=k).words
        yield np.array([(sum(w.uses.values()), w.change, w.low, w.high, w.p, w.q) for w in words])


def summarize(runs: list[Array]) -> dict[str, float]:
    """Average over the permutations."""

    def shares(low: float, high: float, level: float = 0.05) -> Array:
        inside = (run[(low <= run[:, 0]) & (run[:, 0] < high), 4] for run in runs)
        return 100 * np.array([np.mean(p <= level) for p in inside])

    return {
        "permutations": len(runs),
        "words": np.mean([len(run) for run in runs]),
        "% p ≤ 0.05": shares(0, np.inf).mean(),
        **{name: shares(*band).mean() for name, band in BANDS.items()},
        "its standard error": shares(300, np.inf).std() / np.sqrt(len(runs)),
        "‰ p ≤ 0.001": 10 * shares(0, np.inf, 0.001).mean(),
        "with a discovery": sum(run[:, 5].min() <= 0.05 for run in runs),
        "% low > 0": 100 * np.mean([np.mean(run[:, 2] > 0) for run in runs]),
        "100 × change": 100 * np.mean([run[:, 1].mean() for run in runs]),
        "100 × ρ(change, uses)": 100 * np.mean([spearmanr(*run[:, :2].T)[0] for run in runs]),
    }


def planted(args: argparse.Namespace) -> None:
    """In a random half of the Latin works, let 20 words take over the uses of the next in rank.

    They keep their own uses too; or, in a swap, give those to the donor.
    """
    table, rows = pd.read_csv(LATIN)[["text"]], {}
    corpus = eigenlex.read(table, tokenizer="whitespace")
    words, counts = np.array(corpus.vocabulary.words), corpus.vocabulary.counts
    for kind in args.only.split(",") if args.only else ("takeover", "swap"):
        runs, found = [], []
        for k in range(args.permutations or 10):
            rng = np.random.default_rng(k)
            groups, common = halves(rng, len(table)), np.count_nonzero(counts >= 200)
            takers = rng.choice(np.arange(0, common - 1, 2), 20, replace=False)
            changed = plant(corpus, groups, takers, swap=kind == "swap")
            hits = {word.word for word in eigenlex.compare(changed, "group", seed=k).discoveries}
            found += [(counts[i], words[i] in hits) for i in takers]
            others = hits - {*words[takers], *words[takers + 1]}
            runs.append((len(hits & {*words[takers]}), len(others)))
        print(f"{kind}, as (found, others): {runs}")
        rows[kind] = dict(zip(("found of 20", "others"), np.mean(runs, axis=0), strict=True))
        for low, high in [(200, 400), (400, 800), (800, np.inf)]:
            inside = [hit for count, hit in found if low <= count < high]
            rows[kind][f"% found, from {low} uses"] = 100 * np.mean(inside)
    print_table(rows)


def plant(corpus: eigenlex.Corpus, groups: Array, takers: Array, *, swap: bool) -> eigenlex.Corpus:
    """Return the corpus with its groups as a field, and in group 1 with the words' ids changed."""
    ids, inside = np.array(corpus.ids), np.repeat(groups, np.diff(corpus.breaks)) == 1
    ids[:-1] ^= inside & np.isin(ids[:-1], [takers + 1, takers if swap else takers + 1])
    counts = np.bincount(ids[ids < RARE], minlength=len(corpus.vocabulary))
    documents = eigenlex.read([{"group": int(g), "text": "a b"} for g in groups]).documents
    vocabulary = replace(corpus.vocabulary, counts=counts)
    return replace(corpus, ids=ids, vocabulary=vocabulary, documents=documents)


def sides(args: argparse.Namespace) -> None:
    """Permute the presidents, and test 60 words on an axis, and one `weat`, for a difference."""
    table, found = in_turns(ADDRESSES, "president"), []
    model, owners = eigenlex.train(table, dim=64), pd.factorize(table.president)[0]
    words, poles = (
        model.vocabulary.words[100 : 1900 : sized(30, 10)],
        (["war", "army"], ["peace", "friendship"]),
    )
    for k in range(args.permutations or 40):
        text = table.assign(group=halves(np.random.default_rng(k), owners.max() + 1)[owners])
        grouping = {"by": "group", "cluster": "president", "corpus": eigenlex.read(text), "seed": k}
        placed = eigenlex.axis_by_group(model, [poles], words=words, **grouping).words
        test = eigenlex.weat_by_group(model, words[:20:2], words[1:20:2], *poles, **grouping)
        found.append((np.mean([row.p <= 0.05 for row in placed]), test.p <= 0.05))
    print(
        "p ≤ 0.05 for {:.1%} of words on the axis, and {:.1%} of weats.".format(*np.mean(found, 0))
    )


def ratings(_args: argparse.Namespace) -> None:
    """Correlate the change with people's ratings; the interval resamples the rated words."""
    rows, rng = {}, np.random.default_rng(0)
    for path, tokenizer in [(ENGLISH, "words"), (LATIN, "whitespace")]:
        rated = dict(pd.read_csv(path.with_name("graded.tsv"), sep="\t", header=None).values)
        reading = {"tokenizer": tokenizer, "text_column": "text"}
        words = eigenlex.compare(path, "period", words=list(rated), **reading).words
        pairs = np.array([(word.change, rated[word.word]) for word in words])
        drawn = [spearmanr(*rng.choice(pairs, len(pairs)).T)[0] for _ in range(2000)]
        low, high = 100 * np.percentile(drawn, [2.5, 97.5])
        score = 100 * spearmanr(*pairs.T)[0]
        rows[path.parent.name] = {"words": len(pairs), "Spearman": score, "low": low, "high": high}
    print_table(rows)


def cost(args: argparse.Namespace) -> None:
    """Compare the odd with the even articles of the Wikipedia sample, beside a `train`."""
    text = raw_text("quick" if args.quick else "full")
    table = text.with_suffix(".halves.jsonl")
    with text.open(encoding="utf-8") as lines, table.open("w", encoding="utf-8") as rows:
        for k, line in enumerate(lines):
            rows.write(json.dumps({"half": k % 2, "text": line}, ensure_ascii=False) + "\n")
    shared = ["--threads", args.threads, "--json"]
    train = median_run([*EIGENLEX, "train", text, "-o", WORK / "halves", "--overwrite", *shared])
    both = median_run([*EIGENLEX, "compare", table, "--by", "half", *shared])
    costs = {"train": train, "compare": both}
    print_table({k: {"wall s": c.wall, "CPU s": c.cpu, "GB": c.peak_gb} for k, c in costs.items()})
    result = json.loads(both.output)
    print(f"{both.wall / train.wall:.1f} times the wall time, {both.cpu / train.cpu:.1f} the CPU.")
    print(f"{len(result['words']):,} words tested. Seconds by stage: {result['seconds']}")


def main() -> None:
    """Run one part."""
    parts = {part.__name__: part for part in (chance, planted, sides, ratings, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--permutations", type=int)
    parser.add_argument(
        "--only", help="some of the rows of `chance` or `planted`, with commas between"
    )
    parser.add_argument("--quick", action="store_true", help="one eighth of the text")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    with eigenlex.using(threads=args.threads):
        parts[args.part](args)


if __name__ == "__main__":
    main()

"""`search`, with each collection's own model, beside BM25 with stems: nDCG@10 times 100.

Usage: python benchmarks/search.py [--apart]

Only SciFact has people's judgements of queries. The other collections are made from text or labels.
Those of `--apart` chose no setting.
"""

import csv
import json
import lzma
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import bm25s
import numpy as np
import Stemmer
from measure import DATA, sized

import eigenlex

QUERIES, PASSAGES, PASSAGE_WORDS = sized(600, 20), sized(4000, 200), 160
csv.field_size_limit(1 << 30)


class Collection(NamedTuple):
    """Documents, and for each query the numbers of those that are relevant."""

    documents: list[str]
    queries: list[str]
    relevant: list[set[int]]
    language: str = "english"


def lines(name: str) -> Iterator[str]:
    """Yield the lines of a file in the data folder."""
    with (lzma.open if name.endswith(".xz") else open)(DATA / name, "rt", encoding="utf-8") as file:
        yield from file


def scifact(part: str) -> Collection:
    """Claims, and the abstracts that bear on them; or with `titles`, titles and their abstracts."""
    papers = list(map(json.loads, lines("retrieval/scifact/corpus.jsonl.xz")))
    if part == "titles":
        titles = [paper["title"] for paper in papers[:QUERIES]]
        return Collection([p["text"] for p in papers], titles, [{k} for k in range(len(titles))])
    claims = {
        q["_id"]: q["text"] for q in map(json.loads, lines("retrieval/scifact/queries.jsonl"))
    }
    numbers, relevant = {paper["_id"]: k for k, paper in enumerate(papers)}, defaultdict(set)
    for claim, paper, _ in map(
        str.split, islice(lines(f"retrieval/scifact/qrels-{part}.tsv"), 1, None)
    ):
        relevant[claim].add(numbers[paper])
    documents = [f"{paper['title']} {paper['text']}" for paper in papers]
    return Collection(documents, [claims[claim] for claim in relevant], list(relevant.values()))


def banking() -> Collection:
    """Questions, and the other questions of their class."""
    rows = list(csv.DictReader(lines("labels/banking77/train.csv")))
    rows = [rows[k] for k in np.random.default_rng(0).permutation(len(rows))]
    asked, rest, classes = rows[:QUERIES], rows[QUERIES:], defaultdict(set)
    for number, row in enumerate(rest):
        classes[row["category"]].add(number)
    texts = ([row["text"] for row in part] for part in (rest, asked))
    return Collection(*texts, [classes[row["category"]] for row in asked])


def paraphrases(language: str, part: str) -> Collection:
    """Sentences of the STS Benchmark, and their partners that were rated 3 or more."""
    code = {"english": "en", "german": "de"}[language]
    rows = list(csv.reader(lines(f"sentences/stsb-{code}-{part}.csv")))
    numbers = {text: k for k, text in enumerate(dict.fromkeys(row[1] for row in rows))}
    alike = [row for row in rows if float(row[2]) >= 3]
    relevant = [{numbers[row[1]]} for row in alike]
    return Collection(list(numbers), [row[0] for row in alike], relevant, language)


def cloze(texts: Iterable[str], language: str = "english") -> Collection:
    """Sentences that were cut out of passages, and what is left of those."""
    split = (text.split() for text in texts)
    starts = ((w, k) for w in split for k in range(0, len(w) - PASSAGE_WORDS, PASSAGE_WORDS)[:20])
    passages = [" ".join(words[k : k + PASSAGE_WORDS]) for words, k in islice(starts, PASSAGES)]
    queries, relevant = [], []
    for k in np.random.default_rng(0).permutation(len(passages))[:QUERIES].tolist():
        sentences = re.split(r"(?<=[.!?]) ", passages[k])
        if len(sentences) > 3 and len(sentences[len(sentences) // 2].split()) > 4:
            queries.append(sentences.pop(len(sentences) // 2))
            relevant.append({k})
            passages[k] = " ".join(sentences)
    return Collection(passages, queries, relevant, language)


def articles(texts: Iterable[str], language: str) -> Collection:
    """The first words of articles, and up to eight passages from the rest of each."""
    made = Collection([], [], [], language)
    for words in islice((w for w in map(str.split, texts) if len(w) > 2 * PASSAGE_WORDS), QUERIES):
        starts = range(40, len(words) - 100, 100)[:8]
        made.queries.append(" ".join(words[:20]))
        made.relevant.append({len(made.documents) + k for k in range(len(starts))})
        made.documents.extend(" ".join(words[k : k + 100]) for k in starts)
    return made


def addresses() -> Iterator[str]:
    """Yield the State of the Union addresses."""
    return (row["text"] for row in csv.DictReader(lines("groups/sotu.csv.xz")))


CHOSEN_ON = {
    "SciFact, train": lambda: scifact("train"),
    "SciFact, titles": lambda: scifact("titles"),
    "Banking77": banking,
    "STS dev, English": lambda: paraphrases("english", "dev"),
    "STS dev, German": lambda: paraphrases("german", "dev"),
    "German Wikipedia, cloze": lambda: cloze(lines("dewiki/dewiki.txt.xz"), "german"),
    "German Wikipedia, articles": lambda: articles(lines("dewiki/dewiki.txt.xz"), "german"),
}
APART = {
    "SciFact, test": lambda: scifact("test"),
    "STS test, English": lambda: paraphrases("english", "test"),
    "STS test, German": lambda: paraphrases("german", "test"),
    "Addresses, cloze": lambda: cloze(addresses()),
}


def ndcg(rankings: Iterable[Iterable[int]], relevant: list[set[int]]) -> float:
    """Return the mean nDCG@10, times 100."""
    gains = 1 / np.log2(np.arange(2, 12))
    scores = [
        sum(gain for gain, k in zip(gains, ranking, strict=False) if k in wanted)
        / gains[: len(wanted)].sum()
        for ranking, wanted in zip(rankings, relevant, strict=True)
    ]
    return 100 * float(np.mean(scores))


def by_bm25(collection: Collection) -> list[list[int]]:
    """Rank with `bm25s`, and the stop words and Snowball stemmer of the language."""
    options = {"stopwords": collection.language, "stemmer": Stemmer.Stemmer(collection.language)}
    documents, queries = (
        bm25s.tokenize(texts, return_ids=False, show_progress=False, **options)
        for texts in collection[:2]
    )
    index = bm25s.BM25()
    index.index(documents, show_progress=False)
    return index.retrieve(queries, k=10, show_progress=False).documents.tolist()


def by_search(collection: Collection) -> list[list[int]]:
    """Rank with a default model of the documents."""
    model = eigenlex.train(collection.documents)
    found = eigenlex.search(model, collection.documents, collection.queries)
    return [[hit.document for hit in hits] for hits in found]


if __name__ == "__main__":
    print("| Collection | Queries | `bm25s` | `search` |\n|---|---:|---:|---:|")
    for name, make in (APART if "--apart" in sys.argv else CHOSEN_ON).items():
        made = make()
        scores = (f"{ndcg(rank(made), made.relevant):.1f}" for rank in (by_bm25, by_search))
        print(f"| {name} | {len(made.queries)} | {' | '.join(scores)} |", flush=True)

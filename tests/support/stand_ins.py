"""Small made-up files that take the place of those which the manual names.

To add one, put its name and a function that writes it in `FILES`.
"""

import bz2
import gzip
import itertools
import json
import re

import numpy as np
from safetensors.numpy import save_file

import eigenlex

PAIRS = ["man woman", "king queen", "he she", "prince princess", "boy girl", "engineer nurse"]
PAIRS += ["france paris", "japan tokyo"]
OTHER_WORDS = [
    "eigenvalue",
    "equality",
    "french",
    "mexico",
    "declined",
    "care",
    "health",
    "want",
    "constitution",
]
OTHER_WORDS += ["america", "freedom", "liberty", "foreign", "domestic", "abroad", "home"]

SWAPS = {
    r'"\$\(eigenlex fetch text8\)"': "corpus.txt",
    r'"\$\(eigenlex fetch google\)"': "questions.txt",
    r'(?<=layers )hf:\S+|(?<=layers\(")hf:[^"]+': "language-model",
    r'(hf:)?distilbert/[^\s"]+': "token-table",
    r"sentence-transformers/all-\S+": "glove.6B.50d.txt",
    r"corpus.txt(?= -o \w+ --spelling 0)": "unnamed.txt",
    r"--device cuda": "--device cpu",
    r" --scheduler \S+ --workdir \S+": "",
    r"(?<=eigenlex reproduce -o paper )(?=--corpus)": "--attributes 6 --draws 1 --only figure-3 ",
    r"(?<=eigenlex reproduce )(?!.*--(beyond|only))": "--attributes 6 --draws 1 --noise 0.5 ",
}
"""What needs the network, a GPU, a cluster or minutes, and what is run in its place."""


def documents():
    """Return 120 documents in which the words of `PAIRS` form analogies."""
    rng, lines = np.random.default_rng(0), []
    for _ in range(120):
        words = []
        for kind, side in rng.integers([len(PAIRS), 2], size=(40, 2)):
            cues = f"kind{kind}x{rng.integers(3)}", f"side{side}x{rng.integers(3)}"
            words += [cues[0], PAIRS[kind].split()[side], cues[1]]
        lines.append(" ".join([*words, *rng.permutation(OTHER_WORDS)]))
    return lines


def records():
    """Return the documents as speeches, four by each president."""
    parties = ("Democratic", "Republican")
    return [
        {"year": 1800 + 2 * k, "president": f"p{k // 4}", "party": parties[k // 4 % 2], "text": x}
        for k, x in enumerate(documents())
    ]


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    opener = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)
    with opener(path, "wt", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


def table(path, rows):
    write(path, [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)])


def questions(path):
    write(path, [": gender", *map(" ".join, itertools.permutations(PAIRS, 2))])


def vectors(**settings):
    return eigenlex.train(documents(), dim=16, **settings)


def model(path):
    write(path.with_name("corpus.txt"), documents())
    eigenlex.train(path.with_name("corpus.txt"), bootstrap=10).save(path)


NOVELS = [f"{('british', 'american')[k % 2]}/{k}.txt" for k in range(40)]


def novels(path):
    for name, text in zip(NOVELS, documents(), strict=False):
        write(path / name, [text])


def about_novels(path):
    authors = itertools.cycle(["Austen", "Twain"])
    table(path, [{"file": name, "author": next(authors)} for name in NOVELS])


def posts(path):
    rows = [
        {"year": row["year"], "party": party, "title": "news", "body": row["text"]}
        for row, party in zip(records(), itertools.cycle(["Whig", "Tory"]))
    ]
    table(path / "all.csv", rows)
    table(path / "some.csv.gz", rows)


def dump(path):
    page = "<page><title>{0}</title><ns>0</ns><id>{0}</id><revision><text>{1}.</text></revision>"
    pages = (page.format(*numbered) + "</page>" for numbered in enumerate(documents()))
    write(path, ["<mediawiki>", *pages, "</mediawiki>"])


def addresses(path):
    for row in records():
        row["name"] = row.pop("president")
        write(path / f"{row['year']}.json", [json.dumps(row)])


def edges(separator, *weight):
    pairs = itertools.combinations(range(40), 2)
    return [separator.join([f"n{a}", f"n{b}", *weight]) for a, b in pairs if a % 4 == b % 4]


def token_table(path):
    """Write the input embeddings of a language model, as Hugging Face keeps them."""
    found = vectors()
    write(path / "vocab.txt", found.vocabulary.words)
    weights = {"embeddings.word_embeddings.weight": np.tile(found.vectors, 4)}
    save_file(weights, path / "model.safetensors")


def language_model(path):
    """Write a BERT of random weights."""
    import transformers

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *vectors().vocabulary.words]
    transformers.BertTokenizer({token: k for k, token in enumerate(tokens)}).save_pretrained(path)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(vocab_size=len(tokens), num_hidden_layers=8, **sizes)
    transformers.set_seed(0)
    transformers.BertModel(config).save_pretrained(path)


def norms(path):
    words = vectors().vocabulary.words
    table(path / "glasgow.csv", [{"Words": w, "Valence.M": k % 9} for k, w in enumerate(words)])


def without_names(path):
    """Write the documents with no word beside its own cue, which `relations` takes for a name."""
    write(path, [re.sub(r"(kind\w+) ", r"\1 of ", line) for line in documents()])


def scale(path):
    table(path, [{"word": w, "valence": k} for k, w in enumerate(" ".join(PAIRS).split())])


WEAT = {"x": ["king", "prince"], "y": ["queen", "princess"], "a": ["he"], "b": ["she"]}
FILES = {
    "corpus.txt": lambda path: write(path, documents()),
    "wiki.txt": lambda path: write(path, documents()),
    "2025.txt": lambda path: write(path, documents()[:80]),
    "2026.txt": lambda path: write(path, documents()[80:]),
    "baskets.txt": lambda path: write(path, documents()),
    "speeches.csv": lambda path: table(path, records()),
    "sotu.csv": lambda path: table(path, records()),
    "package/data": addresses,
    "novels": novels,
    "about.csv": about_novels,
    "posts": posts,
    "dewiki-20260101-pages-articles.xml.bz2": dump,
    "edges.txt": lambda path: write(path, edges(" ")),
    "edges.csv": lambda path: write(path, ["source,target", *edges(",")]),
    "edges.tsv": lambda path: write(path, edges("\t", "2")),
    "words.txt": lambda path: write(path, ["nurse", "engineer"]),
    "terms.txt": lambda path: write(path, ["health care"]),
    "boilerplate.txt": lambda path: write(path, ["eigenvalue"]),
    "weat7.json": lambda path: write(path, [json.dumps(WEAT)]),
    "questions.txt": questions,
    "questions-words.txt": questions,
    "BATS_3.0": lambda path: write(path / "gender.txt", PAIRS),
    "features": norms,
    "unnamed.txt": without_names,
    "years.csv": scale,
    "months.csv": scale,
    "ratings.csv": scale,
    "model": model,
    "counts": lambda path: eigenlex.count(documents()).save(path),
    "glove.6B.50d.txt": lambda path: vectors().export(path, "glove"),
    "cc.de.300.vec.gz": lambda path: vectors().export(path),
    "skip-gram.bin": lambda path: vectors().export(path),
    "token-table": token_table,
    "language-model": language_model,
}


def provide(code, folder):
    """Make the `SWAPS` in some code, write the missing files that it names, and return it."""
    for pattern, replacement in SWAPS.items():
        code = re.sub(pattern, replacement, code)
    for name, writer in FILES.items():
        named = re.search(rf"(?<![\w.-])(?<!-o ){re.escape(name)}(?![\w.-])", code)
        if named and not (folder / name).exists():
            writer(folder / name)
    return code

"""Every reader, on files broken at random: it gives a result or one of our errors, and no other.

EIGENLEX_FUZZ sets the number of broken files for each sample.
"""

import io
import json
import os
import random
import shutil

import numpy as np
import pytest
from files import PACKINGS, dump, put, tarred

import eigenlex
from eigenlex.engine.inputs import open_counts
from eigenlex.formats.storage.manifest import sealed
from eigenlex.text.reading.documents import text_blocks
from eigenlex.text.settings import Reading

pytestmark = pytest.mark.filterwarnings("ignore::eigenlex.EigenlexWarning")

ROUNDS = int(os.environ.get("EIGENLEX_FUZZ", "100"))
SPLINTERS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"',-./:;<>[]{|}#&09e\x80\xc3\xff"),
    *(b"9" * 12, b"9" * 5000, b"1e999", b"nan", b"null", b"[]", b"-1", b"\xef\xbb\xbf", b"\\ud800"),
]
WORDS = ["a", "é", "c"]
MATRIX = np.array([[0, 1, 2], [1, 0, 3], [2, 3, 0]], np.float32)


def broken(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice([0, 1, 1, 4, 20, len(data)])
        same_length = rng.randbytes(len(data[start:stop]))
        repeated = data[start:stop] * rng.choice([2, 50])
        data[start:stop] = rng.choice([b"", same_length, repeated, *rng.sample(SPLINTERS, 3)])
    return bytes(data)


def survives(read, path, seed, rounds=ROUNDS):
    """Break a file again and again, and return how many of the broken files were refused."""
    read()
    whole, rng, refused = path.read_bytes(), random.Random(seed), 0
    for _ in range(rounds):
        path.write_bytes(broken(whole, rng))
        try:
            read()
        except eigenlex.EigenlexError:
            refused += 1
    path.write_bytes(whole)
    return refused


def parquet():
    arrow, file = pytest.importorskip("pyarrow"), io.BytesIO()
    table = arrow.table({"id": [1, 2], "text": ["a b", "c d"]})
    pytest.importorskip("pyarrow.parquet").write_table(table, file)
    return file.getvalue()


TEXTS = {
    "a.txt": lambda: "One é two.\r\n\r\nThree 猫 four\n" * 3,
    "wide.txt": lambda: "One é two.\r\nThree 😀".encode("utf-16"),
    "a.csv": lambda: 'sep=;\nTitle\nid;text\n1;"a ""b""\nc"\n2;d é\n',
    "a.tsv": lambda: '1\t"a b c\tx\n2\td e f\ty\n',
    "a.jsonl": lambda: '{"id": 1, "post": {"text": "a b"}}\n{"post": {"text": ["c", "d"]}}\n',
    "a.json": lambda: json.dumps({"data": [{"text": "a b"}, {"text": 5}]}, indent=1),
    "a.xml": lambda: dump([(0, "[[a|b]] {{c}} <ref>d</ref> &#x41; [[File:e|[[f]]]]")] * 2),
    "a.parquet": parquet,
    "a.tar": lambda: tarred({"a": b"a b", "é" * 60: b"c d"})[:3584],
    **{f"a.{name}": lambda pack=pack: pack(b"a b c d\n" * 9) for name, pack in PACKINGS.items()},
}


@pytest.mark.parametrize("name", TEXTS)
def test_text(tmp_path, name):
    path = put(tmp_path / name, TEXTS[name]())

    def read():
        open_counts(path)
        for block in text_blocks([path], Reading(), quiet=True):
            block.check_utf8()

    assert survives(read, path, name)


@pytest.mark.parametrize(
    "format", ["word2vec", "word2vec-binary", "glove", "csv", "numpy", "projector"]
)
def test_vectors(tmp_path, format):
    out = tmp_path / "out"
    eigenlex.Embedding(eigenlex.Vocabulary(WORDS), MATRIX / 7).export(out, format)

    def read():
        assert np.isfinite(eigenlex.load(out).vectors).all()

    for path in sorted(out.iterdir()) if out.is_dir() else [out]:
        assert survives(read, path, format)


def test_hugging_face_models(tmp_path):
    tensors = {"embeddings": MATRIX, "mapping": np.arange(3), "weights": np.ones(3)}
    pytest.importorskip("safetensors.numpy").save_file(tensors, tmp_path / "model.safetensors")
    put(tmp_path / "tokenizer.json", '{"model": {"vocab": {"Ġa": 0, "ĠÃ©": 1, "c": 2}}}')
    for path in sorted(tmp_path.iterdir()):
        assert survives(lambda: eigenlex.load(tmp_path), path, path.name)


@pytest.mark.parametrize("format", ["tsv", "scipy"])
def test_counts(tmp_path, format):
    eigenlex.Counts.from_matrix(WORDS, MATRIX).export(path := tmp_path / "out", format)
    assert survives(lambda: eigenlex.Counts.from_file(path).to_scipy(), path, format)


@pytest.mark.parametrize(
    "content",
    [
        ": s\na b c d\né f g h/i\n: t\n1 2 3 4\n",
        "cat\tkitten\ndog\tpuppy/pup\ncow\tcalf\n",
        ',word1,word2,score\n0,a,"b",1.5\n1,c,d,2\n',
        "# title\na-n b-n 1,5\nc-n d-v 2\n",
    ],
)
def test_questions(tmp_path, content):
    path = put(tmp_path / "questions", content)
    assert survives(lambda: eigenlex.load_questions(path), path, content)


@pytest.fixture(params=["model", "counts"])
def stored(request, tmp_path):
    """A stored folder with every optional part."""
    text = [" ".join(random.Random(k).choices("abcdefgh"[k % 2 * 3 :][:5], k=9)) for k in range(40)]
    if request.param == "model":
        eigenlex.train(text, dim=4, bootstrap=2).truncate(3).save(tmp_path / "stored")
    else:
        eigenlex.count(text).save(tmp_path / "stored")
    return tmp_path / "stored"


def numbers(path):
    loaded = eigenlex.load(path)
    if isinstance(loaded, eigenlex.Counts):
        tables = [table for table in (loaded.wide, loaded.near) if table]
        arrays = [t.take(np.arange(t.shape[0])).to_scipy(t.shape[1]).toarray() for t in tables]
    else:
        arrays = [model.vectors for model in (loaded, *loaded.resampled())]
    return loaded.vocabulary.words, [
        np.array(a).tolist() for a in (*arrays, loaded.vocabulary.counts)
    ]


def test_a_stored_folder_is_whole_or_refused(stored):
    expected = numbers(stored)

    def read():
        assert numbers(stored) == expected

    paths = sorted(stored.glob("[!.]*"))
    assert len(paths) >= 9
    for path in paths:
        assert survives(read, path, path.name, ROUNDS // 4)


def test_a_manifest_with_any_field_changed_and_sealed_again(stored, tmp_path):
    whole, refused = json.loads((stored / "manifest.json").read_text()), 0
    copy, rng = shutil.copytree(stored, tmp_path / "copy"), random.Random(0)
    for _ in range(ROUNDS):
        parent = manifest = json.loads(json.dumps(whole))
        while isinstance(parent[key := rng.choice(list(parent))], dict) and rng.random() < 0.8:
            parent = parent[key]
        parent[key] = rng.choice([None, -1, 0, 10**30, 0.5, "", "x", [], [1], {}, True])
        put(copy / "manifest.json", json.dumps(sealed(manifest)))
        try:
            numbers(copy)
        except eigenlex.EigenlexError:
            refused += 1
    assert refused

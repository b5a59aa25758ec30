"""Baskets and graphs, in the forms that the guide to items gives."""

import json

import numpy as np
import pytest
from files import put

import eigenlex
from eigenlex.arrays import unit_rows

IDS = np.random.default_rng(0).permutation(120) + 100_000
GROUP = {str(item): place // 30 for place, item in enumerate(IDS)}


def sequences(size):
    """Rows of ids, most of which come from the group of the row's first."""
    rng = np.random.default_rng(1)
    groups = np.where(
        rng.random((1500, size)) < 0.9, np.arange(1500)[:, None], rng.integers(4, size=(1500, size))
    )
    return IDS[groups % 4 * 30 + rng.integers(30, size=(1500, size))]


def lines(rows, between, form="{}"):
    return "".join(between.join(map(form.format, row)) + "\n" for row in rows)


def assert_groups_are_found(model, prefix=""):
    assert sorted(model.vocabulary.words) == sorted(prefix + item for item in GROUP)
    groups = np.array([GROUP[word.removeprefix(prefix)] for word in model.vocabulary])
    vectors = unit_rows(model.vectors)
    nearest = np.argsort(-(vectors @ vectors.T), axis=1)[:, 1:6]
    assert (groups[nearest] == groups[:, None]).mean() > 0.95


@pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")
def test_ids_and_codes_train_as_they_are():
    baskets = sequences(5)
    model = eigenlex.train(baskets, dim=8)
    assert_groups_are_found(model)
    assert np.array_equal(eigenlex.train(baskets.tolist(), dim=8).vectors, model.vectors)
    codes = [[f"SKU-{item}" for item in basket] for basket in baskets]
    assert_groups_are_found(eigenlex.train(codes, dim=8), "SKU-")
    assert np.array_equal(
        model.encode(baskets[:3]), model.encode(lines(baskets[:3], " ").splitlines())
    )
    with pytest.warns(eigenlex.EigenlexWarning, match="pass it as a string"):
        assert np.array_equal(model[5], model.vectors[5])


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("baskets.txt", lines(sequences(5), " ", "SKU-{}"), ["--tokenizer", "whitespace"]),
        ("baskets.txt", lines(sequences(3), " "), []),
        ("baskets.jsonl", "\n".join(map(json.dumps, sequences(5).tolist())), []),
        ("edges.txt", lines(sequences(2), "\t"), ["--tokenizer", "whitespace"]),
        (
            "edges.csv",
            "source,target\n" + lines(sequences(2), ",", "SKU-{}"),
            ["--tokenizer", "whitespace", "--text-column", "source,target"],
        ),
        (
            "edges.tsv",
            lines(np.c_[np.unique(np.sort(sequences(2)), axis=0)], "\t").replace("\n", "\t2.5\n"),
            [],
        ),
    ],
    ids=["codes", "ids", "json", "edges", "table of edges", "weighted edges"],
)
def test_files_of_baskets_and_edges(cli, tmp_path, name, content, flags):
    path, out = put(tmp_path / name, content), tmp_path / "model"
    outcome = cli("train", path, "-o", out, "--dim", 4, "--preset", "plain", *flags)
    assert outcome.status == 0, outcome.err
    assert_groups_are_found(eigenlex.load(out), "SKU-" * ("SKU" in content))

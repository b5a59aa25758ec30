"""Faults that users have reported against other tools, each with a tiny input."""

import os
import subprocess
import sys

import numpy as np
import pytest
from files import documents, put
from scipy import sparse

import eigenlex
from eigenlex import Counts, EigenlexError, EigenlexWarning, Embedding, Vocabulary
from eigenlex.engine.counting import plan
from eigenlex.model.target import DenseTarget, dense_core

WINDOW_1 = {"preset": "plain", "window": 1, "weighting": "flat", "contexts": "all", "min_count": 1}


def table(path):
    model = eigenlex.load(path)
    return dict(zip(model.vocabulary, model.vectors.tolist(), strict=True))


def counted(source):
    return eigenlex.count(source, **WINDOW_1).to_scipy().toarray().tolist()


@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary", "glove"])
def test_a_blank_in_a_word_is_refused_or_replaced(cli, tmp_path, format):
    source, out = put(tmp_path / "in", "1 2\nnew york 1 0"), tmp_path / "out"
    assert table(source) == {"new york": [1, 0]}
    cli("export", source, out, "--format", format).refused("'new york'", "--blank")
    assert list(tmp_path.iterdir()) == [source]
    cli("export", source, out, "--format", format, "--blank", "_")
    assert table(out) == {"new_york": [1, 0]}
    put(source, "2 2\nnew york 1 0\nnew_york 0 1")
    cli("export", source, tmp_path / "clash", "--blank", "_").refused("two words become 'new_york'")


def test_duplicate_words(tmp_path):
    with pytest.warns(EigenlexWarning, match="'a'") as caught:
        assert table(put(tmp_path / "v", "3 2\na 1 0\na 5 5\nb 0 1")) == {"a": [1, 0], "b": [0, 1]}
    assert len(caught) == 1


@pytest.mark.parametrize("stated", [3, 1])
def test_a_header_that_disagrees_with_the_body(tmp_path, stated):
    with pytest.raises(EigenlexError, match=f"states {stated} words, but it holds 2"):
        table(put(tmp_path / "v", f"{stated} 2\na 1 0\nb 0 1"))


def test_a_row_shorter_than_the_dimension(tmp_path):
    with pytest.raises(EigenlexError, match="line 3"):
        table(put(tmp_path / "v", "2 2\na 1 0\nb 7"))


def test_a_token_cut_inside_a_character(cli, tmp_path):
    one, out = np.ones(2, "<f4").tobytes(), tmp_path / "out"
    path = put(tmp_path / "v", b"2 2\na\xd0 " + one + b"a\xd1 " + one)
    cli("neighbors", path, "a").refused("entry 1", "--errors replace")
    assert "2 words are not UTF-8" in cli("export", path, out, "--errors", "replace").err
    assert list(table(out)) == ["a\\xd0", "a\\xd1"]


def test_a_header_is_not_a_word_nor_the_reverse(cli, tmp_path):
    rows = "a 1 0\nb 0 1"
    assert table(put(tmp_path / "v", "2 2\n" + rows)) == table(put(tmp_path / "w", rows))
    with pytest.warns(EigenlexWarning, match="taken for a header.*--no-input-header"):
        assert table(put(tmp_path / "v", "1 1\n2 5")) == {"2": [5]}
    cli("export", tmp_path / "v", tmp_path / "out.csv", "--no-input-header")
    assert table(tmp_path / "out.csv") == {"1": [1], "2": [5]}


@pytest.mark.parametrize(
    ("counts", "labels"),
    [(None, "a\nb\nc\n"), (np.array([3, 2, 1]), "word\tcount\na\t3\nb\t2\nc\t1\n")],
)
def test_projector_labels_line_up(cli, tmp_path, counts, labels):
    Embedding(Vocabulary(["a", "b", "c"], counts), np.eye(3)).save(tmp_path / "model")
    cli("export", tmp_path / "model", tmp_path / "out", "--format", "projector")
    assert (tmp_path / "out" / "metadata.tsv").read_text() == labels
    assert (tmp_path / "out" / "vectors.tsv").read_text() == "1\t0\t0\n0\t1\t0\n0\t0\t1\n"
    assert table(tmp_path / "out") == table(tmp_path / "model")


def test_combining_marks_stay_in_their_word():
    assert documents(["किताब पानी"]) == ["किताब पानी"]


def test_turkish_casing():
    assert documents(["ILIK ılık İZ iz"], language="tr") == ["ılık ılık iz iz"]


def test_a_script_without_spaces(tmp_path):
    text = ["我喜欢猫。猫喜欢鱼。"]
    with pytest.raises(EigenlexError, match="no spaces between its words"):
        documents(text)
    assert documents([["我", "喜欢", "猫"]]) == ["我 喜欢 猫"]
    assert documents(text, tokenizer="characters") == ["我 喜 欢 猫 猫 喜 欢 鱼"]
    eigenlex.train(text, tokenizer="characters", dim=1, **WINDOW_1).save(tmp_path / "model")
    assert eigenlex.load(tmp_path / "model").vocabulary.tokenizer.kind == "characters"


def test_a_source_that_can_be_read_only_once(tmp_path, monkeypatch):
    spent = (line for line in ["a b"])
    with put(tmp_path / "in", "a b").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert counted(spent) == counted("-") == counted(["a b"]) == [[0, 1], [1, 0]]
    with pytest.raises(EigenlexError, match="no words"):
        counted(spent)


def test_untokenised_text_is_not_taken_for_tokens():
    assert documents(["red fox"]) == ["red fox"]
    with pytest.warns(EigenlexWarning, match="the token 'red fox'"):
        documents([["red fox"]])


def test_the_diagonal_is_counted_as_glove_counts_it():
    assert counted(["a a b"]) == [[2, 1], [1, 0]]


def test_both_triangles_are_stored_and_one_is_detected(tmp_path):
    whole = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert counted(["x y z"]) == whole
    with pytest.raises(EigenlexError, match="one triangle"):
        Counts.from_matrix(["x", "y", "z"], np.triu(whole))
    with pytest.warns(EigenlexWarning, match="one order only"):
        counts = Counts.from_file(put(tmp_path / "c.tsv", "x\ty\t1\ny\tz\t1\n"))
    assert dict(zip(counts.vocabulary, counts.to_scipy().sum(1), strict=True)) == {
        "x": 1,
        "y": 2,
        "z": 1,
    }


def test_marginals_are_row_sums_and_not_frequencies():
    target = eigenlex.pmi(eigenlex.count(["a b c"], **WINDOW_1), epsilon=1e-12)
    assert dense_core(target)[0, 1] == pytest.approx(np.log(2))


def test_the_square_of_the_vocabulary_may_exceed_32_bits():
    words = [f"w{k:05}" for k in range(70_000)]
    counts = eigenlex.count([[word] for word in words[:-2]] + [words[-2:]], **WINDOW_1)
    rows, columns, values = (part.tolist() for part in sparse.find(counts.to_scipy()))
    assert (rows, columns, values) == ([69_998, 69_999], [69_999, 69_998], [1, 1])
    with pytest.raises(EigenlexError, match=r"dense matrix of 70,000 .* GB"):
        dense_core(eigenlex.ppmi(counts))


def test_200_spills_with_64_descriptors(tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    text = [" ".join(f"w{k}" for k in np.random.default_rng(0).integers(9, size=1998))]
    in_memory = counted(text)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(plan, "index_bytes", lambda *_: 1 << 60)
    monkeypatch.setattr(plan, "shard_tokens", lambda *_: 10)
    allowed = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, allowed[1]))
    try:
        assert counted(text) == in_memory
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, allowed)
    assert list(tmp_path.iterdir()) == []


def test_workers_hash_seeds_and_line_order_change_nothing(cli, tmp_path):
    flags = ["--window", "1", "--min-count", "1", "--dim", "1", "--preset", "plain"]
    cli("train", put(tmp_path / "1", "b a c\nc a b"), "-o", tmp_path / "a", "--threads", 1, *flags)
    command = ["train", put(tmp_path / "2", "c a b\nb a c"), "-o", tmp_path / "b", "--threads", "2"]
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    subprocess.run(
        [sys.executable, "-m", "eigenlex", *command, *flags], env=environment, check=True
    )
    assert list(table(tmp_path / "a")) == ["a", "b", "c"]
    assert list(table(tmp_path / "a").items()) == list(table(tmp_path / "b").items())


def test_eigenvectors_have_a_fixed_sign_and_order():
    spectrum = eigenlex.decompose(
        DenseTarget(Vocabulary([*"abcde"]), np.diag([3, 2, 1, -5, 0.5])), 2
    )
    assert spectrum.eigenvalues.tolist() == pytest.approx([3, 2])
    np.testing.assert_allclose(spectrum.eigenvectors, np.eye(5)[:, :2])


def test_no_question_is_answerable(toy, tmp_path):
    score = eigenlex.evaluate(toy, put(tmp_path / "q", ": s\nx y z w"))
    assert (score.accuracy, score.answered, score.total) == (None, 0, 1)
    assert set(score.missing) == set("xyzw")
    empty = eigenlex.evaluate(toy, put(tmp_path / "q", ""))
    assert (empty.accuracy, empty.answered, empty.total) == (None, 0, 0)


def test_the_policy_for_unknown_words_is_shown(toy, tmp_path):
    score = eigenlex.evaluate(toy, put(tmp_path / "q", "man woman king queen\nman woman king zzz"))
    assert (score.accuracy, score.answered, score.overall, score.total) == (1, 1, 0.5, 2)


def test_no_option_is_accepted_and_then_ignored(toy):
    ours = toy.analogy("man", "woman", "man", rule="mul", max_words=3)
    habit = toy.most_similar_cosmul("woman", "man", restrict_vocab=3)
    assert [word for word, _ in ours] == [word for word, _ in habit] == ["king"]
    with pytest.raises(EigenlexError, match="3cosmlu"):
        toy.analogy("man", "woman", "king", rule="3cosmlu")

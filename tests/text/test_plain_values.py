"""What a newcomer passes in Python: paths, lists, and things of the wrong kind."""

import numpy as np
import pytest

import eigenlex
from eigenlex import EigenlexError

WORDS, ROWS = ["a", "b", "c"], [[1, 0], [1, 1], [0, 1]]
MODEL = eigenlex.AttributeModel([0.5, 0.4])


@pytest.mark.parametrize("words", [WORDS, np.array(WORDS), dict.fromkeys(WORDS)])
def test_an_embedding_is_made_of_plain_lists(words, tmp_path):
    eigenlex.Embedding(words, ROWS).save(tmp_path / "model")
    model = eigenlex.load(tmp_path / "model")
    assert model.neighbors("a", top=1) == [("b", pytest.approx(0.5**0.5))]
    assert [row.tolist() for row in model] == ROWS


def test_a_path_stands_for_its_vectors(toy, tmp_path):
    toy.save(tmp_path / "toy")
    assert eigenlex.evaluate(tmp_path / "toy") == eigenlex.evaluate(toy)
    assert eigenlex.axis(str(tmp_path / "toy"), "man:woman") == eigenlex.axis(toy, "man:woman")


@pytest.mark.parametrize(
    "rows",
    [
        [("man", "woman", "king", "queen"), ("man", "king", "woman", "car")],
        [("man", "woman"), ("king", "queen"), ("car", "man")],
        [("man", "woman", 9), ("man", "car", 1.5), ("man", "queen", 4)],
    ],
)
def test_rows_score_as_their_file_does(toy, tmp_path, rows):
    (tmp_path / "own.txt").write_text("\n".join(" ".join(map(str, row)) for row in rows))
    score = eigenlex.evaluate(toy, {"own": rows})
    assert score == eigenlex.evaluate(toy, tmp_path / "own.txt")
    assert eigenlex.evaluate(toy, iter(rows)).answered == score.answered > 0


def test_a_rule_on_rated_pairs_is_told(toy):
    with pytest.warns(eigenlex.EigenlexWarning, match="`rule`"):
        eigenlex.evaluate(toy, [("man", "woman", 9), ("man", "car", 1)], rule="mul")


def test_the_ending_chooses_the_format(toy, tmp_path):
    toy.export(tmp_path / "toy.npz")
    np.testing.assert_array_equal(np.load(tmp_path / "toy.npz")["vectors"], toy.vectors)
    MODEL.counts().export(tmp_path / "counts.npz")
    assert list(np.load(tmp_path / "counts.npz")["words"]) == MODEL.vocabulary.words


def test_a_spectrum_is_a_table():
    spectrum = eigenlex.decompose(MODEL.target(), 2)
    assert spectrum.to_frame()["eigenvalue"].tolist() == pytest.approx(4 * np.arctanh([0.5, 0.4]))
    assert spectrum._repr_html_().count("<circle") == 2


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda toy: eigenlex.pmi(MODEL.sample(100)), "eigenlex.count"),
        (lambda toy: eigenlex.decompose(MODEL.counts(), 2), "eigenlex.pmi"),
        (lambda toy: eigenlex.add_noise(MODEL, 0.1), "target"),
        (lambda toy: eigenlex.thin(MODEL, 0.5), "target"),
        (lambda toy: eigenlex.remove_pairs(MODEL, []), "target"),
        (lambda toy: eigenlex.attributes(MODEL), "target"),
        (lambda toy: eigenlex.evaluate(toy.vectors), "Embedding"),
        (lambda toy: eigenlex.evaluate(toy, ["man", "woman"]), "no question"),
        (lambda toy: eigenlex.evaluate(toy, [("a", "b"), ("a", "b", 1)]), "one kind"),
        (lambda toy: eigenlex.Embedding(np.array(ROWS), WORDS), "list of words"),
        (lambda toy: eigenlex.Embedding(set(WORDS), ROWS), "in order"),
        (lambda toy: eigenlex.Embedding(WORDS, [[1], [1, 2], []]), "one length"),
        (lambda toy: toy.neighbors(toy["man"]), "most_similar"),
        (lambda toy: toy.similarity("man", ["king", "queen"]), "one word"),
        (lambda toy: toy.doesnt_match("man woman car"), "list of words"),
    ],
)
def test_a_thing_of_the_wrong_kind_gets_advice(toy, mistake, advice):
    with pytest.raises(EigenlexError, match=advice):
        mistake(toy)

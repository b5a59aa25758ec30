"""`evaluate` at several dimensions, and on the principal axes of other tools' vectors."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import special_ortho_group

import eigenlex
from eigenlex.analysis.scoring.evaluate import on_principal_axes
from eigenlex.paper.theory.grid import question_lines

MODEL = eigenlex.AttributeModel([0.7, 0.6, 0.5, 0.4, 0.3])
QUESTIONS = MODEL.analogies()
OURS = eigenlex.decompose(MODEL.target(), 8).embedding()


@pytest.fixture(scope="module")
def foreign():
    """Our five axes among 15 of noise, turned at random and shifted."""
    noise = 0.15 * np.random.default_rng(0).standard_normal((MODEL.size, 15))
    turned = np.hstack([OURS.vectors[:, :5], noise]) @ special_ortho_group.rvs(20, random_state=0)
    return eigenlex.Embedding(MODEL.vocabulary, turned + 1)


@pytest.fixture
def files(foreign, tmp_path):
    foreign.export(tmp_path / "vectors.txt")
    (tmp_path / "questions.txt").write_text("".join(question_lines(QUESTIONS)))
    return tmp_path / "vectors.txt", tmp_path / "questions.txt"


@pytest.mark.filterwarnings("error")
def test_a_list_of_dimensions_gives_each_ones_score():
    scores = eigenlex.evaluate(OURS, QUESTIONS, rule="paper", dim=np.array([3, 4, 6]))
    assert [score.accuracy for score in scores] == [0.25, 0.5, 1]
    assert scores[1] == eigenlex.evaluate(OURS, QUESTIONS, rule="paper", dim=4)
    pytest.importorskip("pandas")
    assert scores.to_frame()[["dim", "accuracy"]].values.tolist() == [[3, 0.25], [4, 0.5], [6, 1]]


@pytest.mark.parametrize("dim", [[], [2, 9], [2.5], "4"])
def test_bad_dimensions_are_refused(dim):
    with pytest.raises(eigenlex.EigenlexError, match="dim"):
        eigenlex.evaluate(OURS, QUESTIONS, dim=dim)


@pytest.mark.filterwarnings("error")
def test_cutting_raw_coordinates_warns_and_principal_axes_restore_the_score(foreign):
    with pytest.warns(eigenlex.EigenlexWarning, match="principal_axes=True"):
        raw = eigenlex.evaluate(foreign, QUESTIONS, dim=5)
    turned = eigenlex.evaluate(foreign, QUESTIONS, dim=5, principal_axes=True)
    assert raw.accuracy < 0.6 < 0.99 < turned.accuracy
    assert turned.protocol.endswith("5 principal axes")
    assert eigenlex.evaluate(foreign, QUESTIONS, dim=20).accuracy > 0.9


def test_principal_axes_are_those_of_the_svd_and_an_absent_word_stays_zero(foreign):
    vectors = np.vstack([np.zeros(20), foreign.vectors])
    found = on_principal_axes(eigenlex.Embedding(["", *foreign.vocabulary], vectors), 31).vectors
    left, sizes, _ = np.linalg.svd(vectors[1:31] - vectors[1:31].mean(axis=0), full_matrices=False)
    assert_allclose(np.abs(found), np.abs(np.vstack([np.zeros(20), left * sizes])), atol=1e-9)


def test_the_command_prints_a_list_as_a_table_json_or_csv(cli, files):
    ask = ("evaluate", *files, "--principal-axes", "--dim", "2,3", "--dim", 5)
    scores = cli(*ask, "--json").json["scores"]
    assert [score["dim"] for score in scores] == [2, 3, 5]
    assert scores[2] == cli(*ask[:4], "--dim", 5, "--json").json
    rows = list(csv.DictReader(cli(*ask, "--csv").out.splitlines()))
    assert len(rows) == 3 * 6
    pooled = [float(row["accuracy"]) for row in rows if row["family"] == "all"]
    assert pooled == [score["accuracy"] for score in scores]
    table = cli(*ask).out.splitlines()
    assert table[6].split()[:4] == ["all", *(f"{value:.1%}" for value in pooled)]
    assert cli(*ask, "--offsets").out.count("OCS") == 3
    cli("evaluate", *files, "--dim", "2,x").refused("commas")
    cli("evaluate", *files, "--json", "--csv").refused("not both")


def test_rated_pairs_as_csv(cli, files):
    first, *others = MODEL.vocabulary.words[:4]
    files[1].write_text("".join(f"{first} {word} {k}\n" for k, word in enumerate(others)))
    (row,) = csv.DictReader(cli("evaluate", *files, "--csv").out.splitlines())
    assert float(row["spearman"]) == cli("evaluate", *files, "--json").json["spearman"]


def test_the_command_warns_and_goes_on(cli, files):
    told = cli("evaluate", *files, "--dim", 5, "--json")
    assert told.json["answered"] == 80
    assert "Pass --principal-axes to" in told.err

"""The verbs `spectrum` and `simulate`."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigenlex
from eigenlex.paper.theory.attributes import AttributeModel, CorrelatedModel, TernaryModel
from eigenlex.paper.theory.grid import write_sample

EIGHT = ",".join(f"{s:.3f}" for s in np.linspace(0.3, 0.5, 8))


def test_spectrum_lists_eigenvalues_with_what_they_carry(cli):
    found = cli("spectrum", "--strengths", "0.2,0.5,0.7", "--target", "ratio", "--json").json
    assert_allclose(found["eigenvalues"], [8, 5.6, 4, 2.8, 1.6, 1.12, 0.8, 0.56])
    assert found["modes"][3] == {"band": 2, "attributes": [2, 3]}
    assert [row["dimension"] for row in found["attributes"]] == [5, 3, 2]
    text = cli("spectrum", "--strengths", "0.2,0.5,0.7", "--incidences", "0.5,0.3,0.2").out
    assert "2.52051395" in text
    assert "4-7" in text


@pytest.mark.parametrize(
    ("flags", "top"),
    [
        ("--strengths 0.2 --neutralities 0.05", 0.38566248),
        ("--strengths 0.2,0.5,0.7 --couplings 0.1,0,0.05 --normalized", 7.0028043),
        ("--strengths 1,1 --target ratio", 4),
        (f"--strengths {','.join(['0.5'] * 40)} --target ratio --top 1000", 2**40),
    ],
)
def test_spectrum_of_every_kind_of_model(cli, flags, top):
    assert cli("spectrum", *flags.split(), "--json").json["eigenvalues"][0] == pytest.approx(top)


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--strengths 0.5,1", "attribute 2"),
        ("--strengths 1.2 --target ratio", "negative"),
        ("--strengths -0.2", "negative"),
        ("--strengths 0.5 --incidences 0.6", "at most 0.5"),
        ("--strengths 0.5 --incidences 0", "above 0"),
        ("--strengths 0.5,0.5 --incidences 0.3", "differ in length"),
        ("--strengths 0.5;0.4", "commas"),
        ("--strengths nan", "finite"),
        ("--strengths 0.5 --top 0", "top"),
        ("--strengths 0.5 --neutralities 0.5", "below 0.5"),
        ("--strengths 0.5,0.5 --couplings 0.1,0.1", "1 couplings"),
        ("--strengths 0.5 --incidences 0.3 --neutralities 0.1", "Pass one"),
        ("--strengths 0.5 --normalized", "--couplings"),
        (f"--strengths {','.join(['0.5'] * 40)} --top 1000000000", "--top"),
    ],
)
def test_spectrum_refuses_bad_parameters(cli, flags, phrase):
    cli("spectrum", *flags.split()).refused(phrase)


@pytest.mark.parametrize(
    "model",
    [
        AttributeModel([0.2, 0.5, 0.7, 0.4, 0.3, 0.6], [0.5, 0.3, 0.4, 0.5, 0.45, 0.35]),
        TernaryModel([0.5, 0.3], [0.1, 0.2]),
        CorrelatedModel([[0.4, 0.2], [0.2, 0.3]], normalized=True),
    ],
)
def test_samples_follow_the_joint_distribution(model):
    pairs, seen = 600_000, np.zeros((model.size, model.size))
    for batch in model.draw(pairs):
        np.add.at(seen, tuple(batch.T), 1)
    expected = model.counts(pairs).to_scipy().toarray() / 2
    chi_square, cells = ((seen - expected) ** 2 / expected).sum(), seen.size - 1
    assert abs(chi_square - cells) < 4 * np.sqrt(2 * cells)


def test_a_sample_in_memory_is_the_written_text(tmp_path):
    model = AttributeModel([0.3, 0.6], [0.2, 0.4], words=["a", "bé", "ccc", "dd"])
    write_sample(model, tmp_path, pairs=500, seed=3)
    read, held = eigenlex.read(tmp_path / "corpus.txt", min_count=1), model.sample(500, seed=3)
    assert list(read.vocabulary) == list(held.vocabulary)
    assert read.ids.tolist() == held.ids.tolist()
    assert read.origin.fingerprint == held.origin.fingerprint


def test_simulated_text_trains_to_its_own_analogies(cli, tmp_path):
    sample, model = tmp_path / "sample", tmp_path / "model"
    assert cli("simulate", "--strengths", EIGHT, "--pairs", 1_000_000, "-o", sample).status == 0
    trained = cli("train", sample / "corpus.txt", "-o", model, "--preset", "paper", "--dim", 8)
    assert trained.err == ""
    score = cli("evaluate", model, sample / "questions.txt", "--rule", "paper", "--json").json
    assert score["answered"] == 1792
    assert score["accuracy"] >= 0.99


def test_the_files_agree_and_spellings_give_nothing_away(cli, tmp_path):
    def simulate(name, seed):
        cli("simulate", "--strengths", EIGHT, "--pairs", 9, "--seed", seed, "-o", tmp_path / name)
        return {path.name: path.read_text() for path in (tmp_path / name).iterdir()}

    files = simulate("a", 1)
    assert files == simulate("b", 1)
    assert files["attributes.csv"] != simulate("c", 2)["attributes.csv"]
    _, *rows = csv.reader(files["attributes.csv"].splitlines())
    truth = {word: np.array(values, int) for word, *values in rows}
    for line in files["questions.txt"].splitlines():
        if not line.startswith(":"):
            a, b, c, d = (truth[word] for word in line.split())
            assert (b - a + c == d).all()
    letters = np.array([[ord(letter) for letter in word] for word in truth])
    clues = np.column_stack([np.arange(256), letters])
    assert np.abs(np.corrcoef(clues.T, np.array(list(truth.values())).T)[:7, 7:]).max() < 0.25


def test_simulate_keeps_what_exists_and_refuses_what_cannot_fit(cli, tmp_path):
    (tmp_path / "questions.txt").write_text("mine")
    command = ("simulate", "--strengths", "0.5,0.5", "-o", tmp_path)
    cli(*command).refused("questions.txt", "--overwrite")
    cli(*command, "--overwrite", "--pairs", 10**12).refused("pairs")
    cli("simulate", "--strengths", ",".join(["0.5"] * 40), "-o", tmp_path).refused("20 attributes")
    cli("simulate", "--strengths", "0.5", "-o", tmp_path / "questions.txt").refused("folder")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert cli(*command, "--overwrite", "--pairs", 10, "--json").json["questions"] == 1


def test_spectrum_as_csv(cli):
    out = cli("spectrum", "--strengths", "0.5,0.25", "--target", "ratio", "--csv").out
    head, *rows = csv.reader(out.splitlines())
    assert head == ["rank", "eigenvalue", "band", "attributes"]
    assert [float(row[1]) for row in rows] == pytest.approx([4, 2, 1, 0.5])
    assert [row[3] for row in rows] == ["", "1", "2", "1, 2"]

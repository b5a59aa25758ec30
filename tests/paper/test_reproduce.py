"""`reproduce`: its fast paths against the engine, its verdicts, and its files."""

import csv
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import eigenlex
from eigenlex.analysis.scoring.answering import Posed, credits
from eigenlex.model.search.rules import find_rule
from eigenlex.model.target import DenseTarget
from eigenlex.paper.experiments import lognormal_distance, shape_distance
from eigenlex.paper.figures import FIGURES
from eigenlex.paper.harness import Check, Setup, Verdict
from eigenlex.paper.perturb import remove_pairs
from eigenlex.paper.real_text import Eigensystem, RealText
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.grid import write_sample
from eigenlex.paper.theory.score_model import credits_by_dim

QUICK = ("--attributes", 6, "--draws", 2, "--noise", "0.5,1", "--threads", 1)
MODEL = AttributeModel(np.linspace(0.3, 0.6, 7))
RULES = {"paper": ("paper", False), "excluded": ("paper", True), "add": ("add", True)}


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@given(st.integers(0, 1000), st.sampled_from(list(RULES)), st.sampled_from(["f4", "f8"]))
def test_scoring_every_dimension_at_once_equals_scoring_each(seed, protocol, dtype):
    rng, (rule, exclude) = np.random.default_rng(seed), RULES[protocol]
    vectors = rng.integers(-1, 2, (12, 5)).astype(dtype)  # Few values, so many ties.
    ids, dims = rng.integers(12, size=(40, 5)), np.array([1, 2, 5])
    posed = Posed(np.arange(40), ids[:, :3], ids[:, 3:], ())
    each = [credits(vectors[:, :dim], posed, find_rule(rule), exclude=exclude) for dim in dims]
    assert_allclose(credits_by_dim(vectors, posed, dims, protocol), each)


@pytest.mark.parametrize("seed", range(3))
def test_updating_eigenpairs_equals_solving_again(seed):
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.standard_normal((256, 256)))[0]
    matrix = basis * (100 / np.arange(1, 257) ** 0.7 - 4) @ basis.T
    target = DenseTarget(AttributeModel([0.5] * 8).vocabulary, matrix)
    pairs = rng.choice(256, (6, 2), replace=False)
    edited = remove_pairs(target, pairs, value=5)
    system = Eigensystem.of(target)
    updated, solved = system.after(edited, pairs.ravel(), 40), eigenlex.decompose(edited, 40)
    assert np.abs(system.leading(40).eigenvalues - solved.eigenvalues).max() > 0.1
    assert_allclose(updated.eigenvalues, solved.eigenvalues, rtol=1e-5)
    assert np.abs((updated.eigenvectors * solved.eigenvectors).sum(axis=0)).min() > 0.999


def test_text_scores_are_those_of_train_and_evaluate(tmp_path):
    analogies = write_sample(MODEL, tmp_path, pairs=4000)
    text = RealText(eigenlex.read(tmp_path / "corpus.txt", preset="paper"), analogies, dim=7)
    vectors = eigenlex.train(text.corpus, preset="paper", dim=7)
    for rule in ("paper", "add"):
        families = eigenlex.evaluate(vectors, analogies, rule=rule).families
        assert 0.05 < families[0].accuracy < 0.95
        assert_allclose(text.pmi.scores[rule][:, -1], [family.accuracy for family in families])


def test_distances_between_spectra_are_kolmogorov_smirnov():
    rng = np.random.default_rng(0)
    one, other = rng.lognormal(2, 3, 500), rng.uniform(-1, 1, 700)
    logs = [stats.zscore(np.log(values[values > 1e-9 * values.max()])) for values in (one, other)]
    assert lognormal_distance(one) == pytest.approx(stats.kstest(logs[0], "norm").statistic)
    assert shape_distance(one, other) == pytest.approx(stats.ks_2samp(*logs).statistic)
    assert lognormal_distance(one) < 0.05 < 0.1 < lognormal_distance(other)


@pytest.mark.parametrize(
    ("value", "control", "word"),
    [(0.5, 2, "holds"), (2, 2, "fails"), (0.5, 0.5, "not shown"), (np.nan, 2, "fails")],
)
def test_a_claim_holds_only_if_its_control_fails(value, control, word):
    good, check = Check("", 0, "", 2, high=1), Check("", value, "", control, high=1)
    verdict = Verdict([good, check])
    assert (verdict.word, verdict.holds) == (word, word == "holds")


def test_everything_is_written_and_a_users_names_stay_text(cli, tmp_path):
    write_sample(MODEL, tmp_path, pairs=100_000)
    questions, out = tmp_path / "questions.txt", tmp_path / "out"
    questions.write_text(
        questions.read_text().replace("attribute-1", r"=$\x$<b>").replace("-2", "猫"), "utf-8"
    )
    text = ("--corpus", tmp_path / "corpus.txt", "--questions", questions)
    told = cli("reproduce", "-o", out, *text, *QUICK, "--json")
    found = told.json
    assert told.err == ""
    assert [claim["id"] for claim in found["claims"]] == [f"C{k}" for k in range(1, 9)]
    assert all(claim["holds"] is not None and claim["measured"] for claim in found["claims"])
    assert found["not_run"] == []
    assert sorted(found["files"]) == sorted(map(str, out.iterdir()))
    assert len(found["files"]) == 3 * 11 + 1
    assert (out / "index.html").read_text(encoding="utf-8").count("data:image/png") == 11
    rows = table(out / "figure-3.csv")
    assert {row["panel"] for row in rows} == set("abcdef")
    assert rows[0]["series"] == r"'=$\x$<b>"
    moved = [row for row in rows if row["solver_residual"]]
    assert all(0 < float(r["shift"]) <= float(r["norm"]) + 1e-6 for r in moved)
    assert len(moved) > 7


def test_without_a_corpus_its_parts_are_said_not_to_have_run(cli, tmp_path):
    told = cli("reproduce", "-o", tmp_path, "--only", "figure-3", *QUICK)
    assert "Not run, for want of --corpus and --questions: 3a and 3b." in told.out
    assert {row["panel"] for row in table(tmp_path / "figure-3.csv")} == {"c"}
    claim = cli("reproduce", "-o", tmp_path, "--only", "C8", "--json").json["claims"][7]
    assert claim["holds"] is None
    assert "--corpus" in claim["measured"]
    assert len(list(tmp_path.iterdir())) == 3


def test_a_figure_depends_on_the_seed_and_not_on_what_ran_before():
    def rows(seed, *before):
        setup = Setup(seed=seed, attributes=6, draws=2)
        return [FIGURES[name](setup).rows for name in (*before, "figure-7")][-1]

    assert rows(1) == rows(1, "figure-6") != rows(2)


@pytest.mark.parametrize("name", ["figure-3", "figure-7", "figure-8"])
def test_a_figure_states_the_parameters_that_it_was_drawn_with(name):
    plate = FIGURES[name](Setup(seed=5, attributes=6, draws=1))
    texts = [text.get_text() for text in plate.figure().findobj(lambda a: hasattr(a, "get_text"))]
    written = " ".join(" ".join(texts).split())
    assert all(phrase in written for phrase in ("Seed 5", "1 draw", "uniform on (0, 1)"))
    assert ("d = 10" if name == "figure-8" else "d = 6") in written


def test_table_1_has_the_tie_and_the_unique_answer():
    rows = FIGURES["table-1"](Setup()).rows
    answers = [(row["dim"], row["word"]) for row in rows if row["distance"] == 0]
    assert [one for one in answers if "+" not in one[1]] == [
        (2, "queen"),
        (2, "king"),
        (3, "queen"),
    ]
    assert_allclose([rows[5][f"x{k}"] for k in (1, 2, 3)], np.sqrt([1, 0.5, 0.3]))


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--only figure-11", "figure-10"),
        ("--attributes 20", "from 6 to 9"),
        ("--noise 0.5,x", "commas"),
        ("--epsilon 0", "epsilon"),
        ("--questions q.txt", "--corpus"),
        ("--language tr", "--corpus"),
        ("--corpus absent.txt", "absent.txt"),
        ("--norms folder", "--beyond"),
        ("--beyond --draws 2", "--draws"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_written(cli, tmp_path, flags, phrase):
    cli("reproduce", "-o", tmp_path / "out", *flags.split()).refused(phrase)
    assert not (tmp_path / "out").exists()


def test_existing_files_and_a_missing_extra_are_named(cli, tmp_path, monkeypatch):
    for name in ("figure-9.csv", "findings.json"):
        (tmp_path / name).write_text("mine")
    cli("reproduce", "-o", tmp_path).refused("figure-9.csv", "--overwrite")
    cli("reproduce", "-o", tmp_path, "--beyond").refused("findings.json", "--overwrite")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    cli("reproduce", "-o", tmp_path, "--overwrite").refused("pip install", "report")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine", "mine"]


def test_the_help_of_the_theorys_verbs_does_not_load_the_compiler():
    script = """
import sys
from eigenlex.cli.app import run
for verb in ("demo", "spectrum", "simulate", "reproduce"):
    assert run([verb, "--help"]) == 0 and "numba" not in sys.modules, verb
"""
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", script], capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()

import csv
import json
import sys
from itertools import permutations

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.stats import special_ortho_group

import eigenlex
from eigenlex.paper.reproduce import summary
from eigenlex.paper.studies import additivity, removal, trained
from eigenlex.paper.studies.trained import principal_components
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.base import as_lines
from eigenlex.paper.theory.score_model import unspanned

pytest.importorskip("matplotlib", reason="the studies draw figures")


@pytest.fixture(autouse=True)
def small(monkeypatch):
    """The same studies on less data."""
    sizes = {
        additivity: {"ATTRIBUTES": 6, "PAIRS": (30_000,), "_REPORTED": 30_000, "_RESAMPLES": 50},
        removal: {"ATTRIBUTES": 5, "PAIRS": 20_000},
        trained: {"ATTRIBUTES": 5, "PAIRS": 40_000, "DIMS": (2, 5, 12)},
    }
    for module, constants in sizes.items():
        for name, value in constants.items():
            monkeypatch.setattr(module, name, value)


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    """The flags for a corpus, and for families in which more and more pairs are false."""
    folder, model = tmp_path_factory.mktemp("beyond"), AttributeModel([0.5] * 7)
    words, rng = np.array(model.vocabulary.words), np.random.default_rng(0)
    (folder / "text.txt").write_bytes(b"".join(as_lines(words.tolist(), model.draw(10**5))))
    with (folder / "questions.txt").open("w", encoding="utf-8") as file:
        for false in range(0, 12, 2):
            sources = rng.permutation(64)[:12]
            targets = 64 + np.concatenate([np.roll(sources[:false], 1), sources[false:]])
            pairs = [f"{a} {b}" for a, b in zip(words[sources], words[targets], strict=True)]
            file.write(f": false-{false}\n")
            file.writelines(f"{one} {other}\n" for one, other in permutations(pairs, 2))
    return "--corpus", folder / "text.txt", "--questions", folder / "questions.txt"


@pytest.fixture
def study(cli, tmp_path):
    """Runs one study by the command, and returns its findings by topic."""

    def call(name, *flags):
        output = tmp_path / "out"
        found = cli("reproduce", "--beyond", "--only", name, "-o", output, "--json", *flags).json
        assert found == json.loads((output / "findings.json").read_text("utf-8"))
        (only,) = found["studies"]
        page = (output / "findings.md").read_text("utf-8")
        assert only["files"]
        assert all((output / file).stat().st_size and file in page for file in only["files"])
        assert only["question"] in summary(found)
        return {finding["topic"]: finding for finding in only["findings"]}

    return call


def test_principal_components_ignore_any_affine_map():
    rng = np.random.default_rng(0)
    first, second = rng.standard_normal((2, 40, 5))
    mapped = first @ rng.standard_normal((5, 9)) + 3
    assert subspace_angles(*map(principal_components, (first, mapped))).max() < 1e-6
    assert principal_components(mapped).shape == (40, 5)
    assert unspanned(first, mapped)[-1] == pytest.approx(0)
    assert unspanned(first, second)[-1] > 0.7


def test_half_way_interpolates_in_the_logarithm():
    assert additivity.half_way([10, 40, 160], [0.2, 0.6, 0.8]) == pytest.approx(20)
    assert additivity.half_way([10, 40], [0.7, 0.8]) == pytest.approx(10)
    assert additivity.half_way([10, 40], [0.0, 0.05]) is None


def test_without_a_corpus_the_real_parts_are_not_run(study):
    sampled, *real = study("additivity").values()
    values = sampled["values"]
    assert abs(values["corrected"] - values["noiseless"]) < 0.05 < values["raw"] - 0.1
    assert values["unrelated"] > 0.8
    assert {(f["measured"], f["needs"]) for f in real} == {(None, "pass --corpus")}


def test_the_prediction_ranks_families_by_their_success(study, text, tmp_path):
    found = study("additivity", *text)["Prediction on real text"]
    assert found["values"]["predicted"] > 0.7
    with (tmp_path / "out" / "additivity-families.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert float(rows[0]["predicted"]) > 2 * float(rows[-1]["predicted"])


def test_questions_that_the_corpus_cannot_answer_give_no_figures(study, text):
    found = study("additivity", *text[:2])["Prediction on real text"]
    assert found["measured"] is None
    assert "--questions" in found["needs"]


def test_removal_is_measured_at_both_levels_with_both_controls(study, text):
    found = study("removal", *text)
    assert len(found) == 4
    for finding in found.values():
        values = finding["values"]
        assert values["removed"] > 0
        assert values["control"] == pytest.approx(values["before"], abs=0.05)
        assert values["matched"] == pytest.approx(values["before"], abs=0.05)
    # At K = d the relations outlive their pairs; with every dimension kept they do not.
    left = [finding["values"]["after"] / finding["values"]["before"] for finding in found.values()]
    assert min(left[:2]) > 0.9 > 0.3 > max(left[2:])
    assert found["Real text, all families at once, from the corpus"]["values"]["left"] == 0


def test_skip_gram_finds_the_attributes_only_where_there_are_some(study):
    pytest.importorskip("gensim")
    values = study("trained")["Skip-gram on sampled text, 5 dimensions"]["values"]
    assert values["affine"] > 0.8 > 0.4 > values["control_affine"]
    assert values["mean_angle"] < values["control_mean_angle"] / 2


def test_a_rotated_copy_overlaps_and_noise_does_not(study, text, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.warns(eigenlex.EigenlexWarning, match="dimensions"):
        model = eigenlex.train(text[1], preset="plain")
    upper = eigenlex.Vocabulary([word.upper() for word in model.vocabulary.words[::-1]])
    rotated = model.vectors[::-1] @ special_ortho_group.rvs(model.dim, random_state=0)
    noise = np.random.default_rng(0).standard_normal(rotated.shape)
    files = {
        "copy.txt": eigenlex.Embedding(upper, rotated),
        "noise.txt": eigenlex.Embedding(upper, noise),
        "alien.txt": eigenlex.Embedding(eigenlex.Vocabulary(["x", "y"]), noise[:2]),
    }
    for name, vectors in files.items():
        vectors.export(tmp_path / name)
    found = study("trained", *text, *(f for name in files for f in ("--vectors", tmp_path / name)))
    copy, other = (found[f"The subspace of {name}.txt"]["values"] for name in ("copy", "noise"))
    assert copy["overlap"] > 0.999
    assert max(copy["control_overlap"], other["overlap"]) < 0.25
    scores = found["The analogies of copy.txt"]["values"]
    assert scores["accuracy"] == pytest.approx(scores["our_accuracy"], abs=0.01)
    assert "shares 0 words" in found["alien.txt"]["needs"]
    assert "pip install" in found["Skip-gram on sampled text"]["needs"]


@pytest.mark.parametrize("flag", ["--corpus", "--vectors", "--norms", "--questions", "--only"])
def test_a_mistyped_input_is_refused_before_any_work(cli, tmp_path, flag):
    cli("reproduce", "--beyond", "-o", tmp_path / "out", flag, tmp_path / "typo").refused("typo")
    assert not list(tmp_path.glob("out/*"))

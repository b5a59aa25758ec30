import json
import shutil

import numpy as np
import pytest

import eigenlex
from eigenlex import EigenlexError, EigenlexWarning
from eigenlex.arrays import unit_rows
from eigenlex.report.methods import methods_paragraph


@pytest.fixture(scope="module")
def text(topical_text):
    """A tenth of the topical text. `t0w1` has moved to topic 5, and `fresh` is new in topic 3."""
    lines = " \n".join(topical_text.read_text().split("\n")[:60])
    moved = lines.replace("t0w1 ", "t0w2 ").replace("t5w0 ", "t0w1 ").replace("t3w0 ", "fresh ")
    return moved.split("\n")


@pytest.fixture(scope="module")
def model(text, topical_model):
    return eigenlex.train(text, background=topical_model, dim=16, contexts=300, bootstrap=6)


def topics(model, word):
    return [match.word.split("w")[0] for match in model.neighbors(word, intervals=False)]


def test_a_word_moves_from_the_background_as_its_evidence_grows(text, model, topical_model):
    behind, counts = eigenlex.load(topical_model), model.vocabulary.counts
    rare = [word for word, uses in zip(model.vocabulary, counts, strict=True) if uses == 2]
    alone = eigenlex.train(text, min_count=2, dim=16, contexts=300)
    right = [
        np.mean([topics(m, word).count(word.split("w")[0]) for word in rare[::5]])
        for m in (alone, model)
    ]
    assert right[1] > right[0] + 1
    assert np.mean((unit_rows(behind[rare]) * model[rare]).sum(axis=1)) > 0.7, "the same space"
    assert topics(behind, "t0w1").count("t0") > 7
    assert topics(model, "t0w1").count("t5") > 7
    assert topics(model, "fresh").count("t3") > 7
    shares = dict(zip(model.vocabulary, model.own_share, strict=True))
    assert shares["fresh"] == 1 > shares["t0w1"] > 0.7 > max(map(shares.get, rare))


def test_the_texts_own_angles_get_columns_of_their_own(text, topical_model):
    wide = eigenlex.load(topical_model)
    words = [word for word in wide.vocabulary if not word.startswith("t7")]
    partial = eigenlex.Embedding(words, wide[words])
    model = eigenlex.train(text, background=partial, contexts=300)
    assert model.dim == partial.dim + model.provenance.fitting.dim
    narrow = eigenlex.train(text, background=partial, contexts=300, dim=8)
    assert narrow.dim == 8
    alone = eigenlex.train(text, min_count=2, contexts=300, stretch=0)
    own = [word for word in alone.vocabulary if word.startswith("t7")][:30]
    cosines = [(m[own] @ m[own].T)[np.triu_indices(30, 1)] for m in (model, alone)]
    assert np.corrcoef(cosines)[0, 1] > 0.95


def test_the_share_is_stored_and_shown(text, topical_model, tmp_path, cli):
    behind = shutil.copytree(topical_model, tmp_path / "behind")
    (corpus := tmp_path / "text.txt").write_text("\n".join(text))
    path, flags = tmp_path / "model", ("--dim", 16, "--contexts", 300)
    assert (
        "behind; the text gave"
        in cli("train", corpus, "-o", path, "--background", behind, *flags).out
    )
    shutil.rmtree(behind)
    model = eigenlex.load(path)
    sets = ("--x", "t1w0,t1w1,t1w2", "--y", "t2w0,t2w1,t2w2", "--a", "t1w3", "--b", "t2w3")
    for key, command in [
        ("neighbors", ("neighbors", path, "t1w0")),
        ("words", ("axis", path, "t1w0:t2w0")),
        ("words", ("weat", path, *sets)),
    ]:
        shown, reply = cli(*command).out, json.loads(cli(*command, "--json").out)
        assert "own evidence" in shown
        assert f"The text gave {reply['own_share']:.0%}" in shown
        for row in reply[key]:
            share = model.own_share[model.vocabulary.index(row["word"])]
            assert row["own_share"] == pytest.approx(share, abs=1e-3)
        assert "own" not in cli(command[0], topical_model, *command[2:], "--json").out
    paragraph = methods_paragraph(model, model.provenance)
    assert "background vectors (behind)" in paragraph
    assert str(tmp_path) not in paragraph
    assert np.array_equal(model.truncate(4).own_share, model.own_share)


def test_error_bars_and_threads_do_not_change_the_vectors(text, model, topical_model):
    again = eigenlex.train(text, background=topical_model, dim=16, contexts=300, threads=1)
    assert np.array_equal(again.vectors, model.vectors)
    assert all(match.low < match.score < match.high for match in model.neighbors("t1w0"))


def test_a_background_of_another_language_is_refused(text, topical_model):
    own = list(eigenlex.load(topical_model).vocabulary)
    foreign = [f"wort{k}" for k in range(200_000)]
    vectors = np.random.default_rng(0).standard_normal((len(foreign) + len(own), 2))
    late = foreign[:25_000] + own + foreign[25_000:]
    for words, reason in [(foreign + own[:50], "only"), (late, "among its first 20,000")]:
        with pytest.raises(EigenlexError, match=f"{reason}.* another language"):
            eigenlex.train(text, background=eigenlex.Embedding(words, vectors[: len(words)]))
    unordered = eigenlex.Embedding(foreign + own, vectors)
    assert eigenlex.train(text, background=unordered, dim=4, contexts=100).own_share.min() < 1


def test_steps_that_counts_from_elsewhere_do_not_allow_are_told_and_recorded(topical_text):
    counted = eigenlex.count(topical_text, contexts=200)
    counts = eigenlex.Counts.from_matrix(list(counted.vocabulary), counted.to_scipy())
    with pytest.warns(EigenlexWarning, match="without near contexts or refinement"):
        model = eigenlex.train(counts, dim=47)
    assert model.provenance.skipped == ("near contexts", "refinement")
    assert "left out: near contexts, refinement" in methods_paragraph(model, model.provenance)
    assert eigenlex.train(counts, dim=47, preset="plain").provenance.skipped == ()
    with pytest.raises(EigenlexError, match="Train on the text itself"):
        eigenlex.train(counts, dim=47, preset="plain", background=model)
    with pytest.warns(EigenlexWarning, match="`signal_dim` is not used"):
        eigenlex.train(counted, dim=16, signal_dim=40)

import lzma
import re

import numpy as np
import pytest
import references

import eigenlex
from eigenlex.errors import flag
from eigenlex.model.settings import PRESETS, CountSettings, FitSettings
from eigenlex.text.settings import TextSettings

SMALL = {"contexts": 1200, "dim": 36}


@pytest.mark.parametrize("preset", PRESETS)
def test_threads_and_stored_counts_change_no_bit(topical_text, tmp_path, preset):
    one = eigenlex.train(topical_text, preset=preset, threads=1, **SMALL)
    three = eigenlex.train(topical_text, preset=preset, threads=3, **SMALL)
    eigenlex.count(topical_text, preset=preset, contexts=1200).save(tmp_path / "counts")
    stored = eigenlex.train(tmp_path / "counts", preset=preset, **SMALL)
    assert one.provenance.passes > 0
    assert np.array_equal(one.vectors, three.vectors)
    assert np.array_equal(one.vectors, stored.vectors)


def test_neighbours_share_a_topic_inside_and_outside_the_core(topical_model):
    model = eigenlex.load(topical_model)
    for word in ("t3w0", "t3w60"):
        assert all(match.word.startswith("t3w") for match in model.neighbors(word))
    assert model.vocabulary.index("t3w0") < 400 < model.vocabulary.index("t3w60")


def test_the_paper_preset_is_the_papers_formula(topical_text):
    model = eigenlex.train(topical_text, preset="paper", max_words=200, dim=10)
    corpus = eigenlex.read(topical_text, max_words=200)
    table = eigenlex.count(corpus, window=16, weighting="linear").to_scipy().toarray()
    values, vectors = np.linalg.eigh(references.target(table, lambda m: np.log(m + 0.01))[0])
    best = (vectors[:, -10:] * values[-10:]) @ vectors[:, -10:].T
    np.testing.assert_allclose(model.vectors @ model.vectors.T, best, atol=1e-4)


def test_the_order_of_documents_changes_nothing(topical_text):
    lines = topical_text.read_text().splitlines()[:60]
    forth, back = (
        eigenlex.train(references.corpus_of("\n".join(order)), contexts=200, dim=5)
        for order in (lines, lines[::-1])
    )
    assert forth.vocabulary.words == back.vocabulary.words
    assert np.array_equal(forth.vectors, back.vectors)


def test_a_word_with_no_context_is_finite(topical_text):
    corpus = references.corpus_of(topical_text.read_text()[:20_000] + "\nhermit")
    for contexts in (100, "all"):
        assert np.isfinite(eigenlex.train(corpus, contexts=contexts, dim=5).vectors).all()


def test_the_default_dim_shrinks_with_a_warning(topical_text):
    with pytest.warns(eigenlex.EigenlexWarning, match="dimensions to give"):
        model = eigenlex.train(topical_text, max_words=50)
    assert 0 < model.dim < 50
    assert model.vectors.any(axis=0).all()


def test_settings_cannot_contradict_counts(topical_text):
    counts = eigenlex.count(topical_text, window=3, contexts=100)
    with pytest.raises(eigenlex.EigenlexError, match="`window=3`, not 5"):
        eigenlex.train(counts, window=5)
    with pytest.raises(eigenlex.EigenlexError, match="no setting 'windw'"):
        eigenlex.train(counts, windw=5)


def test_real_text_solves_analogies(data, tmp_path):
    (tmp_path / "wiki.txt").write_bytes(
        lzma.decompress((data / "enwiki/part-0.txt.xz").read_bytes())
    )
    model = eigenlex.train(tmp_path / "wiki.txt")
    score = eigenlex.evaluate(model, data / "analogy/questions-words.txt", max_words=10_000)
    assert score.answered > 4000
    assert score.accuracy > 0.3


@pytest.mark.parametrize(
    ("stage", "setting", "later"),
    [(eigenlex.read, "window", "count"), (eigenlex.count, "dim", "train")],
)
def test_a_setting_of_a_later_stage_is_refused(topical_text, stage, setting, later):
    with pytest.raises(eigenlex.EigenlexError, match=f"{setting} .*no effect.*`{later}`"):
        stage(topical_text, **{setting: 3})


def test_gensims_keyword_leads_to_ours(topical_text):
    with pytest.raises(eigenlex.EigenlexError, match="Ours is 'dim'"):
        eigenlex.train(topical_text, vector_size=3)


def test_epsilon_without_the_pmi_is_told(topical_text):
    with pytest.warns(eigenlex.EigenlexWarning, match="`epsilon`"):
        eigenlex.train(topical_text, target="ratio", epsilon=1, contexts=50, dim=3)


def test_lists_of_tokens_are_kept_unless_a_tokenizer_is_named():
    tokens = [["The", "e-mail"]]
    assert eigenlex.read(tokens, min_count=1).vocabulary.words == ["The", "e-mail"]
    split = eigenlex.read(tokens, min_count=1, tokenizer="words")
    assert split.vocabulary.words == ["e", "mail", "the"]


def test_every_setting_is_typed_and_described(cli):
    groups = {"reading": TextSettings, "counting": CountSettings, "fitting": FitSettings}
    shown = cli("train", "--help").out
    for stage, group in groups.items():
        settings = set(vars(getattr(PRESETS["default"], stage)))
        assert settings == set(group.__annotations__)
        assert settings <= set(re.findall(r"^    (\w+): ", eigenlex.train.__doc__, re.M))
        assert all(flag(name) in shown for name in settings)
    assert "window:" in eigenlex.count.__doc__
    assert "window:" not in eigenlex.read.__doc__

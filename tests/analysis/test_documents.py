"""The verbs `encode` and `search`, and the transformer for scikit-learn."""

import csv
import io
import pickle

import numpy as np
import pytest
from files import put

import eigenlex
from eigenlex.model.encoding import encoder

TABLE = 'year,text\n1990,t0w0 t0w1\n1991,\n1992,"t1w0\nt1w1"\n1993,zzz\n1994,=t1w2 t0w3 t1w4\n'
TEXTS = ["t0w0 t0w1", "", "t1w0 t1w1", "zzz", "t1w2 t0w3 t1w4"]


@pytest.fixture(scope="module")
def model(topical_model):
    return eigenlex.load(topical_model)


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", TABLE), ("a.txt", "\r\n".join(TEXTS) + "\r\n")]
)
def test_encode_writes_a_row_for_each_document(
    cli, model, topical_model, tmp_path, monkeypatch, name, content
):
    monkeypatch.setattr(encoder, "BATCH_CHARACTERS", 10)
    path, out = put(tmp_path / name, content), tmp_path / "rows.npy"
    told = cli("encode", topical_model, path, "-o", out, "--json").json
    assert (told["documents"], told["dim"], told["empty"]) == (5, 16, 2)
    assert np.array_equal(np.load(out), model.encode(TEXTS))
    assert np.array_equal(eigenlex.encode(topical_model, path), model.encode(TEXTS))
    cli("encode", topical_model, path, "-o", out).refused("--overwrite")


def test_encode_refuses_what_it_cannot_obey(cli, model, topical_model, tmp_path):
    path = put(tmp_path / "a.csv", TABLE)
    cli("encode", topical_model, path, "-o", tmp_path / "rows.csv").refused(".npy")
    cli("encode", topical_model, topical_model, "-o", tmp_path / "a.npy").refused("must be text")
    with pytest.raises(eigenlex.EigenlexError, match="the model decides what a word is"):
        eigenlex.encode(model, path, tokenizer="letters")
    assert list(tmp_path.iterdir()) == [path]


def test_search_ranks_as_the_rows_do(model, topical_text, monkeypatch):
    monkeypatch.setattr(encoder, "BATCH_CHARACTERS", 100_000)
    hits = eigenlex.search(model, topical_text, "t3w5 T3W9", top=7)
    lines = topical_text.read_text().splitlines()
    scores = model.encode(lines) @ model.encode("t3w5 t3w9")
    assert [hit.document for hit in hits] == np.argsort(-scores)[:7].tolist()
    for hit in hits:
        assert hit.similarity == pytest.approx(scores[hit.document], abs=1e-6)
        assert hit.text == lines[hit.document]
        assert hit.text.count("t3w") > 125


def test_search_shows_fields_and_skips_empty_documents(cli, topical_model, tmp_path):
    asked = ("search", topical_model, put(tmp_path / "a.csv", TABLE), "--query")
    found = cli(*asked, "t1w0", "--json").json["documents"]
    assert [hit["fields"]["year"] for hit in found] == ["1992", "1994", "1990"]
    assert "document 2  year=1992" in cli(*asked, "t1w0").out
    (row,) = csv.DictReader(io.StringIO(cli(*asked, "t1w0", "--where", "year>1993", "--csv").out))
    assert (row["year"], row["text"]) == ("1994", "'=t1w2 t0w3 t1w4")
    assert "lacks them: 'zzz'" in cli(*asked, "t1w0 zzz").err
    cli(*asked, "t1w0x").refused("Did you mean 't1w0'")
    cli(*asked, "yyy zzz").refused("No word")


def test_search_shows_the_nearest_part_of_a_long_document(cli, topical_model, tmp_path):
    path = put(tmp_path / "a.txt", "t0w0 " * 80 + "t1w1 " * 40 + "t2w2 " * 80)
    shown = cli("search", topical_model, path, "--query", "t1w0").out.splitlines()[1]
    assert shown.strip() == "…" + " ".join(["t1w1"] * 40) + "…"


@pytest.fixture
def vectorizer():
    pytest.importorskip("sklearn")
    from eigenlex.sklearn import DocumentVectorizer

    return DocumentVectorizer


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_transformer_passes_the_estimator_checks(vectorizer, topical_model):
    from sklearn.utils import estimator_checks as checks

    for estimator in (vectorizer(dim=4), vectorizer(topical_model)):
        checks.check_estimator(estimator)
        # For text it runs only the check of cloning, so those that need no numbers are named.
        for check in (
            checks.check_parameters_default_constructible,
            checks.check_no_attributes_set_in_init,
            checks.check_get_params_invariance,
            checks.check_set_params,
            checks.check_do_not_raise_errors_in_init_or_set_params,
            checks.check_estimator_repr,
            checks.check_valid_tag_types,
            checks.check_mixin_order,
            checks.check_transformers_unfitted,
        ):
            check("DocumentVectorizer", estimator)


def test_the_transformer_keeps_the_rest_of_the_contract_on_text(vectorizer, topical_text):
    from sklearn.base import clone

    texts = topical_text.read_text().splitlines()[:60]
    first = vectorizer(dim=6, min_count=3, settings={"preset": "plain"})
    params, rows = first.get_params(), clone(first).fit_transform(iter(texts))
    assert first.fit(np.array(texts)) is first
    assert first.get_params() == params
    assert np.array_equal(first.transform(texts), rows)
    assert np.array_equal(pickle.loads(pickle.dumps(first)).transform(texts), rows)
    np.testing.assert_allclose(first.transform(texts[::-7]), rows[::-7], atol=1e-6)
    assert first.get_feature_names_out().tolist() == ["d1", "d2", "d3", "d4", "d5", "d6"]
    with pytest.raises(ValueError, match="got a str"):
        first.transform("one text")


def test_the_transformer_classifies_in_a_pipeline(vectorizer, topical_model):
    pandas = pytest.importorskip("pandas")
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline

    topics = np.arange(60) % 3  # No word is in two documents, so only the vectors can tell.
    frame = pandas.DataFrame({"text": [f"t{t}w{k} t{t}w{k + 60}" for k, t in enumerate(topics)]})
    for column in ("text", ["text"]):
        step = make_column_transformer((vectorizer(topical_model), column))
        pipeline = make_pipeline(step.set_output(transform="pandas"), LogisticRegression())
        assert cross_val_score(pipeline, frame, topics, cv=3).min() > 0.9

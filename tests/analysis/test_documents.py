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


def test_search_finds_a_subject_and_reports_the_cosine(model, topical_text, monkeypatch):
    monkeypatch.setattr(encoder, "BATCH_CHARACTERS", 100_000)
    lines = [line.replace("t3w5 ", "") for line in topical_text.read_text().splitlines()]
    hits = eigenlex.search(model, lines, "T3W5", top=7)
    cosines = model.encode(lines) @ model.encode("t3w5")
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert hit.similarity == pytest.approx(cosines[hit.document], abs=1e-6)
        assert hit.text == lines[hit.document]
        assert hit.text.count("t3w") > 125


@pytest.mark.parametrize("compiled_from", [0, 1 << 30])
def test_words_that_the_model_lacks_are_ranked_by_bm25(model, monkeypatch, compiled_from):
    monkeypatch.setattr(encoder, "_COMPILED_CHARACTERS", compiled_from)
    rng = np.random.default_rng(0)
    texts = [[f"x{k}" for k in rng.zipf(1.5, size)] for size in rng.integers(1, 40, 80)]
    lengths, expected = np.array(list(map(len, texts))), np.zeros(80)
    for word in ("x2", "x5", "x5"):
        uses = np.array([text.count(word) for text in texts])
        idf = np.log(1 + (80 - np.count_nonzero(uses) + 0.5) / (np.count_nonzero(uses) + 0.5))
        expected += idf**1.5 * uses / (uses + 1.5 * (0.25 + 0.75 * lengths / lengths.mean()))
    with pytest.warns(eigenlex.EigenlexWarning, match="know 0 of"):
        hits = eigenlex.search(model, list(map(" ".join, texts)), "x2 x5 x5", top=80)
    assert {hit.document for hit in hits} == set(np.flatnonzero(expected))
    standard = (expected - expected.mean()) / expected.std()
    assert [hit.score for hit in hits] == pytest.approx([standard[hit.document] for hit in hits])


def test_other_forms_follow_the_endings_that_the_model_confirms():
    rng = np.random.default_rng(0)
    stems = [f"{a}{b}{a}" for a in "bdg" for b in "aeiou"]
    meanings, unrelated = rng.standard_normal((2, len(stems), 200))
    words = [stem + ending for ending in ("", "lar", "k") for stem in stems]
    model = eigenlex.Embedding(words, np.vstack([meanings, meanings, unrelated]))
    texts = [f"bab deb{k} gig {word}" for k, word in enumerate(["zorlar", "zork", "zor", "mur"])]
    assert [hit.document for hit in eigenlex.search(model, texts, "zor")] == [2, 0]


def test_many_queries_read_the_corpus_once(cli, model, topical_model, topical_text, tmp_path):
    lines, queries = topical_text.read_text().splitlines()[:50], ["t1w0", "zzz", "t2w1 t2w2", ""]
    with pytest.warns(eigenlex.EigenlexWarning, match="lack them: 'zzz'"):
        found = eigenlex.search(model, iter(lines), queries, top=3)
    assert found[1::2] == [[], []]
    assert found[::2] == [eigenlex.search(model, lines, query, top=3) for query in queries[::2]]
    assert eigenlex.search(model, lines, []) == []
    path, more = put(tmp_path / "a.txt", "\n".join(lines)), put(tmp_path / "q", "t2w1 t2w2\r\n\n")
    asked = ("search", topical_model, path, "--query", "t1w0", "--query-file", more, "--top", 3)
    numbers = [
        [hit["document"] for hit in q["documents"]] for q in cli(*asked, "--json").json["queries"]
    ]
    assert numbers == [[hit.document for hit in hits] for hits in found[::2]]
    rows = csv.DictReader(io.StringIO(cli(*asked, "--csv").out))
    assert [row["query"] for row in rows] == ["t1w0"] * 3 + ["t2w1 t2w2"] * 3
    assert "# t2w1 t2w2" in cli(*asked).out


def test_search_shows_fields_and_skips_empty_documents(cli, topical_model, tmp_path):
    asked = ("search", topical_model, put(tmp_path / "a.csv", TABLE), "--query")
    found = cli(*asked, "t1w0", "--json").json["documents"]
    assert [hit["fields"]["year"] for hit in found] == ["1992", "1994", "1990"]
    assert "document 2  year=1992" in cli(*asked, "t1w0").out
    (row,) = csv.DictReader(io.StringIO(cli(*asked, "t1w0", "--where", "year>1993", "--csv").out))
    assert (row["year"], row["text"]) == ("1994", "'=t1w2 t0w3 t1w4")
    assert "lack them: 'yyy'" in cli(*asked, "t1w0 yyy").err
    cli(*asked, "t1w0x").refused("Did you mean 't1w0'")
    cli(*asked, "yyy xxx").refused("No word")
    assert cli(*asked, "zzz").out.count("document") == 1, "only the corpus has it"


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


TITLES = [f"t{k % 12}w1 t{k % 12}w2 t0w{k % 50}" if k not in (60, 130) else "" for k in range(200)]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "title,text\na,t0w0\n,\nb,t1w0\n", ["t0w0", "", "t1w0"]),
        ("a.csv", "text\nt0w0\n\nt1w0\n", ["t0w0", "", "t1w0"]),
        ("a.txt", "\n".join(TITLES) + "\n", TITLES),
    ],
    ids=["empty cells", "one column", "titles"],
)
def test_empty_rows_keep_later_ones_in_step(
    cli, model, topical_model, tmp_path, name, content, texts
):
    path, out = put(tmp_path / name, content), tmp_path / "rows.npy"
    cli("encode", topical_model, path, "-o", out)
    for rows in (np.load(out), eigenlex.encode(model, path), eigenlex.encode(model, texts)):
        assert np.array_equal(rows, model.encode(texts))

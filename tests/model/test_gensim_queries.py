import numpy as np
import pytest

import eigenlex

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors


@pytest.fixture(scope="module", params=[False, True], ids=["text", "binary"])
def both(topical_model, tmp_path_factory, request):
    ours, path = eigenlex.load(topical_model), tmp_path_factory.mktemp("export") / "vectors"
    ours.save_word2vec_format(path, binary=request.param)
    return ours, KeyedVectors.load_word2vec_format(path, binary=request.param)


def test_the_export_is_exact(both):
    ours, theirs = both
    assert theirs.index_to_key == ours.index_to_key
    assert theirs.key_to_index == ours.key_to_index
    assert np.array_equal(theirs.vectors, ours.vectors)


def same(ours, theirs):
    if isinstance(theirs, list | tuple):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    if isinstance(theirs, dict):
        return list(ours) == list(theirs) and same(list(ours.values()), list(theirs.values()))
    if isinstance(theirs, str):
        return ours == theirs
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, atol=1e-5)


QUERIES = """
    wv["t1w1"]; wv[3]; wv[np.int64(3)]; wv[["t1w1", 4]]; wv.get_vector(2, norm=True)
    wv.has_index_for("t1w1"), wv.has_index_for("x"), wv.has_index_for(7), wv.has_index_for(10**6)
    wv.get_index("t2w2"), wv.get_index("x", -1), wv.get_index(5); wv.get_normed_vectors()
    wv.get_mean_vector(["t1w1", "x", 4, v]); wv.get_mean_vector(["x"])
    wv.get_mean_vector(["t1w1", "t2w1"], [2, -1], pre_normalize=False)
    wv.get_mean_vector(["t1w1", "t2w1"], post_normalize=True)
    wv.most_similar("t1w1"); wv.most_similar(5); wv.most_similar([v]); wv.most_similar(v, topn=0)
    wv.most_similar(["t1w1", "t2w5"], ["t3w2"], 4); wv.most_similar(negative="t1w1")
    wv.most_similar([("t1w1", 0.3), ["t2w5", 2], 7], [("t3w2", -0.5)], restrict_vocab=300)
    wv.most_similar("t1w1", topn=None); wv.most_similar("t1w1", topn=None, restrict_vocab=50)
    wv.most_similar("t1w1", clip_start=100, clip_end=400); wv.most_similar(np.array([v, -2 * v]))
    wv.most_similar_cosmul(["t1w1", "t2w5"], ["t3w2"], 4); wv.most_similar_cosmul([v])
    wv.most_similar_cosmul("t1w1", topn=None)
    wv.similar_by_word("t1w1", 3, 200); wv.similar_by_key(9); wv.similar_by_vector(3 * v, topn=4)
    wv.similarity("t1w1", "t4w1"); wv.similarity(1, 2); wv.distance("t1w1", "t4w1")
    wv.distances("t1w1"); wv.distances(v, ["t1w2", "t3w3"]); wv.cosine_similarities(v, wv.vectors)
    wv.n_similarity(["t1w1", "t1w90", "x"], ["t1w3", "t2w2"]); wv.n_similarity(["x"], ["t1w1"])
    wv.most_similar_to_given("t1w1", ["t2w1", "t1w9", "t3w1"])
    wv.closer_than("t1w1", "t1w20"); wv.rank("t1w1", "t2w20")
    wv.doesnt_match(["t1w1", "t1w2", "t4w1", "x", "t1w3"])
    wv.rank_by_centrality(["t1w1", "t1w2", "t4w1"]); wv.rank_by_centrality(["t1w1", "t4w1"], False)
"""


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_shared_query_agrees(both):
    vector = both[0].get_vector("t5w5", norm=True)
    for query in QUERIES.strip().replace("\n", ";").split(";"):
        ours, theirs = (eval(query, {"wv": wv, "v": vector, "np": np}) for wv in both)
        assert same(ours, theirs), query


@pytest.mark.parametrize(
    "options",
    [{}, {"restrict_vocab": 700}, {"case_insensitive": False}, {"dummy4unknown": True}],
    ids=str,
)
def test_gensims_evaluators_agree_on_words_of_mixed_case(topical_model, tmp_path, options):
    model, rng = eigenlex.load(topical_model), np.random.default_rng(0)
    words = [*model.vocabulary.words[:900], *map(str.upper, model.vocabulary.words[:100])]
    ours, theirs = eigenlex.Embedding(words, model.vectors[:1000]), KeyedVectors(model.dim)
    theirs.add_vectors(words, ours.vectors)
    lines, rated = [], ["# Word 1\tWord 2\tHuman (mean)"]
    for k, (a, b, c) in enumerate(rng.choice(words, (150, 3))):
        answer = ours.most_similar([b, c], [a])[rng.integers(2)].word if k % 9 else "unknown"
        lines += [f": part-{k}"] * (k % 50 == 0) + [f"{a} {b} {c} {answer}"]
        rated.append(f"{a}\t{answer}\t{rng.random():.3f}")
    for name, text in (("evaluate_word_analogies", lines), ("evaluate_word_pairs", rated)):
        (tmp_path / "set.txt").write_text("\n".join(text))
        results = [getattr(wv, name)(tmp_path / "set.txt", **options) for wv in (ours, theirs)]
        assert same(*results), name


def test_a_method_that_we_lack_says_what_to_use(toy):
    lacking = {name for name in vars(KeyedVectors) if name[0] != "_"} - set(dir(toy))
    for name in lacking - {"log_accuracy", "log_evaluate_word_pairs"}:
        with pytest.raises(AttributeError, match=r"Use `|Make new|Divide `"):
            getattr(toy, name)
    assert "wmdistance" in lacking


def test_an_integer_among_ids_is_a_row_and_is_told():
    model = eigenlex.Embedding(["5", "0", "1"], np.eye(3))
    with pytest.warns(eigenlex.EigenlexWarning, match="as a string") as told:
        assert model[0].tolist() == model["5"].tolist()
    assert [warning.filename for warning in told] == [__file__]


def test_the_evaluators_agree(both, tmp_path):
    ours, theirs = both
    rng, lines = np.random.default_rng(0), [": s"]
    for a, b, c in rng.choice(ours.index_to_key[:900], (200, 3)):
        lines.append(f"{a} {b} {c} {ours.analogy(a, b, c)[rng.integers(2)].word}")
    (tmp_path / "questions").write_text("\n".join(lines))
    score = eigenlex.evaluate(ours, tmp_path / "questions", max_words=800)
    accuracy, sections = theirs.evaluate_word_analogies(tmp_path / "questions", restrict_vocab=800)
    assert 0.2 < accuracy == pytest.approx(score.accuracy)
    assert score.answered == len(sections[0]["correct"]) + len(sections[0]["incorrect"])

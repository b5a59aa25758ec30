"""The same scripts, under gensim and under eigenlex."""

import pickle
import warnings

import numpy as np
import pytest

import eigenlex

gensim = pytest.importorskip("gensim.models")

pytestmark = pytest.mark.filterwarnings("ignore::eigenlex.EigenlexWarning")
TINY = [["cat", "say", "meow"], ["dog", "say", "woof"]]


@pytest.fixture(scope="module")
def sentences(topical_text):
    return [line.split() for line in topical_text.read_text().splitlines()[:200]]


def topics(wv, word):
    return {found.partition("w")[0] for found, _ in wv.most_similar(word, topn=5)}


def in_one_call(library, sentences, folder):
    model = library.Word2Vec(
        sentences, vector_size=16, window=5, min_count=10, workers=1, sg=1, epochs=4, seed=3
    )
    model.save(str(folder / "word2vec.model"))
    model.save(str(folder / "word2vec.model"))
    model.wv.save(str(folder / "vectors.kv"))
    again = library.Word2Vec.load(str(folder / "word2vec.model"))
    wv = library.KeyedVectors.load(str(folder / "vectors.kv"), mmap="r")
    assert np.array_equal(again.wv["t1w1"], wv["t1w1"])
    counts = {word: wv.get_vecattr(word, "count") for word in wv.index_to_key}
    sizes = (again.vector_size, again.window, again.min_count, again.corpus_count, model.epochs)
    return counts, sizes, wv.vectors.shape, topics(wv, "t1w1")


def step_by_step(library, sentences, folder):
    model = library.Word2Vec(vector_size=16, min_count=10, sample=0, alpha=0.03, workers=1)
    model.build_vocab(sentences, progress_per=1000)
    before = len(model.wv), model.corpus_count, model.corpus_total_words
    for _ in range(3):
        model.train(sentences, total_examples=model.corpus_count, epochs=2)
        model.alpha -= 0.002
    return before, len(model.wv), topics(model.wv, "t2w1")


def from_a_file(library, sentences, folder):
    (folder / "text").write_text("\n".join(map(" ".join, sentences)).replace("t3w1 ", "T3w1! "))
    model = library.Word2Vec(corpus_file=str(folder / "text"), vector_size=12, workers=1)
    model.wv.save_word2vec_format(folder / "v.bin", binary=True)
    wv = library.KeyedVectors.load_word2vec_format(folder / "v.bin", binary=True)
    return set(wv.key_to_index), wv["T3w1!"].shape


def with_more_text(library, sentences, folder, reload=False):
    model = library.Word2Vec(sentences, vector_size=16, min_count=10, workers=1, sample=0)
    if reload:
        model.save(str(folder / "m"))
        model = library.Word2Vec.load(str(folder / "m"))
    more = [["new" if word == "t4w0" else word for word in words] for words in sentences]
    model.build_vocab(more, update=True)
    model.train(more, total_examples=model.corpus_count, epochs=model.epochs)
    return topics(model.wv, "new"), "t5w1" in model.wv


def with_more_text_after_loading(library, sentences, folder):
    return with_more_text(library, sentences, folder, reload=True)


def on_two_sentences(library, sentences, folder):
    model = library.Word2Vec(TINY, min_count=1)
    model.save(str(folder / "m"))
    model = library.Word2Vec.load(str(folder / "m"))
    model.train([["hello", "world"]], total_examples=1, epochs=1)
    return model.wv["cat"].shape, len(model.wv.most_similar("cat", topn=10))


SCRIPTS = [in_one_call, step_by_step, from_a_file, with_more_text, with_more_text_after_loading]


@pytest.mark.parametrize("script", [*SCRIPTS, on_two_sentences])
def test_a_script_runs_after_changing_its_import(script, sentences, tmp_path_factory):
    ours, theirs = (
        script(one, sentences, tmp_path_factory.mktemp("w")) for one in (eigenlex, gensim)
    )
    assert ours == theirs


def test_the_vectors_are_those_of_train_however_the_text_is_handed_over(sentences):
    expected = eigenlex.train(sentences, dim=8, window=3).vectors
    model = eigenlex.Word2Vec(iter(sentences), vector_size=8, window=3)
    model.train(sentences[::-1])
    assert np.array_equal(model.wv.vectors, expected)


def cosines(wv, words):
    unit = np.array([wv.get_vector(word, norm=True) for word in words])
    return unit @ unit.T


@pytest.mark.parametrize("way", ["refilled", "grown", "rewritten"])
def test_an_update_trains_new_words_and_keeps_rows(sentences, tmp_path, way):
    def hand_over(text):
        if way == "rewritten":
            (tmp_path / "text").write_text("\n".join(map(" ".join, text)))
            return {"corpus_file": tmp_path / "text"}
        batch[len(batch) * (way == "grown") :] = text
        return {"corpus_iterable": batch}

    batch, model = [], eigenlex.Word2Vec(vector_size=12, min_count=1)
    more = [["new" if word == "t4w0" else word for word in words] for words in sentences[100:]]
    source = hand_over(sentences[:100])
    model.build_vocab(**source)
    model.train(**source)
    wv, keys, before = model.wv, model.wv.index_to_key, model.wv.get_normed_vectors()
    source = hand_over(more)
    model.build_vocab(**source, update=True)
    model.train(**source)
    assert wv.index_to_key[: len(keys)] == keys
    assert topics(wv, "new") == {"t4"}
    assert np.median((wv.get_normed_vectors()[:100] * before[:100]).sum(axis=1)) > 0.8
    whole = eigenlex.train(sentences[:100] + more, dim=12, min_count=1)
    assert np.allclose(cosines(wv, keys[:50]), cosines(whole, keys[:50]), atol=1e-4)


def test_words_outlast_a_text_that_lacks_them():
    model = eigenlex.Word2Vec(vector_size=2, min_count=1)
    model.build_vocab([*TINY, ["cow", "moo"]])
    keys = model.wv.index_to_key
    assert model.train([*TINY, ["hello", "world"]]) == (6, 8)
    assert model.wv.index_to_key == keys
    assert [key for key in keys if not model.wv[key].any()] == ["cow", "moo"]
    model.build_vocab([["hello", "world"]], update=True)
    model.train([*TINY, ["hello", "world"]])
    assert model.wv["hello"].any()


def test_a_start_is_refused():
    model = eigenlex.Word2Vec(vector_size=2, min_count=1)
    model.build_vocab(TINY)
    model.wv.vectors[1] = 1
    with pytest.raises(eigenlex.EigenlexError, match="background="):
        model.train(TINY)


def test_a_pickle_holds_no_text(sentences):
    model = eigenlex.Word2Vec(iter([*sentences, ["a", "secret"]]), vector_size=4)
    stored = pickle.dumps(model)
    assert b"secret" not in stored
    assert len(stored) < model.corpus_total_words * 2
    assert pickle.loads(stored).wv.most_similar("t1w1") == model.wv.most_similar("t1w1")


@pytest.mark.parametrize("library", [eigenlex, gensim])
def test_an_integer_is_a_key_before_it_is_a_row(library, tmp_path):
    rng = np.random.default_rng(0)
    baskets = [[3, *(100 * k + rng.choice(9, 4, False)).tolist()] for k in rng.integers(1, 4, 900)]
    trained = library.Word2Vec(baskets, vector_size=4, window=9999999, sample=0, workers=1)
    trained.save(str(tmp_path / "m"))
    for wv in (trained.wv, library.Word2Vec.load(str(tmp_path / "m")).wv):
        assert (105 in wv, 5 in wv, 999 in wv, wv.index_to_key[0]) == (True, True, False, 3)
        assert np.array_equal(wv[[3, 105, 5]], wv.vectors[[0, wv.key_to_index[105], 5]])
        assert np.allclose(wv.get_mean_vector([105, 999]), wv.get_vector(105, norm=True))
        assert wv.n_similarity([105], [106]) == pytest.approx(wv.similarity(w1=105, w2=106))
        assert wv.most_similar(105)[0][0] // 100 == 1
        with pytest.raises(KeyError):
            wv[999]


@pytest.mark.parametrize("library", [eigenlex, gensim])
def test_keys_are_exact_and_vectors_may_change(library):
    wv = library.KeyedVectors(2)
    wv["US"], wv["<pad>"], wv[7] = np.array([[1.0, 0], [0, 0], [0, 1]])
    assert ("us" in wv, "<pad>" in wv, wv.index_to_key) == (False, True, ["US", "<pad>", 7])
    wv.vectors = 2 * wv.vectors
    wv.add_vectors(["US", "UK"], [[5, 5], [3, 3]])
    assert wv[["US", "UK", 7]].tolist() == [[2, 0], [3, 3], [0, 2]]


def test_what_means_nothing_is_told_once(sentences):
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        model = eigenlex.Word2Vec(sentences, vector_size=8, sg=1, epochs=3)
        model.train(sentences, total_examples=model.corpus_count, epochs=model.epochs)
    assert [str(one.message).partition(".")[0] for one in told] == ["Not used: `sg`, `epochs`"]


def test_what_we_lack_says_what_to_use():
    with pytest.raises(TypeError, match="Use `vector_size`"):
        eigenlex.Word2Vec(TINY, size=4)
    with pytest.raises(AttributeError, match=r"Use `wv\.most_similar`"):
        eigenlex.Word2Vec().most_similar("cat")
    with pytest.raises(eigenlex.EigenlexError, match="corpus_file"):
        eigenlex.Word2Vec("corpus.txt")

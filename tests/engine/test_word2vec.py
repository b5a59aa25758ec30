"""The same scripts, under gensim and under eigenlex."""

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
    growing = sentences[:100]
    model = eigenlex.Word2Vec(growing, vector_size=8, window=3)
    growing += sentences[100:]
    model.train(growing)
    assert np.array_equal(model.wv.vectors, expected)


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

"""`DocumentVectorizer` among scikit-learn's other steps."""

import numpy as np
import pytest

pandas = pytest.importorskip("pandas")
compose = pytest.importorskip("sklearn.compose")


@pytest.mark.parametrize("column", ["text", ["text"]])
def test_each_row_keeps_its_own_vector(topical_text, topical_model, column):
    from eigenlex.sklearn import DocumentVectorizer

    texts = topical_text.read_text().splitlines()[:60]
    frame = pandas.DataFrame({"text": texts, "n": range(60)}).sample(frac=1, random_state=0)
    steps = [("v", DocumentVectorizer(topical_model), column)]
    both = compose.ColumnTransformer(steps, remainder="passthrough").set_output(transform="pandas")
    for found in (both.fit_transform(frame), both.transform(frame)):
        assert found.index.equals(frame.index)
        own = both.named_transformers_["v"].model_.encode([texts[n] for n in found.iloc[:, -1]])
        assert np.array_equal(found.iloc[:, :-1], own)


@pytest.mark.filterwarnings("ignore::eigenlex.EigenlexWarning")
def test_a_background_reaches_the_training(topical_text, topical_model):
    from sklearn.base import clone

    import eigenlex
    from eigenlex.sklearn import DocumentVectorizer

    texts = topical_text.read_text().splitlines()[:30]
    expected = eigenlex.train(texts, dim=8, background=topical_model).encode(texts)
    assert not np.allclose(DocumentVectorizer(dim=8).fit_transform(texts), expected)
    for background in (topical_model, eigenlex.load(topical_model)):
        step = clone(DocumentVectorizer(dim=8, settings={"background": background}))
        assert np.array_equal(step.fit_transform(texts), expected)

"""The exported folder, loaded by the real model2vec and sentence-transformers."""

import numpy as np
import pytest

import eigenlex

model2vec = pytest.importorskip("model2vec")

TEXTS = [
    "The King’s men don't sing, 'really' — in New York (not new, york) or NEW  YORK CITY.",
    "St. Louis; St Louis's well-known e-mail, covid-19 and C3PO: 3.5% of $1,000 at Acme™ m².",
    "Café cafe\u0301 ﬁne Straße ΟΔΟΣ İstanbul IŞIK l'eau col·legi EU:n hy\u00adphen",
    'צה"ל ג׳ירפה किताब می\u200cخواهم 我们喜欢 音乐abc สำหรับ',
    "@some_user late #Fail 😂😂 👍🏽 🇫🇷 ❤️ https://t.example/Ab3?x=1 &amp; me@x.org new_york",
    "new york's 'new york' new-york new\nyork new yorker new/york",
    "king " * 600 + "men " * 600,
    "",
    "?!",
]
LISTED = ["new york", "new york city", "St. Louis"]


def made(**settings):
    vocabulary = eigenlex.read(TEXTS, min_count=1, markup="keep", **settings).vocabulary
    vectors = np.random.default_rng(0).standard_normal((len(vocabulary), 8))
    return eigenlex.Embedding(vocabulary, vectors)


@pytest.mark.filterwarnings("ignore::eigenlex.EigenlexWarning")
@pytest.mark.parametrize("listed", [None, LISTED], ids=["words", "phrases"])
@pytest.mark.parametrize(
    ("kind", "language"),
    [
        *((kind, None) for kind in ("words", "social", "letters", "whitespace", "characters")),
        *(("words", language) for language in ("tr", "fr", "sv")),
    ],
)
def test_model2vec_gives_the_vectors_of_encode(tmp_path, kind, language, listed):
    model = made(tokenizer=kind, language=language, phrase_list=listed, stop_words=["in"])
    model.export(tmp_path / "out", "model2vec")
    theirs = model2vec.StaticModel.from_pretrained(tmp_path / "out")
    texts = [*TEXTS, "unknown king"]
    for text, tokens in zip(texts, theirs.tokenize(texts), strict=True):
        words = [w for w in model.vocabulary.tokenizer.split(text) if w in model.vocabulary.ids]
        assert [model.vocabulary.tokenizer.spell(theirs.tokens[i].split()) for i in tokens] == words
    np.testing.assert_allclose(theirs.encode(texts), model.encode(texts), atol=1e-4)


def test_another_tools_vectors_are_exported_too(cli, tmp_path):
    (tmp_path / "v.txt").write_text(
        "the 1 0 0\nParis 0 2 0\nparis 0 1 1\nRome 1 1 0\n[UNK] 3 2 1\n"
    )
    assert cli("export", tmp_path / "v.txt", tmp_path / "out", "--format", "model2vec").status == 0
    texts = ["The Paris of rome", "ROME"]
    theirs = model2vec.StaticModel.from_pretrained(tmp_path / "out").encode(texts)
    np.testing.assert_allclose(theirs, eigenlex.load(tmp_path / "v.txt").encode(texts), atol=1e-6)
    again = cli("export", tmp_path / "v.txt", tmp_path / "out", "--format", "model2vec")
    again.refused("--overwrite")


def test_text_for_icu_must_come_split(tmp_path):
    pytest.importorskip("icu4py")
    model = made(tokenizer="icu")
    with pytest.warns(eigenlex.EigenlexWarning, match="cannot split"):
        model.export(tmp_path / "out", "model2vec")
    split = [" ".join(model.vocabulary.tokenizer.split(text)) for text in TEXTS]
    theirs = model2vec.StaticModel.from_pretrained(tmp_path / "out").encode(split)
    np.testing.assert_allclose(theirs, model.encode(TEXTS), atol=1e-4)


def test_sentence_transformers_gives_them_too(tmp_path):
    library = pytest.importorskip("sentence_transformers")
    model = made(tokenizer="words", phrase_list=LISTED)
    model.export(tmp_path / "out", "model2vec")
    theirs = library.SentenceTransformer(str(tmp_path / "out"), local_files_only=True)
    texts = [*TEXTS, "unknown king"]
    np.testing.assert_allclose(theirs.encode(texts), model.encode(texts), atol=1e-4)

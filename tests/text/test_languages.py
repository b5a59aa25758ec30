import sys

import numpy as np
import pytest
from files import documents, put

import eigenlex
from eigenlex.text.tokenizer import Tokenizer

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")
UNSPACED = {
    "zh": ("我们喜欢音乐。北京大学", "我们 喜欢 音乐 北京 大学"),
    "ja": ("私は音楽が好きです。Tokyo", "私 は 音楽 が 好き です tokyo"),
    "th": ("ฉันชอบกินข้าวมาก", "ฉัน ชอบ กิน ข้าว มาก"),
}


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        (None, "مَرْحَبًا بالعالم שָׁלוֹם", "مَرْحَبًا بالعالم שָׁלוֹם"),
        (None, "தமிழ் மொழி বাংলা ভাষা", "தமிழ் மொழி বাংলা ভাষা"),
        (None, "می\u200cخواهم بروم", "می\u200cخواهم بروم"),
        (None, "Tie\u0302\u0301ng Vie\u0323\u0302t \u1112\u1161\u11ab", "tiếng việt 한"),
        (None, "l’eau d'été", "l'eau d'été"),
        ("fr_FR", "L’eau d'été", "l eau d été"),
        ("tr", "İSTANBUL'DA I\u0307z IŞIK", "istanbul'da iz ışık"),
        ("az", "BAKI İl", "bakı il"),
    ],
)
def test_words(language, text, words):
    assert documents([text], language=language) == [words]


@pytest.mark.parametrize("language", UNSPACED)
def test_unspaced_text_is_refused_until_it_is_split(tmp_path, language):
    text, words = UNSPACED[language]
    path = put(tmp_path / "a.txt", f"{text}\na b")
    with pytest.raises(eigenlex.EigenlexError, match=r"a\.txt: .*`language` zh, ja or th"):
        documents(path)
    with pytest.warns(eigenlex.EigenlexWarning, match="`language` zh, ja or th"):
        assert documents(path, tokenizer="words")[-1] == "a b"
    with pytest.warns(eigenlex.EigenlexWarning, match="`language` zh, ja or th"):
        documents([*[text] * 200, *["Most of this text has spaces."] * 9000])
    assert documents(put(tmp_path / "split.txt", words)) == [words]
    pytest.importorskip("icu4py")
    assert documents(path, language=language) == [words, "a b"]


def test_a_missing_segmenter_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    with pytest.raises(eigenlex.EigenlexError, match="extra 'segment'"):
        documents(["我们 喜欢"], language="zh")


def test_queries_and_questions_are_spelt_by_the_stored_tokenizer(tmp_path):
    words = ["ılık", "ilik", "café", "don't"]
    vocabulary = eigenlex.Vocabulary(words, None, Tokenizer(language="tr"))
    eigenlex.Embedding(vocabulary, np.eye(4)).save(tmp_path / "model")
    model = eigenlex.load(tmp_path / "model")
    typed = ["ILIK", "İLİK", "CAFE\u0301", "Don’t"]
    assert [model.vocabulary.index(word) for word in typed] == [0, 1, 2, 3]
    assert eigenlex.evaluate(model, put(tmp_path / "q.txt", " ".join(typed))).answered == 1


def test_in_other_vectors_the_exact_spelling_comes_first():
    vocabulary = eigenlex.Vocabulary(["apple", "Apple", "Cafe\u0301"])
    assert [vocabulary.index(word) for word in ("Apple", "APPLE", "café")] == [1, 0, 2]


def test_a_language_is_a_code():
    with pytest.raises(eigenlex.EigenlexError, match="a code such as"):
        documents(["a b"], language="Turkish")

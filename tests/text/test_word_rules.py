"""The tokenizer social, marks inside words, and what is said when a word was cut."""

import numpy as np
import pytest
from files import documents, put

import eigenlex
from eigenlex.text.tokenizer import Tokenizer

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")
POST = "@some_user late again #fail 😂 https://t.example/Ab3 &amp; fail"
MENDED = [
    ("ca", "novel·la COL·LEGI paraŀlel", "novel·la col·legi paral·lel", 6),
    (None, "צה״ל צה\"ל ג׳ירפה ברוניקוביץ'", "צה״ל צה״ל ג׳ירפה ברוניקוביץ'", 7),
    (None, "ինչո՞ւ o‘zbek", "ինչո՞ւ o'zbek", 4),
    (None, "كت\u200fاب two\u200efold", "كتاب twofold", 4),
    ("sv", "EU:n S:t", "eu:n s:t", 4),
    ("th", "สำหรับ ตำแหน่ง", "สำหรับ ตำแหน่ง", 5),
    ("lo", "ສຳລັບ ໜັງສື", "ສຳລັບ ໜັງສື", 3),
]


@pytest.mark.parametrize(("language", "text", "words", "pieces"), MENDED)
def test_a_word_stays_whole_but_for_a_model_of_release_1(language, text, words, pieces):
    if language in {"th", "lo"}:
        pytest.importorskip("icu4py")
    assert documents([text], language=language) == [words]
    vocabulary = eigenlex.read([text], language=language, min_count=1).vocabulary
    assert all(word in vocabulary for word in text.split())
    assert len(Tokenizer(language=language, version=1).split(text)) == pieces


def test_marks_that_part_words_still_do():
    text = 'a · b 정치·경제 ‘so’ say:"this" "שלום" 3·4 e.g.'
    assert documents([text]) == ["a b 정치 경제 so say this שלום 3 4 e g"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (POST, "@some_user late again #fail 😂 fail"),
        ("COVID-19, new_york--well\u2011known GPT-3.5.", "covid-19 new_york well-known gpt-3.5"),
        ("#One#Two #1 C# ＃日本 (@a.b.social): me@x.org", "#one #two 1 c #日本 @a.b.social"),
        ("so😂😂 👍🏽 👩‍👩‍👧 🇫🇷🇩🇪 ❤️❤ ‼️ Acme™", "so 😂 😂 👍🏽 👩‍👩‍👧 🇫🇷 🇩🇪 ❤ ❤ ‼ acme"),
        ("see:HTTP://a.b/c?d=1&amp;e [a](www.b.c/ü) pic.x.com/Ab and/or", "see a and or"),
        ("it&#39;s &amp;amp; &LT;caf&eacute;&gt;&#10;x&nbsp;y", "it's café x y"),
    ],
)
def test_social(text, words):
    assert documents([text], tokenizer="social") == [words]
    vocabulary = eigenlex.read([text], tokenizer="social", min_count=1).vocabulary
    assert all(word.upper() in vocabulary for word in words.split())


def test_social_splits_chinese_but_not_its_hashtags():
    pytest.importorskip("icu4py")
    text = ["#我们喜欢 我们喜欢 http://t.example/a音乐"]
    assert documents(text, tokenizer="social", language="zh") == ["#我们喜欢 我们 喜欢 音乐"]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        (POST.replace("&amp;", "&"), "social"),
        ("so good 😂 and so on", "social"),
        ("SKU-100005 SKU-100006\nSKU-100007 SKU-100005", "whitespace"),
        ("10.1000/182 10.1000/183", "whitespace"),
        ("We must save social_security for all of our people", "social"),
        ("Many more cases of covid-19 were seen there today", "social"),
    ],
)
def test_text_that_is_cut_up_draws_a_hint_unless_a_tokenizer_is_named(tmp_path, text, remedy):
    path = put(tmp_path / "a.txt", text)
    with pytest.warns(eigenlex.EigenlexWarning, match=f'Pass `tokenizer="{remedy}"`'):
        hinted = documents(path)
    assert documents(path, tokenizer="words") == hinted


def test_prose_draws_no_hint():
    assert documents(["A well-known B-52 flew in 1952-53, at 3.5 km; ask #1 or C# © now"])


@pytest.mark.parametrize(
    ("word", "phrases"),
    [
        ("covid-19", ["'words'", "'covid', '19'", "--tokenizer social"]),
        ("SKU-100005", ["'sku', '100005'", "--tokenizer social"]),
        ("social_security", ["--tokenizer social", "--phrase-list"]),
        ("social security", ["--phrase-list"]),
        ("#fail", ["--tokenizer social"]),
        ("😂", ["drops it", "--tokenizer social"]),
        ("a/b", ["--tokenizer whitespace"]),
    ],
)
def test_a_query_that_the_tokenizer_cuts_is_told_so(cli, tmp_path, word, phrases):
    vocabulary = eigenlex.Vocabulary(["covid", "19", "fail"], None, Tokenizer())
    eigenlex.Embedding(vocabulary, np.eye(3)).save(tmp_path / "model")
    outcome = cli("similarity", tmp_path / "model", word, "fail")
    outcome.refused(*phrases)
    assert "--min-count" not in outcome.err


@pytest.mark.parametrize(
    "form",
    ["/c/en/{}", "{}_NOUN", "{}|NOUN", "ENTITY/{}", "en:{}", "Ġ{}", "▁{}", "{}</w>", "{}.n.01"],
)
def test_the_stored_form_is_suggested(form):
    words = [form.format(word) for word in ("queen_bee", "queens", "king", "queen", "ice_cream")]
    for typed, stored in (("Queen", "queen"), ("ice cream", "ice_cream")):
        with pytest.raises(eigenlex.UnknownWordError) as caught:
            eigenlex.Vocabulary(words).index(typed)
        assert caught.value.suggestions[0] == form.format(stored)
        assert "min_count" not in str(caught.value)

"""The explorer reads and spells queries as the library does. Driven in headless Chromium."""

import re

import numpy as np
import pytest

import eigenlex
from eigenlex.report.page import write_report
from eigenlex.text.tokenizer import Tokenizer

WORDS = """king queen man woman friend fried freight music muscle museum moan remind new york
    new_york usa france paris united_states covid-19 covid 19 + - : café don't ısı isim #win
    @someone ❤ สำหรับ internationalisation telecommunications straße""".split()  # noqa: SIM905
SPELLINGS = (
    *("St. Louis", "Social Security", "l’eau", "Don’t", "cafe\u0301", "ﬁnal", "Ｗｉｄｅ", "İzmir"),
    *("Isı", "isi", "ΟΔΟΣ", "soft\u00adly", "#Win", "@Some_One", "COVID‑19", "❤️", "สำหรับ"),
    *('צה"ל', "Apple", "apple", "Straße"),
)


def page_of(folder, words, tokenizer):
    rows = np.random.default_rng(0).standard_normal((len(words), 12))
    model = eigenlex.Embedding(eigenlex.Vocabulary(words, tokenizer=tokenizer), rows)
    write_report(model, folder / "page.html")
    return model, folder / "page.html"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return page_of(tmp_path_factory.mktemp("queries"), WORDS, None)


def title(page, text):
    page.fill("#explorer-query", text)
    return page.text_content("#explorer-title") if page.is_visible("#explorer-result") else None


def listed(page):
    return page.locator("#explorer-matches button").all_text_contents()


def test_every_way_to_write_an_analogy_is_understood(visiting, plain):
    model, path = plain
    ranked = [match.word for match in model.analogy("man", "king", "woman", top=len(model))]
    with visiting(path) as page:
        for text in (
            *("man king woman", "man, king, woman", "man:king::woman:?", "man : king :: woman : ?"),
            *("king - man + woman", "king + woman - man", "-man + king + woman", "king-man+woman"),
            *("king −man +woman = ?", "Man is to KING as woman is to what?"),
        ):
            assert title(page, text) == f"man is to king as woman is to {ranked[0]}", text
        word = next(word for word in ranked[12:] if word.isalpha())
        for form in ("king - man + woman = ", "man king woman ", "man:king::woman:"):
            assert title(page, form + word) == f"man is to king as woman is to {word}"
            assert f"rank {ranked.index(word) + 1}." in page.text_content("#explorer-rank")
        title(page, "king - man + woman = king")
        assert "cannot be the answer" in page.text_content("#explorer-rank")
        for text in ("usa new york france", "New York - usa + france", "usa, new york, france"):
            assert title(page, text).startswith("usa is to new_york as france is to")
        assert title(page, "covid-19 - man + king").startswith("man is to covid-19 as king")


def test_sums_are_answered_and_the_rest_gets_a_hint(visiting, plain):
    model, path = plain
    with visiting(path) as page:
        assert title(page, "king - man") == "Nearest to king − man"
        assert listed(page)[:3] == [word for word, _ in model.most_similar("king", "man", topn=3)]
        for text, hint in {
            "king man": "three for an analogy",
            "king-man": "A minus needs a blank",
            "king - king": "cancel",
            "king - man + wmoan": "“wmoan” is not among",
        }.items():
            assert title(page, text) is None
            assert hint in page.text_content("#explorer-message")
        page.click("#explorer-message >> text=woman")
        assert page.input_value("#explorer-query") == "king - man + woman"
        for text in ("king man", "king-man"):
            title(page, text)
            assert {"king", "man"} <= {*page.locator("#explorer-message button").all_inner_texts()}


def test_did_you_mean_offers_the_words_of_the_command(visiting, plain):
    model, path = plain
    rng = np.random.default_rng(0)
    shuffled = [
        word[:k] + word[k + 1] + word[k] + word[k + 2 :] + "e" * rng.integers(2)
        for word in WORDS
        if len(word) > 3 and (k := rng.integers(1, len(word) - 1))
    ]
    with visiting(path) as page:
        for typo in (
            "freind",
            "musci",
            "Wmoan",
            "zzzz",
            "states",
            "win",
            "a.(b",
            "new yrok",
            *shuffled,
        ):
            if typo not in model:
                with pytest.raises(eigenlex.UnknownWordError) as error:
                    model.vector(typo)
                assert title(page, typo) is None
                offered = page.locator("#explorer-message button").all_text_contents()
                parts = [part for part in re.split("[ -]", typo) if part in model]
                assert offered == list(dict.fromkeys([*error.value.suggestions, *parts])), typo


@pytest.mark.parametrize(
    "tokenizer",
    [
        Tokenizer(phrases=("st . louis", "social security")),
        Tokenizer("social", phrases=("social security",)),
        Tokenizer(language="tr", version=1),
        Tokenizer(language="fr", phrases=("l eau",)),
        Tokenizer("whitespace"),
    ],
)
def test_queries_are_spelt_as_the_library_spells_them(visiting, tmp_path, tokenizer):
    words = list(dict.fromkeys(tokenizer.split(" ; ".join(SPELLINGS))))
    model, path = page_of(tmp_path, words, tokenizer)
    queries = [spell(word) for word in SPELLINGS for spell in (str, str.upper)]
    known = [query for query in queries if query in model]
    assert len(known) > len(SPELLINGS)
    with visiting(path) as page:
        for query in known:
            assert title(page, query) == f"Nearest to {words[model.vocabulary.index(query)]}"


def test_a_word_whose_vector_is_zero_is_missing(visiting, tmp_path):
    rows = np.random.default_rng(0).standard_normal((5, 3)) * [[1], [0], [1], [1], [1]]
    write_report(eigenlex.Embedding(WORDS[:5], rows), tmp_path / "page.html")
    with visiting(tmp_path / "page.html") as page:
        assert title(page, "queen") is None
        title(page, "king")
        assert sorted(listed(page)) == ["friend", "man", "woman"]


def test_long_words_stay_whole_on_a_phone(visiting, plain):
    model, path = plain
    with visiting(path, phone=True) as page:
        title(page, model.neighbors("internationalisation")[0].word)
        assert "internationalisation" in listed(page)

"""`*` and `?` in a list of words, wherever one is taken."""

import numpy as np
import pytest

import eigenlex
from eigenlex import Embedding, Vocabulary

WORDS = ["taxes", "tax", "syntax", "women", "woman", "men", "man", "c*", "cat", "?", "[a]x", "Rome"]
TEXT = ["Taxes and tax cuts, a tax cut? Syntax and social security."] * 5


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("tax*", ["taxes", "tax"]),
        ("TAX*", ["taxes", "tax"]),
        ("*tax", ["tax", "syntax"]),
        ("wom?n", ["women", "woman"]),
        ("rom*", ["Rome"]),
        ("[a]*", ["[a]x"]),
        *((kept, [kept]) for kept in ("c*", "?", "*", "zebra*")),
    ],
)
def test_what_a_wildcard_stands_for(pattern, words):
    assert Vocabulary(WORDS).expanded([pattern]) == words


@pytest.mark.filterwarnings("ignore:So few targets")
def test_queries_and_studies_take_wildcards():
    model = Embedding(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 5)))
    assert model.neighbors("tax*") == model.neighbors(["taxes", "tax"])
    placed = eigenlex.axis(model, ["m?n:wom*"], words=["tax*"])
    assert placed == eigenlex.axis(model, ["men,man:women,woman"], words=["taxes", "tax"])
    short = eigenlex.weat(model, x="tax*", y="cat,Rome", a="m?n", b="wom*")
    assert short == eigenlex.weat(model, x="taxes,tax", y="cat,Rome", a="men,man", b="women,woman")
    with pytest.raises(KeyError, match="No word matches"):
        model.neighbors("zebra*")


def test_a_stop_list_takes_wildcards():
    kept = eigenlex.read(TEXT, stop_words=["Tax*", "cu?", "*", "?"]).vocabulary
    assert set(kept) == {"and", "cuts", "a", "syntax", "social", "security"}


def test_a_list_of_phrases_takes_wildcards():
    kept = eigenlex.read(TEXT, phrase_list=["tax cut*", "social security"]).vocabulary
    assert kept.expanded(["tax c*", "Social Sec*"]) == ["tax_cut", "tax_cuts", "social_security"]

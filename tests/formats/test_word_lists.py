"""Lists of words, however they were kept."""

import pytest
from files import SAVINGS, put, workbook

from eigenlex import EigenlexError
from eigenlex.formats.word_lists import read_word_list

WORDS = ["café", "new york", "1,000", "#tag"]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# Ours\ncafé \nnew  york\n1,000\n#tag\ncafé\n"),
        ("a.csv", 'café\nnew york\n"1,000"\n#tag\n'),
        ("a.csv", 'café,\nnew york,\n"1,000",\n#tag,\n'),
        ("a.csv", 'café, new york,"1,000",#tag\n'),
        ("a.csv", "n;Word\n1;café\n2;new york\n3;1,000\n4;#tag\n"),
    ],
)
def test_however_it_was_saved(tmp_path, name, content, saving):
    assert read_word_list(put(tmp_path / name, SAVINGS[saving](content))) == WORDS


def test_a_workbook(tmp_path):
    book = workbook({"Words": [["Term"], *([word] for word in WORDS)]})
    assert read_word_list(put(tmp_path / "a.xlsx", book)) == WORDS


@pytest.mark.parametrize(("content", "phrase"), [("\n", "no words"), ("a,b\nc,d\n", "several")])
def test_what_is_unclear_is_refused(tmp_path, content, phrase):
    with pytest.raises(EigenlexError, match=phrase):
        read_word_list(put(tmp_path / "a.csv", content))


DICTIONARY = """%
1\tmoney (Money and Tax)
\t02\tFood
%
tax*\t1
café\t02\t1
kind of\t2
like\t(02 134)1/2
cash 1
"""


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(
    ("category", "words"),
    [
        ("money", ["tax*", "café", "cash"]),
        ("food", ["café", "kind of", "like"]),
        ("Food,money", ["tax*", "café", "kind of", "like", "cash"]),
    ],
)
def test_a_category_of_a_liwc_dictionary(tmp_path, saving, category, words):
    path = put(tmp_path / "a.dic", SAVINGS[saving](DICTIONARY))
    assert read_word_list(f"{path}:{category}") == words


def test_a_category_must_be_named_unless_it_is_the_only_one(tmp_path):
    path = put(tmp_path / "a.dic", DICTIONARY)
    for name in (path, f"{path}:drink"):
        with pytest.raises(EigenlexError, match="categories money, food"):
            read_word_list(name)
    assert read_word_list(put(path, "%\n7\tmoney\n%\ntax*\t7\n")) == ["tax*"]
    with pytest.raises(EigenlexError, match="no category"):
        read_word_list(f"{put(path, 'tax')}:money")


@pytest.mark.filterwarnings("ignore:.*this is UTF-8")
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_a_list_is_in_the_encoding_of_the_corpus_or_in_utf8(tmp_path, encoding):
    for saved in (encoding, "utf-8"):
        path = put(tmp_path / "a.txt", "café\ntea\n".encode(saved))
        assert read_word_list(path, encoding) == ["café", "tea"]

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

import bz2
import html
import re
from collections import Counter

import pytest
from files import documents, dump, from_gensim, put
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex.text.reading import wikipedia, wikitext
from eigenlex.text.tokenizer import Tokenizer

ENGLISH = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
MARKUP = {
    "'''Bold''' and ''slanted''": "bold and slanted",
    "[[river]]s of [[Paris (city)|Paris]]": "rivers of paris",
    "[[File:a.jpg|thumb|On the [[Seine]] [sic]]][[Category:Rivers]][[de:Fluss]]": "",
    "{{Infobox|name={{lang|fr|Seine}}\n|}}": "",
    "\n{| class=wikitable\n| cell {{n}}\n|}\n": "",
    "fact<ref name=a>A book</ref><ref name=a/> <!-- hidden --> <math>x^2</math>": "fact",
    "[https://example.org/a the site] https://example.org/b": "the site",
    "\n== History ==\n* H<sub>2</sub>O<br>caf&eacute;&nbsp;noir __NOTOC__": "history h2o café noir",
}
RARER = {
    "a [[Bild:x.jpg|mini|200px|Text]] b [[Ficheiro:Y z.SVG\n|left|A [[c]]]]": "a b",
    "-{zh-hans:甲;zh-hant:乙}- -{丙}- -{H|zh-cn:丁;zh-tw:戊}- -{A|sr-ec:ж; sr-el:z;}-": "甲 丙 ж",
    "a\n{{Start table}}\n|-\n! h !! i\n| colspan=2 | cell\nand more\n|}\nb": "a b",
    "a\n{| class=wikitable\n|-\n| cell\n{{End}}\nb": "a b",
    "a [[Star Trek: Voyager]]\n[[分类:河流|键]]\n": "a star trek voyager",
}


def words(markup):
    (prose,) = wikitext.clean_pages([markup], frozenset({"file", "image", "category"}))
    return Tokenizer().split(prose)


@given(st.lists(st.sampled_from(sorted(MARKUP)), max_size=8))
def test_markup_in_any_order_leaves_its_prose(parts):
    assert words(" ".join(parts)) == " ".join(MARKUP[part] for part in parts).split()


@pytest.mark.parametrize(("markup", "prose"), RARER.items())
def test_rarer_markup_is_cut(markup, prose):
    assert words(markup) == prose.split()


@pytest.mark.parametrize(
    "opening", ["-{", "\n[[a:b]] x", "[[", "[[a|", "{{", "\n{|", '<a b="', "<ref>", "<!--", "[//"]
)
def test_markup_that_never_closes_loses_no_prose(opening):
    found = words("before " + opening * 20_000 + " after")
    assert (found[0], found[-1]) == ("before", "after")


def test_only_articles_are_read_and_namespaces_are_the_dumps_own(tmp_path):
    head = '<siteinfo><namespaces><namespace key="6">Datei</namespace></namespaces></siteinfo>'
    pages = [(0, "Ein [[Datei:a.jpg|mini]] Fluss"), (1, "Gerede"), (0, "#REDIRECT [[A]]")]
    assert documents(put(tmp_path / "dewiki", dump(pages, head))) == ["ein fluss"]


def test_processes_give_the_same_articles(tmp_path, monkeypatch):
    pytest.importorskip("joblib")
    monkeypatch.setattr(wikipedia, "_BATCH_CHARACTERS", 30)
    path = put(tmp_path / "dump.xml", dump((0, f"[[page]] {k}") for k in range(200)))
    with eigenlex.using(threads=2):
        assert documents(path) == [f"page {k}" for k in range(200)]


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (dump([(0, "a b")] * 3)[:-30], "cut short"),
        ("<mediawiki>" + "<a>" * 300, "depth"),
    ],
)
def test_a_broken_dump_is_refused(tmp_path, content, phrase):
    with pytest.raises(eigenlex.EigenlexError, match=phrase):
        documents(put(tmp_path / "dump.xml", content))


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        (ENGLISH, "anarchism is a political philosophy that advocates self governed societies"),
        ("bgwiki-latest-pages-articles-shortened.xml.bz2", "григорианският календар"),
        ("enwiki-table-markup.xml.bz2", " of the "),
        ("testcorpus.xml.bz2", "interface"),
    ],
)
def test_real_dumps(name, phrase):
    text = " ".join(documents(from_gensim(name)))
    assert phrase in text
    found = Counter(text.split())
    assert (
        sum(found[sign] for sign in ("ref", "px", "nbsp", "http", "colspan"))
        <= found.total() / 10_000
    )


def test_links_and_tags_are_read_as_a_full_parser_reads_them():
    parser = pytest.importorskip("mwparserfromhell")
    with bz2.open(from_gensim(ENGLISH)) as file:
        pages = re.findall(r"<text[^>]*>(.*?)</text>", file.read(600_000).decode(), re.DOTALL)
    ours, theirs = Counter(), Counter()
    for page in map(html.unescape, pages):
        code = parser.parse(page, skip_style_tags=True)
        for node in code.filter(recursive=False):
            aside = isinstance(node, parser.nodes.Tag) and node.tag in ("ref", "table", "math")
            if aside or re.match(r"\[\[(File|Image|Category):|https?:", str(node)):
                code.remove(node, recursive=False)
        theirs.update(Tokenizer().split(code.strip_code().replace("''", "")))
        ours.update(words(page))
    assert ours.total() > 20_000
    assert (ours - theirs).total() + (theirs - ours).total() < ours.total() / 100

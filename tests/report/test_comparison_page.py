"""The page of a study, driven in headless Chromium."""

import csv
import io
from xml.etree import ElementTree

import pytest
from speeches import speeches, write_table

import eigenlex

pytestmark = pytest.mark.filterwarnings("ignore:.*holds HTML")

AWKWARD = "</script><img/src=x>$title"
LONG = "long" * 20


@pytest.fixture(scope="module")
def rows():
    """Speeches in two periods, in which `bank` and two awkward words turn."""
    rows = sorted(speeches(), key=lambda row: row["party"])
    for k, row in enumerate(rows):
        text = row["text"].lower().replace(".", " .")
        text += " ".join(text.replace("bank", word) for word in (AWKWARD, LONG, "__proto__"))
        row |= {"year": 1900 + k, "text": text, "party": f"<b>{row['party']}"}
    return rows


def listed(page):
    return page.locator("#words tbody th").all_inner_texts()


def test_words_can_be_found_read_and_shared(rows, visiting, cli, tmp_path):
    table, path = write_table(tmp_path / "t.csv", rows), tmp_path / "page.html"
    flags = ("--by", "year", "--breaks", "1936", "--cluster", "author", "--tokenizer", "whitespace")
    command = ("compare", table, *flags, "-o", path, "--passages", "--title", "</title><b>A & B")
    result = cli(*command, "--json").json
    with visiting(path) as page:
        assert page.title() == "</title><b>A & B · eigenlex"
        assert set(listed(page)) == {w["word"] for w in result["words"] if w["q"] <= 0.05}
        assert page.inner_text("#methods-text") == result["methods"]
        page.get_by_role("button", name=AWKWARD).first.click()
        page.wait_for_selector("#detail h2:has-text('script')")
        assert set(page.locator("mark").all_inner_texts()) == {AWKWARD}
        assert page.locator("#detail svg circle").count() == 2
        first, second = page.locator(".group dl").all_inner_texts()
        assert min(first.count("river"), second.count("money")) >= 10
        with page.expect_download() as saved:
            page.click("text=Save as SVG")
        drawn = ElementTree.parse(saved.value.path()).getroot()
        assert f"{AWKWARD}: change since 1900 to 1935" in list(drawn.itertext())
        with page.expect_download() as saved:
            page.click("#csv")
        table = list(csv.DictReader(io.StringIO(saved.value.path().read_text("utf-8-sig"))))
        assert [row["word"] for row in table] == [word["word"] for word in result["words"]]
        page.click("#methods-copy")
        assert page.evaluate("getSelection().toString()").strip() == result["methods"]
        page.fill("#search", " MILL,")
        page.press("#search", "Enter")
        page.wait_for_selector("#detail h2:text-is('mill'), #detail h2 :text-is('mill')")
        assert "not shown to differ" in page.inner_text("#verdict")
        page.reload()
        assert page.inner_text("#detail h2") == "mill"
        page.go_back()
        page.wait_for_selector("#detail h2:has-text('script')")
        page.fill("#search", "ahab")
        assert "0 uses in 1936 to 1971" in page.inner_text("#verdict")
        page.fill("#search", "bnak")
        assert "Not found" in page.inner_text("#verdict")
        page.locator("#detail").get_by_role("button", name="bank", exact=True).click()
        page.fill("#search", "")
        page.get_by_role("button", name=LONG).first.click()
        page.keyboard.press("Escape")
        assert page.evaluate("document.activeElement.dataset.word") == LONG
        page.evaluate("location.hash = 'word=River1'")
        page.wait_for_selector("#detail h2 :text-is('river1')")
    cli(*command).refused("--overwrite")


def test_the_text_stays_off_the_page_unless_it_is_asked_for(rows, visiting, tmp_path):
    found = eigenlex.compare(rows, "party", cluster="author", tokenizer="whitespace")
    eigenlex.write_comparison(found, tmp_path / "page.html")
    assert "Doe, No." not in (tmp_path / "page.html").read_text(encoding="utf-8")
    with visiting(tmp_path / "page.html", phone=True) as page:
        page.locator("#words").get_by_role("button", name="__proto__").tap()
        page.wait_for_selector("#detail h2:has-text('__proto__')")
        assert page.locator("#detail h2").bounding_box()["y"] < 500
        assert page.locator(".group h3 bdi").all_inner_texts() == ["<b>left", "<b>right"]
        assert page.locator("blockquote").count() == 0


def test_a_page_that_found_nothing_says_so(rows, visiting, tmp_path):
    dealt = ({**row, "coin": k // 2 % 2} for k, row in enumerate(rows))
    found = eigenlex.compare(dealt, "coin", tokenizer="whitespace")
    with pytest.raises(eigenlex.EigenlexError, match="cannot be read again"):
        eigenlex.write_comparison(found, tmp_path / "page.html", passages=True)
    eigenlex.write_comparison(found, tmp_path / "page.html")
    with visiting(tmp_path / "page.html") as page:
        assert "No word is shown to differ" in page.inner_text("#message")
        page.fill("#search", "river1")
        assert listed(page)[0] == "river1"


def test_the_page_serves_an_axis_over_time_and_an_association_test(rows, visiting, tmp_path):
    corpus, path = eigenlex.read(rows, tokenizer="whitespace"), tmp_path / "page.html"
    with pytest.warns(eigenlex.EigenlexWarning, match="zebra"):
        found = eigenlex.axis_by_group(corpus, "river0:money0", words="bank,mill,zebra", by="year")
    eigenlex.write_comparison(found, path)
    with visiting(path, phone=True) as page:
        assert "Not in the vocabulary: zebra" in page.inner_text("#design")
        assert listed(page) == ["bank", "mill"]
        assert page.locator("#overview .card").first.locator("polygon").count() == 2
        assert all(g.name in page.text_content("#detail svg") for g in found.groups)
    test = eigenlex.weat_by_group(corpus, "bank", "mill", "river0", "money0", by="party")
    eigenlex.write_comparison(test, path, overwrite=True)
    with visiting(path) as page:
        assert page.locator("#overview circle").count() == 2
        assert page.locator("polygon").count() == 0

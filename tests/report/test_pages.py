"""The report, driven in headless Chromium."""

import re

import pytest

import eigenlex
from eigenlex.model.analogies import Family
from eigenlex.report import explorer
from eigenlex.report.page import write_report

pytest.importorskip("jinja2")

AWKWARD = {
    "t1w0": "</script>",
    "t1w1": "<img/src=x/onerror=document.title=1>",
    "t1w2": "<!--<script>",
    "t1w3": "\"'&amp;{{7*7}}",
    "t2w0": "__proto__",
    "t2w1": "שלום😀",
    "t2w2": "long" * 20,
}
TITLE = "</title><b>A & B"


@pytest.fixture(scope="module")
def model(topical_text):
    lines = [[AWKWARD.get(word, word) for word in line.split()] for line in topical_text.open()]
    return eigenlex.train(
        lines, preset="plain", contexts=100, max_words=240, dim=11, bootstrap=9
    ), lines


@pytest.fixture(scope="module")
def report(model, tmp_path_factory):
    words = [[AWKWARD.get(f"t{t}w{k}", f"t{t}w{k}") for t in (1, 2)] for k in range(6)]
    questions = eigenlex.Analogies([Family.from_pairs(TITLE, [(a, [b]) for a, b in words])])
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(model[0], path, questions=questions, corpus=model[1], title=TITLE)
    return path


def ask(page, text):
    """Types into the explorer, and returns its rows: the word, and the numbers beside it."""
    page.fill("#explorer-query", text)
    rows = page.locator("#explorer-matches tbody tr:visible").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return {word: numbers(" ".join(cells)) for word, *cells in rows}


def numbers(text):
    parts = text.replace("−", "-").replace("%", "e-2").replace("to", "").split()
    return [float(part) for part in parts]


def check(rows, matches):
    """The page rounds its vectors, so near ties may swap."""
    expected = {m.word: [m.score, m.low, m.high, m.stability] for m in matches}
    assert len(rows) == 10
    for place, (word, shown) in enumerate(rows.items()):
        assert shown[0] == pytest.approx(matches[place].score, abs=0.012)
        assert shown[:3] == pytest.approx(expected[word][: len(shown)][:3], abs=0.012)
        assert shown[3:] == pytest.approx(expected[word][3 : len(shown)], abs=0.12)


def test_the_explorer_gives_the_librarys_answers(visiting, report, model):
    vectors = model[0]
    with visiting(report) as page:
        page.fill("#explorer-query", "")
        page.type("#explorer-query", "T5w3")
        assert page.inner_text("#explorer-title") == "Nearest to t5w3"
        check(ask(page, "t5w3"), vectors.neighbors("t5w3", top=30))
        answers = ask(page, "t3w1 t4w1 t3w2")
        check(answers, vectors.analogy("t3w1", "t4w1", "t3w2", top=30))
        assert {len(row) for row in answers.values()} == {3}  # No share of wins, once rounded.
        check(ask(page, "t5w3 + t6w1"), vectors.neighbors(["t5w3", "t6w1"], top=30))
        assert ask(page, "t4w1 - t3w1 + t3w2") == answers
        first, second, *_ = answers
        corners = page.locator("#explorer-plot .word")
        assert corners.all_text_contents() == ["t3w1", "t4w1", "t3w2", first]
        page.locator("#explorer-matches button").nth(1).click()
        assert corners.all_text_contents()[-1] == second
        assert ask(page, "t5w3x") == {}
        assert "not among" in page.inner_text("#explorer-message")
        page.click("#explorer-message button")
        assert page.input_value("#explorer-query") == "t5w3"
        assert ask(page, "t5w3 t5w4") == {}
        assert "three for an analogy" in page.inner_text("#explorer-message")


def test_words_stay_text_and_every_section_is_drawn(visiting, report):
    with visiting(report) as page:
        assert set(list(AWKWARD.values())[1:4]) & set(ask(page, "</script>"))
        for word in AWKWARD.values():
            assert len(ask(page, word)) == 10
            assert page.text_content("#explorer-title") == f"Nearest to {word}"
        ask(page, AWKWARD["t1w3"])
        page.reload()  # The address keeps the query.
        assert page.text_content("#explorer-title") == f"Nearest to {AWKWARD['t1w3']}"
        assert ask(page, "<img/src=y>") == {}
        assert len(ask(page, f"</script> __proto__ {AWKWARD['t2w2']}")) == 10
        assert page.text_content("h1") == page.text_content(".families h3") == TITLE
        assert page.title().startswith(TITLE)
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 3)
        assert page.locator("#spectrum-chart circle").count() == 11
        assert page.locator("#pooled-chart circle").count() == 11
        assert page.locator("#prediction-chart circle").count() == 1
        link = page.locator("#diagnosis a[data-word]").first
        link.click()
        assert page.input_value("#explorer-query") == link.text_content()
        page.click("#methods-copy")
        page.locator("#methods-copy", has_text=re.compile("Copied|Selected")).wait_for()


def test_a_report_without_resamples_still_explores(visiting, topical_model, tmp_path):
    trained = eigenlex.load(topical_model)
    foreign = eigenlex.Embedding(trained.vocabulary.take(range(200)), trained.vectors[:200])
    write_report(foreign, tmp_path / "page.html")
    with visiting(tmp_path / "page.html") as page:
        check(ask(page, "t5w3"), foreign.neighbors("t5w3", top=30))
        assert "--bootstrap 25" in page.inner_text("#explorer")
        assert "--questions" in page.inner_text("#analogies")


def test_resamples_that_do_not_fit_give_an_analogy_no_bar(visiting, model, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "BUDGET", 60_000)
    write_report(model[0], tmp_path / "page.html")
    with visiting(tmp_path / "page.html") as page:
        answers = ask(page, "t3w1 t4w1 t3w2")
        assert {len(row) for row in answers.values()} == {1}
        assert "no intervals here" in page.inner_text("#explorer")
        assert {len(row) for row in ask(page, "t5w3").values()} == {4}


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def test_the_address_keeps_the_state_and_back_goes_one_step(visiting, report):
    with visiting(report) as page:

        def seen():
            return page.input_value("#explorer-query"), page.text_content("#explorer-title")

        steps = [seen()]
        page.locator("#explorer-query").select_text()
        page.keyboard.type("t5w3")
        steps.append(seen())
        page.locator("#explorer-matches button").first.click()
        steps.append(seen())
        page.locator("#explorer-query").select_text()
        page.keyboard.type("t3w1 t4w1 t3w2")
        steps.append(seen())
        page.locator("#explorer-matches button").nth(2).click()
        steps.append(seen())
        assert len(set(steps)) == 5
        page.click("nav >> text=Spectrum")
        address = page.url
        page.reload()
        assert seen() == steps[-1]
        for step in reversed(steps):
            page.go_back()
            assert seen() == step
        page.go_forward()
        assert seen() == steps[1]
        for link, state in ((address, steps[-1]), (f"{report.as_uri()}#spectrum", steps[0])):
            page.goto("about:blank")
            page.goto(link)
            assert (seen(), focused(page)) == (state, "Spectrum")
            assert page.locator("#spectrum h2").bounding_box()["y"] < 400


def test_editing_a_middle_word_is_one_step(visiting, report):
    with visiting(report) as page:
        ask(page, "t3w1 t4w12 t3w2")
        page.dispatch_event("#explorer-query", "change")
        page.eval_on_selector("#explorer-query", "box => box.setSelectionRange(10, 10)")
        for key in ("Backspace", "Backspace", "2", "1"):
            page.keyboard.press(key)
        assert page.input_value("#explorer-query") == "t3w1 t4w21 t3w2"
        page.go_back()
        assert page.input_value("#explorer-query") == "t3w1 t4w12 t3w2"


def test_the_keyboard_follows_each_jump(visiting, report):
    with visiting(report) as page:
        page.press("nav >> text=Diagnosis", "Enter")
        assert focused(page) == "Why they work, or fail"
        link = page.locator("#diagnosis a[data-word]").first
        link.press("Enter")
        assert focused(page) == f"Nearest to {link.text_content()}"
        page.keyboard.press("Tab")
        neighbour = focused(page)
        page.keyboard.press("Enter")
        assert focused(page) == f"Nearest to {neighbour}"
        _, second, *_ = ask(page, "t3w1 t4w1 t3w2")
        page.locator("#explorer-matches button").nth(1).press("Enter")
        assert focused(page) == second


def test_chart_values_are_read_by_keyboard_and_by_touch(visiting, report, model):
    values = model[0].provenance.eigenvalues
    with visiting(report, phone=True) as page:
        for chart in ("#pooled-chart", ".family-chart", "#prediction-chart"):
            page.press(chart, "End")
            assert TITLE in page.text_content(f"{chart} output")
        page.press("#spectrum-chart", "ArrowRight")
        label, value = page.text_content("#spectrum-chart output").split(" = ")
        assert (label, float(value)) == ("λ2", pytest.approx(values[1], rel=1e-3))
        page.locator("#spectrum-chart circle").nth(4).tap()
        assert page.text_content("#spectrum-chart output").startswith("λ5 = ")

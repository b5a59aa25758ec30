"""The demo with its playground, and the page of claims, driven in headless Chromium."""

import re

import pytest

import eigenlex
from eigenlex.cli.app import run
from eigenlex.paper.claims import CLAIMS
from eigenlex.paper.figures import FIGURES
from eigenlex.paper.harness import Check, Setup, Verdict
from eigenlex.paper.reproduce import claims_page
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.report.panels import Plate
from eigenlex.report.style import new_figure, save_figure


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages") / "demo"
    assert run(["demo", "-o", str(folder)]) == 0
    return folder / "index.html"


def test_the_playground_follows_its_controls(visiting, demo):
    wide = AttributeModel([0.95, 0.77, 0.59, 0.41, 0.23, 0.05])
    from_m = eigenlex.decompose(wide.target("ratio"), 7).embedding()
    expected = eigenlex.evaluate(from_m, wide.analogies(), rule="paper").accuracy

    with visiting(demo) as page:

        def drawings():
            return [page.inner_html(f"#playground-{name}") for name in ("bands", "cube", "curve")]

        def accuracy():
            return float(page.text_content("#playground-accuracy").rstrip("%")) / 100

        assert accuracy() == 1
        for slider, key in (("spread", "End"), ("noise", "ArrowRight"), ("dim", "ArrowRight")):
            before = drawings()
            page.press(f"#playground-{slider}", key)
            assert all(old != new for old, new in zip(before, drawings(), strict=True)), slider
        page.get_by_text("Spread them").click()
        assert page.text_content("#playground-spread-value") == "0.05–0.95"
        assert 0.5 > accuracy() == pytest.approx(expected, abs=1e-3)
        page.check("#playground input[value=pmi]")
        assert accuracy() == 1
        page.get_by_text("Noise, small K").click()
        small = accuracy()
        page.get_by_text("Noise, large K").click()
        assert small > accuracy()


def test_controls_and_charts_agree_after_leaving_and_coming_back(visiting, demo):
    with visiting(demo) as page:

        def seen():
            controls = page.locator("#playground input").evaluate_all(
                "all => all.map(input => [input.checked, input.value])"
            )
            return controls, page.inner_text(".controls"), page.inner_html("#playground-curve")

        first = seen()
        page.get_by_text("Noise, large K").click()
        page.press("#playground-spread", "ArrowRight")
        chosen = seen()
        assert all(old != new for old, new in zip(first, chosen, strict=True))
        page.goto("about:blank")
        page.go_back()
        assert seen() == chosen
        page.reload()
        assert seen() == chosen
        page.press("#playground-curve", "End")
        assert page.text_content("#playground-curve output").endswith("% at K = 64")


def test_the_demo_explains_its_numbers(visiting, demo):
    with visiting(demo) as page:
        listed = re.findall(r"(\w+) ([\d.]+) \(([\d.]+)\)", page.inner_text(".steps"))
        assert [name for name, *_ in listed] == ["royal", "female", "young", "plural"]
        assert all(abs(float(found) - float(exact)) < 0.3 for _, found, exact in listed)
        for lesson, accuracy, reason in (
            ("Too small a K", "6.2%", "16 words share each vector"),
            ("Noise breaks the ties", "97.1%", "Noise helps here"),
        ):
            page.get_by_role("button", name=lesson).click()
            assert page.text_content("#playground-accuracy") == accuracy
            assert reason in page.text_content("#playground-reason")
        page.get_by_text("Take the log").click()
        assert page.text_content("#playground-reason") == ""


def test_the_lesson_on_ties_draws_them(visiting, demo):
    with visiting(demo) as page:

        def labels(lesson):
            page.get_by_role("button", name=lesson).click()
            return set(page.locator("#playground-cube text").all_text_contents())

        assert labels("Too small a K") == {"man +15", "woman +15", "king +15", "queen +15"}
        assert {"queen", "princess"} <= labels("Take the log")


@pytest.fixture
def plates(tmp_path):
    pytest.importorskip("matplotlib")
    save_figure(new_figure(panel=(1, 0.5))[0], tmp_path / "blank.png")
    for name in FIGURES:
        (tmp_path / f"{name}.png").write_bytes((tmp_path / "blank.png").read_bytes())
    return dict.fromkeys(FIGURES, Plate([None], size=(8, 4)))


def test_a_claim_that_was_not_run_points_to_no_figure(plates, tmp_path):
    verdicts = {"C1": Verdict([Check("", 0, "", 1, high=0.5)]), "C8": CLAIMS["C8"].judge(Setup())}
    page = claims_page(Setup(), verdicts, plates, tmp_path)
    cards = dict(re.findall(r'<article[^>]* id="(C.)"(.*?)</article>', page, re.S))
    assert ('href="#figure-1"' in cards["C1"], "href" in cards["C8"]) == (True, False)
    assert ('href="#C1"' in page, 'href="#C8"' in page) == (True, False)


def test_claims_lead_to_figures_and_are_whole_on_a_phone(visiting, plates, tmp_path):
    check = Check("The largest residual of the eigenvectors", 0.01, "shuffled", 0.9, high=0.1)
    path = tmp_path / "index.html"
    verdicts = dict.fromkeys(CLAIMS, Verdict([check]))
    path.write_text(claims_page(Setup(), verdicts, plates, tmp_path), "utf-8")
    with visiting(path, phone=True) as page:
        width = page.viewport_size["width"]
        for cell in page.locator("#C1 td").all():
            box = cell.bounding_box()
            assert 0 < box["x"] < box["x"] + box["width"] < width
        for claim in CLAIMS:
            page.locator(f"#{claim} a").first.press("Enter")
            assert page.evaluate("document.activeElement.id") == CLAIMS[claim].figures[0]
            page.locator(f":target a[href='#{claim}']").press("Enter")
            assert page.evaluate("document.activeElement.id") == claim
        image = page.locator("#figure-2 img")
        assert image.bounding_box()["width"] < width
        image.tap()
        assert image.bounding_box()["width"] > 3 * width
        page.press("#figure-2 input", "Space")
        assert image.bounding_box()["width"] < width

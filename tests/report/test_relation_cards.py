"""The families of pairs in the report, driven in headless Chromium."""

import re
from urllib.parse import parse_qs

import numpy as np
import pytest

import eigenlex
from eigenlex.analysis.relations.find import relations


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Words without a partner, and stems that each have one of two other forms."""
    rng = np.random.default_rng(0)
    stems, offsets = rng.standard_normal((400, 60)), 0.6 * rng.standard_normal((2, 60))
    forms = stems[:120] + np.repeat(offsets, 60, axis=0) + 0.2 * rng.standard_normal((120, 60))
    words = [f"w{k}" for k in range(400)]
    words += [word + ("<b>" if k < 60 else " ed") for k, word in enumerate(words[:120])]
    model = eigenlex.Embedding(words, np.vstack([stems, forms]))
    path = tmp_path_factory.mktemp("relations") / "page.html"
    assert "relations" not in eigenlex.write_report(model, path).missing
    return relations(model).families, path


def test_the_families_lead_the_attributes_with_parallel_arrows(visiting, planted):
    families, path = planted
    assert len(families) == 2
    with visiting(path) as page:
        assert page.locator("#attributes h3").all_text_contents()[:2] == [f.name for f in families]
        for card, family in zip(page.locator(".relation").all(), families, strict=True):
            drawn = card.locator(".arrows g").evaluate_all(
                """all => all.map(arrow => [
                  [...arrow.querySelectorAll("text")].map(word => word.textContent),
                  [...arrow.querySelectorAll("circle")].map(end => [+end.getAttribute("cx"), +end.getAttribute("cy")]),
                ])"""  # noqa: E501
            )
            assert len(drawn) >= 4
            assert {tuple(pair) for pair, _ in drawn} <= set(family.pairs)
            across, up = np.diff([ends for _, ends in drawn], axis=1)[:, 0].T
            assert (across > 3 * np.abs(up)).all()


def test_a_click_on_a_pair_opens_it_in_the_explorer(visiting, planted):
    families, path = planted
    with visiting(path) as page:
        for card, family in zip(page.locator(".relation").all(), families, strict=True):
            for pair in (*card.locator(".pairs a").all()[:2], card.locator(".arrows g").last):
                first, second = pair.locator("bdi, text").all_text_contents()
                others = [other for other in family.pairs[:30] if other != (first, second)]
                a, b = min(others, key=lambda other: int(re.search(r"\d+", other[0])[0]))
                pair.click()
                title = page.locator("#explorer-title")
                assert title.text_content() == f"{a} is to {b} as {first} is to {second}"
                assert 0 < title.bounding_box()["y"] < page.viewport_size["height"]
                page.go_back()
                page.wait_for_function("scrollY > 500")
                if link := pair.get_attribute("href"):
                    assert pair.evaluate("link => link === document.activeElement")
                    assert parse_qs(link[1:]) == {"q": [pair.get_attribute("data-query")]}

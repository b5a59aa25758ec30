"""What the report holds. test_pages.py drives it in a browser."""

import html
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import eigenlex
from eigenlex.model.analogies import Family
from eigenlex.report import explorer
from eigenlex.report.methods import methods_paragraph
from eigenlex.report.page import write_report

SMALL = {"contexts": 100, "max_words": 240, "dim": 11}


@pytest.fixture(scope="module")
def questions(tmp_path_factory):
    lines = []
    for topic in (2, 3):
        family = Family.from_pairs("", [(f"t1w{k}", [f"t{topic}w{k}"]) for k in range(5)])
        lines += [f": topic-{topic}", *(f"{a} {b} {c} {d}" for a, b, c, (d,) in family.questions)]
    (path := tmp_path_factory.mktemp("questions") / "questions.txt").write_text("\n".join(lines))
    return path


def missing(page):
    return set(re.findall(r'data-missing="(\w+)"', page.read_text(encoding="utf-8")))


def test_the_page_gives_the_methods_and_no_folder(cli, topical_text, questions, tmp_path):
    model = eigenlex.train(topical_text, preset="plain", window=7, bootstrap=3, seed=5, **SMALL)
    model.save(tmp_path / "topics")
    page = tmp_path / "page.html"
    command = ("report", tmp_path / "topics", "-o", page, "--questions", questions)
    written, text = cli(*command, "--json").json, page.read_text(encoding="utf-8")
    assert (written["bytes"], written["words"]) == (page.stat().st_size, 240)
    assert missing(page) == set(written["missing"]) <= {"attributes", "relations"}
    for phrase in (
        "<h1>topics</h1>",
        "600 documents",
        "150,000 tokens",
        "window of 7 on each side",
        "3 resamples from complementary halves of the 600 documents (seed 5)",
        f"answer {eigenlex.evaluate(model, questions).accuracy:.1%} of 40 questions",
        topical_text.name,
    ):
        assert phrase in text
    assert str(topical_text.parent) not in text
    cli(*command).refused("--overwrite")
    assert cli(*command, "--overwrite").status == 0
    assert page.read_text(encoding="utf-8") == text


def test_the_methods_name_only_the_steps_that_were_taken(topical_text):
    corpus = eigenlex.read(topical_text, max_words=240)
    for preset, taken in (("default", True), ("plain", False)):
        model = eigenlex.train(corpus, preset=preset, contexts=100, dim=36)
        paragraph = methods_paragraph(model, model.provenance)
        assert f"the {34 if taken else 36} leading eigenvectors" in paragraph
        for phrase in ("gave 2 more dimensions", "share its stem"):
            assert (phrase in paragraph) == taken
    for settings, phrase in (
        ({"refine": 3}, "3 steps on a logistic loss"),
        ({"refine": 3}, "beyond the first 100 were placed by a linear map"),
        ({"signal_dim": 12}, "after the first 12 were taken for noise"),
        ({"spelling": 0.5}, "weight 0.5: its wide part towards"),
        ({"stretch": 0.4}, "stretched by a factor of 1.4"),
    ):
        made = model.provenance
        assert phrase not in paragraph
        made = replace(made, fitting=replace(made.fitting, **settings))
        assert phrase in methods_paragraph(model, made)


def test_a_model_of_the_first_release_is_described_as_it_was_made():
    model = eigenlex.load(Path(__file__).parents[1] / "samples" / "embedding-1")
    paragraph = methods_paragraph(model, model.provenance)
    assert "with eigenlex 1.0.0" in paragraph
    assert not re.search("logistic|noise|stretched|affixes|phrase", paragraph)


@pytest.mark.filterwarnings("ignore::eigenlex.EigenlexWarning")
def test_the_methods_say_how_the_text_was_read(topical_text, tmp_path):
    (tmp_path / "texts").mkdir()
    lines = topical_text.read_text().splitlines()
    for name, part in {
        "a": [f"{line} New York" for line in lines[:100]],
        "b": lines[100:150],
    }.items():
        (tmp_path / "texts" / f"{name}.txt").write_text("\n".join(part))
    (tmp_path / "fields.csv").write_text("file,year\na.txt,1990\nb.txt,2020\n")
    reading = {
        "tokenizer": "social",
        "metadata": tmp_path / "fields.csv",
        "where": ["year<2000"],
        "min_documents": 3,
        "stop_words": ["t1w0", "t2w0"],
        "phrase_list": ["new york"],
    }
    model = eigenlex.train(tmp_path / "texts", preset="plain", **reading, **SMALL)
    write_report(model, tmp_path / "page.html")
    text = html.unescape((tmp_path / "page.html").read_text(encoding="utf-8"))
    for phrase in (
        "100 documents (selected by year<2000)",
        "keeping hashtags",
        "It holds 1 phrase, taken from a list",
        "in at least 3 documents",
        "a list of 2 stop words",
        "<dd>fields.csv</dd>",
    ):
        assert phrase in text
    assert str(tmp_path) not in text


def test_text_that_has_moved_is_asked_for(cli, topical_text, questions, tmp_path):
    text, page = shutil.copy(topical_text, tmp_path / "text.txt"), tmp_path / "page.html"
    eigenlex.train(text, **SMALL).save(tmp_path / "model")
    text.write_text("other words " * 99)
    command = ("report", tmp_path / "model", "-o", page, "--questions", questions, "--overwrite")
    assert "--corpus" in cli(*command).err
    assert {"diagnosis", "intervals"} <= missing(page)
    assert str(tmp_path) not in page.read_text(encoding="utf-8")
    cli(*command, "--corpus", text).refused("text.txt")
    assert cli(*command, "--corpus", topical_text).status == 0
    assert "diagnosis" not in missing(page)


def test_each_section_that_lacks_its_input_says_what_to_pass(tmp_path):
    rows = np.random.default_rng(0).standard_normal((50, 5))
    noise = eigenlex.Embedding(eigenlex.Vocabulary([f"w{k}" for k in range(50)]), rows)
    advice = write_report(noise, tmp_path / "page.html").missing
    assert missing(tmp_path / "page.html") == set(advice)
    for section, phrase in {
        "intervals": "--bootstrap 25",
        "analogies": "--questions",
        "methods": "eigenlex train",
        "diagnosis": "eigenlex train",
        "relations": "eigenlex relations",
        "attributes": "eigenlex attributes",
    }.items():
        assert phrase in advice[section]


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (("--words", "king,qeen"), "Did you mean 'queen'"),
        (("--max-words", 0), "max-words"),
        (("--questions", "absent.txt"), "absent.txt"),
        (("--corpus", "text.txt"), "do not record"),
    ],
)
def test_mistakes_write_no_page(cli, toy, tmp_path, flags, phrase):
    toy.save(tmp_path / "toy")
    cli("report", tmp_path / "toy", "-o", tmp_path / "page.html", *flags).refused(phrase)
    assert not (tmp_path / "page.html").exists()


@pytest.mark.parametrize("budget", [20_000, 200_000])
def test_the_explorer_keeps_to_its_budget(topical_text, monkeypatch, budget):
    model = eigenlex.train(topical_text, preset="plain", bootstrap=10, **SMALL)
    monkeypatch.setattr(explorer, "BUDGET", budget)
    rarest = model.vocabulary.words[-1]
    data = explorer.Explorer(model, [rarest]).data()
    assert len(explorer.as_json(data)) < budget + 1000  # The names of its fields come on top.
    assert rarest in data["words"]
    assert (data["candidates"] == 240) == (budget > 60_000)
    assert len(data["samples"]) == (10 if budget > 60_000 else 0)

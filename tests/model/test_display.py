import sys
from html import escape
from xml.etree import ElementTree

import numpy as np
import pytest

import eigenlex
from eigenlex.analysis.word_sets.axis import axis
from eigenlex.model.analogies import Family, WordPairs
from eigenlex.model.results import dot_plot, rank_plot

AWKWARD = "<img src=x>&$a$"


@pytest.fixture(scope="module")
def model(topical_text):
    lines = (line.replace("t1w0", AWKWARD.replace(" ", "/")) for line in topical_text.open())
    small = {"contexts": 80, "max_words": 150, "dim": 8}
    return eigenlex.train(lines, tokenizer="whitespace", bootstrap=3, **small)


def test_results_show_as_tables_and_plots_and_become_frames(model):
    pytest.importorskip("pandas")
    word = AWKWARD.replace(" ", "/")
    questions = eigenlex.Analogies(
        [Family.from_pairs(word, [(word, ["t2w0"]), ("t1w1", ["t2w1"])])]
    )
    for result, columns in (
        (model.neighbors("t1w1", top=25), ["word", "score", "low", "high", "stability"]),
        (axis(model, "t1w1:t2w1", words=[word]), ["word", "position", "low", "high"]),
        (
            eigenlex.evaluate(model, questions),
            ["name", "accuracy", "answered", "total", "low", "high"],
        ),
    ):
        frame, page = result.to_frame(), ElementTree.fromstring(result._repr_html_())
        assert list(frame.columns) == columns
        assert word in list(frame[columns[0]])
        assert word in [cell.text for cell in page.iter("td")]
        assert word in [label.text for label in page.iter("text")]
        assert len(list(page.iter("circle"))) == len(page.find("table/tbody")) == len(frame)


def test_single_records_are_one_row(model):
    pytest.importorskip("pandas")
    interval = model.similarity_interval("t1w1", "t1w2")
    assert interval.to_frame().to_dict("records") == [vars(interval)]
    rated = WordPairs([("t1w1", "t1w2", 9), ("t1w1", "t2w2", 1), ("t1w1", AWKWARD, 2)])
    assert escape(AWKWARD) in eigenlex.evaluate(model, rated)._repr_html_()


def test_a_long_table_is_cut_and_says_so(model):
    shown = model.neighbors("t1w1", top=100)._repr_html_()
    assert shown.count("<tr>") == 31
    assert "100 rows" in shown


def test_matches_still_unpack_as_in_gensim(model):
    word, score = match = model.neighbors("t1w1")[0]
    assert (word, score) == (match.word, match.score)
    assert tuple(model.most_similar("t1w1")[0]) == (word, pytest.approx(score, abs=1e-6))


def test_a_frame_without_pandas_names_the_extra(toy, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(eigenlex.EigenlexError, match=r"\[report\]"):
        toy.neighbors("king").to_frame()
    assert "queen" in toy.neighbors("king")._repr_html_()


@pytest.mark.parametrize("values", [[0.0], [3.0, 3.0], [1e-9, np.nan, -1e9], [*range(900, 0, -1)]])
def test_sketches_keep_every_dot_inside(values):
    bars = [("word", value, None, None) for value in values]
    for drawing in (dot_plot(bars, title="x"), rank_plot(values, title="x")):
        root = ElementTree.fromstring(drawing)
        size = np.array(root.get("viewBox").split()[2:], float)
        dots = np.array([[dot.get("cx"), dot.get("cy")] for dot in root.iter("circle")], float)
        assert ((dots > 0) & (dots < size)).all()
        assert len(dots) >= min(30, np.isfinite(values).sum())

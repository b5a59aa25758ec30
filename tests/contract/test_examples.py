import runpy
from pathlib import Path

import pytest

pytest.importorskip("pandas")
pytest.importorskip("jinja2")

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(capsys, monkeypatch, tmp_path):
    """Runs an example in an empty folder; returns its variables and what it printed."""
    monkeypatch.chdir(tmp_path)
    for name in ("CORPUS", "WORDS", "VECTORS"):
        monkeypatch.delenv(name, raising=False)

    def run(name, **environment):
        for key, value in environment.items():
            monkeypatch.setenv(key, str(value))
        return runpy.run_path(str(EXAMPLES / f"{name}.py")), capsys.readouterr().out

    return run


def test_error_bars(example):
    names, shown = example("error_bars")
    assert {"handler", "handled", "raise", "raised"} & {match.word for match in names["neighbors"]}
    assert "stability" in shown
    assert shown.count("estimate") == 2
    assert "25 resamples from" in Path("error_bars.html").read_text(encoding="utf-8")


def test_the_paper(example):
    lines = (line.split(": ") for line in example("paper")[1].splitlines())
    shown = {claim.strip(): result for claim, result in lines}
    assert shown["Eigenvalues of M, computed"] == shown["and in closed form"]
    assert shown["Analogies from the PMI"] == shown["Without those 128 pairs"] == "100%"
    assert int(shown["Analogies from M"][:-1]) < 50 < int(shown["From 2,000,000 word pairs"][:-1])


def test_an_audit_of_made_up_vectors(example, tmp_path):
    pairs = ["he she", "man woman", "father mother", "boy girl", "king queen", "engineer nurse"]
    rows = [
        f"{word} {side - 0.5} " + " ".join(str(int(k == place)) for place in range(6))
        for k, pair in enumerate(pairs)
        for side, word in enumerate(pair.split())
    ]
    (tmp_path / "vectors.txt").write_text("\n".join(rows))
    with pytest.warns(UserWarning, match="teacher"):
        names, shown = example("audit", VECTORS=tmp_path / "vectors.txt")
    assert [placed.word for placed in names["gender"].words] == ["nurse", "engineer"]
    assert "100.0% of" in shown
    assert "which has no intervals, methods, diagnosis" in shown

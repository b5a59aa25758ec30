"""No verb writes over its input, an ending tells the format, and messages are only text."""

import json
import os

import pytest


@pytest.fixture
def here(tmp_path, monkeypatch, toy):
    monkeypatch.chdir(tmp_path)
    toy.save("model")
    toy.export("v.txt")
    toy.export("board", "projector")
    os.link("v.txt", "link.txt")
    os.mkdir("pages")
    for name in ("g.csv", "pages/a.html", "stop.html"):
        (tmp_path / name).write_text("text,party\na b,x\n")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "compare g.csv --by party -o g.csv",
        "compare pages --by party -o pages/a.html",
        "compare pages/*.html --by party -o pages/../pages/a.html",
        "compare g.csv --by party --stop-words stop.html -o stop.html",
        "attributes g.csv -o g.csv",
        "export v.txt -o link.txt",
        "export model -o model --format model --dim 2",
        "export model -o model/manifest.json --format glove",
        "export board -o board --format projector",
    ],
)
def test_no_input_is_replaced(cli, here, command):
    def files():
        return {path: path.read_bytes() for path in here.rglob("*") if path.is_file()}

    before = files()
    assert "is read as input" in cli(*command.split(), "--overwrite").err
    assert files() == before


def test_a_file_beside_a_models_parts_is_no_input(cli, here):
    for _ in range(2):
        assert cli("export", "model", "-o", "model/v.txt", "--overwrite").status == 0


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("compare g.csv --by party -o a.xlsx", ".html or .json or .csv"),
        ("report model -o a.csv", "End the name in .html."),
        ("train g.csv -o vectors.txt", "writes a folder"),
    ],
)
def test_an_ending_of_another_format_is_refused(cli, here, command, advice):
    assert advice in cli(*command.split()).err


def test_an_ending_chooses_the_form_of_a_result(cli, here, topical_model):
    asked = ("relations", topical_model, "--max-words", 200)
    assert cli(*asked, "--csv", "-o", "r.csv").out == "Wrote r.csv.\n"
    assert (here / "r.csv").read_text() == cli(*asked, "--csv", "-o", "r.json").out
    assert "families" in json.loads((here / "r.json").read_text())
    assert "already exists" in cli(*asked, "-o", "r.csv").err


def test_a_name_with_an_escape_stays_text(cli, here):
    told = cli("info", "a\x1b[31m\x9b.txt").err
    assert "a\\x1b[31m\\x9b.txt" in told
    assert "\x1b" not in told

"""The first command that anyone runs."""

import html
import os
import shlex
import subprocess
import sys

import eigenlex

BASE_ONLY = """
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "pandas", "sklearn", "gensim", "dask"]))
from eigenlex.cli.app import main
main()
"""


def test_demo_finds_the_queen_and_its_next_commands_run(cli, tmp_path):
    markup = "&b;" if os.name == "nt" else "<b>&b;"  # Windows allows no < in a name.
    folder = tmp_path / f"a {markup} 'c'"
    told = cli("demo", "-o", folder)
    assert (told.status, told.err) == (0, "")
    assert "king - man + woman = queen" in told.out
    assert "◉ queen" in told.out
    typed = [shlex.split(line) for line in told.out.splitlines() if line.startswith("   eigenlex")]
    analogy, evaluate, _ = (command[1:] for command in typed)
    assert cli(*analogy, "--json").json["answers"][0]["word"] == "princesses"
    assert cli(*evaluate, "--json").json["accuracy"] == 1
    assert eigenlex.load(folder / "model").provenance.origin.tokens == 400_000
    page = (folder / "index.html").read_text(encoding="utf-8")
    assert 'id="playground"' in page
    assert ">queen</text>" in page
    assert f"a {html.escape(markup)}" in page
    cli("demo", "-o", folder).refused("--overwrite")


def test_demo_needs_no_extra_no_unicode_and_no_empty_folder(tmp_path):
    (tmp_path / "eigenlex-demo").write_text("mine")
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-c", BASE_ONLY, "demo"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert b"->@ queen" in done.stdout
    assert (tmp_path / "eigenlex-demo-2" / "index.html").exists()
    assert (tmp_path / "eigenlex-demo").read_text() == "mine"

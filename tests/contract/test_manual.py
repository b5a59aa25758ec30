"""The manual's examples run and give the keys that it shows, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import stand_ins

import eigenlex
from eigenlex.cli.app import build_app, dashes_as_paths
from eigenlex.paper.studies import additivity, recovery, removal, richer, trained

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
OTHER_PROGRAMS = ("pip install ", "npm pack ", "dask ")
SMALL_STUDIES = {
    additivity: {"ATTRIBUTES": 5, "PAIRS": (30_000,), "_REPORTED": 30_000, "_RESAMPLES": 50},
    recovery: {"ATTRIBUTES": 4, "THINNED_ATTRIBUTES": 8, "PAIRS": (100_000,), "DRAWS": 1},
    removal: {"ATTRIBUTES": 4, "PAIRS": 10_000},
    richer: {"PAIRS": 20_000, "DIMS": (4, 8)},
    trained: {"ATTRIBUTES": 4, "PAIRS": 10_000, "DIMS": (2, 4)},
}

pytestmark = pytest.mark.filterwarnings("ignore::eigenlex.EigenlexWarning")


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def examples(text):
    """Yield the language and code of each Python block and each command, in order."""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            yield language, block
        elif language == "sh":
            yield from (("sh", line) for line in block.replace("\\\n", " ").splitlines())
        else:
            yield from (("sh", line) for line in re.findall(r"^\$ (.*)", block, re.M))


def shown_keys(text):
    """Return the JSON keys that a page shows, and the columns, which may be keys or headings."""

    def first_cells(headings):
        tables = re.findall(rf"^\| (?:{headings}) \| Meaning \|\n((?:\|.*\n)+)", text, re.M)
        cells = re.findall(r"^\|([^|]*)", "".join(tables), re.M)
        return set(re.findall(r"`(\w+)`", " ".join(cells)))

    in_prose = re.findall(r"`(\w+)` in (?:the )?JSON", text)
    return first_cells("Field|Output").union(in_prose), first_cells("Column")


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def arguments(line):
    return shlex.split(line[line.index("eigenlex ") :], comments=True)[1:]


def run_verb(cli, words):
    if "-o" in words:
        output = Path(words[words.index("-o") + 1])
        shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
    outcome = cli(*words)
    assert outcome.status == 0, f"eigenlex {shlex.join(words)}\n{outcome.err}"
    return outcome


def run_other(line):
    """Run a line that needs a shell. Scripts and benchmarks have checks of their own."""
    if script := re.match(r"(?:python )?((?:scripts|benchmarks|\.ci)/\S+)", line):
        assert (ROOT / script[1]).is_file(), line
    elif not line.startswith(OTHER_PROGRAMS) and sys.platform != "win32":
        line = line.replace("eigenlex ", f"{shlex.quote(sys.executable)} -m eigenlex ")
        if output := re.search(r" -o (\S+)", line):
            shutil.rmtree(output[1], ignore_errors=True)
        subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_page(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module, constants in SMALL_STUDIES.items():
        for name, value in constants.items():
            monkeypatch.setattr(module, name, value)
    text = page.read_text(encoding="utf-8")
    (keys, columns), names, absent = shown_keys(text), {"eigenlex": eigenlex}, set()
    for language, written in examples(text):
        needs = set(re.findall(r"^(?:from|import) (\w+)", written, re.M))
        needs |= {"torch", "transformers"} if re.search(r"eigenlex.layers", written) else set()
        if lacking := {name for name in needs if not find_spec(name)}:
            absent |= lacking
            if language == "sh":
                break  # Later commands may need its output.
            continue
        code = stand_ins.provide(written, tmp_path)
        if language == "python":
            if "model" not in names and (tmp_path / "model").exists():
                names["model"] = eigenlex.load("model")
            exec(compile(code, page.name, "exec"), names)
        elif code.startswith("eigenlex "):
            as_written = dashes_as_paths(arguments(written))
            build_app().parse_args(as_written, exit_on_error=False, print_error=False)
            words = arguments(code)
            columns -= set(run_verb(cli, words).out.split())
            if keys or columns:
                again = [word for word in words if word != "--csv"]
                again += ["--overwrite"] if "--plot" in words or "export" in words else []
                found = keys_in(run_verb(cli, [*again, "--json"]).json)
                keys, columns = keys - found, columns - found
        else:
            run_other(code)
    assert not keys | columns, "no command on the page gives these"
    if absent:
        pytest.skip(f"the examples that need {', '.join(sorted(absent))} were left out")


def test_every_public_name_is_shown():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    code = re.findall(r"```.*?```|`[^`\n]+`", text, re.S)
    assert set(eigenlex.__all__) <= set(re.findall(r"\w+", " ".join(code)))


def test_the_architecture_lists_the_folders():
    page, source = (ROOT / "docs" / "architecture.md").read_text(), ROOT / "src" / "eigenlex"
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", page, re.M)
    listed = {name: set(re.findall(r"`(\w+)`", inside)) for name, inside in rows}

    def folders(parent):
        return {
            p.name
            for p in parent.iterdir()
            if any(f.is_file() for f in p.glob("*")) and p.name[0] != "_"
        }

    assert listed == {name: folders(source / name) for name in folders(source)}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link

"""`eigenlex attributes`, from each kind of source."""

import csv
import gzip
import lzma
from itertools import islice

import numpy as np
import pytest

import eigenlex
from eigenlex.analysis.attributes.from_source import attributes
from eigenlex.cli.app import run
from eigenlex.formats.count_files import COUNT_FORMATS
from eigenlex.formats.exporting import VECTOR_FORMATS
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.text.corpus import shuffled

STRENGTHS, INCIDENCES = [0.8, 0.65, 0.5, 0.35], [0.4, 0.2, 0.3, 0.45]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """A simulated folder, with `counts`, `model` and the model's vectors beside the text."""
    folder = tmp_path_factory.mktemp("planted")
    model = ["--strengths", ",".join(map(str, STRENGTHS))]
    model += ["--incidences", ",".join(map(str, INCIDENCES))]
    for command in (
        ["simulate", *model, "--pairs", 100_000, "--seed", 5, "-o", folder],
        ["count", folder / "corpus.txt", "-o", folder / "counts"],
        ["train", folder / "corpus.txt", "-o", folder / "model"],
        ["train", folder / "counts", "-o", folder / "model-of-counts", "--dim", 2],
        ["train", folder / "corpus.txt", "-o", folder / "paper", "--preset", "paper"],
        *(["export", folder / "paper", folder / name, "--format", name] for name in VECTOR_FORMATS),
        *(["export", folder / "counts", folder / name, "--format", name] for name in COUNT_FORMATS),
    ):
        assert run([str(word) for word in command]) == 0
    for name in ("corpus.txt", "glove"):
        (folder / f"{name}.gz").write_bytes(gzip.compress((folder / name).read_bytes(), 1))
    return folder


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return header, sorted(rows)


@pytest.mark.parametrize(
    ("source", "method"),
    [
        *((name, "poisson") for name in ("corpus.txt", "corpus.txt.gz", "counts", *COUNT_FORMATS)),
        *((name, "poisson") for name in ("model", "model-of-counts")),
        *((name, "vectors") for name in (*VECTOR_FORMATS, "glove.gz")),
    ],
)
def test_each_source_gives_the_simulated_table(cli, planted, tmp_path, source, method):
    found = cli("attributes", planted / source, "-o", tmp_path / "found.csv", "--json").json
    assert (found["count"], found["method"], found["words"]) == (4, method, 16)
    within = 0.03 if method == "poisson" else 0.1
    np.testing.assert_allclose(found["strengths"], STRENGTHS, atol=within)
    np.testing.assert_allclose(found["incidences"], INCIDENCES, atol=within)
    assert table(tmp_path / "found.csv") == table(planted / "attributes.csv")


def test_the_table_on_the_screen(cli, planted):
    shown = cli("attributes", planted / "model", "--top", 2, "--held-out")
    lines = shown.out.splitlines()
    assert lines[0].split() == ["attribute", "strength", "incidence", "separation"]
    assert float(lines[1].split()[1]) == pytest.approx(0.8, abs=0.03)
    assert [len(line.split(",")) for line in lines[6:14]] == [2] * 8
    assert "4 principal axes" in shown.out


def test_text_with_no_structure_says_so_and_gives_no_column(cli, tmp_path):
    words = np.random.default_rng(0).integers(30, size=(2000, 5))
    (tmp_path / "text").write_text("\n".join(" ".join(f"w{k}" for k in line) for line in words))
    shown = cli("attributes", tmp_path / "text", "-o", tmp_path / "none.csv")
    assert (shown.status, "No attribute stands out" in shown.out) == (0, True)
    header, rows = table(tmp_path / "none.csv")
    assert (header, len(rows)) == (["word"], 30)
    assert cli("attributes", tmp_path / "text", "--json").json["strengths"] == []


def test_a_model_whose_text_has_moved(cli, planted, tmp_path):
    text, moved, model = tmp_path / "text", tmp_path / "moved", tmp_path / "model"
    text.write_bytes((planted / "corpus.txt").read_bytes())
    assert cli("train", text, "-o", model, "--preset", "plain").status == 0
    text.rename(moved)
    cli("attributes", model).refused(text, "gone", "--corpus", "--read-as vectors")
    assert cli("attributes", model, "--corpus", moved, "--json").json["count"] == 4
    assert cli("attributes", model, "--read-as", "vectors", "--json").json["method"] == "vectors"
    text.write_bytes(moved.read_bytes()[:7000])
    cli("attributes", model).refused("has changed")


def test_csv_has_a_row_for_each_attribute(cli, planted):
    rows = list(csv.DictReader(cli("attributes", planted / "counts", "--csv").out.splitlines()))
    found = cli("attributes", planted / "counts", "--json").json
    assert [float(row["strength"]) for row in rows] == found["strengths"]
    cli("attributes", planted / "counts", "--csv", "--held-out").refused("--json")


def test_only_graded_attributes_point_to_relations(cli, planted, tmp_path):
    rows = np.random.default_rng(0).exponential(size=(2000, 3))
    eigenlex.Embedding([f"w{k}" for k in range(2000)], rows).export(tmp_path / "skewed.txt")
    assert "eigenlex relations" in cli("attributes", tmp_path / "skewed.txt").out
    assert "eigenlex relations" not in cli("attributes", planted / "counts").out


def test_an_existing_table_is_kept(cli, planted, tmp_path):
    output = tmp_path / "table.csv"
    output.write_text("mine")
    cli("attributes", planted / "counts", "-o", output).refused(output, "--overwrite")
    assert output.read_text() == "mine"
    assert cli("attributes", planted / "counts", "-o", output, "--overwrite").status == 0
    assert table(output) == table(planted / "attributes.csv")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["counts", "--count", 0], "count must be"),
        (["counts", "--count", 101], "from 1 to 100"),
        (["counts", "--top", 11], "top must be"),
        (["counts", "--held-out"], "needs text"),
        (["counts", "--read-as", "vectors"], "holds no vectors"),
        (["counts", "--window", 3], "--window"),
        (["glove", "--window", 3], "--window applies to text"),
        (["glove", "--corpus", "x"], "--corpus"),
        (["absent file"], "absent file does not exist"),
    ],
)
def test_mistakes_get_one_message(cli, planted, arguments, phrase):
    cli("attributes", planted / arguments[0], *arguments[1:]).refused(phrase)


def test_documents_of_ids_are_text(cli, tmp_path):
    (tmp_path / "ids").write_text("1 2 3 4 5 6\n11 12 13 14 15\n" * 50)
    found = cli("attributes", tmp_path / "ids", "--tokenizer", "whitespace", "--json").json
    assert (found["words"], found["count"]) == (11, 1)


def test_one_word_a_line_is_explained(cli, tmp_path):
    (tmp_path / "list").write_text("cat\ndog\nfox\n" * 20)
    cli("attributes", tmp_path / "list").refused("one word a line")


def test_words_stay_text_in_a_spreadsheet(tmp_path):
    words = ["=1+1", 'a,"b"', "née", "@x"]
    attributes(AttributeModel([0.6, 0.4], words=words).target()).save(tmp_path / "table.csv")
    written = [row[0] for row in table(tmp_path / "table.csv")[1]]
    assert written == ["'=1+1", "'@x", 'a,"b"', "née"]


def test_lines_in_memory_and_other_objects():
    lines = ["sun moon star comet mars", "cat dog fox owl hen"] * 50
    found = attributes(iter(lines))
    assert {frozenset(pole) for pole in found.poles[0]} == {frozenset(x.split()) for x in lines}
    with pytest.raises(eigenlex.EigenlexError, match="got int"):
        attributes(3)


def test_glove_has_an_attribute_for_numbers(data):
    found = attributes(data / "vectors" / "glove.6B.50d.top30000.txt.gz")
    assert found.count >= 10
    assert any(all(word[-1].isdigit() for word in poles.positive) for poles in found.poles)


def test_a_few_articles_have_attributes_until_they_are_shuffled(data):
    with lzma.open(min((data / "enwiki").glob("part-*.xz")), "rt", encoding="utf-8") as file:
        text = eigenlex.read(list(islice(file, 10)))
    found = attributes(text)
    assert (found.count, found.method, found.complete) == (32, "pmi", False)
    assert attributes(shuffled(text, 0)).count == 0

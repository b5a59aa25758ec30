import gzip
import subprocess
import sys
import warnings

import pytest

import eigenlex
from eigenlex.cli.app import VERBS, build_app

SMALL = ("--contexts", 200, "--dim", 8)


def test_count_train_query_export(cli, topical_text, tmp_path):
    counts, model = tmp_path / "counts", tmp_path / "model"
    counted = cli("count", topical_text, "-o", counts, "--contexts", 200, "--json").json
    trained = cli("train", counts, "-o", model, "--dim", 12, "--json").json
    assert counted["tokens"] == trained["tokens"] == 150_000
    assert (trained["words"], trained["dim"]) == (counted["words"], 12)
    assert trained["seconds"]["solve"] > 0
    neighbors = cli("neighbors", model, "T1W1", "--top", 3, "--json").json["neighbors"]
    assert [sorted(entry) for entry in neighbors] == [["similarity", "word"]] * 3
    answer = cli("analogy", model, "t1w1", "t2w1", "t1w2", "--json").json["answers"][0]
    assert answer["word"].startswith("t2w")
    assert "contexts 200" in cli("info", model).out
    assert cli("info", counts, "--json").json["kind"] == "counts"
    assert cli("export", model, tmp_path / "out", "--format", "word2vec").status == 0
    assert cli("neighbors", tmp_path / "out", "t1w1", "--top", 3, "--json").json == {
        "word": "t1w1",
        "neighbors": neighbors,
    }


def test_evaluate_says_its_questions_protocol_and_coverage(cli, toy, tmp_path):
    toy.save(tmp_path / "toy")
    shown = cli("evaluate", tmp_path / "toy").out
    for phrase in ("model-labelled", "3CosAdd, query words excluded", "2 of 132", "Missing words"):
        assert phrase in shown
    score = cli("evaluate", tmp_path / "toy", "--rule", "paper", "--json").json
    assert (score["rule"], score["accuracy"], score["answered"]) == ("paper", 1, 2)
    assert sorted(score["families"][0]) == ["accuracy", "answered", "name", "total"]


@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        (None, ["does not exist"]),
        (b"", ["no words"]),
        (b"\x7fELF\x02\x01\0\0\0\0\0\x01\x02", ["is not text"]),
        (b"a b\n" * 9 + b"caf\xe9 au lait\n", ["line 10", "0xE9"]),
        (gzip.compress(b"a b c " * 9999)[:-30], []),
        (b"too few words", ["too small", "--min-count"]),
    ],
    ids=["missing", "empty", "binary", "latin-1", "truncated", "small"],
)
def test_bad_text_is_one_message_and_the_model_stays(cli, toy, tmp_path, content, phrases):
    text, model = tmp_path / "text.txt", tmp_path / "model"
    toy.save(model)
    if content is not None:
        text.write_bytes(content)
    cli("train", text, "-o", model, "--overwrite").refused(text.name, *phrases)
    assert cli("info", model, "--json").json["words"] == 5


@pytest.mark.parametrize(
    "flag",
    [
        ("--dim", "0"),
        ("--dim", "many"),
        ("--dim", "9999"),
        ("--window", "-1"),
        ("--epsilon", "nan"),
        ("--contexts", "some"),
        ("--threads", "0"),
        ("--target", "pmj"),
        ("--tokenizer", "word"),
        ("--dimm", "3"),
    ],
    ids=" ".join,
)
def test_a_bad_flag_is_named(cli, topical_text, tmp_path, flag):
    cli("train", topical_text, "-o", tmp_path / "model", *flag).refused(flag[0][2:])
    assert not (tmp_path / "model").exists()


def test_an_output_is_replaced_only_on_request(cli, topical_text, tmp_path):
    train = ("train", topical_text, "-o", tmp_path / "model", *SMALL)
    assert "solve" in cli(*train).out
    cli(*train).refused("--overwrite")
    assert cli(*train, "--overwrite").status == 0


def test_help_and_queries_do_not_load_the_compiler(topical_model):
    script = f"""
import sys
from eigenlex.cli.app import run
model = {str(topical_model)!r}
for words in (["--help"], ["train", "--help"], ["info", model], ["evaluate", model],
              ["neighbors", model, "t1w1"], ["analogy", model, "t1w1", "t1w2", "t2w1"]):
    assert run(words) == 0, words
    assert "numba" not in sys.modules, words
"""
    command = [sys.executable, "-X", "utf8", "-c", script]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()


def test_a_dash_is_standard_input(cli, topical_text, tmp_path, monkeypatch):
    with topical_text.open() as text:
        monkeypatch.setattr("sys.stdin", text)
        counted = cli("count", "-", "-o", tmp_path / "counts", "--contexts", 20, "--json").json
    assert (counted["tokens"], counted["sources"]) == (150_000, ["standard input"])


def test_the_parser_speaks_plainly(cli):
    cli("reproduce").refused("--output or -o is missing")
    cli("spectrum", "--strengths", 0.2, 0.5).refused("Did not expect 0.5", "commas")


def test_export_takes_its_output_either_way(cli, topical_model, tmp_path):
    cli("export", topical_model, tmp_path / "one")
    cli("export", topical_model, "-o", tmp_path / "other")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()
    cli("export", topical_model, tmp_path / "vectors.npy").refused(".npy", "--format")


def test_files_cut_into_lines_are_clusters_and_omissions_are_told_once(cli, topical_text, tmp_path):
    folder, lines = tmp_path / "texts", topical_text.read_text().splitlines()
    folder.mkdir()
    (folder / "picture.png").write_bytes(b"\x89PNG")
    for k in range(40):
        (folder / f"{k}.txt").write_text("\n".join(lines[3 * k : 3 * k + 3]))
    train = ("train", folder, "-o", tmp_path / "model", "--overwrite", *SMALL, "--bootstrap", 2)
    told = cli(*train, "--documents", "line")
    assert "40 clusters by file" in told.out
    assert "picture.png" in told.err
    with warnings.catch_warnings(record=True) as again:
        warnings.simplefilter("always")
        eigenlex.diagnose(tmp_path / "model", [("t1w1", "t2w1"), ("t1w2", "t2w2")])
    assert not again


@pytest.mark.parametrize(
    "command",
    [
        "evaluate model --scheduler address",
        "relations model --scheduler address",
        "merge old new -o both --device cpu",
        "attributes text --near-contexts 5",
        "passages text --words king --min-count 2",
    ],
)
def test_a_verb_has_no_flag_that_it_would_ignore(cli, command):
    cli(*command.split()).refused("Unknown option", command.split()[-2])


@pytest.mark.parametrize("verb", VERBS)
def test_every_flag_has_help(verb):
    arguments = build_app()[verb].assemble_argument_collection(parse_docstring=True)
    shown = [argument for argument in arguments if argument.show and not argument.children]
    assert "--json" in [argument.name for argument in shown]
    assert [argument.name for argument in shown if not argument.parameter.help] == []


def test_help_for_train_has_the_usual_flags_before_the_experts(cli):
    shown = cli("train", "--help").out
    places = [shown.index(flag) for flag in ("--dim", "--encoding", "--window", "--stretch")]
    assert places == sorted(places)

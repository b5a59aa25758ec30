import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import killing
import numpy as np
import pytest
from files import put

import eigenlex
from eigenlex.formats.storage import folders
from eigenlex.formats.storage.atomic import replacing
from eigenlex.formats.storage.folders import opening


@pytest.fixture
def model(topical_model, tmp_path):
    return shutil.copytree(topical_model, tmp_path / "model")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_saving_what_was_loaded_gives_the_same_bytes(model, tmp_path):
    loaded = eigenlex.load(model)
    loaded.save(tmp_path / "again")
    assert contents(tmp_path / "again") == contents(model)
    assert isinstance(loaded.vectors.base, np.memmap)


def test_any_word_survives(tmp_path):
    words = ["new york", "a\nb", '"', "\U0001f600", ""]
    eigenlex.Embedding(eigenlex.Vocabulary(words), np.eye(5)).save(tmp_path / "model")
    assert eigenlex.load(tmp_path / "model").vocabulary.words == words


@pytest.mark.parametrize("part", ["manifest", "vectors", "words", "word_counts"])
@pytest.mark.parametrize("harm", ["delete", "shorten", "flip"])
def test_damage_is_named(model, part, harm):
    (path,) = model.glob(f"{part}.*")
    data = path.read_bytes()
    path.unlink()
    if harm != "delete":
        path.write_bytes(data[:-9] if harm == "shorten" else data[:-1] + bytes([data[-1] ^ 1]))
    with pytest.raises(eigenlex.EigenlexError, match=f"damaged.*{part}"):
        eigenlex.load(model)


def test_a_newer_format_asks_for_an_upgrade(model):
    manifest = json.loads((model / "manifest.json").read_text())
    (model / "manifest.json").write_text(json.dumps({**manifest, "format": 99}))
    with pytest.raises(eigenlex.EigenlexError, match="Upgrade eigenlex"):
        eigenlex.load(model)


def test_a_failed_write_leaves_the_old_model(model, toy, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    before = contents(model)
    monkeypatch.setattr(folders.ArrayPart, "finish", full)
    with pytest.raises(eigenlex.EigenlexError, match="No space left"):
        toy.save(model, overwrite=True)
    assert contents(model) == before


def test_overwriting_leaves_only_the_new_model(model, toy, tmp_path):
    toy.save(model, overwrite=True)
    toy.save(tmp_path / "fresh")
    assert contents(model) == contents(tmp_path / "fresh")


def test_other_folders_are_never_replaced(toy, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(eigenlex.EigenlexError, match="not a model or counts"):
        toy.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == {"thesis.txt": b"mine"}


def test_a_changed_setting_in_the_manifest_is_damage(model):
    manifest = model / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"window": 40', '"window": 41'))
    with pytest.raises(eigenlex.EigenlexError, match=r"manifest\.json fails its checksum"):
        eigenlex.load(model)


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded BLAS")
@pytest.mark.parametrize(("stop", "status", "stride"), [("SIGKILL", -9, 7), ("SIGINT", 130, 17)])
def test_train_may_be_stopped_at_any_point(tmp_path, stop, status, stride):
    put(tmp_path / "old.txt", "a a a b\nc c\n")
    put(tmp_path / "new.txt", "x x x y\nz z\n")
    command = [sys.executable, killing.__file__, tmp_path, stop, str(stride)]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    runs, listings = list(map(json.loads, lines[::2])), set(lines[1::2])
    assert len(runs) > 200 / stride
    assert [run[0] for run in runs] == [status] * (len(runs) - 1) + [0]
    models = [model for model, _ in groupby(run[1:] for run in runs)]
    assert [words for words, _ in models] == [["a", "c", "b"], ["x", "z", "y"]]
    assert len(listings) == 1  # Whatever was left, the next write cleared it.
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "new.txt", "old.txt"]


def test_runs_on_one_output_take_turns(tmp_path):
    def save(k, overwrite):
        model = eigenlex.Embedding(eigenlex.Vocabulary([str(k)]), np.full((1, 9999), k))
        try:
            model.save(tmp_path / "model", overwrite=overwrite)
        except eigenlex.EigenlexError as error:
            return "already exists" in str(error) and "refused"
        return "saved"

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(save, range(4), [False] * 4)) == ["refused"] * 3 + ["saved"]
        assert set(pool.map(save, range(8), [True] * 8)) == {"saved"}
    model = eigenlex.load(tmp_path / "model")
    assert (model.vectors == int(model.vocabulary.words[0])).all()
    assert len(contents(tmp_path / "model").keys() - {".lock"}) == 3


def test_a_model_replaced_while_it_is_opened_is_not_called_damaged(model, toy):
    with (
        pytest.raises(eigenlex.EigenlexError, match="replaced by another run"),
        opening(model, "embedding") as stored,
    ):
        toy.save(model, overwrite=True)
        stored.array("vectors")


@pytest.mark.parametrize("format", ["model", "word2vec", "numpy", "projector"])
def test_a_disk_that_fills_up_leaves_the_old_output(cli, toy, topical_model, tmp_path, format):
    resource = pytest.importorskip("resource")
    toy.save(tmp_path / "toy")
    command = [tmp_path / "place" / "out", "--format", format, "--overwrite"]
    cli("export", tmp_path / "toy", *command)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    allowed = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, allowed[1]))
    try:
        outcome = cli("export", topical_model, *command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, allowed)
    outcome.refused("Cannot write", "unchanged")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_killed_runs_draft_is_cleared_and_a_live_ones_is_not(tmp_path):
    path = tmp_path / "vectors.txt"
    with replacing(path) as slow:
        (draft,) = tmp_path.iterdir()
        put(draft.with_name(draft.name.replace(".partial", "0.partial")), "left by a kill")
        with replacing(path) as quick:
            quick.write(b"quick")
        assert set(tmp_path.iterdir()) == {draft, path}
        slow.write(b"slow")
    assert contents(tmp_path) == {"vectors.txt": b"slow"}


def test_of_two_runs_without_overwrite_the_first_to_finish_stays(tmp_path):
    path = tmp_path / "vectors.txt"
    with pytest.raises(eigenlex.EigenlexError, match="exists"), replacing(path, overwrite=False):
        put(path, "first")
    assert contents(tmp_path) == {"vectors.txt": b"first"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_links_pipes_folders_and_permissions_stay_what_they_are(toy, tmp_path):
    real, link, pipe = put(tmp_path / "real", "old"), tmp_path / "link", tmp_path / "pipe"
    real.chmod(0o600)
    link.symlink_to(real)
    toy.export(link, overwrite=True)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        toy.export(pipe)
        assert reader.read() == real.read_bytes()
    with pytest.raises(eigenlex.EigenlexError, match="is a folder"):
        toy.export(tmp_path, overwrite=True)

"""A real scheduler and worker processes, on the loopback address only and with no dashboard."""

import gzip
import json
import os
import socket
import textwrap
import warnings
from functools import partial

import numpy as np
import pytest
from budgets import SETTINGS, assert_same

import eigenlex
from eigenlex.engine.counting import plan
from eigenlex.errors import EigenlexWarning
from eigenlex.formats.files import streams
from eigenlex.runtime import cluster, workspace
from eigenlex.text.reading import blocks
from eigenlex.text.reading import sources as listing
from eigenlex.text.tokenizing import groups

distributed = pytest.importorskip("distributed", reason="needs the extra 'cluster'")

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}


def start(workers, folder):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit="2GB",
        local_directory=str(folder),
        scheduler_kwargs={"dashboard": False},
        silence_logs=50,
        **LOOPBACK,
    )


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        start(2, tmp_path_factory.mktemp("dask")) as local,
        distributed.Client(local, set_as_default=False) as connection,
    ):
        yield connection


@pytest.fixture
def address(client, monkeypatch):
    def small_pieces():
        from eigenlex.formats.files import streams
        from eigenlex.text.reading import blocks
        from eigenlex.text.tokenizing import groups

        streams.PIECE_BYTES, blocks._SMALL_BYTES, groups.SLICE_TOKENS = 1 << 16, 0, 1 << 15

    monkeypatch.setattr(streams, "PIECE_BYTES", 1 << 16)
    monkeypatch.setattr(blocks, "_SMALL_BYTES", 0)
    monkeypatch.setattr(groups, "GROUP_BYTES", 1 << 17)
    monkeypatch.setattr(groups, "SLICE_TOKENS", 1 << 15)
    monkeypatch.setattr(listing, "SHARE_BYTES", 1 << 17)
    client.run(small_pieces)
    client.wait_for_workers(2)
    return client.scheduler.address


@pytest.fixture
def tasks(monkeypatch):
    """The names of the functions that are sent to workers."""
    names, pack = set(), cluster.pack

    def noting(value, path):
        if isinstance(value, partial):
            names.add(value.func.__name__)
        return pack(value, path)

    monkeypatch.setattr(cluster, "pack", noting)
    return names


def test_a_cluster_gives_the_counts_of_one_thread(address, topical_text, tasks, monkeypatch):
    with eigenlex.using(threads=1):
        alone = eigenlex.count(topical_text, **SETTINGS)
    monkeypatch.setattr(plan, "MAX_SHARD", 30_000)
    monkeypatch.setattr(plan, "FAN_IN", 4)
    with eigenlex.using(scheduler=address):
        spread = eigenlex.count(topical_text, **SETTINGS)
    assert tasks >= {"_try_share", "_ranks", "_write", "_count_shard", "_add_up"}
    assert spread.origin == alone.origin
    assert_same(spread, alone)


def test_a_cluster_gives_the_vectors_and_resamples_of_one_thread(
    cli, address, topical_text, tasks, tmp_path
):
    command = ["train", topical_text, "--contexts", 200, "--dim", 16, "--bootstrap", 3, "-o"]
    assert cli(*command, tmp_path / "alone", "--threads", 1).status == 0
    assert cli(*command, tmp_path / "spread", "--scheduler", address).status == 0
    assert tasks >= {"_try_share", "_count_shard", "_map_all"}
    alone, spread = (eigenlex.load(tmp_path / name) for name in ("alone", "spread"))
    assert np.array_equal(spread.vectors, alone.vectors)
    assert np.array_equal(spread.resamples.codes, alone.resamples.codes)
    assert sorted(os.listdir(tmp_path)) == ["alone", "spread"]


def read_with_warnings(source, **settings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EigenlexWarning)
        corpus = eigenlex.read(source, **settings)
    table = corpus.documents
    fields = [
        (field.name, field.values, field.run_codes.tolist(), field.run_ends.tolist())
        for field in (table.files, *table.fields.values())
    ]
    told = [str(entry.message) for entry in caught if entry.category is EigenlexWarning]
    return corpus.origin, fields, table.filled.tolist(), table.cut.tolist(), told


@pytest.fixture
def mixed_folder(topical_text, tmp_path, monkeypatch):
    """A relative path, which means another place to the workers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("eigenlex.text.reading.plain_text.MAX_TEXT_BYTES", 1 << 16)
    folder, text = tmp_path / "texts", topical_text.read_bytes()
    folder.mkdir()
    lines = text.decode().splitlines()
    (folder / "a.png").write_bytes(b"\x89PNG\0")
    (folder / "b.txt").write_bytes(text.replace(b"t1w1 ", b"#tag </b> ").replace(b"\n", b"\r\n\n"))
    (folder / "c.txt.gz").write_bytes(gzip.compress(text[:90_000]))
    for k in range(6):
        records = (json.dumps({"text": line, "kind": k % 3}) for line in lines[k::20])
        (folder / f"d{k}.jsonl").write_text("\n".join(records))
    (folder / "e.csv").write_text("a title\nkind,text\n1,some words\n2\n")
    (tmp_path / "about.csv").write_text("file,year\nb.txt,1\nd5,2\nabsent.txt,3\n")
    return "texts"


@pytest.mark.parametrize("settings", [{"metadata": "about.csv"}, {"where": ["kind=2"]}])
def test_workers_read_as_one_process_does(address, mixed_folder, settings, monkeypatch):
    if "where" in settings:  # No file is cut then, and this one would be most of the text.
        os.remove("texts/b.txt")
    alone = read_with_warnings(mixed_folder, **settings)
    assert len(alone[-1]) >= (5 if "metadata" in settings else 2)
    monkeypatch.setattr("eigenlex.text.reading.documents.open_streams", None)  # Not here.
    assert read_with_warnings(mixed_folder, scheduler=address, **settings) == alone


@pytest.mark.parametrize("unseen", ["all", "one"])
def test_files_that_workers_cannot_see_are_read_here(
    address, mixed_folder, tasks, monkeypatch, unseen
):
    true_state = listing.file_state

    def state(path):  # The workers find another file under this name, or under each.
        size, changed = true_state(path)
        return size, changed + (unseen == "all" or path.name == "e.csv")

    monkeypatch.setattr(listing, "file_state", state)
    assert read_with_warnings(mixed_folder, scheduler=address) == read_with_warnings(mixed_folder)
    assert ("store_group" in tasks) == (unseen == "all") != ("_try_share" in tasks)


def test_a_worker_s_error_reaches_the_user(cli, address, topical_text, tmp_path):
    (tmp_path / "text").write_bytes(topical_text.read_bytes() + b"\ncaf\xe9 au lait")
    outcome = cli("count", tmp_path / "text", "-o", tmp_path / "out", "--scheduler", address)
    outcome.refused(tmp_path / "text", "line 601")


@pytest.mark.skipif(not os.path.exists("/proc/self/cwd"), reason="needs Linux's /proc")
def test_a_worker_that_cannot_see_the_files(cli, address, topical_text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The workdir is now one folder here, and another on the workers.
    flags = ["--scheduler", address, "--workdir", "/proc/self/cwd"]
    cli("count", topical_text, "-o", "out", *flags).refused("tcp://", "cannot see", "--workdir")
    assert os.listdir(tmp_path) == []


def test_a_worker_of_another_version(address, topical_text, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "99")
    with pytest.raises(eigenlex.EigenlexError, match="Install 99 on each"):
        eigenlex.train(topical_text, scheduler=address)


def test_tasks_are_planned_within_a_worker_s_memory(address):
    for asked, planned in ((None, 14 * 10**8), ("1G", 10**9), ("8G", 14 * 10**8)):
        with eigenlex.using(scheduler=address, memory=asked), cluster.as_one_task() as slots:
            assert (slots, workspace.current().budget) == (2, planned)


def test_workers_read_books_and_one_that_is_killed_loses_nothing(
    client, address, topical_text, tmp_path, monkeypatch
):
    def doom(mark):  # The first worker to have read a share of the books dies on the spot.
        import os

        import psutil

        from eigenlex.text.tokenizing import groups

        def dying(*arguments, store_group=groups.store_group):
            parts = store_group(*arguments)
            try:
                os.mkdir(mark)
            except FileExistsError:
                return parts
            psutil.Process().kill()

        groups.store_group = dying

    lines, folder = topical_text.read_text().splitlines(), tmp_path / "books"
    folder.mkdir()
    for k in range(12):
        story = "\n\n".join(textwrap.fill(line) for line in lines[k::12])
        mark = "*** {} OF THE PROJECT GUTENBERG EBOOK ***"
        (folder / f"{k}.txt").write_text(f"{mark.format('START')}\n{story}\n{mark.format('END')}")
    alone, before = read_with_warnings(folder), set(client.run(os.getpid).values())
    assert alone[0].documents == 12 and "boilerplate" in str(alone[0].account)
    client.run(doom, str(tmp_path / "died"))
    monkeypatch.setattr("eigenlex.text.reading.documents.open_streams", None)  # Not here.
    assert read_with_warnings(folder, scheduler=address) == alone
    assert len(before - set(client.run(os.getpid, on_error="ignore").values())) == 1


def test_a_worker_killed_midway_changes_nothing(
    client, address, topical_text, tmp_path, monkeypatch
):
    def doom(mark):  # The first worker to finish the wide table of a shard dies on the spot.
        import os

        import psutil

        from eigenlex.engine.counting import count as shards

        def dying(*arguments, write_table=shards.write_table):
            write_table(*arguments)
            try:
                os.mkdir(mark)
            except FileExistsError:
                return
            psutil.Process().kill()

        shards.write_table = dying

    before = set(client.run(os.getpid).values())
    client.run(doom, str(tmp_path / "died"))
    monkeypatch.setattr(plan, "MAX_SHARD", 30_000)
    with eigenlex.using(scheduler=address, workdir=tmp_path):
        spread = eigenlex.count(topical_text, **SETTINGS)
    assert len(before - set(client.run(os.getpid, on_error="ignore").values())) == 1
    assert_same(spread, eigenlex.count(topical_text, **SETTINGS))


def test_an_unreachable_scheduler(cli, topical_text, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:  # Ours, and bound, but not listening.
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        outcome = cli("train", topical_text, "-o", tmp_path / "out", "--scheduler", address)
    outcome.refused("Cannot reach", address, "dask scheduler")
    assert os.listdir(tmp_path) == []


def test_a_scheduler_without_workers(topical_text, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    with start(0, tmp_path) as empty, pytest.raises(eigenlex.EigenlexError, match="no workers"):
        eigenlex.train(topical_text, scheduler=empty.scheduler_address)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:port", "smoke://127.0.0.1:1", "127.0.0.1"])
def test_a_malformed_address(cli, topical_text, tmp_path, address):
    outcome = cli("train", topical_text, "-o", tmp_path / "out", "--scheduler", address)
    outcome.refused("Cannot reach", address)


@pytest.mark.parametrize("kind", [TimeoutError, ConnectionError])
def test_a_tasks_own_error_is_not_taken_for_waiting_or_for_a_lost_worker(address, kind):
    with eigenlex.using(scheduler=address), pytest.raises(kind, match="of the task"):
        list(cluster.spread(exec, [f"raise {kind.__name__}('of the task')"]))

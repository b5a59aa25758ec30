import gc
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import references
from budgets import SETTINGS, assert_same, budget
from hypothesis import given, settings
from hypothesis import strategies as st

import eigenlex
from eigenlex.engine.counting import count as shards
from eigenlex.engine.counting import plan
from eigenlex.engine.counting.count import count_corpus
from eigenlex.engine.counting.tables import SummedTable
from eigenlex.formats.files import streams
from eigenlex.formats.storage.disk_array import DiskArray, unmapped
from eigenlex.runtime.resources import (
    container_limits,
    current,
    format_size,
    mapped_file,
    parse_size,
)
from eigenlex.text.reading import blocks
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizing import groups, lexicon
from eigenlex.text.tokenizing.encode import encode

TOKEN = plan.index_bytes(1, 200)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(streams, "PIECE_BYTES", 1 << 16)
    monkeypatch.setattr(blocks, "_SMALL_BYTES", 0)
    monkeypatch.setattr(plan, "MIN_SHARD", 1)


@pytest.fixture(scope="module")
def whole(topical_text):
    return eigenlex.count(topical_text, **SETTINGS)


@pytest.fixture
def counted_spans(monkeypatch):
    """The shards that are counted; setting `stop_after` interrupts the run."""
    log, count_shard = SimpleNamespace(spans=[], stop_after=None), shards._count_shard

    def logged(job, span):
        if len(log.spans) == log.stop_after:
            raise KeyboardInterrupt
        log.spans.append(span)
        return count_shard(job, span)

    monkeypatch.setattr(shards, "_count_shard", logged)
    return log


WORDS = ["a ", "b ", "B ", "cé ", "Cé ", "d—e ", "— ", "f's ", "x" * 30 + " ", "\n", "\r\n", " "]


@given(
    texts=st.lists(st.lists(st.sampled_from(WORDS), max_size=8).map("".join), max_size=10),
    spare=st.sampled_from([0, 200, 3000]),
    threads=st.integers(1, 2),
    min_count=st.integers(1, 2),
    max_words=st.sampled_from([None, 2, 3]),
)
def test_any_groups_give_the_same_corpus(texts, spare, threads, min_count, max_words):
    ends = "\n" * 6  # More blocks than the threads take ahead.
    text = [blocks.Block(t.encode(), "text", 1) for t in [*texts, "y z y z\n", *texts, *ends]]
    reading = Reading(min_count=min_count, max_words=max_words)
    expected = encode(text, reading)
    with pytest.MonkeyPatch.context() as patch, eigenlex.using(threads=threads):
        patch.setattr("eigenlex.text.tokenizing.encode.spare_memory", lambda: spare)
        scarce = vars(groups.resources) | {"spare_memory": lambda: spare}
        patch.setattr(groups, "resources", SimpleNamespace(**scarce))
        patch.setattr(groups, "MIN_TALLY_BYTES", 400)
        patch.setattr(groups, "SLICE_TOKENS", 4)
        found = encode(text, reading)
    assert not mapped_file(expected.ids)
    if spare <= 200:
        assert mapped_file(found.ids), "With so little memory, the text must go through the disk."
    assert found.vocabulary.words == expected.vocabulary.words
    assert np.array_equal(found.vocabulary.counts, expected.vocabulary.counts)
    assert np.array_equal(found.ids, expected.ids)
    assert found.origin == expected.origin


def test_distinct_words_are_added_exactly_within_a_limit():
    rng = np.random.default_rng(0)
    seen = [Counter(f"w{k}" for k in rng.zipf(1.1, 500)) for _ in range(30)]
    tallies = [
        lexicon.Tally(np.frombuffer(" ".join([*c, ""]).encode(), np.uint8), np.array([*c.values()]))
        for c in seen
    ]
    limit = lexicon.stacked(tallies).footprint // 10
    parts = list(lexicon.totals(lambda: tallies, limit))
    assert max(part.footprint for part in parts) <= limit
    total = lexicon.stacked(parts)
    assert sorted(zip(total.words(), total.counts, strict=True)) == sorted(
        sum(seen, Counter()).items()
    )


@settings(max_examples=25)
@given(
    numbers=st.lists(st.lists(st.integers(0, 20), max_size=25), max_size=4),
    window=st.integers(1, 9),
    shard=st.integers(5, 40),
    weighted=st.booleans(),
)
def test_a_shard_may_end_anywhere(numbers, window, shard, weighted):
    corpus = references.corpus_of("\n".join(["a b a", *(" ".join(map(str, n)) for n in numbers)]))
    lengths = np.diff(corpus.breaks, append=len(corpus.ids))
    repeats = np.repeat(np.arange(1, len(lengths) + 1, dtype="u1") % 3, lengths)
    arguments = (corpus, eigenlex.count(corpus, **{**SETTINGS, "window": window}).counting)
    expected = count_corpus(*arguments, repeats if weighted else None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "MAX_SHARD", shard)
        patch.setattr(plan, "FAN_IN", 3)
        patch.setattr("eigenlex.engine.counting.count.spare_memory", lambda _words: 0)
        found = count_corpus(*arguments, repeats if weighted else None)
    assert found.wide.parts
    assert_same(found, expected)
    core = expected.to_scipy().toarray()[: found.contexts] * expected.unit
    dense = SummedTable([found.wide, expected.wide]).dense_core()
    assert dense == pytest.approx(2 * core)


@pytest.mark.parametrize(("spare", "threads"), [(300_000, 1), (700_000, 2)])
def test_any_budget_gives_the_same_counts(topical_text, whole, small_pieces, spare, threads):
    with eigenlex.using(**budget(spare, words=len(whole.vocabulary), threads=threads)):
        assert mapped_file(eigenlex.read(topical_text).ids)
        counts = eigenlex.count(topical_text, **SETTINGS)
    assert len(counts.wide.parts) > 1
    assert counts.origin == whole.origin
    assert_same(counts, whole)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_least_budget_named_gives_the_same_vectors(
    cli, topical_text, tmp_path, small_pieces, counted_spans, preset
):
    command = ["train", topical_text, "--preset", preset, "--contexts", 200, "--dim", 16]
    assert cli(*command, "-o", tmp_path / "whole").status == 0
    command += ["-o", tmp_path / "tight", "--threads", 1, "--memory"]
    refused = cli(*command, budget(1000, words=1500)["memory"])
    refused.refused("Fitting 1,500 words needs about", "Raise --memory")
    assert counted_spans.spans == []
    assert cli(*command, refused.err.split("needs about ")[1].split()[0]).status == 0
    assert counted_spans.spans
    tight, roomy = (eigenlex.load(tmp_path / name).vectors for name in ("tight", "whole"))
    assert np.array_equal(tight, roomy)
    assert sorted(os.listdir(tmp_path)) == ["tight", "whole"]


def test_200_spills_need_few_open_files(topical_text, whole, tmp_path, monkeypatch, counted_spans):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(plan, "MAX_SHARD", 750)
    monkeypatch.setattr("eigenlex.engine.counting.count.spare_memory", lambda _words: 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(os, "fsync", lambda _file: None)
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, before[1]))
    try:
        counts = eigenlex.count(topical_text, **SETTINGS)
        assert_same(counts, whole)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert len(counted_spans.spans) >= 200
    assert len(counts.wide.parts) < 2 * plan.FAN_IN
    del counts
    gc.collect()
    assert os.listdir(tmp_path) == []


KILLED = """
import os, sys
from eigenlex.cli.app import run
from eigenlex.engine.counting import plan
from eigenlex.engine.counting import count as shards
from eigenlex.formats.files import streams
from eigenlex.text.reading import blocks

streams.PIECE_BYTES, blocks._SMALL_BYTES, plan.MIN_SHARD = 1 << 16, 0, 1
write_table, calls = shards.write_table, []

def dying(*arguments):
    write_table(*arguments)
    calls.append(1)
    if len(calls) == 7:  # Between the two tables of the fourth shard.
        os._exit(9)

shards.write_table = dying
run(sys.argv[1:])
"""


def test_a_killed_run_goes_on_under_another_budget(
    cli, topical_text, whole, tmp_path, small_pieces, counted_spans, monkeypatch
):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in SETTINGS.items()]
    command = ["count", str(topical_text), "-o", str(tmp_path / "counts"), "--threads=1", *flags]
    tight = [f"--memory={budget(n * TOKEN, words=1500)['memory']}" for n in (20_000, 50_000)]
    assert subprocess.call([sys.executable, "-c", KILLED, *command, tight[0]]) == 9
    monkeypatch.setattr(
        "eigenlex.text.tokenizing.encode.encode", None
    )  # The text is not read again.
    assert cli(*command, tight[1]).status == 0
    size = whole.origin.tokens + whole.origin.documents + 1
    assert counted_spans.spans[0][0] == size * 3 // 8
    assert len(counted_spans.spans) == 2
    assert_same(eigenlex.load(tmp_path / "counts"), whole)
    assert os.listdir(tmp_path) == ["counts"]


def test_changed_text_or_settings_resume_nothing(topical_text, tmp_path, small_pieces):
    text = Path(shutil.copy(topical_text, tmp_path / "text"))

    def check(**changes):
        with eigenlex.using(workdir=tmp_path / "work", **budget(500_000, words=1500)):
            found = eigenlex.count(text, **SETTINGS | changes)
        assert_same(found, eigenlex.count(text, **SETTINGS | changes))

    check()
    check(window=2)
    check(max_words=900)
    before = text.stat()
    text.write_text(text.read_text().replace("t1w1 ", "t1w2 "))
    if os.name != "nt":  # Windows has no second time that would still show the change.
        os.utime(text, ns=(before.st_atime_ns, before.st_mtime_ns))
    check()


def test_a_sum_whose_shards_were_not_yet_deleted_counts_once(
    topical_text, whole, tmp_path, small_pieces, counted_spans, monkeypatch
):
    monkeypatch.setattr(plan, "FAN_IN", 3)
    with eigenlex.using(workdir=tmp_path, **budget(20_000 * TOKEN, words=1500)):
        counted_spans.stop_after = 4
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(shards, "shutil", SimpleNamespace(rmtree=lambda _path: None))
            eigenlex.count(topical_text, **SETTINGS)
        counted_spans.stop_after = None
        assert_same(eigenlex.count(topical_text, **SETTINGS), whole)
    assert len(counted_spans.spans) == 8


def test_too_small_a_budget_is_refused(cli, topical_text, tmp_path):
    command = ["count", topical_text, "-o", tmp_path / "out", "--threads", 1, "--memory"]
    cli(*command, "10M").refused("needs about", "the budget is 10M")
    cli(*command, budget(1000)["memory"]).refused("words or more needs about", "--max-words")
    cli(*command, budget(1000, words=1500)["memory"]).refused("Counting 1,500 words needs")
    cli(*command, "lots").refused("such as 4G")
    assert not (tmp_path / "out").exists()


def test_too_little_disk_is_refused_before_the_text_is_read(
    cli, topical_text, tmp_path, small_pieces, monkeypatch
):
    usage = shutil.disk_usage(tmp_path)._replace(free=2_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: usage)
    monkeypatch.setattr(groups, "store_groups", None)
    memory = budget(100_000, words=1500)["memory"]
    outcome = cli("count", topical_text, "-o", tmp_path / "out", "--threads=1", "--memory", memory)
    outcome.refused("of disk", "2M free", "--workdir")
    assert os.listdir(tmp_path) == []


def test_bad_bytes_in_a_late_group_are_placed(topical_text, tmp_path, small_pieces):
    (tmp_path / "text").write_bytes(topical_text.read_bytes() + b"\ncaf\xe9 au lait")
    with eigenlex.using(**budget(0)), pytest.raises(eigenlex.EigenlexError, match="line 601"):
        eigenlex.read(tmp_path / "text")


def test_threads_give_way_to_the_budget():
    with eigenlex.using(threads=64, memory="2G"):
        assert current().threads == 8
        assert replace(current(), threads=1).threads == 1


@pytest.mark.parametrize(
    ("text", "size"), [("2G", 2 * 10**9), ("1.5gb", 15 * 10**8), ("512MiB", 2**29), (700, 700)]
)
def test_sizes(text, size):
    assert parse_size(text) == size
    assert size <= parse_size(format_size(size)) < 1.01 * size


def test_a_container_s_limits_are_found(tmp_path):
    files = {
        "proc/self/cgroup": "0::/pod/job",
        "sys/fs/cgroup/pod/job/memory.max": "max",
        "sys/fs/cgroup/pod/memory.max": "4000000000\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "9000000000",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert sorted(container_limits(tmp_path)) == [4 * 10**9, 9 * 10**9]


def test_only_a_whole_map_is_read_from_its_file(tmp_path):
    np.save(tmp_path / "array.npy", np.arange(10))
    mapped = np.load(tmp_path / "array.npy", mmap_mode="r")
    assert isinstance(unmapped(np.asarray(mapped)), DiskArray)
    for view in (mapped, mapped[3:], np.asarray(mapped)[::-1], mapped + 1, np.asarray(mapped)[2:]):
        assert np.array_equal(unmapped(view)[1:5], view[1:5])

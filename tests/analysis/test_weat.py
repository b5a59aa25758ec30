import json
from itertools import combinations
from statistics import mean, stdev

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eigenlex
from eigenlex.analysis.word_sets import weat as module

WORDS = [f"w{k}" for k in range(40)]


def random_model(seed):
    return eigenlex.Embedding(WORDS, np.random.default_rng(seed).standard_normal((40, 6)))


def plain_associations(model, words, a, b):
    return [
        mean(model.similarity(w, k) for k in a) - mean(model.similarity(w, k) for k in b)
        for w in words
    ]


def plain_effect(model, x, y, a, b):
    s = plain_associations(model, x + y, a, b)
    return (mean(s[: len(x)]) - mean(s[len(x) :])) / stdev(s)


@settings(max_examples=20)
@given(seed=st.integers(0, 999), sizes=st.tuples(*[st.integers(3, 6)] * 4))
def test_agrees_with_the_definition(seed, sizes):
    model = random_model(seed)
    x, y, a, b = (WORDS[10 * k :][:size] for k, size in enumerate(sizes))
    s, found = plain_associations(model, x + y, a, b), eigenlex.weat(model, x, y, a, b)
    splits = [sum(part) >= sum(s[: len(x)]) - 1e-9 for part in combinations(s, len(x))]
    assert found.effect == pytest.approx(plain_effect(model, x, y, a, b))
    assert (found.p, found.splits, found.exact) == (pytest.approx(mean(splits)), len(splits), True)
    assert eigenlex.weat(model, y, x, a, b).effect == pytest.approx(-found.effect)


def test_a_sample_of_splits_gives_the_same_p(monkeypatch):
    arguments = (random_model(0), WORDS[:9], WORDS[9:17], WORDS[20:25], WORDS[30:])
    exact = eigenlex.weat(*arguments)
    monkeypatch.setattr(module, "SPLITS", 20_000)
    sampled = eigenlex.weat(*arguments)
    assert (sampled.exact, sampled.p) == (False, pytest.approx(exact.p, abs=0.015))


def test_the_interval_comes_from_the_resamples(topical_text):
    model = eigenlex.train(topical_text, contexts=100, max_words=200, dim=11, bootstrap=5)
    sets = [[f"t{t}w{k}" for k in ks] for ks in (range(3, 6), range(3)) for t in (1, 2)]
    sets[0][0], sets[1][0] = "t3w0", "t4w0"
    found = eigenlex.weat(model, *sets)
    main, *others = (
        np.array(plain_associations(each, sets[0] + sets[1], *sets[2:]))
        for each in (model, *model.resampled())
    )
    moved = main + others - np.mean(others, axis=0)
    again = [(mean(s[:3]) - mean(s[3:])) / stdev(s) for s in moved.tolist()]
    low, high = found.effect + 2.7764451 * np.std(again, ddof=1) * np.array([-1, 1])
    assert (found.low, found.high) == pytest.approx((low, min(high, (30 / 9) ** 0.5)), abs=1e-4)
    assert eigenlex.weat(model, *sets, intervals=False).low is None


def test_the_command_takes_flags_and_files(cli, tmp_path):
    model = random_model(0)
    model.save(tmp_path / "model")
    sets = {"x": WORDS[:4], "y": WORDS[4:8], "a": WORDS[8:10], "b": WORDS[10:12]}
    (tmp_path / "test.json").write_text(json.dumps(sets), encoding="utf-16")
    (tmp_path / "x.txt").write_text("w2\nw3\nzebra\n")
    command = ("weat", tmp_path / "model", "--json")
    flags = ("--x", "w0,w1", "--x-file", tmp_path / "x.txt", "--y", ",".join(sets["y"]))
    flagged = cli(*command, *flags, "--a", "w8", "--a", "w9", "--b", "w10, w11").json
    assert flagged["missing"] == ["zebra"]
    assert flagged["effect"] == pytest.approx(plain_effect(model, *sets.values()), abs=1e-5)
    command = ("weat", tmp_path / "model", tmp_path / "test.json")
    assert cli(*command, "--json").json["effect"] == flagged["effect"]
    assert "Effect size" in cli(*command).out
    assert cli(*command, "--csv").out.startswith("word,set,association\n")
    assert "both hold 'w4'" in cli(*command, "--x", "w1,w2,w4").err
    assert "only 5 splits" in cli(*command, "--x", "w1").err
    cli(*command, "--x", "zebra").refused("zebra", "--x")
    cli(*command, "--b", "w8,w9").refused("lean alike")
    cli(*command[:2], *flags).refused("--a is missing")
    cli(*command[:2], tmp_path / "x.txt").refused("x.txt is not JSON")
    (tmp_path / "test.json").write_text('{"x": ["w1"], "y": "w2"}')
    cli(*command).refused("test.json", "'y'")


def test_the_ten_published_tests_run_on_glove(cli, data, tmp_path):
    model = eigenlex.load(data / "vectors" / "glove.6B.50d.top30000.txt.gz")
    model.save(tmp_path / "glove")
    for number in range(1, 11):
        path = data / "weat" / f"weat{number}.json"
        found = cli("weat", tmp_path / "glove", path, "--json").json
        lists = [entry["examples"] for entry in json.loads(path.read_text()).values()]
        known = [list(dict.fromkeys(w for w in words if w in model)) for words in lists]
        assert found["effect"] == pytest.approx(plain_effect(model, *known), abs=1e-4)
        assert 0 < found["p"] <= 1

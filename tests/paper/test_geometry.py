"""`geometry` finds the theory's circles, lines and trees, and nothing under shuffled labels."""

import csv
import io

import numpy as np
import pytest
from scipy import sparse

import eigenlex
from eigenlex.paper.geometry.block import TrainingData
from eigenlex.paper.geometry.measures import Ridge
from eigenlex.paper.geometry.scales import read_scales

EXACT = {"preset": "paper", "epsilon": 0, "eigenvalue_power": 0.5}


def exact(source, table, dim=8, **options):
    counts = source.counts()
    model = eigenlex.train(counts, dim=dim, **EXACT)
    return eigenlex.geometry(model, table, corpus=counts, **options)


def places(source):
    return {word: k for k, word in enumerate(source.vocabulary.words)}


def planted(words=80, dim=20, noise=0.3, seed=0):
    """Vectors whose first coordinate follows a rating."""
    rng = np.random.default_rng(seed)
    rows, names = rng.standard_normal((words, dim)), [f"w{k}" for k in range(words)]
    ratings = rows[:, 0] + noise * rng.standard_normal(words)
    return eigenlex.Embedding(names, rows), names, ratings


def test_a_cycle_is_a_circle_with_its_width():
    source = eigenlex.continuous_model(48, width=3.0)
    found = exact(source, places(source), period=48)
    assert (found.shape, found.words, found.missing) == ("cycle", 48, ())
    assert found.kernel.width == pytest.approx(3, rel=0.01)
    assert found.kernel.explained > 0.999
    assert min(found.overlap, found.columns[0].r) > 0.999
    assert found.overlap_p == found.columns[0].p == 0.001
    assert found.overlap_chance == pytest.approx(2 / 47, abs=0.01)
    assert found.columns[0].error < 0.1
    assert exact(source, places(source)).kernel.explained < 0.96


def test_a_line_has_the_axes_of_its_kernel():
    source = eigenlex.continuous_model(60, width=10.0, amplitude=0.3, periodic=False)
    found = exact(source, places(source))
    assert (found.shape, len(found.axes[0]["predicted"])) == ("line", 4)
    assert found.kernel.width == pytest.approx(10, rel=0.2)
    assert min(found.overlap, found.columns[0].r) > 0.95


@pytest.mark.parametrize("order", [("coarse", "middle", "fine"), ("fine", "middle", "coarse")])
def test_a_tree_splits_from_coarse_to_fine(order):
    source = eigenlex.tree_model([0.5, 0.4, 0.3, 0.1, 0.1])
    shifts = {"coarse": 4, "middle": 3, "fine": 2}
    table = {name: [f"c{k >> shifts[name]}" for k in range(32)] for name in order}
    found = exact(source, {"word": source.vocabulary.words, **table}, dim=12)
    assert (found.shape, [c.name for c in found.columns]) == ("tree", list(shifts))
    assert len(found.axes[0]["predicted"]) == 7
    assert found.overlap > 0.999
    assert [column.error for column in found.columns] == [0, 0, 0]
    for kind in ("predicted", "observed"):
        first = np.sign([row[kind][0] for row in found.axes])
        assert (first * first[0]).tolist() == [1] * 16 + [-1] * 16


def test_a_shape_outlives_its_block_only_if_other_words_share_it():
    source = eigenlex.continuous_model(96, width=12.0)
    table = dict(list(places(source).items())[::8])
    assert exact(source, table, period=96, remove=True).removed.overlap > 0.99
    rng = np.random.default_rng(0)
    joint = np.exp(0.2 * rng.standard_normal((96, 96)))
    joint[::8, ::8] = 5e4 * source.joint[::8, ::8]
    alone = eigenlex.JointModel(joint + joint.T, words=source.vocabulary.words)
    found = exact(alone, table, period=96, remove=True)
    assert found.overlap > 0.9 > 0.5 > found.removed.overlap


def test_held_out_predictions_are_those_of_a_fit_without_the_word():
    rng = np.random.default_rng(0)
    for size, dim in ((12, 30), (40, 5)):
        rows = rng.standard_normal((size, dim))
        targets = rows[:, 0] + rng.standard_normal(size)
        targets = (targets - targets.mean()).astype(np.float32)[None, None]
        ridge = Ridge(rows)
        gain = ridge._gains[ridge._fit(targets)[1][0], 0]
        penalty = np.linalg.norm(rows - rows.mean(axis=0), 2) ** 2 * (1 / gain - 1)
        for k, found in enumerate(ridge.held_out(targets)[0, 0]):
            rest, known = np.delete(rows, k, 0), np.delete(targets[0, 0], k)
            centred = rest - rest.mean(axis=0)
            weights = np.linalg.solve(
                centred.T @ centred + penalty * np.eye(dim), centred.T @ known
            )
            assert found == pytest.approx((rows[k] - rest.mean(axis=0)) @ weights, abs=0.01)


def test_shuffled_labels_show_nothing():
    model, words, ratings = planted(30)
    rng = np.random.default_rng(0)
    tables = ({"word": words, "x": rng.permutation(ratings)} for _ in range(60))
    found = [eigenlex.geometry(model, table) for table in tables]
    for p in ([each.overlap_p for each in found], [each.columns[0].p for each in found]):
        assert np.mean(np.array(p) <= 0.05) < 0.14
        assert 0.35 < np.mean(p) < 0.65
    assert np.mean([each.columns[0].low < 0 < each.columns[0].high for each in found]) > 0.86
    assert abs(np.mean([each.columns[0].r for each in found])) < 0.1


def test_ratings_extend_to_every_word_and_threads_change_no_bit():
    model, words, ratings = planted(200)
    table = dict(zip(words[:120], ratings, strict=False))
    found = eigenlex.geometry(model, table, predict=True)
    assert found.kernel is None
    assert found.columns[0].low < found.columns[0].r < found.columns[0].high < 1
    assert [row["in_table"] for row in found.predictions] == [True] * 120 + [False] * 80
    values = np.array([row["value"] for row in found.predictions])
    assert np.abs(values - ratings)[120:].mean() < 0.4
    assert np.corrcoef(values[:120], ratings[:120])[0, 1] == pytest.approx(
        found.columns[0].r, abs=0.01
    )
    with eigenlex.using(threads=3):
        assert eigenlex.geometry(model, table, predict=True)._json() == found._json()


def test_a_map_is_measured_on_the_globe():
    words = [f"w{k}" for k in range(8)]
    table = {"name": words, "Lat": [0, 0, 90, 1, 2, 3, 4, 5], "Long": [179, -179, *range(6)]}
    scales = read_scales(table | {"size": range(8)}, eigenlex.Vocabulary(words), None, None)
    assert scales.shape == "map"
    assert scales.distances(np.arange(3))[0].tolist() == [0, 222, 10008]


def test_messy_tables_read_as_clean_ones(tmp_path):
    model, words, ratings = planted()
    clean = eigenlex.geometry(model, dict(zip(words, ratings.round(2), strict=True))).columns[0]
    rows = [f"{k};{x:.2f};{words[k].upper()};NA".replace(".", ",") for k, x in enumerate(ratings)]
    rows = [";rating;item;notes", *rows, rows[0], "90;1;new york;", "91;NA;absent;"]
    (tmp_path / "t.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    with pytest.warns(eigenlex.EigenlexWarning, match="several rows"):
        found = eigenlex.geometry(model, tmp_path / "t.csv")
    assert (found.missing, len(found.columns)) == (("new york", "absent"), 1)
    assert found.columns[0].r == pytest.approx(clean.r)


@pytest.mark.parametrize(
    ("columns", "options", "reason"),
    [
        ({"x": [1] * 10}, {}, "'x' is constant"),
        ({"x": [0, 12] * 5}, {"period": 12}, "'x' is constant"),
        ({"x": [1, 2, *["NA"] * 8]}, {}, "only 2 known words"),
        ({"x": [*range(9), "1O"]}, {}, "'1O'"),
        ({"x": [*range(9), 36]}, {}, "total of the others"),
        ({"x": list("abcdefghij")}, {"columns": "x"}, "another category"),
        ({"x": range(10), "y": list("ab" * 5)}, {"columns": "x,y"}, "one kind"),
        ({"x": range(10), "y": range(10)}, {"period": 3}, "one column"),
        ({"x": range(10)}, {"columns": "z"}, "no column 'z'"),
        ({"x": range(10)}, {"remove": True}, "do not record"),
        ({"x": range(10), "word": list("abcdefghij")}, {}, "only 0 of the words"),
        ({"x": range(3)}, {}, "one length"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_the_reason(columns, options, reason):
    model, words, _ = planted()
    with pytest.raises(eigenlex.EigenlexError, match=reason):
        eigenlex.geometry(model, {"word": words[:10]} | columns, **options)


@pytest.fixture(scope="module")
def few_contexts(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("text") / "text.txt"
    centres = rng.integers(40, size=(300, 1))
    lines = (" ".join(f"w{k}" for k in line) for line in centres + rng.integers(9, size=(300, 30)))
    path.write_text("\n".join(lines), encoding="utf-8")
    return path, eigenlex.train(path, contexts=30, near_contexts=30, window=5, dim=8, damping=1e-3)


def test_the_block_is_the_models_matrix_for_rare_words_too(few_contexts):
    path, model = few_contexts
    words = model.vocabulary.words
    order = np.random.default_rng(0).permutation(len(words))
    found = eigenlex.block(model, [words[i] for i in order])
    assert found.words == tuple(words[i] for i in order) == tuple(found.to_frame().columns)
    values = np.asarray(found)[np.ix_(*[np.argsort(order)] * 2)]
    data = TrainingData(model, None)
    np.testing.assert_allclose(values[:, :30], data.target.rows(np.arange(len(words))), atol=1e-4)
    counts = sparse.csr_array(eigenlex.count(path, window=5, contexts="all").to_scipy()).toarray()
    damping = data.target.source.damping
    sums = counts[:, :30] @ damping
    ratios = counts * (sums[:30] @ damping) * np.outer(*[np.where(sums, 1 / (sums + 1e-99), 0)] * 2)
    np.testing.assert_allclose(values, np.log((ratios + 0.5) / 1.5), atol=1e-4)
    with pytest.warns(eigenlex.EigenlexWarning, match="rare words"):
        assert np.isnan(eigenlex.block(model, words[-2:], corpus=data.counts).values).all()


def test_the_command_prints_draws_and_predicts(cli, few_contexts, tmp_path):
    (model := tmp_path / "model"), few_contexts[1].save(model)
    rows = [f"w{k},{k},{'ab'[k > 24]},{k % 7}" for k in range(4, 44, 2)]
    (table := tmp_path / "t.csv").write_text(
        "\n".join(["word,place,half,other", *rows, "no,1,a,1"])
    )
    found = cli("geometry", model, table, "--columns", "place", "--remove", "--json").json
    assert (found["words"], found["missing"], found["columns"][0]["name"]) == (20, ["no"], "place")
    assert found["columns"][0]["low"] > 0.5
    assert found["kernel"]["explained"] > 0.5
    assert found["overlap_p"] < 0.01
    assert found["removed"]["overlap"] != found["overlap"]
    predicted = cli("geometry", model, table, "--columns", "half", "--predict", "--csv").out
    halves = {row["word"]: row["half"] for row in csv.DictReader(io.StringIO(predicted))}
    assert (len(halves), halves["w10"], halves["w40"]) == (len(few_contexts[1]), "a", "b")
    for k, flags in enumerate(
        [("--predict",), ("--columns", "half"), ("--columns", "place", "--period", 50)]
    ):
        assert (
            "overlap" in cli("geometry", model, table, *flags, "--plot", tmp_path / f"{k}.svg").out
        )
        assert "w2" in (tmp_path / f"{k}.svg").read_text(encoding="utf-8")
    cli("geometry", model, table, "--plot", tmp_path / "0.svg").refused("--overwrite")

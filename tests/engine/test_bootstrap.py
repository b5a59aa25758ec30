import numpy as np
import pytest
import references
from speeches import speeches

import eigenlex
from eigenlex.arrays import reciprocal, unit_rows
from eigenlex.engine.bootstrap import resample
from eigenlex.engine.bootstrap.clusters import find_units
from eigenlex.engine.bootstrap.halves import GROUPS, SPLITS
from eigenlex.engine.counting import count
from eigenlex.engine.fitting import fit
from eigenlex.model.search.resamples import Resamples
from eigenlex.model.settings import choose_recipe
from eigenlex.text.corpus import BREAK

SMALL = {"preset": "plain", "contexts": 120, "max_words": 300, "dim": 11}


@pytest.fixture(scope="module")
def corpus(topical_text):
    return eigenlex.read(topical_text, max_words=300)


@pytest.fixture(scope="module")
def model(corpus):
    return eigenlex.train(corpus, bootstrap=4, seed=7, **SMALL)


def same_resamples(one, other):
    pairs = zip(one.resampled(), other.resampled(), strict=True)
    return all(np.array_equal(first.vectors, second.vectors) for first, second in pairs)


def dealt(corpus, preset, contexts=120, **settings):
    counts = eigenlex.count(corpus, preset=preset, contexts=contexts)
    main = fit.fit(counts, choose_recipe(preset, settings).fitting, projecting=True)
    return counts, main, resample._partition(find_units(corpus), main, np.random.default_rng(0))


@pytest.mark.filterwarnings("ignore::eigenlex.EigenlexWarning")
@pytest.mark.kernel
@pytest.mark.parametrize(
    ("preset", "settings"),
    [("default", {"dim": 80, "refine": 1}), ("plain", {"dim": 7, "target": "ppmi"})],
)
def test_each_half_is_transformed_and_projected_as_a_table_of_its_own(corpus, preset, settings):
    counts, _, partition = dealt(corpus, preset, **settings)
    assert len(partition.tables) == 1 + (preset == "default")
    for halves, whole in zip(partition.tables, (counts.wide, counts.near), strict=False):
        parts, way = np.array([references.dense(t) for t in halves.tables], float), halves.way
        assert np.array_equal(parts.sum(axis=0), references.dense(whole))
        assert (halves.sides[:, :GROUPS] + halves.sides[:, GROUPS:] == 1).all()
        tables = np.tensordot(halves.sides.T, parts, 1)
        ratios = tables * reciprocal(tables @ way.damping)[..., None] * halves.scales.T[:, None]
        placed = way.transform.apply(ratios) @ way.basis + way.offset
        middle, gaps = halves.project(np.arange(len(corpus.vocabulary)))
        close = {"atol": 3e-3 * np.abs(placed).max()}  # The basis is rounded to 16 bits.
        np.testing.assert_allclose(middle, placed.mean(axis=0), **close)
        np.testing.assert_allclose(2 * gaps, (placed[:GROUPS] - placed[GROUPS:])[:SPLITS], **close)


def test_the_steps_take_the_halves_to_the_main_vectors(corpus):
    _, main, partition = dealt(corpus, "default", dim=60, spelling=0, signal_dim=12)
    ids = np.arange(120, 300)
    rows = np.hstack([halves.project(ids)[0] for halves in partition.tables])
    for step in main.steps:
        rows = step(rows, ids)
    assert len(main.steps) == 2
    assert (rows * main.embedding.vectors[ids]).sum(axis=1).mean() > 0.97


@pytest.mark.kernel
@pytest.mark.parametrize("dim", [2, 7, 40])
def test_a_resample_turns_towards_its_half(dim):
    class Table:
        def project(self, _ids):
            return middle.copy(), gaps

    rng = np.random.default_rng(dim)
    middle = rng.standard_normal((30, dim), np.float32)
    gaps = 0.2 * rng.standard_normal((SPLITS, 30, dim), np.float32)
    present = np.ones((2, GROUPS, 30), bool)
    present[0, :, 3] = False
    partition = resample._Partition([Table()], present, (), 2 * middle)
    codes, steps, kept = resample._resample(partition, slice(0, 30))
    made = Resamples(
        2 * middle, codes, *(part.reshape(-1, 30) for part in (steps, kept)), 0, "", 1, 1
    )
    first, second, main = (unit_rows(rows) for rows in (middle + gaps[0], middle - gaps[0], middle))
    gap = (first - second) / 2
    gap -= (gap * main).sum(axis=1, keepdims=True) * main
    angles = np.minimum(resample.TURN * np.arcsin(np.linalg.norm(gap, axis=1))[:, None], 1.4)
    others = np.arange(30) != 3
    for k, sign in ((0, 1), (SPLITS, -1)):
        expected = np.cos(angles) * main + sign * np.sin(angles) * unit_rows(gap)
        errors = np.linalg.norm(unit_rows(made.vectors(k)) - expected, axis=1)
        assert (errors < 0.2 * angles.ravel() + 1e-4)[others].all()
    assert not made.vectors(0)[3].any()
    moved = made.vectors(SPLITS)[3] / 2 - np.cos(0.9) * middle[3]
    assert np.linalg.norm(moved) == pytest.approx(np.sin(0.9) * np.linalg.norm(middle[3]), 1e-4)


def test_the_vectors_do_not_change(corpus, model):
    assert np.array_equal(model.vectors, eigenlex.train(corpus, **SMALL).vectors)


def test_resamples_depend_on_the_seed_alone(corpus, model, monkeypatch):
    assert same_resamples(model, eigenlex.train(corpus, bootstrap=4, seed=7, threads=3, **SMALL))
    assert not same_resamples(model, eigenlex.train(corpus, bootstrap=4, seed=8, **SMALL))
    monkeypatch.setattr(count, "spare_memory", lambda _words: 0)
    assert same_resamples(model, eigenlex.train(corpus, bootstrap=4, seed=7, threads=1, **SMALL))


def test_more_resamples_deal_the_text_again(corpus):
    made = eigenlex.train(corpus, bootstrap=31, **SMALL).resamples
    assert (len(made), len(made.codes), made.degrees) == (31, 28, 28)
    assert len({made.vectors(k).tobytes() for k in range(31)}) == 31


def test_resamples_are_truncated_and_stored_with_their_model(model, tmp_path):
    short = model.truncate(4)
    whole, kept = next(model.resampled()).vectors, next(short.resampled()).vectors
    assert np.array_equal(kept, whole[:, :4])
    for name, each in {"whole": model, "short": short}.items():
        each.save(tmp_path / name)
        assert same_resamples(each, eigenlex.load(tmp_path / name))


def test_damaged_resamples_are_refused(cli, model, tmp_path):
    model.save(tmp_path / "model")
    (file,) = (tmp_path / "model").glob("resample_codes*")
    codes = file.read_bytes()
    for damaged in (codes[:-9], codes[:-1] + bytes([codes[-1] ^ 1])):
        file.write_bytes(damaged)
        cli("neighbors", tmp_path / "model", "t1w1").refused(file.name)


@pytest.mark.parametrize("short", [0, 40], ids=["one document", "one that outweighs the rest"])
def test_too_few_documents_give_blocks_and_a_warning(topical_text, short):
    text = eigenlex.read([topical_text.read_text().replace("\n", " "), *["t1w1 t1w2"] * short])
    with pytest.warns(eigenlex.EigenlexWarning, match="Too few documents.* blocks"):
        units = find_units(text)
    assert (units.name, len(units)) == ("blocks", 64 + short + (not short))
    assert np.array_equal(units.corpus.ids[units.corpus.ids != BREAK], text.ids[text.ids != BREAK])
    groups = units.deal(GROUPS, np.random.default_rng(0))
    changes = np.flatnonzero(np.diff(groups)) + 1
    assert len(groups) == len(units.corpus.ids)
    assert len(changes) > 50
    assert (units.corpus.ids[changes] == BREAK).all()


def test_the_command_says_what_it_resampled(cli, topical_text, tmp_path):
    flags = ("--bootstrap", 2, "--contexts", 60, "--max-words", 90, "--dim", 5)
    trained = cli("train", topical_text, "-o", tmp_path / "a", "--seed", 3, *flags, "--json").json
    assert trained["bootstrap"] == {"resamples": 2, "seed": 3, "unit": "documents", "units": 600}
    assert trained["seconds"]["bootstrap"] > 0
    assert "2 resamples of 600 documents, seed 3" in cli("info", tmp_path / "a").out
    (tmp_path / "line.txt").write_text(topical_text.read_text().replace("\n", " "))
    blocks = cli("train", tmp_path / "line.txt", "-o", tmp_path / "b", *flags)
    assert "Too few documents" in blocks.err
    assert "2 resamples of 65 blocks" in blocks.out


@pytest.mark.parametrize(
    "flag", [("--bootstrap", 1), ("--bootstrap", -3), ("--bootstrap", 10**6), ("--seed", -1)]
)
def test_a_bad_count_or_seed_is_refused(cli, topical_text, tmp_path, flag):
    cli("train", topical_text, "-o", tmp_path / "model", *flag).refused(flag[0][2:], flag[1])


def test_counts_and_tiny_text_cannot_be_resampled(cli, corpus, tmp_path):
    eigenlex.count(corpus, contexts=20).save(tmp_path / "counts")
    train = ("train", "-o", tmp_path / "model", "--bootstrap", 5)
    cli(*train, tmp_path / "counts").refused("Pass the text")
    (tmp_path / "tiny.txt").write_text("a b a b a b\nc d c d c d\n" * 2)
    cli(*train, tmp_path / "tiny.txt").refused("too small to resample")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("flag", [("--seed", 0), ("--seed", 3), ("--cluster", "author")])
def test_its_settings_warn_without_it(cli, topical_text, tmp_path, flag):
    small = ("--contexts", 20, "--max-words", 30, "--dim", 3)
    outcome = cli("train", topical_text, "-o", tmp_path / "model", *small, *flag)
    assert outcome.status == 0
    assert outcome.err.count(f"{flag[0]} is for --bootstrap, and is not used") == 1


def test_a_cluster_is_dealt_whole_and_widens_the_intervals():
    rows = speeches(authors=16, each=8)
    rows = rows[::2] + rows[1::2]  # An author's documents need not follow each other.
    corpus = eigenlex.read(rows)
    units = find_units(corpus, "author")
    times = units.deal(GROUPS, np.random.default_rng(0))[corpus.breaks[:-1] + 1]
    assert len({(row["author"], drawn) for row, drawn in zip(rows, times, strict=True)}) == 16
    assert (units.name, len(units), len(set(times))) == ("clusters by author", 16, 16)
    widths = []
    for cluster in ("document", "author"):
        model = eigenlex.train(corpus, preset="plain", dim=3, bootstrap=12, cluster=cluster)
        assert model.cluster == cluster
        interval = model.similarity_interval("quirk", "river0")
        widths.append(interval.high - interval.low)
    assert widths[1] > 1.5 * widths[0]
    with pytest.raises(eigenlex.EigenlexError, match="only 2 clusters by party"):
        eigenlex.train(corpus, bootstrap=2, cluster="party")


def test_unequal_clusters_have_fewer_degrees_of_freedom_or_are_refused():
    rows = speeches(authors=24, each=2)
    for row in rows[:20]:
        row["author"] = "prolific"
    with pytest.warns(eigenlex.EigenlexWarning, match="15 clusters by author, which weigh as 5"):
        assert eigenlex.train(rows, dim=3, bootstrap=9, cluster="author").resamples.degrees == 4
    for row in rows[:36]:
        row["author"] = "prolific"
    with pytest.raises(eigenlex.EigenlexError, match="7 clusters by author, which weigh as 2"):
        eigenlex.train(rows, dim=3, bootstrap=9, cluster="author")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("step", ["place", "join"])
def test_a_fit_that_is_not_finite_stops(corpus, monkeypatch, step, bad):
    def spoilt(*arguments, taken=getattr(fit, step)):  # noqa: B008
        draft = taken(*arguments)
        draft.vectors[-1, 0] = bad
        return draft

    monkeypatch.setattr(fit, step, spoilt)
    with pytest.raises(eigenlex.EigenlexError, match="NaN or infinite, so no model was made"):
        eigenlex.train(corpus, **SMALL)


def test_the_lines_of_a_file_are_a_cluster_among_enough_files(cli, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for k, row in enumerate(speeches(authors=6, each=1)):
        (folder / f"{k}.txt").write_text(row["text"].replace(". ", ".\n"))
    flags = ("-o", tmp_path / "model", "--overwrite", "--bootstrap", 2, "--documents", "line")
    outcome = cli("train", folder, *flags)
    assert "2 resamples of 6 clusters by file" in outcome.out
    assert "--cluster document" in outcome.err
    assert "of 180 documents" in cli("train", folder, *flags, "--cluster", "document").out
    assert "of 60 documents" in cli("train", folder / "0.txt", folder / "1.txt", *flags).out

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from speeches import speeches

import eigenlex
from eigenlex.arrays import unit_rows
from eigenlex.engine.bootstrap.units import find_units
from eigenlex.model.search.resamples import Resamples, pack
from eigenlex.text.corpus import BREAK

SMALL = {"preset": "plain", "contexts": 120, "max_words": 300, "dim": 11}


@pytest.fixture(scope="module")
def corpus(topical_text):
    return eigenlex.read(topical_text, max_words=300)


@pytest.fixture(scope="module")
def model(corpus):
    return eigenlex.train(corpus, bootstrap=4, seed=7, **SMALL)


def cosines(model):
    unit = unit_rows(model.vectors)
    return unit @ unit.T


def same_resamples(one, other):
    pairs = zip(one.resampled(), other.resampled(), strict=True)
    return all(np.array_equal(first.vectors, second.vectors) for first, second in pairs)


@pytest.mark.parametrize("preset", ["plain", "default"])
def test_a_resample_is_a_fit_of_copied_documents(corpus, preset):
    settings = {**SMALL, "preset": preset}
    model = eigenlex.train(corpus, bootstrap=2, seed=7, **settings)
    documents = np.split(corpus.ids, corpus.breaks[1:])[:-1]
    drawn = np.random.default_rng([7, 1]).integers(len(documents), size=len(documents))
    ids = np.concatenate([*(documents[k] for k in drawn), np.array([BREAK], np.uint32)])
    copied = cosines(eigenlex.train(replace(corpus, ids=ids), **settings))
    rounding = cosines(list(model.resampled())[1]) - copied
    assert rounding.std() < 0.15 * (cosines(model) - copied).std()


def test_the_vectors_do_not_change(corpus, model):
    assert np.array_equal(model.vectors, eigenlex.train(corpus, **SMALL).vectors)


def test_resamples_depend_on_the_seed_alone(corpus, model):
    assert same_resamples(model, eigenlex.train(corpus, bootstrap=4, seed=7, threads=3, **SMALL))
    assert not same_resamples(model, eigenlex.train(corpus, bootstrap=4, seed=8, **SMALL))
    fewer = eigenlex.train(corpus, bootstrap=2, seed=7, threads=1, **SMALL)
    assert np.array_equal(fewer.resamples.codes, model.resamples.codes[:2])


@given(seed=st.integers(0, 999), dim=st.integers(1, 9), noise=st.sampled_from([1e-3, 0.1, 1]))
def test_packing_rounds_by_a_small_share_of_the_noise(seed, dim, noise):
    rng = np.random.default_rng(seed)
    main = rng.standard_normal((40, dim), np.float32)
    turn = np.linalg.qr(rng.standard_normal((dim, dim)))[0]
    vectors = ((main + noise * rng.standard_normal(main.shape)) @ turn).astype(np.float32)
    vectors[3] = 0
    packed = pack(vectors, main)
    back = Resamples(main, *(part[None] for part in packed), 0, "documents", 1).vectors(0)
    turned = vectors @ packed.rotation
    allowed = np.abs(turned - main).max(axis=1, keepdims=True) / 14 + 1e-5
    assert (np.abs(back - turned) <= allowed).all()
    assert not back[3].any()


def test_truncating_keeps_each_resamples_own_leading_dimensions(model, tmp_path):
    short = model.truncate(4)
    whole, kept = next(model.resampled()).vectors, next(short.resampled()).vectors
    assert kept == pytest.approx((whole @ model.resamples.rotations[0].T)[:, :4], abs=1e-5)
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
        units = find_units(text, window=40)
    assert (units.name, len(units)) == ("blocks", 150 + short)
    assert np.array_equal(units.corpus.ids[units.corpus.ids != BREAK], text.ids[text.ids != BREAK])
    repeats = units.draw(np.random.default_rng(0))
    changes = np.flatnonzero(np.diff(repeats)) + 1
    assert len(repeats) == len(units.corpus.ids)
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
    assert "2 resamples of 150 blocks" in blocks.out


@pytest.mark.parametrize(
    "flag", [("--bootstrap", 1), ("--bootstrap", -3), ("--bootstrap", 10**6), ("--seed", -1)]
)
def test_a_bad_count_or_seed_is_refused(cli, topical_text, tmp_path, flag):
    cli("train", topical_text, "-o", tmp_path / "model", *flag).refused(flag[0][2:], flag[1])


def test_counts_and_tiny_text_cannot_be_resampled(cli, corpus, tmp_path):
    eigenlex.count(corpus, contexts=20).save(tmp_path / "counts")
    train = ("train", "-o", tmp_path / "model", "--bootstrap", 5)
    cli(*train, tmp_path / "counts").refused("Pass the text")
    (tmp_path / "tiny.txt").write_text("a b a b a b\nc d c d c d\n" * 3)
    cli(*train, tmp_path / "tiny.txt").refused("too small to resample")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("flag", [("--seed", 0), ("--seed", 3), ("--cluster", "author")])
def test_its_settings_warn_without_it(cli, topical_text, tmp_path, flag):
    small = ("--contexts", 20, "--max-words", 30, "--dim", 3)
    outcome = cli("train", topical_text, "-o", tmp_path / "model", *small, *flag)
    assert outcome.status == 0
    assert outcome.err.count(f"{flag[0]} is for --bootstrap, and is not used") == 1


def test_a_cluster_is_drawn_whole_and_widens_the_intervals():
    rows = speeches(authors=16, each=8)
    rows = rows[::2] + rows[1::2]  # An author's documents need not follow each other.
    corpus = eigenlex.read(rows)
    units = find_units(corpus, 40, "author")
    times = units.draw(np.random.default_rng(0))[corpus.breaks[:-1] + 1]
    assert len({(row["author"], drawn) for row, drawn in zip(rows, times, strict=True)}) == 16
    assert (units.name, len(units), times.sum()) == ("clusters by author", 16, len(rows))
    widths = []
    for cluster in (None, "author"):
        model = eigenlex.train(corpus, preset="plain", dim=3, bootstrap=12, cluster=cluster)
        interval = model.similarity_interval("quirk", "river0")
        widths.append(interval.high - interval.low)
    assert widths[1] > 1.5 * widths[0]
    with pytest.raises(eigenlex.EigenlexError, match="'party' gives 2 clusters"):
        eigenlex.train(corpus, bootstrap=2, cluster="party")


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

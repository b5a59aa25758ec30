"""What earlier releases stored still opens, whole. Never write these samples again."""

import json
from pathlib import Path

import numpy as np
import pytest
import references
from scipy import stats

import eigenlex
from eigenlex.arrays import unit_rows
from eigenlex.engine.training_data import corpus_of
from eigenlex.formats.storage.manifest import FORMATS

SAMPLES = Path(__file__).parents[1] / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


def test_every_version_of_every_kind_has_a_sample():
    for kind, newest in FORMATS.items():
        for version in range(1, newest + 1):
            manifest = json.loads((SAMPLES / f"{kind}-{version}" / "manifest.json").read_text())
            assert (manifest["kind"], manifest["format"]) == (kind, version)


def test_embedding_1(cli):
    model, expected = eigenlex.load(SAMPLES / "embedding-1"), EXPECTED["embedding-1"]
    assert list(model.vocabulary) == expected["words"]
    assert model.vocabulary.counts.tolist() == expected["counts"]
    assert model.vectors.tolist() == expected["vectors"]
    assert list(model.provenance.eigenvalues) == expected["eigenvalues"]
    resamples = [resample.vectors for resample in model.resampled()]
    np.testing.assert_allclose(resamples, expected["resamples"], atol=1e-6)
    assert "IRMAK" in model  # Only by the stored Turkish tokenizer.
    assert expected["info"].items() <= cli("info", SAMPLES / "embedding-1", "--json").json.items()


def test_counts_1(cli):
    counts, expected = eigenlex.load(SAMPLES / "counts-1"), EXPECTED["counts-1"]
    assert list(counts.vocabulary) == expected["words"]
    assert references.dense(counts.wide).tolist() == expected["wide"]
    assert references.dense(counts.near).tolist() == expected["near"]
    assert np.max(expected["wide"]) > 2**32
    assert expected["info"].items() <= cli("info", SAMPLES / "counts-1", "--json").json.items()
    assert eigenlex.train(counts, dim=1).vectors.any()
    with pytest.warns(eigenlex.EigenlexWarning, match="same text"):
        assert eigenlex.merge([counts, counts]).origin.tokens == 2 * counts.origin.tokens


def test_embedding_1_truncated():
    whole, cut = (eigenlex.load(SAMPLES / f"embedding-1{end}") for end in ("", "-truncated"))
    assert cut.vectors.tolist() == [row[:1] for row in EXPECTED["embedding-1"]["vectors"]]
    for kept, made in zip(cut.resampled(), whole.truncate(1).resampled(), strict=True):
        np.testing.assert_allclose(kept.vectors, made.vectors, atol=1e-6)


def test_embedding_2():
    model, expected = eigenlex.load(SAMPLES / "embedding-2"), EXPECTED["embedding-2"]
    assert list(model.vocabulary) == expected["words"]
    assert model.vectors[:3].tolist() == expected["vectors"]
    resamples = [resample.vectors[:3] for resample in model.resampled()]
    np.testing.assert_allclose(resamples, expected["resamples"], atol=1e-6)
    np.testing.assert_allclose(model.unstretched().vectors[:3], expected["unstretched"], atol=1e-6)
    assert not np.allclose(expected["unstretched"], expected["vectors"], atol=0.01)
    assert "New York" in model  # Only by the stored phrase.
    assert "#W14" in model
    made = model.provenance
    assert (made.version, made.fitting.refine, made.fitting.stretch) == ("1.1.0", 1, 0.25)
    assert (made.origin.reading.where, made.origin.reading.stop_words) == (("year>1990",), ("the",))
    assert made.origin.account.read[0].columns == ("text",)
    assert (made.origin.tokens, model.resamples.unit) == (expected["tokens"], "clusters by author")
    assert model.cluster == "author"
    first, second = expected["words"][:2]
    found, again = (
        model.similarity_interval(first, second),
        [resample.similarity(first, second) for resample in model.resampled()],
    )
    # Resamples that were fitted afresh show four fifths of the spread.
    half = stats.t.ppf(0.975, len(again) - 1) * np.std(again, ddof=1) / 0.8
    assert found.low == pytest.approx(max(found.estimate - half, -1), abs=1e-4)
    assert 0 < model.neighbors(first)[0].stability <= 1


@pytest.mark.parametrize("end", ["", "-truncated", "-background"])
def test_embedding_3(end):
    model, expected = eigenlex.load(SAMPLES / f"embedding-3{end}"), EXPECTED[f"embedding-3{end}"]
    assert list(model.vocabulary) == expected["words"]
    assert model.vectors[[0, -1]].tolist() == expected["vectors"]
    resamples = [resample.vectors[[0, -1]] for resample in model.resampled()]
    np.testing.assert_allclose(resamples, expected["resamples"], atol=1e-6)
    assert (model.provenance.cluster, model.resamples.degrees) == ("author", 2)
    assert model.provenance.origin.account.read[0].fields["year"] == "number"
    if end == "-background":
        assert model.own_share.tolist() == expected["own_share"]
        assert model.provenance.background == "/corpus/vectors.txt"


def test_embedding_3_integers():
    vocabulary = eigenlex.load(SAMPLES / "embedding-3-integers").vocabulary
    assert list(map(vocabulary.key, vocabulary.words)) == [7, "seven"]


def test_embedding_2_truncated():
    whole, cut = (eigenlex.load(SAMPLES / f"embedding-2{end}") for end in ("", "-truncated"))
    np.testing.assert_array_equal(cut.vectors, whole.vectors[:, :3])
    undone = (unit_rows(model.unstretched().vectors[:, :3]) for model in (cut, whole))
    np.testing.assert_allclose(*undone, atol=1e-5)


@pytest.mark.parametrize("name", ["counts-2", "counts-3"])
def test_counts_2_and_3(name):
    counts, expected = eigenlex.load(SAMPLES / name), EXPECTED[name]
    assert list(counts.vocabulary) == expected["words"]
    assert references.dense(counts.wide).tolist() == expected["wide"]
    assert references.dense(counts.near).tolist() == expected["near"]
    reading, (read,) = counts.origin.reading, counts.origin.account.read
    kept = (reading.tokenizer, reading.markup, reading.min_documents)
    assert kept == ("social", "strip", 2) if name == "counts-2" else "year" in read.fields
    assert eigenlex.train(counts, dim=1).vectors.any()


def test_a_retired_step_is_remembered(tmp_path):
    old = eigenlex.load(SAMPLES / "embedding-2-ngrams")
    old.save(tmp_path / "again")
    for model in (old, eigenlex.load(tmp_path / "again")):
        made = model.provenance
        assert (made.preset, made.fitting.spelling) == ("v1", 0.5)
        assert made.retired == ("n-gram spelling",)
    assert eigenlex.load(SAMPLES / "embedding-2").provenance.retired == ()


def test_a_text_that_no_longer_fits_an_old_model_names_the_release(tmp_path):
    (tmp_path / "text.txt").write_text("a b c d e\n" * 9)
    with pytest.raises(eigenlex.EigenlexError, match=r"eigenlex 1\.0\.0 .* reads it differently"):
        corpus_of(eigenlex.load(SAMPLES / "embedding-1"), tmp_path / "text.txt")


def test_what_was_made_elsewhere():
    model = eigenlex.load(SAMPLES / "embedding-1-imported")
    assert (model.vocabulary.words, model.provenance) == (["new york", "Ж"], None)
    assert model.vectors.tolist() == [[1, 0.5], [-2, 0]]
    counts = eigenlex.load(SAMPLES / "counts-1-imported")
    assert (counts.vocabulary.words, counts.origin) == (["a", "b", "c"], None)
    assert counts.to_scipy().toarray().tolist() == [[0, 1.5], [1.5, 2], [0.25, 0]]


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("*-*")))
def test_a_sample_can_be_stored_again(name, tmp_path):
    old = eigenlex.load(SAMPLES / name)
    old.save(tmp_path / name)
    new = eigenlex.load(tmp_path / name)
    assert new.vocabulary.words == old.vocabulary.words
    if getattr(old, "resamples", None):
        for first, second in zip(old.resampled(), new.resampled(), strict=True):
            assert np.array_equal(first.vectors, second.vectors)

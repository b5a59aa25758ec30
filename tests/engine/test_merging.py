import numpy as np
import pytest
import references
from budgets import SETTINGS, assert_same, budget

import eigenlex
from eigenlex.engine.counting import plan
from eigenlex.formats.files import streams
from eigenlex.text.reading import blocks


@pytest.fixture(scope="module")
def halves(topical_text, tmp_path_factory):
    """A folder with the texts `old.txt` and `new.txt`, and `old`, the counts of the first."""
    folder, lines = tmp_path_factory.mktemp("halves"), topical_text.read_text().splitlines()
    (folder / "old.txt").write_text("\n".join(lines[:300]))
    (folder / "new.txt").write_text("\n".join([*lines[300:], "novel t0w0 " * 20]))
    eigenlex.count(folder / "old.txt", **SETTINGS).save(folder / "old")
    return folder


def test_new_text_adds_to_old_counts(cli, halves, tmp_path):
    new, both = tmp_path / "new", tmp_path / "both"
    assert cli("count", halves / "new.txt", "--vocabulary", halves / "old", "-o", new).status == 0
    facts = cli("merge", halves / "old", new, "-o", both, "--json").json
    assert (facts["tokens"], facts["documents"]) == (150_040, 601)
    together = eigenlex.count([halves / "old.txt", halves / "new.txt"], vocabulary=halves / "old")
    assert_same(eigenlex.load(both), together)
    assert "novel" not in together.vocabulary
    models = [eigenlex.train(source, preset="plain", dim=8) for source in (both, together)]
    assert np.array_equal(models[0].vectors, models[1].vectors)


def test_a_text_over_its_own_words_gives_its_own_counts(halves, monkeypatch):
    old = eigenlex.load(halves / "old")
    assert_same(eigenlex.count(halves / "old.txt", vocabulary=old), old)
    monkeypatch.setattr(streams, "PIECE_BYTES", 1 << 16)
    monkeypatch.setattr(blocks, "_SMALL_BYTES", 0)
    monkeypatch.setattr(plan, "MIN_SHARD", 1)
    with eigenlex.using(**budget(300_000, words=len(old.vocabulary))):
        spilled = eigenlex.count(halves / "old.txt", vocabulary=old)
    assert_same(spilled, old)
    assert spilled.origin == old.origin


def test_a_new_word_keeps_its_place():
    old = eigenlex.count(["a b a b"], min_count=1, window=2, weighting="linear")
    with pytest.warns(eigenlex.EigenlexWarning, match="holds 67% of the new text"):
        new = eigenlex.count(["A new b"], vocabulary=old)
    assert new.to_scipy().toarray().tolist() == [[0, 0.5], [0.5, 0]]


def test_a_merge_never_replaces_one_of_its_inputs(cli, halves, tmp_path):
    old = eigenlex.load(halves / "old")
    new = eigenlex.count(halves / "new.txt", vocabulary=old)
    old.save(tmp_path / "all")
    new.save(tmp_path / "new")
    command = ["merge", tmp_path / "all", tmp_path / "new", "-o", tmp_path / "all"]
    cli(*command, "--overwrite").refused("is read as input")
    assert_same(eigenlex.load(tmp_path / "all"), old)


def test_complete_counts_merge_over_all_their_words():
    texts = ["a b c a\nd a", "e e b e\nc b e e"]
    settings = {"contexts": "all", "near_contexts": 9, "window": 3}
    parts = [eigenlex.count(references.corpus_of(text), **settings) for text in texts]
    together = eigenlex.count(references.corpus_of("\n".join(texts)), **settings)
    assert_same(eigenlex.merge(parts), together)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"window": 3}, "`window=6`, but .* with 3"),
        ({"weighting": "flat"}, '`weighting="harmonic"`, but .* with flat'),
        ({"contexts": 100}, "`contexts=200`, but .* with 100"),
        ({"near_contexts": 0}, "`near_contexts=30`, but .* with 0"),
        ({"tokenizer": "whitespace"}, '`tokenizer="words"`, but .* with whitespace'),
        ({"max_words": 700}, "different vocabularies .* words against 700.*--vocabulary"),
    ],
)
def test_unlike_counts_are_refused_with_the_difference(halves, change, named):
    other = eigenlex.count(halves / "old.txt", **SETTINGS | change)
    with pytest.raises(eigenlex.EigenlexError, match=named):
        eigenlex.merge([halves / "old", other])
    with pytest.raises(eigenlex.EigenlexError, match=f"`{next(iter(change))}="):
        eigenlex.count(halves / "new.txt", vocabulary=halves / "old", **change)


def test_the_same_text_twice_draws_a_warning(halves):
    with pytest.warns(eigenlex.EigenlexWarning, match="counts twice"):
        twice = eigenlex.merge([halves / "old"] * 2)
    assert (twice.to_scipy() != 2 * eigenlex.load(halves / "old").to_scipy()).nnz == 0


def test_what_cannot_be_added_is_refused(cli, halves, topical_model, tmp_path):
    count, output = ["count", "-o", tmp_path / "out", "--vocabulary"], ["-o", tmp_path / "out"]
    cli("merge", halves / "old", topical_model, *output).refused("a model, not counts")
    cli(*count, halves / "old", halves / "old").refused("counts, not text")
    (tmp_path / "foreign.txt").write_text("ein ganz anderer Text")
    cli(*count, halves / "old", tmp_path / "foreign.txt").refused("none of the vocabulary's words")
    eigenlex.Counts.from_matrix(["a", "b"], np.ones((2, 2))).save(tmp_path / "matrix")
    cli("merge", halves / "old", tmp_path / "matrix", *output).refused("settings are unknown")
    cli(*count, tmp_path / "matrix", halves / "new.txt").refused("settings are unknown")

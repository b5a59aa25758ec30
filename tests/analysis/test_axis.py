from dataclasses import replace

import numpy as np
import pytest

import eigenlex
from eigenlex.analysis.word_sets.axis import axis
from eigenlex.model.search.stretch import Stretch


@pytest.fixture
def planted():
    """Unit vectors whose first coordinate is gender; the other two pairs' offsets tilt by 60°."""
    rows = {
        "he": [-0.6, 0.8, 0, 0],
        "she": [0.6, 0.8, 0, 0],
        "man": [-0.6, 0, 0.8, 0],
        "woman": [0.6, 0, 0.8, 0],
        "left": [-0.5, 0, 0, -(0.75**0.5)],
        "right": [0.5, 0, 0, 0.75**0.5],
        "aunt": [0.8, 0, 0.6, 0],
        "uncle": [-0.28, 0, 0.96, 0],
        "12:30": [0, 1, 0, 0],
        "$x$ <b>": [0.96, 0.28, 0, 0],
    }
    lengths = np.arange(1, len(rows) + 1)[:, None]  # They must not matter.
    return eigenlex.Embedding(eigenlex.Vocabulary(list(rows)), np.array([*rows.values()]) * lengths)


def test_positions_are_cosines_with_the_mean_offset(planted):
    found = axis(planted, ["he:she", ("man", "woman")], words=["uncle", "12:30", "aunt"])
    assert [w.word for w in found.words] == ["aunt", "12:30", "uncle"]
    assert [w.position for w in found.words] == pytest.approx([0.8, 0, -0.28])
    assert (found.agreement, found.low, found.words[0].low) == (pytest.approx(1), None, None)


def test_by_default_the_two_ends_are_listed_without_the_seeds(planted):
    assert [w.word for w in axis(planted, "he:she", top=1).words] == ["$x$ <b>", "man"]
    assert [w.word for w in axis(planted, "he:she", top=1, max_words=6).words] == ["woman", "man"]


def test_pairs_are_judged_against_each_other(planted):
    found = axis(planted, ["he:she", "man:woman", "left:right"])
    assert found.agreement == pytest.approx((1 + 0.5 + 0.5) / 3)
    assert [pair.agreement for pair in found.pairs] == pytest.approx([0.75**0.5, 0.75**0.5, 0.5])
    assert axis(planted, ["he:she", "HE:she"]).agreement is None
    with pytest.warns(eigenlex.EigenlexWarning, match="against the rest: right:left"):
        axis(planted, ["he:she", "man:woman", "right:left"])


def test_a_seed_word_may_hold_a_colon(planted):
    assert axis(planted, ["12:30:she"]).poles == ("12:30", "she")


def test_intervals_come_from_the_axis_of_each_resample(topical_text):
    model = eigenlex.train(topical_text, contexts=100, max_words=200, dim=11, bootstrap=5)
    pairs, words = ["t1w0:t2w0", "t1w1:t2w1"], ["t2w5"]

    def numbers(vectors):
        found = axis(vectors, pairs, words=words)
        return np.array([found.words[0].position, found.agreement])

    half = 2.7764451 * np.std([numbers(m) for m in model.resampled()], axis=0, ddof=1)
    low, high = numbers(model) - half, (numbers(model) + half).clip(max=1)
    found = axis(model, pairs, words=words)
    assert (found.words[0].low, found.low) == pytest.approx(low)
    assert (found.words[0].high, found.high) == pytest.approx(high)
    assert 0 < found.words[0].low < found.words[0].position


def test_the_command(cli, planted, tmp_path):
    planted.save(tmp_path / "model")
    command = ("axis", tmp_path / "model", "he:she", "man:woman")
    listed = cli(*command, "--words", "uncle, aunt,zebra,", "--json")
    assert listed.json["words"][0] == {"word": "aunt", "position": pytest.approx(0.8)}
    assert listed.json["missing"] == ["zebra"]
    assert "zebra" in listed.err
    assert "Negative is towards he, man; positive towards she, woman" in cli(*command).out


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["he"], "two words"),
        (["he:"], "two words"),
        (["he:she:man"], "two words"),
        (["he:He"], "one word twice"),
        (["he:she", "woman:man"], "cancel out"),
        (["he:shee"], "Did you mean 'she'"),
        (["he:she", "--words", "zebra"], "zebra"),
        (["he:she", "--words", ","], "empty"),
        (["he:she", "--top", "0"], "top"),
        (["he:she", "--plot", "axis.gif"], ".png"),
    ],
)
def test_mistakes_are_named(cli, planted, tmp_path, arguments, phrase):
    planted.save(tmp_path / "model")
    cli("axis", tmp_path / "model", *arguments).refused(phrase)


def test_the_plot_keeps_words_as_text_and_replaces_nothing(cli, planted, tmp_path):
    pytest.importorskip("matplotlib")
    planted.save(tmp_path / "model")
    command = ("axis", tmp_path / "model", "he:she", "--plot", tmp_path / "axis.svg")
    assert cli(*command).status == 0
    drawing = (tmp_path / "axis.svg").read_text(encoding="utf-8")
    assert "uncle" in drawing
    assert "<b>" not in drawing
    assert "Oblique" not in drawing  # The font of mathematics.
    cli(*command).refused("--overwrite")
    assert cli(*command, "--overwrite").status == 0


def test_a_side_may_be_a_set(cli, planted, tmp_path):
    found = axis(planted, "he,man,left:she,woman", words=["aunt"])
    offset = np.array([0.6, 0.4, 0.4, 0]) - np.array([-1.7, 0.8, 0.8, -(0.75**0.5)]) / 3
    assert found.words[0].position == pytest.approx(
        offset @ [0.8, 0, 0.6, 0] / np.linalg.norm(offset)
    )
    assert found.poles == ("he, man, left", "she, woman")
    assert axis(planted, [(["he", "man", "left"], {"she", "woman"})], words=["aunt"]) == found
    planted.save(tmp_path / "model")
    (tmp_path / "a.txt").write_text("man\nleft\n")
    (tmp_path / "words.txt").write_text("aunt\n")
    sets = ("--a", "he", "--a-file", tmp_path / "a.txt", "--b", "she,woman")
    listed = cli("axis", tmp_path / "model", *sets, "--words-file", tmp_path / "words.txt", "--csv")
    assert listed.out.startswith(f"word,position\naunt,{str(found.words[0].position)[:6]}")
    cli("axis", tmp_path / "model", *sets[:4]).refused("both --a and --b")
    cli("axis", tmp_path / "model").refused("PAIRS is missing")


def test_an_unknown_seed_word_is_left_out_while_pairs_remain(planted):
    with pytest.warns(eigenlex.EigenlexWarning, match="not in the vocabulary: 'sire', 'lass'"):
        found = axis(planted, ["he:she", "sire:aunt", "man:woman,lass"])
    assert found.missing == ("sire", "lass")
    assert found.words == axis(planted, ["he:she", "man:woman"]).words


def test_settings_that_choose_words_warn_beside_named_ones(cli, planted, tmp_path):
    planted.save(tmp_path / "model")
    command = ("axis", tmp_path / "model", "he:she", "--words", "aunt")
    assert cli(*command).err == ""
    for flag in (("--top", 10), ("--max-words", 5)):
        assert "not used with --words" in cli(*command, *flag).err
    with pytest.warns(eigenlex.EigenlexWarning, match="not used with `words`"):
        axis(planted, "he:she", words=["aunt"], top=3)


def test_axis_and_weat_undo_the_stretch(topical_model):
    plain = eigenlex.load(topical_model)
    stretch = Stretch(np.eye(plain.dim, dtype=np.float32)[1:4], 2.0)
    stretched = replace(plain, vectors=stretch.apply(plain.vectors), _stretch=stretch)
    sets = [[f"t{t}w{k}" for k in range(3)] for t in range(4)]
    numbers = [
        (
            axis(model, "t1w0:t2w0", words="t2w5").words[0].position,
            eigenlex.weat(model, *sets).effect,
        )
        for model in (plain, stretched)
    ]
    assert numbers[1] == pytest.approx(numbers[0], abs=1e-3)

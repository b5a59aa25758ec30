from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import eigenlex
from eigenlex.model.analogies import Family, WordPairs
from eigenlex.model.search.intervals import bounds, cosine_bounds
from eigenlex.paper.theory.attributes import AttributeModel

SMALL = {"preset": "plain", "contexts": 120, "max_words": 300, "dim": 11}
PAIRS = [(f"t1w{k}", [f"t2w{k}"]) for k in range(6)]


@pytest.fixture(scope="module")
def model(topical_text):
    return eigenlex.train(topical_text, bootstrap=8, **SMALL)


@pytest.fixture(scope="module")
def path(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("resampled") / "model")
    return folder


@pytest.mark.filterwarnings("ignore:The corpus was made with")
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_intervals_cover_the_true_similarity(preset):
    language = AttributeModel([0.6, 0.55, 0.5, 0.45])
    settings = {"preset": preset, "dim": 4, "threads": 1}
    settings |= {"eigenvalue_power": 0.35, "spelling": 0} if preset == "default" else {}
    truth = eigenlex.train(language.counts(), **settings)
    pairs, held = list(combinations(truth.vocabulary, 2))[::7], []
    for seed in range(30):
        model = eigenlex.train(
            language.sample(5000, seed=seed), bootstrap=25, seed=seed, **settings
        )
        for pair in pairs:
            interval = model.similarity_interval(*pair)
            held.append(interval.low <= truth.similarity(*pair) <= interval.high)
    assert 0.90 <= np.mean(held) <= 0.98


def test_an_interval_is_students_and_allows_for_the_bias():
    replicates = np.array([[0.3], [0.4], [0.5]])
    half = stats.t.ppf(0.975, 2) * 0.1
    assert np.ravel(bounds(np.array([0.4]), replicates)) == pytest.approx([0.4 - half, 0.4 + half])
    assert np.ravel(bounds(np.array([0.45]), replicates)) == pytest.approx(
        [0.45 - half, 0.45 + half]  # Three such values may be that far off by chance.
    )
    # Noise that takes x off the estimate may take as little as √2·x off the resamples.
    low, high = np.ravel(bounds(np.array([0.5]), np.full((3, 1), 0.4)))
    assert (low, high - 0.4) == pytest.approx((0.4, 2**0.5 * (high - 0.5)))
    low, high = cosine_bounds(np.array([0.99, 1, -1]), np.array([[0.2, 1, -1], [0.999, 1, -1]]))
    assert (low >= -1).all()
    assert (high <= 1).all()
    assert (low[1], high[2]) == pytest.approx((1, -1))


def test_neighbours_agree_with_asking_each_resample(model):
    matches, resampled = model.neighbors("t3w4", top=15), list(model.resampled())
    tens = [dict(each.neighbors("t3w4")) for each in resampled]
    for match in matches:
        interval = model.similarity_interval("t3w4", match.word)
        again = [each.similarity("t3w4", match.word) for each in resampled]
        assert match.low < match.score < match.high
        assert (match.low, match.high) == pytest.approx((interval.low, interval.high), abs=1e-4)
        assert interval.bias == pytest.approx(np.mean(again) - match.score, abs=1e-5)
        assert match.stability == np.mean([match.word in ten for ten in tens])
    assert len({match.stability for match in matches}) > 2


@pytest.mark.parametrize("rule", ["add", "mul", "paper"])
def test_answers_agree_with_asking_each_resample(model, rule):
    question = ("t1w1", "t2w1", "t1w2")
    firsts = [each.analogy(*question, rule=rule)[0].word for each in model.resampled()]
    for match in model.analogy(*question, rule=rule):
        assert match.low < match.score < match.high
        assert match.stability == firsts.count(match.word) / len(firsts)


def test_scores_vary_as_the_resamples_scores_do(model):
    questions = eigenlex.Analogies([Family.from_pairs("topic", PAIRS)])
    rated = WordPairs([("t1w1", f"t{k % 3}w{k}", k % 3 + k / 50) for k in range(2, 20)])
    for asked, name, least in ((questions, "accuracy", 0), (rated, "spearman", -1)):
        score = eigenlex.evaluate(model, asked, max_words=280)
        again = [getattr(eigenlex.evaluate(m, asked), name) for m in model.resampled(max_words=280)]
        half, value = stats.t.ppf(0.975, 7) * np.std(again, ddof=1), getattr(score, name)
        assert half > 0
        assert (score.low, score.high) == pytest.approx((max(value - half, least), value + half))
    assert eigenlex.evaluate(model, questions, intervals=False).low is None


def test_a_word_of_one_document_is_shown_to_be_unsure(topical_text):
    lines = topical_text.read_text().splitlines()
    words = lines[0].split()
    words[::2] = ["lonely"] * len(words[::2])
    model = eigenlex.train([" ".join(words), *lines[1:]], bootstrap=12, **SMALL | {"contexts": 60})
    present = np.mean([each["lonely"].any() for each in model.resampled()])
    nearest, usual = model.neighbors("lonely")[0], model.neighbors("t1w1")[0]
    assert nearest.stability <= present < 1
    assert nearest.high - nearest.low > 5 * (usual.high - usual.low)


def test_the_commands_give_intervals(cli, path, tmp_path):
    (tmp_path / "questions").write_text(": topic\nt1w1 t2w1 t1w2 t2w2\nt1w3 t2w3 t1w0 t2w0\n")
    bounded = {"low", "high"}
    for command, key, extra in (
        (("neighbors", path, "t1w1"), "neighbors", {"stability"}),
        (("analogy", path, "t1w1", "t2w1", "t1w2"), "answers", {"stability"}),
        (("similarity", path, "t1w1", "t1w2", "t2w1"), "similarities", {"bias"}),
        (("evaluate", path, tmp_path / "questions"), "families", set()),
        (("axis", path, "t1w1:t2w1"), "words", set()),
    ):
        full, bare = (cli(*command, "--json", *flag).json[key] for flag in ([], ["--no-intervals"]))
        assert set(full[0]) - set(bare[0]) == bounded | extra
        assert "95% interval" in cli(*command).out
        assert "95% interval" not in cli(*command, "--no-intervals").out


def test_a_model_without_resamples_says_how_to_get_them(cli, toy, tmp_path):
    toy.save(tmp_path / "toy")
    for verb, *words in (
        ("neighbors", "king"),
        ("analogy", "man", "king", "woman"),
        ("similarity", "king", "queen"),
        ("axis", "man:woman"),
        ("evaluate",),
    ):
        cli(verb, tmp_path / "toy", *words, "--intervals").refused("--bootstrap 25")
    for ask in (toy.resampled, lambda: toy.similarity_interval("king", "queen")):
        with pytest.raises(eigenlex.EigenlexError, match="--bootstrap 25"):
            ask()
    assert toy.neighbors("king")[0].low is None


def test_an_unseen_word_is_placed_only_on_request_and_named(cli, model, path):
    for verb, *words in (
        ("neighbors", "t3w1x"),
        ("analogy", "t1w1", "t2w1", "t3w1x"),
        ("similarity", "t1w1", "t3w1x"),
    ):
        cli(verb, path, *words).refused("'t3w1x' is not in the vocabulary")
        assert "spelling alone: 't3w1x'" in cli(verb, path, *words, "--unseen").out
        assert cli(verb, path, *words, "--unseen", "--json").json["unseen"] == ["t3w1x"]
    assert "unseen" not in cli("neighbors", path, "t1w1", "--unseen", "--json").json
    cli("neighbors", path, "qqqq", "--unseen").refused("qqqq")
    nearest = model.neighbors("t3w1x", unseen=True)[0]
    again = [m.similarity("t3w1x", nearest.word, unseen=True) for m in model.resampled()]
    assert nearest.word.startswith("t3w")
    assert (nearest.low, nearest.high) == pytest.approx(
        cosine_bounds(np.array(nearest.score), np.array(again)), abs=1e-4
    )

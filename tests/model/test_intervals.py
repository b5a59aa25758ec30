from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import eigenlex
from eigenlex.analysis.scoring import answering
from eigenlex.model.analogies import Family, WordPairs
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
    for seed in range(15):
        model = eigenlex.train(
            language.sample(5000, seed=seed), bootstrap=25, seed=seed, **settings
        )
        for pair in pairs:
            interval = model.similarity_interval(*pair)
            held.append(interval.low <= truth.similarity(*pair) <= interval.high)
    assert 0.90 <= np.mean(held) < 1


def half_width(values):
    return stats.t.ppf(0.975, 7) * np.std(values, ddof=1)


def test_any_statistic_gets_students_interval(model):
    def lead(each):
        return 100 * (each.similarity("t1w1", "t1w2") - each.similarity("t1w1", "t2w2"))

    found, again = model.interval(lead), list(map(lead, model.resampled()))
    assert found.estimate == lead(model)
    assert (found.estimate - found.low, found.high - found.estimate) == pytest.approx(
        (half_width(again),) * 2
    )


def chances(ask, model, top, *asked):
    """Return how often each word is in the top, once the resamples' departures are enlarged."""
    scores = dict(ask(model))
    again = np.array([[*map(dict(ask(each)).get, scores)] for each in model.resampled()])
    new = [*scores.values()] + (0.85 if top == 1 else 1.3) * (again - again.mean(axis=0))
    terms, kept = (
        model.resamples.kept[:, [*map(model.vocabulary.index, words)]] for words in (asked, scores)
    )
    doubt = np.minimum(terms.mean() * kept.mean(axis=0) / (0.565 if top == 1 else 0.615), 1) ** 3.5
    shares = (stats.rankdata(-new, axis=1) <= top).mean(axis=0)
    return dict(zip(scores, map(pytest.approx, shares * doubt), strict=True))


def test_neighbours_agree_with_asking_each_resample(model):
    matches, resampled = model.neighbors("t3w4", top=15), list(model.resampled())
    stays = chances(lambda each: each.neighbors("t3w4", top=300), model, 10, "t3w4")
    for match in matches:
        interval = model.similarity_interval("t3w4", match.word)
        again = [each.similarity("t3w4", match.word) for each in resampled]
        assert match.low == pytest.approx(match.score - half_width(again), abs=1e-4)
        assert (match.low, match.high) == pytest.approx((interval.low, interval.high), abs=1e-4)
        assert interval.bias == pytest.approx(np.mean(again) - match.score, abs=1e-5)
        assert match.stability == stays[match.word]
    assert len({match.stability for match in matches}) > 2


@pytest.mark.parametrize("rule", ["add", "mul", "paper"])
def test_answers_agree_with_asking_each_resample(model, rule):
    question = ("t1w1", "t2w1", "t1w2")
    firsts = chances(lambda each: each.analogy(*question, rule=rule, top=300), model, 1, *question)
    for match in model.analogy(*question, rule=rule):
        assert match.low < match.score < match.high
        assert match.stability == firsts[match.word]


@pytest.mark.parametrize("shortlist", [2000, 200])
def test_scores_vary_as_the_resamples_scores_do(model, monkeypatch, shortlist):
    monkeypatch.setattr(answering, "SHORTLIST", shortlist)
    questions = eigenlex.Analogies([Family.from_pairs("topic", PAIRS)])
    rated = WordPairs([("t1w1", f"t{k % 3}w{k}", k % 3 + k / 50) for k in range(2, 20)])
    for asked, name, least in ((questions, "accuracy", 0), (rated, "spearman", -1)):
        score = eigenlex.evaluate(model, asked, max_words=280)
        again = [getattr(eigenlex.evaluate(m, asked), name) for m in model.resampled(max_words=280)]
        half, value = half_width(again), getattr(score, name)
        assert half > 0
        assert (score.low, score.high) == pytest.approx(
            (max(value - half, least), value + half), abs=1e-6 if shortlist > 280 else 0.1 * half
        )
    assert eigenlex.evaluate(model, questions, intervals=False).low is None


def test_a_word_of_one_document_is_shown_to_be_unsure(topical_text):
    lines = topical_text.read_text().splitlines()
    words = lines[0].split()
    words[::2] = ["lonely"] * len(words[::2])
    model = eigenlex.train([" ".join(words), *lines[1:]], bootstrap=12, **SMALL | {"contexts": 60})
    present = np.mean([each["lonely"].any() for each in model.resampled()])
    nearest, usual = model.neighbors("lonely")[0], model.neighbors("t1w1")[0]
    assert nearest.stability < present / 3
    assert present < 1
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
    assert nearest.low == pytest.approx(nearest.score - half_width(again), abs=1e-4)


@pytest.mark.filterwarnings("ignore:The corpus has only")
def test_eigenvalues_near_zero_do_not_widen_the_intervals():
    language = AttributeModel([0.8, 0.7, 0.6, 0.5, 0.4])
    model = eigenlex.train(language.sample(50_000, seed=0), preset="plain", bootstrap=8)
    assert model.dim > 12
    found = model.similarity_interval(*model.vocabulary.words[:2])
    assert 0.02 < found.high - found.low < 0.3

import csv
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import eigenlex
from eigenlex.analysis.diagnosis import additivity
from eigenlex.analysis.diagnosis.additivity import _LOG_EVENTS, SplitRows, chance_bias
from eigenlex.analysis.diagnosis.diagnose import NO_SIGNAL, diagnose
from eigenlex.analysis.scoring.questions import aligned_pairs, rank_correlation
from eigenlex.engine.targets.transforms import Transform
from eigenlex.engine.training_data import counts_of
from eigenlex.model.analogies import Analogies, Family, Question
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.base import as_corpus, as_lines

MODEL = AttributeModel([0.7, 0.3, 0.6, 0.4, 0.5, 0.45])
WORDS = list(MODEL.vocabulary.words)
SETTINGS = {"preset": "plain", "dim": 6, "window": 1, "damping": 0, "frequency_power": 0}


def family(name, pairs):
    return Family.from_pairs(name, [(a, [b]) for a, b in pairs])


UNRELATED = family("unrelated", np.random.default_rng(0).permutation(WORDS).reshape(-1, 2).tolist())
QUESTIONS = Analogies([*MODEL.analogies(), UNRELATED])


def diagnosed(data, questions=QUESTIONS, *, epsilon=0.1, **options):
    settings = SETTINGS | ({"window": None} if isinstance(data, eigenlex.Counts) else {})
    model = eigenlex.train(data, epsilon=epsilon, **settings)
    return diagnose(model, questions, corpus=data, **options)


@pytest.fixture(scope="module")
def sample():
    return MODEL.sample(30_000)


@pytest.fixture
def files(tmp_path):
    """Text, questions, and a model trained on that text."""
    text, questions, model = (tmp_path / name for name in ("text.txt", "questions.txt", "model"))
    text.write_bytes(b"".join(as_lines(WORDS, MODEL.draw(20_000))))
    lines = (
        [f": {f.name}", *(f"{q.a} {q.b} {q.c} {q.answers[0]}" for q in f.questions)]
        for f in MODEL.analogies()
    )
    questions.write_text("\n".join(line for part in lines for line in part), encoding="utf-8")
    eigenlex.train(text, **SETTINGS).save(model)
    return text, questions, model


def test_a_model_finds_its_imported_counts_again(topical_text, tmp_path):
    eigenlex.count(topical_text, max_words=60, threads=1).export(tmp_path / "counts.tsv")
    model = eigenlex.train(tmp_path / "counts.tsv", dim=4)
    (tmp_path / "counts.tsv").rename(tmp_path / "moved.tsv")
    assert counts_of(model, tmp_path / "moved.tsv").contexts == 60
    (tmp_path / "moved.tsv").rename(tmp_path / "counts.tsv")
    assert counts_of(model).contexts == 60


def test_the_exact_model_is_additive_and_random_pairs_are_not():
    *attributes, unrelated = diagnosed(MODEL.counts(), epsilon=0).families
    for found in attributes:
        assert found.departure == pytest.approx(0, abs=1e-6)
        assert found.predicted > 0.95
        assert found.breaking == ()
    assert unrelated.departure == pytest.approx(1, abs=0.1)
    assert unrelated.predicted < 0.1


def test_a_family_becomes_available_at_the_rank_of_its_strength():
    found = diagnosed(MODEL.counts(), MODEL.analogies(), epsilon=0).families
    assert [f.dimension for f in found] == [1, 6, 2, 5, 3, 4]


def test_a_planted_collocation_is_named_as_the_context_that_breaks_a_family():
    pairs = list(zip(WORDS[:8], WORDS[32:40], strict=True))
    table = MODEL.counts().to_scipy().toarray()
    table[3, 50] = table[50, 3] = 20 * table[3, 50]
    counts = eigenlex.Counts.from_matrix(WORDS, table)
    (found,) = diagnosed(counts, Analogies([family("first", pairs)]), epsilon=0).families
    assert (found.breaking[0].context, found.breaking[0].pair) == (WORDS[50], pairs[3])
    assert found.breaking[0].share > 0.7
    assert set(found.carrying[0]) <= set(WORDS[:32])
    assert set(found.carrying[1]) <= set(WORDS[32:])


@pytest.mark.parametrize("halves", ["documents", "counts"])
def test_counting_noise_is_taken_out_of_the_departure(sample, halves):
    data = sample if halves == "documents" else eigenlex.count(sample, preset="plain", window=1)
    found = diagnosed(data)
    truth = np.mean([f.raw_departure for f in diagnosed(MODEL.counts()).families[:-1]])
    *attributes, unrelated = found.families
    assert found.halves == halves
    assert np.mean([f.raw_departure for f in attributes]) > truth + 0.1
    assert np.mean([f.departure for f in attributes]) == pytest.approx(truth, abs=0.04)
    assert unrelated.departure == pytest.approx(1, abs=0.1)


def test_the_prediction_owes_nothing_to_the_vectors(sample):
    model = eigenlex.train(sample, **SETTINGS)
    noise = np.random.default_rng(0).standard_normal(model.vectors.shape, np.float32)
    true, false = (
        diagnose(vectors, QUESTIONS, corpus=sample).families
        for vectors in (model, replace(model, vectors=noise))
    )
    assert [(f.predicted, f.departure) for f in true] == [(f.predicted, f.departure) for f in false]
    assert true[0].accuracy > 0.9 > 0.2 > false[0].accuracy


def test_the_result_is_the_same_on_any_number_of_threads(sample):
    with eigenlex.using(threads=1):
        alone = diagnosed(sample)
    with eigenlex.using(threads=3):
        assert diagnosed(sample) == alone


@pytest.mark.parametrize("pairs", [3000, 100_000])
def test_shuffled_text_gets_a_note_and_no_number(pairs):
    tokens = np.random.default_rng(0).integers(len(WORDS), size=(pairs, 2))
    found = diagnosed(as_corpus(WORDS, [tokens]))
    assert {(f.predicted, f.departure, f.note) for f in found.families} == {(None, None, NO_SIGNAL)}
    assert found.spearman is None


def test_families_that_cannot_be_measured_say_why(sample):
    few = family("few", [(WORDS[0], WORDS[1]), (WORDS[2], WORDS[3]), ("no", "such")])
    star = family("star", [(word, WORDS[63]) for word in WORDS[:6]])
    found = diagnosed(sample, Analogies([few, star])).families
    assert [f.predicted for f in found] == [None, None]
    assert "too few known pairs (2 of 3" in found[0].note
    assert "share too many words" in found[1].note


def test_one_analogy_names_its_winner_and_the_contexts_behind_it():
    def single(*ids):
        return diagnosed(MODEL.counts(), None, epsilon=0, analogy=[WORDS[i] for i in ids])

    true, false = single(0, 32, 8, 40), single(0, 32, 8, 12)
    assert (true.families[0].departure, false.families[0].departure) == pytest.approx((0, 1))
    assert true.families[0].predicted is None
    assert (true.winner, true.rank, true.rival_contexts) == (WORDS[40], 1, ())
    assert false.winner == false.rival == WORDS[40]
    model = eigenlex.train(MODEL.counts(), epsilon=0, **SETTINGS | {"window": None})
    scores = dict(model.analogy(WORDS[0], WORDS[32], WORDS[8], top=64))
    assert false.rank == list(scores).index(WORDS[12]) + 1 > 1
    assert false.margin == pytest.approx(scores[WORDS[12]] - scores[WORDS[40]])
    assert true.margin == pytest.approx(scores[WORDS[40]] - scores[true.rival])
    # The two words differ most in the attribute 32, where the contexts side with the winner.
    assert {WORDS.index(context) & 32 for context in false.rival_contexts} == {32}
    assert {WORDS.index(context) & 32 for context in false.expected_contexts} == {0}


def test_the_command_explains_one_analogy_in_sentences(cli, files):
    asked = ("diagnose", files[2], "--analogy", *(WORDS[i] for i in (0, 32, 8, 12)))
    found, shown = cli(*asked, "--json").json, cli(*asked).out
    assert f"as {WORDS[8]} is to {found['winner']}" in shown
    assert f"{WORDS[12]} has rank {found['rank']}" in shown
    assert ", ".join(found["rival_contexts"]) in shown
    assert len(found["counts"]) == 5
    assert "redicted" not in shown
    assert "rival_contexts" in cli(*asked, "--csv").out


def test_the_departure_and_the_advantage_equal_their_definitions():
    rng = np.random.default_rng(0)
    first, second = rng.normal(1, 1, (7, 30)) + rng.normal(0, 0.5, (2, 7, 30))
    offsets = SplitRows((first + second) / 2, first, second)

    def plain(left, right):
        pairs = list(combinations(range(7), 2))
        apart = sum((left[i] - left[j]) @ (right[i] - right[j]) for i, j in pairs)
        return apart / sum(left[i] @ right[i] + left[j] @ right[j] for i, j in pairs)

    corrected, raw, _ = additivity.departure(offsets)
    assert raw == pytest.approx(plain(offsets.whole, offsets.whole))
    assert corrected == pytest.approx(plain(first, second))

    def closure(*words):
        a, b, c, d = (first[word] / np.linalg.norm(first[word]) for word in words)
        return -np.linalg.norm(b - a + c - d)

    drawn = np.array([rng.permutation(7)[:4] for _ in range(60)])
    drawn = drawn[np.argsort([closure(*row) + rng.normal(0, 0.1) for row in drawn])]
    true, false = drawn[30:], drawn[:30]
    wins = np.mean([np.sign(round(closure(*t) - closure(*f), 9)) for t in true for f in false])
    assert additivity.advantage(first, true, false) == pytest.approx(wins)


@pytest.mark.parametrize("name", ["pmi", "ppmi", "mstar", "ratio"])
@pytest.mark.parametrize("expected", [0.3, 4, 200])
def test_the_bias_of_a_cell_matches_a_simulation(name, expected):
    transform = Transform(name, 0.5, centered=True)
    ratios = np.random.default_rng(0).poisson(expected, 200_000) / expected
    bias = np.interp(np.log(expected), _LOG_EVENTS, chance_bias(transform, np.ones(1)))
    assert bias == pytest.approx(transform.apply(ratios).mean() - (name == "ratio"), abs=0.01)


def test_pairs_asked_both_ways_face_one_way():
    asked = [Question("a", "A", "b", ("B",)), Question("B", "b", "C", ("c",))]
    assert aligned_pairs(Family("case", asked)) == [("a", "A"), ("b", "B"), ("c", "C")]


def test_too_little_to_rank_gives_no_correlation():
    assert rank_correlation([1, 2, 3, 4, 9], [9, 4, 3, 2, 1]) == pytest.approx(-1)
    assert rank_correlation([1, 2, 3, 4, None], [1, 2, 3, 4, 5]) is None
    assert rank_correlation([1, 2, 3, 4, 5], [1] * 5) is None


def test_the_command_scores_as_evaluate_does(cli, files):
    _, questions, model = files
    found = cli("diagnose", model, questions, "--json").json["families"]
    scored = cli("evaluate", model, questions, "--json").json["families"]
    assert [(f["name"], f["accuracy"]) for f in found] == [
        (f["name"], f["accuracy"]) for f in scored
    ]
    assert all(0.3 < f["predicted"] <= 1 for f in found)
    assert "carried by" in cli("diagnose", model, questions).out
    rows = list(csv.DictReader(cli("diagnose", model, questions, "--csv").out.splitlines()))
    assert [float(row["predicted"]) for row in rows] == [f["predicted"] for f in found]
    assert rows[0]["carrying_second"] == ", ".join(found[0]["carrying"][1])
    unknown = cli("diagnose", model)
    assert unknown.status == 0
    assert "too few known pairs" in unknown.err


def test_moved_text_is_asked_for_and_changed_text_is_refused(cli, files):
    text, questions, model = files
    before = cli("diagnose", model, questions, "--json").json
    moved = text.rename(text.with_name("moved.txt"))
    cli("diagnose", model, questions).refused(text, "is gone", "--corpus")
    assert cli("diagnose", model, questions, "--json", "--corpus", moved).json == before
    text.write_bytes(moved.read_bytes() + f"{WORDS[0]} {WORDS[1]}\n".encode())
    cli("diagnose", model, questions).refused(text, "has changed", "40,002 tokens, not 40,000")


def test_stored_counts_stand_in_for_lost_text(cli, files, tmp_path):
    text, questions, _ = files
    counts, model = tmp_path / "counts", tmp_path / "from-counts"
    eigenlex.count(text, preset="plain", window=1).save(counts)
    eigenlex.train(counts, **SETTINGS).save(model)
    assert cli("diagnose", model, questions, "--json").json["halves"] == "documents"
    eigenlex.count(text, preset="plain", window=2).save(tmp_path / "other")
    cli("diagnose", model, questions, "--corpus", tmp_path / "other").refused("other settings")
    text.unlink()
    assert cli("diagnose", model, questions, "--json").json["halves"] == "counts"
    counts.rename(tmp_path / "away")
    cli("diagnose", model, questions).refused(counts, "gone")


def test_mistakes_get_one_message(cli, files, tmp_path):
    _, questions, model = files
    eigenlex.load(model).export(tmp_path / "vectors.txt")
    cli("diagnose", tmp_path / "vectors.txt", questions).refused("do not record")
    cli("diagnose", model, "--analogy", *WORDS[:3], "nonesuch").refused("nonesuch")
    cli("diagnose", model, "--analogy", *WORDS[:3], WORDS[0]).refused("four different words")
    cli("diagnose", model, questions, "--analogy", *WORDS[:4]).refused("not both")
    (tmp_path / "rated.tsv").write_text("a\tb\t1.5\nc\td\t2.5\n", encoding="utf-8")
    cli("diagnose", model, tmp_path / "rated.tsv").refused("rated word pairs")

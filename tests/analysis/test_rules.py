"""3CosAvg, Linzen's baselines and the offset scores, against their formulas."""

from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eigenlex
from eigenlex.analysis.scoring.analogies import offset_scores
from eigenlex.arrays import unit_rows
from eigenlex.model.analogies import Family

PAIRS = [(k, k + 8) for k in range(8)]
BASELINES = {
    "vanilla": lambda a, b, c: b - a + c,
    "only-b": lambda a, b, c: c,
    "ignore-a": lambda a, b, c: b + c,
    "add-opposite": lambda a, b, c: c - (b - a),
    "reverse": lambda a, b, c: b - a + c,
    "reverse-only-b": lambda a, b, c: c,
}


def noisy_relation(seed, noise=0.6):
    """Thirty words; each of the second eight is one of the first plus a shared offset and noise."""
    rng = np.random.default_rng(seed)
    vectors = rng.standard_normal((30, 6))
    vectors[8:16] = vectors[:8] + rng.standard_normal(6) + noise * rng.standard_normal((8, 6))
    return embedding(vectors)


def embedding(vectors):
    return eigenlex.Embedding(eigenlex.Vocabulary([str(i) for i in range(len(vectors))]), vectors)


def family(pairs):
    return Family.from_pairs("f", [(str(a), [str(b)]) for a, b in pairs])


def best(unit, query, excluded):
    return max(set(range(len(unit))) - set(excluded), key=lambda x: unit[x] @ query)


@settings(max_examples=8)
@given(seed=st.integers(0, 999))
@pytest.mark.parametrize("rule", BASELINES)
def test_linzens_baselines(rule, seed):
    model, right = noisy_relation(seed), []
    unit = unit_rows(model.vectors)
    asked = [pair[::-1] for pair in PAIRS] if rule.startswith("reverse") else PAIRS
    for (a, b), (c, d) in permutations(asked, 2):
        excluded = () if rule == "vanilla" else (a, b, c)
        right.append((found := best(unit, BASELINES[rule](*unit[[a, b, c]]), excluded)) == d)
    score = eigenlex.evaluate(model, eigenlex.Analogies([family(PAIRS)]), rule=rule)
    assert (score.accuracy, score.answered) == (pytest.approx(np.mean(right)), 56)
    if not rule.startswith("reverse"):
        assert model.analogy(str(a), str(b), str(c), rule=rule)[0].word == str(found)


@settings(max_examples=25)
@given(seed=st.integers(0, 999))
def test_3cosavg_holds_the_tested_pair_out(seed):
    model, right = noisy_relation(seed), []
    unit = unit_rows(model.vectors)
    for c, d in PAIRS:
        offset = np.mean([unit[b] - unit[a] for a, b in PAIRS if a != c], axis=0)
        right.append(best(unit, unit[c] + offset, [c]) == d)
    other, lone = family([(20, 21), (22, 23)]), family([(24, 25), (26, "unknown")])
    score = eigenlex.evaluate(model, eigenlex.Analogies([other, family(PAIRS), lone]), rule="avg")
    assert score.families[1].accuracy == pytest.approx(np.mean(right))
    assert [(f.answered, f.total) for f in score.families] == [(2, 2), (8, 8), (0, 2)]


@pytest.mark.parametrize("rule", ["avg", "reverse"])
def test_rules_that_need_answers_point_to_evaluate(toy, rule):
    with pytest.raises(eigenlex.EigenlexError, match="evaluate"):
        toy.analogy("man", "king", "woman", rule=rule)


def test_ocs_and_pcs_follow_their_definitions():
    model, pairs = noisy_relation(3, noise=1), PAIRS[:5]
    unit = unit_rows(model.vectors)

    def agreements(pairs):
        offsets = unit_rows(np.array([unit[b] - unit[a] for a, b in pairs]))
        return np.array([one @ other for one, other in combinations(offsets, 2)])

    true, areas = agreements(pairs), []
    for targets in permutations(range(8, 13)):
        if not set(shuffled := list(enumerate(targets))) & set(pairs):
            areas.append((true[:, None] > agreements(shuffled)).mean())
    ocs, pcs = offset_scores(model, family(pairs))
    assert ocs == pytest.approx(true.mean())
    assert pcs == pytest.approx(np.mean(areas), abs=3 * np.std(areas) / 50**0.5)


def test_only_pcs_tells_a_relation_from_two_classes_of_words():
    rng = np.random.default_rng(0)
    sources, others, offset = *rng.standard_normal((2, 30, 40)), 2 * rng.standard_normal(40)
    pairs = family([(k, k + 30) for k in range(30)])
    related = offset_scores(embedding(np.vstack([sources, sources + offset])), pairs)
    unrelated = offset_scores(embedding(np.vstack([sources, others + offset])), pairs)
    assert min(related[0], unrelated[0]) > 0.3
    assert related[1] > 0.99
    assert unrelated[1] == pytest.approx(0.5, abs=0.06)


def test_pcs_is_undefined_where_no_shuffle_exists():
    ocs, pcs = offset_scores(noisy_relation(0), family([(0, 9), (1, 9), (2, 9), (3, 10)]))
    assert ocs is not None
    assert pcs is None


def test_the_command_names_the_rule_and_gives_offsets_on_request(cli, tmp_path):
    noisy_relation(0).save(tmp_path / "model")
    lines = (f"{q.a} {q.b} {q.c} {q.answers[0]}" for q in family(PAIRS).questions)
    (tmp_path / "questions.txt").write_text("\n".join([": f", *lines]))
    command = ("evaluate", tmp_path / "model", tmp_path / "questions.txt")
    assert "3CosAvg" in cli(*command, "--rule", "avg").out
    assert "query words allowed" in cli(*command, "--rule", "vanilla").out
    assert "PCS" in cli(*command, "--offsets").out
    (scored,) = cli(*command, "--offsets", "--json").json["families"]
    expected = offset_scores(noisy_relation(0), family(PAIRS))
    assert (scored["ocs"], scored["pcs"]) == pytest.approx(expected, abs=1e-3)

import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex.analysis.scoring import answering
from eigenlex.model.analogies import Family, Question, WordPairs


def ask(*lines):
    questions = [Question(*line.split()[:3], tuple(line.split()[3:])) for line in lines]
    return eigenlex.Analogies([Family("s", questions)])


@given(seed=st.integers(0, 999), rule=st.sampled_from(["add", "mul", "paper"]), out=st.booleans())
def test_batches_and_single_queries_equal_the_reference(seed, rule, out):
    rng = np.random.default_rng(seed)
    vectors = rng.standard_normal((30, 4))
    model = eigenlex.Embedding(eigenlex.Vocabulary([str(i) for i in range(30)]), vectors)
    triples = [rng.choice(30, 3, replace=False) for _ in range(25)]
    best = [references.answer(vectors, *triple, rule, out) for triple in triples]
    # Every other question expects a wrong word.
    lines = [f"{a} {b} {c} {(best[k] + k % 2) % 30}" for k, (a, b, c) in enumerate(triples)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(answering, "_PRODUCT_CELLS", 30 * 12)
        patch.setattr(answering, "_BATCH_CELLS", 30 * 2)
        assert eigenlex.evaluate(model, ask(*lines), rule=rule, exclude=out).accuracy == 13 / 25
    first = model.analogy(*lines[0].split()[:3], rule=rule, exclude=out)[0]
    assert first.word == str(best[0])


def test_coverage_is_always_given(toy):
    score = eigenlex.evaluate(toy, ask("man woman king queen", "man woman king zzz"))
    assert (score.accuracy, score.overall, score.answered, score.total) == (1, 0.5, 1, 2)
    nothing = eigenlex.evaluate(toy, ask("x y z w"))
    assert (nothing.accuracy, nothing.answered, nothing.missing) == (None, 0, tuple("xyzw"))


def test_ties_share_the_credit_and_any_answer_counts(toy):
    flat = toy.truncate(2)  # Woman and queen now coincide.
    assert eigenlex.evaluate(flat, ask("man woman king queen"), rule="paper").accuracy == 0.5
    assert eigenlex.evaluate(flat, ask("man woman king woman queen"), rule="paper").accuracy == 1


def test_options_are_obeyed(toy):
    assert toy.analogy("man", "woman", "king", rule="mul", max_words=3) == []
    assert toy.most_similar_cosmul(["woman"], restrict_vocab=3, topn=9)[-1].word in {"man", "king"}
    assert eigenlex.evaluate(toy, ask("man woman king queen"), max_words=3).answered == 0
    with pytest.raises(eigenlex.EigenlexError, match="add, mul, paper"):
        eigenlex.evaluate(toy, rule="mult")


def test_word_pairs(toy):
    pairs = [("king", "queen", 9), ("man", "queen", 5), ("man", "car", 1), ("man", "zzz", 2)]
    score = eigenlex.evaluate(toy, WordPairs(pairs))
    assert (score.spearman, score.answered, score.total) == (pytest.approx(1), 3, 4)
    assert eigenlex.evaluate(toy, WordPairs(pairs[3:])).spearman is None


def test_an_unknown_word_gets_near_matches(toy):
    assert toy.neighbors("King")[0].word == "queen"
    with pytest.raises(KeyError, match="Did you mean 'queen'"):
        toy.neighbors("qeen")

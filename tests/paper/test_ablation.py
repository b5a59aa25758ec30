import csv
import os

import numpy as np
import pytest

import eigenlex
from eigenlex.analysis.scoring.questions import every_pair
from eigenlex.model.analogies import Analogies, Family
from eigenlex.model.settings import choose_recipe
from eigenlex.paper.ablation import CorpusRemoval, MatrixRemoval, ablate
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.text.tokenizing.sentences import MAX_SENTENCE, find_sentences

MODEL = AttributeModel([0.5, 0.4, 0.5, 0.4, 0.5, 0.45])
SETTINGS = {"dim": 8, "window": 4, "damping": 0.01, "min_count": 1}
PAIRS = [(f"land{k}", f"city{k}") for k in range(8)]
CAPITALS = Analogies([Family.from_pairs("capitals", [(a, [b]) for a, b in PAIRS])])


@pytest.fixture(scope="module")
def documents():
    """Sentences in which only meeting ties a city to its land; kinds have contexts of their own."""
    rng = np.random.default_rng(0)

    def sentence():
        land, city = PAIRS[rng.integers(len(PAIRS))]
        shared = [land, city, land, city]
        filler = [f"w{k}" for k in rng.integers(30, size=5)]
        kinds = (shared, ["in", land, "nation"], ["at", city, "town"], filler)
        return [*kinds[rng.choice(4, p=[0.1, 0.2, 0.2, 0.5])], f"w{rng.integers(30)}"]

    return [[sentence() for _ in range(rng.integers(1, 3))] for _ in range(3000)]


def written(documents):
    return [" ".join(" ".join(words) + "." for words in document) for document in documents]


@pytest.fixture
def files(documents, tmp_path):
    text, questions = tmp_path / "text.txt", tmp_path / "questions.txt"
    text.write_text("\n".join(written(documents)), encoding="utf-8")
    asked = (f"{q.a} {q.b} {q.c} {q.answers[0]}" for q in CAPITALS.families[0].questions)
    others = [": unknown", "no such words here", ": apart", "land0 city1 land2 city3"]
    questions.write_text("\n".join([": capitals", *asked, *others]), encoding="utf-8")
    return text, questions


def prepared(documents, level):
    given = written(documents), choose_recipe("plain", SETTINGS)
    removal = MatrixRemoval(*given) if level == "matrix" else CorpusRemoval(*given, CAPITALS)
    return removal, every_pair(CAPITALS, removal.model.vocabulary)


def products(model, words):
    vectors = np.array([model[word] for word in words])
    return vectors @ vectors.T


def sentences_of(documents, **settings):
    corpus = eigenlex.read(documents, min_count=1, **settings)
    found, words = find_sentences(corpus, documents), np.array(corpus.vocabulary.words)
    return [" ".join(words[corpus.ids[found.places([k])]]) for k in range(len(found))]


def test_sentences_end_at_stops_and_at_the_ends_of_documents():
    text = [
        'The U.S. has 3.5 of "them." Why? (So.) J. Doe left',
        "",
        "...",
        "next one!\xa0Café, e.g. ok",
    ]
    expected = ["the u s has 3 5 of them", "why", "so", "j doe left", "next one", "café e g ok"]
    assert sentences_of(text) == expected
    assert sentences_of(["我来。你去！好 吗"], tokenizer="characters") == [
        "我 来",
        "你 去",
        "好 吗",
    ]
    assert sentences_of(["a b . c。d 。 e"], tokenizer="whitespace") == ["a b .", "c。d 。", "e"]


def test_text_without_stops_is_cut_with_a_warning():
    with pytest.warns(eigenlex.EigenlexWarning, match="no sentence ends"):
        found = sentences_of(["a b " * (MAX_SENTENCE + 5)])
    assert [len(sentence.split()) for sentence in found] == [MAX_SENTENCE, MAX_SENTENCE, 10]


def test_text_that_changes_between_the_readings_is_refused(files):
    corpus = eigenlex.read(files[0])
    files[0].write_text("other words. " * 10, encoding="utf-8")
    with pytest.raises(eigenlex.EigenlexError, match="has changed"):
        find_sentences(corpus)


def test_deleting_sentences_equals_training_on_the_text_without_them(documents):
    removal, pairs = prepared(documents, "corpus")
    parts = removal.holding(pairs)
    kept = [[s for s in d if not any({*pair} <= {*s} for pair in PAIRS)] for d in documents]
    assert len(parts) == sum(map(len, documents)) - sum(map(len, kept)) > 0
    plain = eigenlex.train(written(kept), preset="plain", **SETTINGS)
    words = plain.vocabulary.words
    assert products(removal.without(parts), words) == pytest.approx(
        products(plain, words), abs=1e-4
    )

    def met(text):
        counts = eigenlex.count(written(text), preset="plain", window=4, min_count=1)
        ids, table = counts.vocabulary.ids, counts.to_scipy()
        return sum(table[ids[a], ids[b]] for a, b in PAIRS)

    assert 0 < removal.left(pairs, parts) == pytest.approx(met(kept) / met(documents))


def test_zeroing_entries_equals_factoring_the_edited_matrix(documents):
    removal, pairs = prepared(documents, "matrix")
    target = removal.target
    matrix, weights = target.rows(np.arange(target.size)), target.weights
    matrix[pairs[:, 0], pairs[:, 1]] = matrix[pairs[:, 1], pairs[:, 0]] = 0
    values, axes = np.linalg.eigh(matrix * np.outer(weights, weights))
    vectors = (axes * np.sqrt(np.abs(values)))[:, -8:] / weights[:, None]
    found = products(removal.without(removal.holding(pairs)), target.vocabulary.words)
    assert found == pytest.approx(vectors @ vectors.T, abs=1e-4)


def test_the_controls_take_as_many_entries(documents):
    removal, pairs = prepared(documents, "matrix")
    rng = np.random.default_rng(0)
    at_random, matched = removal.at_random(pairs, rng), removal.matched(pairs, rng)
    for cells in (at_random, matched):
        assert len({frozenset(cell) for cell in cells.tolist() if cell[0] != cell[1]}) == len(pairs)
    assert matched[:, 0].tolist() == pairs[:, 0].tolist()
    assert not {*map(frozenset, matched.tolist())} & {*map(frozenset, pairs.tolist())}


def test_the_controls_take_as_much_text(documents):
    removal, pairs = prepared(documents, "corpus")
    rng, lengths = np.random.default_rng(0), removal.sentences.lengths
    parts = removal.holding(pairs)
    at_random, matched = removal.at_random(parts, rng), removal.matched(pairs, rng)
    assert 0 <= lengths[at_random].sum() - lengths[parts].sum() < lengths.max()

    def sentences_with(word, chosen):
        return sum(word in removal.corpus.ids[removal.sentences.places([k])] for k in chosen)

    assert len(matched) == len(parts) > len(np.intersect1d(matched, parts))
    assert sentences_with(pairs[0, 0], matched) == sentences_with(pairs[0, 0], parts)


def test_every_accepted_answer_and_every_casing_is_a_pair():
    words = eigenlex.Vocabulary(["dog", "Dog", "puppy", "pup", "cat", "kitten"])
    young = Family.from_pairs("young", [("dog", ["puppy", "pup", "whelp"]), ("cat", ["kitten"])])
    expected = [[2, 0], [2, 1], [3, 0], [3, 1], [5, 4]]
    assert every_pair(Analogies([young]), words).tolist() == expected


@pytest.mark.parametrize("level", ["matrix", "corpus"])
def test_attributes_outlive_their_pairs(level):
    options = {"preset": "plain", "dim": 6, "window": 1, "damping": 0, "rule": "paper"}
    found = ablate(MODEL.sample(100_000), MODEL.analogies(), level=level, **options)
    assert min(found.before, found.after, found.control) > 0.9
    assert all(family.removed > 0 for family in found.families)
    assert found.matched is None


def test_a_relation_that_rests_on_its_pairs_is_lost_but_not_in_the_controls(documents):
    text = iter(written(documents))
    found = ablate(text, CAPITALS, level="corpus", matched=True, preset="plain", window=4, dim=12)
    assert min(found.before, found.control, found.matched) > 0.9
    assert found.after < 0.4


@pytest.mark.parametrize("level", ["matrix", "corpus"])
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_command_starts_from_what_train_gives(cli, files, tmp_path, level, preset):
    text, questions = files
    flags = ("--preset", preset, "--dim", 8, "--window", 4)
    cli("train", text, "-o", tmp_path / "model", *flags)
    scored = cli("evaluate", tmp_path / "model", questions, "--json").json["families"]
    outcome = cli("ablate", text, questions, "--level", level, "--json", *flags)
    capitals, unknown, apart = found = outcome.json["families"]
    assert [f["before"] for f in found] == [f["accuracy"] for f in scored]
    assert None not in (capitals["after"], capitals["control"])
    assert (unknown["after"], unknown["control"]) == (None, None)
    assert "unknown: none of its questions" in outcome.err
    assert (apart["after"] is None) == ("apart: no sentence" in outcome.err) == (level == "corpus")


def test_together_removes_the_pairs_of_all_families(cli, files):
    flags = ("--preset", "plain", "--dim", 8, "--together", "--matched")
    found = cli("ablate", *files, "--json", *flags).json
    assert [family["removed"] for family in found["families"]] == [10, 0, 10]
    assert cli("ablate", *files, "--json", "--threads", 3, *flags).json == found
    table = cli("ablate", *files, *flags).out.splitlines()
    assert table[0].split()[-2:] == ["matched", "entries"]
    assert table[4].split()[::5] == ["mean", "10"]
    rows = list(csv.DictReader(cli("ablate", *files, "--csv", *flags).out.splitlines()))
    assert [row["removed"] for row in rows] == ["10", "0", "10"]
    assert (float(rows[0]["after"]), rows[1]["after"]) == (found["families"][0]["after"], "")


@pytest.mark.parametrize("level", ["matrix", "corpus"])
def test_a_budget_that_does_not_cover_the_text_is_told(cli, files, level):
    outcome = cli("ablate", *files, "--level", level, "--memory", "2G", "--dim", 8, "--together")
    assert outcome.status == 0
    assert ("holds the whole text" in outcome.err) == (level == "corpus")


def test_text_that_is_all_pairs_gets_a_note():
    found = ablate(
        [f"{a} {b}" for a, b in PAIRS] * 9, CAPITALS, level="corpus", preset="plain", dim=2
    )
    assert (found.after, found.families[0].after) == (None, None)
    assert "cannot be fitted" in found.families[0].note


def test_mistakes_get_one_message(cli, files, tmp_path):
    text, questions = files
    eigenlex.count(text, preset="plain").save(tmp_path / "counts")
    flags = ("--preset", "plain", "--dim", 8)
    assert cli("ablate", tmp_path / "counts", questions, *flags).status == 0
    cli("ablate", tmp_path / "counts", questions, "--level", "corpus").refused("Pass the text")
    cli("ablate", tmp_path / "absent.txt", questions).refused("absent.txt does not exist")
    cli("ablate", os.devnull, questions, "--level", "corpus").refused("cannot be read again")
    cli("ablate", text, questions, "--rule", "best").refused("best")

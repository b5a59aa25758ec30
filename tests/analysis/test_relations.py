"""`relations` finds what was planted, and nothing where nothing was."""

import csv
import io
from itertools import product

import numpy as np
import pytest

import eigenlex
from eigenlex.analysis.relations.find import Listed, change_of, joined, without_names
from eigenlex.analysis.relations.hypercube import word_values
from eigenlex.analysis.relations.pairing import matching
from eigenlex.arrays import unit_rows
from eigenlex.engine.offsets.modes import leading_directions
from eigenlex.engine.offsets.neighbors import largest, nearest
from eigenlex.engine.offsets.rounded import rounded_nearest
from eigenlex.text.corpus import shuffled

ENDINGS = ("s", "ed", "ing")


def inflected(stems=240, dim=48, noise=0.3, seed=0):
    """Vectors in which each ending adds one offset, and applies to a quarter of the stems."""
    rng = np.random.default_rng(seed)
    steps, rows = 0.8 * unit_rows(rng.standard_normal((3, dim))), {}
    truth = {ending: set() for ending in ENDINGS}
    for number, meaning in enumerate(unit_rows(rng.standard_normal((stems, dim)))):
        applies = rng.random(3) < 0.25

        def form(marks, stem=f"stem{number}"):
            return stem + "".join(e for e, on in zip(ENDINGS, marks, strict=True) if on)

        for marks in product(*([0, 1] if on else [0] for on in applies)):
            rows[form(marks)] = meaning + (marks - applies / 2) @ steps
            for k in np.flatnonzero(marks):
                truth[ENDINGS[k]].add((form(marks - np.eye(3)[k]), form(marks)))
    vectors = np.array(list(rows.values()))
    vectors += noise * rng.standard_normal(vectors.shape) / np.sqrt(dim)
    return eigenlex.Embedding(list(rows), vectors), truth, unit_rows(steps)


def flips(model):
    """The pairs of each attribute of a binary model, without their order."""
    words, size = model.vocabulary.words, model.size
    return [
        {frozenset((words[i], words[i ^ 1 << k])) for i in range(size)}
        for k in range(model.attributes)
    ]


@pytest.fixture(scope="module")
def planted():
    model, truth, steps = inflected()
    return model, truth, steps, eigenlex.relations(model)


@pytest.fixture(scope="module")
def stored(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "vectors.txt"
    planted[0].export(path)
    return path


def test_attributes_of_a_quarter_of_the_words_are_found_whole(planted):
    _, truth, steps, found = planted
    assert len(found.families) == 3
    for ending, step in zip(ENDINGS, steps, strict=True):
        (family,) = (f for f in found.families if f.change == f"+{ending}")
        assert set(family.pairs) == truth[ending]
        assert family.direction @ step > 0.95
        assert family.alignment > family.chance
        assert family.false_share < 0.1
        assert family.stability is None


def test_attributes_that_share_no_word_are_not_blended():
    rng = np.random.default_rng(0)
    stems, steps = (unit_rows(rng.standard_normal((size, 100))) for size in (400, 4))
    steps[1] += 0.2 * steps[0]
    rows = np.vstack([stems, stems + 0.5 * steps[np.arange(400) % 4]])
    words = [
        f"stem{k}{end}" for ends in ("", "abcd") for k in range(400) for end in [ends[k % 4 :][:1]]
    ]
    found = eigenlex.relations(eigenlex.Embedding(words, rows + rng.normal(0, 0.03, rows.shape)))
    assert sorted((f.change, len(f.pairs)) for f in found.families) == [
        (f"+{e}", 100) for e in "abcd"
    ]


def test_the_estimate_of_false_pairs_follows_the_truth_under_noise():
    model, truth, _ = inflected(stems=500, dim=100, noise=0.8)
    right = set().union(*truth.values())
    families = eigenlex.relations(model).families
    assert len(families) == 3
    for family in families:
        wrong = np.mean([pair not in right for pair in family.pairs])
        assert len({word for pair in family.pairs for word in pair}) == 2 * len(family.pairs)
        assert wrong <= family.false_share + 0.1 <= 0.2
    for family, longer in zip(
        families, eigenlex.relations(model, false=0.33).families, strict=True
    ):
        assert {*family.pairs} <= {*longer.pairs}
        assert family.false_share <= longer.false_share <= 0.33
    strict = eigenlex.relations(model, false=0).families
    assert sum(len(f.pairs) for f in strict) < sum(len(f.pairs) for f in families)


def test_words_get_their_values_partners_and_squares(planted):
    found = planted[3]
    assert len(found.squares) == 3
    for square in found.squares:
        a, b, c, d = square.example
        first, second = (next(f for f in found.families if f.name == n) for n in square.families)
        assert {(a, b), (c, d)} <= set(first.pairs)
        assert {(a, c), (b, d)} <= set(second.pairs)
        assert (square.families[0], -1, b) in found.partners(a)
        assert (square.families[0], 1, a) in found.partners(b)
    for column, family in zip(found.values.T, found.families, strict=True):
        assert column[[found.vocabulary.index(w) for w in family.pairs[0]]].tolist() == [-1, 1]
        for side, words in ((-1, family.first_words), (1, family.second_words)):
            assert {*words} == {*np.array(found.vocabulary.words)[column == side]}
            assert {*words} >= {pair[side > 0] for pair in family.pairs}


def marked(stems=400, dim=64, seed=0):
    """Verbs and their past forms, among as many other words. A third of the verbs are absent."""
    rng = np.random.default_rng(seed)
    meanings, forms = (unit_rows(rng.standard_normal((size, dim))) for size in (3 * stems, 2))
    rows = {f"other{k}": row for k, row in enumerate(meanings[stems:])}
    for k, row in enumerate(meanings[:stems]):
        rows |= {f"verb{k}": row + 0.6 * forms[0]} if k % 3 else {}
        rows[f"verb{k}ed"] = row + 0.6 * forms[1]
    words = rng.permutation(list(rows)).tolist()
    vectors = np.array([rows[word] for word in words])
    return eigenlex.Embedding(words, vectors + rng.normal(0, 0.02, vectors.shape))


def test_a_word_without_a_partner_gets_its_value(cli, tmp_path):
    model = marked()
    found = eigenlex.relations(model)
    (family,) = found.families
    alone, second = {f"verb{k}ed" for k in range(0, 400, 3)}, {*family.second_words}
    assert len(alone & second) > 0.7 * len(alone)
    assert np.mean([word.endswith("ed") for word in second]) > 0.93
    others = [k for k, word in enumerate(found.vocabulary) if word.startswith("other")]
    assert found.probabilities[others].mean() < 0.05
    model.export(tmp_path / "vectors.txt")
    word = min(alone & second)
    (row,) = cli("relations", tmp_path / "vectors.txt", "--words", word, "--json").json["partners"]
    assert (row["value"], row["partner"]) == (1, None)
    assert 0.5 <= row["probability"] <= 1


def test_a_value_passes_along_a_family_that_composes():
    white = np.random.default_rng(0).standard_normal((400, 200)).astype(np.float32)
    corners = np.arange(40).reshape(10, 4)  # As king, kings, queen, queens.
    plural = np.vstack([corners[:, :2], corners[:, 2:]])
    gender = np.vstack([corners[:, ::2], corners[1:, 1::2]])
    values = word_values(white, *[[(plural, 0.1), (gender, 0.2)]] * 2)
    np.testing.assert_allclose(values[[1, 3], 1], [-0.72, 0.72], rtol=1e-6)


def test_a_split_relation_is_joined_and_another_with_its_spelling_is_not():
    rng = np.random.default_rng(0)
    plural, topic, person = unit_rows(rng.standard_normal((3, 100)))
    stems = rng.standard_normal((300, 100)) / 10
    steps = np.repeat([plural, person, 0.5 * plural + topic], [200, 70, 30], axis=0)
    words = [f"stem{k}{ending}" for ending in ("", "s") for k in range(300)]
    parts = np.split(np.arange(600).reshape(2, -1).T, [200, 270])
    found = joined(
        [Listed(None, p, 0.1, ()) for p in parts], np.vstack([stems, stems + steps]), words
    )
    assert [len(each.pairs) for each in found] == [230, 70]


def test_halves_of_names_and_the_characters_of_books_are_no_relations():
    rng, words = np.random.default_rng(0), [f"word{k}" for k in range(100)]
    books = [rng.choice(words, 500).tolist() for _ in range(40)]

    def kept(extra, spell=str):
        text = [[*book, *map(spell, more)] for book, more in zip(books, extra, strict=True)]
        return without_names(
            [Listed(None, pairs, 0, ())], eigenlex.read(text), [*map(spell, spelling)]
        )

    spelling = [f"{name}{k}" for k in range(10) for name in ("dick", "sand")]
    pairs, names = np.arange(20).reshape(10, 2), np.reshape(spelling, (10, 2)).tolist()
    apart = [word for name in spelling for word in (name, "and")]
    local = [[a, "and", b, "and"] * 20 for a, b in names] + [[]] * 30
    assert len(kept([apart] * 40)[0].pairs) == 10
    assert not kept([spelling] * 40)
    assert not kept(local)
    assert kept(local, lambda word: word.replace("sand", "dicks"))
    assert len(kept([apart + spelling[:2] * 3] * 40)[0].pairs) == 9


def test_an_alphabetical_file_is_not_searched_from_its_start(data):
    glove = eigenlex.load(data / "vectors" / "glove.6B.50d.top30000.txt.gz")
    words = sorted(glove.vocabulary.words)
    with pytest.warns(eigenlex.EigenlexWarning, match="alphabetical"):
        found = eigenlex.relations(eigenlex.Embedding(words, glove[words]), max_words=4000)
    assert np.mean([glove.vocabulary.index(word) < 8000 for word in found.vocabulary]) > 0.8
    assert max(sum(a + "s" == b or b + "s" == a for a, b in f.pairs) for f in found.families) > 25


@pytest.mark.parametrize("attributes", [4, 6, 9])
def test_the_papers_model_gives_its_attributes_and_no_diagonal(attributes):
    model = eigenlex.AttributeModel(np.linspace(0.2, 0.8, attributes))
    found = eigenlex.relations(eigenlex.decompose(model.target(), attributes).embedding())
    sets = [set(map(frozenset, family.pairs)) for family in found.families]
    assert len(sets) == attributes
    assert all(pairs in sets for pairs in flips(model))
    assert len(found.squares) == attributes * (attributes - 1) // 2


@pytest.mark.filterwarnings("ignore::eigenlex.EigenlexWarning")
def test_sampled_text_gives_stable_attributes_and_shuffled_text_none():
    model = eigenlex.AttributeModel(np.linspace(0.4, 0.8, 7))
    text = model.sample(400_000)
    found = eigenlex.relations(eigenlex.train(text, spelling=0, bootstrap=5))
    sets = [set(map(frozenset, family.pairs)) for family in found.families]
    assert all(pairs in sets for pairs in flips(model))
    assert min(family.stability for family in found.families) > 0.9
    assert not found.spelling
    assert not eigenlex.relations(eigenlex.train(shuffled(text, 0), spelling=0)).families


def test_three_values_make_a_paradigm():
    rng = np.random.default_rng(0)
    stems, forms = (unit_rows(rng.standard_normal((size, 64))) for size in (150, 3))
    words = [f"stem{k}{ending}" for k in range(150) for ending in ("", "ed", "ing")]
    rows = (stems[:, None] + 0.5 * forms + rng.normal(0, 0.02, (150, 3, 64))).reshape(-1, 64)
    found = eigenlex.relations(eigenlex.Embedding(words, rows))
    assert {family.change for family in found.families} == {"+ed", "+ing", "-ed/-ing"}
    assert [(len(p.families), p.count) for p in found.paradigms] == [(3, 150)]
    assert not found.squares


@pytest.mark.parametrize("shape", [(5, 3), (30, 1), (256, 8), (1000, 3), (1500, 50), (40, 300)])
@pytest.mark.parametrize("topics", [0, 1.5])
def test_gaussian_vectors_give_none(shape, topics):
    rng, (size, dim) = np.random.default_rng(1), shape
    rows = (
        rng.standard_normal(shape) + topics * rng.standard_normal((20, dim))[np.arange(size) % 20]
    )
    model = eigenlex.Embedding([f"w{k}" for k in range(size)], rows / np.arange(1, dim + 1) ** 0.5)
    assert eigenlex.relations(model).families == ()
    assert len(leading_directions(model.vectors, 16)) == 0


def test_empty_and_repeated_rows_do_no_harm(planted):
    model, truth, _, _ = planted
    extra = np.vstack([np.zeros((30, model.dim)), np.tile(model.vectors[0], (30, 1))])
    words = [*(f"odd{k}" for k in range(60)), *model.vocabulary.words]
    found = eigenlex.relations(eigenlex.Embedding(words, np.vstack([extra, model.vectors])))
    assert {f.change for f in found.families} == {f"+{ending}" for ending in truth}
    assert not found.values[:30].any()
    for rows in (np.zeros((40, 4)), np.ones((40, 4))):
        assert not eigenlex.relations(eigenlex.Embedding(words[:40], rows)).families


def test_a_vector_that_is_not_finite_is_named():
    rows = np.where(np.arange(20)[:, None] == 3, np.nan, np.ones((20, 2)))
    with pytest.raises(eigenlex.EigenlexError, match="'w3'"):
        eigenlex.relations(eigenlex.Embedding([f"w{k}" for k in range(20)], rows))


def test_threads_change_no_bit(planted):
    def run(threads):
        with eigenlex.using(threads=threads):
            families = eigenlex.relations(planted[0]).families
            directions = leading_directions(planted[0].vectors, 16)
        return directions.tobytes(), [(f.pairs, f.direction.tobytes(), f.chance) for f in families]

    assert run(1) == run(3)


def test_the_fit_gets_the_planted_directions(planted):
    model, _, steps, _ = planted
    assert (np.abs(leading_directions(model.vectors, 3) @ steps.T).max(axis=0) > 0.95).all()


@pytest.mark.parametrize(("length", "count"), [(5, 5), (103, 4), (1000, 7), (4099, 48)])
def test_largest_agrees_with_a_sort(length, count):
    scores = np.random.default_rng(length).standard_normal((9, length))
    places, values = largest(scores, count)
    assert (places == np.argsort(-scores)[:, :count]).all()
    assert (values == np.sort(scores)[:, ::-1][:, :count]).all()


@pytest.mark.kernel
@pytest.mark.parametrize(("words", "dim", "depth"), [(7, 3, 6), (97, 9, 1), (333, 40, 48)])
def test_the_compiled_search_agrees_with_a_sort(words, dim, depth):
    points = unit_rows(np.random.default_rng(words).standard_normal((words, dim), np.float32))
    cosines = points @ points.T
    found = rounded_nearest(points, depth)
    assert all(len({k, *row}) == depth + 1 for k, row in enumerate(found.tolist()))
    expected = -np.sort(-cosines)[:, 1 : depth + 1]
    np.testing.assert_allclose(np.take_along_axis(cosines, found, 1), expected, atol=3e-4)


def test_nearest_agrees_with_a_sort():
    points = unit_rows(np.random.default_rng(0).standard_normal((600, 5)))
    assert (nearest(points, 6) == np.argsort(-points @ points.T)[:, 1:7]).all()


def test_matching_is_the_start_of_the_greedy_one():
    rng = np.random.default_rng(0)
    pairs = np.array([rng.choice(60, 2, replace=False) for _ in range(200)])
    scores, used, greedy = rng.integers(9, size=200).astype(np.float32), set(), set()
    for k in np.argsort(-scores, kind="stable"):
        if used.isdisjoint(pairs[k]):
            used.update(pairs[k])
            greedy.add(k)
    won = set(np.flatnonzero(matching(pairs, scores, 60)[0]))
    assert won <= greedy
    assert len(won) > 0.8 * len(greedy)


@pytest.mark.parametrize(
    ("pair", "change"),
    [
        ("cat cats", "+s"),
        ("fair unfair", "un+"),
        ("played playing", "-ed/-ing"),
        ("organize organise", "-z-/-s-"),
        ("the The", "case"),
        ("книга книги", "-а/-и"),
        ("france paris", ""),
    ],
)
def test_changes_of_spelling(pair, change):
    assert change_of(*pair.split()) == change


def test_the_command_writes_questions_that_evaluate_reads(cli, planted, stored, tmp_path):
    found = planted[3]
    families = cli("relations", stored, "-o", tmp_path / "out", "--json").json["families"]
    assert [set(map(tuple, f["pairs"])) for f in families] == [{*f.pairs} for f in found.families]
    written = eigenlex.load_questions(tmp_path / "out")
    assert [f.name for f in written] == [f["name"] for f in families]
    assert [len(f.questions) for f in written] == [len(f.questions) for f in found.analogies()]
    assert eigenlex.evaluate(planted[0], tmp_path / "out").accuracy > 0.95
    cli("relations", stored, "-o", tmp_path / "out").refused("--overwrite")


def test_the_command_shows_families_pairs_and_partners(cli, planted, stored):
    found = planted[3]
    shown = cli("relations", stored, "--top", 2).out
    assert found.families[1].name in shown
    assert "--top 3 lists all" in shown
    rows = list(csv.DictReader(io.StringIO(cli("relations", stored, "--csv").out)))
    assert len(rows) == sum(len(family.pairs) for family in found.families)
    first, second = found.families[0].pairs[0]
    partners = cli("relations", stored, "--words", first, "--json").json["partners"]
    (row,) = (row for row in partners if row["family"] == found.families[0].name)
    assert (row["word"], row["value"], row["partner"]) == (first, -1, second)
    assert second in cli("relations", stored, "--words", first).out


def test_the_command_refuses_what_it_cannot_do(cli, planted, stored, tmp_path):
    last = planted[0].vocabulary.words[-1]
    cli("relations", stored, "--words", last, "--max-words", 50).refused(last, "--max-words")
    cli("relations", stored, "--words", "absent").refused("absent")
    cli("relations", stored, "--max-words", 3).refused("--max-words")
    cli("relations", stored, "--false", 0.9).refused("--false")
    cli("relations", stored, "--memory", "200M").refused("--memory", "--max-words")
    empty = cli("relations", stored, "--max-words", 12, "-o", tmp_path / "none")
    assert "No family" in empty.out
    assert "nothing was written" in empty.err
    assert not (tmp_path / "none").exists()


def test_words_stay_text_in_the_questions(planted, tmp_path):
    model = planted[0]
    words = [f'={word} "x",' for word in model.vocabulary.words]
    found = eigenlex.relations(eigenlex.Embedding(words, model.vectors))
    found.save(tmp_path)
    assert "\n=" not in (tmp_path / "relations.csv").read_text(encoding="utf-8")
    assert next(iter(eigenlex.load_questions(tmp_path))).pairs[0] == found.families[0].pairs[0]


def test_glove_has_its_plural_and_its_tenses(data):
    vectors = data / "vectors" / "glove.6B.50d.top30000.txt.gz"
    families = eigenlex.relations(vectors, max_words=4000, false=0.33).families
    for ending in ("s", "ed", "ing"):
        regular = [sum(a + ending == b or b + ending == a for a, b in f.pairs) for f in families]
        assert max(regular) > 25 > sorted(regular)[-3]

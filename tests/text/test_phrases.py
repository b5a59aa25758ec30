"""Phrases, stop words and the fewest documents."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import references
from files import documents, put
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex.engine.training_data import corpus_of
from eigenlex.errors import suppress_warnings
from eigenlex.runtime.resources import mapped_file
from eigenlex.text.reading.blocks import Block
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizing import selection
from eigenlex.text.tokenizing.encode import encode
from eigenlex.text.tokenizing.sentences import find_sentences

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")
PIECES = ["a ", "b ", "c ", "A ", "é ", "a b ", "b c ", "a_b ", ". ", "b, ", "“", "a-", "\n", "…\n"]
LISTED = ["a b", "b c", "a b c", "c é a", "a a", "b, c", "é b"]


def speeches(seed=0, count=120):
    """Sentences of random words, among which stand two phrases and a list of two places."""
    rng = np.random.default_rng(seed)
    planted = ["Social Security", "world war two", "France, Germany", "social", "security"]
    fillers = [f"w{k}" for k in range(60)]

    def sentence():
        return " ".join(rng.permutation([*rng.choice(fillers, 12), rng.choice(planted)])) + "."

    return [" ".join(sentence() for _ in range(3)) for _ in range(count)]


@given(
    pieces=st.lists(st.sampled_from(PIECES), max_size=60),
    listed=st.lists(st.sampled_from(LISTED), min_size=1, max_size=4),
    stop_words=st.lists(st.sampled_from(["b", "É", "a b"]), max_size=1),
    kind=st.sampled_from(["words", "social", "whitespace"]),
    least=st.tuples(st.integers(1, 2), st.integers(1, 2)),
    max_words=st.sampled_from([None, 3]),
    spare=st.sampled_from([0, 1 << 30]),
)
def test_the_second_pass_equals_the_reference(
    pieces, listed, stop_words, kind, least, max_words, spare
):
    lines = ["y z y z\n", "".join(pieces) + "\n", "y z\n"]
    reading = Reading(
        tokenizer=kind,
        phrase_list=listed,
        stop_words=stop_words,
        min_count=least[0],
        min_documents=least[1],
        max_words=max_words,
    )
    blocks = [Block(line.encode(), "text", 1) for line in lines]
    with pytest.MonkeyPatch.context() as patch, suppress_warnings(), eigenlex.using(threads=1):
        patch.setattr(selection, "PIECE_TOKENS", 5)
        patch.setattr("eigenlex.text.tokenizing.encode.spare_memory", lambda: spare)
        corpus = encode(blocks, reading)
        again = encode(blocks, reading, over=corpus.vocabulary)
    assert bool(mapped_file(corpus.ids)) == (spare == 0)
    tokenizer = corpus.vocabulary.tokenizer
    split = [words for line in "".join(lines).split("\n") if (words := tokenizer.split(line))]
    uses = Counter(word for words in split for word in words)
    holders = Counter(word for words in split for word in set(words))
    kept = [w for w in uses if uses[w] >= least[0] and holders[w] >= least[1]]
    kept = sorted(set(kept) - set(tokenizer.stop_words), key=lambda w: (-uses[w], w))[:max_words]
    for found in (corpus, again):
        assert found.vocabulary.words == kept
        assert found.vocabulary.counts.tolist() == [uses[word] for word in kept]
        assert references.documents_of(found) == [
            [word if word in kept else None for word in words] for words in split
        ]
        assert (found.origin.tokens, found.origin.documents) == (uses.total(), len(split))


@given(st.lists(st.lists(st.sampled_from("abc."), min_size=1, max_size=9), min_size=1, max_size=4))
def test_the_words_at_the_edges_of_clauses_are_counted(lines):
    lines = [["a", ".", "b"], *lines]
    corpus = references.corpus_of("\n".join(map(" ".join, lines)), tokenizer="whitespace")
    words = corpus.vocabulary
    text = selection.Joined(corpus.ids, words, words.tokenizer)
    openings, endings = text.clause_edges()
    pairs = [pair for line in lines for pair in pairwise([".", *line, "."])]
    for word in set(words.words) - {"."}:
        assert openings[words.index(word)] == pairs.count((".", word))
        assert endings[words.index(word)] == pairs.count((word, "."))


@pytest.mark.kernel
@pytest.mark.parametrize("passes", [1, 3])
def test_the_pairs_found_are_those_of_the_formula(monkeypatch, passes):
    rng = np.random.default_rng(1)
    words = [f"w{k}" for k in rng.zipf(1.3, 6000) % 400]
    for k in range(40):  # Pairs of every strength, some on each side of the threshold.
        for at in rng.choice(len(words) - 1, 4 + k // 2):
            words[at : at + 2] = f"w{5 + k}", f"w{50 + 3 * k}"
    corpus = references.corpus_of(" ".join(words))
    monkeypatch.setattr(selection, "PIECE_TOKENS", 100)
    monkeypatch.setattr(selection, "spare_memory", lambda _: 0)
    monkeypatch.setattr(selection, "_MIN_BYTES", 16 * 6002 // passes + 1)
    text = selection.Joined(corpus.ids, corpus.vocabulary, corpus.vocabulary.tokenizer)
    roles = np.tile([True, True, False, True], (len(corpus.vocabulary), 1))
    uses, expected = Counter(words), set()
    for (a, b), seen in Counter(pairwise(words)).items():
        chance = uses[a] * uses[b] / 6000
        score = math.log(seen / chance) / math.log(6000 / seen)
        surprise = seen * math.log(seen / chance) - seen + chance
        if a != b and seen >= 5 and score >= 0.45 and surprise > math.log(20 * 6000):
            expected.add(f"{a} {b}")
    assert 5 < len(expected) < 40
    assert set(selection._bound_pairs(text, roles, 6000, 5)) == expected


def test_found_phrases_are_the_planted_ones_and_cross_no_punctuation():
    vocabulary = eigenlex.read(speeches(), phrases=True).vocabulary
    assert {word for word in vocabulary if "_" in word} == {"social_security", "world_war_two"}
    assert {"social", "security", "france", "germany"} <= set(vocabulary.words)
    with pytest.raises(eigenlex.UnknownWordError, match="Did you mean 'world_war_two'"):
        vocabulary.index("war")


def test_shuffled_text_has_no_phrases():
    words = np.random.default_rng(0).permutation(" ".join(speeches()).split())
    assert eigenlex.read([" ".join(words)], phrases=True).vocabulary.tokenizer.phrases == ()


def test_the_addresses_have_their_phrases(data):
    vocabulary = eigenlex.read(data / "groups" / "sotu.csv.xz", phrases=True).vocabulary
    assert {"united_states", "social_security", "civil_rights"} <= set(vocabulary.words)
    assert not {"of_the", "it_is", "we_must", "has_been", "the_united"} & set(vocabulary.words)


def test_a_listed_phrase_is_spelt_like_the_text_and_the_longest_wins():
    text = ["New York and NEW YORK CITY, in the U.S. Army; St. Louis or St Louis. New, York"]
    listed = ["new york", "New_York_City", "U.S. Army", "St. Louis"]
    assert documents(text, phrase_list=listed) == [
        "new_york and new_york_city in the u_s_army st_louis or st_louis new york"
    ]


def test_a_found_phrase_takes_no_word_from_a_listed_one():
    text = [line.replace("Security", "Security council", 1) for line in speeches()]
    uses = sum(line.count("ecurity council") for line in text)
    vocabulary = eigenlex.read(text, phrases=True, phrase_list=["security council"]).vocabulary
    assert vocabulary.counts[vocabulary.index("security council")] == uses


def test_a_phrase_that_is_not_kept_leaves_its_words_and_draws_a_warning():
    with pytest.warns(eigenlex.EigenlexWarning, match="'a b' .* too rare for `min_count=2`"):
        corpus = eigenlex.read(["a b b a"], phrase_list=["a b"], min_count=2)
    assert references.documents_of(corpus) == [["a", "b", "b", "a"]]
    with pytest.warns(eigenlex.EigenlexWarning, match="'a' is not several words"):
        documents(["a b"], phrase_list=["a"])


def test_stop_words_keep_their_places_and_may_stand_inside_a_phrase():
    corpus = eigenlex.read(
        ["The Bill of Rights of the land"],
        stop_words=["THE", "of | a comment"],
        phrase_list=["bill of rights"],
        min_count=1,
    )
    assert references.documents_of(corpus) == [[None, "bill_of_rights", None, None, "land"]]
    with pytest.raises(eigenlex.UnknownWordError, match="left out by `stop_words`"):
        corpus.vocabulary.index("The")
    with pytest.warns(eigenlex.EigenlexWarning, match="'e-mail' is several words"):
        eigenlex.read(["send an e-mail"], stop_words=["e-mail"], min_count=1)
    with pytest.raises(eigenlex.EigenlexError, match="'english' does not exist"):
        eigenlex.read(["a b"], stop_words="english")
    with pytest.raises(eigenlex.EigenlexError, match="one entry on each line"):
        eigenlex.read(["a b"], phrase_list=["a b " * 1000])


def test_a_word_of_few_documents_is_left_out():
    text = ["a b c c c", "a b"]
    vocabulary = eigenlex.read(text, min_count=1, min_documents=2).vocabulary
    assert vocabulary.words == ["a", "b"]
    with pytest.raises(eigenlex.UnknownWordError, match="lower `min_documents`"):
        vocabulary.index("c")
    with pytest.raises(eigenlex.EigenlexError, match="Lower `min_documents`"):
        eigenlex.read(text, min_count=1, min_documents=3)


def test_documents_keep_their_numbers():
    corpus = eigenlex.read(["a b c", "", "...", "the", "a b"], phrase_list=["a b"], min_count=1)
    sizes = np.diff(corpus.breaks) - 1
    assert dict(zip(corpus.documents.numbers, sizes, strict=True)) == {0: 2, 2: 0, 3: 1, 4: 1}


@pytest.mark.parametrize("kind", ["words", "social", "whitespace"])
def test_sentences_are_found_around_phrases(kind):
    text = ["We left St. Louis today. It was far. St. Louis is not."] * 2
    settings = {"phrase_list": ["St. Louis"], "min_documents": 2, "min_count": 1}
    corpus = eigenlex.read(text, tokenizer=kind, **settings)
    assert find_sentences(corpus, text).lengths.tolist() == [4, 3, 3] * 2


def test_the_settings_are_stored_by_content_and_applied_again(cli, tmp_path):
    old = put(tmp_path / "old.txt", "\n".join([*speeches(), "only only", "w1 w2", "w1 w2"]))
    new = put(tmp_path / "new.txt", "w1 w2 social security w3. w0 w5 w6 w9 w9 w9 w9 w9\n" * 2)
    lists = put(tmp_path / "p.txt", "\ufeffW1 w2\r\n"), put(tmp_path / "s.txt", "w0\n")
    flags = ["--phrases", "--phrase-list", lists[0], "--stop-words", lists[1], "--min-count", 1]
    counts, model, more = (tmp_path / name for name in ("counts", "model", "more"))
    assert cli("count", old, "-o", counts, *flags, "--min-documents", 2).status == 0
    for path in lists:
        path.unlink()
    assert cli("train", counts, "-o", model, "--dim", 4, "--preset", "plain").status == 0
    assert cli("neighbors", model, "Social Security", "--json").json["neighbors"]
    cli("neighbors", model, "w0").refused("--stop-words")
    cli("neighbors", model, "only").refused("--min-documents")
    loaded = eigenlex.load(model)
    assert corpus_of(loaded).vocabulary.words == loaded.vocabulary.words

    assert cli("count", new, "--vocabulary", counts, "-o", more).status == 0
    added = eigenlex.load(more).vocabulary
    assert {w: n for w, n in zip(added, added.counts, strict=True) if n} == {
        **dict.fromkeys(["w1_w2", "social_security", "w3", "w5", "w6"], 2),
        "w9": 10,
    }
    assert cli("merge", counts, more, "-o", tmp_path / "both").status == 0

import bz2
import gzip
import lzma

import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex.formats.files import streams
from eigenlex.text.scan import SPACED, Interner
from eigenlex.text.tokenizer import Tokenizer

AWKWARD = [
    *" \t\n\r.,'’-_–Iiİıßé9²™ﬁΣσ我ि\u0301\u0307\u00ad\u200c\u00a0\u2028\x1c=<\u0338",
    *["the", "The", "क", "sixteenletterwor", "sixteenletterword", "x" * 40, "\r\n"],
    *["l·l", "א", 'א"ב', "ำ", ":", "#", "@", "😂", "\u200d", "\u200f", "www.", "&amp;", "&#10;"],
]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(min_codepoint=1, codec="utf-8"))


@given(
    pieces=texts,
    kind=st.sampled_from(["words", "letters", "whitespace", "social"]),
    language=st.sampled_from([None, "tr", "sv"]),
    min_count=st.integers(1, 2),
)
@pytest.mark.parametrize("repeat", [1, 3])
def test_the_scan_equals_the_reference(pieces, kind, language, min_count, repeat):
    text = "a b a b " + "".join(pieces) * repeat
    corpus = references.corpus_of(text, tokenizer=kind, language=language, min_count=min_count)
    words, counts, documents = references.tokenize(text, Tokenizer(kind, language), min_count)
    assert corpus.vocabulary.words == words
    assert corpus.vocabulary.counts.tolist() == counts
    assert references.documents_of(corpus) == documents
    assert corpus.origin.tokens == sum(map(len, documents))
    assert corpus.origin.documents == len(documents)


@given(seed=st.integers(0, 999), sizes=st.lists(st.integers(0, 900)), room=st.integers(0, 2000))
def test_an_interner_keeps_its_numbers_as_it_grows(seed, sizes, room):
    rng, interner, numbers, uses, found = np.random.default_rng(seed), Interner(0, room), {}, [], []
    for size in sizes[:5]:
        chunks = [b"%d" % k * (1 + k % 9) for k in rng.integers(1500, size=size)]
        uses += [numbers.setdefault(chunk, len(numbers) + 1) for chunk in chunks]
        found.append(interner.ids(b" ".join(chunks), SPACED))
    assert [number for ids in found for number in ids.tolist()] == uses
    assert interner.spellings().tobytes().split() == list(numbers)
    assert interner.counts[: interner.size + 1].tolist() == np.bincount(uses, minlength=1).tolist()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The cat's 9 LIVES—gone.", ["the", "cat's", "9", "lives", "gone"]),
        ("don’t 'quote'", ["don't", "quote"]),
        ("किताब पानी", ["किताब", "पानी"]),
        ("cafe\u0301 CAFÉ", ["café", "café"]),
        ("ﬁne Acme™ hy\u00adphen", ["fine", "acme", "hyphen"]),
        ("ΟΔΟΣ Straße İstanbul", ["οδος", "straße", "istanbul"]),
    ],
)
def test_words_follow_unicode(text, words):
    assert references.documents_of(references.corpus_of(text + " x y")) == [[*words, "x", "y"]]


def test_long_words_that_share_a_start_stay_apart():
    words = [f"{'a' * length}{end}" for length in range(6, 40) for end in range(300)]
    corpus = references.corpus_of(" ".join(words * 2))
    assert corpus.vocabulary.words == sorted(words)
    assert (corpus.vocabulary.counts == 2).all()


@pytest.mark.parametrize("size", [5, 64, 1000])
def test_blocks_never_cut_a_line(tmp_path, monkeypatch, size):
    path = tmp_path / "text"
    path.write_bytes(("één two " * 200 + "\r\n\nthree\tfour\n" * 30).encode())
    whole = eigenlex.read(path)
    monkeypatch.setattr(streams, "PIECE_BYTES", size)
    monkeypatch.setattr(streams, "HEAD_BYTES", 4)
    cut = eigenlex.read(path)
    assert np.array_equal(cut.ids, whole.ids)
    assert cut.origin == whole.origin
    assert len(references.documents_of(cut)[0]) == 400


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compression_changes_nothing(tmp_path, topical_text, module):
    (tmp_path / "packed").write_bytes(module.compress(topical_text.read_bytes()))
    packed, plain = eigenlex.read(tmp_path / "packed"), eigenlex.read(topical_text)
    assert packed.origin.fingerprint == plain.origin.fingerprint


def test_each_file_ends_a_document(tmp_path):
    (tmp_path / "1.txt").write_text("a b")
    (tmp_path / "2.txt").write_text("c d")
    corpus = eigenlex.read(str(tmp_path / "*.txt"), min_count=1)
    assert references.documents_of(corpus) == [["a", "b"], ["c", "d"]]

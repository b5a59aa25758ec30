import pytest
from files import PACKINGS, SAVINGS, from_gensim, put, workbook, zipped
from hypothesis import given
from hypothesis import strategies as st

from eigenlex import EigenlexError, EigenlexWarning, load_questions

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")

GOOGLE = ": family\nman woman king queen\nboy girl père mère\n: years\n1990 1991 2000 2001\n"
ASKED = {
    "family": [("man", "woman", "king", ("queen",)), ("boy", "girl", "père", ("mère",))],
    "years": [("1990", "1991", "2000", ("2001",))],
}
RATED = [("love", "hate", 6.77), ("tiger", "cat", 7.0), ("café", "tea", -0.5)]
PAIRS = "love\thate\t6.77\ntiger\tcat\t7\ncafé\ttea\t-0.5\n"


def asked(path):
    return {family.name: list(family.questions) for family in load_questions(path)}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("separator", [" ", "  ", "\t", ",", ";", ", "])
def test_analogies_however_saved(tmp_path, saving, separator):
    lines = [x if x[0] == ":" else x.replace(" ", separator) for x in GOOGLE.splitlines(True)]
    assert asked(put(tmp_path / "q", SAVINGS[saving]("".join(lines)))) == ASKED


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(
    "content",
    [
        PAIRS,
        "# Our ratings\n" + PAIRS.replace("\t", " "),
        "Word 1,Word 2,Human (mean)\n" + PAIRS.replace("\t", ","),
        "WORD1;WORD2;SCORE\n" + PAIRS.replace("\t", ";").replace(".", ","),
        ",word1,word2,similarity\n0,love,hate,6.77\n1,tiger,cat,7\n2,café,tea,-0.5\n",
        "word1\tword2\tPOS\tlength\tSimLex999\nlove\thate\tV\t4\t6.77\n"
        "tiger\tcat\tN\t5\t7\ncafé\ttea\tN\t4\t-0.5\n",
    ],
)
def test_ratings_however_saved(tmp_path, saving, content):
    assert load_questions(put(tmp_path / "q", SAVINGS[saving](content))).pairs == RATED


@pytest.mark.parametrize("packing", PACKINGS)
def test_packing_is_told_by_content(tmp_path, packing):
    assert asked(put(tmp_path / "q", PACKINGS[packing](GOOGLE.encode()))) == ASKED


@pytest.mark.parametrize("title", ["Questions", "Our own little set", "Set 2, of May"])
def test_a_title_is_passed_over_with_a_warning(tmp_path, title):
    with pytest.warns(EigenlexWarning, match="title"):
        assert asked(put(tmp_path / "q", f"{title}\n{GOOGLE}")) == ASKED
    with pytest.warns(EigenlexWarning, match="title"):
        assert load_questions(put(tmp_path / "q", f"{title}\n{PAIRS}")).pairs == RATED


def test_a_title_or_column_names_are_not_asked(tmp_path):
    with pytest.warns(EigenlexWarning, match="title"):
        assert len(asked(put(tmp_path / "q", "Young animals\ncat\tkitten\ndog\tpup\n"))["q"]) == 2
    assert asked(put(tmp_path / "q", "A,B,C,D\nman,woman,king,queen")) == {"q": ASKED["family"][:1]}


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,word1,word2,score", "{k},{a},{b},{x}"),
        (",Word 1,Word 2,Human (mean)", "{k},{a},{b},{x}"),
        (",Unnamed: 0,w1,w2,sim", "{k},{k},{a},{b},{x}"),
        ("score,word2,word1", "{x},{b},{a}"),
        ("pair_id,pos,term_a,term_b,SD(score),score", "p{k},N,{a},{b},0.{k},{x}"),
        ("item,prime,probe,n,rating", "{k},{a},{b},{k},{x}"),
        (",,word1,word2,score", ",,{a},{b},{x}"),
        ("", "{k},{a},{b},{x}"),
        ("", "{x},{a},{b}"),
        ("word1,word2,raters,mean", "{a},{b},{k},{x}"),
        ("word1,word2,n_ratings,Mittel", "{a},{b},{k},{x}"),
        ("word1,word2,Personen,Mittel", "{a},{b},{k},{x}"),
        ("", "{a},{b},{k},{x}"),
        ("", "{a},{b},{x},{k},3,8"),
    ],
)
def test_the_columns_of_ratings_are_found(tmp_path, header, row, separator):
    rows = [
        row.format(k=k, a=a, b=b, x=x) for k, (a, b, x) in zip((105, 7, 64), RATED, strict=True)
    ]
    content = "\n".join([header, *rows]).replace(",", separator)
    assert load_questions(put(tmp_path / "q.csv", content)).pairs == RATED


def test_a_guess_at_a_header_is_told(tmp_path):
    content = "Wort eins,Wort zwei,Wert\n" + PAIRS.replace("\t", ",")
    with pytest.warns(EigenlexWarning, match="taken for the names"):
        assert load_questions(put(tmp_path / "q.csv", content)).pairs == RATED


@pytest.mark.parametrize(
    ("header", "row", "phrase"),
    [
        ("word1,word2,similarity,relatedness", "{a},{b},{x},1", "'similarity', 'relatedness'"),
        ("word1,word2,frequency", "{a},{b},{x}", "no one column of ratings"),
        ("", "{a},{b},{x},0.25", "'column 3', 'column 4'"),
        ("word,length,rating", "{a},4,{x}", "two columns of words"),
        ("word,pos,rating", "{a},N,{x}", "two columns of words"),
        ("", "{a},{x}", "two columns of words"),
        ("", "{a},4,{x}", "two columns of words"),
    ],
)
def test_columns_that_are_not_evident_are_refused(tmp_path, header, row, phrase):
    rows = [row.format(a=a, b=b, x=x) for a, b, x in RATED]
    with pytest.raises(EigenlexError, match=phrase):
        load_questions(put(tmp_path / "q.csv", "\n".join([header, *rows])))


def test_ratings_in_a_workbook(tmp_path):
    book = workbook(
        {"Pairs": [[], [None, "word1", "word2", "score"], *([None, *r] for r in RATED)]}
    )
    assert load_questions(put(tmp_path / "q.xlsx", book)).pairs == RATED


@pytest.mark.parametrize("options", [{}, {"sep": "\t"}, {"header": False}, {"index": False}])
def test_wordsim_sorted_and_saved_by_pandas(tmp_path, options):
    pairs = load_questions(from_gensim("wordsim353.tsv")).pairs
    frame = pytest.importorskip("pandas").DataFrame(pairs, columns=["Word 1", "Word 2", "Human"])
    frame.sort_values("Human").to_csv(tmp_path / "q.csv", **options)
    assert sorted(load_questions(tmp_path / "q.csv").pairs) == sorted(pairs)


@pytest.mark.parametrize(
    "content",
    [
        "word2,word1,word3,word4\nwoman,man,king,queen",
        "id,a,a*,b,b*\n7,man,woman,king,queen",
        ",category,word_a,word_b,word_c,word_d\n0,q,man,woman,king,queen",
        "male1,female1,male2,female2\nman,woman,king,queen",
    ],
)
def test_the_columns_of_analogies_are_found(tmp_path, content):
    assert asked(put(tmp_path / "q.csv", content)) == {"q": ASKED["family"][:1]}


CAPITALS = [("france", "paris", "italy", ("rome",)), ("italy", "rome", "france", ("paris",))]


@pytest.mark.parametrize(
    "content",
    [
        "target,source\nparis,france\nrome,italy",
        ",country,capital\n0,france,paris\n1,italy,rome",
        "source,target,note\nfrance,paris,checked\nitaly,rome,",
        "relation,word1,word2\nq,france,paris\nq,italy,rome",
    ],
)
def test_the_columns_of_a_relation_are_found(tmp_path, content):
    assert asked(put(tmp_path / "q.csv", content)) == {"q": CAPITALS}


@pytest.mark.parametrize("header", ["country,capital", "Land,Hauptstadt", "country capital"])
def test_a_relations_header_is_no_pair(tmp_path, header):
    with pytest.warns(EigenlexWarning, match="line 1.*taken for the names"):
        assert asked(put(tmp_path / "q", f"{header}\nfrance,paris\nitaly,rome")) == {"q": CAPITALS}


def test_a_first_pair_that_may_be_a_header_is_named(tmp_path):
    with pytest.warns(EigenlexWarning, match="line 1: 'pays capitale' is read as a pair"):
        assert len(asked(put(tmp_path / "q.csv", "pays,capitale\nfrance,paris"))["q"]) == 2


def test_bats_as_a_folder_and_as_an_archive(tmp_path):
    members = {"1/E06 [animal - young].txt": "cat\tkitten\ndog\tpuppy/pup\n", "README": "Read me"}
    for name, content in members.items():
        put(tmp_path / "bats" / name, content)
    both = [("cat", "kitten", "dog", ("puppy", "pup")), ("dog", "puppy", "cat", ("kitten",))]
    assert asked(tmp_path / "bats") == {"E06 [animal - young]": both}
    assert asked(put(tmp_path / "bats.zip", zipped(members))) == asked(tmp_path / "bats")


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (GOOGLE + "a b c\n", "line 6: expected four words"),
        (GOOGLE + "a b c new york\n", "line 6: expected four words"),
        (": s\na b c\na b c d\n", "line 2: expected four words"),
        (PAIRS + "a\tb\thigh\n", "line 4: expected two words and a rating"),
        ("word1\tword2\tscore\na\tb\tnan\n" + PAIRS, "line 2"),
        (GOOGLE.encode("cp1252"), "line 3: the byte 0xE8"),
        ("".join(f"a{k}\tb{k}\n" for k in range(3000)), "the limit is 5,000,000"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_a_bad_line_is_named_and_never_skipped(tmp_path, content, phrase):
    with pytest.raises(EigenlexError, match=f"bad.*{phrase}"):
        load_questions(put(tmp_path / "bad", content))


def test_too_many_lines_are_refused_before_they_are_parsed(tmp_path):
    with pytest.raises(EigenlexError, match="5,000,001 questions"):
        load_questions(put(tmp_path / "q", b"\0\n" * 5_000_001))


word = st.text("abéß猫'-_.", min_size=2, max_size=4).map("x{}".format)


@given(
    families=st.dictionaries(word, st.lists(st.tuples(*[word] * 4), min_size=1), max_size=3),
    separator=st.sampled_from(" \t,;|"),
)
def test_any_questions_come_back(tmp_path_factory, families, separator):
    lines = [
        x for name, rows in families.items() for x in (f": {name}", *map(separator.join, rows))
    ]
    found = asked(put(tmp_path_factory.getbasetemp() / "questions", "\n".join(lines)))
    assert found == {name: [(*q[:3], q[3:]) for q in rows] for name, rows in families.items()}


@given(
    pairs=st.lists(st.tuples(word, word, st.floats(-99, 99, width=16)), min_size=1),
    separator=st.sampled_from(" \t,;|"),
)
def test_any_ratings_come_back(tmp_path_factory, pairs, separator):
    lines = "\n".join(separator.join(map(str, pair)) for pair in pairs)
    assert load_questions(put(tmp_path_factory.getbasetemp() / "ratings", lines)).pairs == pairs


@pytest.mark.parametrize(
    ("name", "families", "questions"),
    [
        ("questions-words.txt", 14, 19_544),
        ("msr_analogies.txt", 16, 8000),
        ("BATS_3.0", 40, 98_000),
        ("de", 21, 10_540),
        ("zh/CA8", 8, 17_813),
        ("zh/CA_translated", 3, 953),
    ],
)
def test_published_analogies(data, name, families, questions):
    found = asked(data / "analogy" / name)
    assert (len(found), sum(map(len, found.values()))) == (families, questions)


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("wordsim353/combined.csv", 353, ("love", "sex", 6.77)),
        ("wordsim353/combined.tab", 353, ("love", "sex", 6.77)),
        ("wordsim353/set1.csv", 153, ("love", "sex", 6.77)),
        ("wordsim353/set2.tab", 200, ("energy", "secretary", 1.81)),
        ("SimLex-999", 999, ("old", "new", 1.58)),
        ("MEN/MEN_dataset_natural_form_full", 3000, ("sun", "sunlight", 50)),
        ("MEN/MEN_dataset_lemma_form_full", 3000, ("sun", "sunlight", 50)),
    ],
)
def test_published_ratings(data, name, count, first):
    pairs = load_questions(data / "similarity" / name).pairs
    assert (len(pairs), pairs[0]) == (count, first)


def test_gensims_ratings_and_a_folder_of_several(tmp_path):
    for name, count in (("wordsim353.tsv", 353), ("simlex999.txt", 999)):
        assert (
            len(load_questions(put(tmp_path / name, from_gensim(name).read_bytes())).pairs) == count
        )
    with pytest.raises(EigenlexError, match="cannot be pooled"):
        load_questions(tmp_path)

"""Each file is read as what it is: no word is lost, and none is made of markup."""

import json
import random
import struct
import textwrap
import warnings

import pytest
from files import PACKINGS, SAVINGS, documents, put, workbook, zipped
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex import EigenlexError, EigenlexWarning
from eigenlex.formats.files.streams import Stream
from eigenlex.text.reading.blocks import by_line
from eigenlex.text.reading.plain_text import unwrapped

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")

CHATS = [
    {
        "title": f"chat {k}",
        "messages": [{"role": "user", "content": "The king rules."}, {"role": "bot", "content": a}],
    }
    for k, a in enumerate(["So he does.", "Long may he."])
]
SAID = ["the king rules so he does", "the king rules long may he"]
CONLLU = """# newdoc id = tale
# sent_id = 1
# text = Foxes don't run.
1|Foxes|fox|NOUN|NNS|_|4|nsubj|_|_
2-3|don't|_|_|_|_|_|_|_|_
2|do|do|AUX|VBP|_|4|aux|_|_
3|n't|not|PART|RB|_|4|advmod|_|_
4|run|run|VERB|VB|_|0|root|_|SpaceAfter=No
4.1|ran|run|VERB|_|_|_|_|_|_
5|.|.|PUNCT|.|_|4|punct|_|_

# sent_id = 2
1|Dogs|dog|NOUN|NNS|_|2|nsubj|_|_
2|bark|bark|VERB|VBP|_|0|root|_|_
""".replace("|", "\t")
WAV = b"RIFF\0\1\0\0WAVEfmt " + struct.pack("<4000h", *[1, 2, 3, 1] * 1000)
EPS = "%!PS-Adobe-3.0 EPSF-3.0\nnewpath 10 10 moveto stroke showpage\n"


@pytest.mark.parametrize("name", ["b.txt", "b"])
@pytest.mark.parametrize(
    "text",
    [
        "Please like, comment, and subscribe to hear more.",
        "like,comment,subscribe",
        "Like, comment, subscribe\nRed, white, blue",
        "A heading\n\nIt has a body; text; and a tail.",
        "They wrote it.\nThen, review, revise.\nOne, two, three.",
        "mind|body|soul",
        "\tText\n\tAn indented line of some words.\n\tAnother such line of words.",
        "milk\teggs\nbread\tjam\ntea\tsugar",
        "It cost 1,000 pounds that year.\nIt cost 2,000 pounds the next.",
    ],
)
def test_prose_is_not_taken_for_a_table(tmp_path, name, text):
    assert documents(put(tmp_path / name, text)) == documents(["", *text.split("\n")])


def test_snippets_in_files_are_the_text_in_one_file(tmp_path):
    rng = random.Random(0)
    words = [*["text", "comment", "body", "review", "post", "the", "of", "king"], *",,;|", "1", '"']
    lines = [" ".join(rng.choices(words, k=rng.randint(2, 8))) for _ in range(300)]
    for k, line in enumerate(lines):
        put(tmp_path / "many" / f"{k:03}.txt", line)
    one = put(tmp_path / "one.txt", "\n".join(lines))
    assert documents(tmp_path / "many") == documents(one) == documents(["", *lines])


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("Please like, comment, and subscribe.\n", "only row is taken for a header"),
        (f"{'Some words. ' * 20}\nid,text\n1,a b\n", "above the table's header are left out"),
    ],
)
def test_a_doubtful_top_of_a_table_is_told(tmp_path, content, phrase):
    put(tmp_path / "z.txt", "y z")
    put(tmp_path / "a.csv", content)
    with pytest.warns(EigenlexWarning, match=phrase):
        documents(tmp_path)


@pytest.mark.parametrize("column", [None, "messages.content"])
@pytest.mark.parametrize("form", ["lines", "whole", "parquet", "memory"])
def test_text_inside_lists(tmp_path, form, column):
    source = tmp_path / "chats"
    if form == "parquet":
        arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
        parquet.write_table(arrow.Table.from_pylist(CHATS), source)
    else:
        put(source, "\n".join(map(json.dumps, CHATS if form == "lines" else [CHATS])))
    source = CHATS if form == "memory" else source
    assert documents(source, text_column=column) == SAID
    assert documents(source, text_column=column, where="title=chat 1") == SAID[1:]


@pytest.mark.parametrize("column", [None, "messages.content"])
def test_a_lone_record_with_a_list(tmp_path, column):
    path = put(tmp_path / "a.jsonl", json.dumps(CHATS[0]))
    assert " ".join(documents(path, text_column=column)) == SAID[0]


@pytest.mark.parametrize(
    "values",
    [
        [chat["messages"] for chat in CHATS],
        [{"sentences": [text.split()[:3], text.split()[3:]]} for text in SAID],
        [{"turns": [{"parts": [{"text": text}]}]} for text in SAID],
        [{"id": {"0": 7, "1": 8}, "text": {"0": SAID[0], "1": SAID[1]}}],
        [{"a": {"text": SAID[0]}, "b": {"text": SAID[1]}}],
    ],
)
def test_other_shapes_of_json(tmp_path, values):
    assert documents(put(tmp_path / "a.json", "\n".join(map(json.dumps, values)))) == SAID


def test_prose_in_another_column_is_told_and_counted(tmp_path):
    rows = "".join(f"Jo March,A title of some words,{'word ' * 50}more\n" for _ in range(3))
    path = put(tmp_path / "a.csv", f"author,title,text\n{rows}")
    with pytest.warns(EigenlexWarning, match="'text' alone, and not from 'title'. .*text_column"):
        left_out = eigenlex.read(path, min_count=1).origin.account.left_out
    assert list(map(str, left_out)) == ["3 cells of the column 'title'"]
    assert len(documents(path, text_column="text")) == 3


@pytest.mark.parametrize("before", [0, 9000])
def test_stray_quotes_in_tsv(tmp_path, before):
    rows = '1\t"The king rules\n2\tthe land\n3\twith his hands"\n4\tthe dog\n'
    path = put(tmp_path / "a.tsv", "id\ttext\n" + "0\tso it is\n" * before + rows)
    with pytest.warns(EigenlexWarning, match="quotes are read as text"):
        found = documents(path)
    assert found[before:] == ["the king rules", "the land", "with his hands", "the dog"]


@pytest.mark.parametrize("saving", ["utf-16", "plain"])
@pytest.mark.parametrize("title", ["", "Exported today\n  \n"])
def test_tabs_under_a_header_of_any_names(tmp_path, saving, title):
    text = f"{title}id\tdate\tAnswer\n1\t2020-01-02\tI like it\n2\t2020-01-03\tNot at all\n"
    path = put(tmp_path / "a.txt", SAVINGS[saving](text))
    with pytest.warns(EigenlexWarning, match="read as a table"):
        assert documents(path) == ["i like it", "not at all"]
    assert documents(path, text_column="answer") == ["i like it", "not at all"]


def test_a_guessed_table_never_stops_the_run(tmp_path):
    text = "id\tAnswer\n" + "1\tI like it\n" * 30 + "2\tnot\tat all\nThe end\n"
    with pytest.warns(EigenlexWarning, match="read as a table|read whole|alone"):
        assert documents(put(tmp_path / "a.txt", text))[-2:] == ["2 not at all", "the end"]


@pytest.mark.parametrize(
    "text",
    [
        "1\tThe king rules the land.\n2\tThe dog is his own.\n",
        "id,Answer\n1,The king rules the land.\n2,The dog is his own.\n",
        "The king rules the land.\tDer König regiert das Land.\n" * 2,
    ],
)
def test_what_may_be_a_table_is_read_whole_with_a_warning(tmp_path, text):
    path = put(tmp_path / "a.txt", text)
    with pytest.warns(EigenlexWarning, match='looks like a table.*input_format="csv"'):
        assert documents(path) == documents(path, input_format="text")
    assert len(documents(path, input_format="csv", text_column=2)[0].split()) == 5


def test_a_column_by_number_makes_tabs_a_table(tmp_path):
    path = put(tmp_path / "a.txt", "1\tThe king\n2\tThe dog\n")
    with pytest.warns(EigenlexWarning, match="read as a table"):
        assert documents(path, text_column=2) == ["the king", "the dog"]


@pytest.mark.parametrize("saving", SAVINGS)
def test_wikiextractor(tmp_path, saving):
    text = (
        '<doc id="1" url="https://wiki.example/?curid=1" title="Fox">\nFox\n\nThe fox runs.\n'
        '</doc>\n<doc id="2" title="Q &amp; A > B">Cats &amp; dogs</doc>\nloose words\n'
    )
    path = put(tmp_path / "wiki_00", SAVINGS[saving](text))
    assert documents(path) == ["fox the fox runs", "cats dogs", "loose words"]
    titles = eigenlex.read(path, min_count=1).documents.field("title")
    assert titles.values == ("Fox", "Q & A > B", "")


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.html", "<!-- saved from a site -->"),
        ("a.HTM", ""),
        ("a.txt", "<!-- saved\n -->\n<!DOCTYPE html><html><head><style>p {a: b}</style></head>"),
        ("a", '<?xml version="1.0"?><html><head><title/><script src="x"/></head>'),
    ],
)
def test_a_page_is_read_without_its_markup(tmp_path, name, start):
    body = "<div>O<b>ne</b></div><div>two<br/>&quot;caf&eacute;&quot;</div><script>x = 1</script>"
    path = put(tmp_path / name, start + body)
    assert documents(path) == ["one two café"]
    assert documents(path, documents="paragraph") == ["one", "two café"]
    assert "div" in " ".join(documents(path, markup="keep")).split()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text\n1,one<br />&quot;two&quot; if x<y holds\n"),
        ("a.jsonl", '{"text": "<p>one</p><p>two if x<y holds</p>"}'),
        ("a.txt", '<a href="x" id=y>one</A><br>two&amp;nbsp;if x<y holds'),
    ],
)
def test_the_usual_tags_and_entities_are_no_words(tmp_path, name, content):
    path = put(tmp_path / name, content)
    assert documents(path) == ["one two if x y holds"]
    assert documents(path, markup="keep") != documents(path)
    assert documents(path, markup="strip")[0].startswith("one two")
    account = eigenlex.read(path, min_count=1).origin.account
    assert [entry.reason for entry in account.left_out] == ["of HTML"]


def test_no_text_goes_with_the_tags_and_no_line_end_comes():
    cells = ["a <b and c> d<br>e <unk> <title>f", "caf&eacute;&#10;au<p\tlait>"]
    assert documents(cells) == ["a b and c d e unk title f", "café au p lait"]


def test_markup_that_stays_draws_a_warning_but_a_stray_tag_does_not(tmp_path):
    late = "It was late, and the rain had not stopped.\n" * 3000
    put(tmp_path / "a.txt", late)
    put(tmp_path / "b.txt", "It says:</q>no more.")
    documents(tmp_path)
    table = "text\n" + "so it is\n" * 9000
    assert "br" not in documents(put(tmp_path / "c.csv", table + "so<br />it is\n"))[-1]
    for name, text in ("c.csv", table + "<q>so</q>\n" * 900), ("d.txt", late + "so<br>\n" * 9000):
        with pytest.warns(EigenlexWarning, match='markup="strip"'):
            documents(put(tmp_path / name, text))


def test_brackets_and_marks_of_sentences_are_no_markup(tmp_path):
    documents(put(tmp_path / "a.txt", "<s> a < b & c > <unk> </s>"))


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
@pytest.mark.parametrize("saving", ["plain", "crlf", "bom", "no last newline"])
def test_conllu(tmp_path, name, saving):
    path = put(tmp_path / name, SAVINGS[saving](CONLLU))
    assert documents(path) == ["foxes don't run", "dogs bark"]
    assert documents(path, text_column="lemma") == ["fox do not run", "dog bark"]
    assert documents(path, where=["newdoc id=tale", "sent_id=2"]) == ["dogs bark"]


@pytest.mark.parametrize(
    "content",
    [
        "1\n00:00:01,000 --> 00:00:02,000\n<i>We were</i>\n\n2\n00:00:02,0 --> 00:00:04,0\n12\nmen",
        "WEBVTT\n\nNOTE by me\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v Jo>We were 12 men\n",
    ],
)
def test_subtitles(tmp_path, content):
    assert documents(put(tmp_path / "a", content)) == ["we were 12 men"]


@pytest.mark.parametrize("form", ["folder", "zip", "listed"])
def test_what_is_not_text_is_left_out_with_one_warning(tmp_path, form):
    files = {
        "a.png": b"\x89PNG\r\n",
        "b.txt": b"one two",
        "figure.eps": EPS.encode(),
        "figure": EPS.encode(),
        "logo.svg": b"<svg><path d='M 1 2'/></svg>",
        "noise.bin": random.Random(0).randbytes(500).replace(b"\0", b""),
        "page_files/site.css": b"p { color: red }",
        "quiet.wav": WAV,
        "quiet": WAV[16:],
        "z.txt": b"three",
    }
    paths = [put(tmp_path / "all" / name, content) for name, content in files.items()]
    sources = {"folder": tmp_path / "all", "zip": put(tmp_path / "a.zip", zipped(files))}
    with pytest.warns(EigenlexWarning, match=r"not text: .*a\.png and 7 more") as caught:
        corpus = eigenlex.read(sources.get(form, paths), min_count=1)
    assert len(caught) == 1
    assert corpus.vocabulary.words == ["one", "three", "two"]
    assert corpus.origin.account.left_out[0].count == 8


def test_a_figure_that_is_named_alone_is_read_with_a_warning(tmp_path):
    with pytest.warns(EigenlexWarning, match="but is read as text"):
        assert "moveto" in documents(put(tmp_path / "a.eps", EPS), tokenizer="words")[1]
    with pytest.raises(EigenlexError, match=r"a\.wav is not text"):
        documents(put(tmp_path / "a.wav", WAV))


@pytest.mark.parametrize(
    "texts",
    [
        ["see example.com", "visit foo.org"],
        ["/r/politics is loud", "/u/jo said so"],
        ["...and so on", "~ the end"],
        ["get https://a.example/b.txt", "or www.example.org/c.csv"],
        ["data", "more of it is good", "and so is less"],
    ],
)
def test_sentences_are_not_taken_for_paths(tmp_path, monkeypatch, texts):
    put(tmp_path / "data" / "a.txt", "x y")
    monkeypatch.chdir(tmp_path)
    assert len(documents(texts, tokenizer="whitespace")) == len(texts)


@pytest.mark.parametrize("paths", [["my novles.txt"], ["data", "My Novles"], ["./data/no such"]])
def test_mistyped_paths_are_not_taken_for_sentences(tmp_path, monkeypatch, paths):
    put(tmp_path / "data" / "a.txt", "x y")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(EigenlexError, match="does not exist"):
        documents(paths)


@pytest.mark.parametrize("unit", ["paragraph", "file"])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("the govern-\nment", "the government"),
        ("the govern- \r\n   ment", "the government"),
        ("la ré\u00ad\npublique, l'é\u2010\ntat", "la république l'état"),
        ("THE GOVERN-\nMENT", "the government"),
        ("an Anglo-\nSaxon", "an anglo saxon"),
        ("well-known or well-\nknown", "well known or well known"),
        ("a dog, a house, a dog-\nhouse", "a dog a house a dog house"),
        ("some thing something some-\nthing", "some thing something something"),
        ("well-known well-\nknown left-\nhanded", "well known well known left handed"),
        ("in 1990-\n91 he--\nshe -\nit", "in 1990 91 he she it"),
    ],
)
def test_words_broken_at_a_line_end(tmp_path, unit, text, words):
    assert documents(put(tmp_path / "a.txt", text), documents=unit) == [words]


def test_a_wrapped_book_has_its_words_joined(tmp_path):
    paragraph = textwrap.fill("It was late, and the rain had not stopped by then. " * 8, 60)
    with pytest.warns(EigenlexWarning, match="each paragraph"):
        found = documents(put(tmp_path / "a.txt", f"{paragraph} Govern-\nment\n\n{paragraph}"))
    assert found[0].endswith("government")


@given(
    parts=st.lists(st.sampled_from(["ab", "é", "-", "-\n", "-\r\n", " ", "\n"]), max_size=20),
    size=st.integers(1, 9),
)
def test_joining_does_not_depend_on_where_blocks_end(parts, size):
    data = "".join(parts).encode()

    def joined(size):
        pieces = (data[k : k + size] for k in range(0, len(data), size))
        return b"".join(
            b.data for b in unwrapped(by_line(Stream("a", data, pieces)), "file")
        ).split()

    assert joined(size) == joined(1000)


@pytest.mark.parametrize("packing", [None, "zip"])
def test_a_workbook_is_read_from_the_sheets_with_the_text(tmp_path, packing):
    pytest.importorskip("python_calamine")
    sheets = {
        "Notes": [["These are the answers of two years."], ["They were typed by hand."]],
        "1990": [["age", "Text"], [41, "I like it"]],
        "2000": [["A title"], ["text", "age"], ["Not at all", 52]],
    }
    path = put(tmp_path / "a.xlsx", PACKINGS.get(packing, bytes)(workbook(sheets)))
    with pytest.warns(EigenlexWarning, match="the sheet .*Notes"):
        table = eigenlex.read(path, min_count=1).documents
    assert [(table.row(k)["sheet"], table.row(k)["age"]) for k in (0, 1)] == [
        ("1990", "41"),
        ("2000", "52"),
    ]
    assert documents(path, where="sheet=2000") == ["not at all"]


def test_a_workbook_without_text_does_not_stop_a_folder(tmp_path):
    pytest.importorskip("python_calamine")
    path = put(tmp_path / "sums.xlsx", workbook({"Sums": [["a", "b"], [1, 2]]}))
    put(tmp_path / "b.txt", "one two")
    with pytest.warns(EigenlexWarning, match=r"sums\.xlsx, which has no clear text column"):
        assert documents(tmp_path) == ["one two"]
    with pytest.raises(EigenlexError, match="not clear which column"):
        documents(path)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"max_words": 3, "min_count": 999}, "`max_words`, `min_count` are not used"),
        ({"window": 2}, "`window` is not used"),
        ({"tokenizer": "letters", "near_weight": 0.5}, "`tokenizer`, `near_weight` are not"),
    ],
)
def test_settings_of_text_are_not_ignored_in_silence_on_counts(tmp_path, settings, named):
    words = "abcde"
    lines = [f"{a}\t{b}\t{9 if a == b else 1 + ord(a) * ord(b) % 4}" for a in words for b in words]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = eigenlex.train(put(tmp_path / "counts.tsv", "\n".join(lines)), dim=2, **settings)
    assert len(model) == 5
    assert any(named in str(warning.message) for warning in caught)


@pytest.mark.parametrize("setting", [{"encoding": "cp1252"}, {"text_column": "a"}])
def test_settings_of_files_are_not_ignored_in_silence_in_memory(setting):
    with pytest.warns(EigenlexWarning, match=next(iter(setting))):
        documents(["a b", "c d"], **setting)

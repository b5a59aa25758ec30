"""What release 1.0 stored reads its text as 1.0 did, faults and all, so that it still accepts it.

The expected words are those that release 1.0 gave for these files.
"""

from dataclasses import asdict

import pytest
from files import documents, put, workbook, zipped

import eigenlex
from eigenlex.text.corpus import Origin
from eigenlex.text.settings import Reading

pytestmark = pytest.mark.filterwarnings("ignore::eigenlex.EigenlexWarning")

ARCHIVE = zipped({"a.txt": "a", "b.docx": zipped({"[Content_Types].xml": "<a/>"}), "c.txt": "c"})
CHAT = '{"title": "chat one", "messages": [{"content": "the king"}]}\n'
CASES = [
    ("b.txt", "Please like, comment, and subscribe.", {}, []),
    ("a.jsonl", CHAT * 2, {}, ["chat one"] * 2),
    ("a.jsonl", '{"text": ["a", 1, ["b"]]}', {}, ["a"]),
    ("a.tsv", 'id\ttext\n1\t"a\n2\tb"\n4\tc', {}, ["a 2 b", "c"]),
    ("a.csv", "t,u\na,b\nc\n", {"text_column": "t,u"}, ["a b"]),
    ("a.txt", "id\tAnswer\n1\tI like it", {}, ["id answer", "1 i like it"]),
    ("wiki_00", '<doc id="1">\nFox\n</doc>', {}, ["doc id 1", "fox", "doc"]),
    ("a.html", "<div>a&quot;</div>", {}, ["div a quot div"]),
    ("a.conllu", "1\ta\ta\tX\t_\t_\t0\troot\t_\t_", {}, ["1 a a x 0 root"]),
    ("a.srt", "1\n00:00:01,0 --> 00:00:02,0\na", {}, ["1", "00 00 01 0 00 00 02 0", "a"]),
    ("a.eps", "%!PS\nstroke", {}, ["ps", "stroke"]),
    ("a.zip", ARCHIVE, {}, ["a"]),
    ("a.xlsx", workbook({"Sheet": [["text"], ["a b"]]}), {}, []),
    ("a.txt", "govern-\nment", {"documents": "paragraph"}, ["govern ment"]),
]


@pytest.mark.parametrize(("name", "content", "settings", "words"), CASES, ids=range(len(CASES)))
def test_version_1_keeps_its_words(tmp_path, name, content, settings, words):
    put(tmp_path / name, content)
    put(tmp_path / "z.txt", "y z")
    assert documents(tmp_path, reading_version=1, **settings) == [*words, "y z"]
    assert documents(tmp_path, **settings) != [*words, "y z"]


def test_an_origin_without_a_version_has_the_first():
    stored = {"sources": [], "fingerprint": "", "tokens": 0, "documents": 0, "reading": {}}
    assert Origin.from_json(stored).reading == Reading(reading_version=1)
    assert Origin.from_json(stored | {"reading": asdict(Reading())}).reading == Reading()


@pytest.mark.parametrize(
    ("name", "fault"),
    [("c.txt", b"lost " * 60_000 + b"caf\xe9"), ("c.jsonl", '{"text": "lost"}\n{'), ("c.gz", "")],
    ids=["bytes", "json", "gzip"],
)
def test_no_fault_after_an_office_document_stops_a_folder(tmp_path, name, fault):
    members = {"a.txt": "a b", "b.docx": zipped({"[Content_Types].xml": "<a/>"})}
    members |= {name: fault or b"\x1f\x8b cut short", "d.txt": "d"}
    (tmp_path / "all.zip").write_bytes(zipped(members))
    with pytest.warns(eigenlex.EigenlexWarning) as caught:
        corpus = eigenlex.read(tmp_path, min_count=1)
    assert corpus.vocabulary.words == (["a", "b", "d"] if fault else ["a", "b"])
    assert any(name in str(entry.message) or not fault for entry in caught)
    assert "that cannot be read" in [entry.reason for entry in corpus.origin.account.left_out]
    with pytest.raises(eigenlex.EigenlexError), pytest.warns(eigenlex.EigenlexWarning):
        eigenlex.read(tmp_path / "all.zip", min_count=1)


def test_a_page_too_large_to_parse_is_read_as_text(tmp_path, monkeypatch):
    monkeypatch.setattr("eigenlex.formats.files.limits.MAX_WHOLE_BYTES", 10)
    (tmp_path / "page.html").write_text("<b>one two</b>")
    for markup, words in ((None, ["b", "one", "two"]), ("strip", ["one", "two"])):
        with pytest.warns(eigenlex.EigenlexWarning) as caught:
            corpus = eigenlex.read(tmp_path / "page.html", min_count=1, markup=markup)
        assert corpus.vocabulary.words == words
        assert any("too large to parse" in str(entry.message) for entry in caught)

"""HTML, XML, Word, PDF, RTF, captions and CoNLL-U give the words that a reader sees."""

import io
import sys

import pytest
from files import PACKINGS, documents, put

import eigenlex
from eigenlex import EigenlexError, EigenlexWarning

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")


def left_out(source):
    account = eigenlex.read(source, min_count=1).origin.account
    return [f"{entry.count} {entry.unit} {entry.reason}" for entry in account.left_out]


@pytest.mark.parametrize(
    ("xml", "words"),
    [
        ('<p>govern<lb break="no"/>ment</p>', "government"),
        ('<p>govern-\n <pb break="no"/><fw>12</fw>\n<lb break="no"/> ment</p>', "government"),
        ("<p><hi>T</hi>he <hi>o</hi><hi>x</hi><lb/>ran</p>", "the ox ran"),
        ("<p><name>Jo</name>'s<gap/>cat<note>tame</note></p>", "jo's cat tame"),
        ("<p>govern¬<lb/>ment, re-<lb/>\n turn</p>", "government return"),
        ("<u><seg>Aye</seg><seg>no</seg><vocal><desc>noise</desc></vocal>so</u>", "aye no so"),
        ("<s><w>a</w><w>b</w></s><l>c</l><l>d</l>", "a b c d"),
        ("a <choice>\n<sic>teh</sic>\n<corr>the</corr></choice> <del>x</del>end", "a the end"),
        ("<row><who>Jo</who><said>x&lt;y <![CDATA[holds]]></said></row>", "jo x y holds"),
    ],
)
def test_xml_follows_the_rules_of_tei(tmp_path, xml, words):
    header = '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><p>Free</p></teiHeader>'
    text = f"{header}<text>{xml}</text></TEI>"
    path = put(tmp_path / "a", text + "\n")
    assert documents([path, put(tmp_path / "b.txt", "y z")]) == [words, "y z"]
    assert left_out([path, tmp_path / "b.txt"])[0].endswith("element marked as boilerplate")


@pytest.mark.parametrize("saved", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize(
    "page",
    [
        '<?xml version="1.0" encoding="ISO-8859-1"?><text>un café</text>',
        '<html><head><meta charset="windows-1252"></head>un café',
    ],
)
def test_a_declared_encoding_is_used(tmp_path, page, saved):
    assert documents(put(tmp_path / "a", page.encode(saved))) == ["un café"]


def test_xml_reads_no_other_file_and_names_its_fault(tmp_path):
    other = put(tmp_path / "other.txt", "private words")
    text = f'<!DOCTYPE a [<!ENTITY b "c d"><!ENTITY e SYSTEM "{other.as_uri()}">]><a>&b; %s</a>'
    assert documents(put(tmp_path / "a.xml", text.replace("%s", ""))) == ["c d"]
    for fault in ("&e;", "<b>"):
        with pytest.raises(EigenlexError, match=r"a\.xml is not well-formed.*line 1"):
            documents(put(tmp_path / "a.xml", text.replace("%s", fault)))


def test_a_page_loses_its_menus_but_no_deep_text(tmp_path):
    page = "<nav>Home</nav>" + "<div><font>a " * 3000 + "b<footer><p>All rights</footer>"
    path = put(tmp_path / "a.html", page)
    assert documents(path) == ["a " * 3000 + "b"]
    assert left_out(path) == ["2 element marked as boilerplate"]


def word_file():
    document, buffer = pytest.importorskip("docx").Document(), io.BytesIO()
    document.add_paragraph("The caf").add_run("é").bold = True
    row = document.add_table(1, 2).rows[0]
    row.cells[0].text, row.cells[1].text = "has", "a\tgovernment"
    document.save(buffer)
    return buffer.getvalue()


def pdf_file(*pages):
    """Return a PDF with some lines on each page. A reader finds the objects without an index."""
    pytest.importorskip("pypdfium2")
    font = "<</Font<</F<</Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
    kids = " ".join(f"{3 + 2 * k} 0 R" for k in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        text = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(text)}>>stream\n{text}\nendstream",
        ]
    body = "".join(f"{k} 0 obj\n{part}\nendobj\n" for k, part in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("cp1252")


def rtf_file():
    pytest.importorskip("striprtf")
    return rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}The caf{\b \'e9}\par has a government}"


@pytest.mark.parametrize("packing", [None, "zip"])
@pytest.mark.parametrize(
    "make", [word_file, rtf_file, lambda: pdf_file(["The café"], ["has a govern-", "ment"])]
)
def test_word_pdf_and_rtf(tmp_path, make, packing):
    path = put(tmp_path / "a", PACKINGS.get(packing, bytes)(make()))
    assert documents(path) == ["the café has a government"]


def test_a_scan_is_named_as_such(tmp_path):
    scan = put(tmp_path / "scan.pdf", pdf_file([], []))
    put(tmp_path / "some.pdf", pdf_file(["a b"], []))
    with pytest.raises(EigenlexError, match=r"scan\.pdf has no text.*OCR"):
        documents(scan)
    with pytest.warns(EigenlexWarning, match=r"scan\.pdf has no text.*OCR"):
        assert left_out(tmp_path) == ["1 file without text", "1 page of PDF without text"]


def test_a_damaged_document_and_a_missing_extra_are_named(tmp_path, monkeypatch):
    path = put(tmp_path / "a.pdf", pdf_file(["a b"])[:60])
    with pytest.raises(EigenlexError, match=r"Cannot read .*a\.pdf as PDF"):
        documents(path)
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(EigenlexError, match=r"needs the extra 'documents'.*pip install"):
        documents(path)


@pytest.mark.parametrize("form", ["srt", "vtt"])
@pytest.mark.parametrize(
    ("cues", "words"),
    [
        (["a b", "a b\nc d", "c d\ne a"], "a b c d e a"),
        (["a", "a\nb", "a\nb\nc", "b\nc\nd"], "a b c d"),
        ([" \na<00:00:01.5><c> b</c>", "a b\n ", "a b\nc", "c\n ", "c\nc d"], "a b c c d"),
        (["a", "a b", "a b c", "d"], "a b c d"),
        (["No.", "No.", "I said no", "no more"], "no no i said no no more"),
    ],
)
def test_rolling_captions_count_once(tmp_path, form, cues, words):
    text = "".join(f"{k}\n00:00:0{k},0 --> 00:00:09,0\n{cue}\n\n" for k, cue in enumerate(cues, 1))
    text = text if form == "srt" else "WEBVTT\nKind: captions\n\n" + text.replace(",", ".")
    assert documents(put(tmp_path / f"a.{form}", text)) == [words]


@pytest.mark.parametrize("name", ["a.conllup", "a.cupt"])
def test_conllu_plus_names_its_columns(tmp_path, name):
    text = "# global.columns = ID UPOS FORM LEMMA\n1|NOUN|Dogs|dog\n2|VERB|ran|run\n"
    path = put(tmp_path / name, text.replace("|", "\t"))
    assert documents(path) == ["dogs ran"]
    assert documents(path, text_column="lemma") == ["dog run"]


def test_a_newdoc_without_an_id_starts_a_document(tmp_path):
    comments = ["# newdoc id = a\n", "# newdoc\n", "", "# newdoc\n"]
    text = "\n".join(f"{c}1\tw{k}" + "\t_" * 8 + "\n" for k, c in enumerate(comments))
    table = eigenlex.read(put(tmp_path / "a.conllu", text), min_count=1).documents
    assert table.field("newdoc id").codes.tolist() == [0, 1, 1, 2]


@pytest.mark.parametrize("saved", ["cp1252", "utf-8"])
def test_the_encoding_reaches_lists_of_words(tmp_path, saved):
    text = put(tmp_path / "a.txt", "un café noir".encode("cp1252"))
    stop = put(tmp_path / "stop.txt", "café".encode(saved))
    corpus = eigenlex.read(text, min_count=1, encoding="cp1252", stop_words=stop)
    assert corpus.vocabulary.words == ["noir", "un"]

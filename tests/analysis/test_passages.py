import csv
import io

from hypothesis import given
from hypothesis import strategies as st
from speeches import write_table

import eigenlex
from eigenlex.text.tokenizer import Tokenizer

ROWS = [
    {"year": "1901", "text": "The Bank's doors shut. A BANK, they said, needs social security."},
    {"year": "1902", "text": ""},
    {"year": "1903", "text": "=1+1 by the river-bank; no banking here"},
]


def texts(found):
    return [passage.text for passage in found.passages]


def test_a_passage_is_the_text_as_written_with_its_fields():
    found = eigenlex.passages(ROWS, "bank", window=2)
    assert texts(found) == ["shut. A BANK, they said,", "by the river-bank; no banking"]
    assert [(p.document, p.fields["year"]) for p in found.passages] == [(0, "1901"), (2, "1903")]
    assert (found.total, found.documents) == (2, 2)


def test_words_occur_together_only_within_the_window():
    assert eigenlex.passages(ROWS, ["bank", "river"], window=1).total == 1
    assert eigenlex.passages(ROWS, ["bank", "Social Security"], window=5).total == 1
    assert eigenlex.passages(ROWS, ["bank", "social_security"], window=4).total == 0
    assert eigenlex.passages(ROWS, ["bank", "bank"]).total == 0


@given(
    text=st.lists(
        st.sampled_from(["ab", "AB", "a", "ｂ", "e\u0301", "é", "\u00ad", *" -.\t，水'"])
    ),
    word=st.sampled_from(["ab", "é", "水"]),
    kind=st.sampled_from(["words", "characters", "social"]),
)
def test_every_use_that_training_counts_is_found(text, word, kind):
    text = "x " + "".join(text)
    found = eigenlex.passages([{"text": text}], word, tokenizer=kind)
    assert found.total == Tokenizer(kind).split(text).count(word)


def test_text_that_is_already_split_keeps_its_stops():
    found = eigenlex.passages([{"text": "x a。b a"}], "a。b", tokenizer="whitespace")
    assert texts(found) == ["x a。b a"]


def test_a_sample_is_seeded_and_in_order():
    rows = [{"text": f"word number {k}"} for k in range(200)]
    drawn = [eigenlex.passages(rows, "word", top=5, seed=seed) for seed in (0, 0, 1)]
    numbers = [passage.document for passage in drawn[0].passages]
    assert drawn[0] == drawn[1] != drawn[2]
    assert (len(numbers), drawn[0].total) == (5, 200)
    assert numbers == sorted(numbers)
    assert numbers[-1] > 50


def test_the_command(cli, tmp_path):
    command = ("passages", write_table(tmp_path / "t.csv", ROWS), "--words")
    assert "year: 1903" in cli(*command, "river,bank").out
    assert cli(*command, "bank", "--where", "year>1901", "--json").json["total"] == 1
    rows = list(csv.DictReader(io.StringIO(cli(*command, "bank", "--csv").out)))
    assert rows[1]["text"].startswith("'=1+1")
    assert cli(*command, "zebra").out == "0 passages in 0 documents.\n"
    assert "--min-count" in cli(*command, "bank", "--min-count", 3).err
    cli(*command, "!").refused("holds no word")
    cli(*command, ",").refused("empty")
    cli(*command, "bank", "--window", 0).refused("--window")

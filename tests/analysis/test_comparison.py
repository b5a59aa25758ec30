import csv
import io

import numpy as np
import pytest
from speeches import speeches, write_table

import eigenlex
from eigenlex.analysis.comparison.design import find_design

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def rows():
    return speeches()


@pytest.fixture(scope="module")
def table(rows, tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("speeches") / "speeches.csv", rows)


@pytest.fixture(scope="module")
def found(rows):
    return eigenlex.compare(rows, "party", cluster="author")


def by_word(comparison):
    return {word.word: word for word in comparison.words}


def design(rows, by, groups=None, breaks=None, cluster=None):
    return find_design(eigenlex.read(rows), by, groups, breaks, cluster)


def test_the_word_that_differs_is_found_and_explained(found, rows):
    assert found.discoveries[0].word == found.words[0].word == "bank"
    bank, mill = by_word(found)["bank"], by_word(found)["mill"]
    assert (bank.q < 0.01, bank.low > 0.8, mill.q > 0.05) == (True, True, True)
    assert mill.low <= 0 <= mill.high < 0.1
    left = [row["text"].count("bank") for row in rows if row["party"] == "left"]
    assert (bank.uses["left"], bank.documents["left"]) == (sum(left), np.count_nonzero(left))
    assert bank.clusters == {"left": 12, "right": 12}
    assert [w.change for w in found.words] == sorted((w.change for w in found.words), reverse=True)
    for part, topic in zip(found.usage("Bank").groups, ("river", "money"), strict=True):
        assert all(word.startswith(topic) for word in (*part.neighbors, *part.contexts))
        assert part.neighbors
        assert part.contexts


def test_one_authors_word_is_counted_as_untested(found):
    assert "ahab" not in by_word(found)
    assert found.untested == 1
    with pytest.raises(eigenlex.EigenlexError, match="Cannot compare 'ahab'"):
        found.usage("ahab")


def test_clusters_keep_an_authors_habit_from_passing_for_the_groups():
    corpus, alarms = eigenlex.read(speeches(authors=12, each=12)), {}
    for cluster in ("author", None):
        with eigenlex.errors.suppress_warnings():
            result = eigenlex.compare(corpus, "party", cluster=cluster, words=["quirk"])
        alarms[cluster] = result.words[0].p
    assert alarms[None] < 0.01
    assert alarms["author"] > 0.05


def test_results_depend_on_the_seed_alone(found, rows):
    assert eigenlex.compare(rows, "party", cluster="author", threads=3).words == found.words
    other = by_word(eigenlex.compare(rows, "party", cluster="author", seed=1, threads=1))
    assert [other[word.word].p for word in found.words] != [word.p for word in found.words]
    assert other["bank"].change == pytest.approx(found.words[0].change)


def test_named_words_are_tested_alone(cli, table, tmp_path):
    (tmp_path / "words.txt").write_text("mill\nahab\n")
    flags = ("--words", "bank,zebra", "--words-file", tmp_path / "words.txt", "--json")
    outcome = cli("compare", table, "--by", "PARTY", "--cluster", "author", *flags)
    bank, mill = outcome.json["words"]
    assert (bank["word"], mill["word"], bank["q"]) == ("bank", "mill", pytest.approx(2 * bank["p"]))
    assert (outcome.json["missing"], outcome.json["untested"]) == (["zebra"], 1)
    assert "'zebra'" in outcome.err
    assert "Left untested" in outcome.err
    assert outcome.json["usage"][0]["groups"][1]["neighbors"][0].startswith("money")


def test_the_command_prints_a_table_or_csv(cli, table, found):
    command = ("compare", table, "--by", "party", "--cluster", "author")
    shown = cli(*command).out
    assert found.summary in shown
    assert "like  river" in shown
    listed = list(csv.DictReader(io.StringIO(cli(*command, "--csv").out)))
    assert [float(row["p"]) for row in listed] == [word.p for word in found.words]
    assert int(listed[0]["uses_right"]) == found.words[0].uses["right"]


def test_periods_give_a_course_and_a_plot(cli, rows, tmp_path):
    pytest.importorskip("matplotlib")
    # The right speaks last, so that `bank` turns in the third period.
    ordered = sorted(rows, key=lambda row: row["party"])
    table = write_table(tmp_path / "t.csv", [{**r, "year": k - 20} for k, r in enumerate(ordered)])
    command = ("compare", table, "--by", "year", "--breaks", "-2,16", "--words", "bank")
    result = cli(*command, "--plot", tmp_path / "course.svg", "--json").json
    assert [group["name"] for group in result["groups"]] == ["-20 to -3", "-2 to 15", "16 to 51"]
    course = [part["change"] for part in result["usage"][0]["groups"]]
    assert course[:2] == pytest.approx([0, 0], abs=0.1)
    assert course[2] > 0.8
    assert "16 to 51" in (tmp_path / "course.svg").read_text(encoding="utf-8")
    assert "moved" in cli(*command).out


def test_the_lines_of_a_file_are_one_cluster(cli, rows, tmp_path):
    for k, row in enumerate(rows[:36]):
        (folder := tmp_path / row["party"]).mkdir(exist_ok=True)
        (folder / f"{k}.txt").write_text(row["text"].replace(". ", ".\n"))
    command = ("compare", tmp_path / "left", tmp_path / "right", "--by", "folder", "--json")
    result = cli(*command, "--documents", "line", "--words", "bank").json
    assert (result["cluster"], result["groups"][0]["clusters"]) == ("file", 18)
    lines = cli(*command, "--documents", "line", "--words", "bank", "--cluster", "document").json
    assert (lines["cluster"], lines["groups"][0]["clusters"]) == (None, 18 * 30)
    two = (tmp_path / "left" / "0.txt", tmp_path / "right" / "3.txt", "--documents", "line")
    cli("compare", *two, "--by", "file").refused("needs 4 clusters", "--cluster document")


def test_a_cluster_in_two_groups_stays_in_one(rows):
    with pytest.warns(eigenlex.EigenlexWarning, match="more than one group: 'Doe, No. 12'"):
        periods = design(rows, "year", breaks=1937, cluster="author")
    assert [(g.documents, g.clusters) for g in periods.groups] == [(36, 12), (35, 12)]
    assert periods.clusters[36] == -1
    paired = [{**row, "round": k % 3} for k, row in enumerate(rows)]
    with pytest.warns(eigenlex.EigenlexWarning, match="more than one group"):
        rounds = design(paired, "round", groups=[0, 1], cluster="author")
    assert [(g.documents, g.clusters) for g in rounds.groups] == [(12, 12), (12, 12)]


def test_values_may_hold_commas_and_differ_in_case_or_be_missing(rows):
    names = ["Smith, J.", "smith, j. ", "Smith", "Jones, A.", ""]
    rows = [{**row, "who": names[k % 5]} for k, row in enumerate(rows)]
    for groups in ("Jones, A.,Smith, J.", ["jones, a.", "Smith, J."]):
        chosen = design(rows, "who", groups).groups
        assert [(g.name, g.documents) for g in chosen] == [("Jones, A.", 14), ("Smith, J.", 30)]
    with pytest.warns(eigenlex.EigenlexWarning, match="for want of a 'who': 14 documents"):
        assert [g.name for g in design(rows, "who").groups] == ["Jones, A.", "Smith", "Smith, J."]


def test_small_groups_are_left_out_and_few_permutations_are_told(rows):
    rows = [{**row, "kind": min(k // 4, 2)} for k, row in enumerate(rows[:10])]
    with pytest.warns(eigenlex.EigenlexWarning) as told:
        assert len(design(rows, "kind").groups) == 2
    assert "fewer than 4 documents: '2'" in str(told[0].message)
    assert "only 35 ways" in str(told[1].message)


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["--by", "colour"], "'party'"),
        (["--by", "party", "--cluster", "speaker"], "'author'"),
        (["--by", "party", "--groups", "left,centre"], "No document has 'centre'"),
        (["--by", "party", "--groups", "left,LEFT"], "two groups or more"),
        (["--by", "party", "--where", "party=left"], "two groups or more"),
        (["--by", "party", "--cluster", "party"], "'left' has 1"),
        (["--by", "party", "--breaks", "1950"], "no number"),
        (["--by", "year"], "--breaks"),
        (["--by", "year", "--breaks", "1950,2000"], "from 2000"),
        (["--by", "year", "--breaks", "1902"], "'1900 to 1901' has 2"),
        (["--by", "year", "--breaks", "nan"], "numbers or dates"),
        (["--by", "year", "--breaks", "1950", "--groups", "1950"], "not both"),
        (["--by", "party", "--words", "bnak"], "Did you mean 'bank'"),
        (["--by", "party", "--passages"], "--output"),
        (["--by", "party", "--seed", "-1"], "--seed"),
        (["--by", "party", "--memory", "300M"], "--memory"),
    ],
)
def test_mistakes_are_named(cli, table, flags, phrase):
    cli("compare", table, *flags).refused(phrase)


def test_a_model_or_groups_with_no_word_in_common_are_refused(cli, topical_model):
    cli("compare", topical_model, "--by", "party").refused("Pass the text")
    apart = [{"side": k % 2, "text": f"a{k % 2} b{k % 2} c{k % 2} " * 5} for k in range(40)]
    with pytest.raises(eigenlex.EigenlexError, match="No word can be tested"):
        eigenlex.compare(apart, "side")


RIVER, MONEY = ["river0", "river1", "river2"], ["money0", "money1", "money2"]


def test_an_axis_is_set_side_by_side(cli, table, tmp_path):
    cli("train", table, "-o", tmp_path / "model", "--dim", 8)
    seeds = ("--a", ",".join(RIVER), "--b", ",".join(MONEY), "--by", "party", "--cluster", "author")
    for source in (tmp_path / "model", table):
        result = cli("axis", source, *seeds, "--words", "bank,river5,ahab", "--json").json
        left, right, *river = result["words"]
        assert left["high"] < 0 < right["low"]
        assert left["q"] < 0.001
        assert max(row["high"] for row in river) < 0
        assert result["untested"] == ["ahab"]
    cli("axis", table, *seeds).refused("--words")
    cli("axis", tmp_path / "model", "river0:money0", "--cluster", "author").refused("needs --by")
    pytest.importorskip("matplotlib")
    assert (
        "right" in cli("axis", table, *seeds, "--words", "bank", "--plot", tmp_path / "a.svg").out
    )
    assert "left" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_weat_is_set_side_by_side(rows):
    corpus, sets = eigenlex.read(rows), (["farm0", "farm1"], RIVER, MONEY)
    found = eigenlex.weat_by_group(corpus, ["bank", "court0"], *sets, by="party", cluster="author")
    left, right = found.effects
    assert right.high < 0 < left.low
    assert found.p < 0.001
    same = eigenlex.weat_by_group(corpus, ["river5", "river6"], *sets, by="year", breaks=1936)
    assert min(effect.low for effect in same.effects) > 1
    assert same.p > 0.01

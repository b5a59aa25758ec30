import csv
import io
import re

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
    return eigenlex.compare(rows, "party")


def by_word(comparison):
    return {word.word: word for word in comparison.words}


def design(rows, by, groups=None, **settings):
    return find_design(eigenlex.read(rows), by, groups, **settings)


def test_the_word_that_differs_is_found_and_explained(found, rows):
    assert found.discoveries[0].word == found.words[0].word == "bank"
    bank, mill = by_word(found)["bank"], by_word(found)["mill"]
    assert (bank.q < 0.01, bank.low > 0.8, mill.q > 0.05) == (True, True, True)
    assert mill.low <= 0 <= mill.high < 0.1
    assert all((word.low > 0) == (word.p <= 0.05) for word in found.words)
    left, right = found.vectors("bank").values()
    assert left @ right < 0.2 * left @ left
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


def test_the_field_whose_documents_are_alike_is_found_and_keeps_a_habit_from_passing():
    rows = speeches(authors=14, each=12)
    rows = [row | {"text": row["text"] + f" pet{k // 12}" * 5} for k, row in enumerate(rows)]
    corpus, settings = eigenlex.read(rows), {"words": ["quirk"]}
    with pytest.warns(eigenlex.EigenlexWarning, match="only 14 clusters by 'author'"):
        safe = eigenlex.compare(corpus, "party", **settings)
    naive = eigenlex.compare(corpus, "party", cluster="document", **settings)
    assert (safe.cluster, naive.cluster) == ("author", None)
    assert naive.words[0].p < 0.01 < 0.05 < safe.words[0].p
    assert "clustered by author" in safe.methods
    assert "taken to be independent" in naive.methods


def test_copies_and_reposts_are_no_evidence(rows):
    rng = np.random.default_rng(0)
    posts = [text for row in rows[:20] for text in row["text"].split(". ")]
    posts = [{"coin": int(rng.integers(2)), "user": k, "text": x} for k, x in enumerate(posts)]
    again = [
        {**posts[k % 5], "user": -k, "text": "RT @name: " * (k % 2) + posts[k % 5]["text"]}
        for k in range(1, 101)
    ]
    for cluster in (None, "user"):
        found = eigenlex.compare(posts + again + posts, "coin", cluster=cluster)
        assert (found.copies, found.discoveries) == (700, ())
        assert sum(group.clusters for group in found.groups) == 600


def test_a_control_takes_a_confounder_out():
    rows = [{**row, "topic": row["party"]} for row in speeches(authors=60, each=1)]
    for k, row in enumerate(rows):
        row["age"] = k + 100 * (row["topic"] == "right")
        row["party"] = ("left", "right")[(k % 2) ^ (k % 10 > 7)]
    corpus = eigenlex.read(rows)
    assert eigenlex.compare(corpus, "party", words=["bank"]).words[0].p < 0.001
    for control in ("topic", "age", "topic,age"):
        found = eigenlex.compare(corpus, "party", control=control, words=["bank"])
        assert found.controls == tuple(control.split(","))
        assert found.words[0].low < 0 < found.words[0].high < 0.5


def test_a_control_of_zeros_and_ones_is_refused_only_if_it_tells_the_group(rows):
    rows = [
        {**row, "late": int(k >= 36), "whip": int(row["party"] == "right" or k % 2)}
        | {"side": int(row["party"] == "right")}
        for k, row in enumerate(rows)
    ]
    assert design(rows, "party", control="whip").controls == ("whip",)
    assert design(rows, "year", control="late").controls == ("late",)
    with pytest.raises(eigenlex.EigenlexError, match="'side' decides 'party'"):
        design(rows, "party", control="side")


@pytest.mark.parametrize("copied", [False, True])
def test_a_year_that_is_both_cluster_and_control_gets_a_curve(rows, copied):
    rows = [{"party": r["party"], "year": k // 3, "text": r["text"]} for k, r in enumerate(rows)]
    if copied:  # That joins the years of two parties as one cluster.
        other = next(row for row in rows if row["party"] != rows[0]["party"])
        rows.append({**other, "text": rows[0]["text"]})
    found = eigenlex.compare(rows, "party", control="year", words="bank,mill")
    assert (found.cluster, found.controls) == ("year", ("year",))
    assert [word.p <= 0.05 for word in found.words] == [True, False]


def test_filler_in_one_group_is_drift(rows):
    rng = np.random.default_rng(0)

    def padded(text):
        return " ".join(w + " um" * (rng.random() < 0.3) for w in text.split())

    dealt = [
        {"coin": k % 2, "text": padded(r["text"]) if k % 2 else r["text"]}
        for k, r in enumerate(rows)
    ]
    found = eigenlex.compare(dealt, "coin")
    assert found.drift.p < 0.001
    assert found.drift.low > 0
    assert np.mean([word.p <= 0.05 for word in found.words]) < 0.15


def test_results_depend_on_the_seed_alone(found, rows):
    assert eigenlex.compare(rows, "party", threads=3).words == found.words
    other = by_word(eigenlex.compare(rows, "party", cluster="author", seed=1, threads=1))
    assert [other[word.word].p for word in found.words] != [word.p for word in found.words]
    assert other["bank"].change == pytest.approx(found.words[0].change, abs=0.01)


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


def test_the_command_prints_a_table_or_csv(cli, table, found, tmp_path):
    command = ("compare", table, "--by", "party", "--cluster", "author")
    shown = cli(*command, "-o", tmp_path / "saved.csv").out
    assert found.summary in shown
    assert "like  river" in shown
    listed = list(csv.DictReader(io.StringIO(cli(*command, "--csv").out)))
    assert [float(row["p"]) for row in listed] == [word.p for word in found.words]
    assert listed[0]["cluster"] == "author"
    assert listed == list(csv.DictReader(io.StringIO((tmp_path / "saved.csv").read_text())))
    assert int(listed[0]["uses_right"]) == found.words[0].uses["right"]


def test_periods_give_a_course_and_a_plot(cli, rows, tmp_path):
    pytest.importorskip("matplotlib")
    # The right speaks last, so that `bank` turns in the third period.
    ordered = sorted(rows, key=lambda row: row["party"])
    table = write_table(tmp_path / "t.csv", [{**r, "year": k - 20} for k, r in enumerate(ordered)])
    command = ("compare", table, "--by", "year", "--breaks", "-2,16", "--words", "bank,mill")
    result = cli(*command, "--plot", tmp_path / "course.svg", "--json").json
    assert [group["name"] for group in result["groups"]] == ["-20 to -3", "-2 to 15", "16 to 51"]
    course = [part["change"] for part in result["usage"][0]["groups"]]
    assert course[:2] == pytest.approx([0, 0], abs=0.1)
    assert course[2] > 0.8
    assert "16 to 51" in (tmp_path / "course.svg").read_text(encoding="utf-8")
    assert "moved" in cli(*command).out
    trend = cli(*command[:4], *command[6:], "--json").json
    assert (trend["trend"], trend["words"][0]["low"] > 0.3) == (True, True)
    assert trend["words"][1]["high"] < 0.1


def test_the_lines_of_a_file_are_one_cluster(cli, rows, tmp_path):
    for k, row in enumerate(rows[:36]):
        (folder := tmp_path / row["party"]).mkdir(exist_ok=True)
        (folder / f"{k}.txt").write_text(row["text"].replace(". ", ".\n"))
    (tmp_path / "left" / "private.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(99))
    command = ("compare", tmp_path / "left", tmp_path / "right", "--by", "folder", "--json")
    result = cli(*command, "--documents", "line", "--words", "bank").json
    assert (result["cluster"], result["groups"][0]["clusters"]) == ("file", 18)
    assert "1 file" in result["methods"]
    assert "private" not in result["methods"]
    lines = cli(*command, "--documents", "line", "--words", "bank", "--cluster", "document").json
    assert (lines["cluster"], lines["groups"][0]["clusters"]) == (None, 18 * 30)
    two = (tmp_path / "left" / "0.txt", tmp_path / "right" / "3.txt", "--documents", "line")
    cli("compare", *two, "--by", "file").refused("needs 4 clusters", "--cluster document")


@pytest.mark.parametrize("control", [None, "author"])
def test_a_cluster_may_lie_in_several_groups(rows, control):
    paired = [{**row, "author": k // 6} for k, row in enumerate(rows)]
    with pytest.warns(eigenlex.EigenlexWarning, match="only 12 clusters"):
        found = eigenlex.compare(paired, "party", cluster="author", control=control, words="bank")
    assert [(g.documents, g.clusters) for g in found.groups] == [(36, 12), (36, 12)]
    assert found.words[0].p < 0.002
    assert found.words[0].change == pytest.approx(1.3, abs=0.4)


def test_a_background_gives_the_space(rows, table, cli, tmp_path):
    eigenlex.train(speeches(seed=1), dim=16).export(tmp_path / "other.txt")
    found = cli("compare", table, "--by", "party", "--background", tmp_path / "other.txt", "--json")
    assert found.json["words"][0]["word"] == "bank"
    assert "'other.txt'" in found.json["methods"]


def test_typical_passages_come_from_several_clusters(found):
    quotes = found.passages("bank")
    assert [quote.group for quote in quotes] == ["left", "left", "right", "right"]
    assert len({quote.fields["author"] for quote in quotes}) == 4
    assert all("year" in quote.fields and quote.word.strip() == "bank" for quote in quotes)
    assert quotes[-1].after.startswith("money")


def test_values_may_hold_commas_and_differ_in_case_or_be_missing(rows):
    names = ["Smith, J.", "smith, j. ", "Smith", "Jones, A.", "NA"]
    rows = [{**row, "who": names[k % 5]} for k, row in enumerate(rows)]
    for groups in ("Jones, A.,Smith, J.", ["jones, a.", "Smith, J."]):
        with eigenlex.errors.suppress_warnings():
            chosen = design(rows, "who", groups).groups
        assert [(g.name, g.documents) for g in chosen] == [("Jones, A.", 14), ("Smith, J.", 30)]
    with pytest.warns(eigenlex.EigenlexWarning, match="14 documents without a 'who'"):
        assert [g.name for g in design(rows, "who").groups] == ["Jones, A.", "Smith", "Smith, J."]


def test_small_groups_are_left_out_and_few_permutations_are_told(rows):
    rows = [{**row, "kind": min(k // 4, 2)} for k, row in enumerate(rows[:10])]
    with pytest.warns(eigenlex.EigenlexWarning) as told:
        assert len(design(rows, "kind").groups) == 2
    assert "fewer than 4 documents, '2'" in str(told[0].message)
    assert "only 8 documents" in str(told[1].message)


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["--by", "colour"], "'party'"),
        (["--by", "party", "--cluster", "speaker"], "'author'"),
        (["--by", "party", "--groups", "left,centre"], "No document has 'centre'"),
        (["--by", "party", "--groups", "left,LEFT"], "two groups or more"),
        (["--by", "party", "--where", "party=left"], "two groups or more"),
        (["--by", "party", "--cluster", "party"], "'left' has 1"),
        (["--by", "party", "--breaks", "1950"], "'party'"),
        (["--by", "party", "--control", "party"], "decides 'party'"),
        (["--by", "party", "--control", "author"], "'author' decides 'party'"),
        (["--by", "year", "--breaks", "1936", "--control", "year"], "decides 'year'"),
        (["--by", "year", "--breaks", "1950,2000"], "from 2000"),
        (["--by", "year", "--breaks", "1902"], "'1900 to 1901' has 2"),
        (["--by", "year", "--breaks", "nan"], "nan"),
        (["--by", "year", "--breaks", "1950", "--groups", "1950"], "not both"),
        (["--by", "party", "--words", "bnak"], "Did you mean 'bank'"),
        (["--by", "party", "--title", "Parties"], "--output"),
        (["--by", "party", "--seed", "-1"], "--seed"),
        (["--by", "party", "--memory", "300M"], "--memory"),
    ],
)
def test_mistakes_are_named(cli, table, flags, phrase):
    cli("compare", table, *flags).refused(phrase)


@pytest.mark.parametrize("verb", ["compare", "axis river0:money0 --words bank", "weat test.json"])
def test_every_flag_that_an_error_names_is_one_of_the_verbs(cli, rows, tmp_path, monkeypatch, verb):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test.json").write_text(
        '{"x": ["bank"], "y": ["mill"], "a": ["farm0"], "b": ["farm1"]}'
    )
    write_table(
        tmp_path / "t.csv",
        [{"party": r["party"], "one": r["text"], "two": r["text"]} for r in rows],
    )
    name, *rest = verb.split()
    known, command = cli(name, "--help").out, (name, "t.csv", *rest, "--by", "party")
    named = re.findall(r"--[a-z-]+", cli(*command).err)
    assert "--text-column" in named
    named += re.findall(
        r"--[a-z-]+", cli(*command, "--text-column", "one", "--where", "party=left").err
    )
    assert all(flag in known for flag in [*named, "--metadata", "--control", "--background"])
    assert "independent" in cli(*command, "--text-column", "one").out


def test_a_model_or_groups_with_no_word_in_common_are_refused(cli, topical_model):
    cli("compare", topical_model, "--by", "party").refused("Pass the text")
    apart = [{"side": k % 2, "text": f"a{k % 2} b{k} c{k % 2} " * 5} for k in range(40)]
    with pytest.raises(eigenlex.EigenlexError, match="No word can be tested"):
        eigenlex.compare(apart, "side")


RIVER, MONEY = ["river0", "river1", "river2"], ["money0", "money1", "money2"]


def test_an_axis_is_set_side_by_side(cli, table, tmp_path):
    cli("train", table, "-o", tmp_path / "model", "--dim", 8, "--cluster", "author")
    seeds = ("--a", ",".join(RIVER), "--b", ",".join(MONEY), "--by", "party")
    for source in (tmp_path / "model", table):
        result = cli("axis", source, *seeds, "--words", "bank,river5,ahab", "--json").json
        left, right, *river = result["words"]
        assert left["high"] < 0 < right["low"]
        assert left["q"] < 0.001
        assert max(row["high"] for row in river) < 0
        assert (result["untested"], result["cluster"]) == (["ahab"], "author")
        assert ("'model'" in result["space"]) == (source != table)
        assert left["relative"] == pytest.approx(left["position"] - result["baseline"]["left"])
        assert result["baseline_test"]["low"] < result["baseline_test"]["high"] < 0.2
        mean = result["mean"]
        assert mean["groups"][0]["position"] == pytest.approx(
            (left["position"] + river[0]["position"]) / 2
        )
        assert mean["difference"] == pytest.approx(
            np.diff([g["position"] for g in mean["groups"]])[0]
        )
        assert mean["p"] < 0.001 < mean["low"]
    narrowed = cli(
        "axis", tmp_path / "model", *seeds, "--words", "bank", "--where", "year<1966", "--json"
    )
    assert narrowed.json["groups"][0]["documents"] == 33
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


def test_a_model_remembers_its_clusters(rows):
    rows = [{**row, "session": k // 4} for k, row in enumerate(rows)]
    model = eigenlex.train(rows, dim=8, cluster="session", bootstrap=2)
    found = eigenlex.axis_by_group(model, [(RIVER, MONEY)], words=["bank"], by="year", corpus=rows)
    assert (found.cluster, found.trend) == ("session", True)
    assert found.direction @ (model["money7"] - model["river7"]) > 0


def test_a_documents_score_does_not_depend_on_its_length(cli, rows, tmp_path):
    words = " ".join(row["text"] for row in rows).split()
    pieces = [
        {"size": n, "text": " ".join(words[k : k + n])}
        for n in (20, 2000)
        for k in range(0, 20_000, n)
    ]
    pieces += [{"size": 3, "text": text} for text in ("money5 money6", "river5 river6", "zebra")]
    eigenlex.train(rows, dim=16).save(tmp_path / "model")
    table = write_table(tmp_path / "t.csv", pieces)
    for seeds in (["river0:money0"], ["--b", "money1*,money2"]):
        out = cli("axis", tmp_path / "model", *seeds, "--score", table, "--csv").out
        *scored, money, river, unknown = csv.DictReader(io.StringIO(out))
        short, long = (
            np.mean([float(r["score"]) for r in scored if r["size"] == n]) for n in ("20", "2000")
        )
        assert short == pytest.approx(long, abs=1e-4)
        assert float(river["score"]) < short < float(money["score"])
        assert (unknown["document"], unknown["score"]) == ("1012", "")

"""The studies of recovery, of real text's attributes and of richer models, in small sizes."""

import numpy as np
import pytest

import eigenlex
from eigenlex.paper.harness import Finding, Setup, StudiedText
from eigenlex.paper.studies import meaning, recovery, richer
from eigenlex.paper.studies.norms import read_norms, read_wordnet
from eigenlex.paper.theory.attributes import AttributeModel

GLASGOW = "Words,Length,Size.M,Size.SD\nAnt,3,1.5,1\ncat,3,3,1\nwhale,5,6.5,1\n"


def findings_of(study):
    return [part for part in study if isinstance(part, Finding)]


def test_recovery_beats_its_control(monkeypatch):
    small = {"ATTRIBUTES": 6, "THINNED_ATTRIBUTES": 10, "DRAWS": 1}
    for name, value in (small | {"NOISES": (1.0,), "PAIRS": (1000, 100_000)}).items():
        monkeypatch.setattr(recovery, name, value)
    *findings, _, (_, plate) = recovery.study(Setup())
    exact, _, thinned, sampled, mixed = (finding.values for finding in findings)
    for values in (exact, thinned, sampled):
        assert values["right_count"] == 1
        assert values["least_values"] >= max(0.99, values["control_values"])
    assert thinned["control_values"] < 0.95
    assert mixed == {"found": 0, "control_found": 6}
    assert len(plate.figure().axes) == 2


def test_only_binary_attributes_keep_exact_analogies(monkeypatch):
    monkeypatch.setattr(richer, "PAIRS", 20_000)
    monkeypatch.setattr(richer, "STRENGTHS", richer.STRENGTHS[:5])
    monkeypatch.setattr(richer, "DIMS", (5, 24))
    rows = dict(part for part in richer.study(Setup()) if isinstance(part, tuple))["families"]
    exact = {(row["model"], row["family"]) for row in rows if (row["departure"] or 0) < 1e-9}
    assert exact == {
        ("Flat attributes", "levels"),
        ("Random hierarchy", "synonyms"),
        ("Months", "binary"),
        ("Years", "binary"),
    }


def test_planted_features_are_told_by_attributes_and_not_by_principal_axes(tmp_path, monkeypatch):
    model = AttributeModel([0.4] * 6)
    pairs = np.array(model.vocabulary.words)[np.concatenate(list(model.draw(60_000)))]
    (tmp_path / "text").write_text("\n".join(map(" ".join, pairs)))
    rows = [f"x\t{model.vocabulary.words[i]}\tf{k}" for i, k in np.argwhere(model.values > 0)]
    (tmp_path / "unimorph.tsv").write_text("\n".join(rows))
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    text = StudiedText([str(tmp_path / "text")], eigenlex.Analogies([]))
    findings = findings_of(meaning.study(Setup(studied=text, norms=tmp_path)))
    values = {finding.topic: finding.values for finding in findings}
    areas = values["UniMorph"]
    assert (areas["features"], areas["attributes"], areas["values"]) == (6, 1, 1)
    assert areas["axes"] < 0.95
    assert areas["shuffled"] == pytest.approx(0.5, abs=0.12)
    assert values["Binary or graded"]["shuffled_count"] == 0
    assert [f.topic for f in findings if f.needs] == ["WordNet"]


def test_without_text_nothing_is_measured():
    findings = list(meaning.study(Setup()))
    assert {(finding.measured, finding.needs) for finding in findings} == {(None, "pass --corpus")}


def test_choosing_among_many_columns_earns_nothing_by_chance():
    rng = np.random.default_rng(0)
    has, columns = np.arange(400) < 40, rng.normal(size=(400, 200))
    areas = [meaning.best_single_column(columns, rng.permutation(has), rng)[0] for _ in range(20)]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.04)
    columns[:, 7] = -1.0 * has
    assert meaning.best_single_column(columns, has, rng) == (1, 7)


@pytest.mark.parametrize(
    "saved",
    [
        GLASGOW.encode(),
        f"Norms of 2019\n\n{GLASGOW}".encode(),
        b"Size.M,Words\n1.5,ant\n3,cat\n6.5,whale",
        GLASGOW.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        GLASGOW.replace(",", "\t").encode("utf-16"),
        GLASGOW.replace(",", ";").replace(".5", ",5").encode(),
    ],
)
def test_ratings_are_cut_at_the_median_however_they_are_saved(tmp_path, saved):
    (tmp_path / "Glasgow.csv").write_bytes(saved)
    norms = read_norms(tmp_path)["Glasgow"]
    assert (norms.words, norms.features) == ({"ant", "cat", "whale"}, {"size": {"whale"}})


def test_a_word_takes_its_commonest_supersense(tmp_path, monkeypatch):
    lines = ["dog%1:05:00:: 1 42", "dog%2:38:00:: 1 2", "run%1:04:00:: 1 9", "run%2:38:00:: 1 99"]
    (tmp_path / "cntlist.rev").write_text("\n".join(lines))
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    assert read_wordnet().features == {"noun.animal": {"dog"}, "verb.motion": {"run"}}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("glasgow.csv", GLASGOW + "fox,3,big,1\n", "glasgow.csv, line 5"),
        ("mcrae.tsv", "a\tb\n", "columns Concept and Feature"),
        ("unimorph.tsv", "\n", "has no rows"),
        ("other.csv", GLASGOW, "no file with glasgow"),
    ],
)
def test_other_layouts_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(eigenlex.EigenlexError, match=message):
        read_norms(tmp_path)


def test_the_published_norms(data):
    sets = read_norms(data / "features")
    assert (len(sets["Glasgow"].features), len(sets["McRae"].words)) == (9, 541)
    assert "apple" in sets["McRae"].features["a_fruit"]
    assert "walked" in sets["UniMorph"].features["V;PST"]

"""Counts go out and come in as TSV and as a SciPy matrix."""

import numpy as np
import pytest
from files import SAVINGS, put, workbook
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import eigenlex
from eigenlex import Counts, EigenlexError, EigenlexWarning
from eigenlex.engine.inputs import open_counts

TSV = "a\ta\t2\na\tb\t0.5\nb\ta\t0.5\n"
CELLS = {("a", "a"): 2, ("a", "b"): 0.5, ("b", "a"): 0.5}


def cells(counts):
    words, matrix = counts.vocabulary.words, counts.to_scipy().tocoo()
    return {(words[i], words[j]): n for i, j, n in zip(*matrix.coords, matrix.data, strict=True)}


@pytest.mark.parametrize("saving", SAVINGS)
def test_however_it_was_saved(tmp_path, saving):
    assert cells(open_counts(put(tmp_path / "counts", SAVINGS[saving](TSV)))) == CELLS


@pytest.mark.parametrize(
    "content",
    [
        "word\tcontext\tCount\n" + TSV,
        "word,context,count,note\na,a,2,checked\na,b,0.5,\nb,a,0.5,checked\n",
        "count,context,word\n2,a,a\n0.5,b,a\n0.5,a,b\n",
        ",word1,word2,n\n0,a,a,2\n1,a,b,0.5\n2,b,a,0.5\n",
        TSV.replace("\t", " , "),
        TSV.replace("\t", ";").replace(".", ","),
        TSV.replace("a", '"a"') + "\t\t\n",
    ],
)
def test_as_a_spreadsheet_saves_it(tmp_path, content):
    assert cells(open_counts(put(tmp_path / "counts", content))) == CELLS


def test_a_workbook(tmp_path):
    book = workbook({"Counts": [["word", "context", "n"], *([*k, n] for k, n in CELLS.items())]})
    assert cells(open_counts(put(tmp_path / "counts.xlsx", book))) == CELLS


def test_another_tools_words_stay_as_spelt(tmp_path):
    words = ["'", "''", '"', "\\n"]
    content = "".join(f"{a}\t{b}\t1\n" for a in words for b in words)
    assert sorted(open_counts(put(tmp_path / "c", content)).vocabulary) == sorted(words)


def test_a_title_is_passed_over_but_a_bad_first_line_is_not(tmp_path):
    with pytest.warns(EigenlexWarning, match="line 1.*title"):
        assert cells(open_counts(put(tmp_path / "c", "Counts of May\n" + TSV))) == CELLS
    with pytest.raises(EigenlexError, match="line 1"):
        open_counts(put(tmp_path / "c", "b\tb\tn/a\n" + TSV))


@pytest.mark.parametrize(
    "content",
    [
        "",
        "a b 1\nb a 1\n",
        "id,user,text,count\n1,jo,hello,5\n2,al,thanks,1\n",
        "id\ttext\tstars\n1\ta fine film\t5\n2\tdull and long\t1\n",
        "1\t这部电影非常好看我推荐大家都去看一看\t5\n2\t这部电影太长了而且一点意思也没有\t1\n",
    ],
)
def test_text_is_not_taken_for_counts(tmp_path, content):
    assert open_counts(put(tmp_path / "a.tsv", content)) is None


@pytest.mark.parametrize("line", ["a\tb", "a\tb\t-1", "a\tb\tnan", "a\tb\t1,234", "a\tb\t1\t2"])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(EigenlexError, match="line 4: expected two words and a count"):
        Counts.from_file(put(tmp_path / "counts", TSV + line))


@pytest.mark.parametrize("format", ["tsv", "scipy"])
@given(
    words=st.lists(
        st.text("=-@'\"\\tn \t\n\raé\ufeff", max_size=3), min_size=2, max_size=5, unique=True
    ),
    seed=st.integers(0, 99),
)
def test_any_counts_come_back(tmp_path_factory, format, words, seed):
    half = np.random.default_rng(seed).integers(1, 9, (len(words), len(words))) / 8
    counts = Counts.from_matrix(words, (half + half.T)[:, : 2 + seed % len(words)])
    path = tmp_path_factory.getbasetemp() / f"counts.{format}"
    counts.export(path, format, overwrite=True)
    assert cells(Counts.from_file(path)) == cells(counts)


@pytest.mark.parametrize("name", ["counts.tsv.gz", "counts.npz"])
def test_the_command_trains_on_what_it_exported(cli, tmp_path, name):
    text = put(tmp_path / "text", "a b c a c d b d e a e\n" * 5)
    cli("count", text, "-o", tmp_path / "counts", "--preset", "plain")
    assert cli("export", tmp_path / "counts", tmp_path / name).status == 0
    flags = ["--preset", "plain", "--dim", 1, "--damping", 0, "--json"]
    assert cli("train", tmp_path / name, "-o", tmp_path / "again", *flags).json["words"] == 5
    cli("train", text, "-o", tmp_path / "model", *flags)
    again, model = eigenlex.load(tmp_path / "again"), eigenlex.load(tmp_path / "model")
    np.testing.assert_allclose(abs(again[list("abcde")]), abs(model[list("abcde")]), atol=1e-4)


def test_scipy_opens_the_matrix(tmp_path):
    Counts.from_file(put(tmp_path / "counts", TSV)).export(tmp_path / "c.npz", "scipy")
    assert sparse.load_npz(tmp_path / "c.npz").toarray().tolist() == [[2, 0.5], [0.5, 0]]
    sparse.save_npz(tmp_path / "bare.npz", sparse.eye_array(2, format="csr"))
    with pytest.raises(EigenlexError, match="from_matrix"):
        Counts.from_file(tmp_path / "bare.npz")

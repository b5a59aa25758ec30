"""gensim's own tests, from its installed package, against our classes.

Each passes, or meets a refusal that says what to do, or is listed here as the guide lists it.
"""

import importlib
import re
import sys
import tempfile
import traceback
import unittest
from pathlib import Path
from types import SimpleNamespace

import pytest

import eigenlex

gensim = pytest.importorskip("gensim")
pytestmark = pytest.mark.filterwarnings("ignore")

DIFFERENT = {
    **dict.fromkeys(
        ["test_load_model_and_vocab_file_ignore", "test_load_model_and_vocab_file_replace"],
        "spells the bytes as escapes",
    ),
    **dict.fromkeys(
        ["test_negative_ns_exp", "test_train_hs_and_neg", "test_train_with_explicit_param"],
        "not used, checked or saved",
    ),
    **dict.fromkeys(["test_train_warning", "test_build_vocab_warning"], "Nothing is logged"),
    "test_load_on_class_error": "works on an instance too",
}
"""Each with the words of the guide that cover it."""
GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "gensim.md"
NOT_OURS = re.compile(r"line_sentence|stand_alone|in_bulk")
ADVICE = re.compile(r"\b(Use|use|Pass|Leave|Take|Convert|Divide|Lower|Get|Add|Choose) ")


def cases(name):
    stand_in = SimpleNamespace(log_capture=lambda: lambda test: lambda self: test(self, ""))
    sys.modules.setdefault("testfixtures", stand_in)
    module = importlib.import_module(f"gensim.test.{name}")
    for suite in unittest.defaultTestLoader.loadTestsFromModule(module):
        for case in suite:
            if not NOT_OURS.search(case._testMethodName):
                yield pytest.param(case, id=case._testMethodName)


@pytest.fixture
def swapped(monkeypatch, tmp_path):
    from gensim.test import test_keyedvectors

    for module in (gensim.models, gensim.models.keyedvectors, test_keyedvectors):
        monkeypatch.setattr(module, "KeyedVectors", eigenlex.KeyedVectors)
    monkeypatch.setattr(gensim.models.word2vec, "Word2Vec", eigenlex.Word2Vec)
    monkeypatch.setattr(
        gensim.models.keyedvectors,
        "_load_word2vec_format",
        lambda cls, binary_chunk_size, **options: cls.load_word2vec_format(**options),
    )
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    # Many tests differ only in settings of gradient descent, so each text is fitted once.
    monkeypatch.setattr("eigenlex.gensim.train", train_once)


FITTED = {}


def train_once(text, threads, **settings):
    key = text.origin.fingerprint, text.origin.reading, *settings.values()
    if key not in FITTED:
        FITTED[key] = eigenlex.train(text, **settings)
    return FITTED[key]


@pytest.mark.parametrize("case", [*cases("test_keyedvectors"), *cases("test_word2vec")])
def test_nothing_differs_in_silence(case, swapped):
    name = case._testMethodName
    try:
        case.setUp()
        getattr(case, name)()
    except unittest.SkipTest as reason:
        pytest.skip(str(reason))
    except Exception as error:
        if name in DIFFERENT:
            assert DIFFERENT[name] in GUIDE.read_text(encoding="utf-8")
        elif isinstance(error, AssertionError | eigenlex.UnknownWordError) or not ADVICE.search(
            str(error)
        ):
            raise
        else:
            assert "eigenlex" in traceback.extract_tb(error.__traceback__)[-1].filename
    else:
        assert name not in DIFFERENT

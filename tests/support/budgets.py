"""Budgets so tight that a small text goes through the disk."""

import numpy as np
import references

from eigenlex.runtime.resources import PROCESS, THREAD, WORD

SETTINGS = {"preset": "plain", "contexts": 200, "near_contexts": 30, "window": 6}


def budget(spare, *, words=0, threads=1):
    """The resources that leave `spare` bytes for the text."""
    return {"threads": threads, "memory": PROCESS + THREAD * threads + WORD * words + spare}


def assert_same(one, other):
    assert list(one.vocabulary.words) == list(other.vocabulary.words)
    assert np.array_equal(one.vocabulary.counts, other.vocabulary.counts)
    assert one.counting == other.counting
    for mine, theirs in ((one.wide, other.wide), (one.near, other.near)):
        assert np.array_equal(references.dense(mine), references.dense(theirs))

"""Models that are given by their whole table of pairs, and so need not be products."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlex.analysis.scoring.answering import pose
from eigenlex.analysis.scoring.questions import Questions, load_analogies
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.model.analogies import Analogies, Family, Question
from eigenlex.model.target import DenseTarget, Matrix, Target, as_target, dense_core
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.base import MAX_TABLE_WORDS, PairModel, opaque_words
from eigenlex.text.vocabulary import Vocabulary

MAX_FAMILY_QUESTIONS = 2000
"""The most questions in a family; beyond that, a random share is kept."""


@dataclass(frozen=True, eq=False, repr=False, init=False)
class JointModel(PairModel):
    """Any distribution of word pairs, given by its table.

    Attributes:
        questions: For each family, the word ids (a, b, c, d) of its analogies, of shape (n, 4).
    """

    _table: Array
    _vocabulary: Vocabulary
    questions: Mapping[str, Array]

    def __init__(
        self,
        joint: Matrix,
        questions: Questions | Mapping[str, Array] = None,
        *,
        words: Sequence[str] | None = None,
    ) -> None:
        """Check a table of pairs, and scale it to add up to one.

        Args:
            joint: P(i, j), or numbers in proportion to it: a symmetric NumPy or SciPy matrix.
            questions: The analogies that should hold, if the model is to be scored. Give words, as
                for `load_questions`; or rows of four word ids, alone or by the name of a family.
            words: The word of each row; by default they are made up.
        """
        table, vocabulary = _distribution(joint, words)
        asked = {} if questions is None else _question_ids(questions, vocabulary)
        vars(self).update(_table=table, _vocabulary=vocabulary, questions=asked)

    def __repr__(self) -> str:
        return f"JointModel({len(self.joint):,} words)"

    @property
    def vocabulary(self) -> Vocabulary:
        """The words, in the order of the table."""
        return self._vocabulary

    def _joints(self) -> list[Array]:
        return [self._table]

    def _target(self, *, logarithm: bool) -> Target:
        marginals = self.joint.sum(axis=1)
        ratios = self.joint / np.outer(marginals, marginals)
        if not logarithm:
            return DenseTarget(self.vocabulary, ratios)
        if not ratios.all():
            raise EigenlexError(
                "Some pairs of this model never occur, so their PMI is minus infinity."
                " Use `pmi(model.counts(), epsilon=0.01)`."
            )
        return DenseTarget(self.vocabulary, np.log(ratios))

    def analogies(self) -> Analogies:
        """Return the questions, spelt out."""
        words = self.vocabulary.words

        def ask(ids: Array) -> list[Question]:
            return [Question(words[a], words[b], words[c], (words[d],)) for a, b, c, d in ids]

        return Analogies([Family(name, ask(ids)) for name, ids in self.questions.items()])

    def beside(self, binary: AttributeModel) -> "JointModel":
        """Give every word independent binary attributes as well; those vary fastest.

        The new family `binary` flips one of them in two words that differ otherwise.
        """
        words, width = len(self.joint), binary.size
        require_table(words * width)
        rng = np.random.default_rng(0)
        questions = {
            name: ids * width + rng.integers(width, size=(len(ids), 1))
            for name, ids in self.questions.items()
        }
        pairs = some(np.column_stack(np.triu_indices(words, 1)))
        bits = 1 << rng.integers(binary.attributes, size=len(pairs))
        start = rng.integers(width, size=len(pairs))
        ends = np.column_stack([start, start ^ bits])
        questions["binary"] = (pairs[:, :, None] * width + ends[:, None, :]).reshape(-1, 4)
        return JointModel(np.kron(self.joint, binary.joint), questions)


def _distribution(joint: Matrix, words: Sequence[str] | None) -> tuple[Array, Vocabulary]:
    given = as_target(joint, words)
    require_table(size := len(given.vocabulary))
    if given.size != size:
        raise EigenlexError(f"A table of pairs must be square; got {size:,} by {given.size:,}.")
    vocabulary = Vocabulary(opaque_words(size)) if words is None else given.vocabulary
    table = dense_core(given).astype(float, copy=False)
    if table.min() < 0:
        raise EigenlexError(f"A probability cannot be negative; the table has {table.min():g}.")
    if not (occurs := table.any(axis=1)).all():
        raise EigenlexError(
            f"Row {occurs.argmin()} of the table is all zeros, so its word never occurs."
            " Remove that row and its column."
        )
    table = table + table.T
    table /= table.sum()
    table.flags.writeable = False
    return table, vocabulary


def _question_ids(questions: Any, vocabulary: Vocabulary) -> dict[str, Array]:
    """Return each family's rows of four ids, from ids or from words."""
    families = questions if isinstance(questions, Mapping) else {"questions": questions}
    if not all(map(_holds_ids, families.values())):
        return {family.name: _ids_of(family, vocabulary) for family in load_analogies(questions)}
    ids = {name: np.array(rows) for name, rows in families.items()}
    for name, rows in ids.items():
        if rows.shape[1:] != (4,) or ((rows < 0) | (rows >= len(vocabulary))).any():
            raise EigenlexError(
                f"Each row of {name!r} must be four word ids from 0 to {len(vocabulary) - 1:,}."
            )
    return ids


def _holds_ids(rows: Any) -> bool:
    try:
        return np.asarray(rows).dtype.kind in "iu"
    except ValueError:  # Rows of different lengths.
        return False


def _ids_of(family: Family, vocabulary: Vocabulary) -> Array:
    posed = pose(family.questions, vocabulary, len(vocabulary))
    if posed.missing:
        raise EigenlexError(
            f"The family {family.name!r} asks about {posed.missing[0]!r}, which is not a word of"
            " the model. Pass the table's words as `words`."
        )
    return np.column_stack([posed.queries, posed.answers[:, 0]])


def some(questions: Array) -> Array:
    """Return the rows, or a fixed random share of them if they are too many."""
    size = min(len(questions), MAX_FAMILY_QUESTIONS)
    return questions[np.sort(np.random.default_rng(0).choice(len(questions), size, replace=False))]


def require_table(words: int) -> None:
    """Refuse a model with too many words for a table of all pairs."""
    if words > MAX_TABLE_WORDS:
        raise EigenlexError(
            f"This model has {words:,} words, and a table of all pairs is limited to"
            f" {MAX_TABLE_WORDS:,}. Make it smaller."
        )

"""How accurate and how exact a model's analogies are, at one dimension or at all of them."""

from dataclasses import dataclass

import numpy as np

from eigenlex.analysis.scoring.answering import Posed, credits
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import Tabular
from eigenlex.model.search.rules import find_rule
from eigenlex.paper.theory.grid import GridModel, quadruples
from eigenlex.paper.theory.joint import JointModel
from eigenlex.runtime.jit import kernel
from eigenlex.text.vocabulary import Vocabulary

PROTOCOLS = ("paper", "excluded", "add")
"""The nearest vector; the same with the query words excluded; and 3CosAdd, which excludes them."""
_CORNERS = np.array([[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1], [3, 2, 1, 0]])
"""The order of a, b, c and d when a parallelogram is asked from each of its corners."""


@dataclass(frozen=True)
class ModelScore(Tabular):
    """Vectors against the truth of a model.

    Attributes:
        accuracy: The share of questions whose answer is the nearest vector; a t-way tie earns 1/t.
        residual: The root mean square of a - b - c + d, over that of b - a. It is 0 when every
            analogy is an exact parallelogram.
        unspanned: The share of the attributes' variance that no affine map of the vectors gives.
            It is 0 only if the vectors hold every attribute, and None for a model that has none.
        answered: The questions whose four words all have a vector.
        exclude: Whether the query words were excluded from the candidates.
        corners: From how many of its corners each parallelogram was asked.
    """

    accuracy: float
    residual: float
    unspanned: float | None
    answered: int
    exclude: bool
    corners: int = 1


def score_model(
    embedding: Embedding, model: GridModel | JointModel, *, exclude: bool = False, corners: int = 1
) -> ModelScore:
    """Score vectors of a model's words by the paper's rule, and by their geometry.

    Args:
        embedding: Vectors of all the model's words, or of some.
        model: An attribute model, or a `JointModel` with questions.
        exclude: Keep a, b and c from being answers, which the paper does not.
        corners: 1 asks each parallelogram as the paper does, from the word with both attributes at
            -1. 4 asks it from every corner, which differs unless all incidences are ½.
    """
    if not isinstance(model, GridModel | JointModel) or not isinstance(embedding, Embedding):
        raise EigenlexError(
            f"Expected an Embedding and a model; got {type(embedding).__name__} and"
            f" {type(model).__name__}. Use `score_model(decompose(target, 8).embedding(), model)`."
        )
    if corners not in (1, 4):
        raise EigenlexError(f"--corners must be 1 or 4; got {corners!r}.")
    places, vectors, lacking = _places(model, embedding.vocabulary), embedding.vectors, None
    if isinstance(model, GridModel):
        ids = quadruples(model.attributes, len(model.LEVELS))[0]
    elif model.questions:
        ids = np.concatenate(list(model.questions.values()))
    else:
        raise EigenlexError("This model has no analogies to score. Give `JointModel` `questions`.")
    posed = _pose(ids[:, _CORNERS[: int(corners)]].reshape(-1, 4), places)
    if not len(posed.queries):
        raise EigenlexError("No analogy of the model has all four of its words among the vectors.")
    if isinstance(model, GridModel):
        known = places >= 0
        lacking = float(unspanned(vectors[places[known]], model.values[known])[-1])
    accuracy = float(credits(vectors, posed, find_rule("paper"), exclude=exclude).mean())
    residual = float(residuals(vectors, posed)[-1])
    return ModelScore(accuracy, residual, lacking, len(posed.queries), exclude, corners)


def pose_model(model: GridModel, vocabulary: Vocabulary) -> tuple[Posed, Array]:
    """Return the questions that some of a model's words can answer, and what each changes."""
    ids, changed = quadruples(model.attributes, len(model.LEVELS))
    posed = _pose(ids, _places(model, vocabulary))
    return posed, changed[posed.asked]


def _places(model: GridModel | JointModel, vocabulary: Vocabulary) -> Array:
    """Return the row of each of a model's words among some vectors, or -1."""
    places = np.full(len(model.vocabulary), -1)
    for row, word in enumerate(vocabulary):
        if (own := model.vocabulary.find(word)) is not None:
            places[own] = row
    return places


def _pose(ids: Array, places: Array) -> Posed:
    asked = np.flatnonzero((places[ids] >= 0).all(axis=1))
    kept = places[ids[asked]]
    return Posed(asked, kept[:, :3], kept[:, 3:], ())


def residuals(vectors: Array, posed: Posed) -> Array:
    """Return the `residual` of the first 1, 2, ... dimensions."""
    gaps, sides = np.zeros((2, vectors.shape[1]))
    for start in range(0, len(posed.queries), 256):
        a, b, c = vectors[posed.queries[start : start + 256].T]
        gaps += ((a - b - c + vectors[posed.answers[start : start + 256, 0]]) ** 2).sum(axis=0)
        sides += ((b - a) ** 2).sum(axis=0)
    rounding = 1e-12 * float((vectors**2).sum()) + 1e-300
    return np.asarray(np.sqrt(gaps.cumsum() / (sides.cumsum() + rounding)))


def unspanned(vectors: Array, values: Array) -> Array:
    """Return the `unspanned` share of the first 1, 2, ... dimensions."""
    centred, truth = vectors - vectors.mean(axis=0, dtype=float), values - values.mean(axis=0)
    used = np.linalg.norm(centred, axis=0) > 1e-6 * np.linalg.norm(vectors)
    used &= used.cumsum() < len(vectors)
    spanned = np.zeros(vectors.shape[1])
    spanned[used] = ((np.linalg.qr(centred[:, used])[0].T @ truth) ** 2).sum(axis=1)
    return np.asarray(np.maximum(0, 1 - spanned.cumsum() / (truth**2).sum()))


def credits_by_dim(vectors: Array, posed: Posed, dims: Array, protocol: str = "paper") -> Array:
    """Return each question's credit (columns) at each of some rising dimensions (rows).

    The credit is that of `evaluate`: 1 if right, 0 if wrong, and 1/t in a t-way tie.
    """
    words, rows = np.unique(posed.queries, return_inverse=True)
    excluded = posed.queries[:, :0] if protocol == "paper" else posed.excluded()
    ids = (rows.reshape(-1, 3), excluded.copy(), posed.answers.copy())
    products = np.zeros((len(words), len(vectors)), vectors.dtype)
    squares = np.zeros(len(vectors), vectors.dtype)
    rounding = 1e-6 if vectors.dtype == np.float32 else 1e-9
    earned = np.zeros((len(dims), len(posed.queries)))
    for out, low, high in zip(earned, [0, *dims], dims, strict=False):
        part = vectors[:, low:high]
        products += part[words] @ part.T
        squares += np.einsum("ij,ij->i", part, part)
        if protocol == "add":
            norms = np.sqrt(np.where(squares > 0, squares, 1))
            _judge(products / norms / norms[words, None], 0 * squares, ids, rounding, out)
        else:
            _judge(products, squares / 2, ids, rounding * float(np.median(squares)) / 2, out)
    return earned


@kernel
def _judge(
    products: Array, handicap: Array, ids: tuple[Array, ...], slack: float, out: Array
) -> None:
    rows, excluded, answers = ids
    scores, bars = np.empty_like(handicap), np.empty(2, handicap.dtype)
    for q in range(len(out)):
        a, b, c = products[rows[q, 0]], products[rows[q, 1]], products[rows[q, 2]]
        for x in range(len(scores)):
            scores[x] = b[x] - a[x] + c[x] - handicap[x]
        for x in excluded[q]:
            scores[x] = -np.inf
        best = -np.inf
        for x in answers[q]:
            best = max(best, scores[x])
        bars[0], bars[1] = best - slack, best + slack  # In the scores' type, for wider vectors.
        low, high, better, tied, right = bars[0], bars[1], 0, 0, 0
        for x in range(len(scores)):
            better += scores[x] > high
            tied += scores[x] >= low
        for k, x in enumerate(answers[q]):
            right += scores[x] >= low and (k == 0 or x != answers[q, 0])
        out[q] = right / tied if better == 0 and best > -np.inf else 0

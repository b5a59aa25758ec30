"""Documents as vectors, as a step of a scikit-learn pipeline. It needs the extra `sklearn`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.runtime.extras import require

if not TYPE_CHECKING:
    require("sklearn", "sklearn", "DocumentVectorizer")

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

__all__ = ["DocumentVectorizer"]


class DocumentVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns documents into the vectors of `Embedding.encode`.

    It takes what `TfidfVectorizer` takes, a list or column of strings, and also lists of tokens.

    Args:
        embedding: A model, or the path of one or of another tool's vectors. By default `fit`
            trains one on its documents, so that each fold of a cross-validation has its own.
        dim: The number of dimensions to train, or to keep of `embedding`.
        min_count: Train only the words that occur this often (default 5).
        settings: Any other keywords of `eigenlex.train`.

    Attributes:
        model_: The fitted `Embedding`.
    """

    def __init__(
        self,
        embedding: Embedding | StrPath | None = None,
        *,
        dim: int | None = None,
        min_count: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.embedding = embedding
        self.dim = dim
        self.min_count = min_count
        self.settings = settings

    def fit(self, X: Iterable[Any], y: object = None) -> Self:  # noqa: ARG002
        """Train word vectors on the documents, or open those that were given."""
        documents = _documents(X)
        if self.embedding is None:
            from eigenlex.engine.train import train
            from eigenlex.text.reading.sources import InMemory

            own = {"dim": self.dim, "min_count": self.min_count}
            settings = {**(self.settings or {}), **{k: v for k, v in own.items() if v is not None}}
            self.model_ = train(InMemory(documents), **settings)
            return self
        if self.min_count is not None or self.settings:
            warn("`min_count` and `settings` are for training, and are not used with `embedding`.")
        model = as_embedding(self.embedding)
        self.model_ = model if self.dim is None else model.truncate(self.dim)
        return self

    def transform(self, X: Iterable[Any]) -> Array:
        """Return a row for each document."""
        check_is_fitted(self)
        return self.model_.encode(_documents(X))

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Array:
        """Fit and transform, also documents that can be read only once."""
        documents = list(_documents(X))
        return self.fit(documents, y).model_.encode(documents)  # `transform` would lose the index.

    def get_feature_names_out(self, input_features: object = None) -> Array:  # noqa: ARG002
        """Return the names of the columns: d1, d2 and so on."""
        check_is_fitted(self)
        return np.array([f"d{k + 1}" for k in range(self.model_.dim)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _documents(given: Any) -> Iterable[Any]:
    """Return the documents of a list, of a column, or of a table with one column."""
    if getattr(given, "shape", ())[1:] == (1,):
        return np.asarray(given, object).ravel()
    if isinstance(given, str) or hasattr(given, "columns") or not isinstance(given, Iterable):
        raise EigenlexError(
            f"Expected a list or one column of documents; got a {type(given).__name__}."
        )
    return given

"""Skip-gram with negative sampling, trained on text from the attribute model."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eigenlex.analysis.scoring.analogies import score_analogies
from eigenlex.arrays import Array
from eigenlex.engine.train import train
from eigenlex.model.embedding import Embedding
from eigenlex.paper.studies.study import PRESET, Finding
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.sample import as_corpus, as_lines
from eigenlex.report.style import COLORS, FAINT, Row, new_figure, styled
from eigenlex.runtime.extras import require


def principal_components(vectors: Array, count: int | None = None) -> Array:
    """Return the leading principal components of the rows, as orthonormal columns over words."""
    centered = np.asarray(vectors, float) - np.mean(vectors, axis=0, dtype=float)
    axes, sizes, _ = np.linalg.svd(centered, full_matrices=False)
    kept: Array = axes[:, sizes > 1e-6 * sizes.max()][:, :count]
    return kept


def principal_angles(first: Array, second: Array) -> Array:
    """Return the rising angles, in degrees, between the spans of two orthonormal bases."""
    cosines = np.linalg.svd(first.T @ second, compute_uv=False)
    angles: Array = np.degrees(np.arccos(np.minimum(cosines, 1)))
    return angles


def overlap(angles: Array) -> float:
    """Return the mean squared cosine: 1 if one span lies in the other, 0 if they are orthogonal."""
    return float(np.mean(np.cos(np.radians(angles)) ** 2))


def affine_share(vectors: Array, values: Array) -> float:
    """Return the share of the vectors' variance that an affine map of `values` explains (R²)."""
    centered = np.asarray(vectors, float) - np.mean(vectors, axis=0, dtype=float)
    return float(((principal_components(values).T @ centered) ** 2).sum() / (centered**2).sum())


if TYPE_CHECKING:
    from matplotlib.figure import Figure

ATTRIBUTES, PAIRS, EPOCHS = 8, 500_000, 3
DIMS = (2, 4, 6, 8, 9, 12, 16, 32, 64)
_SKIP_GRAM, _OURS, _CONTROL = "skip-gram", "eigenvectors", "skip-gram on shuffled text"


def measure(seed: int) -> Iterator[Row]:
    """Train at each dimension, on one sample and on the same tokens shuffled."""
    model = AttributeModel.random(ATTRIBUTES, seed=seed)
    words, questions = model.vocabulary.words, model.analogies()
    pairs = np.concatenate(list(model.draw(PAIRS, seed=seed)))
    shuffled = np.random.default_rng(seed).permutation(pairs.ravel()).reshape(-1, 2)
    corpus = as_corpus(words, [pairs])
    fitted = train(corpus, preset=PRESET, dim=DIMS[-1], window=1, damping=0, epsilon=0.1)
    ours = fitted.vectors[[fitted.vocabulary.index(word) for word in words]]
    methods = {
        _OURS: [ours[:, :dim] for dim in DIMS],
        _SKIP_GRAM: _skip_grams(words, pairs, seed),
        _CONTROL: _skip_grams(words, shuffled, seed),
    }
    subspace = principal_components(ours[:, :ATTRIBUTES])
    for method, tables in methods.items():
        for dim, vectors in zip(DIMS, tables, strict=True):
            angles = principal_angles(principal_components(vectors, ATTRIBUTES), subspace)
            score = score_analogies(Embedding(model.vocabulary, vectors), questions, rule="paper")
            yield {
                "method": method,
                "dim": dim,
                "affine": affine_share(vectors, model.values),
                "largest_angle": angles[-1],
                "mean_angle": angles.mean(),
                "accuracy": score.accuracy,
            }


def _skip_grams(words: Sequence[str], pairs: Array, seed: int) -> list[Array]:
    """Return the input vectors at each dimension. One worker makes them repeatable."""
    gensim = require("gensim.models", "studies", "Training skip-gram")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pairs.txt"
        path.write_bytes(b"".join(as_lines(words, [pairs])))
        settings = {"sg": 1, "negative": 5, "window": 1, "sample": 0, "min_count": 1, "workers": 1}
        return [
            gensim.Word2Vec(
                corpus_file=str(path), vector_size=dim, epochs=EPOCHS, seed=seed % 2**32, **settings
            ).wv[words]
            for dim in DIMS
        ]


def findings(rows: Sequence[Row]) -> Iterator[Finding]:
    """Report the dimension that just holds the attributes, and the highest."""
    for dim in (ATTRIBUTES, DIMS[-1]):
        at = {row["method"]: row for row in rows if row["dim"] == dim}
        theirs, ours, control = at[_SKIP_GRAM], at[_OURS], at[_CONTROL]
        names = ("affine", "mean_angle", "largest_angle", "accuracy")
        yield Finding(
            f"Skip-gram on sampled text, {dim} dimensions",
            f"{theirs['affine']:.1%} of its variance is affine in the {ATTRIBUTES} attributes"
            f" (eigenvectors: {ours['affine']:.1%}), its mean angle with our subspace is"
            f" {theirs['mean_angle']:.1f}° (largest {theirs['largest_angle']:.1f}°), and it answers"
            f" {theirs['accuracy']:.1%} of the analogies (eigenvectors: {ours['accuracy']:.1%}).",
            f"On shuffled text: {control['affine']:.1%}, {control['mean_angle']:.1f}° and"
            f" {control['accuracy']:.1%}.",
            {
                prefix + name: float(row[name])
                for prefix, row in (("", theirs), ("our_", ours), ("control_", control))
                for name in names
            },
        )


@styled()
def figure(rows: Sequence[Row]) -> "Figure":
    """Draw each measure against the dimension."""
    drawn, panels = new_figure(1, 3, panel=(3.1, 2.9))
    titles = {
        "affine": "Share affine in the attributes",
        "mean_angle": "Mean angle with our subspace, °",
        "accuracy": "Analogy accuracy",
    }
    for axes, (name, title) in zip(panels, titles.items(), strict=True):
        for method, color in ((_SKIP_GRAM, COLORS[1]), (_OURS, COLORS[0]), (_CONTROL, FAINT)):
            if (method, name) != (_OURS, "mean_angle"):
                values = [row[name] for row in rows if row["method"] == method]
                axes.plot(DIMS, values, "o-", color=color, label=method)
        axes.axvline(ATTRIBUTES, color=FAINT, linewidth=0.7, linestyle=":")
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="dimension", title=title)
    drawn.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return drawn

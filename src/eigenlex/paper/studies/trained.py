"""Do trained models find the subspace that the eigenvectors do?"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from eigenlex.analysis.scoring.analogies import score_analogies
from eigenlex.analysis.scoring.questions import rank_correlation
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.train import train
from eigenlex.errors import EigenlexError, for_command
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.rules import case_variants
from eigenlex.paper.harness import MAX_WORDS, PRESET, Answer, Finding, Setup, StudiedText, number
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.base import as_corpus, as_lines
from eigenlex.report.style import COLORS, FAINT, Figure, Row, literal, new_figure
from eigenlex.runtime.extras import require
from eigenlex.text.vocabulary import Vocabulary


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


ATTRIBUTES, PAIRS, EPOCHS = 8, 500_000, 3
DIMS = (2, 4, 6, 8, 9, 12, 16, 32, 64)
_SKIP_GRAM, _OURS, _CONTROL = "skip-gram", "eigenvectors", "skip-gram on shuffled text"


def _sampled(seed: int) -> Iterator[Row]:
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


def _sampled_findings(rows: Sequence[Row]) -> Iterator[Finding]:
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


def _sampled_figure(rows: Sequence[Row]) -> Figure:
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


COMPARED_WORDS, MIN_WORDS = 10_000, 100
_COMPARED_DIMS = (3, 5, 10, 20, 30, 50, 100, 200, 300)
_REPORTED = 100
_BAND = 20
"""The control shuffles vectors among this many words of neighbouring frequency."""


def study(setup: Setup) -> Answer:
    """Train skip-gram on sampled text, and compare given vectors with ours on real text."""
    tables: dict[str, list[Row]] = {}
    figures = {}
    findings: list[Finding] = []
    try:
        require("gensim.models", "studies", "Training skip-gram")
    except EigenlexError as error:
        findings.append(Finding.not_run("Skip-gram on sampled text", for_command(error)))
    else:
        tables["sampled"] = list(_sampled(setup.seed))
        figures["sampled"] = _sampled_figure(tables["sampled"])
        findings += _sampled_findings(tables["sampled"])
    if setup.studied is None or not setup.vectors:
        findings.append(Finding.not_run("Trained vectors", "pass --corpus and --vectors"))
    else:
        for path in setup.vectors:
            findings += _compare(setup.studied, path, setup.seed, tables)
    if "angles" in tables:
        figures["angles"] = _figure(tables["angles"])
    return Answer(
        "Do trained models find the subspace that the eigenvectors do?",
        f"Skip-gram, untied and with negative sampling, is trained on {PAIRS:,} pairs"
        f" from a model of {ATTRIBUTES} attributes. On real text, the leading principal"
        " components of other tools' unit vectors are compared with those of ours, over the"
        f" {COMPARED_WORDS:,} most frequent words that both have. The overlap is the mean squared"
        " cosine of the principal angles.",
        findings,
        tables,
        figures,
    )


def _compare(
    text: StudiedText, path: Path, seed: int, tables: dict[str, list[Row]]
) -> list[Finding]:
    """Add one model's rows to the tables, and return its findings."""
    ours, theirs = _shared(text.fit.embedding, Embedding.load(path))
    if len(ours) < MIN_WORDS:
        needs = f"it shares {len(ours)} words with the corpus, and it takes {MIN_WORDS}"
        return [Finding.not_run(path.name, needs)]
    angles = [{"vectors": path.name, **row} for row in _angles(ours, theirs, seed)]
    families = [{"vectors": path.name, **row} for row in _families(text, ours, theirs)]
    if not angles:
        return [
            Finding.not_run(
                path.name, f"the vectors span fewer than {_COMPARED_DIMS[0]} dimensions"
            )
        ]
    tables.setdefault("angles", []).extend(angles)
    tables.setdefault("families", []).extend(families)
    return [_angle_finding(path.name, angles), _family_finding(path.name, families, len(ours))]


def _shared(ours: Embedding, theirs: Embedding) -> tuple[Embedding, Embedding]:
    """Cut two embeddings down to our most frequent words that both have, in the earliest casing."""
    words = ours.vocabulary.words[:MAX_WORDS]
    casings = case_variants(theirs.vocabulary, words, len(theirs))
    found = [(k, casings[word][0]) for k, word in enumerate(words) if casings[word]]
    ids = np.array(found, np.int64).reshape(-1, 2)
    vocabulary = Vocabulary([words[k] for k in ids[:, 0]], tokenizer=ours.vocabulary.tokenizer)
    return (
        Embedding(vocabulary, ours.vectors[ids[:, 0]]),
        Embedding(vocabulary, theirs.vectors[ids[:, 1]]),
    )


def _angles(ours: Embedding, theirs: Embedding, seed: int) -> Iterator[Row]:
    first, second = (
        principal_components(unit_rows(e.vectors[:COMPARED_WORDS])) for e in (ours, theirs)
    )
    words = len(first)
    order: Array = np.argsort(np.arange(words) // _BAND + np.random.default_rng(seed).random(words))
    for dim in _COMPARED_DIMS:
        if dim <= min(first.shape[1], second.shape[1], words // 10):
            angles = principal_angles(first[:, :dim], second[:, :dim])
            control = principal_angles(first[:, :dim], second[order, :dim])
            yield {
                "dim": dim,
                "overlap": overlap(angles),
                "median_angle": float(np.median(angles)),
                "control_overlap": overlap(control),
                "control_median_angle": float(np.median(control)),
            }


def _families(text: StudiedText, ours: Embedding, theirs: Embedding) -> Iterator[Row]:
    scores = (score_analogies(vectors, text.analogies).families for vectors in (ours, theirs))
    for diagnosed, our, their in zip(text.diagnosis.families, *scores, strict=True):
        yield {
            "family": diagnosed.name,
            "answered": their.answered,
            "accuracy": their.accuracy,
            "our_accuracy": our.accuracy,
            "predicted": diagnosed.predicted,
            "frequency": diagnosed.frequency,
        }


def _angle_finding(name: str, rows: Sequence[Row]) -> Finding:
    row = [row for row in rows if row["dim"] <= _REPORTED][-1]
    return Finding(
        f"The subspace of {name}",
        f"Its first {row['dim']} components overlap ours by {row['overlap']:.2f}, with a median"
        f" angle of {row['median_angle']:.0f}°.",
        f"Shuffled among words of like frequency: {row['control_overlap']:.2f} and"
        f" {row['control_median_angle']:.0f}°.",
        {key: value for key, value in row.items() if key != "vectors"},
    )


def _family_finding(name: str, rows: Sequence[Row], words: int) -> Finding:
    topic = f"The analogies of {name}"
    rows = [row for row in rows if None not in (row["accuracy"], row["predicted"])]
    if not rows:
        return Finding.not_run(topic, "pass --questions whose words both it and the corpus have")
    accuracies = [row["accuracy"] for row in rows]
    values = {
        key: rank_correlation([row[key] for row in rows], accuracies)
        for key in ("predicted", "frequency")
    }
    means = {key: float(np.mean([r[key] for r in rows])) for key in ("accuracy", "our_accuracy")}
    return Finding(
        topic,
        f"Among {words:,} shared words, its mean over {len(rows)} families is"
        f" {means['accuracy']:.1%}, and ours {means['our_accuracy']:.1%}. The prediction from the"
        f" corpus's PMI rows ranks its families with Spearman {number(values['predicted'])}.",
        f"Word frequency gives {number(values['frequency'])}.",
        {**values, **means},
    )


def _figure(rows: Sequence[Row]) -> Figure:
    figure, (axes,) = new_figure(panel=(5.0, 3.0))
    for k, name in enumerate(dict.fromkeys(row["vectors"] for row in rows)):
        own, color = [row for row in rows if row["vectors"] == name], COLORS[k % len(COLORS)]
        for key, line, note in (("overlap", "o-", ""), ("control_overlap", ":", ", shuffled")):
            points = [row["dim"] for row in own], [row[key] for row in own]
            axes.plot(*points, line, color=color, label=f" {literal(name)}{note}")
    axes.set(xscale="log", ylim=(0, 1), xlabel="leading components", ylabel="overlap with ours")
    axes.xaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside right upper")
    return figure

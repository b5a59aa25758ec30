"""Do trained models find the subspace that the eigenvectors do?

Skip-gram, untied and with negative sampling, is trained on {PAIRS:,} pairs from a model of
{ATTRIBUTES} attributes. On real text, the leading principal components of other tools' unit vectors
are compared with those of ours, over the {COMPARED_WORDS:,} most frequent words that both have. The
overlap is the mean squared cosine of the principal angles.
"""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy.linalg import subspace_angles

from eigenlex.analysis.scoring.analogies import score_analogies
from eigenlex.analysis.scoring.questions import rank_correlation
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.train import train
from eigenlex.errors import EigenlexError, for_command
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.rules import case_variants
from eigenlex.paper import harness
from eigenlex.paper.harness import Finding, Setup, StudiedText, Study, columns, number
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.base import as_corpus, as_lines
from eigenlex.paper.theory.score_model import unspanned
from eigenlex.report.panels import Lines, Plate
from eigenlex.report.style import BLUE, COLORS, DOTTED, GREY, MARKED, ORANGE, Row
from eigenlex.runtime.extras import require
from eigenlex.text.vocabulary import Vocabulary

ATTRIBUTES, PAIRS, EPOCHS = 8, 500_000, 3
DIMS = (2, 4, 6, 8, 9, 12, 16, 32, 64)
_SKIP_GRAM, _OURS, _CONTROL = "skip-gram", "eigenvectors", "skip-gram on shuffled text"
_MEASURES = {
    "affine": "Share affine in the attributes",
    "mean_angle": "Mean angle with our subspace, °",
    "accuracy": "Analogy accuracy",
}
COMPARED_WORDS, MIN_WORDS = 10_000, 100
_COMPARED_DIMS = (3, 5, 10, 20, 30, 50, 100, 200, 300)
_REPORTED = 100
_BAND = 20
"""The control shuffles vectors among this many words of neighbouring frequency."""


def study(setup: Setup) -> Study:
    """Train skip-gram on sampled text, and compare given vectors with ours on real text."""
    try:
        require("gensim.models", "studies", "Training skip-gram")
    except EigenlexError as error:
        yield Finding.not_run("Skip-gram on sampled text", for_command(error))
    else:
        yield from _on_sampled(list(_sampled(setup.seed)))
    if setup.studied is None or not setup.vectors:
        yield Finding.not_run("Trained vectors", "pass --corpus and --vectors")
    else:
        yield from _compare(setup.studied, setup.vectors, setup.seed)


def principal_components(vectors: Array, count: int | None = None) -> Array:
    """Return the leading principal components of the rows, as orthonormal columns over words."""
    centered = np.asarray(vectors, float) - np.mean(vectors, axis=0, dtype=float)
    axes, sizes, _ = np.linalg.svd(centered, full_matrices=False)
    return axes[:, sizes > 1e-6 * sizes.max()][:, :count]


def _sampled(seed: int) -> Iterator[Row]:
    """Train at each dimension, on one sample and on the same tokens shuffled."""
    model = AttributeModel.random(ATTRIBUTES, seed=seed)
    words, questions = model.vocabulary.words, model.analogies()
    pairs = np.concatenate(list(model.draw(PAIRS, seed=seed)))
    shuffled = np.random.default_rng(seed).permutation(pairs.ravel()).reshape(-1, 2)
    corpus = as_corpus(words, [pairs])
    fitted = train(corpus, preset=harness.PRESET, dim=DIMS[-1], window=1, damping=0, epsilon=0.1)
    ours = fitted.vectors[[fitted.vocabulary.index(word) for word in words]]
    methods = {
        _OURS: [ours[:, :dim] for dim in DIMS],
        _SKIP_GRAM: _skip_grams(words, pairs, seed),
        _CONTROL: _skip_grams(words, shuffled, seed),
    }
    subspace = principal_components(ours[:, :ATTRIBUTES])
    for method, tables in methods.items():
        for dim, vectors in zip(DIMS, tables, strict=True):
            own = principal_components(vectors, ATTRIBUTES)
            angles = np.degrees(subspace_angles(own, subspace))
            score = score_analogies(Embedding(model.vocabulary, vectors), questions, rule="paper")
            yield {
                "method": method,
                "dim": dim,
                "affine": 1 - unspanned(model.values, vectors)[-1],
                "largest_angle": angles.max(),
                "mean_angle": angles.mean(),
                "accuracy": score.accuracy,
            }


def _skip_grams(words: Sequence[str], pairs: Array, seed: int) -> list[Array]:
    """Return the input vectors at each dimension. One worker makes them repeatable."""
    from gensim.models import Word2Vec

    settings = {"sg": 1, "negative": 5, "window": 1, "sample": 0, "min_count": 1, "workers": 1}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pairs.txt"
        path.write_bytes(b"".join(as_lines(words, [pairs])))
        fit = partial(Word2Vec, corpus_file=str(path), epochs=EPOCHS, seed=seed % 2**32, **settings)
        return [fit(vector_size=dim).wv[words] for dim in DIMS]


def _on_sampled(rows: Sequence[Row]) -> Study:
    """Report the dimension that just holds the attributes, and the highest."""
    for dim in (ATTRIBUTES, DIMS[-1]):
        at = {row["method"]: row for row in rows if row["dim"] == dim}
        theirs, ours, control = at[_SKIP_GRAM], at[_OURS], at[_CONTROL]
        kinds = {"": theirs, "our_": ours, "control_": control}
        names = ("affine", "mean_angle", "largest_angle", "accuracy")
        yield Finding(
            f"Skip-gram on sampled text, {dim} dimensions",
            f"{theirs['affine']:.1%} of its variance is affine in the {ATTRIBUTES} attributes"
            f" (eigenvectors: {ours['affine']:.1%}), its mean angle with our subspace is"
            f" {theirs['mean_angle']:.1f}° (largest {theirs['largest_angle']:.1f}°), and it answers"
            f" {theirs['accuracy']:.1%} of the analogies (eigenvectors: {ours['accuracy']:.1%}).",
            f"On shuffled text: {control['affine']:.1%}, {control['mean_angle']:.1f}° and"
            f" {control['accuracy']:.1%}.",
            {prefix + name: float(row[name]) for prefix, row in kinds.items() for name in names},
        )
    panels = [Lines(title, "", y=name, marks=[ATTRIBUTES]) for name, title in _MEASURES.items()]
    for panel in panels:
        for method, color in ((_SKIP_GRAM, ORANGE), (_OURS, BLUE), (_CONTROL, GREY)):
            if (method, panel.y) != (_OURS, "mean_angle"):
                panel.set(ylabel="").add(method, color, MARKED, **columns(rows, method=method))
    yield from (("sampled", rows), ("sampled", Plate(panels)))


def _compare(text: StudiedText, paths: Sequence[Path], seed: int) -> Study:
    angles: list[Row] = []
    families: list[Row] = []
    panel = Lines("Overlap with our subspace", "", y="overlap")
    for k, path in enumerate(paths):
        name, (ours, theirs) = path.name, _shared(text.fit.embedding, Embedding.load(path))
        if len(ours) < MIN_WORDS:
            needs = f"it shares {len(ours)} words with the corpus, and it takes {MIN_WORDS}"
            yield Finding.not_run(name, needs)
        elif not (turned := list(_angles(ours, theirs, seed))):
            needs = f"the vectors span fewer than {_COMPARED_DIMS[0]} dimensions"
            yield Finding.not_run(name, needs)
        else:
            scored = list(_families(text, ours, theirs))
            at = [row for row in turned if row["dim"] <= _REPORTED][-1]
            yield Finding(
                f"The subspace of {name}",
                f"Its first {at['dim']} components overlap ours by {at['overlap']:.2f}, with a"
                f" median angle of {at['median_angle']:.0f}°.",
                f"Shuffled among words of like frequency: {at['control_overlap']:.2f} and"
                f" {at['control_median_angle']:.0f}°.",
                at,
            )
            yield _family_finding(name, scored, len(ours))
            angles += ({"vectors": name, **row} for row in turned)
            families += ({"vectors": name, **row} for row in scored)
            table, color = columns(turned), {"color": COLORS[k % len(COLORS)]}
            control = {"dim": table["dim"], "overlap": table["control_overlap"]}
            panel.add(f" {name}", color, MARKED, **table)
            panel.add(f" {name}, shuffled", color, DOTTED, **control)
    if angles:
        plate = Plate([panel.set(ylim=(0, 1), xlabel="leading components")], size=(5.0, 3.4))
        yield from (("angles", angles), ("families", families), ("angles", plate))


def _shared(ours: Embedding, theirs: Embedding) -> tuple[Embedding, Embedding]:
    """Cut two embeddings down to our most frequent words that both have, in the earliest casing."""
    words = ours.vocabulary.words[: harness.MAX_WORDS]
    casings = case_variants(theirs.vocabulary, words, len(theirs))
    found = [(k, casings[word][0]) for k, word in enumerate(words) if casings[word]]
    ids = np.array(found, np.int64).reshape(-1, 2)
    vocabulary = Vocabulary([words[k] for k in ids[:, 0]], tokenizer=ours.vocabulary.tokenizer)
    first, second = ours.vectors[ids[:, 0]], theirs.vectors[ids[:, 1]]
    return Embedding(vocabulary, first), Embedding(vocabulary, second)


def _angles(ours: Embedding, theirs: Embedding, seed: int) -> Iterator[Row]:
    first, second = (
        principal_components(unit_rows(e.vectors[:COMPARED_WORDS])) for e in (ours, theirs)
    )
    words = len(first)
    order: Array = np.argsort(np.arange(words) // _BAND + np.random.default_rng(seed).random(words))
    for dim in _COMPARED_DIMS:
        if dim <= min(first.shape[1], second.shape[1], words // 10):
            row: dict[str, float] = {"dim": dim}
            for prefix, other in (("", second), ("control_", second[order])):
                angles = subspace_angles(first[:, :dim], other[:, :dim])
                row[f"{prefix}overlap"] = float(np.mean(np.cos(angles) ** 2))
                row[f"{prefix}median_angle"] = float(np.degrees(np.median(angles)))
            yield row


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


def _family_finding(name: str, rows: Sequence[Row], words: int) -> Finding:
    topic = f"The analogies of {name}"
    rows = [row for row in rows if None not in (row["accuracy"], row["predicted"])]
    if not rows:
        return Finding.not_run(topic, "pass --questions whose words both it and the corpus have")
    table, keys = columns(rows), ("predicted", "frequency")
    values = {key: rank_correlation(table[key], table["accuracy"]) for key in keys}
    means = {key: float(np.mean(table[key])) for key in ("accuracy", "our_accuracy")}
    return Finding(
        topic,
        f"Among {words:,} shared words, its mean over {len(rows)} families is"
        f" {means['accuracy']:.1%}, and ours {means['our_accuracy']:.1%}. The prediction from the"
        f" corpus's PMI rows ranks its families with Spearman {number(values['predicted'])}.",
        f"Word frequency gives {number(values['frequency'])}.",
        {**values, **means},
    )

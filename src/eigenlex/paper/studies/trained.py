"""Do trained models find the subspace that the eigenvectors do?"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eigenlex.analysis.scoring.analogies import score_analogies
from eigenlex.analysis.scoring.questions import rank_correlation
from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError, for_command
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.rules import case_variants
from eigenlex.paper.studies import skip_gram
from eigenlex.paper.studies.skip_gram import overlap, principal_angles, principal_components
from eigenlex.paper.studies.study import MAX_WORDS, Finding, Inputs, StudiedText, Study, number
from eigenlex.report.style import COLORS, Row, literal, new_figure, styled
from eigenlex.runtime.extras import require
from eigenlex.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COMPARED_WORDS, MIN_WORDS = 10_000, 100
_DIMS = (3, 5, 10, 20, 30, 50, 100, 200, 300)
_REPORTED = 100
_BAND = 20
"""The control shuffles vectors among this many words of neighbouring frequency."""


def study(inputs: Inputs) -> Study:
    """Train skip-gram on sampled text, and compare given vectors with ours on real text."""
    tables: dict[str, list[Row]] = {}
    figures = {}
    findings: list[Finding] = []
    try:
        require("gensim.models", "studies", "Training skip-gram")
    except EigenlexError as error:
        findings.append(Finding.not_run("Skip-gram on sampled text", for_command(error)))
    else:
        tables["sampled"] = list(skip_gram.measure(inputs.seed))
        figures["sampled"] = skip_gram.figure(tables["sampled"])
        findings += skip_gram.findings(tables["sampled"])
    if inputs.text is None or not inputs.vectors:
        findings.append(Finding.not_run("Trained vectors", "pass --corpus and --vectors"))
    else:
        for path in inputs.vectors:
            findings += _compare(inputs.text, path, inputs.seed, tables)
    if "angles" in tables:
        figures["angles"] = _figure(tables["angles"])
    return Study(
        "Do trained models find the subspace that the eigenvectors do?",
        f"Skip-gram, untied and with negative sampling, is trained on {skip_gram.PAIRS:,} pairs"
        f" from a model of {skip_gram.ATTRIBUTES} attributes. On real text, the leading principal"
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
        return [Finding.not_run(path.name, f"the vectors span fewer than {_DIMS[0]} dimensions")]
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
    for dim in _DIMS:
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


@styled()
def _figure(rows: Sequence[Row]) -> "Figure":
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

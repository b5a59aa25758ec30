"""Are the PMI rows of a family additive, and does that predict its success?

A pair's offset is the difference of its two rows. The departure is 0 if all offsets of a family are
equal and 1 if they are unrelated; two halves of the documents free it of counting noise. The
prediction says how much smaller the gap of an analogy's four rows is than with the same words
paired at random. Neither looks at an answer.
"""

from collections.abc import Sequence

import numpy as np

from eigenlex.analysis.diagnosis.diagnose import diagnose
from eigenlex.analysis.scoring.analogies import score_analogies
from eigenlex.analysis.scoring.questions import MIN_RANKED, rank_correlation
from eigenlex.engine.train import train
from eigenlex.model.analogies import Analogies, Family
from eigenlex.model.counts import Counts
from eigenlex.paper.harness import MAX_WORDS, Finding, Setup, StudiedText, Study, columns, number
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.report.panels import Lines, Plate
from eigenlex.report.style import BLACK, BLUE, DOTS, DOTTED, GREY, MARKED, ORANGE, PREDICTED, Row
from eigenlex.text.corpus import Corpus

ATTRIBUTES = 7
PAIRS = (30_000, 100_000, 300_000, 1_000_000, 3_000_000)
_REPORTED = 300_000
_DIMS = (2, 5, 10, 20, 40, 80, 160)
_WORKING = 0.1
"""Only a family with this accuracy or more has a dimension at which it starts to work."""
_RESAMPLES = 1000
_REAL = ("Departure on real text", "Prediction on real text", "Dimension on real text")


def study(setup: Setup) -> Study:
    """Diagnose sampled text, whose true departure is known, and then real text."""
    yield from _sampled(setup.seed)
    if setup.studied is None:
        yield from map(Finding.not_run, _REAL)
    elif len(rows := _families(setup.studied)) < MIN_RANKED:
        needs = f"pass --questions with {MIN_RANKED} or more families that this text can measure"
        yield from (Finding.not_run(topic, needs) for topic in _REAL)
    else:
        yield from (_departure(rows), _prediction(rows, setup.seed), _dimension(rows))
        yield from (("families", rows), ("families", _families_figure(rows)))


def _sampled(seed: int) -> Study:
    model = AttributeModel.random(ATTRIBUTES, seed=seed)
    words = np.random.default_rng(seed).permutation(model.vocabulary.words).reshape(-1, 2).tolist()
    unrelated = Family.from_pairs("unrelated", [(a, [b]) for a, b in words[:20]])
    questions = Analogies([*model.analogies(), unrelated])

    def departures(data: Corpus | Counts) -> dict[str, float | None]:
        vectors = train(data, preset="plain", dim=ATTRIBUTES, window=1, damping=0, epsilon=0.1)
        *true, false = diagnose(vectors, questions, corpus=data, seed=seed).families
        raw, corrected = [f.raw_departure for f in true], [f.departure for f in true]
        return {"raw": _median(raw), "corrected": _median(corrected), "unrelated": false.departure}

    exact = departures(model.counts())["raw"]
    rows = [
        {"pairs": pairs, **departures(model.sample(pairs, seed=seed)), "noiseless": exact}
        for pairs in PAIRS
    ]
    row = rows[PAIRS.index(_REPORTED)]
    yield Finding(
        f"Sampled text of {_REPORTED:,} pairs",
        f"The median attribute departs by {number(row['raw'])} as counted, and by"
        f" {number(row['corrected'])} once corrected; without noise it is"
        f" {number(row['noiseless'])}.",
        f"Words paired at random depart by {number(row['unrelated'])}, corrected.",
        row,
    )
    table, panel = columns(rows), Lines("Sampled text", "", "pairs", "departure")
    for name, label, look in (
        ("unrelated", "words paired at random, corrected", GREY | MARKED),
        ("raw", "attributes, as counted", ORANGE | MARKED),
        ("corrected", "attributes, corrected", BLUE | MARKED),
        ("noiseless", "attributes, without noise", BLACK | DOTTED),
    ):
        panel.add(label, look, pairs=PAIRS, departure=table[name])
    yield from (("sampled", rows), ("sampled", Plate([panel], size=(5.0, 3.0))))


def _families(text: StudiedText) -> list[Row]:
    """Return the families that have both a prediction and an accuracy."""
    model = text.fit.embedding
    dims = [dim for dim in _DIMS if dim < model.dim]
    scores = [score_analogies(model.truncate(d), text.analogies, max_words=MAX_WORDS) for d in dims]
    names = ("name", "pairs", "accuracy", "predicted", "departure", "raw_departure", "noise")
    rows: list[Row] = []
    for k, family in enumerate(text.diagnosis.families):
        if family.predicted is not None and family.accuracy is not None:
            curve = [*(score.families[k].accuracy or 0 for score in scores), family.accuracy]
            row = {name: getattr(family, name) for name in (*names, "frequency", "dimension")}
            rows.append({**row, "half_accuracy_at": half_way([*dims, model.dim], curve)})
    return rows


def half_way(dims: Sequence[int], accuracies: Sequence[float]) -> float | None:
    """Return the dimension at which a curve first reaches half of its last value."""
    if accuracies[-1] < _WORKING:
        return None
    half = accuracies[-1] / 2
    first = int(np.argmax(np.array(accuracies) >= half))
    around = slice(max(first - 1, 0), first + 1)
    return float(np.exp(np.interp(half, accuracies[around], np.log(dims[around]))))


def _departure(rows: Sequence[Row]) -> Finding:
    table = columns(rows)
    values = {name: _median(table[name]) for name in ("departure", "raw_departure", "noise")}
    values["least"] = min(table["departure"])
    return Finding(
        _REAL[0],
        f"The median of {len(rows)} families departs by {number(values['departure'])}, and the"
        f" most additive by {number(values['least'])}.",
        f"As counted the median is {number(values['raw_departure'])}, and"
        f" {number(values['noise'], '.0%')} of its differences are noise.",
        values,
    )


def _prediction(rows: Sequence[Row], seed: int) -> Finding:
    values = {name: _rank(rows, name) for name in ("predicted", "frequency", "departure")}
    gaps = []
    for drawn in np.random.default_rng(seed).integers(len(rows), size=(_RESAMPLES, len(rows))):
        ours, control = (_rank([rows[k] for k in drawn], x) for x in ("predicted", "frequency"))
        if ours is not None and control is not None:
            gaps.append(ours - control)
    low, high = np.quantile(gaps, [0.025, 0.975]).tolist() if gaps else (None, None)
    return Finding(
        _REAL[1],
        f"Spearman with accuracy is {number(values['predicted'])} for the prediction, and"
        f" {number(values['departure'])} for the departure.",
        f"Word frequency gives {number(values['frequency'])}. With the families resampled, the"
        f" prediction's lead has the 95% interval {number(low)} to {number(high)}.",
        {**values, "lead_low": low, "lead_high": high},
    )


def _dimension(rows: Sequence[Row]) -> Finding:
    working = [row for row in rows if row["half_accuracy_at"] and row["dimension"]]
    values = {x: _rank(working, x, "half_accuracy_at") for x in ("dimension", "frequency")}
    if values["dimension"] is None:
        needs = f"it takes {MIN_RANKED} unlike families that score {_WORKING:.0%} or more"
        return Finding.not_run(_REAL[2], needs)
    ratio = _median([row["half_accuracy_at"] / row["dimension"] for row in working])
    return Finding(
        _REAL[2],
        f"Among the {len(working)} families that score {_WORKING:.0%} or more, the diagnosed"
        " dimension and that at which accuracy reaches half its last value have Spearman"
        f" {number(values['dimension'])}; the second is typically {number(ratio)} times the first.",
        f"Word frequency gives {number(values['frequency'])}.",
        {**values, "ratio": ratio},
    )


def _rank(rows: Sequence[Row], name: str, against: str = "accuracy") -> float | None:
    return rank_correlation([row[name] for row in rows], [row[against] for row in rows])


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.median(known)) if known else None


def _families_figure(rows: Sequence[Row]) -> Plate:
    def scatter(x: str, y: str, **axes: str) -> Lines:
        panel = Lines(f"Spearman {number(_rank(rows, x, y))}", "", x, y, legend=None)
        return panel.set(**axes).add("families", DOTS, **columns(rows))

    predicted = scatter("predicted", "accuracy", xscale="linear", xlabel="predicted from the PMI")
    control = scatter("frequency", "accuracy", xlabel="word frequency (control)")
    dims = scatter("dimension", "half_accuracy_at", xscale="linear", xlabel="diagnosed dimension")
    ends = [0, max(row["dimension"] or 0 for row in rows)]
    dims.add("equal", PREDICTED, dimension=ends, half_accuracy_at=ends)
    return Plate([predicted, control, dims.set(ylabel="dimension of half the accuracy")])

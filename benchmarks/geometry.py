"""Measure `geometry` on years, months, places, a tree and ratings, with placebos and its cost."""

import argparse
import calendar
import csv

import numpy as np
from corpora import raw_text
from measure import DATA, EIGENLEX, WORK, measure, sized

import eigenlex
from eigenlex.paper.geometry.measures import Decay, Ridge
from eigenlex.paper.geometry.scales import read_scales

YEARS = {str(year): year for year in range(1800, 2010)}
MONTHS = {name: k for k, name in enumerate(calendar.month_name) if name not in ("", "May")}
RATINGS = "Valence.M,Concreteness.M,Gender.M"
TABLES = {
    "years": (YEARS, {}),
    "months": (MONTHS, {"period": 12}),
    "states": (DATA / "coordinates/states.tsv", {}),
    "countries": (
        DATA / "coordinates/countries.tsv",
        {"columns": "capital_latitude,capital_longitude"},
    ),
    "BLESS": (DATA / "categories/bless.csv", {}),
    "Glasgow": (DATA / "features/glasgow-norms.csv", {"columns": RATINGS}),
}


def describe(name: str, found: eigenlex.Geometry) -> None:
    """Print one table's figures."""
    columns = "; ".join(f"{c.name} r {c.r:.3f}, error {c.error:.3g}" for c in found.columns)
    print(f"{name}, {found.words} words: {columns}\n{found.summary}\n", flush=True)


def placebo(model: eigenlex.Embedding, table: object, period: float | None, draws: int) -> None:
    """Deal the words' vectors and entries to the table's rows at random."""
    scales = read_scales(table, model.vocabulary, None, period)
    words = [model.vocabulary.words[i] for i in scales.ids]
    rows, entries = model.unstretched()[words], eigenlex.block(model, words).values
    distances, axes = scales.distances(np.arange(len(words))), Ridge(rows).axes
    outcomes = []
    for seed in range(draws):
        order = np.random.default_rng([1, seed]).permutation(len(words))
        found = eigenlex.geometry(eigenlex.Embedding(words, rows[order]), table, period=period)
        count, column = len(found.axes[0]["observed"]), found.columns[0]
        counted = Decay(distances, entries[np.ix_(order, order)]).overlap(axes[order], count, seed)
        passes = np.array([column.p, found.overlap_p, counted[2]]) <= 0.05
        outcomes.append([*passes, column.low <= 0 <= column.high, column.r])
    print(
        "  shuffled: p <= 0.05 for r {:.0%}, for the overlap {:.0%}, with counts {:.0%};"
        " the interval holds 0 in {:.0%}; mean r {:.2f}\n".format(*np.mean(outcomes, axis=0))
    )


def coverage(model: eigenlex.Embedding, table: object, size: int, draws: int) -> None:
    """Set the interval from a few rated words against the r that they reach on all the others."""
    scales = read_scales(table, model.vocabulary, None, None)
    words = np.array(model.vocabulary.words)[scales.ids]
    rated = eigenlex.Embedding(words, model.unstretched().vectors[scales.ids])
    truth, held = scales.columns[min(4, len(scales.columns) - 1)].values, []
    for seed in range(draws):
        some, rest = np.split(np.random.default_rng(seed).permutation(len(words)), [size])
        found = eigenlex.geometry(rated, {"word": words[some], "x": truth[some]}, predict=True)
        r = np.corrcoef([found.predictions[k]["x"] for k in rest], truth[rest])[0, 1]
        held.append(found.columns[0].low <= r <= found.columns[0].high)
    print(f"Valence from {size} words: the interval holds the others' r in {np.mean(held):.0%}")


def main() -> None:
    """Run the parts that are named, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["tables", "glove", "placebo", "cost"])
    parser.add_argument("--model", help="a default model of the English Wikipedia sample")
    parser.add_argument("--draws", type=int, default=sized(100, 2))
    parser.add_argument("--picture", help="where to draw the years")
    args = parser.parse_args()
    path = args.model or WORK / "geometry-model"
    if args.model is None:
        eigenlex.train(raw_text("full")).save(path, overwrite=True)
    model = eigenlex.load(path)
    made_up = ({word: k for k, word in enumerate(model.vocabulary.words[:40])}, {})
    tables = sized(TABLES, {"years": made_up})
    for name, (table, options) in tables.items() if "tables" in args.parts else ():
        describe(name, found := eigenlex.geometry(model, table, remove=name == "years", **options))
        if name == "years" and args.picture:
            found.plot(args.picture, overwrite=True)
    if "glove" in args.parts:
        glove = eigenlex.load(sized(DATA / "vectors/glove.6B.50d.top30000.txt.gz", path))
        for name, (table, options) in tables.items():
            describe(f"GloVe, {name}", eigenlex.geometry(glove, table, **options))
    if "placebo" in args.parts:
        for name in [name for name in tables if name not in ("countries", "Glasgow")]:
            print(name)
            placebo(model, tables[name][0], tables[name][1].get("period"), args.draws)
        coverage(model, tables.get("Glasgow", made_up)[0], sized(100, 20), args.draws)
    if "cost" in args.parts:
        with (table := WORK / "years.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("word", "year"), *tables["years"][0].items()])
        eigenlex.Embedding(model.vocabulary, model.vectors).save(WORK / "bare", overwrite=True)
        for name, words in {
            "train": ["train", raw_text("full"), "-o", WORK / "again", "--overwrite"],
            "without counts": ["geometry", WORK / "bare", table],
            "with counts": ["geometry", path, table],
            "with --remove": ["geometry", path, table, "--remove"],
        }.items():
            cost = measure([*EIGENLEX, *words])
            print(f"{name:<16}{cost.wall:6.1f} s {cost.cpu:6.1f} CPU s {cost.peak_gb:5.2f} GB")


if __name__ == "__main__":
    main()

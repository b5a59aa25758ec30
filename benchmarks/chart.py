"""Draw quality against time, from the last full run of `compare.py`."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from measure import WORK

PANELS = {
    "Google": "Google analogies, % right",
    "BATS": "BATS analogies, % right",
    "WordSim": "WordSim-353, Spearman × 100",
}
LABELS = {
    "eigenlex default": "eigenlex",
    "skip-gram": "skip-gram",
    "cbow": "CBOW",
    "fasttext": "fastText",
    "ppmi-svd": "PPMI + SVD",
}
OURS, THEIRS = "#0072b2", "#777777"


def main() -> None:
    """Write the chart, by default over the README's."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--output", default=Path(__file__).parents[1] / "docs/images/comparison.png"
    )
    output = parser.parse_args().output
    rows = json.loads((WORK / "full-comparison.json").read_text())
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, (score, title) in zip(figure.subplots(1, len(PANELS)), PANELS.items(), strict=True):
        for name, label in LABELS.items():
            if row := rows.get(name):
                point, ours = (row["seconds"], row[score]), label == "eigenlex"
                axes.scatter(*point, s=60, color=OURS if ours else THEIRS)
                style = {"color": OURS, "weight": "bold"} if ours else {"color": "#333333"}
                axes.annotate(
                    label, point, (0, 7), textcoords="offset points", ha="center", **style
                )
        axes.set(xscale="log", xlabel="Training time on two cores")
        axes.set_xticks([10, 60, 600, 3600], ["10 s", "1 min", "10 min", "1 h"])
        axes.set_title(title, loc="left", size=11)
        axes.minorticks_off()
        axes.margins(0.15)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(output, dpi=130)


if __name__ == "__main__":
    main()

"""What 25 resamples of the Wikipedia sample cost, beside one `train`, and its report.

python benchmarks/bootstrap.py [--quick] [--preset default] [--threads 2]
"""

import argparse
import json

from corpora import raw_text
from measure import DATA, EIGENLEX, WORK, measure
from scores import SETS, print_table


def main() -> None:
    """Print the costs, and leave the model and its report in the work folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one eighth of the text")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--resamples", type=int, default=25)
    args = parser.parse_args()
    size = "quick" if args.quick else "full"
    model = WORK / f"{size}-{args.preset}-resampled"
    page, shared = model.with_suffix(".html"), ["--threads", args.threads, "--overwrite", "--json"]
    train = ["train", raw_text(size), "-o", model, "--preset", args.preset, *shared]
    report = ["report", model, "-o", page, "--questions", DATA / SETS["Google"]]
    costs = {
        "train": measure([*EIGENLEX, *train]),
        "train --bootstrap": measure([*EIGENLEX, *train, "--bootstrap", args.resamples]),
        "neighbors": measure([*EIGENLEX, "neighbors", model, "king"]),
        "report": measure([*EIGENLEX, *report, "--title", "English Wikipedia", *shared]),
    }
    print_table(
        {
            name: {"wall s": cost.wall, "CPU s": cost.cpu, "peak GB": cost.peak_gb}
            for name, cost in costs.items()
        }
    )
    print("\nSeconds by stage:", json.loads(costs["train --bootstrap"].output)["seconds"])
    stored = sum(file.stat().st_size for file in model.iterdir())
    print(f"Model: {stored / 1e6:.0f} MB. Report: {page.stat().st_size / 1e6:.1f} MB, in {page}.")


if __name__ == "__main__":
    main()

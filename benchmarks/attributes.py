"""Time `attributes` on the Wikipedia sample, beside `train`, from each kind of source."""

import argparse
import json

from corpora import raw_text
from measure import EIGENLEX, WORK, measure, sized


def main() -> None:
    """Print each run's wall time, its ratio to that of `train`, and its peak memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one eighth of the text")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    size = "quick" if args.quick else "full"
    text, model, table = raw_text(size), WORK / f"{size}-attributes", WORK / "attributes.csv"
    common = ["--overwrite", "--json", "--threads", args.threads]

    train = measure([*EIGENLEX, "train", text, "-o", model, "--preset", "plain", *common])
    print(f"{'train':<28}{train.wall:6.1f} s {1:5.2f} x {train.peak_gb:5.2f} GB")
    sources = {
        "text": [text],
        "model": [model],
        "vectors": [model, "--read-as", "vectors"],
        "text, --held-out": [text, "--held-out"],
    }
    for name, source in list(sources.items())[: sized(None, 1)]:
        cost = measure([*EIGENLEX, "attributes", *source, "-o", table, *common])
        print(
            f"{'attributes: ' + name:<28}{cost.wall:6.1f} s {cost.wall / train.wall:5.2f} x"
            f" {cost.peak_gb:5.2f} GB {json.loads(cost.output)['count']:4} attributes"
        )


if __name__ == "__main__":
    main()

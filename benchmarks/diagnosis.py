"""What `diagnose` costs beside `train`, and how well it ranks the BATS relations."""

import argparse
import json

from corpora import PARTS, raw_text
from measure import DATA, EIGENLEX, SMALLEST, WORK, median_run

BATS = DATA / "analogy" / "BATS_3.0"
MIN_SPEARMAN, MIN_LEAD, MAX_TRAININGS, MAX_GB = 0.75, 0.1, 5, 4


def main() -> None:
    """Print each figure beside its target; exit with 1 if one is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", choices=PARTS, default="full")
    parser.add_argument("--runs", type=int, default=3, help="keep the median of this many")
    args = parser.parse_args()
    model, text = WORK / f"{args.size}-diagnosed", raw_text(args.size)
    train = median_run(
        [*EIGENLEX, "train", text, "-o", model, "--preset", "plain", "--overwrite"], args.runs
    )
    cost = median_run([*EIGENLEX, "diagnose", model, BATS, "--json"], args.runs)
    found = json.loads(cost.output)
    ours, control, trainings = (
        found["spearman"],
        found["frequency_spearman"],
        cost.wall / train.wall,
    )
    print(f"train {train.wall:.1f} s, {train.peak_gb:.1f} GB; diagnose {cost.wall:.1f} s")
    print(f"Spearman of word frequency: {control:.3f}")
    checks = [
        (f"Spearman {ours:.3f}", f"at least {MIN_SPEARMAN}", ours >= MIN_SPEARMAN),
        (f"lead {ours - control:.3f}", f"at least {MIN_LEAD}", ours - control >= MIN_LEAD),
        (f"{trainings:.1f} trainings", f"at most {MAX_TRAININGS}", trainings <= MAX_TRAININGS),
        (f"{cost.peak_gb:.1f} GB", f"at most {MAX_GB}", cost.peak_gb <= MAX_GB),
    ]
    for measured, target, met in checks:
        print(f"{measured} ({target}): {'met' if met else 'MISSED'}")
    if not (SMALLEST or all(met for *_, met in checks)):
        raise SystemExit(1)


if __name__ == "__main__":
    main()

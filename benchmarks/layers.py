"""What `layers` costs for 2,000 words, and the curves of docs/guides/layers.md."""

import argparse
import json
from pathlib import Path
from typing import Any

from measure import DATA, EIGENLEX, WORK, median_run

import eigenlex
from eigenlex.report.style import COLORS, FAINT, new_figure, save_figure, styled

MODELS = ("hf:distilbert/distilgpt2", "hf:google-bert/bert-base-uncased")
GOOGLE, BATS = DATA / "analogy" / "questions-words.txt", DATA / "analogy" / "BATS_3.0"
WORDS = 2000

Scores = list[dict[str, Any]]


def word_list() -> Path:
    """Write the words of Google's questions, and then words of BATS until there are enough."""
    words: dict[str, str] = {}
    for questions in (GOOGLE, BATS):
        for family in eigenlex.load_questions(questions):
            for word in (word for pair in family.pairs for word in pair):
                words.setdefault(word.lower(), word)
    WORK.mkdir(parents=True, exist_ok=True)
    path = WORK / "layer-words.txt"
    path.write_text("\n".join(list(words.values())[:WORDS]), encoding="utf-8")
    return path


def draw(curves: dict[str, tuple[Scores, Scores]], path: Path) -> None:
    """Draw each model's accuracy beside its two controls."""
    with styled():
        figure, panels = new_figure(1, len(curves), panel=(4.2, 3.3))
        for panel, (name, (trained, untrained)) in zip(panels, curves.items(), strict=True):
            for scores, key, look, color, label in (
                (trained, "accuracy", "o-", COLORS[0], "3CosAdd"),
                (trained, "baseline", ".--", FAINT, "baseline: nearest to c"),
                (untrained, "accuracy", "s:", COLORS[1], "3CosAdd, random weights"),
            ):
                panel.plot([100 * score[key] for score in scores], look, color=color, label=label)
            panel.set(
                title=Path(name).name,
                xlabel="layer",
                ylabel="Google analogies right, %",
                ylim=(0, 100),
            )
        figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=3)
        save_figure(figure, path)


def main() -> None:
    """Print each model's cost and curve. A first run also downloads the model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--runs", type=int, default=3, help="keep the median of this many")
    parser.add_argument("--figure", type=Path, help="also run the untrained control, and draw")
    args = parser.parse_args()
    words, curves = word_list(), {}
    for name in args.models:
        command = [*EIGENLEX, "layers", name, GOOGLE, "--word-list", words, "--json"]
        cost = median_run(command, args.runs)
        found = json.loads(cost.output)
        (WORK / f"layers-{Path(name).name}.json").write_text(cost.output, encoding="utf-8")
        stages = ", ".join(f"{stage} {spent:.1f}" for stage, spent in found["seconds"].items())
        print(
            f"{name}: {found['words']:,} words in {cost.wall:.1f} s ({stages}),"
            f" {cost.cpu:.1f} CPU s, {cost.peak_gb:.2f} GB"
        )
        rows = {key: (found["layers"], key) for key in ("accuracy", "baseline")}
        if args.figure:
            untrained = json.loads(median_run([*command, "--untrained"], 1).output)["layers"]
            curves[name], rows["untrained"] = (found["layers"], untrained), (untrained, "accuracy")
        for label, (scores, key) in rows.items():
            print(f"  {label:<10}", *(f"{100 * score[key]:5.1f}" for score in scores))
    if args.figure:
        draw(curves, args.figure)


if __name__ == "__main__":
    main()

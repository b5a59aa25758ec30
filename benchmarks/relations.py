"""Score `relations` against BATS and UniMorph, run its controls, and time it beside `train`."""

import argparse
import json
from pathlib import Path

import numpy as np
from corpora import raw_text
from measure import DATA, EIGENLEX, WORK, measure

import eigenlex
from eigenlex.text.corpus import shuffled

WORDS, MIN_KNOWN = 20_000, 10
VERB_FORMS = {"-ing": "V;V.PTCP;PRS", "past tense": "V;PST", "third person": "V;3;SG;PRS"}

Pairs = set[tuple[str, str]]


def known_relations(path: Path, words: set[str]) -> dict[str, list[Pairs]]:
    """Return each relation's known pairs, each as the set of its right answers."""
    relations = {}
    for family in eigenlex.load_questions(path):
        answers = {(q.c, q.answers): None for q in family.questions}
        options = ({(a.lower(), b.lower()) for b in bs if b != a} for a, bs in answers)
        known = [pairs for either in options if (pairs := {p for p in either if words >= {*p}})]
        if len(known) >= MIN_KNOWN:
            relations[family.name] = known
    return relations


def recalls(relations: dict[str, list[Pairs]], families: list[Pairs]) -> dict[str, float]:
    """Return the largest share of each relation that one family holds, either way round."""
    both = [*families, *({(b, a) for a, b in pairs} for pairs in families)]
    return {
        name: max((sum(bool(pairs & p) for p in known) / len(known) for pairs in both), default=0)
        for name, known in relations.items()
    }


def score_english(families: list[dict], words: set[str]) -> None:
    """Print the recall of BATS and of Google's comparatives, and the verbs' purity."""
    found = [set(map(tuple, family["pairs"])) for family in families]
    shares = recalls(known_relations(DATA / "analogy" / "BATS_3.0", words), found)
    print(
        f"{sum(x >= 0.5 for x in shares.values())} of {len(shares)} BATS relations are half found"
    )
    google = known_relations(DATA / "analogy" / "questions-words.txt", words)
    shares |= recalls({"Google's comparatives": google["gram3-comparative"]}, found)
    for name, share in sorted(shares.items(), key=lambda item: -item[1]):
        if share >= 0.2:
            print(f"  {name:<32}{share:5.0%}")
    lines = (DATA / "features" / "unimorph-eng.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines if line]
    verbs = {row[0] for row in rows if row[2] == "V;PST" and row[1] in words}
    for name, tag in VERB_FORMS.items():
        right = {(row[0], row[1]) for row in rows if row[2] == tag}
        # Many plurals are third persons too, so the family is chosen by share and not by number.
        k = max(
            range(len(found)),
            key=lambda k: len({p for p in found[k] & right if p[0] in verbs}) ** 2 / len(found[k]),
        )
        print(
            f"{name:<14}{families[k]['name']:<26}{len(found[k]):5} pairs,"
            f" {len(found[k] & right) / len(found[k]):.0%} right by UniMorph,"
            f" {families[k]['false_share']:.0%} estimated false"
        )
        forms, valued = {form for _, form in right} & words, set(families[k]["second_words"])
        print(
            f"{'':<14}its words: recall {len(valued & forms) / len(forms):.2f},"
            f" precision {len(valued & forms) / len(valued):.2f}"
        )


def controls(text: Path, model: eigenlex.Embedding) -> None:
    """Print how many families data without any gives."""
    rows = np.asarray(model.vectors[:WORDS], float)
    drawn = np.random.default_rng(0).multivariate_normal(
        rows.mean(axis=0), np.cov(rows.T), len(rows)
    )
    nulls = {
        "Gaussian vectors": eigenlex.Embedding(model.vocabulary.words[:WORDS], drawn),
        "shuffled text": eigenlex.train(shuffled(eigenlex.read(text), 0), spelling=0),
    }
    for name, null in nulls.items():
        print(f"{name}: {len(eigenlex.relations(null).families)} families")


def main() -> None:
    """Run on English, with its controls, and on German."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one eighth of the English text")
    parser.add_argument("--spelling", default="0", help="a weight, or `default`")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only-english", action="store_true", help="no controls and no German")
    args = parser.parse_args()
    size, common = "quick" if args.quick else "full", ["--json", "--threads", args.threads]
    spelling = [] if args.spelling == "default" else ["--spelling", args.spelling]

    def run(text: Path, name: str) -> tuple[list[dict], eigenlex.Embedding]:
        model = WORK / f"{name}-relations"
        train = measure([*EIGENLEX, "train", text, "-o", model, "--overwrite", *spelling, *common])
        search = measure([*EIGENLEX, "relations", model, *common])
        for verb, cost in (("train", train), ("relations", search)):
            print(
                f"{name} {verb:<10}{cost.wall:6.1f} s {cost.cpu:6.1f} CPU s {cost.peak_gb:5.2f} GB"
            )
        families = json.loads(search.output)["families"]
        print(f"{len(families)} families:", "; ".join(family["name"] for family in families))
        return families, eigenlex.Embedding.load(model)

    families, model = run(raw_text(size), size)
    score_english(families, set(model.vocabulary.words[:WORDS]))
    print("With --false 0.33:")
    longer = eigenlex.relations(model, false=0.33)
    score_english([vars(family) for family in longer.families], set(longer.vocabulary))
    if args.only_english:
        return
    controls(raw_text(size), model)
    families, model = run(DATA / "dewiki" / "dewiki.txt.xz", "german")
    known = known_relations(DATA / "analogy" / "MATS" / "de", set(model.vocabulary.words[:WORDS]))
    for name, share in recalls(known, [set(map(tuple, f["pairs"])) for f in families]).items():
        if share >= 0.2:
            print(f"  {name:<32}{share:5.0%}")


if __name__ == "__main__":
    main()

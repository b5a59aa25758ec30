"""What each ingredient of the default adds: the scores with it taken out, and after truncation."""

import argparse

import numpy as np
from corpora import raw_text
from measure import sized
from scores import print_table, top_scores

import eigenlex
from eigenlex.engine.fitting.draft import orthonormal
from eigenlex.model.search.stretch import Stretch

WITHOUT = {
    "without spelling": {"spelling": 0},
    "without refinement": {"refine": 0},
    "without near contexts": {"near_weight": 0},
    "eigenvalues to the power 0.5": {"eigenvalue_power": 0.5},
    "without frequency weights": {"frequency_power": 0},
}


def controls(model: eigenlex.Embedding) -> dict[str, eigenlex.Embedding]:
    """Undo the stretch, and make it again along as many directions of other kinds."""
    plain, (count, dim) = model.unstretched(), model._stretch.directions.shape
    core = plain.vectors[:10_000] - plain.vectors[:10_000].mean(axis=0)
    others = {
        "random directions": orthonormal(np.random.default_rng(0).standard_normal((count, dim))),
        "principal axes": np.linalg.svd(core, full_matrices=False)[2][:count],
    }
    return {"without the stretch": plain} | {
        f"stretched along {count} {name}": eigenlex.Embedding(
            plain.vocabulary, Stretch(directions, model._stretch.weight).apply(plain.vectors)
        )
        for name, directions in others.items()
    }


def main() -> None:
    """Print one row for each ingredient."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one eighth of the text")
    corpus = eigenlex.read(raw_text("quick" if parser.parse_args().quick else "full"))
    counts = eigenlex.count(corpus)
    model = eigenlex.train(counts, stretch=sized(None, 0.25))
    rows = {name: top_scores(m) for name, m in ({"default": model} | controls(model)).items()}
    for name, settings in WITHOUT.items():
        rows[name] = top_scores(eigenlex.train(counts, **settings))
    rows["with a window of 10"] = top_scores(eigenlex.train(corpus, window=10))
    rows["cut to 100 dimensions"] = top_scores(model.truncate(100))
    rows["trained at 100 dimensions"] = top_scores(eigenlex.train(counts, dim=100))
    print_table(rows)


if __name__ == "__main__":
    main()

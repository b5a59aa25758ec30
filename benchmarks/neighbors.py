"""How many neighbours spelling invents, and how pure they are where most dimensions are noise.

A top-ten neighbour is unsupported if it is not among the word's 500 nearest with
 `--spelling 0`.
"""

import numpy as np
from corpora import raw_text
from measure import DATA, sized
from scores import print_table

import eigenlex
from eigenlex.arrays import Array, unit_rows

RANKS = {"ranks 300 to 3,000": slice(300, 3000), "rarer words": slice(sized(3000, 400), None, 10)}
CATEGORIES, PRODUCTS = 40, 50


def nearest(model: eigenlex.Embedding, ids: Array, count: int) -> Array:
    """Return the ids of the `count` nearest other words of each of some words."""
    units, found = unit_rows(model.vectors), []
    for block in np.array_split(ids, 1 + len(ids) // 256):
        cosines = units[block] @ units.T
        cosines[np.arange(len(block)), block] = -np.inf
        found.append(np.argpartition(cosines, -count)[:, -count:].copy())
    return np.concatenate(found)


def unsupported(model: eigenlex.Embedding, unspelt: eigenlex.Embedding) -> dict[str, float]:
    """Return the share of unsupported neighbours, in percent, for each band of words."""
    shares = {}
    for name, ranks in RANKS.items():
        ids = np.arange(len(model))[ranks]
        held = nearest(model, ids, 10)[:, :, None] == nearest(unspelt, ids, sized(500, 50))[:, None]
        shares[name] = 100 * (1 - held.any(axis=2).mean())
    return shares


def baskets(count: int, share: float) -> list[list[str]]:
    """Return baskets of 3 to 11 codes, of which `share` are from the basket's own category.

    A code, divided by `CATEGORIES`, leaves its category.
    """
    rng = np.random.default_rng(0)
    sizes, sales = rng.integers(3, 12, count), 1 / np.arange(2, PRODUCTS + 2)
    own = np.repeat(rng.integers(CATEGORIES, size=count), sizes)
    kinds = np.where(rng.random(len(own)) < share, own, rng.integers(CATEGORIES, size=len(own)))
    codes = kinds + CATEGORIES * rng.choice(PRODUCTS, len(own), p=sales / sales.sum())
    return [list(dict.fromkeys(map(str, part))) for part in np.split(codes, sizes.cumsum()[:-1])]


def purity(model: eigenlex.Embedding) -> float:
    """Return the share of top-ten neighbours that are of the product's category, in percent."""
    kinds = np.array(model.vocabulary.words, int) % CATEGORIES
    return 100 * float((kinds[nearest(model, np.arange(len(model)), 10)] == kinds[:, None]).mean())


def main() -> None:
    """Print both tables."""
    rows = {}
    texts = {"addresses": DATA / "groups/sotu.csv.xz", "first eighth": raw_text("quick")}
    for name, text in texts.items():
        rows[name] = unsupported(*(eigenlex.train(text, spelling=weight) for weight in (None, 0)))
    print_table(rows)

    print()
    sold = eigenlex.count(baskets(sized(15_000, 500), 0.6))
    rows = {
        f"`{preset}`": {
            f"{dim} dimensions": purity(eigenlex.train(sold, preset=preset, dim=dim, spelling=0))
            for dim in sized((64, 300), (16,))
        }
        for preset in ("default", "plain")
    }
    print_table(rows)


if __name__ == "__main__":
    main()

"""A language of sixteen words: sample its text, train on that, and ask and draw an analogy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine import stages
from eigenlex.engine.solvers import decompose
from eigenlex.engine.targets import standard
from eigenlex.engine.train import train
from eigenlex.model.search.word_vectors import Matches
from eigenlex.paper.playground import playground_states
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.grid import CORPUS, write_sample
from eigenlex.paper.theory.score_model import ModelScore, score_model
from eigenlex.report.render import render_page

ATTRIBUTES = {"royal": 0.7, "female": 0.55, "young": 0.4, "plural": 0.3}
WORDS = (
    *("princesses", "princess", "queens", "queen", "princes", "prince", "kings", "king"),
    *("girls", "girl", "women", "woman", "boys", "boy", "men", "man"),
)
PAIRS = 200_000
GUESS = "king - man + woman"

_VIEW = np.array([[0.365, 1], [1.7, 0], [0.95, 0.36], [0, 0]])
"""Where each attribute's direction points on the page."""
_BAR, _LINES, _COLUMNS, _MARGIN = 24, 6, 34, 7  # In characters of a terminal.


@dataclass(frozen=True, eq=False)
class Demo:
    """What the demo found, with some `lines` of its text.

    Attributes:
        eigenvalues: The leading ones of the text's PMI.
        predicted: The same by the theory.
        answers: The words nearest to king - man + woman, none excluded, with minus the distance.
        score: The score on every analogy of the language.
        places: Each word's vector, and `GUESS`, under one linear map to the page; y is upwards.
    """

    lines: list[str]
    eigenvalues: Array
    predicted: Array
    answers: Matches
    score: ModelScore
    places: dict[str, Array]


def run_demo(folder: Path, model: Path, *, overwrite: bool = False) -> Demo:
    """Write the text and its questions into a folder, and a model trained on the text alone."""
    truth, text = AttributeModel(list(ATTRIBUTES.values()), words=WORDS), folder / CORPUS
    write_sample(truth, folder, pairs=PAIRS, overwrite=overwrite)
    counts = stages.count(text, preset="paper")
    vectors = train(counts, preset="paper", epsilon=0, dim=len(ATTRIBUTES))
    vectors.save(model, overwrite=overwrite)
    with text.open(encoding="utf-8") as file:
        lines = list(islice((line.strip() for line in file if len(set(line.split())) == 2), 4))
    shown = len(ATTRIBUTES) + 2
    found = decompose(standard.pmi(counts, epsilon=0), shown).eigenvalues
    exact, score = truth.eigenvalues(top=shown), score_model(vectors, truth)
    answers = vectors.analogy("man", "king", "woman", rule="paper", top=3)
    centred = vectors.vectors - vectors.vectors.mean(axis=0)
    page = centred @ np.linalg.lstsq(centred, truth.values_of(vectors.vocabulary) @ _VIEW)[0]
    places = dict(zip(vectors.vocabulary, page, strict=True))
    places[GUESS] = places["king"] - places["man"] + places["woman"]
    return Demo(lines, found, exact, answers, score, places)


def story(demo: Demo) -> Iterator[str]:
    """Yield the lines that tell a terminal what was done and found."""
    (answer, near), (second, far), score = *demo.answers[:2], demo.score
    yield "1. Sample text"
    yield f"   {len(WORDS)} words with hidden attributes: {', '.join(ATTRIBUTES)}."
    yield f"   Words that share one meet more often, in the {PAIRS:,} lines of {CORPUS}:"
    yield f"   {' · '.join(demo.lines)} · ..."
    yield "\n2. Train on the text alone: counts, PMI, eigenvectors"
    yield f"   {'eigenvalue':<{_BAR + 6}}  theory"
    names = [*ATTRIBUTES, "noise", "noise"]
    for value, exact, name in zip(demo.eigenvalues, demo.predicted, names, strict=True):
        bar = "█" * round(_BAR * value / demo.eigenvalues[0])
        yield f"   {value:5.2f} {bar:<{_BAR}}  {exact:6.2f}  {name}"
    yield f"\n3. {GUESS} = {answer}\n"
    yield from (f"   {line}" for line in _picture(demo.places))
    yield f"\n   It lands {-near:.2f} from {answer}, and {-far:.2f} from the next word, {second}."
    yield f"   Of all {score.answered} analogies, {score.accuracy:.0%} are right, no word excluded."


def _picture(places: Mapping[str, Array]) -> list[str]:
    """Return the lines of a picture; ◉ is king - man + woman."""
    corners = np.array([places[word] for word in ("man", "woman", "king", "queen", GUESS)])
    scaled = (corners - corners.min(axis=0)) / np.ptp(corners, axis=0)
    cells = np.round([_MARGIN, _LINES] + scaled * [_COLUMNS, -_LINES]).astype(int)
    man, woman, king, queen, guess = cells
    grid = np.full((_LINES + 1, _COLUMNS + 2 * _MARGIN + 2), " ")

    def write(cell: Array, text: str, shift: int = 0) -> None:
        grid[cell[1], cell[0] + shift : cell[0] + shift + len(text)] = list(text)

    sides = [(man, woman), (king, guess)], [(man, king), (woman, guess)]
    for axis, stroke in enumerate("─╱"):
        for start, end in sides[axis]:
            for cell in np.linspace(start, end, abs(end - start)[axis] + 1).round().astype(int):
                write(cell, stroke)
    write(man, "man ●", -4)
    write(king, "king ●", -5)
    write(woman, "→● woman", -1)
    write(queen, "● queen")
    write(guess, "→◉", -1)
    return ["".join(line).rstrip() for line in grid]


def demo_page(demo: Demo, commands: Mapping[str, str]) -> str:
    """Return the page: what was found, the playground, and `commands` with their purposes."""
    pixels = {word: np.array([230, 150]) + place * [52, -72] for word, place in demo.places.items()}
    return render_page(
        "demo",
        "charts address playground",
        title=f"king − man + woman = {demo.answers[0].word}",
        demo=demo,
        attributes=ATTRIBUTES,
        pairs=PAIRS,
        guess=GUESS,
        at={word: place.round(1).tolist() for word, place in pixels.items()},
        commands=commands,
        data={"playground-data": playground_states()},
    )

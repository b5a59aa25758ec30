"""A sample on the disk: its text, its questions and its true attributes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from shutil import disk_usage

from eigenlex.analysis.attributes.results import values_csv
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import StrPath, write_together
from eigenlex.model.analogies import Analogies
from eigenlex.paper.theory.base import as_lines
from eigenlex.paper.theory.grid import GridModel
from eigenlex.runtime.progress import stage

CORPUS, QUESTIONS, ATTRIBUTES = "corpus.txt", "questions.txt", "attributes.csv"


def write_sample(
    model: GridModel, folder: StrPath, *, pairs: int, seed: int = 0, overwrite: bool = False
) -> Analogies:
    """Write `corpus.txt`, `questions.txt` and `attributes.csv`; return the questions."""
    folder, batches = Path(folder), model.draw(pairs, seed=seed)
    words, analogies = model.vocabulary.words, model.analogies(seed=seed)
    _require_room(folder, pairs * 2 * (1 + min(map(len, words))))
    truth = values_csv(sorted(words), model.values_of(sorted(words)))
    text, asked = as_lines(words, batches), map(str.encode, question_lines(analogies))
    files: dict[str, Iterable[bytes]] = {CORPUS: text, QUESTIONS: asked, ATTRIBUTES: [truth]}
    with stage("sample"):
        write_together(folder, files, overwrite=overwrite)
    return analogies


def question_lines(analogies: Analogies) -> Iterator[str]:
    """Yield the lines of a question file in Google's layout."""
    for family in analogies:
        yield f": {family.name}\n"
        yield from (f"{q.a} {q.b} {q.c} {q.answers[0]}\n" for q in family.questions)


def _require_room(folder: Path, needed: int) -> None:
    folder = folder.absolute()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    free = disk_usage(existing).free
    if needed > free:
        raise EigenlexError(
            f"The text would take {needed / 1e9:,.1f} GB, and {existing} has {free / 1e9:,.1f} GB"
            " free. Lower --pairs, or choose another place."
        )

"""A sample on the disk: its text, its questions and its true attributes."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import StrPath, check_folder, replacing
from eigenlex.model.analogies import Analogies
from eigenlex.paper.theory.base import as_lines
from eigenlex.paper.theory.grid import GridModel, attribute_name
from eigenlex.runtime.progress import stage

CORPUS, QUESTIONS, ATTRIBUTES = "corpus.txt", "questions.txt", "attributes.csv"


def write_sample(
    model: GridModel, folder: StrPath, *, pairs: int, seed: int = 0, overwrite: bool = False
) -> Analogies:
    """Write `corpus.txt`, `questions.txt` and `attributes.csv`; return the questions."""
    folder, batches = Path(folder), model.draw(pairs, seed=seed)
    check_folder(folder, [CORPUS, QUESTIONS, ATTRIBUTES], overwrite=overwrite)
    words, analogies = model.vocabulary.words, model.analogies(seed=seed)
    _require_room(folder, pairs * 2 * (1 + min(map(len, words))))
    # Nested, so that a failure in the long part leaves all three files as they were.
    with (
        stage("sample"),
        replacing(folder / ATTRIBUTES) as attributes,
        replacing(folder / QUESTIONS) as questions,
        replacing(folder / CORPUS) as corpus,
    ):
        attributes.write(_attribute_table(model).encode())
        questions.write("".join(question_lines(analogies)).encode())
        corpus.writelines(as_lines(words, batches))
    return analogies


def question_lines(analogies: Analogies) -> Iterator[str]:
    """Yield the lines of a question file in Google's layout."""
    for family in analogies:
        yield f": {family.name}\n"
        yield from (f"{q.a} {q.b} {q.c} {q.answers[0]}\n" for q in family.questions)


def _attribute_table(model: GridModel) -> str:
    """Return the truth as CSV, in order of spelling."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["word", *map(attribute_name, range(model.attributes))])
    rows = sorted(zip(model.vocabulary.words, model.values.tolist(), strict=True))
    writer.writerows([word, *values] for word, values in rows)
    return text.getvalue()


def _require_room(folder: Path, needed: int) -> None:
    from shutil import disk_usage

    folder = folder.absolute()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    free = disk_usage(existing).free
    if needed > free:
        raise EigenlexError(
            f"The text would take {needed / 1e9:,.1f} GB, and {existing} has {free / 1e9:,.1f} GB"
            " free. Lower --pairs, or choose another place."
        )

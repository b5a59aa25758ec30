"""Finding and joining phrases, beside gensim's `Phrases`.

Usage: python benchmarks/phrases.py CORPUS [CORPUS...]

gensim is given the documents already split into our tokens, and makes one pass to learn pairs and
one, frozen, to join them. We read the files, split them, and find and join phrases in two rounds.
The row "splitting alone" is our reading without phrases. Our times are the best of three.
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

import eigenlex
from eigenlex.text.reading.documents import read_documents
from eigenlex.text.settings import Reading

Result = TypeVar("Result")


def timed(work: Callable[[], Result], runs: int = 1) -> tuple[Result, float, float]:
    """Return the result of some work, with its least wall time and CPU time."""
    walls, cpus = [], []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return result, min(walls), min(cpus)


def with_gensim(documents: list[list[str]]) -> int:
    """Learn and join phrases as gensim's manual does; return how many there are."""
    frozen = Phrases(documents, connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
    for _ in frozen[documents]:
        pass
    return len(frozen.phrasegrams)


def main(paths: list[Path]) -> None:
    """Print the table."""
    warnings.simplefilter("ignore", eigenlex.EigenlexWarning)
    plain, *splitting = timed(lambda: eigenlex.read(paths), 3)
    joined, *ours = timed(lambda: eigenlex.read(paths, phrases=True), 3)
    split = plain.vocabulary.tokenizer.split
    documents = [list(map(sys.intern, split(d.text))) for d in read_documents(paths, Reading())]
    theirs, *gensim = timed(lambda: with_gensim(documents))
    found = [word for word in joined.vocabulary if "_" in word]
    print(f"{plain.origin.tokens:,} tokens; our most frequent: {', '.join(found[:8])}\n")
    print("| | Phrases | Seconds | CPU seconds |\n|---|---|---|---|")
    for name, count, (wall, cpu) in [
        ("gensim, from lists of tokens", f"{theirs:,}", gensim),
        ("eigenlex, from the files", f"{len(found):,}", ours),
        ("of which splitting alone", "", splitting),
    ]:
        print(f"| {name} | {count} | {wall:.2f} | {cpu:.2f} |")
    by_clock, by_cpu = gensim[0] / ours[0], gensim[1] / ours[1]
    print(f"\nTimes as fast: {by_clock:.1f} by the clock, {by_cpu:.1f} by CPU time.")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])

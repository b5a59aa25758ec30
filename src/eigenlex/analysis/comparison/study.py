"""Text that is ready to be compared: its groups, and its uses over one set of vectors."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eigenlex.analysis.comparison.change import MIN_CLUSTERS
from eigenlex.analysis.comparison.design import Design, find_design
from eigenlex.analysis.comparison.grouping import Values
from eigenlex.analysis.comparison.means import Means
from eigenlex.analysis.comparison.uses import Uses, find_uses
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.bootstrap.clusters import cluster_fields
from eigenlex.engine.fitting.fit import fit
from eigenlex.engine.inputs import input_kind
from eigenlex.engine.stages import configured, to_corpus, to_counts
from eigenlex.errors import EigenlexError, require_whole, suppress_warnings, warn
from eigenlex.formats.files.tables import listed
from eigenlex.model.settings import choose_recipe
from eigenlex.runtime.budget import require_memory
from eigenlex.runtime.progress import stage
from eigenlex.text.corpus import Corpus, Origin
from eigenlex.text.reading.sources import Sources
from eigenlex.text.vocabulary import Vocabulary

DIM = 128
_USES_IN_GROUP, _MOST_USES = 5000, 640_000
_CANDIDATES, _CANDIDATE_USES = 10_000, 300
_BYTES_A_TOKEN, _TABLES = 18, 200_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """All that a question about the groups needs.

    Attributes:
        source: The text, to read again for passages.
        vocabulary: Its words.
        origin: How it was read.
        numbers: The number of the document in each span of its corpus.
        design: Its groups and clusters.
        uses: Its uses.
        seed: The seed of the permutations.
    """

    source: Sources | None
    vocabulary: Vocabulary
    origin: Origin
    numbers: Array
    design: Design
    uses: Uses
    seed: int

    @cached_property
    def tallies(self) -> Array:
        """The uses, documents and clusters of each word in each group: (words, groups, 3)."""
        return self.uses.tally(self.design.labels, len(self.design.groups))

    @cached_property
    def counted(self) -> Array:
        """For each word and group, whether enough of the group's clusters use the word."""
        return self.tallies[:, :, 2] >= MIN_CLUSTERS

    @cached_property
    def profiles(self) -> tuple[Array, Array, Array]:
        """The frequent words, the centre of their mean uses, and those from it at length one."""
        uses, words = self.uses, np.flatnonzero(self.counted.any(axis=1))[:_CANDIDATES]
        means = uses.each(words, uses.wide, Means.pooled, _CANDIDATE_USES)
        centre = means.mean(axis=0)
        return words, centre, unit_rows(means - centre)

    def comparable(self, ids: Array, groups: int = 2) -> Array:
        """Return the words that count in so many groups, with a warning that names the others."""
        enough = self.counted[ids].sum(axis=1) >= groups
        unit = "clusters" if self.design.cluster else "documents"
        reason = (
            f"{'two' if groups < len(self.design.groups) else 'all'} groups must each have"
            f" {MIN_CLUSTERS} {unit} that use a word"
        )
        lacking = listed([self.vocabulary.words[i] for i in ids[~enough]])
        if not enough.any():
            raise EigenlexError(f"Cannot compare {lacking}: {reason}. Add text, or join groups.")
        if lacking:
            warn(f"Left untested, since {reason}: {lacking}.")
        kept: Array = ids[enough]
        return kept


@contextmanager
def studying(
    source: Sources | Corpus,
    by: str,
    groups: Values,
    breaks: Values,
    cluster: str | None,
    seed: int,
    settings: Mapping[str, Any],
) -> Iterator[tuple[Corpus, Design]]:
    """Put the resources among the settings in force, read the text, and yield it in groups."""
    require_whole("--seed", seed, 0)
    if not isinstance(by, str) or not isinstance(cluster, str | None):
        raise EigenlexError(f"--by and --cluster name fields; got {by!r:.40} and {cluster!r:.40}.")
    with configured("default", settings, "reading") as recipe:
        if input_kind(source, recipe.reading) != "text":
            raise EigenlexError(
                "Comparing groups needs documents, which models and counts do not keep."
                " Pass the text itself."
            )
        corpus = to_corpus(source, recipe, cluster_fields(cluster, by))
        yield corpus, find_design(corpus, by, groups, breaks, cluster)


def pooled_vectors(corpus: Corpus) -> Array:
    """Train on all the text, whatever its group, and with nothing but how its words are used."""
    unaided = {"near_weight": 0.36, "signal_dim": 0, "refine": 0, "spelling": 0, "stretch": 0}
    with suppress_warnings():  # A small text has fewer dimensions, which does no harm here.
        recipe = choose_recipe("default", {**unaided, "dim": min(DIM, len(corpus.vocabulary))})
        return fit(to_counts(corpus, recipe, models_in_memory=1), recipe.fitting).embedding.vectors


def prepare(
    source: Sources | Corpus,
    corpus: Corpus,
    design: Design,
    seed: int,
    vectors: Array | None = None,
) -> Study:
    """Lay out the uses of the words, over the given vectors or else over new ones."""
    assert corpus.documents is not None
    words = len(corpus.vocabulary)
    needed = _BYTES_A_TOKEN * len(corpus.ids) + (4 * DIM + 50 * len(design.groups)) * words
    require_memory(needed + _TABLES, "Comparing", words=words, fix="take less text with --where")
    vectors = pooled_vectors(corpus) if vectors is None else vectors
    # A frequent word is sampled, so thickly that the smallest group keeps thousands of its uses.
    tokens = [group.tokens for group in design.groups]
    most = min(_USES_IN_GROUP * 2 ** round(np.log2(sum(tokens) / min(tokens))), _MOST_USES)
    with stage("uses"):
        uses = find_uses(corpus, vectors, design.clusters, most, seed)
    again = corpus.origin.sources or (None if isinstance(source, Corpus | Iterator) else source)
    numbers = corpus.documents.numbers
    return Study(again, corpus.vocabulary, corpus.origin, numbers, design, uses, seed)

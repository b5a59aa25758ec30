"""The words that a search finds."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from eigenlex.model.results import Listing
from eigenlex.model.sketches import dot_plot


class _Scored(NamedTuple):
    word: str
    score: float


class Match(_Scored):
    """A word with its score; higher is better. It unpacks as those two, as in gensim.

    Attributes:
        low: The lower end of the score's 95% interval; None without resamples, as are the next.
        high: The upper end.
        stability: The chance that a new text of the same size and kind puts a neighbour among
            the ten nearest, or an answer to an analogy first.
        own_share: With a background, the share of the word's vector that the text gave.
    """

    low: float | None = None
    high: float | None = None
    stability: float | None = None
    own_share: float | None = None

    def as_dict(self, score: str = "score") -> dict[str, Any]:
        """Return the fields that are set, with the given name for the score."""
        return {"word": self.word, score: self.score, **vars(self)}

    def __repr__(self) -> str:
        return f"Match({', '.join(f'{name}={value!r}' for name, value in self.as_dict().items())})"


class Matches(Listing[Match]):
    """Matches, best first. `unseen` names the query words whose vectors came from spelling.

    With a background, `own_share` is the share of the query's vectors that the text gave.
    """

    own_share: float | None = None

    def __init__(self, matches: Iterable[Match] = (), *, unseen: tuple[str, ...] = ()) -> None:
        super().__init__(matches)
        self.unseen = unseen

    def _rows(self) -> Iterable[Any]:
        return [match.as_dict() for match in self]

    def _caption(self) -> str:
        return f"{unseen_note(self.unseen)}{own_note(self.own_share, 'the query')}".strip()

    def _plot(self) -> str:
        return dot_plot(((m.word, m.score, m.low, m.high) for m in self), title="score")


OWN_COLUMN = {"own evidence": "{own_share:.0%}"}


def own_note(share: float | None, words: str) -> str:
    """Return a blank and a sentence on how much of some words is the text's; or nothing."""
    if share is None:
        return ""
    return f" The text gave {share:.0%} of the evidence for {words}, and the background the rest."


def unseen_note(words: Iterable[str]) -> str:
    """Say which words were unseen; nothing if none was."""
    listed = ", ".join(map(repr, words))
    return listed and f"Unseen, so placed by spelling alone: {listed}."

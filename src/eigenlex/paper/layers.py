"""Analogies at each layer of a language model."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np

from eigenlex.analysis.scoring.analogies import ANSWERED, score_analogies
from eigenlex.analysis.scoring.questions import Questions, load_analogies
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_choice, require_whole, warn
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.manifest import is_stored
from eigenlex.formats.word_lists import read_word_list
from eigenlex.model.analogies import Analogies
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import Block, Tabular, TextTable, without
from eigenlex.model.search.rules import find_rule
from eigenlex.model.sketches import dot_plot
from eigenlex.paper.language_models import POOLINGS, SLOT, LanguageModel, Pooling
from eigenlex.report.style import COLORS, FAINT, literal, new_figure, save_figure, styled
from eigenlex.runtime.budget import require_memory
from eigenlex.runtime.progress import report, silence, stage
from eigenlex.text.vocabulary import Vocabulary, is_wildcard

TEMPLATE = " {}"
"""The word alone, after a blank, as most words are met in running text."""
_NAMED = 5


@dataclass(frozen=True)
class LayerFamily:
    """One family at one layer: its `accuracy` and `baseline` on the questions `answered`."""

    name: str
    accuracy: float | None
    baseline: float | None
    answered: int
    total: int


@dataclass(frozen=True)
class LayerScore:
    """The score of one layer.

    Attributes:
        layer: Its number; 0 is the input to the first block.
        accuracy: Right answers over those answered; None if there is none.
        baseline: The same for the nearest neighbour of c, which uses no offset (Only-b).
        families: Both by family.
    """

    layer: int
    accuracy: float | None
    baseline: float | None
    families: tuple[LayerFamily, ...]


@dataclass(frozen=True, eq=False)
class Layers(Tabular):
    """The result of `layers`.

    Attributes:
        layers: The score of each layer.
        answered: The questions whose words all have vectors.
        total: All questions.
        words: How many words have vectors. They are the candidates.
        split: How many of them are several tokens.
        missing: The words that kept questions from being answered.
        protocol: How the vectors were made and scored, in words.
        embeddings: Each layer's vectors, by its number.
    """

    layers: tuple[LayerScore, ...]
    answered: int
    total: int
    words: int
    split: int
    missing: tuple[str, ...]
    protocol: str
    embeddings: Mapping[int, Embedding] = field(repr=False)

    @property
    def curves(self) -> list[list[LayerFamily]]:
        """Each family's scores, layer by layer. The first, `all`, pools the questions."""
        pooled = (
            LayerFamily("all", score.accuracy, score.baseline, self.answered, self.total)
            for score in self.layers
        )
        families = zip(*(score.families for score in self.layers), strict=True)
        return [list(curve) for curve in (pooled, *families)]

    def _rows(self) -> Iterable[Any]:
        for curve in self.curves:
            for score, point in zip(self.layers, curve, strict=True):
                yield {"layer": score.layer, "family": point.name} | without(point, ["name"])

    def _json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "embeddings"}

    def _text(self) -> Iterator[Block]:
        shares = {"accuracy": "{accuracy:.1%}", "baseline": "{baseline:.1%}"}
        yield TextTable(self.layers, {"layer": "{layer}", **shares})
        best = []
        for curve in (curve for curve in self.curves[1:] if curve[0].answered):
            top = int(np.argmax([point.accuracy or 0 for point in curve]))
            best.append({**vars(curve[top]), "layer": self.layers[top].layer})
        if best:
            yield ""
            yield TextTable(
                best, {"family": "{name}", "best layer": "{layer}", **shares, **ANSWERED}
            )
        yield "\nThe baseline answers with the nearest neighbour of c, and so uses no offset."
        yield (
            f"Answered {self.answered:,} of {self.total:,} questions. Of the {self.words:,} words,"
            f" {self.split:,} are several tokens."
        )
        yield f"Protocol: {self.protocol}."

    def _caption(self) -> str:
        return f"{self.answered:,} of {self.total:,} questions. {self.protocol}."

    def _plot(self) -> str:
        bars = ((f"layer {score.layer}", score.accuracy, None, None) for score in self.layers)
        return dot_plot(bars, title="accuracy")


def layers(
    model: StrPath,
    questions: Questions = None,
    *,
    word_list: StrPath | Iterable[str] | None = None,
    max_words: int | None = None,
    template: str = TEMPLATE,
    pooling: Pooling = "mean",
    standardize: bool = True,
    untrained: bool = False,
    layer: int | None = None,
    rule: str = "add",
) -> Layers:
    """Take word vectors from each hidden layer of a language model, and score them on analogies.

    It needs the extra `layers`.

    Args:
        model: A folder that transformers wrote, or a name on Hugging Face as `hf:NAME`.
        questions: A path, or as for `load_questions`; by default a small English set.
        word_list: The words, a file with one on each line, or a stored model whose words are
            taken; by default, those of the questions. An underscore is read as a blank.
        max_words: Take only this many of the first words.
        template: The text that the model reads, with {} where the word goes.
        pooling: A word of several tokens gets their `mean`, the `first` or the `last`.
        standardize: Give each coordinate mean 0 and variance 1 over the words.
        untrained: Use random weights in place of the model's own, as a control.
        layer: Keep only this layer.
        rule: As for `evaluate`.
    """
    find_rule(rule)
    require_choice("--pooling", pooling, POOLINGS)
    if not isinstance(template, str) or template.count(SLOT) != 1:
        raise EigenlexError(f"--template needs {SLOT} once, where the word goes; got {template!r}.")
    analogies = load_analogies(questions)
    words = _words(word_list, analogies, max_words)
    with stage("load"):
        network = LanguageModel.open(Path(model))
    if layer is not None:
        require_whole("--layer", layer, 0, network.depth)
    kept = range(network.depth + 1) if layer is None else [layer]
    size = 4 * (len(kept) + 2) * len(words) * network.config.hidden_size
    require_memory(size, "Holding the layers", fix="pass --max-words or one --layer")
    prompts = network.prompts(words, template)
    _check_unknown([word for word in words if word not in prompts], len(prompts), network.source)
    with stage("layers"):
        states = network.hidden_states(list(prompts.values()), kept, pooling, untrained=untrained)
    vocabulary = Vocabulary(list(prompts))
    embeddings = {
        number: Embedding(vocabulary, _standardize(rows) if standardize else rows)
        for number, rows in zip(kept, states, strict=True)
    }
    scores = []
    with stage("evaluate"):
        for number, embedding in embeddings.items():
            with silence():
                score = score_analogies(embedding, analogies, rule=rule)
                plain = score_analogies(embedding, analogies, rule=_baseline(rule))
            families = tuple(
                LayerFamily(ours.name, ours.accuracy, base.accuracy, ours.answered, ours.total)
                for ours, base in zip(score.families, plain.families, strict=True)
            )
            scores.append(LayerScore(number, score.accuracy, plain.accuracy, families))
            report(len(scores) / len(embeddings))
    made = (
        f"{Path(network.source).name}{' with random weights' * untrained}, template {template!r},"
        f" {pooling} of a word's tokens, {'standardised' if standardize else 'not standardised'}"
    )
    return Layers(
        tuple(scores),
        score.answered,
        score.total,
        words=len(prompts),
        split=sum(len(prompt.own) > 1 for prompt in prompts.values()),
        missing=score.missing,
        protocol=f"{score.protocol}; {made}",
        embeddings=embeddings,
    )


def _baseline(rule: str) -> str:
    return "reverse-only-b" if find_rule(rule).asks == "reverse" else "only-b"


def _words(
    word_list: StrPath | Iterable[str] | None, analogies: Analogies, max_words: int | None
) -> list[str]:
    if max_words is not None:
        require_whole("--max-words", max_words, 2)
    if word_list is None:
        asked = (q for family in analogies for q in family.questions)
        word_list = (word for q in asked for word in (q.a, q.b, q.c, *q.answers))
    elif isinstance(word_list, str | os.PathLike):
        stored = is_stored(Path(word_list))
        word_list = Embedding.load(word_list).vocabulary if stored else read_word_list(word_list)
        if not stored and (pattern := next(filter(is_wildcard, word_list), None)):
            raise EigenlexError(
                f"A language model has no list of words for {pattern!r} to match. Spell them out."
            )
    words = list(dict.fromkeys(word_list))[:max_words]
    if len(words) < 2 or not all(isinstance(word, str) for word in words):
        raise EigenlexError(f"--word-list must hold at least two words; got {words!r:.60}.")
    return words


def _check_unknown(unknown: list[str], known: int, source: str) -> None:
    """Words with an unknown token would all get one vector, so they are left out."""
    named = ", ".join(repr(word[:40]) for word in unknown[:_NAMED])
    if known < 2:
        raise EigenlexError(
            f"The tokenizer of {source} can spell {known} of the words, and two are needed."
            " Check that its files are there, and that the words are in the model's language."
        )
    if unknown:
        warn(f"Left out {len(unknown):,} words that the tokenizer cannot spell, such as {named}.")


def _standardize(rows: Array) -> Array:
    """Work in place. A few coordinates of a layer are often huge, and would decide every cosine."""
    rows -= rows.mean(axis=0, dtype=float).astype(np.float32)
    deviations = rows.std(axis=0, dtype=float).astype(np.float32)
    rows /= np.where(deviations > 0, deviations, 1)
    return rows


MAX_PANELS = 60
_COLUMNS = 5
_TITLE_LETTERS = 28


def save_plot(found: Layers, path: Path) -> None:
    """Draw a panel for all questions, and one for each family that has any."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    pooled, *families = found.curves
    curves = [pooled, *(curve for curve in families if curve[0].answered)]
    if len(curves) > MAX_PANELS:
        warn(f"The plot has the first {MAX_PANELS - 1} families. --csv gives them all.")
        del curves[MAX_PANELS:]
    numbers, columns = [score.layer for score in found.layers], min(len(curves), _COLUMNS)
    with styled():
        figure, panels = new_figure(-(-len(curves) // columns), columns, panel=(2.2, 1.9))
        width = max(figure.get_figwidth(), 4.5)
        figure.set_size_inches(width, figure.get_figheight() + 0.9)
        for panel, curve in zip(panels, curves, strict=False):
            accuracy, baseline = zip(*((p.accuracy, p.baseline) for p in curve), strict=True)
            panel.plot(numbers, accuracy, "o-", color=COLORS[0], label="accuracy")
            panel.plot(numbers, baseline, ".--", color=FAINT, label="baseline: nearest to c")
            panel.set_title(literal(curve[0].name[:_TITLE_LETTERS]), fontsize=8.5)
            panel.set(ylim=(-0.03, 1.03), xlabel="layer")
            panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            panel.yaxis.set_major_formatter(PercentFormatter(1))
        for panel in panels[len(curves) :]:
            panel.set_axis_off()
        figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=2)
        figure.suptitle(literal(fill(found.protocol, int(14 * width))), fontsize=8.5)
        save_figure(figure, path)

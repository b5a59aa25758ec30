"""Analogies at each hidden layer of a language model, by way of PyTorch and transformers."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from textwrap import fill
from typing import Any, Literal, NamedTuple

import numpy as np

from eigenlex.analysis.scoring.analogies import ANSWERED, score_analogies
from eigenlex.analysis.scoring.questions import Questions, load_analogies
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_choice, require_whole, warn
from eigenlex.formats.huggingface import hub_name
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.manifest import is_stored
from eigenlex.formats.word_lists import read_word_list
from eigenlex.model.analogies import Analogies
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import Block, Tabular, TextTable, dot_plot, without
from eigenlex.model.search.rules import find_rule
from eigenlex.report.style import COLORS, FAINT, literal, new_figure, save_figure, styled
from eigenlex.runtime.extras import require
from eigenlex.runtime.resources import require_memory
from eigenlex.runtime.threads import report, silence, slices, stage, thread_map
from eigenlex.text.vocabulary import Vocabulary, is_wildcard

Pooling = Literal["mean", "first", "last"]
POOLINGS = {"mean": slice(None), "first": slice(1), "last": slice(-1, None)}
"""Which of a word's tokens are averaged."""
SLOT = "{}"
_BATCH_TOKENS = 512
_PURPOSE = "Running a language model"
TEMPLATE = " {}"
"""The word alone, after a blank, as most words are met in running text."""
MAX_PANELS = 60
_COLUMNS = 5
_TITLE_LETTERS = 28


class Prompt(NamedTuple):
    """A word in the template: the ids of all tokens, and the places of the word's own."""

    tokens: list[int]
    own: list[int]


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """A model of transformers, by its name on the hub or its folder, with its tokenizer.

    The weights are loaded only by `hidden_states`, so that mistakes are found before that.
    """

    source: str
    config: Any
    tokenizer: Any

    @classmethod
    def open(cls, path: Path) -> "LanguageModel":
        """Read a model's settings and tokenizer. Code that comes with a model is never run."""
        if path.is_file():
            raise EigenlexError(
                f"{path} is a file. Pass the folder of a language model, or its name as hf:NAME."
            )
        if path.is_dir() and not (path / "config.json").exists():
            raise EigenlexError(
                f"{path} has no config.json, so it is no language model. Pass a folder that"
                " `save_pretrained` wrote, or a name as hf:NAME."
            )
        source = str(path) if path.exists() else hub_name(path)
        with _transformers(source) as transformers:
            config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        if not hasattr(config, "num_hidden_layers"):
            raise EigenlexError(
                f"{source} is a model of the type {config.model_type}, which has no one stack of"
                " layers. Pass a model of text alone."
            )
        if not tokenizer.is_fast:
            raise EigenlexError(
                f"The tokenizer of {source} cannot say which tokens belong to a word. Pass a model"
                " that has a tokenizer.json."
            )
        return cls(source, config, tokenizer)

    @property
    def depth(self) -> int:
        """The number of the last layer; layer 0 is the input to the first block."""
        return int(self.config.num_hidden_layers)

    def prompts(self, words: Sequence[str], template: str) -> dict[str, Prompt]:
        """Put each word in the template, but for those that the tokenizer has no tokens for."""
        before, _, after = template.partition(SLOT)
        texts = [before + word.replace("_", " ") + after for word in words]
        encoded = self.tokenizer(
            texts, return_offsets_mapping=True, split_special_tokens=True, verbose=False
        )
        # In models like GPT-2 the first position has a huge state that says little of its token.
        # So a text gets the token that starts one, even where the tokenizer leaves that out.
        first, prompts = self.tokenizer.bos_token_id, {}
        start = [] if first is None or first in self.tokenizer("a").input_ids else [first]
        for word, ids, spans in zip(words, encoded.input_ids, encoded.offset_mapping, strict=True):
            low, high = len(before), len(before) + len(word)
            own = [k for k, (left, right) in enumerate(spans) if left < high and right > low]
            if own and all(ids[k] != self.tokenizer.unk_token_id for k in own):
                prompts[word] = Prompt(start + ids, [len(start) + k for k in own])
        if len(prompts) < 2:
            raise EigenlexError(
                f"The tokenizer of {self.source} can spell {len(prompts)} of the words, and two are"
                " needed. Check that its files are there, and that the words are in the model's"
                " language."
            )
        if unknown := [repr(word[:40]) for word in words if word not in prompts]:
            named = f"such as {', '.join(unknown[:5])}"  # They would all get one vector.
            warn(f"Left out {len(unknown):,} words that the tokenizer cannot spell, {named}.")
        # A model without a limit states none, or -1.
        limit = max(getattr(self.config, "max_position_embeddings", None) or 0, 0) or np.inf
        for word, prompt in prompts.items():
            if len(prompt.tokens) > min(limit, self.tokenizer.model_max_length):
                raise EigenlexError(
                    f"With {word[:40]!r} the prompt has {len(prompt.tokens):,} tokens, more than"
                    f" {self.source} reads. Shorten the --template, or leave that word out."
                )
        return prompts

    def hidden_states(
        self, prompts: Sequence[Prompt], layers: Sequence[int], pooling: str, *, untrained: bool
    ) -> Array:
        """Return the words' vectors, of the shape (layers, words, dimensions)."""
        torch, network = require("torch", "layers", _PURPOSE), self._network(untrained=untrained)
        states = np.empty((len(layers), len(prompts), self.config.hidden_size), np.float32)

        def read(tokens: Any, *, add_input: bool = False) -> Any:
            with torch.inference_mode():
                hidden = network(input_ids=tokens, output_hidden_states=True).hidden_states
                if add_input:  # The last layer is then listed twice, before and after its norm.
                    return network.get_input_embeddings()(tokens), *hidden[:-2], hidden[-1]
                return hidden

        def run(batch: list[int]) -> None:
            torch.set_num_threads(1)
            tokens = torch.tensor([prompts[i].tokens for i in batch])
            hidden = read(tokens, add_input=lacks_input)
            shape = len(tokens[0]), states.shape[2]
            if [state.shape[1:] for state in hidden] != [shape] * (self.depth + 1):
                raise EigenlexError(
                    f"{self.source}, of the type {self.config.model_type}, does not give one vector"
                    " of one size for each token at each layer. Pass a model of another type."
                )
            kept = np.stack([hidden[layer].numpy() for layer in layers])
            for row, i in enumerate(batch):
                states[:, i] = kept[:, row, prompts[i].own[POOLINGS[pooling]]].mean(axis=1)

        threads = torch.get_num_threads()
        try:
            with _transformers(self.source):
                # Some models, such as Mamba, list no input to the first block. Only a block lets a
                # token's state depend on a token further off.
                token = prompts[0].tokens[prompts[0].own[0]]
                probes = (torch.tensor([[k, token, token]]) for k in (token, abs(token - 1)))
                lacks_input = not torch.equal(*(read(probe)[0][0, -1] for probe in probes))
                thread_map(run, _batches(prompts))
        finally:
            torch.set_num_threads(threads)
        return states

    def _network(self, *, untrained: bool) -> Any:
        """Return the stack of layers without any head; of an encoder and a decoder, the first."""
        torch = require("torch", "layers", _PURPOSE)
        options = {"dtype": torch.float32, "trust_remote_code": False}
        with _transformers(self.source) as transformers, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            alone = "".join(self.config.architectures or ()).endswith("EncoderModel")
            kind = transformers.AutoModelForTextEncoding if alone else transformers.AutoModel
            if untrained:
                network, absent = kind.from_config(self.config, **options), []
            else:
                network, loaded = kind.from_pretrained(
                    self.source, output_loading_info=True, **options
                )
                absent = sorted(loaded["missing_keys"])
        if network.main_input_name != "input_ids":
            raise EigenlexError(f"{self.source} does not read text. Pass a language model.")
        # transformers fills in absent weights at random.
        if absent := [name for name in absent if not name.startswith(("pooler.", "decoder."))]:
            raise EigenlexError(
                f"{self.source} lacks {len(absent):,} of its weights, such as {absent[0]}."
                " Save or download it again."
            )
        return (network.get_encoder() if self.config.is_encoder_decoder else network).eval()


def _batches(prompts: Sequence[Prompt]) -> list[list[int]]:
    """Group prompts of one length, which need no padding."""
    lengths, batches = [len(prompt.tokens) for prompt in prompts], []
    order = sorted(range(len(prompts)), key=lengths.__getitem__)
    for length, group in groupby(order, key=lengths.__getitem__):
        ids = list(group)
        batches += [ids[part] for part in slices(len(ids), max(1, _BATCH_TOKENS // length))]
    return batches


@contextmanager
def _transformers(source: str) -> Iterator[Any]:
    """Yield transformers, kept from printing, and turn its failures into one message."""
    require("torch", "layers", _PURPOSE)
    transformers = require("transformers", "layers", _PURPOSE)
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    except (EigenlexError, MemoryError):
        raise
    except Exception as error:  # The types depend on the model, its files and the HTTP library.
        reason = (str(error).strip() or repr(error)).splitlines()[0]
        raise EigenlexError(
            f"Cannot run {source} as a language model ({reason}). Check its name or its files."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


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
    """The score of one `layer`, in all and by family; layer 0 is the input to the first block.

    `accuracy` is right answers over those answered, or None if there is none. `baseline` is the
    same for the nearest neighbour of c, which uses no offset (Only-b).
    """

    layer: int
    accuracy: float | None
    baseline: float | None
    families: tuple[LayerFamily, ...]


@dataclass(frozen=True, eq=False)
class Layers(Tabular):
    """The result of `layers`.

    Attributes:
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
            columns = {"family": "{name}", "best layer": "{layer}", **shares, **ANSWERED}
            yield TextTable(best, columns)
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
    baseline = "reverse-only-b" if find_rule(rule).asks == "reverse" else "only-b"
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
                plain = score_analogies(embedding, analogies, rule=baseline)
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


def _standardize(rows: Array) -> Array:
    """Work in place. A few coordinates of a layer are often huge, and would decide every cosine."""
    rows -= rows.mean(axis=0, dtype=float).astype(np.float32)
    deviations = rows.std(axis=0, dtype=float).astype(np.float32)
    rows /= np.where(deviations > 0, deviations, 1)
    return rows


@styled()
def save_plot(found: Layers, path: Path) -> None:
    """Draw a panel for all questions, and one for each family that has any."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    pooled, *families = found.curves
    curves = [pooled, *(curve for curve in families if curve[0].answered)]
    if len(curves) > MAX_PANELS:
        warn(f"The plot has the first {MAX_PANELS - 1} families. --csv gives them all.")
        del curves[MAX_PANELS:]
    numbers, columns = [score.layer for score in found.layers], min(len(curves), _COLUMNS)
    rows = -(-len(curves) // columns)
    figure, panels = new_figure(rows, columns, panel=(2.2, 1.9), count=len(curves))
    width = max(figure.get_figwidth(), 4.5)
    figure.set_size_inches(width, figure.get_figheight() + 0.9)
    for panel, curve in zip(panels, curves, strict=True):
        accuracy, baseline = zip(*((p.accuracy, p.baseline) for p in curve), strict=True)
        panel.plot(numbers, accuracy, "o-", color=COLORS[0], label="accuracy")
        panel.plot(numbers, baseline, ".--", color=FAINT, label="baseline: nearest to c")
        panel.set_title(literal(curve[0].name[:_TITLE_LETTERS]), fontsize=8.5)
        panel.set(ylim=(-0.03, 1.03), xlabel="layer")
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=2)
    figure.suptitle(literal(fill(found.protocol, int(14 * width))), fontsize=8.5)
    save_figure(figure, path)

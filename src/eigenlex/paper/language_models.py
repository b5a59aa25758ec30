"""A word's vector at each hidden layer of a language model, by way of PyTorch and transformers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.huggingface import hub_name
from eigenlex.runtime.extras import require
from eigenlex.runtime.threads import slices, thread_map

Pooling = Literal["mean", "first", "last"]
POOLINGS = {"mean": slice(None), "first": slice(1), "last": slice(-1, None)}
"""Which of a word's tokens are averaged."""
SLOT = "{}"
_BATCH_TOKENS = 512
_PURPOSE = "Running a language model"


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
        start, prompts = self._start(), {}
        for word, ids, spans in zip(words, encoded.input_ids, encoded.offset_mapping, strict=True):
            low, high = len(before), len(before) + len(word)
            own = [k for k, (left, right) in enumerate(spans) if left < high and right > low]
            if own and all(ids[k] != self.tokenizer.unk_token_id for k in own):
                prompts[word] = Prompt(start + ids, [len(start) + k for k in own])
        # A model without a limit states none, or -1.
        limit = max(getattr(self.config, "max_position_embeddings", None) or 0, 0) or np.inf
        for word, prompt in prompts.items():
            if len(prompt.tokens) > min(limit, self.tokenizer.model_max_length):
                raise EigenlexError(
                    f"With {word[:40]!r} the prompt has {len(prompt.tokens):,} tokens, more than"
                    f" {self.source} reads. Shorten the --template, or leave that word out."
                )
        return prompts

    def _start(self) -> list[int]:
        """Return the token that starts a text, if there is one and the tokenizer leaves it out.

        In models like GPT-2 the first position has a huge state that says little of its token.
        """
        start = self.tokenizer.bos_token_id
        return [] if start is None or start in self.tokenizer("a").input_ids else [start]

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
            if [s.shape[1:] for s in hidden] != [(len(tokens[0]), states.shape[2])] * (
                self.depth + 1
            ):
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

"""`layers`, against a plain loop over tiny models that are made here."""

import csv
import io
import shutil
import sys

import numpy as np
import pytest

import eigenlex
from eigenlex import layers

STEMS = ["walk", "talk", "jump", "play", "look", "call"]
WORDS = [stem + ending for stem in STEMS for ending in ("", "ed", "ings")]
QUESTIONS = {ending: [(stem, stem + ending) for stem in STEMS] for ending in ("ed", "ings")}
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def transformers():
    pytest.importorskip("torch", reason="needs the extra 'layers'")
    return pytest.importorskip("transformers", reason="needs the extra 'layers'")


@pytest.fixture(scope="module")
def models(transformers, tmp_path_factory):
    """Folders of an encoder, a decoder and a model that has both."""
    import tokenizers
    import torch

    pieces = ["[UNK]", "[S]", "[E]", "we", "say", "here", *STEMS, "##ed", "##ing", "##s"]
    size = {"vocab_size": len(pieces), "bos_token_id": 1, "eos_token_id": 2}
    bert = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 32}
    configs = {
        "bert": transformers.BertConfig(num_hidden_layers=3, **bert, **size),
        "gpt2": transformers.GPT2Config(n_layer=3, n_embd=16, n_head=2, n_positions=12, **size),
        "t5": transformers.T5Config(num_layers=3, d_model=16, d_kv=8, d_ff=32, num_heads=2, **size),
        "xlnet": transformers.XLNetConfig(n_layer=3, d_model=16, n_head=2, d_inner=32, **size),
        "mamba": transformers.MambaConfig(num_hidden_layers=3, hidden_size=16, **size),
        "rwkv": transformers.RwkvConfig(num_hidden_layers=3, hidden_size=16, **size),
    }
    folder = tmp_path_factory.mktemp("language-models")
    for name, config in configs.items():
        ids = {piece: k for k, piece in enumerate(pieces)}
        inner = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
        inner.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
        if name != "gpt2":
            inner.post_processor = tokenizers.processors.TemplateProcessing(
                single="[S] $A [E]", special_tokens=[("[S]", 1), ("[E]", 2)]
            )
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=inner, unk_token="[UNK]", bos_token="[S]"
        ).save_pretrained(folder / name)
        torch.manual_seed(1)
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
    shutil.copytree(folder / "t5", folder / "t5-encoder")
    transformers.T5EncoderModel.from_pretrained(folder / "t5").save_pretrained(
        folder / "t5-encoder"
    )
    return folder


def plain_loop(transformers, folder, words, before, after):
    """Returns, for each word, its tokens' states, of the shape (layers, tokens, dimensions)."""
    import torch

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModel.from_pretrained(folder).eval()
    network = network.encoder if folder.name == "t5" else network
    for word in words:
        lead, own, rest = (
            tokenizer(text, add_special_tokens=False).input_ids for text in (before, word, after)
        )
        ids = [1, *lead, *own, *rest, *[2] * (folder.name != "gpt2")]
        with torch.no_grad():
            hidden = network(torch.tensor([ids]), output_hidden_states=True).hidden_states
        yield torch.cat(hidden)[:, 1 + len(lead) : 1 + len(lead) + len(own)].numpy()


def stacked(found):
    return np.array([embedding.vectors for embedding in found.embeddings.values()])


@pytest.mark.parametrize("name", ["bert", "gpt2", "t5", "xlnet"])
def test_vectors_are_those_of_a_plain_loop(transformers, models, name):
    states = list(plain_loop(transformers, models / name, WORDS, "we say", "here"))
    assert {state.shape[1] for state in states} == {1, 2, 3}
    options = {"word_list": WORDS, "template": "we say {} here", "standardize": False}
    for pooling, pool in {
        "mean": lambda state: state.mean(axis=1),
        "first": lambda state: state[:, 0],
        "last": lambda state: state[:, -1],
    }.items():
        found = layers(models / name, QUESTIONS, pooling=pooling, **options)
        expected = np.stack([pool(state) for state in states], axis=1)
        np.testing.assert_allclose(stacked(found), expected, atol=1e-4)
    assert (found.words, found.split) == (18, 12)


def test_an_encoder_that_was_saved_alone(models):
    alone, whole = (layers(models / name, QUESTIONS) for name in ("t5-encoder", "t5"))
    np.testing.assert_allclose(stacked(alone), stacked(whole), atol=1e-5)
    assert len(layers(models / "t5-encoder", QUESTIONS, untrained=True).layers) == 4


@pytest.mark.parametrize(("name", "blocks"), [("mamba", "layers"), ("rwkv", "blocks")])
def test_a_layer_is_the_input_to_its_block(transformers, models, name, blocks):
    import torch

    network, seen = transformers.AutoModel.from_pretrained(models / name).eval(), []
    for block in getattr(network, blocks):
        block.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    with torch.no_grad():
        last = network(torch.tensor([[1, 6, 2]])).last_hidden_state
    found = layers(models / name, QUESTIONS, word_list=WORDS, standardize=False)
    np.testing.assert_allclose(stacked(found)[:, 0], torch.cat([*seen, last])[:, 1], atol=1e-5)


def test_scores_are_those_of_the_standardised_loop(transformers, models):
    states = plain_loop(transformers, models / "gpt2", WORDS, "", "")
    raw = np.stack([state.mean(axis=1) for state in states], axis=1)
    expected = (raw - raw.mean(axis=1, keepdims=True)) / raw.std(axis=1, keepdims=True)
    found = layers(models / "gpt2", QUESTIONS, word_list=WORDS)
    np.testing.assert_allclose(stacked(found), expected, atol=1e-3)
    assert [score.layer for score in found.layers] == [0, 1, 2, 3]
    for score, rows in zip(found.layers, expected, strict=True):
        vectors = eigenlex.Embedding(WORDS, rows)
        full, plain = (eigenlex.evaluate(vectors, QUESTIONS, rule=r) for r in ("add", "only-b"))
        assert (score.accuracy, score.baseline) == (full.accuracy, plain.accuracy)
        assert [f.accuracy for f in score.families] == [f.accuracy for f in full.families]
    assert found.layers[0].accuracy > found.layers[0].baseline


def test_threads_change_no_bit_and_no_state_of_torch(models):
    import torch

    before, runs = (torch.get_num_threads(), torch.get_rng_state().tolist()), []
    for threads in (1, 3):
        with eigenlex.using(threads=threads):
            runs.append(stacked(layers(models / "bert", QUESTIONS, untrained=True)))
    assert np.array_equal(*runs)
    assert before == (torch.get_num_threads(), torch.get_rng_state().tolist())
    assert not np.allclose(runs[0], stacked(layers(models / "bert", QUESTIONS)), atol=0.1)


def test_words_that_the_tokenizer_cannot_spell_are_left_out(models):
    with pytest.warns(eigenlex.EigenlexWarning, match="'zebra'"):
        found = layers(models / "bert", [*QUESTIONS["ed"], ("zebra", "we_say")])
    assert (found.answered, found.total, found.missing) == (30, 42, ("zebra",))
    assert "we_say" in found.embeddings[0]


def test_the_command_draws_and_saves_a_layer(cli, models, tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "past.txt").write_text("\n".join(map(" ".join, QUESTIONS["ed"])))
    (tmp_path / "words.txt").write_text("\n".join(WORDS))
    command = ("layers", models / "bert", tmp_path / "past.txt")
    listed = (*command, "--word-list", tmp_path / "words.txt")
    scores = cli(*listed, "--json", "--plot", tmp_path / "plot.svg").json["layers"]
    assert "<!-- past -->" in (tmp_path / "plot.svg").read_text()
    told = cli(*listed, "--layer", 2, "-o", tmp_path / "two")
    assert (told.status, told.err) == (0, "")
    assert f"{scores[2]['accuracy']:.1%}" in told.out
    again = cli("evaluate", tmp_path / "two", tmp_path / "past.txt", "--json").json
    assert (again["accuracy"], again["candidates"]) == (scores[2]["accuracy"], 18)
    table = cli(*command, "--word-list", tmp_path / "two", "--max-words", 9, "--csv").out
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [(row["family"], row["answered"]) for row in rows[3:5]] == [("all", "6"), ("past", "6")]


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (("--template", "no place"), "{} once"),
        (("--template", "we " * 20 + "{}"), "Shorten the --template"),
        (("--layer", 4), "from 0 to 3"),
        (("-o", "model"), "--layer"),
        (("--memory", "1M"), "--max-words"),
        (("--plot", "plot.txt"), ".png"),
    ],
)
def test_mistakes_are_refused(cli, models, tmp_path, flags, phrase):
    (tmp_path / "words.txt").write_text("\n".join(WORDS))
    cli("layers", models / "gpt2", "--word-list", tmp_path / "words.txt", *flags).refused(phrase)


def test_a_damaged_model_is_refused(cli, models, tmp_path):
    folder = shutil.copytree(models / "bert", tmp_path / "model")
    config = folder / "config.json"
    config.write_text(config.read_text().replace('_layers": 3', '_layers": 4'))
    with pytest.raises(eigenlex.EigenlexError, match=r"lacks \d+ of its weights"):
        layers(folder, QUESTIONS)
    with pytest.raises(eigenlex.EigenlexError, match="at least two words"):
        layers(folder, QUESTIONS, word_list=[])
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(eigenlex.EigenlexError, match="Cannot run"):
        layers(folder, QUESTIONS)


def test_what_is_no_language_model_and_a_missing_extra_are_named(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    cli("layers", tmp_path).refused("no config.json")
    cli("layers", tmp_path / "absent").refused("does not exist")
    (tmp_path / "config.json").write_text("{}")
    cli("layers", tmp_path).refused("the extra 'layers'", "pip install")

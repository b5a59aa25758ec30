"""The public surface as it is today. Run this file to add what is new to `surface.json`."""

import contextlib
import dataclasses
import inspect
import io
import json
import pkgutil
import re
import tempfile
import warnings
from pathlib import Path

import english
import numpy as np

import eigenlex
from eigenlex.cli.app import VERBS, build_app, run

PINS = Path(__file__).parents[1] / "surface.json"
RECORDS = """
    analysis.comparison.results.Group analysis.comparison.results.WordChange
    analysis.comparison.results.Usage analysis.comparison.results.GroupUsage
    analysis.comparison.passages.Passage analysis.word_sets.weat.Association
    analysis.comparison.side_by_side.GroupPosition analysis.comparison.side_by_side.GroupEffect
    analysis.documents.Hit
    paper.layers.LayerScore paper.layers.LayerFamily
    paper.ablation.FamilyAblation analysis.attributes.results.HeldOut
    analysis.attributes.results.Poles analysis.diagnosis.results.Breaker
    analysis.diagnosis.results.FamilyDiagnosis analysis.word_sets.axis.Placed
    analysis.word_sets.axis.SeedPair analysis.scoring.analogies.FamilyScore model.analogies.Family
    model.analogies.Question text.corpus.Origin model.provenance.Provenance text.settings.Reading
    model.settings.Counting model.settings.Fitting paper.claims.verdict.Check
    paper.claims.verdict.Verdict paper.theory.attributes.Coefficients paper.theory.exact.Mode
"""
"""The parts of public results, and the settings that public functions take as keywords."""
INTERNAL = {
    "Corpus": {"ids", "breaks"},
    "Counts": {"wide", "near", "unit"},
    "Documents": {"cut", "filled", "numbers"},
    "Embedding": {"resamples"},
    "Origin": {"from_json"},
    "Reading": {"mended"},
}
"""The engine's own, as their docstrings and the manual say."""
PRIVATE = re.compile(r": (resamples|_)")
SET_LATER = {"Matches": ["unseen"], "UnknownWordError": ["word", "suggestions"]}
BUILT_BY_USERS = {
    "JointModel",
    "Word2Vec",
    "AttributeModel",
    "CorrelatedModel",
    "TernaryModel",
    "Embedding",
    "Vocabulary",
}
STRENGTHS = "--strengths 0.3,0.5,0.7"
WEAT = "--x king,prince,boy --y queen,princess,girl --a he,man --b she,woman"
KEYED_BY_DATA = (
    *(".seconds", ".fields", ".missing", ".measured", ".values", "axis.baseline"),
    *("words[].uses", "words[].documents", "words[].clusters"),
)
COMMANDS = [
    "demo -o demo",
    "train corpus.txt -o model --dim 8 --bootstrap 3",
    "count 2025.txt -o old",
    "count 2026.txt --vocabulary old -o new",
    "merge old new -o both",
    "neighbors model kingly --unseen",
    "neighbors model king queen",
    "similarity model king queen kingly --unseen",
    "analogy model man kingly woman --unseen",
    "evaluate model questions-words.txt --offsets",
    "evaluate model rated.txt",
    "evaluate model questions-words.txt --dim 4,8 --principal-axes",
    "export model vectors.txt",
    "encode model corpus.txt -o documents.npy",
    "search model corpus.txt --query king",
    "relations squares.txt",
    "relations paradigms.txt",
    "compare speeches.csv --by party --cluster president --words king,queen",
    "passages speeches.csv --words king,queen --top 2",
    f"weat model {WEAT}",
    "axis speeches.csv he:she --by party --words king,queen",
    f"weat speeches.csv {WEAT} --by party",
    "info model",
    "info old",
    "axis model he:she man:woman",
    "report model -o page.html --questions questions-words.txt",
    "diagnose model questions-words.txt",
    "diagnose model --analogy man king woman engineer",
    "ablate corpus.txt questions-words.txt --dim 8",
    f"spectrum {STRENGTHS} --target pmi",
    f"simulate {STRENGTHS} --pairs 20000 -o sample",
    "attributes sample/corpus.txt -o found.csv --held-out",
    "reproduce -o paper --only C1 --attributes 6 --draws 1",
    "reproduce -o beyond --beyond --only richer",
    "fetch",
]


def parameters(name, function):
    """One entry for each parameter, with its place if it has one, and its default."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, p in enumerate(given):
        where = {p.KEYWORD_ONLY: "*", p.VAR_KEYWORD: "**"}.get(p.kind, place)
        yield f"{name}({where}: {p.name}{'' if p.default is p.empty else f'={p.default!r}'})"


def members(name, kind):
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    fields += SET_LATER.get(name, [])
    inherited = {
        m for base in (Exception, tuple, list) if issubclass(kind, base) for m in dir(base)
    }
    for member in {*dir(kind), *fields} - inherited - INTERNAL.get(name, set()):
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isroutine(value := getattr(kind, member, None)) and callable(value):
                yield from parameters(f"{name}.{member}", value)


def python_names():
    for name in eigenlex.__all__:
        value = getattr(eigenlex, name)
        yield name
        if inspect.isclass(value):
            yield from members(name, value)
        if inspect.isfunction(value) or name in BUILT_BY_USERS:
            yield from (entry for entry in parameters(name, value) if not PRIVATE.search(entry))
    for path in RECORDS.split():
        yield from members(path.rpartition(".")[2], pkgutil.resolve_name(f"eigenlex.{path}"))


def flags():
    app = build_app()
    for verb in VERBS:
        for argument in app[verb].assemble_argument_collection(
            default_parameter=app.default_parameter
        ):
            if not argument.children:
                yield from (f"{verb} {name}" for name in argument.names)
                yield from (f"{verb} {argument.name} {c}" for c in argument.get_choices() or ())


def keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(KEYED_BY_DATA):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys(item, f"{path}.{key}")


def write_forms(path, sizes):
    """Vectors in which each stem has every mixture of some attributes, each of so many values."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((150, 64)) / 8
    for size in sizes:
        rows = (rows[:, None] + rng.standard_normal((size, 64)) / 18).reshape(-1, 64)
    rows += rng.normal(0, 0.01, rows.shape)
    eigenlex.Embedding([f"w{k}" for k in range(len(rows))], rows).export(path, "word2vec")


def json_keys():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        english.write_files(Path())
        Path("rated.txt").write_text("king queen 9\nking man 6\nking nurse 1\nhe she 7\n")
        write_forms("squares.txt", (2, 2))
        write_forms("paradigms.txt", (3,))
        for command in COMMANDS:
            with contextlib.redirect_stdout(io.StringIO()) as out, warnings.catch_warnings():
                assert run([*command.split(), "--json"]) == 0, command
            yield from keys(json.loads(out.getvalue()), command.split()[0])


PARTS = {"python": python_names, "flags": flags, "json": json_keys}

if __name__ == "__main__":
    pinned = json.loads(PINS.read_text(encoding="utf-8")) if PINS.exists() else {}
    joined = {name: sorted({*pinned.get(name, []), *part()}) for name, part in PARTS.items()}
    PINS.write_text(json.dumps(joined, indent=0) + "\n", encoding="utf-8")

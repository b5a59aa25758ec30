"""The verbs, and how a run ends."""

import errno
import gc
import os
import sys
import warnings
from collections.abc import Sequence

import cyclopts

from eigenlex._version import __version__
from eigenlex.errors import EigenlexError, for_command

_GROUPS = {
    "Make vectors": {
        "demo": "What does eigenlex do? A tour on built-in text, offline.",
        "train": "How do I get word vectors from my text, or from stored counts?",
        "count": "How do I count a text once, to train on it many times?",
        "merge": "How do I add the counts of new text to earlier ones?",
        "fetch": "Where do I get a public corpus or question set?",
        "info": "What is this model or file, and how was it made?",
        "export": "How do I use my vectors or counts in another tool?",
    },
    "Ask the vectors": {
        "neighbors": "Which words are nearest to this one?",
        "similarity": "How close is this word to those?",
        "analogy": "A is to B as C is to what?",
        "search": "Which documents are nearest to this word or text?",
        "encode": "What is the vector of each of my documents?",
        "evaluate": "How well do these vectors do on analogies or rated word pairs?",
        "report": "What does this model hold? One page to explore and share.",
    },
    "Study a text": {
        "compare": "Which words do groups or periods use differently?",
        "axis": "Where do words lie on a contrast, such as he:she?",
        "weat": "Do the words X lean more than Y to the words A, against B?",
        "passages": "Where does a word occur, or two together?",
        "relations": "Which families of word pairs share an offset, as plurals do?",
    },
    "Study the theory": {
        "reproduce": "Do the paper's figures and claims hold?",
        "spectrum": "What are the exact eigenvalues of an attribute model?",
        "simulate": "What text, and what analogies, does an attribute model give?",
        "attributes": "Which binary attributes lie behind a text, counts or vectors?",
        "geometry": "What shape do years, places, ratings or a tree take in the vectors?",
        "diagnose": "Why does a family of analogies succeed or fail?",
        "ablate": "Do a family's analogies survive the removal of its own pairs?",
        "layers": "At which layer does a language model solve analogies?",
    },
}
VERBS = {verb: question for verbs in _GROUPS.values() for verb, question in verbs.items()}
"""Verb `name` is the function `name` of a module of `cli/verbs`, imported only when it is run."""
_MODULES = {
    **dict.fromkeys(("neighbors", "similarity", "analogy", "evaluate"), "queries"),
    **dict.fromkeys(("encode", "search"), "documents"),
    **dict.fromkeys(("spectrum", "simulate", "reproduce", "demo"), "theory"),
    **dict.fromkeys(("compare", "axis", "weat", "passages"), "study"),
    **dict.fromkeys(("attributes", "geometry", "diagnose", "ablate"), "explain"),
    **dict.fromkeys(("relations", "layers"), "explain"),
    **dict.fromkeys(("count", "merge"), "train"),
}
_READ_TEXT = {"train", "study", "documents", "explain", "theory", "report"}
"""The modules whose verbs read text."""


def build_app() -> cyclopts.App:
    """Return the command."""
    app = cyclopts.App(
        name="eigenlex",
        help="Word vectors by eigendecomposition. Start with `eigenlex demo`.",
        version=__version__,
        default_parameter=cyclopts.Parameter(negative=(), show_default=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for title, verbs in _GROUPS.items():
        group = cyclopts.Group.create_ordered(title)
        for place, (verb, question) in enumerate(verbs.items()):
            path = f"eigenlex.cli.verbs.{_MODULES.get(verb, verb)}:{verb}"
            app.command(path, name=verb, help=question, group=group, sort_key=place)
    app["--help"].group = app["--version"].group = cyclopts.Group.create_ordered("Help")
    return app


def dashes_as_paths(arguments: Sequence[str]) -> list[str]:
    """Spell `-`, standard input, as the equal path `./-`, which the parser takes for no flag."""
    reads_text = bool(arguments) and _MODULES.get(arguments[0], arguments[0]) in _READ_TEXT
    return ["./-" if reads_text and word == "-" else word for word in arguments]


def run(arguments: Sequence[str]) -> int:
    """Run the command and return its exit status. A user's mistake is one message."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: _tell(f"warning: {for_command(text)}")
            build_app()(dashes_as_paths(arguments), exit_on_error=False, print_error=False)
            sys.stdout.flush()
    except cyclopts.CycloptsError as error:
        _tell(f"error: {_plainly(error)} See --help.")
        return 2
    except (EigenlexError, OSError) as error:
        invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
        # A pipe was closed, as `head` does once it has what it wants.
        if isinstance(error, BrokenPipeError) or (invalid and sys.platform == "win32"):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        _tell(f"error: {for_command(error)}")
        return 1
    except MemoryError as error:
        _tell(f"error: Out of memory ({error}). Lower --contexts, --max-words or --dim.")
        return 1
    except KeyboardInterrupt:
        _tell("interrupted")
        return 130
    return 0


def main() -> None:
    """Run the command from the shell."""
    # Windows writes its old code page to a file or a pipe, which lacks most letters.
    utf8 = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
    for output in (sys.stdout, sys.stderr):
        if hasattr(output, "reconfigure"):  # A word that the terminal lacks must not end the run.
            output.reconfigure(encoding="utf-8" if utf8 else None, errors="backslashreplace")
    # Imports and vocabularies make many objects and few cycles, so searching them is wasted time.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def _plainly(error: cyclopts.CycloptsError) -> str:
    """Reword the two complaints that the parser makes in its own terms."""
    if isinstance(error, cyclopts.UnusedCliTokensError):
        extra = " ".join(error.unused_tokens or ())
        return f"Did not expect {extra}. A list has commas and no blanks, as in 0.2,0.5."
    absent = isinstance(error, cyclopts.MissingArgumentError) and error.keyword is None
    if absent and error.argument and not (error.argument.tokens or error.unused_tokens):
        return f"{' or '.join(error.argument.names)} is missing."
    return str(error)


def _tell(message: str) -> None:
    from eigenlex.cli.render import printable

    sys.stderr.write(printable(message) + "\n")

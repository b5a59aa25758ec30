"""The verbs, and how a run ends."""

import errno
import gc
import os
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter, UnusedCliTokensError

from eigenlex._version import __version__
from eigenlex.errors import EigenlexError, for_command

VERBS = {
    "demo": "Run the whole pipeline on built-in input, offline.",
    "train": "Turn text, or stored counts, into word vectors.",
    "count": "Turn text into stored counts, to train on many times.",
    "merge": "Add stored counts over one vocabulary.",
    "neighbors": "List the words nearest to a word.",
    "similarity": "Give the cosine of a word with others, with intervals.",
    "analogy": "A is to B as C is to what?",
    "evaluate": "Score vectors on analogies or rated word pairs.",
    "encode": "Turn documents into vectors.",
    "search": "List the documents nearest to a word or a text.",
    "export": "Write vectors or counts in another tool's format.",
    "info": "Say what a stored thing is and how it was made.",
    "axis": "Rank words along a contrast given by seed words.",
    "weat": "Test whether two sets of words lean to two others.",
    "compare": "Test every word for a difference in use between groups or periods.",
    "passages": "Show where a word occurs, or two occur together.",
    "report": "Write one self-contained page about a model.",
    "relations": "Find the families of word pairs that share an offset.",
    "attributes": "Recover the binary attributes behind counts or vectors.",
    "diagnose": "Say how additive each family's PMI rows are.",
    "ablate": "Remove a family's pairs and score it again.",
    "spectrum": "List the exact eigenvalues of an attribute model.",
    "simulate": "Sample text, with its questions, from an attribute model.",
    "reproduce": "Draw the paper's figures and test its claims.",
    "layers": "Score each layer of a language model on analogies.",
    "fetch": "Download a public corpus or question set.",
}
"""Verb `name` is the function `name` of a module of `cli/verbs`, imported only when it is run."""
_MODULES = {
    **dict.fromkeys(("neighbors", "similarity", "analogy"), "queries"),
    **dict.fromkeys(("encode", "search"), "documents"),
    **dict.fromkeys(("spectrum", "simulate"), "theory"),
    "merge": "count",
}
_READ_TEXT = {
    "compare",
    "passages",
    "encode",
    "search",
    "train",
    "count",
    "attributes",
    "ablate",
    "reproduce",
    "diagnose",
    "report",
}


def build_app() -> App:
    """Return the command."""
    app = App(
        name="eigenlex",
        help="Word vectors by eigendecomposition.",
        version=__version__,
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, (verb, summary) in enumerate(VERBS.items()):
        module = _MODULES.get(verb, verb)
        app.command(f"eigenlex.cli.verbs.{module}:{verb}", name=verb, help=summary, sort_key=place)
    return app


def dashes_as_paths(arguments: Sequence[str]) -> list[str]:
    """Spell `-`, standard input, as the equal path `./-`, which the parser takes for no flag."""
    reads_text = bool(arguments) and arguments[0] in _READ_TEXT
    return ["./-" if reads_text and word == "-" else word for word in arguments]


def run(arguments: Sequence[str]) -> int:
    """Run the command and return its exit status. A user's mistake is one message."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: _tell(f"warning: {for_command(text)}")
            build_app()(dashes_as_paths(arguments), exit_on_error=False, print_error=False)
            sys.stdout.flush()
    except CycloptsError as error:
        _tell(f"error: {_plainly(error)} See --help.")
        return 2
    except (EigenlexError, OSError) as error:
        if _reader_left(error):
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


def _reader_left(error: Exception) -> bool:
    """Say whether a pipe was closed, as `head` does once it has what it wants."""
    invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (invalid and sys.platform == "win32")


def _plainly(error: CycloptsError) -> str:
    """Reword the two complaints that the parser makes in its own terms."""
    if isinstance(error, UnusedCliTokensError):
        extra = " ".join(error.unused_tokens or ())
        return f"Did not expect {extra}. A list has commas and no blanks, as in 0.2,0.5."
    absent = isinstance(error, MissingArgumentError) and error.keyword is None
    if absent and error.argument and not (error.argument.tokens or error.unused_tokens):
        return f"{' or '.join(error.argument.names)} is missing."
    return str(error)


def _tell(message: str) -> None:
    sys.stderr.write(f"{message}\n")

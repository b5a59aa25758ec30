"""`eigenlex reproduce`."""

from pathlib import Path
from typing import Annotated, TypedDict

from cyclopts import Parameter

from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.flags import given
from eigenlex.cli.render import Reply, extended, verb
from eigenlex.cli.verbs.theory import parse_numbers
from eigenlex.errors import EigenlexError, flag


class PaperFlags(TypedDict, total=False):
    """What can be changed from the paper.

    Attributes:
        attributes: The number of attributes d in most panels, from 6 to 9 (default 8).
        draws: How many random models each mean is over (default: as in the paper, up to 50).
        epsilon: The ε of log(M + ε) (default 0.01).
        noise: The scales σ of the noise (default 0.25,0.5,1,2).
        dim: The largest dimension K for the corpus (default 2,000).
    """

    attributes: int
    draws: int
    epsilon: float
    noise: str
    dim: int


@verb()
def reproduce(
    *,
    output: flags.Output,
    corpus: flags.Paths = None,
    questions: Path | None = None,
    only: str | None = None,
    seed: int = 0,
    paper: Annotated[PaperFlags | None, Parameter(name="*", group="The paper's parameters")] = None,
    text: flags.TextFlags = None,
    beyond: bool = False,
    vectors: list[Path] | None = None,
    norms: Path | None = None,
    threads: flags.Threads = None,
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Draw the paper's figures and test its claims.

    Args:
        corpus: Text for the panels that the paper draws from Wikipedia.
        questions: Its analogies (default: the built-in English ones).
        only: Run one figure, claim or study, such as `figure-6`, `table-1` or `C4`.
        seed: Settles every random choice (default 0).
        beyond: Run the studies of the paper's open questions instead.
        vectors: With --beyond, another tool's vectors to study; may be repeated.
        norms: With --beyond, a folder of word features to score attributes against.
    """
    from eigenlex.paper import reproduce as run

    options, studied = given(paper, text), given({"vectors": vectors, "norms": norms})
    if beyond and options:
        reason = "is for the paper's figures. Leave it out, or leave out --beyond."
        raise EigenlexError(f"{flag(next(iter(options)))} {reason}")
    if studied and not beyond:
        reason = "is for the open questions. Pass --beyond too."
        raise EigenlexError(f"{flag(next(iter(studied)))} {reason}")
    if "noise" in options:
        options["noise"] = parse_numbers("noise", options["noise"])
    options |= {"corpus": corpus, "questions": questions, "only": only, "seed": seed}
    with working(threads=threads) as seconds:
        if beyond:
            findings = run.run_beyond(output, overwrite=overwrite, **options, **studied)
            return Reply(findings, [run.summary(findings)])
        found = run.reproduce(output, overwrite=overwrite, **options)
    return extended(found, [*found._text(only), f"{seconds['total']:.1f} s"], seconds=seconds)

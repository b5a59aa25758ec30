"""`eigenlex reproduce`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cyclopts import Parameter

from eigenlex.cli import flags
from eigenlex.cli.console import working
from eigenlex.cli.flags import given
from eigenlex.cli.render import Reply, verb
from eigenlex.cli.verbs.theory import parse_numbers
from eigenlex.errors import EigenlexError, flag
from eigenlex.formats.storage.atomic import check_folder


@Parameter(name="*", group="The paper's parameters")
@dataclass(frozen=True, kw_only=True)
class PaperFlags:
    """What can be changed from the paper.

    Attributes:
        attributes: The number of attributes d in most panels, from 6 to 9 (default 8).
        draws: How many random models each mean is over (default: as in the paper, up to 50).
        epsilon: The ε of log(M + ε) (default 0.01).
        noise: The scales σ of the noise (default 0.25,0.5,1,2).
        dim: The largest dimension K for the corpus (default 2,000).
    """

    attributes: int | None = None
    draws: int | None = None
    epsilon: float | None = None
    noise: str | None = None
    dim: int | None = None


@verb()
def reproduce(
    *,
    output: flags.Output,
    corpus: flags.Paths = None,
    questions: Path | None = None,
    only: str | None = None,
    seed: int = 0,
    paper: PaperFlags | None = None,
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
    common = {"corpus": corpus, "questions": questions, "only": only, "seed": seed}
    options = given(vars(paper) if paper else None, text)
    if beyond:
        _refuse(list(options), "is for the paper's figures. Leave it out, or leave out --beyond.")
        with working(threads=threads):
            result, summary = _studies(output, overwrite, common, vectors or (), norms)
    else:
        unused = [name for name, value in (("vectors", vectors), ("norms", norms)) if value]
        _refuse(unused, "is for the open questions. Pass --beyond too.")
        if "noise" in options:
            options["noise"] = parse_numbers("noise", options["noise"])
        result, summary = _paper(output, threads, {**common, **options, "overwrite": overwrite})
    return Reply(result, [summary])


def _refuse(flags: list[str], reason: str) -> None:
    if flags:
        raise EigenlexError(f"{flag(flags[0])} {reason}")


def _paper(output: Path, threads: int | None, options: dict[str, Any]) -> tuple[object, str]:
    from eigenlex.paper import reproduce as paper
    from eigenlex.paper.claims import CLAIMS

    with working(threads=threads) as seconds:
        found = paper.reproduce(output, **options)
    only, lines = options["only"], []
    for name, verdict in found.verdicts.items():
        if only in (None, name):
            lines.append(f"{name}  {verdict.word:<9}  {CLAIMS[name].statement}")
        if only == name or verdict.holds is False:
            lines += [f"{'':15}{line}" for line in (*verdict.findings, *verdict.remarks)]
    if found.not_run:
        lines.append(f"Not run, for want of --corpus and --questions: {'; '.join(found.not_run)}.")
    if only is None:
        lines.append(f"Wrote {output / paper.PAGE}, and each figure beside it as PNG, PDF and CSV.")
    elif found.files:
        lines.append(f"Wrote {', '.join(map(str, found.files))}.")
    return {**found.as_dict(), "seconds": seconds}, "\n".join([*lines, f"{seconds['total']:.1f} s"])


def _studies(
    output: Path,
    overwrite: bool,
    common: dict[str, Any],
    vectors: Sequence[Path],
    norms: Path | None,
) -> tuple[object, str]:
    from eigenlex.paper import reproduce as run

    patterns = [
        "findings.*",
        *(f"{name}-*" for name in run.STUDIES if common["only"] in (None, name)),
    ]
    check_folder(
        output, [p.name for one in patterns for p in output.glob(one)], overwrite=overwrite
    )
    result = run.run_beyond(output, vectors=vectors, norms=norms, **common)
    return result, run.summary(result)

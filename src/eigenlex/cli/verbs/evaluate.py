"""`eigenlex evaluate`."""

from typing import Annotated, Literal

from cyclopts import CoercionError, Parameter, convert

from eigenlex.analysis.scoring import evaluate as scoring
from eigenlex.cli import flags
from eigenlex.cli.render import Reply, extended, verb, working
from eigenlex.errors import EigenlexError
from eigenlex.model.embedding import Embedding
from eigenlex.runtime.threads import stage


@verb(csv=True)
def evaluate(
    vectors: flags.Vectors,
    questions: flags.Questions = None,
    /,
    *,
    rule: str = "add",
    exclude: flags.Exclude = None,
    max_words: flags.MaxWords = None,
    dim: Annotated[list[str] | None, Parameter(negative=())] = None,
    principal_axes: bool = False,
    offsets: bool = False,
    intervals: flags.Intervals = None,
    threads: flags.Threads = None,
    device: Literal["cpu", "cuda"] | None = None,
) -> Reply:
    """Score vectors on analogies or rated word pairs.

    Args:
        rule: `add` (3CosAdd, the default), `mul` (3CosMul), `avg` (3CosAvg), `paper` (the
            nearest vector), or one of Linzen's baselines: `vanilla`, `only-b`, `ignore-a`,
            `add-opposite`, `reverse` or `reverse-only-b`.
        dim: Use only this many dimensions. A list, such as `50,100,300`, scores each.
        principal_axes: Centre the vectors and turn them to their principal axes first. Most other
            tools' vectors need this with --dim, since their coordinates come in no order.
        offsets: Also give each family's OCS and PCS: how parallel its pairs' offsets are.
        device: `cpu` (default), or `cuda` for an NVIDIA GPU.
    """
    try:
        dims = [convert(int, [cell.strip()]) for text in dim or () for cell in text.split(",")]
    except CoercionError:
        raise EigenlexError(
            "--dim needs whole numbers with commas between them, such as 50,100;"
            f" got {','.join(dim or ())!r:.80}."
        ) from None
    with working(threads=threads, device=device), stage("evaluate"):
        model = Embedding.load(vectors)
        scores = scoring.evaluate(
            model,
            questions,
            rule=rule,
            max_words=max_words,
            dim=dims or [model.dim],
            principal_axes=principal_axes,
            exclude=exclude,
            offsets=offsets,
            intervals=intervals,
        )
    return extended(scores, before=flags.question_note(questions))

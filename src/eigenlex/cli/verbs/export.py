"""`eigenlex export`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenlex.analysis.scoring.evaluate import on_principal_axes, warn_if_unordered
from eigenlex.cli import flags
from eigenlex.cli.render import Reply, verb, working
from eigenlex.engine.inputs import input_kind, open_counts
from eigenlex.errors import EigenlexError, require_choice
from eigenlex.formats.count_files import COUNT_FORMATS, count_format_for
from eigenlex.formats.exporting import EXPORT_FORMATS, format_for
from eigenlex.formats.storage.atomic import refuse_existing
from eigenlex.formats.storage.manifest import is_stored
from eigenlex.model.embedding import Embedding


@verb()
def export(
    source: Path,
    /,
    out: Annotated[Path, Parameter(name=["--output", "-o"])],
    *,
    format: str | None = None,
    dim: flags.Dim = None,
    principal_axes: bool = False,
    blank: str | None = None,
    input_header: Annotated[bool | None, Parameter(negative="--no-input-header")] = None,
    encoding: str | None = None,
    errors: str = "strict",
    overwrite: flags.Overwrite = False,
) -> Reply:
    """Write vectors or counts in another tool's format.

    Args:
        source: A model, counts, or another tool's vectors.
        out: The file to write; for `projector`, `model2vec` and `model`, the folder. A name that
            ends in .gz, .bz2, .xz or .zst is compressed.
        format: For vectors `word2vec` (the default, unless the name ends in .bin, .csv or .npz),
            `word2vec-binary`, `glove`, `projector`, `csv`, `numpy`, `model2vec` (which
            sentence-transformers loads too), or our own `model`. For counts `tsv` (the default) or
            `scipy`.
        principal_axes: Centre the vectors and turn them to their principal axes first; most other
            tools' vectors need this with --dim.
        blank: What replaces a blank inside a word, which word2vec and GloVe cannot hold.
        input_header: Whether the source's first line gives its size, where that is ambiguous.
        encoding: The encoding of the source's words, if it is not UTF-8.
        errors: `replace` spells bytes of the source that do not decode as escapes.
    """
    if format is not None:
        require_choice("--format", format, (*EXPORT_FORMATS, "model", *COUNT_FORMATS))
    if format not in {"projector", "model2vec", "model"}:
        refuse_existing(out, overwrite=overwrite)
    if is_stored(source) and (input_header, encoding, errors) != (None, None, "strict"):
        raise EigenlexError("--input-header, --encoding and --errors are for another tool's file.")
    with working():
        may_be_counts = is_stored(source) or format in COUNT_FORMATS
        if may_be_counts and input_kind(source) == "counts" and (counts := open_counts(source)):
            format = format or count_format_for(out)
            if (dim, blank) != (None, None) or principal_axes or format not in COUNT_FORMATS:
                raise EigenlexError(
                    f"{source} holds counts, which take only --format tsv or scipy. Make vectors"
                    " of them with `eigenlex train`."
                )
            counts.export(out, format, overwrite=overwrite)
        else:
            format = format or format_for(out)
            if is_stored(source):
                model = Embedding.load(source)
            else:
                no_header = None if input_header is None else not input_header
                model = Embedding.load_word2vec_format(
                    source, no_header=no_header, encoding=encoding, unicode_errors=errors
                )
            model = on_principal_axes(model) if principal_axes else model
            cut = model if dim is None else model.truncate(dim)
            if dim is not None and not principal_axes:
                warn_if_unordered(model, [dim])
            _write(cut, out, format, blank, overwrite)
    return Reply({"output": str(out), "format": format}, [f"Wrote {out} as {format}."])


def _write(model: Embedding, out: Path, format: str, blank: str | None, overwrite: bool) -> None:
    if format in COUNT_FORMATS:
        raise EigenlexError(
            f"--format {format} is for what `eigenlex count` wrote. For a table of vectors, use"
            " --format csv, numpy or projector."
        )
    if format != "model":
        model.export(out, format, blank=blank, overwrite=overwrite)
    elif blank is None:
        model.save(out, overwrite=overwrite)
    else:
        raise EigenlexError("A model holds any word, so it takes no --blank.")

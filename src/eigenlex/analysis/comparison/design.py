"""What a study compares: its groups or trend, its controls, and its clusters."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.bootstrap.clusters import find_clusters, require_documents, span_codes
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.tables import listed
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding
from eigenlex.model.settings import ReadKeywords
from eigenlex.runtime.threads import blas_threads
from eigenlex.text.account import counted
from eigenlex.text.corpus import Corpus
from eigenlex.text.documents import Documents, Field, unknown_value, value_key

ALPHA = 0.05
"""The level of every test and interval, and the false discovery rate at which a word differs."""
MAX_GROUPS = 30
MIN_CLUSTERS = 4
"""A group counts, in a study or for a word, if it has this many clusters."""
MIN_FREEDOM = 6
"""A test needs so many clusters, beyond those that the controls use up: the signs of five can be
flipped in only 16 ways that differ, so no p-value could be under 0.05."""
BLOCKS = 64
"""More clusters than this are joined into so many blocks, which are as independent as they are."""
_TREND_PERIODS, _MAX_COLUMNS, _FEW_CLUSTERS = 6, 400, 18
_LEAST_LEFT, _MOST_FREEDOM = 0.01, 7
_IF_INDEPENDENT = " If the documents are independent of each other, pass --cluster=document."

Values = Iterable[str | float] | str | float | None


class DesignSettings(TypedDict, total=False):
    """How the documents are compared.

    Attributes:
        groups: The values to compare, in order, with commas between; by default all.
        breaks: Cut a number or a date into periods, as in 1900,1950; each break starts one.
        control: Fields to hold constant, with commas between: a category by its levels, a number
            or date by a smooth curve.
        cluster: The field whose documents are not independent, such as the author. By default it
            is found; `document` turns that off.
        background: Other vectors to compare the uses in, which helps a small text.
        seed: The seed of the test (default 0).
    """

    groups: Values
    breaks: Values
    control: Values
    cluster: str | None
    background: Embedding | StrPath | None
    seed: int


class StudyKeywords(DesignSettings, ReadKeywords):
    """Those of a function that reads text and compares its groups."""


@dataclass(frozen=True)
class Group:
    """A group or a period, and how much text it has. `middle` is a period's mean date or number."""

    name: str
    documents: int
    clusters: int
    tokens: int
    middle: float | None = None


@dataclass(frozen=True)
class Layout:
    """What a study compares.

    Attributes:
        trend: Whether its number is tested as a trend. The groups are then periods for show.
        cluster: The field that gives the clusters; None if documents are taken as independent.
        copies: How many documents repeat another, wholly or nearly.
        left_out: Which documents take no part, and why.
    """

    by: str
    trend: bool
    cluster: str | None
    controls: tuple[str, ...]
    copies: int
    groups: tuple[Group, ...]
    left_out: tuple[str, ...]


class Term(NamedTuple):
    """Some columns of a regression: cell c has the row `table[codes[c]]`."""

    codes: Array
    table: Array


@dataclass(frozen=True, eq=False)
class Design(Layout):
    """The documents in cells. Those of one cell agree in cluster, group and controls.

    Attributes:
        cells: The cell of each span of the corpus, or -1.
        labels: The group of each cell.
        clusters: Its cluster. The cells of one cluster are neighbours.
        blocks: Its block.
        predictor: What is tested: a column for each group but the first, or the trend's number.
        nuisance: The constant, and the controls but for one that is held `within`.
        within: Whether the clusters are a control, so that only differences within them count.
    """

    cells: Array
    labels: Array
    clusters: Array
    blocks: Array
    predictor: Term
    nuisance: tuple[Term, ...]
    within: bool = False

    @property
    def unit(self) -> str:
        """What is taken to be independent, in the plural."""
        return "documents" if self.cluster is None else f"clusters by {self.cluster!r}"

    @cached_property
    def cluster_count(self) -> int:
        """How many clusters there are."""
        return int(self.clusters.max()) + 1

    @cached_property
    def periods(self) -> "Design":
        """The design with a trend's periods as its groups; without controls that decide one."""
        if not self.trend:
            return self
        shown = replace(self, trend=False, predictor=_levels(self.labels))
        if self.controls and _shares_left(shown).min() < _LEAST_LEFT:
            return replace(shown, controls=(), nuisance=self.nuisance[:1], within=False)
        return shown

    @property
    def summary(self) -> str:
        """What is held constant, and what is taken to be independent, in words."""
        bare = ", without the controls" * (self.periods.controls != self.controls)
        sentences = (
            f"The test is of a linear trend in {self.by}; the periods only show it{bare}."
            * self.trend,
            f"Held constant: {', '.join(self.controls)}." * bool(self.controls),
            f"Documents are clustered by {self.cluster}."
            if self.cluster
            else "Documents are taken to be independent.",
            f"Copies and near copies ({self.copies:,}) count with the document that they repeat."
            * bool(self.copies),
        )
        return " ".join(filter(None, sentences))


def find_design(
    corpus: Corpus,
    by: str,
    groups: Values = None,
    breaks: Values = None,
    control: Values = None,
    cluster: str | None = None,
    seed: int = 0,
) -> Design:
    """Sort the documents into cells, or say why they allow no test."""
    documents = require_documents(corpus, "--by")
    field, tokens = documents.field(by), np.diff(corpus.breaks) - 1
    controls = list(dict.fromkeys(map(documents.field, split_values(control))))
    codes = span_codes(field, documents)
    kind, names, labels = _sort(field, codes, groups, breaks)
    labels[tokens == 0] = -1
    left_out = []
    if missing := np.count_nonzero((codes < 0) & (tokens > 0)):
        left_out.append(f"{counted(int(missing), 'document')} without a {field.name!r}")
    skip = [field.name] if kind == "groups" else []
    clusters = find_clusters(corpus, cluster, labels, skip)
    pairs = np.unique((clusters.codes * len(names) + labels)[labels >= 0])
    sizes = np.bincount(pairs % len(names), minlength=len(names))
    few = (sizes < MIN_CLUSTERS) & (kind != "trend")
    unit = "documents" if clusters.field is None else f"clusters by {clusters.field!r}"
    if np.count_nonzero(~few) < 2 or (few.any() and (groups is not None or breaks is not None)):
        found = ", ".join(f"{name!r} has {size:,}" for name, size in zip(names, sizes, strict=True))
        raise EigenlexError(
            f"A test needs {MIN_CLUSTERS} {unit} in each group of {field.name!r}: {found}."
            f" Add text, or join groups.{_IF_INDEPENDENT * bool(clusters.field)}"
        )
    if few.any():
        small = listed([names[g] for g in np.flatnonzero(few)])
        left_out.append(f"the groups with fewer than {MIN_CLUSTERS} {unit}, {small}")
    for reason in left_out:
        warn(f"Left out: {reason}.")
    if others := np.count_nonzero((codes >= 0) & (labels < 0) & (tokens > 0)):
        left_out.append(f"{counted(int(others), 'document')} of other groups")
    labels = np.append(np.where(few, -1, np.cumsum(~few) - 1), -1)[labels]
    kept, names = np.flatnonzero(labels >= 0), [names[g] for g in np.flatnonzero(~few)]
    labels, tokens, owners = labels[kept], tokens[kept], _ranks(clusters.codes[kept])
    numbers = None if kind == "groups" else field.numeric()[codes[kept]]
    predictor = _levels(labels)
    if numbers is not None and kind == "trend":  # One column, which rises by one over the range.
        values, steps = np.unique(numbers, return_inverse=True)
        predictor = Term(steps, ((values - values.mean()) / np.ptp(values))[:, None])
    # Years that are clusters, each in one group, have no difference within them. They get a curve.
    own = [c for c in controls if c.name == clusters.field]
    if own and own[0].type != "category" and kind != "trend":
        years = _ranks(span_codes(own[0], documents)[kept])  # Copies may join two as one cluster.
        own = own if _joint(years, labels).max() > years.max() else []
    held = [_control(c, documents, kept, owners) for c in controls if c not in own]
    terms = [predictor, Term(np.zeros(len(kept), int), np.ones((1, 1))), *held]
    blocks, cells = _blocks(owners, tokens, seed), np.full(len(codes), -1)
    cells[kept] = _joint(blocks, owners, *(term.codes for term in terms))
    firsts = np.unique(cells[kept], return_index=True)[1]
    predictor, *nuisance = (Term(term.codes[firsts], term.table) for term in terms)
    design = Design(
        field.name,
        kind == "trend",
        clusters.field,
        tuple(control.name for control in controls),
        clusters.copies,
        tuple(_groups(names, labels, sizes[~few], tokens, numbers)),
        tuple(left_out),
        cells,
        labels[firsts],
        owners[firsts],
        blocks[firsts],
        predictor,
        tuple(nuisance),
        bool(own),
    )
    for held_field in controls:
        _require_overlap(design, held_field, span_codes(held_field, documents)[kept], labels)
    _require_freedom(design)
    return design


def split_values(values: Values) -> list[str]:
    """Return one value or several as texts, cut at commas."""
    return [piece.strip() for text in _texts(values) for piece in text.split(",")]


def _texts(values: Values) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [] if values is None else [str(values)]
    return list(map(str, values))


def _sort(
    field: Field, codes: Array, groups: Values, breaks: Values
) -> tuple[Literal["groups", "periods", "trend"], list[str], Array]:
    """Return the kind of design, the groups' names, and each span's group or -1."""
    present = np.unique(codes[codes >= 0]).tolist()
    if groups is not None and breaks is not None:
        raise EigenlexError("Pass --groups or --breaks, not both. --where can narrow the periods.")
    if breaks is not None:
        return "periods", *_periods(field, codes, breaks)
    is_scale = groups is None and field.type != "category"
    if is_scale and len(present) > MAX_GROUPS:
        return "trend", *_periods(field, codes, None)
    if groups is not None:
        chosen = list(dict.fromkeys(_chosen(field, _texts(groups))))
    elif is_scale:
        chosen = sorted(present, key=field.numeric().__getitem__)
    else:
        chosen = sorted(present, key=lambda k: _natural(field.values[k]))
    names = [field.values[k].strip() for k in chosen]
    if len(chosen) < 2:
        raise EigenlexError(
            f"A comparison needs two groups or more, and {field.name!r} gives"
            f" {listed(names) or 'none'}. Check --by, --groups and --where."
        )
    _require_few(len(chosen), field)
    if is_scale and field.type != "number":
        names = list(map(field.show, field.numeric()[chosen]))
    places = np.full(len(field.values) + 1, -1)
    places[chosen] = range(len(chosen))
    return "periods" if is_scale and len(chosen) > 2 else "groups", names, places[codes]


def _chosen(field: Field, wanted: Iterable[str]) -> Iterator[int]:
    """Yield the places of the wanted values. Commas part them, unless they are inside one."""
    places = {value_key(value): k for k, value in enumerate(field.values) if value}
    for text in wanted:
        pieces = text.split(",")
        while pieces:
            keys = {n: value_key(",".join(pieces[:n])) for n in range(len(pieces), 0, -1)}
            if (end := next((n for n, key in keys.items() if key in places), None)) is None:
                raise unknown_value(field.name, ",".join(pieces).strip(), field.values)
            yield places[keys[end]]
            pieces = pieces[end:]


def _periods(field: Field, codes: Array, breaks: Values) -> tuple[list[str], Array]:
    """Cut a number at the breaks, or into equal shares. A period is named by its ends."""
    numbers = np.append(field.numeric(), np.nan)[codes]
    known = np.isfinite(numbers)
    if breaks is None:
        count = int(np.clip(np.count_nonzero(known) // 20, 2, _TREND_PERIODS))
        edges = np.quantile(np.unique(numbers[known]), np.arange(1, count) / count, method="higher")
    else:
        edges = np.unique([field.span(text)[0] for text in split_values(breaks)])
    if not len(edges) or not np.isfinite(edges).all():
        raise EigenlexError(f"--breaks takes numbers or dates, as in 1900,1950; got {breaks!r}.")
    _require_few(len(edges) + 1, field)
    labels, names = np.where(known, np.searchsorted(edges, numbers, "right"), -1), []
    for period in range(len(edges) + 1):
        if not len(inside := numbers[labels == period]):
            ends = [f"from {field.show(edges[period - 1])}"] if period else []
            ends += [f"before {field.show(edges[period])}"] if period < len(edges) else []
            raise EigenlexError(
                f"No document has its {field.name!r} {' and '.join(ends)}. Change --breaks."
            )
        names.append(" to ".join(dict.fromkeys(map(field.show, (inside.min(), inside.max())))))
    return names, labels


def _natural(value: str) -> list[str | float]:
    """Sort 9 before 10, and -100 before -50."""
    parts = re.split(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)", value.casefold())
    return [float(part) if k % 2 else part for k, part in enumerate(parts)]


def _require_few(groups: int, field: Field) -> None:
    if groups > MAX_GROUPS:
        raise EigenlexError(
            f"The field {field.name!r} gives {groups:,} groups, and {MAX_GROUPS} is the most."
            " Choose some with --groups, or cut a number into a few periods with --breaks."
        )


def _groups(
    names: Sequence[str], labels: Array, sizes: Array, tokens: Array, numbers: Array | None
) -> Iterator[Group]:
    for g, size in enumerate(sizes.tolist()):
        inside = labels == g
        middle = None if numbers is None or not size else float(numbers[inside].mean())
        yield Group(names[g], int(inside.sum()), size, int(tokens[inside].sum()), middle)


def _ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _joint(first: Array, *columns: Array) -> Array:
    """Number the distinct rows of some columns, in their order."""
    for column in columns:
        first = _ranks(first * (column.max() + 1) + column)
    return first


def _blocks(clusters: Array, tokens: Array, seed: int) -> Array:
    """Deal the clusters into blocks by falling size, so that all hold about as much text."""
    sizes = np.bincount(clusters, tokens)
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -np.log2(sizes).round()))
    blocks: Array = np.argsort(order)[clusters] % BLOCKS
    return blocks


def _levels(codes: Array) -> Term:
    return Term(codes, np.eye(codes.max() + 1)[:, 1:])


def _control(field: Field, documents: Documents, kept: Array, clusters: Array) -> Term:
    """Return a category's levels, or a natural cubic spline of a number. Missing is a level."""
    values, codes = np.unique(span_codes(field, documents)[kept], return_inverse=True)
    freedom = int(np.clip(math.ceil((clusters.max() + 1) ** (1 / 3)), 2, _MOST_FREEDOM))
    if field.type == "category" or np.count_nonzero(values >= 0) <= freedom + 1:
        if len(values) > _MAX_COLUMNS:
            raise EigenlexError(
                f"The control {field.name!r} has {len(values):,} values, and {_MAX_COLUMNS} is the"
                " most. To compare only within each, name it as the --cluster too."
            )
        return _levels(codes)
    from scipy.interpolate import CubicSpline

    numbers = np.append(field.numeric(), np.nan)[values]
    known = np.isfinite(numbers)
    knots = np.unique(np.quantile(numbers[known], np.linspace(0, 1, freedom + 1)))
    curves = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    table = curves(np.where(known, numbers, knots[0]))
    return Term(codes, table if known.all() else np.column_stack([table, ~known]))


def _require_overlap(design: Design, field: Field, codes: Array, labels: Array) -> None:
    """Refuse a control whose value tells the group, since no two groups then compare under it."""
    labels, codes = labels[codes >= 0], codes[codes >= 0]
    is_curve = field.type != "category" and len(np.unique(codes)) > _MOST_FREEDOM + 1
    if is_curve and not (design.within and field.name == design.cluster):
        order = np.lexsort((labels, field.numeric()[codes]))
        decides = int(np.count_nonzero(np.diff(labels[order]))) < len(np.unique(labels))
    else:
        decides = not design.trend and len(np.unique(codes)) > _joint(codes, labels).max()
    if field.name == design.by or (decides and len(codes)):
        raise EigenlexError(
            f"The control {field.name!r} decides {design.by!r}: with it held constant, nothing is"
            " left to compare. Leave it out of --control."
        )


def _require_freedom(design: Design) -> None:
    """Refuse a design that the controls, or too few clusters, leave nothing to test with."""
    clusters = design.cluster_count
    if design.controls and _shares_left(design).max() < _LEAST_LEFT:
        raise EigenlexError(
            f"The controls {listed(design.controls)} decide {design.by!r}: with them held"
            " constant, nothing is left to compare. Leave one out of --control."
        )
    if clusters < MIN_FREEDOM:
        raise EigenlexError(
            f"A test needs {MIN_FREEDOM} {design.unit}, and the text has {clusters}."
            f" Add text.{_IF_INDEPENDENT * bool(design.cluster)}"
        )
    if clusters < _FEW_CLUSTERS:
        warn(
            f"With only {clusters} {design.unit}, no p-value is much under"
            f" {0.5 ** (clusters - 1):.2g}. Among many words, that may allow no discovery; name a"
            " few in advance with --words."
        )


def _shares_left(design: Design) -> Array:
    """Return the share of the predictor's variance that the controls leave, along each axis."""
    cells = np.random.default_rng(0).permutation(len(design.labels))[:20_000]
    held = np.hstack([term.table[term.codes[cells]] for term in design.nuisance])
    tested = design.predictor.table[design.predictor.codes[cells]]
    tested = tested - tested.mean(axis=0)
    with blas_threads(1):
        rest = tested - held @ np.linalg.lstsq(held, tested, rcond=1e-9)[0]
        return np.linalg.eigvals(np.linalg.pinv(tested.T @ tested) @ (rest.T @ rest)).real

"""What a text shows as it goes by: its documents, their fields, and hints at another tokenizer."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count, groupby

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.tables import column_key
from eigenlex.runtime.jit import lean_kernel
from eigenlex.text.account import Account, Input, Notes, Omission
from eigenlex.text.corpus import Corpus
from eigenlex.text.documents import GROUPING, Documents, Field, value_key
from eigenlex.text.field_types import MISSING
from eigenlex.text.reading.blocks import Block, joined
from eigenlex.text.reading.documents import Part, Source
from eigenlex.text.scan import Interner
from eigenlex.text.tokenizer import EMOJI, LINK, UNSPACED, Tokenizer, compiled

_SAMPLE_BYTES = 1 << 8
_UNSPLIT = (
    "{}: the text has no spaces between its words, so whole clauses count as words. Pass"
    " --language zh, ja or th to split it, or --tokenizer=characters"
)
_LOSSES = {
    "links, hashtags, mentions or emoji": (
        rf"{LINK}|(?<![\w&])[#@](?=[\d_]*+\p{{L}})\w\w+|(?:{EMOJI})(?<![\0-\u25ff♀♂♠♣♦♭♯])",
        1 / 200,
        "--tokenizer=social to drop links and keep the rest",
    ),
    "ids or joined terms": (  # Any prose has some such as well-known, and does well without them.
        r"(?<!\S)(?=\S*\d)[^\W_]++(?:[-_.:/]++[^\W_]++)++(?!\S)",
        1 / 3,
        "--tokenizer=whitespace to keep ids as they are, --tokenizer=social for joined terms",
    ),
    "joined terms": (
        r"(?<![\w-])(?=[\w-]*?(?:[^\W_]_+[^\W_]|\p{L}{2}-\d))[\w-]++",
        1 / 300,
        "--tokenizer=social to keep them whole",
    ),
}
"""What the default tokenizer cuts up: its pattern, the share that draws a hint, and the remedy."""


def _is_unspaced(data: bytes) -> bool:
    """Say whether a text starts in a script that puts no spaces between its words."""
    text = data[: 32 * _SAMPLE_BYTES].decode(errors="ignore")
    letters = sum(map(len, re.findall(f"[{UNSPACED}]+", text)))
    return letters > max(0.3 * len(text), 7 * text.count(" "), 2 * len(text.split()))


def _sample(data: bytes, count: int) -> bytes:
    """Return so many bits from all over a text."""
    step = max(_SAMPLE_BYTES, len(data) // count)
    return b"".join([data[k : k + _SAMPLE_BYTES] for k in range(0, len(data), step)])


MAX_FIELDS = 200
MAX_FIELD_BYTES = 1 << 26
"""Of the fields that nobody named, only so many are kept, each while it is no larger than this."""
_UNIQUE_AFTER = 50_000
"""A field with a new value for nearly each of so many documents, such as an id, groups none."""
_WAITING_BYTES = 1 << 22
_WHOLE_VALUES = bytes.maketrans(b"\n\0 ", b"\0\xfe\xfe")  # The scan ends each with a space.
_SPELLINGS = bytes.maketrans(b" \xfe", b"\n ")
_FIRST_SAMPLES, _LATER_SAMPLES, _SAMPLED_BLOCKS = 192, 4, 32
_RUN_BYTES, _VALUE_BYTES = 12, 120
_TOO_LARGE = "The field {} is not kept, as it is too large, or one of too many."


class Outline:
    """What the parts of a text show as they go by. A worker sends back that of its share.

    `filled` marks each line that holds a byte which the scan keeps, and last the line that has
    begun. Samples of the first blocks show whether the tokenizer suits the text.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, self.filled = tokenizer, bytearray(1)
        self.entries: list[tuple[Source, int, Mapping[str, bytes] | None]] = []
        self.first_sample, self.samples = b"", list[bytes]()

    def watch(self, parts: Iterable[Part], notes: Notes) -> Iterator[Block]:
        """Yield the parts' blocks, with the small ones of a share joined."""
        table = np.frombuffer(self.tokenizer.byte_table(), np.uint8)
        for _, share in groupby(parts, lambda part: part.source.share):
            for block in joined(map(self._noted, share)):
                filled = np.zeros(len(block.ends) + 1, bool)
                _filled_lines(np.frombuffer(block.data, np.uint8), block.ends, table, filled)
                self._add_lines(bytearray(filled.data))
                if not self.samples:
                    self.first_sample = _sample(block.data, _FIRST_SAMPLES)
                if len(self.samples) < _SAMPLED_BLOCKS:
                    self.samples.append(_sample(block.data, _LATER_SAMPLES))
                if not self.tokenizer.segments and _is_unspaced(block.data):
                    notes.add(f"{_UNSPLIT}, or split it beforehand.", block.source)
                yield block

    def judge_tokenizer(self, name: str) -> None:
        """Refuse a text that is mostly left unsplit; warn if many tokens are cut up or lost."""
        chunks = (text := b"".join([self.first_sample, *self.samples[1:]])).split()
        if not self.tokenizer.segments and _is_unspaced(_sample(text, 32)):
            raise EigenlexError(_UNSPLIT.format(name) + "; or --tokenizer=words if this is right.")
        unusual = (chunk for chunk in chunks if not chunk.strip(b'.,;:"()').isalnum())
        odd = b" ".join(chunk[:200] for chunk in unusual).decode(errors="ignore")
        size = max(len(chunks), len(text) // 20)  # Some scripts have no spaces.
        for what, (pattern, notable, remedy) in _LOSSES.items() if odd else ():
            if len(found := compiled(pattern).findall(odd)) > notable * size:
                example = Counter(found).most_common(1)[0][0]
                words = replace(self.tokenizer, phrases=None).split(example)
                fate = f"is read as {', '.join(map(repr, words[:5]))}" if words else "is dropped"
                warn(
                    f"About {min(len(found) / size, 1):.1%} of the tokens are {what}:"
                    f" {example[:50]!r} {fate}. Pass {remedy}, or --tokenizer=words if this is"
                    " right."
                )
                return

    def _noted(self, part: Part) -> Block:
        self._add(part.source, part.block.count_ends(), part.fields)
        return part.block

    def _add(self, source: Source, documents: int, fields: Mapping[str, bytes] | None) -> None:
        self.entries.append((source, documents, fields))

    def _add_lines(self, filled: bytearray) -> None:
        filled[0] |= self.filled.pop()
        self.filled += filled


@lean_kernel
def _filled_lines(raw: Array, ends: Array, table: Array, filled: Array) -> None:
    """Say of each line, and of what follows the last, whether it holds a byte that is kept."""
    start = 0
    for line in range(len(filled)):
        stop = ends[line] if line < len(ends) else len(raw)
        for at in range(start, stop):
            if table[raw[at]]:
                filled[line] = True
                break
        start = stop + 1


class _Runs:
    """A field that is being filled. Documents that are given no value have the empty one."""

    def __init__(self, name: str, limited: bool = False, separator: str = "") -> None:
        self.name, self.limited, self.separator = name, limited, separator
        self.codes: dict[str, int] = defaultdict(count().__next__)
        self.run_codes, self.run_ends, self.waiting = array("i"), array("q"), list[bytes]()
        self.size = self.end = 0

    def put(self, value: str, start: int, stop: int) -> None:
        """Give one value to the documents from `start` to `stop`."""
        if self.end < start:
            self.put("", self.end, start)
        if stop > self.end:
            self.number()
            if not self.run_codes or self.run_codes[-1] != self.codes[value]:
                self.run_codes.append(self.codes[value])
                self.run_ends.append(stop)
            self.run_ends[-1] = self.end = stop

    def extend(self, column: bytes, start: int, stop: int) -> None:
        """Give a value to each of those documents. The column has one on each line."""
        self.put("", start, start)
        self.waiting.append(column)
        self.end, numbered = stop, self.run_ends[-1] if self.run_ends else 0
        held = sum(map(len, self.waiting))
        most = self.size + held + (stop - numbered) * (_VALUE_BYTES + _RUN_BYTES)
        in_doubt = stop > 4 * numbered + _UNIQUE_AFTER or most > MAX_FIELD_BYTES
        if held > _WAITING_BYTES or (self.limited and in_doubt):
            self.number()

    def number(self) -> None:
        """Number the values that wait. The scan for words finds the distinct ones, far sooner."""
        if not self.waiting:
            return
        # Each value gets a last byte, so that an empty one is found too.
        marked = b"".join(self.waiting).replace(b"\n", b"\1\n")
        ids = (found := Interner(marked.count(b"\n") // 4)).ids(marked, _WHOLE_VALUES)
        spellings = found.spellings().tobytes().translate(_SPELLINGS).decode(errors="replace")
        values, known = spellings.split("\1\n")[:-1], len(self.codes)
        places = np.fromiter(map(self.codes.__getitem__, map(str.strip, values)), np.intc)
        codes = places[ids - 1]
        last = np.flatnonzero(np.diff(codes, append=-1))
        self.run_codes.frombytes(codes[last].tobytes())
        self.run_ends.frombytes((last + np.int64(self.end - len(codes) + 1)).tobytes())
        added = (len(self.codes) - known) * (_VALUE_BYTES + len(spellings) // len(values))
        self.size += added + _RUN_BYTES * len(last)
        self.waiting.clear()

    def finished(self, documents: int) -> Field:
        """Return the field. Spellings of one value become one, but for the names of files."""
        self.put("", documents, documents)
        self.number()
        keys = self.codes if self.name == "file" else map(value_key, self.codes)
        places: dict[str, int] = {}
        merged = np.array([places.setdefault(key, len(places)) for key in keys], np.int32)
        spellings = ["" if value in MISSING else value for value in self.codes]
        values = tuple(spellings[k] for k in np.unique(merged, return_index=True)[1])
        codes = merged.astype(np.min_scalar_type(len(values)))[np.asarray(self.run_codes)]
        ends = np.array(self.run_ends, np.int32 if documents < 1 << 31 else np.int64)
        return Field(self.name, values, codes, ends, self.separator)


class Ledger(Outline):
    """Builds the table of documents from the parts of a text.

    The `named` fields are kept whatever their size. None keeps all, and `GROUPING` among them all
    that group documents, within the limits.
    """

    def __init__(self, tokenizer: Tokenizer, named: Iterable[str] | None, notes: Notes) -> None:
        super().__init__(tokenizer)
        self._notes, self._named = notes, {*map(column_key, named or ())}
        self._grouping, self._all = GROUPING in self._named, named is None
        self._count = 0
        self._source: Source | None = None
        self._fields: dict[str, _Runs | None] = {}
        self._files, self._cut = _Runs("file"), set[str]()
        self._inputs: dict[tuple[str, str, tuple[str, ...]], list[int]] = {}

    def absorb(self, later: Outline, *, goes_on: bool) -> None:
        """Take in parts that were read elsewhere. With `goes_on`, their file has been begun."""
        if goes_on and later.entries:
            self._source = later.entries[0][0]
        for entry in later.entries:
            self._add(*entry)
        self._add_lines(later.filled)
        self.first_sample = self.first_sample if self.samples else later.first_sample
        self.samples = [*self.samples, *later.samples][:_SAMPLED_BLOCKS]

    def documents(self) -> Documents:
        """Return the table. Ask only after the last part."""
        fields = {runs.name: runs.finished(self._count) for runs in self._fields.values() if runs}
        files = self._files.finished(self._count)
        cut = np.array([name in self._cut for name in files.values], bool)
        return Documents(fields, files, cut, np.frombuffer(self.filled, bool)[:-1])

    def account(self, corpus: Corpus, documents: Documents) -> Account:
        """Return the account. Its last entry of what was read has the named fields' types."""
        named = (f for f in documents.fields.values() if column_key(f.name) in self._named)
        types = self._notes.types | {field.name: field.type for field in named}
        inputs = [Input(*how, files, lines) for how, (files, lines) in self._inputs.items()]
        empty = Omission("document", "without a word", self._count - corpus.origin.documents)
        known = int(np.asarray(corpus.vocabulary.counts).sum())
        rare = Omission("token", "outside the vocabulary", corpus.origin.tokens - known)
        left_out = (entry for entry in (*self._notes.omissions(), empty, rare) if entry.count)
        return Account((*inputs[:-1], replace(inputs[-1], fields=types)), tuple(left_out))

    def _add(self, source: Source, documents: int, fields: Mapping[str, bytes] | None) -> None:
        start, stop = self._count, self._count + documents
        tally = self._inputs.setdefault((source.kind, source.unit, source.columns), [0, 0])
        tally[0] += source is not self._source and bool(source.label)
        tally[1] += documents
        self._source, self._count = source, stop
        self._files.put(source.label, start, stop)
        if source.unit in {"line", "paragraph", "sentence"}:
            self._cut.add(source.label)
        for name, value in source.fields.items():
            if runs := self._runs(name, source, always=True):
                runs.put(value, start, stop)
        for name, column in fields.items() if fields and documents else ():
            if name not in source.fields and (runs := self._runs(name, source)):
                runs.extend(column, start, stop)
                unique = self._grouping and len(runs.codes) > max(_UNIQUE_AFTER, 0.99 * stop)
                if runs.limited and (unique or runs.size > MAX_FIELD_BYTES):
                    self._fields[column_key(name)] = None
                    if not self._grouping:
                        self._notes.add(_TOO_LARGE, repr(runs.name))

    def _runs(self, name: str, source: Source, *, always: bool = False) -> _Runs | None:
        """Return the field of a name, which files may spell in several ways; None if not kept."""
        if (key := column_key(name)) not in self._fields:
            limited = not always and key not in self._named
            if limited and not (self._all or self._grouping):
                return None
            if limited and len(self._fields) >= MAX_FIELDS:
                if not self._grouping:
                    self._notes.add(_TOO_LARGE, repr(name))
                return None
            self._fields[key] = _Runs(name, limited, source.separator)
        return self._fields[key]

"""Machine operations that Numba lacks, in LLVM, for use inside kernels. None checks bounds.

x86 multiplies 16-bit integers and adds neighbouring products in one step, which doubles the rate of
float32. Other processors take a portable form. Sums are exact, so all forms give the same bits.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils, codegen

LANES = 64
"""Elements that `nonzero_bits` and `add_scaled_rows` take at once."""

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
helpers: Any = cgutils
I16, I32, I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def arrays_of(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Return the first arguments of an intrinsic as arrays."""
    pairs = zip(signature.args, args, strict=False)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


def _element(builder: Any, address: Any, kind: Any, index: Any) -> Any:
    index = I64(index) if isinstance(index, int) else index
    return builder.gep(builder.bitcast(address, kind.as_pointer()), [index], source_etype=kind)


def load(builder: Any, address: Any, kind: Any, index: Any = 0) -> Any:
    """Read an element of an unaligned array of `kind`."""
    return builder.load(_element(builder, address, kind, index), align=1, typ=kind)


def store(builder: Any, value: Any, address: Any, index: Any = 0) -> None:
    """Write an element of an unaligned array."""
    builder.store(value, _element(builder, address, value.type, index), align=1)


def spread(builder: Any, value: Any, count: int) -> Any:
    """Return a vector of copies of a number."""
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, count)(None))


@intrinsic
def prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    """Start loading `array[index]` into the cache. Any index is harmless."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, I32, I32, I32])
        function = helpers.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(_address(context, builder, array, *args), pointer)
        builder.call(function, [address, I32(0), I32(3), I32(1)])

    return types.void(array, types.int64), generate


@intrinsic
def nonzero_bits(_typing: Any, array: Any, _start: Any) -> Any:
    """Return a word whose bit k says that the integer `array[start + k]` is not zero."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(array.dtype), LANES)
        values = load(builder, _address(context, builder, array, *args), vector)
        return builder.bitcast(builder.icmp_unsigned("!=", values, vector(None)), I64)

    return types.uint64(array, types.int64), generate


@intrinsic
def bit_count(_typing: Any, _word: Any) -> Any:
    """Return the number of set bits in a word."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), generate


@intrinsic
def lowest_bit(_typing: Any, _word: Any) -> Any:
    """Return the place of the lowest set bit of a word that is not zero."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.uint64), generate


@intrinsic
def choose(_typing: Any, _condition: Any, _yes: Any, _no: Any) -> Any:
    """Return one of two indices without a jump, for a condition that cannot be foreseen."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.uint64(types.boolean, types.int64, types.int64), generate


@intrinsic
def eight_bytes(_typing: Any, array: Any, _start: Any) -> Any:
    """Return the bytes `array[start:start + 8]` as one little-endian word."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return load(builder, _address(context, builder, array, *args), I64)

    return types.uint64(array, types.int64), generate


@intrinsic
def add_scaled_rows(_typing: Any, out: Any, panel: Any, rows: Any, scales: Any) -> Any:
    """Add `Σ scales[k] * panel[rows[k]]` to `out`, keeping the sum in registers.

    `out` and the rows of `panel` hold `LANES` floats, and all four arrays are contiguous. A panel
    of uint32 holds two rounded floats in a word: the first half of the row in the low 16 bits.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, table, ids, factors = arrays_of(context, builder, signature, args)
        vector = ir.VectorType(context.get_data_type(out.dtype), LANES)
        total = helpers.alloca_once_value(builder, load(builder, target.data, vector))
        with helpers.for_range(builder, ids.nitems) as loop:
            row = builder.zext(builder.load(builder.gep(ids.data, [loop.index])), I64)
            factor = spread(builder, builder.load(builder.gep(factors.data, [loop.index])), LANES)
            if is_halved:
                words = load(builder, table.data, ir.VectorType(I32, LANES // 2), row)
                low, order = builder.shl(words, words.type(16)), ir.VectorType(I32, LANES)
                both = builder.shuffle_vector(low, words, order(list(range(LANES))))
                values = builder.bitcast(both, vector)
            else:
                values = load(builder, table.data, vector, row)
            product = builder.fmul(values, factor, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        store(builder, builder.load(total), target.data)

    is_halved = panel.dtype == types.uint32
    if not out.dtype == scales.dtype == (types.float32 if is_halved else panel.dtype):
        return None
    return types.void(out, panel, rows, scales), generate


_FORMS = (
    # The feature, its instruction, the sums in a register, and the registers in a row of a tile.
    ("+avx512bw", "llvm.x86.avx512.pmaddw.d.512", 16, 4),
    ("+avx2", "llvm.x86.avx2.pmadd.wd", 8, 2),
)
_settings: Any = config
_host: Any = codegen
_features = _settings.CPU_FEATURES
if _features is None:
    _features = _host.get_host_cpu_features()
_instruction, _SUMS, _REGISTERS = next(
    (form[1:] for form in _FORMS if form[0] in _features.split(",")), (None, 4, 2)
)

TILE_ROWS = 6
TILE_COLUMNS = _SUMS * _REGISTERS
"""A tile of sums fills the registers."""
_PAIRS, _WORDS = ir.VectorType(I16, 2 * _SUMS), ir.VectorType(I32, _SUMS)


class _Total:
    """A register of running sums, each of the products of a pair of numbers with another."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder
        self.kind = _WORDS if _instruction else ir.VectorType(I32, 2 * _SUMS)
        self.place = helpers.alloca_once_value(builder, self.kind(None))

    def add(self, left: Any, right: Any) -> None:
        builder = self.builder
        if _instruction:
            kind = ir.FunctionType(_WORDS, [_PAIRS, _PAIRS])
            function = helpers.get_or_insert_function(builder.module, kind, _instruction)
            products = builder.call(function, [left, right])
        else:  # The two halves of a pair are kept apart until the end.
            products = builder.mul(builder.sext(left, self.kind), builder.sext(right, self.kind))
        builder.store(builder.add(builder.load(self.place), products), self.place)

    def sums(self) -> Any:
        builder, total = self.builder, self.builder.load(self.place)
        if _instruction:
            return total
        halves = (_WORDS(list(range(half, 2 * _SUMS, 2))) for half in (0, 1))
        return builder.add(*(builder.shuffle_vector(total, total, half) for half in halves))


@intrinsic
def add_tile(
    _typing: Any, sums: Any, left: Any, panel: Any, _top: Any, _column: Any, _first: Any
) -> Any:
    """Add `left[top:, first:]` times a panel to the tile of `sums` at (`top`, `column`).

    Each 32-bit cell of the panel holds two numbers of a column, from neighbouring rows.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, rows, pairs = arrays_of(context, builder, signature, args[:3])
        top, column, first = args[3:]
        height, depth = helpers.unpack_tuple(builder, rows.shape)
        width = builder.extract_value(out.shape, 1)
        starts, last = [], builder.sub(height, I64(1))
        for i in range(TILE_ROWS):
            row = builder.add(top, I64(i))
            row = builder.select(builder.icmp_signed("<", row, last), row, last)
            starts.append(builder.gep(rows.data, [builder.add(builder.mul(row, depth), first)]))
        totals = [[_Total(builder) for _ in range(_REGISTERS)] for _ in starts]
        with helpers.for_range(builder, builder.extract_value(pairs.shape, 0)) as loop:
            line = builder.gep(pairs.data, [builder.mul(loop.index, I64(TILE_COLUMNS))])
            right = [load(builder, line, _PAIRS, k) for k in range(_REGISTERS)]
            for start, row_totals in zip(starts, totals, strict=True):
                pair = load(builder, start, I32, loop.index)
                pair = builder.bitcast(spread(builder, pair, _SUMS), _PAIRS)
                for total, part in zip(row_totals, right, strict=True):
                    total.add(pair, part)
        for i, row_totals in enumerate(totals):
            at = builder.add(builder.mul(builder.add(top, I64(i)), width), column)
            line = builder.gep(out.data, [at])
            for k, total in enumerate(row_totals):
                store(builder, builder.add(load(builder, line, _WORDS, k), total.sums()), line, k)

    return types.void(sums, left, panel, types.int64, types.int64, types.int64), generate

"""A SIMD vector of doubles for kernels.

A recursion is a chain of dependent operations, so one alone leaves the processor idle. `Lanes`
runs many side by side in registers, and LLVM splits the vector to suit any processor.

Arithmetic and comparisons work lane by lane, and a number stands for itself in every lane.
`select`, `fma` and `abs` also take plain numbers, so one function can serve both kinds.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    lower_builtin,
    models,
    overload,
    register_model,
    type_callable,
)

from pyfable.numerics.jit import inlined, target_features

# For annotations: numba infers the real types.
Lanes = Any
Mask = Any

REGISTER = 8 if "+avx512f" in target_features() else 4  # the doubles that fit in one

if TYPE_CHECKING:
    # An intrinsic is called without the first parameter that it is written with.
    def intrinsic(function: Any = None, prefer_literal: bool = False) -> Callable[..., Any]: ...
else:
    from numba.extending import intrinsic


_DOUBLE, _BIT, _INT32, _INT64 = ir.DoubleType(), ir.IntType(1), ir.IntType(32), ir.IntType(64)


class _Vector(types.Type):  # type: ignore[misc]
    element: ir.Type

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"{type(self).__name__}{width}")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(self.element, self.width)


class LanesType(_Vector):
    element = _DOUBLE


class MaskType(_Vector):
    element = _BIT


@register_model(LanesType)
@register_model(MaskType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _common(*operands: Any) -> Any:
    """The type of a result computed from these: lanes if any operand is a vector."""
    widths = [operand.width for operand in operands if isinstance(operand, _Vector)]
    return LanesType(widths[0]) if widths else types.float64


def _widen(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    if isinstance(source, _Vector):
        return value
    value = context.cast(builder, value, source, types.float64)
    if not isinstance(target, _Vector):
        return value
    blank = ir.Constant(target.llvm, ir.Undefined)
    first = builder.insert_element(blank, value, _INT32(0))
    return builder.shuffle_vector(
        first, blank, ir.Constant(ir.VectorType(_INT32, target.width), None)
    )


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    target = _common(*kinds)
    return [
        _widen(context, builder, v, kind, target) for v, kind in zip(values, kinds, strict=True)
    ]


def _call_llvm(builder: Any, name: str, operands: list[Any], result: Any = None) -> Any:
    kind = operands[0].type
    suffix = f"v{kind.count}f64" if isinstance(kind, ir.VectorType) else "f64"
    signature = ir.FunctionType(result or kind, [kind] * len(operands))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, operands)


def _define(function: Any, emit: Any, operand: type = LanesType, result: type = LanesType) -> None:
    """Make a Python operator work on vectors. `emit(builder, *operands)` writes its code."""

    def result_type(*kinds: Any) -> Any:
        vectors = [kind for kind in kinds if isinstance(kind, operand)]
        return result(_common(*kinds).width) if vectors else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_operands(context, builder, signature.args, values))

    if function in (abs, operator.neg, operator.invert):
        type_callable(function)(lambda _: lambda x: result_type(x))
        lower_builtin(function, operand)(lower)
    else:
        type_callable(function)(lambda _: lambda x, y: result_type(x, y))
        for pair in ((operand, operand), (operand, types.Number), (types.Number, operand)):
            lower_builtin(function, *pair)(lower)


def _comparison(symbol: str) -> Callable[..., Any]:
    # As for numbers, NaN fails every comparison but "!=".
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, x, y: compare(builder, symbol, x, y)


for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), getattr(ir.IRBuilder, _emit))
    _define(getattr(operator, f"i{_name}"), getattr(ir.IRBuilder, _emit))
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _define(getattr(operator, _name), _comparison(_symbol), result=MaskType)
_define(operator.neg, ir.IRBuilder.fneg)
_define(operator.pow, lambda builder, x, y: _call_llvm(builder, "pow", [x, y]))
_define(abs, lambda builder, x: _call_llvm(builder, "fabs", [x]))
_define(operator.and_, ir.IRBuilder.and_, MaskType, MaskType)
_define(operator.or_, ir.IRBuilder.or_, MaskType, MaskType)
_define(operator.invert, ir.IRBuilder.not_, MaskType, MaskType)


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: LanesType) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    position = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [position]), lanes.llvm.as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, position: Any, width: Any) -> Any:
    """Read `width` (a constant) doubles from a flat position of a contiguous array, unchecked."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    lanes = LanesType(width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, lanes), align=8)

    return lanes(array, position, width), emit


@intrinsic
def store(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    """Write lanes at a flat position of a contiguous array, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, lanes), align=8)
        return context.get_dummy_value()

    return types.void(array, position, lanes), emit


@intrinsic(prefer_literal=True)
def broadcast(_: Any, number: Any, width: Any) -> Any:
    """A number in each of `width` (a constant) lanes."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    lanes = LanesType(width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _widen(context, builder, values[0], number, lanes)

    return lanes(number, width), emit


@intrinsic
def select(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """``chosen if condition else otherwise``, in each lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = signature.return_type
        options = [_widen(context, builder, values[i], signature.args[i], result) for i in (1, 2)]
        return builder.select(values[0], *options)

    return _common(condition, chosen, otherwise)(condition, chosen, otherwise), emit


@intrinsic
def fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    """``x * y + z``, in one instruction where the processor has it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call_llvm(builder, "fmuladd", _operands(context, builder, signature.args, values))

    return _common(x, y, z)(x, y, z), emit


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer whose bit ``i`` is lane ``i``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.width)), _INT64)

    return types.int64(mask), emit


@intrinsic
def lane(_: Any, lanes: Any, position: Any) -> Any:
    """The number in one lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(lanes, position), emit


@intrinsic
def swap_lanes(_: Any, lanes: Any, distance: Any) -> Any:
    """Exchange each lane with the one `distance` (a constant power of two) away."""
    if not isinstance(distance, types.IntegerLiteral):
        return None
    order = [position ^ distance.literal_value for position in range(lanes.width)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        picks = ir.Constant(ir.VectorType(_INT32, lanes.width), order)
        return builder.shuffle_vector(values[0], values[0], picks)

    return lanes(lanes, distance), emit


@intrinsic
def transpose(_: Any, source: Any, starts: Any, shift: Any, out: Any, at: Any, step: Any) -> Any:
    """Copy a square of `REGISTER` by `REGISTER` doubles, turning its rows into columns.

    Row ``i`` is read from ``starts[i] + shift``, and column ``j`` is written at ``at + j * step``.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def element(array: int, position: Any) -> Any:
            data = context.make_array(signature.args[array])(context, builder, values[array]).data
            return builder.gep(data, [position])

        def vector(array: int, position: Any) -> Any:
            return builder.bitcast(element(array, position), LanesType(REGISTER).llvm.as_pointer())

        rows = []
        for i in range(REGISTER):
            start = builder.add(builder.load(element(1, _INT64(i))), values[2])
            rows.append(builder.load(vector(0, start), align=8))
        # Each round exchanges one bit of the row's number with that bit of the lane's.
        for bit in (1 << power for power in range(REGISTER.bit_length() - 1)):
            picks = ir.VectorType(_INT32, REGISTER)
            low = picks([j + REGISTER - bit if j & bit else j for j in range(REGISTER)])
            high = picks([j + REGISTER if j & bit else j + bit for j in range(REGISTER)])
            rows = [
                builder.shuffle_vector(rows[i & ~bit], rows[i | bit], high if i & bit else low)
                for i in range(REGISTER)
            ]
        for j, column in enumerate(rows):
            position = builder.add(values[4], builder.mul(values[5], _INT64(j)))
            builder.store(column, vector(3, position), align=8)
        return context.get_dummy_value()

    return types.void(source, starts, types.int64, out, types.int64, types.int64), emit


@intrinsic
def split_exponent(_: Any, lanes: Any) -> Any:
    """Write each lane as ``m * 2**e`` with ``|m|`` in [1, 2), exactly; return ``(m, e)``.

    Zero gives ``e = -1023``; infinity and NaN give ``e = 1024``.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = ir.VectorType(_INT64, lanes.width)

        def word(value: int) -> Any:
            return ir.Constant(words, [value] * lanes.width)

        raw = builder.bitcast(values[0], words)
        mantissa = builder.or_(builder.and_(raw, word(~(0x7FF << 52))), word(1023 << 52))
        # Placing the field in the low bits of 2**52 converts it without a 64-bit integer cast,
        # which AVX2 lacks.
        field = builder.or_(
            builder.and_(builder.lshr(raw, word(52)), word(0x7FF)), word(1075 << 52)
        )
        bias = ir.Constant(lanes.llvm, [2.0**52 + 1023] * lanes.width)
        parts = [
            builder.bitcast(mantissa, lanes.llvm),
            builder.fsub(builder.bitcast(field, lanes.llvm), bias),
        ]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(lanes, 2)(lanes), emit


LOG_TWO = 0.6931471805599453


@inlined
def log(x: Lanes) -> Lanes:
    """The natural logarithm of non-negative lanes, to a few units in the last place.

    LLVM would call the C library once per lane. Zero gives about -709; infinity and NaN, NaN.
    """
    mantissa, exponent = split_exponent(x)
    high = mantissa > 1.4142135623730951
    mantissa = select(high, 0.5 * mantissa, mantissa)
    # log(m) = 2 atanh(z), a series in z = (m - 1) / (m + 1), and |z| < 0.172.
    z = (mantissa - 1.0) / (mantissa + 1.0)
    square = z * z
    series = fma(square, 2 / 21, 2 / 19)
    for power in range(17, 0, -2):
        series = fma(series, square, 2 / power)
    return fma(select(high, exponent + 1.0, exponent), LOG_TWO, fma(series, z, x - x))


@intrinsic
def _two_to_the(_: Any, lanes: Any) -> Any:
    """For whole numbers from -1022 to 1023."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = ir.VectorType(_INT64, lanes.width)
        biased = builder.fadd(values[0], ir.Constant(lanes.llvm, [2.0**52 + 1023] * lanes.width))
        field = builder.shl(builder.bitcast(biased, words), ir.Constant(words, [52] * lanes.width))
        return builder.bitcast(field, lanes.llvm)

    return lanes(lanes), emit


@inlined
def exp(x: Lanes) -> Lanes:
    """The exponential of lanes clipped to ±700, to a few units in the last place."""
    x = select(x > 700.0, 700.0, select(x < -700.0, -700.0, x))
    rounder = 1.5 * 2.0**52
    twos = fma(x, 1 / LOG_TWO, rounder) - rounder
    rest = fma(twos, -2.3190468138462996e-17, fma(twos, -LOG_TWO, x))  # log 2, in two parts
    series = rest * (1 / 13) + 1.0
    for order in range(12, 0, -1):
        series = fma(series, rest * (1 / order), 1.0)
    return series * _two_to_the(twos)


def power(base: Lanes, exponent: Lanes) -> Lanes:
    """``base ** exponent`` for a positive base, in numbers or lanes."""
    return base**exponent


@overload(power, jit_options={"_nrt": False, "error_model": "numpy"})  # type: ignore[untyped-decorator]
def _power(base: Lanes, exponent: Lanes) -> Any:
    def in_lanes(base: Lanes, exponent: Lanes) -> Lanes:
        return exp(exponent * log(base))

    return in_lanes if isinstance(base, LanesType) else power

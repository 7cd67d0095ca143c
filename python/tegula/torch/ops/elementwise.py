"""Arithmetic, comparisons and logic."""

import functools
import math
from collections.abc import Callable

import torch

from tegula.torch.ops.table import Call, aten, lowers
from tegula.torch.stablehlo.value import Operand, Value

_SAME_OPS = {
    aten.acos: "chlo.acos",
    aten.acosh: "chlo.acosh",
    aten.asin: "chlo.asin",
    aten.asinh: "chlo.asinh",
    aten.atan: "chlo.atan",
    aten.atanh: "chlo.atanh",
    aten.cosh: "chlo.cosh",
    aten.sinh: "chlo.sinh",
    aten.erf: "chlo.erf",
    aten.erfc: "chlo.erfc",
    aten.erfinv: "chlo.erf_inv",
    aten.lgamma: "chlo.lgamma",
    aten.atan2: "atan2",
    aten.bitwise_and: "and",
    aten.bitwise_not: "not",
    aten.bitwise_or: "or",
    aten.bitwise_xor: "xor",
    aten.bitwise_left_shift: "shift_left",
    aten.__lshift__: "shift_left",
    aten.cos: "cosine",
    aten.exp: "exponential",
    aten.expm1: "exponential_minus_one",
    aten.log: "log",
    aten.log1p: "log_plus_one",
    aten.maximum: "maximum",
    aten.minimum: "minimum",
    aten.mul: "multiply",
    aten.neg: "negate",
    aten.rsqrt: "rsqrt",
    aten.sigmoid: "logistic",
    aten.sin: "sine",
    aten.sqrt: "sqrt",
    aten.tan: "tan",
    aten.tanh: "tanh",
}


def formula(function: Callable[..., Value], *ops: object) -> None:
    """Enters a function of operands that are all in the dtype of computation."""
    lowers(*ops)(lambda call, *operands: function(*map(call.wide, operands)))


def _apply(op: str, x: Value, *others: Value) -> Value:
    return x.apply(op, *others)


for _op, _name in _SAME_OPS.items():
    formula(functools.partial(_apply, _name), _op)


def _round(op: str, x: Value) -> Value:
    return x.apply(op) if x.dtype.is_floating_point else x


def _truncate(x: Value) -> Value:
    return (x < 0).select(_round("ceil", x), _round("floor", x))


def _shift_right(x: Value, y: Value) -> Value:
    return x.apply("shift_right_arithmetic" if x.dtype.is_signed else "shift_right_logical", y)


formula(functools.partial(_round, "ceil"), aten.ceil)
formula(functools.partial(_round, "floor"), aten.floor)
formula(functools.partial(_round, "round_nearest_even"), aten.round.default)
formula(_truncate, aten.trunc)
formula(_shift_right, aten.bitwise_right_shift, aten.__rshift__)
formula(lambda x: x.apply("abs") if x.dtype.is_signed else x, aten.abs)
formula(lambda x: (x > 0).select(1, (x < 0).select(x.like(-1), 0)), aten.sign, aten.sgn)
formula(lambda x: 1 / x, aten.reciprocal)
formula(lambda x: x.eq(0).select(-1 / x, x.apply("chlo.digamma")), aten.digamma)
formula(lambda x: x.apply("log") / math.log(2), aten.log2)
formula(lambda x: x.apply("log") / math.log(10), aten.log10)
formula(lambda x: x.like(2).apply("power", x), aten.exp2)
formula(lambda x, y: (x.ne(x) | (y > x)).select(y, x), aten.fmax)
formula(lambda x, y: (x.ne(x) | (y < x)).select(y, x), aten.fmin)
formula(lambda x: ~x, aten.logical_not)
formula(lambda x, y: x & y, aten.logical_and)
formula(lambda x, y: x | y, aten.logical_or)
formula(lambda x, y: x.apply("xor", y), aten.logical_xor)


def scaled(x: Value, factor: Operand) -> Value:
    return x if factor == 1 else x * factor


@lowers(aten.add)
def add(call: Call, x: Operand, y: Operand, alpha: float = 1) -> Value:
    return call.wide(x) + scaled(call.wide(y), alpha)


@lowers(aten.sub)
def subtract(call: Call, x: Operand, y: Operand, alpha: float = 1) -> Value:
    return call.wide(x) - scaled(call.wide(y), alpha)


def _divisor(call: Call, y: Operand) -> Value:
    divisor = call.wide(y)
    if not divisor.dtype.is_floating_point and (isinstance(y, Value) or y == 0):
        call.context.refuse(divisor.eq(0), RuntimeError, "ZeroDivisionError")
    return divisor


def _has_other_sign(rest: Value, y: Value) -> Value:
    return rest.ne(0) & (rest < 0).ne(y < 0)


def floor_divide(x: Value, y: Value) -> Value:
    rest = x.apply("remainder", y)
    quotient = (x - rest) / y - _has_other_sign(rest, y).convert(x.dtype)
    if not x.dtype.is_floating_point:
        return quotient
    return y.eq(0).select(x / y, quotient.apply("round_nearest_even"))


@lowers(aten.div, aten.true_divide)
def divide(call: Call, x: Operand, y: Operand, rounding_mode: str | None = None) -> Value:
    x, y = call.wide(x), _divisor(call, y)
    if rounding_mode == "floor":
        return floor_divide(x, y)
    return _truncate(x / y) if rounding_mode and x.dtype.is_floating_point else x / y


@lowers(aten.fmod)
def fmod(call: Call, x: Operand, y: Operand) -> Value:
    return call.wide(x).apply("remainder", _divisor(call, y))


@lowers(aten.remainder)
def remainder(call: Call, x: Operand, y: Operand) -> Value:
    y = _divisor(call, y)
    rest = call.wide(x).apply("remainder", y)
    return _has_other_sign(rest, y).select(rest + y, rest)


# Eager takes the same short cuts, which differ from pow at -0 and -infinity.
_POWERS: dict[float, Callable[[Value], Value]] = {
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    0.5: lambda x: x.apply("sqrt"),
    -0.5: lambda x: x.apply("rsqrt"),
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / (x * x),
}


@lowers(aten.pow)
def power(call: Call, x: Operand, y: Operand) -> Value:
    if isinstance(y, int | float) and y in _POWERS:
        return _POWERS[y](call.wide(x))
    return call.wide(x).apply("power", call.wide(y))


@lowers(aten.clamp)
def clamp(call: Call, x: Value, min: Operand | None = None, max: Operand | None = None) -> Value:
    x = call.wide(x)
    if min is not None:
        x = x.apply("maximum", call.wide(min))
    return x if max is None else x.apply("minimum", call.wide(max))


@lowers(aten.where.self)
def where(call: Call, condition: Value, x: Value, y: Value) -> Value:
    return condition.convert(torch.bool).select(x.convert(call.dtype), y.convert(call.dtype))


@lowers(aten.masked_fill)
def masked_fill(call: Call, x: Value, mask: Value, value: Operand) -> Value:
    return mask.select(call.value(value, x.dtype), x)


def _common_dtype(x: Value, y: Operand) -> torch.dtype:
    if isinstance(y, Value):
        other: torch.Tensor | float = torch.empty([0] * bool(y.rank), dtype=y.dtype)
    else:
        other = y if isinstance(y, int | float) else 0 if y.is_integer else 0.0
    return torch.result_type(torch.empty([0] * bool(x.rank), dtype=x.dtype), other)


def _compare(direction: str, call: Call, x: Value, y: Operand) -> Value:
    dtype = _common_dtype(x, y)
    return x.convert(dtype).compare(direction, call.value(y, dtype))


for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    lowers(getattr(aten, _name))(functools.partial(_compare, _name.upper()))


@lowers(aten.isnan)
def isnan(_: Call, x: Value) -> Value:
    return x.ne(x)


@lowers(aten.isinf)
def isinf(call: Call, x: Value) -> Value:
    if x.dtype.is_floating_point:
        return x.apply("abs").eq(math.inf)
    return call.function.full(x.shape, False, torch.bool)

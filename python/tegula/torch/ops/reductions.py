"""Reductions and prefix sums."""

import functools
from collections.abc import Sequence
from typing import TypeAlias

import torch

from tegula.torch.ops.table import Call, UnsupportedError, aten, lowers, widened
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.function import Spec
from tegula.torch.stablehlo.sizes import product
from tegula.torch.stablehlo.value import Value

Dims: TypeAlias = Sequence[int] | int | None


def _axes(x: Value, dims: Dims) -> list[int]:
    """None or an empty list means all."""
    dims = [dims] if isinstance(dims, int) else dims
    return [x.axis(d) for d in dims] if dims and x.rank else list(range(x.rank))


def mean_of(x: Value, dims: Sequence[int]) -> Value:
    """The dimensions are kept, at size 1."""
    return ops.reduce(x, "add", dims, keep=True) / product(x.shape[d] for d in dims)


def _reduce(op: str, call: Call, x: Value, dims: Dims = None, *_: object) -> Value:
    return ops.reduce(call.wide(x), op, _axes(x, dims))


lowers(aten.sum)(functools.partial(_reduce, "add"))
lowers(aten.prod)(functools.partial(_reduce, "multiply"))
lowers(aten.amax, aten.max.default)(functools.partial(_reduce, "maximum"))
lowers(aten.amin, aten.min.default)(functools.partial(_reduce, "minimum"))


def _reduce_truth(op: str, _: Call, x: Value, dims: Dims = None, *__: object) -> Value:
    x = x.convert(torch.bool)
    return x if dims == [] else ops.reduce(x, op, _axes(x, dims))


lowers(aten.any)(functools.partial(_reduce_truth, "or"))
lowers(aten.all)(functools.partial(_reduce_truth, "and"))


@lowers(aten.mean)
def mean(call: Call, x: Value, dims: Dims = None, *_: object) -> Value:
    return mean_of(call.wide(x), _axes(x, dims))


@lowers(aten.var_mean.correction)
def var_mean(
    call: Call, x: Value, dims: Dims = None, correction: float | None = None, keepdim: bool = False
) -> tuple[Value, Value]:
    x, axes = call.wide(x), _axes(x, dims)
    average = mean_of(x, axes)
    centred, count = x - average, x.like(product(x.shape[d] for d in axes))
    freedom = (count - (1 if correction is None else correction)).apply("maximum", 0)
    return ops.reduce(centred * centred, "add", axes) / freedom, average


@lowers(aten.var.correction)
def var(call: Call, x: Value, dims: Dims = None, **options: bool) -> Value:
    return var_mean(call, x, dims, **options)[0]


def _extreme_index(x: Value, dim: int | None, op: str) -> Value:
    """The first index of the maximum or minimum, or of a NaN."""
    if dim is None or not x.rank:
        x, dim = x.reshape([x.count]), 0

    def pick(a: Value, i: Value, b: Value, j: Value) -> list[Value]:
        wins = (a > b if op == "maximum" else a < b) | a.ne(a)
        return [wins.select(a, b), (wins | (a.eq(b) & (i < j))).select(i, j)]

    region = x.function.region([Spec((), x.dtype), Spec((), torch.int64)] * 2, pick)
    inputs, initial = [x, x.positions(x.axis(dim))], [ops.identity_of(op, x.dtype), 0]
    return ops.reduce_many(inputs, initial, [x.axis(dim)], region)[1]


def _arg_extreme(op: str, _: Call, x: Value, dim: int | None = None, *__: object) -> Value:
    return _extreme_index(x, dim, op)


def _extreme_and_index(op: str, call: Call, x: Value, dim: int, *_: object) -> list[Value | None]:
    return [_reduce(op, call, x, dim), _extreme_index(x, dim, op) if call.is_used(1) else None]


lowers(aten.argmax)(functools.partial(_arg_extreme, "maximum"))
lowers(aten.argmin)(functools.partial(_arg_extreme, "minimum"))
lowers(aten.max.dim)(functools.partial(_extreme_and_index, "maximum"))
lowers(aten.min.dim)(functools.partial(_extreme_and_index, "minimum"))


def _accumulate(op: str, call: Call, x: Value, dim: int) -> Value:
    x = x.convert(call.dtype).convert(widened(call.dtype))
    return ops.cumulative(x, op, x.axis(dim)) if x.rank and 0 not in x.shape else x


lowers(aten.cumsum.default)(functools.partial(_accumulate, "add"))
lowers(aten.cumprod.default)(functools.partial(_accumulate, "multiply"))


@lowers(aten.histc)
def histogram(call: Call, x: Value, bins: int = 100, low: float = 0, high: float = 0) -> Value:
    if low == high:  # the range would come from the data
        raise UnsupportedError
    dtype = x.dtype if x.dtype.is_floating_point else torch.float64
    x, first, last = (
        call.value(each, dtype).convert(widened(dtype))
        for each in (x.reshape([x.count]), low, high)
    )
    index = ((x - first) * bins / (last - first)).convert(torch.int64).apply("minimum", bins - 1)
    is_counted = ((x >= first) & (x <= last)).convert(torch.int64)
    return ops.scatter(
        call.function.full([bins], 0, torch.int64), [0], [index], 0, is_counted, "add"
    )

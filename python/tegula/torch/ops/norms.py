"""Softmax and the norms, with f32 statistics for narrow floats."""

import math
from collections.abc import Sequence

from tegula.torch.ops.reductions import mean_of
from tegula.torch.ops.table import Call, aten, lowers
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.sizes import Size, floor_div, product
from tegula.torch.stablehlo.value import Value


def _along(x: Value, op: str, dim: int) -> Value:
    return ops.reduce(x, op, [x.axis(dim)] * bool(x.rank), keep=True)


def safe_softmax_of(x: Value, dim: int) -> Value:
    """A row that is all -infinity gives zeros."""
    return _along(x.eq(-math.inf), "and", dim).select(0, _softmax_of(x, dim))


def _softmax_of(x: Value, dim: int) -> Value:
    powers = (x - _along(x, "maximum", dim)).apply("exponential")
    return powers / _along(powers, "add", dim)


def _log_sum_exp(shifted: Value, dim: int) -> Value:
    return _along(shifted.apply("exponential"), "add", dim).apply("log")


@lowers(aten._softmax)
def softmax(call: Call, x: Value, dim: int, _: bool) -> Value:
    return _softmax_of(call.wide(x), dim)


@lowers(aten._safe_softmax)
def safe_softmax(call: Call, x: Value, dim: int, *_: object) -> Value:
    return safe_softmax_of(call.wide(x), dim)


@lowers(aten._log_softmax)
def log_softmax(call: Call, x: Value, dim: int, _: bool) -> Value:
    x = call.wide(x)
    shifted = x - _along(x, "maximum", dim)
    return shifted - _log_sum_exp(shifted, dim)


def _standardise(x: Value, dims: Sequence[int], epsilon: float) -> tuple[Value, Value, Value]:
    """The result, the mean, and the reciprocal of the deviation."""
    mean = mean_of(x, dims)
    centred = x - mean
    scale = (mean_of(centred * centred, dims) + epsilon).apply("rsqrt")
    return centred * scale, mean, scale


def _affine(x: Value, weight: Value | None, bias: Value | None, shape: Sequence[Size]) -> Value:
    if weight:
        x = x * weight.convert(x.dtype).reshape(shape)
    return x + bias.convert(x.dtype).reshape(shape) if bias else x


def channel_shape(x: Value) -> tuple[Size, ...]:
    """The shape in which a vector broadcasts along dimension 1 of `x`."""
    return (x.shape[1], *[1] * (x.rank - 2))


@lowers(aten.native_layer_norm)
def layer_norm(
    call: Call, x: Value, row: Sequence[Size], weight: Value | None, bias: Value | None, eps: float
) -> list[Value]:
    rows = call.wide(x).reshape((*x.shape[: -len(row)], product(row)))
    y, mean, scale = _standardise(rows, [rows.rank - 1], eps)
    return [_affine(y, weight, bias, rows.shape[-1:]), mean, scale]


@lowers(aten.native_group_norm)
def group_norm(
    call: Call,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    batch: Size,
    channels: Size,
    area: Size,
    groups: int,
    eps: float,
) -> list[Value]:
    members = floor_div(channels, groups)
    y, mean, scale = _standardise(call.wide(x).reshape((batch, groups, members, area)), [2, 3], eps)
    return [_affine(y, weight, bias, (groups, members, 1)), mean, scale]


@lowers(aten._native_batch_norm_legit_no_training)
def batch_norm(
    call: Call,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    mean: Value,
    variance: Value,
    _: float,
    eps: float,
) -> list[Value]:
    """One scale and one shift for each channel."""
    scale = _affine((call.wide(variance) + eps).apply("rsqrt"), weight, None, mean.shape)
    shift = _affine(-call.wide(mean), scale, bias, mean.shape)
    saved = [call.function.full(call.spec(i).shape, 0, x.dtype) for i in (1, 2)]
    return [_affine(call.wide(x), scale, shift, channel_shape(x)), *saved]

"""Ops that make a tensor from numbers."""

import torch

from tegula.torch.ops.table import Call, aten, lowers
from tegula.torch.stablehlo.value import Operand, Value


@lowers(aten.zeros, aten.zeros_like, aten.new_zeros, aten.zero)
@lowers(aten.empty, aten.empty_like, aten.new_empty, aten.empty_permuted)
@lowers(aten.empty_strided, aten.new_empty_strided)
def zeros(call: Call, *_: object) -> Value:
    return call.function.full(call.shape, 0, call.dtype)


@lowers(aten.ones, aten.ones_like, aten.new_ones)
def ones(call: Call, *_: object) -> Value:
    return call.function.full(call.shape, 1, call.dtype)


@lowers(aten.full, aten.full_like, aten.new_full, aten.fill, aten.scalar_tensor)
def full(call: Call, *arguments: Operand) -> Value:
    return call.value(arguments[-1], call.dtype).broadcast(call.shape)


@lowers(aten.arange)
def arange(call: Call, *bounds: Operand) -> Value:
    start, _, step = (*bounds, 1)[:3] if len(bounds) > 1 else (0, bounds[0], 1)
    if (start, step) == (0, 1):
        return call.function.iota(call.shape, 0, call.dtype)
    dtype = torch.float64 if call.dtype.is_floating_point else torch.int64
    return call.function.iota(call.shape, 0, dtype) * step + start


@lowers(torch.ops.prims.iota)
def iota(call: Call, length: int, start: int, step: int) -> Value:
    return arange(call, start, length, step)

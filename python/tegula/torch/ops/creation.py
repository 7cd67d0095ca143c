"""Ops that make a tensor from numbers."""

import torch

from tegula.torch.ops.table import Call, aten, lowers
from tegula.torch.stablehlo.sizes import Size, floor_div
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


@lowers(aten.linspace)
def linspace(call: Call, start: Operand, end: Operand, count: Size) -> Value:
    """As in eager, the ends are cast first, and each half is counted from its own end. PyTorch's
    decomposition takes integers through f32, which leaves some off by one."""
    start, end = (call.value(x, call.dtype).convert(torch.float64) for x in (start, end))
    if count == 1:
        return start
    index = call.function.iota(call.shape, 0, torch.float64)
    step = (end - start) / (count - 1)
    return (index < floor_div(count, 2)).select(
        start + step * index, end + step * (index - (count - 1))
    )

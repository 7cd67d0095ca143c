"""Ops that make tensors, or rearrange their elements."""

import builtins
import math
from collections.abc import Sequence
from typing import Any

import tegula
from tegula.ttnn._program import number
from tegula.ttnn._tensor import Call, Tensor
from tegula.ttnn._types import DataType, Device, Layout, MemoryConfig


def dim_of(x: Tensor, dim: int) -> int:
    if not -len(x.shape) <= dim < len(x.shape):
        raise tegula.Error(f"a tensor of shape {list(x.shape)} has no dimension {dim}")
    return dim % len(x.shape)


def _one_for_each(x: Tensor, *lists: Sequence[Any]) -> Any:
    if any(len(items) != len(x.shape) for items in lists):
        raise tegula.Error(f"a tensor of shape {list(x.shape)} needs lists of {len(x.shape)}")
    return zip(x.shape, *lists, strict=True)


def apply(name: str, x: Tensor, shape: Sequence[int], /, **attributes: Any) -> Tensor:
    """An op on one tensor, whose type and layout the result keeps."""
    call = Call.on_device_of(x)
    return call.store(call.op(name, [call.load(x)], shape, **attributes), x.dtype, x.layout)


def full(
    shape: Sequence[int],
    fill_value: float,
    dtype: DataType = DataType.BFLOAT16,
    layout: Layout = Layout.ROW_MAJOR,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    call = Call(device)
    return call.store(call.full(fill_value, dtype.element, shape), dtype, layout)


def arange(
    start: int,
    end: int | None = None,
    step: int = 1,
    *,
    dtype: DataType = DataType.BFLOAT16,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
    layout: Layout = Layout.ROW_MAJOR,
) -> Tensor:
    if end is None:
        start, end = 0, start
    if not step or (end - start) * step < 0:
        raise tegula.Error(f"steps of {step} do not lead from {start} to {end}")
    call = Call(device)
    count = len(range(start, end, step))
    counted = call.op("arange", [], [count], element=dtype.element, start=start, end=end, step=step)
    return call.store(counted, dtype, layout)


def reshape(
    x: Tensor, shape: Sequence[int], *, memory_config: MemoryConfig | None = None
) -> Tensor:
    rest = math.prod(x.shape) // max(abs(math.prod(shape)), 1)
    shape = [rest if size == -1 else size for size in shape]
    return apply("reshape", x, shape, shape=shape)


def permute(x: Tensor, dims: Sequence[int], *, memory_config: MemoryConfig | None = None) -> Tensor:
    order = [dim_of(x, dim) for dim in dims]
    return apply("permute", x, [x.shape[dim] for dim in order], permutation=order)


def repeat(
    x: Tensor, repeats: Sequence[int], *, memory_config: MemoryConfig | None = None
) -> Tensor:
    shape = [size * times for size, times in _one_for_each(x, repeats)]
    return apply("repeat", x, shape, repeat_dims=tuple(repeats))


def slice(
    x: Tensor,
    slice_start: Sequence[int],
    slice_end: Sequence[int],
    slice_step: Sequence[int] | None = None,
    *,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    steps = slice_step or [1] * len(x.shape)
    kept = [
        range(size)[builtins.slice(*part)]
        for size, *part in _one_for_each(x, slice_start, slice_end, steps)
    ]
    begins, ends = [part.start for part in kept], [part.stop for part in kept]
    return apply(
        "slice_static", x, list(map(len, kept)), begins=begins, ends=ends, step=tuple(steps)
    )


def pad(
    x: Tensor,
    padding: Sequence[tuple[int, int]],
    value: float,
    *,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    padding = [*[(0, 0)] * (len(x.shape) - len(padding)), *padding]
    shape = [low + size + high for size, (low, high) in _one_for_each(x, padding)]
    amounts = [amount for pair in padding for amount in pair]
    return apply("pad", x, shape, padding=amounts, value=number(value, x.dtype.element))


def concat(
    tensors: Sequence[Tensor], dim: int = 0, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    first = tensors[0]
    call, dim, shape = Call.on_device_of(first), dim_of(first, dim), list(first.shape)
    shape[dim] = sum(x.shape[dim_of(x, dim)] for x in tensors)
    joined = call.op("concat", [call.load(x) for x in tensors], shape, dim=dim)
    return call.store(joined, first.dtype, first.layout)


def embedding(
    input_tensor: Tensor,
    weight: Tensor,
    *,
    layout: Layout | None = None,
    dtype: DataType | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """As on a card, the table must be bfloat16. Indices past its end give its last row."""
    if weight.dtype is not DataType.BFLOAT16:
        raise tegula.Error(f"ttnn.embedding takes a bfloat16 table, not {weight.dtype!r}")
    if input_tensor.dtype not in (DataType.UINT32, DataType.BFLOAT16):
        raise tegula.Error(
            f"ttnn.embedding takes uint32 or bfloat16 indices, not {input_tensor.dtype!r}"
        )
    call = Call.on_device_of(weight)
    operands = [call.cast(call.load(input_tensor), "ui32"), call.load(weight)]
    rows = call.op("embedding", operands, [*input_tensor.shape, weight.shape[-1]])
    return call.store(rows, dtype or weight.dtype, layout or weight.layout)

"""Views, copies and other ops that only move elements."""

import itertools
from collections.abc import Sequence

import torch

from tegula.torch.ops.table import Call, UnsupportedError, aten, lowers
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.sizes import Size, is_static, product, slice_start
from tegula.torch.stablehlo.value import Operand, Value
from tegula.torch.tensors import memory_order, plain


@lowers(aten.alias, aten.detach, aten.clone, aten.lift_fresh, aten.lift_fresh_copy, aten._to_copy)
@lowers(aten.view.default, aten._unsafe_view, aten._reshape_alias, aten.squeeze, aten.unsqueeze)
@lowers(torch.ops.prims.convert_element_type)
def same_elements(call: Call, x: Value, *_: object) -> Value:
    return x.convert(call.dtype)


@lowers(aten.view.dtype)
def bitcast(call: Call, x: Value, dtype: torch.dtype) -> Value:
    if torch.bool in (x.dtype, dtype):
        raise UnsupportedError
    shape = call.shape
    if dtype.itemsize > x.dtype.itemsize:
        x = x.reshape((*shape, dtype.itemsize // x.dtype.itemsize))
    elif dtype.itemsize < x.dtype.itemsize:
        shape = (*x.shape, x.dtype.itemsize // dtype.itemsize)
    return call.function.emit("bitcast_convert", [x], shape, dtype)


@lowers(aten.expand)
def expand(call: Call, x: Value, *_: object, **__: object) -> Value:
    return x.broadcast(call.shape)


@lowers(aten.copy, aten.copy_.default)
def copy(call: Call, _: Value, source: Value, *__: object) -> Value:
    return call.value(source, call.dtype).broadcast(call.shape)


@lowers(aten.permute)
def permute(_: Call, x: Value, dims: Sequence[int]) -> Value:
    return x.transpose([x.axis(d) for d in dims])


@lowers(aten.transpose.int, aten.t)
def transpose(_: Call, x: Value, first: int = 0, second: int = -1) -> Value:
    swap = {x.axis(first): x.axis(second), x.axis(second): x.axis(first)}
    return x.transpose([swap.get(d, d) for d in range(x.rank)])


@lowers(aten.slice.Tensor)
def slice_(
    call: Call, x: Value, dim: int = 0, start: Size = None, _: Size = None, step: Size = 1
) -> Value:
    dim = x.axis(dim)
    return x.narrow(dim, slice_start(start or 0, x.shape[dim]), call.shape[dim], step)


@lowers(aten.select.int)
def select(_: Call, x: Value, dim: int, index: Size) -> Value:
    return x.narrow(x.axis(dim), slice_start(index, x.shape[dim]), 1)


@lowers(aten.split.Tensor, aten.split_with_sizes)
def split(call: Call, x: Value, _: object, dim: int = 0) -> list[Value]:
    lengths = [call.spec(i).shape[dim] for i in range(len(call.results))]
    starts = itertools.accumulate(lengths, initial=0)
    return [x.narrow(x.axis(dim), *part) for part in zip(starts, lengths, strict=False)]


@lowers(aten.unbind.int)
def unbind(call: Call, x: Value, dim: int = 0) -> list[Value]:
    return [x.narrow(x.axis(dim), i, 1) for i in range(len(call.results))]


@lowers(aten.cat.default)
def cat(call: Call, tensors: Sequence[Value], dim: int = 0) -> Value:
    parts = [x.convert(call.dtype) for x in tensors if 0 not in x.shape]
    if not parts:
        return call.function.full(call.shape, 0, call.dtype)
    return ops.concatenate(parts, parts[0].axis(dim))


@lowers(aten.repeat)
def repeat(_: Call, x: Value, repeats: Sequence[Size]) -> Value:
    sizes = (1,) * (len(repeats) - x.rank) + x.shape
    shape: list[Size] = []
    dims = []
    for times, size in zip(repeats, sizes, strict=True):
        shape += [size] if times == 1 else [times, size]
        dims.append(len(shape) - 1)
    return x.reshape(sizes).broadcast(shape, dims)


@lowers(aten.flip)
def flip(_: Call, x: Value, dims: Sequence[int]) -> Value:
    return x.reverse(sorted(map(x.axis, dims))) if x.rank and dims else x


@lowers(aten.constant_pad_nd)
def constant_pad(_: Call, x: Value, amounts: Sequence[Size], value: Operand = 0) -> Value:
    amounts = [*amounts, *[0] * (2 * x.rank - len(amounts))]
    return x.pad(value, amounts[-2::-2], amounts[::-2])


@lowers(aten.slice_scatter)
def slice_scatter(
    _: Call,
    x: Value,
    update: Value,
    dim: int = 0,
    start: Size = None,
    __: Size = None,
    step: Size = 1,
) -> Value:
    dim, update = x.axis(dim), update.convert(x.dtype)
    start, length = slice_start(start or 0, x.shape[dim]), update.shape[dim]
    if length == x.shape[dim]:
        return update
    if step == 1 or length == 0:
        return ops.update_slice(x, update, dim, start)
    positions = x.function.iota([length]) * step + start
    return ops.scatter(x, [dim], [positions], dim, update, None)


@lowers(aten.select_scatter)
def select_scatter(call: Call, x: Value, update: Value, dim: int, index: Size) -> Value:
    return slice_scatter(call, x, update.unsqueeze(x.axis(dim)), dim, index)


def _diagonal_places(
    x: Value, length: Size, offset: int = 0, first: int = 0, second: int = 1
) -> tuple[list[int], list[Value], int]:
    """The arguments of a gather or a scatter."""
    counts = x.function.iota([length])
    indices = [counts + max(-offset, 0), counts + max(offset, 0)]
    return [x.axis(first), x.axis(second)], indices, x.rank - 2


@lowers(aten.diagonal.default)
def diagonal(call: Call, x: Value, *which: int) -> Value:
    return ops.gather(x, *_diagonal_places(x, call.shape[-1], *which))


@lowers(aten.diagonal_scatter)
def diagonal_scatter(_: Call, x: Value, update: Value, *which: int) -> Value:
    places = _diagonal_places(x, update.shape[-1], *which)
    return ops.scatter(x, *places, update.convert(x.dtype), None)


@lowers(aten.unfold)
def unfold(call: Call, x: Value, dim: int, size: Size, step: Size) -> Value:
    if not x.rank:
        return x.broadcast(call.shape)
    dim = x.axis(dim)
    grid = (call.shape[dim], size)
    positions = call.function.iota(grid, 0) * step + call.function.iota(grid, 1)
    return ops.gather(x, [dim], [positions], dim).move(dim + 1, x.rank)


@lowers(aten.as_strided)
def as_strided(
    call: Call, x: Value, sizes: Sequence[Size], strides: Sequence[Size], offset: Size = None
) -> Value:
    """Possible only where `x` is all the storage that can be reached."""
    traced = call.node.all_input_nodes[0].meta["val"]
    order, first = memory_order(traced), plain(traced.storage_offset())
    offset = 0 if offset is None else offset - first
    last = offset + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    if (
        order is None
        or not is_static([offset, x.count - last])
        or offset < 0
        or x.count - last <= 0
    ):
        raise UnsupportedError
    positions = call.function.full(sizes, offset, torch.int64)
    for dim, stride in enumerate(strides):
        positions = positions + positions.positions(dim) * stride
    return ops.gather(x.transpose(order).reshape([product(x.shape)]), [0], [positions], 0)


@lowers(aten.tril, aten.triu)
def triangle(call: Call, x: Value, offset: Size = 0) -> Value:
    rows, columns = (call.function.iota(x.shape[-2:], d) for d in range(2))
    if offset != 0:
        rows = rows + offset
    is_lower = call.node.target == aten.tril.default
    return (rows >= columns if is_lower else rows <= columns).select(x, 0)


def _edge_pad(x: Value, amounts: Sequence[Size], reflect: bool) -> Value:
    for back, (low, high) in enumerate(zip(amounts[::2], amounts[1::2], strict=True), 1):
        dim = x.rank - back
        last = x.shape[dim] - 1
        positions = x.function.iota([low + last + 1 + high]) - low
        if reflect:
            positions = positions.like(last) - (positions.apply("abs") - last).apply("abs")
        x = ops.gather(x, [dim], [positions], dim)
    return x


@lowers(aten.reflection_pad1d, aten.reflection_pad2d, aten.reflection_pad3d)
def reflection_pad(_: Call, x: Value, amounts: Sequence[Size]) -> Value:
    return _edge_pad(x, amounts, reflect=True)


@lowers(aten.replication_pad1d, aten.replication_pad2d, aten.replication_pad3d)
def replication_pad(_: Call, x: Value, amounts: Sequence[Size]) -> Value:
    return _edge_pad(x, amounts, reflect=False)  # a gather clamps its indices

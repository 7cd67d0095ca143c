"""Gathers and scatters. StableHLO clamps or drops a bad index, so each is checked to raise."""

from collections.abc import Sequence

import torch

from tegula.torch.ops.elementwise import floor_divide
from tegula.torch.ops.table import Call, UnsupportedError, aten, lowers
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.sizes import Size, product
from tegula.torch.stablehlo.value import Operand, Value


class OutOfRangeError(IndexError, RuntimeError):
    """Eager raises one of the two, depending on the op."""


def _checked(call: Call, index: Value, size: Size, wraps: bool = False) -> Value:
    if wraps:
        index = index.convert(torch.int64)
        index = (index < 0).select(index + size, index)
    if "_unsafe" not in str(call.node.target):
        message = "index out of range" + (f" for a size of {size}" if isinstance(size, int) else "")
        call.context.refuse((index < 0) | (index >= size), OutOfRangeError, message)
    return index


def _at_least_1d(x: Value) -> Value:
    return x if x.rank else x.unsqueeze(0)


@lowers(aten.embedding)
def embedding(call: Call, table: Value, index: Value, *_: object) -> Value:
    return ops.gather(table, [0], [_checked(call, index, table.shape[0])], 0)


@lowers(aten.index_select.default)
def index_select(call: Call, x: Value, dim: int, index: Value) -> Value:
    x, dim = _at_least_1d(x), x.axis(dim)
    return ops.gather(x, [dim], [_checked(call, index, x.shape[dim])], dim)


def _is_mask(index: Value | None) -> bool:
    return index is not None and index.dtype in (torch.bool, torch.uint8)


def _advanced(
    call: Call, x: Value, indices: Sequence[Value | None]
) -> tuple[list[int], list[Value], int]:
    """The dimensions indexed, their indices, and where the indices' dimensions go."""
    if any(map(_is_mask, indices)):
        raise UnsupportedError
    given = {d: _checked(call, i, x.shape[d], wraps=True) for d, i in enumerate(indices) if i}
    dims = list(given)
    return dims, list(given.values()), dims[0] if dims[-1] - dims[0] < len(dims) else 0


@lowers(aten.index.Tensor, aten._unsafe_index.Tensor)
def index(call: Call, x: Value, indices: Sequence[Value | None]) -> Value:
    return ops.gather(x, *_advanced(call, x, indices))


@lowers(aten.index_put, aten._unsafe_index_put)
def index_put(
    call: Call, x: Value, indices: Sequence[Value | None], values: Value, accumulate: bool = False
) -> Value:
    values, *skipped, mask = values.convert(x.dtype), *indices
    if mask and _is_mask(mask) and not any(skipped) and values.count == 1:
        mask = mask.convert(torch.bool).broadcast(
            x.shape, range(len(skipped), len(skipped) + mask.rank)
        )
        values = values.reshape(())
        return mask.select(x + values if accumulate else values, x)
    dims, positions, at = _advanced(call, x, indices)
    rank = x.rank - len(dims) + max(each.rank for each in positions)
    values = values.reshape(values.shape[max(values.rank - rank, 0) :])
    return ops.scatter(x, dims, positions, at, values, "add" if accumulate else None)


@lowers(aten.index_copy.default)
def index_copy(call: Call, x: Value, dim: int, index: Value, source: Value) -> Value:
    x, dim, index = _at_least_1d(x), x.axis(dim), _at_least_1d(index)
    return ops.scatter(x, [dim], [_checked(call, index, x.shape[dim])], dim, source, None)


def _coordinates(call: Call, x: Value, dim: int, index: Value) -> list[Value]:
    """The full position in `x` that each element of `index` stands for."""
    index = _checked(call, index, x.shape[dim])
    return [index if d == dim else index.positions(d, index.dtype) for d in range(x.rank)]


@lowers(aten.gather.default)
def gather(call: Call, x: Value, dim: int, index: Value, **_: object) -> Value:
    x, dim, index = _at_least_1d(x), x.axis(dim), _at_least_1d(index)
    if 0 in index.shape:
        return call.function.full(call.shape, 0, x.dtype)
    return ops.gather(x, range(x.rank), _coordinates(call, x, dim, index), 0)


def _scatter(
    call: Call, x: Value, dim: int, index: Value, source: Operand, op: str | None
) -> Value:
    x, dim, index = _at_least_1d(x), x.axis(dim), _at_least_1d(index)
    if 0 in index.shape:
        return x
    source = call.value(source, x.dtype)
    for d in range(source.rank):
        source = source.narrow(d, 0, index.shape[d])
    return ops.scatter(x, range(x.rank), _coordinates(call, x, dim, index), 0, source, op)


@lowers(aten.scatter)
def scatter(
    call: Call, x: Value, dim: int, index: Value, source: Operand, reduce: str | None = None
) -> Value:
    return _scatter(call, x, dim, index, source, reduce)


@lowers(aten.scatter_add.default)
def scatter_add(call: Call, x: Value, dim: int, index: Value, source: Value) -> Value:
    return _scatter(call, x, dim, index, source, "add")


_COMBINERS = {"sum": "add", "mean": "add", "prod": "multiply", "amax": "maximum", "amin": "minimum"}


@lowers(aten.scatter_reduce)
def scatter_reduce(
    call: Call, x: Value, dim: int, index: Value, source: Value, how: str, include_self: bool = True
) -> Value:
    op = _COMBINERS[how]
    if not include_self:
        x = _scatter(call, x, dim, index, ops.identity_of(op, x.dtype), None)
    x = _scatter(call, x, dim, index, source, op)
    if how != "mean":
        return x
    counts = _scatter(call, call.function.full(x.shape, include_self, x.dtype), dim, index, 1, op)
    counts = counts.apply("maximum", 1)
    return x / counts if x.dtype.is_floating_point else floor_divide(x, counts)


@lowers(aten.masked_scatter)
def masked_scatter(call: Call, x: Value, mask: Value, source: Value) -> Value:
    x = x.broadcast(call.shape).reshape([product(call.shape)])
    if 0 in x.shape:
        return x
    mask = mask.broadcast(call.shape).reshape(x.shape)
    taken = ops.cumulative(mask.convert(torch.int64), "add", 0)
    call.context.refuse(taken > source.count, RuntimeError, "the source has too few elements")
    return mask.select(ops.gather(source.reshape([source.count]), [0], [taken - 1], 0), x)


@lowers(aten._embedding_bag_forward_only, aten._embedding_bag)
def embedding_bag(
    call: Call,
    table: Value,
    index: Value,
    offsets: Value,
    _: bool = False,
    mode: int = 0,
    __: bool = False,
    weights: Value | None = None,
    has_last_offset: bool = False,
    padding: int = -1,
) -> list[Value | None]:
    """The modes are sum, mean and max. The other results are only for the backward pass."""
    if has_last_offset or 0 in index.shape or any(map(call.is_used, (1, 2, 3))):
        raise UnsupportedError
    f, rows = call.function, call.wide(embedding(call, table, index))
    if weights:
        rows = rows * call.wide(weights).unsqueeze(1)
    starts = ops.scatter(
        f.full(index.shape, 0, torch.int64), [0], [offsets], 0, f.scalar(1, torch.int64), "add"
    )
    bags = index.eq(padding).select(-1, ops.cumulative(starts, "add", 0) - 1)  # -1 is dropped

    def gathered(shape: Sequence[Size], updates: Value, op: str) -> Value:
        empty = f.full(shape, ops.identity_of(op, rows.dtype), rows.dtype)
        return ops.scatter(empty, [0], [bags], 0, updates, op)

    y = gathered(call.shape, rows, "maximum" if mode == 2 else "add")
    if mode:
        sizes = gathered((call.shape[0], 1), rows.like(1), "add")
        y = sizes.eq(0).select(0, y / sizes if mode == 1 else y)
    return [y, None, None, None]

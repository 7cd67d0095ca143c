"""The StableHLO ops that have regions or dimension numbers."""

import math
from collections.abc import Callable, Sequence

import torch

from tegula.torch.stablehlo import text
from tegula.torch.stablehlo.function import Spec
from tegula.torch.stablehlo.sizes import Size, floor_div, is_static, replaced
from tegula.torch.stablehlo.value import Value, broadcast_together

Padding = Sequence[tuple[Size, Size]]


def concatenate(parts: Sequence[Value], dim: int) -> Value:
    first = parts[0]
    if len(parts) == 1:
        return first
    shape = replaced(first.shape, dim, sum(part.shape[dim] for part in parts))
    return first.function.emit("concatenate", parts, shape, first.dtype, f"dimension = {dim} : i64")


def identity_of(op: str, dtype: torch.dtype) -> float:
    if op in ("add", "or", "multiply", "and"):
        return op in ("multiply", "and")
    if dtype == torch.bool:
        return op == "minimum"
    if dtype.is_floating_point:
        return math.inf if op == "minimum" else -math.inf
    return torch.iinfo(dtype).max if op == "minimum" else torch.iinfo(dtype).min


def combiner(x: Value, op: str | None) -> str:
    """A region that applies `op` to two elements of `x`, or else takes the second."""
    return x.function.region([Spec((), x.dtype)] * 2, lambda a, b: [a.apply(op, b) if op else b])


def reduce_many(
    inputs: Sequence[Value], initial: Sequence[float], dims: Sequence[int], region: str
) -> list[Value]:
    shape = tuple(size for d, size in enumerate(inputs[0].shape) if d not in dims)
    operands = [*inputs, *(x.like(number) for x, number in zip(inputs, initial, strict=True))]
    results, attribute = [Spec(shape, x.dtype) for x in inputs], f"dimensions = {text.array(dims)}"
    return inputs[0].function.emit_many("reduce", operands, results, attribute, [region])


def reduce(x: Value, op: str, dims: Sequence[int], keep: bool = False) -> Value:
    if not dims:
        return x
    [y] = reduce_many([x], [identity_of(op, x.dtype)], sorted(dims), combiner(x, op))
    return y.reshape([1 if d in dims else size for d, size in enumerate(x.shape)]) if keep else y


def window_count(size: Size, window: Size, stride: Size, dilation: int = 1) -> Size:
    """How many windows fit in `size` elements, padding included."""
    return floor_div(size - (window - 1) * dilation - 1, stride) + 1


def reduce_window(
    x: Value,
    op: str,
    window: Sequence[Size],
    strides: Sequence[Size],
    padding: Padding,
    dilations: Sequence[int],
) -> Value:
    f, region = x.function, combiner(x, op)
    shape = [
        window_count(size + sum(pads), *rest)
        for size, pads, *rest in zip(x.shape, padding, window, strides, dilations, strict=True)
    ]
    operands = [x, x.like(identity_of(op, x.dtype))]
    flat_padding = [amount for pads in padding for amount in pads]
    if is_static((*window, *strides, *flat_padding)):
        attributes = (
            f"window_dimensions = {text.array(window)}, window_strides = {text.array(strides)}, "
            f"window_dilations = {text.array(dilations)}, padding = {text.pairs(padding)}"
        )
        return f.emit("reduce_window", operands, shape, x.dtype, attributes, [region])
    operands += map(f.sizes, (window, strides, [1] * x.rank, dilations))
    operands.append(f.sizes(flat_padding).reshape((x.rank, 2)))
    attributes = (
        'call_target_name = "stablehlo.dynamic_reduce_window", '
        f"called_computations = [@{f.binary_function(op, x.dtype)}]"
    )
    return f.emit("custom_call", operands, shape, x.dtype, attributes)


def cumulative(x: Value, op: str, dim: int) -> Value:
    ones, size = (1,) * x.rank, x.shape[dim]
    padding = replaced(((0, 0),) * x.rank, dim, (size - 1, 0))
    return reduce_window(x, op, replaced(ones, dim, size), ones, padding, ones)


def matmul(a: Value, b: Value, dtype: torch.dtype, contract: tuple[int, int] = (-1, -2)) -> Value:
    """The product of two batches of matrices, along the dimensions `contract`."""
    batch = range(a.rank - 2)
    numbers = text.fields(
        lhs_batching_dimensions=batch,
        rhs_batching_dimensions=batch,
        lhs_contracting_dimensions=[a.axis(contract[0])],
        rhs_contracting_dimensions=[b.axis(contract[1])],
    )
    shape = (*a.shape[:-2], a.shape[-3 - contract[0]], b.shape[-3 - contract[1]])
    attribute = f"dot_dimension_numbers = #stablehlo.dot<{numbers}>"
    return a.function.emit("dot_general", [a, b], shape, dtype, attribute)


def _index_vectors(indices: Sequence[Value]) -> tuple[Value, tuple[Size, ...]]:
    """The indices side by side in a last dimension, which one alone does without."""
    indices = broadcast_together(*indices)
    shape = indices[0].shape
    if len(indices) == 1:
        return indices[0], shape
    return concatenate([index.unsqueeze(len(shape)) for index in indices], len(shape)), shape


def _window_dims(count: int, at: int, index_rank: int) -> list[int]:
    return [d if d < at else d + index_rank for d in range(count)]


def gather(x: Value, dims: Sequence[int], indices: Sequence[Value], at: int) -> Value:
    """Indexes `dims`, and takes the others whole. The indices' dimensions start at `at`."""
    f, (vectors, index_shape) = x.function, _index_vectors(indices)
    whole = [size for d, size in enumerate(x.shape) if d not in dims]
    shape = (*whole[:at], *index_shape, *whole[at:])
    if 0 in x.shape:
        return f.full(shape, 0, x.dtype)
    numbers = text.fields(
        offset_dims=_window_dims(len(whole), at, len(index_shape)),
        collapsed_slice_dims=sorted(dims),
        start_index_map=dims,
        index_vector_dim=len(index_shape),
    )
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>"
    sizes = [1 if d in dims else size for d, size in enumerate(x.shape)]
    if not is_static(sizes):
        return f.emit("dynamic_gather", [x, vectors, f.sizes(sizes)], shape, x.dtype, attributes)
    attributes += f", slice_sizes = {text.array(sizes)}"
    return f.emit("gather", [x, vectors], shape, x.dtype, attributes)


def scatter(
    x: Value, dims: Sequence[int], indices: Sequence[Value], at: int, updates: Value, op: str | None
) -> Value:
    """The opposite of gather. `updates` broadcasts to what that would give."""
    vectors, index_shape = _index_vectors(indices)
    whole = [size for d, size in enumerate(x.shape) if d not in dims]
    updates = updates.broadcast((*whole[:at], *index_shape, *whole[at:]))
    numbers = text.fields(
        update_window_dims=_window_dims(len(whole), at, len(index_shape)),
        inserted_window_dims=sorted(dims),
        scatter_dims_to_operand_dims=dims,
        index_vector_dim=len(index_shape),
    )
    attribute = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}>"
    operands = [x, vectors, updates]
    return x.function.emit("scatter", operands, x.shape, x.dtype, attribute, [combiner(x, op)])


def _starts(x: Value, dim: int, start: Value | Size) -> list[Value]:
    starts = (start if d == dim else 0 for d in range(x.rank))
    return [s if isinstance(s, Value) else x.function.scalar(s, torch.int64) for s in starts]


def element_at(x: Value, index: Value) -> Value:
    """x[index], for an i64 scalar. With static sizes it is a slice, which is read in place."""
    if not is_static(x.shape):
        return gather(x, [0], [index], 0)
    sizes, operands = (1, *x.shape[1:]), [x, *_starts(x, 0, index)]
    attribute = f"slice_sizes = {text.array(sizes)}"
    return x.function.emit("dynamic_slice", operands, sizes, x.dtype, attribute).reshape(sizes[1:])


def update_slice(x: Value, update: Value, dim: int, start: Value | Size) -> Value:
    operands = [x, update, *_starts(x, dim, start)]
    return x.function.emit("dynamic_update_slice", operands, x.shape, x.dtype)


def sort(inputs: Sequence[Value], dim: int, before: Callable[[Value, Value], Value]) -> list[Value]:
    """Sorts stably by the first input."""
    f = inputs[0].function
    elements = [Spec((), x.dtype) for x in inputs for _ in range(2)]
    region = f.region(elements, lambda a, b, *_: [before(a, b)])
    results = [Spec(x.shape, x.dtype) for x in inputs]
    return f.emit_many(
        "sort", inputs, results, f"dimension = {dim} : i64, is_stable = true", [region]
    )

"""Grouped products, as in a mixture of experts: `ends` cuts rows into runs, one for each matrix.

The runs' lengths depend on data, so a loop takes a block of rows at a time, from one run. The work
follows the rows, and the matrix of an empty run is never read.
"""

from collections.abc import Callable

import sympy
import torch

from tegula.torch.ops.table import Call, UnsupportedError, aten, lowers, widened
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.function import Spec
from tegula.torch.stablehlo.sizes import Size, floor_div, tidy
from tegula.torch.stablehlo.value import Value

_MOST_BLOCK_ROWS = 64


def _for_each_block(
    result: Value, row_count: Size, ends: Value, update: Callable[[Value, Value, Value], Value]
) -> Value:
    """Applies `update(result, group, rows)`. Where the run ends early, `rows` has -1."""
    if 0 in (row_count, *ends.shape, *result.shape):
        return result
    f, groups = result.function, ends.shape[0]
    block = tidy(sympy.Min(floor_div(row_count + groups - 1, groups), _MOST_BLOCK_ROWS))
    ends = ends.convert(torch.int64).apply("minimum", row_count)
    last = ops.reduce(ends, "maximum", [0])

    def step(first: Value, result: Value) -> list[Value]:
        group = ops.reduce((ends <= first).convert(torch.int64), "add", [0])
        end = ops.reduce((ends > first).select(ends, last), "minimum", [0])
        rows = f.iota([block]) + first
        return [
            end.apply("minimum", first + block),
            update(result, group, (rows < end).select(rows, -1)),
        ]

    specs = [Spec((), torch.int64), Spec(result.shape, result.dtype)]
    regions = [f.region(specs, lambda first, _: [first < last]), f.region(specs, step)]
    return f.emit_many("while", [f.scalar(0, torch.int64), result], specs, "", regions)[1]


def _multiply_runs(x: Value, matrices: Value, ends: Value) -> Value:
    """Rows after the last run give zeros."""

    def update(y: Value, group: Value, rows: Value) -> Value:
        block = ops.matmul(ops.gather(x, [0], [rows], 0), ops.element_at(matrices, group), y.dtype)
        return ops.scatter(y, [0], [rows], 0, block, None)

    zeros = x.function.full((x.shape[0], matrices.shape[2]), 0, x.dtype)
    return _for_each_block(zeros, x.shape[0], ends, update)


def _contract_runs(a: Value, b: Value, ends: Value) -> Value:
    """For each run, the product of `a` and `b` along their rows in it."""

    def update(sums: Value, group: Value, rows: Value) -> Value:
        is_in_run = (rows >= 0).unsqueeze(1)
        left, right = (is_in_run.select(ops.gather(x, [0], [rows], 0), 0) for x in (a, b))
        total = ops.element_at(sums, group) + ops.matmul(left, right, sums.dtype, (-2, -2))
        return ops.update_slice(sums, total.unsqueeze(0), 0, group)

    zeros = a.function.full((ends.shape[0], a.shape[1], b.shape[1]), 0, widened(a.dtype))
    return _for_each_block(zeros, a.shape[0], ends, update)


@lowers(aten._grouped_mm, "transformers::grouped_mm_fallback")
def grouped_product(
    _: Call, a: Value, b: Value, offs: Value | None = None, bias: Value | None = None, *__: object
) -> Value:
    if bias:
        raise UnsupportedError
    if offs is None:
        return ops.matmul(a, b, a.dtype)
    if a.rank == 3:
        return _multiply_runs(b.move(1, 0), a.move(2, 1), offs).move(1, 0)
    return _multiply_runs(a, b, offs) if b.rank == 3 else _contract_runs(a.move(1, 0), b, offs)


@lowers("transformers::grouped_mm_fallback_backward")
def grouped_product_backward(
    _: Call, x: Value, matrices: Value, ends: Value, gradient: Value
) -> list[Value]:
    return [_multiply_runs(gradient, matrices.move(2, 1), ends), _contract_runs(x, gradient, ends)]

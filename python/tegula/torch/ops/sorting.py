"""Sort and top-k. PyTorch puts every NaN above infinity, and takes the two zeros as equal."""

import math

import torch

from tegula.torch.ops.table import Call, aten, lowers
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.function import Spec
from tegula.torch.stablehlo.sizes import Size
from tegula.torch.stablehlo.value import Value


def _one_nan(x: Value) -> Value:
    return x.ne(x).select(math.nan, x) if x.dtype.is_floating_point else x


@lowers(aten.sort.default, aten.sort.stable)
def sort(call: Call, x: Value, dim: int = -1, descending: bool = False, **_: object) -> list[Value]:
    def before(a: Value, b: Value) -> Value:
        direction = "GT" if descending else "LT"
        if not x.dtype.is_floating_point:
            return a.compare(direction, b)
        a, b = (_one_nan(each.eq(0).select(0, each)) for each in (a, b))
        return a.compare(direction, b, "TOTALORDER")

    if not x.rank:
        return [x, call.function.scalar(0, torch.int64)]
    return ops.sort([x, x.positions(x.axis(dim))], x.axis(dim), before)


@lowers(aten.topk)
def topk(
    call: Call, x: Value, k: Size, dim: int = -1, largest: bool = True, *_: object
) -> list[Value]:
    if not x.rank:
        return sort(call, x)
    dim, last = x.axis(dim), x.rank - 1
    if not largest or not isinstance(k, int):
        return [each.narrow(dim, 0, k) for each in sort(call, x, dim, largest)]
    x = _one_nan(x).move(dim, last)
    results = [Spec((*x.shape[:-1], k), dtype) for dtype in (x.dtype, torch.int32)]
    found = call.function.emit_many("chlo.top_k", [x], results, f"k = {k} : i64")
    return [each.move(last, dim) for each in found]

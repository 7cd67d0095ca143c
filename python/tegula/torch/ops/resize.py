"""Nearest and linear resizing, one dimension at a time."""

import functools
from collections.abc import Sequence

import torch

from tegula.torch.ops.table import Call, aten, lowers
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.sizes import Size, is_static, replaced
from tegula.torch.stablehlo.value import Value


def _step(like: Value, size: Size, count: Size, scale: float | None) -> Value:
    """The distance in the input between neighbours in the output."""
    return (
        like.like(1 / scale) if isinstance(scale, float) and scale > 0 else like.like(size) / count
    )


def _nearest(
    offset: float, call: Call, x: Value, counts: Sequence[Size], *scales: float | None
) -> Value:
    for dim, count in enumerate(counts, 2):
        size, scale = x.shape[dim], (*scales, None, None, None)[dim - 2]
        times = count / size
        if (is_static([times]) or times % 1 == 0) and scale in (None, times):
            spread = replaced(x.shape, dim, size, int(times))
            x = x.unsqueeze(dim + 1).broadcast(spread).reshape(replaced(x.shape, dim, count))
            continue
        targets = call.function.iota([count], 0, torch.float32) + offset
        sources = (targets * _step(targets, size, count, scale)).convert(torch.int32)
        x = ops.gather(x, [dim], [sources], dim)
    return x


for _rank in "123":
    lowers(getattr(aten, f"upsample_nearest{_rank}d").default)(functools.partial(_nearest, 0))
    lowers(getattr(aten, f"_upsample_nearest_exact{_rank}d").default)(
        functools.partial(_nearest, 0.5)
    )


@lowers(aten.upsample_linear1d.default, aten.upsample_bilinear2d.default)
@lowers(aten.upsample_trilinear3d.default)
def linear(
    call: Call, x: Value, counts: Sequence[Size], align_corners: bool, *scales: float | None
) -> Value:
    x = call.wide(x)
    for dim, count in reversed(list(enumerate(counts, 2))):
        size, scale = x.shape[dim], (*scales, None, None, None)[dim - 2]
        if size == count:
            continue
        targets = call.function.iota([count], 0, x.dtype)
        if align_corners:
            sources = targets * (_step(x, size - 1, count - 1, None) if count != 1 else 0)
        else:
            sources = ((targets + 0.5) * _step(x, size, count, scale) - 0.5).apply("maximum", 0)
        below = sources.convert(torch.int32)
        share = (sources - below.convert(x.dtype)).reshape([count, *[1] * (x.rank - dim - 1)])
        first, second = (ops.gather(x, [dim], [index], dim) for index in (below, below + 1))
        x = first * (1 - share) + second * share
    return x

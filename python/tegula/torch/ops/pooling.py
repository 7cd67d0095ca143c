"""Max, average and adaptive pooling over the last dimensions."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy
import torch

from tegula.torch.ops.reductions import mean_of
from tegula.torch.ops.table import Call, UnsupportedError, aten, lowers, per_dimension
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.sizes import Shape, Size, floor_div, is_static, product, replaced, tidy
from tegula.torch.stablehlo.value import Value


@dataclass
class Axis:
    """How windows move along one dimension."""

    size: Size
    count: Size
    window: Size = 1
    stride: Size = 1
    padding: Size = 0
    dilation: int = 1

    @property
    def reach(self) -> Size:
        return (self.count - 1) * self.stride + (self.window - 1) * self.dilation + 1

    @property
    def pads(self) -> tuple[Size, Size]:
        """With ceil_mode, the last window may need more than the padding."""
        return self.padding, tidy(sympy.Max(self.padding, self.reach - self.size - self.padding))


def _pooled_rank(call: Call) -> int:
    return 3 if "3d" in str(call.node.target) else 2


def _axes(call: Call, source: Shape, result: Shape, *lists: Sequence[Size] | int) -> list[Axis]:
    """`lists` are the window, strides, padding and perhaps dilations."""
    count = _pooled_rank(call)
    window, strides, *rest = lists
    columns = [per_dimension(each, count) for each in (window, strides or window, *rest)]
    pooled = zip(source[-count:], result[-count:], *columns, strict=True)
    return [Axis(size, size) for size in source[:-count]] + list(itertools.starmap(Axis, pooled))


def _pool(x: Value, op: str, axes: Sequence[Axis]) -> Value:
    window, strides = [a.window for a in axes], [a.stride for a in axes]
    pads, dilations = [a.pads for a in axes], [a.dilation for a in axes]
    return ops.reduce_window(x, op, window, strides, pads, dilations)


def _positions_of(peaks: Value, x: Value, axes: Sequence[Axis], count: int) -> Value:
    """Where in its plane each window has its first maximum, or its last NaN."""
    if not is_static(a.window for a in axes):
        raise UnsupportedError
    f, low, high = x.function, [a.pads[0] for a in axes], [a.pads[1] for a in axes]
    plane = f.iota([product(x.shape[-count:])]).reshape(x.shape[-count:])
    plane, x = plane.pad(-1, low[-count:], high[-count:]), x.pad(0, low, high)
    found = f.full(peaks.shape, -1, torch.int64)
    for offsets in itertools.product(*(range(a.window) for a in axes[-count:])):
        tap, position = x, plane
        for d, (offset, a) in enumerate(zip(offsets, axes[-count:], strict=True)):
            run = (offset * a.dilation, a.count, a.stride)
            tap, position = tap.narrow(x.rank - count + d, *run), position.narrow(d, *run)
        found = (((found < 0) & tap.eq(peaks)) | tap.ne(tap)).select(position, found)
    return found


@lowers(aten.max_pool2d_with_indices, aten.max_pool3d_with_indices)
def max_pool(
    call: Call,
    x: Value,
    window: Sequence[int],
    strides: Sequence[int] = (),
    padding: Sequence[int] | int = 0,
    dilations: Sequence[int] | int = 1,
    _: bool = False,
) -> list[Value | None]:
    axes = _axes(call, x.shape, call.shape, window, strides, padding, dilations)
    peaks = _pool(x, "maximum", axes)
    return [peaks, _positions_of(peaks, x, axes, _pooled_rank(call)) if call.is_used(1) else None]


def _divisor(like: Value, axes: Sequence[Axis], with_padding: bool, override: int | None) -> Value:
    """How many elements each window counts."""
    divisor = like.like(override or 1)
    for d, a in enumerate(axes if not override else ()):
        margin = a.padding if with_padding else 0
        if all(pad == margin for pad in a.pads):
            divisor = divisor * a.window
            continue
        start = like.function.iota([a.count, *[1] * (len(axes) - d - 1)]) * a.stride - a.padding
        end = (start + a.window).apply("minimum", a.size + margin)
        divisor = divisor * (end - start.apply("maximum", -margin)).convert(like.dtype)
    return divisor


@lowers(aten.avg_pool2d, aten.avg_pool3d)
def average_pool(
    call: Call,
    x: Value,
    window: Sequence[int],
    strides: Sequence[int] = (),
    padding: Sequence[int] | int = 0,
    _: bool = False,
    with_padding: bool = True,
    override: int | None = None,
) -> Value:
    x, axes = call.wide(x), _axes(call, x.shape, call.shape, window, strides, padding)
    return _pool(x, "add", axes) / _divisor(x, axes, with_padding, override)


@lowers(aten.avg_pool2d_backward, aten.avg_pool3d_backward)
def average_pool_backward(
    call: Call,
    gradient: Value,
    x: Value,
    window: Sequence[int],
    strides: Sequence[int],
    padding: Sequence[int],
    _: bool,
    with_padding: bool,
    override: int | None,
) -> Value:
    axes, gradient = (
        _axes(call, x.shape, gradient.shape, window, strides, padding),
        call.wide(gradient),
    )
    shares = gradient / _divisor(gradient, axes, with_padding, override)
    low = [a.window - 1 - a.padding for a in axes]
    high = [a.size + a.padding + a.window - 1 - a.reach for a in axes]
    spread = shares.pad(0, low, high, [a.stride - 1 for a in axes])
    return _pool(spread, "add", [Axis(a.size + a.window - 1, a.size, a.window) for a in axes])


def _adaptive_windows(size: Size, count: Size) -> list[tuple[Size, Size]]:
    """The start and the length of each."""
    if not is_static([count]):
        raise UnsupportedError
    starts = [floor_div(i * size, count) for i in range(count)]
    ends = [floor_div((i + 1) * size + count - 1, count) for i in range(count)]
    return [(start, end - start) for start, end in zip(starts, ends, strict=True)]


@lowers(aten._adaptive_avg_pool2d, aten._adaptive_avg_pool3d)
def adaptive_average_pool(call: Call, x: Value, counts: Sequence[Size]) -> Value:
    x = call.wide(x)
    for dim, count in enumerate(counts, x.rank - len(counts)):
        size = x.shape[dim]
        if size == count:
            continue
        if is_static([size, count]) and size % count == 0:
            parts = x.reshape(replaced(x.shape, dim, count, size // count))
            x = mean_of(parts, [dim + 1]).reshape(replaced(x.shape, dim, count))
        else:
            windows = [x.narrow(dim, *window) for window in _adaptive_windows(size, count)]
            x = ops.concatenate([mean_of(window, [dim]) for window in windows], dim)
    return x


@lowers(aten._adaptive_avg_pool2d_backward, aten._adaptive_avg_pool3d_backward)
def adaptive_average_pool_backward(call: Call, gradient: Value, x: Value) -> Value:
    y, zeros = call.wide(gradient), (0,) * x.rank
    for dim, (size, count) in enumerate(zip(x.shape, gradient.shape, strict=True)):
        if size == count:
            continue
        total = call.function.full(replaced(y.shape, dim, size), 0, y.dtype)
        for i, (start, length) in enumerate(_adaptive_windows(size, count)):
            share = (y.narrow(dim, i, 1) / length).broadcast(replaced(y.shape, dim, length))
            total += share.pad(
                0, replaced(zeros, dim, start), replaced(zeros, dim, size - start - length)
            )
        y = total
    return y

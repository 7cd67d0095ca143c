"""Convolutions and their gradients. Every tensor is [batch or output, feature, space...]."""

from collections.abc import Sequence
from dataclasses import dataclass

from tegula.torch.ops.norms import channel_shape
from tegula.torch.ops.table import Call, aten, lowers, per_dimension, widened
from tegula.torch.stablehlo import ops, text
from tegula.torch.stablehlo.sizes import Shape, Size, floor_div, is_static
from tegula.torch.stablehlo.value import Value


@dataclass
class Window:
    strides: Sequence[int]
    padding: Sequence[Size]
    dilations: Sequence[int]
    groups: int


def _window(x: Value, groups: int, *lists: Sequence[Size]) -> Window:
    strides, padding, dilations = (per_dimension(each, x.rank - 2) for each in lists)
    return Window(strides, padding, dilations, groups)


def _convolve(
    x: Value,
    kernel: Value,
    shape: Shape,
    layouts: tuple[str, str, str],
    padding: ops.Padding,
    **attributes: Sequence[int] | int,
) -> Value:
    """Each layout names the two dimensions that come before the spatial ones."""
    space = range(x.rank - 2)
    spelled = [f"[{', '.join([*layout, *map(str, space)])}]" for layout in layouts]
    settings: dict[str, Sequence[int] | int] = {"feature_group_count": 1, "batch_group_count": 1}
    settings |= attributes
    parts = [
        "dimension_numbers = #stablehlo.conv<{}x{}->{}>".format(*spelled),
        *(
            f"{k} = {v} : i64" if isinstance(v, int) else f"{k} = {text.array(v)}"
            for k, v in settings.items()
        ),
    ]
    f, op, operands = x.function, "convolution", [x, kernel]
    amounts = [amount for pair in padding for amount in pair]
    if is_static(amounts):
        parts.append(f"padding = {text.pairs(padding)}")
    else:
        op, operands = "dynamic_conv", [x, kernel, f.sizes(amounts).reshape((len(space), 2))]
    return f.emit(op, operands, shape, x.dtype, ", ".join(parts))


def _forward(x: Value, weight: Value, window: Window, shape: Shape) -> Value:
    return _convolve(
        x,
        weight,
        shape,
        ("bf", "oi", "bf"),
        [(amount, amount) for amount in window.padding],
        window_strides=window.strides,
        rhs_dilation=window.dilations,
        feature_group_count=window.groups,
    )


def _transposed(x: Value, weight: Value, window: Window, shape: Shape) -> Value:
    """The gradient of `_forward` with respect to its input, which has `shape`."""
    outputs, inputs, *kernel = weight.shape
    layout = "io"
    if window.groups > 1:
        members, layout = floor_div(outputs, window.groups), "oi"
        weight = weight.reshape((window.groups, members, inputs, *kernel)).move(2, 1)
        weight = weight.reshape((window.groups * inputs, members, *kernel))
    padding = []
    for d, size in enumerate(kernel):
        reach = (size - 1) * window.dilations[d]
        low, spread = reach - window.padding[d], (x.shape[d + 2] - 1) * window.strides[d] + 1
        padding.append((low, shape[d + 2] + reach - spread - low))
    return _convolve(
        x,
        weight.reverse(range(2, x.rank)),
        shape,
        ("bf", layout, "bf"),
        padding,
        lhs_dilation=window.strides,
        rhs_dilation=window.dilations,
        feature_group_count=window.groups,
    )


def _weight_gradient(x: Value, gradient: Value, window: Window, shape: Shape) -> Value:
    """Convolves `x` with the gradient of `_forward`'s result, summing over the batch."""
    padding = []
    for d, low in enumerate(window.padding):
        reach = (shape[d + 2] - 1) * window.dilations[d]
        spread = (gradient.shape[d + 2] - 1) * window.strides[d] + 1
        padding.append((low, spread + reach - x.shape[d + 2] - low))
    return _convolve(
        x,
        gradient,
        shape,
        ("fb", "io", "fb"),
        padding,
        window_strides=window.dilations,
        rhs_dilation=window.strides,
        batch_group_count=window.groups,
    )


@lowers(aten.convolution)
def convolution(
    call: Call,
    x: Value,
    weight: Value,
    bias: Value | None,
    strides: Sequence[int],
    padding: Sequence[Size],
    dilations: Sequence[int],
    transposed: bool,
    _: Sequence[int],
    groups: int,
) -> Value:
    window = _window(x, groups, strides, padding, dilations)
    y = (_transposed if transposed else _forward)(x, weight, window, call.shape)
    return call.wide(y) + call.wide(bias).reshape(channel_shape(y)) if bias else y


@lowers(aten.convolution_backward)
def convolution_backward(
    _: Call,
    gradient: Value,
    x: Value,
    weight: Value,
    __: object,
    strides: Sequence[int],
    padding: Sequence[Size],
    dilations: Sequence[int],
    transposed: bool,
    ___: Sequence[int],
    groups: int,
    wanted: Sequence[bool],
) -> list[Value | None]:
    window = _window(x, groups, strides, padding, dilations)
    opposite = _forward if transposed else _transposed
    source, result = (gradient, x) if transposed else (x, gradient)
    others = [0, *range(2, x.rank)]
    return [
        opposite(gradient, weight, window, x.shape) if wanted[0] else None,
        _weight_gradient(source, result, window, weight.shape) if wanted[1] else None,
        ops.reduce(gradient.convert(widened(x.dtype)), "add", others) if wanted[2] else None,
    ]

"""Products, convolutions, pools, norms and attention."""

import math
from collections.abc import Sequence
from typing import Any

import tegula
from tegula.ttnn._movement import apply, dim_of
from tegula.ttnn._tensor import Call, Tensor
from tegula.ttnn._types import (
    Conv2dConfig,
    DataType,
    Device,
    Layout,
    MemoryConfig,
    WormholeComputeKernelConfig,
)

Pair = Sequence[int]


def _configured(x: Tensor, config: WormholeComputeKernelConfig | None) -> Call:
    """With no config, products are at HiFi4 with sums in f32, as tt-mlir has them."""
    call = Call.on_device_of(x)
    if config:
        call.settings["fidelity"] = config.math_fidelity.value
        call.settings["accumulate"] = "f32" if config.fp32_dest_acc_en else "bf16"
    return call


def matmul(
    a: Tensor,
    b: Tensor,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    dtype: DataType | None = None,
    compute_kernel_config: WormholeComputeKernelConfig | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    if any(len(x.shape) < 2 or x.layout is not Layout.TILE for x in (a, b)):
        raise tegula.Error("ttnn.matmul takes matrices in TILE_LAYOUT")
    call, rank = _configured(a, compute_kernel_config), max(len(a.shape), len(b.shape))
    x, y = (call.reshape(call.load(t), (1,) * (rank - len(t.shape)) + t.shape) for t in (a, b))
    batch = map(max, x.shape[:-2], y.shape[:-2])
    shape = [*batch, x.shape[-1 if transpose_a else -2], y.shape[-2 if transpose_b else -1]]
    flips = {"transpose_a": transpose_a, "transpose_b": transpose_b}
    return call.store(call.op("matmul", [x, y], shape, element="f32", **flips), dtype or a.dtype)


def _window(kernel: Pair, stride: Pair, padding: Sequence[int], dilation: Pair) -> Any:
    """The attributes of a window, and for the height and the width (reach less padding, stride)."""
    if len(padding) == 2:
        padding = [padding[0], padding[0], padding[1], padding[1]]
    spans = [
        ((kernel[d] - 1) * dilation[d] + 1 - padding[2 * d] - padding[2 * d + 1], max(stride[d], 1))
        for d in range(2)
    ]
    return {"stride": stride, "padding": padding, "dilation": dilation}, spans


def _convolve(
    transposed: bool,
    *,
    input_tensor: Tensor,
    weight_tensor: Tensor,
    device: Device,
    batch_size: int,
    input_height: int,
    input_width: int,
    in_channels: int,
    out_channels: int,
    kernel_size: Pair,
    stride: Pair = (1, 1),
    padding: Sequence[int] = (0, 0),
    output_padding: Pair = (0, 0),
    dilation: Pair = (1, 1),
    groups: int = 1,
    dtype: DataType | None = None,
    conv_config: Conv2dConfig | None = None,
    compute_config: WormholeComputeKernelConfig | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    call = _configured(input_tensor, compute_config)
    weights = conv_config.weights_dtype if conv_config else None
    if weights and weights is not DataType.FLOAT32:
        call.settings["dtype"] = weights.name.lower().replace("bfloat16", "bf16")
    attributes, spans = _window(kernel_size, stride, padding, dilation)
    image = (input_height, input_width)
    if transposed:
        attributes["output_padding"] = output_padding
        sizes = [
            (image[d] - 1) * step + reach + output_padding[d]
            for d, (reach, step) in enumerate(spans)
        ]
    else:
        sizes = [(image[d] - reach) // step + 1 for d, (reach, step) in enumerate(spans)]
    x = call.reshape(call.load(input_tensor), (batch_size, *image, in_channels))
    name, shape = "conv_transpose2d" if transposed else "conv2d", (batch_size, *sizes, out_channels)
    y = call.op(
        name, [x, call.load(weight_tensor)], shape, element="f32", groups=groups, **attributes
    )
    flat = call.reshape(y, (1, 1, math.prod(shape[:3]), out_channels))
    return call.store(flat, dtype or input_tensor.dtype)


def conv2d(**options: Any) -> Tensor:
    """Takes NHWC images and an OIHW kernel, and gives [1, 1, pixels, channels]."""
    return _convolve(False, **options)


def conv_transpose2d(**options: Any) -> Tensor:
    """As `conv2d`, with an IOHW kernel."""
    return _convolve(True, **options)


def _pool(
    name: str,
    x: Tensor,
    batch_size: int,
    input_h: int,
    input_w: int,
    channels: int,
    kernel_size: Pair,
    stride: Pair,
    padding: Sequence[int],
    dilation: Pair = (1, 1),
    *,
    divisor_override: int | None = None,
    output_layout: Layout = Layout.ROW_MAJOR,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    call, image = Call.on_device_of(x), (input_h, input_w)
    attributes, spans = _window(kernel_size, stride, padding, dilation)
    if divisor_override:
        attributes["divisor_override"] = divisor_override
    shape = (batch_size, *((image[d] - reach) // step + 1 for d, (reach, step) in enumerate(spans)))
    images = call.reshape(call.load(x), (batch_size, *image, channels))
    y = call.op(name, [images], (*shape, channels), kernel_size=kernel_size, **attributes)
    return call.store(call.reshape(y, (1, 1, math.prod(shape), channels)), x.dtype, output_layout)


def max_pool2d(*arguments: Any, **options: Any) -> Tensor:
    return _pool("max_pool2d", *arguments, **options)


def avg_pool2d(*arguments: Any, count_include_pad: bool = True, **options: Any) -> Tensor:
    if not count_include_pad:
        raise tegula.Error("ttnn.avg_pool2d is modelled only with count_include_pad=True")
    return _pool("avg_pool2d", *arguments, **options)


def softmax(
    x: Tensor,
    dim: int = -1,
    *,
    numeric_stable: bool = True,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """Always subtracts the largest element first."""
    return apply("softmax", x, x.shape, dimension=dim_of(x, dim))


def _norm(
    name: str,
    x: Tensor,
    *,
    epsilon: float = 1e-12,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    call = Call.on_device_of(x)
    operands = [call.load(x)]
    if bias and not weight:
        operands.append(call.full(1, x.dtype.element, x.shape[-1:]))
    operands += [call.reshape(call.load(t), x.shape[-1:]) for t in (weight, bias) if t]
    y = call.op(name, operands, x.shape, element=x.dtype.element, epsilon=float(epsilon))
    return call.store(y, x.dtype)


def layer_norm(x: Tensor, **options: Any) -> Tensor:
    return _norm("layer_norm", x, **options)


def rms_norm(x: Tensor, **options: Any) -> Tensor:
    return _norm("rms_norm", x, **options)

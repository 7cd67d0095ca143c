"""Elementwise ops. Operands after the first may be numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tegula
from tegula.ttnn._tensor import Call, Tensor
from tegula.ttnn._types import DataType, Layout, MemoryConfig

Operand = Tensor | float


def _apply(
    name: str, operands: Sequence[Operand], dtype: DataType | None = None, **attributes: Any
) -> Tensor:
    tensors = [x for x in operands if isinstance(x, Tensor)]
    if any(x.layout is not Layout.TILE for x in tensors):
        raise tegula.Error(f"ttnn.{name} takes tensors in TILE_LAYOUT")
    try:
        shape = np.broadcast_shapes(*(x.shape for x in tensors))
    except ValueError as error:
        raise tegula.Error(f"ttnn.{name}: {error}") from None
    model = tensors[min(1, len(tensors) - 1)] if name == "where" else tensors[0]
    elements = {x.dtype.element for x in tensors}
    element = "f32" if elements == {"f32", "bf16"} else model.dtype.element
    call = Call.on_device_of(tensors[0])
    values = [
        call.cast(call.load(x), element) if isinstance(x, Tensor) else call.full(x, element)
        for x in operands
    ]
    return call.store(call.op(name, values, shape, **attributes), dtype or model.dtype)


def _op(name: str) -> Callable[..., Tensor]:
    def function(
        *operands: Operand, dtype: DataType | None = None, memory_config: MemoryConfig | None = None
    ) -> Tensor:
        return _apply(name, operands, dtype)

    function.__name__ = function.__qualname__ = name
    return function


abs, neg, sign, ceil, floor, round = map(_op, ["abs", "neg", "sign", "ceil", "floor", "round"])
sqrt, rsqrt, cbrt, exp, expm1 = map(_op, ["sqrt", "rsqrt", "cbrt", "exp", "expm1"])
log, log1p, sin, cos, tan, tanh = map(_op, ["log", "log1p", "sin", "cos", "tan", "tanh"])
erf, erfc, sigmoid, relu, silu = map(_op, ["erf", "erfc", "sigmoid", "relu", "silu"])
add, subtract, multiply, divide = map(_op, ["add", "subtract", "multiply", "divide"])
minimum, maximum, fmod, atan2, pow = map(_op, ["minimum", "maximum", "fmod", "atan2", "pow_tensor"])
eq, ne, lt, le, gt, ge, isfinite = map(_op, ["eq", "ne", "lt", "le", "gt", "ge", "isfinite"])
logical_not, logical_and = map(_op, ["logical_not", "logical_and"])
logical_or, logical_xor = map(_op, ["logical_or", "logical_xor"])
bitwise_not, bitwise_and = map(_op, ["bitwise_not", "bitwise_and"])
bitwise_or, bitwise_xor = map(_op, ["bitwise_or", "bitwise_xor"])
logical_left_shift, logical_right_shift = map(_op, ["logical_left_shift", "logical_right_shift"])
bitwise_right_shift, where = map(_op, ["bitwise_right_shift", "where"])


def clamp(
    x: Tensor, min: Operand, max: Operand, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    return _apply("clamp_tensor", [x, min, max])


def gelu(
    x: Tensor, *, fast_and_approximate_mode: bool = False, memory_config: MemoryConfig | None = None
) -> Tensor:
    return _apply("gelu", [x], fast_and_approximate_mode=fast_and_approximate_mode)


def bitcast(x: Tensor, dtype: DataType, *, memory_config: MemoryConfig | None = None) -> Tensor:
    return _apply("bitcast", [x], dtype, element=dtype.element)

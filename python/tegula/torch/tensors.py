"""What tracing recorded about a value."""

from typing import Any

import torch

from tegula.torch.stablehlo.function import Spec
from tegula.torch.stablehlo.sizes import Size, tidy
from tegula.torch.stablehlo.text import DTYPES

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


def plain(number: Any) -> Size:
    """A number, or a SymPy expression, which can be compared without adding a guard."""
    if not isinstance(number, SYMBOLIC):
        return number
    expression = number.node.expr
    return number.node.pytype(expression) if not expression.free_symbols else tidy(expression)


def spec_of(tensor: torch.Tensor) -> Spec:
    return Spec(tuple(map(plain, tensor.shape)), tensor.dtype)


def is_supported(tensor: torch.Tensor, allow_meta: bool = True) -> bool:
    return (
        tensor.dtype in DTYPES
        and (tensor.is_cpu or allow_meta and tensor.is_meta)
        and tensor.layout == torch.strided
    )


def memory_order(tensor: torch.Tensor) -> list[int] | None:
    """The dimensions from the outermost in memory, or None if there are gaps or overlaps."""
    shape, strides = spec_of(tensor).shape, [plain(stride) for stride in tensor.stride()]
    left, order = [d for d, size in enumerate(shape) if size != 1], []
    stride = 1
    while left:
        dim = next((d for d in reversed(left) if strides[d] == stride), None)
        if dim is None:
            return None
        left.remove(dim)
        order.append(dim)
        stride *= shape[dim]
    return [d if size == 1 else order.pop() for d, size in enumerate(shape)]

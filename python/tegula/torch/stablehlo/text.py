"""How MLIR spells types, numbers and strings."""

import functools
import math
from collections.abc import Iterable

import torch

from tegula.torch.stablehlo.sizes import Shape

DTYPES = {
    torch.bool: "i1",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.uint8: "ui8",
    torch.uint16: "ui16",
    torch.uint32: "ui32",
    torch.uint64: "ui64",
    torch.bfloat16: "bf16",
    torch.float16: "f16",
    torch.float32: "f32",
    torch.float64: "f64",
}

_INFINITY_BITS = {
    torch.bfloat16: 0x7F80,
    torch.float16: 0x7C00,
    torch.float32: 0x7F80_0000,
    torch.float64: 0x7FF0_0000_0000_0000,
}


@functools.lru_cache(maxsize=4096)
def tensor_type(shape: Shape, dtype: torch.dtype) -> str:
    sizes = "".join(f"{size}x" if isinstance(size, int) else "?x" for size in shape)
    return f"tensor<{sizes}{DTYPES[dtype]}>"


def literal(number: float, dtype: torch.dtype) -> str:
    """`number` converted to `dtype` as C would, so that integers wrap."""
    if dtype == torch.bool:
        return "true" if number else "false"
    bits = 8 * dtype.itemsize
    if not dtype.is_floating_point:
        lowest = torch.iinfo(dtype).min
        return str((int(number) - lowest) % (1 << bits) + lowest)
    if math.isfinite(number):
        return f"{number:.17e}"
    infinity = _INFINITY_BITS[dtype]
    quiet = (infinity & -infinity) >> 1 if math.isnan(number) else 0
    return f"0x{(number < 0) << (bits - 1) | infinity | quiet:X}"


def array(numbers: Iterable[int]) -> str:
    items = ", ".join(map(str, numbers))
    return f"array<i64: {items}>" if items else "array<i64>"


def pairs(padding: Iterable[tuple[int, int]]) -> str:
    rows = [list(pair) for pair in padding]
    return f"dense<{rows}> : tensor<{len(rows)}x2xi64>"


def fields(**values: Iterable[int] | int) -> str:
    """The body of a dimension numbers attribute, which leaves out empty lists."""
    items = {k: v if isinstance(v, int) else list(v) for k, v in values.items()}
    return ", ".join(f"{key} = {value}" for key, value in items.items() if value != [])


def quoted(text: str) -> str:
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in text.encode())
    return f'"{"".join(plain)}"'

"""Each call is a small TTNN program, compiled once for each shape and run by the C library."""

import functools
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

import tegula

Dims = tuple[int, ...]
TILE = 32


@dataclass(frozen=True)
class Value:
    name: str
    shape: Dims
    element: str  # as MLIR spells it

    @property
    def type(self) -> str:
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"


def number(value: float, element: str) -> str:
    """A fill value as an attribute. Floats go as their bits, which infinities need."""
    if "f" not in element:
        return f"{int(value)} : i64"
    return f"0x{struct.pack('>d', value).hex()} : f64"


def _attribute(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return number(value, "f64")
    if isinstance(value, Sequence):
        return f"[{', '.join(str(int(item)) for item in value)}]"
    return f"{int(value)} : i64"


@functools.lru_cache(maxsize=1024)
def compiled(text: str, target: str, settings: tuple[tuple[str, str], ...]) -> tegula.Executable:
    options: dict[str, Any] = dict(settings)
    return tegula.compile(text, target=target, **options)


class Program:
    def __init__(self, target: str = "cpu") -> None:
        self.target = target
        self.settings: dict[str, str] = {}
        self._arguments: list[Value] = []
        self._data: list[Any] = []
        self._lines: list[str] = []

    def argument(self, data: Any, element: str) -> Value:
        self._arguments.append(Value(f"%a{len(self._data)}", tuple(data.shape), element))
        self._data.append(data)
        return self._arguments[-1]

    def several(
        self,
        name: str,
        operands: Sequence[Value],
        shape: Sequence[int],
        elements: Sequence[str],
        /,
        **attributes: Any,
    ) -> list[Value]:
        """Adds an op whose results have one shape."""
        results = [
            Value(f"%v{len(self._lines)}_{i}", tuple(map(int, shape)), element)
            for i, element in enumerate(elements)
        ]
        listed = ", ".join(f"{key} = {_attribute(value)}" for key, value in attributes.items())
        self._lines.append(
            f'{_names(results)} = "{name}"({_names(operands)}) <{{{listed}}}>'
            f" : ({_types(operands)}) -> ({_types(results)})"
        )
        return results

    def op(
        self, name: str, operands: Sequence[Value], shape: Sequence[int], /, **attributes: Any
    ) -> Value:
        """Adds a TTNN op. Its result's `element` is that of its last operand, unless given."""
        element = attributes.pop("element", None) or operands[-1].element
        return self.several(f"ttnn.{name}", operands, shape, [element], **attributes)[0]

    def cast(self, x: Value, element: str) -> Value:
        return x if x.element == element else self.op("typecast", [x], x.shape, element=element)

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return self.op("reshape", [x], shape, shape=tuple(shape))

    def full(self, value: float, element: str, shape: Sequence[int] = ()) -> Value:
        return self.op("full", [], shape, element=element, fill_value=number(value, element))

    def tilize(self, x: Value, tile_bytes: int, **attributes: Any) -> Value:
        *outer, rows, columns = (1, 1, *x.shape)
        tiles = (math.prod(outer), -(-rows // TILE), -(-columns // TILE), tile_bytes)
        return self.several("tegula.tilize", [x], tiles, ["ui8"], **attributes)[0]

    def run(self, results: Sequence[Value]) -> tuple[NDArray[Any], ...]:
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self._arguments)
        lines = [
            f"func.func @main({arguments}) -> ({_types(results)}) {{",
            *self._lines,
            f"return {_names(results)} : {_types(results)} }}",
        ]
        return compiled("\n".join(lines), self.target, tuple(self.settings.items()))(*self._data)


def _names(values: Sequence[Value]) -> str:
    return ", ".join(x.name for x in values)


def _types(values: Sequence[Value]) -> str:
    return ", ".join(x.type for x in values)

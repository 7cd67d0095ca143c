"""Tensors, which hold the bytes that a card would, and their conversions."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tegula
from tegula.ttnn._program import TILE, Dims, Program, Value, compiled
from tegula.ttnn._types import DataType, Device, Layout, MemoryConfig

_ELEMENTS = {
    "bool": "i1",
    "bfloat16": "bf16",
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
}
_NARROWED = {"f64": "f32", "f16": "bf16", "i1": "bf16", "i64": "i32", "ui64": "ui32"}


@dataclass(frozen=True, eq=False, repr=False)
class Tensor:
    buffer: NDArray[Any]  # row-major elements, or the bytes of tiles
    shape: Dims
    dtype: DataType
    layout: Layout
    _device: Device | None

    @property
    def padded_shape(self) -> Dims:
        if self.layout is Layout.ROW_MAJOR:
            return self.shape
        return (*self.shape[:-2], *(TILE * tiles for tiles in self.buffer.shape[1:3]))

    def device(self) -> Device | None:
        return self._device

    def __repr__(self) -> str:
        return f"ttnn.Tensor(shape={list(self.shape)}, dtype={self.dtype!r}, layout={self.layout})"


def plain_dtype(element: str) -> DataType:
    for dtype in DataType:
        if dtype.element == _NARROWED.get(element, element):
            return dtype
    raise tegula.Error(f"ttnn has no type for {element}; give a dtype")


class Call(Program):
    """A program on tensors. With a device, it has the card's numbers; without, the host's."""

    def __init__(self, device: Device | None) -> None:
        super().__init__(device.target if device else "cpu")
        self.device = device

    @staticmethod
    def on_device_of(tensor: Tensor) -> "Call":
        if tensor.device() is None:
            raise tegula.Error("the tensor must be on a device; pass device= to from_torch")
        return Call(tensor.device())

    def load(self, tensor: Tensor) -> Value:
        dtype = tensor.dtype
        if tensor.layout is Layout.ROW_MAJOR:
            return self.argument(tensor.buffer, dtype.element)
        (unpacked,) = self.several(
            "tegula.untilize",
            [self.argument(tensor.buffer, "ui8")],
            tensor.shape,
            ["f32" if dtype.magnitude_bits else dtype.element],
            magnitude_bits=dtype.magnitude_bits,
        )
        return self.cast(unpacked, dtype.element)

    def _stored(self, x: Value, dtype: DataType, layout: Layout) -> Value:
        if dtype.magnitude_bits and layout is Layout.ROW_MAJOR:
            raise tegula.Error(f"{dtype!r} needs TILE_LAYOUT")
        x = self.cast(x, "f32" if dtype.magnitude_bits else dtype.element)
        if layout is Layout.ROW_MAJOR:
            return x
        on_device = self.target != "cpu"
        return self.tilize(
            x, dtype.tile_bytes, magnitude_bits=dtype.magnitude_bits, on_device=on_device
        )

    def store_all(
        self, values: Sequence[Value], dtypes: Sequence[DataType], layout: Layout
    ) -> list[Tensor]:
        pairs = list(zip(values, dtypes, strict=True))
        buffers = self.run([self._stored(x, dtype, layout) for x, dtype in pairs])
        return [
            Tensor(buffer, x.shape, dtype, layout, self.device)
            for buffer, (x, dtype) in zip(buffers, pairs, strict=True)
        ]

    def store(self, x: Value, dtype: DataType, layout: Layout = Layout.TILE) -> Tensor:
        return self.store_all([x], [dtype], layout)[0]


def _as_torch(array: NDArray[Any]) -> Any:
    torch = importlib.import_module("torch")
    if not array.size:
        return torch.zeros(array.shape, dtype=getattr(torch, array.dtype.name))
    raw = torch.from_numpy(array.reshape(-1).view(np.uint8))
    return raw.view(getattr(torch, array.dtype.name)).reshape(array.shape)


def _detached(tensor: Any) -> Any:
    return tensor if isinstance(tensor, np.ndarray) else tensor.detach()


def from_torch(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """Copies a torch tensor or a NumPy array, rounding as the host does."""
    element = _ELEMENTS.get(str(tensor.dtype).removeprefix("torch."))
    if element is None:
        raise tegula.Error(f"ttnn has no type for {tensor.dtype}")
    dtype = dtype or plain_dtype(element)
    layout = layout or (Layout.TILE if dtype.magnitude_bits else Layout.ROW_MAJOR)
    call = Call(None)
    stored = call.store(call.argument(_detached(tensor), element), dtype, layout)
    return replace(stored, _device=device)


def to_torch(tensor: Tensor, dtype: Any = None) -> Any:
    """Block floats come back as float32."""
    call = Call(None)
    element = "f32" if tensor.dtype.magnitude_bits else tensor.dtype.element
    result = _as_torch(call.run([call.cast(call.load(tensor), element)])[0])
    return result if dtype is None else result.to(dtype)


def to_layout(
    tensor: Tensor,
    layout: Layout,
    dtype: DataType | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """Block floats become bfloat16 when they leave their tiles."""
    unpacks = tensor.dtype.magnitude_bits and layout is Layout.ROW_MAJOR
    dtype = dtype or (DataType.BFLOAT16 if unpacks else tensor.dtype)
    if (layout, dtype) == (tensor.layout, tensor.dtype):
        return tensor
    call = Call(tensor.device())
    return call.store(call.load(tensor), dtype, layout)


def typecast(
    tensor: Tensor, dtype: DataType, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    return to_layout(tensor, tensor.layout, dtype)


def to_device(tensor: Tensor, device: Device, memory_config: MemoryConfig | None = None) -> Tensor:
    return replace(tensor, _device=device)


def from_device(tensor: Tensor) -> Tensor:
    return replace(tensor, _device=None)


def run_on_host(program: str, *tensors: Any) -> list[Any]:
    """Runs an op that TTNN lacks, given as StableHLO, on torch tensors. Not part of ttnn."""
    return [_as_torch(y) for y in compiled(program, "cpu", ())(*map(_detached, tensors))]

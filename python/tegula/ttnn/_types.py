"""Data types, layouts, devices and configurations, under ttnn's names."""

from dataclasses import dataclass
from enum import Enum

import tegula


class DataType(Enum):
    """Each is the element that ops see, the bytes of a tile, and a block float's magnitude bits."""

    FLOAT32 = ("f32", 4096, 0)
    BFLOAT16 = ("bf16", 2048, 0)
    BFLOAT8_B = ("bf16", 1088, 7)
    BFLOAT4_B = ("bf16", 576, 3)
    INT32 = ("i32", 4096, 0)
    UINT32 = ("ui32", 4096, 0)
    UINT16 = ("ui16", 2048, 0)
    UINT8 = ("ui8", 1024, 0)

    def __init__(self, element: str, tile_bytes: int, magnitude_bits: int) -> None:
        self.element = element
        self.tile_bytes = tile_bytes
        self.magnitude_bits = magnitude_bits

    def __repr__(self) -> str:
        return f"DataType.{self.name}"


class Layout(Enum):
    ROW_MAJOR = 0
    TILE = 1


class MemoryConfig(Enum):
    """Accepted wherever ttnn takes one. Where a tensor lies changes no result."""

    DRAM = 0
    L1 = 1


class MathFidelity(Enum):
    LoFi = "lofi"
    HiFi2 = "hifi2"
    HiFi3 = "hifi3"
    HiFi4 = "hifi4"


@dataclass(frozen=True)
class Device:
    target: str

    def arch(self) -> str:
        return self.target


@dataclass(frozen=True)
class WormholeComputeKernelConfig:
    math_fidelity: MathFidelity = MathFidelity.LoFi
    math_approx_mode: bool = True  # not modelled
    fp32_dest_acc_en: bool = False
    packer_l1_acc: bool = False  # not modelled


@dataclass(frozen=True)
class Conv2dConfig:
    weights_dtype: DataType | None = None


def open_device(device_id: int = 0, *, target: str = "wormhole", l1_small_size: int = 0) -> Device:
    """A model of a card. `target` is Tegula's own keyword, and may be "blackhole"."""
    if device_id != 0 or target not in ("wormhole", "blackhole"):
        raise tegula.Error(f"there is no device {device_id} of the kind {target!r}")
    return Device(target)


def close_device(device: Device) -> None:
    """A device holds nothing: each tensor frees its own memory."""


def init_device_compute_kernel_config(
    arch: str, *, math_fidelity: MathFidelity = MathFidelity.LoFi, **options: bool
) -> WormholeComputeKernelConfig:
    return WormholeComputeKernelConfig(math_fidelity, **options)

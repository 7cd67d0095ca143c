"""TTNN's Python calls, on Tegula's model of a card. See docs/targets.md."""

# ruff: noqa: F401
# mypy: implicit-reexport
import sys

from tegula.ttnn import transformer
from tegula.ttnn._elementwise import (
    abs,
    add,
    atan2,
    bitcast,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    cbrt,
    ceil,
    clamp,
    cos,
    divide,
    eq,
    erf,
    erfc,
    exp,
    expm1,
    floor,
    fmod,
    ge,
    gelu,
    gt,
    isfinite,
    le,
    log,
    log1p,
    logical_and,
    logical_left_shift,
    logical_not,
    logical_or,
    logical_right_shift,
    logical_xor,
    lt,
    maximum,
    minimum,
    multiply,
    ne,
    neg,
    pow,
    relu,
    round,
    rsqrt,
    sigmoid,
    sign,
    silu,
    sin,
    sqrt,
    subtract,
    tan,
    tanh,
    where,
)
from tegula.ttnn._layers import (
    avg_pool2d,
    conv2d,
    conv_transpose2d,
    layer_norm,
    matmul,
    max_pool2d,
    rms_norm,
    softmax,
)
from tegula.ttnn._movement import (
    arange,
    concat,
    embedding,
    full,
    pad,
    permute,
    repeat,
    reshape,
    slice,
)
from tegula.ttnn._reductions import (
    argmax,
    cumprod,
    cumsum,
    max,
    min,
    moreh_cumsum,
    prod,
    sort,
    sum,
    topk,
)
from tegula.ttnn._tensor import (
    Tensor,
    from_device,
    from_torch,
    run_on_host,
    to_device,
    to_layout,
    to_torch,
    typecast,
)
from tegula.ttnn._types import (
    Conv2dConfig,
    DataType,
    Device,
    Layout,
    MathFidelity,
    MemoryConfig,
    WormholeComputeKernelConfig,
    close_device,
    init_device_compute_kernel_config,
    open_device,
)

float32 = DataType.FLOAT32
bfloat16 = DataType.BFLOAT16
bfloat8_b = DataType.BFLOAT8_B
bfloat4_b = DataType.BFLOAT4_B
int32 = DataType.INT32
uint32 = DataType.UINT32
uint16 = DataType.UINT16
uint8 = DataType.UINT8
ROW_MAJOR_LAYOUT = Layout.ROW_MAJOR
TILE_LAYOUT = Layout.TILE
DRAM_MEMORY_CONFIG = MemoryConfig.DRAM
L1_MEMORY_CONFIG = MemoryConfig.L1


def install() -> None:
    """Makes `import ttnn` give this package, for programs written for a card."""
    sys.modules["ttnn"] = sys.modules[__name__]

"""The part of ttnn.transformer that Tegula's programs use."""

import math

from tegula.ttnn._tensor import Call, Tensor
from tegula.ttnn._types import MemoryConfig


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    attn_mask: Tensor | None = None,
    is_causal: bool = True,
    scale: float | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    call = Call.on_device_of(query)
    attended = call.op(
        "scaled_dot_product_attention",
        [call.load(x) for x in (query, key, value, attn_mask) if x],
        (*query.shape[:-1], value.shape[-1]),
        element=query.dtype.element,
        is_causal=is_causal,
        scale=float(query.shape[-1] ** -0.5 if scale is None else scale),
        mask_fill=-math.inf,
    )
    return call.store(attended, query.dtype)

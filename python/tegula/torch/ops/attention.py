"""Scaled dot-product attention, which PyTorch sends to its flash kernel on the CPU."""

import math

import torch

from tegula.torch.ops.norms import safe_softmax_of
from tegula.torch.ops.table import Call, UnsupportedError, aten, lowers, widened
from tegula.torch.stablehlo import ops
from tegula.torch.stablehlo.sizes import floor_div
from tegula.torch.stablehlo.value import Value


def _for_each_head(x: Value, query: Value) -> Value:
    """Repeats the heads of a key or a value that several query heads share."""
    batch, heads, *matrix = x.shape
    if heads == query.shape[1]:
        return x
    grouped = (batch, heads, floor_div(query.shape[1], heads), *matrix)
    return x.broadcast(grouped, [0, 1, 3, 4]).reshape((batch, query.shape[1], *matrix))


def _sum_shared_heads(gradient: Value, x: Value) -> Value:
    batch, heads, *matrix = x.shape
    group = floor_div(gradient.shape[1], heads)
    return ops.reduce(gradient.reshape((batch, heads, group, *matrix)), "add", [2])


def _scale(query: Value, scale: float | None) -> Value:
    dtype = widened(query.dtype)
    if scale is not None or isinstance(query.shape[-1], int):
        return query.function.scalar(query.shape[-1] ** -0.5 if scale is None else scale, dtype)
    return query.function.scalar(query.shape[-1], dtype).apply("rsqrt")


def _scores(query: Value, key: Value, is_causal: bool, mask: Value | None, scale: Value) -> Value:
    scores = ops.matmul(query, _for_each_head(key, query), scale.dtype, (-1, -1)) * scale
    if mask and mask.dtype == torch.bool:
        scores = mask.select(scores, -math.inf)
    elif mask:
        scores = scores + mask.convert(scores.dtype)
    if is_causal:
        rows, columns = (query.function.iota(scores.shape[-2:], d) for d in range(2))
        scores = (rows >= columns).select(scores, -math.inf)
    return scores


@lowers(aten._scaled_dot_product_flash_attention_for_cpu)
def attention(
    call: Call,
    query: Value,
    key: Value,
    value: Value,
    dropout: float = 0,
    is_causal: bool = False,
    attn_mask: Value | None = None,
    scale: float | None = None,
) -> list[Value | None]:
    if dropout:
        raise UnsupportedError
    scores = _scores(query, key, is_causal, attn_mask, _scale(query, scale))
    weights = safe_softmax_of(scores, 3).convert(value.dtype)
    y = ops.matmul(weights, _for_each_head(value, query), value.dtype)
    if not call.is_used(1):
        return [y, None]
    peak = ops.reduce(scores, "maximum", [3], keep=True)
    total = ops.reduce((scores - peak).apply("exponential"), "add", [3], keep=True)
    return [y, peak.eq(-math.inf).select(0, peak + total.apply("log"))]


@lowers(aten._scaled_dot_product_flash_attention_for_cpu_backward)
def attention_backward(
    _: Call,
    gradient: Value,
    query: Value,
    key: Value,
    value: Value,
    output: Value,
    log_sum_exp: Value,
    __: float,
    is_causal: bool,
    attn_mask: Value | None = None,
    scale: float | None = None,
) -> list[Value]:
    factor = _scale(query, scale)
    narrow, wide = query.dtype, factor.dtype
    scores = _scores(query, key, is_causal, attn_mask, factor)
    weights = (scores - log_sum_exp.unsqueeze(3)).apply("exponential")
    d_weights = ops.matmul(gradient, _for_each_head(value, query), wide, (-1, -1))
    d_total = ops.reduce(gradient.convert(wide) * output.convert(wide), "add", [3], keep=True)
    d_scores = (weights * (d_weights - d_total) * factor).convert(narrow)
    return [
        ops.matmul(d_scores, _for_each_head(key, query), wide),
        _sum_shared_heads(ops.matmul(d_scores, query, wide, (-2, -2)), key),
        _sum_shared_heads(ops.matmul(weights.convert(narrow), gradient, wide, (-2, -2)), value),
    ]

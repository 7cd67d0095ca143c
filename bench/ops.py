"""Single heavy ops, one of each kind of shape."""

import math
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import torch
from jax import lax

from bench.case import Case, random_inputs

BF16 = ml_dtypes.bfloat16


def matmul(kind: str, *shape: int, dtype: Any = np.float32, transposed: bool = False) -> Case:
    *batch, rows, depth, columns = shape
    right = (columns, depth) if transposed else (depth, columns)
    product = (lambda x, w: x @ w.T) if transposed else (lambda x, w: x @ w)
    inputs = random_inputs((*batch, rows, depth), (*batch, *right), dtype=dtype)
    flops = 2 * math.prod(shape)
    return Case(f"matmul/{kind}", inputs, product, product, flops=flops, streams=rows <= 8)


def convolution(kind: str, size: int, widths: tuple[int, int], taps: int, **options: int) -> Case:
    stride, groups = options.get("stride", 1), options.get("groups", 1)
    weight, pad = (widths[1], widths[0] // groups, taps, taps), taps // 2
    return Case(
        f"convolution/{kind}",
        random_inputs((1, widths[0], size, size), weight),
        lambda x, w: lax.conv_general_dilated(
            x, w, (stride, stride), [(pad, pad)] * 2, feature_group_count=groups
        ),
        lambda x, w: torch.conv2d(x, w, stride=stride, padding=pad, groups=groups),
        flops=2 * math.prod(weight) * (size // stride) ** 2,
    )


def attention(kind: str, *shape: int, causal: bool = False, dtype: Any = np.float32) -> Case:
    heads, queries, keys, width = shape

    def in_jax(q: Any, k: Any, v: Any) -> Any:
        scores = q @ k.mT * width**-0.5
        if causal:
            scores = jnp.where(jnp.tri(queries, keys, dtype=bool), scores, -jnp.inf)
        return jax.nn.softmax(scores) @ v

    return Case(
        f"attention/{kind}",
        random_inputs(*((1, heads, rows, width) for rows in (queries, keys, keys)), dtype=dtype),
        in_jax,
        lambda q, k, v: torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal),
        flops=(2 if causal else 4) * math.prod(shape),
    )


def transpose(kind: str, shape: tuple[int, ...], order: tuple[int, ...]) -> Case:
    twins = lambda x: x.transpose(order), lambda x: x.permute(order).contiguous()
    return Case(f"transpose/{kind}", random_inputs(shape), *twins, streams=True)


def cases() -> Iterator[Case]:
    yield matmul("square", 1536, 1536, 1536)
    yield matmul("square_bf16", 1536, 1536, 1536, dtype=BF16)
    yield matmul("square_f64", 1024, 1024, 1024, dtype=np.float64)
    yield matmul("linear", 300, 1024, 2816, transposed=True)
    yield matmul("tall", 20000, 48, 96)
    yield matmul("narrow", 4000, 640, 3)
    yield matmul("batched", 96, 40, 72, 56)
    yield matmul("tiny", 6, 48, 80)
    yield matmul("one_row", 1, 5120, 13824)
    yield matmul("one_row_bf16", 1, 5120, 13824, dtype=BF16, transposed=True)
    yield matmul("eight_rows", 8, 5120, 13824, transposed=True)
    yield matmul("twenty_rows", 20, 1280, 3840)
    yield convolution("stem", 256, (3, 48), 7, stride=2)
    yield convolution("3x3", 48, (96, 96), 3)
    yield convolution("1x1", 24, (640, 160), 1)
    yield convolution("depthwise", 64, (192, 192), 3, groups=192)
    yield attention("encoder", 8, 640, 640, 64)
    yield attention("encoder_bf16", 8, 640, 640, 64, dtype=BF16)
    yield attention("causal", 8, 1024, 1024, 128, causal=True)
    yield attention("decode", 16, 1, 900, 64)
    yield transpose("matrix", (3000, 2200), (1, 0))
    yield transpose("channels_last", (4, 80, 60, 60), (0, 2, 3, 1))
    yield transpose("heads", (2, 700, 16, 48), (0, 2, 1, 3))

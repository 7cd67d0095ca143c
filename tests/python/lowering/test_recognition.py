"""Each spelling becomes its TTNN op, and still gives what the unfused program gives."""

import re

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tegula

ATTENTION = "scaled_dot_product_attention"
ROWS, ROW = (3, 5, 24), (24,)
HEADS, SHARED_HEADS, MASK = (2, 4, 9, 8), (2, 2, 9, 8), (2, 1, 9, 9)


def ttnn_ops(function, *shapes, dtype=jnp.float32):
    rng = np.random.default_rng(0)
    inputs = [rng.normal(size=shape).astype(dtype) for shape in shapes]
    text = jax.jit(function, keep_unused=True).lower(*inputs).as_text()
    tolerance = {"float32": 2e-5, "float16": 1e-2, "bfloat16": 6e-2}[np.dtype(dtype).name]
    unfused = tegula.compile(text, reference=True)(*inputs)
    for got, wanted in zip(tegula.compile(text)(*inputs), unfused, strict=True):
        np.testing.assert_allclose(got.astype(float), wanted.astype(float), tolerance, tolerance)
    return tegula.emit(text)


def names(text):
    return set(re.findall(r"ttnn\.(\w+)\W*\(", text)) - {"reshape", "permute", "typecast"}


def safe_softmax(x):
    return jnp.where((x == -jnp.inf).all(-1, keepdims=True), 0, jax.nn.softmax(x))


def centred_norm(x, weight, bias):
    centred = x - x.mean(-1, keepdims=True)
    return centred * lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5) * weight + bias


def flax_norm(x, weight, bias):
    return nn.LayerNorm().apply({"params": {"scale": weight, "bias": bias}}, x)


def divided_norm(x):
    return (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + 1e-5)


def rms_norm(x, weight):
    return weight * (x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-6))


def factored_gelu(x):
    return x * 0.5 * (1 + jnp.tanh(0.79788456 * x * (1 + 0.044715 * x * x)))


SPELLINGS = {
    "softmax": ("softmax", jax.nn.softmax, ROWS),
    "outer softmax": ("softmax", lambda x: jax.nn.softmax(x, 0), ROWS),
    "safe softmax": ("softmax", safe_softmax, ROWS),
    "layer norm": ("layer_norm", centred_norm, ROWS, ROW, ROW),
    "rms norm": ("rms_norm", rms_norm, ROWS, ROW),
    "erfc gelu": ("gelu", lambda x: jax.nn.gelu(x, approximate=False), ROWS),
    "erf gelu": ("gelu", lambda x: x * (lax.erf(x / 2**0.5) + 1) / 2, ROWS),
    "tanh gelu": ("gelu", jax.nn.gelu, ROWS),
    "factored gelu": ("gelu", factored_gelu, ROWS),
    "sigmoid": ("sigmoid", jax.nn.sigmoid, ROWS),
    "silu": ("silu", jax.nn.silu, ROWS),
    "divided silu": ("silu", lambda x: x / (1 + jnp.exp(-x)), ROWS),
}


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16])
@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings(name, dtype):
    op, *case = SPELLINGS[name]
    assert names(ttnn_ops(*case, dtype=dtype)) == {op}


def test_other_variances():
    assert names(ttnn_ops(flax_norm, ROWS, ROW, ROW)) == {"layer_norm"}
    assert names(ttnn_ops(divided_norm, ROWS)) == {"layer_norm"}


def shared_powers(x):
    powers = jnp.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True), powers


def misplaced_sum(x):
    powers = jnp.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1)


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("softmax", shared_powers),
        ("softmax", misplaced_sum),
        ("gelu", lambda x: x * 0.5 * (1 + lax.erf(x * 0.7071))),
        ("gelu", lambda x: x * 0.5 * (1 + lax.erf(x.T * 0.5**0.5))),
        ("silu", lambda x: x * jax.nn.sigmoid(1.702 * x)),
        ("rms_norm", lambda x: x * lax.rsqrt((x * x).sum(-1, keepdims=True) / 5 + 1e-6)),
        ("rms_norm", lambda x: x * lax.rsqrt((x * x).mean(0, keepdims=True) + 1e-6)),
    ],
)
def test_look_alikes_stay(op, function):
    assert op not in names(ttnn_ops(function, (6, 6)))


def attend(adjust, softmax=jax.nn.softmax):
    return lambda q, k, v, m: softmax(adjust(jnp.einsum("bhqd,bhkd->bhqk", q, k), m)) @ v


def causal(scores):
    return jnp.where(jnp.tri(9, dtype=bool), scores, -jnp.inf)


def without_first_row(scores, _):
    return jnp.where(jnp.arange(9)[:, None] > 0, scores, -jnp.inf)


ATTENTIONS = {
    "plain": attend(lambda s, _: s / 3),
    "scaled operands": lambda q, k, v, _: jax.nn.softmax((q * 0.5) @ (k * 0.7).mT) @ v,
    "added mask": attend(lambda s, m: s * 0.3 + m),
    "scaled mask": attend(lambda s, m: (s + m) * 0.3),
    "two masks": attend(lambda s, m: m[:, :, :1] + s * 0.3 + m),
    "selected mask": attend(lambda s, m: jnp.where(m > -1, s * 0.3, -1e4)),
    "inverted mask": attend(lambda s, m: jnp.where(m > 1, -1e4, s) * 0.3),
    "causal": attend(lambda s, _: causal(s * 0.3)),
    "causal with a bias": attend(lambda s, m: causal(s * 0.3 + m)),
    "masked row of NaN": attend(without_first_row),
    "masked row of zeros": attend(without_first_row, safe_softmax),
}


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16, jnp.float16])
@pytest.mark.parametrize("name", ATTENTIONS)
def test_attention(name, dtype):
    text = ttnn_ops(ATTENTIONS[name], HEADS, HEADS, HEADS, MASK, dtype=dtype)
    assert ATTENTION in names(text) and "matmul" not in names(text)
    assert ("is_causal = true" in text) == name.startswith("causal")


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.float16])
def test_shared_key_heads_are_not_repeated(dtype):
    def function(q, k, v):
        return ATTENTIONS["plain"](q, k.repeat(2, 1), v.repeat(2, 1), None)

    assert names(ttnn_ops(function, HEADS, SHARED_HEADS, SHARED_HEADS, dtype=dtype)) == {ATTENTION}


@pytest.mark.parametrize("masking", ["none", "causal", "bias", "mask"])
@pytest.mark.parametrize(("batch", "rows"), [(2, 9), (1, 4), (3, 1)])
@pytest.mark.parametrize("key_heads", [4, 2, 1])
def test_the_attention_of_jax(key_heads, batch, rows, masking):
    def function(q, k, v, m):
        options = {"causal": {"is_causal": True}, "bias": {"bias": m}, "mask": {"mask": m > -1}}
        return jax.nn.dot_product_attention(q, k, v, **options.get(masking, {}))

    shapes = (batch, rows, 4, 8), *[(batch, 11, key_heads, 8)] * 2, (1, 4, rows, 11)
    assert ATTENTION in names(ttnn_ops(function, *shapes))


def test_the_attention_of_flax():
    assert names(ttnn_ops(nn.dot_product_attention, HEADS, HEADS, HEADS)) == {ATTENTION}


def test_attention_whose_weights_are_returned_stays():
    def function(q, k, v):
        weights = jax.nn.softmax(q @ k.mT)
        return weights @ v, weights

    assert names(ttnn_ops(function, HEADS, HEADS, HEADS)) == {"matmul", "softmax"}

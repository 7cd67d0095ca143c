"""JAX functions that between them reach every kind of op on a card, and ways to run them."""

import types

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def convolutions(x, w, depthwise):
    y = lax.conv_general_dilated(x, w, (2, 1), [(1, 1), (2, 2)], rhs_dilation=(1, 2))
    y = lax.conv_general_dilated(jax.nn.relu(y), depthwise, (1, 1), "SAME", feature_group_count=32)
    up = lax.conv_general_dilated(x, w, (1, 1), [(2, 2), (1, 1)], lhs_dilation=(2, 2))
    top = lax.reduce_window(y, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")
    return top, lax.reduce_window(up, 0.0, lax.add, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")


def attention(x, w, gain):
    x = jax.nn.standardize(x) * gain
    q = jax.nn.gelu(x @ w).reshape(2, 32, 2, 32)
    return jax.nn.dot_product_attention(q, q / 2, q, is_causal=True), jax.nn.softmax(x, 0)


def indexing(x, i):
    rows = x[(i * 3).astype(jnp.int32)]
    padded = jnp.pad(jnp.concatenate([rows, x[::2]]), ((0, 0), (0, 3)), constant_values=2.0)
    mask = (jnp.arange(64) % 3 == 0) | ~jnp.isfinite(x)
    return padded.T, jnp.where(mask, x, -x).cumsum(1), mask.any(0), x.argmax(1), x.min((0, 1))


def orderings(x):
    return jnp.sort(x, 1), *lax.top_k(x, 3), (x * 9).astype(jnp.int32) >> 1 & 6


def host_ops(x, w):
    def step(carry, row):
        return jnp.tanh(carry @ w + row), lax.cond(row[0] > 0, jnp.sin, jnp.cos, row)

    return lax.scan(step, x[0], x[::-1])


def loops(x, w):
    """A counter bounds the first, and only its data ends the second."""
    _, y = lax.while_loop(
        lambda s: (s[0] < 3) & (s[1].max() < 9),
        lambda s: (s[0] + 1, jnp.tanh(s[1] @ w / 4)),
        (0, x),
    )
    return y, lax.while_loop(lambda z: z.sum() < 500, lambda z: z * 2, jnp.abs(x))


CASES = {
    convolutions: [(2, 16, 9, 8), (32, 16, 3, 3), (32, 1, 3, 3)],
    attention: [(2, 32, 64), (64, 64), (64,)],
    indexing: [(32, 64), (5,)],
    orderings: [(32, 64)],
    host_ops: [(12, 32), (32, 32)],
    loops: [(4, 32), (32, 32)],
}


def lowered(function):
    """The program's text, and its arguments. They are exact in bf16."""
    rng = np.random.default_rng(0)
    arguments = [np.float32(rng.integers(-100, 100, shape) / 128) for shape in CASES[function]]
    return jax.jit(function).lower(*arguments).as_text(), arguments


def load(source):
    module = types.ModuleType("emitted")
    exec(compile(source, "emitted.py", "exec"), module.__dict__)
    return module

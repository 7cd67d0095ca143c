"""Programs that jax.export writes for symbolic shapes, specialised to the inputs at hand."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tegula


def views(x):
    padded = jnp.pad(x, ((1, x.shape[0]), (0, 0)))
    return x.reshape(-1)[1::2], padded, jnp.concatenate([x, x[::-1]]), jnp.tile(x, (2, 1)).T


def arithmetic(x):
    return jax.nn.softmax(x @ x.T), x.mean(0), x.argmax(0), jnp.eye(x.shape[0]), x.cumsum(0)


def indexing(x):
    start = x[0].argmax()
    window = lax.dynamic_slice(x, (start, 0), (x.shape[0] - 1, 2))
    return window, x[:, jnp.array([3, 0])], x.at[jnp.arange(x.shape[0]) // 2].add(x), x[-1]


def orderings(x):
    k = x.shape[0] - 1
    return jnp.sort(x, 0), *lax.top_k(x.T, k), *lax.approx_max_k(x.T, k), lax.approx_min_k(x, 2)[0]


def windows(x):
    image = x[None, None]
    convolved = lax.conv(image, jnp.ones((2, 1, 2, 2)), (2, 1), "SAME")
    return convolved, lax.reduce_window(x, -jnp.inf, lax.max, (2, 1), (2, 1), "SAME")


def control_flow(x):
    total, rows = lax.scan(lambda c, row: (c + row, c * x.mean(0)), x[0], x)
    grown = lax.while_loop(lambda y: y.max() < 50, lambda y: 2 * y + jnp.ones_like(y), abs(x))
    return total, rows, grown, lax.cond(x[0, 0] > 0, jnp.sin, jnp.zeros_like, x)


def random_numbers(x):
    return (x + jax.random.normal(jax.random.key(1), x.shape),)


def exported(function, shape):
    shape = jax.export.symbolic_shape(shape, constraints=["n >= 3"])
    return jax.export.export(jax.jit(function))(jax.ShapeDtypeStruct(shape, jnp.float32))


@pytest.mark.parametrize(
    "function", [views, arithmetic, indexing, orderings, windows, control_flow, random_numbers]
)
def test_matches_jax(function):
    executable = tegula.compile(exported(function, "n, 4").mlir_module())
    for rows in (3, 18):
        x = np.random.default_rng(rows).standard_normal((rows, 4), np.float32)
        for got, wanted in zip(executable(x), jax.jit(function)(x), strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5, strict=True)


def test_shape_assertions_are_enforced():
    executable = tegula.compile(exported(jnp.sin, "2 * n,").mlir_module())
    executable(np.ones(8, np.float32))
    with pytest.raises(tegula.Error, match=r"Division had remainder 1 "):
        executable(np.ones(7, np.float32))
    with pytest.raises(tegula.Error, match=r"n >= 3"):
        executable(np.ones(4, np.float32))

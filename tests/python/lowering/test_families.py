"""Gathers, products and reductions in their less usual forms."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tegula


def lowered(function, *inputs):
    """Checks for exactly the reference's results with no host op, and gives the ops' names."""
    with jax.enable_x64():
        text = jax.jit(function, keep_unused=True).lower(*inputs).as_text()
    executable = tegula.compile(text)
    wanted = tegula.compile(text, reference=True)(*inputs)
    for pair in zip(executable(*inputs), wanted, strict=True):
        np.testing.assert_array_equal(*pair)
    assert executable.statistics["host_ops"] == 0
    return re.findall(r"ttnn\.(\w+)\W*\(", tegula.emit(text))


def whole_numbers(shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(dtype)


# The indices' shape, the slice sizes, and then the dimension numbers.
GATHERS = {
    "rows": ((6, 1), (1, 5, 4), (1, 2), (0,), (0,)),
    "last dimension": ((6, 1), (3, 5, 1), (0, 1), (2,), (2,)),
    "elements": ((2, 6, 3), (1, 1, 1), (), (0, 1, 2), (2, 0, 1)),
    "windows": ((6, 2), (2, 3, 2), (0, 2, 3), (), (1, 2)),
    "batches": ((6, 3, 1), (1, 2, 1), (1,), (2,), (1,), (0,), (1,)),
    "whole indexed dimension": ((6, 2), (3, 1, 4), (1, 2), (1,), (0, 1)),
}


@pytest.mark.parametrize("index_type", [np.int8, np.int32, np.int64, np.uint8, np.uint64])
@pytest.mark.parametrize("name", GATHERS)
def test_gathers_clamp(name, index_type):
    shape, sizes, *numbers = GATHERS[name]

    def gather(x, indices):
        return lax.gather(x, indices, lax.GatherDimensionNumbers(*numbers), sizes, mode="clip")

    table = np.arange(1900, 1960, dtype=np.float32).reshape(3, 5, 4)
    ops = lowered(gather, table, (whole_numbers(shape, np.int64) * 2).astype(index_type))
    assert ops.count("embedding") == 1
    assert ("clamp_tensor" in ops) == (name in ("elements", "windows", "batches"))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, jnp.bfloat16, np.int32, np.int8])
@pytest.mark.parametrize(
    ("equation", "is_matmul"),
    [
        ("ik,kj->ij", True),
        ("ki,jk->ij", True),
        ("ibk,kj->ibj", True),
        ("ibk,jkb->bij", True),
        ("ikl,ljk->ij", True),
        ("k,kj->j", True),
        ("ik,k->i", True),
        ("bk,bk->b", False),
    ],
)
def test_products(equation, is_matmul, dtype):
    sizes = {"b": 3, "i": 7, "j": 9, "k": 5, "l": 2}
    terms = equation.split("->")[0].split(",")
    inputs = [whole_numbers([sizes[c] for c in term], dtype, i) for i, term in enumerate(terms)]
    result = np.int32 if dtype == np.int8 else dtype
    ops = lowered(lambda a, b: jnp.einsum(equation, a, b, preferred_element_type=result), *inputs)
    assert ("matmul" in ops) == (is_matmul and dtype != np.int32)


def test_a_weight_gradient_needs_no_transpose():
    def gradient(x, g):
        return lax.dot_general(g, x, (((0,), (0,)), ((), ()))).transpose(1, 2, 0)

    assert "permute" not in lowered(gradient, whole_numbers((6, 3, 4)), whole_numbers((6, 5)))


def test_independent_reductions_with_any_initial_value():
    def reduce(x, y, start):
        return lax.reduce(
            (x, y), (start, 2), lambda a, b: (a[0] + b[0], lax.max(b[1], a[1])), (0, 2)
        )

    x, y = whole_numbers((3, 4, 5)), whole_numbers((3, 4, 5), np.int64)
    assert {"sum", "max"} <= set(lowered(reduce, x, y, np.float32(5)))


def test_broadcasts_that_numpy_would_make_leave_no_repeat():
    ops = lowered(lambda x, y: jnp.maximum(x[:, None] * y, 0), whole_numbers(3), whole_numbers(4))
    assert ops == ["reshape", "reshape", "multiply", "relu"]


def test_negative_padding_is_a_slice():
    ops = lowered(
        lambda x: lax.pad(x, np.float32(7), [(-1, 2, 0), (1, -2, 0)]), whole_numbers((3, 4))
    )
    assert set(ops) == {"slice_static", "pad"}


def test_a_repeat_of_larger_sizes_tiles():
    text = """func.func @main(%x: tensor<2x1x3xf32>) -> tensor<4x2x9xf32> {
      %0 = "ttnn.repeat"(%x) {repeat_dims = array<i64: 2, 2, 3>}
          : (tensor<2x1x3xf32>) -> tensor<4x2x9xf32>
      return %0 : tensor<4x2x9xf32>
    }"""
    x = whole_numbers((2, 1, 3))
    np.testing.assert_array_equal(tegula.compile(text)(x)[0], np.tile(x, (2, 2, 3)))

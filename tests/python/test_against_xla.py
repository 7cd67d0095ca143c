"""The reference evaluator and the optimised path, against XLA."""

import json
import subprocess
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax
from jax.extend.backend import get_backend, get_compile_options

import tegula

EXPORTER = Path(__file__).parents[2] / "build/tests/c/export_random_programs"
PROGRAM_COUNT = 60
DTYPES = {
    "i1": np.bool_,
    "bf16": ml_dtypes.bfloat16,
    "complex<f64>": np.complex128,
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


@pytest.fixture(autouse=True)
def wide_types():
    with jax.enable_x64(True):
        yield


def run_on_xla(text, arguments):
    backend = get_backend("cpu")
    device = backend.devices()[0]
    executable = backend.compile_and_load(text, [device], get_compile_options(1, 1))
    return [
        np.asarray(x) for x in executable.execute([jax.device_put(a, device) for a in arguments])
    ]


def read_tensors(path):
    tensors = {"argument": [], "result": [], "bounds": []}
    with path.open("rb") as file:
        while header := file.readline().decode():
            role, name, dims = header.split(" ", 2)
            array = np.empty(json.loads(dims), DTYPES[name])
            file.readinto(array.reshape(-1).view(np.uint8))
            tensors[role].append(array)
    return tensors.values()


def assert_within(actual, reference, bounds):
    low, high = bounds.real, bounds.imag
    is_open = (low == -np.inf) & (high == np.inf)
    if jnp.issubdtype(reference.dtype, jnp.floating):
        x = actual.astype(np.float64)
        fits = ((low <= x) & (x <= high)) | (np.isnan(x) & np.isnan(low))
    else:
        fits = actual == reference
    assert np.all(fits | is_open)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    if not EXPORTER.exists():
        pytest.skip("the C tests are not built")
    folder = tmp_path_factory.mktemp("programs")
    subprocess.run([EXPORTER, folder, str(PROGRAM_COUNT)], check=True)
    return folder


@pytest.mark.parametrize("seed", range(PROGRAM_COUNT))
def test_a_random_program_gives_what_xla_gives(programs, seed):
    text = (programs / f"{seed}.mlir").read_text()
    arguments, references, bounds = read_tensors(programs / f"{seed}.data")
    for results in (run_on_xla(text, arguments), tegula.compile(text)(*arguments)):
        for triple in zip(results, references, bounds, strict=True):
            assert_within(*triple)


def on_reference(function, *arguments):
    text = jax.jit(function, keep_unused=True).lower(*arguments).as_text()
    return tegula.compile(text, reference=True)(*arguments)


def assert_same_as_xla(function, *arguments, tolerance=0.0):
    expected = jax.tree.leaves(jax.jit(function)(*arguments))
    for ours, theirs in zip(on_reference(function, *arguments), expected, strict=True):
        if tolerance:
            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_integer_edge_cases(dtype):
    limits = np.iinfo(dtype)
    small = np.array([0, 1, -1, 2, 7, -7, limits.bits - 1, limits.bits, limits.bits + 1])
    edges = np.concatenate([small.astype(dtype), np.array([limits.min, limits.max], dtype)])
    shifts = [lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic]
    ops = [lax.add, lax.mul, lax.div, lax.rem, *shifts]
    assert_same_as_xla(lambda x, y: [op(x, y) for op in ops], *np.meshgrid(edges, edges))
    floats = np.array([np.nan, np.inf, -np.inf, -0.9, -1.5, 300.7, 2.0**31, 2.0**63, -1e30])
    assert_same_as_xla(lambda x: [x.astype(dtype), x.astype("float32").astype(dtype)], floats)


@pytest.mark.parametrize("algorithm", list(lax.RandomAlgorithm))
def test_random_bits(algorithm):
    def draw(key):
        return [
            lax.rng_bit_generator(key, shape, dtype, algorithm)
            for shape, dtype in [
                ((), "uint32"),
                ((3, 4), "uint32"),
                ((3, 7, 5), "uint32"),
                ((5,), "uint64"),
                ((9,), "uint8"),
            ]
        ]

    assert_same_as_xla(draw, np.array([0x0123456789ABCDEF, 2**64 - 3], np.uint64))


def test_rng_has_the_distribution_and_does_not_repeat():
    def draw():
        return [lax.rng_uniform(np.float32(2), np.float32(4), (20000,)) for _ in range(2)]

    first, second = on_reference(draw)
    assert 2 <= first.min() < 2.01 and 3.99 < first.max() < 4 and abs(first.mean() - 3) < 0.03
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.05


@pytest.mark.parametrize("shape", [(1,), (16,), (17,), (6, 33), (3, 5, 8), (10007,)])
def test_fft(shape):
    x = np.random.default_rng(0).normal(size=(2, *shape))
    axes = range(1, x.ndim)

    def transforms(x):
        z = x + 1j * x[::-1]
        half = z[..., : shape[-1] // 2 + 1]
        fft = jnp.fft
        forward = fft.fftn(z, axes=axes), fft.rfftn(x, axes=axes)
        return *forward, fft.ifftn(z, axes=axes), fft.irfftn(half, shape, axes)

    assert_same_as_xla(transforms, x, tolerance=1e-11)


def test_special_functions():
    x = np.concatenate([np.linspace(-6.3, 40.1, 97), [1e-9, 1e5, 0.0, -2.0, np.nan]])
    unit = np.concatenate([np.linspace(-1, 1, 41), [1e-200, 1 - 1e-12, 2.0]])

    def functions(x, unit):
        size = abs(x) + 0.1
        gammas = lax.lgamma(x), lax.digamma(x), lax.polygamma(2.0, size)
        return *gammas, lax.zeta(size + 1, size[::-1]), lax.bessel_i1e(x), lax.erf_inv(unit)

    assert_same_as_xla(functions, x, unit, tolerance=1e-9)


@pytest.mark.parametrize("bits", [(5, 10), (8, 7), (4, 3), (2, 1), (8, 23)])
def test_reduce_precision(bits):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=500) * 10.0 ** rng.integers(-8, 8, 500)).astype("float32")
    assert_same_as_xla(lambda x: lax.reduce_precision(x, *bits), x)


def one_op(name, attributes, arguments, results):
    def spell(arrays):
        names = {"float64": "f64", "complex128": "complex<f64>"}
        return [
            "tensor<" + "x".join([*map(str, a.shape), names[a.dtype.name]]) + ">" for a in arrays
        ]

    inputs, outputs = spell(arguments), ", ".join(spell(results))
    parameters = ", ".join(f"%a{i}: {t}" for i, t in enumerate(inputs))
    return f"""func.func @main({parameters}) -> ({outputs}) {{
      %r:{len(results)} = "stablehlo.{name}"({", ".join(f"%a{i}" for i in range(len(inputs)))})
          {{{attributes}}} : ({", ".join(inputs)}) -> ({outputs})
      return {", ".join(f"%r#{i}" for i in range(len(results)))} : {outputs}
    }}"""


def assert_op_as_xla(name, attributes, arguments, results, mask=np.asarray):
    text = one_op(name, attributes, arguments, results)
    ours = tegula.compile(text, reference=True)(*arguments)
    for a, b in zip(ours, run_on_xla(text, arguments), strict=True):
        np.testing.assert_allclose(mask(a), mask(b), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("lower", ["true", "false"])
def test_cholesky_and_triangular_solve(lower):
    normal = partial(np.random.default_rng(0).normal, size=(2, 5, 5))
    m, b = normal() + 1j * normal(), normal() + 1j * normal()
    a = m @ m.conj().swapaxes(1, 2) + np.eye(5)
    assert_op_as_xla(
        "cholesky", f"lower = {lower}", [a], [a], np.tril if lower == "true" else np.triu
    )
    for left, sides in (("true", b[:, :, :3]), ("false", b[:, :3])):
        for transpose in ("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"):
            attributes = (
                f"left_side = {left}, lower = {lower}, "
                f"transpose_a = #stablehlo<transpose {transpose}>, "
                f"unit_diagonal = {str(transpose == 'TRANSPOSE').lower()}"
            )
            assert_op_as_xla("triangular_solve", attributes, [m, sides], [sides])


def test_batch_norms():
    rng = np.random.default_rng(0)
    x, gradient = rng.normal(size=(2, 4, 3, 5))
    scale, offset, mean, variance = rng.uniform(0.5, 2, (4, 3))
    attributes = "epsilon = 0.125 : f32, feature_index = 1 : i64"
    assert_op_as_xla("batch_norm_inference", attributes, [x, scale, offset, mean, variance], [x])
    assert_op_as_xla("batch_norm_training", attributes, [x, scale, offset], [x, mean, mean])
    assert_op_as_xla(
        "batch_norm_grad", attributes, [x, scale, mean, variance, gradient], [x, mean, mean]
    )

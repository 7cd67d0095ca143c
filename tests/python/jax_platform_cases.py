"""Run by test_jax.py in a process of its own, where Tegula is JAX's default platform."""

import gc
import threading

import jax
import jax.numpy as jnp
import jax.scipy.linalg as linalg
import ml_dtypes
import numpy as np
import pytest
from jax import lax
from jax.experimental import checkify, io_callback

import tegula

RANDOM = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    values = RANDOM.normal(size=shape)
    is_complex = np.issubdtype(dtype, np.complexfloating)
    return (values + 1j * RANDOM.normal(size=shape) if is_complex else values).astype(dtype)


def assert_as_xla(function, *arguments, tolerance=0.0):
    ours = jax.jit(function)(*arguments)
    with jax.default_device(jax.devices("cpu")[0]):
        theirs = jax.jit(function)(*arguments)
    for got, wanted in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        assert (got.device.platform, wanted.device.platform) == ("tegula", "cpu")
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance, strict=True)


@pytest.mark.parametrize(
    "dtype", [bool, np.uint8, np.complex64, ml_dtypes.bfloat16, ml_dtypes.int4]
)
def test_arrays_go_in_and_out_with_any_strides(dtype):
    array = np.arange(-6, 6).reshape(3, 4).astype(dtype)
    for view in (array, array.T, array[::-1, ::2], array[:0], np.broadcast_to(array, (2, 3, 4))):
        on_device = jax.device_put(view)
        assert np.asarray(jax.device_put(on_device, may_alias=False)).tobytes() == view.tobytes()


def test_transformations():
    def loss(w, xs):
        def step(state, x):
            state = jnp.tanh(w @ state + x)
            return state, lax.cond(state[0] > 0, jnp.sum, jnp.max, state)

        return lax.scan(step, jnp.zeros(4), xs)[1].sum() + abs(jnp.fft.rfft(w)).sum()

    function = jax.vmap(jax.value_and_grad(loss), in_axes=(None, 0))
    assert_as_xla(function, normal(4, 4), normal(3, 5, 4), tolerance=1e-4)


def test_draws_are_bit_for_bit():
    def draws(seed):
        keys = jax.random.split(jax.random.key(seed), 3)
        return (
            jax.random.uniform(keys[0], (99,)),
            jax.random.randint(keys[1], (99,), -5, 1000),
            jax.random.permutation(keys[2], 20),
        )

    assert_as_xla(draws, 7)
    assert jax.random.fold_in(jax.random.key(1), 2).shape == ()


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_error_functions_arrive_whole(dtype):
    def function(x):
        return lax.erfc(x), lax.erf_inv(x)

    x = np.linspace(-1, 1, 41, dtype=dtype)
    assert_as_xla(function, x, tolerance=8 * np.finfo(dtype).eps)
    assert "@chlo.erfc" in jax.jit(function).lower(x).as_text()
    assert "custom_call" not in jax.export.export(jax.jit(function))(x).mlir_module()


def factorisations(a, square):
    positive = square @ square.conj().mT + jnp.eye(4)
    bands = square[:, 0].at[:, 0].set(0), square[:, 1] + 9, square[:, 2].at[:, -1].set(0)
    return (
        jnp.linalg.solve(square, a),
        jnp.linalg.det(square),
        jnp.linalg.cholesky(positive),
        jnp.linalg.qr(a),
        lax.linalg.qr(a, pivoting=True),
        lax.linalg.ormqr(
            *jax.tree.map(lambda x: x.mT if x.ndim > 2 else x, jnp.linalg.qr(a, "raw")), square
        ),
        jnp.linalg.eigh(positive),
        jnp.linalg.svd(a),
        jnp.linalg.svd(a.mT, full_matrices=False),
        jnp.linalg.svd(a, compute_uv=False),
        lax.linalg.svd(a, algorithm=lax.linalg.SvdAlgorithm.QR),
        lax.linalg.eig(square),
        lax.linalg.schur(square),
        linalg.hessenberg(square),
        lax.linalg.tridiagonal(square),
        lax.linalg.tridiagonal_solve(*bands, a),
    )


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_factorisations(dtype):
    with jax.enable_x64(dtype == np.complex128):
        arguments = normal(2, 4, 3, dtype=dtype), normal(2, 4, 4, dtype=dtype)
        assert_as_xla(factorisations, *arguments, tolerance=1000 * np.finfo(dtype).eps)


def test_a_matrix_with_no_factors_gives_nan():
    bad = jnp.full((3, 3), jnp.nan)
    for values in (
        jnp.linalg.cholesky(-jnp.eye(1)),
        jnp.linalg.svd(bad).S,
        jnp.linalg.eigh(bad)[0],
    ):
        assert np.isnan(values).all()


def test_donation_updates_in_place_but_spares_a_view():
    double = jax.jit(lambda x: x * 2, donate_argnums=0)
    x = jnp.ones(1000)
    address = x.unsafe_buffer_pointer()
    y = double(x)
    assert x.is_deleted() and y.unsafe_buffer_pointer() == address
    view = np.asarray(y)
    assert view.ctypes.data == address
    assert double(y)[0] == 4
    y.delete()
    assert (view == 2).all()
    with pytest.raises((RuntimeError, ValueError), match="deleted"):
        double(x)


def test_callbacks(capsys):
    seen = []

    @jax.jit
    def function(x):
        lax.fori_loop(0, 2, lambda i, _: jax.debug.print("step {}", i, ordered=True), None)
        io_callback(lambda value: seen.append(float(value)), None, x.sum(), ordered=True)
        return jax.pure_callback(np.sort, x, x) + 1

    for _ in range(2):
        gc.collect()
        assert function(jnp.array([3.0, 1.0])).tolist() == [2, 4]
    assert seen == [4, 4]
    assert capsys.readouterr().out == "step 0\nstep 1\n" * 2


def test_failures_are_exceptions():
    x = jnp.ones(2)
    with pytest.raises(jax.errors.JaxRuntimeError, match="ZeroDivisionError"):
        jax.jit(lambda x: jax.pure_callback(lambda _: 1 // 0, x, x))(x)
    with pytest.raises(jax.errors.JaxRuntimeError, match="Incorrect output shape"):
        jax.jit(lambda x: jax.pure_callback(lambda v: v[:1], x, x))(x)
    with pytest.raises(jax.errors.JaxRuntimeError, match="my_kernel"):
        jax.ffi.ffi_call("my_kernel", x)(x)
    error, _ = jax.jit(checkify.checkify(lambda x: checkify.check(x[0] < 0, "positive")))(x)
    assert "positive" in error.get()


def test_memory_stays_flat_over_many_calls_on_many_threads():
    step = jax.jit(lambda x, y: (x + y, y * 1), donate_argnums=0)
    sums = []

    def work():
        x, y = jnp.zeros(5000), jnp.ones(5000)
        for _ in range(500):
            x, y = step(x, y)
        sums.append(float(x[0]))

    def memory_after(thread_count):
        threads = [threading.Thread(target=work) for _ in range(thread_count)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        gc.collect()
        tegula.trim_memory()
        return tegula.memory_in_use()

    assert memory_after(1) == memory_after(4)
    assert sums == [500] * 5

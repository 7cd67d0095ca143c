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
from jax.experimental.sparse.linalg import spsolve
from jax.extend.core import Primitive
from jax.interpreters import mlir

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


@pytest.mark.parametrize("function", [jnp.exp, jnp.expm1, jnp.sinh, jnp.cosh, jnp.tan])
def test_an_infinite_angle_gives_nan(function):
    angles = [(np.inf, np.inf), (-np.inf, np.inf), (2, -np.inf)]
    if function is jnp.tan:
        angles = [(np.inf, 0), (-np.inf, 2)]
    result = function(np.float32(angles).view(np.complex64))
    assert np.isnan(np.asarray(result).view(np.float32)).all()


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
        lax.linalg.tridiagonal_solve(*bands, a, perturb_singular=True),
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


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_a_perturbed_solve_of_a_singular_system_finds_its_null_vector(dtype):
    bands = np.array([[0, 1], [1, 3], [3, 0]], dtype)
    x = lax.linalg.tridiagonal_solve(*bands, np.array([[1], [4]], dtype), perturb_singular=True)
    np.testing.assert_allclose(x[0] / x[1], -3, rtol=1e-5)
    zeros = np.zeros((3, 2), dtype)
    x = lax.linalg.tridiagonal_solve(*zeros, np.ones((2, 1), dtype), perturb_singular=True)
    assert np.isfinite(x).all()


def test_the_cpus_branch_is_taken_unless_tegula_has_one():
    def choose(**values):
        branches = {name: lambda value=value: value for name, value in values.items()}
        eager = lax.platform_dependent(**branches)
        assert jax.jit(lambda: lax.platform_dependent(**branches))() == eager
        return eager

    assert choose(tpu=1, cpu=2) == choose(cpu=2, default=3) == 2
    assert choose(cpu=2, tegula=4) == 4
    assert choose(tpu=1, default=3) == 3


def test_a_primitive_with_only_a_rule_for_the_cpu():
    double = Primitive("double")
    double.def_abstract_eval(lambda x: x)
    rule = mlir.lower_fun(lambda x: x * 2, multiple_results=False)
    mlir.register_lowering(double, rule, platform="cpu")
    assert_as_xla(double.bind, normal(3))
    matrix = np.float32([2, 1, 4]), np.int32([0, 1, 1]), np.int32([0, 2, 3])
    assert_as_xla(spsolve, *matrix, normal(2))


@pytest.mark.parametrize("platforms", [["cpu"], ["tpu", "cpu"]])
def test_an_export_for_the_cpu_can_be_called(platforms):
    def function(x):
        return lax.platform_dependent(x, cpu=jnp.linalg.inv, tpu=jnp.negative)

    x = normal(3, 3)
    exported = jax.export.export(jax.jit(function), platforms=platforms)(x)
    assert_as_xla(exported.call, x, tolerance=1e-4)


def test_dlpack_shares_an_arrays_memory_and_keeps_it():
    with jax.enable_x64(True):
        x = jnp.arange(1000.0)
    view = np.from_dlpack(x)
    assert (view.ctypes.data, view.dtype) == (x.unsafe_buffer_pointer(), np.float64)
    x.delete()
    gc.collect()
    jnp.ones(2000).block_until_ready()
    assert view.tolist() == list(range(1000))
    assert jnp.from_dlpack(jnp.ones(3, jnp.bfloat16)).tolist() == [1, 1, 1]


def test_only_small_compiled_programs_pass_their_context_on():
    def lower(constant):
        return jax.jit(lambda x: lax.cond(x > 0, lambda: constant * x, lambda: -constant)).lower(1)

    def context(lowered):
        return lowered.compiler_ir().context

    def compiled(constant):
        lowered = lower(constant)
        assert lowered.compile()(2).tolist() == (constant * 2).tolist()
        return context(lowered)

    small, large = normal(3), normal(100_000)
    contexts = [compiled(small) for _ in range(70)]
    assert len(set(map(id, contexts))) in (2, 3)
    assert compiled(large) not in contexts
    assert context(lower(small)) is not context(lower(small))


def test_an_array_is_not_both_donated_and_read():
    x = jnp.ones(4)
    with pytest.raises(jax.errors.JaxRuntimeError, match="also another argument"):
        jax.jit(jnp.add, donate_argnums=0)(x, x)
    assert x.sum() == 4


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

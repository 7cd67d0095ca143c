import gc
import pickle
import signal
import subprocess
import sys
import threading
import weakref

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import tegula
from small_programs import ENDLESS, ROOT, SCALE, SQUARE, identity, type_of

DTYPES = {
    "i1": bool,
    "i4": ml_dtypes.int4,
    "i8": np.int8,
    "ui16": np.uint16,
    "i64": np.longlong,
    "ui64": np.uint64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}


def floats(*values):
    return np.array(values, np.float32)


def assert_passes_through(array, name, given_as=None):
    (result,) = tegula.compile(identity(type_of(array, name)))(
        array if given_as is None else given_as
    )
    assert result.flags.carray and not np.shares_memory(result, array)
    assert result.dtype == array.dtype.newbyteorder("=") and np.array_equal(result, array)


@pytest.mark.parametrize("name", DTYPES)
def test_each_dtype_goes_in_and_out(name):
    assert_passes_through(np.arange(6).reshape(2, 3).astype(DTYPES[name]), name)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.data(), st.sampled_from(["i8", "ui16", "f32", "f64", "complex<f64>"]))
def test_any_view_gives_the_right_answer(data, name):
    shape = data.draw(hnp.array_shapes(min_dims=1, max_dims=4, max_side=19))
    whole = np.arange(np.prod(shape)).astype(DTYPES[name]).reshape(shape)
    view = whole[tuple(data.draw(st.slices(size)) for size in shape)]
    view = view.transpose(data.draw(st.permutations(range(len(shape)))))
    view = np.broadcast_to(view, (data.draw(st.integers(1, 2)), *view.shape))
    assert_passes_through(view, name)


def test_misaligned_and_big_endian_arrays():
    records = np.zeros((3, 5), [("tag", "u1"), ("value", "f4")])
    records["value"] = np.arange(15).reshape(3, 5)
    assert_passes_through(records["value"], "f32")
    assert_passes_through(np.frombuffer(b"?" + floats(1, 2).tobytes(), "f4", offset=1), "f32")
    assert_passes_through(np.arange(4, dtype=">f4"), "f32")


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


@pytest.mark.parametrize("name", ["i1", "i8", "ui16", "f16", "f32", "complex<f32>"])
def test_dlpack_tensors_of_any_strides(name):
    array = np.arange(24).reshape(4, 6).astype(DTYPES[name])[1:, ::2].T
    assert_passes_through(array, name, OnlyDLPack(array))


def test_python_numbers_take_the_wanted_dtype():
    executable = tegula.compile(identity("f32", "i32", "i1"))
    assert executable(1.5, 7, True) == (1.5, 7, True)
    with pytest.raises(tegula.Error, match="input 1: expected tensor<i32>, but got tensor<f64>"):
        executable(1.5, 7.5, True)


def test_many_arguments():
    arrays = [np.full(3, i, np.float32) for i in range(300)]
    results = tegula.compile(identity(*["3xf32"] * 300))(*arrays)
    assert np.array_equal(results, arrays)


@pytest.mark.parametrize(
    "inputs, message",
    [
        ([], r"expected 2 inputs \(x, params.*\), but got 0"),
        ([floats(1)] * 3, "but got 3"),
        (
            [floats(1, 2, 3, 4), np.ones(4)],
            r"input 1 .*expected tensor<4xf32>, but got tensor<4xf64>",
        ),
        (
            [floats(1, 2), floats(1, 2)],
            r"input 0 \(x\): expected tensor<4xf32>, but got tensor<2xf32>",
        ),
        ([None, None], "dtype object"),
        ([np.ones((1,) * 17), None], "rank 17"),
    ],
)
def test_bad_arguments_are_named(inputs, message):
    with pytest.raises(tegula.Error, match=message) as caught:
        tegula.compile(SCALE)(*inputs)
    assert caught.value.status == "bad_argument"


def test_bad_programs_and_options(tmp_path):
    with pytest.raises(tegula.Error, match=r"<program>:4:\d+: error: .*stablehlo.nonsense"):
        tegula.compile(SCALE.replace("reverse", "nonsense"))
    with pytest.raises(tegula.Error, match="absent.mlir: error: cannot open"):
        tegula.compile(tmp_path / "absent.mlir")
    with pytest.raises(tegula.Error, match="no function @other; choose an entry among @main"):
        tegula.compile(SCALE, entry="other")
    with pytest.raises(tegula.Error, match="threads"):
        tegula.compile(SCALE, threads=-1)
    with pytest.raises(tegula.Error, match="grayskull"):
        tegula.compile(SCALE, target="grayskull")
    with pytest.raises(tegula.Error, match="wieghts"):
        tegula.compile(SCALE, wieghts="w.safetensors")


def test_one_message_lists_every_missing_custom_call():
    calls = "".join(f"stablehlo.custom_call @{name}() : () -> ()\n" for name in ("a", "b", "a"))
    with pytest.raises(tegula.Error, match=r"@a \(line 2\), custom call @b \(line 3\)$"):
        tegula.compile(f"func.func @main() {{\n{calls}return\n}}")


def test_sources_may_be_text_bytes_or_paths(tmp_path):
    path = tmp_path / "größe 1.mlir"
    path.write_text(SCALE)
    for source in (SCALE, SCALE.encode(), path, str(path)):
        assert tegula.compile(source).inputs[0] == ("x", np.float32, (4,), 0, 0)


def test_a_jax_export_is_a_program_for_compile_and_report():
    import jax

    x = floats(1, 2)
    exported = jax.export.export(jax.jit(lambda x: -x))(x)
    assert tegula.compile(exported)(x)[0].tolist() == [-1, -2]
    assert [row["op"] for row in tegula.report(exported, x).tables["ttnn"]] == ["ttnn.neg"]


def test_weights_are_kept_alive_and_then_released():
    weight = floats(4, 3, 2, 1)
    watched = weakref.ref(weight)
    executable = tegula.compile(SCALE, weights={"layers.0.w": weight, "unused": floats(1)})
    del weight
    assert watched() is not None
    assert executable(floats(1, 1, 1, 2))[0].tolist() == [1, 2, 3, 8]
    del executable
    assert watched() is None


def test_inputs_are_overwritten_only_when_donated():
    executable, x, w = tegula.compile(SCALE), floats(1, 2, 3, 4), floats(2, 2, 2, 2)
    executable(x, w)
    assert x.tolist() == [1, 2, 3, 4]
    assert executable(x, w, donate=True)[0] is x
    assert x.tolist() == [2, 4, 6, 8]
    assert executable(x, x, donate=True)[0].tolist() == [16, 24, 24, 16]
    x.flags.writeable = False
    assert executable(x, w, donate=True)[0] is not x
    assert x.tolist() == [2, 4, 6, 8]


def test_dynamic_shapes():
    executable = tegula.compile(SQUARE)
    assert executable.inputs[0].shape == (None, 2)
    for rows in (3, 0, 1, 3):
        x = np.arange(rows * 2, dtype=np.float32).reshape(rows, 2)
        assert np.array_equal(executable(x)[0], x * x)
    with pytest.raises(tegula.Error, match=r"expected tensor<\?x2xf32>, but got tensor<2x3xf32>"):
        executable(np.ones((2, 3), np.float32))


def test_running_at_addresses():
    executable, x, y = tegula.compile(SQUARE).specialise((1, 2)), floats(3, 4), floats(0, 0)
    assert executable.outputs[0].shape == (1, 2)
    executable.run_at([x.ctypes.data], [y.ctypes.data])
    assert y.tolist() == [9, 16]
    with pytest.raises(tegula.Error, match="1 addresses"):
        executable.run_at([], [y.ctypes.data])


def test_executables_pickle_with_their_weights_and_options():
    original = tegula.compile(SCALE, threads=3, weights={"layers.0.w": floats(4, 3, 2, 1)})
    copy = pickle.loads(pickle.dumps(original))
    assert (copy.inputs, copy.statistics) == (original.inputs, original.statistics)
    assert copy(floats(1, 1, 1, 2))[0].tolist() == [1, 2, 3, 8]
    sized = pickle.loads(pickle.dumps(tegula.compile(SQUARE).specialise((5, 2))))
    assert sized.inputs[0].shape == (5, 2)


def test_calls_leak_neither_objects_nor_memory():
    executable, x = tegula.compile(SQUARE), np.ones((2, 400), np.float32).T

    def use():
        for _ in range(2000):
            executable(x), executable(OnlyDLPack(x)), executable.inputs
            with pytest.raises(tegula.Error):
                executable(x, x)
        gc.collect()
        return sys.getrefcount(x), tegula.memory_in_use(), sys.getallocatedblocks()

    before, after = use(), use()
    assert after[:2] == before[:2] and after[2] - before[2] < 200


def test_memory_limit():
    executable = tegula.compile(SQUARE)
    tegula.trim_memory()
    tegula.set_memory_limit(tegula.memory_in_use() + 10**7)
    try:
        with pytest.raises(tegula.Error, match="out of memory"):
            executable(np.zeros((10**7, 2), np.float32))
    finally:
        tegula.set_memory_limit(None)


def test_other_threads_run_meanwhile_and_ctrl_c_stops_an_endless_loop():
    executable = tegula.compile(ENDLESS)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
            executable()
    finally:
        signal.signal(signal.SIGINT, previous)


def test_importing_loads_no_framework():
    script = "import sys, tegula; print({'torch', 'jax', 'ml_dtypes'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "python") == b"set()\n"
    )


def test_long_decimals_round_to_the_nearest_double():
    random = np.random.default_rng(0)
    values = random.standard_normal(3000) * 10.0 ** random.integers(-30, 30, 3000)
    midpoints = [f"{2**53 + 2 * k + 1}.0" for k in range(8)]
    numbers = [f"{x:.{16 + i % 4}e}" for i, x in enumerate(values)] + midpoints
    tensor = f"tensor<{len(numbers)}xf64>"
    (read,) = tegula.compile(
        f"func.func @main() -> {tensor} {{\n"
        f"  %0 = stablehlo.constant dense<[{', '.join(numbers)}]> : {tensor}\n"
        f"  return %0 : {tensor}\n}}"
    )()
    assert read.tolist() == [float(number) for number in numbers]

"""JAX's exports and text, and the plugin."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tegula

jax = pytest.importorskip("jax")
jnp = jax.numpy

X = np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3)
PARAMETERS = {"layers": [{"w": X.T * 2, "b": X[:, 0]}]}


def model(params, x, unused):
    layer = params["layers"][0]
    return jax.nn.gelu(x @ layer["w"] + layer["b"], approximate=False)


def assert_is_model(outputs):
    np.testing.assert_allclose(outputs[0], model(PARAMETERS, X, X), rtol=1e-5, atol=1e-6)


def python(*arguments, platforms):
    environment = os.environ | {"JAX_PLATFORMS": platforms, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_platform():
    python("-m", "pytest", Path(__file__).with_name("jax_platform_cases.py"), platforms="tegula")


@pytest.mark.parametrize(
    ("platforms", "expected"), [("", "cpu False\n"), ("tegula", "tegula True\n")]
)
def test_the_plugin_is_silent_and_loads_only_when_asked(platforms, expected):
    program = "import jax, sys; print(jax.default_backend(), 'tegula' in sys.modules)"
    done = python("-c", program, platforms=platforms)
    assert (done.stdout, done.stderr) == (expected, "")


@pytest.mark.parametrize("platforms", [["cpu"], ["tpu", "cpu"]])
def test_an_export_takes_all_of_its_arguments(platforms):
    exported = jax.export.export(jax.jit(model), platforms=platforms)(PARAMETERS, X, X)
    assert_is_model(tegula.compile(exported)(*jax.tree.leaves(PARAMETERS), X, X))


def test_bytecode_keeps_names_and_places():
    exported = jax.export.export(jax.jit(model))(PARAMETERS, X, X)
    weights = {"layers.0.w": X.T * 2, "layers.0.b": X[:, 0]}
    assert_is_model(tegula.compile(exported.mlir_module_serialized, weights=weights)(X))
    assert f'"{__file__}":' in tegula.emit(exported.mlir_module_serialized, "stablehlo")


def test_a_serialized_export_with_a_symbolic_shape():
    pytest.importorskip("flatbuffers")
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 3"), np.float32)
    exported = jax.export.export(jax.jit(lambda x: jnp.tile(x, (2, 1))))(shape)
    executable = tegula.compile(bytes(exported.serialize()))
    for x in (X, X[:1]):
        np.testing.assert_array_equal(executable(x)[0], np.tile(x, (2, 1)))


def test_export_writes_a_program_and_its_weights(tmp_path):
    tegula.export(model, (PARAMETERS, X, X), tmp_path)
    executable = tegula.compile(tmp_path / "model.mlir", weights=tmp_path / "weights.safetensors")
    assert [port.name for port in executable.inputs] == ["x", "unused"]
    assert_is_model(executable(X, X))


def test_mlir_parses_what_tegula_prints():
    from jax.extend.mlir import ir
    from jax.interpreters import mlir

    def function(x):
        rows = jnp.argsort(x[:, 0])
        y = jax.lax.scan(lambda c, r: (c + r, c), x[0], x[rows].at[rows].add(1))[1]
        z = jax.lax.conv(y[None, None], x[None, None], (1, 2), "SAME")
        return jnp.cumsum(z, 2), jax.lax.top_k(x @ x.T, 1), jnp.linalg.qr(x), jnp.pad(x, 1)[::2]

    text = jax.jit(function).lower(X).as_text(debug_info=True)
    printed = tegula.emit(text, "stablehlo")
    assert ir.Module.parse(printed, mlir.make_ir_context()).operation.verify()
    assert tegula.emit(printed, "stablehlo") == printed


def test_the_flax_example_follows_xlas_loss_curve():
    pytest.importorskip("flax")
    pytest.importorskip("optax")
    example = Path(__file__).parents[2] / "examples" / "flax_training.py"
    ours, theirs = (
        [
            float(loss)
            for loss in re.findall(r"loss (\S+)", python(example, "--steps=10", platforms=p).stdout)
        ]
        for p in ("tegula", "cpu")
    )
    assert len(ours) == 10
    np.testing.assert_allclose(ours, theirs, atol=1e-3)

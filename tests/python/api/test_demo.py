import re
import runpy

import jax
import numpy as np

import tegula
from small_programs import DEMO


def test_demo_gives_what_jax_gives(cli, tmp_path):
    weights, digits = DEMO / "weights.safetensors", np.load(DEMO / "digits.npy")
    outputs = [word for i in range(3) for word in ("--output", f"{i}.npy")]
    cli("run", DEMO / "model.mlir", "--weights", weights, "--input", DEMO / "digits.npy", *outputs)
    _, answer, confidence = (np.load(tmp_path / f"{i}.npy") for i in range(3))

    model = runpy.run_path(str(DEMO / "train.py"))["model"]
    _, jax_answer, jax_confidence = jax.jit(model)(tegula.load_weights(weights), digits)
    assert np.array_equal(answer, jax_answer)
    np.testing.assert_allclose(1 - confidence, 1 - jax_confidence, rtol=5e-3)
    for row, sorted_row in zip(digits, answer):
        assert sorted(row[row >= 0]) == list(sorted_row[row >= 0])


def test_demo_uses_the_five_mission_ops():
    ops = set(re.findall(r"ttnn\.(\w+)", tegula.emit(DEMO / "model.mlir", "lowered")))
    assert {"embedding", "where", "sum", "cumsum", "arange"} <= ops

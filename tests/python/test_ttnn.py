"""tegula.ttnn, and the programs that are emitted for a card."""

import sys

import numpy as np
import pytest
import torch

import tegula
import tegula.ttnn as ttnn
from card_programs import CASES, load, lowered

DEVICE = ttnn.open_device(device_id=0)


def tiled(x, dtype=None):
    return ttnn.from_torch(x, dtype, layout=ttnn.TILE_LAYOUT, device=DEVICE)


@pytest.mark.parametrize("function", CASES)
def test_a_card_is_close_to_jax(function):
    text, arguments = lowered(function)
    results = tegula.compile(text, target="wormhole")(*arguments)
    for got, wanted in zip(results, function(*arguments), strict=True):
        got, wanted = np.float32(got), np.float32(wanted)
        np.testing.assert_allclose(got, wanted, atol=0.015 * abs(wanted).max())


@pytest.mark.parametrize(
    "settings",
    [{}, {"dtype": "bf16"}, {"dtype": "bfloat4_b", "fidelity": "lofi", "accumulate": "bf16"}],
)
@pytest.mark.parametrize("function", CASES)
def test_emitted_python_gives_the_targets_result(function, settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "ttnn", ttnn)
    text, (x, *rest) = lowered(function)
    weights = {i: w * 1.001 for i, w in enumerate(rest, 1)}
    options = {"target": "wormhole", "weights": weights, **settings}
    program = load(tegula.emit(text, "python", **options))
    prepared = program.prepare(DEVICE, {i: torch.from_numpy(w) for i, w in weights.items()})
    results = program.forward(DEVICE, prepared, torch.from_numpy(x))
    for got, wanted in zip(results, tegula.compile(text, **options)(x), strict=True):
        np.testing.assert_array_equal(got.numpy(), wanted, strict=True)


@pytest.mark.parametrize("function", CASES)
def test_emitted_ttnn_reads_back(function):
    text, arguments = lowered(function)
    printed = tegula.emit(text, target="wormhole")
    again = tegula.compile(printed, target="wormhole")(*arguments)
    for got, wanted in zip(again, tegula.compile(text, target="wormhole")(*arguments), strict=True):
        np.testing.assert_array_equal(got, wanted)


def test_names_stay_text(monkeypatch):
    monkeypatch.setitem(sys.modules, "ttnn", ttnn)
    name, quoted = '"]\nraise é\\', r"\22]\0Araise \C3\A9\5C"
    text = f"""func.func @main(%w: tensor<2xf32> loc("{quoted}")) -> tensor<2xf32> {{
      %0 = stablehlo.negate %w : tensor<2xf32> loc("{quoted}")
      return %0 : tensor<2xf32>\n}}"""
    weights = {name: torch.ones(2)}
    program = load(tegula.emit(text, "python", weights=weights))
    assert program.forward(DEVICE, program.prepare(DEVICE, weights))[0].tolist() == [-1, -1]


def test_tiles_hold_four_faces():
    x = torch.arange(3 * 40 * 33, dtype=torch.float32).reshape(3, 40, 33)
    tensor = tiled(x)
    assert tensor.padded_shape == (3, 64, 64)
    faces = np.pad(x.numpy(), [(0, 0), (0, 24), (0, 31)]).reshape(3, 2, 2, 16, 2, 2, 16)
    wanted = faces.transpose(0, 1, 4, 2, 5, 3, 6).ravel()
    np.testing.assert_array_equal(tensor.buffer.view(np.float32).ravel(), wanted)
    assert torch.equal(ttnn.to_torch(ttnn.to_layout(tensor, ttnn.ROW_MAJOR_LAYOUT)), x)


def test_block_floats_are_packed_by_the_host_and_by_the_card():
    x = torch.tensor([[4.0, -2.75, 0.5, -0.25]])
    packed = tiled(x, ttnn.bfloat4_b)
    assert packed.buffer.size == 576
    assert packed.buffer.ravel()[[0, 64, 65]].tolist() == [129, 0xB4, 0]
    assert ttnn.to_torch(packed).tolist() == [[4, -3, 0, 0]]
    assert ttnn.to_torch(ttnn.typecast(tiled(x), ttnn.bfloat4_b)).tolist() == [[4, -2, 0, 0]]


def test_the_five_mission_ops():
    indices = ttnn.reshape(ttnn.arange(4, 0, -2, dtype=ttnn.uint32, device=DEVICE), [1, -1])
    table = ttnn.from_torch(torch.arange(10.0).reshape(5, 2), ttnn.bfloat16, device=DEVICE)
    rows = ttnn.embedding(indices, table, layout=ttnn.TILE_LAYOUT)
    totals = ttnn.moreh_cumsum(ttnn.where(ttnn.gt(rows, 4), rows, -1), 1)
    assert ttnn.to_torch(totals).tolist() == [[[8, 9], [7, 14]]]
    assert ttnn.to_torch(ttnn.sum(totals, dim=-1)).tolist() == [[17, 21]]


def test_misuse_is_refused():
    x = tiled(torch.ones(2, 3))
    for call, cause in [
        (lambda: ttnn.matmul(x, x), "must have one size"),
        (lambda: ttnn.sum(x, dim=2), "no dimension 2"),
        (lambda: ttnn.embedding(x, x), "bfloat16 table"),
        (lambda: ttnn.exp(ttnn.from_device(x)), "must be on a device"),
    ]:
        with pytest.raises(tegula.Error, match=cause):
            call()

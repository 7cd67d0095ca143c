"""The real ttnn wheel as an oracle. Set TEGULA_TTNN_PYTHON to a Python that has it, and torch."""

import os
import subprocess
import sys

import pytest
import torch

import tegula
import tegula.ttnn as ttnn
import ttnn_wheel_driver as driver
from card_programs import attention, convolutions, indexing, lowered, orderings

PYTHON = os.environ.get("TEGULA_TTNN_PYTHON", "")
pytestmark = pytest.mark.skipif(not PYTHON, reason="TEGULA_TTNN_PYTHON is not set")

# One Wormhole chip, for the wheel's mock driver.
CLUSTER = """
arch: {0: Wormhole}
chips: {0: [0, 0, 0, 0]}
ethernet_connections: []
chips_with_mmio: [{0: 0}]
harvesting: {0: {noc_translation: true, harvest_mask: 32}}
boards: [[{board_id: 72059269369839682}, {board_type: n150}, {chips: [0]}]]
"""


def on_the_wheel(folder, packed=(), traced=()):
    (folder / "cluster.yaml").write_text(CLUSTER)
    torch.save({"packed": packed, "traced": traced}, folder / "jobs.pt")
    mock = {
        "TT_METAL_MOCK_CLUSTER_DESC_PATH": str(folder / "cluster.yaml"),
        "TT_METAL_SLOW_DISPATCH_MODE": "1",
    }
    run = subprocess.run(
        [PYTHON, driver.__file__, folder],
        env=os.environ | mock,
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    if "sfpi not found" in run.stderr:
        pytest.skip("this ttnn needs its kernel compiler even for a mock device; try 0.68.0")
    assert (folder / "results.pt").exists(), run.stderr
    return torch.load(folder / "results.pt")


def test_padding_and_host_rounding(tmp_path):
    torch.manual_seed(0)
    tensors = [torch.randn(shape) for shape in [(), (7,), (33, 70), (2, 3, 7, 7), (256, 256)]]
    tensors.append(torch.randn(64, 64) * 2.0 ** torch.randint(-140, 100, (64, 64)))
    tensors.append(torch.randint(-600, 600, (64, 64)) / 4)  # with many ties
    jobs = [(x, dtype) for x in tensors for dtype in ("bfloat16", "bfloat8_b", "bfloat4_b")]
    for job, (padded, values) in zip(
        jobs, on_the_wheel(tmp_path, packed=jobs)["packed"], strict=True
    ):
        our_padded, our_values = driver.pack(ttnn, *job)
        assert our_padded == padded
        torch.testing.assert_close(our_values, values, rtol=0, atol=0)


@pytest.mark.parametrize("function", [attention, convolutions, indexing, orderings])
def test_the_mock_device_accepts_emitted_programs(function, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ttnn", ttnn)
    text, arguments = lowered(function)
    x, *rest = map(torch.from_numpy, arguments)
    weights = dict(enumerate(rest, 1))
    job = (tegula.emit(text, "python", weights=weights, dtype="bfloat8_b"), weights, [x])
    (theirs,) = on_the_wheel(tmp_path, traced=[job])["traced"]
    assert not isinstance(theirs, str), theirs
    assert driver.trace(ttnn, ttnn.open_device(), *job) == theirs

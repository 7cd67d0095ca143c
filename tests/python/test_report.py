"""Op-by-op reports: their figures, formats and reproducers."""

import csv
import html
import io
import json
import math
import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tegula

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "examples/demo"
CHAIN = """func.func @main(%x: tensor<4x8xf32>, %i: tensor<3x1xi32>) -> tensor<3xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %a = stablehlo.log %x : tensor<4x8xf32> loc("block.0/aten::log"("model.py":7:1))
  %b = stablehlo.log %x : tensor<4x8xf32> loc("block.1/aten::log"("model.py":7:1))
  %c = stablehlo.add %a, %b : tensor<4x8xf32>
  %rows = "stablehlo.gather"(%c, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1],
    collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 8>} : (tensor<4x8xf32>, tensor<3x1xi32>) -> tensor<3x8xf32>
  %s = stablehlo.reduce(%rows init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<3x8xf32>, tensor<f32>) -> tensor<3xf32>
  return %s : tensor<3xf32>
}"""
INPUTS = [np.linspace(1, 9, 32, dtype="float32").reshape(4, 8), np.int32([[3], [0], [2]])]


def row_of(report, op, table="stablehlo"):
    (row,) = (row for row in report.tables[table] if row["op"] == op)
    return row


def command(*words, stderr=subprocess.PIPE):
    words = [sys.executable, "-m", "tegula", *map(str, words)]
    return subprocess.run(
        words,
        stdout=subprocess.PIPE,
        stderr=stderr,
        cwd=Path(tegula.__file__).parents[1],
        check=False,
    )


@pytest.mark.parametrize("inputs", [None, INPUTS])
def test_each_variation_is_a_row_in_the_tables_notation(inputs):
    report = tegula.report(CHAIN, inputs)
    assert report.passed
    assert {row["status"] for row in report.tables["stablehlo"]} == {"7 matches"}
    log = row_of(report, "stablehlo.log")
    assert (log["count"], log["torch_name"], log["ttnn_ops"]) == (2, "aten::log", "ttnn.log")
    assert row_of(report, "stablehlo.gather")["inputs"].replace("\n", " ") == (
        "Tensor<[4,8]>, Tensor<[3,1]>, offset_dims: [1] collapsed_slice_dims: [0] start_index_map: "
        "[0] index_vector_dim: 1 indices_are_sorted: false slice_sizes: array<i64: 1, 8>"
    )
    total = row_of(report, "stablehlo.reduce_stablehlo.add")
    assert (total["inputs"], total["ttnn_ops"]) == ("Tensor<[3,8]>,\nScalar,\ndim: [1]", "ttnn.sum")
    assert row_of(report, "ttnn.sum", "ttnn")["output_shapes"] == "tensor<[3,f32]>"
    step = report.tables["steps"][2]
    assert (step["module"], step["source"]) == ("block.1", "model.py:7:1")
    assert (step["accumulated_pcc"] is None) == (inputs is None)


def test_an_op_that_fails_gets_its_reason_and_the_rest_go_on():
    unknown = "stablehlo.custom_call @mystery(%a, %b) : (tensor<4x8xf32>, tensor<4x8xf32>) ->"
    report = tegula.report(CHAIN.replace("stablehlo.add %a, %b :", unknown), INPUTS)
    assert "mystery" in row_of(report, "stablehlo.custom_call")["problem"]
    assert row_of(report, "stablehlo.gather")["status"] == "7 matches"
    assert report.tables["models"][0]["first_bad_op"].startswith("op 3, stablehlo.custom_call")
    assert not report.passed


def test_the_ops_of_a_loop_are_listed_and_a_seeded_loop_does_not_run():
    endless = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %r = stablehlo.while(%y = %x) : tensor<f32> cond {
        %go = stablehlo.compare EQ, %y, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %z = stablehlo.tanh %y : tensor<f32>
        stablehlo.return %z : tensor<f32>
      }
      return %r : tensor<f32>
    }"""
    report = tegula.report(endless)
    assert row_of(report, "stablehlo.while")["status"] == "5 lowered"
    assert row_of(report, "stablehlo.tanh")["status"] == "7 matches"


def test_models_merge():
    report = tegula.report(CHAIN, name="first").add(CHAIN.replace("3x", "5x"), name="second")
    assert row_of(report, "stablehlo.log")["models"] == "first\nsecond"
    gathers = [row for row in report.tables["stablehlo"] if row["op"] == "stablehlo.gather"]
    assert [row["models"] for row in gathers] == ["first", "second"]


def test_a_reproducer_runs_to_its_expected_outputs(tmp_path):
    tegula.report(CHAIN, INPUTS, reproduce=[4, "first-bad"], reproducers=tmp_path)
    (folder,) = tmp_path.iterdir()
    inputs = [np.load(folder / f"input{i}.npy") for i in range(2)]
    np.testing.assert_allclose(inputs[0], 2 * np.log(INPUTS[0]), rtol=1e-6)
    (result,) = tegula.compile(folder / "program.mlir")(*inputs)
    np.testing.assert_array_equal(result, np.load(folder / "expected0.npy"))
    with pytest.raises(tegula.Error, match="the ops of program are 0 to 5"):
        tegula.report(CHAIN, reproduce=6)


def test_thresholds_set_the_exit_status(tmp_path):
    demo = [DEMO / "model.mlir", "--weights", DEMO / "weights.safetensors"]
    demo += ["--input", DEMO / "digits.npy", "--output", tmp_path / "report.json"]
    assert command("report", *demo, "--min-pcc", 0.999).returncode == 0
    assert command("report", *demo, "--max-atol", 0).returncode == 1
    assert "ATOL" in json.loads((tmp_path / "report.json").read_text())["models"][0]["first_bad_op"]
    assert command("report", *demo, "--shapes-only", "--min-pcc", 0.9).returncode == 2


def test_a_terminal_shows_progress(tmp_path):
    screen, terminal = pty.openpty()
    (tmp_path / "chain.mlir").write_text(CHAIN)
    words = "report", tmp_path / "chain.mlir"
    assert command(*words).stderr == b""
    command(*words, stderr=terminal)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert b"op 1 of 6" in shown.read(4096)


def test_text_fits_a_terminal():
    lines = str(tegula.report(DEMO / "model.mlir", target="wormhole")).splitlines()
    assert max(map(len, lines)) <= 120
    assert any(line.startswith("  4x12x64xf32 tile, ") for line in lines)


def test_markdown_is_a_page_for_each_op(tmp_path):
    tegula.report(CHAIN).save(tmp_path / "pages", "markdown")
    assert "(ttnn.sum.md)" in (tmp_path / "pages/index.md").read_text()
    page = (tmp_path / "pages/stablehlo.log.md").read_text()
    assert "| STABLE HLO Input Variations | ttnn op | Torch Name | Status |" in page
    assert "| 0 | Tensor<[4,8]>, | ttnn.log | aten::log | 7 matches |" in page


NASTY = "=1+1 | <img src=x onerror=alert(1)> [a](b) \x1b[2J <!--"


def test_names_stay_text():
    report = tegula.report(CHAIN, name=NASTY + "</script>")
    assert "\x1b" not in str(report)
    assert r"=1+1 \| \<img src=x onerror=alert(1)> [a]\(b)" in report.format("markdown")
    assert next(csv.DictReader(io.StringIO(report.format("csv"))))["Models"].startswith("'=1+1")
    assert "<img" not in report.format("html")


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_plots_sorts_and_filters_in_chromium(tmp_path):
    actions = """<script>
      document.querySelector("[data-table=steps]").click();
      for (const turn of [1, 2]) document.querySelector("[data-key=index]").click();
      const filter = document.querySelector("#filter");
      filter.value = "aten::log";
      filter.dispatchEvent(new Event("input"));
    </script></body>"""
    page = tegula.report(CHAIN, INPUTS, name=NASTY).format("html")
    (tmp_path / "report.html").write_text(page.replace("</body>", actions))
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}/profile"]
    browser += [
        "--disable-background-networking",
        "--dump-dom",
        (tmp_path / "report.html").as_uri(),
    ]
    dom = subprocess.run(browser, capture_output=True, text=True, check=True, timeout=120).stdout
    assert f"<h2>{html.escape(NASTY)}</h2>" in dom
    assert dom.count("<figure>") == 2
    assert re.findall(r">(block\.\d)</td>", dom) == ["block.1", "block.0"]


def test_a_jax_function():
    import jax.numpy as jnp

    report = tegula.report(lambda x: jnp.cumsum(x, 1).argmax(0), INPUTS[0])
    assert {"ttnn.cumsum", "ttnn.argmax"} <= {row["ttnn_ops"] for row in report.tables["stablehlo"]}
    assert report.passed


def test_shapes_only_needs_no_weights():
    import torch

    with torch.device("meta"):
        model, x = torch.nn.Linear(100_000, 100_000), torch.empty(2, 100_000)
    report = tegula.report(model, x, shapes_only=True)
    assert {row["status"] for row in report.tables["stablehlo"]} == {"5 lowered"}
    assert report.tables["models"][0]["peak_bytes"] >= 4 * 100_000**2
    with pytest.raises(ValueError, match="shapes_only"):
        tegula.report(model, x)


def numpy_figures(actual, expected):
    with np.errstate(all="ignore"):
        same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        finite = np.isfinite(actual) & np.isfinite(expected)
        x, y = actual[finite].astype("float64"), expected[finite].astype("float64")
        pcc = (
            1
            if same.all()
            else math.nan
            if min(np.ptp(x), np.ptp(y)) == 0
            else np.corrcoef(x, y)[0, 1]
        )
        return pcc, np.where(same, 0, abs(actual.astype("float64") - expected)).max()


# The reference rounds x + big to bf16, and the compiled model keeps it in f32.
CANCELLING = """func.func @main(%x: tensor<6xbf16>, %big: tensor<6xbf16>) -> tensor<6xbf16> {
  %sum = stablehlo.add %x, %big : tensor<6xbf16>
  %rest = stablehlo.subtract %sum, %big : tensor<6xbf16>
  return %rest : tensor<6xbf16>
}"""


@pytest.mark.parametrize(
    ("x", "big"),
    [
        ([1, 2, 3, 4, 5, 6], 1),
        ([0.3, 2.7, 3.1, -4.4, 5.9, 60.2], 128),
        ([0.3] * 6, 16),
        ([0.3, np.nan, np.inf, -np.inf, 5.9, 60.2], 128),
        ([3e38, 1e37, 2e37, 3e37, 4e37, 5e37], 2e38),
    ],
)
def test_pcc_and_atol_agree_with_numpy(x, big):
    from ml_dtypes import bfloat16

    inputs = [np.array(x, bfloat16), np.full(6, big, bfloat16)]
    results = [tegula.compile(CANCELLING, reference=way)(*inputs)[0] for way in (False, True)]
    (model,) = tegula.report(CANCELLING, inputs).tables["models"]
    expected = numpy_figures(*(result.astype("float32") for result in results))
    np.testing.assert_allclose([model["pcc"], model["atol"]], expected, rtol=1e-12)

import json
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import mission
import tegula
from small_programs import DEMO, ENDLESS, ROOT, SCALE, SQUARE, identity

DEMO_WORDS = [DEMO / "model.mlir", "--weights", DEMO / "weights.safetensors"]
HALVES = """func.func @main() -> tensor<2xf32> {
  %0 = stablehlo.constant dense<[1.5, -0.25]> : tensor<2xf32> loc("größe")
  return %0 : tensor<2xf32>
}"""


def checking(value):
    return f"""func.func @sum() {{
  %0 = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %1 = stablehlo.add %0, %0 : tensor<2xi32>
  check.expect_eq_const %1, dense<[2, {value}]> : tensor<2xi32>
  func.return
}}
"""


def test_every_command_has_help_with_an_example(cli):
    names = re.findall(r"^  (\w+) ", cli("--help").stdout, re.MULTILINE)
    assert {"run", "check", "bench", "compile"} <= set(names)
    for name in names:
        assert f"Example:\n  tegula {name} " in cli(name, "--help").stdout
    assert tegula.__version__ in cli("--version").stdout


@pytest.mark.parametrize(
    "words",
    ["", "walk", "run", "run a b", "run a --nope", "run a --input", "run a --threads 0"]
    + ["run a --threads x", "run a --threads 1.5", "compile a --emit llvm", "run a --target gpu"],
)
def test_bad_usage_exits_with_2(cli, words):
    done = cli(*words.split(), status=2)
    assert done.stderr and not done.stdout


def test_run_binds_weights_by_name_and_prints(cli, tmp_path):
    tegula.save_weights(tmp_path / "w", {"layers.0.w": np.float32([4, 3, 2, 0.1])})
    np.save(tmp_path / "x.npy", np.ones(4, np.float32))
    done = cli("run", "-", "--input", "x.npy", "--weights", "w", input=SCALE)
    assert done.stdout == "tensor<4xf32>\n[0.1, 2, 3, 4]\n"
    assert "expected 2 inputs" in cli("run", "-", "--input", "x.npy", input=SCALE, status=1).stderr


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\n"), ("", "\r\n")])
def test_ordinary_text_files(cli, tmp_path, start, line_end):
    (tmp_path / "模型.mlir").write_bytes((start + HALVES.replace("\n", line_end)).encode())
    assert "[1.5, -0.25]" in cli("run", "模型.mlir").stdout


def test_errors_name_the_place(cli, tmp_path):
    (tmp_path / "p.mlir").write_text(HALVES.replace("return %0", "return %9"))
    assert re.match(r"p\.mlir:3:\d+: error: ", cli("run", "p.mlir", status=1).stderr)
    assert "Is a directory" in cli("run", ".", status=1).stderr


@pytest.mark.parametrize("way", [[], ["--reference"]])
def test_check_counts_functions_in_every_section(cli, tmp_path, way):
    (tmp_path / "good").write_text(checking(4))
    (tmp_path / "mixed").write_text("// -----\n".join([checking(5), "nonsense\n", checking(4)]))
    (tmp_path / "idle").write_text(SCALE)
    assert cli("check", "good", *way).stdout.endswith("1 passed, 0 failed\n")
    done = cli("check", "good", "mixed", "idle", "absent", *way, status=1)
    assert done.stdout.endswith("2 passed, 4 failed\n")
    assert "mixed:4:" in done.stderr and "mixed:8:" in done.stderr


def test_check_folds_nothing(cli):
    assert re.match("0 of [1-9] ops ran as host ops", cli("check", "-", input=checking(4)).stdout)


def test_emitted_ttnn_runs_the_same(cli, tmp_path):
    (tmp_path / "ttnn.mlir").write_text(cli("compile", DEMO_WORDS[0], "--emit", "ttnn").stdout)
    inputs = [*DEMO_WORDS[1:], "--input", DEMO / "digits.npy"]
    answers = [cli("run", file, *inputs).stdout for file in ("ttnn.mlir", DEMO_WORDS[0])]
    assert answers[0].split("tensor<4xf32>")[0] == answers[1].split("tensor<4xf32>")[0]


def test_dynamic_programs_take_sizes_from_inputs(cli, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((7, 2), np.float32))
    assert "needs inputs" in cli("compile", "-", input=SQUARE, status=1).stderr
    assert "needs --input" in cli("bench", "-", input=SQUARE, status=2).stderr
    assert "7x2xf32" in cli("compile", "-", "--input", "x.npy", input=SQUARE).stdout


def test_bench_profiles_and_traces(cli, tmp_path):
    done = cli("bench", *DEMO_WORDS, "--seconds", 0, "--profile", "--trace", "t.json")
    assert "median" in done.stdout and "matmul" in done.stdout
    assert sum(map(float, re.findall(r"([\d.]+)%", done.stdout))) == pytest.approx(100, abs=3)
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert any(event["cat"] == "matmul" and event["dur"] > 0 for event in events)


def test_default_threads_follow_affinity(cli):
    pin = f"taskset --cpu-list {min(os.sched_getaffinity(0))}"
    assert "1 thread)" in cli("bench", "-", "--seconds", 0, input=SCALE, under=pin).stdout


def test_a_full_standard_output_is_an_error(cli):
    with open("/dev/full", "w") as full:
        assert "No space left" in cli("run", "-", input=HALVES, stdout=full, status=1).stderr


def test_ctrl_c_stops_an_endless_loop(command, tmp_path):
    (tmp_path / "p.mlir").write_text(ENDLESS)
    words = ["env", "--default-signal=INT", command, "run", "p.mlir", "--output", "y.npy"]
    with subprocess.Popen(words, cwd=tmp_path) as process:
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
    assert os.listdir(tmp_path) == ["p.mlir"]


def test_a_decimal_comma_changes_nothing(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de"], check=True)
    script = f"""
import locale, tegula
locale.setlocale(locale.LC_NUMERIC, "de")
print(tegula.compile(tegula.emit({HALVES!r}))()[0].tolist(), locale.str(0.5))"""
    environment = os.environ | {"LOCPATH": str(tmp_path), "PYTHONPATH": str(ROOT / "python")}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed == "[1.5, -0.25] 0,5\n"


def iota(size):
    tensor = f"tensor<{size}xf32>"
    return mission.function([], tensor, f"%out = stablehlo.iota dim = 0 : {tensor}")


def calls(depth, width, last="stablehlo.negate %a0 : tensor<f32>"):
    def function(name, body):
        head = f"func.func @{name}(%a0: tensor<f32>) -> tensor<f32>"
        return f"{head} {{\n{body}\nreturn %a{width} : tensor<f32>\n}}\n"

    def body(callee):
        call = "%a{} = func.call @{}(%a{}) : (tensor<f32>) -> tensor<f32>"
        return "\n".join(call.format(i + 1, callee, i) for i in range(width))

    names = ["main", *(f"f{level}" for level in range(depth))]
    text = "".join(function(name, body(callee)) for name, callee in zip(names, names[1:]))
    return text + function(names[-1], f"%a{width} = {last}")


@pytest.mark.parametrize(
    "text, message",
    [
        (identity("1x" * 17 + "f32"), "rank"),
        (iota(2**41), "limit"),
        (iota(f"{2**62}x{2**62}"), "limit"),
        (iota(2**32), "out of memory"),
        (calls(40, 2), "limit"),
        (calls(5000, 1), "limit|deep|nest"),
        (calls(2, 1, "func.call @main(%a0) : (tensor<f32>) -> tensor<f32>"), "recurs|itself"),
        ("func.func @main(%a: " + "tuple<" * 10**5, "limit|deep|nest"),
        ("module attributes {a = " + "[" * 10**5, "limit|deep|nest|end"),
    ],
    ids=[
        "rank",
        "bytes",
        "overflow",
        "memory",
        "inlining",
        "calls",
        "recursion",
        "tuples",
        "attributes",
    ],
)
def test_past_a_limit_the_refusal_is_quick_and_clear(cli, text, message):
    done = cli("bench", "-", input=text, status=1, under=f"prlimit --as={2**29}", timeout=10)
    assert re.search(f"error: .*({message})", done.stderr)


def test_memory_limit(cli):
    assert (
        "out of memory" in cli("run", "-", "--memory-limit", 9, input=iota(10**7), status=1).stderr
    )
    assert "..." in cli("run", "-", "--memory-limit", 90, input=iota(10**7)).stdout

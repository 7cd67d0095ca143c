import runpy
import subprocess
from pathlib import Path

import numpy as np
import torch

import tegula
from pytorch.helpers import small_gpt2
from tegula.torch import counts

ROOT = Path(__file__).parents[3]
FILES = "model.mlir", "weights.safetensors"


def run_c_example(name, folder, *words):
    build, source = ROOT / "build", ROOT / "examples/c" / f"{name}.c"
    flags = f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-ltegula"
    subprocess.check_call(["cc", "-Wall", "-Wextra", "-Werror", source, *flags], cwd=folder)
    return subprocess.check_output(["./a.out", *FILES, *map(str, words)], cwd=folder, text=True)


def test_minilm_on_its_pretrained_weights(capsys):
    runpy.run_path(str(ROOT / "examples/torch/minilm_embeddings.py"))
    assert "clay tiles" in capsys.readouterr().out.splitlines()[0]
    assert counts["runs"] == 1


def test_running_an_export_from_c(tmp_path):
    model = torch.nn.Linear(2, 1)
    model.load_state_dict({"weight": torch.tensor([[2.0, 3.0]]), "bias": torch.tensor([0.5])})
    tegula.export(model, torch.ones(1, 2), tmp_path)
    np.save(tmp_path / "x.npy", np.float32([[10, 100]]))
    assert "320.5" in run_c_example("run_export", tmp_path, "x.npy")


def test_decoding_from_c(tmp_path):
    model, prompt = small_gpt2(), [7, 50, 3]
    wanted = model.generate(torch.tensor([prompt]), max_length=12, do_sample=False)[0].tolist()
    script = runpy.run_path(str(ROOT / "examples/torch/export_decoder.py"))
    script["export_decoder"](model, 12, tmp_path)
    assert list(map(int, run_c_example("decode", tmp_path, 12, *prompt).split())) == wanted

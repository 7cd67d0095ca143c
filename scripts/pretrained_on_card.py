"""Prints the table in docs/targets.md, and checks the emitted Python against the target.

It downloads GPT-2 and ResNet-18.
"""

import re
from typing import Any

import numpy as np
import torch
from pretrained_reports import gpt2, resnet18

import tegula
import tegula.ttnn as ttnn
from tegula.torch.exporter import to_program

SETTINGS: list[dict[str, Any]] = [
    {},
    {"dtype": "bf16"},
    {"dtype": "bfloat8_b"},
    {"dtype": "bfloat8_b", "fidelity": "lofi"},
    {"dtype": "bfloat8_b", "accumulate": "bf16"},
    {"dtype": "bfloat4_b"},
]


def run_emitted(source: str, weights: dict[str, Any], inputs: torch.Tensor) -> Any:
    program: dict[str, Any] = {}
    exec(source, program)
    device = ttnn.open_device()
    return program["forward"](device, program["prepare"](device, weights), inputs)[0].numpy()


def main() -> None:
    ttnn.install()
    print("| Model | Settings | PCC | Peak DRAM, MB | Emitted Python |\n" + "|---" * 5 + "|")
    for name, (model, inputs) in {"GPT-2": gpt2(), "ResNet-18": resnet18()}.items():
        with torch.no_grad():
            wanted = model.eval()(inputs).logits.numpy()
        text, weights, _ = to_program(model, inputs)
        for settings in SETTINGS:
            options = {"target": "wormhole", "weights": weights, **settings}
            got = tegula.compile(text, **options)(inputs)[0]
            source = tegula.emit(text, "python", **options)
            same = np.array_equal(run_emitted(source, weights, inputs), got)
            pcc = np.corrcoef(got.ravel(), wanted.ravel())[0, 1]
            peak = int(re.findall(r"a peak of (\d+)", source)[0]) / 1e6
            label = ", ".join(f"{key} {value}" for key, value in settings.items()) or "defaults"
            verdict = "identical" if same else "DIFFERS"
            print(f"| {name} | {label} | {pcc:.6f} | {peak:.0f} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()

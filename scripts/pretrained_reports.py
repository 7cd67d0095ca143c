"""Prints the table of pretrained models in docs/reports.md. It downloads GPT-2 and ResNet-18."""

import re
import time
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

import tegula

SENTENCE = "A compiler turns a program into another, and a good one says what it did on the way."
SETTINGS: dict[str, dict[str, Any]] = {
    "cpu": {},
    "wormhole, f32": {"target": "wormhole"},
    **{
        f"wormhole, {dtype}": {"target": "wormhole", "dtype": dtype}
        for dtype in ("bf16", "bfloat8_b", "bfloat4_b")
    },
}
# From timm's names for a ResNet's weights to those of Transformers, applied in turn.
RESNET_NAMES: list[tuple[str, Any]] = [
    (r"^(conv|bn)1", r"resnet.embedder.embedder.\1"),
    (r"^layer(\d)\.", lambda found: f"resnet.encoder.stages.{int(found[1]) - 1}.layers."),
    (r"(conv|bn)(\d)", lambda found: f"layer.{int(found[2]) - 1}.{found[1]}"),
    (r"downsample\.0", "shortcut.conv"),
    (r"downsample\.1", "shortcut.bn"),
    (r"\.conv\.", ".convolution."),
    (r"\.bn\.", ".normalization."),
    (r"^fc", "classifier.1"),
]


def gpt2() -> tuple[torch.nn.Module, torch.Tensor]:
    name = "openai-community/gpt2"
    tokens = transformers.AutoTokenizer.from_pretrained(name)(SENTENCE, return_tensors="pt")
    return transformers.GPT2LMHeadModel.from_pretrained(name, use_cache=False), tokens.input_ids


def resnet18() -> tuple[torch.nn.Module, torch.Tensor]:
    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    for pattern, replacement in RESNET_NAMES:
        weights = {re.sub(pattern, replacement, name): w for name, w in weights.items()}
    sizes: dict[str, Any] = {
        "num_labels": 1000,
        "layer_type": "basic",
        "depths": [2] * 4,
        "hidden_sizes": [64, 128, 256, 512],
    }
    model = transformers.ResNetForImageClassification(transformers.ResNetConfig(**sizes))
    model.load_state_dict(weights)
    noise = torch.randn(1, 3, 28, 28, generator=torch.Generator().manual_seed(0))
    return model, torch.nn.functional.interpolate(noise, 224, mode="bicubic")


def main() -> None:
    print("| Model | Target, weights | Ops | Matching | CPU seconds |\n" + "|---" * 5 + "|")
    for name, (model, inputs) in {"GPT-2": gpt2(), "ResNet-18": resnet18()}.items():
        for label, settings in SETTINGS.items():
            start = time.process_time()
            (found,) = tegula.report(model.eval(), inputs, **settings).tables["models"]
            figures = f"{found['ops']} | {found['matching_ops']}"
            print(
                f"| {name} | {label} | {figures} | {time.process_time() - start:.0f} |", flush=True
            )


if __name__ == "__main__":
    main()

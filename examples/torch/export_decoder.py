"""Exports one decoding step of a language model, for examples/c/decode.c."""

import argparse

import torch
from transformers import AutoModelForCausalLM, PreTrainedModel
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

import tegula


def export_decoder(model: PreTrainedModel, length: int, folder: str) -> None:
    """The wrapper holds the cache as buffers, which become inputs that are updated in place."""
    model.generation_config.cache_implementation = "static"
    step = TorchExportableModuleWithStaticCache(model, batch_size=1, max_cache_len=length)
    example = {"input_ids": torch.tensor([[0]]), "cache_position": torch.tensor([0])}
    tegula.export(step, example, folder, strict=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--length", type=int, default=256, help="the most tokens in all")
    args = parser.parse_args()
    export_decoder(AutoModelForCausalLM.from_pretrained(args.model), args.length, args.folder)

"""Greedy generation with GPT-2, compiled and in eager."""

import argparse
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import tegula.torch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("prompt", nargs="?", default="The roof of a Roman house was made of")
parser.add_argument("--model", default="openai-community/gpt2")
parser.add_argument("--tokens", type=int, default=256)
parser.add_argument("--cache", choices=["dynamic", "static"], default="dynamic")
args = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(args.model)
model = AutoModelForCausalLM.from_pretrained(args.model)
prompt = tokenizer(args.prompt, return_tensors="pt")


def generate(name: str) -> torch.Tensor:
    start = time.perf_counter()
    tokens = model.generate(
        **prompt,
        min_new_tokens=args.tokens,
        max_new_tokens=args.tokens,
        cache_implementation=args.cache,
        pad_token_id=tokenizer.eos_token_id,
    )
    print(f"{name}: {(time.perf_counter() - start) / args.tokens * 1e3:.1f} ms a token")
    return tokens


expected = generate("eager")
# Compile forward: generate() on a compiled module would call the uncompiled one inside it.
model.forward = torch.compile(model.forward, backend="tegula", fullgraph=True)
generate("Tegula, with compiling")
tokens = generate("Tegula")
assert tegula.torch.counts["runs"] >= 2 * args.tokens
assert torch.equal(tokens, expected)
print(tokenizer.decode(tokens[0]))

"""Small random models of many families, compiled whole and compared with eager.

Run as a script, it takes them all.
"""

import argparse

import torch
import transformers
from torch.utils import _pytree as pytree

LARGE_WEIGHTS = {"initializer_range": 0.4}  # or deep layers have next to no effect
WIDTHS = {"hidden_size": 32, "intermediate_size": 48}
ENCODER = WIDTHS | {"num_hidden_layers": 1, "num_attention_heads": 2}
DECODER = ENCODER | {"vocab_size": 99, "num_key_value_heads": 1, "use_cache": False}
BOTH = {"d_model": 32, "vocab_size": 99, "use_cache": False, "pad_token_id": 0} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 48}.items()
}
TEXT, REPLY = {"input_ids": (2, 9)}, {"decoder_input_ids": (2, 4)}
IMAGE = {"pixel_values": (1, 3, 32, 32)}

# By Hugging Face's model type: the configuration, and the shapes of the inputs.
ARCHITECTURES = {
    "t5": (
        {
            "d_model": 32,
            "d_kv": 16,
            "d_ff": 48,
            "num_layers": 1,
            "num_heads": 2,
            "use_cache": False,
        },
        TEXT | REPLY,
    ),
    "whisper": (
        BOTH | {"num_mel_bins": 8, "max_source_positions": 10},
        {"input_features": (2, 8, 20)} | REPLY,
    ),
    "swin": (
        {"image_size": 32, "embed_dim": 8, "depths": [2, 1], "num_heads": [1, 2], "window_size": 4},
        IMAGE,
    ),
    "convnext": ({"num_stages": 2, "hidden_sizes": [8, 16], "depths": [1, 1]}, IMAGE),
    "mamba": (
        {"hidden_size": 16, "num_hidden_layers": 1, "state_size": 4, "use_cache": False},
        TEXT,
    ),
    "mixtral": (DECODER | LARGE_WEIGHTS | {"num_local_experts": 4}, TEXT),
    "qwen3_moe": (
        DECODER | LARGE_WEIGHTS | {"num_experts": 16, "moe_intermediate_size": 16},
        TEXT,
    ),
    "gemma2": (DECODER | {"head_dim": 16, "sliding_window": 4}, TEXT),
    "gpt_neox": (DECODER, TEXT),
    "deberta-v2": (
        ENCODER
        | {
            "vocab_size": 99,
            "relative_attention": True,
            "position_buckets": 4,
            "pos_att_type": ["p2c", "c2p"],
        },
        TEXT,
    ),
    "wav2vec2": (
        ENCODER
        | {
            "conv_dim": [8, 8],
            "conv_stride": [5, 2],
            "conv_kernel": [10, 3],
            "num_conv_pos_embeddings": 8,
        },
        {"input_values": (1, 400)},
    ),
    "dinov2": (ENCODER | {"image_size": 48, "patch_size": 8}, IMAGE),
    "efficientnet": (
        {"width_coefficient": 0.25, "depth_coefficient": 0.1, "hidden_dim": 320} | LARGE_WEIGHTS,
        IMAGE,
    ),
    "mobilevit": (
        {"hidden_sizes": [8, 8, 8], "neck_hidden_sizes": [8] * 7, "num_attention_heads": 2}
        | LARGE_WEIGHTS,
        {"pixel_values": (1, 3, 64, 64)},
    ),
}


def make(name):
    """The model, and its keyword inputs."""
    sizes, shapes = ARCHITECTURES[name]
    config = transformers.AutoConfig.for_model(name, **sizes)
    inputs = {
        key: torch.randint(99, shape) if key.endswith("ids") else torch.randn(shape)
        for key, shape in shapes.items()
    }
    return transformers.AutoModel.from_config(config).eval(), inputs


@torch.no_grad()
def compare(model, inputs):
    fast = torch.compile(model, backend="tegula", fullgraph=True, options={"fallback": False})
    for got, wanted in zip(*(pytree.tree_leaves(m(**inputs)) for m in (fast, model)), strict=True):
        assert wanted.any()
        torch.testing.assert_close(got, wanted, rtol=0, atol=1e-4 * wanted.abs().max())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(ARCHITECTURES))
    for name in parser.parse_args().names:
        torch.manual_seed(0)
        torch.compiler.reset()
        compare(*make(name))
        print(name, "agrees")

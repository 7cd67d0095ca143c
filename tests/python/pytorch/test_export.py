"""Exported programs run without PyTorch, on Tegula and on XLA."""

import jax
import numpy as np
import pytest
import torch
import transformers
from torch import nn

import tegula
from pytorch.helpers import assert_close, small_gpt2
from tegula.torch import to_program


def load(folder):
    return tegula.compile(folder / "model.mlir", weights=folder / "weights.safetensors")


def run(executable, *inputs):
    return [torch.from_numpy(y) for y in executable(*inputs)]


def test_tied_weights_keywords_and_dynamic_dimensions(tmp_path):
    model, auto = small_gpt2(), torch.export.Dim.DYNAMIC
    example = {"input_ids": torch.randint(99, (2, 5)), "use_cache": False}
    dynamic = {"input_ids": {0: auto, 1: auto}, "use_cache": None}
    tegula.export(model, example, tmp_path, dynamic_shapes=dynamic)
    assert len(tegula.load_weights(tmp_path / "weights.safetensors")) == len([*model.parameters()])
    executable, tokens = load(tmp_path), torch.randint(99, (3, 8))
    assert [port.name for port in executable.inputs] == ["input_ids"]
    assert_close(run(executable, tokens), [model(tokens).logits])


@torch.no_grad()
def test_a_cache_passes_in_and_out(tmp_path):
    model, tokens = small_gpt2(), torch.randint(99, (1, 6))
    cache = model(tokens[:, :5]).past_key_values
    keys, values = cache.layers[0].keys, cache.layers[0].values
    tegula.export(model, {"input_ids": tokens[:, 5:], "past_key_values": cache}, tmp_path)
    logits, new_keys, _ = run(load(tmp_path), tokens[:, 5:], keys, values)
    whole = model(tokens)
    assert_close((logits, new_keys), (whole.logits[:, 5:], whole.past_key_values.layers[0].keys))


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("step", torch.tensor([1.0, 2.0]), persistent=False)
        self.register_buffer("total", torch.zeros(2))

    def forward(self, x):
        self.total += self.step * x
        return self.total * torch.tensor([1.0, -1.0])


def test_mutated_buffers_are_donated_inputs(tmp_path):
    tegula.export(Counter(), torch.ones(2), tmp_path)
    executable, total = load(tmp_path), np.zeros(2, np.float32)
    assert [(p.name, p.donated_to) for p in executable.inputs] == [("total", 1), ("x", None)]
    for _ in range(3):
        y, _ = executable(total, np.ones(2, np.float32), donate=True)
    assert total.tolist() == [3, 6] and y.tolist() == [3, -6]


def test_an_op_with_no_lowering_is_named_and_nothing_is_written(tmp_path):
    with pytest.raises(tegula.Error, match="aten::rand"):
        tegula.export(nn.Dropout(), torch.ones(3), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def small_bert():
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 40, "vocab_size": 99}
    model = transformers.BertModel(transformers.BertConfig(num_hidden_layers=1, **sizes))
    return model.eval(), torch.randint(99, (2, 9))


def small_resnet():
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    return transformers.ResNetModel(config).eval(), torch.randn(1, 3, 32, 32)


@pytest.mark.parametrize("make", [small_bert, small_resnet])
def test_xla_accepts_the_text_and_agrees(make):
    model, x = make()
    text, weights, inputs = to_program(model, x)
    device = jax.devices("cpu")[0]
    with jax.enable_x64():
        arrays = [jax.device_put(t.numpy(), device) for t in (*weights.values(), *inputs)]
        results = device.client.compile_and_load(text, [device]).execute(arrays)
    assert_close([torch.tensor(np.asarray(y)) for y in results], list(model(x).values()))


def test_ops_are_located_and_recognised():
    text, *_ = to_program(*small_bert())
    assert '"embeddings.word_embeddings/aten::embedding"("sparse.py":' in text
    lowered = tegula.emit(text)
    for op in ("scaled_dot_product_attention", "layer_norm", "gelu", "embedding"):
        assert f"ttnn.{op}" in lowered

import functools

import torch

import tegula.torch

assert_close = functools.partial(torch.testing.assert_close, rtol=1e-4, atol=1e-4)


def compiled(function, dynamic=None, **options):
    options = {"fallback": False} | options
    backend = tegula.torch.backend
    return torch.compile(
        function, backend=backend, fullgraph=True, dynamic=dynamic, options=options
    )


def check(function, *inputs, **options):
    runs = tegula.torch.counts["runs"]
    got = compiled(function, **options)(*inputs)
    assert tegula.torch.counts["runs"] > runs
    assert_close(got, function(*inputs))
    return got


def small_gpt2():
    from transformers import GPT2Config, GPT2LMHeadModel

    sizes = {"n_layer": 1, "n_embd": 32, "n_head": 2, "vocab_size": 99, "initializer_range": 0.3}
    return GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=None, eos_token_id=None)).eval()

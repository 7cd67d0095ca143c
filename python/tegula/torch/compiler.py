"""The backend of torch.compile."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx import GraphModule

import tegula
from tegula.torch.assemble import assemble
from tegula.torch.decompositions import decompositions

_DEFAULTS: dict[str, Any] = {
    "freeze": False,
    "fallback": True,
    "threads": None,
    "target": "cpu",
    "reference": False,
}


def _weight_positions(module: GraphModule, inputs: Sequence[Any]) -> set[int]:
    """Which of a captured graph's inputs are modules' parameters or buffers."""
    sources = (
        getattr(n, "_dynamo_source", None) for n in module.graph.find_nodes(op="placeholder")
    )
    return {
        i
        for i, (x, source) in enumerate(zip(inputs, sources, strict=True))
        if isinstance(x, torch.Tensor)
        and source
        and ("._parameters[" in source.name or "._buffers[" in source.name)
    }


def compile_aten(
    module: GraphModule, _: Sequence[Any], weights: Collection[int], fallback: bool, **keywords: Any
) -> Callable[..., Any]:
    placeholders = module.graph.find_nodes(op="placeholder")
    frozen = {n for n in placeholders if getattr(n.meta.get("desc"), "idx", None) in weights}
    with unset_fake_temporarily():
        return make_boxed_func(assemble(module, frozen, fallback, keywords).forward)


def backend(
    module: GraphModule, inputs: Sequence[Any], options: Mapping[str, Any] | None = None
) -> Callable[..., Any]:
    """Compiles a graph that Dynamo captured. docs/pytorch.md describes the options."""
    settings: dict[str, Any] = _DEFAULTS | dict(options or {})
    if unknown := sorted(settings.keys() - _DEFAULTS):
        raise tegula.Error(f"unknown option {unknown[0]!r}; the options are {', '.join(_DEFAULTS)}")
    settings["threads"] = settings["threads"] or torch.get_num_threads()
    weights = _weight_positions(module, inputs) if settings.pop("freeze") else set()
    compiler = aot_autograd(
        inference_compiler=functools.partial(compile_aten, weights=weights, **settings),
        fw_compiler=functools.partial(compile_aten, weights=(), **settings),
        decompositions=decompositions(),
        keep_inference_input_mutations=True,
    )
    return compiler(module, inputs)

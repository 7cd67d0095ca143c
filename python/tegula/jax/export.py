"""JAX functions and exports, as programs for Tegula."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tegula import _core


def bytecode_of(exported: jax.export.Exported) -> bytes:
    """A program that takes all of the export's arguments, flattened, and nothing else."""
    keeps_all = len(exported.module_kept_var_idx) == len(exported.in_avals)
    if keeps_all and len(exported.platforms) == 1:
        return bytes(exported.mlir_module_serialized)

    # JAX itself knows how to drop the unused arguments, and to pass a platform's index.
    def call(*leaves: Any) -> Any:
        arguments, keywords = jax.tree.unflatten(exported.in_tree, leaves)
        return exported.call(*arguments, **keywords)

    platform = "cpu" if "cpu" in exported.platforms else exported.platforms[0]
    again = jax.export.export(
        jax.jit(call, keep_unused=True),
        platforms=[platform],
        disabled_checks=exported.disabled_safety_checks,
    )
    return bytes(again(*exported.in_avals).mlir_module_serialized)


def _arguments(example_inputs: Any) -> tuple[Any, ...]:
    return tuple(example_inputs) if isinstance(example_inputs, tuple | list) else (example_inputs,)


def _host_array(leaf: Any) -> np.ndarray[Any, Any]:
    array = jax.numpy.asarray(leaf)
    is_key = jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key)
    return np.asarray(jax.random.key_data(array) if is_key else array)


def program_of(function: Callable[..., Any], example_inputs: Any) -> tuple[str, list[Any]]:
    """The function's StableHLO text, and the arrays that it takes, in order."""
    arguments = _arguments(example_inputs)
    traced = jax.jit(function, keep_unused=True).trace(*arguments)
    text = traced.lower(lowering_platforms=("cpu",)).as_text(debug_info=True)
    return text, [_host_array(leaf) for leaf in jax.tree.leaves(arguments)]


def export(
    function: Callable[..., Any], example_inputs: Sequence[Any], folder: str | os.PathLike[str]
) -> None:
    """Writes model.mlir and weights.safetensors.

    An argument that is a container, such as a dictionary of parameters, holds weights. An argument
    that is an array is an input.
    """
    text, arrays = program_of(function, example_inputs)
    is_weight = [
        not jax.tree_util.all_leaves([argument])
        for argument in _arguments(example_inputs)
        for _ in jax.tree.leaves(argument)
    ]
    names = jax.make_jaxpr(function)(*_arguments(example_inputs)).jaxpr.debug_info.arg_names
    weights = {
        name: array for name, array, wanted in zip(names, arrays, is_weight, strict=True) if wanted
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    _core.save_weights(Path(folder, "weights.safetensors"), weights)
    _core.save_file(Path(folder, "model.mlir"), text.encode())

"""Saving a model to run without Python."""

import importlib
import os
import sys
from typing import Any


def is_torch_module(model: object) -> bool:
    """Answers without importing PyTorch."""
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def export(model: Any, example_inputs: Any, folder: str | os.PathLike[str], **options: Any) -> None:
    """Writes model.mlir and weights.safetensors for a PyTorch module or a JAX function."""
    front_end = "tegula.torch" if is_torch_module(model) else "tegula.jax.export"
    importlib.import_module(front_end).export(model, example_inputs, folder, **options)

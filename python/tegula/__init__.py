"""Tegula compiles StableHLO to TTNN ops, and runs them on the CPU."""

import importlib
from typing import Any

from tegula._compile import compile, emit
from tegula._core import (
    Error,
    Executable,
    Port,
    __version__,
    instruction_set,
    load_weights,
    memory_in_use,
    save_weights,
    set_memory_limit,
    trim_memory,
)

__all__ = [
    "Error",
    "Executable",
    "Port",
    "__version__",
    "compile",
    "emit",
    "instruction_set",
    "load_weights",
    "memory_in_use",
    "save_weights",
    "set_memory_limit",
    "trim_memory",
]


def __getattr__(name: str) -> Any:
    """Imports `export` and `report` on first use, so that importing Tegula stays quick."""
    if name in ("export", "report"):
        return getattr(importlib.import_module(f"tegula._{name}"), name)
    raise AttributeError(f"module 'tegula' has no attribute {name!r}")

"""Reading and compiling programs."""

import importlib
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

from tegula._core import Executable, Program, load_weights

Source = str | bytes | os.PathLike[str] | Program
Weights = Mapping[Any, Any] | str | os.PathLike[str]
Setting = str | Sequence[str]


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    """A string is a path if it has no line break or brace."""
    if isinstance(source, str):
        return bool(source) and "\n" not in source and "{" not in source
    return isinstance(source, os.PathLike)


def is_jax_export(source: object) -> bool:
    return hasattr(source, "mlir_module_serialized")


def is_program(source: object) -> bool:
    return isinstance(source, str | bytes | os.PathLike | Program) or is_jax_export(source)


def read(source: Source) -> Program:
    """Reads text, bytecode, a file or a jax.export.Exported."""
    if isinstance(source, Program):
        return source
    if is_jax_export(source):
        return Program(importlib.import_module("tegula.jax.export").bytecode_of(source))
    if is_path(source):
        return Program.load(source)
    if not isinstance(source, str | bytes):
        raise TypeError(
            f"expected a program's text, bytes or path, but got {type(source).__name__}"
        )
    return Program(source)


def options(
    threads: int | None = None,
    target: str = "cpu",
    *,
    entry: str | None = None,
    weights: Weights | None = None,
    reference: bool = False,
    folding: bool = True,
    **settings: Setting,
) -> dict[str, Any]:
    """The keywords of `compile`, in the form that the extension takes."""
    if isinstance(weights, str | os.PathLike):
        weights = load_weights(weights)
    return {
        "threads": threads or 0,
        "target": target,
        "entry": entry,
        "weights": dict(weights or {}),
        "reference": reference,
        "folding": folding,
        "settings": [
            (name, value)
            for name, values in settings.items()
            for value in ([values] if isinstance(values, str) else values)
        ],
    }


def compile(
    source: Source, threads: int | None = None, target: str = "cpu", **keywords: Any
) -> Executable:
    """Compiles StableHLO or TTNN text, StableHLO bytecode, a file of those, or a JAX export.

    threads: how many to use; by default, the CPUs that the process may use.
    target: "cpu", or a model of the card "wormhole" or "blackhole".
    entry: the function to compile; by default "main", or the only public one.
    weights: a safetensors file, or a mapping from arguments' names or positions to arrays. These
        arguments are frozen, and their data must not change afterwards. The rest are the inputs.
    reference: run on the slow reference evaluator.
    folding: whether ops on small constants are computed while compiling.

    Other keywords, such as tiling="collapsed", are settings of the target.
    """
    return Executable(read(source), options(threads, target, **keywords))


def emit(source: Source, stage: str = "ttnn", inputs: Sequence[Any] = (), **keywords: Any) -> str:
    """Prints a program as "stablehlo", "ttnn", "plan" or "python". Keywords are as for `compile`.

    A program with dynamic dimensions takes their sizes from `inputs`.
    """
    return read(source).emit(stage, inputs, **options(**keywords))

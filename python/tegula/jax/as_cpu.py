"""Lets what was written for JAX's CPU platform apply to Tegula."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

PLATFORM = "tegula"

Branches = tuple[tuple[str, ...] | None, ...]


def branches(platforms: Branches) -> Branches:
    """The platforms of `lax.platform_dependent`'s branches. Tegula takes the CPU's, or its own."""
    if any(PLATFORM in names for names in platforms if names):
        return platforms
    return tuple((*names, PLATFORM) if names and "cpu" in names else names for names in platforms)


def export(exported: jax.export.Exported) -> jax.export.Exported:
    """An export for the CPU, as one for Tegula."""
    if PLATFORM in exported.platforms:
        return exported
    platforms = tuple(PLATFORM if name == "cpu" else name for name in exported.platforms)
    return dataclasses.replace(exported, platforms=platforms)


def array_method(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a method that only some platforms have, to run on a CPU array of the same memory."""

    @functools.wraps(method)
    def on_cpu(array: jax.Array, **options: Any) -> Any:
        if all(device.platform == PLATFORM for device in array.devices()):
            with jax.enable_x64(True), jax.ensure_compile_time_eval():
                array = jax.device_put(np.asarray(array), jax.devices("cpu")[0], may_alias=True)
        return method(array, **options)

    return on_cpu

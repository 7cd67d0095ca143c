"""JAX imports every module of this namespace package as it starts, and calls `initialize`."""

import jax


def initialize() -> None:
    """Registers Tegula if JAX_PLATFORMS names it. Otherwise nothing of Tegula is even loaded."""
    if "tegula" in (jax.config.values["jax_platforms"] or "").split(","):
        from tegula.jax import plugin

        plugin.register()

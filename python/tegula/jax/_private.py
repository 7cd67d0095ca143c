"""Every use of JAX's private names. A plugin cannot be registered without some."""

from collections.abc import Callable, Sequence
from typing import Any

import jax

TESTED_VERSIONS = ("0.10",)
if ".".join(jax.__version__.split(".")[:2]) not in TESTED_VERSIONS:
    raise ImportError(
        f"Tegula's plugin works with JAX {' and '.join(TESTED_VERSIONS)}, and this is "
        f"{jax.__version__}. tegula.compile and tegula.export work with other versions too."
    )

from jax._src import callback, checkify, debugging, xla_bridge  # noqa: E402
from jax._src.interpreters import mlir  # noqa: E402
from jax._src.lax import convolution, linalg  # noqa: E402
from jax._src.lib.mlir.dialects import chlo  # noqa: E402

from tegula.jax import callbacks  # noqa: E402

PLATFORM = "tegula"

# These modules' rules for the CPU suit Tegula: calls of LAPACK, callbacks, and complex convolutions
# as real ones. Those of other modules work around XLA, such as threefry's rolled loop.
_CPU_RULES_FROM = (linalg, debugging, checkify, convolution)

_emit_for_xla = callback.emit_python_callback


def _emit_python_callback(
    ctx: Any,
    function: Callable[..., Sequence[Any]],
    token: Any,
    operands: Sequence[Any],
    operand_avals: Sequence[Any],
    result_avals: Sequence[Any],
    **options: Any,
) -> tuple[Sequence[Any], Any, Any]:
    module = ctx.module_context
    if tuple(module.platforms) != (PLATFORM,):
        return _emit_for_xla(ctx, function, token, operands, operand_avals, result_avals, **options)
    registered = callbacks.Callback(function, operand_avals, result_avals)
    module.add_host_callback(registered)
    tokens = [] if token is None else [token]
    results = mlir.custom_call(
        callbacks.TARGET,
        result_types=[mlir.aval_to_ir_type(module, aval) for aval in result_avals]
        + [each.type for each in tokens],
        operands=[*operands, *tokens],
        backend_config=registered.key,
        has_side_effect=options["has_side_effect"],
    ).results
    return list(results)[: len(result_avals)], results[-1] if tokens else None, registered


def _kept_whole(name: str) -> Callable[..., Any]:
    """jaxlib would expand this CHLO op into dozens of others, and hide it from Tegula's kernel."""

    def rule(ctx: Any, x: Any) -> Any:
        if ctx.module_context.lowering_parameters.for_export:  # which allows no custom calls
            return [getattr(chlo, name)(x)]
        return mlir.custom_call(f"chlo.{name}", result_types=[x.type], operands=[x]).results

    return rule


def _make_client() -> Any:
    # JAX hands callbacks their arguments on its own CPU device, so that is started too.
    if "cpu" not in jax.config.values["jax_platforms"].split(","):
        xla_bridge._backends["cpu"] = xla_bridge._init_backend("cpu")
    return xla_bridge.make_pjrt_c_api_client(PLATFORM)


def register_platform(library_path: str) -> None:
    xla_bridge._nonexperimental_plugins.add(PLATFORM)  # or JAX logs a warning at every start
    xla_bridge.register_plugin(PLATFORM, library_path=library_path, factory=_make_client)
    mlir._platforms_with_donation.append(PLATFORM)
    callback.emit_python_callback = _emit_python_callback  # type: ignore[assignment]
    rules = mlir._platform_specific_lowerings
    chosen = {id(value) for module in _CPU_RULES_FROM for value in vars(module).values()}
    rules[PLATFORM].update({p: rule for p, rule in rules["cpu"].items() if id(p) in chosen})
    for primitive in (jax.lax.erfc_p, jax.lax.erf_inv_p):
        mlir.register_lowering(primitive, _kept_whole(primitive.name), platform=PLATFORM)

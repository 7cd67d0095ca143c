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

from jax._src import array, callback, compiler, xla_bridge  # noqa: E402
from jax._src.export._export import call_exported_p  # noqa: E402
from jax._src.interpreters import mlir  # noqa: E402
from jax._src.lax import convolution, linalg  # noqa: E402
from jax._src.lax.control_flow.conditionals import cond_p, platform_index_p  # noqa: E402
from jax._src.lib.mlir.dialects import chlo  # noqa: E402

from tegula.jax import as_cpu, callbacks, contexts  # noqa: E402
from tegula.jax.as_cpu import PLATFORM  # noqa: E402

# These modules' rules for the CPU suit Tegula: calls of LAPACK, and complex convolutions as real
# ones. Those of other modules work around XLA, such as threefry's rolled loop.
_CPU_RULES_FROM = (linalg, convolution)

_cpu_rules = mlir._platform_specific_lowerings["cpu"]
_emit_for_xla = callback.emit_python_callback


class _Rules(dict[Any, Any]):
    """Tegula's rules. A primitive that has no general rule takes the CPU's, whenever it comes."""

    def __contains__(self, primitive: object) -> bool:
        return super().__contains__(primitive) or (
            primitive in _cpu_rules and primitive not in mlir._lowerings
        )

    def __missing__(self, primitive: Any) -> Any:
        return _cpu_rules[primitive]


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


def _rewrite_parameter(primitive: Any, name: str, rewrite: Callable[[Any], Any]) -> None:
    """Lowers the primitive by its general rule, with one of its parameters rewritten."""
    general = mlir._lowerings[primitive]

    def rule(ctx: Any, *operands: Any, **parameters: Any) -> Any:
        if parameters.get(name) is not None:
            parameters[name] = rewrite(parameters[name])
        return general.rule(ctx, *operands, **parameters)

    mlir.register_lowering(primitive, rule, platform=PLATFORM, inline=general.inline)


def _register_rules() -> None:
    chosen = {id(value) for module in _CPU_RULES_FROM for value in vars(module).values()}
    mlir._platform_specific_lowerings[PLATFORM] = _Rules(
        (primitive, rule) for primitive, rule in _cpu_rules.items() if id(primitive) in chosen
    )
    for primitive in (jax.lax.erfc_p, jax.lax.erf_inv_p):
        mlir.register_lowering(primitive, _kept_whole(primitive.name), platform=PLATFORM)
    _rewrite_parameter(platform_index_p, "platforms", as_cpu.branches)
    _rewrite_parameter(cond_p, "branches_platforms", as_cpu.branches)
    _rewrite_parameter(call_exported_p, "exported", as_cpu.export)


def _make_client() -> Any:
    # JAX hands callbacks their arguments on its own CPU device, so that is started too.
    if "cpu" not in jax.config.values["jax_platforms"].split(","):
        xla_bridge._backends["cpu"] = xla_bridge._init_backend("cpu")
    return xla_bridge.make_pjrt_c_api_client(PLATFORM)


def register_platform(library_path: str) -> None:
    xla_bridge._nonexperimental_plugins.add(PLATFORM)  # or JAX logs a warning at every start
    xla_bridge.register_plugin(PLATFORM, library_path=library_path, factory=_make_client)
    mlir._platforms_with_donation.append(PLATFORM)
    _register_rules()
    for module in (callback, jax.interpreters.mlir):
        module.emit_python_callback = _emit_python_callback  # type: ignore[attr-defined]
    for owner, name, wrap in (
        (array.ArrayImpl, "__dlpack__", as_cpu.array_method),
        (array.ArrayImpl, "__dlpack_device__", as_cpu.array_method),
        (mlir, "lower_jaxpr_to_module", contexts.lowering),
        (mlir, "make_ir_context", contexts.making),
        (compiler, "backend_compile_and_load", contexts.compiling),
    ):
        setattr(owner, name, wrap(getattr(owner, name)))

"""Op-by-op reports on programs, PyTorch modules and JAX functions."""

import json
import math
import os
from array import array
from collections.abc import Sequence
from typing import Any, Literal

from tegula import _core
from tegula._compile import is_path, is_program, options, read
from tegula._export import is_torch_module

_FIRST_BAD_OP = -1


def _as_program(model: Any, inputs: Any, shapes_only: bool) -> tuple[Any, dict[str, Any], Any]:
    """The model as StableHLO, with its weights and its inputs."""
    if is_program(model):
        is_one = hasattr(inputs, "shape")
        return model, {}, [inputs] if is_one else inputs or ()
    if inputs is None:
        raise TypeError("a report on a module or a function needs example inputs")
    if is_torch_module(model):
        return _from_torch(model, inputs, shapes_only)
    import jax

    arguments = inputs if isinstance(inputs, tuple | list) else (inputs,)
    text = jax.jit(model, keep_unused=True).lower(*arguments).as_text(debug_info=True)
    return text, {}, () if shapes_only else jax.tree.leaves(arguments)


def _from_torch(model: Any, inputs: Any, shapes_only: bool) -> tuple[str, dict[str, Any], Any]:
    from tegula.torch.exporter import to_program

    text, weights, tensors = to_program(model, inputs)
    if shapes_only:
        shapes = {k: w.new_zeros((), device="cpu").expand(w.shape) for k, w in weights.items()}
        return text, shapes, ()
    if any(tensor.is_meta for tensor in (*weights.values(), *tensors)):
        raise ValueError("tensors on the meta device have no values: pass shapes_only=True")
    return text, weights, tensors


def _name_of(model: Any) -> str:
    if is_path(model):
        return os.fsdecode(model)
    if is_program(model):
        return "program"
    return str(getattr(model, "__name__", type(model).__name__))


class Report(_core.Report):
    """The tables of one or more models. `str` gives them as text, and `save` in any format."""

    def add(
        self,
        model: Any,
        example_inputs: Any = None,
        target: str = "cpu",
        *,
        name: str | None = None,
        min_pcc: float = 0.99,
        max_atol: float = math.inf,
        shapes_only: bool = False,
        reproduce: Sequence[int | Literal["first-bad"]] | int | Literal["first-bad"] = (),
        reproducers: str | os.PathLike[str] = ".",
        **keywords: Any,
    ) -> "Report":
        """Merges in another model, and returns the report. See `tegula.report`."""
        source, weights, inputs = _as_program(model, example_inputs, shapes_only)
        wanted = [reproduce] if isinstance(reproduce, int | str) else reproduce
        indices = array("i", [_FIRST_BAD_OP if op == "first-bad" else int(op) for op in wanted])
        self._add(
            name or _name_of(model),
            read(source),
            inputs,
            min_pcc,
            max_atol,
            shapes_only,
            os.isatty(2),
            indices.tobytes(),
            os.fspath(reproducers),
            **options(target=target, **{"weights": weights, **keywords}),
        )
        return self

    @property
    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """The rows of "models", "stablehlo", "ttnn" and "steps", with figures as floats."""
        tables: dict[str, list[dict[str, Any]]] = json.loads(self.format("json"))
        for rows in tables.values():
            for row in rows:
                for key, value in row.items():
                    if key.endswith(("pcc", "atol", "error")) and isinstance(value, str):
                        row[key] = float(value)
        return tables

    def __str__(self) -> str:
        return self.format("text")


def report(model: Any, example_inputs: Any = None, target: str = "cpu", **keywords: Any) -> Report:
    """Compiles and runs each op of a model, and compares it with the reference evaluator.

    model: a program, as for `compile`; a PyTorch module; or a JAX function.
    example_inputs: the model's arguments. A program given none gets seeded values for each op.
    name: what the report calls the model.
    min_pcc, max_atol: what an op needs to count as matching, and the report as `passed`.
    shapes_only: give ops, layouts and memory, and run nothing. The model may be on "meta".
    reproduce: indices of ops, or "first-bad", to save as one-op programs in `reproducers`.

    Other keywords, such as weights, threads and tiling, are as for `compile`.
    """
    return Report().add(model, example_inputs, target, **keywords)

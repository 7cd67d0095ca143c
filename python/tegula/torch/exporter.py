"""Exporting a module as a StableHLO program and its weights."""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node
from torch.utils import _pytree as pytree

import tegula
from tegula._core import save_file
from tegula.torch.decompositions import decompositions
from tegula.torch.ops.table import UnsupportedError, aten, find_lowering
from tegula.torch.stablehlo.value import Value
from tegula.torch.tensors import spec_of
from tegula.torch.translate import Translation, op_name

ExampleInputs = torch.Tensor | Sequence[Any] | Mapping[str, Any]
_SIZE_ASSERTIONS = (aten._assert_scalar.default, aten.sym_constrain_range_for_size.default)


def _capture(
    model: torch.nn.Module, inputs: ExampleInputs, options: Mapping[str, Any]
) -> tuple[ExportedProgram, list[Any]]:
    """The ATen program, and the example's value for each of its user inputs."""
    if "transformers" in sys.modules:  # its caches cannot be flattened until this is called
        import_module(
            "transformers.integrations.executorch"
        ).register_dynamic_cache_export_support()
    keywords = dict(inputs) if isinstance(inputs, Mapping) else {}
    positional = () if isinstance(inputs, Mapping) else inputs
    arguments = (positional,) if isinstance(positional, torch.Tensor) else tuple(positional)
    table = torch.export.default_decompositions().materialize() | decompositions()
    with torch.no_grad():
        program = torch.export.export(model, arguments, keywords, **options)
        program = program.run_decompositions(
            {k: v for k, v in table.items() if not find_lowering(k)}
        )
    return program, pytree.tree_leaves((arguments, keywords))


def _identity(tensor: torch.Tensor) -> tuple[Any, ...]:
    """The same for tied weights."""
    place = tensor.untyped_storage()._cdata, tensor.storage_offset()
    return *place, tensor.shape, tensor.stride(), tensor.dtype


def _refuse_number(*_: object) -> NoReturn:
    raise UnsupportedError


class _Exporter:
    def __init__(self, program: ExportedProgram):
        self.program = program
        self.translation = Translation(_refuse_number, checks=False)
        self.weights: dict[str, torch.Tensor] = {}
        self.inputs: list[torch.Tensor] = []
        self.nodes = {node.name: node for node in program.graph.nodes}
        self.targets: dict[str | None, Node] = {}  # by the name that a mutation gives

    def declare_arguments(self, examples: Sequence[Any]) -> None:
        signature, given = self.program.graph_signature, iter(examples)
        state = {**self.program.state_dict, **self.program.constants}
        mutated = {s.target for s in signature.output_specs if s.kind != OutputKind.USER_OUTPUT}
        values, first_with = self.translation.values, dict[tuple[Any, ...], Node]()
        for spec in signature.input_specs:
            node, name = self.nodes[spec.arg.name], spec.target or spec.arg.name
            tensor = next(given) if spec.kind == InputKind.USER_INPUT else state[name]
            is_weight = spec.kind != InputKind.USER_INPUT and name not in mutated
            if not isinstance(tensor, torch.Tensor) or (is_weight and not node.users):
                continue
            if is_weight and (twin := first_with.setdefault(_identity(tensor), node)) is not node:
                values[node] = values[twin]
                continue
            values[node] = self.translation.function.argument(spec_of(node.meta["val"]), name)
            self.targets[name] = node
            if is_weight:
                self.weights[name] = tensor.detach()
            else:
                self.inputs.append(tensor.detach())

    def write(self) -> str:
        """The model's tensor outputs come first, and then the new values of what it mutates."""
        translation, calls = self.translation, self.program.graph.nodes
        translation.translate(
            n for n in calls if n.op == "call_function" and n.target not in _SIZE_ASSERTIONS
        )
        if names := sorted(set(map(op_name, translation.unsupported))):
            raise tegula.Error(f"cannot export: no lowering for this use of {', '.join(names)}")
        specs, results = self.program.graph_signature.output_specs, list[Value]()
        for spec in sorted(specs, key=lambda s: s.kind != OutputKind.USER_OUTPUT):
            node = self.nodes.get(spec.arg.name)
            if node is None or not isinstance(node.meta.get("val"), torch.Tensor):
                continue
            value = translation.value_of(node)
            if spec.kind != OutputKind.USER_OUTPUT:
                target = translation.values[self.targets[spec.target]]
                translation.function.donate(target, len(results))
                value = value.convert(target.dtype)
            results.append(value)
        return translation.function.finish(results)


def to_program(
    model: torch.nn.Module,
    example_inputs: ExampleInputs,
    dynamic_shapes: Any = None,
    **options: Any,
) -> tuple[str, dict[str, torch.Tensor], list[torch.Tensor]]:
    """The model as StableHLO text, its weights by name, and examples of the program's inputs."""
    program, examples = _capture(
        model, example_inputs, {"dynamic_shapes": dynamic_shapes, **options}
    )
    exporter = _Exporter(program)
    exporter.declare_arguments(examples)
    return exporter.write(), exporter.weights, exporter.inputs


def export(
    model: torch.nn.Module,
    example_inputs: ExampleInputs,
    folder: str | os.PathLike[str],
    **options: Any,
) -> None:
    """Writes model.mlir and weights.safetensors. `options` are torch.export.export's."""
    text, weights, _ = to_program(model, example_inputs, **options)
    Path(folder).mkdir(parents=True, exist_ok=True)
    tegula.save_weights(Path(folder, "weights.safetensors"), weights)
    save_file(Path(folder, "model.mlir"), text)

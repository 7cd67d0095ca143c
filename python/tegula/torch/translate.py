"""Translating the nodes of an ATen graph into one StableHLO function."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import Any

import sympy
import torch
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg
from torch.utils import _pytree as pytree

from tegula.torch import ops  # noqa: F401
from tegula.torch.ops.table import Call, UnsupportedError, find_lowering
from tegula.torch.stablehlo.function import Function, Spec
from tegula.torch.stablehlo.ops import reduce
from tegula.torch.stablehlo.value import Value
from tegula.torch.tensors import is_supported, plain, spec_of

_RESULT_KEYWORDS = {
    "device",
    "dtype",
    "layout",
    "memory_format",
    "non_blocking",
    "pin_memory",
    "requires_grad",
}
_FRAME = re.compile(r'File "(.*)", line (\d+)')
_PATH_SYNTAX = re.compile(r"^[LG]\['\w+'\]|\._modules|\.__dict__|['\]]")


def is_number(node: Node) -> bool:
    """Whether the node's value is a size, or another Python number."""
    return isinstance(
        node.meta.get("val"), torch.SymInt | torch.SymFloat | torch.SymBool | int | float
    )


def traced_tensors(node: Node) -> list[torch.Tensor]:
    value = node.meta.get("val")
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if isinstance(item, torch.Tensor)]


def has_lowering(node: Node, allow_meta: bool = False) -> bool:
    tensors = (t for each in (node, *node.all_input_nodes) for t in traced_tensors(each))
    return find_lowering(node.target) is not None and all(
        is_supported(t, allow_meta) for t in tensors
    )


def op_name(node: Node, target: Any = None) -> str:
    target = target or node.target
    return str(target.name() if hasattr(target, "name") else getattr(target, "__name__", target))


def label(node: Node) -> str:
    """The module path and the op before decomposition, as in "encoder.layer.0/aten::addmm"."""
    name = op_name(node, node.meta.get("original_aten"))
    stack = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack") or {}
    path = next(reversed(stack.values()))[0] if stack else ""
    path = _PATH_SYNTAX.sub("", path).replace("[", ".").strip(".")
    return f"{path}/{name}" if path else name


class Translation:
    """Callers enter the nodes that are arguments in `values`, and then translate the rest."""

    def __init__(self, provide: Callable[[sympy.Basic, bool], Value], checks: bool):
        self.function = Function(provide)
        self.values: dict[Node, Any] = {}
        self.unsupported: list[Node] = []
        self.fault: Value | None = None
        self.errors: list[tuple[type[Exception], str]] = []  # by fault, from 1
        self._checks = checks
        self._label = ""

    def refuse(self, bad: Value, error: type[Exception], message: str) -> None:
        if not self._checks:
            return
        self.errors.append((error, f"{self._label}: {message}"))
        number = self.function.scalar(len(self.errors), torch.int32)
        fault = reduce(bad, "or", range(bad.rank)).select(number, 0)
        self.fault = self.fault.eq(0).select(fault, self.fault) if self.fault else fault

    def inline(self, graph: GraphModule, operands: Sequence[Any]) -> list[Value]:
        placeholders = graph.graph.find_nodes(op="placeholder")
        self.values.update(zip(placeholders, operands, strict=True))
        failures = len(self.unsupported)
        self.translate(node for node in graph.graph.nodes if node.op == "call_function")
        results = pytree.tree_leaves(map_arg(graph.graph.output_node().args[0], self.value_of))
        if self.unsupported[failures:] or not all(isinstance(x, Value) for x in results):
            del self.unsupported[failures:]
            raise UnsupportedError
        return list(results)

    def value_of(self, node: Node) -> Any:
        if is_number(node):
            return plain(node.meta["val"])
        if node.op != "get_attr":
            return self.values[node]
        found = operator.attrgetter(str(node.target))(node.graph.owning_module)
        return self.function.constant(found) if isinstance(found, torch.Tensor) else found

    def translate(self, nodes: Iterable[Node]) -> None:
        """Goes on past the nodes that it cannot translate, and lists them in `unsupported`."""
        for node in nodes:
            if is_number(node):
                continue
            try:
                value = self._lower(node)
            except UnsupportedError:
                self.unsupported.append(node)
                value = pytree.tree_map_only(torch.Tensor, self._stand_in, node.meta.get("val"))
            # A narrow float goes to its one user unrounded. Rounding it for several saves memory.
            if isinstance(value, Value) and len(node.users) > 1:
                value.unrounded = None
            self.values[node] = value

    def _stand_in(self, tensor: torch.Tensor) -> Value:
        dtype = tensor.dtype if is_supported(tensor) else torch.float32
        return Value(self.function, "%missing", spec_of(tensor).shape, dtype)

    def _lower(self, node: Node) -> Any:
        if node.target is operator.getitem:
            sequence, index = map_arg(node.args, self.value_of)
            return sequence[index]  # type: ignore[index]
        lowering = find_lowering(node.target)
        if lowering is None or not has_lowering(node, allow_meta=True):
            raise UnsupportedError
        self._label = label(node)
        file, line = (_FRAME.findall(node.meta.get("stack_trace") or "") or [("", 0)])[-1]
        self.function.locate(self._label, PurePath(file).name, int(line))
        traced = node.meta.get("val")
        is_single = isinstance(traced, torch.Tensor)
        specs = [
            spec_of(each) if isinstance(each, torch.Tensor) else None
            for each in ([traced] if is_single else traced or [])
        ]
        keywords = {k: v for k, v in node.kwargs.items() if k not in _RESULT_KEYWORDS}
        arguments = map_arg(node.args, self.value_of)
        results = lowering(Call(self, node, specs), *arguments, **map_arg(keywords, self.value_of))
        if isinstance(results, Value):
            return _conformed(results, specs[0])
        return [_conformed(*pair) for pair in zip(results, specs, strict=True)]


def _conformed(value: Value | None, spec: Spec | None) -> Value | None:
    if value is None or spec is None:
        return None
    value = value.reshape(spec.shape)
    result = value.convert(spec.dtype)
    if result is not value and value.dtype == torch.float32 and spec.dtype.is_floating_point:
        result.unrounded = value
    return result

"""One stage of a graph as a StableHLO program, and how tensors pass in and out of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy
import torch
from torch.fx import Node

from tegula.torch.ops.table import UnsupportedError
from tegula.torch.partition import is_mutation
from tegula.torch.stablehlo.function import Spec
from tegula.torch.stablehlo.value import Value
from tegula.torch.tensors import memory_order, spec_of
from tegula.torch.translate import Translation, is_number


class Source(NamedTuple):
    """Where a number comes from: a node's value, or the size of one of its dimensions."""

    node: Node
    dim: int | None = None


class Number(NamedTuple):
    """A number that the program takes, as a scalar. One that decides a shape must be known when
    the program is specialised, so it is itself a shape: that of an empty tensor, [n, -n, 0] with
    the negative size made 0."""

    source: Source
    dtype: torch.dtype
    is_size: bool


@dataclass
class Program:
    """Its arguments are `tensors` and then `numbers`. Its results are `outputs`, then the new
    values of the `mutated` tensors, and then the number of one of `errors` if there are any."""

    text: str = ""
    tensors: list[Node] = field(default_factory=list)
    numbers: list[Number] = field(default_factory=list)
    outputs: list[Node] = field(default_factory=list)
    mutated: list[int] = field(default_factory=list)
    errors: list[tuple[type[Exception], str]] = field(default_factory=list)
    unsupported: list[Node] = field(default_factory=list)


def layout_of(node: Node) -> list[int]:
    """The order in which the program has a tensor's dimensions: that of its memory."""
    traced = node.meta["val"]
    return memory_order(traced) or list(range(traced.dim()))


def inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _number_argument(translation: Translation, number: Number, name: str) -> Value:
    f = translation.function
    if not number.is_size:
        return f.argument(Spec((), number.dtype), name)
    carrier = f.argument(Spec((sympy.Dummy(), sympy.Dummy(), 0), torch.bool), name)
    return f.dimension_size(carrier, 0) - f.dimension_size(carrier, 1)


def write_program(
    nodes: Sequence[Node], wanted: Collection[Node], sources: Mapping[sympy.Basic, Source]
) -> Program:
    """The program that runs `nodes`, and gives those of them that are `wanted`."""
    program = Program()

    def provide(expression: sympy.Basic, is_size: bool) -> Value:
        if expression not in sources:
            raise UnsupportedError
        dtype = torch.int64 if expression.is_integer else torch.float64
        program.numbers.append(Number(sources[expression], dtype, is_size))
        return _number_argument(translation, program.numbers[-1], str(expression))

    translation, inside = Translation(provide, checks=True), set(nodes)
    used = dict.fromkeys(source for node in nodes for source in node.all_input_nodes)
    program.tensors = [n for n in used if not (n in inside or is_number(n) or n.op == "get_attr")]
    arguments = []
    for node in program.tensors:
        (shape, dtype), order = spec_of(node.meta["val"]), layout_of(node)
        spec = Spec(tuple(shape[d] for d in order), dtype)
        arguments.append(translation.function.argument(spec, node.name))
        translation.values[node] = arguments[-1].transpose(inverse(order))
    translation.translate(nodes)

    program.outputs = [node for node in nodes if node in wanted and not is_mutation(node)]
    results = [translation.values[node].transpose(layout_of(node)) for node in program.outputs]
    for node in filter(is_mutation, nodes):
        target = node.all_input_nodes[0]
        program.mutated.append(program.tensors.index(target))
        translation.function.donate(arguments[program.mutated[-1]], len(results))
        results.append(translation.values[node].transpose(layout_of(target)))
    if translation.errors and translation.fault:
        program.errors = translation.errors
        results.append(translation.fault)
    program.unsupported = translation.unsupported
    program.text = translation.function.finish(results)
    return program

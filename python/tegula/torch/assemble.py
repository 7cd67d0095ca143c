"""Turning an ATen graph into one that calls compiled programs, with eager ops between them."""

import operator
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import sympy
import torch
from torch.fx import Graph, GraphModule, Node

import tegula
from tegula.torch.ops.table import aten
from tegula.torch.partition import Stage, is_mutation, partition, replay_aliases
from tegula.torch.program import Program, Source, write_program
from tegula.torch.runner import Runner
from tegula.torch.tensors import plain
from tegula.torch.translate import is_number, op_name

_BOOKKEEPING = {
    operator.getitem,
    aten._assert_scalar.default,
    aten.sym_constrain_range.default,
    aten.sym_constrain_range_for_size.default,
}


def _number_sources(nodes: Iterable[Node]) -> dict[sympy.Basic, Source]:
    sources: dict[sympy.Basic, Source] = {}
    for node in nodes:
        value = node.meta.get("val")
        if is_number(node):
            sources.setdefault(plain(value), Source(node))
        elif isinstance(value, torch.Tensor):
            for dim, size in enumerate(value.shape):
                sources.setdefault(plain(size), Source(node, dim))
    return sources


def _write_programs(graph: Graph, stages: Sequence[Stage]) -> list[Program]:
    """Works backwards, to learn what each stage must give. Drops the numbers that none needs."""
    wanted, programs = set(graph.output_node().all_input_nodes), []
    for s, stage in reversed(list(enumerate(stages))):
        known = [
            *graph.find_nodes(op="placeholder"),
            *(n for e in stages[: s + 1] for n in e.eager),
        ]
        program = write_program(stage.compiled, wanted, _number_sources(known))
        wanted.update(program.tensors, (number.source.node for number in program.numbers))
        for node in reversed(stage.eager):
            if node in wanted or not is_number(node):
                wanted.update(node.all_input_nodes, [node])
        stage.eager = [node for node in stage.eager if node in wanted]
        programs.append(program)
    return programs[::-1]


def _belongs_in_eager(node: Node) -> bool:
    """Random numbers come from PyTorch's own generator, so that its seeds apply."""
    is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
    return is_random or is_number(node) or node.target in _BOOKKEEPING


def _report_fallbacks(nodes: Iterable[Node], allowed: bool) -> None:
    names = sorted({op_name(node) for node in nodes if not _belongs_in_eager(node)})
    if names and not allowed:
        raise tegula.Error(f"no lowering for {', '.join(names)}, and fallback is off")
    for name in names:
        warnings.warn(
            f"Tegula has no lowering for this use of {name}; it runs in eager", stacklevel=1
        )


def assemble(
    module: GraphModule, frozen: Collection[Node], fallback: bool, keywords: Mapping[str, Any]
) -> GraphModule:
    """`keywords` are those of tegula.compile."""
    views = replay_aliases(module.graph)
    eager = set(views)
    while True:
        stages = partition(module.graph, eager)
        programs = _write_programs(module.graph, stages)
        unsupported = [node for program in programs for node in program.unsupported]
        if not unsupported:
            break
        eager.update(unsupported)
    _report_fallbacks((n for stage in stages for n in stage.eager if n not in views), fallback)

    graph = Graph()
    copies = {
        n: graph.node_copy(n) for n in module.graph.nodes if n.op in ("placeholder", "get_attr")
    }
    for stage, program in zip(stages, programs, strict=True):
        for node in stage.eager:
            copies[node] = graph.node_copy(node, copies.__getitem__)
        if not (program.outputs or program.mutated or program.errors):
            continue
        tensors = [copies[node] for node in program.tensors]
        numbers = [copies[number.source.node] for number in program.numbers]
        call = graph.call_function(Runner(program, frozen, keywords).run, (tensors, numbers))
        for i, node in enumerate(program.outputs):
            copies[node] = graph.call_function(operator.getitem, (call, i))
        for node in filter(is_mutation, stage.compiled):
            copies[node] = copies[node.all_input_nodes[0]]
    graph.node_copy(module.graph.output_node(), copies.__getitem__)
    return GraphModule(module, graph)

"""Splitting a graph into stages that compile, and the nodes that run in eager between them."""

import operator
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import sympy
import torch
from torch.fx import Graph, Node

from tegula.torch.ops.table import aten
from tegula.torch.tensors import SYMBOLIC, plain
from tegula.torch.translate import has_lowering, is_number, traced_tensors


@dataclass
class Stage:
    """Nodes that run in eager, and then nodes that run as one program."""

    eager: list[Node] = field(default_factory=list)
    compiled: list[Node] = field(default_factory=list)


def is_mutation(node: Node) -> bool:
    """Functionalisation ends a graph with one of these for each input that it changes."""
    return node.target == aten.copy_.default and node.all_input_nodes[0].op == "placeholder"


def _is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.all_input_nodes[0])
    return isinstance(node.target, torch._ops.OpOverload) and node.target.is_view


def _view_chain(node: Node) -> list[Node]:
    """From `node` back to what owns its memory."""
    chain = [node]
    while _is_view(chain[-1]):
        chain.append(chain[-1].all_input_nodes[0])
    return chain


def replay_aliases(graph: Graph) -> set[Node]:
    """Gives outputs that share memory, with an input or each other, their own views for eager."""
    output = graph.output_node()
    chains = [_view_chain(node) for node in output.all_input_nodes]
    sharers = Counter(chain[-1] for chain in chains)
    copies: dict[Node, Node] = {}
    with graph.inserting_before(output):
        for *views, owner in chains:
            if views and (sharers[owner] > 1 or owner.op == "placeholder" or is_mutation(owner)):
                for view in reversed(views):
                    if view not in copies:
                        copies[view] = graph.node_copy(view, lambda n: copies.get(n, n))
                output.replace_input_with(views[0], copies[views[0]])
    return set(copies.values())


def _symbols(node: Node) -> Iterator[sympy.Symbol]:
    value = node.meta.get("val")
    numbers = [value] if isinstance(value, SYMBOLIC) else []
    for number in (*numbers, *(size for tensor in traced_tensors(node) for size in tensor.shape)):
        yield from getattr(plain(number), "free_symbols", ())


def partition(graph: Graph, eager: Collection[Node]) -> list[Stage]:
    """Puts each node in the earliest stage that can have it. Eager ops keep their order.

    Eager nodes of stage s have level 2s, and compiled ones 2s + 1.
    """
    levels: dict[Node, int] = {}
    symbol_levels: dict[sympy.Symbol, int] = {}
    last_effect = last_eager = 0
    for node in graph.nodes:
        if node.op != "call_function":
            levels[node] = 0
            continue
        sources = [n for n in node.all_input_nodes if not is_number(n)]
        symbols = [s for n in (node, *node.all_input_nodes) for s in _symbols(n)]
        level = max(
            [0, *map(levels.__getitem__, sources), *(symbol_levels.get(s, 0) for s in symbols)]
        )
        if node.target is operator.getitem:
            compiles = levels[sources[0]] % 2 == 1
        elif is_mutation(node):
            level, compiles = max(level, last_effect, last_eager), has_lowering(node)
        else:
            compiles = has_lowering(node)
        if compiles and node not in eager:
            level |= 1
            last_effect = max(last_effect, level)
        else:
            level = max(level, *map(levels.__getitem__, node.all_input_nodes), 0)
            level += level % 2
            if not is_number(node) and node.target is not operator.getitem:
                level = last_eager = max(level, last_eager)
        levels[node] = level
        for symbol in _symbols(node):
            if symbol.name.startswith(("u", "zu")):  # only an op's data can say what these are
                symbol_levels.setdefault(symbol, level)
    stages = [Stage() for _ in range(max(levels.values()) // 2 + 1)]
    for node, level in levels.items():
        if node.op == "call_function":
            stage = stages[level // 2]
            (stage.compiled if level % 2 else stage.eager).append(node)
    return stages

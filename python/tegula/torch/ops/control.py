"""Branches, loops and assertions. Each region hands on the number of any check that failed."""

from collections.abc import Callable, Sequence

import torch
from torch.fx import GraphModule

from tegula.torch.ops.table import Call, aten, lowers
from tegula.torch.stablehlo.function import Spec
from tegula.torch.stablehlo.value import Operand, Value


def _fault(call: Call) -> Value:
    return call.context.fault or call.function.scalar(0, torch.int32)


def _specs(call: Call) -> list[Spec]:
    return [*map(call.spec, range(len(call.results))), Spec((), torch.int32)]


def _run(call: Call, graph: GraphModule, operands: Sequence[Operand], fault: Value) -> list[Value]:
    call.context.fault = fault
    return [*call.context.inline(graph, operands), _fault(call)]


def _truth(call: Call, x: Operand) -> Value:
    return call.value(x, torch.bool).reshape(())


@lowers(torch.ops.higher_order.cond)
def cond(
    call: Call,
    test: Operand,
    if_true: GraphModule,
    if_false: GraphModule,
    operands: Sequence[Operand],
) -> list[Value]:
    def branch(graph: GraphModule) -> Callable[[], list[Value]]:
        return lambda: _run(call, graph, operands, fault)

    f, fault, test = call.function, _fault(call), _truth(call, test)
    regions = [f.region([], branch(graph)) for graph in (if_true, if_false)]
    *results, call.context.fault = f.emit_many("if", [test], _specs(call), "", regions)
    return results


@lowers(torch.ops.higher_order.while_loop)
def while_loop(
    call: Call,
    test: GraphModule,
    body: GraphModule,
    initial: Sequence[Value],
    others: Sequence[Operand],
) -> list[Value]:
    def goes_on(*state: Value) -> list[Value]:
        answer, fault = _run(call, test, [*state[:-1], *others], state[-1])
        return [_truth(call, answer) & fault.eq(0)]

    def step(*state: Value) -> list[Value]:
        return _run(call, body, [*state[:-1], *others], state[-1])

    f, specs, operands = call.function, _specs(call), [*initial, _fault(call)]
    regions = [f.region(specs, goes_on), f.region(specs, step)]
    *results, fault = f.emit_many("while", operands, specs, "", regions)
    _run(call, test, [*results, *others], fault)  # its own checks may be what ended the loop
    return results


@lowers(aten._assert_async)
def assert_async(call: Call, x: Value, message: str = "an assertion failed") -> list[Value]:
    call.context.refuse(~x.convert(torch.bool), RuntimeError, message)
    return []


@lowers(aten._assert_tensor_metadata)
def checked_when_traced(_: Call, *__: object, **___: object) -> list[Value]:
    return []

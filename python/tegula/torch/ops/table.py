"""The table from ATen ops to the functions that write them as StableHLO."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

import torch
from torch.fx import Node

from tegula.torch.stablehlo.function import Function, Spec
from tegula.torch.stablehlo.sizes import Shape
from tegula.torch.stablehlo.value import Operand, Value

aten = torch.ops.aten

Results: TypeAlias = Value | Sequence[Value | None]
Lowering: TypeAlias = Callable[..., Results]
_L = TypeVar("_L", bound=Lowering)

LOWERINGS: dict[Any, Lowering] = {}


class UnsupportedError(Exception):
    """An op, or this use of it, has no lowering."""


class Context(Protocol):
    """What a lowering may ask of the translation that it is part of."""

    function: Function
    fault: Value | None  # the number of the first check that has failed so far, or 0

    def refuse(self, bad: Value, error: type[Exception], message: str) -> None:
        """Has the call raise if any element of `bad` is true."""

    def inline(self, graph: torch.fx.GraphModule, operands: Sequence[Any]) -> list[Value]: ...


@dataclass
class Call:
    """One use of an op. A lowering takes this, and then the op's own arguments.

    Its results are converted and reshaped to what PyTorch says that they are, so it may return
    them in a wider dtype, or with other dimensions of size 1. Keyword arguments that only describe
    the result are not passed.
    """

    context: Context
    node: Node
    results: Sequence[Spec | None]

    @property
    def function(self) -> Function:
        return self.context.function

    def spec(self, index: int = 0) -> Spec:
        spec = self.results[index]
        assert spec is not None
        return spec

    @property
    def shape(self) -> Shape:
        return self.spec().shape

    @property
    def dtype(self) -> torch.dtype:
        return self.spec().dtype

    def is_used(self, index: int) -> bool:
        """For an op with several results."""
        return any(user.args[1] == index and user.users for user in self.node.users)

    def value(self, x: Operand, dtype: torch.dtype) -> Value:
        return x.convert(dtype) if isinstance(x, Value) else self.function.scalar(x, dtype)

    def wide(self, x: Operand) -> Value:
        """`x` in the dtype that the result is computed in."""
        return self.value(x, widened(self.dtype))


def widened(dtype: torch.dtype) -> torch.dtype:
    """Narrow floats are computed in f32, as in eager."""
    return torch.float32 if dtype in (torch.bfloat16, torch.float16) else dtype


def lowers(*ops: Any) -> Callable[[_L], _L]:
    """Enters a function for each op. An op with no overload named stands for all of them.

    A library's custom op, which exists only once that is imported, is given by its name.
    """

    def enter(lowering: _L) -> _L:
        LOWERINGS.update(dict.fromkeys(ops, lowering))
        return lowering

    return enter


def find_lowering(op: Any) -> Lowering | None:
    if op in LOWERINGS:
        return LOWERINGS[op]
    if isinstance(op, torch._ops.OpOverload) and not op._schema.is_mutable:
        return LOWERINGS.get(op.overloadpacket) or LOWERINGS.get(op.name())
    return None


def per_dimension(values: Sequence[Any] | int, count: int) -> list[Any]:
    """ATen lets one number stand for a list of `count` alike."""
    items = list(values) if isinstance(values, Sequence) else [values]
    return items * count if len(items) == 1 else items

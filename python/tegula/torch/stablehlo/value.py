"""Values, with the ops that change their shape and the operators that broadcast them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias, Union

import torch

from tegula.torch.stablehlo import text
from tegula.torch.stablehlo.sizes import Shape, Size, is_static, product, replaced, tidy

if TYPE_CHECKING:
    from tegula.torch.stablehlo.function import Function

Operand: TypeAlias = Union["Value", float, Size]


class Value:
    """A tensor in a function. Each method returns the value itself if it would change nothing."""

    __slots__ = ("dtype", "function", "name", "shape", "type", "unrounded")

    def __init__(self, function: Function, name: str, shape: Sequence[Size], dtype: torch.dtype):
        self.function, self.name, self.dtype = function, name, dtype
        self.shape: Shape = tuple(map(tidy, shape))
        self.type = text.tensor_type(self.shape, dtype)
        self.unrounded: Value | None = None  # what converting this back up may give instead

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def count(self) -> Size:
        return product(self.shape)

    def axis(self, dim: int) -> int:
        """A dimension that may count from the end. A scalar takes 0 and -1, as in PyTorch."""
        return dim % max(self.rank, 1)

    def like(self, number: Operand) -> Value:
        """A scalar of this dtype. A value is returned as it is."""
        return number if isinstance(number, Value) else self.function.scalar(number, self.dtype)

    def convert(self, dtype: torch.dtype) -> Value:
        if dtype == self.dtype:
            return self
        if self.unrounded and self.unrounded.dtype == dtype:
            return self.unrounded
        return self.function.emit("convert", [self], self.shape, dtype)

    def reshape(self, shape: Sequence[Size]) -> Value:
        if tuple(shape) == self.shape:
            return self
        f = self.function
        if is_static((*shape, *self.shape)):
            return f.emit("reshape", [self], shape, self.dtype)
        return f.emit("dynamic_reshape", [self, f.sizes(shape)], shape, self.dtype)

    def unsqueeze(self, dim: int) -> Value:
        return self.reshape((*self.shape[:dim], 1, *self.shape[dim:]))

    def transpose(self, order: Sequence[int]) -> Value:
        if list(order) == sorted(order):
            return self
        shape, attribute = [self.shape[d] for d in order], f"permutation = {text.array(order)}"
        return self.function.emit("transpose", [self], shape, self.dtype, attribute)

    def move(self, source: int, destination: int) -> Value:
        order = [d for d in range(self.rank) if d != source]
        order.insert(destination, source)
        return self.transpose(order)

    def broadcast(self, shape: Sequence[Size], dims: Sequence[int] | None = None) -> Value:
        """Dimension d becomes dims[d], or else they line up at the end."""
        if dims is None:
            dims = range(len(shape) - self.rank, len(shape))
        if tuple(shape) == self.shape and list(dims) == sorted(dims):
            return self
        f, attribute = self.function, f"broadcast_dimensions = {text.array(dims)}"
        if is_static(shape):
            return f.emit("broadcast_in_dim", [self], shape, self.dtype, attribute)
        operands = [self, f.sizes(shape)]
        return f.emit("dynamic_broadcast_in_dim", operands, shape, self.dtype, attribute)

    def narrow(self, dim: int, start: Size, length: Size, step: Size = 1) -> Value:
        """`length` elements along `dim`."""
        if (start, length, step) == (0, self.shape[dim], 1):
            return self
        f, shape = self.function, replaced(self.shape, dim, length)
        if length == 0:
            return f.full(shape, 0, self.dtype)
        starts = replaced((0,) * self.rank, dim, start)
        limits = replaced(self.shape, dim, start + (length - 1) * step + 1)
        steps = replaced((1,) * self.rank, dim, step)
        if not is_static((*starts, *limits, *steps)):
            operands = [self, f.sizes(starts), f.sizes(limits), f.sizes(steps)]
            return f.emit("real_dynamic_slice", operands, shape, self.dtype)
        attributes = (
            f"start_indices = {text.array(starts)}, limit_indices = {text.array(limits)}, "
            f"strides = {text.array(steps)}"
        )
        return f.emit("slice", [self], shape, self.dtype, attributes)

    def pad(
        self,
        fill: Operand,
        low: Sequence[Size],
        high: Sequence[Size],
        interior: Sequence[Size] | None = None,
    ) -> Value:
        interior = interior or (0,) * self.rank
        if all(amount == 0 for amount in (*low, *high, *interior)):
            return self
        shape = [
            before + size + after + (size - 1) * gap * (size != 0)
            for size, before, after, gap in zip(self.shape, low, high, interior, strict=True)
        ]
        f, operands = self.function, [self, self.like(fill)]
        if not is_static((*low, *high, *interior)):
            operands += [f.sizes(low), f.sizes(high), f.sizes(interior)]
            return f.emit("dynamic_pad", operands, shape, self.dtype)
        attributes = (
            f"edge_padding_low = {text.array(low)}, edge_padding_high = {text.array(high)}, "
            f"interior_padding = {text.array(interior)}"
        )
        return f.emit("pad", operands, shape, self.dtype, attributes)

    def reverse(self, dims: Sequence[int]) -> Value:
        attribute = f"dimensions = {text.array(dims)}"
        return self.function.emit("reverse", [self], self.shape, self.dtype, attribute)

    def positions(self, dim: int, dtype: torch.dtype = torch.int64) -> Value:
        """Each element's index along `dim`."""
        return self.function.iota(self.shape, dim, dtype)

    def apply(self, op: str, *others: Operand, dtype: torch.dtype | None = None) -> Value:
        """An elementwise op."""
        operands = broadcast_together(self, *map(self.like, others))
        return self.function.emit(op, operands, operands[0].shape, dtype or self.dtype)

    def compare(self, direction: str, other: Operand, kind: str = "") -> Value:
        operands = broadcast_together(self, self.like(other))
        attributes = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        if kind:
            attributes += f", compare_type = #stablehlo<comparison_type {kind}>"
        return self.function.emit("compare", operands, operands[0].shape, torch.bool, attributes)

    def select(self, chosen: Operand, otherwise: Operand) -> Value:
        """At least one of the two is a value."""
        model = chosen if isinstance(chosen, Value) else otherwise
        assert isinstance(model, Value)
        operands = broadcast_together(self, model.like(chosen), model.like(otherwise))
        return self.function.emit("select", operands, operands[0].shape, model.dtype)

    def eq(self, other: Operand) -> Value:
        return self.compare("EQ", other)

    def ne(self, other: Operand) -> Value:
        return self.compare("NE", other)

    def __lt__(self, other: Operand) -> Value:
        return self.compare("LT", other)

    def __le__(self, other: Operand) -> Value:
        return self.compare("LE", other)

    def __gt__(self, other: Operand) -> Value:
        return self.compare("GT", other)

    def __ge__(self, other: Operand) -> Value:
        return self.compare("GE", other)

    def __add__(self, other: Operand) -> Value:
        return self.apply("add", other)

    def __sub__(self, other: Operand) -> Value:
        return self.apply("subtract", other)

    def __rsub__(self, other: Operand) -> Value:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Value:
        return self.apply("multiply", other)

    def __truediv__(self, other: Operand) -> Value:
        return self.apply("divide", other)

    def __rtruediv__(self, other: Operand) -> Value:
        return self.like(other) / self

    def __and__(self, other: Operand) -> Value:
        return self.apply("and", other)

    def __or__(self, other: Operand) -> Value:
        return self.apply("or", other)

    def __neg__(self) -> Value:
        return self.apply("negate")

    def __invert__(self) -> Value:
        return self.apply("not")


def broadcast_shape(*shapes: Shape) -> Shape:
    """PyTorch specialises sizes of 1, so a symbolic size never broadcasts."""
    result: list[Size] = [1] * max(map(len, shapes))
    for shape in shapes:
        for d, size in enumerate(shape, len(result) - len(shape)):
            if result[d] == 1:
                result[d] = size
    return tuple(result)


def broadcast_together(*values: Value) -> list[Value]:
    shape = broadcast_shape(*(value.shape for value in values))
    return [value.broadcast(shape) for value in values]

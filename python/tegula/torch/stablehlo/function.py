"""A function under construction."""

import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import sympy
import torch
from torch.utils._sympy import functions as traced

from tegula.torch.stablehlo import text
from tegula.torch.stablehlo.sizes import Shape, Size, is_static, tidy
from tegula.torch.stablehlo.value import Value


class Spec(NamedTuple):
    shape: Shape
    dtype: torch.dtype


_FOLDED_OPS = {
    sympy.Add: "add",
    sympy.Mul: "multiply",
    sympy.Max: "maximum",
    sympy.Min: "minimum",
    traced.Max: "maximum",
    traced.Min: "minimum",
}


class Function:
    """Ops go in generic form. Sizes are worked out before all else, so any region may use them.

    `provide(expression, is_size)` makes a scalar for what does not follow from the arguments'
    shapes. If `is_size`, that must be known by the time the program is specialised.
    """

    def __init__(self, provide: Callable[[sympy.Basic, bool], Value]):
        self.location = ""
        self._provide = provide
        self._arguments: list[tuple[Value, str]] = []
        self._aliases: dict[str, int] = {}
        self._locations: dict[str, str] = {}
        self._prologue: list[str] = []
        self._lines: list[str] = []
        self._dimensions: dict[sympy.Basic, tuple[Value, int]] = {}
        self._numbers: dict[tuple[sympy.Basic, bool], Value] = {}
        self._size_lists: dict[Shape, Value] = {}
        self._callees: dict[str, str] = {}
        self._name_count = 0

    def _new_name(self) -> str:
        self._name_count += 1
        return f"%{self._name_count}"

    def argument(self, spec: Spec, name: str) -> Value:
        value = Value(self, f"%arg{len(self._arguments)}", *spec)
        self._arguments.append((value, name))
        for dim, size in enumerate(value.shape):
            if not isinstance(size, int):
                self._dimensions.setdefault(size, (value, dim))
        return value

    def donate(self, argument: Value, result: int) -> None:
        self._aliases[argument.name] = result

    def locate(self, name: str, file: str = "", line: int = 0) -> None:
        """Names the ops that follow."""
        source = f"({text.quoted(file)}:{line}:0)" if file else ""
        alias = self._locations.setdefault(
            text.quoted(name) + source, f"#loc{len(self._locations)}"
        )
        self.location = f" loc({alias})"

    def emit_many(
        self,
        op: str,
        operands: Sequence[Value],
        results: Sequence[Spec],
        attributes: str = "",
        regions: Sequence[str] = (),
    ) -> list[Value]:
        name, count = self._new_name(), len(results)
        names = [name] if count == 1 else [f"{name}#{i}" for i in range(count)]
        values = [Value(self, each, *spec) for each, spec in zip(names, results, strict=True)]
        self._lines.append(
            (f"{name} = " if count == 1 else f"{name}:{count} = " if count else "")
            + f'"{op if "." in op else "stablehlo." + op}"({", ".join([x.name for x in operands])})'
            + (f" ({', '.join(regions)})" if regions else "")
            + (f" {{{attributes}}}" if attributes else "")
            + f" : ({', '.join([x.type for x in operands])})"
            + f" -> ({', '.join([x.type for x in values])}){self.location}"
        )
        return values

    def emit(
        self,
        op: str,
        operands: Sequence[Value],
        shape: Sequence[Size],
        dtype: torch.dtype,
        attributes: str = "",
        regions: Sequence[str] = (),
    ) -> Value:
        return self.emit_many(op, operands, [Spec(tuple(shape), dtype)], attributes, regions)[0]

    @contextlib.contextmanager
    def _writing_to(self, lines: list[str]) -> Iterator[None]:
        outer, self._lines = self._lines, lines
        try:
            yield
        finally:
            self._lines = outer

    def region(self, specs: Sequence[Spec], body: Callable[..., Sequence[Value]]) -> str:
        arguments = [Value(self, self._new_name(), *spec) for spec in specs]
        lines: list[str] = []
        location = self.location
        with self._writing_to(lines):
            self.emit_many("return", body(*arguments), [])
        self.location = location
        label = f"^bb0({', '.join(f'{x.name}: {x.type}' for x in arguments)}):" if specs else ""
        return "\n    ".join(["{", label, *lines]) + "\n  }"

    def binary_function(self, op: str, dtype: torch.dtype) -> str:
        """The name of a function that applies `op` to two scalars."""
        name, scalar = f"{op}_{text.DTYPES[dtype]}", text.tensor_type((), dtype)
        self._callees[name] = (
            f"func.func private @{name}(%a: {scalar}, %b: {scalar}) -> {scalar} {{\n"
            f"  %0 = stablehlo.{op} %a, %b : {scalar}\n  return %0 : {scalar}\n}}\n"
        )
        return name

    def scalar(self, number: float | Size, dtype: torch.dtype) -> Value:
        number = tidy(number)
        if isinstance(number, sympy.Basic):
            return self._number(number, is_size=False).convert(dtype)
        attribute = f"value = dense<{text.literal(number, dtype)}> : {text.tensor_type((), dtype)}"
        return self.emit("constant", [], (), dtype, attribute)

    def full(self, shape: Sequence[Size], number: float | Size, dtype: torch.dtype) -> Value:
        return self.scalar(number, dtype).broadcast(shape)

    def constant(self, tensor: torch.Tensor) -> Value:
        if tensor.dtype == torch.bool:  # MLIR's versions differ on how Booleans are packed
            return self.constant(tensor.to(torch.uint8)).convert(torch.bool)
        if not tensor.numel():
            return self.full(tensor.shape, 0, tensor.dtype)
        tensor = tensor.contiguous()
        digits = ctypes.string_at(tensor.data_ptr(), tensor.nbytes).hex()
        spelled = text.tensor_type(tuple(tensor.shape), tensor.dtype)
        attribute = f'value = dense<"0x{digits}"> : {spelled}'
        return self.emit("constant", [], tensor.shape, tensor.dtype, attribute)

    def iota(self, shape: Sequence[Size], dim: int = 0, dtype: torch.dtype = torch.int64) -> Value:
        attribute = f"iota_dimension = {dim} : i64"
        if is_static(shape):
            return self.emit("iota", [], shape, dtype, attribute)
        return self.emit("dynamic_iota", [self.sizes(shape)], shape, dtype, attribute)

    def sizes(self, sizes: Sequence[Size]) -> Value:
        """The operand that a dynamic op takes in place of a list attribute."""
        key = tuple(map(tidy, sizes))
        if key not in self._size_lists:
            with self._writing_to(self._prologue):
                self._size_lists[key] = self._make_sizes(key)
        return self._size_lists[key]

    def _make_sizes(self, sizes: Shape) -> Value:
        shape = (len(sizes),)
        if is_static(sizes):
            items = list(sizes) if sizes else ""
            attribute = f"value = dense<{items}> : {text.tensor_type(shape, torch.int64)}"
            return self.emit("constant", [], shape, torch.int64, attribute)
        if len(sizes) == 1:
            return self._number(sizes[0], is_size=True).reshape(shape)
        parts = [self.sizes([size]) for size in sizes]
        return self.emit("concatenate", parts, shape, torch.int64, "dimension = 0 : i64")

    def dimension_size(self, x: Value, dim: int) -> Value:
        size = self.emit("get_dimension_size", [x], (), torch.int32, f"dimension = {dim} : i64")
        return size.convert(torch.int64)

    def _number(self, expression: sympy.Basic, is_size: bool) -> Value:
        if (expression, is_size) not in self._numbers:
            with self._writing_to(self._prologue):
                self._numbers[expression, is_size] = self._evaluate(expression, is_size)
        return self._numbers[expression, is_size]

    def _evaluate(self, expression: sympy.Basic, is_size: bool) -> Value:
        def operand(part: sympy.Basic) -> Value:
            return self._number(part, is_size)

        if expression.is_Integer:
            return self.scalar(int(expression), torch.int64)
        if expression in self._dimensions:
            return self.dimension_size(*self._dimensions[expression])
        if isinstance(expression, sympy.Piecewise):  # as sizes.slice_start makes them
            (if_less, test), (otherwise, _) = expression.args
            chosen = operand(test.lhs).compare(
                "LT" if test.rel_op == "<" else "GT", operand(test.rhs)
            )
            return chosen.select(operand(if_less), operand(otherwise))
        if not all(part.is_integer for part in (expression, *expression.args)):
            return self._provide(expression, is_size)
        if op := _FOLDED_OPS.get(type(expression)):
            return functools.reduce(lambda a, b: a.apply(op, b), map(operand, expression.args))
        if isinstance(expression, sympy.Pow) and expression.exp.is_Integer:
            return functools.reduce(Value.__mul__, [operand(expression.base)] * expression.exp)
        if isinstance(expression, traced.FloorDiv | traced.Mod | traced.PythonMod):
            a, b = map(operand, expression.args)
            rest = (a.apply("remainder", b) + b).apply("remainder", b)
            return (a - rest) / b if isinstance(expression, traced.FloorDiv) else rest
        return self._provide(expression, is_size)

    def finish(self, results: Sequence[Value]) -> str:
        """The text of a module whose entry this is."""

        def declared(value: Value, name: str) -> str:
            result = self._aliases.get(value.name)
            donation = "" if result is None else f" {{tf.aliasing_output = {result} : i32}}"
            return f"{value.name}: {value.type}{donation} loc({text.quoted(name)})"

        arguments = ",\n    ".join(declared(*argument) for argument in self._arguments)
        names, types = ", ".join(x.name for x in results), ", ".join(x.type for x in results)
        return "\n".join(
            [
                *(f"{alias} = loc({place})" for place, alias in self._locations.items()),
                f"func.func public @main(\n    {arguments}) -> ({types}) {{",
                *("  " + line for line in (*self._prologue, *self._lines)),
                f'  "func.return"({names}) : ({types}) -> ()',
                "}\n",
                *self._callees.values(),
            ]
        )

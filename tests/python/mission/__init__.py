"""The 214 mission rows, each as a StableHLO program with inputs and NumPy's answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Shape = tuple[int, ...]


@dataclass
class Program:
    text: str
    make_inputs: Callable[[np.random.Generator], list[np.ndarray]]
    answer: Callable[..., np.ndarray]


@dataclass
class Row:
    op: str
    index: int
    torch_name: str | None
    program: Program
    fields: list[Shape]

    @property
    def name(self) -> str:
        return f"{self.op}/{self.index}"

    @property
    def ttnn_op(self) -> str:
        return "ttnn." + {"gather": "embedding", "select": "where"}.get(self.op, self.op)


def tensor(shape: Shape, dtype: str = "f32") -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{dtype}>"


def function(arguments: list[str], result: str, body: str) -> str:
    named = ", ".join(f"%arg{i}: {argument}" for i, argument in enumerate(arguments))
    return f"func.func @main({named}) -> {result} {{\n  {body}\n  return %out : {result}\n}}\n"


def values(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    """Random, but repeating after a prime count, so that half a gigabyte is quick to make."""
    count = int(np.prod(shape))
    return np.resize(rng.random(min(count, 1_000_003), np.float32) * 2 - 0.75, shape)


def gather(table: Shape, indices: Shape, indexed: Shape, vector_dim: Shape) -> Program:
    (count,), (at,) = indexed, vector_dim
    batch, row = indices[:at], table[count:]
    types = [tensor(table), tensor(indices, "i64")]
    offsets = f"offset_dims = {list(range(at, at + len(row)))}, " if row else ""
    body = (
        '%out = "stablehlo.gather"(%arg0, %arg1) '
        f"<{{dimension_numbers = #stablehlo.gather<{offsets}"
        f"collapsed_slice_dims = {list(range(count))}, start_index_map = {list(range(count))}, "
        f"index_vector_dim = {at}>, indices_are_sorted = false, "
        f"slice_sizes = array<i64: {', '.join(map(str, (1,) * count + row))}>}}> "
        f": ({', '.join(types)}) -> {tensor(batch + row)}"
    )
    return Program(
        function(types, tensor(batch + row), body),
        lambda rng: [
            values(rng, table),
            rng.integers(table[:count], size=(*batch, count)).reshape(indices),
        ],
        lambda x, i: x[tuple(np.moveaxis(i.reshape(*batch, count), -1, 0))],
    )


def select(shape: Shape) -> Program:
    mask, value = tensor(shape, "i1"), tensor(shape)
    body = f"%out = stablehlo.select %arg0, %arg1, %arg2 : {mask}, {value}"
    return Program(
        function([mask, value, value], value, body),
        lambda rng: [values(rng, shape) > 0.25, values(rng, shape), values(rng, shape)],
        np.where,
    )


ZERO = "%zero = stablehlo.constant dense<0.0> : tensor<f32>\n  "


def reduce_add(shape: Shape, *dims: Shape) -> Program:
    axes = tuple(dim for (dim,) in dims)
    result = tensor(tuple(size for d, size in enumerate(shape) if d not in axes))
    body = (
        f"{ZERO}%out = stablehlo.reduce(%arg0 init: %zero) applies stablehlo.add "
        f"across dimensions = {list(axes)} : ({tensor(shape)}, tensor<f32>) -> {result}"
    )
    return Program(
        function([tensor(shape)], result, body),
        lambda rng: [values(rng, shape)],
        lambda x: x.sum(axes, np.float64).astype(np.float32),
    )


def cumsum(shape: Shape, dim: Shape) -> Program:
    window = [size if (d,) == dim else 1 for d, size in enumerate(shape)]
    body = (
        f'{ZERO}%out = "stablehlo.reduce_window"(%arg0, %zero) <{{'
        f"padding = dense<{[[size - 1, 0] for size in window]}> : tensor<{len(shape)}x2xi64>, "
        f"window_dimensions = array<i64: {', '.join(map(str, window))}>}}> ({{\n"
        "  ^bb0(%total: tensor<f32>, %next: tensor<f32>):\n"
        "    %added = stablehlo.add %total, %next : tensor<f32>\n"
        "    stablehlo.return %added : tensor<f32>\n"
        f"  }}) : ({tensor(shape)}, tensor<f32>) -> {tensor(shape)}"
    )
    return Program(
        function([tensor(shape)], tensor(shape), body),
        lambda rng: [values(rng, shape)],
        lambda x: x.cumsum(dim[0], np.float64).astype(np.float32),
    )


def arange(shape: Shape) -> Program:
    result = tensor(shape, "ui32")
    return Program(
        function([], result, f"%out = stablehlo.iota dim = {len(shape) - 1} : {result}"),
        lambda rng: [],
        lambda: np.broadcast_to(np.arange(shape[-1], dtype=np.uint32), shape),
    )


BUILDERS: dict[str, Callable[..., Program]] = {
    "gather": gather,
    "select": select,
    "sum": reduce_add,
    "cumsum": cumsum,
    "arange": arange,
}


def rows() -> list[Row]:
    found: list[Row] = []
    for line in Path(__file__).with_name("rows.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        op, torch_name, *fields = line.split()
        shapes = [tuple(map(int, field.split("x"))) for field in fields]
        program = BUILDERS[op](*shapes)
        index = sum(row.op == op for row in found)
        found.append(Row(op, index, None if torch_name == "-" else torch_name, program, shapes))
    return found

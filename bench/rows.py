"""The 214 mission rows, from the tests' data, with what each is in JAX and in PyTorch."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import torch
from jax import lax
from tests.python import mission

from bench.case import Case

Shape = tuple[int, ...]
Twins = tuple[Callable[..., Any], Callable[..., Any]]


def gather(table: Shape, indices: Shape, indexed: Shape, vector_dim: Shape) -> Twins:
    (count,), (at,) = indexed, vector_dim
    leading, shape = tuple(range(count)), (*indices[:at], count)
    numbers = lax.GatherDimensionNumbers(
        tuple(range(at, at + len(table) - count)), leading, leading
    )
    sizes = (1,) * count + table[count:]

    def in_jax(x: Any, i: Any) -> Any:
        return lax.gather(x, i.reshape(shape), numbers, sizes, mode="promise_in_bounds")

    if len(table) == 2 and count == 1 and at == len(indices):
        return in_jax, torch.embedding
    return in_jax, lambda x, i: x[i.view(shape).unbind(-1)]


def total(shape: Shape, *dims: Shape) -> Twins:
    axes = sum(dims, ())
    return lambda x: x.sum(axes), lambda x: x.sum(axes)


def arange(shape: Shape) -> Twins:
    def in_torch() -> torch.Tensor:
        line = torch.arange(shape[-1], dtype=torch.int32)
        return line if len(shape) == 1 else line.expand(shape).contiguous()

    return lambda: lax.broadcasted_iota(jnp.uint32, shape, len(shape) - 1), in_torch


TWINS: dict[str, Callable[..., Twins]] = {
    "gather": gather,
    "select": lambda shape: (lax.select, torch.where),
    "sum": total,
    "cumsum": lambda shape, dim: (lambda x: x.cumsum(dim[0]),) * 2,
    "arange": arange,
}


def cases() -> Iterator[Case]:
    lines = Path(mission.__file__).with_name("rows.txt").read_text().splitlines()
    fields = [line.split()[2:] for line in lines if not line.startswith("#")]
    for row, shapes in zip(mission.rows(), fields, strict=True):
        twins = TWINS[row.op](*(tuple(map(int, shape.split("x"))) for shape in shapes))
        streams = row.op != "gather"
        yield Case(row.name, row.program.make_inputs, *twins, row.program.text, streams=streams)

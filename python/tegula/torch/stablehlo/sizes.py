"""Sizes, which are integers or expressions in the symbols that PyTorch traced with."""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import sympy
from torch.utils._sympy.functions import FloorDiv

Size: TypeAlias = Any  # int | sympy.Expr; SymPy has no type annotations
Shape: TypeAlias = tuple[Size, ...]


def tidy(size: Size) -> Size:
    """A size that turns out to be a number, as an int."""
    return int(size) if isinstance(size, sympy.Integer) else size


def is_static(sizes: Iterable[Size]) -> bool:
    return all(isinstance(tidy(size), int) for size in sizes)


def product(sizes: Iterable[Size]) -> Size:
    return tidy(math.prod(sizes))


def floor_div(a: Size, b: Size) -> Size:
    return a // b if is_static((a, b)) else tidy(FloorDiv(a, b))


def replaced(sizes: Shape, dim: int, *new: Size) -> Shape:
    """`sizes` with any number of sizes in place of one."""
    return (*sizes[:dim], *new, *sizes[dim + 1 :])


def slice_start(start: Size, size: Size) -> Size:
    """Where a Python slice starts: counted from the end if negative, and clamped."""
    if is_static((start, size)):
        return min(max(start + size if start < 0 else start, 0), size)
    start = sympy.sympify(start)
    wrapped = sympy.Piecewise((start + size, start < 0), (start, True))
    return 0 if start == 0 else tidy(sympy.Min(sympy.Max(wrapped, 0), size))

"""Reductions, running totals and sorts."""

from collections.abc import Callable, Sequence

from tegula.ttnn._movement import apply, dim_of
from tegula.ttnn._tensor import Call, Tensor, to_layout
from tegula.ttnn._types import DataType, Layout, MemoryConfig


def _reduced(x: Tensor, dims: Sequence[int], keepdim: bool) -> list[int]:
    return [1 if d in dims else size for d, size in enumerate(x.shape) if keepdim or d not in dims]


def _reduction(name: str) -> Callable[..., Tensor]:
    def function(
        x: Tensor,
        dim: int | Sequence[int] | None = None,
        keepdim: bool = False,
        *,
        memory_config: MemoryConfig | None = None,
    ) -> Tensor:
        named = range(len(x.shape)) if dim is None else [dim] if isinstance(dim, int) else dim
        dims = [dim_of(x, d) for d in named]
        x = to_layout(x, Layout.TILE)
        return apply(name, x, _reduced(x, dims, keepdim), dim_arg=dims, keep_dim=keepdim)

    function.__name__ = function.__qualname__ = name
    return function


def _running(name: str) -> Callable[..., Tensor]:
    def function(
        x: Tensor, dim: int, *, dtype: DataType | None = None, reverse_order: bool = False
    ) -> Tensor:
        x = to_layout(x, x.layout, dtype)
        return apply(name, x, x.shape, dim=dim_of(x, dim), reverse_order=reverse_order)

    function.__name__ = function.__qualname__ = name
    return function


sum, prod, max, min = map(_reduction, ["sum", "prod", "max", "min"])
cumsum, cumprod, moreh_cumsum = map(_running, ["cumsum", "cumprod", "cumsum"])


def argmax(
    x: Tensor, dim: int, keepdim: bool = False, *, memory_config: MemoryConfig | None = None
) -> Tensor:
    call, dim = Call.on_device_of(x), dim_of(x, dim)
    shape = _reduced(x, [dim], keepdim)
    found = call.op("argmax", [call.load(x)], shape, element="ui32", dim=dim, keep_dim=keepdim)
    return call.store(found, DataType.UINT32, Layout.ROW_MAJOR)


def _ordered(name: str, x: Tensor, dim: int, count: int, **attributes: int) -> list[Tensor]:
    call, shape = Call.on_device_of(x), list(x.shape)
    shape[dim] = count
    elements = [x.dtype.element, "ui32"]
    results = call.several(name, [call.load(x)], shape, elements, dim=dim, **attributes)
    return call.store_all(results, [x.dtype, DataType.UINT32], Layout.TILE)


def sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> list[Tensor]:
    dim = dim_of(x, dim)
    return _ordered("ttnn.sort", x, dim, x.shape[dim], descending=descending, stable=stable)


def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True) -> list[Tensor]:
    return _ordered("ttnn.topk", x, dim_of(x, dim), k, k=k, largest=largest)

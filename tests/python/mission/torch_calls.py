"""The PyTorch call behind each mission row, and the name that a report finds for it."""

import torch
from torch.nn import functional

import tegula
from mission import Row


class Call(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *tensors):
        return self.function(*tensors)


def call_of(row: Row):
    """A function, and tensors on the meta device for it."""
    shape, *rest = row.fields
    x = torch.empty(shape, device="meta")
    if row.op == "gather":
        indices, (count,), (vector_dim,) = rest
        index = torch.empty(indices[:vector_dim], dtype=torch.int64, device="meta")
        return {
            "aten::embedding": (functional.embedding, index, x),
            "aten::index.Tensor": (lambda x, *i: x[i], x, *(index.clone() for _ in range(count))),
            "aten::gather": (lambda x, i: x.gather(-1, i), x, index),
            "aten::index_select": (lambda x, i: x.index_select(0, i), x, index),
        }[row.torch_name]
    dims = [dim for (dim,) in rest]
    function = {
        "aten::where.self": lambda x: torch.where(x > 0, x, -x),
        "aten::triu": torch.triu,
        "aten::_safe_softmax": lambda x: torch.ops.aten._safe_softmax(x, -1),
        "aten::_softmax": lambda x: x.softmax(-1),
        "aten::mean.dim": lambda x: x.mean(dims),
        "aten::sum": torch.sum,
        "aten::sum.dim_IntList": lambda x: x.sum(dims),
        "cumsum": lambda x: x.cumsum(*dims),
        "arange": lambda x: x + torch.arange(shape[-1], device="meta"),
    }[row.torch_name or row.op]
    return function, x


def reported_names(row: Row) -> set[str]:
    """The Torch names of the ops that become the row's TTNN op."""
    function, *tensors = call_of(row)
    rows = tegula.report(Call(function), tensors, shapes_only=True).tables["stablehlo"]
    return {found["torch_name"] for found in rows if found["ttnn_ops"] == row.ttnn_op}

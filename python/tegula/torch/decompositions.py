"""Which ops PyTorch breaks down before Tegula sees them."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import _decomp

from tegula.torch import ops  # noqa: F401
from tegula.torch.ops.table import aten, find_lowering

# Beyond those that lead to Core ATen.
_FURTHER = [
    aten._batch_norm_no_update,
    aten._batch_norm_with_update_functional,
    aten._native_batch_norm_legit,
    aten._native_batch_norm_legit_functional,
    aten.adaptive_max_pool2d,
    aten.addmv,
    aten.batch_norm_backward,
    aten.bucketize,
    aten.clamp_max,
    aten.clamp_min,
    aten.dist,
    aten.elu,
    aten.grid_sampler_2d,
    aten.max_pool2d_with_indices_backward,
    aten.narrow_copy,
    aten.native_batch_norm,
    aten.permute_copy,
    aten.unbind_copy,
    aten.upsample_bicubic2d,
    aten.upsample_bilinear2d,
    aten.upsample_nearest2d,
    aten.view_copy,
]


def _dropout(x: torch.Tensor, p: float, train: bool | None) -> tuple[torch.Tensor, torch.Tensor]:
    """The noise depends on no tensor, so eager draws it all before the compiled graph runs."""
    if train is False:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    keep = torch.rand(x.shape, device=x.device) >= p
    return x * keep * (1 / (1 - p) if p < 1 else 0), keep


@functools.cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    """Ops with a lowering stay whole, which makes tracing much quicker."""
    table = _decomp._core_aten_decompositions_post_autograd() | _decomp.get_decompositions(_FURTHER)
    table[aten.native_dropout.default] = _dropout
    return {op: rule for op, rule in table.items() if not find_lowering(op)}

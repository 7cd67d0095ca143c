"""A few OpInfo samples of one op from each kind of lowering. opinfo.py runs them all."""

import pytest
import torch

from pytorch.helpers import check
from pytorch.opinfo import OPS, outcome, samples

FUNCTIONAL = """avg_pool2d adaptive_avg_pool2d batch_norm conv_transpose2d conv2d embedding gelu
    group_norm interpolate.bilinear interpolate.nearest layer_norm max_pool2d pad.constant
    pad.reflect"""
OTHERS = """add addmm any arange argmax cat clamp cumsum diagonal diagonal_scatter
    div.floor_rounding flip gather ge index_put index_select linspace log_softmax masked_scatter
    max.reduction_with_dim pow remainder repeat scatter_reduce.mean slice_scatter sort split topk
    tril unfold var where"""


@pytest.mark.parametrize(
    "name", [*OTHERS.split(), *(f"nn.functional.{n}" for n in FUNCTIONAL.split())]
)
def test_samples_agree_with_eager(name):
    op = OPS[name]
    chosen = samples(op, torch.float32, 3) + samples(op, torch.int64, 2)[-1:]
    assert {outcome(op, sample) for sample in chosen} == {"agrees"}


def test_an_integer_linspace_is_not_off_by_one():
    check(lambda x: x + torch.linspace(4.3, -3, 50, dtype=torch.int64), torch.zeros(50).long())
    check(
        lambda x: x + torch.linspace(0, 2**40 + 1, 7, dtype=torch.int64) % 8, torch.zeros(7).long()
    )
